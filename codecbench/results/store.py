"""Reading and writing result files."""

import os
from typing import TYPE_CHECKING, Any

import msgspec

from codecbench.config import convert, encode_quantity, read_text, require_known_version
from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath, write_whole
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
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=encode_quantity), indent=1)


def save_result(result: Result, path: StrPath, *, overwrite: bool = False) -> None:
    write_whole(path, to_json(result) + b"\n", overwrite=overwrite)


def load_result(path: StrPath) -> "BenchResult | CheckResult | ExperimentResult | TuneResult":
    """Open a result.json, or the one in a report folder."""
    from codecbench.results.bench import BenchResult
    from codecbench.results.check import CheckResult
    from codecbench.results.experiment import ExperimentResult
    from codecbench.results.tune import TuneResult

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
