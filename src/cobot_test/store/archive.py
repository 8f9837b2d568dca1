"""Result folders that cannot be opened in place: zipped ones, and those on read-only media."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from cobot_test.core.errors import InputError

DATABASE = "campaign.db"
# Beside the database, SQLite keeps what a running or killed writer has not yet merged into it.
LOGS = (f"{DATABASE}-wal", f"{DATABASE}-journal")
MAX_UNPACKED_BYTES = 2 * 10**9


def archive_of(path: Path) -> Path | None:
    """The zip file that `path` is, or leads into as ``study.zip/ga/run-000`` does."""
    zips = (part for part in (path, *path.parents) if part.suffix.lower() == ".zip")
    return next(filter(os.path.isfile, zips), None)


def is_folder(path: Path) -> bool:
    """Whether `path` is a folder, zipped or not."""
    return os.path.isdir(path) or archive_of(path) is not None  # noqa: PTH112 - is_dir may raise


def zipped_folders(path: Path) -> list[Path]:
    """The result folders at or below a path in a zip file; none for any other path."""
    archive = archive_of(path)
    if archive is None:
        return []
    with _opened(archive) as (_, members):
        return [archive / folder for folder in _folders(members, path.relative_to(archive))]


def copy_database(folder: Path, target: Path) -> None:
    """Copies the database and its logs. Nothing else leaves a zip, and under no other name."""
    archive = archive_of(folder)
    if archive is None:
        shutil.copyfile(folder / DATABASE, target / DATABASE)
        for name in LOGS:
            with suppress(FileNotFoundError):
                shutil.copyfile(folder / name, target / name)
        return
    with _opened(archive) as (opened, members):
        found = _folders(members, folder.relative_to(archive))
        if not found:
            raise InputError(f"{folder} holds no {DATABASE}. Zip the --out folder of a run.")
        if len(found) > 1:
            raise InputError(
                f"{folder} holds {len(found)} result folders. Name one, as {archive / found[0]}."
            )
        wanted = {n: members[found[0] / n] for n in (DATABASE, *LOGS) if found[0] / n in members}
        if sum(member.file_size for member in wanted.values()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{folder} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB. "
                "If you trust it, unzip it yourself."
            )
        for name, member in wanted.items():
            with opened.open(member) as source, (target / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)


Members = dict[PurePosixPath, zipfile.ZipInfo]


@contextmanager
def _opened(archive: Path) -> Iterator[tuple[zipfile.ZipFile, Members]]:
    try:
        with zipfile.ZipFile(archive) as opened:
            names = (info.filename.replace("\\", "/").lstrip("/") for info in opened.infolist())
            yield opened, dict(zip(map(PurePosixPath, names), opened.infolist(), strict=True))
    # A RuntimeError stands for a password, or an unknown way of compressing.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(
            f"{archive} cannot be unzipped: {error}. Get a whole copy, or unzip it yourself."
        ) from error


def _folders(members: Members, below: Path) -> list[PurePosixPath]:
    found = sorted(
        name.parent
        for name in members
        if name.name == DATABASE and name.is_relative_to(below) and ".." not in name.parts
    )
    # A result folder may hold further ones, which are found under their own paths.
    return [folder for folder in found if set(found).isdisjoint(folder.parents)]
