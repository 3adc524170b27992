"""Hadoop MapReduce as a target."""

import json
import shlex
from xml.sax.saxutils import escape

from codecbench.advice.target import Target
from codecbench.codecs import get_codec
from codecbench.codecs.properties import REGISTERED, SWITCHES, job_properties, levels_clash
from codecbench.results.base import Stage
from codecbench.results.tune import Plan, Snippet

_OUTPUT = SWITCHES["reduce_output"]


class Hadoop(Target):
    title = "Hadoop"

    def clash(self, map_output: str, reduce_output: str) -> bool:
        return levels_clash(map_output, reduce_output)

    def prerequisite(self, stage: Stage, codec: str) -> str | None:
        needed = super().prerequisite(stage, codec)
        if get_codec(codec).ships_with_hadoop:
            return needed
        return f"{needed} If your cluster sets {REGISTERED}, add to its list."

    def properties(self, plan: Plan) -> dict[str, str]:
        properties = job_properties(plan)
        if plan["reduce_output"] != "none":
            # Only a SequenceFile heeds it, and the default, RECORD, compresses next to nothing.
            properties[f"{_OUTPUT}.type"] = "BLOCK"
        return dict(sorted(properties.items()))

    def snippets(self, properties: dict[str, str]) -> list[Snippet]:
        pairs = properties.items()
        xml = "".join(
            f"  <property>\n    <name>{escape(key)}</name>\n"
            f"    <value>{escape(value)}</value>\n  </property>\n"
            for key, value in pairs
        )
        flags = (f"-D {shlex.quote(f'{key}={value}')}" for key, value in pairs)
        calls = (f"conf.set({json.dumps(key)}, {json.dumps(value)});" for key, value in pairs)
        java = ["Configuration conf = job.getConfiguration();", *calls]
        return [
            Snippet("-D flags", "sh", " \\\n".join(flags)),
            Snippet("mapred-site.xml", "xml", f"<configuration>\n{xml}</configuration>"),
            Snippet("Java", "java", "\n".join(java)),
        ]
