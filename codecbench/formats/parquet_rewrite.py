"""Rows from another writer's Parquet, laid out in pages as Spark would lay them out."""

from typing import Any

from codecbench.formats.parquet import Footer, RowGroup

PAGE_ROWS = 20_000  # parquet.page.row.count.limit
_CHOSEN_ENCODINGS = {
    "BYTE_STREAM_SPLIT",
    "DELTA_BINARY_PACKED",
    "DELTA_BYTE_ARRAY",
    "DELTA_LENGTH_BYTE_ARRAY",
}


def has_spark_pages(footer: Footer) -> bool:
    """Whether the file comes from the Java writer, which Spark, Hive and Flink share."""
    return footer.writer.startswith(("parquet-mr", "parquet-java"))


def rewrite(table: Any, source: RowGroup) -> bytes:
    """An uncompressed file of one row group, with the encodings of `source`.

    What changes is what Spark's writer does unasked: it cuts pages at 20,000 rows, and gives up a
    dictionary that has not paid for itself by the end of the first page.
    """
    table = _with_spark_timestamps(table)
    first_page = table.slice(0, PAGE_ROWS)
    plain, indexed = (
        _leaves(_write(first_page, use_dictionary=choice)) for choice in (False, True)
    )
    dictionaries, encodings = [], {}
    for chunk, without, leaf in zip(source.chunks, plain, indexed, strict=True):
        if any("DICTIONARY" in encoding for encoding in chunk.encodings):
            if leaf.total_uncompressed_size < without.total_uncompressed_size:
                dictionaries.append(leaf.path_in_schema)
        elif (own := _CHOSEN_ENCODINGS & set(chunk.encodings)) and leaf.physical_type != "INT96":
            encodings[leaf.path_in_schema] = min(own)
    return _write(table, use_dictionary=dictionaries, column_encoding=encodings)


def _with_spark_timestamps(table: Any) -> Any:
    """Spark writes instants as INT96 and local times as plain microseconds."""
    import pyarrow as arrow

    for index, field in enumerate(table.schema):
        if arrow.types.is_timestamp(field.type) and not field.type.tz:
            micros = table[index].cast(arrow.timestamp("us"), safe=False).cast(arrow.int64())
            table = table.set_column(index, field.name, micros)
    return table


def _write(table: Any, **encoding: object) -> bytes:
    import pyarrow.parquet

    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(
        table,
        sink,
        row_group_size=len(table),
        compression="none",
        data_page_version="1.0",
        max_rows_per_page=PAGE_ROWS,
        store_decimal_as_integer=True,
        use_deprecated_int96_timestamps=True,
        write_page_checksum=True,
        write_page_index=True,
        **encoding,
    )
    return bytes(sink.getvalue())


def _leaves(file: bytes) -> list[Any]:
    import pyarrow.parquet

    group = pyarrow.parquet.read_metadata(pyarrow.BufferReader(file)).row_group(0)
    return [group.column(index) for index in range(group.num_columns)]
