"""What a runtime spends, beyond the library's own work."""

from typing import Annotated

from msgspec import Meta, Struct

from codecbench.results.base import Stage

PARQUET = "parquet-"  # before a codec's name, for its cost on pages rather than on text
Term = Annotated[float, Meta(ge=0, le=1e9)]


class Cost(Struct, frozen=True, forbid_unknown_fields=True):
    """CPU for one pass over the data. What a codec adds is its cost less that of `none`."""

    library_factor: Term = 1.0
    per_byte_ns: Term = 0.0
    per_record_ns: Term = 0.0
    per_stored_byte_ns: Term = 0.0  # checksums and system calls, which compression spares

    def overhead_ns(self, raw_bytes: float, records: float, stored_bytes: float) -> float:
        return (
            self.per_byte_ns * raw_bytes
            + self.per_record_ns * records
            + self.per_stored_byte_ns * stored_bytes
        )


class CodecCost(Struct, frozen=True, forbid_unknown_fields=True):
    write: Cost = Cost()
    read: Cost = Cost()


class JobCost(Struct, frozen=True, forbid_unknown_fields=True):
    """CPU that a job takes besides its passes."""

    per_input_byte_ns: Term = 0.0
    per_shuffle_byte_ns: Term = 0.0
    per_shuffle_record_ns: Term = 0.0
    per_output_byte_ns: Term = 0.0
    per_task_ms: Term = 0.0


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """One runtime's costs, on a machine that ran the reference workload in `reference_seconds`."""

    runtime: str
    reference_seconds: Annotated[float, Meta(ge=1e-6, le=1e3)]
    job: JobCost
    # By stage, then by codec name. A codec that is absent could not be run: it is uncalibrated.
    codecs: dict[Stage, dict[str, CodecCost]]
    # Hadoop's reducers write what they fetch to disk again. Without that, a shuffle is a pass less.
    reducers_spill: bool = True
    parquet_job: JobCost | None = None  # in place of `job`, where the files are Parquet
