import json
import subprocess
import sys
import tomllib

import pytest

from codecbench import CodecbenchError, codec_for, get_codec
from codecbench.codecs import lzo, registry
from codecbench.codecs.contract import text
from codecbench.errors import CodecbenchWarning, NotInstalled


@pytest.mark.parametrize(
    ("given", "spec"),
    [
        ("gzip", "gzip:6"),
        (" GZip : 1 ", "gzip:1"),
        ("GzipCodec", "gzip:6"),
        ("org.apache.hadoop.io.compress.DefaultCodec", "deflate:6"),
        ("org.apache.hadoop.io.compress.DeflateCodec:9", "deflate:9"),
        ("default", "deflate:6"),
        ("zstandard", "zstd:3"),
        ("BZip2Codec", "bzip2"),
        ("bzip2:9", "bzip2"),
        ("lz4:9", "lz4:9"),
        ("lzo", "lzo"),
        ("lzop", "lzo"),
        ("LzoCodec", "lzo_deflate"),
        ("com.hadoop.compression.lzo.LzoCodec", "lzo_deflate"),
        ("com.hadoop.compression.lzo.LzopCodec", "lzo"),
    ],
)
def test_names(given, spec):
    assert get_codec(given).spec == spec


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("snapy", "Did you mean snappy"),
        ("", "Choose from: none, deflate"),
        ("gzip:10", "levels 1 to 9"),
        ("gzip:", "levels 1 to 9"),
        ("snappy:1", "no levels"),
        ("com.example.GzipCodec", "no codec called"),
    ],
)
def test_bad_names(given, message):
    with pytest.raises(CodecbenchError, match=message):
        get_codec(given)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("a.GZ", "gzip"),
        ("a.gzip", "gzip"),
        ("s3://bucket/a.zstd", "zstd"),
        ("a.lzo_deflate", "lzo_deflate"),
        ("a.gz.lzo", "lzo"),
        *((path, None) for path in (".gz", "a.tgz", "a.gz.tmp", "a.snappy.parquet", "a.gz/b")),
    ],
)
def test_extensions(path, name):
    assert getattr(codec_for(path), "name", None) == name


def test_without_python_lzo_files_work_and_nothing_stands_in_for_the_cluster(monkeypatch, run):
    monkeypatch.setattr(lzo, "_liblzo", lambda: None)
    codec = get_codec("lzo")
    assert codec.library.startswith("lzallright")
    assert codec.decompress(codec.compress(text(9000))) == text(9000)
    with pytest.raises(NotInstalled, match=r"\[lzo\]"):
        get_codec("lzo", "cluster")
    assert "not installed" in run("codecs").stdout


def test_the_command_lists_every_codec(run):
    rows = {row["name"]: row for row in json.loads(run("codecs", "--json").stdout)["codecs"]}
    assert " ".join(rows) == "none deflate gzip bzip2 snappy lz4 lzo lzo_deflate zstd"
    assert [rows[name]["splitting"] for name in ("bzip2", "lzo", "zstd")] == [
        "itself",
        "index",
        "no",
    ]
    assert [name for name in rows if not rows[name]["ships_with_hadoop"]] == ["lzo", "lzo_deflate"]
    table = run("codecs").stdout
    assert all(row["hadoop_class"] in table and row["extension"] in table for row in rows.values())


PLUG_INS = """
from codecbench.codecs.deflate import Gzip

class Nested(Gzip):
    name, extension, hadoop_class = "nested", ".foo.gz", "com.example.NestedCodec"
    aliases = other_extensions = ()

class Thief(Nested):
    name, extension, hadoop_class = "thief", ".zst", "com.example.ThiefCodec"
"""


def install(folder, module, entries, name="plugged"):
    (folder / f"{name}.py").write_text(module)
    (folder / "plugged-1.dist-info").mkdir()
    (folder / "plugged-1.dist-info/METADATA").write_text("Name: plugged\nVersion: 1\n")
    (folder / "plugged-1.dist-info/entry_points.txt").write_text(f"[codecbench.codecs]\n{entries}")


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    entries = "nested = plugged:Nested\nthief = plugged:Thief\nbroken = no_such_module:X\n"
    install(tmp_path, PLUG_INS, entries)
    monkeypatch.syspath_prepend(tmp_path)
    registry._plug_ins.cache_clear()
    yield
    registry._plug_ins.cache_clear()
    sys.modules.pop("plugged", None)


def test_a_plug_in_is_found_and_the_longest_suffix_wins(plug_ins):
    assert get_codec("NestedCodec:1").spec == "nested:1"
    assert [codec_for(path).name for path in ("a.FOO.gz", "a.bar.gz")] == ["nested", "gzip"]


def test_broken_and_clashing_plug_ins_are_named_and_hide_nothing(plug_ins):
    with pytest.raises(CodecbenchError, match=r"broken .* failed to load: No module"):
        get_codec("broken")
    with pytest.raises(CodecbenchError, match=r"\.zst already belongs to the codec zstd"):
        get_codec("thief")
    with pytest.warns(CodecbenchWarning, match="failed to load") as caught:
        assert [codec.name for codec in registry.all_codecs()][-2:] == ["zstd", "nested"]
    assert len(caught) == 2
    assert codec_for("a.zst").name == "zstd"
    with pytest.warns(CodecbenchWarning, match="failed to load"):
        assert codec_for("a.broken") is None


@pytest.mark.parametrize(
    "mistake",
    [{"name": "My Codec"}, {"extension": "my"}, {"hadoop_class": ""}, {"default_level": 0}],
    ids=str,
)
def test_a_plug_ins_mistake_is_named(mistake):
    sound = {"name": "my", "extension": ".my", "hadoop_class": "org.example.MyCodec"}
    with pytest.raises(ValueError, match=next(iter(mistake))):
        registry._check_plug_in(type("My", (type(get_codec("gzip")),), sound | mistake), ())


@pytest.mark.slow
def test_the_documented_plug_in_meets_the_contract(tmp_path, request, tool):
    tool("xz")
    page = (request.config.rootpath / "docs/plugins.md").read_text()
    module, test = (block.partition("```")[0] for block in page.split("```python\n")[1:3])
    project = tomllib.loads(page.split("```toml\n")[1].partition("```")[0])["project"]
    target = project["entry-points"][registry.ENTRY_POINT_GROUP]["xz"]
    install(tmp_path, module, f"xz = {target}\n", target.partition(":")[0])
    (tmp_path / "test_xz.py").write_text(test)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "skipped" not in result.stdout
