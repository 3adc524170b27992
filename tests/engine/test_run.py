"""The engine by itself, against a shuffle written in plain Python."""

import random
import threading
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from codecbench_engine import merge, tasks
from codecbench_engine.errors import JobError
from codecbench_engine.job import Job, Settings, Split
from codecbench_engine.jobs import builtin
from codecbench_engine.records import Column, Writable, constant, frame, to_text
from codecbench_engine.run import run_job
from codecbench_engine.scratch import Memory
from hypothesis import given
from hypothesis import strategies as st

from codecbench.codecs import get_codec

WORDCOUNT = builtin.wordcount(None, Writable.INT)


def run(job, splits, scratch=None, cores=2, **settings):
    parts = {}

    def keep(batches, task):
        parts[task.number] = b"".join(to_text(batch).tobytes() for batch in batches)

    inputs = [Split("a split", "", lambda _, data=data: [data]) for data in splits]
    outcome = run_job(job, inputs, Settings(**settings), keep, scratch or Memory(), cores=cores)
    return [parts[number] for number in sorted(parts)], outcome


def partition(key, reducers):
    code = 1
    for byte in key:
        code = (31 * code + (byte ^ 128) - 128) % 2**32
    return (code & 0x7FFFFFFF) % reducers


def counted(splits, reducers):
    parts = [[] for _ in range(reducers)]
    for word, count in sorted(Counter(b" ".join(splits).split()).items()):
        parts[partition(word, reducers)].append(b"%s\t%d\n" % (word, count))
    return [b"".join(part) for part in parts]


def words(count, distinct, seed=0, form=b"%x"):
    rng = random.Random(seed)
    return b"\n".join(form % (rng.randrange(distinct) * 2654435761 % 2**32) for _ in range(count))


def test_hadoops_published_partitions():
    keys = ["", "a", "hadoop", "é", "日本"]
    parts, _ = run(builtin.sort(), ["\n".join(keys).encode()], reducers=7)
    found = {key: n for n, part in enumerate(parts) for key in part.decode().splitlines()}
    assert [found[key] for key in keys] == [1, 2, 4, 0, 2]


keys = st.lists(st.sampled_from([b"\0", b"a", b"\xff", b"a" * 6, b"\0" * 7, b"a" * 33]), max_size=5)


@given(
    st.lists(st.lists(keys.map(b"".join), max_size=90), min_size=1, max_size=4), st.integers(1, 3)
)
def test_keys_that_differ_only_in_length_or_late_are_sorted(splits, reducers):
    texts = [b"".join(line + b"\n" for line in split) for split in splits]
    parts, outcome = run(builtin.sort(), texts, reducers=reducers)
    lines = sorted(line for split in splits for line in split)
    for number, part in enumerate(parts):
        assert part.splitlines() == [line for line in lines if partition(line, reducers) == number]
    assert outcome.counters["REDUCE_INPUT_GROUPS"] == len(set(lines))


@pytest.mark.parametrize(
    ("distinct", "form"), [(1, b"%x"), (500, b"%x"), (10**9, b"%x"), (10**9, b"p" * 41 + b"%d")]
)
@pytest.mark.parametrize("combine", [False, True])
def test_any_shape_of_key_through_spills_and_merge_passes(distinct, form, combine):
    splits = [words(90_000, distinct, 0, form), words(2_000, distinct, 1, form)]
    job = WORDCOUNT if combine else replace(WORDCOUNT, combiner=None)
    parts, outcome = run(job, splits, sort_mb=1, sort_factor=2)
    assert outcome.map_outputs[0].spills >= 3
    expected = sorted(Counter(b" ".join(splits).split()).items())
    assert parts == [b"".join(b"%s\t%d\n" % pair for pair in expected)]


def test_what_is_written_does_not_depend_on_the_threads():
    text = b"\n".join(b"%s %d" % (word, n) for n, word in enumerate(words(200_000, 60_000).split()))
    settings = {"reducers": 3, "codec": get_codec("lz4", "cluster")}
    runs = [run(builtin.group_rows(None, 1), [text], cores=n, **settings) for n in (1, 5)]
    assert runs[0][0] == runs[1][0]
    assert runs[0][1].counters == runs[1][1].counters


@pytest.mark.parametrize("kind", [Writable.INT, Writable.LONG])
def test_number_keys_sort_signed_and_partition_by_their_low_bits(kind):
    most = 2 ** (8 * kind - 1)
    numbers = [*range(-300, 300), most - 1, -most, most // 3]
    random.Random(0).shuffle(numbers)

    def mapper(buffers, task):
        yield frame(Column(kind, np.array(numbers)), constant(Writable.NULL, len(numbers)))

    parts, _ = run(Job(mapper), [b"", b""], reducers=3)
    for number, part in enumerate(parts):
        assert list(map(int, part.split())) == sorted(
            n for n in 2 * numbers if (n & 0x7FFFFFFF) % 3 == number
        )


def test_a_record_larger_than_every_buffer():
    lines = [b"z", b"m" * 3_000_000, b"a"]
    parts, outcome = run(builtin.sort(), [b"\n".join(lines), b"n"], sort_mb=1)
    assert parts[0].split() == sorted([*lines, b"n"])
    assert outcome.map_outputs[0].spills == 3


def test_a_reducer_with_more_maps_than_it_can_open(monkeypatch):
    monkeypatch.setattr(tasks, "REDUCE_FACTOR", 3)
    splits = [words(50, 40, seed) for seed in range(11)]
    assert run(WORDCOUNT, splits, reducers=2)[0] == counted(splits, 2)


@pytest.mark.parametrize("extra", range(-3, 4))
def test_a_read_may_end_anywhere_in_the_end_marker(monkeypatch, extra):
    monkeypatch.setattr(merge, "READ_BUDGET", 2**16)
    line = b"k" * (2**16 - 9 + extra)
    assert run(builtin.sort(), [line])[0] == [line + b"\n"]


@pytest.mark.parametrize(
    ("codec", "size"), [("deflate", 14), ("lz4", 15), ("snappy", 16), ("gzip", 26), ("bzip2", 41)]
)
def test_an_empty_partition_costs_what_it_does_in_hadoop(codec, size):
    _, outcome = run(WORDCOUNT, [b""], reducers=2, codec=get_codec(codec, "cluster"))
    assert outcome.counters["MAP_OUTPUT_MATERIALIZED_BYTES"] == 2 * size


class Faulty(Memory):
    def __init__(self, place):
        super().__init__()
        self.place = place

    def read(self, file, offset, size):
        data = bytearray(super().read(file, offset, size))
        if self.place is None:
            return bytes(data[:-1])
        if offset <= self.place < offset + size:
            data[self.place - offset] ^= 0x8F
        return bytes(data)


@pytest.mark.parametrize("codec", [None, "snappy", "gzip:1"])
@pytest.mark.parametrize("place", [None, 0, 1, 2, 9, 70_001])
def test_a_damaged_spill_fails_the_job(codec, place, monkeypatch):
    monkeypatch.setattr(merge, "READ_BUDGET", 2**16)
    codec = codec and get_codec(codec, "cluster")
    with pytest.raises(JobError, match="Reduce task 0 failed: a spill file is damaged"):
        run(WORDCOUNT, [words(20_000, 10**9)], Faulty(place), codec=codec)


def test_a_sum_never_wraps_round():
    with pytest.raises(JobError, match="too large for LongWritable"):
        run(builtin.group_sum(None, 1, 2), [b"k 999999999999999999\n" * 10])

    def mapper(buffers, task):
        yield frame(constant(Writable.NULL, 2), constant(Writable.INT, 2, 2**30))

    with pytest.raises(JobError, match="--values long"):
        run(Job(mapper, WORDCOUNT.reducer), [b""])


def test_one_failure_stops_the_other_tasks_and_leaves_no_thread():
    def mapper(buffers, task):
        if task.number == 1:
            raise JobError("the cause")
        while True:
            yield frame(constant(Writable.INT, 0), constant(Writable.NULL, 0))

    before = threading.active_count()
    with pytest.raises(JobError, match=r"Map task 1 \(a split\) failed: the cause"):
        run(Job(mapper), [b"", b""])
    assert threading.active_count() == before


@pytest.mark.parametrize(("link", "passes"), [("network", 1), ("disk", 2)])
def test_a_throttle_holds_back_all_tasks_together(link, passes):
    splits, rate = [words(10_000, 10**9, seed) for seed in range(2)], 4e6
    start = time.perf_counter()
    _, outcome = run(WORDCOUNT, splits, reducers=2, **{f"{link}_rate": rate})
    least = passes * outcome.counters["REDUCE_SHUFFLE_BYTES"] / rate
    assert time.perf_counter() - start > 0.9 * least
    assert {phase for phase in outcome.phases if "wait" in phase} == {f"{link}_wait"}
