import itertools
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
