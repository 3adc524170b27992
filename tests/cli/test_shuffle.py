import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from codecbench.datasets.generators import generate
from codecbench.runtimes.hadoop.history import read_history


@pytest.fixture(autouse=True)
def text(tmp_path):
    (tmp_path / "in").write_bytes(b"b\ta\na\tb c\n")


def test_counters_are_printed_as_hadoop_prints_them(run):
    printed = run("shuffle", "wordcount", "in", "out").stdout
    assert "\tMap-Reduce Framework\n\t\tMap input records=2\n\t\tMap output records=5\n" in printed
    assert printed.startswith(f"Counters: {printed.count('=')}\n")
    Path("pasted").write_text(printed)
    assert read_history("pasted").shuffle_stored_bytes == 5 * 8 + 6


def test_the_file_counters_add_up_input_spills_and_output(run):
    counters = json.loads(run("shuffle", "sort", "in", "out", "--json").stdout)["counters"]
    shuffled = counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
    assert counters["FILE_BYTES_READ"] == os.path.getsize("in") + shuffled
    assert counters["FILE_BYTES_WRITTEN"] == shuffled + os.path.getsize("out/part-r-00000")


def test_json(run):
    result = json.loads(
        run("shuffle", "group", "in", "out", "--delimiter", r"\t", "--field", 2, "--json").stdout
    )
    assert result["wall_seconds"] > 0
    assert result["counters"]["REDUCE_INPUT_GROUPS"] == 2
    assert Path("out/part-r-00000").read_text() == "a\t1\nb c\t1\n"


def test_settings_from_a_file_and_flags_with_the_rest_named_but_not_shown(run):
    properties = {
        "mapred.reduce.tasks": 3,
        "mapred.output.compress": "TRUE",
        "fs.s3a.secret.key": "hunter2",
    }
    entries = (
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in properties.items()
    )
    Path("site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
    flags = ["--conf", "site.xml", "-Dmapreduce.job.reduces=2", "-D", "my.token=hunter2"]
    result = run("shuffle", "sort", "in", "out", *flags, "--json")
    assert sorted(os.listdir("out")) == ["_SUCCESS", "part-r-00000.deflate", "part-r-00001.deflate"]
    assert "does not honour fs.s3a.secret.key, my.token" in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wordcont in out", "Did you mean wordcount"),
        ("missing.py in out", "missing.py does not exist"),
        ("sort missing out", "missing does not exist"),
        ("sort in in", "in already exists"),
        ("grep in out", "needs --pattern"),
        ("grep in out --pattern (", "not a regular expression"),
        ("streaming in out", "needs --mapper"),
        ("sort in out --field 2", "--field is for the group job"),
        ("group in out --field 0", "numbered from 1"),
        ("group in out --sum-field 3", "needs --aggregate sum"),
        ("wordcount in out --delimiter=", "one character or more"),
        ("sort in out --map-codec snapy", "snappy"),
        ("sort in out --network fast", "not a rate"),
        ("sort in out --threads 0", "from 1 to 256"),
        ("clean in out --map-codec lz4", "has no shuffle"),
        ("sort in out -D mapreduce.job.reducers=2", "Did you mean mapreduce.job.reduces?"),
        ("sort in out -D IO.sort.MB=2", "Did you mean io.sort.mb?"),
        ("sort in out -D mapreduce.map.output.compression.codec=x", "output.compress.codec?"),
        ("sort in out -D reduces", "KEY=VALUE"),
        ("sort in out -D io.sort.mb=4096", "io.sort.mb is '4096', and must be a whole number"),
        ("sort in out -D mapreduce.job.reduces=-1", "from 0 to"),
        ("sort in out -D mapreduce.map.sort.spill.percent=80", "a fraction"),
        ("sort in out -D mapreduce.map.output.compress=yes", "true, false"),
        ("sort in out -D mapreduce.job.inputformat.class=a.Other", "CombineTextInputFormat"),
    ],
)
def test_bad_usage_is_explained_and_leaves_nothing(run, arguments, message):
    assert message in run("shuffle", *arguments.split(), status=2).stderr
    assert os.listdir() == ["in"]


def test_a_combiner_that_does_not_exist_is_mentioned(run):
    assert "no combiner" in run("shuffle", "sort", "in", "out", "--combiner").stderr


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_output_spill_or_process(tmp_path, stop, tool):
    tool("ps")
    script = "sleep 60 & echo $$ $! > pids.tmp; mv pids.tmp pids; wait"
    if stop == signal.SIGINT:
        job = ["streaming", "--mapper", "cat", "--reducer", f"sh -c '{script}'"]
    else:
        job = ["job.py"]
    (tmp_path / "job.py").write_text(
        f"import os\ndef mapper(line): yield line, 1\ndef reducer(k, v): os.system({script!r})"
    )
    command = [sys.executable, "-m", "codecbench", "shuffle", *job, "in", "out"]
    heed = partial(signal.signal, stop, signal.SIG_DFL)  # even if the tests run under nohup
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        while not (tmp_path / "pids").exists():
            assert process.poll() is None
            time.sleep(0.01)
        assert list(tmp_path.glob(".out*/_temporary/spill-*"))
        process.send_signal(stop)
        assert (process.wait(20), process.stderr.read()) == (130, b"Interrupted.\n")
    assert sorted(os.listdir(tmp_path)) == ["in", "job.py", "pids"]
    assert not any(map(is_running, (tmp_path / "pids").read_text().split()))


def limited(tmp_path, limit, *arguments):
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "-", sys.executable, "-m", "codecbench"]
    return subprocess.run(
        [*command, "shuffle", *arguments], cwd=tmp_path, capture_output=True, text=True
    )


def test_a_full_disk_fails_cleanly(tmp_path):
    (tmp_path / "in").write_bytes(generate("logs", 2_000_000, 0))
    result = limited(tmp_path, "-f 1000", "sort", "in", "out")
    assert (result.returncode, result.stderr) == (2, "Error: out: File too large.\n")
    assert os.listdir(tmp_path) == ["in"]


@pytest.mark.slow
def test_too_many_segments_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "in").write_bytes(b"abc\n" * 1500)
    flags = "-Dmapred.max.split.size=4", "-Dmapreduce.job.reduces=100000"
    result = limited(tmp_path, "-d 600000", "sort", "in", "out", *flags)
    assert (result.returncode, "Use fewer reducers" in result.stderr) == (2, True)


@pytest.mark.slow
def test_more_maps_than_file_descriptors(tmp_path):
    (tmp_path / "in").write_bytes(b"abc\n" * 1500)
    result = limited(tmp_path, "-n 64", "wordcount", "in", "out", "-Dmapred.max.split.size=4")
    assert "Launched map tasks=1500" in result.stdout
    assert (tmp_path / "out/part-r-00000").read_text() == "abc\t1500\n"


@pytest.mark.slow
def test_an_endless_line_from_a_command_is_refused_under_a_memory_cap(tmp_path):
    result = limited(
        tmp_path, "-d 1500000", "streaming", "in", "out", "--mapper", "cat /dev/zero", "--threads=1"
    )
    assert (result.returncode, "a line of over 256 MiB" in result.stderr) == (2, True)
