"""Hadoop's common Writables: how each is printed, and turned to and from a Python value."""

import math
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from codecbench.formats.sequencefile.loops import printing
from codecbench.formats.sequencefile.loops.spans import vint_size

PACKAGE = "org.apache.hadoop.io."


class Writable(NamedTuple):
    kind: int
    """How the loops print it."""
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


def full_name(name: str) -> str:
    """`org.apache.hadoop.io.Text` for `Text`. A name with a package stays as it is."""
    return name if "." in name else PACKAGE + name


def writable(class_name: str) -> Writable:
    """An unknown class is its serialised bytes, printed as hex."""
    return _KNOWN.get(class_name.removeprefix(PACKAGE), Writable(printing.HEX, _bytes, bytes))


def encode_vint(value: int) -> bytes:
    if -112 <= value < 128:
        return struct.pack("b", value)
    magnitude = struct.pack(">q", value if value > 0 else ~value).lstrip(b"\0")
    return bytes([(0x90 if value > 0 else 0x88) - len(magnitude)]) + magnitude


def decode_vint(data: bytes) -> int:
    if vint_size(data[0]) == 1:
        return int.from_bytes(data, signed=True)
    magnitude = int.from_bytes(data[1:], signed=len(data) == 9)
    return magnitude if data[0] >= 0x88 else ~magnitude


def encode_text(value: str | bytes) -> bytes:
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else _bytes(value)
    return encode_vint(len(data)) + data


def java_decimal(data: bytes) -> bytes:
    """A serialised float or double as Java prints it: 0.001, 1234567.0, 1.0E7, NaN."""
    layout = ">f" if len(data) == 4 else ">d"
    (value,) = struct.unpack(layout, data)
    if not math.isfinite(value):
        return b"NaN" if math.isnan(value) else b"Infinity" if value > 0 else b"-Infinity"
    if len(data) == 4 and abs(value) < 3.4e38:
        shortened = (float(f"{value:.{digits}e}") for digits in range(1, 9))
        value = next(near for near in shortened if struct.pack(layout, near) == data)
    elif len(data) == 4:  # where rounding up to fewer digits would overflow
        value = float(f"{value:.7e}")
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value).encode()
    texts = (f"{value:.{digits}E}" for digits in range(1, 17))
    mantissa, exponent = next(text for text in texts if float(text) == value).split("E")
    return f"{mantissa}E{int(exponent)}".encode()


def _bytes(value: Any) -> bytes:
    return memoryview(value).tobytes()  # unlike bytes(), this refuses a number


def _packed(kind: int, layout: str) -> Writable:
    shape = struct.Struct(layout)
    return Writable(kind, shape.pack, lambda data: shape.unpack(data)[0])


_KNOWN = {
    "Text": Writable(
        printing.TEXT,
        encode_text,
        lambda data: data[vint_size(data[0]) :].decode(errors="surrogateescape"),
    ),
    "BytesWritable": Writable(
        printing.BYTES, lambda value: len(value).to_bytes(4) + _bytes(value), lambda data: data[4:]
    ),
    "NullWritable": Writable(printing.NULL, lambda value: b"", lambda data: None),
    "BooleanWritable": _packed(printing.BOOLEAN, "?"),
    "ByteWritable": _packed(1, "b"),
    "ShortWritable": _packed(2, ">h"),
    "IntWritable": _packed(4, ">i"),
    "LongWritable": _packed(8, ">q"),
    "VIntWritable": Writable(printing.VARIABLE, encode_vint, decode_vint),
    "VLongWritable": Writable(printing.VARIABLE, encode_vint, decode_vint),
    "FloatWritable": _packed(printing.VERBATIM, ">f"),
    "DoubleWritable": _packed(printing.VERBATIM, ">d"),
}
