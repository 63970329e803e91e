import os

import hypothesis
import pytest

from object_detection.core.log import logger

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")


def pytest_sessionstart():
    """Splits the CPU in two before any test module starts TensorFlow's runtime."""
    from object_detection.testing import use_virtual_cpus

    use_virtual_cpus(2)


@pytest.fixture
def caplog(caplog):
    """Also captures the package's logger, which does not propagate."""
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)


class RawRecords:
    """Writes records exactly as told, faults included, with TensorFlow's own writer."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def picture(width=16, height=12, format="JPEG", orientation=None, mode="RGB"):
        import io

        from PIL import Image

        exif = Image.Exif()
        if orientation:
            exif[0x0112] = orientation
        encoded = io.BytesIO()
        gradient = Image.linear_gradient("L").resize((width, height))
        gradient.convert(mode).save(encoded, format, exif=exif.tobytes() if orientation else b"")
        return encoded.getvalue()

    def example(self, texts=("cat",), boxes=None, labels=(), name="a.jpg", **features):
        """Further features have `__` for `/` and no `image/`, as in `object__mask`."""
        import tensorflow as tf

        if boxes is None:
            boxes = [(0.25, 0.25, 0.75, 0.75)] * max(len(texts), len(labels))
        lists = {"encoded": [self.picture()], "filename": [name], "source_id": [name]}
        lists |= {"object__class__text": texts, "object__class__label": labels}
        for column, edge in enumerate(("ymin", "xmin", "ymax", "xmax")):
            lists[f"object__bbox__{edge}"] = [float(box[column]) for box in boxes]
        example = tf.train.Example()
        for key, values in (lists | features).items():
            feature = example.features.feature["image/" + key.replace("__", "/")]
            for value in values:
                value = value.encode() if isinstance(value, str) else value
                kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(value)]
                getattr(feature, kind).value.append(value)
        return example.SerializeToString()

    def write(self, name, contents):
        import tensorflow as tf

        path = self.folder / name
        with tf.io.TFRecordWriter(str(path)) as writer:
            for content in contents:
                writer.write(content)
        return path


@pytest.fixture
def raw_records(tmp_path):
    return RawRecords(tmp_path)


@pytest.fixture
def sound_pipeline(raw_records, tmp_path):
    """A small SSD for cats and dogs, with a label map and records, in which nothing is amiss."""
    from object_detection.config import catalogue, label_map

    pipeline = catalogue.find("ssd_mobilenet_v2_fpnlite").config()
    ssd = pipeline.model.ssd
    ssd.num_classes, ssd.feature_extractor.depth_multiplier = 2, 0.125
    ssd.image_resizer.fixed_shape_resizer.height = ssd.image_resizer.fixed_shape_resizer.width = 64
    pipeline.train_config.ClearField("fine_tune_checkpoint")
    label_map.save(label_map.from_names(["cat", "dog"]), tmp_path / "map.pbtxt")
    readers = {"train": pipeline.train_input_reader, "val": pipeline.eval_input_reader[0]}
    for split, reader in readers.items():
        own = [raw_records.picture(mode="RGB" if split == "train" else "L")]
        examples = [
            raw_records.example(["cat", "dog"], name=f"{n}.jpg", encoded=own) for n in range(3)
        ]
        path = raw_records.write(f"{split}.record", examples)
        reader.label_map_path = str(tmp_path / "map.pbtxt")
        reader.tf_record_input_reader.input_path[:] = [str(path)]
    return pipeline


@pytest.fixture
def same_boxes(tmp_path):
    """Gives a pipeline one batch of different images that all carry the first one's objects.

    Each part of that batch then matches as many anchors.
    """
    import tensorflow as tf

    def change(pipeline):
        reader, path = pipeline.train_input_reader, str(tmp_path / "same_boxes.record")
        records = tf.data.TFRecordDataset(reader.tf_record_input_reader.input_path[0])
        batch = records.take(pipeline.train_config.batch_size).as_numpy_iterator()
        examples = [tf.train.Example.FromString(record) for record in batch]
        with tf.io.TFRecordWriter(path) as writer:
            for example in examples:
                image = example.features.feature["image/encoded"]
                copy = tf.train.Example(features=examples[0].features)
                copy.features.feature["image/encoded"].CopyFrom(image)
                writer.write(copy.SerializeToString())
        reader.tf_record_input_reader.input_path[:] = [path]
        return pipeline

    return change
