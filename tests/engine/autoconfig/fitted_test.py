import dataclasses
import re

import numpy as np
import pytest

from object_detection.builders import model_builder
from object_detection.config import catalogue, families, pipeline
from object_detection.config.checks import check_pipeline
from object_detection.core.findings import Findings
from object_detection.engine.autoconfig import fitted
from object_detection.engine.autoconfig.facts import DataFacts, Machine
from object_detection.engine.autoconfig.records import Records
from object_detection.nn import optimizers

CPU, GPUS = Machine(False, 1, 2), Machine(True, 3, 16)
RECORDS = Records("map.pbtxt", ["a.record", "b.record"], ["val.record"])


def facts_of(image=(480, 640), pixels=(40,), counts=(10,), most=5):
    """Class n has `counts[n]` square objects of `pixels[n]`."""
    sizes = np.repeat(pixels, counts)[:, None] / np.array(image)
    return DataFacts(200, 30, 3, most, image, sizes, np.repeat(range(len(counts)), counts))


def fit(
    facts, machine=CPU, name="anchorfree_resnet18", keep_size=False, records=RECORDS, **options
):
    model = catalogue.find(name)
    options |= {"keep_size": keep_size, "pretrained": bool(model.hub_model)}
    return pipeline.parse(fitted.config_text(model, records, facts, machine, **options))


def size_of(config):
    return pipeline.input_size(families.block(config.model).image_resizer)


@pytest.mark.parametrize("name", sorted({model.architecture for model in catalogue.models()}))
def test_each_model_gets_a_clean_config_with_room_for_every_object(name):
    config = fit(facts_of(most=260), GPUS, name)
    assert check_pipeline(config, training=True, evaluating=True) == Findings()
    text = pipeline.to_text(config)
    assert "PATH_TO_BE" not in text and families.block(config.model).num_classes == 3
    limits = [line.split() for line in text.splitlines()]
    names = ("max_number_of_boxes:", "max_total_detections:", "max_box_predictions:")
    names += ("max_detections:",)
    values = [int(line[1]) for line in limits if line and line[0] in names]
    assert len(values) >= 3 and min(values) >= 260
    assert config.train_config.batch_size % 3 == 0


@pytest.mark.parametrize(
    ("facts", "size", "levels"),
    [
        (facts_of(pixels=[300]), (192, 256), (4, 5)),
        (facts_of(pixels=[33]), (288, 384), (3, 4)),
        # A rare class counts as much as a common one.
        (facts_of(pixels=[33, 300], counts=[10, 1000]), (288, 384), (3, 5)),
        (facts_of(image=(64, 64), pixels=[24]), (64, 64), (3, 4)),
    ],
)
def test_size_and_levels_follow_the_objects(facts, size, levels):
    config = fit(facts)
    pyramid = config.model.ssd.feature_extractor.fpn
    assert (size_of(config), (pyramid.min_level, pyramid.max_level)) == (size, levels)
    jitter = config.train_config.data_augmentation_options[1].random_affine
    assert (jitter.output_height, jitter.output_width) == size
    assert not config.model.HasField("tiling")


def test_yolo_gets_its_anchors_and_its_range_of_sizes_from_the_objects():
    config = fit(facts_of(pixels=[50, 200], counts=[10, 10]), name="yolov3_tiny")
    scale, sizes = size_of(config)[1] / 640, config.train_config.multi_scale
    widths = [width for block in config.model.yolo.anchors for width in block.widths]
    assert len(widths) == 6 and sorted(set(widths)) == pytest.approx([50 * scale, 200 * scale])
    assert sizes.min_size < size_of(config)[1] < sizes.max_size


def test_a_model_that_trains_on_mosaics_gets_fewer_pixels_and_room_for_more_boxes():
    config = fit(facts_of(pixels=[20], most=80), name="anchorfree_mobilenet_v3_large")
    assert size_of(config) == (320, 416)
    assert config.train_input_reader.max_number_of_boxes == 160
    assert config.eval_input_reader[0].max_number_of_boxes == 100


@pytest.mark.parametrize(("machine", "dropout"), [(CPU, 0), (GPUS, 0.1)])
def test_detr_drops_out_only_on_a_gpu(machine, dropout):
    model = fit(facts_of(), machine, "detr_resnet50").model.detr
    assert [model.decoder.dropout, model.original.encoder.dropout] == pytest.approx([dropout] * 2)


@pytest.mark.parametrize(("machine", "settings"), [(CPU, [0.05, 10]), (GPUS, [0.0001, 0.1])])
def test_a_transformer_on_a_gpu_decays_and_clips_as_published(machine, settings):
    config = fit(facts_of(), machine, "dfine_nano").train_config
    found = [config.optimizer.weight_decay.rate, config.gradient_clipping_by_norm]
    assert found == pytest.approx(settings)


def variable_names(config):
    model = model_builder.build(config.model, True)
    return [optimizers.name_of(variable) for variable in model.trainable_variables]


@pytest.mark.parametrize(
    ("name", "rates", "average_decay"),
    [
        ("dfine_nano", {"/hgnet_v2/stage2/": 1.25e-4, "/neck/": 2.5e-4, "Heads": 2.5e-4}, 0.9999),
        (
            "rf_detr_small",
            # The backbone's are 1.5e-4 * 0.7 ** 2, times 0.8 to the powers of 14, 12 and 2.
            {"/embeddings/": 3.233e-6, "/layer/1/": 5.051e-6, "/layer/11/": 4.704e-5}
            | {"/neck/": 1e-4, "Transformer/decoder/": 7e-5, "Heads": 1e-4},
            0.993,
        ),
    ],
)
def test_a_gpu_fine_tunes_at_the_authors_rates_and_scores_a_moving_average(
    name, rates, average_decay
):
    config = fit(facts_of(), Machine(True, 1, 16), name, checkpoint="some/weights")
    optimizer, names = config.train_config.optimizer, variable_names(config)
    base = optimizer.adam_optimizer.learning_rate.cosine_decay_learning_rate.learning_rate_base

    def rate_of(variable):
        entries = optimizer.learning_rate_multiplier
        return base * next((e.multiplier for e in entries if re.search(e.pattern, variable)), 1)

    for part, rate in rates.items():
        found = {rate_of(variable) for variable in names if part in variable}
        assert list(found) == pytest.approx([rate], rel=0.005), part
    assert optimizer.use_moving_average and config.eval_config.use_moving_averages
    assert optimizer.moving_average_decay == pytest.approx(average_decay)
    on_cpu = fit(facts_of(), CPU, name, checkpoint="some/weights")
    assert not on_cpu.train_config.optimizer.use_moving_average


def test_muon_trains_the_defaults_new_hidden_layers_only():
    config = fit(facts_of(), name="anchorfree_mobilenet_v3_large")
    (pattern,) = config.train_config.optimizer.adam_optimizer.muon_variables
    kernels = [name for name in variable_names(config) if name.endswith("kernel")]
    outputs = [name for name in kernels if name.endswith("Predictor/kernel")]
    new = [name for name in kernels if "/MobilenetV3/" not in name]
    assert len(outputs) == 2 < len(new)
    assert {name for name in kernels if re.search(pattern, name)} == set(new) - set(outputs)


@pytest.mark.parametrize(
    ("images", "minutes", "machine", "stride"),
    [(2500, None, CPU, 1), (399, 1, CPU, 1), (2500, 3, CPU, 12), (2500, 10, CPU, 6)]
    + [(2500, 40, CPU, 1), (2500, 3, GPUS, 2)],
)
def test_a_short_run_validates_on_a_part_of_a_large_split(images, minutes, machine, stride, caplog):
    config = fit(dataclasses.replace(facts_of(), val_images=images), machine, minutes=minutes)
    assert config.eval_input_reader[0].sample_1_of_n_examples == stride
    assert ("validation takes one image in" in caplog.text) == (stride > 1)


# The input has 0.4 times the sides of the image, so the last two objects span 67 and 120 pixels.
@pytest.mark.parametrize(("pixels", "scales"), [(33, [1, 1]), (167, [0.6, 0.9]), (300, [0.5, 0.8])])
def test_mosaics_shrink_only_large_objects(pixels, scales):
    config = fit(facts_of(pixels=[pixels]), name="anchorfree_mobilenet_v3_large").train_config
    mosaic = config.data_augmentation_options[-1].random_mosaic
    assert [mosaic.min_scale, mosaic.max_scale] == pytest.approx(scales)


def test_bin_and_norm_settings_that_cannot_act_are_named():
    config = fit(facts_of())
    ssd = config.model.ssd
    ssd.loss.distribution_weight, ssd.feature_extractor.fpn.normalize_projections = 1, True
    ssd.feature_extractor.conv_hyperparams.ClearField("batch_norm")
    said = str(check_pipeline(config, training=True, evaluating=True))
    assert "distribution_weight" in said and "normalize_projections" in said


def test_a_name_with_a_size_keeps_it():
    assert size_of(fit(facts_of(), keep_size=True)) == (320, 320)


def test_small_objects_in_large_images_turn_tiling_on(caplog):
    config = fit(facts_of(image=(2160, 3840), pixels=[20]))
    assert (config.model.tiling.height, config.model.tiling.width) == size_of(config)
    assert config.model.tiling.overlap > 20 and "Tiling is on" in caplog.text
    assert config.eval_input_reader[0].sample_1_of_n_examples == 15
    assert check_pipeline(config, training=True, evaluating=True) == Findings()
    # At 448 pixels for 2,880, these keep 9.
    assert not fit(facts_of(image=(2160, 3840), pixels=[58])).model.HasField("tiling")


def test_a_gpu_gets_larger_batches_and_inputs_and_freezes_less():
    small, large = (fit(facts_of(pixels=[300]), machine) for machine in (CPU, GPUS))
    assert large.train_config.batch_size == 48 > small.train_config.batch_size
    assert size_of(large) > size_of(small)
    assert len(large.train_config.freeze_variables) < len(small.train_config.freeze_variables)


def test_without_validation_images_nothing_is_evaluated():
    config = fit(facts_of(), records=Records("map.pbtxt", ["a.record"], []))
    assert not config.eval_input_reader and not config.train_config.HasField("evaluation")


@pytest.mark.parametrize(
    ("name", "gigabytes", "share"),
    [
        ("anchorfree_resnet18", 80, 16),
        ("anchorfree_resnet18", 15, 8),
        ("anchorfree_resnet18", 4, 2),
        ("anchorfree_resnet18", 1, 1),
        ("faster_rcnn_resnet50_v1", 80, 16),  # Its own batch of 4 is for a smaller card.
    ],
)
def test_the_batch_follows_the_gpus_memory(monkeypatch, caplog, name, gigabytes, share):
    estimate = fitted.footprint.Footprint(fixed=10**9, each_image=10**9)
    monkeypatch.setattr(fitted.footprint, "of_pipeline", lambda config: estimate)
    config = fit(facts_of(), Machine(True, 2, 8, gigabytes * 10**9), name)
    assert config.train_config.batch_size == 2 * share
    assert ("may not fit" in caplog.text) == (gigabytes == 1)
