import pathlib
import runpy

import numpy as np
import tensorflow as tf

from object_detection.data import drawn

TEST_DATA = pathlib.Path(__file__).parents[2] / "test_data"


def test_annotations_fit_what_is_drawn():
    for image in drawn.images(20, size=(60, 90), seed=3):
        assert sum(item.mask.astype(int) for item in image.objects).max() == 1
        for item in image.objects:
            rows, columns = np.nonzero(item.mask)
            extent = [rows.min(), columns.min(), rows.max() + 1, columns.max() + 1]
            np.testing.assert_allclose(np.multiply(item.box, [60, 90, 60, 90]), extent)
            for point in item.keypoints:
                assert np.hypot(rows + 0.5 - point.y * 60, columns + 0.5 - point.x * 90).min() < 1


def test_the_committed_data_is_what_its_script_draws(tmp_path):
    runpy.run_path(str(TEST_DATA / "draw.py"))["draw"](tmp_path)

    def annotations(path):
        examples = map(
            tf.train.Example.FromString, tf.data.TFRecordDataset(str(path)).as_numpy_iterator()
        )
        # Encoded pixels differ between versions of Pillow.
        return [
            {k: v for k, v in e.features.feature.items() if "bbox" in k or "class" in k}
            for e in examples
        ]

    for name in ("train.record", "val.record"):
        assert annotations(tmp_path / name) == annotations(TEST_DATA / name) != []
