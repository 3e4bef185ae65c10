"""Functions for the tests, well and badly behaved."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any


def same(value: Any) -> Any:
    """Gives its argument back."""
    return value


def shown(*values: Any) -> str:
    return " ".join(map(repr, values))


def twice(number: int | None) -> int | None:
    return None if number is None else 2 * number


def evaluated(expression: str) -> Any:
    return eval(expression, {"Decimal": Decimal})


def appended(items: list[int], item: int) -> list[int]:
    items.append(item)
    return items


def upto(count: int | None) -> Iterator[tuple[int, str]]:
    for number in range(1, (count or 0) + 1):
        yield number, "x" * number


class Listed:
    """Shows both which rows arrived and their order."""

    def zero(self) -> list[Any]:
        return []

    def reduce(self, state: list[Any], value: Any) -> list[Any]:
        state.append(value)
        return state

    def merge(self, a: list[Any], b: list[Any]) -> list[Any]:
        a.extend(b)
        return a

    def finish(self, state: list[Any]) -> list[Any]:
        return state


def chatty(number: int) -> int:
    print("printed", number, repr(sys.stdin.read()))
    os.write(1, b"written\n")
    return number


def failing(number: int) -> float:
    return 1 / (number - 2)


def stopping(number: int) -> int:
    return next(iter(range(number, 2)))


def crashing(number: int) -> bytes:
    return ctypes.string_at(number * 0)


def process_id(_: Any) -> int:
    return os.getpid()


def first_line(name: str) -> str:
    return Path(name).read_text().splitlines()[0]


def stuck(_: Any) -> None:
    child = subprocess.Popen(["sleep", "600"])
    Path("ids.part").write_text(f"{os.getpid()} {child.pid}")
    Path("ids.part").rename("ids")
    time.sleep(600)
