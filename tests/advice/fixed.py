"""Measurements that no clock can move, for testing the model."""

from codecbench.advice.advise import advise
from codecbench.advice.profiles import load_calibration, load_cluster
from codecbench.results.measurements import (
    DatasetFacts,
    FileGroup,
    JobFacts,
    Measured,
    Measurements,
    PieceFacts,
    StageSamples,
)
from codecbench.results.timing import Timing
from codecbench.units import GB, MB, MiB

# Ratio, and MB/s each way, as measured on an English dictionary and on its word count's shuffle.
TEXT = {
    "snappy": (1.89, 400, 1100),
    "lz4": (1.87, 480, 3000),
    "gzip:1": (2.56, 110, 280),
    "gzip:6": (3.07, 30, 280),
    "bzip2": (4.07, 17, 35),
}
SHUFFLE = {
    "snappy": (9.0, 1750, 1450),
    "lz4": (11.7, 1450, 1900),
    "deflate:1": (15.1, 390, 720),
    "deflate:6": (20.9, 135, 700),
    "bzip2": (19.7, 8, 80),
}
ZSTD = {"zstd:3": (3.11, 230, 1500), "zstd:19": (4.21, 2.2, 1100)}
RANDOM = {codec: (0.999, *speeds) for codec, (_, *speeds) in TEXT.items()}


def stage(table, files, raw_bytes=None, record_bytes=100, **facts):
    raw_bytes = raw_bytes or files.count * files.raw_bytes
    timings = {
        codec: Timing(MB, round(MB / ratio), 1 / packing, 1 / unpacking)
        for codec, (ratio, packing, unpacking) in table.items()
    }
    return StageSamples(
        pieces=[PieceFacts(MB, MB // 3, raw_bytes / MB, 0)],
        candidates=[Measured("none", "")]
        + [Measured(codec, "fixed", timings=[(0, timing)]) for codec, timing in timings.items()],
        records=raw_bytes / record_bytes,
        files=[files],
        **facts,
    )


def measurements(
    files=800, file_bytes=128 * MiB, text=TEXT, shuffle=SHUFFLE, current=None, history=None, **job
):
    """A job whose shuffle is as large as its input, and whose output is a tenth of that."""
    size, calibration = files * file_bytes, load_calibration("hadoop")
    maps, reducers, current = round(size / (128 * MiB)), max(1, size // GB), current or {}
    layouts = {
        "input": (text, FileGroup(files, file_bytes)),
        "map_output": (shuffle, FileGroup(maps, size / maps)),
        "reduce_output": (text, FileGroup(reducers, size / 10 / reducers)),
    }
    return Measurements(
        target="hadoop",
        dataset=DatasetFacts(names=["data"], files=files, stored_bytes=size, projected_bytes=size),
        job=JobFacts(
            name="fixed", reducers=reducers, emitted_records=size / 100, shuffle_passes=2, **job
        ),
        stages={name: stage(*each, current=current.get(name)) for name, each in layouts.items()},
        reference_seconds=calibration.reference_seconds,
        calibration=calibration,
        history=history,
    )


def advice(measured=None, cluster="standard", objective="cost", **changes):
    return advise(measured or measurements(), load_cluster(cluster, **changes), objective)
