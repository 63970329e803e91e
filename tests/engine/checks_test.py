import os

import pytest
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.config import catalogue, label_map
from object_detection.core.errors import InputError
from object_detection.engine.checks import runs
from object_detection.protos.input_reader_pb2 import PNG_MASKS


def training(pipeline, resuming=False, model=None):
    return runs.before_training(pipeline, "run", resuming=resuming, evaluating=True, model=model)


def only(messages):
    assert len(messages) == 1, messages
    return str(messages[0])


def set_paths(reader, *paths):
    reader.tf_record_input_reader.input_path[:] = map(str, paths)


def test_a_sound_setup_gets_no_remark(sound_pipeline):
    for checked in (training(sound_pipeline), runs.before_evaluation(sound_pipeline)):
        assert checked.errors + checked.warnings + checked.notes == []
        assert checked.evaluable and checked.surveys["eval_input_reader"].images == 3


def test_a_training_image_in_the_evaluation_records_is_named(sound_pipeline, raw_records):
    unseen = raw_records.example(encoded=[raw_records.picture(20)])
    raw_records.write("val.record", [unseen, raw_records.example(name="copy.jpg")])
    note = only(training(sound_pipeline).notes)
    assert "hold 1 image of these too" in note and "record 2 ('copy.jpg')" in note


def test_all_faults_are_reported_together(sound_pipeline, tmp_path):
    (tmp_path / "val.record").write_bytes(b"")
    sound_pipeline.train_config.fine_tune_checkpoint = "PATH_TO_BE_CONFIGURED/ckpt-0"
    sound_pipeline.train_input_reader.label_map_path = "PATH_TO_BE_CONFIGURED/map.pbtxt"
    set_paths(sound_pipeline.train_input_reader, "absent-*.record", "data\\new\\train.record")
    sound_pipeline.eval_config.metrics_set.append("cocoa")

    with pytest.raises(InputError, match="6 faults") as raised:
        training(sound_pipeline).report()

    for words in (
        "cocoa",
        "train_input_reader.label_map_path",
        '"absent-*.record"',
        '"data\\new\\train.record"',
        "train_config.fine_tune_checkpoint",
        "val.record: There are no records",
        os.getcwd(),
    ):
        assert words in str(raised.value)


def test_windows_paths_work(sound_pipeline, tmp_path):
    reader = sound_pipeline.train_input_reader
    reader.label_map_path = f"{tmp_path}\\map.pbtxt"
    set_paths(reader, f"{tmp_path}\\train.record")

    assert training(sound_pipeline).surveys["train_input_reader"].kept == {1: 3, 2: 3}


def test_each_job_needs_only_its_own_files(sound_pipeline, tmp_path):
    sound_pipeline.train_config.fine_tune_checkpoint = str(tmp_path / "deleted" / "ckpt-0")
    assert not training(sound_pipeline).ok
    assert training(sound_pipeline, resuming=True).ok

    (tmp_path / "train.record").unlink()
    sound_pipeline.train_input_reader.label_map_path = "deleted.pbtxt"
    assert runs.before_evaluation(sound_pipeline).ok


def test_training_goes_on_without_its_eval_files(sound_pipeline):
    set_paths(sound_pipeline.eval_input_reader[0], "PATH_TO_BE_CONFIGURED")

    checked = training(sound_pipeline)

    assert checked.ok and not checked.evaluable
    assert "without evaluation" in only(checked.warnings)
    assert not runs.before_evaluation(sound_pipeline).ok


def test_an_eval_index_past_the_readers_stops(sound_pipeline):
    assert "eval_index is 1" in only(runs.before_evaluation(sound_pipeline, 1).errors)


def test_a_users_registered_extractor_passes(sound_pipeline, monkeypatch):
    sound_pipeline.model.ssd.feature_extractor.type = "mine"
    assert not training(sound_pipeline).ok

    monkeypatch.setitem(model_builder.SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP, "mine", object)
    assert training(sound_pipeline).ok


@pytest.mark.parametrize("by_text", [True, False])
def test_num_classes_must_reach_the_largest_id_across_a_gap(
    sound_pipeline, raw_records, tmp_path, by_text
):
    label_map.save(label_map.from_names({1: "cat", 2: "dog", 4: "cow"}), tmp_path / "map.pbtxt")
    texts = ["cat", "dog", "cow"] if by_text else []
    raw_records.write("train.record", [raw_records.example(texts, labels=[1, 2, 4])])

    def with_classes(num_classes):
        sound_pipeline.model.ssd.num_classes = num_classes
        return training(sound_pipeline)

    assert with_classes(4).ok and not with_classes(4).warnings
    assert with_classes(90).ok and "90" in with_classes(90).notes[0]
    message = only(with_classes(3).errors)
    assert "'cow' (id 4)" in message and "num_classes: 4" in message


def test_without_a_label_map_labels_must_fit_and_texts_cannot(sound_pipeline, raw_records):
    sound_pipeline.train_input_reader.ClearField("label_map_path")
    assert "Set label_map_path" in only(training(sound_pipeline).errors)

    raw_records.write("train.record", [raw_records.example([], labels=[1, 2])])
    assert training(sound_pipeline).ok

    raw_records.write("train.record", [raw_records.example([], labels=[1, 5])])
    assert "num_classes: 5" in only(training(sound_pipeline).errors)


def test_only_a_training_set_without_any_object_stops(sound_pipeline, raw_records):
    background = [raw_records.example([], name=f"{n}.jpg") for n in range(2)]
    raw_records.write("train.record", [*background, raw_records.example(["cat", "dog"])])
    raw_records.write("val.record", background)
    checked = training(sound_pipeline)
    assert checked.ok and "every detection is a false one" in only(checked.warnings)

    raw_records.write("train.record", background)
    assert "no object at all" in only(training(sound_pipeline).errors)


def test_crowded_images_name_each_limit_until_it_is_raised(sound_pipeline, raw_records):
    crowds = [raw_records.example(["cat"] * cats + ["dog"] * 10) for cats in (250, 110, 5)]
    raw_records.write("train.record", crowds)

    message = only(training(sound_pipeline).warnings)

    assert "max_number_of_boxes is 100, so 180 objects in 2 images" in message
    assert "max_total_detections is 100" in message and "Set it to 260" in message
    assert "max_detections_per_class is 100. Set it to 250" in message
    nms = sound_pipeline.model.ssd.post_processing.batch_non_max_suppression
    nms.max_total_detections, nms.max_detections_per_class = 260, 250
    sound_pipeline.train_input_reader.max_number_of_boxes = 260
    assert not training(sound_pipeline).warnings


def test_eval_classes_that_the_map_lacks_stop(sound_pipeline, raw_records):
    raw_records.write("val.record", [raw_records.example(["car"])])

    message = only(runs.before_evaluation(sound_pipeline).errors)

    assert "val.record" in message and "'car'" in message and "'cat' (1), 'dog' (2)" in message


def test_maps_that_number_classes_differently_stop(sound_pipeline, tmp_path):
    label_map.save(label_map.from_names(["dog", "cat"]), tmp_path / "other.pbtxt")
    sound_pipeline.eval_input_reader[0].label_map_path = str(tmp_path / "other.pbtxt")

    for checked in (training(sound_pipeline), runs.before_evaluation(sound_pipeline)):
        assert "'dog' is 2 in training and 1 here" in only(checked.errors)


@pytest.mark.parametrize(
    ("source_id", "words"), [("same", "9 records with the image/"), ("", "10 records without")]
)
def test_source_ids_get_a_note(sound_pipeline, raw_records, source_id, words):
    raw_records.write("val.record", [raw_records.example(source_id=[source_id])] * 10)

    checked = runs.before_evaluation(sound_pipeline)

    assert checked.ok and words in only(checked.notes)


def data_errors(pipeline):
    return [str(error) for error in runs.all_data(pipeline, None, None).errors]


def test_a_mask_model_needs_masks_and_a_reader_that_loads_them(sound_pipeline, raw_records):
    sound_pipeline.model.CopyFrom(catalogue.find("mask_rcnn_inception_resnet_v2").config().model)
    assert "The model learns masks, but the records hold none" in only(data_errors(sound_pipeline))

    mask = raw_records.picture(format="PNG", mode="L")
    raw_records.write("train.record", [raw_records.example(object__mask=[mask])])
    assert (
        "`load_instance_masks: true` and `mask_type: PNG_MASKS`" in data_errors(sound_pipeline)[0]
    )

    sound_pipeline.train_input_reader.load_instance_masks = True
    sound_pipeline.train_input_reader.mask_type = PNG_MASKS
    assert not data_errors(sound_pipeline)

    sound_pipeline.eval_config.metrics_set.append("coco_mask_metrics")
    assert "eval_input_reader: `coco_mask_metrics` scores masks" in only(
        data_errors(sound_pipeline)
    )


def test_a_keypoint_model_needs_keypoints_and_their_map(sound_pipeline, raw_records, tmp_path):
    sound_pipeline.model.CopyFrom(catalogue.find("centernet_resnet50_v2_kpts").config().model)
    sound_pipeline.train_config.ClearField("data_augmentation_options")
    records, names = sorted(data_errors(sound_pipeline), reverse=True)
    assert "the records hold none" in records and "keypoint_label_map_path" in names

    sound_pipeline.model.center_net.keypoint_label_map_path = str(tmp_path / "map.pbtxt")
    points = {"object__keypoint__y": [0.5] * 17, "object__keypoint__x": [0.5] * 17}
    raw_records.write("train.record", [raw_records.example(**points)])
    assert "`num_keypoints: 17`" in only(data_errors(sound_pipeline))

    sound_pipeline.train_input_reader.num_keypoints = 17
    assert not data_errors(sound_pipeline)


def test_the_checkpoint_is_compared_with_the_model(sound_pipeline, tmp_path):
    def saved(name, num_classes, extractor="ssd_mobilenet_v2_fpn_keras"):
        config = type(sound_pipeline.model)()
        config.CopyFrom(sound_pipeline.model)
        config.ssd.num_classes, config.ssd.feature_extractor.type = num_classes, extractor
        model = model_builder.build(config, is_training=True)
        return tf.train.Checkpoint(model=model).write(str(tmp_path / name / "ckpt-0"))

    model, train = model_builder.build(sound_pipeline.model, True), sound_pipeline.train_config
    train.fine_tune_checkpoint, train.fine_tune_checkpoint_type = (
        saved("coco", 90),
        "classification",
    )
    assert training(sound_pipeline, model=model).ok

    train.fine_tune_checkpoint_type = "full"
    message = only(training(sound_pipeline, model=model).errors)
    assert "for 90 classes" in message and "for 2 classes" in message

    train.fine_tune_checkpoint = saved("other", 2, "ssd_mobilenet_v1_fpn_keras")
    train.fine_tune_checkpoint_type = "detection"
    with pytest.raises(
        InputError, match=r"holds SSD with MobileNet v1.*builds SSD with MobileNet v2"
    ):
        training(sound_pipeline, model=model).report()
