"""The built-in jobs as a Spark user would write them, with DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codecbench.errors import CodecbenchError

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

    from codecbench.runtimes.local.jobs import JobSpec

JOBS = ("wordcount", "sort", "grep", "group", "clean")


def require_query(job: JobSpec) -> None:
    if job.job not in JOBS:
        raise CodecbenchError(
            f"Only the built-in jobs run on Spark ({', '.join(JOBS)}), and {job.job} is not one. "
            "Leave out --verify, or choose the job that is most like yours."
        )


def text_query(job: JobSpec, lines: DataFrame) -> DataFrame:
    """The job's output lines, from a DataFrame of its input lines."""
    from pyspark.sql import functions as sql

    require_query(job)
    line = lines.value
    if job.job == "sort":
        return lines.orderBy(line)
    fields = _fields(line, job.delimiter)
    if job.job == "clean":
        return lines.where(sql.size(fields) >= job.min_fields)
    if job.job == "wordcount":
        words = lines.select(sql.explode(fields).alias("key"))
        rows = words.where(words.key != "").groupBy("key").count()
    elif job.job == "grep":
        matches = sql.regexp_extract_all(line, sql.lit(job.pattern), 0)
        rows = lines.select(sql.explode(matches).alias("key")).groupBy("key").count()
    else:
        key = sql.get(fields, job.field - 1).alias("key")
        keyed = lines.select(key, line).dropna()
        if job.aggregate == "rows":
            rows = keyed.repartition("key")
        elif job.aggregate == "count":
            rows = keyed.groupBy("key").count()
        else:
            text = sql.get(fields, job.sum_field - 1)
            number = sql.when(text.rlike("^[+-]?[0-9]{1,18}$"), text.cast("long"))
            rows = lines.select(key, number.alias("n")).dropna().groupBy("key").sum("n")
    return rows.select(sql.concat_ws("\t", *(rows[name] for name in rows.columns)))


def _fields(line: Column, delimiter: str | None) -> Column:
    from pyspark.sql import functions as sql

    if delimiter is None:
        return sql.array_remove(sql.split(line, "[ \t\f]"), "")
    return sql.split(line, "".join(f"\\x{{{ord(letter):x}}}" for letter in delimiter))
