"""One scaling of thermal images, from the records through a run to its exports."""

import types

import cv2
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection import inference, testing
from object_detection.builders import model_builder
from object_detection.config import pipeline as pipelines
from object_detection.data import convert
from object_detection.data.annotations.sources import Options
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import own_records, tfrecord
from object_detection.data.records.decoding import Decoder
from object_detection.engine import pixel_ranges
from object_detection.engine.checks import runs
from object_detection.engine.evaluation import datasets
from object_detection.engine.run_folder import RunFolder
from object_detection.exporting import saved_model
from object_detection.inference import export_folder, video
from object_detection.inference.evaluation import Request, prepare_reader
from object_detection.inference.input_images import ImageReader

RAMP = np.tile(np.linspace(0, 1, 64), (64, 1))
WARM = np.uint16(7100 + RAMP * 200)
WARM_AS_SEEN = np.dstack([(WARM - 7000) // 2] * 3)
RANGE = PixelRange(7000, 7512)


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


def labelled(path, *images):
    path.mkdir()
    (path / "classes.txt").write_text("triangle\n")
    for number, values in enumerate(images):
        (path / f"{number}.png").write_bytes(png(values))
        (path / f"{number}.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    return path


@pytest.fixture(scope="module")
def thermal(command, tmp_path_factory):
    root = tmp_path_factory.mktemp("thermal")
    source = labelled(root / "source", np.uint16(7000 + RAMP * 300), np.uint16(7212 + RAMP * 300))
    records = command("convert", source, "--out", root / "records", "--val_fraction", 0)["records"]
    pipeline = testing.tiny_pipeline(root / "drawn", train_images=2, val_images=2)
    pipeline.train_input_reader.tf_record_input_reader.input_path[:] = [records["train"]]
    pipeline.train_config.num_steps, pipeline.train_config.evaluation.enabled = 1, False
    pipelines.save(pipeline, root / "own.config")
    command("train", root / "own.config", "--model_dir", root / "run")
    return types.SimpleNamespace(run=root / "run", config=root / "own.config")


def test_a_run_scales_files_pictures_and_arrays_as_its_records_were(thermal, tmp_path):
    model = inference.load(thermal.run)
    (tmp_path / "warm.png").write_bytes(png(WARM))
    for image in (tmp_path / "warm.png", Image.fromarray(WARM), WARM, np.float32(WARM)):
        np.testing.assert_array_equal(model.detect(image).image, WARM_AS_SEEN)
    np.testing.assert_array_equal(model.detect(np.uint8(WARM_AS_SEEN)).image, WARM_AS_SEEN)


def test_other_data_is_evaluated_with_the_runs_range(thermal, tmp_path):
    pipeline = RunFolder(thermal.run).pipeline()
    data = datasets.Data(str(labelled(tmp_path / "new", WARM)), None, Options())
    request = Request(str(thermal.run), data=data)
    reader = prepare_reader(pipeline, request, str(tmp_path))
    ((image, _),) = datasets.whole_images(pipeline, reader)
    np.testing.assert_array_equal(image, WARM_AS_SEEN)


def test_an_export_from_the_users_config_keeps_the_range_and_scales_encoded_files(
    thermal, tmp_path
):
    pipeline, out = pipelines.load(thermal.config), str(tmp_path / "out")
    saved_model.export(
        model_builder.build, pipeline, str(thermal.run), out, "encoded_image_string_tensor"
    )
    assert PixelRange.of_model(export_folder.read_pipeline(out).model) == RANGE
    detect = tf.saved_model.load(f"{out}/saved_model")
    deep, scaled, cut = (
        detect([png(values)])["raw_detection_scores"].numpy()
        for values in (WARM, np.uint8(WARM_AS_SEEN), np.uint8(WARM >> 8))
    )
    assert (deep == scaled).all() and (deep != cut).any()


@pytest.fixture
def raw_pipeline(sound_pipeline, raw_records):
    """A config whose records hold 16-bit PNG files. The extremes are in the last ones."""
    pictures = [WARM] * 8 + [np.uint16(7000 + RAMP * 100), np.uint16(7412 + RAMP * 100)]
    records = [
        raw_records.example(encoded=[png(p)], name=f"{n}.png") for n, p in enumerate(pictures)
    ]
    raw_records.write("train.record", records)
    return sound_pipeline


def test_sixteen_bit_files_in_a_users_records_get_a_range(raw_pipeline):
    pixel_ranges.settle(raw_pipeline)
    assert PixelRange.of_model(raw_pipeline.model) == RANGE
    image, _ = next(datasets.whole_images(raw_pipeline, raw_pipeline.train_input_reader))
    np.testing.assert_array_equal(image, WARM_AS_SEEN)


def test_a_run_that_resumes_keeps_its_range(raw_pipeline, raw_records, thermal):
    raw_records.write("train.record", [raw_records.example(encoded=[png(WARM)])])
    pixel_ranges.settle(raw_pipeline, thermal.run)
    assert PixelRange.of_model(raw_pipeline.model) == RANGE


def test_a_run_that_began_without_a_range_stays_so_and_is_warned(raw_pipeline, tmp_path):
    RunFolder(tmp_path / "run").save_pipeline(raw_pipeline)
    pixel_ranges.settle(raw_pipeline, tmp_path / "run")
    image, _ = next(datasets.whole_images(raw_pipeline, raw_pipeline.train_input_reader))
    np.testing.assert_array_equal(image[..., 0], WARM >> 8)
    checked = runs.before_training(raw_pipeline, str(tmp_path), resuming=True, evaluating=False)
    (warning,) = checked.warnings
    assert "nearly flat" in warning and "'0.png') has values from 7100 to 7300" in warning


def test_each_loss_of_content_is_said_once_and_then_counted(tmp_path, caplog):
    read = ImageReader(None)
    for name in "abc":
        (tmp_path / f"{name}.png").write_bytes(png(WARM))
        np.testing.assert_array_equal(read(tmp_path / f"{name}.png")[..., 0], WARM >> 8)
    (first,) = [message for message in caplog.messages if "flat" in message]
    assert "a.png has values from 7100 to 7300" in first and "pixel_range is not set" in first
    read.report_totals()
    assert "in all 3 (" in caplog.messages[-1] and "c.png" in caplog.messages[-1]


def test_a_sixteen_bit_video_is_scaled_as_its_frames_would_be(tmp_path):
    path, options = str(tmp_path / "a.mkv"), [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U]
    options += [cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    writer = cv2.VideoWriter(
        path, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), 5, (64, 64), options
    )
    writer.write(WARM)
    writer.release()
    with video.Video(path) as source:
        (frame,) = source
    np.testing.assert_array_equal(ImageReader(RANGE)(frame), WARM_AS_SEEN)


def test_records_that_are_written_again_for_a_run_keep_their_range(tmp_path):
    source = labelled(tmp_path / "source", WARM)
    convert.convert(source, tmp_path / "out", val_fraction=0, pixel_range=RANGE)
    (source / "0.png").write_bytes(png(WARM + 100))
    request = convert.Request(source, Options(), settled={b"earlier": "train"})
    done = convert.write(request, own_records.output_in(tmp_path / "out"))
    (record,) = tfrecord.read(done.records["train"])
    np.testing.assert_array_equal(Decoder()(record.content).image, WARM_AS_SEEN + 50)
