"""From what a user calls a published detector to its files on disk. TensorFlow is not imported.

That is a named model, an id on Hugging Face, a folder in the format of `transformers`, or an
archive of the TF2 Model Zoo or its unpacked folder. A path that exists wins over a name.
"""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import os
import re
import shutil
import tempfile
from pathlib import Path

from object_detection.checkpoints.pretrained import archives, hub, zoo
from object_detection.checkpoints.pretrained.origin import Origin, UnavailableError
from object_detection.config import catalogue, coco_classes, families, published
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.config.families.family import HubModel
from object_detection.config.label_map import LabelMap
from object_detection.core import files, wording
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.findings import Findings
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_HUB_CONFIGS = ("config.json", "preprocessor_config.json")
_HUB_ID = re.compile(r"(?P<owner>\w[\w.-]*)/(?P<name>\w[\w.-]*)(?P<revision>@[\w./-]+)?", re.ASCII)
# What a mistyped path ends in, where a model's name would not.
_FILE_NAME = re.compile(
    r"best|checkpoint|saved_model|.*ckpt.*"
    r"|.*\.(config|index|pb|tflite|onnx|gz|tgz|tar|zip|h5|keras|pt|pth|safetensors|json|record)"
)
_PLACEHOLDER = "PATH_TO_BE_CONFIGURED"
_LIST_THEM = "`object-detection models` lists the names that have weights."


@dataclasses.dataclass(frozen=True)
class Published:
    """A whole detector with its weights."""

    address: str  # What finds these very weights again, as a `fine_tune_checkpoint`.
    origin: Origin
    folder: Path
    hub_model: HubModel | None = None  # None for a TensorFlow checkpoint.

    @property
    def weights(self) -> str:
        """The path to restore from."""
        return str(self.folder / (hub.WEIGHTS if self.hub_model else archives.CHECKPOINT))

    def label_map(self) -> LabelMap | None:
        """Its classes, if they are known."""
        if self.hub_model:
            return coco_classes.label_map(self.hub_model.class_names, self.origin.address)
        own = self.folder / archives.LABEL_MAP
        # In a user's folder, a label map may well be for other data.
        if self.origin.revision and own.exists():
            return label_maps.load(own, Findings())
        model = self._config().model
        keypoints = families.predicts_keypoints(model)
        return coco_classes.of_zoo(families.block(model).num_classes, keypoints)

    def pipeline(self) -> TrainEvalPipelineConfig:
        """Its own config, which names its classes and no other file."""
        pipeline, names = self._config(), self.label_map()
        path = _saved(names, Path(self.address).name.partition("@")[0]) if names else ""
        pipeline.train_config.ClearField("fine_tune_checkpoint")
        for reader in (pipeline.train_input_reader, *pipeline.eval_input_reader):
            reader.label_map_path = path
            del reader.tf_record_input_reader.input_path[:]
        if families.predicts_keypoints(pipeline.model):
            families.set_keypoint_map_path(pipeline.model, path)
        return pipeline

    def model(self) -> catalogue.Model:
        """What `init` fits to data, for these weights to fill."""
        if self.hub_model:
            return self.hub_model.model
        if named := catalogue.named(Path(self.address).name):
            return named
        own = _outline(self._config())
        outlines = {
            model: _outline(model.config())
            for model in catalogue.models()
            if model.weights and model.weights.is_archive
        }
        alike = [model for model, outline in outlines.items() if outline[0] == own[0]]
        if not alike:
            raise InputError(
                "It is none of the models of the TF2 Model Zoo.",
                place=self.address,
                fix="Train with a copy of its own config, and name it in fine_tune_checkpoint.",
            )
        return next((model for model in alike if outlines[model] == own), alike[0])

    def _config(self) -> TrainEvalPipelineConfig:
        if self.hub_model:
            return self.hub_model.model.config()
        return pipelines.load(self.folder / archives.CONFIG, findings=Findings())


def find(name: files.PathLike, download: bool = True) -> Published | None:
    """None if `name` is some other path, such as a run's, or means nothing at all.

    Without `download`, what is not in a cache raises an `UnavailableError`, as it does offline.
    """
    name = os.fspath(name)
    if address := _address_of(name):
        weights = published.BY_ADDRESS.get(address)
        if weights and weights.is_archive:
            folder, origin = zoo.fetch(weights, download)
            return Published(address, origin, folder)
        return _from_hub(address, download)
    if files.is_url(name):
        return None
    path = Path(os.path.abspath(files.native(name)))
    if _is_archive(path):
        folder, origin = zoo.unpacked(str(path))
        return Published(str(path), origin, folder)
    if hub_folder := _hub_folder(path):
        return _from_folder(hub_folder)
    if is_zoo_folder(path):
        return Published(str(path), Origin(str(path)), path)
    refuse_near_miss(name)
    return None


def to_run(name: files.PathLike) -> Published | None:
    """As `find`, but a zoo folder whose config the user has filled in is the user's own model."""
    path = Path(files.native(name))
    if not os.path.isdir(path) or recognises(name):
        return find(name)
    hidden = catalogue.named(os.fspath(name))
    if hidden and hidden.weights and not any(path.rglob(archives.CONFIG)):
        raise InputError(
            "This folder holds no model, and hides the pretrained one of its name.",
            place=os.fspath(name),
            fix=f"Rename the folder, or call the model {hidden.weights.address}.",
        )
    return None


def recognises(name: files.PathLike) -> bool:
    """Whether `name` is meant as a published detector. Nothing is downloaded or unpacked."""
    path = Path(files.native(name))
    return is_name(os.fspath(name)) or bool(
        _is_archive(path) or _hub_folder(path) or (_is_unpacked(path) and _is_unedited(path))
    )


def is_name(name: str) -> bool:
    """Whether it stands for weights to download, and so is no path."""
    return bool(_address_of(name))


def may_be_a_mistyped_path(name: str) -> bool:
    """Whether nothing but its shape says that it is an id on Hugging Face."""
    return is_name(name) and not catalogue.named(name) and "@" not in name


def needs_download(name: str) -> bool:
    try:
        if is_name(name):
            find(name, download=False)
    except InputError as error:  # Whatever uses the model reports any other fault.
        return isinstance(error, UnavailableError)
    return False


def is_zoo_folder(path: Path) -> bool:
    has_its_name = path.name + published.ARCHIVE_SUFFIX in published.BY_ADDRESS
    return _is_unpacked(path) and (has_its_name or _is_unedited(path))


def refuse_near_miss(name: str) -> None:
    """Raises if `name` is no path, but a model without weights, or nearly one that has some."""
    if _exists(name) or Path(name).name != name or is_name(name):
        return
    if catalogue.named(name):
        problem = "No weights are published for this model, so it must be trained first."
        raise UnavailableError(problem, place=name, fix=_LIST_THEM)
    with_weights = [model for model in catalogue.models() if model.weights]
    names = [text for model in with_weights for text in (model.name, model.architecture)]
    if nearest := wording.nearest(name, names, cutoff=0.7):
        fix = f"Did you mean `{nearest}`? {_LIST_THEM}"
        raise UnavailableError("There is no such file, and no such model.", place=name, fix=fix)


def _exists(name: str) -> bool:
    paths = (files.native(name), files.native(f"{name}.index"))
    return files.is_url(name) or any(map(os.path.lexists, paths))


def _address_of(name: str) -> str:
    if _exists(name):
        return ""
    if named := catalogue.named(name):
        return named.weights.address if named.weights else ""
    if not (found := _HUB_ID.fullmatch(name)):
        return ""
    if found["revision"] or name in published.BY_ADDRESS:
        return name
    # A mistyped path should not be sent to Hugging Face.
    is_path = found["owner"] == _PLACEHOLDER or _exists(found["owner"])
    is_file = _FILE_NAME.fullmatch(found["name"]) or files.is_darknet_weights(name)
    return "" if is_path or is_file else name


def _is_archive(path: Path) -> bool:
    return archives.is_archive(path.name) and os.path.isfile(path)


def _is_unpacked(path: Path) -> bool:
    """Our own exports have the same layout, and a description."""
    is_ours = os.path.exists(path / "saved_model.json")
    return os.path.isdir(path) and not is_ours and archives.holds_model(path)


def _is_unedited(path: Path) -> bool:
    """The published configs leave their label map to be filled in."""
    with contextlib.suppress(InputError):  # Whatever needs the config reports its faults.
        pipeline = pipelines.load(path / archives.CONFIG, findings=Findings())
        return pipeline.train_input_reader.label_map_path.startswith(_PLACEHOLDER)
    return False


def _hub_folder(path: Path) -> Path | None:
    """The folder that `path` is, or whose weights it is."""
    folder = path.parent if path.name == hub.WEIGHTS else path
    has = [os.path.isfile(folder / name) for name in (*_HUB_CONFIGS, hub.WEIGHTS)]
    is_run = any(os.path.exists(folder / name) for name in (archives.CHECKPOINT, archives.CONFIG))
    return folder if sum(has) >= 2 and not is_run else None


def _from_folder(folder: Path) -> Published:
    for name in (*_HUB_CONFIGS, hub.WEIGHTS):
        if not (folder / name).is_file():
            raise InputOSError(
                f"It has no {name}.",
                place=str(folder),
                fix="Call `save_pretrained` on both the model and its image processor. Weights must"
                " be one .safetensors file: pickled ones are never read.",
            )
    return Published(str(folder), Origin(str(folder)), folder, _described(folder, str(folder)))


def _from_hub(address: str, download: bool) -> Published:
    """The weights come last, so that a model which we cannot run costs no long download."""
    try:
        config = hub.fetch_file(address, _HUB_CONFIGS[0], download)
        origin, folder = hub.origin_of(address, config), Path(config).parent
        pinned = f"{origin.address}@{origin.revision}"
        hub.fetch_file(pinned, _HUB_CONFIGS[1], download)
        _described(folder, origin.address)
        hub.fetch_file(pinned, hub.WEIGHTS, download)
    except UnavailableError as error:
        is_known = address.partition("@")[0] in published.BY_ADDRESS
        raise UnavailableError(
            error.problem if is_known else f"There is no such file or folder. {error.problem}",
            place=address,
            fix=f"Check the name and the connection. You can also copy its {hub.WEIGHTS} and its"
            " two JSON files into a folder on this machine, and name that.",
        ) from error
    # Read again, because D-FINE keeps two of its settings among its weights.
    return Published(pinned, origin, folder, _described(folder, origin.address))


def _described(folder: Path, place: str) -> HubModel:
    for family in families.FAMILIES.values():
        if family.read_hub_folder and (found := family.read_hub_folder(str(folder))):
            return found
    problem = "The `model_type` in its config.json is not that of a detector which is supported."
    raise InputError(problem, place=place, fix=_LIST_THEM)


def _outline(pipeline: TrainEvalPipelineConfig) -> tuple[object, object]:
    """What tells the zoo's models apart: their kind, and then their input size."""
    block, can = families.block(pipeline.model), families.capabilities(pipeline.model)
    kind = block.feature_extractor.type, can.predicts_masks, can.predicts_keypoints
    return kind, pipelines.input_size(block.image_resizer)


def _saved(names: LabelMap, title: str) -> str:
    """A config names its classes by a file. This one lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="classes_of_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = os.path.join(folder, f"{title}.pbtxt")
    label_maps.save(names, path)
    return path
