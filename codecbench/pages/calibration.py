"""A calibration, as `calibrate` prints it."""

from msgspec.structs import astuple

from codecbench.render import document as doc
from codecbench.results.calibration import Calibration


def summary(calibration: Calibration) -> doc.Document:
    columns = [
        doc.number(way, unit, form)
        for way in ("Write", "Read")
        for unit, form in (("× lib", ".2f"), ("ns/B", ".1f"), ("ns/rec", ".0f"))
    ]
    blocks: list[doc.Block] = []
    for stage, costs in calibration.codecs.items():
        rows = [
            [name, *astuple(cost.write), *astuple(cost.read)]
            for name, cost in costs.items()
            if name != "none"
        ]
        title = stage.replace("_", " ").capitalize()
        blocks += [doc.Heading(title), doc.Table(["Codec", *columns], rows)]
    reading = doc.Paragraph(
        "To each pass over the data, a codec adds a multiple of its library's own time, a cost per "
        "byte and a cost per record. A negative cost is work that it spares the runtime. A codec "
        "that is not listed could not be run here, and advice marks it as uncalibrated."
    )
    return doc.Document(f"What codecs cost on {calibration.runtime}", [*blocks, reading])
