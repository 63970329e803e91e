"""`object_detection.export` and `object_detection.load`."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from object_detection.api.evaluating import named_data, optional_path, require_keywords
from object_detection.cli import startup
from object_detection.config import overrides
from object_detection.core.files import PathLike
from object_detection.core.progress import progress

if TYPE_CHECKING:
    from object_detection.inference import Model
    from object_detection.inference.export_folder import Description


@dataclasses.dataclass(frozen=True)
class Export:
    """A checked export. It stands for its model wherever a path is taken.

    Attributes:
        path: the exported file, or the SavedModel's folder.
        bytes: its size.
        agreement: the share of the checkpoint's detections that it finds again.
        latency_ms: its time for an image on this machine.
        description: all that the JSON file beside it holds.
    """

    path: str
    bytes: int
    agreement: float
    latency_ms: float
    description: Description = dataclasses.field(repr=False)

    def __fspath__(self) -> str:
        return self.path


def export(
    model: PathLike,
    out: PathLike,
    format: str = "saved_model",
    *,
    checkpoint: PathLike | None = None,
    data: PathLike | None = None,
    split: str | None = None,
    data_format: str | None = None,
    input_type: str | None = None,
    max_detections: int | None = None,
    suppression: bool = True,
    settings: Mapping[str, object] | Iterable[str] = (),
    overwrite: bool = False,
    **reading: Any,
) -> Export:
    """Exports a model into the folder `out` and checks it, as `object-detection export` does.

    `settings` is `--set`. `reading` may have `images`, `upright` and `skip_bad_images`.
    """
    require_keywords("export", reading)
    startup.start_tensorflow()
    from object_detection.exporting import command

    request = command.Request(
        model=os.fspath(model),
        out=os.fspath(out),
        format=format,
        checkpoint=optional_path(checkpoint),
        data=named_data(data, split, reading | {"format": data_format}),
        input_type=input_type,
        max_detections=max_detections,
        suppression=suppression,
        assignments=overrides.as_assignments(settings),
        overwrite=overwrite,
    )
    done = command.export(request, progress)
    facts = done.description
    return Export(done.path, done.bytes, facts["agreement"], facts["latency_ms"], facts)


def load(model: PathLike, checkpoint: PathLike | None = None) -> Model:
    """Opens a run, an export or a pretrained detector, to detect with. See `inference.load`."""
    startup.prepare_tensorflow_if_unloaded()
    from object_detection import inference

    return inference.load(model, checkpoint)
