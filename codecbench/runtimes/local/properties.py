"""The Hadoop settings that a local run honours, and what their values mean."""

import re
import warnings
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from codecbench.codecs import properties as codec_keys
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.runtimes.settings import DEPRECATED, canonical
from codecbench.units import MiB, parse_size

_SPLIT = "mapreduce.input.fileinputformat.split"


class Properties(NamedTuple):
    """The defaults are those of Hadoop's LocalJobRunner."""

    reducers: int = 1
    maps: int = 2
    sort_mb: int = 100
    sort_factor: int = 10
    spill_percent: float = 0.8
    combine_min_spills: int = 3
    block_size: int = 32 * MiB
    min_split: int = 1
    max_split: int | None = None
    input_format: str = "TextInputFormat"
    output_format: str = "TextOutputFormat"
    compression_type: str = "RECORD"
    sequence_block_size: int = 1_000_000
    separator: str = "\t"
    stream_map_separator: str = "\t"
    stream_map_key_fields: int = 1
    stream_reduce_separator: str = "\t"
    stream_reduce_key_fields: int = 1
    map_codec: str = "none"
    output_codec: str = "none"


class _Whole(NamedTuple):
    low: int
    high: int

    def __call__(self, text: str) -> int:
        if re.fullmatch(r"\s*\d{1,19}\s*", text, re.ASCII) and self.low <= int(text) <= self.high:
            return int(text)
        raise ValueError(f"a whole number from {self.low:,} to {self.high:,}")


class _OneOf(NamedTuple):
    names: tuple[str, ...]

    def __call__(self, text: str) -> str:
        """A class may be given with or without its package."""
        for name in self.names:
            if text.strip().rpartition(".")[2].lower() == name.lower():
                return name
        raise ValueError(f"one of {', '.join(self.names)}")


def _size(text: str) -> int:
    """Hadoop reads 0 as not set."""
    try:
        return 0 if text.strip() == "0" else parse_size(text)
    except CodecbenchError:
        raise ValueError("a size, such as 134217728 or 128m") from None


def _fraction(text: str) -> float:
    if re.fullmatch(r"\s*(\d\.?\d*|\.\d+)[fF]?\s*", text, re.ASCII):
        value = float(text.strip().rstrip("fF"))
        if 0 < value <= 1:
            return value
    raise ValueError("a fraction above 0 and at most 1")


def _separator(text: str) -> str:
    if text:
        return "\t" if text == r"\t" else text
    raise ValueError("one character or more")


MOST_REDUCERS = 100_000
_INPUT_FORMATS = ("TextInputFormat", "CombineTextInputFormat", "SequenceFileAsTextInputFormat")
_SWITCH = _OneOf(("true", "false"))

# Each setting's field in Properties, and its reader. Of two for one field, the later wins.
_READERS: dict[str, tuple[str | None, Any]] = {
    "mapreduce.job.reduces": ("reducers", _Whole(0, MOST_REDUCERS)),
    "mapreduce.job.maps": ("maps", _Whole(1, 100_000)),
    "mapreduce.task.io.sort.mb": ("sort_mb", _Whole(1, 2047)),
    "mapreduce.task.io.sort.factor": ("sort_factor", _Whole(2, 1000)),
    "mapreduce.map.sort.spill.percent": ("spill_percent", _fraction),
    "mapreduce.map.combine.minspills": ("combine_min_spills", _Whole(0, 2**31)),
    "dfs.blocksize": ("block_size", _size),
    "fs.local.block.size": ("block_size", _size),
    f"{_SPLIT}.minsize": ("min_split", _size),
    f"{_SPLIT}.maxsize": ("max_split", _size),
    "mapreduce.job.inputformat.class": ("input_format", _OneOf(_INPUT_FORMATS)),
    "mapreduce.job.outputformat.class": (
        "output_format",
        _OneOf(("TextOutputFormat", "SequenceFileOutputFormat")),
    ),
    "mapreduce.output.fileoutputformat.compress.type": (
        "compression_type",
        _OneOf(("NONE", "RECORD", "BLOCK")),
    ),
    "io.seqfile.compress.blocksize": ("sequence_block_size", _size),
    "mapreduce.output.textoutputformat.separator": ("separator", _separator),
    "stream.map.output.field.separator": ("stream_map_separator", _separator),
    "stream.num.map.output.key.fields": ("stream_map_key_fields", _Whole(1, 10_000)),
    "stream.reduce.output.field.separator": ("stream_reduce_separator", _separator),
    "stream.num.reduce.output.key.fields": ("stream_reduce_key_fields", _Whole(1, 10_000)),
    **dict.fromkeys((*codec_keys.SWITCHES.values(), codec_keys.LZ4_HIGH), (None, _SWITCH)),
}
HONOURED = (
    *_READERS,
    *(f"{switch}.codec" for switch in codec_keys.SWITCHES.values()),
    codec_keys.ZLIB_LEVEL,
    codec_keys.ZSTD_LEVEL,
    codec_keys.BZIP2_LEVEL,
)
# A local run does what these ask whatever they say: every codec is registered, folders are walked.
_IMPLIED = {codec_keys.REGISTERED: None, f"{_SPLIT[:-6]}.input.dir.recursive": "true"}


def honoured(settings: Mapping[str, object]) -> dict[str, str]:
    """The settings that we act on, checked and under their current names.

    The others may hold secrets, so they are dropped, with a warning that gives only their names.
    """
    texts = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in settings.items()}
    named = canonical(texts)
    ignored = [
        key
        for key, value in named.items()
        if key not in HONOURED and (key not in _IMPLIED or _IMPLIED[key] not in (None, value))
    ]
    for key in ignored:
        if meant := _misspelt(key):
            raise CodecbenchError(f"The setting {key} looks misspelt. Did you mean {meant}?")
    if ignored:
        message = f"The local engine does not honour {', '.join(ignored)}."
        warnings.warn(message, CodecbenchWarning, stacklevel=2)
    kept = {key: value for key, value in named.items() if key in HONOURED}
    read_properties(kept)
    return kept


def _misspelt(key: str) -> str | None:
    """The name that `key` is within three letters of. None of Hadoop's other settings is."""
    matcher = SequenceMatcher(b=key.lower())

    def distance(name: str) -> int:
        matcher.set_seq1(name)
        letters = len(name) + len(key)
        far = letters * (1 - matcher.quick_ratio()) > 4
        return letters if far else round(letters * (1 - matcher.ratio()))

    known = (*HONOURED, *DEPRECATED)
    nearest = min(known, key=distance)
    return nearest if key not in known and distance(nearest) <= 3 else None


def read_properties(settings: Mapping[str, str]) -> Properties:
    fields: dict[str, Any] = {}
    for key, (field, read) in _READERS.items():
        try:
            value = read(settings[key]) if key in settings else None
        except ValueError as wanted:
            raise CodecbenchError(f"{key} is {settings[key]!r}, and must be {wanted}.") from None
        if field and value is not None and (value or read is not _size):
            fields[field] = value
    return Properties(
        **fields,
        map_codec=codec_keys.stage_codec("map_output", settings),
        output_codec=codec_keys.stage_codec("reduce_output", settings),
    )
