"""Cuts whole listings into pages, as botocore's paginator models describe them."""

from __future__ import annotations

from functools import cache

from moto.core.utils import get_pagination_model

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError

_PAGED_SERVICES = ("autoscaling", "ec2", "eks", "iam")
_TOKEN_PREFIX = "page-"
_NO_LIMIT = 1_000_000


@cache
def _paginators(service: str) -> Json:
    return dict(get_pagination_model(service)) if service in _PAGED_SERVICES else {}


class Page:
    """Takes the paging parameters off a call, so that its handler lists everything, and applies them afterwards."""

    def __init__(self, call: Call, page_size: int | None) -> None:
        self._model: Json = _paginators(call.service).get(call.operation, {})
        if not self.applies:
            return
        token = call.params.pop(self._model["input_token"], None) or f"{_TOKEN_PREFIX}0"
        offset = token.removeprefix(_TOKEN_PREFIX)
        if not offset.isdigit():
            raise AwsError("InvalidPaginationToken", f"The pagination token {token!r} is not valid.")
        limit_key = self._model.get("limit_key", "MaxResults")
        self._start = int(offset)
        self._end = self._start + min(int(call.params.get(limit_key) or _NO_LIMIT), page_size or _NO_LIMIT)
        call.params[limit_key] = _NO_LIMIT

    @property
    def applies(self) -> bool:
        return bool(self._model)

    def cut(self, listing: Json) -> Json:
        if not self.applies:
            return listing
        keys = self._model["result_key"]
        whole = {key: list(listing[key]) for key in ([keys] if isinstance(keys, str) else keys) if listing.get(key)}
        page = listing | {key: items[self._start : self._end] for key, items in whole.items()}
        if any(len(items) > self._end for items in whole.values()):
            page[self._model["output_token"]] = f"{_TOKEN_PREFIX}{self._end}"
            if "more_results" in self._model:
                page[self._model["more_results"]] = True
        return page
