"""Hadoop's RegexMapper, as a Python job. The engine supplies PATTERN."""

import re

PATTERN: str
_regex = re.compile(PATTERN, re.ASCII)  # noqa: F821  (as in Java, \w and \d are ASCII)


def batch_mapper(lines: list[str]) -> tuple[list[str], list[int]]:
    if _regex.groups:
        matches = [
            found[0] for line in filter(_regex.search, lines) for found in _regex.finditer(line)
        ]
    else:
        matches = [found for line in map(_regex.findall, lines) for found in line]
    return matches, [1] * len(matches)
