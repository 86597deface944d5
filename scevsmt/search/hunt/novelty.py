"""Choose the printed lines that are worth checking: every count, and the values that are new to a batch.

A value's shape is its text without numbers and names.
"""

import re
from collections import Counter

from ...llvm.printer import Entry, LoopEntry, ValueEntry

# How often a batch checks one shape. A recurrence's flags come from its loop, which its shape does not show.
VALUE_REPEATS, FLAGGED_REPEATS = 1, 10
_DETAILS = re.compile(r"-?\d+|%[\w.]+")
_SAYS_NOTHING = re.compile(r"%[\w.]+ U: full-set S: full-set\s*(Exits: <<Unknown>>)?\s*$")
_FLAGGED_RECURRENCE = re.compile(r"\{[^(){}]*\}<n")


class Novelty:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def of(self, entries: list[Entry]) -> list[Entry]:
        """Dispositions are left out."""
        counts = [each for each in entries if isinstance(each, LoopEntry)]
        news = _without_repeats([each for each in counts if (each.what, each.text) != ("multiple", "1")])
        for entry in entries:
            if isinstance(entry, ValueEntry):
                text = entry.text.partition("LoopDispositions:")[0]
                if not _SAYS_NOTHING.match(text):
                    shape = _DETAILS.sub("", text.partition(" U: ")[0])
                    self._seen[shape] += 1
                    if self._seen[shape] <= (
                        FLAGGED_REPEATS if _FLAGGED_RECURRENCE.match(shape) else VALUE_REPEATS
                    ):
                        news.append(ValueEntry(entry.line, entry.instruction, text))
        return news


def _without_repeats(counts: list[LoopEntry]) -> list[Entry]:
    """A maximum says nothing more where it is the exact count."""
    exact = [
        (each.loop, each.exit, each.text) for each in counts if each.what == "exact" and not each.predicates
    ]
    return [each for each in counts if each.what == "exact" or (each.loop, each.exit, each.text) not in exact]
