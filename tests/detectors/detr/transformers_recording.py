"""Records what `transformers` computes with tiny detectors, for transformers_test.py.

    python tests/detectors/detr/transformers_recording.py    # needs torch, timm, transformers 5.27

A case has the two config files and the tensors' names as that library saves them, and its results.
Weights and images are drawn from seeds, by the functions here that the test calls too.
"""

import json
import pathlib
import sys
import tempfile
import zlib

import numpy as np
import safetensors.numpy

FOLDER = pathlib.Path(__file__).with_name("transformers_cases")
LABELS = ["N/A", "cat", "dog", "N/A", "bird"]
SIDE = 96
# Each image's size without padding, then its objects as (label, centre x, centre y, width, height).
BATCH = [
    ((96, 96), [(1, 0.3, 0.4, 0.2, 0.3), (4, 0.7, 0.6, 0.4, 0.5), (1, 0.5, 0.2, 0.1, 0.2)]),
    ((60, 75), [(2, 0.45, 0.55, 0.6, 0.5)]),
]
PHOTO_SIZE = (131, 205)

# D-FINE declares these as constants, though loading a folder gives them gradients.
_CONSTANTS = (".up", ".reg_scale")
_DETR = {
    "d_model": 16, "num_queries": 7, "encoder_layers": 2, "decoder_layers": 3, "dropout": 0.0,
    "encoder_attention_heads": 2, "decoder_attention_heads": 4,
    "encoder_ffn_dim": 24, "decoder_ffn_dim": 20,
}  # fmt: skip
# By name: the model's type and settings, and the image processor's class and settings.
CASES = {
    "detr": ("detr", _DETR | {
        "auxiliary_loss": True, "eos_coefficient": 0.2,
        "backbone_config": {
            "model_type": "resnet", "embedding_size": 8, "hidden_sizes": [8, 16, 16, 32],
            "depths": [1, 2, 1, 1], "out_features": ["stage4"],
        },
    }, "DetrImageProcessor", {"size": {"shortest_edge": 80, "longest_edge": 150}}),
    "d_fine": ("d_fine", {
        "backbone_config": {
            "model_type": "hgnet_v2", "stem_channels": [3, 8, 8], "hidden_sizes": [8, 16, 16, 24],
            "stage_in_channels": [8, 8, 16, 16], "stage_mid_channels": [4, 4, 8, 8],
            "stage_out_channels": [8, 16, 16, 24], "stage_num_blocks": [1, 1, 2, 1],
            "stage_numb_of_layers": [1, 2, 1, 1], "use_learnable_affine_block": True,
            "out_indices": [2, 3, 4],
        },
        "encoder_in_channels": [16, 16, 24], "encoder_hidden_dim": 24, "encoder_ffn_dim": 16,
        "encoder_attention_heads": 2, "decoder_in_channels": [24] * 3, "hidden_expansion": 0.5,
        "depth_mult": 0.34, "d_model": 16, "decoder_ffn_dim": 20, "decoder_layers": 3,
        "decoder_attention_heads": 2, "decoder_n_points": [2, 3, 1], "num_queries": 12,
        "max_num_bins": 8, "lqe_hidden_dim": 8, "num_denoising": 0,
    }, "RTDetrImageProcessor", {"size": {"height": 96, "width": 128}}),
    "rf_detr": ("rf_detr", {
        "backbone_config": {
            "model_type": "rf_detr_dinov2", "hidden_size": 16, "num_attention_heads": 2,
            "num_hidden_layers": 4, "out_features": ["stage1", "stage3"], "patch_size": 8,
            "num_windows": 2, "image_size": 64,
        },
        "d_model": 16, "decoder_ffn_dim": 24, "decoder_layers": 2, "num_queries": 9,
        "decoder_self_attention_heads": 2, "decoder_cross_attention_heads": 4,
        "decoder_n_points": 2, "group_detr": 3, "c2f_num_blocks": 2, "dropout": 0.0,
    }, "RfDetrImageProcessor", {"size": {"height": 80, "width": 80}}),
}  # fmt: skip


def drawn(key, shape):
    """Values that make every layer count, where that library starts many at 0 or 1."""
    values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    if key.endswith(_CONSTANTS):
        values = np.full(shape, 0.5 if key.endswith(".up") else 4.0)
    elif len(shape) > 1:
        values *= (0.5 if "box" in key or "point" in key else 1) / np.sqrt(np.prod(shape[1:]))
    else:
        values = 0.1 * values + key.endswith(("weight", "_var", "scale", "lambda1"))
    return np.asarray(values, np.float32)


def write_folder(case, folder):
    folder.mkdir(exist_ok=True)
    for name in "config", "preprocessor_config":
        (folder / f"{name}.json").write_text(json.dumps(case[name]))
    tensors = {key: drawn(key, shape) for key, shape in case["shapes"].items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def batch_images(side=SIDE):
    """Normalised [B, side, side, 3], with zeros for padding, and the sizes without it."""
    images = np.random.RandomState(0).standard_normal((len(BATCH), side, side, 3))
    sizes = np.array([size for size, _ in BATCH]) * side // SIDE
    for image, (height, width) in zip(images, sizes, strict=True):
        image[height:] = image[:, width:] = 0
    return np.float32(images), sizes


def photo():
    blocks = np.random.RandomState(1).randint(0, 256, (*-(-np.array(PHOTO_SIZE) // 7), 3))
    return np.uint8(blocks.repeat(7, 0).repeat(7, 1)[: PHOTO_SIZE[0], : PHOTO_SIZE[1]])


def results(folder, side=SIDE):
    """A photo's detections, and the losses and gradient norms of a batch in training."""
    import torch
    import transformers

    model = transformers.AutoModelForObjectDetection.from_pretrained(folder).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    with torch.no_grad():
        outputs = model(**processor(photo(), return_tensors="pt"))
    found = processor.post_process_object_detection(outputs, 0.0, [(1, 1)])[0]

    images, sizes = batch_images(side)
    mask = torch.zeros(images.shape[:3], dtype=torch.long)
    for each, (height, width) in zip(mask, sizes, strict=True):
        each[:height, :width] = 1
    labels = [
        {
            "class_labels": torch.tensor([row[0] for row in objects]),
            "boxes": torch.tensor([row[1:] for row in objects]),
        }
        for _, objects in BATCH
    ]
    outputs = model.train()(torch.tensor(images).permute(0, 3, 1, 2), mask, labels=labels)
    outputs.loss.backward()
    parameters = [
        (key, parameter)
        for key, parameter in model.named_parameters()
        if parameter.grad is not None and not key.endswith(_CONSTANTS)
    ]
    return {
        "detections": {name: values.tolist() for name, values in found.items()},
        "loss": outputs.loss.item(),
        "gradient_norms": {key: float(f"{p.grad.norm().item():.6g}") for key, p in parameters},
    }


def newer_keys(folder):
    """The library's names in memory, each with the saved key of its values, and which third."""
    import transformers

    saved = {}
    for key, values in safetensors.numpy.load_file(folder / "model.safetensors").items():
        thirds = enumerate(np.split(values, 3)) if "in_proj" in key else [(None, values)]
        saved |= {part.tobytes(): (key, third) for third, part in thirds}
    tensors = transformers.AutoModelForObjectDetection.from_pretrained(folder).state_dict()
    return {key: saved[x.numpy().tobytes()] for key, x in tensors.items() if x.is_floating_point()}


def record(kind, settings, processor, options, side=SIDE):
    import transformers

    config = transformers.AutoConfig.for_model(kind, id2label=dict(enumerate(LABELS)), **settings)
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        transformers.AutoModelForObjectDetection.from_config(config).save_pretrained(folder)
        getattr(transformers, processor)(**options).save_pretrained(folder)
        case = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
        tensors = safetensors.numpy.load_file(folder / "model.safetensors")
        case["shapes"] = {key: x.shape for key, x in tensors.items() if x.dtype == np.float32}
        write_folder(case, folder)
        return case | {"newer_keys": newer_keys(folder)} | results(folder, side)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in record(*CASES[name]).items())
        (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
