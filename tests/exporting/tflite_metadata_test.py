"""Fields are read by their numbers in MediaPipe's schema. .ci/mediapipe.sh runs MediaPipe."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import encode, number_types, packer, table

from object_detection import testing
from object_detection.exporting import tflite, tflite_metadata


class Fields(table.Table):
    def _at(self, number):
        return self.Offset(4 + 2 * number)

    def text(self, number):
        return self.String(self.Pos + self._at(number)).decode()

    def byte(self, number):
        return self._at(number) and self.Bytes[self.Pos + self._at(number)]

    def vector(self, number, flags=number_types.Float32Flags):
        return self.GetVectorAsNumpy(flags, self._at(number)).tolist()

    def table(self, number):
        return Fields(self.Bytes, self.Indirect(self.Pos + self._at(number)))

    def tables(self, number):
        start, count = self.Vector(self._at(number)), self.VectorLen(self._at(number))
        return [Fields(self.Bytes, self.Indirect(start + 4 * n)) for n in range(count)]


def tensors_of(metadata):
    assert metadata[4:8] == b"M001"
    (graph,) = Fields(metadata, encode.Get(packer.uoffset, metadata, 0)).tables(3)
    return graph.tables(2), graph.tables(3)


def metadata_of(path):
    model = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes(), 0)
    (entry,) = (entry for entry in model.metadata if entry.name == b"TFLITE_METADATA")
    return model.buffers[entry.buffer].data.tobytes()


@pytest.mark.parametrize(
    ("file_format", "extremes"),
    [("tflite", ([1], [-1])), ("tflite_fp16", ([1], [-1])), ("tflite_int8", ([255], [0]))],
)
def test_a_file_describes_its_input_and_outputs(exported, file_format, extremes):
    path = Path(exported(file_format)["path"])
    (image,), outputs = tensors_of(metadata_of(path))
    content, (unit,), stats = image.table(3), image.tables(4), image.table(5)
    assert content.byte(0) == 2 and content.table(1).byte(0) == 1  # An image, in RGB.
    assert unit.byte(0) == 1 and unit.table(1).vector(0) == unit.table(1).vector(1) == [127.5]
    assert (stats.vector(0), stats.vector(1)) == extremes

    assert [x.text(0) for x in outputs] == ["score", "location", "number of detections", "category"]
    content, (labels,) = outputs[1].table(3), outputs[3].tables(6)
    box = content.table(1)
    assert (content.byte(0), box.byte(1), box.byte(2)) == (3, 1, 0)  # Corners, as ratios.
    order = np.array(["ymin", "xmin", "ymax", "xmax"])[box.vector(0, number_types.Uint32Flags)]
    assert order.tolist() == ["xmin", "ymin", "xmax", "ymax"]
    assert labels.byte(2) == 3  # It names the tensor's values.
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo(labels.text(0)).compress_type == zipfile.ZIP_STORED
        assert archive.read(labels.text(0)) == b"triangle\ncircle\nsquare\n"


def test_each_class_has_one_line_whatever_its_name(written_tflite, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, train_images=1, val_images=1)
    pipeline.model.ssd.num_classes = 4
    Path(pipeline.train_input_reader.label_map_path).write_text(
        r"""item { id: 4 name: "two\r\nlines" }
        item { id: 1 name: "/m/01" display_name: "crème brûlée, 猫" }
        item { id: 3 name: "a \"b\" 50%" }""",
        encoding="utf-8",
    )
    with zipfile.ZipFile(written_tflite(pipeline, tflite.write)) as archive:
        lines = archive.read("labelmap.txt").decode().split("\n")
    assert lines == ["crème brûlée, 猫", "class 2", 'a "b" 50%', "two lines", ""]


def test_keypoints_are_described_too():
    _, outputs = tensors_of(tflite_metadata.describing(list(tflite.TENSOR_NAMES), False))
    assert [output.text(0) for output in outputs[4:]] == ["keypoints", "keypoint scores"]
