from codecbench.render import document as doc
from codecbench.render import markdown, terminal

TABLE = doc.Table(
    ["Codec", doc.number("Speed", "MB/s", ",.0f"), "Why", doc.number("Memory", optional=True)],
    [["zstd:3", 1234.5, "dense and quick " * 4, 10], ["007", None, doc.Cell("slow", "bad"), 2]],
    highlight=[0],
)


def shown(table=TABLE, **options):
    return terminal.render(doc.Document("", [table]), **options)


def test_units_go_in_the_header_and_numbers_align_right():
    assert shown(doc.Table(TABLE.columns[:2], [row[:2] for row in TABLE.rows])).splitlines() == [
        "Codec       Speed",
        "           (MB/s)",
        "-------  --------",
        "zstd:3      1,234",
        "007             -",
    ]


def test_prose_wraps_and_then_optional_columns_go():
    for width in range(40, 101):
        table = shown(width=width)
        assert max(map(len, table.splitlines())) <= width
        assert table.count("quick") == 4
        assert ("Memory" in table) == (width >= 49)


def test_a_path_is_never_broken():
    path = "/data/" + "long-name/" * 20
    assert path in shown(doc.Table(["File", "Fix"], [[path, "Index it."]]), width=80)


def test_chinese_names_line_up():
    lines = shown(doc.Table(["File", doc.number("N")], [["日志", 1], ["logs", 1]])).splitlines()
    assert lines[-2].replace("日志", "logs") == lines[-1]


def test_colour_comes_only_when_asked_for():
    assert "\x1b" not in shown()
    assert "\x1b[31mslow\x1b[0m" in shown(colour=True)


def test_markdown_has_the_same_cells():
    lines = markdown.render(doc.Document("", [TABLE])).splitlines()
    head, rule, first, _ = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    assert head == ["Codec", "Speed (MB/s)", "Why", "Memory"]
    assert [cell.endswith(":") for cell in rule] == [False, True, False, True]
    assert first[:2] == ["**zstd:3**", "**1,234**"]


def test_a_figure_stays_beside_its_unit():
    note = doc.Document("", [doc.Paragraph("below 4.68 Mbit/s it takes 5 s and 3 GB of 9 samples")])
    for width in range(12, 50):
        text = terminal.render(note, width=width)
        assert all(figure in text for figure in ("4.68 Mbit/s", "5 s", "3 GB"))
