"""Internal: what to use instead of each part of the TF2 Object Detection API that is not here.

Failed imports and `object-detection check script.py` both read this table.
"""

from __future__ import annotations

import fnmatch
import sys
from collections.abc import Callable
from typing import NoReturn

PACKAGE = "object_detection"

# Patterns of names under the package, and the advice. The first that fits wins, and a pattern
# also covers all that is inside what it matches.
ADVICE = {
    "model_main model_tpu_main model_hparams legacy model_lib.create_* model_lib.continuous_eval*"
    " model_lib.populate_experiment builders.graph_rewriter_builder": (
        "This was for TensorFlow 1. Train and evaluate with `object-detection train`,"
        " `model_main_tf2` or `model_lib_v2`."
    ),
    "exporter export_inference_graph export_tflite_ssd_graph* tpu_exporters": (
        "This was for TensorFlow 1. Export with `object-detection export`, `exporter_main_v2` or"
        " `export_tflite_graph_tf2`."
    ),
    "exporter_lib_v2.Detection*Module export_tflite_graph_lib_tf2.*Module": (
        "Use `export_inference_graph` or `export_tflite_model`, or wrap the model from"
        " `model_builder.build` in a `tf.Module` of your own."
    ),
    "meta_architectures.context_rcnn_* meta_architectures.deepmac_* meta_architectures.rfcn_*"
    " core.densepose_ops dataset_tools.context_rcnn dataset_tools.seq_example_util"
    " dataset_tools.create_ava_* data_decoders.tf_sequence_example_decoder"
    " utils.spatial_transform_ops utils.visualization_utils.draw_densepose_*": (
        "Use a model that `object-detection models` lists. DeepMAC, DensePose, Context R-CNN and"
        " R-FCN are not built."
    ),
    "dataset_tools.create_*_tf_record dataset_tools.oid_*": (
        "Make records with `object-detection convert`, or write them with `utils.dataset_util`."
    ),
    "inference.infer_detections": (
        "Use `object-detection predict`, or `inference.load(path).detect(image)`."
    ),
    "metrics.lvis_* metrics.oid_* metrics.calibration_* builders.calibration_builder utils.*vrd_*"
    " metrics.coco_evaluation.CocoPanoptic* utils.object_detection_evaluation.OpenImages*": (
        "Use the COCO, Pascal or Open Images V2 metrics. The others are not built."
    ),
    "metrics.coco_tools metrics.io_utils metrics.offline_eval_map_corloc utils.metrics"
    " utils.per_image_evaluation utils.object_detection_evaluation.* eval_util.*": (
        "Use `object-detection evaluate`, `eval_util.get_evaluators`, or the classes of"
        " `metrics.coco_evaluation` and `utils.object_detection_evaluation` that docs/api.md lists."
    ),
    "core.preprocessor core.preprocessor_cache builders.preprocessor_builder"
    " utils.autoaugment_utils utils.patch_ops inputs.augment_input_data"
    " inputs.transform_input_data": (
        "Set `data_augmentation_options` in the config. `inputs.train_input` gives their result."
    ),
    "core.batcher core.prefetcher core.data_decoder builders.decoder_builder"
    " builders.input_reader_builder": (
        "Read records with `inputs.train_input`, `builders.dataset_builder.build` or"
        " `data_decoders.tf_example_decoder`."
    ),
    "core.box_list core.box_list_ops core.keypoint_ops utils.np_box_list* utils.np_box_mask_list*"
    " utils.np_mask_ops": (
        "Use plain arrays. `utils.np_box_ops` has the area and overlaps of boxes [n, 4]."
    ),
    "core.post_processing builders.post_processing_builder": (
        "Use `model.postprocess`, or `tf.image.combined_non_max_suppression`."
    ),
    "builders.image_resizer_builder": "Use `model.preprocess`, or `tf.image.resize`.",
    "anchor_generators box_coders matchers predictors core.anchor_generator core.box_coder"
    " core.box_predictor core.losses core.matcher core.*_sampler core.target_assigner"
    " core.region_similarity_calculator utils.target_assigner_utils"
    " builders.anchor_generator_builder builders.box_*_builder builders.losses_builder"
    " builders.matcher_builder builders.region_similarity_calculator_builder"
    " builders.target_assigner_builder": (
        "Choose this part in the config. `model.predict` gives the anchors and raw predictions."
    ),
    "models core.freezable_* builders.hyperparams_builder utils.bifpn_utils utils.model_util": (
        "Name a feature extractor's `type` in the config, or add your own as docs/extending.md"
        " shows."
    ),
    "utils.learning_schedules": (
        "Use `builders.optimizer_builder.build`, which also returns the learning rate."
    ),
    "utils.variables_helper.*": (
        "Set `freeze_variables` in the config, or `model.feature_extractor.trainable = False`."
    ),
    "utils.shape_utils utils.static_shape": "Use `tf.shape` and `tensor.shape`.",
    "utils.test_case utils.test_utils meta_architectures.*_test_lib": (
        "Use `tf.test.TestCase` and `object_detection.testing`."
    ),
    "utils.category_util": "Use `utils.label_map_util`.",
    "utils.context_manager utils.json_utils": "Use Python's own `contextlib` and `json`.",
}
# Modules of our own that have such a name, but are internal and do something else.
NAMESAKES = ("builders.preprocessor_builder",)


def advice_for(name: str) -> str | None:
    """For the full name of a module, or of something in one, that is known to be missing."""
    package, _, inner = name.partition(".")
    if package != PACKAGE:
        return None
    for patterns, advice in ADVICE.items():
        for pattern in patterns.split():
            if fnmatch.fnmatchcase(inner, pattern) or fnmatch.fnmatchcase(inner, f"{pattern}.*"):
                return advice
    return None


def attribute_hook(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, whose `AttributeError` carries the advice."""

    def __getattr__(name: str) -> NoReturn:
        advice = None if name.startswith("__") else advice_for(f"{module}.{name}")
        fix = f"\n  Fix: {advice}" if advice else ""
        raise AttributeError(f"module {module!r} has no attribute {name!r}{fix}")

    return __getattr__


class AdvisingFinder:
    """The last of `sys.meta_path`, so it is asked only for modules that no one else has found."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        advice = advice_for(name)
        if advice and not _is_called_by_find_spec():
            # With a `name`, `from package import module` would put its own message in our place.
            raise ModuleNotFoundError(
                f"No module named {name!r}: this library does not offer it.\n  Fix: {advice}"
            )


def _is_called_by_find_spec() -> bool:
    """`importlib.util.find_spec` must get None, unless `python -m` called it."""
    caller = sys._getframe(3)  # Past this function, our `find_spec` and importlib's search.
    if caller.f_globals.get("__name__") != "importlib.util":
        return False
    return caller.f_back is None or caller.f_back.f_globals.get("__name__") != "runpy"


def advise_on_failed_imports() -> None:
    if AdvisingFinder not in sys.meta_path:
        sys.meta_path.append(AdvisingFinder)
