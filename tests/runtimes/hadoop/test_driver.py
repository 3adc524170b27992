import gzip
import os
import zlib
from collections import Counter

import pytest

from codecbench.codecs import get_codec
from codecbench.codecs.properties import codec_properties
from codecbench.datasets.generators import generate
from codecbench.runtimes.hadoop import installation
from codecbench.runtimes.hadoop.driver import Hadoop, HadoopError
from codecbench.runtimes.hadoop.installation import NoHadoop, find_hadoop

ROWS = b"a\x01 2\nb\x013\n\xff\x014\na\x015\n\x016\nshort\n"


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with nothing installed."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setattr(installation, "find_spec", lambda name: None)


def test_with_no_hadoop_it_says_what_to_install(bare):
    with pytest.raises(NoHadoop, match=r"HADOOP_HOME.*\[spark\]"):
        find_hadoop()


def test_the_users_hadoop_is_used_without_its_site_settings(bare, tmp_path, monkeypatch):
    program(tmp_path / "home/bin/hadoop", "echo 'WARNING: old'; echo '/etc/conf:/lib/*:/x.jar'")
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path / "home"))
    with pytest.raises(NoHadoop, match="needs a JDK"):
        find_hadoop()
    program(tmp_path / "bin/javac", "")
    assert find_hadoop().without_site_settings() == ("/lib/*", "/x.jar")


@pytest.fixture
def logs(tmp_path):
    path = tmp_path / "日志 [1], a*" / "logs.txt"
    path.parent.mkdir()
    path.write_bytes(generate("logs", 200_000, 1))
    return path


@pytest.mark.hadoop
def test_files_under_awkward_names(hadoop, logs):
    packed, back = logs.with_suffix(".gz"), logs.with_suffix(".back")
    hadoop.compress("gzip", logs, packed)
    hadoop.decompress(packed, back)
    assert gzip.decompress(packed.read_bytes()) == back.read_bytes() == logs.read_bytes()
    splits = hadoop.lines(logs, 50_000)
    assert len(splits) == 4
    assert sum(split.records for split in splits) == len(logs.read_bytes().splitlines())


@pytest.mark.hadoop
def test_a_refusal_carries_hadoops_cause_and_the_jvm_lives_on(hadoop, logs, tmp_path):
    fake = logs.rename(logs.with_suffix(".gz"))
    with pytest.raises(HadoopError, match="not a gzip file"):
        hadoop.job("sort", fake, tmp_path / "out")
    assert hadoop.ask("about")["version"] == hadoop.version


@pytest.mark.hadoop
@pytest.mark.parametrize("level", [1, 9])
def test_the_level_that_we_emit_is_the_level_that_hadoop_uses(hadoop, logs, tmp_path, level):
    hadoop.job(
        "sort", logs, tmp_path / "out", codec_properties("reduce_output", f"deflate:{level}")
    )
    stored = (tmp_path / "out/part-r-00000.deflate").read_bytes()
    lines = b"".join(line + b"\n" for line in sorted(logs.read_bytes().splitlines()))
    assert zlib.decompress(stored) == lines
    assert len(stored) == pytest.approx(len(zlib.compress(lines, level)), rel=0.01)


@pytest.mark.hadoop
@pytest.mark.parametrize("spec", ["gzip", "bzip2", "snappy", "lz4:9", "lzo", "lzo_deflate"])
def test_hadoop_accepts_the_properties_of_every_codec(hadoop, logs, tmp_path, spec):
    properties = codec_properties("map_output", spec) | codec_properties("reduce_output", spec)
    counters = hadoop.job("wordcount", logs, tmp_path / "out", properties).counters
    codec = get_codec(spec)
    rows = codec.decompress((tmp_path / f"out/part-r-00000{codec.extension}").read_bytes())
    words = Counter(logs.read_bytes().split())
    assert rows == b"".join(b"%s\t%d\n" % pair for pair in sorted(words.items()))
    assert counters["MAP_OUTPUT_MATERIALIZED_BYTES"] < counters["MAP_OUTPUT_BYTES"] / 2
    assert ("aircompressor" in hadoop.label(properties)) == spec.startswith("lzo")


@pytest.mark.hadoop
@pytest.mark.parametrize(
    ("job", "options", "output", "own"),
    [
        ("group", {"aggregate": "sum"}, b"\t6\na\t5\nb\t3\n\xff\t4\n", {"Group.SKIPPED": 2}),
        ("group", {"field": 2, "combiner": True}, b" 2\t1\n3\t1\n4\t1\n5\t1\n6\t1\n", {}),
        ("grep", {"pattern": "[a-b]|t$"}, b"a\t2\nb\t1\nt\t1\n", {}),
        ("clean", {"min_fields": 2}, ROWS.removesuffix(b"short\n"), {"Clean.DROPPED": 1}),
    ],
)
def test_built_in_jobs(hadoop, tmp_path, job, options, output, own):
    (tmp_path / "in").write_bytes(ROWS)
    run = hadoop.job(job, tmp_path / "in", tmp_path / "out", delimiter="\x01", **options)
    assert [part.read_bytes() for part in (tmp_path / "out").glob("part-*")] == [output]
    assert own.items() <= run.counters.items()


@pytest.mark.hadoop
def test_no_property_takes_a_job_off_the_local_runner(hadoop, logs, tmp_path):
    elsewhere = {"mapreduce.framework.name": "nonesuch", "fs.default.name": "nonesuch:///"}
    assert hadoop.job("sort", logs, tmp_path / "out", elsewhere).counters["MAP_INPUT_RECORDS"]


@pytest.mark.hadoop
def test_a_cluster_run_uses_the_site_settings_and_cleans_up(hadoop, logs, tmp_path, monkeypatch):
    """The site here names the local runner, so only the staging is that of a cluster."""
    (tmp_path / "mapred-site.xml").write_text(
        f"""<configuration><property name="mapreduce.job.reduces" value="3"/>
        <property name="mapreduce.client.completion.pollinterval" value="10"/>
        <property name="mapreduce.jobtracker.staging.root.dir" value="{tmp_path}/staging"/>
        <property name="hadoop.tmp.dir" value="{tmp_path}/tmp"/></configuration>"""
    )
    jars = os.pathsep.join(find_hadoop().without_site_settings())
    program(tmp_path / "home/bin/hadoop", f"[ $1 = jnipath ] || echo '{tmp_path}:{jars}'")
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "in").write_bytes(ROWS)
    with Hadoop(cluster=True) as cluster:
        cluster.job("sort", tmp_path / "in", tmp_path / "out")
        assert not list(cluster.scratch.glob("codecbench-*"))
    assert len(list((tmp_path / "out").glob("part-*"))) == 3
    assert not cluster.scratch.exists()
