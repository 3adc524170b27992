import os
import select

import pytest
from codecbench_engine.jobs import python

from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError

PER_RECORD = """
    def mapper(line):
        for word in line.split():
            yield word, 1

    def reducer(word, counts):
        yield word, sum(counts)

    combiner = reducer
"""
PER_BATCH = """
    def batch_mapper(lines):
        words = " ".join(lines).split()
        return words, [1] * len(words)

    def batch_reducer(words, groups):
        return words, map(sum, groups)

    batch_combiner = batch_reducer
"""


@pytest.mark.parametrize(("source", "combiner"), [(PER_RECORD, False), (PER_BATCH, True)])
def test_word_count_in_python_is_the_built_in_one(shuffle, source, combiner):
    data = generate("text", 900_000, 0) + b" hot" * 150_000
    how = {"combiner": combiner, "settings": {"io.sort.mb": 2}}
    ours, built_in = shuffle(source, data, **how), shuffle("wordcount", data, **how)
    assert ours[1] == built_in[1]
    assert ours[0].counters == built_in[0].counters
    assert ours[0].phases["user_map"].cpu_seconds > 0


def test_one_split_uses_every_core_and_its_processes_end(shuffle):
    source = "import os\ndef batch_mapper(lines): return [os.getpid()], [None]"
    pids = set(map(int, shuffle(source, b"a line\n" * 200_000, threads=2)[1].split()))
    assert len(pids) == 2
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_counters_by_enum_and_by_name(shuffle, capfd):
    source = """
        from enum import Enum

        class Quality(Enum):
            BLANK = 1
            LETTERS = 2

        def mapper(line, counters):
            print("a note")
            counters.increment(Quality.LETTERS, len(line))
            if not line:
                counters.increment(Quality.BLANK)
                return None
            return [(line, None)]

        def reducer(key, values, counters):
            counters.increment("Keys", "seen", 10)
            yield key, values.count(None) / 4
    """
    run, output = shuffle(source, "é\r\n\nbcd\né".encode())
    assert output.decode() == "bcd\t0.25\né\t0.5\n"
    assert run.job_counters == {"Keys": {"seen": 20}, "Quality": {"BLANK": 1, "LETTERS": 5}}
    assert run.counters["Quality.BLANK"] == 1
    assert capfd.readouterr().out == ""


def test_any_text_survives_the_shuffle(shuffle):
    source = r"""
        def mapper(line):
            yield -len(line), line + "\n\t\r"
            yield 7, ""

        def reducer(key, values):
            yield key, ascii(sorted(values))
    """
    assert shuffle(source, b"\xff\nab")[1].decode().splitlines() == [
        "-2\t" + r"['ab\n\t\r']",
        "-1\t" + r"['\udcff\n\t\r']",
        "7\t['', '']",
    ]


def test_the_form_of_the_output_may_change_from_one_stretch_of_lines_to_the_next(shuffle):
    source = r"""
        def mapper(line):
            n = int(line)
            if n // 1100 != 1:
                yield line + "\n" * (n // 1100 == 2), n if n < 4000 else n / 2
    """
    lines = "\n".join(map(str, range(5500))).encode()
    expected = (
        f"{n}{chr(10) * (n // 1100 == 2)}\t{n if n < 4000 else n / 2}\n"
        for n in range(5500)
        if n // 1100 != 1
    )
    output = shuffle(source, lines, settings={"mapreduce.job.reduces": 0})[1]
    assert output.decode() == "".join(expected)


def test_a_job_imports_from_its_own_folder(tmp_path):
    import codecbench

    (tmp_path / "shouting.py").write_text("shout = str.upper")
    job = tmp_path / "my job.py"
    job.write_bytes(
        b"\xef\xbb\xbffrom shouting import *\r\ndef mapper(x): yield shout(x), 2**40\r\n"
    )
    (tmp_path / "in").write_text("a")
    codecbench.shuffle(job, tmp_path / "in", tmp_path / "out", values="long")
    assert (tmp_path / "out/part-r-00000").read_text() == f"A\t{2**40}\n"


def test_a_file_that_the_job_leaves_open_is_flushed(shuffle, tmp_path):
    side = tmp_path / "side"
    source = f"""
        from functools import reduce
        side = open({str(side)!r}, "a")
        def mapper(line): side.write(line)
    """
    shuffle(source, b"kept")
    assert side.read_text() == "kept"


def test_a_worker_that_dies_takes_its_children_with_it(shuffle, tmp_path):
    os.mkfifo(tmp_path / "alive")
    source = f"""
        import os, time
        def mapper(line):
            held = open({str(tmp_path / "alive")!r}, "w")
            os._exit(3) if os.fork() else time.sleep(600)
    """
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(CodecbenchError, match="exited with status 3"):
        shuffle(source, b"a")
    assert select.select([alive], [], [], 20)[0]  # at its end, as no writer is left
    os.close(alive)


MAPPER = "def mapper(line): yield line, 1\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "def mapper(line):\n    yield line, int(line)",
            r"(?s)Map task 0 \(.*input, bytes 0 to 5\).*ValueError: invalid.*job.py, line 2",
        ),
        (MAPPER + "def reducer(k, v): yield 1 / 0", "Reduce task 0.*reducer in job.py: ZeroDiv"),
        ("import os\ndef mapper(line): os._exit(3)", "exited with status 3"),
        ("import os\ndef mapper(line): os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("def mapper(line:\n", "could not be loaded.*(?s:.*)SyntaxError"),
        ("x = 1\n", "no function called mapper"),
        (MAPPER + "def reduce(k, v): yield k, sum(v)", "defines reduce. Call it reducer"),
        ("def mapper(key, line): yield key, line\n", "must take a line"),
        ("def mapper(line): yield line\n", r"yield \(key, value\) pairs"),
        ("def mapper(line): return line, 1\n", r"yield \(key, value\) pairs"),
        ("def mapper(line): yield line, 0.5\n", "it gave float"),
        ("def mapper(line): yield from [(1, 1), ('a', 1)]\n", "it gave int and str"),
        ("def mapper(line): yield line, 2**40\n", "--values long"),
        ("def batch_mapper(lines): return lines, []\n", "2 keys and 0 values"),
        (
            MAPPER + "def combiner(k, v): yield k, 'one'",
            r"\(Text, IntWritable\) and \(Text, Text\)",
        ),
    ],
)
def test_a_failure_names_the_task_and_the_cause(shuffle, source, message):
    with pytest.raises(CodecbenchError, match=message):
        shuffle(source, b"ab\ncd", combiner="combiner" in source, threads=1)


def test_a_key_with_too_many_values_for_a_list_is_refused(shuffle, monkeypatch):
    monkeypatch.setattr(python, "GROUP_LIMIT", 2**20)
    with pytest.raises(CodecbenchError, match="one key has over 1 MiB of values"):
        shuffle(PER_RECORD, b"hot " * 400_000)
