"""Encoded images to pixels, in TensorFlow operations only, so that exports can hold them."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

from object_detection.data.pixel_range import PixelRange

# An EXIF directory entry up to its value: tag 0x0112, one SHORT. Big-endian, then little-endian.
_ORIENTATION_ENTRIES = (b"\x01\x12\0\x03\0\0\0\x01\0", b"\x12\x01\x03\0\x01\0\0\0")
_METADATA_BYTES = 1 << 18
_BMP_FILE_HEADER_BYTES = 14


def decode_image(encoded: tf.Tensor, deep_range: PixelRange | None = None) -> tf.Tensor:
    """The stored pixels of a JPEG, PNG, BMP, GIF or WebP file, as uint8 RGB [height, width, 3].

    The content decides the format. Alpha is dropped, and an animation gives its first frame.
    A 16-bit PNG is scaled from `deep_range`, or else keeps its top 8 bits.
    """
    if deep_range:
        return tf.cond(
            _is_deep(encoded),
            lambda: scaled(tf.io.decode_png(encoded, 3, tf.uint16), deep_range),
            lambda: decode_image(encoded),
        )
    image = tf.raw_ops.DecodeImage(contents=encoded, channels=3, expand_animations=False)
    # TensorFlow takes the palette indices of an 8-bit BMP for grey levels.
    is_indexed = tf.strings.regex_full_match(tf.strings.substr(encoded, 0, 30), r"BM\C{26}\x08\x00")
    image = tf.cond(is_indexed, lambda: _through_bmp_palette(image, encoded), lambda: image)
    return tf.ensure_shape(image, [None, None, 3])


def decode_grey(encoded: tf.Tensor) -> tf.Tensor:
    """uint8 [height, width, 1]."""
    image = tf.raw_ops.DecodeImage(contents=encoded, channels=1, expand_animations=False)
    return tf.ensure_shape(image, [None, None, 1])


def decode_mask(encoded: tf.Tensor) -> tf.Tensor:
    """uint8 [height, width, 1]: 1 where the value is above 0, be it in the low byte of two."""
    is_object = tf.cond(
        _is_deep(encoded),
        lambda: tf.io.decode_png(encoded, 1, tf.uint16) > 0,
        lambda: decode_grey(encoded) > 0,
    )
    return tf.cast(is_object, tf.uint8)


def scaled(values: tf.Tensor, deep_range: PixelRange) -> tf.Tensor:
    """uint8, value for value what `PixelRange.scale` gives."""
    black, white = deep_range
    steps = tf.math.floordiv((tf.cast(values, tf.float64) - black) * 256, white - black)
    return tf.cast(tf.clip_by_value(steps, 0, 255), tf.uint8)


def rescaled(image: tf.Tensor, was: tf.Tensor, wanted: PixelRange) -> tf.Tensor:
    """A uint8 `image` that was scaled from `was` (black and white), as if scaled from `wanted`."""
    black, white = tf.unstack(tf.cast(was, tf.float64), 2)
    middles = black + (tf.range(256, dtype=tf.float64) + 0.5) * (white - black) / 256
    return tf.gather(scaled(middles, wanted), tf.cast(image, tf.int32))


def _is_deep(encoded: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_full_match(tf.strings.substr(encoded, 0, 25), r"\CPNG\C{20}\x10")


def _through_bmp_palette(indices: tf.Tensor, encoded: tf.Tensor) -> tf.Tensor:
    size_field = tf.strings.substr(encoded, _BMP_FILE_HEADER_BYTES, 4)
    start = _BMP_FILE_HEADER_BYTES + tf.io.decode_raw(size_field, tf.int32)[0]
    table = tf.io.decode_raw(tf.strings.substr(encoded, start, 1024), tf.uint8, fixed_length=1024)
    colours = tf.gather(tf.reshape(table, [256, 4]), [2, 1, 0], axis=1)  # Stored as BGR0.
    return tf.gather(colours, tf.cast(indices[..., 0], tf.int32))


def exif_orientation(encoded: tf.Tensor) -> tf.Tensor:
    """int32 []: the file's EXIF orientation, from 1 to 8, or 1 if it has none."""
    head = tf.strings.substr(encoded, 0, _METADATA_BYTES)[None]
    orientation = tf.constant(1)
    for entry in _ORIENTATION_ENTRIES:
        parts = tf.raw_ops.StringSplitV2(input=head, sep=entry, maxsplit=1).values
        after_entry = tf.strings.reduce_join(parts[1:])
        value = tf.io.decode_raw(tf.strings.substr(after_entry, 0, 1), tf.uint8, fixed_length=1)
        value = tf.cast(value[0], tf.int32)
        orientation = tf.where((value >= 2) & (value <= 8), value, orientation)
    return orientation


def upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    """Turns stored pixels [height, width, channels] into the view that `orientation` asks for."""
    image = tf.cond(orientation >= 5, lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
    # After that, orientations 1 to 4 and 5 to 8 alike mirror nothing, x, both, and y.
    mirrored = tf.gather([[0, 0], [0, 1], [1, 1], [1, 0]], (orientation - 1) % 4)
    return tf.reverse(image, tf.where(mirrored)[:, 0])


def decode_as_annotated(
    encoded: tf.Tensor, annotated_size: tf.Tensor, deep_range: PixelRange | None = None
) -> tf.Tensor:
    """Decodes the view, stored or upright, whose size is `annotated_size` (int32 [2]).

    Where the size cannot tell them apart, or fits neither, these are the stored pixels.
    """
    image = decode_image(encoded, deep_range)
    swapped = _is_swapped(tf.shape(image)[:2], annotated_size)

    def turned() -> tf.Tensor:
        orientation = exif_orientation(encoded)
        return upright(image, tf.where(orientation >= 5, orientation, 1))

    return tf.ensure_shape(tf.cond(swapped, turned, lambda: image), [None, None, 3])


def open_as_annotated(
    encoded: tf.Tensor, annotated_size: tf.Tensor, deep_range: PixelRange | None = None
) -> tuple[tf.Tensor, Callable[[tf.Tensor, tf.Tensor], tf.Tensor]]:
    """The size of `decode_as_annotated`'s result, and `cut(corner, size)` for a window of it.

    Of a JPEG that needs no turning, only the window is decoded.
    """
    is_jpeg = tf.strings.substr(encoded, 0, 3) == b"\xff\xd8\xff"
    stored = tf.cond(is_jpeg, lambda: tf.io.extract_jpeg_shape(encoded)[:2], lambda: annotated_size)
    in_part = is_jpeg & ~_is_swapped(stored, annotated_size)
    whole = tf.cond(
        in_part,
        lambda: tf.zeros([0, 0, 3], tf.uint8),
        lambda: decode_as_annotated(encoded, annotated_size, deep_range),
    )

    def cut(corner: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        image = tf.cond(
            in_part,
            lambda: tf.io.decode_and_crop_jpeg(encoded, tf.concat([corner, size], 0), channels=3),
            lambda: window_of(whole, corner, size),
        )
        return tf.ensure_shape(image, [None, None, 3])

    return tf.where(in_part, stored, tf.shape(whole)[:2]), cut


def window_of(image: tf.Tensor, corner: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """For an `image` whose first two axes are y and x."""
    return image[corner[0] : corner[0] + size[0], corner[1] : corner[1] + size[1]]


def _is_swapped(size: tf.Tensor, annotated_size: tf.Tensor) -> tf.Tensor:
    return tf.reduce_all(tf.equal(tf.reverse(size, [0]), annotated_size) & (size != annotated_size))
