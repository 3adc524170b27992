"""Kernels that cut text and frame records, against plain Python and Hadoop's published bytes."""

import re
import zlib

import numpy as np
import pytest
from codecbench_engine.lines import field_of, is_present, lines_of, numbers_of, rows_of, words_of
from codecbench_engine.records import Column, Writable, constant, frame, join, to_text, unframe
from hypothesis import given
from hypothesis import strategies as st

awkward_text = st.lists(
    st.sampled_from([b"\n", b"\r", b"\r\n", b" ", b"\t", b"\f", b"\v", b",", b"::", b":", b"\0"])
    | st.sampled_from([b"a", b"\xff", b"x" * 31, b"y" * 64, b" " * 70]),
    max_size=40,
).map(b"".join)
delimiters = st.sampled_from([None, b",", b"::", b" "])


def texts(column):
    data, sizes = join(column.cells, newlines=False)
    return [
        data[end - size : end].tobytes() for size, end in zip(sizes, sizes.cumsum(), strict=True)
    ]


def column_of(items):
    return rows_of(b"\n".join(items), len(items), np.array([len(item) for item in items]))


def fields(line, delimiter):
    return line.split(delimiter) if delimiter else re.findall(rb"[^ \t\f]+", line)


@given(awkward_text)
def test_lines_end_in_lf_cr_or_crlf(text):
    assert texts(lines_of(text)) == text.splitlines()


@given(awkward_text, delimiters)
def test_words_are_the_fields_that_are_not_empty(text, delimiter):
    expected = [word for line in text.splitlines() for word in fields(line, delimiter) if word]
    assert texts(words_of(lines_of(text), delimiter)) == expected


@given(awkward_text, delimiters, st.integers(1, 4))
def test_a_field_is_picked_from_the_lines_that_have_it(text, delimiter, number):
    rows = [fields(line, delimiter) for line in text.splitlines()]
    picked = field_of(lines_of(text), delimiter, number)
    assert is_present(picked).tolist() == [len(row) >= number for row in rows]
    assert texts(picked.where(is_present(picked))) == [
        r[number - 1] for r in rows if r[number - 1 :]
    ]


def test_only_whole_numbers_of_up_to_18_digits_are_numbers():
    good, bad = [b"0", b"-7", b"+12", b"9" * 18], [b"", b"-", b"1.5", b" 1", b"1e3", b"9" * 19]
    numbers = numbers_of(column_of(good + bad))
    assert numbers.where(is_present(numbers)).cells.tolist() == [int(text) for text in good]


def test_a_record_is_framed_as_hadoop_frames_it():
    segment = frame(column_of([b"ab"]), constant(Writable.INT, 1, 1)).data.tobytes() + b"\xff\xff"
    assert segment + zlib.crc32(segment).to_bytes(4) == bytes.fromhex(
        "030402616200000001ffff6af4da30"
    )


@pytest.mark.parametrize(
    ("size", "head"),
    [(126, "7f007e"), (127, "8f80007f"), (128, "8f82008f80"), (256, "8e0103008e0100")],
)
def test_long_lengths_are_vints(size, head):
    record = frame(column_of([b"k" * size]), constant(Writable.NULL, 1))
    assert record.data.tobytes() == bytes.fromhex(head) + b"k" * size


@given(st.lists(st.integers(0, 300) | st.sampled_from([127, 65_535, 70_000]), min_size=1))
def test_texts_of_any_size_come_back(sizes):
    keys = [b"\n" * size + b"%d" % row for row, size in enumerate(sizes)]
    values = [b"v" * size for size in sizes]
    records = frame(column_of(keys), column_of(values))
    assert [texts(column) for column in unframe(records)[:2]] == [keys, values]
    assert to_text(records, b"=>").tobytes() == b"".join(
        b"%s=>%s\n" % pair for pair in zip(keys, values, strict=True)
    )


@pytest.mark.parametrize("kind", [Writable.INT, Writable.LONG])
def test_numbers_print_as_java_prints_them(kind):
    most = 2 ** (8 * kind - 1)
    numbers = [0, 9, 10, -1, -100, most - 1, -most]
    column = Column(kind, np.array(numbers))
    printed = to_text(frame(constant(Writable.NULL, len(numbers)), column)).tobytes()
    assert printed.decode().split() == list(map(str, numbers))
