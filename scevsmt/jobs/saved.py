"""Counterexample files: a rule with one claim, and a witness that fails it."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ..documents import witness_from_json, witness_to_json
from ..results import Report, Result, Witness
from ..source import InputError, read_text

FORMAT = 1


@dataclass(frozen=True)
class Saved:
    unit: str
    claim: str
    source: str
    witness: Witness


def _document(result: Result) -> dict[str, Any]:
    found = result.counterexample
    assert found is not None
    return {
        "format": FORMAT,
        "file": Path(result.file).name,
        "unit": result.unit,
        "claim": result.claim,
        "verdict": result.verdict,
        "claimed": found.claimed,
        "actual": found.actual,
        "witness": witness_to_json(found.witness),
        "rule": found.source.split("\n"),
    }


def safe_names(name: str) -> Iterator[str]:
    """File names, with no suffix, for a name that may hold anything."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:80] or "unnamed"
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file, or leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", str(path)) from None


def _may_replace(path: Path, document: dict[str, Any]) -> bool:
    """Only an earlier counterexample to the same claim of the same rule is written over."""
    if not os.path.lexists(path):
        return True
    try:
        old = json.loads(read_text(path))
        return all(old[key] == document[key] for key in ("format", "claim", "rule"))
    except (InputError, ValueError, KeyError, TypeError):
        return False


def save(report: Report, folder: str | os.PathLike[str]) -> list[Path]:
    """Write a file for each counterexample, and for those of an audit a `.repro.ll` too.
    Raises `InputError` if the folder cannot be written."""
    written: dict[Path, None] = {}
    for result in [result for result in report.results if result.counterexample is not None]:
        document = _document(result)
        paths = (Path(folder, f"{name}.json") for name in safe_names(document["unit"]))
        path = next(path for path in paths if path not in written and _may_replace(path, document))
        write_whole(path, json.dumps(document, indent=2) + "\n")
        written[path] = None
        if result.printed is not None:
            from .reproducer import path_beside, reproducer

            path = path_beside(path)
            write_whole(path, reproducer(result, report, path.name))
            written[path] = None
    return list(written)


def load(path: Path) -> Saved:
    try:
        document = json.loads(read_text(path))
        if document["format"] != FORMAT:
            raise InputError(
                f"format {document['format']!r} is not known: this release reads format {FORMAT}", str(path)
            )
        source, witness = "\n".join(document["rule"]), witness_from_json(document["witness"])
        return Saved(str(document["unit"]), str(document["claim"]), source, witness)
    except json.JSONDecodeError as error:
        raise InputError(
            f"not a saved counterexample: invalid JSON ({error.msg})", str(path), error.lineno
        ) from None
    except KeyError as error:
        raise InputError(f"not a saved counterexample: it has no {error}", str(path)) from None
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"not a saved counterexample: {error}", str(path)) from None
