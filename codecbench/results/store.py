"""Reading and writing result files."""

from typing import Any

import msgspec

from codecbench.config import convert, encode_quantity, read_small, require_known_version
from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath, write_whole
from codecbench.results.base import Result
from codecbench.units import MiB

RESULT_LIMIT = 256 * MiB


def to_json(value: object) -> bytes:
    """Indented JSON for a result, or for anything made of Structs, dataclasses and built-ins."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=encode_quantity), indent=1)


def save_result(result: Result, path: StrPath, *, overwrite: bool = False) -> None:
    write_whole(path, to_json(result) + b"\n", overwrite=overwrite)


def load_result(path: StrPath) -> Any:
    """Open a result.json."""
    from functools import reduce
    from operator import or_

    try:
        table = msgspec.json.decode(read_small(path, RESULT_LIMIT))
    except msgspec.DecodeError as error:
        raise CodecbenchError(f"{path} is not a result file: {error}.") from None
    require_known_version(table.get("schema_version"), path)
    return convert(table, reduce(or_, Result.__subclasses__()), str(path))  # type: ignore
