import bz2
import gzip
import json
import lzma
import pickle
import shlex
import subprocess
import zlib

import cramjam
import lz4.frame
import pytest
import zstandard

from codecbench import get_codec, index, inspect
from codecbench.formats import sequencefile
from codecbench.runtimes.hadoop.driver import Hadoop, HadoopError
from tests import foreign
from tests.datasets.samples import local_checksums, store, text
from tests.parquet import events

DATA = text(20_000)
LINES = DATA.count(b"\n")
CODECS = ["none", "deflate", "gzip", "bzip2", "snappy", "lz4", "lzo", "lzo_deflate", "zstd"]


def packed(codec, data=DATA):
    return get_codec(codec).compress(data)


def oversized_chunk():
    chunk = bytes(cramjam.snappy.compress_raw(DATA * 15))
    return (len(DATA) * 15).to_bytes(4) + len(chunk).to_bytes(4) + chunk


def huge_window():
    settings = zstandard.ZstdCompressionParameters(window_log=28)
    stream = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return stream.compress(DATA) + stream.flush()


# The file, what is found, and words from the finding. Hadoop fails or loses lines on each.
FAULTS = {
    "cut.gz": (packed("gzip")[:-20], "damaged", "cut short"),
    "cut.snappy": (packed("snappy")[:-20], "damaged", "cut short"),
    "flipped.bz2": (
        packed("bzip2").replace(packed("bzip2")[900:904], b"oops"),
        "damaged",
        "corrupt",
    ),
    "junk-after.gz": (packed("gzip") + b"junk", "damaged", f"byte {len(packed('gzip'))}"),
    "text.bz2": (DATA, "wrong_name", "read it as empty"),
    "zlib.gz": (zlib.compress(DATA), "wrong_name", "Rename it to zlib.deflate"),
    "no-suffix": (gzip.compress(DATA, mtime=0), "wrong_name", "Rename it to no-suffix.gz"),
    "spark.zstd": (packed("zstd"), "wrong_name", "Rename it to spark.zst."),
    "empty.gz": (b"", "hadoop_refuses", "Delete it"),
    "padded.gz": (packed("gzip") + bytes(512), "hadoop_refuses", "zero padding"),
    "frame.lz4": (lz4.frame.compress(DATA), "hadoop_refuses", "Spark's text readers fail"),
    "framed.snappy": (bytes(cramjam.snappy.compress(DATA)), "hadoop_refuses", "framed snappy"),
    "xerial.snappy": (foreign.xerial(DATA), "hadoop_refuses", "xerial"),
    "spark.lz4": (foreign.spark_lz4(DATA), "hadoop_refuses", "Spark's LZ4 blocks"),
    "raw.deflate": (zlib.compress(DATA, wbits=-15), "hadoop_refuses", "raw deflate"),
    "large.snappy": (oversized_chunk(), "hadoop_refuses", "io.compression.codec.snappy.buffersize"),
    "window.zst": (huge_window(), "hadoop_refuses", "window"),
    "raw.snappy": (bytes(cramjam.snappy.compress_raw(DATA)), "hadoop_misreads", "no records"),
    "joined.lz4": (bytes(4) + packed("lz4"), "hadoop_misreads", "drops without an error"),
    "twice.gz": (packed("gzip", bz2.compress(DATA)), "hadoop_misreads", "bzip2 inside its gzip"),
    "logs.xz": (lzma.compress(DATA), "hadoop_misreads", "xz -d"),
    "windows.txt": (DATA.decode().encode("utf-16"), "hadoop_misreads", "UTF-16"),
}


def faults(path, **options):
    return [finding for finding in inspect(path, **options).findings if finding.is_fault]


@pytest.mark.parametrize("quick", [False, True])
def test_a_sound_folder_is_healthy(tmp_path, quick):
    for codec in CODECS:
        store(tmp_path, codec, DATA)
        (tmp_path / f"empty{get_codec(codec).extension}").write_bytes(packed(codec, b""))
    (tmp_path / "joined.gz").write_bytes(packed("gzip") * 2)
    (tmp_path / ".data.crc").write_bytes(local_checksums(DATA))
    (tmp_path / "_SUCCESS").touch()
    with sequencefile.create(tmp_path / "data.seq", codec="gzip") as writer:
        writer.append("k", "v")
    index(tmp_path)
    inspection = inspect(tmp_path, quick=quick)
    assert inspection.healthy, inspection.findings
    raw_sizes = {file.raw_bytes for file in inspection.files if "data.lz" in file.file}
    assert raw_sizes == {None if quick else len(DATA)}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_and_its_command_cures_it(run, tmp_path, name):
    content, kind, words = FAULTS[name]
    (tmp_path / f"it's {name}").write_bytes(content)
    (finding,) = faults(tmp_path)
    assert finding.kind == kind
    assert words in f"{finding.problem} {finding.fix}".replace("it's ", "")
    if finding.command:
        run(*shlex.split(finding.command)[1:])
        (cured,) = tmp_path.glob("NEW*")
        assert not faults(cured) and run("cat", cured).stdout_bytes.startswith(DATA)


@pytest.mark.hadoop
def test_hadoop_really_fails_on_each_fault(hadoop, tmp_path):
    # Hadoop allocates whatever length it misreads, and writes a large snappy chunk past the end of
    # its buffer, which crashes it later. So this JVM is small and apart, and that file comes last.
    names = sorted(FAULTS.keys() - {"window.zst"}, key=lambda name: (name == "large.snappy", name))
    with Hadoop(heap_mb=128) as small:
        for name in names:
            assert small.lines(store(tmp_path, "gzip", DATA), 2**27)[0].records == LINES
            content, kind, _ = FAULTS[name]
            (path := tmp_path / name).write_bytes(content)
            try:
                (split,) = small.lines(path, 2**27)
            except HadoopError:
                assert kind != "hadoop_misreads" or name == "raw.snappy", name
            else:
                assert split.records != LINES and kind != "hadoop_refuses", name


def test_the_lzop_tools_blocks_need_a_setting(tool, tmp_path):
    (tmp_path / "a.lzo").write_bytes(subprocess.check_output([tool("lzop")], input=DATA * 4))
    (finding,) = faults(tmp_path)
    assert "io.compression.codec.lzo.buffersize=262144" in finding.fix


def test_the_cure_for_a_large_gzip_leaves_no_second_copy_in_the_folder(run, tmp_path):
    (folder := tmp_path / "in").mkdir()
    path = store(folder, "gzip", DATA)
    run(*shlex.split(faults(folder, block_size=1000)[0].command)[1:])
    assert list(folder.iterdir()) == [path] and not faults("NEW.bz2", block_size=1000)


def test_what_cannot_be_split_matters_above_1_1_blocks(tmp_path):
    paths = [store(tmp_path, codec, DATA) for codec in ("none", "bzip2", "lzo", "gzip")]
    assert [f.kind for f in faults(tmp_path, block_size=1000)] == ["unsplittable", "missing_index"]
    index(tmp_path)
    assert [f.kind for f in faults(tmp_path, block_size=1000)] == ["unsplittable"]
    edge = int(paths[-1].stat().st_size / 1.1)
    assert faults(paths[-1], block_size=edge - 1) and not faults(paths[-1], block_size=edge + 1)


@pytest.mark.parametrize("quick", [False, True])
def test_stale_and_orphaned_indexes(tmp_path, quick):
    for codec in ("lzo", "snappy"):
        index(store(tmp_path, codec, DATA))
        store(tmp_path, codec, DATA * 2)
    (tmp_path / "gone.lzo.index").write_bytes(bytes(8))
    found = faults(tmp_path, quick=quick)
    assert [finding.kind for finding in found] == ["stale_index"] * 3


def test_a_file_changed_behind_its_checksums(tmp_path):
    (tmp_path / "a").write_bytes(DATA[:1500] + b"!" + DATA[1501:])
    (tmp_path / ".a.crc").write_bytes(local_checksums(DATA))
    assert "From byte 1024" in faults(tmp_path)[0].problem


def test_checksums_are_followed_to_the_last_byte(tmp_path):
    data = DATA * 60
    (tmp_path / ".a.crc").write_bytes(local_checksums(data))
    for content, at in (
        (data, None),
        (data[:-1] + b"!", len(data) // 512 * 512),
        (data[:512], 512),
    ):
        (tmp_path / "a").write_bytes(content)
        assert [f"From byte {at} " in each.problem for each in faults(tmp_path)] == [True] * bool(
            at
        )


def test_hadoop_lzo_splits_only_lower_case_names(tmp_path):
    store(tmp_path, "lzo", DATA).rename(tmp_path / "A.LZO")
    assert not faults(tmp_path)
    assert "lower case" in faults(tmp_path, block_size=1000)[0].problem


def test_progress_moves_within_a_file(tmp_path):
    path, heard = store(tmp_path, "lzo", DATA * 200, block=60_000), []
    for work in (inspect, index):
        work(path, progress=lambda step, done, total: heard.append(done / total))
        assert heard == sorted(heard) and heard[-1] == 1 and 0 < heard[2] < 1
        heard.clear()


def test_a_cut_sequencefile(tmp_path):
    with sequencefile.create(path := tmp_path / "a.seq") as writer:
        writer.append("key", "value")
    path.write_bytes(path.read_bytes()[:-1])
    assert [finding.kind for finding in faults(path)] == ["damaged"]


def test_a_swarm(tmp_path):
    for number in range(99):
        (tmp_path / f"{number}").write_text("x\n")
    assert not faults(tmp_path)
    (tmp_path / "99").write_text("x\n")
    assert [finding.kind for finding in faults(tmp_path)] == ["small_files"]


def test_parquet(arrow, tmp_path):
    arrow.parquet.write_table(events(arrow, 5000), path := tmp_path / "a.snappy.parquet")
    (file,) = inspect(path).files
    assert (file.format, file.codec, file.findings) == ("parquet", "snappy", [])
    assert "parquet.block.size" in faults(path, block_size=10_000)[0].fix
    whole = path.read_bytes()
    for name, content, kind in (
        ("x.parquet.snappy", whole, "wrong_name"),
        ("cut.parquet", whole[:-100], "damaged"),
        ("hole.parquet", whole[:20_000] + bytes(30_000) + whole[50_000:], "damaged"),
        ("empty.parquet", b"", "wrong_name"),
    ):
        (tmp_path / name).write_bytes(content)
        assert [finding.kind for finding in faults(tmp_path / name)] == [kind], name


def test_orc_and_avro_are_named(tmp_path):
    (tmp_path / "a.orc").write_bytes(b"ORC" + bytes(40))
    (tmp_path / "b.avro").write_bytes(b"Obj\x01" + bytes(40))
    inspection = inspect(tmp_path)
    assert inspection.healthy and [file.format for file in inspection.files] == ["orc", "avro"]
    assert all("not checked" in finding.problem for finding in inspection.findings)


def test_work_and_results_survive_a_trip_to_another_machine(tmp_path):
    def mapper(function, items):
        shipped = pickle.loads(pickle.dumps((function, items)))
        return pickle.loads(pickle.dumps(list(map(*shipped))))

    for name, (content, *_) in FAULTS.items():
        (tmp_path / name).write_bytes(content)
    assert inspect(tmp_path, mapper=mapper) == inspect(tmp_path)


def test_the_command(run, tmp_path):
    path = store(tmp_path, "gzip", DATA)
    assert "No faults in 1 file." in run("inspect", ".").stdout
    path.write_bytes(path.read_bytes()[:-5])
    assert "Cut or corrupt" in run("inspect", ".", status=1).stdout
    printed = json.loads(run("inspect", ".", "--json", status=1).stdout)
    assert not printed["healthy"] and printed["findings"][0]["kind"] == "damaged"
    assert "would not show" in run("inspect", ".", "--quick").stdout
    assert "does not exist" in run("inspect", "missing", status=2).stderr
