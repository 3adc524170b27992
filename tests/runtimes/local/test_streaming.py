import subprocess

import pytest

from codecbench.datasets.generators import generate
from codecbench.errors import CodecbenchError

WORDS = """awk '{ for (i = 1; i <= NF; i++) print $i "\\t" 1 }'"""
ADD = """awk -F '\\t' '$1 "" != k && NR > 1 { print k "\\t" n; n = 0 }
    { k = $1 ""; n += $2 } END { if (NR) print k "\\t" n }'"""


def test_it_gives_what_a_shell_pipeline_gives(shuffle, tool):
    tool("awk")
    data = generate("text", 600_000, 0)
    pipeline = f"{WORDS} | LC_ALL=C sort | {ADD}"
    expected = subprocess.check_output(pipeline, shell=True, input=data)
    run, output = shuffle("streaming", data, mapper=WORDS, reducer=ADD, combiner_command=ADD)
    assert output == expected
    assert run.map_tasks == 2
    assert run.counters["COMBINE_INPUT_RECORDS"] == len(data.split())


def test_a_key_runs_to_the_first_tab_and_a_line_without_one_is_all_key(shuffle):
    assert shuffle("streaming", b"b\t1\t2\r\na\r\n\tc", mapper="cat")[1] == b"\tc\na\t\nb\t1\t2\n"


def test_a_key_of_several_fields(shuffle):
    settings = {"stream.map.output.field.separator": ".", "stream.num.map.output.key.fields": 2}
    assert (
        shuffle("streaming", b"1.2.3.4\n1.1", mapper="cat", settings=settings)[1]
        == b"1.1\t\n1.2\t3.4\n"
    )


def test_a_script_in_the_current_folder_with_counters(shuffle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.sh").write_text(
        "#!/bin/sh\n"
        "echo reporter:status:busy >&2; echo 'reporter:counter:My group,Tasks,2' >&2\n"
        "echo reporter:counter:broken >&2\n"
        'echo "${mapreduce_map_input_file##*/}"\n'
    )
    (tmp_path / "map.sh").chmod(0o755)
    run, output = shuffle("streaming", b"unread\n" * 500_000, mapper="map.sh", reducer="NONE")
    assert output == 2 * b"input\t\n"
    assert run.job_counters == {"My group": {"Tasks": 4}}
    assert (run.counters["MAP_INPUT_RECORDS"], run.reduce_tasks) == (500_000, 0)


def test_a_command_is_told_its_task_under_old_and_new_names(shuffle):
    reducer = "printenv mapreduce_task_partition mapred_task_is_map mapreduce_task_id"
    output = shuffle(
        "streaming", b"a", mapper="cat", reducer=reducer, settings={"mapreduce.job.reduces": 2}
    )[1]
    assert output.split()[3:] == [b"1", b"false", b"task_local0_0001_r_000001"]


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        (
            {"mapper": "sh -c 'echo no luck >&2; exit 3' hunter2"},
            r"Map task 0 \(.*input, bytes 0 to 1\).*\(sh\) exited with status 3.\n  no luck",
        ),
        ({"mapper": "cat", "reducer": "sh -c 'kill $$'"}, "Reduce task 0.*killed by signal 15"),
        ({"mapper": "no-such-command hunter2"}, "could not be started"),
        ({"mapper": "cat | sort hunter2"}, "sh -c"),
        ({"mapper": "cat 'hunter2"}, "No closing quotation"),
    ],
)
def test_a_failure_names_the_task_and_the_cause_but_not_the_arguments(shuffle, commands, message):
    with pytest.raises(CodecbenchError, match=message) as failure:
        shuffle("streaming", b"a", **commands)
    assert "hunter2" not in str(failure.value)
