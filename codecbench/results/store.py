"""Reading and writing result files."""

import json
import os
from typing import TYPE_CHECKING, Any

import msgspec

from codecbench.config import convert, encode_quantity, read_text, require_known_version
from codecbench.errors import CodecbenchError
from codecbench.formats.storage import is_url
from codecbench.formats.transfers import fetched, write_stored
from codecbench.outputs import StrPath
from codecbench.results.base import Result
from codecbench.units import MiB

if TYPE_CHECKING:
    from codecbench.results.bench import BenchResult
    from codecbench.results.check import CheckResult
    from codecbench.results.experiment import ExperimentResult
    from codecbench.results.tune import TuneResult

RESULT_LIMIT = 256 * MiB


def to_json(value: object) -> bytes:
    """Indented JSON for a result, or for anything made of Structs, dataclasses and built-ins."""
    try:
        encoded = msgspec.json.encode(value, enc_hook=encode_quantity)
    except UnicodeEncodeError:  # A file's name need not be UTF-8, and JSON must.
        plain = msgspec.to_builtins(value, enc_hook=encode_quantity)
        encoded = json.dumps(plain, ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(encoded, indent=1)


def save_result(result: Result, path: StrPath, *, overwrite: bool = False) -> None:
    write_stored(path, to_json(result) + b"\n", overwrite=overwrite)


def load_result(path: StrPath) -> "BenchResult | CheckResult | ExperimentResult | TuneResult":
    """Open a result.json, or the one in a report folder."""
    from codecbench.results.bench import BenchResult
    from codecbench.results.check import CheckResult
    from codecbench.results.experiment import ExperimentResult
    from codecbench.results.tune import TuneResult

    if is_url(path):
        with fetched(path) as copy:
            return load_result(copy)
    path = os.path.join(path, "result.json") if os.path.isdir(path) else path
    try:
        table = msgspec.json.decode(read_text(path, RESULT_LIMIT))
    except (msgspec.DecodeError, RecursionError) as error:
        raise CodecbenchError(f"{path} is not a result file: {error}.") from None
    if not isinstance(table, dict) or "schema_version" not in table:
        raise CodecbenchError(f"{path} is not a result file. Give a result.json from codecbench.")
    require_known_version(table["schema_version"], path)
    kinds: Any = BenchResult | CheckResult | ExperimentResult | TuneResult
    return convert(table, kinds, str(path))  # type: ignore[no-any-return]
