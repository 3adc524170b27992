"""Spark's properties for a choice of codec, and the choice that a set of properties makes."""

import re
from collections.abc import Mapping

from codecbench.codecs import get_codec
from codecbench.codecs import properties as hadoop
from codecbench.errors import CodecbenchError, suggest
from codecbench.units import MiB, parse_size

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
DEFAULT_PARTITIONS, DEFAULT_TASK_BYTES = 200, 128 * MiB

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
_PARQUET_NAMES = (
    "none", "uncompressed", "snappy", "gzip", "lzo", "brotli", "lz4", "lz4_raw", "zstd",
)  # fmt: skip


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


def writer_settings(options: Mapping[str, str], *, parquet: bool) -> dict[str, str]:
    """The settings that a DataFrameWriter's options stand for, and outrank."""
    settings = {HADOOP + key: value for key, value in options.items()}
    name = options.get("compression", "").lower()
    if name and parquet:
        return settings | {PARQUET_CODEC: name}
    return settings | (text_properties(name.replace("uncompressed", "none")) if name else {})


def shuffle_codec(settings: Mapping[str, str]) -> str:
    """The SPEC that Spark would shuffle with, given its defaults for what is not set."""
    switch = settings.get(SHUFFLE_SWITCH, "true").lower()
    if switch not in ("true", "false"):
        raise CodecbenchError(f"{SHUFFLE_SWITCH} is {switch!r}, and must be true or false.")
    if switch == "false":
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
    if name not in _PARQUET_NAMES:
        raise CodecbenchError(f"{PARQUET_CODEC} is {name}. {suggest(name, _PARQUET_NAMES)}")
    if name == "zstd":
        return get_codec(f"zstd:{settings.get(HADOOP + PARQUET_ZSTD_LEVEL, 3)}").spec
    if name == "gzip":
        return text_codec(
            {**settings, HADOOP + _OUTPUT_SWITCH: "true", f"{HADOOP}{_OUTPUT_SWITCH}.codec": name}
        )
    return {"uncompressed": "none", "lz4_raw": "lz4"}.get(name, name)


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
