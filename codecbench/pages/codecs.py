"""The registry, as a document and as plain data."""

from typing import Any

from codecbench.codecs import Codec, get_codec
from codecbench.codecs.registry import describe_levels
from codecbench.errors import NotInstalled
from codecbench.render import document as doc

_SPLITS = {"itself": "by itself", "index": "with an index", "no": "not at all"}


def codec_facts(codec: Codec) -> dict[str, Any]:
    try:
        cluster_library = get_codec(codec.spec, "cluster").library
    except NotInstalled:
        cluster_library = None
    return {
        "name": codec.name,
        "algorithm": codec.algorithm,
        "extension": codec.extension,
        "hadoop_class": codec.hadoop_class,
        "levels": list(codec.levels),
        "default_level": codec.default_level,
        "ships_with_hadoop": codec.ships_with_hadoop,
        "requires": codec.requires,
        "splitting": codec.splitting,
        "job_change": codec.job_change,
        "library": codec.library,
        "cluster_library": cluster_library,
    }


def codecs_document(codecs: list[Codec]) -> doc.Document:
    formats = doc.Table(
        ["Codec", "Algorithm", "Extension", "Levels", "In Hadoop", "Hadoop splits it"],
        [
            (c.name, c.algorithm, c.extension, _levels(c), _shipping(c), _SPLITS[c.splitting])
            for c in codecs
        ],
    )
    real = [codec for codec in codecs if codec.name != "none"]
    jobs = doc.Table(
        ["Codec", "Hadoop class", "What a job must change to read it"],
        [(codec.name, codec.hadoop_class, codec.job_change) for codec in real],
        "To write with a codec, a job names its class. `codecbench tune` prints the lines.",
    )
    missing = 'not installed: pip install ".[lzo]"'
    libraries = doc.Table(
        ["Codec", "Library for files here", "Library that advice is timed on"],
        [(c.name, c.library, codec_facts(c)["cluster_library"] or missing) for c in real],
    )
    return doc.Document("", [formats, jobs, libraries])


def _levels(codec: Codec) -> str:
    if not codec.levels:
        return ""
    usual = f"default {codec.default_level}" if codec.default_level else "optional"
    return f"{describe_levels(codec)} ({usual})"


def _shipping(codec: Codec) -> str:
    answer = "yes" if codec.ships_with_hadoop else "no"
    return f"{answer}, needs {codec.requires}" if codec.requires else answer
