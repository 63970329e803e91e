"""How published weights are fine-tuned: on a GPU as their authors do, and on a CPU in few steps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from object_detection.config import recipes
from object_detection.config.recipes import Recipe

WEIGHT_DECAY, GRADIENT_NORM = 0.0001, 0.1

_BACKBONE = "^FeatureExtractor/(?!neck/)"
_CLASS_HEADS_SHARE = 10  # Of the rate, so that new classes are learned before the rest moves far.


class Tuning(NamedTuple):
    rate: float  # Adam's, for a batch of 4.
    backbone_share: float  # Of that rate.
    has_batch_norms: bool
    front: str  # The layers that a CPU leaves frozen.

    def recipe(self) -> Recipe:
        """What suits only a run that starts from trained weights."""
        shares = {_BACKBONE: self.backbone_share, "^ClassHeads/": _CLASS_HEADS_SHARE}
        norms = f'freeze_variables: "{_BACKBONE}.*BatchNorm"'
        return {
            "fine_tuning": norms if self.has_batch_norms else "",
            "fine_tuning_on_cpu": f'freeze_variables: "{self.front}"  # Saves time on a CPU.',
            "fine_tuning_rates": _multipliers(shares),
        }


BY_ARCHITECTURE = {
    "original": Tuning(1e-4, 0.2, True, "/resnet[0-9]+/(conv1|layer1|layer2)/"),
    "d_fine": Tuning(2e-4, 0.5, True, "/hgnet_v2/(stem|stage1)/"),
    "rf_detr": Tuning(1e-4, 0.25, False, "/dinov2/(embeddings|encoder/layer/[0-5])/"),
}

_D_FINE_BACKBONE_SHARES = {"hgnet_v2_b0": 0.5, "hgnet_v2_b4": 0.05, "hgnet_v2_b5": 0.01}
_VIT_SHARE, _VIT_LAYERS, _LAYER_DECAY, _COMPONENT_DECAY = 1.5, 12, 0.8, 0.7


def of_authors(architecture: str, extractor: str) -> Recipe:
    """D-FINE's configs for custom data, RF-DETR's `TrainConfig`, and DETR's paper."""
    rate, shares, average_decay = 1e-4, {_BACKBONE: 0.1}, None
    if architecture == "d_fine":
        rate, average_decay = 2.5e-4, 0.9999
        shares = {_BACKBONE: _D_FINE_BACKBONE_SHARES.get(extractor, 0.1)}
    elif architecture == "rf_detr":
        shares, average_decay = _rf_detr_shares(), 0.993
    recipe: Recipe = {
        "weight_decay": WEIGHT_DECAY,
        "gradient_norm": GRADIENT_NORM,
        "published_adam_rate": rate / 2,  # It doubles from a batch of 4 to one of 16.
        "fine_tuning_rates": _multipliers(shares),
    }
    if average_decay:
        recipe["published_averaging"] = f"moving_average_decay: {average_decay}"
        recipe["published_eval_extras"] = "use_moving_averages: true"
    return recipe


def _rf_detr_shares() -> dict[str, float]:
    """The nearer to the pixels a layer is, the less it moves."""
    top = _VIT_SHARE * _COMPONENT_DECAY**2
    parts = ["embeddings", *(f"encoder/layer/{number}" for number in range(_VIT_LAYERS))]
    return {
        **{
            f"/dinov2/{part}/": top * _LAYER_DECAY ** (_VIT_LAYERS + 2 - depth)
            for depth, part in enumerate(parts)
        },
        _BACKBONE: top,
        "^Transformer/(decoder|positions)": _COMPONENT_DECAY,
    }


def _multipliers(shares: Mapping[str, float]) -> str:
    rates = (f'pattern: "{pattern}" multiplier: {share:.3g}' for pattern, share in shares.items())
    return recipes.lines(*(f"learning_rate_multiplier {{ {rate} }}" for rate in rates))
