"""Runs Python functions for hivelite. wire.rs describes the protocol; the arguments are the added files."""

from __future__ import annotations

import ast
import faulthandler
import importlib
import importlib.util
import os
import pickle
import reprlib
import struct
import sys
import traceback
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import accumulate, chain, islice, repeat
from typing import Any, NamedTuple

INSPECT, BIND, CALL, CLOSE, FOLD = range(5)
SCALAR, AGGREGATE, TABLE = range(3)
JOINED, COUNTED = range(2)
MOST_GENERATED_ROWS = 1 << 24

FILES = sys.argv[1:]
EPOCH = datetime(1970, 1, 1)
EPOCH_DAY = EPOCH.toordinal()
MICROSECOND = timedelta(microseconds=1)
STRINGS = ("string", "char", "varchar")
ARRAY_CODES = {
    "boolean": "b",
    "tinyint": "b",
    "smallint": "h",
    "int": "i",
    "bigint": "q",
    "float": "f",
    "double": "d",
    "date": "i",
    "interval_year_month": "i",
}


class Type(NamedTuple):
    name: str
    sizes: tuple[int, ...] = ()
    parts: tuple[Any, ...] = ()
    fields: tuple[str, ...] = ()


BINARY = Type("binary")


class Refusal(Exception):
    """A mistake that a traceback would not explain any better."""


class Request:
    def __init__(self, data: bytes) -> None:
        self.data = memoryview(data)
        self.at = 0

    def take(self, length: int) -> memoryview:
        self.at += length
        return self.data[self.at - length : self.at]

    def byte(self) -> int:
        return self.take(1)[0]

    def count(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def numbers(self, code: str, count: int) -> Sequence[Any]:
        numbers = array(code)
        numbers.frombytes(self.take(count * numbers.itemsize))
        return numbers

    def text(self) -> str:
        return str(self.take(self.count()), "utf-8")

    def type(self) -> Type:
        name = self.text()
        if name == "struct":
            fields = [(self.text(), self.type()) for _ in range(self.count())]
            return Type(name, parts=tuple(ty for _, ty in fields), fields=tuple(field for field, _ in fields))
        sizes = tuple(self.count() for _ in range({"decimal": 2, "char": 1, "varchar": 1}.get(name, 0)))
        return Type(name, sizes, tuple(self.type() for _ in range({"array": 1, "map": 2}.get(name, 0))))

    def column(self, ty: Type, rows: int) -> Sequence[Any]:
        valid = self.take(rows) if self.byte() else None
        values = self.values(ty, rows)
        if valid is not None:
            values = [value if is_valid else None for value, is_valid in zip(values, valid)]
        convert = natural_value(ty)
        return values if convert is None else [None if value is None else convert(value) for value in values]

    def values(self, ty: Type, rows: int) -> Sequence[Any]:
        if ty.name in ARRAY_CODES:
            return self.numbers(ARRAY_CODES[ty.name], rows)
        if ty.name in STRINGS or ty.name == "binary":
            if self.byte() == JOINED:
                return self.text().split("\0")
            lengths = self.numbers("i", rows)
            values = cut(bytes(self.take(sum(lengths))), lengths)
            return values if ty.name == "binary" else [value.decode() for value in values]
        if ty.name in ("array", "map"):
            lengths = self.numbers("i", rows)
            parts = [self.column(part, sum(lengths)) for part in ty.parts]
            return cut(list(parts[0] if ty.name == "array" else zip(*parts)), lengths)
        if ty.name == "struct":
            return list(zip(*(self.column(part, rows) for part in ty.parts)))
        if ty.name == "void":
            return [None] * rows
        return [int.from_bytes(self.take(16), "little", signed=True) for _ in range(rows)]


def cut(items: Sequence[Any], lengths: Sequence[int]) -> list[Any]:
    return [items[end - length : end] for end, length in zip(accumulate(lengths), lengths)]


def natural_value(ty: Type) -> Callable[[Any], Any] | None:
    """What turns a value as it is sent into the one that a function sees, unless they are the same."""
    conversions: dict[str, Callable[[Any], Any]] = {
        "boolean": bool,
        "decimal": lambda digits: Decimal(f"{digits}e-{ty.sizes[1]}"),
        "date": lambda days: date.fromordinal(days + EPOCH_DAY),
        "timestamp": lambda nanos: EPOCH + nanos // 1000 * MICROSECOND,
        "interval_day_time": lambda nanos: nanos // 1000 * MICROSECOND,
        "map": dict,
        "struct": lambda values: dict(zip(ty.fields, values)),
    }
    return conversions.get(ty.name)


class Reply(bytearray):
    def count_of(self, count: int) -> None:
        self.extend(count.to_bytes(4, "little"))

    def numbers(self, code: str, values: Sequence[Any]) -> None:
        try:
            self.extend(struct.Struct(f"{len(values)}{code}").pack(*values))
        except struct.error as error:
            raise TypeError from error

    def text(self, text: str, errors: str = "strict") -> None:
        encoded = text.encode("utf-8", errors)
        self.count_of(len(encoded))
        self.extend(encoded)

    def type(self, ty: Type) -> None:
        self.text(ty.name)
        for size in (len(ty.parts),) if ty.name == "struct" else ty.sizes:
            self.count_of(size)
        for index, part in enumerate(ty.parts):
            if ty.name == "struct":
                self.text(ty.fields[index])
            self.type(part)

    def column(self, ty: Type, values: Sequence[Any]) -> None:
        start = len(self)
        try:
            self.nullable(ty, values)
        except (TypeError, ValueError, ArithmeticError):
            del self[start:]
            for value in values:
                try:
                    Reply().nullable(ty, [value])
                except (TypeError, ValueError, ArithmeticError):
                    sizes = f"({','.join(map(str, ty.sizes))})" if ty.sizes else ""
                    found = f"{reprlib.repr(value)} ({type(value).__name__})"
                    raise Refusal(f"it returned {found}, which is not a value of the type {ty.name}{sizes}") from None
            raise

    def nullable(self, ty: Type, values: Sequence[Any]) -> None:
        start = len(self)
        try:
            # Most columns have no None, and writing them finds that out faster than a search would.
            self.append(False)
            self.values(ty, values)
        except TypeError:
            del self[start:]
            self.append(True)
            self.extend([value is not None for value in values])
            filler = filler_for(ty)
            self.values(ty, [filler if value is None else value for value in values])

    def values(self, ty: Type, values: Sequence[Any]) -> None:
        if ty.name in STRINGS:
            joined = "\0".join(values)
            if joined.count("\0") == len(values) - 1:
                self.append(JOINED)
                self.text(joined)
            else:
                self.values(BINARY, [value.encode() for value in values])
        elif ty.name == "binary":
            self.append(COUNTED)
            self.extend(array("i", map(len, only(values, bytes, bytearray))))
            self.extend(b"".join(values))
        elif ty.name == "array":
            self.extend(array("i", map(len, only(values, list, tuple, set, frozenset, range))))
            self.column(ty.parts[0], list(chain.from_iterable(values)))
        elif ty.name == "map":
            self.extend(array("i", map(len, only(values, Mapping))))
            self.column(ty.parts[0], list(chain.from_iterable(values)))
            self.column(ty.parts[1], [value for entries in values for value in entries.values()])
        elif ty.name == "struct":
            rows = struct_rows(ty, values)
            for index, part in enumerate(ty.parts):
                self.column(part, [row[index] for row in rows])
        elif ty.name == "date":
            self.extend(array("i", [value.toordinal() - EPOCH_DAY for value in only(values, date)]))
        elif ty.name in ARRAY_CODES:
            self.numbers(ARRAY_CODES[ty.name], only(values, bool) if ty.name == "boolean" else values)
        else:
            self.extend(b"".join(number.to_bytes(16, "little", signed=True) for number in wide_numbers(ty, values)))


def only(values: Sequence[Any], *classes: type) -> Sequence[Any]:
    if not all(issubclass(found, classes) for found in set(map(type, values))):
        raise TypeError
    return values


def filler_for(ty: Type) -> Any:
    fillers = {
        **dict.fromkeys(STRINGS, ""),
        "boolean": False,
        "binary": b"",
        "date": EPOCH,
        "timestamp": EPOCH,
        "interval_day_time": MICROSECOND,
        "array": (),
        "map": {},
        "struct": (None,) * len(ty.parts),
    }
    return fillers.get(ty.name, 0)


def struct_rows(ty: Type, values: Sequence[Any]) -> Sequence[Any]:
    def by_name(value: Mapping[Any, Any]) -> list[Any]:
        fields = {str(name).lower(): field for name, field in value.items()}
        if not fields.keys() <= set(ty.fields):
            raise ValueError
        return [fields.get(name) for name in ty.fields]

    rows = [by_name(value) if isinstance(value, dict) else value for value in only(values, tuple, list, dict)]
    if set(map(len, rows)) - {len(ty.fields)}:
        raise ValueError
    return rows


def wide_numbers(ty: Type, values: Sequence[Any]) -> Iterable[int]:
    """Decimals as their digits, and timestamps and intervals as nanoseconds."""
    if ty.name == "decimal":
        precision, scale = ty.sizes
        context, unit = Context(precision, ROUND_HALF_UP), Decimal(f"1e-{scale}")
        decimals = (Decimal(str(value)) for value in only(values, Decimal, int, float))
        return [int(context.quantize(value, unit).scaleb(scale, context)) for value in decimals]
    if ty.name == "timestamp":
        clocks = (value.astimezone() if value.tzinfo else value for value in only(values, datetime))
        values = [clock.replace(tzinfo=None) - EPOCH for clock in clocks]
    return [value // MICROSECOND * 1000 for value in only(values, timedelta)]


def split_name(name: str) -> tuple[str, str, str | None]:
    """The module, the name in it, and the module's file if that was added."""
    module, _, member = name.rpartition(".")
    if not module:
        raise Refusal(f"'{name}' is not of the form 'module.name'")
    return module, member, next((path for path in reversed(FILES) if os.path.basename(path) == f"{module}.py"), None)


def load(name: str) -> Any:
    module_name, member, path = split_name(name)
    spec = path and importlib.util.spec_from_file_location(module_name, path)
    if spec and spec.loader and getattr(sys.modules.get(module_name), "__file__", None) != path:
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    found = getattr(importlib.import_module(module_name), member, None)
    if not callable(found):
        raise Refusal(f"the module {module_name} has no function or class {member}")
    return found


def inspect(name: str) -> tuple[bool, str | None]:
    """Whether the name is a class, and its docstring. A plain definition is read without running its file."""
    _, member, path = split_name(name)
    if path:
        with open(path, "rb") as file:
            statements = ast.parse(file.read(), path).body
        for statement in reversed(statements):
            if isinstance(statement, (ast.FunctionDef, ast.ClassDef)) and statement.name == member:
                return isinstance(statement, ast.ClassDef), ast.get_docstring(statement)
    found = load(name)
    return isinstance(found, type), found.__doc__


class Bound:
    """One call in a statement."""

    def __init__(self, request: Request) -> None:
        name, self.kind, self.returns = request.text(), request.byte(), request.type()
        self.args: list[tuple[Type, Sequence[Any] | None]] = []
        for _ in range(request.count()):
            ty = request.type()
            self.args.append((ty, request.column(ty, 1) if request.byte() else None))
        self.code = load(name)
        if self.kind == AGGREGATE:
            self.code = self.code()
            for method in ("zero", "reduce", "merge", "finish"):
                if not hasattr(self.code, method):
                    raise Refusal(f"an aggregate needs zero, reduce, merge and finish, and {name} has no {method}")

    def columns(self, request: Request, rows: int) -> list[Iterable[Any]]:
        def column(ty: Type, constant: Sequence[Any] | None) -> Iterable[Any]:
            if constant is None:
                return request.column(ty, rows)
            if not ty.parts:
                return repeat(constant[0], rows)
            # A function may change a list or a dict that it is given.
            return map(pickle.loads, repeat(pickle.dumps(constant[0]), rows))

        return [column(*arg) for arg in self.args]

    def call(self, request: Request, reply: Reply) -> None:
        rows = request.count()
        columns = self.columns(request, rows)
        # Python calls fastest where the number of arguments is written out.
        code = self.code
        if len(columns) == 1:
            results = [code(value) for value in columns[0]]
        elif len(columns) == 2:
            results = [code(first, second) for first, second in zip(*columns)]
        else:
            results = [code(*args) for args in (zip(*columns) if columns else repeat((), rows))]
        reply.column(self.returns, [self.table(result) for result in results] if self.kind == TABLE else results)

    def table(self, generated: Any) -> list[Any]:
        if isinstance(generated, (str, bytes, dict)):
            raise Refusal(f"it returned {reprlib.repr(generated)}, and must yield rows")
        rows = [] if generated is None else list(islice(generated, MOST_GENERATED_ROWS + 1))
        if len(rows) > MOST_GENERATED_ROWS:
            raise Refusal(f"one call may yield at most {MOST_GENERATED_ROWS} rows")
        if len(self.returns.parts[0].parts) == 1:
            return [row if isinstance(row, tuple) else (row,) for row in rows]
        return rows

    def fold(self, request: Request, reply: Reply) -> None:
        from_states, to_results, group_count, rows = request.byte(), request.byte(), request.count(), request.count()
        groups = request.numbers("i", rows)
        states = [self.code.zero() for _ in range(group_count)]
        if from_states:
            seen = set()
            for group, later in zip(groups, map(pickle.loads, request.column(BINARY, rows))):
                states[group] = self.code.merge(states[group], later) if group in seen else later
                seen.add(group)
        else:
            reduce = self.code.reduce
            for group, args in zip(groups, zip(*self.columns(request, rows))):
                states[group] = reduce(states[group], *args)
        finish, ty = (self.code.finish, self.returns) if to_results else (pickle.dumps, BINARY)
        reply.column(ty, [finish(state) for state in states])


def answer(request: Request, reply: Reply, calls: dict[int, Bound]) -> None:
    operation = request.byte()
    if operation == INSPECT:
        is_class, doc = inspect(request.text())
        reply.append(AGGREGATE if is_class else SCALAR)
        reply.text(doc or "", "replace")
    elif operation == BIND:
        for finished in request.numbers("I", request.count()):
            calls.pop(finished, None)
        call_id = request.count()
        bound = calls[call_id] = Bound(request)
        reply.type(bound.returns)
        # Nothing says whether a function is random, so a call on constants is made anew for each row.
        reply.append(all(constant is not None for _, constant in bound.args))
    elif operation == CALL:
        calls[request.count()].call(request, reply)
    elif operation == FOLD:
        calls[request.count()].fold(request, reply)


def explain(error: BaseException) -> str:
    """The error's own line, and then its traceback without the worker's frames."""
    if isinstance(error, Refusal):
        return str(error)
    details = traceback.TracebackException.from_exception(error)
    ours = ("<hivelite>", "<frozen importlib", importlib.__file__, ast.__file__)
    details.stack[:] = [frame for frame in details.stack if not frame.filename.startswith(ours)]
    summary = f"{type(error).__name__}: {error}"
    return "".join([summary, "\n", *details.format()]) if details.stack else summary


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    packages = [path for path in FILES if path.endswith((".zip", ".egg", ".whl"))]
    sys.path += [*packages, *(os.path.dirname(path) for path in reversed(FILES)), os.getcwd()]
    calls: dict[int, Bound] = {}
    while header := requests.read(4):
        request, reply = Request(requests.read(int.from_bytes(header, "little"))), Reply([0])
        try:
            answer(request, reply, calls)
            if len(reply) >= 1 << 31:
                raise Refusal("the results of one batch of rows may hold at most 2 GB")
        except BaseException as error:  # noqa: BLE001 - even sys.exit() only fails the statement
            reply = Reply([1])
            reply.text(explain(error), "replace")
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        replies.writelines([len(reply).to_bytes(4, "little"), reply])
        replies.flush()


main()
