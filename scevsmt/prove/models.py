"""Turn the solver's models into runs. A model is only a guess: the interpreter decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from ..results import Witness
from ..semantics.probes import Probe
from ..solve.ladder import Answer, Budget
from ..solve.lemmas import Model
from ..solve.session import Status
from ..terms.evaluate import evaluate
from ..terms.term import Role, Term, all_of, eq, postorder, serial_of, variables
from .frames import MAX_UNROLLED
from .obligations import HUGE_FORMULA, Obligations
from .plan import EVERYTHING, INDUCTION, LOOK_AHEAD
from .search import LONG_RUN, SKIPPING_RUN, Search

MAX_CHOICES = 70
RETRIES = 3
# How many iterations to allow, and how many of them to spell out.
_DEPTHS: tuple[tuple[int | None, int], ...] = ((2, 2), (8, 8), (300, 1), (None, 1))


def witness_from(model: Model, obligations: Obligations) -> Witness:
    inputs: dict[str, int | None] = {}
    by_iteration: dict[str, dict[int, int | None]] = {}
    for term in model:
        frame, instruction = obligations.run.origins.get(term, (None, None))
        if frame is None or instruction is None or instruction.name is None:
            continue
        if not obligations.run.is_supplied(instruction):
            continue
        supplied = frame.unknowns[instruction]
        value = None if model.get(supplied.poison) else model.get(supplied.bits, 0)
        if value is not None and instruction.is_pointer and supplied.bits not in model:
            continue
        if instruction.op in ("argument", "global", "alloca"):
            inputs[instruction.name] = value
        else:
            k = min(max(evaluate(frame.k, model), 0), MAX_CHOICES)
            by_iteration.setdefault(instruction.name, {}).setdefault(k, value)
    choices = {
        name: [values[min(each for each in values if each >= k)] for k in range(max(values) + 1)]
        for name, values in by_iteration.items()
    }
    return Witness(obligations.case.widths, inputs, choices)


def _without_addresses(witness: Witness, obligations: Obligations) -> Witness:
    """The solver knows nothing of which memory is there, so its pointers are often better left out."""
    definitions = obligations.problem.function.definitions
    inputs = {name: value for name, value in witness.inputs.items() if not definitions[name].is_pointer}
    choices = {name: values for name, values in witness.choices.items() if not definitions[name].is_pointer}
    return replace(witness, inputs=inputs, choices=choices)


def _short(formula: Term, limit: int | None) -> Term:
    numbers = [
        term
        for term in sorted(variables(formula), key=serial_of)
        if term.op == "var" and term.data.role is Role.ITERATION
    ]
    return formula if limit is None else all_of([formula, *[k <= limit for k in numbers]])


def _is_huge(obligations: Obligations, formula: Term) -> bool:
    nodes = postorder((obligations.solver.normal(formula),))
    return len(nodes) > HUGE_FORMULA and not obligations.problem.width_names


def _formulas(
    obligations: Obligations, probe: Probe, probes: Sequence[Probe], strong: bool
) -> Iterator[Term]:
    goal = obligations.goal(probe, strong)
    base = EVERYTHING if obligations.is_small else replace(LOOK_AHEAD, hops=6, max_facts=300)
    has_loops = bool(obligations.run.flow.loops)
    # Spelling out more iterations only adds to a formula that is too large already.
    is_huge = not obligations.is_small and _is_huge(
        obligations, obligations.formula(probe.point, goal, LOOK_AHEAD, probes)
    )
    most = 0 if is_huge else MAX_UNROLLED
    for limit, unrolled in _DEPTHS if has_loops else _DEPTHS[-1:]:
        if unrolled <= most and (obligations.is_small or limit in (2, None)):
            scope = replace(base, unrolled=unrolled)
            formula = obligations.formula(probe.point, goal, scope, probes, not strong)
            most = unrolled - 1 if _is_huge(obligations, formula) else most
            yield _short(formula & obligations.no_poison_supplied(formula) if strong else formula, limit)
    # Where the whole run is too much for the solver, a model of a part of it may still be right.
    for scope in (LOOK_AHEAD, INDUCTION) if has_loops else ():
        yield obligations.formula(probe.point, obligations.goal(probe, False), scope, probes)


def _run_model(witness: Witness, answer: Answer, obligations: Obligations, search: Search) -> None:
    before = search.best
    numbers = [k for term, k in answer.model.items() if term.data.role is Role.ITERATION]
    # Stepping on for long pays only where the model expects the failure within reach.
    only_by_skipping = not SKIPPING_RUN // 10 < max(numbers, default=0) <= LONG_RUN
    machine = search.attempt(witness, to_the_end=True, only_by_skipping=only_by_skipping)
    if search.best is before and (placed := _without_addresses(witness, obligations)) != witness:
        machine = search.attempt(placed, to_the_end=True, only_by_skipping=only_by_skipping)
        witness = placed
    if search.saw_valid_run and not search.program.claim:
        return
    for seed in (1, 2, 3) if machine.world.is_open and search.best is before else ():
        search.attempt(witness, seed)
    if search.best is before and answer.status is Status.SAT:
        search.vary(witness)


def follow(formula: Term, obligations: Obligations, search: Search, budget: Budget) -> None:
    """Run the formula's models, a few at most, until the search has what it wants."""
    before = search.best
    for _ in range(RETRIES):
        if search.obstacle and not search.saw_valid_run and len(search.followed) >= RETRIES:
            return
        answer = obligations.decide(formula, budget)
        if answer.status is Status.UNSAT or (answer.status is Status.UNKNOWN and not answer.model):
            return
        witness = witness_from(answer.model, obligations)
        if witness not in search.followed:
            search.followed.append(witness)
            _run_model(witness, answer, obligations, search)
        if search.saw_valid_run and not search.program.claim:
            return
        supplied = [term for term in answer.model if term.op == "var" and term.data.name in witness.inputs]
        if search.best is not before or answer.status is Status.UNKNOWN or not supplied:
            return
        formula &= ~all_of(eq(term, answer.model[term]) for term in supplied)


def model_attempts(obligations: Obligations, search: Search, budget: Budget, strong: bool) -> Iterator[None]:
    """Pauses each time that the search has a better run."""
    probes = search.program.claim
    for formulas in zip_longest(*[_formulas(obligations, probe, probes, strong) for probe in probes]):
        for formula in [each for each in formulas if each is not None]:
            before = search.best
            follow(formula, obligations, search, budget)
            if search.best is not before:
                search.shrink()
                yield
            if search.is_refuted or (search.best is not None and not strong):
                return


def search_by_models(obligations: Obligations, search: Search, budget: Budget, strong: bool) -> None:
    for _ in model_attempts(obligations, search, budget, strong):
        pass
