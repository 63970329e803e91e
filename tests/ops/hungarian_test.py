import numpy as np
import pytest
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

from object_detection.ops import hungarian

COLUMNS = 12
SIGNATURE = tf.TensorSpec([None, None, COLUMNS]), tf.TensorSpec([None], tf.int32)
traced = tf.function(hungarian.match, input_signature=SIGNATURE, autograph=False)
compiled = tf.function(hungarian.match, jit_compile=True, autograph=False)

COSTS = {
    "spread": lambda random, shape: random.normal(size=shape),
    "tied": lambda random, shape: random.integers(3, size=shape),
    "equal": lambda random, shape: np.ones(shape),
    # All rows rank the columns alike, so each new row moves many others.
    "contested": lambda random, shape: (
        random.random((*shape[:2], 1)) * random.random((shape[0], 1, shape[2]))
    ),
}


def assert_optimal(costs, counts, found):
    for problem, count, columns in zip(costs, counts, np.asarray(found), strict=True):
        (rows,) = np.nonzero(columns >= 0)
        assert len(set(columns[rows])) == len(rows) == min(count, COLUMNS)
        assert all(rows < count)
        best = problem[linear_sum_assignment(problem[:count])].sum()
        assert problem[rows, columns[rows]].sum() == pytest.approx(best, abs=1e-5)


def test_a_row_gives_up_its_cheapest_column_if_that_lowers_the_sum():
    costs = tf.constant([[[1.0, 2, 9], [1, 9, 9], [0, 0, 0]]])
    assert hungarian.match(costs, tf.constant([2])).numpy().tolist() == [[1, 0, -1]]


def test_with_too_few_columns_the_dearest_row_is_left_out():
    costs = tf.constant([[[8.0, 9], [1, 3], [2, 7]]])
    assert hungarian.match(costs, tf.constant([3])).numpy().tolist() == [[-1, 1, 0]]


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize(
    ("match", "rows"), [(traced, 1), (traced, 7), (traced, 12), (traced, 20), (compiled, 16)]
)
def test_the_sum_is_as_low_as_scipys(kind, match, rows):
    random = np.random.default_rng(rows)
    costs = COSTS[kind](random, (60, rows, COLUMNS)).astype(np.float32)
    counts = np.arange(60, dtype=np.int32) % (rows + 1)
    found = match(costs, counts)
    assert_optimal(costs, counts, found)
    np.testing.assert_array_equal(match(costs[::-1], counts[::-1])[::-1], found)


@pytest.mark.parametrize("match", [traced, compiled])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_costs_that_are_not_finite_are_avoided_and_end_the_search(match, bad):
    random = np.random.default_rng(0)
    costs = random.normal(size=(60, 16, COLUMNS)).astype(np.float32)
    counts = np.arange(60, dtype=np.int32) % 17
    few = random.random(costs.shape) < 0.2
    assert_optimal(np.where(few, np.inf, costs), counts, match(np.where(few, bad, costs), counts))

    most = random.random(costs.shape) < np.linspace(0.7, 1.1, 60)[:, None, None]
    assert_optimal(most.astype(float), counts, match(np.where(most, bad, costs), counts))
