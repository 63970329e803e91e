import importlib
import importlib.util
import pathlib
import pkgutil
import re
import runpy

import pytest

import object_detection
from object_detection.core import not_offered


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("import object_detection.core.box_list", "np_box_ops"),
        ("from object_detection.core import box_list_ops", "np_box_ops"),
        (
            "from object_detection.core.preprocessor import resize_image",
            "data_augmentation_options",
        ),
        ("from object_detection import exporter", "exporter_main_v2"),
        ("from object_detection.models.keras_models import resnet_v1", "extending.md"),
        ("from object_detection.legacy import trainer", "model_lib_v2"),
        ("from object_detection.inference import infer_detections", "object-detection predict"),
        ("from object_detection.dataset_tools import create_pet_tf_record", "convert"),
    ],
)
def test_a_failed_import_says_what_to_use(statement, advice):
    with pytest.raises(ModuleNotFoundError, match=f"(?s)does not offer.*Fix: .*{advice}"):
        exec(statement, {})


def test_running_a_missing_script_says_what_to_use():
    with pytest.raises(ImportError, match="model_main_tf2"):
        runpy.run_module("object_detection.model_main")


def test_asking_whether_a_module_exists_raises_nothing():
    assert importlib.util.find_spec("object_detection.core.box_list") is None
    assert not hasattr(object_detection, "exporter")


@pytest.mark.parametrize("name", ["object_detection.core.nonsense", "json.exporter"])
def test_other_failed_imports_are_as_they_were(name):
    with pytest.raises(ModuleNotFoundError) as caught:
        importlib.import_module(name)
    assert (caught.value.name, str(caught.value)) == (name, f"No module named {name!r}")


def test_a_missing_function_of_a_half_offered_module_says_what_to_use():
    from object_detection import model_lib

    with pytest.raises(AttributeError, match="TensorFlow 1"):
        model_lib.create_estimator_and_inputs()


def test_the_table_covers_no_module_of_ours_but_those_that_it_knows():
    root = pathlib.Path(object_detection.__file__).parent
    packages = [root, *(path.parent for path in root.glob("*/**/__init__.py"))]
    names = [
        ".".join([*package.relative_to(root).parts, module.name])
        for package in packages
        for module in pkgutil.iter_modules([str(package)])
    ]
    covered = {name for name in names if not_offered.advice_for(f"object_detection.{name}")}
    assert covered == {*not_offered.NAMESAKES, "dataset_tools.create_coco_tf_record"}


def test_the_pages_that_the_advice_names_exist():
    pages = set(re.findall(r"docs/\w+\.md", " ".join(not_offered.ADVICE.values())))
    assert pages and all((pathlib.Path(__file__).parents[2] / page).is_file() for page in pages)
