"""Checks by hand that our backbones give the features of timm and transformers, on real weights.

It needs those and PyTorch, which the project does not, so it runs them in another environment:

    python -m venv torch_env
    torch_env/bin/pip install torch timm transformers
    python benchmarks/backbone_parity.py PHOTO.jpg [BACKBONE...] --torch_python torch_env/bin/python

It downloads the weights, prints the largest difference in each map, and fails above 1e-3.
"""

from __future__ import annotations

import argparse
import dataclasses
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TOLERANCE = 1e-3
# Height and width. The second has odd sizes at every stride, where paddings tend to differ.
SIZES = ((224, 224), (193, 289))
TRANSFORMER_BLOCKS = (3, 6, 9, 12)


def torch_features(hub_model: str, images: list[np.ndarray]) -> list[np.ndarray]:
    """RGB images [h, w, 3] in 0..255 to four maps [h, w, c] of each."""
    import torch

    torch.set_grad_enabled(False)
    if hub_model.startswith("timm/"):
        import timm

        model = timm.create_model(hub_model.removeprefix("timm/"), pretrained=True).eval()
        mean, std = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]

        def run(x: torch.Tensor) -> list[torch.Tensor]:
            return model.forward_intermediates(x, indices=4, intermediates_only=True)
    else:
        import transformers

        model = transformers.AutoBackbone.from_pretrained(hub_model, out_indices=TRANSFORMER_BLOCKS)
        processor = transformers.AutoImageProcessor.from_pretrained(hub_model)
        mean, std = processor.image_mean, processor.image_std

        def run(x: torch.Tensor) -> list[torch.Tensor]:
            return model(x).feature_maps

    inputs = (torch.tensor(np.float32((image / 255 - mean) / std)) for image in images)
    return [y[0].permute(1, 2, 0).numpy() for x in inputs for y in run(x.permute(2, 0, 1)[None])]


def our_features(name: str, hub_model: str, images: list[np.ndarray]) -> list[np.ndarray]:
    from object_detection import testing
    from object_detection.builders import model_builder
    from object_detection.checkpoints.pretrained import loading
    from object_detection.compat import adapters
    from object_detection.core.detector import INFERENCE
    from object_detection.nn.backbones.dinov2 import DINOv2
    from object_detection.protos.train_pb2 import PretrainedBackbone

    config = testing.tiny_model_config("center_net")  # It reads levels 2 to 5.
    config.center_net.feature_extractor.Clear()
    config.center_net.feature_extractor.type = name
    model = model_builder.build(config, is_training=False)
    loading.match(model, PretrainedBackbone(hub_model=hub_model)).assign()
    extractor = adapters.detector_of(model).extractor
    if isinstance(backbone := extractor.backbone, DINOv2):  # transformers does not scale images.
        backbone.settings = dataclasses.replace(backbone.settings, stride=None)
        backbone.output_stages(f"block_{number}" for number in TRANSFORMER_BLOCKS)
    inputs = (extractor.normalize(image[None]) for image in images)
    return [y[0].numpy() for x in inputs for y in backbone(x, INFERENCE)]


def compare(photo: str, names: list[str], torch_python: str) -> float:
    from PIL import Image

    from object_detection.config.backbones import BACKBONES

    hub_models = {n: row.pretrained.hub_model for n, row in BACKBONES.items() if row.pretrained}
    images = [np.float32(Image.open(photo).convert("RGB").resize(size[::-1])) for size in SIZES]
    worst = 0.0
    for name in names or hub_models:
        with tempfile.TemporaryDirectory() as folder:
            exchange = Path(folder, "arrays.npz")
            np.savez(exchange, *images)
            command = [torch_python, __file__, str(exchange), "--as_torch", hub_models[name]]
            subprocess.run(command, check=True)
            with np.load(exchange) as arrays:
                theirs = list(arrays.values())
        ours = our_features(name, hub_models[name], images)
        gaps = [np.abs(a - b).max() for a, b in zip(ours, theirs, strict=True)]
        for size, row in zip(SIZES, np.reshape(gaps, (len(SIZES), -1)), strict=True):
            print(hub_models[name], "{}x{}".format(*size), *(f"{gap:.1e}" for gap in row))
        worst = np.max([worst, *gaps])
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("photo")
    parser.add_argument("backbones", nargs="*", help="by default, all with published weights")
    parser.add_argument("--torch_python", default=sys.executable, help="has the other libraries")
    parser.add_argument("--as_torch", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_torch:
        with np.load(args.photo) as arrays:
            images = list(arrays.values())
        np.savez(args.photo, *torch_features(args.as_torch, images))
        return 0
    worst = compare(args.photo, args.backbones, args.torch_python)
    print(f"The largest difference is {worst:.1e}. The limit is {TOLERANCE:g}.")
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
