"""Small files that people write or paste: suites, profiles, settings and counters."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

import msgspec

from codecbench.errors import CodecbenchError, suggest
from codecbench.formats.storage import is_url, open_stored, redact
from codecbench.outputs import StrPath
from codecbench.units import MiB, format_size, parse_duration, parse_rate, parse_size

T = TypeVar("T")

TEXT_LIMIT = 16 * MiB
SCHEMA_VERSION = 1


class Size(int):
    """A field in bytes that may be written `"128MiB"`."""

    @classmethod
    def parse(cls, value: str | int) -> Self:
        return cls(parse_size(value))


class Rate(float):
    """A field in bytes a second, written `"10Gbit"` or `"200MB/s"`."""

    @classmethod
    def parse(cls, value: str | float) -> Self:
        return cls(parse_rate(value))


class Duration(float):
    """A field in seconds that may be written `"5min"`."""

    @classmethod
    def parse(cls, value: str | float) -> Self:
        return cls(parse_duration(value))


def decode_quantity(kind: type, value: object) -> object:
    """The msgspec hook that reads a Size, Rate or Duration."""
    if not issubclass(kind, Size | Rate | Duration) or not isinstance(value, str | int | float):
        raise TypeError("Expected a number or a string with a unit")
    try:
        return kind.parse(value)  # type: ignore[arg-type]
    except CodecbenchError as error:
        raise ValueError(error) from None


def encode_quantity(value: Size | Rate | Duration) -> float:
    """The msgspec hook that writes a Size, Rate or Duration."""
    return int(value) if isinstance(value, Size) else float(value)


def read_small(path: StrPath, limit: int = TEXT_LIMIT) -> bytes:
    """The bytes of a file that is refused if it is over `limit`."""
    try:
        with open_stored(path) as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise CodecbenchError(f"{redact(path)}: {error.strerror}. Check the path.") from None
    if len(content) > limit:
        raise CodecbenchError(f"{redact(path)} is over {format_size(limit)}. Is it the right file?")
    return content


def read_text(path: StrPath, limit: int = TEXT_LIMIT) -> str:
    """The text of a small UTF-8 file."""
    try:
        return read_small(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CodecbenchError(
            f"{redact(path)}, byte {error.start}: not UTF-8. Save it as UTF-8."
        ) from None


def shipped(folder: str) -> dict[str, Path]:
    """The TOML files that come in suites/`folder`, by name."""
    root = Path(str(files("codecbench.suites") / folder))
    return {path.stem: path for path in sorted(root.glob("*.toml"))}


def locate(name_or_path: StrPath, folder: str, what: str) -> Path:
    """The shipped file of that name, or else the user's own file."""
    if is_url(name_or_path):
        raise CodecbenchError(f"{redact(name_or_path)}: a {what} is a local file. Download it.")
    names = shipped(folder)
    path = names.get(str(name_or_path).strip().lower(), Path(name_or_path))
    if not path.exists():
        raise CodecbenchError(
            f"There is no {what} or file called {name_or_path}. {suggest(str(name_or_path), names)}"
        )
    return path


def load_toml(path: StrPath, schema: type[T]) -> T:
    """Read a TOML file into a msgspec Struct. A mistake names the file and the key."""
    return convert(read_toml(path), schema, str(path))


def read_toml(path: StrPath) -> dict[str, Any]:
    """The table in a TOML file of a known version, with its keys in lower case."""
    try:
        table: dict[str, Any] = _lower_keys(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise CodecbenchError(f"{path} is not valid TOML: {error}.") from None
    require_known_version(table.pop("schema_version", SCHEMA_VERSION), path)
    return table


def convert(table: dict[str, Any], schema: type[T], source: str) -> T:
    """Check `table` against `schema`. A mistake names `source` and the key."""
    try:
        return msgspec.convert(table, schema, dec_hook=decode_quantity)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        if unknown := re.search(r"unknown field `(.*)`", problem):
            problem = (
                f"unknown key {unknown[1]}. {suggest(unknown[1], dict.fromkeys(_keys(schema)))}"
            )
        where = f"{source}, key {key.rstrip('`')}" if key else source
        raise CodecbenchError(f"{where}: {problem.replace('`', '')}") from None


def require_known_version(version: object, path: StrPath) -> None:
    """Refuse a file that a later release wrote."""
    if not isinstance(version, int) or version < 1:
        raise CodecbenchError(f"{path}: schema_version must be a whole number, such as 1.")
    if version > SCHEMA_VERSION:
        raise CodecbenchError(
            f"{path} has format version {version}, and this codecbench reads up to "
            f"{SCHEMA_VERSION}. Upgrade codecbench to open it."
        )


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lower_keys(item) for key, item in value.items()}
    return [_lower_keys(item) for item in value] if isinstance(value, list) else value


def _keys(schema: Any) -> Iterator[str]:
    if isinstance(schema, type) and issubclass(schema, msgspec.Struct):
        for field in msgspec.structs.fields(schema):
            yield field.encode_name
            yield from _keys(field.type)
    for argument in get_args(schema):
        yield from _keys(argument)
