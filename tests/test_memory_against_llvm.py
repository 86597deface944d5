"""Addresses, loads and stores, against what the LLVM that llvmlite carries folds them to."""

import re
from itertools import product
from random import Random

import llvmlite.binding as llvm
import pytest

import scevsmt

LAYOUTS = [
    "",
    "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "e-p:32:32-f64:32:64-f80:32-n8:16:32",
    "E-p:32:32-i64:64-v128:64:128-a:0:32",
    "E-p:16:8-i16:8-i32:8-i64:8-a:8",
    "e-p:64:64:64:32-a:64",
]
SCALARS = ["i1", "i8", "i16", "i24", "i32", "i64", "i128", "ptr", "double", "x86_fp80", "<3 x i16>"]
INTEGERS = ["i8", "i16", "i24", "i32", "i64"]


def module(layout, declarations, code, results):
    keep = [f"call void @keep({kind} {name})" for kind, name in results]
    header = [f'target datalayout = "{layout}"', "declare void @keep(...) nounwind willreturn", *declarations]
    calls = [line.replace("void @", "void (...) @") for line in keep]
    return "\n".join([*header, "define void @f() {", *code, *calls, "ret void", "}"])


def folded(text):
    parsed = llvm.parse_assembly(text)
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    early = llvm.create_new_module_pass_manager()
    early.add_instruction_combine_pass()
    early.run(parsed, builder)
    builder.getModulePassManager().run(parsed, builder)
    words = {"true": "1", "false": "0"}
    return [
        int(words.get(word, word))
        for word in re.findall(r"call .*@keep\(\w+ (?:\w+ )?([-\w]+)\)", str(parsed))
    ]


def verdicts(text, claims):
    rule = "\n".join(["rule r", text, *[f"claim {claim}" for claim in claims]])
    report = scevsmt.check_text(rule, options=scevsmt.Options(jobs=1))
    assert not report.errors
    return [str(result.verdict) for result in report.results]


def assert_agrees(layout, declarations, code, results, is_provable):
    """The one run that there is has LLVM's values, and the prover finds them too."""
    text = module(layout, declarations, code, results)
    equal = [f"{name} == {value}" for (_, name), value in zip(results, folded(text), strict=True)]
    assert verdicts(text, [f"not ({' and '.join(equal)})"]) == ["refuted"], text
    if is_provable:
        assert verdicts(text, equal) == ["proved"] * len(equal), text


def random_type(random, depth, leaves):
    """A name, or a list of fields for a struct, or `(count, element)` for an array."""
    if not depth:
        return random.choice(leaves)
    if random.random() < 0.4:
        return random.randint(1, 3), random_type(random, depth - 1, leaves)
    fields = [random_type(random, random.randrange(depth), leaves) for _ in range(random.randint(1, 4))]
    return [random.random() < 0.25, *fields]


def spell(kind, random=None):
    """The type, or with `random` a constant of it."""
    if isinstance(kind, str):
        return f"{kind} {random.getrandbits(int(kind[1:]) - 1) * random.choice((1, -1))}" if random else kind
    if isinstance(kind, tuple):
        elements = f" [{', '.join(spell(kind[1], random) for _ in range(kind[0]))}]" if random else ""
        return f"[{kind[0]} x {spell(kind[1])}]{elements}"
    fields = "{ " + ", ".join(spell(field, random) for field in kind[1:]) + " }"
    return (f"{spell(kind)} " if random else "") + (f"<{fields}>" if kind[0] else fields)


def random_path(kind, random, index):
    """Indices down to a scalar, and its type."""
    path = []
    while not isinstance(kind, str):
        if isinstance(kind, tuple):
            step, kind = index(kind[0]), kind[1]
        else:
            field = random.randrange(len(kind) - 1)
            step, kind = f"i32 {field}", kind[field + 1]
        path.append(step)
    return path, kind


@pytest.mark.parametrize("layout", LAYOUTS)
def test_address_is_what_llvm_folds_it_to(layout):
    random, code, results = Random(layout), [], []

    def index(_):
        width = random.choice((1, 8, 16, 32, 64, 128))
        return f"i{width} {random.choice((0, 1, -1, random.getrandbits(width)))}"

    for i in range(40):
        kind = random_type(random, 3, SCALARS)
        indices = ", ".join([index(1), *random_path(kind, random, index)[0]])
        code += [
            f"%base{i} = inttoptr i16 {random.randrange(1 << 15)} to ptr",
            f"%p{i} = getelementptr {spell(kind)}, ptr %base{i}, {indices}",
            f"%r{i} = ptrtoint ptr %p{i} to i64",
        ]
        results.append(("i64", f"%r{i}"))
    if "64:32" in layout:
        # Only the address of a fat pointer is modelled, so both sides count from null.
        code = [
            re.sub(r"inttoptr i16 (\d+) to ptr", r"getelementptr i8, ptr null, i16 \1", line) for line in code
        ]
        code = [re.sub(r"ptrtoint (.*) to i64", r"ptrtoaddr \1 to i32", line) for line in code]
        results = [("i32", name) for _, name in results]
    assert_agrees(layout, [], code, results, is_provable=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_load_from_a_constant_is_what_llvm_folds_it_to(layout):
    random, constants, code, results = Random(layout), [], [], []
    for i in range(12):
        kind = random_type(random, 2, INTEGERS)
        path, leaf = random_path(kind, random, lambda count: f"i8 {random.randrange(count)}")
        offset = random.randrange(int(leaf[1:]) // 8)
        loaded = f"i{int(leaf[1:]) - 8 * offset}"
        constants.append(f"@c{i} = constant {spell(kind, random)}")
        code += [
            f"%field{i} = getelementptr {spell(kind)}, ptr @c{i}, i8 0, {', '.join(path)}",
            f"%p{i} = getelementptr i8, ptr %field{i}, i8 {offset}",
            f"%r{i} = load {loaded}, ptr %p{i}, align 1",
        ]
        results.append((loaded, f"%r{i}"))
    assert_agrees(layout, constants, code, results, is_provable=True)


@pytest.mark.parametrize(("layout", "seed"), list(product(("e-n128", "E-p:32:32-n128"), range(4))))
def test_loads_see_overlapping_stores_as_llvm_does(layout, seed):
    """The last load keeps the buffer in one piece, so that LLVM turns each access into shifts and masks."""
    random, results = Random(f"{layout} {seed}"), []
    code = [
        "%a = alloca i128",
        *[f"%p{i} = getelementptr inbounds i8, ptr %a, i8 {i}" for i in range(9)],
    ]
    code.append("call void @llvm.memset.p0.i32(ptr %a, i8 90, i32 16, i1 false)")
    for i in range(12):
        kind, size = random.choice(INTEGERS), random.randrange(9)
        target, source, place = (f"ptr %p{random.randrange(9)}" for _ in range(3))
        writes = [
            f"store {spell(kind, random)}, {target}, align 1",
            f"store {spell(kind, random)}, {target}, align 1",
            f"call void @llvm.memset.p0.i32({target}, i8 {i}, i32 {size}, i1 false)",
            # LLVM folds a copy within one object only if it can make one load and one store of it.
            f"call void @llvm.memmove.p0.p0.i32({target}, {source}, i32 {1 << size % 4}, i1 false)",
            f"call void @llvm.memcpy.p0.p0.i32(ptr %p8, ptr %p0, i32 {1 << size % 4}, i1 false)",
        ]
        code += [random.choice(writes), f"%r{i} = load {kind}, {place}, align 1"]
        results.append((kind, f"%r{i}"))
    code += ["%whole = load fp128, ptr %a, align 1", "call void @sink(fp128 %whole)"]
    assert_agrees(layout, ["declare void @sink(fp128)"], code, results, is_provable=False)


def offset_steps(sign, index_width):
    """The LangRef's arithmetic for `getelementptr [3 x i16]`, in plain instructions."""
    flag, lines = f"n{sign}w", []
    for name, size in (("i", 6), ("j", 2)):
        narrow = (
            f"trunc {flag} i{index_width} %{name} to i5"
            if index_width > 5
            else f"sext i{index_width} %{name} to i5"
        )
        lines += [f"%{sign}{name} = {narrow}", f"%{sign}{name}.bytes = mul {flag} i5 %{sign}{name}, {size}"]
    extend = "sext" if sign == "s" else "zext"
    lines.append(f"%{sign}j.sum = add {flag} i5 %{sign}i.bytes, %{sign}j.bytes")
    for name in (f"%{sign}i.bytes", f"%{sign}j.sum"):
        lines += [f"{name}.wide = {extend} i5 {name} to i8", f"{name}.end = add i8 %base, {name}.wide"]
        lines.append(f"{name}.ok = trunc nuw i8 {name}.end to i5")
    return lines


@pytest.mark.parametrize(
    ("flags", "index_width"), list(product(("nusw", "nuw", "nusw nuw", "inbounds"), (3, 6)))
)
def test_address_flags_make_poison_where_their_arithmetic_does(flags, index_width):
    signs = "s" * (flags != "nuw") + "u" * ("nuw" in flags)
    lines = [
        'target datalayout = "p:5:8"',
        f"define void @f(ptr noundef %p, i{index_width} noundef %i, i{index_width} noundef %j) {{",
        "%base = ptrtoint ptr %p to i8",
        *[line for sign in signs for line in offset_steps(sign, index_width)],
        f"%r = getelementptr {flags} [3 x i16], ptr %p, i{index_width} %i, i{index_width} %j",
        "ret void\n}",
    ]
    broken = " or ".join(f"poison(%{sign}{step}.ok)" for sign in signs for step in ("i.bytes", "j.sum"))
    if flags == "inbounds":
        claims = [f"{broken} implies poison(%r)", "%i == 0 and %j == 0 implies not poison(%r)"]
        claims += ["%p == 0 and %j != 0 implies poison(%r)", "%i != 0 implies %r != 0"]
    else:
        claims = [f"poison(%r) iff {broken}"]
    assert verdicts("\n".join(lines), claims) == ["proved"] * len(claims)
