"""Choose the printed lines that are worth checking: those unlike what a batch has printed so far.

A line's shape is its text without numbers and names.
"""

import re
from collections import Counter

from ...llvm.printer import Entry, LoopEntry, ValueEntry

# How often a batch checks one shape. The constants of a count matter more than those of a value.
VALUE_REPEATS, COUNT_REPEATS = 1, 8
_DETAILS = re.compile(r"-?\d+|%[\w.]+")
_RANGES = re.compile(r" [US]: \S+")
_SAYS_NOTHING = re.compile(r"%[\w.]+ U: full-set S: full-set\s*(Exits: <<Unknown>>)?\s*$")


class Novelty:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def _is_new(self, text: str, repeats: int) -> bool:
        shape = _DETAILS.sub("", text)
        self._seen[shape] += 1
        return self._seen[shape] <= repeats

    def of(self, entries: list[Entry]) -> list[Entry]:
        """The counts if they are new together, and each value that is new, without its dispositions."""
        counts = [each for each in entries if isinstance(each, LoopEntry)]
        counts = [each for each in counts if (each.what, each.text) != ("multiple", "1")]
        news: list[Entry] = []
        for entry in entries:
            if isinstance(entry, ValueEntry):
                text = entry.text.partition("LoopDispositions:")[0]
                own = _RANGES.sub("", text.partition("Exits:")[0])
                if not _SAYS_NOTHING.match(text) and self._is_new(own, VALUE_REPEATS):
                    news.append(ValueEntry(entry.line, entry.instruction, text))
        # Once a function is to be run, its counts cost little more.
        if self._is_new("\n".join(each.text for each in counts), COUNT_REPEATS) or news:
            return news + _without_repeats(counts)
        return []


def _without_repeats(counts: list[LoopEntry]) -> list[Entry]:
    """A symbolic maximum says nothing more where it is the exact count."""
    exact = [(each.loop, each.exit, each.text, each.predicates) for each in counts if each.what == "exact"]
    return [
        each
        for each in counts
        if each.what != "symbolic max"
        or each.predicates
        or (each.loop, each.exit, each.text, each.predicates) not in exact
    ]
