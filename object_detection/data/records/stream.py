"""The order in which records are read.

A stream is a pure function of its files, its settings, a seed and a shard, so a run can continue
at any position. Records stay encoded here: that keeps the shuffle buffer small and skipping cheap.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.data.records import tfrecord
from object_detection.data.tracing import no_autograph, require

SHUFFLE_BYTES = 256 << 20
_FRAME_BYTES = 16  # A record's length and its two checksums.
_END_OF_FILE = b"\0end of file"  # No protocol buffer starts with a zero byte.
_SIZED_FILES, _SIZED_RECORDS = 8, 64
# 2**32 over the golden ratio. Its multiples fill 0..2**32 evenly, in a scattered order.
_GOLDEN_STEP = 2654435769


@dataclasses.dataclass(frozen=True)
class Shard:
    """One of `count` readers that share out the records."""

    index: int = 0
    count: int = 1


@dataclasses.dataclass(frozen=True)
class Order:
    """How one set of files is read."""

    shuffle_records: int = 0  # The buffer's length. 0 keeps the order.
    shuffle_files: bool = False
    epochs: int | None = 1  # None repeats for ever.
    every_nth: int = 1
    open_files: int = 1
    block_length: int = 1


@dataclasses.dataclass(frozen=True)
class Source:
    """The records of some files that fall to one shard."""

    files: Sequence[str]
    order: Order = Order()
    shard: Shard = Shard()
    seed: int = 0

    def read(self, start: int = 0) -> tf.data.Dataset:
        """The encoded records from position `start` on."""
        self._require_records()
        first_epoch, skipped = divmod(start, self._epoch_length()) if start else (0, 0)
        end = tf.int64.max if self.order.epochs is None else self.order.epochs
        records = tf.data.Dataset.range(min(first_epoch, end), end).flat_map(
            no_autograph(self._epoch)
        )
        return records.skip(skipped) if skipped else records

    @functools.cached_property
    def record_bytes(self) -> int:
        """The mean size of a record, estimated from the start of some files."""
        chosen = [path for path, _ in self._filled[:: -(-len(self._filled) // _SIZED_FILES)]]
        each = _SIZED_FILES * _SIZED_RECORDS // len(chosen)
        lengths = [length for path in chosen for length in _lengths(path, each)]
        return max(1, sum(lengths) // len(lengths))

    @functools.cached_property
    def _filled(self) -> list[tuple[str, int]]:
        """The path and size of each file that is not empty."""
        sized = ((path, tfrecord.size(path)) for path in self.files)
        return [(path, size) for path, size in sized if size]

    @functools.cached_property
    def _parts(self) -> list[tuple[str, int, int]]:
        """(path, size, first): of each file, this shard reads `records[first::stride]`."""
        nth, (index, count) = self.order.every_nth, dataclasses.astuple(self.shard)
        numbered = list(enumerate(self._filled))
        # Each file starts at another record, so that very short files are shared out evenly too.
        if self._whole_files:
            return [(*file, -(number // count) % nth) for number, file in numbered[index::count]]
        return [(*file, (index * nth - number) % (nth * count)) for number, file in numbered]

    @property
    def _whole_files(self) -> bool:
        """Whether shards can take equally many files, and so need not read each other's records."""
        return len(self._filled) % self.shard.count == 0

    @property
    def _stride(self) -> int:
        return self.order.every_nth * (1 if self._whole_files else self.shard.count)

    def _epoch_length(self) -> int:
        return sum(
            len(range(first, tfrecord.count([path]), self._stride))
            for path, _, first in self._parts
        )

    def _require_records(self) -> None:
        """Repeating no records would never end."""
        if any(len(_lengths(path, first + 1)) > first for path, _, first in self._parts):
            return
        place = self.files[0] + (" and the other files" if len(self.files) > 1 else "")
        if self._filled:
            raise InputError(
                f"No record is left for worker {self.shard.index + 1} of {self.shard.count}.",
                place=place,
                fix="Add records, use fewer workers, or lower sample_1_of_n_examples.",
            )
        raise InputError("There are no records.", place=place, fix="Write the records again.")

    def _epoch(self, epoch: tf.Tensor) -> tf.data.Dataset:
        paths, sizes, firsts = zip(*self._parts, strict=True)
        files = tf.data.Dataset.from_tensor_slices(
            (list(paths), tf.constant(sizes, tf.int64), tf.constant(firsts, tf.int64))
        )
        if self.order.shuffle_files and len(paths) > 1:
            files = self._shuffled(files, len(paths), 2 * epoch + 1)
        records = files.interleave(
            no_autograph(self._file),
            cycle_length=min(self.order.open_files, len(paths)),
            block_length=self.order.block_length,
        )
        if not self.order.shuffle_records:
            return records
        affordable = max(2, SHUFFLE_BYTES // self.record_bytes)
        return self._shuffled(records, min(self.order.shuffle_records, affordable), 2 * epoch + 2)

    def _shuffled(self, items: tf.data.Dataset, buffer: int, draw: tf.Tensor) -> tf.data.Dataset:
        # `Dataset.shuffle` mixes in the process's global seed, which a resumed run may not share.
        specs = tf.nest.flatten(items.element_spec)
        shuffled = tf.raw_ops.ShuffleDataset(
            input_dataset=tf.data.experimental.to_variant(items),
            buffer_size=buffer,
            seed=self.seed % 2**63,
            seed2=draw * self.shard.count + self.shard.index,
            reshuffle_each_iteration=False,
            output_types=[spec.dtype for spec in specs],
            output_shapes=[spec.shape for spec in specs],
        )
        return tf.data.experimental.from_variant(shuffled, items.element_spec)

    def _file(self, path: tf.Tensor, size: tf.Tensor, first: tf.Tensor) -> tf.data.Dataset:
        """This shard's records of one file.

        TensorFlow takes a file that is cut inside a header for a whole one, so the bytes are
        counted and compared with its size at the end.
        """

        def tally(state: tuple[tf.Tensor, tf.Tensor], record: tf.Tensor) -> tuple:
            number, offset = state
            ended = record == _END_OF_FILE
            whole = require(~ended | (offset >= size), path, "is cut off at byte", offset)
            with tf.control_dependencies([whole]):
                wanted = ~ended & (number % self._stride == first)
            offset += tf.cast(tf.strings.length(record), tf.int64) + _FRAME_BYTES
            return (number + 1, offset), (wanted, record)

        records = tf.data.Dataset.from_tensors(_END_OF_FILE)
        records = tf.data.experimental.from_variant(
            tf.raw_ops.TFRecordDataset(filenames=path, compression_type="", buffer_size=1 << 18),
            records.element_spec,
        ).concatenate(records)
        zero = tf.constant(0, tf.int64)
        tallied = records.scan((zero, zero), no_autograph(tally))
        return tallied.filter(no_autograph(lambda wanted, _: wanted)).map(
            no_autograph(lambda _, record: record)
        )


def mix(
    sources: Sequence[Source], weights: Sequence[float], seed: int, start: int = 0
) -> tf.data.Dataset:
    """Records from `sources` in the proportions of `weights`, from position `start` on."""
    if len(sources) == 1:
        return sources[0].read(start)
    if start and sources[0].order.epochs is not None:
        # A source that has run out loses its turns, so the turns no longer tell the positions.
        return mix(sources, weights, seed).skip(start)
    bounds = np.round(np.cumsum(weights)[:-1] / np.sum(weights) * 2**32).astype(np.int64)
    phase = seed * _GOLDEN_STEP % 2**32

    def point(position: np.ndarray | tf.Tensor) -> np.ndarray | tf.Tensor:
        return (position % 2**31 * _GOLDEN_STEP + phase) % 2**32

    taken = np.zeros(len(sources), np.int64)
    for low in range(0, start, 1 << 20):
        positions = np.arange(low, min(start, low + (1 << 20)), dtype=np.int64)
        turns = np.searchsorted(bounds, point(positions), side="right")
        taken += np.bincount(turns, minlength=len(sources))
    turns = tf.data.Dataset.range(start, tf.int64.max).map(
        no_autograph(lambda position: tf.math.count_nonzero(point(position) >= bounds))
    )
    streams = [source.read(int(count)) for source, count in zip(sources, taken, strict=True)]
    return tf.data.Dataset.choose_from_datasets(streams, turns, stop_on_empty_dataset=False)


def _lengths(path: str, limit: int) -> list[int]:
    """The sizes of a file's first `limit` records, from their headers alone."""
    return [length for _, length in itertools.islice(tfrecord.spans(path), limit)]
