"""Hadoop's properties for a choice of codec, and the choice that a set of properties makes."""

from collections.abc import Mapping
from typing import Literal

from codecbench.codecs import Codec, get_codec
from codecbench.errors import CodecbenchError

Stage = Literal["input", "map_output", "reduce_output"]

# Each switch has the codec's class under the same name plus ".codec".
SWITCHES: dict[Stage, str] = {
    "map_output": "mapreduce.map.output.compress",
    "reduce_output": "mapreduce.output.fileoutputformat.compress",
}
DEFAULT_CLASS = "org.apache.hadoop.io.compress.DefaultCodec"
ZLIB_LEVEL = "zlib.compress.level"
BZIP2_LEVEL = "bzip2.compress.blocksize"
LZ4_HIGH = "io.compression.codec.lz4.use.lz4hc"
ZSTD_LEVEL = "io.compression.codec.zstd.level"
REGISTERED = "io.compression.codecs"

_LZO_CLASSES = "com.hadoop.compression.lzo.LzoCodec,com.hadoop.compression.lzo.LzopCodec"
# Hadoop takes only these names: a digit fails the job.
_ZLIB_NAMES = (
    "NO_COMPRESSION", "BEST_SPEED", "TWO", "THREE", "FOUR",
    "FIVE", "SIX", "SEVEN", "EIGHT", "BEST_COMPRESSION",
)  # fmt: skip
_LZ4HC_LEVEL = 9


def codec_properties(stage: Stage, codec: Codec | str) -> dict[str, str]:
    """What a job must set to use `codec` at `stage`.

    Input is recognised by its suffix, so only a codec that Hadoop lacks needs anything there.
    The job that writes that input sets the properties of `reduce_output`.
    """
    codec = get_codec(codec) if isinstance(codec, str) else codec
    classes = _LZO_CLASSES if codec.requires == "hadoop-lzo" else codec.hadoop_class
    registration = {} if codec.ships_with_hadoop else {REGISTERED: classes}
    if stage == "input":
        return registration
    switch = SWITCHES[stage]
    if codec.name == "none":
        return {switch: "false"}
    if not codec.hadoop_class:
        raise CodecbenchError(f"Hadoop has no class for {codec.name}. Choose another codec.")
    return {switch: "true", f"{switch}.codec": codec.hadoop_class} | _level(codec) | registration


def job_properties(codecs: Mapping[Stage, Codec | str]) -> dict[str, str]:
    """The properties for several stages at once, which is an error if their levels clash."""
    merged: dict[str, str] = {}
    for stage, codec in codecs.items():
        for key, value in codec_properties(stage, codec).items():
            if key == REGISTERED and key in merged:
                merged[key] = ",".join(dict.fromkeys(f"{merged[key]},{value}".split(",")))
            elif merged.setdefault(key, value) != value:
                raise CodecbenchError(
                    f"A Hadoop job has one {key} for all its stages, so it cannot be both "
                    f"{merged[key]} and {value}. Give both stages the same level."
                )
    return merged


def levels_clash(first: Codec | str, second: Codec | str) -> bool:
    """Whether one job is unable to write its map output with one and its output with the other."""
    ours, theirs = codec_properties("map_output", first), codec_properties("reduce_output", second)
    return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys() - {REGISTERED})


def can_set_level(codec: Codec) -> bool:
    """Whether a job can write at this level. Java's bzip2 has one, and we know no plug-in's key."""
    return codec.level == codec.default_level or (codec.name != "bzip2" and bool(_level(codec)))


def codecs_in(properties: Mapping[str, str]) -> dict[Stage, str]:
    """The SPEC of each stage that the properties, under their current names, switch on or off."""
    return {
        stage: stage_codec(stage, properties)
        for stage, switch in SWITCHES.items()
        if switch in properties
    }


def stage_codec(stage: Stage, properties: Mapping[str, str]) -> str:
    """The SPEC that Hadoop would write `stage` with, given its defaults for what is not set."""
    switch = SWITCHES[stage]
    if not _is_true(properties, switch):
        return "none"
    name = get_codec(properties.get(f"{switch}.codec", DEFAULT_CLASS).strip()).name
    level: object = None
    if name in ("deflate", "gzip"):
        level = _zlib_level(properties.get(ZLIB_LEVEL, "DEFAULT_COMPRESSION").strip())
    elif name == "lz4" and _is_true(properties, LZ4_HIGH):
        level = _LZ4HC_LEVEL
    elif name in ("bzip2", "zstd"):
        level = properties.get(BZIP2_LEVEL if name == "bzip2" else ZSTD_LEVEL, "").strip() or None
    return get_codec(name if level is None else f"{name}:{level}").spec


def _level(codec: Codec) -> dict[str, str]:
    """Stated even when it is the default, since the cluster's own default may differ."""
    match codec.name:
        case "deflate" | "gzip":
            return {ZLIB_LEVEL: _ZLIB_NAMES[codec.level or 0]}
        case "bzip2":
            return {BZIP2_LEVEL: str(codec.level)}
        case "zstd":
            return {ZSTD_LEVEL: str(codec.level)}
        case "lz4":
            return {LZ4_HIGH: str(codec.level == _LZ4HC_LEVEL).lower()}
    return {}


def _zlib_level(name: str) -> int:
    if name == "DEFAULT_COMPRESSION":
        return 6
    if name not in _ZLIB_NAMES:
        raise CodecbenchError(
            f"{ZLIB_LEVEL} is {name!r}, and Hadoop takes only a name: {', '.join(_ZLIB_NAMES)}."
        )
    return _ZLIB_NAMES.index(name)


def _is_true(properties: Mapping[str, str], key: str) -> bool:
    return properties.get(key, "").strip().lower() == "true"
