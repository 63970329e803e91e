"""What fuzz.py and the tests feed with damaged input: one target for each reader that we wrote.

A target may raise `InputError`. Any other exception is a fault, as is a failed assertion.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import pathlib
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from google.protobuf import text_format

from object_detection.config import (
    catalogue,
    categories,
    checks,
    label_map,
    label_map_checks,
    pipeline,
)
from object_detection.config.text import text_files
from object_detection.core import files
from object_detection.core.findings import Findings

_SYNTAX = [*"{}<>[]:,;#\"'\\“”’\n=-", "\\377", "\\ud800", "\\x"]
_NUMBERS = ["0", "-1", "2147483647", "4294967295", "9" * 30, "nan", "inf", "1e39", "0x7f", "010"]
_LABEL_MAP = """item { id: 0 name: "background" }
item { id: 1 name: "/m/01" display_name: 'caf\\303\\251' frequency: RARE instance_count: 3 }
item {
  name: "person", id: 3, ancestor_ids: [1]
  keypoints { id: 0 label: "nose" } keypoints { id: 1 label: "eye" }
}
"""


class Target(NamedTuple):
    read: Callable[[bytes], object]
    seeds: Sequence[bytes]  # Sound inputs.
    words: Sequence[bytes]  # Worth inserting.


def config_text(folder: pathlib.Path) -> Target:
    def read(data: bytes) -> None:
        text = files.decode_text(data)
        config = pipeline.parse(text, findings=Findings())
        _agrees_with_protobuf(text, config)
        saved = pipeline.to_text(config)
        assert pipeline.to_text(pipeline.parse(saved, findings=Findings())) == saved
        checks.check_pipeline(config, training=True, evaluating=True)

    names = ["ssd_mobilenet_v2_fpnlite", "yolov3_tiny", "mask_rcnn_inception_resnet_v2_1024x1024"]
    names.append("centernet_mobilenet_v2_fpn_kpts_512x512")
    configs = [catalogue.find(name).config() for name in names]
    seeds = [" ".join(str(config).split()).encode() for config in configs]
    for part in ("train_config", "train_input_reader", "eval_config"):  # Short ones run faster.
        seeds += [f"{part} {{\n{getattr(config, part)}}}".encode() for config in configs]
    fields = sorted(_field_names(configs[0].DESCRIPTOR))
    return Target(read, seeds, [word.encode() for word in _SYNTAX + _NUMBERS + fields])


def label_maps(folder: pathlib.Path) -> Target:
    def read(data: bytes) -> None:
        text = files.decode_text(data)
        names = label_map.parse(text, findings=Findings())
        _agrees_with_protobuf(text, names.proto)
        saved = text_files.to_text(names.proto)
        assert label_map.parse(saved, findings=Findings()).proto == names.proto
        assert label_map_checks.train_against_eval(names, names).ok
        label_map_checks.against_num_classes(names, 2)
        names.describe_unknown({"cat": 1})
        categories.ids_by_name(names.proto, use_display_name=False, fill_gaps=True)
        categories.from_label_map(names.proto, names.max_id)

    seeds = [_LABEL_MAP.encode(), _LABEL_MAP.encode("utf-16"), b"item{id:1 name:'a'}"]
    fields = sorted(_field_names(label_map.StringIntLabelMap.DESCRIPTOR))
    return Target(read, seeds, [word.encode() for word in _SYNTAX + _NUMBERS + fields])


def records(folder: pathlib.Path) -> Target:
    """The first byte picks a reader, and whether the rest is a file or one record's content."""
    import tensorflow as tf

    from object_detection.data.records import surveying, verdicts
    from object_detection.ops.tiles import Tiling
    from object_detection.protos.input_reader_pb2 import InputReader

    path, names = folder / "fuzzed.record", label_map.from_names(["cat", "dog"])
    readers = [
        None,
        InputReader(label_map_path="map", num_keypoints=1),
        InputReader(load_instance_masks=True, mask_type="PNG_MASKS"),
        InputReader(load_instance_masks=True, num_additional_channels=1),
    ]

    def framed(content: bytes) -> bytes:
        with tf.io.TFRecordWriter(str(path)) as writer:
            writer.write(content)
        return path.read_bytes()

    def read(data: bytes) -> None:
        choice = int.from_bytes(data[:1], "little")
        path.write_bytes(data[1:] if choice & 4 else framed(data[1:]))
        tiling = Tiling(32, 32, 8) if choice & 16 else None
        map_ = None if choice & 8 else names
        survey = surveying.survey([str(path)], map_, readers[choice & 3], tiling=tiling)
        verdicts.judge(survey, "records")
        if not survey.faults:
            assert survey.images == sum(1 for _ in tf.compat.v1.io.tf_record_iterator(str(path)))

    contents = [_example(kind) for kind in ("JPEG", "PNG", "BMP", "GIF", "WEBP")]
    seeds = [bytes([choice]) + content for choice in (0, 1, 2, 24) for content in contents]
    seeds.append(b"\x04" + framed(contents[0]) * 2)
    floats = [struct.pack("<f", value) for value in (float("nan"), float("inf"), -1, 0, 240)]
    return Target(read, seeds, [*floats, b"\xff" * 9 + b"\x01", b"\x7f\xff\xff\xff", b"\x1f\x8b"])


def darknet_weights(folder: pathlib.Path) -> Target:
    """The input is the file's length in four bytes, then its start. The rest is ones."""
    from object_detection.builders import model_builder
    from object_detection.checkpoints.darknet import weights

    config = catalogue.find("yolov3_tiny").config().model
    config.yolo.num_classes, config.yolo.feature_extractor.depth_multiplier = 2, 0.03125
    model, path = model_builder.build(config, is_training=False), folder / "fuzzed.weights"
    seeds = []
    for backbone_only in (False, True):
        weights.write_weights(model, path, backbone_only=backbone_only)
        seeds.append(struct.pack("<I", path.stat().st_size) + path.read_bytes()[:200])
    ones = struct.pack("<f", 1) * 2**16

    def read(data: bytes) -> None:
        length, start = int.from_bytes(data[:4], "little") % len(ones), data[4:]
        path.write_bytes((start + ones[len(start) :])[:length])
        parsed = weights.parse(model, path)
        assert length - 4 * sum(saved.array.size for saved in parsed.values) in (16, 20)
        parsed.require_whole("Use other weights.")

    return Target(read, seeds, [struct.pack("<f", value) for value in (float("nan"), -1, 0)])


def yolo(folder: pathlib.Path) -> Target:
    """The first byte picks a file of a sound data set, and the rest replaces its content."""
    sound = {
        "labels/train/a.txt": "0 0.5 0.5 0.25 0.5\n1 .1 .1 .9 .1 .9 .9 .1 .9\n",
        "data.yaml": "path: .\ntrain: train.txt\nval: [images/val]\nnames: {0: cat, 1: dog}\n",
        "train.txt": "images/train/a.png\n",
        "classes.txt": "cat\ndog\n",
        "obj.data": "classes = 2\nnames = classes.txt\ntrain = train.txt\n",
        "labels/val/b.txt": "1 0.5 0.5 0.5 0.5\n",
    }
    read = _annotation_reader(folder / "yolo", "yolo", sound)
    seeds = [bytes([index]) + text.encode() for index, text in enumerate(sound.values())]
    seeds.append(b"\x01nc: 2\nkpt_shape: [1, 3]\nnames: &n [cat, dog]\nother: *n\n")
    words = [*"&*!|?-[]{}:,;#\n", "<<: ", "!!binary ", "../", "kpt_shape", "nc", "test", "valid"]
    return Target(read, seeds, [word.encode() for word in words + _NUMBERS])


def csv(folder: pathlib.Path) -> Target:
    """The first byte is unused, and the rest is the table."""
    tables = [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,12,8,cat,1,1,9,7\n",
        'image;label;x;y;w;h;split;difficult\na.png;"cat";1,5;1;4;4;train;1\nb.png;;;;;;val;\n',
        "images/train/a.png,1,1,9,7,cat\nimages/val/b.png,,,,,\n",
        "TRAIN,a.png,cat,0.1,0.1,,,0.9,0.9,,\nVALIDATION,b.png,dog,0.2,0.2,,,0.7,0.9,,\n",
        "path\tname\tx_center\ty_center\tw\th\na.png\tcat\t0.5\t0.5\t0.2\t0.2\n",
    ]
    read = _annotation_reader(folder / "csv", "csv", {"boxes.csv": tables[0]})
    seeds = [b"\0" + table.encode() for table in tables] + [b"\0" + tables[0].encode("utf-16")]
    words = [*',;\t"\r\n%', "sep=;\n", "bbox", "[1, 1, 4, 4]", "rotation", "iscrowd", "../"]
    return Target(read, seeds, [word.encode() for word in words + _NUMBERS])


TARGETS = {
    target.__name__: target
    for target in (config_text, label_maps, records, darknet_weights, yolo, csv)
}


def _annotation_reader(
    root: pathlib.Path, format: str, sound: dict[str, str]
) -> Callable[[bytes], None]:
    from PIL import Image

    from object_detection.data import annotations

    for shade, name in enumerate(["images/train/a.png", "images/val/b.png", *sound]):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name in sound:
            (root / name).write_text(sound[name])
        else:
            Image.new("RGB", (12, 8), (shade, 0, 0)).save(root / name)

    def read(data: bytes) -> None:
        name = list(sound)[int.from_bytes(data[:1], "little") % len(sound)]
        findings = Findings()
        (root / name).write_bytes(data[1:])
        try:
            splits = annotations.read(root, findings=findings, format=format)
        finally:
            (root / name).write_text(sound[name])
        if findings.errors:
            raise findings.errors[0]
        for image in itertools.chain(*splits.values()):
            for top, left, bottom, right in (found.box for found in image.objects):
                assert not image.width or (0 <= top < bottom <= 1 and 0 <= left < right <= 1)

    return read


def _agrees_with_protobuf(text: str, message: Any) -> None:
    # Backslashes in paths, curly quotes and a lone carriage return differ on purpose.
    if text.isascii() and not {"\\", "\r"} & set(text):
        with contextlib.suppress(text_format.ParseError):
            assert str(text_format.Merge(text, type(message)())) == str(message)


def _field_names(descriptor: Any) -> set[str]:
    below = [_field_names(field.message_type) for field in descriptor.fields if field.message_type]
    return set(descriptor.fields_by_name).union(*below)


def _example(image_format: str) -> bytes:
    import tensorflow as tf
    from PIL import Image

    def picture(mode: str, kind: str) -> bytes:
        encoded = io.BytesIO()
        Image.linear_gradient("L").resize((12, 8)).convert(mode).save(encoded, kind)
        return encoded.getvalue()

    lists = {
        "bytes_list": {
            "encoded": [picture("RGB", image_format)],
            "source_id": [b"a"],
            "object/class/text": [b"cat", b"Dog"],
            "object/mask": [picture("L", "PNG")] * 2,
        },
        "int64_list": {"width": [12], "height": [8], "object/class/label": [1, 2]},
        "float_list": {
            **{f"object/bbox/{axis}min": [0.1, 0.5] for axis in "xy"},
            **{f"object/bbox/{axis}max": [0.4, 1.0] for axis in "xy"},
            **{f"object/keypoint/{axis}": [0.2, 0.6] for axis in "xy"},
        },
    }
    features = {
        f"image/{key}": {kind: {"value": values}}
        for kind, by_key in lists.items()
        for key, values in by_key.items()
    }
    return tf.train.Example(features={"feature": features}).SerializeToString(deterministic=True)
