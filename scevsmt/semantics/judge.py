"""When each kind of probe fails."""

from collections.abc import Callable
from typing import NamedTuple

from ..scev.expr import Expr
from ..terms.term import FALSE, TRUE, ZERO, Term, all_of, any_of, eq, ite
from .arithmetic import compare
from .conditions import truth_of, value_of
from .expansion import fails_to_expand
from .flags import flags_hold
from .probes import Probe
from .state import State, Value


class Judgement(NamedTuple):
    """`weak` marks a failure that needs poison or a division by zero. `onset` holds of the first
    failure in a run. Where `undecided`, the probe may or may not fail."""

    fails: Term
    weak: Term = FALSE
    onset: Term = TRUE
    undecided: Term = FALSE


def judge(probe: Probe, state: State) -> Judgement:
    fails, weak, onset, undecided = _TESTS[probe.test](probe.statement, state)
    applies = []
    for premise in probe.premises:
        true, false = truth_of(premise, state)
        applies.append(true | (~false & ~_poison_leaf(premise, state)))
        weak |= ~true
    if probe.given is not None:
        statement, predicates, *covered = probe.given.args
        if statement.op == "count":
            # A count with no value covers nothing, which leaves the iterations that have run.
            count = value_of((*covered, statement.args[0])[0], state)
            through = ite(count.defined, count.bits, state.iteration(statement.data.loop))
            weak |= ~count.defined
            # There `through` follows the iteration, so the first failure can come late.
            onset |= ~count.defined
            applies.append(truth_of(predicates, state, through).true)
        else:
            applies += _predicates_hold(predicates, covered, state)
    if probe.first_iteration_of is not None:
        applies.append(eq(state.iteration(probe.first_iteration_of), 0))
    if probe.shown_by is not None:
        applies.append(~state.value(probe.shown_by).poison)
    weak |= any_of([state.value(name).poison for name in probe.excuses])
    return Judgement(all_of([*applies, fails]), weak, onset, all_of([*applies, undecided]))


def _predicates_hold(predicates: Expr, covered: list[Expr], state: State) -> list[Term]:
    """For a claim about values, a wrap predicate covers the whole run, or else up to `covered`. It always
    covers the iteration at hand, and most proofs need no more than that."""
    count = value_of(covered[0], state) if covered else None
    holds = [count.defined] if count else []
    for part in predicates.args if predicates.op == "all" else (predicates,):
        holds.append(truth_of(part, state, count.bits if count else None).true)
        if part.op == "flags" and part.args[0].op == "rec":
            holds.append(truth_of(part, state, state.iteration(part.args[0].data)).true)
    return holds


def _poison_leaf(expr: Expr, state: State) -> Term:
    return any_of([state.value(part.data).poison for part in expr.walk() if part.op == "name"])


def _holds(condition: Expr, state: State) -> Judgement:
    """A condition says nothing about poison values, except that `==` must not add poison."""
    true, false = truth_of(condition, state)
    conclusion, excused = condition, FALSE
    while conclusion.op == "implies":
        premise, conclusion = conclusion.args
        excused |= ~truth_of(premise, state).true & _poison_leaf(premise, state)
    if conclusion.op == "compare" and conclusion.data == "eq":
        excused |= value_of(conclusion.args[0], state).poison & _poison_leaf(conclusion.args[0], state)
    else:
        excused |= _poison_leaf(conclusion, state)
    return Judgement(~true & (false | ~excused), ~false)


def _assumed(condition: Expr, state: State) -> Judgement:
    return Judgement(~truth_of(condition, state).true)


def _range(condition: Expr, state: State) -> Judgement:
    return Judgement(truth_of(condition, state).false)


def _flags(condition: Expr, state: State, subsets: bool = False) -> Judgement:
    expr = condition.args[0]
    args = [value_of(arg, state) for arg in expr.args]
    k = state.iteration(expr.data) if expr.op == "rec" else None
    truth = flags_hold(expr, [arg.bits for arg in args], state.width(expr.known_width), k)
    defined = all_of([arg.defined for arg in args])
    return Judgement(
        defined & ~(truth.every_subset if subsets else truth.total), undecided=defined & truth.undecided
    )


def _differs(actual: Value, claimed: Value) -> Judgement:
    return Judgement(actual.defined & (~claimed.defined | ~eq(actual.bits, claimed.bits)), ~claimed.defined)


def _value(statement: Expr, state: State) -> Judgement:
    return _differs(state.value(statement.data), value_of(statement.args[0], state))


def _value_if_ran(statement: Expr, state: State) -> Judgement:
    judgement = _value(statement, state)
    return judgement._replace(
        fails=state.ran(state.function.definitions[statement.data].block) & judgement.fails
    )


def _would_be(statement: Expr, state: State) -> Judgement:
    """The loop was left before the instruction, so its expression stands in for it."""
    return _differs(value_of(statement.args[1], state), value_of(statement.args[0], state))


def _bound(statement: Expr, state: State) -> Judgement:
    count, k = value_of(statement.args[0], state), state.iteration(statement.data.loop)
    too_many = count.bits if statement.data.predicate == "ult" else count.bits + 1
    # A count with no value is harmless until a backedge is taken.
    fails = ite(count.defined, k >= too_many, k >= 1)
    onset = ite(count.defined, eq(k, too_many), eq(k, 1))
    # The last part is implied, but lets unit propagation close most proofs of a count.
    return Judgement(fails, ~count.defined, onset if statement.data.predicate == "ult" else onset & (k >= 1))


def _count(statement: Expr, state: State) -> Judgement:
    claim, count, k = statement.data, value_of(statement.args[0], state), state.iteration(statement.data.loop)
    fails = ~count.defined | ~compare(claim.predicate, k, count.bits, ZERO)
    if claim.or_zero:
        fails &= ~eq(k, 0)
    # A count that is too small has already failed at the header.
    onset = ite(count.defined, k <= count.bits, eq(k, 0)) if claim.predicate == "eq" else TRUE
    return Judgement(fails, ~count.defined, onset)


def _multiple(statement: Expr, state: State) -> Judgement:
    loop, multiple = statement.data
    return Judgement(~eq((state.iteration(loop) + 1) % multiple, 0))


_TESTS: dict[str, Callable[[Expr, State], Judgement]] = {
    "holds": _holds,
    "assumed": _assumed,
    "range": _range,
    "flags": _flags,
    "subsets": lambda condition, state: _flags(condition, state, subsets=True),
    "value": _value,
    "value-if-ran": _value_if_ran,
    "would-be": _would_be,
    "bound": _bound,
    "count": _count,
    "multiple": _multiple,
    "expandable": lambda obligation, state: Judgement(fails_to_expand(obligation, state)),
}
