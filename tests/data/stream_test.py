import collections
import itertools

import hypothesis
import pytest
import tensorflow as tf
from hypothesis import strategies as st

from object_detection.core.errors import InputError
from object_detection.data.records import stream
from object_detection.data.records.stream import Order, Shard, Source

SHUFFLED = Order(shuffle_records=8, shuffle_files=True, epochs=None, open_files=2, block_length=2)


def write(folder, *counts, first=0, width=1):
    """Files of `counts` records, which hold consecutive numbers."""
    numbers, paths = itertools.count(first), []
    for index, count in enumerate(counts):
        paths.append(str(folder / f"{first}-{index}.record"))
        with tf.io.TFRecordWriter(paths[-1]) as writer:
            for number in itertools.islice(numbers, count):
                writer.write(str(number).zfill(width))
    return paths


def numbers(dataset, limit=1000):
    return [int(record) for record in next(iter(dataset.batch(limit)), tf.constant([])).numpy()]


def test_without_shuffling_the_order_is_that_of_the_files(tmp_path):
    source = Source(write(tmp_path, 3, 0, 2), Order(epochs=2))
    assert numbers(source.read()) == [0, 1, 2, 3, 4] * 2
    assert numbers(source.read(7)) == [2, 3, 4]
    assert numbers(source.read(15)) == []


def test_each_epoch_is_a_new_permutation_that_only_the_seed_decides(tmp_path):
    files = write(tmp_path, 7, 5, 8)
    order = numbers(Source(files, SHUFFLED, seed=1).read(), 40)
    assert sorted(order[:20]) == sorted(order[20:]) == list(range(20))
    assert order[:20] != order[20:]
    assert numbers(Source(files, SHUFFLED, seed=2).read(), 40) != order
    tf.random.set_seed(5)
    try:
        assert numbers(Source(files, SHUFFLED, seed=1).read(), 40) == order
    finally:
        tf.random.set_seed(None)


def test_every_nth_keeps_the_same_records_in_each_epoch(tmp_path):
    order = Order(shuffle_records=9, epochs=2, every_nth=3)
    assert sorted(numbers(Source(write(tmp_path, 8), order).read())) == [0, 0, 3, 3, 6, 6]


@hypothesis.settings(max_examples=8, database=None)
@hypothesis.given(
    counts=st.lists(st.integers(6, 12), min_size=1, max_size=4),
    shards=st.integers(1, 3),
    nth=st.integers(1, 2),
    start=st.integers(1, 60),
)
def test_a_stream_continues_exactly(tmp_path_factory, counts, shards, nth, start):
    files = write(tmp_path_factory.mktemp("stream"), *counts, 0)
    order = Order(8, True, None, nth, 2, 2)
    source = Source(files, order, Shard(shards - 1, shards), seed=7)
    assert numbers(source.read(start), 30) == numbers(source.read(), start + 30)[start:]


def test_a_late_start_does_not_read_the_epochs_before_it(tmp_path):
    late = numbers(Source(write(tmp_path, 5), SHUFFLED).read(5 * 10**12), 5)
    assert sorted(late) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("counts", [(9,), (4, 0, 5), (3, 3, 3), (1,) * 9])
def test_shards_share_out_the_records(tmp_path, counts):
    files = write(tmp_path, *counts)
    shares = [numbers(Source(files, shard=Shard(index, 2)).read()) for index in range(2)]
    assert sorted(shares[0] + shares[1]) == list(range(9))
    assert sorted(map(len, shares)) == [4, 5]


def test_nothing_to_repeat_stops_at_once(tmp_path):
    with pytest.raises(InputError, match="There are no records"):
        Source(write(tmp_path, 0), SHUFFLED).read()
    with pytest.raises(InputError, match="worker 2 of 2"):
        Source(write(tmp_path, 1), SHUFFLED, Shard(1, 2)).read()


@pytest.mark.parametrize("left", [1, 11, 12, 14, 17])
def test_a_cut_never_passes_for_the_end(tmp_path, left):
    (path,) = write(tmp_path, 10, width=2)
    dataset = Source([path]).read()
    with open(path, "r+b") as file:
        file.truncate(9 * 18 + left)
    with pytest.raises((tf.errors.DataLossError, tf.errors.InvalidArgumentError)):
        numbers(dataset)


def test_the_shuffle_buffer_is_bounded_in_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "SHUFFLE_BYTES", 4000)
    order = numbers(Source(write(tmp_path, 100, width=1000), Order(shuffle_records=2048)).read())
    # A buffer of four can give out a record at most three places early.
    assert max(number - place for place, number in enumerate(order)) == 3


def test_weights_set_the_shares_and_a_mix_continues_exactly(tmp_path):
    sources = [Source(write(tmp_path, 7, first=first), SHUFFLED) for first in (0, 100, 200)]
    mixed = numbers(stream.mix(sources, [1, 6, 3], seed=4), 200)
    shares = collections.Counter(number // 100 for number in mixed)
    assert [shares[0], shares[1], shares[2]] == pytest.approx([20, 120, 60], abs=2)
    assert numbers(stream.mix(sources, [1, 6, 3], seed=4, start=133), 67) == mixed[133:]


def test_a_finite_mix_reads_every_source_to_its_end(tmp_path):
    sources = [Source(write(tmp_path, 5, first=first)) for first in (0, 5)]
    mixed = numbers(stream.mix(sources, [9, 1], seed=0))
    assert sorted(mixed) == list(range(10))
    assert numbers(stream.mix(sources, [9, 1], seed=0, start=8)) == mixed[8:]
