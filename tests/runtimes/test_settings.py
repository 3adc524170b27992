import pytest

from codecbench.codecs import get_codec
from codecbench.codecs.properties import (
    can_set_level,
    codec_properties,
    codecs_in,
    job_properties,
    levels_clash,
)
from codecbench.errors import CodecbenchError
from codecbench.runtimes.settings import canonical, read_site_xml

SITE = """<?xml version="1.0"?>
<configuration>
  <property><name> io.sort.mb </name><value>200</value><final>true</final></property>
  <property name="mapred.reduce.tasks" value="4"/>
  <property><name>textinputformat.record.delimiter</name><value> &amp; </value></property>
  <property><name>unset</name><value></value></property>
</configuration>"""
READ = {
    "mapreduce.task.io.sort.mb": "200",
    "mapreduce.job.reduces": "4",
    "textinputformat.record.delimiter": " & ",
}


@pytest.mark.parametrize(
    "content",
    [SITE.encode(), SITE.encode("utf-16"), f"\ufeff\n\n{SITE}".replace("\n", "\r\n").encode()],
    ids=["plain", "utf-16", "pasted"],
)
def test_site_xml(tmp_path, content):
    (tmp_path / "site.xml").write_bytes(content)
    assert read_site_xml(tmp_path / "site.xml") == READ


def test_a_later_file_wins_unless_the_value_is_final(tmp_path):
    (tmp_path / "a.xml").write_text(SITE)
    (tmp_path / "b.xml").write_text(SITE.replace("200", "1").replace('"4"', '"9"'))
    merged = read_site_xml(tmp_path / "a.xml", tmp_path / "b.xml")
    assert merged == READ | {"mapreduce.job.reduces": "9"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE c [<!ENTITY a "aa">]><configuration>&a;</configuration>', "XML entity"),
        ('<!DOCTYPE c [<!ENTITY a SYSTEM "other.xml">]><configuration/>', "XML entity"),
        (SITE[:-5], "not valid XML.*line 7"),
        ("", "not valid XML"),
        ("<project/>", "no <configuration>"),
    ],
)
def test_bad_xml_is_refused(tmp_path, content, cause):
    (tmp_path / "site.xml").write_text(content)
    with pytest.raises(CodecbenchError, match=cause):
        read_site_xml(tmp_path / "site.xml")


def test_the_later_of_two_names_wins():
    both = {"mapreduce.job.reduces": "1", "mapred.reduce.tasks": "2"}
    assert canonical(both) == {"mapreduce.job.reduces": "2"}


@pytest.mark.parametrize("stage", ["map_output", "reduce_output"])
@pytest.mark.parametrize(
    "spec",
    [
        "none",
        "deflate:1",
        "gzip",
        "gzip:9",
        "bzip2",
        "bzip2:1",
        "snappy",
        "lz4",
        "lz4:9",
        "lzo",
        "lzo_deflate",
        "zstd:19",
    ],
)
def test_properties_name_the_codec_that_made_them(stage, spec):
    assert codecs_in(codec_properties(stage, spec)) == {stage: get_codec(spec).spec}


def test_hadoops_defaults_fill_in():
    assert codecs_in({"mapreduce.map.output.compress": " TRUE "}) == {"map_output": "deflate:6"}
    assert codecs_in({}) == {}


def test_a_zlib_level_in_digits_is_refused_as_hadoop_refuses_it():
    with pytest.raises(CodecbenchError, match="BEST_SPEED"):
        codecs_in({"mapreduce.map.output.compress": "true", "zlib.compress.level": "1"})


def test_two_stages_share_one_level():
    assert levels_clash("deflate:1", "gzip:6")
    assert not levels_clash("zstd:1", "gzip:6")
    with pytest.raises(CodecbenchError, match="same level"):
        job_properties({"map_output": "zstd:1", "reduce_output": "zstd:9"})


def test_a_plug_in_is_registered_beside_lzo_and_has_only_its_default_level():
    class Mine(type(get_codec("gzip"))):
        name, hadoop_class = "mine", "com.example.MineCodec"

    listed = job_properties({"input": Mine(), "map_output": "lzo", "reduce_output": Mine()})
    classes = [name.rpartition(".")[2] for name in listed["io.compression.codecs"].split(",")]
    assert classes == ["MineCodec", "LzoCodec", "LzopCodec"]
    assert not levels_clash("lzo", Mine())
    codecs = [Mine(), get_codec("gzip:2"), Mine(2), get_codec("bzip2:2")]
    assert [can_set_level(codec) for codec in codecs] == [True, True, False, False]
