"""Checks by hand that our ResNets give the features of timm's own, from the same weights.

It needs PyTorch and timm, which the project does not, so it runs them in another environment:

    python -m venv torch_env
    torch_env/bin/pip install torch timm
    python benchmarks/resnet_parity.py PHOTO.jpg --torch_python torch_env/bin/python

It downloads both models, prints the largest difference in each stage, and fails above 1e-3.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TOLERANCE = 1e-3
# Height and width. The second has odd sizes at every stride, where paddings tend to differ.
SIZES = ((224, 224), (193, 289))


def torch_features(hub_model: str, pixels: np.ndarray) -> list[np.ndarray]:
    """RGB [h, w, 3] in 0..255 to the maps [h, w, c] of strides 4 to 32."""
    import timm
    import torch

    model = timm.create_model(hub_model.removeprefix("timm/"), pretrained=True).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
    image = ((torch.tensor(pixels) / 255 - mean) / std).permute(2, 0, 1)[None]
    with torch.no_grad():
        maps = model.forward_intermediates(image, indices=4, intermediates_only=True)
    return [x[0].permute(1, 2, 0).numpy() for x in maps]


def our_features(depth: int, hub_model: str, pixels: np.ndarray) -> list[np.ndarray]:
    from object_detection.builders import model_builder
    from object_detection.checkpoints.pretrained import loading
    from object_detection.compat import adapters
    from object_detection.config import catalogue
    from object_detection.core.detector import INFERENCE

    pipeline = catalogue.find(f"centernet_timm_resnet{depth}_fpn").config()
    assert pipeline.train_config.pretrained_backbone.hub_model == hub_model
    model = model_builder.build(pipeline.model, is_training=False)
    loading.match(model, pipeline.train_config.pretrained_backbone).assign()
    extractor = adapters.detector_of(model).extractor
    return [x[0].numpy() for x in extractor.backbone(extractor.normalize(pixels[None]), INFERENCE)]


def compare(photo: str, torch_python: str) -> float:
    from PIL import Image

    from object_detection.config.backbones import BACKBONES

    images = [np.float32(Image.open(photo).convert("RGB").resize(size[::-1])) for size in SIZES]
    worst = 0.0
    for depth in (18, 50):
        hub_model = BACKBONES[f"timm_resnet{depth}"].pretrained.hub_model
        with tempfile.TemporaryDirectory() as folder:
            exchange = Path(folder, "arrays.npz")
            np.savez(exchange, *images)
            subprocess.run([torch_python, __file__, exchange, "--as_torch", hub_model], check=True)
            with np.load(exchange) as arrays:
                theirs = iter(list(arrays.values()))
        for size, pixels in zip(SIZES, images, strict=True):
            gaps = [np.abs(x - next(theirs)).max() for x in our_features(depth, hub_model, pixels)]
            print(hub_model, "{}x{}".format(*size), *(f"{gap:.1e}" for gap in gaps))
            worst = np.max([worst, *gaps])
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("photo")
    parser.add_argument("--torch_python", default=sys.executable, help="has torch and timm")
    parser.add_argument("--as_torch", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_torch:
        with np.load(args.photo) as arrays:
            images = list(arrays.values())
        np.savez(args.photo, *(x for im in images for x in torch_features(args.as_torch, im)))
        return 0
    worst = compare(args.photo, args.torch_python)
    print(f"The largest difference is {worst:.1e}. The limit is {TOLERANCE:g}.")
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
