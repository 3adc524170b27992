"""Spark's properties for a choice of codec, and the choice that a set of properties makes."""

import re
import warnings
from collections.abc import Mapping

from codecbench.codecs import get_codec
from codecbench.codecs import properties as hadoop
from codecbench.config import read_text
from codecbench.errors import CodecbenchError, CodecbenchWarning, suggest
from codecbench.formats.parquet_codecs import page_coder
from codecbench.outputs import StrPath
from codecbench.units import parse_size

HADOOP = "spark.hadoop."  # Spark hands such a property to Hadoop's libraries, Parquet among them.
SHUFFLE_SWITCH = "spark.shuffle.compress"
SHUFFLE_CODEC = "spark.io.compression.codec"
SHUFFLE_ZSTD_LEVEL = "spark.io.compression.zstd.level"
LZ4_BLOCK_SIZE = "spark.io.compression.lz4.blockSize"
SNAPPY_BLOCK_SIZE = "spark.io.compression.snappy.blockSize"
PARTITIONS = "spark.sql.shuffle.partitions"
TASK_BYTES = "spark.sql.files.maxPartitionBytes"
PARQUET_CODEC = "spark.sql.parquet.compression.codec"
PARQUET_ZSTD_LEVEL = "parquet.compression.codec.zstd.level"

_OUTPUT_SWITCH = hadoop.SWITCHES["reduce_output"]
HADOOP_KEYS = (
    PARQUET_ZSTD_LEVEL,
    hadoop.ZLIB_LEVEL,
    hadoop.ZSTD_LEVEL,
    hadoop.LZ4_HIGH,
    _OUTPUT_SWITCH,
    f"{_OUTPUT_SWITCH}.codec",
)
USED = (
    SHUFFLE_SWITCH,
    SHUFFLE_CODEC,
    SHUFFLE_ZSTD_LEVEL,
    LZ4_BLOCK_SIZE,
    SNAPPY_BLOCK_SIZE,
    PARTITIONS,
    TASK_BYTES,
    PARQUET_CODEC,
    *(HADOOP + key for key in HADOOP_KEYS),
)
_SHUFFLE_NAMES = ("lz4", "lzf", "snappy", "zstd")
_PARQUET_NAMES = {"uncompressed": "none", "lz4_raw": "lz4"}
_PROPERTY = re.compile(r"[^\S\n]*([^#!\s=:][^\s=:]*)[^\S\n]*[=:]?(.*)")


def shuffle_properties(spec: str) -> dict[str, str]:
    """What an application must set, before it starts, to shuffle with `spec`."""
    name, _, level = spec.partition(":")
    if name == "none":
        return {SHUFFLE_SWITCH: "false"}
    properties = {SHUFFLE_SWITCH: "true", SHUFFLE_CODEC: name}
    return properties | ({SHUFFLE_ZSTD_LEVEL: level} if level else {})


def parquet_properties(spec: str) -> dict[str, str]:
    """What an application must set to write Parquet with `spec`."""
    name, _, level = spec.partition(":")
    # Plain "lz4" is Parquet's deprecated framing, which many readers refuse.
    properties = {PARQUET_CODEC: {"none": "uncompressed", "lz4": "lz4_raw"}.get(name, name)}
    if name == "zstd":
        properties[HADOOP + PARQUET_ZSTD_LEVEL] = level
    elif name == "gzip":
        key = HADOOP + hadoop.ZLIB_LEVEL
        properties[key] = text_properties(spec)[key]
    return properties


def text_properties(spec: str) -> dict[str, str]:
    """What an application must set to write text, CSV or JSON with `spec`."""
    properties = hadoop.codec_properties("reduce_output", spec)
    return {HADOOP + key: value for key, value in properties.items()}


def writer_options(spec: str, *, parquet: bool) -> dict[str, str]:
    """The same choice for one DataFrameWriter, rather than for the whole application."""
    properties = parquet_properties(spec) if parquet else text_properties(spec)
    return {
        "compression" if key == PARQUET_CODEC else key.removeprefix(HADOOP): value
        for key, value in properties.items()
    }


def shuffle_codec(settings: Mapping[str, str]) -> str:
    """The SPEC that Spark would shuffle with, given its defaults for what is not set."""
    if settings.get(SHUFFLE_SWITCH, "true").lower() == "false":
        return "none"
    given = settings.get(SHUFFLE_CODEC, "lz4").lower().rpartition(".")[2]
    name = given.removesuffix("compressioncodec").replace("zstandard", "zstd")
    if name not in _SHUFFLE_NAMES:
        raise CodecbenchError(f"{SHUFFLE_CODEC} is {given}. {suggest(name, _SHUFFLE_NAMES)}")
    if name == "zstd":
        return get_codec(f"zstd:{settings.get(SHUFFLE_ZSTD_LEVEL, 1)}").spec
    return name


def parquet_codec(settings: Mapping[str, str]) -> str:
    """The SPEC that Spark would write Parquet with."""
    name = settings.get(PARQUET_CODEC, "snappy").lower()
    if name == "zstd":
        return page_coder(f"zstd:{settings.get(HADOOP + PARQUET_ZSTD_LEVEL, 3)}").spec
    if name == "gzip":
        return text_codec(
            {**settings, HADOOP + _OUTPUT_SWITCH: "true", f"{HADOOP}{_OUTPUT_SWITCH}.codec": name}
        )
    return _PARQUET_NAMES.get(name, name)


def text_codec(settings: Mapping[str, str]) -> str:
    """The SPEC that Spark would write text with."""
    return hadoop.stage_codec(
        "reduce_output", {key.removeprefix(HADOOP): value for key, value in settings.items()}
    )


def size_setting(settings: Mapping[str, str], key: str, default: int) -> int:
    """A count or a size, in whose units Spark means powers of two: `128MB` is 128 MiB."""
    if key not in settings:
        return default
    try:
        return parse_size(re.sub(r"(?i)(?<=[kmgtp])b$", "", settings[key]))
    except CodecbenchError as error:
        raise CodecbenchError(f"{key}: {error}") from None


def read_defaults(path: StrPath) -> dict[str, str]:
    """The settings that we use, from a spark-defaults.conf. The rest may be secrets."""
    text = re.sub(r"\r\n?", "\n", read_text(path))
    text = re.sub(r"(?m)^\s*[#!].*", "", text)
    lines = re.sub(r"(?<!\\)\\\n\s*", "", text).splitlines()
    properties = {found[1]: found[2] for found in map(_PROPERTY.match, lines) if found}
    if properties and not any(key.lower().startswith("spark.") for key in properties):
        raise CodecbenchError(
            f"{path} is neither a Spark event log nor a spark-defaults.conf. Is it the right file?"
        )
    for key in properties.keys() - set(USED):
        meant = [used for used in USED if key.lower() in _near_misses(used)]
        if meant:
            _warn(f"{path}: Spark ignores {key}. Write it as {meant[0]}.")
    return used_settings(properties)


def used_settings(properties: Mapping[str, str]) -> dict[str, str]:
    """Only the settings that bear on the advice."""
    return {key: properties[key].strip() for key in USED if properties.get(key, "").strip()}


def flag_misplaced_level(settings: Mapping[str, str], source: str) -> None:
    """Warn if the shuffle's zstd level seems to have been meant for Parquet."""
    if (
        SHUFFLE_ZSTD_LEVEL in settings
        and HADOOP + PARQUET_ZSTD_LEVEL not in settings
        and (
            settings.get(PARQUET_CODEC, "").lower() == "zstd"
            or not shuffle_codec(settings).startswith("zstd")
        )
    ):
        _warn(
            f"{source}: {SHUFFLE_ZSTD_LEVEL} has no effect on Parquet, whose zstd level stays at "
            f"3. For that, set {HADOOP}{PARQUET_ZSTD_LEVEL}."
        )


def _near_misses(key: str) -> set[str]:
    bare = key.removeprefix(HADOOP).lower()
    return {key.lower(), bare, f"spark.{bare}", f"spark.sql.{bare}"}


def _warn(message: str) -> None:
    warnings.warn(message, CodecbenchWarning, stacklevel=3)
