"""Labelled frames as a COCO data set, for a detector that is trained elsewhere."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cobot_test.core.errors import InputError
from cobot_test.formats.files import PARTIAL_SUFFIX
from cobot_test.perception.frames import Frames
from cobot_test.subjects.cell.labels import Mask

PERSON = {"id": 1, "name": "person", "supercategory": "person"}  # as in COCO itself
INFO = {"description": "Simulated frames with the simulator's labels", "version": "1"}


def check_coco_folder(folder: Path) -> None:
    if os.path.lexists(folder) and not (os.path.isdir(folder) and not os.listdir(folder)):  # noqa: PTH112, PTH208
        raise InputError(f"--coco: {folder} exists, and is no empty folder. Choose a new one.")


def write_coco(folder: Path, splits: Mapping[str, Mapping[str, Frames]]) -> None:
    """Writes SPLIT/*.png and annotations/instances_SPLIT.json, from frames by their selection.

    The folder appears whole or not at all.
    """
    folder = folder.resolve()
    partial = folder.with_name(f".{folder.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        (partial / "annotations").mkdir(parents=True)
        for split, parts in splits.items():
            text = json.dumps(_write_images(partial / split, parts), separators=(",", ":"))
            (partial / "annotations" / f"instances_{split}.json").write_text(text + "\n")
        partial.replace(folder)
    except OSError as error:
        raise InputError(
            f"--coco: {folder} cannot be written: {error.strerror}. "
            "Free some space, or choose a place that you may write to."
        ) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _write_images(folder: Path, parts: Mapping[str, Frames]) -> dict[str, Any]:
    folder.mkdir()
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for selection, part in parts.items():
        for frame, shot in zip(part.frames, part.shots, strict=True):
            colour = frame if shot.original is None else shot.original
            id_, (height, width) = len(images) + 1, colour.shape[:2]
            name = f"{id_:06}.png"
            (folder / name).write_bytes(cv2.imencode(".png", colour[..., ::-1])[1].tobytes())
            source = {"test": shot.row.id, "time": shot.time, "selection": selection}
            image = {"id": id_, "file_name": name, "width": width, "height": height}
            images.append({**image, **source, "camera": shot.camera})
            for person in shot.people:
                # With one person, an annotation has the id of its image.
                number = max(id_, annotations[-1]["id"] + 1 if annotations else 0)
                ids = {"id": number, "image_id": id_}
                annotations.append({**ids, **annotation(person.mask), "person": person.name})
    sections = {"images": images, "annotations": annotations, "categories": [PERSON]}
    return {"info": INFO, "licenses": [], **sections}


def annotation(pixels: Mask) -> dict[str, Any]:
    """The mask is exact: the lengths of its runs down the columns, beginning with a gap."""
    values = pixels.ravel(order="F")
    changes = np.flatnonzero(np.diff(values, prepend=False))
    counts = np.diff([0, *changes, values.size]).tolist()
    return {
        "category_id": PERSON["id"],
        "bbox": list(cv2.boundingRect(pixels.astype(np.uint8))),
        "area": int(pixels.sum()),
        "iscrowd": 0,
        "segmentation": {"size": list(pixels.shape), "counts": counts},
    }
