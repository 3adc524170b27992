"""A document as one HTML file that needs no network."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from codecbench.render import cells, charts
from codecbench.render.document import Document


def render(document: Document) -> str:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals.update(
        kind=lambda block: type(block).__name__,
        as_cell=cells.as_cell,
        grid=cells.grid,
        draw=charts.draw,
    )
    environment.filters["visible"] = cells.visible
    script = _asset("report.js")
    return environment.get_template("report.html").render(
        document=document,
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files("codecbench.reports") / name).read_text(encoding="utf-8")


def _visible(value: object) -> object:
    # Markup, a subclass of str, is what the templates and the charts have already made safe.
    return cells.visible(value) if type(value) is str else value
