"""Records the set losses of `transformers` 5.27, and their gradients, for random predictions.

    python test_data/record_set_losses.py test_data/set_losses.npz

It needs torch, scipy and transformers. Arrays are stored as MODEL/BATCH/NAME, laid out as in this
project: the batch first, and "no object" as the first logit.
"""

import sys
from typing import NamedTuple

import numpy as np
import torch
import transformers
from transformers.loss.loss_utils import LOSS_MAPPING
from transformers.models.d_fine import modeling_d_fine


class Size(NamedTuple):
    queries: int = 6
    classes: int = 3
    layers: int = 3
    groups: int = 2
    bins: int = 6
    denoising: int = 7


# How many objects each image has. The last has more than there are queries.
BATCHES = {"mixed": (3, 0, 2), "empty": (0,), "crowded": (7,)}


class Recording:
    def __init__(self, counts: tuple[int, ...], size: Size) -> None:
        torch.manual_seed(sum(counts))
        self.size, self.images = size, len(counts)
        self.inputs: dict[str, torch.Tensor] = {}
        shape = self.images, max(*counts, 1)
        boxes, labels = torch.rand(*shape, 4) * 0.4 + 0.2, torch.randint(size.classes, shape)
        self.arrays = {"counts": torch.tensor(counts), "true_boxes": boxes, "labels": labels}
        self.labels = [
            {"class_labels": labels[image, :count], "boxes": boxes[image, :count]}
            for image, count in enumerate(counts)
        ]

    def logits(self, name: str, *shape: int) -> torch.Tensor:
        return self.inputs.setdefault(name, (2 * torch.randn(self.images, *shape)).requires_grad_())

    def boxes(self, name: str, *shape: int, largest: float = 0.8) -> torch.Tensor:
        values = 0.05 + (largest - 0.05) * torch.rand(self.images, *shape, 4)
        return self.inputs.setdefault(name, values.requires_grad_())

    def finished(self, loss: torch.Tensor) -> dict[str, np.ndarray]:
        gradients = torch.autograd.grad(loss, list(self.inputs.values()), materialize_grads=True)
        named = {f"{name}_gradient": x for name, x in zip(self.inputs, gradients, strict=True)}
        everything = {**self.arrays, **self.inputs, **named, "loss": loss}
        return {name: value.detach().numpy() for name, value in everything.items()}


def detr(case: Recording) -> torch.Tensor:
    size = case.size
    config = transformers.DetrConfig(
        num_labels=size.classes, decoder_layers=size.layers, auxiliary_loss=True
    )
    logits = case.logits("logits", size.layers, size.queries, 1 + size.classes)
    logits = logits.roll(-1, -1).transpose(0, 1)
    boxes = case.boxes("boxes", size.layers, size.queries).transpose(0, 1)
    loss = LOSS_MAPPING["ForObjectDetection"]
    return loss(logits[-1], case.labels, "cpu", boxes[-1], config, logits, boxes)[0]


def rf_detr(case: Recording) -> torch.Tensor:
    size, queries = case.size, case.size.groups * case.size.queries
    config = transformers.RfDetrConfig(
        num_labels=size.classes, decoder_layers=size.layers, group_detr=size.groups
    )
    logits = case.logits("logits", size.layers, queries, size.classes).transpose(0, 1)
    boxes = case.boxes("boxes", size.layers, queries).transpose(0, 1)
    proposals = (
        case.logits("proposal_logits", 1, queries, size.classes)[:, 0],
        case.boxes("proposal_boxes", 1, queries)[:, 0],
    )
    loss = LOSS_MAPPING["RfDetrForObjectDetection"]
    return loss(logits[-1], case.labels, "cpu", boxes[-1], config, logits, boxes, *proposals)[0]


def d_fine(case: Recording) -> torch.Tensor:
    size = case.size
    config = transformers.DFineConfig(num_labels=size.classes, max_num_bins=size.bins)
    classes, _, mask, denoising = modeling_d_fine.get_contrastive_denoising_training_group(
        case.labels, size.classes, size.queries, torch.nn.Identity(), size.denoising, 0
    )
    queries = size.queries
    if denoising is not None:
        case.arrays |= {"noisy_classes": classes, "visible": mask == 0}
        queries = len(mask)
    logits = case.logits("logits", 1 + size.layers, queries, size.classes)
    boxes = case.boxes("boxes", 1 + size.layers, queries, largest=1.1)
    edges = case.logits("edges", size.layers, queries, 4, size.bins + 1)
    references = case.boxes("references", queries)
    return LOSS_MAPPING["DFineForObjectDetection"](
        *(logits[:, -1], case.labels, "cpu", boxes[:, -1], config, logits, boxes),
        enc_topk_logits=case.logits("proposal_logits", 1, size.queries, size.classes)[:, 0],
        enc_topk_bboxes=case.boxes("proposal_boxes", 1, size.queries)[:, 0],
        denoising_meta_values=denoising,
        predicted_corners=edges.flatten(3),
        initial_reference_points=references[:, None].expand(-1, size.layers, -1, -1),
    )[0]


def record(path: str, batches: dict[str, tuple[int, ...]], size: Size) -> None:
    arrays = {}
    for model in detr, rf_detr, d_fine:
        for batch, counts in batches.items():
            case = Recording(counts, size)
            for name, value in case.finished(model(case)).items():
                arrays[f"{model.__name__}/{batch}/{name}"] = value
    np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    record(sys.argv[1], BATCHES, Size())
