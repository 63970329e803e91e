import struct

import numpy as np
import pytest

from object_detection.builders import model_builder
from object_detection.config import catalogue


@pytest.fixture(scope="session")
def yolo():
    """Builds a catalogue model for images of 64 by 96."""

    def build(name="yolov3_tiny", num_classes=80, depth_multiplier=0.125):
        config = catalogue.find(name).config().model
        config.yolo.num_classes = num_classes
        config.yolo.feature_extractor.depth_multiplier = depth_multiplier
        size = config.yolo.image_resizer.fixed_shape_resizer
        size.height, size.width = 64, 96
        return model_builder.build(config, is_training=False)

    return build


@pytest.fixture(scope="session")
def sections_of():
    """Reads a .cfg file as a list of dicts, with the section's name under `kind`."""

    def read(path):
        blocks = (block.split() for block in path.read_text().split("[")[1:])
        return [
            {"kind": name.rstrip("]"), **dict(line.split("=") for line in lines)}
            for name, *lines in blocks
        ]

    return read


@pytest.fixture(scope="session")
def write_random_weights(sections_of):
    """Writes the weights that a .cfg file asks for, from the format's description alone."""

    def write(cfg, path):
        net, *sections = sections_of(cfg)
        random, channels, depths = np.random.default_rng(0), int(net["channels"]), []
        with open(path, "wb") as file:
            file.write(struct.pack("<3iq", 0, 2, 0, 0))
            for section, following in zip(sections, [*sections[1:], net], strict=True):
                if section["kind"] == "route":
                    channels = sum(depths[int(layer)] for layer in section["layers"].split(","))
                if section["kind"] == "convolutional":
                    inputs, channels = channels * int(section["size"]) ** 2, int(section["filters"])
                    # Such values neither fade nor explode on their way through the network.
                    gain = 0.3 if following["kind"] == "shortcut" else 1.0
                    ranges = [(-0.2, 0.2)]
                    if section["batch_normalize"] == "1":
                        ranges += [(0.8 * gain, 1.2 * gain), (-0.2, 0.2), (0.4, 0.8)]
                    for low, high in ranges:
                        random.uniform(low, high, channels).astype("<f4").tofile(file)
                    kernel = random.random(channels * inputs, np.float32) - 0.5
                    (kernel * (12 / inputs) ** 0.5).astype("<f4").tofile(file)
                depths.append(channels)

    return write
