import pytest

from object_detection import testing
from object_detection.config import pipeline as pipelines
from object_detection.engine.autoconfig import footprint


def test_images_fit_in_what_the_fixed_part_leaves():
    estimate = footprint.Footprint(fixed=100, each_image=30)
    assert [estimate.images_in(size) for size in (50, 129, 130, 400)] == [0, 0, 1, 10]


def test_the_largest_size_of_a_multi_scale_run_counts(tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, "yolo", train_images=1, val_images=1)
    at_64 = footprint.of_pipeline(pipeline)
    scales = "train_config { multi_scale { min_size: 32 max_size: 128 size_step: 32 } }"
    pipeline.MergeFrom(pipelines.parse(scales))
    at_128 = footprint.of_pipeline(pipeline)
    assert at_128.fixed == at_64.fixed
    assert at_128.each_image == pytest.approx(4 * at_64.each_image, rel=0.01)
    # The first convolution, its norm and the like: at least two maps of 64x64x2 floats.
    assert at_64.each_image > 2 * 64 * 64 * 2 * 4
