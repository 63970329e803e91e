"""The files in a source folder that look like part of the set, and that a reading did not use."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping

from object_detection.data.annotations import folders, splits, yolo
from object_detection.data.annotations.reading import Reading
from object_detection.data.annotations.tally import Remark

_UNREADABLE_FOLDER = Remark("Folders that could not be listed", "Check their permissions.")
_UNLABELLED = Remark("Images that were left out, as they have no annotation file")
_IN_NO_TABLE = Remark("Images that were left out, as no annotation names them", is_note=True)
_LIST = Remark("Lists of images that were not used", is_note=True)
_ONLY_LIST = Remark(
    "Lists of images that were not used, though the source has no other split",
    "Pascal VOC and YOLO sets take train.txt, val.txt and test.txt. COCO and CSV sets take an "
    "annotation file for each split.",
)
_DESCRIPTION = Remark("Settings and lists of class names that were not used", is_note=True)
_MASKS = Remark("Folders of mask pictures, which are not read", is_note=True)
_UNUSED_FOLDER = Remark("Folders of images of which none was used", is_note=True)
_TABLE = Remark("Tables and JSON files that were not used", is_note=True)
_OTHER_PICTURE = Remark("Pictures and videos of kinds that are not read", is_note=True)

_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet")
_OTHER_PICTURE_SUFFIXES = """.jp2 .j2k .jxl .exr .hdr .pfm .psd .svg .npy .fits .dcm .nii .dng .raw
    .cr2 .cr3 .nef .arw .mp4 .mov .avi .mkv"""


def report(
    reading: Reading, images: Mapping[str, set[str]], parts: Collection[str], *, is_sidecar: bool
) -> None:
    """`images` has the names that were read, in lower case, by folder."""
    tree, tally = reading.tree, reading.tally
    for folder in tree.unreadable:
        tally.add(_UNREADABLE_FOLDER, folder)
    for folder, names in tree.listing.items():
        pictures = [name for name in names if folders.is_image(name)]
        if folder in images:
            for name in pictures:
                if name.lower() not in images[folder]:
                    remark = _UNLABELLED if is_sidecar else _IN_NO_TABLE
                    tally.add(remark, os.path.join(folder, name))
        elif pictures and folders.holds_masks(folder):
            tally.add(_MASKS, folder)
        elif pictures:
            tally.add(_UNUSED_FOLDER, f"{folder}, with {len(pictures):,}")
    for path in tree.files(*_OTHER_PICTURE_SUFFIXES.split()):
        tally.add(_OTHER_PICTURE, path)
    for path in tree.files(*_TABLE_SUFFIXES):
        if path not in reading.used_files:
            tally.add(_TABLE, path)
    for path in tree.files(*yolo.SUFFIXES):
        if path in reading.used_files:
            continue
        is_text = path.lower().endswith(".txt")
        if not is_text or yolo.describes(path) or folders.stem(path) in ("labelmap", "label_map"):
            tally.add(_DESCRIPTION, path)
        elif _is_list_of_images(path):
            is_split = splits.named_by([os.path.basename(path)])
            tally.add(_ONLY_LIST if is_split and len(parts) < 2 else _LIST, path)


def _is_list_of_images(path: str) -> bool:
    if "imagesets" in path.lower().split(os.sep)[-3:-1]:
        return True
    return bool(splits.named_by([os.path.basename(path)])) and not yolo.may_be_labels(path)
