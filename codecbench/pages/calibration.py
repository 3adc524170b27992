"""A calibration, as `calibrate` prints it."""

from msgspec.structs import astuple

from codecbench.render import document as doc
from codecbench.results.calibration import Calibration

_TERMS = (("× lib", ".2f"), ("ns/B", ".1f"), ("ns/rec", ".0f"), ("ns/stored B", ".1f"))


def summary(calibration: Calibration) -> doc.Document:
    blocks: list[doc.Block] = []
    for stage, costs in calibration.codecs.items():
        rows: list[list[doc.Value]] = []
        for name, cost in costs.items():
            rows += [[name, "write", *astuple(cost.write)], ["", "read", *astuple(cost.read)]]
        columns = (doc.number(title, "", form) for title, form in _TERMS)
        title = stage.replace("_", " ").capitalize()
        blocks += [doc.Heading(title), doc.Table(["Codec", "Pass", *columns], rows)]
    reading = doc.Paragraph(
        "A pass over the data takes a multiple of the library's own time, plus a cost for each "
        "byte, each record and each stored byte. What a codec adds is its pass less that of none. "
        "A codec that is not listed could not be run here, and advice marks it as uncalibrated."
    )
    return doc.Document(f"What codecs cost on {calibration.runtime}", [*blocks, reading])
