"""`check --alive2`: on every input, `@tgt` refines `@src` exactly where the claim holds."""

import subprocess
from itertools import islice, product
from random import Random

import pytest

import scevsmt
from scevsmt import Options, Report, Witness
from scevsmt.interpret.machine import Ending, run
from scevsmt.interpret.program import Program
from scevsmt.ir.module import Module
from scevsmt.ir.reader import read_function
from scevsmt.ir.widths import resolve
from scevsmt.jobs.alive2 import pairs_of
from scevsmt.jobs.check import read_outlines
from scevsmt.jobs.workers import unit_of_work
from scevsmt.prove.setting import cases_for
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.scev.scope import Scopes
from scevsmt.semantics.probes import probes_of
from scevsmt.semantics.state import Unsupported
from scevsmt.source import split_lines

RESULT_ADDRESS = 1 << 40
POISON = "forall %a, %b, %c : iN or poison"
PLAIN = "forall %a, %b, %c : iN"
GUARDED = """define iN @f(iN %a, iN noundef %b, i1 %c) {
  entry:
    br i1 %c, label %add, label %skip
  add:
    %sum = add nuw iN %a, %b
    ret iN %sum
  skip:
    ret iN 0
  }"""
DOOMED = """forall %c : iN
  define void @f(iN %a, iN %b) {
    %sum = add nuw iN %a, %b
    %quotient = udiv iN 1, %sum
    ret void
  }"""
# Whether the claim holds at i3, the rule's other lines, and the claim.
RULES = [
    (True, PLAIN + "\nassume (%a * %b)<nuw> and %b != 0", "((%a * %b) /u %b) == %a"),
    (False, PLAIN + "\nassume (%a * %b)<nuw>", "((%a * %b) /u %b) == %a"),
    (False, PLAIN + "\nassume (%a * %b)<nsw> and %b != 0", "((%a * %b) /u %b) == %a"),
    (False, PLAIN, "%a == (%a + (0 * (1 /u %b)))"),
    (True, PLAIN, "0 == (0 umin_seq (1 /u %b))"),
    (True, PLAIN, "%b == 0 or (%a /u %b) <=u %a"),
    (False, PLAIN, "(%a /u %b) <=u %a"),
    (True, PLAIN + "\nassume (%a /u %b) == 0", "%a <u %b"),
    (True, PLAIN + "\nassume ((%a /u %b) + 1)<nuw>", "%a != UMAX or %b != 1"),
    (False, PLAIN + "\nassume %b != 0", "(%a /s %b) == (%a /s %b)"),
    (False, PLAIN, "(%a lshr %b) <=u %a"),
    (True, PLAIN + "\nassume %b <u N", "(%a shl %b) == (%a * (1 shl %b))"),
    (True, PLAIN + "\nassume (%a shl %b)<nsw>", "%a == 0 or ((%a shl %b) ashr %b) == %a"),
    (False, PLAIN, "(%a + %b) == (%b + %a)<nuw>"),
    (True, PLAIN + "\nassume (%a + %b)<nsw>", "(%a + %b) == (%b + %a)<nsw>"),
    (False, PLAIN + "\nassume (%a + %b)<nsw> and ((%a + %b) + %c)<nsw>", "(%a + %b + %c)<nsw>"),
    (True, PLAIN, "%a >=u %b implies (%a - %b)<nuw>"),
    (False, PLAIN, "(%a /u %b) == 1 implies %a != 0"),
    (True, PLAIN, "%a divides (%a * 0) and (pow2(%a) implies (tz(%a) + lz(%a)) == (N - 1))"),
    (False, PLAIN, "%a divides %b iff samesign(%a, %c)"),
    (False, PLAIN, "binomial(%a, 2) == select(%a in [%b,%c), %b, %a srem %c)"),
    (True, POISON, "(%a * 0) == 0"),
    (False, POISON, "0 == (%a * 0)"),
    (False, POISON, "(%a umin_seq %b) == (%a umin %b)"),
    (True, POISON, "(%a umin %b) == (%a umin_seq %b)"),
    (False, POISON, "(%a umin_seq 1) == (%a umin_seq (1 umax (1 /u %b)))"),
    (False, POISON, "%a <=u %b and %c <=u %c"),
    (True, POISON + "\nassume %a <u %b", "%b != 0 or %c <u %c"),
    (True, GUARDED, "%sum == (%a + %b)"),
    (False, GUARDED, "%sum == (%a + %b)<nuw>"),
    (True, GUARDED, "at %add: %sum >=u %b"),
    (False, GUARDED, "%sum == (%a | %b)"),
    (True, DOOMED, "%sum == (%a + %b)<nuw>"),
    (False, DOOMED, "(%a + %c)<nuw>"),
]


class Function:
    """One function of a pair, as the interpreter runs it."""

    def __init__(self, text, name):
        function = read_function(Module(split_lines(text, "")), name)
        self.program, self.is_stored = Program(function, {}, [], []), "@result" in function.definitions
        self.freezes = [each.name for each in function.instructions() if each.op == "freeze"]
        self.store = next(
            (
                each
                for each in function.instructions()
                if each.operands[1:] and each.operands[0].name == "@result"
            ),
            None,
        )

    def outcomes(self, inputs):
        """The result for each way to freeze poison: a number, `None` for poison, or "undefined"."""
        for values in product((0, 1), repeat=len(self.freezes)):
            choices = {name: [value] for name, value in zip(self.freezes, values)}
            machine = run(self.program, Witness({}, inputs | {"@result": RESULT_ADDRESS}, choices), 100)
            assert machine.ending is not Ending.INCONCLUSIVE, machine.reason
            yield self._result(machine) if machine.ending.is_valid else "undefined"

    def _result(self, machine):
        if self.is_stored:
            memory = machine.world.memory
            return memory.join(memory.read(RESULT_ADDRESS, self.store.detail, lambda: 0))
        last = max(machine.visits, key=machine.visits.get)
        operand = self.program.function.blocks[last].terminator.operands[0]
        if operand.name is None:
            return None if operand.value == "poison" else operand.value % (1 << operand.width)
        slot = self.program.slots[operand.name]
        return None if machine.poison[slot] else machine.bits[slot]


def refines(source, target, inputs):
    allowed = set(source.outcomes(inputs))
    return "undefined" in allowed or all(
        result in allowed or (None in allowed and result != "undefined") for result in target.outcomes(inputs)
    )


def holds_everywhere(text, widths, most_inputs=None):
    """Whether the rule's claims hold, having compared each with its pairs on each input."""
    rule, holds = read_rule(text), True
    function, scopes = rule.problem.function, Scopes(rule.problem.function)
    assumed = [
        probe for each in rule.problem.assumptions for probe in probes_of(each.statement, scopes, True)
    ]
    arguments = [each for each in function.definitions.values() if each.op == "argument"]
    ranges = [
        [*range(min(1 << resolve(each.width, widths), 256)), *[None] * (not each.promises.noundef)]
        for each in arguments
    ]
    random = Random(0)
    samples = islice(iter(lambda: tuple(map(random.choice, ranges)), None), most_inputs)
    every = sorted(set(samples), key=str) if most_inputs else list(product(*ranges))
    for claim in rule.claims:
        modules = pairs_of(text, rule, claim, widths)
        pairs = [(Function(module, "@src"), Function(module, "@tgt")) for module in modules]
        program = Program(function, widths, probes_of(claim.statement, scopes), assumed)
        for values in every:
            inputs = {each.name: value for each, value in zip(arguments, values)}
            machine = run(program, Witness(widths, inputs), 100)
            fails = machine.ending.is_valid and machine.failure is not None
            assert all(refines(*pair, inputs) for pair in pairs) != fails, (text.name, inputs, *modules)
            holds &= not fails
    return holds


@pytest.mark.parametrize(("is_true", "lines", "claim"), RULES, ids=[each[2] for each in RULES])
def test_a_pair_means_what_its_rule_means(is_true, lines, claim):
    (text,) = outline(f"rule r\n{lines}\nclaim {claim}", "")
    assert holds_everywhere(text, {"N": 3}) is is_true
    holds_everywhere(text, {"N": 1})


def test_the_catalogues_pairs_mean_what_their_rules_mean():
    compared = 0
    for text in read_outlines(None, Report())[::5]:
        with unit_of_work():
            problem = read_rule(text).problem
            samples = [each for case in cases_for(problem, [], None) for each in case.samples()]
            widths = min(samples, key=lambda each: (min(each.size()) < 2, each.size())).widths
            try:
                holds_everywhere(text, widths, most_inputs=40)
                compared += 1
            except Unsupported as reason:
                assert "LLVM would reject" not in str(reason), text.name
    assert compared > 60


def written(rules, folder, **more):
    report = scevsmt.check_text(rules, alive2=folder, options=Options(jobs=1), **more)
    return report, {path.name: path.read_text() for path in folder.iterdir()}


def test_a_rewrite_reads_as_a_reviewer_would_write_it(tmp_path):
    rule = (
        "rule half\nforall %a, %b : iN\nassume %b != 0\nclaim (%a urem %b) == (%a - (%b * (%a /u %b)))<nuw>"
    )
    _, files = written(rule, tmp_path)
    assert files["half.ll"].partition("\n\n")[2] == (
        "declare void @llvm.assume(i1)\n\n"
        "define i8 @src(i8 noundef %a, i8 noundef %b) {\n"
        "  %ne.1 = icmp ne i8 %b, 0\n"
        "  call void @llvm.assume(i1 %ne.1)\n"
        "  %urem.1 = urem i8 %a, %b\n"
        "  ret i8 %urem.1\n}\n\n"
        "define i8 @tgt(i8 noundef %a, i8 noundef %b) {\n"
        "  %udiv.1 = udiv i8 %a, %b\n"
        "  %mul.1 = mul i8 %b, %udiv.1\n"
        "  %sub.1 = sub nuw i8 %a, %mul.1\n"
        "  ret i8 %sub.1\n}\n"
    )


def test_widths(tmp_path):
    wide = "rule wide\nforall %a : iN\nwhere M > N\nclaim (trunc iM (zext iN %a to iM) to iN) == %a\n"
    false = "rule false\nforall %a : iN\nwhere N >= 12\nclaim %a != 5\n"
    _, files = written(wide + false, tmp_path / "usual")
    assert "zext i8 %a to i16" in files["wide.ll"] and "@src(i12 " in files["false.ll"]
    _, files = written(false, tmp_path / "asked", widths=[16, 64])
    assert sorted(files) == ["false-i16.ll", "false-i64.ll"]


def test_each_skipped_rule_has_its_reason(tmp_path):
    loop = "rule loop\nforall %a : iN\nclaim {%a,+,0}<%L> == %a\n"
    poison = "rule poison\nforall %a : iN or poison\nclaim poison(%a + 1) iff poison(%a)\n"
    report, files = written(loop + poison, tmp_path)
    assert list(files) == ["skipped.txt"] and report.exit_status() == 0
    assert "No Alive2 pair for loop: it has a loop, and Alive2 would only unroll that." in report.notes
    assert "poison, line 6: it tells poison from other values" in files["skipped.txt"]


def test_names_stay_text_and_opt_accepts_the_files(tmp_path, llvm_tool):
    rules = "".join(
        f'rule {name}\nabout \x1b[31m\x0b| %\nforall %"a b", %ne.1 : iN\n'
        'assume %ne.1 != 0\nclaim (%"a b" /u %ne.1) <=u %"a b"\n'
        for name in ("../up", "UP", "/up")
    )
    _, files = written(rules, tmp_path / "pairs")
    assert sorted(files) == ["up-2.ll", "up-3.ll", "up.ll"] and len(list(tmp_path.iterdir())) == 1
    for name, text in files.items():
        assert "\x1b" not in text
        verify = [llvm_tool("opt", 22), "-passes=verify", "-disable-output", tmp_path / "pairs" / name]
        subprocess.run(verify, check=True)
