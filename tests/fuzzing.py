"""Each reader of ours, with samples of its input and ways to damage them."""

import json
import re
import sys
from contextlib import suppress
from functools import cache

import oversized
from conftest import ROOT

import scevsmt
from scevsmt.ir.module import Module
from scevsmt.ir.reader import read_function
from scevsmt.jobs.function_audit import FunctionAudit
from scevsmt.jobs.sources import Source, prepare
from scevsmt.jobs.workers import unit_of_work
from scevsmt.llvm.opt import find_opt
from scevsmt.results import Witness
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule
from scevsmt.scev.notation import Notation
from scevsmt.search.explain.additions import additions
from scevsmt.search.explain.removals import removals
from scevsmt.search.explain.sketch import Sketch
from scevsmt.search.hunt.hits import retried
from scevsmt.search.hunt.ledger import STATE, Folder, Ledger
from scevsmt.search.hunt.screen import Screened
from scevsmt.search.hunt.target import Target
from scevsmt.source import Line, split_lines

HERE = scevsmt.Options(jobs=1, timeout=2)
ODD_TOKENS = [
    *'()[]{}<>,:;=*"%@!#$\\-\t\n\x0c\x85\xa0\u2028é²٣',
    *(
        "0",
        "-1",
        "65",
        "4097",
        "9" * 30,
        "9" * 5000,
        "i0",
        "i1",
        "iN",
        "i4097",
        "%0",
        "@g",
        '""',
        "{{",
        "[[",
        "{{.*}}",
    ),
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    1 << 70,
    float("inf"),
    "",
    "x",
    "-1",
    "²",
    "9" * 5000,
    "poison",
    "\ud800",
    [],
    [[]],
    ["x"],
    {},
    {"x": "1"},
]
VARIED_IR = """target datalayout = "e-p:64:64:64:32-p1:32:32-i64:64-v128:128-a:0:64-n8:16"
%pair = type { i8, <{ i32, [2 x i16] }> }
@table = constant [2 x { i8, i32 }] [{ i8, i32 } { i8 1, i32 2 }, { i8, i32 } zeroinitializer], align 4
@text = constant [3 x i8] c"a\\0A\\00"
@other = alias i8, ptr @text
declare noundef range(i32 0, 9) i32 @g(ptr byval(%pair), i32, ...) #0
define i32 @f(ptr byval(%pair) align 8 %p, i32 noundef %n, <vscale x 2 x i8> %v) #1 personality ptr @g {
entry:
  %a = alloca %pair, i32 2, align 4, addrspace(0)
  %q = getelementptr inbounds %pair, ptr %p, i64 1, i32 1, i32 1, i32 %n
  %l = load atomic i32, ptr @table unordered, align 4, !range !0, !noundef !{}
  store i64 ptrtoint (ptr getelementptr (i8, ptr @other, i64 1) to i64), ptr %a
  %o = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %n, i32 -1)
  %x = extractvalue { i32, i1 } %o, 0
  %e = extractelement <vscale x 2 x i8> %v, i32 0
  %c = fcmp olt float 1.0, 0x0
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "nonnull"(ptr %p) ]
  %r = invoke i32 (ptr, i32, ...) @g(ptr byval(%pair) %p, i32 4) to label %loop unwind label %pad
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add nuw i32 %i, 1
  %s = select i1 %c, i32 %i, i32 undef
  switch i32 %j, label %loop [
    i32 7, label %end
  ], !llvm.loop !1
pad:
  %u = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %u
end:
  ret i32 %x
}
attributes #0 = { memory(read) allocsize(1) "a"="b" }
attributes #1 = { vscale_range(1,4) }
!0 = !{i32 0, i32 5}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
"""
# It says that each function's first loop never repeats.
WRONG_OPT = f"""#!{sys.executable} -S
import re, sys
text = "" if "--version" in sys.argv else sys.stdin.read()
print(text or "LLVM version 22.0.0")
for name, body in re.findall(r"^define .*?(@\\w+)\\((.*?)^}}", text, re.M | re.S):
    print("Determining loop execution counts for:", name, file=sys.stderr)
    for loop in re.findall(r"^(loop\\d*):", body, re.M)[:1]:
        print(f"Loop %{{loop}}: constant max backedge-taken count is i8 0", file=sys.stderr)
"""


@cache
def tokens_of(text):
    return re.findall(r"\n|[%@!#$]?[\w.]+|[<>=/-]+\w*>?| +|.", text)


def damaged(text, random):
    """With a few tokens dropped, repeated, or replaced by its own or by odd ones."""
    own = tokens_of(text)
    tokens = list(own)
    for _ in range(random.choice((1, 1, 2, 3))):
        start, other = random.randrange(len(tokens) + 1), random.randrange(len(own))
        alike = [each for each in own if each[0] == "".join(tokens[start : start + 1])[:1]]
        choices = [
            [],
            [random.choice(ODD_TOKENS)],
            own[other : other + random.choice((1, 1, 6))],
            [random.choice(alike or own)],
        ]
        tokens[start : start + random.choice((0, 1, 1, 1, 4))] = random.choice(choices)
    return "".join(tokens)


def damaged_json(text, random):
    """With one value dropped, replaced or damaged as text."""
    document = holder = json.loads(text)
    while True:
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or random.random() < 0.2:
            break
        holder = holder[key]
    if random.random() < 0.2:
        dropped = holder.pop(key)
        if isinstance(holder, dict) and random.random() < 0.5:
            holder[random.choice(ODD_TOKENS)] = dropped
    elif isinstance(holder[key], str) and holder[key] and random.random() < 0.7:
        holder[key] = damaged(holder[key], random)
    else:
        holder[key] = random.choice(ODD_VALUES)
    return damaged(text, random) if random.random() < 0.05 else json.dumps(document)


@cache
def rules():
    paths = sorted([*ROOT.glob("proofs/*.scev"), *ROOT.glob("tests/rules/*.scev")])
    texts = [re.sub(r"(?m)^\s*(about|source|;).*\n", "", path.read_text()) for path in paths]
    return [f"rule {rule}" for text in texts for rule in re.split(r"(?m)^rule ", text)[1:]]


@cache
def logs():
    paths = sorted(ROOT.glob("tests/cases/bugs/*/wrong.txt"))
    return [(path.with_name("input.ll"), path.read_text()) for path in paths]


def written(path, text):
    path.write_bytes(text.encode(errors="backslashreplace"))
    return path


def fuzz_rules(random, _folder):
    for text in outline(damaged(random.choice(rules()), random), "rules")[:2]:
        read_rule(text)


def fuzz_notation(random, _folder):
    lines = re.findall(r"(?:claim|assume) (.*)", random.choice(rules())) or ["%x"]
    Notation(Line(damaged(random.choice(lines), random), "notation")).statement()


def fuzz_ir(random, _folder):
    """With no help from LLVM, as a rule's `define` is read."""
    module = Module(split_lines(damaged(VARIED_IR, random), "ir"))
    for name in module.bodies:
        read_function(module, name)


def fuzz_defines(random, _folder):
    for text in outline(f"rule r\n{damaged(VARIED_IR, random)}\nclaim count(%loop) == 6", "defines"):
        read_rule(text)


def fuzz_layouts(random, _folder):
    first, rest = VARIED_IR.split("\n", 1)
    layout = list(first.split('"')[1])
    for _ in range(random.randint(1, 4)):
        layout[random.randrange(len(layout))] = random.choice([*"0000138::--pifvaE²", "", "99999"])
    read_function(Module(split_lines(f'target datalayout = "{"".join(layout)}"\n{rest}', "layouts")), "@f")


def read_claims(path, source):
    with unit_of_work():
        for unit in prepare(path, source, HERE).units:
            FunctionAudit(unit, HERE.timeout).report()


def fuzz_logs(random, folder):
    path, log = random.choice(logs())
    read_claims(path, Source(claims=written(folder / "log.txt", damaged(log, random))))


def fuzz_checks(random, folder):
    path, log = random.choice(logs())
    run = "; RUN: opt -passes='print<scalar-evolution>' -data-layout=e -mtriple=i686 %s | FileCheck %s\n"
    checks = "".join(f"; CHECK{random.choice(('', '-NEXT'))}: {line}\n" for line in log.splitlines())
    comments = damaged(run, random) + checks if random.random() < 0.3 else run + damaged(checks, random)
    text = "".join(f";{line}\n" for line in comments.splitlines()) + path.read_text()
    read_claims(written(folder / "checks.ll", text), Source())


def fuzz_counterexamples(random, folder):
    text = random.choice(
        sorted([*ROOT.glob("tests/formats/1-*.json"), *ROOT.glob("counterexamples/*.json")])
    ).read_text()
    report = scevsmt.replay(written(folder / "saved.json", damaged_json(text, random)))
    assert len(report.results) + len(report.errors) == 1
    scevsmt.render(report)


def fuzz_expressions(random, _folder):
    samples = ["{%n,+,(2 * %n)}<nuw><%loop>", "((zext i8 %n to i16) /u (1 umax (sext i8 %n to i16)))"]
    scevsmt.expand_expression(
        ROOT / "examples/stride.ll", damaged(random.choice(samples), random), at="%loop", timeout=2
    )


def fuzz_explanations(random, _folder):
    """`explain` reads a rule's text again, to take conditions away and to add them."""
    for text in outline(damaged(random.choice(rules()), random), "explanations")[:1]:
        read_rule(text)
        sketch = Sketch(text)
        for change in removals(sketch) + additions(sketch):
            with suppress(scevsmt.InputError):
                read_rule(sketch.text_of(sketch.changed([change])))


@cache
def saved_hunt(folder):
    written(folder / "opt", WRONG_OPT).chmod(0o755)
    target, saved, ledger = (
        Target(find_opt(folder / "opt"), None, (), 10),
        Folder(folder, {"seed": 0}),
        Ledger(),
    )
    hit = retried(target, 0, oversized.module(), Witness({}, {"%n": 3}, {}, {}, None))
    ledger.add_batch(Screened(hits=[hit] * 4))
    ledger.add_reduced(hit, hit)
    saved.write_state(ledger)
    return target, saved, hit, (folder / STATE).read_text()


def fuzz_hunt_state(random, folder):
    target, saved, hit, state = saved_hunt(folder)
    written(folder / STATE, damaged_json(state, random))
    ledger = saved.read(target, [])
    ledger.add_batch(Screened(hits=[hit]))
    for pending in list(ledger.pending):
        ledger.add_reduced(pending, pending)
    assert ledger.findings({}) and ledger.next_index >= 0
    saved.write_state(ledger)


# Each with about as many tries as take a second.
READERS = {
    fuzz_rules: 600,
    fuzz_notation: 3000,
    fuzz_ir: 600,
    fuzz_defines: 200,
    fuzz_layouts: 300,
    fuzz_logs: 60,
    fuzz_checks: 60,
    fuzz_counterexamples: 60,
    fuzz_expressions: 60,
    fuzz_explanations: 300,
    fuzz_hunt_state: 15,
}
