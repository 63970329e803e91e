"""A model that users can ask for by name."""

from __future__ import annotations

import dataclasses

from object_detection.config import pipeline, published, recipes
from object_detection.config.backbones import Pretrained
from object_detection.config.parameter_counts import PARAMETER_COUNTS
from object_detection.config.recipes import Recipe
from object_detection.core.wording import width_by_height
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_DEFAULTS: Recipe = {
    "num_classes": 90,  # COCO's.
    "detection_limit": 100,
    "label_map": '"PATH_TO_BE_CONFIGURED/label_map.pbtxt"',
}


@dataclasses.dataclass(frozen=True)
class Model:
    """A named model. `architecture` is the name without the input size."""

    name: str
    architecture: str
    title: str
    input_size: tuple[int, int]
    # It has at least `family`, `extractor`, and `model`, the text of the family's block. With
    # `fits_size`, `init` may choose another input size. `extra_output` is "masks" or "keypoints".
    _recipe: Recipe = dataclasses.field(repr=False, compare=False)
    # Internal: the published weights that its backbone starts from.
    pretrained: Pretrained | None = dataclasses.field(default=None, repr=False, compare=False)

    @property
    def family(self) -> str:
        """The name of its block under `model`."""
        return str(self._recipe["family"])

    @property
    def extractor(self) -> str:
        return str(self._recipe["extractor"])

    @property
    def hub_model(self) -> str | None:
        """The published weights that its backbone starts from, by their name on Hugging Face."""
        return self.pretrained.hub_model if self.pretrained else None

    @property
    def weights(self) -> published.Weights | None:
        """The published weights of the whole detector."""
        return published.DETECTORS.get(self.name) or published.DETECTORS.get(self.architecture)

    @property
    def recipe(self) -> Recipe:
        """Internal: a copy of the values that fill its templates."""
        recipe = _DEFAULTS | self._recipe
        if self.weights and self.weights.is_archive:
            return recipe | recipes.zoo_checkpoint(self.weights.address)
        if self.weights:
            return recipe | recipes.whole_fine_tuning(recipe, self.weights.address)
        return recipe | (recipes.fine_tuning(self.pretrained) if self.pretrained else {})

    @property
    def predicts(self) -> tuple[str, ...]:
        extra = self._recipe.get("extra_output")
        return ("boxes", str(extra)) if extra else ("boxes",)

    @property
    def parameters(self) -> int | None:
        """The number of trainable values, with the config's own `num_classes`."""
        return PARAMETER_COUNTS.get(self.architecture)

    def heading(self, height: int, width: int) -> str:
        """Internal: the first line of a config of it with this input size."""
        size = width_by_height(width=width, height=height)
        return f"{self.title}, {size}. Predicts {' and '.join(self.predicts)}."

    def config_text(self) -> str:
        """A commented pipeline config, with PATH_TO_BE_CONFIGURED for each path."""
        return recipes.render("pipeline", self.recipe | {"title": self.heading(*self.input_size)})

    def config(self) -> TrainEvalPipelineConfig:
        return pipeline.parse(self.config_text(), place=self.name)


def square(
    architecture: str, title: str, size: int, recipe: Recipe, pretrained: Pretrained | None = None
) -> Model:
    """A model whose name ends in its input size."""
    return Model(
        f"{architecture}_{size}x{size}", architecture, title, (size, size), recipe, pretrained
    )
