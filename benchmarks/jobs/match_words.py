"""A mapper that does a little work for each record."""

import re

WORD = re.compile(r"[A-Za-z']+")
COMMON = {"a", "an", "and", "as", "in", "of", "or", "the", "to"}


def mapper(line):
    for match in WORD.finditer(line):
        word = match.group().lower().strip("'")
        if word not in COMMON:
            yield word, 1
