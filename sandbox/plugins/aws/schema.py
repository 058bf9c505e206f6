"""The shape of a Terraform value. Attributes and nested blocks are one thing here."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

_BLOCK_NESTING = {2: "list", 3: "set", 4: "map"}


@dataclass(frozen=True, eq=False)
class Shape:
    kind: str
    """string, number, bool, dynamic, list, set, map or object."""
    fields: Mapping[str, Shape] = field(default_factory=dict)
    of: Shape | None = None
    computed: bool = False
    settable: bool = True
    sensitive: bool = False
    block: bool = False

    @property
    def element(self) -> Shape:
        assert self.of is not None, f"a {self.kind} has no elements"
        return self.of

    @property
    def is_sequence(self) -> bool:
        return self.kind in ("list", "set")

    def field_for(self, pulumi_name: str) -> str | None:
        """The field that a Pulumi property stands for. Pulumi writes camel case, and makes lists plural."""
        name = pulumi_name.lower()
        if name in self._by_letters:
            return self._by_letters[name]
        for plural, singular in (("s", ""), ("es", ""), ("ies", "y"), ("", "s")):
            if name.endswith(plural):
                found = self._by_letters.get(name.removesuffix(plural) + singular)
                if found and self.fields[found].is_sequence:
                    return found
        return None

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {name.replace("_", ""): name for name in self.fields}


def shape_of_block(block: Any) -> Shape:
    fields = {
        attribute.name: replace(
            _shape_of_type(json.loads(attribute.type)),
            computed=attribute.computed,
            settable=attribute.optional or attribute.required,
            sensitive=attribute.sensitive,
        )
        for attribute in block.attributes
    }
    for nested in block.block_types:
        inner = shape_of_block(nested.block)
        kind = _BLOCK_NESTING.get(nested.nesting)
        fields[nested.type_name] = replace(Shape(kind, of=inner) if kind else inner, block=True)
    return Shape("object", fields)


def _shape_of_type(description: Any) -> Shape:
    if isinstance(description, str):
        return Shape(description)
    kind, inner = description[:2]
    if kind == "object":
        return Shape(kind, {name: _shape_of_type(item) for name, item in inner.items()})
    return Shape(kind, of=_shape_of_type(inner))
