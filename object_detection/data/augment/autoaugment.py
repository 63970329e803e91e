"""AutoAugment for detection. Unlike the published code, it moves masks and keypoints too."""

from __future__ import annotations

import functools
from collections.abc import Callable

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames, tones, warps
from object_detection.data.augment.colours import with_rgb
from object_detection.data.augment.draws import Draws, repeatedly
from object_detection.data.augment.frames import size_of, to_float
from object_detection.data.augment.noise import covered
from object_detection.data.augment.policies import Policy

# (sample, draws, strength from 0 to 1, a random sign)
Operation = Callable[[Sample, Draws, tf.Tensor, tf.Tensor], Sample]

_MAX_LEVEL = 10
_IN_BOXES = "_in_boxes"
# An operation inside boxes decides for each box, with this share of its probability.
_SHARE_PER_BOX = 1 / 3


def apply_policy(sample: Sample, draws: Draws, *, policy: Policy) -> Sample:
    """Runs one of the policy's alternatives. The image becomes uint8.

    The policy is a table that the graph reads, so each operation is traced only once.
    """
    names = sorted({name for steps in policy for name, _, _ in steps})
    length = max(map(len, policy))
    table = [
        [(names.index(name), chance, level / _MAX_LEVEL) for name, chance, level in steps]
        + [(len(names), 0, 0)] * (length - len(steps))
        for steps in policy
    ]
    chosen = tf.gather(tf.constant(table, tf.float32), draws.integer(0, len(policy)))
    per_box = [name.endswith(_IN_BOXES) for name in names] + [False]

    def run_step(turn: tf.Tensor, sample: Sample) -> Sample:
        own = draws.for_turn(turn)
        number, chance, strength = tf.unstack(chosen[turn])
        number, sign = tf.cast(number, tf.int32), tf.where(own.chance(0.5), 1.0, -1.0)

        def run(name: str) -> Sample:
            def change(part: Sample, draws: Draws) -> Sample:
                return OPERATIONS[name](part, draws, strength, sign)

            if name.endswith(_IN_BOXES):
                return in_boxes(sample, own, change, chance * _SHARE_PER_BOX)
            return change(sample, own)

        wanted = tf.gather(per_box, number) | own.chance(chance)
        branches = [*(functools.partial(run, name) for name in names), lambda: sample]
        return tf.switch_case(tf.where(wanted, number, len(names)), branches)

    sample = sample._replace(image=tf.saturate_cast(sample.image, tf.uint8))
    return repeatedly(length, run_step, sample)


def in_boxes(
    sample: Sample, draws: Draws, change: Callable[[Sample, Draws], Sample], chance: tf.Tensor
) -> Sample:
    """Changes the content of some boxes, in a random order. The boxes stay where they are."""
    lots = draws.uniform(shape=tf.shape(sample.instances.classes))
    order = tf.argsort(lots)

    def change_box(turn: tf.Tensor, sample: Sample) -> Sample:
        corner, size = _pixels_of(sample.instances.boxes[order[turn]], size_of(sample))
        part = frames.window(sample, corner, size)
        return _pasted(sample, part, change(part, draws.for_turn(turn)), corner)

    return repeatedly(tf.math.count_nonzero(lots < chance, dtype=tf.int32), change_box, sample)


def _pixels_of(box: tf.Tensor, size: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The corner and size of the pixels that `box` touches: at least one."""
    edges = tf.cast(tf.reshape(box, [2, 2]) * to_float(size), tf.int32)
    low, high = tf.unstack(tf.clip_by_value(edges, 0, size - 1))
    return low, tf.maximum(high - low, 0) + 1


def _pasted(whole: Sample, before: Sample, after: Sample, corner: tf.Tensor) -> Sample:
    """`whole`, with its part `before` at `corner` replaced by `after`."""
    size = size_of(whole)
    inside = covered(size, corner[None], (corner + size_of(after))[None])
    seen = after._replace(instances=frames.without_outer_keypoints(after.instances))
    placed = frames.pad(seen, corner, size, None)
    found, new = whole.instances, placed.instances
    if found.masks is not None:
        found = found._replace(masks=tf.where(inside[..., 0], new.masks, found.masks))
    moved = frames.without_outer_keypoints(before.instances).keypoint_visibilities
    if moved is not None:
        found = found._replace(
            keypoints=tf.where(moved[..., None], new.keypoints, found.keypoints),
            keypoint_visibilities=tf.where(
                moved, new.keypoint_visibilities, found.keypoint_visibilities
            ),
        )
    return whole._replace(image=tf.where(inside, placed.image, whole.image), instances=found)


def _greyed(sample: Sample, centre: tf.Tensor, reach: tf.Tensor) -> Sample:
    reach = tf.cast(reach, tf.int32)
    hidden = covered(size_of(sample), (centre - reach)[None], (centre + reach)[None])
    return with_rgb(sample, lambda rgb: tf.where(hidden, tf.constant(warps.GREY, rgb.dtype), rgb))


def _cutout(max_reach: int) -> Operation:
    def run(sample: Sample, draws: Draws, strength: tf.Tensor, _: tf.Tensor) -> Sample:
        centre = draws.integer(0, size_of(sample), [2])
        return _greyed(sample, centre, tf.round(max_reach * strength))

    return run


def _cutout_at_box(sample: Sample, draws: Draws, strength: tf.Tensor, _: tf.Tensor) -> Sample:
    """Greys out a rectangle, shaped like one of the boxes, whose centre is in that box."""
    boxes = sample.instances.boxes
    # Without objects, the added empty box is chosen, and its rectangle has no pixels.
    box = tf.pad(boxes, [[0, 1], [0, 0]])[draws.integer(0, tf.shape(boxes)[0])]
    corner, size = _pixels_of(box, size_of(sample))
    centre = draws.integer(corner, corner + size, [2])
    return _greyed(sample, centre, 0.75 * strength * to_float(size) / 2)


def _tone(change: Callable[..., tf.Tensor], *amounts: float) -> Operation:
    """`amounts` are the argument of `change` at strengths 0 and 1, if it takes one."""

    def run(sample: Sample, _: Draws, strength: tf.Tensor, __: tf.Tensor) -> Sample:
        arguments = [amounts[0] + strength * (amounts[1] - amounts[0])] if amounts else []
        return with_rgb(sample, lambda rgb: change(rgb, *arguments))

    return run


def _warp(
    matrix: Callable[[tf.Tensor, int], tf.Tensor], axis: int, most: float, boxes: bool = True
) -> Operation:
    move = warps.warp if boxes else warps.warp_content
    return lambda sample, _, strength, sign: move(sample, matrix(most * strength * sign, axis))


def _rotate(sample: Sample, _: Draws, strength: tf.Tensor, sign: tf.Tensor) -> Sample:
    return warps.warp(sample, warps.rotation(30 * strength * sign, size_of(sample)))


OPERATIONS: dict[str, Operation] = {
    "auto_contrast": _tone(tones.auto_contrast),
    "equalize": _tone(tones.equalize),
    "posterize": _tone(tones.posterize, 0, 4),
    "solarize": _tone(tones.solarize, 0, 256),
    "solarize_add": _tone(tones.solarize_add, 0, 110),
    "colour": _tone(tones.colour, 0.1, 1.9),
    "contrast": _tone(tones.contrast, 0.1, 1.9),
    "brightness": _tone(tones.brightness, 0.1, 1.9),
    "sharpness": _tone(tones.sharpness, 0.1, 1.9),
    "cutout": _cutout(100),
    "cutout_at_box": _cutout_at_box,
    "rotate": _rotate,
    "translate_y": _warp(warps.translation, 0, 250),
    "translate_x": _warp(warps.translation, 1, 250),
    "shear_y": _warp(warps.shear, 0, 0.3),
    "shear_x": _warp(warps.shear, 1, 0.3),
    "equalize_in_boxes": _tone(tones.equalize),
    "cutout_in_boxes": _cutout(50),
    "translate_y_in_boxes": _warp(warps.translation, 0, 120, boxes=False),
    "shear_y_in_boxes": _warp(warps.shear, 0, 0.3, boxes=False),
    "shear_x_in_boxes": _warp(warps.shear, 1, 0.3, boxes=False),
}
