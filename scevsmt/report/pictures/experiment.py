"""A counterexample, made ready to run again with other inputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...interpret.accelerate import Accelerator
from ...interpret.machine import Machine, Observer, run
from ...interpret.program import Program
from ...interpret.replay import REPLAY_FUEL
from ...jobs.check import check_rule
from ...prove.setting import Setting, cases_for
from ...results import Result, Witness
from ...rules.define import read_define
from ...rules.outline import RuleText, outline
from ...rules.rule import read_rule
from ...scev.expr import Expr
from ...semantics.probes import probes_of
from ...semantics.state import Unsupported
from ...solve.ladder import Solver
from ...source import Line, split_lines

# The narrowest witness is the easiest to read, but at i2 a picture has four points.
PICTURE_WIDTH = 6
WIDENING_SECONDS = 5
MAX_WIDTH = 256


@dataclass(frozen=True)
class Experiment:
    """`statement` is the claim. A refinement has none, and its function is the original one."""

    program: Program
    witness: Witness
    solver: Solver
    lines: list[Line]
    statement: Expr | None = None
    text: RuleText | None = None

    def run(
        self, inputs: dict[str, int], fuel: int, observe: Callable[[Machine], Observer] | None = None
    ) -> Machine:
        witness = replace(self.witness, inputs={**self.witness.inputs, **inputs})
        return run(self.program, witness, fuel, observe=observe)

    def replay(
        self, inputs: dict[str, int] | None = None, observe: Callable[[Machine], Observer] | None = None
    ) -> Machine:
        """A run of any length, which skips the middle of long loops."""
        witness = replace(self.witness, inputs={**self.witness.inputs, **(inputs or {})})
        return run(self.program, witness, REPLAY_FUEL, skip=Accelerator(self.solver), observe=observe)

    def arguments(self) -> dict[str, int]:
        """The width of each input that is worth varying. Those that the claim names come first."""
        program = self.program
        widths = {
            name: program.bits(each.width)
            for name, each in program.function.definitions.items()
            if each.op == "argument" and each.width and not each.is_pointer
            if self.witness.inputs.get(name) is not None
        }
        named = [part.data for part in self.statement.walk() if part.op == "name"] if self.statement else []
        ordered = sorted(widths, key=lambda name: name not in named)
        return {name: widths[name] for name in ordered if 1 < widths[name] <= MAX_WIDTH}

    def widened(self) -> "Experiment":
        """The same claim with a witness at `PICTURE_WIDTH`, if its own is narrower and there is one."""
        if self.text is None or not 0 < max(self.witness.widths.values(), default=0) < PICTURE_WIDTH:
            return self
        for result in check_rule(read_rule(self.text), self.text, [PICTURE_WIDTH], WIDENING_SECONDS):
            if result.counterexample is not None:
                return _of_rule(self.text, result.counterexample.witness)
        return self


def last_block(machine: Machine) -> str:
    return max(machine.visits, key=machine.visits.__getitem__)


def _of_rule(text: RuleText, witness: Witness) -> Experiment:
    rule = read_rule(text)
    cases = cases_for(rule.problem, [], list(witness.widths.values()))
    case = next((case for case in cases if case.widths == witness.widths and not case.parameters), None)
    if case is None:
        raise Unsupported("widths that the rule does not allow")
    setting, statement = Setting(rule.problem, Solver(), [case]), rule.claims[0].statement
    program = setting.program(case, probes_of(statement, setting.scopes))
    return Experiment(program, witness, setting.solver, text.lines, statement, text)


def experiment_of(result: Result) -> Experiment:
    found = result.counterexample
    assert found is not None
    if result.kind == "refinement" and found.source:
        lines = split_lines(found.source, result.file)
        return Experiment(Program(read_define(lines), {}, [], []), found.witness, Solver(), lines)
    return _of_rule(outline(found.source, result.file)[0], found.witness)
