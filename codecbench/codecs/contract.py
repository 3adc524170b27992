"""What every codec must do, as pytest tests. A plug-in's test file needs only this:

from codecbench.codecs.contract import CodecContract

class TestMine(CodecContract):
    spec = "mine"
"""

import io
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import pytest

from codecbench.codecs import Codec, Implementation, Seekable, Source, codec_for, get_codec
from codecbench.errors import DamagedData

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


@cache
def text(size: int) -> bytes:
    """Seeded lines that compress."""
    rng = random.Random(size)
    words = [rng.randbytes(rng.randint(1, 4)).hex() for _ in range(300)]
    lines = [" ".join(rng.choices(words, k=9)).encode() + b"\n" for _ in range(500)]
    return b"".join(rng.choices(lines, k=size // 26 + 1))[:size]


class Trickle(io.RawIOBase):
    """A pipe that gives at most `step` bytes at a time."""

    def __init__(self, data: bytes, step: int = 1) -> None:
        self._data, self._step = io.BytesIO(data), step

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        return self._data.readinto(memoryview(buffer)[: self._step])


def write(codec: Codec, data: bytes, step: int | None = None, threads: int = 1) -> bytes:
    """`data` through the codec's writer, `step` bytes at a time."""
    sink, step = io.BytesIO(), step or len(data) or 1
    with codec.writer(sink, threads) as writer:
        for start in range(0, len(data), step):
            writer.write(data[start : start + step])
    return sink.getvalue()


class CodecContract:
    """Subclass it under a name that starts with Test, and set `spec`."""

    spec: str
    implementation: Implementation = "fastest"
    joins = True
    """Whether streams laid end to end read as their contents laid end to end."""
    notices_cuts = True
    """Whether a stream that stops in the middle of its first block or member is an error."""
    has_checksum = True
    """Whether any change to the stored bytes that would change the data is an error."""

    def peer_compress(self, data: bytes) -> bytes:
        """Override both of these to check the codec against an independent tool."""
        pytest.skip("no independent tool is set")

    def peer_decompress(self, stored: bytes) -> bytes:
        pytest.skip("no independent tool is set")

    @pytest.fixture
    def codec(self) -> Codec:
        return get_codec(self.spec, self.implementation)

    def test_is_found_by_each_of_its_names(self, codec: Codec) -> None:
        for name in filter(None, (codec.name, codec.name.upper(), codec.hadoop_class)):
            assert type(get_codec(name)) is type(codec)
        assert get_codec(codec.spec, self.implementation) == codec
        assert codec.library
        if codec.extension:
            assert type(codec_for(f"part-0{codec.extension.upper()}")) is type(codec)

    def test_can_be_sent_to_another_process(self, codec: Codec) -> None:
        stored = codec.compress(text(999))
        assert pickle.loads(pickle.dumps(codec)).decompress(stored) == text(999)

    @pytest.mark.parametrize(
        "data",
        [b"", b"x", bytes(300_000), random.Random(0).randbytes(70_000), text(20_000)],
        ids=["empty", "one byte", "zeros", "incompressible", "text"],
    )
    def test_whole_buffers_and_streams_read_each_other(self, codec: Codec, data: bytes) -> None:
        assert codec.reader(io.BytesIO(codec.compress(data))).read() == data
        assert codec.decompress(write(codec, data)) == data

    def test_takes_any_buffer(self, codec: Codec) -> None:
        for kind in (bytearray, memoryview):
            assert codec.decompress(kind(codec.compress(kind(text(999))))) == text(999)

    def test_each_level(self, codec: Codec) -> None:
        for level in codec.levels:
            stored = get_codec(f"{codec.name}:{level}", self.implementation).compress(text(999))
            assert codec.decompress(stored) == text(999)

    def test_sizes_around_a_block(self, codec: Codec) -> None:
        size = codec.chunk_limit or codec.encoder().piece_size
        for data in (text(size + 1)[:end] for end in (size - 1, size, size + 1)):
            assert codec.decompress(write(codec, data)) == data

    def test_output_is_the_same_for_any_threads_and_writes(self, codec: Codec) -> None:
        data = text(2 * codec.encoder().piece_size + 1000)
        stored = write(codec, data)
        assert write(codec, data, step=70_001, threads=3) == stored
        assert codec.reader(io.BytesIO(stored), 3).read() == data

    def test_can_be_shared_between_threads(self, codec: Codec) -> None:
        inputs = [text(20_000)[start:] for start in range(8)]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(codec.decompress, pool.map(codec.compress, inputs))) == inputs

    def test_reads_a_byte_at_a_time(self, codec: Codec) -> None:
        reader = codec.reader(Trickle(codec.compress(text(3000))), 2)
        assert b"".join(iter(lambda: reader.read(1), b"")) == text(3000)

    def test_leaves_the_callers_files_open(self, codec: Codec) -> None:
        file = io.BytesIO()
        codec.writer(file).close()
        file.seek(0)
        codec.reader(file).close()
        assert not file.closed

    def test_joined_streams(self, codec: Codec) -> None:
        parts = [text(999), b"", text(3000), b""] if self.joins else [text(999)]
        stored = b"".join(map(codec.compress, parts))
        assert codec.decompress(stored) == b"".join(parts)
        assert codec.reader(Trickle(stored, 7), 2).read() == b"".join(parts)

    def test_a_cut_stream_is_an_error(self, codec: Codec) -> None:
        stored = codec.compress(text(300))
        for end in range(1, len(stored)):
            with pytest.raises(DamagedData) if self.notices_cuts else suppress(DamagedData):
                assert text(300).startswith(codec.decompress(stored[:end]))

    def test_damage_raises_nothing_but_damaged_data(self, codec: Codec) -> None:
        stored, rng = write(codec, text(999)), random.Random(0)
        for position in rng.choices(range(len(stored)), k=150):
            damaged = bytearray(stored)
            damaged[position] ^= 1 << rng.randrange(8)
            with suppress(DamagedData):
                assert codec.decompress(damaged) == text(999) or not self.has_checksum

    def test_reading_from_each_block(self, codec: Codec) -> None:
        if not isinstance(codec, Seekable):
            assert codec.splitting != "index"
            return
        data = text(max(600_000, codec.encoder().piece_size + 1))
        stored = write(codec, data)
        blocks = list(codec.blocks(Source(io.BytesIO(stored))))
        assert all(first.end == second.offset for first, second in pairwise(blocks))
        pieces = list(codec.read_from(Source(io.BytesIO(stored)), 0))
        assert b"".join(raw for _, raw in pieces) == data
        assert sorted({offset for offset, _ in pieces}) == [block.offset for block in blocks]
        last = blocks[-1].offset
        tail = list(codec.read_from(Source(io.BytesIO(stored)), last))
        assert tail == [(offset, raw) for offset, raw in pieces if offset == last]

    def test_exchange_with_an_independent_tool(self, codec: Codec) -> None:
        for data in (b"", text(codec.encoder().piece_size + 1000)):
            assert self.peer_decompress(write(codec, data, threads=2)) == data
            assert codec.decompress(self.peer_compress(data)) == data
