"""Walks the established public names: each keeps its signature and gives a real result."""

import contextlib
import functools
import importlib
import inspect
import io
import pathlib
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection import inputs, model_lib_v2, testing
from object_detection.builders import model_builder, optimizer_builder
from object_detection.protos import train_pb2
from object_detection.utils import config_util, label_map_util

MAP_50 = "DetectionBoxes_Precision/mAP@.50IOU"
RED = [255, 0, 0]
CATEGORIES = [
    {"id": 1, "name": "triangle"},
    {"id": 2, "name": "circle"},
    {"id": 3, "name": "square"},
]
BOXES = np.array([[0.0, 0, 2, 2], [1, 1, 3, 5]], np.float32)


class Project:
    """A tiny project on disk, trained for two steps."""

    def __init__(self, folder):
        self.folder = folder
        self.pipeline = testing.tiny_pipeline(folder)
        self.pipeline.train_config.num_steps = 2
        config_util.save_pipeline_config(self.pipeline, str(folder))
        self.config, self.run = str(folder / "pipeline.config"), str(folder / "run")
        self.label_map = self.pipeline.train_input_reader.label_map_path

    def path(self, name, text=None):
        if text is not None:
            (self.folder / name).write_text(text)
        return str(self.folder / name)

    def configs(self):
        return config_util.get_configs_from_pipeline_file(self.config)

    def sections(self, kind):
        configs = self.configs()
        return configs[f"{kind}_config"], configs[f"{kind}_input_config"], configs["model"]

    @functools.cached_property
    def trained(self):
        model_lib_v2.train_loop(self.config, self.run)
        return self.run

    @functools.cached_property
    def model(self):
        return model_builder.build(self.pipeline.model, is_training=False)

    @functools.cached_property
    def record(self):
        path = self.pipeline.train_input_reader.tf_record_input_reader.input_path[0]
        return next(iter(tf.data.TFRecordDataset(path))).numpy()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("public"))


def saved(folder, key):
    return tf.train.load_checkpoint(folder).get_tensor(f"{key}/.ATTRIBUTES/VARIABLE_VALUE")


def evaluated(f, p):
    f(p.config, model_dir=p.trained, checkpoint_dir=p.trained, timeout=0)
    (events,) = pathlib.Path(p.run, "eval").glob("events*")
    records = tf.compat.v1.train.summary_iterator(str(events))
    return [event.step for event in records for value in event.summary.value if value.tag == MAP_50]


def stepped(f, p):
    model = model_builder.build(p.pipeline.model, is_training=True)
    features, labels = next(iter(inputs.train_input(*p.sections("train"))))
    optimizer, _ = optimizer_builder.build(p.pipeline.train_config.optimizer, tf.Variable(0))
    before = model.trainable_variables[0].numpy()
    losses = f(model, features, labels, True, optimizer, 0)
    return len(losses), (before != model.trainable_variables[0].numpy()).any()


def fine_tuned(f, p):
    f(p.model, f"{p.trained}/ckpt-2", "full", train_pb2.CheckpointVersion.V2, False, None, True)
    key = "model/_feature_extractor/classification_backbone/layer_with_weights-0/kernel"
    return np.array_equal(p.model.variables[0], saved(p.run, key))


def exported(f, p):
    f("image_tensor", p.pipeline, p.trained, p.path("export"))
    loaded = tf.saved_model.load(p.path("export/saved_model"))
    return loaded(tf.zeros([1, 9, 9, 3], tf.uint8))["detection_boxes"].shape


def exported_for_tflite(f, p):
    f(p.pipeline, p.trained, p.path("tflite"), 7, False)
    signature = tf.saved_model.load(p.path("tflite/saved_model")).signatures["serving_default"]
    return sorted(signature.structured_outputs)


def image_shape(dataset):
    return next(iter(dataset))[0]["image"].shape


def cleared(f, p):
    f(p.path("tuned.config", 'train_config { fine_tune_checkpoint: "a" }'), p.path("clear.config"))
    return config_util.get_configs_from_pipeline_file(p.path("clear.config"))[
        "train_config"
    ].fine_tune_checkpoint


def typed(f, _):
    config = train_pb2.TrainConfig(from_detection_checkpoint=True)
    f(config)
    return config.fine_tune_checkpoint_type


def sharded(f, p):
    with contextlib.ExitStack() as stack:
        f(stack, p.path("shard"), 2)
    return sorted(path.name for path in p.folder.glob("shard*"))


def painted(*args, at, array=False, **keywords):
    """The colour at a pixel after drawing on a black 20x20 image."""

    def check(f, _):
        image = np.zeros((20, 20, 3), np.uint8) if array else Image.new("RGB", (20, 20))
        f(image, *args, **keywords)
        return np.asarray(image)[at].tolist()

    return check


def scored(tag, masks=False):
    """The tag's value when one of two objects is found."""

    def check(f, _):
        evaluator = f(CATEGORIES[:1])
        boxes = np.array([[0, 0, 4, 4], [5, 5, 9, 9]], np.float32)
        shapes = np.zeros((2, 10, 10), np.uint8)
        shapes[0, :4, :4] = shapes[1, 5:9, 5:9] = 1
        truth = {"groundtruth_boxes": boxes, "groundtruth_classes": np.array([1, 1])}
        found = {"detection_boxes": boxes[:1], "detection_classes": np.array([1])}
        found["detection_scores"] = np.array([0.9], np.float32)
        if masks:
            truth["groundtruth_instance_masks"], found["detection_masks"] = shapes, shapes[:1]
        evaluator.add_single_ground_truth_image_info("a", truth)
        evaluator.add_single_detected_image_info("a", found)
        return round(evaluator.evaluate()[tag], 1)

    return check


def parsed(f, p):
    example = tf.train.Example.FromString(p.record)
    for name in ("bbox/ymin", "bbox/xmin", "bbox/ymax", "bbox/xmax", "score"):
        example.features.feature[f"image/detection/{name}"].float_list.value.append(0.5)
    example.features.feature["image/detection/label"].int64_list.value.append(2)
    return f().parse(example)["detection_classes"].tolist()


def loaded_map(p):
    return label_map_util.load_labelmap(p.label_map)


_INPUT = "{0}_config, {0}_input_config, model_config"
_DIRECT = ", model=None, params=None, input_context=None"
_BOX = (
    "image, ymin, xmin, ymax, xmax, color='red', thickness=4, display_str_list=(),"
    " use_normalized_coordinates=True"
)
_BOXES = "image, boxes, color='red', thickness=4, display_str_list_list=()"
_POINTS = (
    "image, keypoints, keypoint_scores=None, min_score_thresh=0.5, color='red', radius=2,"
    " use_normalized_coordinates=True, keypoint_edges=None, keypoint_edge_color='green',"
    " keypoint_edge_width=2"
)
FRAME = np.array([[0.25, 0.25, 0.75, 0.75]])
INDEX = {category["id"]: category for category in CATEGORIES}

# Name: the signature (or its start, if it ends in "..."), a use of it, and that use's result.
NAMES = {
    "model_lib_v2.train_loop": (
        "pipeline_config_path, model_dir, config_override=None, train_steps=None, use_tpu=False,"
        " save_final_config=False, checkpoint_every_n=1000, checkpoint_max_to_keep=7,"
        " record_summaries=True, performance_summary_exporter=None, num_steps_per_iteration=100...",
        lambda f, p: saved(p.trained, "step"),
        2,
    ),
    "model_lib_v2.eval_continuously": (
        "pipeline_config_path, config_override=None, train_steps=None,"
        " sample_1_of_n_eval_examples=1, sample_1_of_n_eval_on_train_examples=1, use_tpu=False,"
        " override_eval_num_epochs=True, postprocess_on_cpu=False, model_dir=None,"
        " checkpoint_dir=None, wait_interval=180, timeout=3600, eval_index=0,"
        " save_final_config=False, **kwargs",
        evaluated,
        [2],
    ),
    "model_lib_v2.eager_eval_loop": (
        "detection_model, configs, eval_dataset, use_tpu=False, postprocess_on_cpu=False,"
        " global_step=None",
        lambda f, p: len(f(p.model, p.configs(), inputs.eval_input(*p.sections("eval")))),
        12 + 4,
    ),
    "model_lib_v2.eager_train_step": (
        "detection_model, features, labels, unpad_groundtruth_tensors, optimizer, training_step,"
        " add_regularization_loss=True, clip_gradients_value=None, num_replicas=1.0",
        stepped,
        (4, True),
    ),
    "model_lib_v2.load_fine_tune_checkpoint": (
        "model, checkpoint_path, checkpoint_type, checkpoint_version, run_model_on_dummy_input,"
        " input_dataset, unpad_groundtruth_tensors",
        fine_tuned,
        True,
    ),
    "model_lib_v2.MODEL_BUILD_UTIL_MAP": (
        None,
        lambda f, p: (len(f), f["detection_model_fn_base"]),
        (7, model_builder.build),
    ),
    "exporter_lib_v2.INPUT_BUILDER_UTIL_MAP": (
        None,
        lambda f, p: f,
        {"model_build": model_builder.build},
    ),
    "exporter_lib_v2.export_inference_graph": (
        "input_type, pipeline_config, trained_checkpoint_dir, output_directory,"
        " use_side_inputs=False, side_input_shapes='', side_input_types='', side_input_names='',"
        " *, overwrite=False, config_path=''",
        exported,
        (1, 10, 4),
    ),
    "export_tflite_graph_lib_tf2.export_tflite_model": (
        "pipeline_config, trained_checkpoint_dir, output_directory, max_detections,"
        " use_regular_nms, include_keypoints=False, label_map_path='', *, overwrite=False",
        exported_for_tflite,
        ["output_0", "output_1", "output_2", "output_3"],
    ),
    "builders.optimizer_builder.build": (
        "config, global_step=None",
        lambda f, p: float(f(p.pipeline.train_config.optimizer)[1][0]),
        pytest.approx(0.01),
    ),
    "builders.model_builder.build": (
        "model_config, is_training, add_summaries=True...",
        lambda f, p: p.model.num_classes,
        3,
    ),
    "builders.dataset_builder.build": (
        "input_reader_config, batch_size=None, transform_input_data_fn=None, input_context=None...",
        lambda f, p: next(iter(f(p.pipeline.train_input_reader)))["image"].shape,
        (64, 64, 3),
    ),
    "data_decoders.tf_example_decoder.TfExampleDecoder": (
        "load_instance_masks=False...",
        lambda f, p: f().decode(p.record)["image"].shape,
        (64, 64, 3),
    ),
    "meta_architectures.ssd_meta_arch.SSDMetaArch": (
        None,
        lambda f, p: isinstance(p.model, f),
        True,
    ),
    "meta_architectures.faster_rcnn_meta_arch.FasterRCNNMetaArch": (
        None,
        lambda f, p: isinstance(
            model_builder.build(testing.tiny_model_config("faster_rcnn"), False), f
        ),
        True,
    ),
    "meta_architectures.center_net_meta_arch.CenterNetMetaArch": (
        None,
        lambda f, p: isinstance(
            model_builder.build(testing.tiny_model_config("center_net"), False), f
        ),
        True,
    ),
    "core.model.DetectionModel": (
        "num_classes",
        lambda f, p: sorted(f.__abstractmethods__),
        [
            "loss",
            "postprocess",
            "predict",
            "preprocess",
            "regularization_losses",
            "restore_from_objects",
            "restore_map",
            "updates",
        ],
    ),
    "inputs.HASH_KEY": (None, lambda f, p: f, "hash"),
    "inputs.create_train_input_fn": (
        _INPUT.format("train"),
        lambda f, p: image_shape(f(*p.sections("train"))({"batch_size": 2})),
        (2, 64, 64, 3),
    ),
    "inputs.create_eval_input_fn": (
        _INPUT.format("eval"),
        lambda f, p: image_shape(f(*p.sections("eval"))()),
        (1, 64, 64, 3),
    ),
    "inputs.train_input": (
        _INPUT.format("train") + _DIRECT,
        lambda f, p: image_shape(f(*p.sections("train"))),
        (4, 64, 64, 3),
    ),
    "inputs.eval_input": (
        _INPUT.format("eval") + _DIRECT,
        lambda f, p: len(list(f(*p.sections("eval")))),
        5,
    ),
    **{
        f"utils.config_util.{name}": row
        for name, row in {
            "get_configs_from_pipeline_file": (
                "pipeline_config_path, config_override=None",
                lambda f, p: f(p.config)["train_config"].batch_size,
                4,
            ),
            "create_configs_from_pipeline_proto": (
                "pipeline_config",
                lambda f, p: f(p.pipeline) == p.configs(),
                True,
            ),
            "create_pipeline_proto_from_configs": (
                "configs",
                lambda f, p: f(p.configs()) == p.pipeline,
                True,
            ),
            "save_pipeline_config": (
                "pipeline_config, directory",
                lambda f, p: "batch_size: 4" in pathlib.Path(p.config).read_text(),
                True,
            ),
            "clear_fine_tune_checkpoint": (
                "pipeline_config_path, new_pipeline_config_path",
                cleared,
                "",
            ),
            "get_configs_from_multiple_files": (
                "model_config_path='', train_config_path='', train_input_config_path='',"
                " eval_config_path='', eval_input_config_path='', graph_rewriter_config_path=''",
                lambda f, p: (
                    f(train_config_path=p.path("train.config", "batch_size: 9"))[
                        "train_config"
                    ].batch_size
                ),
                9,
            ),
            "get_number_of_classes": ("model_config", lambda f, p: f(p.pipeline.model), 3),
            "get_image_resizer_config": (
                "model_config",
                lambda f, p: f(p.pipeline.model).fixed_shape_resizer.width,
                64,
            ),
            "get_spatial_image_size": (
                "image_resizer_config",
                lambda f, p: f(p.pipeline.model.ssd.image_resizer),
                [64, 64],
            ),
            "get_optimizer_type": (
                "train_config",
                lambda f, p: f(p.pipeline.train_config),
                "adam_optimizer",
            ),
            "get_learning_rate_type": (
                "optimizer_config",
                lambda f, p: f(p.pipeline.train_config.optimizer.adam_optimizer),
                "constant_learning_rate",
            ),
            "update_fine_tune_checkpoint_type": ("train_config", typed, "detection"),
            "merge_external_params_with_configs": (
                "configs, hparams=None, kwargs_dict=None",
                lambda f, p: (
                    f(p.configs(), kwargs_dict={"train_steps": 7})["train_config"].num_steps
                ),
                7,
            ),
        }.items()
    },
    **{
        f"utils.label_map_util.{name}": row
        for name, row in {
            "load_labelmap": ("path", lambda f, p: f(p.label_map).item[1].name, "circle"),
            "get_label_map_dict": (
                "label_map_path_or_proto, use_display_name=False,"
                " fill_in_gaps_and_background=False",
                lambda f, p: f(p.label_map),
                {"triangle": 1, "circle": 2, "square": 3},
            ),
            "convert_label_map_to_categories": (
                "label_map, max_num_classes, use_display_name=True",
                lambda f, p: f(loaded_map(p), 2),
                CATEGORIES[:2],
            ),
            "create_categories_from_labelmap": (
                "label_map_path, use_display_name=True",
                lambda f, p: f(p.label_map),
                CATEGORIES,
            ),
            "create_category_index_from_labelmap": (
                "label_map_path, use_display_name=True",
                lambda f, p: f(p.label_map),
                INDEX,
            ),
            "create_category_index": ("categories", lambda f, p: f(CATEGORIES), INDEX),
            "get_max_label_map_index": ("label_map", lambda f, p: f(loaded_map(p)), 3),
            "create_class_agnostic_category_index": (
                "",
                lambda f, p: f(),
                {1: {"id": 1, "name": "object"}},
            ),
        }.items()
    },
    **{
        f"utils.dataset_util.{kind}{suffix}_feature": (
            "value",
            lambda f, p, kind=kind, given=given: list(getattr(f(given), f"{kind}_list").value),
            [value],
        )
        for kind, value in {"int64": 3, "float": 0.5, "bytes": b"a"}.items()
        for suffix, given in {"": value, "_list": [value]}.items()
    },
    "utils.dataset_util.read_examples_list": (
        "path",
        lambda f, p: f(p.path("list.txt", "a 1\nb -1\n")),
        ["a", "b"],
    ),
    "utils.dataset_util.recursive_parse_xml_to_dict": (
        "xml",
        lambda f, p: f(ElementTree.fromstring("<a><object><b>1</b></object></a>")),
        {"a": {"object": [{"b": "1"}]}},
    ),
    "dataset_tools.tf_record_creation_util.open_sharded_output_tfrecords": (
        "exit_stack, base_path, num_shards",
        sharded,
        ["shard-00000-of-00002", "shard-00001-of-00002"],
    ),
    **{
        f"utils.visualization_utils.{name}": row
        for name, row in {
            "visualize_boxes_and_labels_on_image_array": (
                "image, boxes, classes, scores, category_index, instance_masks=None,"
                " instance_boundaries=None, keypoints=None, keypoint_scores=None,"
                " keypoint_edges=None, track_ids=None, use_normalized_coordinates=False,"
                " max_boxes_to_draw=20, min_score_thresh=0.5, agnostic_mode=False,"
                " line_thickness=4, mask_alpha=0.4, groundtruth_box_visualization_color='black',"
                " skip_boxes=False, skip_scores=False, skip_labels=False, skip_track_ids=False",
                painted(
                    FRAME * 20,
                    [2],
                    [0.9],
                    INDEX,
                    skip_scores=True,
                    skip_labels=True,
                    at=(10, 5),
                    array=True,
                ),
                [0, 255, 255],
            ),
            "draw_bounding_box_on_image": (_BOX, painted(*FRAME[0], at=(10, 5)), RED),
            "draw_bounding_box_on_image_array": (
                _BOX,
                painted(*FRAME[0], at=(10, 5), array=True),
                RED,
            ),
            "draw_bounding_boxes_on_image": (_BOXES, painted(FRAME, at=(10, 5)), RED),
            "draw_bounding_boxes_on_image_array": (
                _BOXES,
                painted(FRAME, at=(10, 5), array=True),
                RED,
            ),
            "draw_keypoints_on_image": (_POINTS, painted([[0.5, 0.25]], at=(10, 5)), RED),
            "draw_keypoints_on_image_array": (
                _POINTS,
                painted([[0.5, 0.25]], at=(10, 5), array=True),
                RED,
            ),
            "draw_mask_on_image_array": (
                "image, mask, color='red', alpha=0.4",
                painted(np.ones((20, 20), np.uint8), at=(0, 0), array=True),
                [102, 0, 0],
            ),
            "save_image_array_as_png": (
                "image, output_path",
                lambda f, p: (
                    f(np.zeros((2, 3, 3), np.uint8), p.path("a.png"))
                    or Image.open(p.path("a.png")).size
                ),
                (3, 2),
            ),
            "encode_image_array_as_png_str": (
                "image",
                lambda f, p: Image.open(io.BytesIO(f(np.zeros((2, 3, 3), np.uint8)))).size,
                (3, 2),
            ),
            "STANDARD_COLORS": (None, lambda f, p: (len(f), f[1]), (126, "Chartreuse")),
        }.items()
    },
    "utils.ops.reframe_box_masks_to_image_masks": (
        "box_masks, boxes, image_height, image_width, resize_method='bilinear'",
        lambda f, p: (
            f(tf.ones([1, 2, 2]), tf.constant([[0, 0, 1, 0.5]]), 2, 4)[0, 0].numpy().tolist()
        ),
        [1, 1, 0, 0],
    ),
    "utils.tf_version.is_tf1": ("", lambda f, p: f(), False),
    "utils.tf_version.is_tf2": ("", lambda f, p: f(), True),
    "core.standard_fields.InputDataFields": (
        None,
        lambda f, p: f.groundtruth_boxes,
        "groundtruth_boxes",
    ),
    "core.standard_fields.DetectionResultFields": (
        None,
        lambda f, p: f.detection_offsets,
        "detection_temporal_offsets",
    ),
    "core.standard_fields.BoxListFields": (None, lambda f, p: f.masks, "masks"),
    "core.standard_fields.PredictionFields": (None, lambda f, p: f.anchors, "anchors"),
    "core.standard_fields.TfExampleFields": (
        None,
        lambda f, p: f.object_bbox_ymin,
        "image/object/bbox/ymin",
    ),
    "utils.np_box_ops.area": ("boxes", lambda f, p: f(BOXES).tolist(), [4, 8]),
    "utils.np_box_ops.intersection": (
        "boxes1, boxes2",
        lambda f, p: f(BOXES, BOXES).tolist(),
        [[4, 1], [1, 8]],
    ),
    "utils.np_box_ops.iou": (
        "boxes1, boxes2",
        lambda f, p: f(BOXES, BOXES)[0, 1],
        pytest.approx(1 / 11),
    ),
    "utils.np_box_ops.ioa": (
        "boxes1, boxes2",
        lambda f, p: f(BOXES, BOXES)[0, 1],
        pytest.approx(1 / 8),
    ),
    "metrics.tf_example_parser.TfExampleDetectionAndGTParser": ("", parsed, [2]),
    **{
        f"utils.object_detection_evaluation.{weighted}Pascal{name}Evaluator": (
            "categories...",
            scored(f"{weighted}Pascal{kind}_Precision/mAP@0.5IOU", kind == "Masks"),
            0.5,
        )
        for weighted in ("", "Weighted")
        for name, kind in {"Detection": "Boxes", "InstanceSegmentation": "Masks"}.items()
    },
    "metrics.coco_evaluation.CocoDetectionEvaluator": ("categories...", scored(MAP_50), 0.5),
    "metrics.coco_evaluation.CocoMaskEvaluator": (
        "categories...",
        scored("DetectionMasks_Precision/mAP", masks=True),
        0.5,
    ),
    "protos.input_reader_pb2.PNG_MASKS": (None, lambda f, p: f, 2),
    "protos.string_int_label_map_pb2.StringIntLabelMap": (
        None,
        lambda f, p: f.DESCRIPTOR.full_name,
        "object_detection.protos.StringIntLabelMap",
    ),
}


def signature_of(function):
    is_class = isinstance(function, type) and function.__init__ is not object.__init__
    parameters = inspect.signature(function.__init__ if is_class else function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))[1:-1]


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name(name, project):
    signature, use, result = NAMES[name]
    module, _, attribute = name.rpartition(".")
    value = getattr(importlib.import_module(f"object_detection.{module}"), attribute)
    if signature is not None:
        actual = signature_of(value)
        assert (
            actual.startswith(signature[:-3]) if signature.endswith("...") else actual == signature
        )
    assert use(value, project) == result


def test_every_public_name_is_in_the_docs():
    page = (pathlib.Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    assert [name for name in NAMES if f"`{name.rpartition('.')[2]}`" not in page] == []
