"""The work behind each kind of case."""

from codecbench.benchmarking.subjects import Data, RoundTrip, Subject
from codecbench.results.bench import Case


def subject_for(case: Case, data: Data) -> Subject:
    return RoundTrip(case, data)
