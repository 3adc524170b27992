"""Spark's settings as users give them: in a spark-defaults.conf, or one by one."""

import re
import warnings
from collections.abc import Mapping
from difflib import get_close_matches

from codecbench.codecs import spark_properties as keys
from codecbench.config import read_text
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.outputs import StrPath

MOST_PARTITIONS = 2**24  # Spark's own limit
_PROPERTY = re.compile(r"[^\S\n]*([^#!\s=:][^\s=:]*)[^\S\n]*[=:]?(.*)")
_LIKENESS = 0.93  # above that of real keys, such as the codecs of ORC and of Parquet


def read_defaults(path: StrPath) -> dict[str, str]:
    """The settings that we use, from a spark-defaults.conf. The rest may be secrets."""
    text = re.sub(r"\r\n?", "\n", read_text(path))
    text = re.sub(r"(?m)^\s*[#!].*", "", text)
    lines = re.sub(r"(?<!\\)\\\n\s*", "", text).splitlines()
    properties = {found[1]: found[2] for found in map(_PROPERTY.match, lines) if found}
    # The file is the cluster's own, so a misspelt key really is without effect.
    for key in properties:
        if meant := _meant(key):
            _warn(f"{path}: Spark ignores {key}. Write it as {meant}.")
    return checked(used_settings(properties), str(path))


def given_settings(properties: Mapping[str, object]) -> dict[str, str]:
    """The settings that were given to us alone, where a misspelt key is an error."""
    texts = {key.strip(): str(value) for key, value in properties.items()}
    for key in texts:
        if meant := _meant(key):
            raise CodecbenchError(f"Spark has no setting called {key}. Did you mean {meant}?")
    if ignored := [key for key in texts if key not in keys.USED]:
        _warn(f"The advice for Spark does not depend on {', '.join(ignored)}.")
    return checked(used_settings(texts), "settings")


def used_settings(properties: Mapping[str, str]) -> dict[str, str]:
    """Only the settings that bear on the advice."""
    return {key: properties[key].strip() for key in keys.USED if properties.get(key, "").strip()}


def checked(settings: dict[str, str], source: str) -> dict[str, str]:
    """The settings, unless Spark too would refuse one."""
    try:
        keys.shuffle_codec(settings), keys.parquet_codec(settings), keys.text_codec(settings)
        for key in (keys.LZ4_BLOCK_SIZE, keys.SNAPPY_BLOCK_SIZE, keys.TASK_BYTES):
            keys.size_setting(settings, key, 0)
        partitions(settings)
    except CodecbenchError as error:
        raise CodecbenchError(f"{source}: {error}") from None
    return settings


def partitions(settings: Mapping[str, str]) -> int:
    """Into how many each map task divides its rows."""
    given = settings.get(keys.PARTITIONS, "auto")  # Databricks' word for leaving it to Spark
    if given.lower() == "auto":
        return keys.DEFAULT_PARTITIONS
    if re.fullmatch(r"[0-9]{1,8}", given) and 1 <= int(given) <= MOST_PARTITIONS:
        return int(given)
    raise CodecbenchError(
        f"{keys.PARTITIONS} is {given!r}, and must be a whole number from 1 to {MOST_PARTITIONS:,}."
    )


def flag_misplaced_level(settings: Mapping[str, str], source: str) -> None:
    """Warn if the shuffle's zstd level seems to have been meant for Parquet."""
    parquet_level = keys.HADOOP + keys.PARQUET_ZSTD_LEVEL
    if (
        keys.SHUFFLE_ZSTD_LEVEL in settings
        and parquet_level not in settings
        and (
            settings.get(keys.PARQUET_CODEC, "").lower() == "zstd"
            or not keys.shuffle_codec(settings).startswith("zstd")
        )
    ):
        _warn(
            f"{source}: {keys.SHUFFLE_ZSTD_LEVEL} has no effect on Parquet, whose zstd level "
            f"stays at 3. For that, set {parquet_level}."
        )


def _meant(key: str) -> str | None:
    """The setting of which this is a misspelling, or lacks the prefix."""
    if key in keys.USED:
        return None
    spellings = {
        prefix + used.removeprefix(keys.HADOOP).lower(): used
        for used in keys.USED
        for prefix in ("", "spark.", "spark.sql.", keys.HADOOP)
        if not prefix or used.startswith(keys.HADOOP)
    }
    nearest = get_close_matches(key.lower(), spellings, 1, _LIKENESS)
    return spellings[nearest[0]] if nearest else None


def _warn(message: str) -> None:
    warnings.warn(message, CodecbenchWarning, stacklevel=3)
