import itertools
import subprocess
import sys
import threading
import time

import pytest

from object_detection.core import parallel


def test_items_are_worked_on_together_and_come_back_in_order():
    meeting = threading.Barrier(3, timeout=20)

    def square(number):
        meeting.wait()
        time.sleep(0.01 * (2 - number % 3))
        return number**2

    assert list(parallel.ordered_map(square, range(6), 3)) == [0, 1, 4, 9, 16, 25]


def test_an_endless_source_is_read_only_a_little_ahead_and_no_more_once_closed():
    source = itertools.count()
    results = parallel.ordered_map(str, source, 2)
    assert next(results) == "0"
    results.close()
    assert next(source) <= 4


def test_a_result_does_not_wait_for_the_next_item():
    is_taken = threading.Event()

    def camera():
        yield 1
        yield is_taken.wait(20)

    results = parallel.ordered_map(int, camera(), 2)
    assert next(results) == 1
    is_taken.set()
    assert list(results) == [1]


@pytest.mark.parametrize("fails_in_source", [False, True])
def test_an_error_comes_after_the_results_before_it(fails_in_source):
    inverse = (12).__floordiv__
    function, items = (int, map(inverse, [3, 4, 0])) if fails_in_source else (inverse, [3, 4, 0])
    results = parallel.ordered_map(function, items, 2)
    assert [next(results), next(results)] == [4, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_nothing_is_worked_on_beside_an_item_that_goes_alone():
    running = set()

    def company(number):
        running.add(number)
        time.sleep(0.02)
        seen = set(running)
        running.remove(number)
        return seen

    seen = list(parallel.ordered_map(company, range(7), 3, goes_alone=lambda number: number == 3))
    assert [3 in each for each in seen] == [False] * 3 + [True] + [False] * 3 and seen[3] == {3}


def test_closing_gives_up_on_a_stalled_source():
    is_over = threading.Event()
    results = parallel.ordered_map(int, (n or is_over.wait(60) for n in (1, 0)), 2, patience=0.01)
    started = time.monotonic()
    assert next(results) == 1
    results.close()
    is_over.set()
    assert time.monotonic() - started < 30


def test_it_outlives_the_main_thread_and_an_abandoned_one_lets_python_end():
    code = """
import itertools, threading
from object_detection.core.parallel import ordered_map
next(abandoned := ordered_map(str, ordered_map(str, itertools.count(), 2), 2))
def late():
    threading.main_thread().join()
    print(sum(ordered_map(int, range(100), 2)))
threading.Thread(target=late).start()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "4950\n", "")
