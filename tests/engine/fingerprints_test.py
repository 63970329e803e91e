from object_detection.engine import fingerprints
from object_detection.protos.input_reader_pb2 import InputReader

PADDING = b"p" * 5000


def of(*paths, quick=False):
    reader = InputReader(tf_record_input_reader={"input_path": map(str, paths)})
    return fingerprints.of_records(reader, quick)


def test_one_changed_byte_shows_but_names_shards_and_order_do_not(raw_records):
    whole = of(raw_records.write("a", [b"cat", b"dog", PADDING]))
    shards = of(raw_records.write("b", [PADDING, b"dog"]), raw_records.write("c", [b"cat"]))
    edited = of(raw_records.write("d", [b"cat", b"hog", PADDING]))
    assert not shards.differs_from(whole)
    assert edited.differs_from(whole) and "other content" in edited.change_from(whole)


def test_records_too_many_to_visit_go_by_their_sizes_and_ends(raw_records, monkeypatch):
    path = raw_records.write("a", [b"cat", PADDING])
    whole = of(path)
    monkeypatch.setattr(fingerprints, "_SECONDS_FOR_CHECKSUMS", -1)
    assert not of(path).checksums and not of(path).differs_from(whole)
    assert of(raw_records.write("a", [b"horse", PADDING])).differs_from(whole)
