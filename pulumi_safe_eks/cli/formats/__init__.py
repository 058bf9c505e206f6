"""The ways to write a report. Names and tags are other people's text, and each format keeps them inert."""

import unicodedata


def printable(text: str) -> str:
    """Spells out what a terminal would obey or hide: control characters, line breaks and direction marks."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(c.encode("unicode_escape").decode() if unicodedata.category(c) in hidden else c for c in text)
