"""Users' text, in every place that a document has for it, read back by independent parsers."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from codecbench.render import document as doc
from codecbench.render import html, markdown, terminal
from codecbench.render.cells import visible

AWKWARD = [
    "<script>alert(1)</script>",
    "\"><img src=x onerror=alert(1)> '",
    "</text></svg></title></summary></code> &amp; {{ 7 * 7 }}",
    "a|b `c` *d* _e_ __f__ ~~g~~ [h](http://i) ![j](k) <http://l> \\",
    "# one\n\n- two\r\n```\n1. three",
    "1. $x^2$ \\frac{ www.example.com #",
    "\x1b[2J\x1b]0;title\x07\x9b\x00\u202egol.exe",
    "日志 café \udcff.log",
    "---",
    "+ 1",
]


def everywhere(text, charts=True):
    axis = doc.Axis(text)
    drawn = [
        doc.Scatter(text, axis, axis, [doc.Point(text, 1, 1)]),
        doc.Bars(text, axis, [text, text], [doc.Bar(text, [1, 2])]),
        doc.Lines(text, axis, axis, [doc.Line(text, [1, 2], [1, 2])], [(1, text)], [(2, text)]),
    ]
    cell = doc.Cell(text, detail=text)
    blocks = [
        doc.Heading(text),
        doc.Paragraph(text),
        doc.Note(text, lead=text),
        doc.Bullets([text, text]),
        doc.Tabs([doc.Code(text, title=text)]),
        doc.Facts([(text, text)]),
        doc.Table([text, doc.number(text, text)], [[text, cell], [cell, text]], text, [1]),
        doc.Cards([doc.Card(text, text, text, [(text, cell)], [text], text)], text),
        doc.Charts(drawn if charts else [], text),
        doc.Slider(text, [doc.Stop(text, [doc.Paragraph(text)])]),
        doc.Details(text, [doc.Paragraph(text)]),
    ]
    return doc.Document(text, blocks, subtitle=text, footer=text)


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes if name != "class"]))

    def handle_data(self, data):
        self.texts.append(data)


def from_markdown(text):
    github = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Parsed(github.render(markdown.render(everywhere(text))))


@pytest.fixture(scope="module")
def plain_html():
    return Parsed(html.render(everywhere("plain", charts=False)))


@pytest.mark.parametrize("text", AWKWARD)
def test_in_html(text, plain_html):
    parsed = Parsed(html.render(everywhere(text, charts=False)).encode().decode())
    assert parsed.tags == plain_html.tags
    assert parsed.texts.count(visible(text)) >= plain_html.texts.count("plain") - 1 > 25


def test_in_charts():
    text = "</text><b>$x^{$\x1b日"
    parsed, plain = (Parsed(html.render(everywhere(label))) for label in (text, "p" * 20))
    assert {tag for tag, _ in parsed.tags} == {tag for tag, _ in plain.tags}
    assert parsed.texts.count(visible(text)) >= plain.texts.count("p" * 20) - 1


@pytest.mark.parametrize("text", AWKWARD)
def test_in_markdown(text):
    parsed, plain = from_markdown(text), from_markdown("plain")
    assert parsed.tags == plain.tags
    assert "".join(parsed.texts).count(visible(text)) >= "".join(plain.texts).count("plain") - 1


@given(st.text("\\`*_[]()<>|&~$#!-+=.:1a \n\t", min_size=1, max_size=12).filter(str.strip))
def test_no_punctuation_changes_the_shape_of_markdown(text):
    assert from_markdown(text).tags == from_markdown("plain").tags


@pytest.mark.parametrize("text", AWKWARD)
def test_in_the_terminal(text):
    shown = terminal.render(everywhere(text), width=1000)
    assert shown.replace("\n", "").isprintable()
    assert shown.count(visible(text)) >= terminal.render(everywhere("plain")).count("plain") - 1
