"""The process in which a user's Python functions run.

It imports little, so that it starts at once. Requests and replies are pickles on two pipes. A
column travels as (kind, rows, data, sizes): texts joined by LF, with their sizes in case they hold
one, or 64-bit numbers.
"""

import gc
import os
import pickle
import struct
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import accumulate, groupby, pairwise, repeat
from time import process_time
from types import ModuleType
from typing import Any

Wire = tuple[str, int, bytes, bytes | None]

ROLES = {"mapper": 1, "combiner": 2, "reducer": 2}  # and the arguments that each needs
STEP = 512  # inputs whose output is packed together, while it is still in the CPU's cache
ERRORS = "surrogateescape"  # bytes that are not UTF-8 come out as they went in
_LIKE_REDUCER = ("reduce", "reducer", "batch_reduce", "batch_reducer")


class Misuse(Exception):
    """The job broke a rule of ours, so a traceback would not help."""


class Counters:
    """Given to a function that has a parameter called `counters`."""

    def __init__(self) -> None:
        self.totals: Counter[tuple[Any, Any]] = Counter()

    def increment(self, group: Enum | str, name: str | int = 1, amount: int = 1) -> None:
        """`increment(Quality.BAD)` or `increment("Quality", "BAD")`, then an amount if not 1."""
        if isinstance(name, str):
            self.totals[group, name] += amount
        else:
            self.totals[group, None] += name * amount

    def take(self) -> list[tuple[str, str, int]]:
        taken = []
        for (group, name), amount in self.totals.items():
            if name is None and not isinstance(group, Enum):
                raise Misuse("a counter needs an Enum member, or a group and a name.")
            group, name = (type(group).__name__, group.name) if name is None else (group, name)
            taken.append((str(group), name, int(amount)))
        self.totals.clear()
        return taken


class UserJob:
    def __init__(self, path: str, constants: dict[str, Any]) -> None:
        module = sys.modules["codecbench_job"] = ModuleType("codecbench_job")
        vars(module).update(constants, __file__=path)
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), vars(module))
        self.counters = Counters()
        self.functions = {
            role: (name != role, function, self._takes_counters(function))
            for role in ROLES
            for name in (role, f"batch_{role}")
            if callable(function := vars(module).get(name))
        }
        # A job may go without a reducer, so one under another name would be skipped in silence.
        for name, value in vars(module).items():
            astray = name.lower() in _LIKE_REDUCER and "reducer" not in self.functions
            if astray and getattr(value, "__module__", None) == module.__name__:
                raise Misuse(f"it defines {name}. Call it reducer, or if it is not one, _{name}.")

    def call(self, role: str, request: Any, final: bool) -> tuple[Any, ...]:
        """The number of inputs, a list of (keys, values), the counters, user CPU and all CPU."""
        received = process_time()
        inputs = [_lines(request)] if role == "mapper" else _groups(*request)
        batched, function, counting = self.functions[role]
        if counting:
            from functools import partial

            function = partial(function, counters=self.counters)
        count, spent, packed = len(inputs[0]), 0.0, []
        call, step = (_call_batch, count + 1) if batched else (_call_each, STEP)
        for first in range(0, count, step):
            start = process_time()
            keys, values = call(function, [column[first : first + step] for column in inputs])
            spent += process_time() - start
            if keys:
                packed.append((_pack(keys, "keys", final), _pack(values, "values", final)))
        output = [tuple(map(_joined, zip(*run, strict=True))) for _, run in groupby(packed, _forms)]
        return count, output, self.counters.take(), spent, process_time() - received

    @staticmethod
    def _takes_counters(function: Any) -> bool:
        code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
        count = code.co_argcount + code.co_kwonlyargcount if code else 0
        return bool(code) and "counters" in code.co_varnames[:count]  # type: ignore[union-attr]


def _call_each(function: Callable[..., Any], inputs: list[list[Any]]) -> tuple[Any, Any]:
    keys: list[Any] = []
    values: list[Any] = []
    try:
        for pairs in filter(None, map(function, *inputs)):
            for pair in pairs:
                if type(pair) is str:  # of two letters, it would pass for a pair
                    raise TypeError
                key, value = pair
                keys.append(key)
                values.append(value)
    except (TypeError, ValueError) as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        detail = f" ({error})" if error.args else ""
        raise Misuse(
            f"it must take {'a line' if len(inputs) == 1 else 'a key and its values'}, "
            f"and yield (key, value) pairs{detail}."
        ) from None
    return keys, values


def _call_batch(function: Callable[..., Any], inputs: list[list[Any]]) -> tuple[Any, Any]:
    result = function(*inputs)
    if not (isinstance(result, tuple | list) and len(result) == 2):
        raise Misuse("it must return (keys, values), two lists of the same length.")
    keys, values = (part.tolist() if hasattr(part, "tolist") else list(part) for part in result)
    if len(keys) != len(values):
        raise Misuse(f"it returned {len(keys):,} keys and {len(values):,} values.")
    return keys, values


def _lines(data: bytes) -> list[str]:
    text = data.decode("utf-8", ERRORS)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _groups(keys: Wire, values: Wire, firsts: bytes) -> list[list[Any]]:
    flat, starts = _unpack(*values), memoryview(firsts).cast("q").tolist()
    return [_unpack(*keys), [flat[low:high] for low, high in pairwise([*starts, len(flat)])]]


def _unpack(kind: str, rows: int, data: bytes, sizes: bytes | None) -> list[Any]:
    if kind != "text":
        return memoryview(data).cast("q").tolist() if kind == "number" else [None] * rows
    texts = data.decode("utf-8", ERRORS).split("\n")
    if len(texts) == rows + 1:
        return texts[:rows]
    starts = accumulate((size + 1 for size in memoryview(sizes or b"").cast("q")), initial=0)
    return [data[low : high - 1].decode("utf-8", ERRORS) for low, high in pairwise(starts)]


def _pack(items: Sequence[Any], what: str, final: bool) -> Wire:
    """Whole columns are converted at once, and their types checked by that conversion."""
    first, rows = items[0], len(items)
    try:
        if first is None and items.count(None) == rows:
            return "null", rows, b"", None
        if isinstance(first, bytes):
            return _pack_texts(b"\n".join(items), items, rows)
        if isinstance(first, str):
            encoded = map(str.encode, items, repeat("utf-8"), repeat(ERRORS))
            return _pack_texts("\n".join(items).encode("utf-8", ERRORS), encoded, rows)
        return "number", rows, struct.Struct(f"{rows}q").pack(*items), None
    except (TypeError, struct.error):
        if final and None not in items:  # Nothing follows but printing, so anything will do.
            texts = (i.decode("utf-8", ERRORS) if isinstance(i, bytes) else str(i) for i in items)
            return _pack(list(texts), what, final)
        found = " and ".join(sorted({type(item).__name__ for item in items}))
        raise Misuse(
            f"its {what} must be all str, all bytes, all None or all int of up to 64 bits, "
            f"and it gave {found}. Turn anything else into a str."
        ) from None


def _pack_texts(joined: bytes, texts: Iterable[bytes], rows: int) -> Wire:
    plain = joined.count(b"\n") == rows - 1
    return "text", rows, joined, None if plain else struct.pack(f"{rows}q", *map(len, texts))


def _forms(columns: Iterable[Wire]) -> list[tuple[str, bool]]:
    return [(kind, sizes is None) for kind, _, _, sizes in columns]


def _joined(columns: Sequence[Wire]) -> Wire:
    """Columns of one form, end to end."""
    kinds, rows, data, sizes = zip(*columns, strict=True)
    between = b"\n" if kinds[0] == "text" else b""
    return kinds[0], sum(rows), between.join(data), sizes[0] and b"".join(sizes)


def _describe(error: BaseException) -> str:
    """The cause, with the part of the traceback that is the user's."""
    import traceback

    if isinstance(error, Misuse):
        return str(error)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    cause = "".join(traceback.format_exception_only(error)).strip()
    places = (f"\n  {f.filename}, line {f.lineno}, in {f.name}: {f.line}" for f in frames[-3:])
    return cause + "".join(places)


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # The job's prints must not reach the pipe, nor the command's own output.
    os.register_at_fork(after_in_child=replies.close)  # or a fork would hide this process's death
    gc.set_threshold(100_000)  # A batch is many live objects, and seldom any cycles.
    job = None
    while requests.peek(1):
        request = pickle.load(requests)
        try:
            if job is None:
                sys.path.insert(0, request[0])
                job = UserJob(*request[1:])
                reply: Any = list(job.functions)
            else:
                reply = job.call(*request)
        except BaseException as error:
            reply = _describe(error)
        sys.stdout.flush()
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


if __name__ == "__main__":
    serve()
