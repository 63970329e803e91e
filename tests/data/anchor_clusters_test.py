import numpy as np
import pytest

from object_detection.core.errors import InputError
from object_detection.data import anchor_clusters

SHAPES = np.array([[10, 12], [60, 20], [20, 70], [200, 180]])


def scattered(counts):
    sizes = np.repeat(SHAPES, counts, axis=0)
    return sizes * np.random.default_rng(0).uniform(0.9, 1.1, sizes.shape)


def test_it_finds_rare_and_common_shapes_smallest_first():
    found = anchor_clusters.cluster(scattered([900, 300, 300, 30]), 4)
    np.testing.assert_allclose(found, SHAPES, rtol=0.04)


def test_the_seed_decides():
    sizes = np.random.default_rng(0).uniform(5, 100, (300, 2))
    first, again, other = (anchor_clusters.cluster(sizes, 9, seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_empty_objects_are_left_out_and_few_sizes_repeat():
    assert anchor_clusters.cluster([[0, 5], [4, 6], [np.nan, 1]], 3).tolist() == [[4, 6]] * 3
    with pytest.raises(InputError, match="no object"):
        anchor_clusters.cluster([[0, 5]], 3)


def test_the_mean_iou_takes_each_objects_best_shape():
    assert anchor_clusters.mean_iou([[2, 2], [4, 8]], [[2, 2], [4, 4]]) == (1 + 0.5) / 2
