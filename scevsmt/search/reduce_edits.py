"""The ways to make a function smaller. Each pass lists edits, and each edit changes a copy of the draft."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from ..ir.function import Function, Instruction
from ..ir.module import NAME
from ..results import Witness
from .reduce_draft import CUT, UNNAMED, ZERO, Draft

Edit = Callable[[Draft], None]
Edits = Iterator[Edit]
NARROW_WIDTHS = (8, 16, 32)
_WORDS = (
    r"nuw|nsw|exact|disjoint|nneg|samesign|inbounds|nusw|volatile|noundef|nonnull|signext|zeroext|dso_local"
    r"|internal|local_unnamed_addr|unnamed_addr|fastcc|readonly|readnone|writeonly|noalias|nocapture|#\d+"
    r"|(?:range|captures|dereferenceable|initializes)\((?:[^()]|\([^()]*\))*\)|personality .*"
)
_DECORATION = re.compile(rf'"[^"]*"|( (?:{_WORDS})(?![\w.])|(?<== )tail |^tail |, ![\w.]+ !\d+)')
_ATTRIBUTE = re.compile(r' (?:"[^"]*"(?:="[^"]*")?|\w+(?:\([^)]*\))?)(?=.* \})')
_INTEGER = re.compile(r'"[^"]*"|(?<=[ ,\[])-?\d+(?![\w.])')


def _statements(draft: Draft) -> Iterator[tuple[Instruction, int]]:
    """Each instruction but the terminators, with its position among its block's statements."""
    function = draft.function
    for label, block in function.blocks.items():
        first = function.prologue_size if label == function.entry else 0
        yield from ((each, each.index - first) for each in block.instructions[first:-1])


def _remove(instruction: Instruction, position: int, substitute: str | None, draft: Draft) -> None:
    """With no substitute, a value that is still used becomes a parameter."""
    text, draft.blocks[instruction.block][position] = draft.blocks[instruction.block][position], ""
    if instruction.name is None:
        return
    kind = "ptr" if instruction.is_pointer else f"i{instruction.width}"
    if substitute is None and instruction.width is not None and not (instruction.is_pointer and "*" in text):
        draft.orphans[instruction.name] = kind
    else:
        draft.substitutes[instruction.name] = substitute or ZERO


def home_of(subject: str, function: Function) -> str:
    definition = function.definitions.get(subject)
    return definition.block if definition else subject if subject in function.blocks else function.entry


def _loops_around(subject: str, function: Function) -> dict[str, None]:
    loop = function.flow.innermost.get(home_of(subject, function))
    return list(loop.outwards())[-1].blocks if loop else {}


def unrelated_instructions(draft: Draft, subject: str) -> Edits:
    """Those that neither the subject nor the exits of the loops around it depend on."""
    function = draft.function
    loop = function.flow.innermost.get(home_of(subject, function))
    exiting = [label for each in (loop.outwards() if loop else ()) for label in each.exiting]
    stack = [function.blocks[label].terminator for label in exiting]
    stack += [function.definitions[subject]] if subject in function.definitions else []
    related = set()
    while stack:
        if (each := stack.pop()) not in related:
            related.add(each)
            stack += [
                function.definitions[operand.name]
                for operand in each.operands
                if operand.name in function.definitions
            ]
    return (partial(_remove, each, i, None) for each, i in _statements(draft) if each not in related)


def instructions(draft: Draft, _subject: str) -> Edits:
    return (partial(_remove, each, i, None) for each, i in reversed(list(_statements(draft))))


def _end_with(label: str, terminator: str, draft: Draft) -> None:
    old = draft.blocks[label][-1]
    if result := re.match(rf"(%{NAME}) = ", old):
        draft.substitutes[result[1]] = ZERO
    # A latch keeps its loop's properties.
    draft.blocks[label][-1] = terminator + "".join(re.findall(r", !llvm.loop !\d+", old))


def _distances(function: Function, goals: list[str]) -> dict[str, int]:
    distances, queue = dict.fromkeys(goals, 0), deque(goals)
    while queue:
        label = queue.popleft()
        for source in function.flow.predecessors.get(label, ()):
            if source not in distances:
                distances[source] = distances[label] + 1
                queue.append(source)
    return distances


def detours(draft: Draft, subject: str) -> Edits:
    """Take each branch the shortest way: to the subject, round its loop, or else to a return."""
    function, home = draft.function, home_of(subject, draft.function)
    around = _loops_around(subject, function)
    returns = [label for label, block in function.blocks.items() if block.terminator.op == "ret"]
    to_home, to_end = _distances(function, [home]), _distances(function, returns)
    for label, block in function.blocks.items():
        targets = dict.fromkeys(block.terminator.labels)
        if len(targets) > 1 and (label not in around or targets.keys() <= around.keys()):
            far = len(function.blocks)
            best = min(targets, key=lambda target: (to_home.get(target, far), to_end.get(target, far)))
            yield partial(_end_with, label, f"br label {best}")


def _return_nothing(draft: Draft) -> None:
    draft.ends[0] = "define void "
    draft.parameters = [each.replace(" returned ", " ") for each in draft.parameters]
    for block in draft.blocks.values():
        block[-1] = "ret void" if block[-1].startswith("ret ") else block[-1]


def result(_draft: Draft, _subject: str) -> Edits:
    yield _return_nothing


def _drop_layout(draft: Draft) -> None:
    draft.declarations[:] = [line for line in draft.declarations if not line.startswith("target ")]


def layout(_draft: Draft, _subject: str) -> Edits:
    yield _drop_layout


def _sort_blocks(order: list[str], draft: Draft) -> None:
    draft.blocks = {label: draft.blocks[label] for label in order}


def block_order(draft: Draft, _subject: str) -> Edits:
    """Put the blocks in the order that they run, with the ends last."""
    flow = draft.function.flow
    yield partial(_sort_blocks, sorted(flow.order, key=lambda label: not flow.successors[label]))


def branches(draft: Draft, _subject: str) -> Edits:
    for label in draft.blocks:
        if draft.blocks[label][-1] != "ret void":
            yield partial(_end_with, label, "ret void")
        targets = draft.successors(label)
        for target in dict.fromkeys(targets) if targets[1:] else ():
            yield partial(_end_with, label, f"br label {target}")


def _join(label: str, draft: Draft) -> None:
    """Append the block to its only predecessor."""
    sources = draft.predecessors(label)
    if len(sources) == 1 and sources != [label] and draft.blocks[sources[0]][-1].startswith("br label"):
        for target in dict.fromkeys(draft.successors(label)):
            draft.redirect_phis(target, label, sources)
        draft.blocks[sources[0]][-1:] = draft.blocks.pop(label)


def straight_lines(draft: Draft, _subject: str) -> Edits:
    flow = draft.function.flow
    for label, sources in flow.predecessors.items():
        if len(sources) == 1 and len(flow.successors[sources[0]]) == 1:
            yield partial(_join, label)


def _bypass(label: str, draft: Draft) -> None:
    """Send the block's predecessors to its only successor."""
    (target,), sources = draft.successors(label), draft.predecessors(label)
    draft.redirect_phis(target, label, sources)
    for source in sources:
        pattern = rf"label {re.escape(label)}(?![-\w$.])"
        draft.blocks[source][-1] = re.sub(pattern, lambda _: f"label {target}", draft.blocks[source][-1])


def empty_blocks(draft: Draft, _subject: str) -> Edits:
    for label, block in list(draft.blocks.items())[1:]:
        if len(block) == 1 and len(draft.successors(label)) == 1:
            yield partial(_bypass, label)


def operands(draft: Draft, _subject: str) -> Edits:
    """Replace an instruction by one of its operands."""
    for each, i in _statements(draft):
        for value in dict.fromkeys(operand.value for operand in each.operands if operand.width == each.width):
            if each.width is not None and value != each.name and not each.is_pointer:
                yield partial(_remove, each, i, str(value))


def _substitute(name: str, value: str, draft: Draft) -> None:
    draft.substitutes[name] = value


def flags_fixed(draft: Draft, witness: Witness) -> Edits:
    """Replace an i1 parameter, which was most likely a condition, by its value in the witness."""
    for each in draft.function.instructions():
        value = witness.inputs.get(each.name or "")
        if each.op == "argument" and each.width == 1 and value is not None and each.name:
            yield partial(_substitute, each.name, str(value))


def _cut(text: str, span: tuple[int, int]) -> str:
    return text[: span[0]] + CUT * (span[1] - span[0]) + text[span[1] :]


def decorations(draft: Draft, _subject: str) -> Edits:
    """Remove a flag, an attribute or a metadata attachment."""

    def in_list(texts_of: Callable[[Draft], list[str]], i: int, span: tuple[int, int], edited: Draft) -> None:
        texts_of(edited)[i] = _cut(texts_of(edited)[i], span)

    def block(label: str, edited: Draft) -> list[str]:
        return edited.blocks[label]

    lists: list[Callable[[Draft], list[str]]] = [
        lambda d: d.parameters,
        lambda d: d.declarations,
        lambda d: d.ends,
    ]
    for texts_of in lists + [partial(block, label) for label in draft.blocks]:
        for i, text in enumerate(texts_of(draft)):
            if text.startswith("attributes "):
                spans = [match.span() for match in _ATTRIBUTE.finditer(text)]
            else:
                spans = [match.span() for match in _DECORATION.finditer(text) if match[1]]
            yield from (partial(in_list, texts_of, i, span) for span in spans)


def _narrowed_literal(value: int, old: int, new: int, scales: bool) -> int:
    """A small value stays. A large one is scaled, or else keeps its distance from the signed limit."""
    half = 1 << new - 1
    if -half <= value < half:
        return value
    return (
        value >> old - new
        if scales
        else (value + half * (abs(value) >= 1 << old - 2) + half) % (2 * half) - half
    )


def _narrow(old: int, new: int, scales: bool, draft: Draft) -> None:
    def literal(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else str(_narrowed_literal(int(match[0]), old, new, scales))

    def narrowed(text: str) -> str:
        if text.startswith("target "):
            return text
        text, changes = re.subn(rf"(?<![%\w])i{old}\b", f"i{new}", text)
        text = re.sub(rf"\b(?:[sz]ext|trunc)(?: n\w+)* (i{new} .* to i{new})$", r"bitcast \1", text)
        return _INTEGER.sub(literal, text) if changes else text

    for texts in (draft.declarations, draft.parameters, draft.ends, *draft.blocks.values()):
        texts[:] = map(narrowed, texts)


def types(draft: Draft, _subject: str) -> Edits:
    """Narrow every use of one integer type."""
    widths = sorted({int(width) for width in re.findall(r"\bi(\d+)\b", draft.text)} | set(NARROW_WIDTHS))
    for new, old in combinations(widths, 2):
        if new in NARROW_WIDTHS and old in draft.function.widths():
            yield from (partial(_narrow, old, new, scales) for scales in (False, True))


def _role(name: str, function: Function) -> str:
    flow, definition = function.flow, function.definitions.get(name)
    if definition is None:
        loop = flow.innermost[name]
        if loop is not None:
            return "loop" if name == loop.header else "latch" if name in loop.latches else "body"
        return "entry" if name == function.entry else "block" if flow.successors[name] else "exit"
    if definition.op == "argument":
        return "p" if definition.is_pointer else "flag" if definition.width == 1 else "n"
    header_phis = [phi for header in flow.loops for phi in function.blocks[header].phis]
    if definition in header_phis:
        return "iv"
    if definition.op != "phi" and any(each.name == name for phi in header_phis for each in phi.operands):
        return "iv.next"
    return {"icmp": "cond", "getelementptr": "address"}.get(definition.op, definition.op)


def readable_names(function: Function) -> dict[str, str]:
    """Name each value and block that had only a number after its role. The user's names stay."""
    taken, names = {*function.definitions, *function.blocks}, {}
    for name in (*function.blocks, *function.definitions):
        if name.startswith(UNNAMED) or re.fullmatch(r"%[.\d]+", name):
            role = _role(name, function)
            options = (f"%{role}{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
            names[name] = next(option for option in options if option not in taken)
            taken.add(names[name])
    return names
