"""The text of a catalogue model's config, fitted to data and a machine."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path

from object_detection.config import catalogue, families, recipes
from object_detection.config import pipeline as pipelines
from object_detection.config.families.family import DataFit
from object_detection.config.recipes import Recipe
from object_detection.core.log import logger
from object_detection.core.wording import width_by_height
from object_detection.engine.autoconfig import footprint, sizing, thinning
from object_detection.engine.autoconfig.facts import DataFacts, Machine
from object_detection.engine.autoconfig.records import Records
from object_detection.ops.tiles import Tiling

CHECKPOINTS_KEPT = 2  # The second is for when the newest is damaged.

_USUAL_LIMIT = 100  # Of boxes in an image.
_CPU_BATCH, _GPU_BATCH = 4, 16
_ADAM_RATE, _ITS_BATCH = 0.001, 4
_WEIGHT_DECAY, _GRADIENT_NORM = 0.05, 10
# The published configs remember batch statistics for longer than a short run lasts.
_SLOW_NORM_DECAY, _NORM_DECAY = 0.99, 0.95
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 100, 1000, 100_000
_MOST_CROPS_AN_EPOCH = 10  # Of one image.


def config_text(
    model: catalogue.Model,
    records: Records,
    facts: DataFacts,
    machine: Machine,
    *,
    keep_size: bool,
    pretrained: bool,
    mirror: bool = True,
    checkpoint: str = "",
    drafted: Records | None = None,
    levels: tuple[int, int] | None = None,
    minutes: float | None = None,
) -> str:
    """Logs the main choices. Without `pretrained`, the backbone starts from random weights.

    `checkpoint` names published weights of the whole model, to start from instead.
    `drafted` is where the records are now, if they have yet to be moved to their place.
    `levels` are the first and last of the pyramid, if they are not to follow the data.
    `minutes` is the length of the run, if that is known.
    """
    recipe = model.recipe
    is_free = bool(recipe.get("fits_size")) and not keep_size
    frame = _frame(model, facts, machine, is_free)
    height, width = frame.size
    if is_free:
        recipe["resizer"] = recipes.fixed_shape(height, width)
    recipe |= {"input_height": height, "input_width": width} | sizing.mosaic(facts, frame)
    pyramid, limit = sizing.pyramid(facts, frame, levels), max(facts.most_objects, _USUAL_LIMIT)
    samples, most_objects = _epoch_samples(facts, frame), facts.most_objects
    stride = thinning.keeping_classes(_validation_stride(facts, frame, machine, minutes), facts)
    thinning.report(stride, facts)
    if stride > 1:
        recipe["val_fields"] = f"sample_1_of_n_examples: {stride}  # To save time."
    if frame.tiling:
        recipe |= _tiled(frame.tiling)
        facts = facts.in_tiles(frame.size)
    if fit := families.FAMILIES[model.family].fit:
        cluster = functools.partial(sizing.anchors, facts, frame)
        recipe |= fit(recipe, DataFit(frame.size, limit, machine.has_gpu, pyramid, cluster))
    if float(recipe.get("norm_decay", 0)) >= _SLOW_NORM_DECAY:
        recipe["norm_decay"] = _NORM_DECAY
    if checkpoint:
        recipe |= recipes.whole_fine_tuning(recipe, checkpoint, on_cpu=not machine.has_gpu)
    else:
        recipe |= _weights(model, machine, pretrained)
    recipe |= {"num_classes": facts.num_classes, "detection_limit": limit}
    recipe["box_limit"] = max(limit, int(recipe.get("crowding", 1)) * most_objects)
    if not mirror:
        recipe["mirroring"] = ""
    recipe |= {"title": model.heading(height, width), "data": str(facts), "machine": str(machine)}

    def text(records: Records, share: int) -> str:
        schedule = _schedule(recipe, samples, share * machine.devices)
        return recipes.render("fitted", recipe | schedule | _inputs(records))

    share = min(int(recipe["batch_size"]), _GPU_BATCH if machine.has_gpu else _CPU_BATCH)
    if machine.gpu_memory:
        share = _share_in(machine.gpu_memory, text(drafted or records, share))
    size, batch_size = width_by_height(width=width, height=height), share * machine.devices
    message = "Fitted %s to %s, and to %s: input %s, batch %d."
    logger.info(message, model.architecture, facts, machine, size, batch_size)
    if recipe["mirroring"]:
        logger.info(
            "Training mirrors images left to right. If that changes what they show, as with text,"
            " cards or hands, add --nomirror."
        )
    return text(records, share)


def epoch_pixels(model: catalogue.Model, facts: DataFacts, machine: Machine) -> int:
    """Those that a model whose size follows the data takes in one pass over the images."""
    frame = _frame(model, facts, machine, is_free=True)
    return _epoch_samples(facts, frame) * math.prod(frame.size)


def _epoch_samples(facts: DataFacts, frame: sizing.Frame) -> int:
    tiles = len(frame.tiling.windows(facts.image_size)) if frame.tiling else 1
    return facts.images * min(tiles, _MOST_CROPS_AN_EPOCH)


def _frame(
    model: catalogue.Model, facts: DataFacts, machine: Machine, is_free: bool
) -> sizing.Frame:
    recipe, device = model.recipe, "gpu" if machine.has_gpu else "cpu"
    least, most = (int(recipe.get(f"{end}_side_on_{device}", 0)) for end in ("least", "most"))
    return sizing.frame(facts, machine, None if is_free else model.input_size, least, most)


def _share_in(gpu_memory: int, config: str) -> int:
    """The images that each GPU takes in a step: a power of two."""
    fitting = footprint.of_pipeline(pipelines.parse(config)).images_in(gpu_memory)
    if not fitting:
        logger.warning(
            "Even one image at a time may not fit in the GPU's free memory. If it runs out, stop"
            " other programs on the GPU, or choose a smaller model."
        )
        return 1
    return min(2 ** int(math.log2(fitting)), _GPU_BATCH)


def _tiled(tiling: Tiling) -> Recipe:
    logger.info(
        "Tiling is on, as resizing would shrink typical objects below %d pixels: the model sees"
        " pieces of %s at the images' own scale.",
        sizing.SMALLEST_VISIBLE,
        width_by_height(width=tiling.width, height=tiling.height),
    )
    sizes = f"height: {tiling.height} width: {tiling.width} overlap: {tiling.overlap}"
    block = f"tiling {{ {sizes} }}  # Resizing would make the objects too small."
    return {"tiling": block}


def _validation_stride(
    facts: DataFacts, frame: sizing.Frame, machine: Machine, minutes: float | None
) -> int:
    if frame.tiling:
        return thinning.for_tiles(facts, machine, len(frame.tiling.windows(facts.image_size)))
    return thinning.for_minutes(facts, machine, minutes) if minutes else 1


def usual_steps(samples: int, batch_size: int) -> int:
    return int(min(max(round(_EPOCHS * samples / batch_size, -2), _FEWEST_STEPS), _MOST_STEPS))


def _schedule(recipe: Recipe, samples: int, batch_size: int) -> Recipe:
    """AdamW on a cosine, which needs less tuning to a data set than momentum does."""
    steps = usual_steps(samples, batch_size)
    growth = min(math.sqrt(batch_size / _ITS_BATCH), 2)
    rate = float(recipe.get("adam_rate", _ADAM_RATE)) * growth
    return {
        "optimizer": recipes.template("cosine"),
        "optimizer_name": "adam_optimizer",
        "batch_size": batch_size,
        "steps": steps,
        "rate": f"{rate:.2g}",
        "warmup_rate": f"{rate / 10:.2g}",
        "warmup_steps": steps // 20,
        "averaging": recipe.get("averaging", "use_moving_average: false"),
        "weight_decay": recipe.get("weight_decay", _WEIGHT_DECAY),
        "gradient_norm": recipe.get("gradient_norm", _GRADIENT_NORM),
        "checkpoints_kept": CHECKPOINTS_KEPT,
    }


def _weights(model: catalogue.Model, machine: Machine, pretrained: bool) -> Recipe:
    if pretrained and model.pretrained:
        return recipes.fine_tuning(model.pretrained, freeze_early=not machine.has_gpu)
    weights = '# To start from a checkpoint of this model, set fine_tune_checkpoint: "PATH".'
    return {"weights": weights, "optimizer_extras": ""}


def _inputs(records: Records) -> Recipe:
    return {
        "label_map": _quoted([records.label_map]),
        "train_records": _quoted(records.train),
        "val_records": _quoted(records.val),
        "evaluation": "evaluation { times: 3 }" if records.val else "",
        "validation": recipes.template("fitted_validation") if records.val else "",
    }


def _quoted(paths: Sequence[str]) -> str:
    """One path as a string of a config, or several as a list."""
    texts = [Path(path).as_posix() for path in paths]
    return json.dumps(texts[0] if len(texts) == 1 else texts, ensure_ascii=False)
