"""Markdown for the generated parts of the manual."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def codes(words: Iterable[object]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def prose(text: str) -> str:
    """Plain text in which `<unknown>` and `*` stay what they are."""
    return text.replace("<", "&lt;").replace("*", "\\*")
