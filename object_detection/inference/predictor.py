"""The model that `object_detection.inference` offers."""

from __future__ import annotations

import numpy as np
from PIL import Image

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.pixel_range import PixelRange
from object_detection.inference import export_folder, loading
from object_detection.inference.input_images import ImageReader
from object_detection.inference.results import Result


class Model:
    """A detector that is ready to run. `load` makes one.

    Attributes:
        class_names: the name of each class id.
    """

    def __init__(self, loaded: loading.Loaded) -> None:
        self._loaded = loaded
        self._read = ImageReader(PixelRange.of_model(loaded.pipeline.model))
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

        If that config has a `pixel_range`, it scales images of more than 8 bits, and any array
        that is not uint8.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"It is {threshold}.", place="threshold", fix="Give a score in 0..1.")
        pixels = self._read(image)
        found = self._loaded.tiled(tile)(pixels).best_first()
        found = found.take(np.flatnonzero(found.scores >= threshold))
        return Result(pixels, found, self.class_names, self._loaded.keypoint_edges)


def load(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Model:
    """Loads a run folder, an export's folder, or the SavedModel, `.tflite` or `.onnx` file in one.

    A run's `checkpoint` is "best", "last" or a path. The default is the best, or else the last.
    """
    exported = export_folder.find_model(path)
    return Model(
        loading.open_export(exported, checkpoint)
        if exported
        else loading.open_run(path, checkpoint)
    )


def report_totals(model: Model) -> None:
    """Logs how many images had content that was not read, or that lost its contrast."""
    model._read.report_totals()
