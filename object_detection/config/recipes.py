"""Fills the commented config texts in config/templates/, with parts that families share.

A recipe maps a template's `$names` to values. Layers and losses follow the published model zoo,
so that its checkpoints fit. Batches are cut to suit one GPU, and rates with them.
"""

from __future__ import annotations

import functools
import importlib.resources
import json
import string
import textwrap
from collections.abc import Iterator

from object_detection.config.backbones import Pretrained

Recipe = dict[str, str | float]

TRUNCATED_NORMAL = "truncated_normal_initializer { stddev: 0.03 }"
OWN_HYPERPARAMS = "override_base_feature_extractor_hyperparams: true"
FLIP = "random_horizontal_flip {}"
MASKS: Recipe = {
    "extra_output": "masks",
    "reader_extras": "load_instance_masks: true\nmask_type: PNG_MASKS",
    "eval_extras": 'metrics_set: "coco_mask_metrics"',
}

_RATE_PER_IMAGE = 0.04 / 64
_ZOO_CHECKPOINT = """# Remove these three lines to train from scratch.
fine_tune_checkpoint: "PATH_TO_BE_CONFIGURED/checkpoint/ckpt-0"
fine_tune_checkpoint_type: "detection"
fine_tune_checkpoint_version: V2"""


@functools.cache
def template(name: str) -> str:
    folder = importlib.resources.files("object_detection.config") / "templates"
    return (folder / f"{name}.config").read_text(encoding="utf-8")


def render(name: str, recipe: Recipe) -> str:
    """Fills a template.

    A `$name` alone on its line stands for any number of lines, which may hold `$names` too. It
    stands for none if the recipe lacks it. Every other `$name` takes its value as it is.
    """
    text = "".join(f"{line}\n" for line in _expanded(template(name), recipe))
    return string.Template(text).substitute(recipe)


def _expanded(text: str, recipe: Recipe) -> Iterator[str]:
    for line in text.splitlines():
        indent, _, name = line.partition("$")
        if name.isidentifier() and not indent.strip():
            inner_lines = _expanded(str(recipe.get(name, "")), recipe)
            yield from (inner and indent + inner for inner in inner_lines)
        else:
            yield line


def lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def block(name: str, *texts: str) -> str:
    return f"{name} {{\n{textwrap.indent(lines(*texts), '  ')}\n}}"


def fixed_shape(height: int, width: int) -> str:
    return f"fixed_shape_resizer {{ height: {height} width: {width} }}"


def padded(short_side: int, long_side: int) -> str:
    sides = f"min_dimension: {short_side}\nmax_dimension: {long_side}"
    return block("keep_aspect_ratio_resizer", sides, "pad_to_max_dimension: true")


def hyperparams(initializer: str, l2: float, batch_norm: bool = True, swish: bool = False) -> str:
    """With `batch_norm`, the recipe needs a `norm_decay`."""
    return lines(
        f"activation: {'SWISH' if swish else 'RELU_6'}",
        f"regularizer {{ l2_regularizer {{ weight: {l2} }} }}",
        f"initializer {{ {initializer} }}",
        "batch_norm { decay: $norm_decay scale: true }" if batch_norm else "",
        "force_use_bias: true" if swish else "",
    )


def pyramid_anchors(low: int, high: int, per_octave: int, extra_fields: str = "") -> str:
    return block(
        "multiscale_anchor_generator",
        f"min_level: {low}\nmax_level: {high}\nanchor_scale: 4",
        f"aspect_ratios: [1, 2, 0.5]\nscales_per_octave: {per_octave}",
        extra_fields,
    )


def training(batch_size: int, augmentation: list[str], adam_rate: float | None = None) -> Recipe:
    """A cosine schedule for momentum, or with `adam_rate` for Adam."""
    rate = adam_rate or batch_size * _RATE_PER_IMAGE
    flips = [step for step in augmentation if step.startswith("random_horizontal_flip")]
    return {
        "batch_size": batch_size,
        "steps": 25000,
        "warmup_steps": 1000,
        "weights": _ZOO_CHECKPOINT,
        "optimizer": template("cosine"),
        "optimizer_name": "adam_optimizer" if adam_rate else "momentum_optimizer",
        "rate": f"{rate:g}",
        "warmup_rate": f"{rate / 4:g}",
        "mirroring": lines(*map(_augmentation_step, flips)),
        "augmentation": lines(*(_augmentation_step(s) for s in augmentation if s not in flips)),
    }


def _augmentation_step(step: str) -> str:
    name = "data_augmentation_options"
    return f"{name} {{ {step} }}" if step.endswith("{}") else block(name, step)


def fine_tuning(weights: Pretrained, freeze_early: bool = False) -> Recipe:
    """A backbone's published weights, and how they train."""
    early = f'freeze_variables: "{weights.early_layers}"  # Saves time on a CPU.'
    fields = lines(
        "# To train from scratch, remove this, and each freeze_variables.",
        f'pretrained_backbone {{ hub_model: "{weights.hub_model}" }}',
        f'freeze_variables: "{weights.norms}"',
        early if freeze_early else "",
    )
    rate = f'pattern: "{weights.variables}" multiplier: {weights.rate:g}'
    return {"weights": fields, "optimizer_extras": f"learning_rate_multiplier {{ {rate} }}"}


def zoo_checkpoint(archive: str) -> Recipe:
    """The zoo's configs name a path to fill in. This adds what to fill it with."""
    hint = f'# As a fine_tune_checkpoint, "{archive}" is downloaded.'
    return {"weights": lines(hint, _ZOO_CHECKPOINT)}


def whole_fine_tuning(recipe: Recipe, address: str, on_cpu: bool = False) -> Recipe:
    """A whole detector's published weights, and how they train.

    For that, a recipe may have `fine_tuning` and `fine_tuning_on_cpu`, which are fields of
    `train_config`, and `fine_tuning_rates`, which are the optimizer's. Its `published_NAME` takes
    the place of `NAME`, where the weights need another value.
    """
    keys = ("fine_tuning", "fine_tuning_on_cpu") if on_cpu else ("fine_tuning",)
    extras = lines(*(str(recipe.get(key, "")) for key in keys))
    # `render` reads these lines as a template.
    quoted = json.dumps(address, ensure_ascii=False).replace("$", "$$")
    fields = lines(
        f"# To train from scratch, remove this{', and each freeze_variables' if extras else ''}.",
        f"fine_tune_checkpoint: {quoted}",
        extras,
    )
    published = (key for key in recipe if key.startswith("published_"))
    needed = {key.removeprefix("published_"): recipe[key] for key in published}
    return needed | {"weights": fields, "optimizer_extras": recipe.get("fine_tuning_rates", "")}
