"""From the paths that a user gives to the files that they stand for."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..source import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def find_files(paths: Paths, suffixes: tuple[str, ...], errors: list[InputError]) -> list[Path]:
    """Each file once. A folder stands for the files below it that have one of the suffixes."""
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = [path]
        if os.path.isdir(path):
            files = sorted(
                each for each in path.rglob("*") if each.suffix.lower() in suffixes and not each.is_dir()
            )
            if not files:
                errors.append(InputError(f"no {' or '.join(suffixes)} files in this folder", str(path)))
        for file in files:
            found.setdefault(Path(os.path.realpath(file)), file)
    return list(found.values())
