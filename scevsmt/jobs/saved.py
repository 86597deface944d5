"""Counterexample files: a witness, with the rule or the two versions of a function that it fails."""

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
    source_after: str | None = None


def _document(result: Result) -> dict[str, Any]:
    found = result.counterexample
    assert found is not None
    texts = (
        {"rule": found.source}
        if found.source_after is None
        else {"before": found.source, "after": found.source_after}
    )
    return {
        "format": FORMAT,
        "file": Path(result.file).name,
        "unit": result.unit,
        "claim": result.claim,
        "verdict": result.verdict,
        "claimed": found.claimed,
        "actual": found.actual,
        "witness": witness_to_json(found.witness),
        **{key: text.split("\n") for key, text in texts.items()},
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
        return all(
            old.get(key) == document.get(key) for key in ("format", "claim", "rule", "before", "after")
        )
    except (InputError, ValueError, AttributeError):
        return False


def save(report: Report, folder: str | os.PathLike[str]) -> list[Path]:
    """Write a file for each counterexample, and for one about a function a `.repro.ll` too.
    Raises `InputError` if the folder cannot be written."""
    from .reproducer import has_reproducer, path_beside, reproducer

    written: dict[Path, None] = {}
    for result in [result for result in report.results if result.counterexample is not None]:
        document = _document(result)
        paths = (Path(folder, f"{name}.json") for name in safe_names(document["unit"]))
        path = next(path for path in paths if path not in written and _may_replace(path, document))
        write_whole(path, json.dumps(document, indent=2) + "\n")
        written[path] = None
        if has_reproducer(result):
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
        texts = [
            "\n".join(document[key]) for key in (("before", "after") if "after" in document else ("rule",))
        ]
        witness = witness_from_json(document["witness"])
        return Saved(str(document["unit"]), str(document["claim"]), texts[0], witness, *texts[1:])
    except json.JSONDecodeError as error:
        raise InputError(
            f"not a saved counterexample: invalid JSON ({error.msg})", str(path), error.lineno
        ) from None
    except KeyError as error:
        raise InputError(f"not a saved counterexample: it has no {error}", str(path)) from None
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"not a saved counterexample: {error}", str(path)) from None
