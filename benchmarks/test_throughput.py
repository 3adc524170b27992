"""Each codec's throughput, under pytest-benchmark.

pytest benchmarks/test_throughput.py --benchmark-json before.json
pytest benchmarks/test_throughput.py --benchmark-json after.json
codecbench check --baseline before.json --current after.json
"""

from codecbench.pytest_suite import suite_benchmarks

test_throughput = suite_benchmarks("ci")
