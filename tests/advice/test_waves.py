import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecbench.advice.profiles import load_cluster
from codecbench.advice.waves import Work, count, elapsed, splits
from codecbench.results.measurements import FileGroup

CLUSTER = load_cluster(nodes=2, cores=4, disk=100.0, network=10.0)


@pytest.mark.parametrize(("size", "tasks"), [(1, 1), (110, 1), (111, 2), (209, 2), (211, 3)])
def test_the_last_split_may_be_a_tenth_over(size, tasks):
    assert count(splits([FileGroup(1, size)], 100)) == tasks


@pytest.mark.parametrize(("tasks", "seconds"), [(1, 10), (8, 10), (9, 20), (16, 20)])
def test_one_task_too_many_costs_a_whole_wave(tasks, seconds):
    time = elapsed(CLUSTER, [FileGroup(tasks, 1)], Work(cpu_seconds=10 * tasks), held=8)
    assert time.cpu + time.waiting == pytest.approx(seconds)


def test_one_task_has_one_nodes_disk_and_network():
    work = Work(disk_bytes=1000, network_bytes=1000)
    assert elapsed(CLUSTER, [FileGroup(1, 1)], work, 8)[2:] == (10, 100)
    assert elapsed(CLUSTER, [FileGroup(8, 1)], work, 8)[2:] == (5, 50)


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=40), st.integers(1, 8))
def test_waves_are_near_a_real_schedule(sizes, held):
    cores = [0] * held
    for size in sorted(sizes, reverse=True):
        cores[cores.index(min(cores))] += size
    time = elapsed(CLUSTER, [FileGroup(1, size) for size in sizes], Work(sum(sizes)), held)
    assert 0.74 * max(cores) <= time.cpu + time.waiting <= 1.0001 * max(cores)
