"""The text of a catalogue model's config, fitted to data and a machine."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from object_detection.config import catalogue, recipes
from object_detection.config import pipeline as pipelines
from object_detection.config.recipes import Recipe
from object_detection.core.log import logger
from object_detection.core.sizes import width_by_height
from object_detection.engine.autoconfig import footprint, sizing, yolo_fit
from object_detection.engine.autoconfig.facts import DataFacts, Machine
from object_detection.engine.autoconfig.records import Records
from object_detection.ops.tiles import Tiling

# What else a family takes from the data, given what its network sees.
_FAMILY_FITS: dict[str, Callable[[Recipe, DataFacts, sizing.Frame], Recipe]] = {
    "yolo": yolo_fit.fit
}

_USUAL_LIMIT = 100  # Of boxes in an image.
_CPU_BATCH, _GPU_BATCH = 4, 16
_ADAM_RATE, _ITS_BATCH = 0.001, 4
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 100, 1000, 100_000
_MOST_CROPS_AN_EPOCH = 10  # Of one image.
_CPU_VAL_TILES, _GPU_VAL_TILES = 500, 20_000


def config_text(
    model: catalogue.Model,
    records: Records,
    facts: DataFacts,
    machine: Machine,
    *,
    keep_size: bool,
    pretrained: bool,
    drafted: Records | None = None,
    levels: tuple[int, int] | None = None,
) -> str:
    """Logs the main choices. Without `pretrained`, the backbone starts from random weights.

    `drafted` is where the records are now, if they have yet to be moved to their place.
    `levels` are the first and last of the pyramid, if they are not to follow the data.
    """
    recipe = model.recipe
    is_free = recipe.get("fits_size") and not keep_size
    frame = sizing.frame(facts, machine, None if is_free else model.input_size)
    height, width = frame.size
    if is_free:
        recipe["resizer"] = f"fixed_shape_resizer {{ height: {height} width: {width} }}"
    recipe |= {"input_height": height, "input_width": width}
    recipe |= sizing.pyramid(facts, frame, levels) if "anchor_scale" in recipe else {}
    tiles = 1
    if frame.tiling:
        tiles = len(frame.tiling.windows(facts.image_size))
        recipe |= _tiled(frame.tiling, facts, machine, tiles)
        facts = facts.in_tiles(frame.size)
    recipe |= _weights(recipe, machine, pretrained)
    recipe |= {"num_classes": facts.num_classes, "data": facts, "machine": machine}
    if fit := _FAMILY_FITS.get(model.family):
        recipe |= fit(recipe, facts, frame)
    limit = max(facts.most_objects, _USUAL_LIMIT)
    size = width_by_height(width=width, height=height)
    recipe["title"] = f"{model.title}, {size}. Predicts {' and '.join(model.predicts)}."
    recipe["evaluation"] = "evaluation { times: 3 }" if records.val else ""
    samples = facts.images * min(tiles, _MOST_CROPS_AN_EPOCH)

    def text(records: Records, share: int) -> str:
        whole = recipe | _schedule(recipe, samples, share * machine.devices)
        whole["model"] = _model_text(whole, records, limit)
        return recipes.render("fitted", whole | {"readers": _readers(whole, records, limit)})

    share = min(recipe["batch_size"], _GPU_BATCH if machine.has_gpu else _CPU_BATCH)
    if machine.gpu_memory:
        share = _share_in(machine.gpu_memory, text(drafted or records, share))
    logger.info(
        "Fitted %s to %s, and to %s: input %s, batch %d.",
        *(model.architecture, facts, machine, size, share * machine.devices),
    )
    return text(records, share)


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


def _tiled(tiling: Tiling, facts: DataFacts, machine: Machine, tiles: int) -> Recipe:
    """`tiles` is how many an image has."""
    logger.info(
        "Tiling is on, as resizing would shrink typical objects below %d pixels: the model sees"
        " pieces of %s at the images' own scale.",
        *(sizing.SMALLEST_VISIBLE, width_by_height(width=tiling.width, height=tiling.height)),
    )
    sizes = f"height: {tiling.height} width: {tiling.width} overlap: {tiling.overlap}"
    recipe = {"tiling": f"tiling {{ {sizes} }}  # Resizing would make the objects too small."}
    affordable = max((_GPU_VAL_TILES if machine.has_gpu else _CPU_VAL_TILES) // tiles, 1)
    if (stride := math.ceil(facts.val_images / affordable)) > 1:
        logger.info("To save time, validation takes one image in %d.", stride)
        recipe["val_fields"] = f"sample_1_of_n_examples: {stride}  # An image is {tiles} tiles."
    return recipe


def _schedule(recipe: Recipe, samples: int, batch_size: int) -> Recipe:
    """AdamW on a cosine, which needs less tuning to a data set than momentum does."""
    steps = min(max(round(_EPOCHS * samples / batch_size, -2), _FEWEST_STEPS), _MOST_STEPS)
    growth = min(math.sqrt(batch_size / _ITS_BATCH), 2)
    rate = recipe.get("adam_rate", _ADAM_RATE) * growth
    schedule = {
        "optimizer_name": "adam_optimizer",
        "batch_size": batch_size,
        "steps": int(steps),
        "rate": f"{rate:.2g}",
        "warmup_rate": f"{rate / 10:.2g}",
        "warmup_steps": int(steps) // 20,
        "weight_decay": 0.05,
    }
    return schedule | {"optimizer": recipes.render("cosine", schedule)}


def _weights(recipe: Recipe, machine: Machine, pretrained: bool) -> Recipe:
    if not pretrained:
        weights = '# To start from a checkpoint of this model, set fine_tune_checkpoint: "PATH".'
        return {"weights": weights, "optimizer_extras": ""}
    return recipes.fine_tuned_resnet(recipe["hub_model"], freeze_early=not machine.has_gpu)


def _model_text(recipe: Recipe, records: Records, limit: int) -> str:
    text = recipes.render_model(recipe)
    detections = r"\b(max_detections_per_class|max_total_detections|max_box_predictions): (\d+)"
    text = re.sub(detections, lambda found: f"{found[1]}: {max(int(found[2]), limit)}", text)
    # The published configs remember statistics for longer than a short run lasts.
    text = re.sub(r"\bdecay: 0\.99\d*", "decay: 0.95", text)
    return text.replace('"PATH_TO_BE_CONFIGURED/label_map.pbtxt"', _quoted(records.label_map))


def _readers(recipe: Recipe, records: Records, limit: int) -> str:
    def reader(name: str, paths: Sequence[str], *fields: str) -> str:
        files = ", ".join(map(_quoted, paths))
        filling = {
            "reader": name,
            "label_map": _quoted(records.label_map),
            "records": files if len(paths) == 1 else f"[{files}]",
            "reader_fields": "\n".join([f"max_number_of_boxes: {limit}", *fields]),
        }
        return recipes.render("reader", recipe | filling)

    blocks = [reader("train_input_reader", records.train)]
    if records.val:
        blocks.append(recipes.render("eval_config", recipe))
        fields = "shuffle: false", "num_epochs: 1", recipe.get("val_fields", "")
        blocks.append(reader("eval_input_reader", records.val, *fields))
    return "\n".join(blocks)


def _quoted(path: str) -> str:
    """A path as a string of a config. A template would take a bare $ for its own."""
    return json.dumps(Path(path).as_posix(), ensure_ascii=False).replace("$", "$$")
