"""Collects what is wrong with a component's input, so that it is reported at once."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, cast

import pulumi
from pulumi import Output

Value = TypeVar("Value")

_LONGEST_SHOWN = 120


class InvalidInputError(pulumi.RunError, ValueError):
    """Bad input. As a RunError, Pulumi prints it without a traceback."""


@dataclass(frozen=True)
class Problem:
    path: str
    value: str | None
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.path}{'' if self.value is None else f' = {self.value}'}: {self.cause}. {self.fix}."


class Problems:
    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.found: list[Problem] = []

    def add(self, path: str, value: object, cause: str, fix: str) -> None:
        problem = Problem(path, None if value is None else show(value), cause, fix)
        if problem not in self.found:
            self.found.append(problem)

    def raise_if_any(self) -> None:
        if self.found:
            raise InvalidInputError(self.report())

    def stop_if_any(self) -> None:
        """For use inside an Output, where Pulumi would bury a ValueError in tracebacks."""
        if self.found:
            raise pulumi.RunError(self.report())

    def report(self) -> str:
        count = f"{len(self.found)} problem{'s' if len(self.found) > 1 else ''}"
        return "\n".join([f"{self.subject} has {count}:", *(f"  - {problem}" for problem in self.found)])

    def check(self, path: str, value: Value, rule: Callable[["Problems", str, Any], object]) -> Value:
        """Applies a rule now to a plain value. An Output is returned wrapped, to be checked once it is known."""
        if not isinstance(value, Output):
            rule(self, path, value)
            return value

        async def check_later(known: Any) -> Any:
            later = Problems(self.subject)
            rule(later, path, known)
            if later.found and await value.is_secret():
                # A fix can quote the value; a cause never does.
                later.found = [Problem(path, "[secret]", p.cause, "Correct the secret") for p in later.found]
            later.stop_if_any()
            return known

        return cast(Value, value.apply(lambda known: asyncio.ensure_future(check_later(known))))


def show(value: object) -> str:
    """The value for a message. Dictionaries show their keys only, since Helm values and the like hold secrets."""
    if isinstance(value, Output):
        return "<an Output>"
    if isinstance(value, dict):
        text = "{" + ", ".join(f"{key!r}: ..." for key in value) + "}"
    elif isinstance(value, list | tuple):
        text = "[" + ", ".join(map(show, value)) + "]"
    elif isinstance(value, str | int | float | None):
        text = repr(value)
    else:
        text = f"<a {type(value).__name__}>"
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def suggest(word: object, choices: Iterable[str]) -> str:
    """The fix for a word that is not among the choices."""
    known = sorted(choices)
    close = get_close_matches(str(word), known, n=1)
    listed = f"one of: {', '.join(known)}"
    return f"Did you mean {close[0]!r}? Use {listed}" if close else f"Use {listed}"


def at(path: str, key: object) -> str:
    """The path of an entry in a dictionary or list."""
    return f"{path}[{key!r}]"


def dot(path: str, field: str) -> str:
    return f"{path}.{field}" if path else field
