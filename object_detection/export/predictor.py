"""The model that `object_detection.inference` offers."""

from __future__ import annotations

import io
import os

import numpy as np
from PIL import Image

from object_detection.config import files
from object_detection.core.errors import InputError, InputTypeError
from object_detection.data.annotations import pictures
from object_detection.export import folder, loading
from object_detection.export.results import Result


class Model:
    """A detector that is ready to run. `load` makes one.

    Attributes:
        class_names: the name of each class id.
    """

    def __init__(self, loaded: loading.Loaded) -> None:
        self._loaded = loaded
        self.class_names: dict[int, str] = loaded.class_names()

    def detect(
        self,
        image: files.PathLike | np.ndarray | Image.Image,
        threshold: float = 0.5,
        tile: int | None = None,
    ) -> Result:
        """Returns the detections that score `threshold` or more.

        `image` is a path, a PIL image, or an RGB or grey array in 0..255. Files and PIL images
        are first turned upright by their EXIF orientation. `tile` is the side of overlapping
        tiles to detect in: 0 for none, and by default what the model's config says.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"It is {threshold}.", place="threshold", fix="Give a score in 0..1.")
        pixels = _pixels(image)
        found = self._loaded.tiled(tile)(pixels).best_first()
        found = found.take(np.flatnonzero(found.scores >= threshold))
        return Result(pixels, found, self.class_names, self._loaded.keypoint_edges)


def load(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Model:
    """Loads a run folder, an export's folder, or the SavedModel, `.tflite` or `.onnx` file in one.

    A run's `checkpoint` is "best", "last" or a path. The default is the best, or else the last.
    """
    exported = folder.find_model(path)
    return Model(
        loading.open_export(exported, checkpoint)
        if exported
        else loading.open_run(path, checkpoint)
    )


def _pixels(image: files.PathLike | np.ndarray | Image.Image) -> np.ndarray:
    if isinstance(image, str | os.PathLike):
        return pictures.read_upright(io.BytesIO(files.read_bytes(image)), os.fspath(image))
    if isinstance(image, Image.Image):
        return pictures.of_picture(image).rgb()
    array = np.asarray(image)
    if array.dtype.kind not in "uif":
        raise InputTypeError(
            f"A {type(image).__name__} of {array.dtype} is not an image.",
            fix="Pass one path, array or PIL image at a time.",
        )
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        raise InputError(f"The image has the shape {array.shape}.", fix="Pass [height, width, 3].")
    if array.dtype != np.uint8:
        low, high = array.min(), array.max()
        if not 0 <= low <= high <= 255 or (array.dtype.kind == "f" and 0 < high <= 1):
            problem = f"The image's values run from {low:g} to {high:g}."
            raise InputError(problem, fix="Scale them to 0..255.")
        array = array.round().astype(np.uint8)
    return np.array(np.broadcast_to(array[..., :3], (*array.shape[:2], 3)))
