"""A function, an aggregate and a table function, for python.sql."""

from __future__ import annotations

import re
from collections.abc import Iterator


def initials(name: str | None) -> str | None:
    """The first letter of each word."""
    return name and "".join(word[0] for word in name.split())


class Longest:
    """The longest text."""

    def zero(self) -> str:
        return ""

    def reduce(self, state: str, text: str | None) -> str:
        return self.merge(state, text or "")

    def merge(self, a: str, b: str) -> str:
        return max(a, b, key=len)

    def finish(self, state: str) -> str | None:
        return state or None


def hashtags(text: str | None) -> Iterator[tuple[int, str]]:
    """Each hashtag, and where it starts."""
    for found in re.finditer(r"#(\w+)", text or ""):
        yield found.start(), found[1]
