"""`check --alive2`: write each loop-free claim as a `@src` and `@tgt` pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..expand.pairs import PairWriter
from ..ir.verify import Rejected, parse_and_verify
from ..prove.setting import cases_for
from ..results import Report, Result
from ..rules.define import instance_of
from ..rules.outline import RuleText
from ..rules.rule import Rule, read_rule
from ..rules.statements import read_draft
from ..scev.claims import Claim
from ..semantics.state import Unsupported
from ..solve.smtlib import comment
from ..source import InputError
from .folders import write_new
from .workers import unit_of_work

USUAL_WIDTHS = (8, 16, 32, 64)
LISTED_SKIPS = 3


def pairs_of(text: RuleText, rule: Rule, claim: Claim, widths: dict[str, int]) -> list[str]:
    """Modules that LLVM's verifier accepts. Raises `Unsupported` with the reason that there are none."""
    ir = read_draft(text).ir
    ir = instance_of([*text.shared, *ir], widths) if ir else []
    modules = PairWriter(rule.problem, widths, ir).modules(claim.statement)
    try:
        for module in modules:
            parse_and_verify(module)
    except Rejected as rejected:
        raise Unsupported(f"LLVM would reject the pair ({rejected.cause})") from None
    return modules


def _instances(rule: Rule, result: Result, asked: Sequence[int] | None) -> list[dict[str, int]]:
    """Each width that was asked for; or else that of the counterexample; or else a usual one."""
    if asked is None and result.counterexample is not None:
        return [result.counterexample.witness.widths]

    def most_usual(widths: Sequence[int] | None) -> list[dict[str, int]]:
        cases = cases_for(rule.problem, [], widths)
        samples = [each for case in cases for each in case.samples()]
        return [each.widths for each in sorted(samples, key=lambda each: _oddness(each.size()))[:1]]

    if asked is not None and rule.problem.width_names:
        return [each for width in sorted(set(asked)) for each in most_usual([width])] or most_usual(asked)
    allowed = rule.listed_widths or USUAL_WIDTHS
    usual = most_usual([width for width in USUAL_WIDTHS if width in allowed] or allowed)
    return usual or most_usual(rule.listed_widths)


def _oddness(size: tuple[int, ...]) -> tuple[int, ...]:
    return (sum(width not in USUAL_WIDTHS for width in size), *size)


def _files(
    text: RuleText, rule: Rule, result: Result, asked: Sequence[int] | None
) -> Iterator[tuple[str, str]]:
    """Names and contents."""
    number, claim = next(each for each in enumerate(rule.claims, 1) if each[1].line == result.line)
    instances = _instances(rule, result, asked)
    for widths in instances:
        modules = pairs_of(text, rule, claim, widths)
        for part, module in enumerate(modules, 1):
            name = [rule.name[:60], *[f"claim {number}"] * (len(rule.claims) > 1)]
            name += [f"i{width}" for width in widths.values()] * (len(instances) > 1)
            about = [
                f"Rule: {rule.name}{f' ({rule.about})' if rule.about else ''}",
                *[f"Assume: {each.text}" for each in rule.problem.assumptions],
                f"Claim: {claim.text}",
                *[f"Widths: {', '.join(f'{n} = {w}' for n, w in widths.items())}"] * bool(widths),
                *[f"Part {part} of {len(modules)}: the claim holds if every part does."] * (len(modules) > 1),
                f"scevsmt's verdict on the claim: {result.verdict}",
                "Check with: alive-tv --disable-undef-input FILE",
            ]
            yield " ".join(name + [f"part {part}"] * (len(modules) > 1)), f"{comment(about)}\n{module}"


def write_pairs(rules: Sequence[RuleText], asked: Sequence[int] | None, folder: Path, report: Report) -> None:
    """Write the pairs of the report's results, and note each that has none, with the reason."""
    results = defaultdict(list)
    for result in report.results:
        results[result.file, result.unit].append(result)
    written, skipped = 0, defaultdict(list)
    try:
        for text in [text for text in rules if (text.header.file, text.name) in results]:
            with unit_of_work():
                rule = read_rule(text)
                for result in results[text.header.file, text.name]:
                    try:
                        for name, content in list(_files(text, rule, result, asked)):
                            write_new(folder, name, ".ll", content)
                            written += 1
                    except Unsupported as reason:
                        skipped[str(reason)].append(result)
        report.notes.append(f"Alive2 pairs written to {folder}: {written}.")
        if skipped:
            lines = [f"{r.unit}, line {r.line}: {reason}" for reason, each in skipped.items() for r in each]
            listing = write_new(folder, "skipped", ".txt", comment(lines))
            report.notes += [_skip_note(reason, each, listing) for reason, each in skipped.items()]
    except InputError as error:
        report.errors.append(error)


def _skip_note(reason: str, results: list[Result], listing: Path) -> str:
    names = list(dict.fromkeys(result.unit for result in results))
    more = f" and {len(names) - LISTED_SKIPS} more (see {listing})" if names[LISTED_SKIPS:] else ""
    return f"No Alive2 pair for {', '.join(names[:LISTED_SKIPS])}{more}: {reason}."
