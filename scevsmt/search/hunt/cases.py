"""The functions of a batch, and what is counted about them."""

from dataclasses import dataclass
from typing import NamedTuple


class Case(NamedTuple):
    number: int
    name: str
    declarations: list[str]
    definition: str


def module_text(cases: list[Case]) -> str:
    declarations = dict.fromkeys(line for case in cases for line in case.declarations)
    return "\n".join([*declarations, *[case.definition for case in cases]])


@dataclass
class Tally:
    """`functions` went through `opt`. Of those, `checked` were run in lanes to try `claims`, and `solved`
    also went to the solver."""

    functions: int = 0
    checked: int = 0
    claims: int = 0
    skipped: int = 0
    solved: int = 0
