"""Hadoop's settings, as *-site.xml and job conf files hold them."""

import re
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from codecbench.config import read_small
from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath

DEPRECATED = {
    "dfs.block.size": "dfs.blocksize",
    "io.sort.factor": "mapreduce.task.io.sort.factor",
    "io.sort.mb": "mapreduce.task.io.sort.mb",
    "io.sort.spill.percent": "mapreduce.map.sort.spill.percent",
    "mapred.compress.map.output": "mapreduce.map.output.compress",
    "mapred.input.dir.recursive": "mapreduce.input.fileinputformat.input.dir.recursive",
    "mapred.job.reduce.input.buffer.percent": "mapreduce.reduce.input.buffer.percent",
    "mapred.job.shuffle.input.buffer.percent": "mapreduce.reduce.shuffle.input.buffer.percent",
    "mapred.job.shuffle.merge.percent": "mapreduce.reduce.shuffle.merge.percent",
    "mapred.linerecordreader.maxlength": "mapreduce.input.linerecordreader.line.maxlength",
    "mapred.map.output.compression.codec": "mapreduce.map.output.compress.codec",
    "mapred.map.tasks": "mapreduce.job.maps",
    "mapred.max.split.size": "mapreduce.input.fileinputformat.split.maxsize",
    "mapred.min.split.size": "mapreduce.input.fileinputformat.split.minsize",
    "mapred.output.compress": "mapreduce.output.fileoutputformat.compress",
    "mapred.output.compression.codec": "mapreduce.output.fileoutputformat.compress.codec",
    "mapred.output.compression.type": "mapreduce.output.fileoutputformat.compress.type",
    "mapred.reduce.tasks": "mapreduce.job.reduces",
    "mapred.textoutputformat.separator": "mapreduce.output.textoutputformat.separator",
    "mapreduce.inputformat.class": "mapreduce.job.inputformat.class",
    "mapreduce.outputformat.class": "mapreduce.job.outputformat.class",
    "min.num.spills.for.combine": "mapreduce.map.combine.minspills",
}


def canonical(properties: Mapping[str, str]) -> dict[str, str]:
    """The properties under their current names. Of two names for one setting, the later wins."""
    return {DEPRECATED.get(key.strip(), key.strip()): value for key, value in properties.items()}


def read_site_xml(*paths: StrPath) -> dict[str, str]:
    """Every property of the files under its current name, secrets included: do not print them.

    As in Hadoop, a later value replaces an earlier one unless that is final. Entities,
    `xi:include` and `${variables}` are not expanded, so nothing else is read.
    """
    properties: dict[str, str] = {}
    final = set()
    for name, value, is_final in (entry for path in paths for entry in _entries(path)):
        name = DEPRECATED.get(name, name)
        if name not in final and value:
            properties[name] = value
        if is_final:
            final.add(name)
    return properties


def _entries(path: StrPath) -> Iterable[tuple[str, str, bool]]:
    for element in _parse(path).iter("property"):
        name, value, final = (
            element.findtext(part, element.get(part, "")) for part in ("name", "value", "final")
        )
        if name.strip():
            yield name.strip(), value, final.strip() == "true"


def _parse(path: StrPath) -> Element:
    def refuse_entity(*_: object) -> None:
        raise CodecbenchError(
            f"{path}, line {parser.CurrentLineNumber}: declares an XML entity, which codecbench "
            "does not expand. Write its value in place, or pass the job's own _conf.xml."
        )

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    # XML forbids the blank lines that pasting leaves above the declaration.
    content = re.sub(rb"\A(?:\xef\xbb\xbf)?(\s+)(<\?xml .*?\?>)", rb"\2\1", read_small(path))
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise CodecbenchError(f"{path} is not valid XML: {error}.") from None
    root = builder.close()
    if root.tag != "configuration":
        raise CodecbenchError(f"{path} has no <configuration> root. Is it a Hadoop settings file?")
    return root
