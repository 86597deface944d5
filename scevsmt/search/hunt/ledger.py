"""What a hunt has found so far. With a folder, it is written there as it changes, and read back to resume."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...documents import witness_from_json, witness_to_json
from ...jobs.saved import safe_names, save, write_whole
from ...jobs.workers import unit_of_work
from ...results import OPT_FAILURES, Report, Result
from ...source import InputError, read_text
from .cases import Tally
from .causes import explains
from .generator import GRAMMAR
from .hits import Hit, retried
from .screen import Screened
from .target import Target

STATE = "hunt.state"
# What a hunt had that was saved before these could be chosen.
_LATER_SETTINGS = {"passes": None, "printer": "scalar-evolution"}


@dataclass(frozen=True)
class Finding:
    """One distinct bug. `ir` is its smallest function, `index` the function that this came from, and
    `known` names the counterexamples of the catalogue that have its cause. `variants` seem to be the same
    bug in further circumstances, and count towards `hits`."""

    cause: str
    result: Result
    ir: str
    index: int
    hits: int
    known: list[str]
    is_reduced: bool
    variants: tuple["Finding", ...] = ()


@dataclass
class Ledger:
    """Hits are sorted by the cause that they seem to have. A few of each sort are reduced, which shows
    their cause better, and only the smallest function of each cause is kept."""

    next_index: int = 0
    tally: Tally = field(default_factory=Tally)
    sorts: Counter[str] = field(default_factory=Counter)
    # For each sort, the cause that each of its reduced hits turned out to have.
    turned_out: dict[str, dict[str, str]] = field(default_factory=dict)
    pending: list[Hit] = field(default_factory=list)
    smallest: dict[str, Hit] = field(default_factory=dict)

    def add_batch(self, screened: Screened) -> None:
        totals = {key: value + getattr(screened.tally, key) for key, value in asdict(self.tally).items()}
        self.tally = Tally(**totals)
        for hit in screened.hits:
            number = self.sorts[hit.cause] = self.sorts[hit.cause] + 1
            # The 1st, 16th, 256th and so on: a common bug takes little time, yet hides no other for ever.
            if number.bit_count() == 1 and number.bit_length() % 4 == 1:
                self.pending.append(hit)

    def add_reduced(self, hit: Hit, reduced: Hit) -> None:
        self.pending.remove(hit)
        self.turned_out.setdefault(hit.cause, {})[str(hit.index)] = reduced.cause
        self.smallest[reduced.cause] = min(reduced, self.smallest.get(reduced.cause, reduced), key=_size)

    def without_lost_sorts(self) -> "Ledger":
        """A sort whose hits were all dropped starts afresh, or its next hit would go unreported."""
        alive = {hit.cause for hit in self.pending}
        alive |= {sort for sort, each in self.turned_out.items() if self.smallest.keys() & each.values()}
        sorts = Counter({sort: number for sort, number in self.sorts.items() if sort in alive})
        turned_out = {sort: each for sort, each in self.turned_out.items() if sort in alive}
        return replace(self, sorts=sorts, turned_out=turned_out)

    def findings(self, known: dict[str, list[str]]) -> list[Finding]:
        """New causes first. A sort that no reduction has explained is listed as it is."""
        unexplained = {hit.cause: hit for hit in reversed(self.pending) if hit.cause not in self.turned_out}
        hits: Counter[str] = Counter()
        for sort, number in self.sorts.items():
            causes = sorted(self.turned_out.get(sort, {}).values()) or [sort]
            hits.update(causes)
            hits[max(causes, key=lambda cause: (causes.count(cause), cause == sort))] += number - len(causes)
        findings = []
        for cause, hit in (unexplained | self.smallest).items():
            name = next(safe_names(cause))
            result = replace(hit.result, file=f"{name}.ll", unit=name, cause=cause)
            names = [name for simpler in known if explains(simpler, cause) for name in known[simpler]]
            findings.append(
                Finding(cause, result, hit.ir, hit.index, max(hits[cause], 1), names, hit.is_reduced)
            )
        return sorted(_grouped(findings), key=lambda finding: (bool(finding.known), finding.cause))


def _grouped(findings: list[Finding]) -> list[Finding]:
    groups: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda each: (each.cause.count(","), each.cause)):
        simplest = next((each for each in groups.values() if explains(each.cause, finding.cause)), None)
        if simplest is None:
            groups[finding.cause] = finding
        else:
            variants = (*simplest.variants, finding)
            groups[simplest.cause] = replace(simplest, hits=simplest.hits + finding.hits, variants=variants)
    return list(groups.values())


def _size(hit: Hit) -> tuple[int, int]:
    return hit.ir.count("\n"), hit.index


def _natural(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(f"expected a count, found {str(value)[:40]!r}")
    return value


class Folder:
    """`settings` are all that the functions and their claims depend on. A hunt resumes only with the same."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path, self._settings = path, settings
        self._written: dict[str, str] = {}

    def write_state(self, ledger: Ledger) -> None:
        def stored(hit: Hit) -> dict[str, Any]:
            return {
                "index": hit.index,
                "ir": hit.ir,
                "reduced": hit.is_reduced,
                "witness": witness_to_json(hit.witness),
            }

        state = vars(ledger) | {
            "settings": self._settings,
            "grammar": GRAMMAR,
            "tally": asdict(ledger.tally),
            "pending": [stored(hit) for hit in ledger.pending],
            "smallest": [stored(hit) for hit in ledger.smallest.values()],
        }
        write_whole(self._path / STATE, json.dumps(state, indent=1) + "\n")

    def write_findings(self, findings: list[Finding], heading: Report) -> None:
        findings = [each for finding in findings for each in (finding, *finding.variants)]
        for finding in findings:
            if self._written.get(finding.cause) != finding.ir:
                write_whole(self._path / finding.result.file, finding.ir)
                if finding.result.kind not in OPT_FAILURES:
                    self._remove(finding.result.unit, (".json",))
                    save(replace(heading, results=[finding.result]), self._path)
                self._written[finding.cause] = finding.ir
        for cause in self._written.keys() - {finding.cause for finding in findings}:
            # It was reduced, and is now listed under its true cause.
            self._remove(next(safe_names(cause)), (".ll", ".json", ".repro.ll"))
            del self._written[cause]

    def _remove(self, name: str, suffixes: tuple[str, ...]) -> None:
        for suffix in suffixes:
            (self._path / f"{name}{suffix}").unlink(missing_ok=True)

    def read(self, target: Target, notes: list[str]) -> Ledger:
        """Each saved hit is confirmed again, and dropped if `opt` no longer gets it wrong."""
        path = self._path / STATE
        if not path.exists():
            return Ledger()

        def confirmed(stored: list[dict[str, Any]]) -> list[Hit]:
            with unit_of_work():
                hits = [
                    retried(target, _natural(e["index"]), e["ir"], witness_from_json(e["witness"]))
                    for e in stored
                ]
            return [replace(hit, is_reduced=each["reduced"]) for hit, each in zip(hits, stored) if hit]

        try:
            state = json.loads(read_text(path))
            for key, value in self._settings.items():
                if (saved := (_LATER_SETTINGS | state["settings"])[key]) != value:
                    raise InputError(
                        f"this is a hunt with {key} {saved}, not {value}: "
                        "resume it with the same, or save to another folder",
                        str(path),
                    )
            if state.get("grammar", 1) != GRAMMAR:
                notes.append(
                    "this hunt was saved by another release of scevsmt: its findings are kept, but the "
                    f"functions before index {state['next_index']} are not those that this release writes"
                )
            return Ledger(
                _natural(state["next_index"]),
                Tally(**{key: _natural(value) for key, value in state["tally"].items()}),
                Counter({sort: _natural(number) for sort, number in state["sorts"].items()}),
                {
                    sort: {i: str(cause) for i, cause in each.items()}
                    for sort, each in state["turned_out"].items()
                },
                confirmed(state["pending"]),
                {hit.cause: hit for hit in confirmed(state["smallest"])},
            ).without_lost_sorts()
        except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"not the state of a hunt: {error}", str(path)) from None
