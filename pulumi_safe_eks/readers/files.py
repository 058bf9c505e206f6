"""Users' files, as their editors and shells save them."""

import json
from pathlib import Path
from typing import IO, Any

MAX_NESTING = 200
_MEBIBYTE = 2**20


class UnreadableError(Exception):
    """The message continues a sentence that starts with the file's name."""


def read_file(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, limit)
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}.") from None


def read_stream(stream: IO[bytes], limit: int) -> str:
    """Takes UTF-8, UTF-16 and UTF-32, with or without a byte order mark, and Windows' western code page."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise UnreadableError(f"is larger than the limit of {limit // _MEBIBYTE} MiB.")
    detected = json.detect_encoding(data)  # it needs only that the text starts in ASCII, which YAML does too
    for encoding in (detected, "cp1252") if detected == "utf-8" else (detected,):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").removesuffix("\x1a")  # some tools add a second mark, or DOS's end of file
    raise UnreadableError("is not text. If it is compressed, unpack it first.")


def parse_json(text: str) -> Any:
    if not text.strip():
        raise UnreadableError("is empty.")
    too_deep = UnreadableError(f"is nested deeper than the limit of {MAX_NESTING} levels.")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"is not JSON: {error.msg} (line {error.lineno}, column {error.colno}).") from None
    except ValueError:
        raise UnreadableError("holds a number that is too long to read.") from None
    except RecursionError:
        raise too_deep from None
    level = [document]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return document
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise too_deep
