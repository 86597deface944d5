"""Write files into a user's folder, and never over one that holds something else."""

import os
from hashlib import sha256
from pathlib import Path

from ..source import InputError, read_bytes
from .saved import safe_names, write_whole


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make this folder: {error.strerror}", str(folder)) from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError("cannot write to this folder", str(folder))


def write_new(folder: Path, name: str, suffix: str, text: str) -> Path:
    """Under the first safe form of the name that is free, or that holds this text already."""
    for path in (folder / f"{stem}{suffix}" for stem in safe_names(name)):
        if not os.path.lexists(path):
            write_whole(path, text)
            break
        if path.is_file() and read_bytes(path) == text.encode():
            break
    return path


def write_by_content(folder: Path, name: str, suffix: str, text: str) -> Path:
    """For many files of one name. A digest tells them apart, in this run and in any other."""
    digest = sha256(text.encode()).hexdigest()[:12]
    return write_new(folder, next(safe_names(name))[:60], f".{digest}{suffix}", text)
