"""Variations of the user's own functions. Each change keeps a function valid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from ...llvm.extract import extract_function
from ...llvm.modules import module_of, read_source
from .generator import BINARY, FLAGS, PREDICATES, constant, random_for
from .target import Target

_ARITHMETIC = re.compile(
    rf"(?P<start>.* = )(?P<op>{'|'.join(BINARY)}|icmp)(?P<flags>(?: (?:nuw|nsw|exact|disjoint|samesign))*)"
    r"(?P<predicate> [a-z]+)? i(?P<width>\d+) (?P<left>[^ ,]+), (?P<right>[^ ,]+)"
)
_START = re.compile(r"(?P<start>.* = phi i(?P<width>\d+) .*?\[ )-?\d+(?P<end>,.*)")
_BRANCH = re.compile(r"(\s*br i1 [^,]+), (label [^,]+), (label [^,]+)(.*)")
_EXTENSION = re.compile(r"(.* = )([sz])ext(?: nneg)?( .*)")
_TYPE = re.compile(r"(?<![%\w.$-])i(?!1\b)\d+\b(?![.:])")
_LITERAL = re.compile(r"(?<!align )(?<= )-?\d+\b(?![.:]| x)")
_DEPENDS_ON_SIZE = re.compile(r'@.*\bi(?!1\b)\d|\bi(?!1\b)\d.*@|!range|range\(|switch|bitcast|[<"]')


@dataclass(frozen=True)
class Original:
    """One function, as the hunted `opt` spells it."""

    name: str
    declarations: list[str]
    lines: list[str]


def read_originals(path: Path, target: Target) -> list[Original]:
    """The functions of a file that have something to change, and do not refer to themselves."""
    file = str(path)
    text = target.opt.run(read_source(path), "verify", target.arguments, target.timeout, file).module
    module, originals = module_of(text, file), []
    for name in module.bodies:
        lines = [line.text for line in extract_function(module, name)]
        start = next(i for i, line in enumerate(lines) if line.startswith("define"))
        mentions = re.findall(rf"{re.escape(name)}(?![-\w$.])", "\n".join(lines))
        if len(mentions) == 1 and any(_changed(line, Random(0)) for line in lines[start:]):
            originals.append(Original(name, lines[:start], lines[start:]))
    return originals


def _changed_arithmetic(match: re.Match[str], random: Random) -> str:
    op, flags, predicate, left, right = match.group("op", "flags", "predicate", "left", "right")
    roll = random.random()
    if roll < 0.35:
        right = str(constant(random, int(match["width"])))
    elif roll < 0.45:
        left, right = right, left
    elif op == "icmp":
        predicate = f" {random.choice(PREDICATES)}"
    else:
        op = op if roll < 0.85 else random.choice(BINARY)
        flags = random.choice(("", *[f" {each}" for each in FLAGS.get(op, ())]))
    return f"{match['start']}{op}{flags}{predicate or ''} i{match['width']} {left}, {right}"


def _changed(line: str, random: Random) -> str | None:
    if match := _ARITHMETIC.fullmatch(line):
        return _changed_arithmetic(match, random)
    if match := _START.fullmatch(line):
        return f"{match['start']}{constant(random, int(match['width']))}{match['end']}"
    if match := _BRANCH.fullmatch(line):
        return f"{match[1]}, {match[3]}, {match[2]}{match[4]}"
    if match := _EXTENSION.fullmatch(line):
        return f"{match[1]}{'z' if match[2] == 's' else 's'}ext{match[3]}"
    return None


def _narrowed(lines: list[str], width: int, random: Random) -> list[str]:
    """At another width, if the function has one integer type and nothing else depends on its size."""
    text = "\n".join(lines).replace("@", "", 1)
    if len(set(_TYPE.findall(text))) != 1 or _DEPENDS_ON_SIZE.search(text):
        return lines

    def fitted(match: re.Match[str]) -> str:
        fits = -(1 << width - 1) <= int(match[0]) < 1 << width - 1
        return match[0] if fits else str(constant(random, width))

    return [
        _LITERAL.sub(fitted, _TYPE.sub(f"i{width}", line)) if _TYPE.search(line) else line for line in lines
    ]


def mutate(original: Original, seed: int, index: int, widths: Sequence[int]) -> tuple[list[str], str]:
    """The declarations and the definition of `@f<index>`."""
    random, lines = random_for(seed, index), list(original.lines)
    if widths or random.random() < 0.8:
        lines = _narrowed(lines, random.choice(widths or (4, 4, 5, 8)), random)
    changes = [(i, changed) for i, line in enumerate(lines) if (changed := _changed(line, random))]
    for i, changed in random.sample(changes, min(random.randint(1, 4), len(changes))):
        lines[i] = changed
    lines[0] = lines[0].replace(f"{original.name}(", f"@f{index}(", 1)
    return original.declarations, "\n".join([*lines, ""])
