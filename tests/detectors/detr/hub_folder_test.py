"""Folders in the format of `transformers`: their settings, classes and tensors."""

import json
import re

import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.config import catalogue, schema
from object_detection.config.families import detr
from object_detection.core.errors import InputError
from object_detection.protos import image_resizer_pb2


@pytest.fixture
def folder(recording, recorded, tmp_path):
    """Writes a recorded case, with other values for some dotted paths of its files."""

    def write(name, **changes):
        case = recorded(name)
        for path, value in changes.items():
            *parents, last = path.split(".")
            block = case
            for parent in parents:
                block = block[parent]
            block[last] = value
        return recording.write_folder(case, tmp_path)

    return write


def read(folder):
    return detr.FAMILY.read_hub_folder(str(folder))


def block_of(folder):
    return read(folder).model.config().model.detr


def built(block):
    config = catalogue.find("detr_resnet50").config().model
    config.detr.CopyFrom(block)
    return adapters.detector_of(model_builder.build(config, is_training=False))


def values(detector, folder, sources=None):
    pairs = detector.read_hub_weights(str(folder / "model.safetensors"), sources)
    assert len(pairs) == len(detector.variables)
    return {variable.name.removesuffix(":0"): value for variable, value in pairs}


def rewrite_tensors(folder, change):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(change(safetensors.numpy.load_file(path)), path)


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("detr", "config.a_setting_of_tomorrow", 1),
        ("detr", "config.architectures", ["DetrForSegmentation"]),
        ("detr", "config.position_embedding_type", "learned"),
        ("detr", "config.activation_function", "tanh"),
        ("detr", "config.d_model", "wide"),
        ("detr", "config.id2label", {"1": "cat"}),
        ("detr", "config.backbone_config.downsample_in_bottleneck", True),
        ("detr", "config.backbone_config.model_type", "swin"),
        ("detr", "preprocessor_config.resample", 3),
        ("detr", "preprocessor_config.do_flip", True),
        ("detr", "preprocessor_config.pad_size", {"height": 150, "width": 200}),
        ("d_fine", "config.decoder_method", "discrete"),
        ("d_fine", "config.eval_idx", 0),
        ("d_fine", "config.decoder_n_points", [1, 2]),
        ("d_fine", "config.backbone_config.stage_kernel_size", [3, 3, 3, 3]),
        ("d_fine", "preprocessor_config.size", {"shortest_edge": 96, "longest_edge": 128}),
        ("rf_detr", "config.backbone_config.use_swiglu_ffn", True),
        ("rf_detr", "config.backbone_config.a_setting_of_tomorrow", 1),
        ("rf_detr", "preprocessor_config.size", {"height": 64, "width": 96}),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(folder, name, path, value):
    file, _, key = path.partition(".")
    with pytest.raises(InputError, match=rf"{file}\.json: .*`{re.escape(key)}`"):
        read(folder(name, **{path: value}))


def test_no_value_of_any_setting_gives_another_error_than_ours(recorded, tmp_path):
    """A seeded sample of hostile values, each in one place."""
    random, odd = np.random.default_rng(0), [None, -1, 0, 1e99, 0.5, "x", [], [[]], {"a": 1}, True]
    for name in ["detr", "d_fine", "rf_detr"] * 60:
        case = recorded(name)
        blocks = case["config"], case["config"]["backbone_config"], case["preprocessor_config"]
        block = blocks[random.integers(3)]
        block[random.choice(list(block))] = odd[random.integers(len(odd))]
        for file in "config", "preprocessor_config":
            (tmp_path / f"{file}.json").write_text(json.dumps(case[file]))
        try:
            found = read(tmp_path)
        except InputError as error:
            assert error.place.startswith(str(tmp_path)) and error.fix
        else:
            assert found is None or found.model.config().model.detr.num_classes > 0


def test_another_kind_of_model_is_left_to_other_families(folder):
    assert read(folder("detr", **{"config.model_type": "yolos"})) is None


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["N/A", "person", "N/A", "car"], {1: "person", 3: "car"}),
        (["cat", "dog", "cat"], {1: "cat", 2: "dog", 3: "cat (2)"}),
    ],
)
def test_classes_get_ids_from_one_and_coco_keeps_its_own(folder, labels, names):
    found = read(folder("detr", **{"config.id2label": dict(enumerate(labels))}))
    assert found.class_names == names
    assert found.model.config().model.detr.num_classes == len(labels)


def test_the_oldest_files_name_their_backbone_and_size_in_short(tmp_path):
    config = {"model_type": "detr", "backbone": "resnet101", "dilation": True}
    preprocessing = {"feature_extractor_type": "DetrFeatureExtractor", "size": 600, "max_size": 900}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    block = block_of(tmp_path)
    sizes, resizer = block.feature_extractor.resnet, block.image_resizer.keep_aspect_ratio_resizer
    assert (sizes.stage_blocks, sizes.dilated) == ([3, 4, 23, 3], True)
    assert (resizer.min_dimension, resizer.max_dimension) == (600, 900)
    assert list(block.feature_extractor.channel_means) == pytest.approx([123.675, 116.28, 103.53])


def test_rf_detr_takes_the_image_processor_that_its_converter_saves(folder):
    saved = {"image_processor_type": "DetrImageProcessor", "use_fast": True}
    written = folder("rf_detr", **{f"preprocessor_config.{k}": v for k, v in saved.items()})
    resizer = block_of(written).image_resizer.fixed_shape_resizer
    assert (resizer.height, resizer.resize_method) == (80, image_resizer_pb2.ANTIALIASED_BILINEAR)


def test_a_named_model_has_the_settings_of_its_converter(tmp_path):
    """Those of D-FINE nano, whose channels are rounded twice."""
    config = {
        "model_type": "d_fine", "backbone_config": {"out_indices": [3, 4]}, "num_feature_levels": 2,
        "encoder_hidden_dim": 128, "encoder_ffn_dim": 512, "encode_proj_layers": [1],
        "hidden_expansion": 0.34, "depth_mult": 0.5, "d_model": 128, "decoder_ffn_dim": 512,
        "decoder_layers": 3, "decoder_n_points": [6, 6], "num_labels": 80,
    }  # fmt: skip
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "preprocessor_config.json").write_text("{}")

    def settings(block):
        block.ClearField("feature_extractor")
        own = (s for s in schema.settings(block) if not (s.is_default or s.field.message_type))
        return {setting.path: setting.value for setting in own}

    assert settings(block_of(tmp_path)) == settings(
        catalogue.find("dfine_nano").config().model.detr
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t | {"extra.weight": np.ones(2, np.float32)}, r"Not read: 1 \(extra.weight"),
        (
            lambda t: {k: x for k, x in t.items() if k != "class_embed.bias"},
            r"Missing: 1 \(class_e",
        ),
        (lambda t: t | {"model.class_embed.bias": np.ones(5, np.float32)}, "under two names"),
        (lambda t: t | {"query_feat.weight": t["query_feat.weight"][1:]}, "Wrong shape: 1"),
        (lambda t: t | {"class_embed.bias": np.ones(7, np.float32)}, r"is \[7\] for 5 labels"),
        (lambda t: t | {"class_embed.bias": np.ones(5, np.int8)}, "the type I8"),
    ],
)
def test_tensors_that_do_not_fit_are_named(folder, change, words):
    written = folder("rf_detr")
    rewrite_tensors(written, change)
    with pytest.raises(InputError, match=words):
        values(built(block_of(written)), written)


@pytest.mark.parametrize(
    ("name", "half"), [("detr", tf.float16), ("d_fine", tf.bfloat16), ("rf_detr", tf.bfloat16)]
)
def test_the_newer_names_and_half_precision_give_the_same_values(folder, recorded, name, half):
    written, newer = folder(name), recorded(name)["newer_keys"]
    detector = built(block_of(written))
    expected = values(detector, written)

    def respelled(tensors):
        for key, (source, part) in newer.items():
            whole = tensors[source].astype(half.as_numpy_dtype)
            yield key, whole if part is None else np.split(whole, 3)[part]

    rewrite_tensors(written, lambda tensors: dict(respelled(tensors)))
    for key, value in values(detector, written).items():
        np.testing.assert_allclose(value, expected[key], rtol=0.01, atol=1e-7, err_msg=key)


@pytest.mark.parametrize("name", ["detr", "d_fine", "rf_detr"])
def test_a_class_keeps_its_rows_under_another_id(folder, name):
    written = folder(name)
    block = block_of(written)
    old = values(built(block), written)
    block.num_classes = 2
    new = values(built(block), written, sources={2: 4})
    lead = int(name == "detr")
    for key, value in new.items():
        if key.startswith("ClassHeads"):
            np.testing.assert_array_equal(value[..., lead + 1], old[key][..., lead + 3])
            np.testing.assert_array_equal(value[..., :lead], old[key][..., :lead])
            # A new class is a hundredth as likely as "no object", or else the mean of the old.
            rarer = old[key][..., 0] + np.log(0.01) * key.endswith("bias")
            start = rarer if lead else old[key].mean(axis=-1)
            np.testing.assert_allclose(value[..., lead], start, atol=0.01)
        else:
            np.testing.assert_array_equal(value, old[key])


def test_of_d_fines_untied_heads_the_decoders_are_read(folder):
    written = folder("d_fine")
    copies = {"class_embed.2.bias": 1, "model.decoder.class_embed.2.bias": 2}
    rewrite_tensors(written, lambda t: t | {k: np.float32([x] * 5) for k, x in copies.items()})
    found = values(built(block_of(written)), written)
    assert found["ClassHeads/decoder/2/bias"].tolist() == [2] * 5


def test_a_model_with_one_group_of_queries_takes_the_first(folder):
    written = folder("rf_detr")
    block = block_of(written)
    whole = values(built(block), written)
    block.rf_detr.query_groups = 1
    for key, value in values(built(block), written).items():
        np.testing.assert_array_equal(value, whole[key][: len(value)])


def test_the_spacing_of_the_bins_is_that_of_the_weights(folder):
    written = folder("d_fine")
    stated = block_of(written)
    rewrite_tensors(written, lambda tensors: tensors | {"model.decoder.reg_scale": np.float32([8])})
    assert (stated.d_fine.bin_scale, block_of(written).d_fine.bin_scale) == (4, 8)
    with pytest.raises(InputError, match=r"(?s)d_fine\.bin_scale.*Set it to 8"):
        values(built(stated), written)
