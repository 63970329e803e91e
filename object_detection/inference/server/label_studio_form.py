"""Fits detections to the labelling config of a Label Studio project."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from object_detection.core import wording
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject
from object_detection.data.labels import label_studio
from object_detection.inference import Result
from object_detection.inference.server.limits import Refusal


class Label(NamedTuple):
    control: str  # The name of its <RectangleLabels>.
    value: str


class Form(NamedTuple):
    image: str  # The name of the <Image>.
    key: str  # Of the image in a task's data.
    labels: dict[str, Label]  # By class name. Other classes are left out.

    def prediction(self, result: Result) -> dict[str, object]:
        """Its score is that of its weakest box, so that doubtful tasks sort first."""
        height, width = result.image.shape[:2]
        boxes = np.clip(result.boxes / [height, width, height, width], 0, 1).tolist()
        objects, controls, scores = [], [], []
        for name, box, score in zip(result.class_names, boxes, result.scores.tolist(), strict=True):
            top, left, bottom, right = box
            if (label := self.labels.get(name)) and top < bottom and left < right:
                objects.append(
                    AnnotatedObject(label.value, (top, left, bottom, right), score=score)
                )
                controls.append({"from_name": label.control, "to_name": self.image})
                scores.append(score)
        regions = label_studio.regions(AnnotatedImage("", width, height, tuple(objects)))
        return {
            "result": [region | names for region, names in zip(regions, controls, strict=True)],
            "score": round(min(scores, default=0), 5),
        }


def parse(config: object, class_names: Collection[str]) -> Form:
    """Takes the first image that has a label for one of the classes."""
    try:
        view = ElementTree.fromstring(config if isinstance(config, str) else "")
    except (SyntaxError, ValueError, LookupError):
        raise Refusal(400, "The labelling config is missing, or is not plain XML.") from None
    for image in view.iter("Image"):
        name, source = image.get("name", ""), image.get("value", "")
        controls = [tag for tag in view.iter("RectangleLabels") if tag.get("toName") == name]
        if source.startswith("$") and (labels := _labels(controls, class_names)):
            return Form(name, source[1:], labels)
    raise Refusal(
        422,
        'The labelling config needs an <Image value="$..."> with <RectangleLabels> for some of the'
        f" model's classes: {wording.listed(class_names)}.",
    )


def _labels(controls: list[Element], class_names: Collection[str]) -> dict[str, Label]:
    """A label takes the classes in its `predicted_values`, and that of its own name in any case."""
    listed: dict[str, Label] = {}
    own: dict[str, Label] = {}
    for control in controls:
        for tag in control.iter("Label"):
            # Annotations hold a label's alias, if it has one.
            label = Label(control.get("name", ""), tag.get("alias") or tag.get("value", ""))
            own.setdefault(tag.get("value", ""), label)
            for name in tag.get("predicted_values", "").split(","):
                listed.setdefault(name.strip(), label)
    folded = {name.casefold(): label for name, label in own.items()}
    found = {n: listed.get(n) or own.get(n) or folded.get(n.casefold()) for n in class_names}
    return {name: label for name, label in found.items() if label}
