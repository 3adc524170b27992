"""Each form of the config that tune prints, pasted into a stock Hadoop job."""

import gzip
import os
import shlex
import subprocess
import zlib
from pathlib import Path

import pytest

import codecbench
from codecbench.advice.advise import config
from codecbench.advice.hadoop import Hadoop
from codecbench.codecs.properties import codecs_in
from codecbench.datasets.generators import generate
from codecbench.runtimes.hadoop.installation import find_hadoop
from codecbench.runtimes.settings import read_site_xml

LINES = generate("logs", 200_000, 4)
PLAN = {"input": "none", "map_output": "snappy", "reduce_output": "gzip:1"}
SITE = "<configuration><property><name>zlib.compress.level</name><value>SIX</value></property>"


@pytest.fixture(scope="module")
def snippets(tmp_path_factory):
    path = tmp_path_factory.mktemp("tuned") / "lines.log"
    path.write_bytes(LINES)
    target = Hadoop(codecbench.tune(path, codecs=["snappy"], budget=0.1).measurements)
    return lambda plan: {each.language: each.text for each in config(target, plan).snippets}


@pytest.mark.parametrize("spec", ["none", "deflate:2", "gzip:9", "lz4", "lz4:9", "lzo", "zstd:19"])
def test_the_xml_reads_back_as_the_plan(snippets, tmp_path, spec):
    stages = {"map_output": spec, "reduce_output": spec}
    (tmp_path / "site.xml").write_text(snippets(PLAN | stages)["xml"])
    assert codecs_in(read_site_xml(tmp_path / "site.xml")) == stages


@pytest.mark.hadoop
@pytest.mark.parametrize("language", ["sh", "xml", "java"])
def test_hadoop_does_as_the_snippet_says(hadoop, snippets, tmp_path, language):
    """The site already sets another level, and the XML is pasted whole at the end of its file."""
    pasted = dict.fromkeys(["sh", "xml", "java"], "") | {language: snippets(PLAN)[language]}
    job = Path(__file__).with_name("Pasted.java").read_text()
    (tmp_path / "Pasted.java").write_text(job.replace("// PASTE HERE", pasted["java"]))
    (tmp_path / "mapred-site.xml").write_text(f"{SITE}{pasted['xml']}</configuration>")
    (tmp_path / "in").write_bytes(LINES)
    found = find_hadoop()
    class_path = os.pathsep.join([".", *found.without_site_settings()])
    javac, java = (shlex.join([str(found.java.with_name(name))]) for name in ("javac", "java"))
    script = (
        f"{javac} -J-XX:TieredStopAtLevel=1 -proc:none Pasted.java\n"
        f"{java} -XX:TieredStopAtLevel=1 Pasted {pasted['sh']} in out"
    )
    environment = os.environ | {"CLASSPATH": class_path}
    ran = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()[-2000:]

    stored = (tmp_path / "out/part-r-00000.gz").read_bytes()
    text = gzip.decompress(stored)
    assert [row.partition(b"\t")[2] for row in text.splitlines()] == LINES.splitlines()
    assert len(stored) == pytest.approx(len(zlib.compress(text, 1)), rel=0.01)
    # Snappy's size: far below the text's, and well above zlib's.
    assert 1.2 * len(stored) < int(ran.stdout.split()[-1]) < 0.6 * len(text)
