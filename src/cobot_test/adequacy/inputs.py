"""A model's inputs, from arrays or folders of images, read one batch at a time."""

import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from cobot_test.adequacy.activations import Values
from cobot_test.core.errors import InputError, suggest
from cobot_test.formats.files import user_path

IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MAX_UNPACKED = 2**31  # bytes of an array in a .npz file, which is read whole
DEPTHS = (1, 3)

Source = str | os.PathLike[str] | NDArray[Any]
Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Feed:
    """What a model takes.

    Attributes:
        shape: of one input, where the model declares it.
        black, span: the value of black, and from there to white; they broadcast over an input.
        encode: turns RGB bytes into an input. By default they are resized and scaled.
    """

    shape: tuple[int | None, ...] | None
    black: Any = 0.0
    span: Any = 1.0
    encode: Callable[[Array], Array] | None = None

    @classmethod
    def of(cls, model: Any, ends: tuple[float, float]) -> "Feed":
        shape = getattr(model, "input_shape", None)
        if isinstance(shape, list | dict):
            if len(shape) != 1:
                raise InputError(f"the model has {len(shape)} inputs. Give one that has one.")
            [shape] = shape.values() if isinstance(shape, dict) else shape
        return cls(shape and tuple(shape[1:]), ends[0], ends[1] - ends[0])

    def from_array(self, batch: Array) -> Values:
        """Bytes are pixels. Other numbers are the model's own."""
        if batch.dtype == np.uint8:
            if self.encode and batch.ndim == 4 and batch.shape[3] == 3:
                return np.array([self.encode(image) for image in batch], np.float32)
            batch = self._scaled(batch)
        if self.shape and len(self.shape) == batch.ndim and self.shape[-1] == 1:
            batch = batch[..., None]
        return np.asarray(batch, np.float32)

    def from_image(self, image: Array, usual: tuple[int, ...]) -> Array:
        """`usual` is the height and width for a model that leaves them open."""
        if self.encode:
            return self.encode(_resized(image, *usual))
        shape = self.shape or (None, None, 3)
        first = len(shape) == 3 and shape[2] not in DEPTHS and shape[0] in DEPTHS
        height, width, depth = (*shape[1:], shape[0]) if first else (*shape, 1, 1)[:3]
        if len(shape) not in (2, 3) or depth not in DEPTHS:
            raise InputError(
                f"the model takes inputs of the shape {shape}. Give arrays, not images."
            )
        image = _resized(image, height or usual[0], width or usual[1])
        if depth == 1:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            image = image if len(shape) == 2 else image[..., None]
        return self._scaled(image.transpose(2, 0, 1) if first else image)

    def _scaled(self, pixels: Array) -> Array:
        return (pixels * np.float64(self.span) / 255 + self.black).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Batches:
    """Inputs that are made when they are sliced."""

    items: Any
    convert: Callable[[Any], Any]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: slice) -> Values:
        return np.asarray(self.convert(self.items[rows]), np.float32)


def open_inputs(source: Source, feed: Feed, flag: str) -> Batches:
    """An array, a ``.npy`` file, ``FILE.npz:NAME``, or the images below a folder."""
    if isinstance(source, str | os.PathLike) and user_path(source).is_dir():
        paths = list_images(user_path(source), flag)
        # The same whatever the order and the number of the files.
        sizes = {_read(path, size_only=True) for path in paths} if _is_open(feed) else {(0, 0)}
        if len(sizes) > 1:
            raise InputError(
                f"{flag}: the model takes any size, and the images in {source} have {len(sizes)} "
                "sizes. Give them one size."
            )
        [size] = sizes
        return Batches(paths, lambda some: [feed.from_image(_read(path), size) for path in some])
    array = open_array(source, flag)
    if array.ndim < 2:
        raise InputError(f"{flag} has the shape {array.shape}. Give one row for each input.")
    return Batches(array, feed.from_array)


def from_frames(frames: Array, feed: Feed) -> Batches:
    return Batches(frames, lambda some: [feed.from_image(f, frames.shape[1:3]) for f in some])


def open_array(source: Source, flag: str) -> Array:
    array = _load(os.fspath(source), flag) if isinstance(source, str | os.PathLike) else source
    try:
        array = np.asanyarray(array)
    except ValueError:
        raise InputError(f"{flag} has rows of different shapes. Give them one shape.") from None
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise InputError(
            f"{flag} holds {array.dtype} in the shape {array.shape}. Give rows of numbers."
        )
    return array


def list_images(folder: Path, flag: str) -> list[Path]:
    """Sorted, without hidden files and folders."""
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    if not paths:
        raise InputError(f"{flag}: {folder} holds no images. These are read: {', '.join(IMAGES)}.")
    return paths


def class_folders(folder: Path) -> list[str]:
    """Sorted as in Keras."""
    return sorted(p.name for p in folder.iterdir() if p.is_dir() and p.name[0] != ".")


def folder_labels(folder: Path) -> Array:
    """Each image's class is the place of its top subfolder among them all."""
    places = {name: place for place, name in enumerate(class_folders(folder))}
    labels = []
    for path in list_images(folder, "--inputs"):
        if (top := path.relative_to(folder).parts[0]) not in places:
            raise InputError(f"--labels folders: {path} is in no class's folder. Move it into one.")
        labels.append(places[top])
    return np.array(labels)


def _load(text: str, flag: str) -> Array:
    path, name = user_path(text), None
    if not path.exists() and ":" in text:
        file, name = text.rsplit(":", 1)
        path = user_path(file)
    if not path.is_file():
        raise InputError(f"{flag}: {path} does not exist. Give a .npy or .npz file, or a folder.")
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            if name is not None:
                raise InputError(f"{flag}: {path} holds a single array. Leave out ':{name}'.")
            return loaded
        with loaded:
            return _member(loaded, name, f"{flag}: {path}")
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            f"{flag}: {path} is not a whole NumPy array of numbers. Save it with numpy.save, or "
            "give a folder of images."
        ) from None


def _member(archive: Any, name: str | None, place: str) -> Array:
    names: Sequence[str] = archive.files
    if name is None and len(names) != 1:
        raise InputError(f"{place} holds the arrays {names}. Name one, as in FILE.npz:NAME.")
    if (name := name or names[0]) not in names:
        raise InputError(f"{place} has no array '{name}'. {suggest(name, names)}")
    if archive.zip.infolist()[names.index(name)].file_size > MAX_UNPACKED:
        raise InputError(f"{place}: '{name}' is over 2 GB. Save it as a .npy file of its own.")
    return archive[name]


def _is_open(feed: Feed) -> bool:
    return feed.encode is not None or not feed.shape or None in feed.shape


def _read(path: Path, size_only: bool = False) -> Any:
    """RGB bytes, upright; or their height and width."""
    try:
        with Image.open(path) as file:
            if size_only:
                turned = file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                return file.size if turned else file.size[::-1]
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip
                image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path} cannot be read as an image. Mend it, or move it away.") from None


def _resized(image: Array, height: int, width: int) -> Array:
    if image.shape[:2] == (height, width):
        return image
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
