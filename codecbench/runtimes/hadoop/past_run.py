"""From a finished job's counters to the totals that advice needs."""

import re
import warnings
from dataclasses import dataclass

from codecbench.errors import CodecbenchWarning
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory

INPUT_FILES = "mapreduce.input.fileinputformat.numinputfiles"  # a job writes this in its conf
_FILE_SYSTEM = re.compile(r"(?!FILE_)[A-Z0-9]+_BYTES_(READ|WRITTEN)")
_END_MARKER, _CHECKSUM = 2, 4  # the bytes that close each map's segment for each reducer


@dataclass(frozen=True)
class PastRun:
    """What a console log or a .jhist file says. None means that it does not."""

    counters: dict[str, int]
    input_files: int | None = None
    map_tasks: int | None = None
    reduce_tasks: int | None = None
    wall_seconds: float | None = None
    task_seconds: float | None = None


def summarise(
    run: PastRun, source: str, codecs: dict[Stage, str], settings: dict[str, str]
) -> JobHistory:
    count = run.counters.get
    maps = run.map_tasks or _succeeded(run, "MAPS")
    reduces = _reduce_tasks(run, maps)
    stored = count("MAP_OUTPUT_MATERIALIZED_BYTES", count("REDUCE_SHUFFLE_BYTES"))
    records = _shuffle_records(run) if reduces != 0 else None
    codecs = _as_the_counters_show(run, stored, codecs, source)
    segments = count("SHUFFLED_MAPS", (maps or 1) * (reduces or 1))
    if stored is not None and codecs.get("map_output") == "none":
        raw: int | None = max(0, stored - _CHECKSUM * segments)
    else:
        raw = _framed_bytes(run, records, segments)
    task_millis = count("MILLIS_MAPS", 0) + count("MILLIS_REDUCES", 0)
    return JobHistory(
        source=source,
        target="hadoop",
        map_tasks=maps,
        reduce_tasks=reduces,
        input_files=run.input_files or int(settings.get(INPUT_FILES, 0)) or None,
        input_stored_bytes=_stored_bytes(run, "READ", less=count("SPLIT_RAW_BYTES", 0)),
        input_records=count("MAP_INPUT_RECORDS"),
        map_output_records=count("MAP_OUTPUT_RECORDS"),
        shuffle_records=records,
        shuffle_raw_bytes=raw,
        shuffle_stored_bytes=stored,
        spilled_records=count("SPILLED_RECORDS"),
        output_records=count("MAP_OUTPUT_RECORDS" if reduces == 0 else "REDUCE_OUTPUT_RECORDS"),
        output_stored_bytes=_stored_bytes(run, "WRITTEN"),
        cpu_seconds=count("CPU_MILLISECONDS", 0) / 1000 or None,  # 0 where the OS does not tell
        task_seconds=task_millis / 1000 or run.task_seconds,
        wall_seconds=run.wall_seconds,
        codecs=codecs,
        settings=settings,
        counters=run.counters,
    )


def _succeeded(run: PastRun, kind: str) -> int | None:
    """Launched tasks count retries and speculative copies too."""
    launched = run.counters.get(f"TOTAL_LAUNCHED_{kind}")
    lost = sum(run.counters.get(f"NUM_{fate}_{kind}", 0) for fate in ("FAILED", "KILLED"))
    return launched and max(1, launched - lost)


def _reduce_tasks(run: PastRun, maps: int | None) -> int | None:
    if run.reduce_tasks is not None:
        return run.reduce_tasks
    shuffled = run.counters.get("SHUFFLED_MAPS")
    if maps and shuffled and shuffled % maps == 0:
        return shuffled // maps
    if run.counters.get("SPILLED_RECORDS") == 0 and "MAP_OUTPUT_BYTES" not in run.counters:
        return 0
    return _succeeded(run, "REDUCES")


def _shuffle_records(run: PastRun) -> int | None:
    """What left the maps. A reducer's input is the same, unless an old-API combiner ran there."""
    count = run.counters.get
    if (emitted := count("MAP_OUTPUT_RECORDS")) is None:
        return count("REDUCE_INPUT_RECORDS")
    return emitted - count("COMBINE_INPUT_RECORDS", 0) + count("COMBINE_OUTPUT_RECORDS", 0)


def _framed_bytes(run: PastRun, records: int | None, segments: int) -> int | None:
    """Estimated from the mean record, since no counter has the bytes after the combiner."""
    emitted, size = run.counters.get("MAP_OUTPUT_RECORDS"), run.counters.get("MAP_OUTPUT_BYTES")
    if not emitted or size is None or records is None:
        return None
    mean = size / emitted
    lengths = 2 + (mean > 127) + (mean > 255)  # two vints, of which one grows with the record
    return round(records * (mean + lengths)) + _END_MARKER * segments


def _stored_bytes(run: PastRun, way: str, less: int = 0) -> int | None:
    """The file format's own count, or, for formats that keep none, the file systems'."""
    own = run.counters.get(f"BYTES_{way}")
    totals = [n for key, n in run.counters.items() if _FILE_SYSTEM.match(key) and key.endswith(way)]
    return own or (max(0, sum(totals) - less) if totals else own)


def _as_the_counters_show(
    run: PastRun, stored: int | None, codecs: dict[Stage, str], source: str
) -> dict[Stage, str]:
    """With no combiner, the counters tell whether map output was compressed, though not how."""
    count = run.counters.get
    size, emitted = count("MAP_OUTPUT_BYTES"), count("MAP_OUTPUT_RECORDS")
    if not (stored and size and emitted) or count("COMBINE_INPUT_RECORDS") != 0:
        return codecs
    shrank, stated = stored < size + 2 * emitted, codecs.get("map_output")
    if stated is None:
        return codecs if shrank else {**codecs, "map_output": "none"}
    if stated == "none" and shrank:
        warnings.warn(
            f"{source}: the settings leave map output uncompressed, yet the counters show that it "
            "was compressed. Pass the job's own _conf.xml to say with what.",
            CodecbenchWarning,
            stacklevel=2,
        )
        return {stage: spec for stage, spec in codecs.items() if stage != "map_output"}
    return codecs
