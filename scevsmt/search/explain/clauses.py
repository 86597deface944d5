"""Find the conjuncts of a line in its text, so that what is printed is what the user wrote."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...scev.expr import Expr
from ...scev.notation import NOTATION_TOKEN, Notation
from ...source import InputError, Line

Span = tuple[int, int]
_HEAD = re.compile(r'\s*(where|(assume|claim)(\s+(on\s+\w+|at)\s+(%"[^"]*"|[^\s:]+)\s*:)?)\s*')


@dataclass(frozen=True)
class Clause:
    """Conditions joined by `and`. With none left, `whole` goes from the line."""

    conjuncts: list[Span]
    whole: Span


def keyword(line: str) -> str:
    return next(iter(line.split()), "")


def outermost(line: str, span: Span) -> Iterator[re.Match[str]]:
    """The tokens that no bracket encloses."""
    depth = 0
    for token in NOTATION_TOKEN.finditer(line, *span):
        depth -= token[0] in ")}"
        if not depth:
            yield token
        depth += token[0] in "({["


def _find(line: str, span: Span, *words: str) -> list[re.Match[str]]:
    return [token for token in outermost(line, span) if token[0] in words]


def _conjuncts(line: str, span: Span) -> list[Span]:
    if _find(line, span, "or", "implies", "iff", "given"):
        return [span]
    edges = [span[0], *[edge for token in _find(line, span, "and") for edge in token.span()], span[1]]
    return list(zip(edges[::2], edges[1::2]))


def clause_of(line: str) -> Clause | None:
    """What an `assume` or `where` requires, or what guards a claim: its premise or its predicates."""
    head = _HEAD.match(line)
    if head is None:
        return None
    body = head.end(), len(line)
    if keyword(line) != "claim":
        return Clause(_conjuncts(line, body), (0, len(line)))
    if given := _find(line, body, "given"):
        end = next((token.start() for token in _find(line, body, "through")), len(line))
        return Clause(_conjuncts(line, (given[0].end(), end)), (given[0].start(), len(line)))
    if (implies := _find(line, body, "implies")) and not _find(line, body, "iff"):
        return Clause(_conjuncts(line, (body[0], implies[0].start())), (body[0], implies[0].end() + 1))
    return None


def _with_conjuncts(line: str, clause: Clause, texts: list[str]) -> str:
    if not texts:
        return (line[: clause.whole[0]] + line[clause.whole[1] :]).rstrip()
    before, after = line[: clause.conjuncts[0][0]], line[clause.conjuncts[-1][1] :]
    return f"{before.rstrip()} {' and '.join(texts)} {after.lstrip()}".rstrip()


def is_condition(text: str, bindings: Mapping[str, Expr]) -> bool:
    try:
        Notation(Line(text), bindings).condition()
    except InputError:
        return False
    return True


def tidied(line: str, bindings: Mapping[str, Expr]) -> str:
    """The line without the conjuncts that were cut out, or that lost their last flag."""
    clause = clause_of(line)
    if clause is None:
        return line.rstrip()
    texts = [line[start:end].strip() for start, end in clause.conjuncts]
    is_where = keyword(line) == "where"
    kept = [text for text in texts if text and (is_where or is_condition(text, bindings))]
    return _with_conjuncts(line, clause, kept)


def flattened(line: str) -> str:
    """The line with no conjunction inside a conjunct, and no chain of bounds."""
    clause = clause_of(line)
    if clause is None:
        return line
    texts = [line[start:end].strip() for start, end in clause.conjuncts]
    split = _bounds if keyword(line) == "where" else _unbracketed
    return _with_conjuncts(line, clause, [part for text in texts for part in split(text)])


def _bounds(text: str) -> list[str]:
    chains = [re.split(r"\s*([<>=!]=|[<>])\s*", chain.strip()) for chain in text.split(",")]
    return [" ".join(chain[i : i + 3]) for chain in chains for i in range(0, len(chain) - 2, 2)]


def _unbracketed(text: str) -> list[str]:
    if [token[0] for token in outermost(text, (0, len(text)))] != ["(", ")"]:
        return [text]
    inside = 1, len(text) - 1
    if _find(text, inside, "or", "implies", "iff"):
        return [text]
    return [part for start, end in _conjuncts(text, inside) for part in _unbracketed(text[start:end].strip())]
