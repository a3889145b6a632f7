"""Writes the files that commands give to users, and spares those that are the user's own.

For each file written, the cache keeps a receipt. A file without one, or one that no longer matches
its receipt, is replaced only with --force.
"""

import json
import os
import shutil
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

from dimsweep.disk import cache_folder, draft_of, written_atomically
from dimsweep.errors import InputError

COMPARED_BYTES = 1 << 20  # some disks keep times too coarsely to show a quick edit


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that dimsweep did not write"
    )


def check_replaceable(path: Path, *, force: bool) -> None:
    """Stops if writing `path` would destroy something of the user's."""
    with explaining_errors(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the output another name.")
        if force or not path.exists() or not path.stat().st_size or _receipt(path):
            return
    raise InputError(
        f"{path} exists, and dimsweep did not write it, or it has changed since. "
        "Give the output another name, or add --force to replace it."
    )


@contextmanager
def writing(path: Path, *, force: bool, coded_by: str = "") -> Iterator[BinaryIO]:
    """A failure leaves any earlier file as it was. `coded_by` is the run whose codes it holds."""
    check_replaceable(path, force=force)
    with explaining_errors(path), written_atomically(path.resolve()) as file:
        yield file
        check_replaceable(path, force=force)  # hours may have passed
    _keep_receipt(path, coded_by=coded_by)


@contextmanager
def writing_folder(path: Path, *, force: bool, coded_by: str) -> Iterator[Path]:
    """Gives an empty folder, whose files appear in `path` once all of them are complete.

    They take the place of the parts that dimsweep wrote there earlier. Even with `force`, another
    file is only ever replaced by one of the same name.
    """
    _check_folder(path, force=force)
    draft = draft_of(path.resolve())
    try:
        with explaining_errors(path):
            draft.mkdir(parents=True)
            yield draft
            _check_folder(path, force=force)
            names = [file.relative_to(draft) for file in _files_in(draft)]
            if path.exists():
                _merge(draft, names, path)
            else:
                draft.rename(path.resolve())
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for name in names:
        _keep_receipt(path / name, coded_by=coded_by, part_of=str(path.resolve()))


def recorded_coder(path: Path) -> str:
    """The run whose codes this file holds, if it was written on this machine and is unchanged."""
    return str(_receipt(path).get("coded_by", ""))


def _check_folder(path: Path, *, force: bool) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, but each part gets its own. Give a folder's name.")
    for file in _files_in(path):
        if not (force or file.name.startswith(".") or _receipt(file)):
            raise InputError(
                f"{path} holds {file.relative_to(path)}, which dimsweep did not write, or which "
                "has changed since. Give another folder, or add --force to write into this one."
            )


def _merge(draft: Path, names: list[Path], folder: Path) -> None:
    for earlier in _files_in(folder):
        if _receipt(earlier).get("part_of") == str(folder.resolve()):
            earlier.unlink()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. Choose another place.") from None


def _receipt_path(path: Path) -> Path:
    return cache_folder() / "written" / sha256(os.fsencode(path.resolve())).hexdigest()[:32]


def _stamp(path: Path) -> list[Any]:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        return [status.st_size, status.st_mtime_ns, sha256(file.read(COMPARED_BYTES)).hexdigest()]


def _keep_receipt(path: Path, **facts: str) -> None:
    with suppress(OSError), written_atomically(_receipt_path(path)) as file:  # it may be read-only
        file.write(json.dumps({"stamp": _stamp(path), **facts}).encode())


def _receipt(path: Path) -> dict[str, Any]:
    """Empty unless the file is still as dimsweep left it."""
    with suppress(OSError, ValueError):
        receipt: dict[str, Any] = json.loads(_receipt_path(path).read_bytes())
        if receipt["stamp"] == _stamp(path):
            return receipt
    return {}
