"""Records what timm and transformers compute from seeded weights, in features.npz.

Run it with a Python that has both. The tests draw the same weights from the same keys.
"""

import json
import pathlib
import zlib

import numpy as np

FILE = pathlib.Path(__file__).with_name("features.npz")
IMAGE_SIZES = {
    "mobilenet_v3_small": (37, 46),
    "mobilenet_v3_large": (37, 46),
    "dinov2": (13, 30),  # Of 3 by 7 patches, so that the positions both shrink and grow.
    "windowed": (16, 16),
}
KEPT_CHANNELS = 8
_ON_DISK = {
    "q_proj": "attention.query",
    "k_proj": "attention.key",
    "v_proj": "attention.value",
    "o_proj": "output.dense",
}


def drawn(key, shape):
    """Values that keep the maps of a deep network near 1."""
    random = np.random.RandomState(zlib.crc32(key.encode()))
    if len(shape) > 1:
        fan_in = np.prod(shape[1:]) if key.endswith("weight") else 1
        return np.float32(random.normal(0, fan_in**-0.5, shape))
    middle = 0 if key.endswith(("bias", "mean")) else 1
    return np.asarray(random.uniform(middle - 0.3, middle + 0.3, shape), np.float32)


def image(case):
    return drawn("image", (1, *IMAGE_SIZES[case], 3))


def _network(case):
    """It, and a function from its input to its maps."""
    import timm
    import transformers

    if case.startswith("mobilenet"):
        model = timm.create_model(case.replace("_v3", "v3") + "_100", num_classes=2)
        return model, lambda x: model.forward_intermediates(x, indices=4, intermediates_only=True)
    tiny = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 3, "patch_size": 4}
    tiny |= {"image_size": 20, "out_indices": [1, 3]}
    if case == "dinov2":
        model = transformers.Dinov2Backbone(transformers.Dinov2Config(**tiny))
    else:
        config = transformers.RfDetrDinov2Config(num_windows=2, **tiny)
        model = transformers.RfDetrDinov2Backbone(config)
    return model, lambda x: model(x).feature_maps


def record():
    import torch

    torch.set_grad_enabled(False)
    arrays = {}
    for case in IMAGE_SIZES:
        (model, run), shapes = _network(case), {}
        for name, value in model.eval().state_dict().items():
            key = ".".join(_ON_DISK.get(part, part) for part in name.split("."))
            shapes[key] = list(value.shape)
            value.copy_(torch.tensor(drawn(key, shapes[key])))
        arrays[f"{case}/shapes"] = json.dumps(shapes)
        for index, x in enumerate(run(torch.tensor(image(case)).permute(0, 3, 1, 2))):
            arrays[f"{case}/{index}"] = x.permute(0, 2, 3, 1)[..., :KEPT_CHANNELS].numpy()
    np.savez_compressed(FILE, **arrays)


if __name__ == "__main__":
    record()
