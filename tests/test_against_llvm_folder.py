"""The meaning of each instruction and intrinsic, against the LLVM that llvmlite carries.

LLVM folds an instruction of constants to its value. It ignores most flags there, so poison is taken
from LLVM's own overflow intrinsics and inverse operations, as the LangRef defines it.
"""

import re
from itertools import product

import llvmlite.binding as llvm
import pytest

from scevsmt.interpret.machine import Ending, run
from scevsmt.interpret.program import Program
from scevsmt.results import Witness
from scevsmt.rules.outline import outline
from scevsmt.rules.rule import read_rule

PREDICATES = ["eq", "ne", *map("".join, product("us", ("lt", "le", "gt", "ge")))]
PLAIN = ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"]
PAIRED = ["umin", "umax", "smin", "smax", *[f"{s}{op}.sat" for s in "us" for op in ("add", "sub")]]
SELECT = "%c = icmp ult iN %a, 3\n%r = select i1 %c, iN %b, iN 1"


def intrinsic(name, arguments, result="iN", suffix="iN"):
    return f"%r = call {result} @llvm.{name}.{suffix}({arguments})"


def with_overflow(name, field, result="%r"):
    call = f"%pair = call {{iN, i1}} @llvm.{name}.with.overflow.iN(iN %a, iN %b)"
    return f"{call}\n{result} = extractvalue {{iN, i1}} %pair, {field}"


def undone(op, inverse):
    return f"%there = {op} iN %a, %b\n%back = {inverse} iN %there, %b\n%broken = icmp ne iN %back, %a"


def round_trip(extension):
    return f"%low = trunc iN %a to i2\n%back = {extension} i2 %low to iN\n%broken = icmp ne iN %back, %a"


def negative(value):
    return f"%sign = {value}\n%broken = icmp slt iN %sign, 0"


# Each case: the code, the type of its %r, and code whose %broken says that a flag makes it poison.
CASES = [
    *[(f"%r = {op} iN %a, %b", "iN", None) for op in PLAIN],
    *[(f"%r = icmp {predicate} iN %a, %b", "i1", None) for predicate in PREDICATES],
    *[(intrinsic(name, "iN %a, iN %b"), "iN", None) for name in PAIRED],
    *[(intrinsic(name, "iN %a, iN %b", "i2", "i2.iN"), "i2", None) for name in ("scmp", "ucmp")],
    *[(intrinsic(name, "iN %a"), "iN", None) for name in ("ctpop", "bitreverse", "bswap")],
    *[(intrinsic(name, "iN %a, iN 5, iN %b"), "iN", None) for name in ("fshl", "fshr")],
    *[
        (intrinsic(name, f"iN %a, i1 {strict}"), "iN", None)
        for name, strict in product(("abs", "ctlz", "cttz"), ("false", "true"))
    ],
    *[
        (with_overflow(sign + op, field), ("iN", "i1")[field], None)
        for sign, op, field in product("us", PLAIN[:3], (0, 1))
    ],
    *[(f"%r = {op} iN %a to i70", "i70", None) for op in ("zext", "sext")],
    ("%r = trunc iN %a to i2", "i2", None),
    (SELECT, "iN", None),
    *[
        (f"%r = {op} n{sign}w iN %a, %b", "iN", with_overflow(sign + op, 1, "%broken"))
        for sign, op in product("us", PLAIN[:3])
    ],
    ("%r = shl nuw iN %a, %b", "iN", undone("shl", "lshr")),
    ("%r = shl nsw iN %a, %b", "iN", undone("shl", "ashr")),
    *[(f"%r = {op} exact iN %a, %b", "iN", undone(op, "shl")) for op in ("lshr", "ashr")],
    *[(f"%r = {op} exact iN %a, %b", "iN", undone(op, "mul")) for op in ("udiv", "sdiv")],
    ("%r = or disjoint iN %a, %b", "iN", "%both = and iN %a, %b\n%broken = icmp ne iN %both, 0"),
    ("%r = icmp samesign ult iN %a, %b", "i1", negative("xor iN %a, %b")),
    ("%r = zext nneg iN %a to i70", "i70", negative("add iN %a, 0")),
    ("%r = trunc nuw iN %a to i2", "i2", round_trip("zext")),
    ("%r = trunc nsw iN %a to i2", "i2", round_trip("sext")),
]


def folded(code, result, type_name, width, inputs):
    """What LLVM makes of the code at each input. `None` is poison."""
    lines = ["declare void @keep(...)", "define void @f() {"]
    for i, values in enumerate(inputs):
        spelled = {name: "poison" if value is None else str(value) for name, value in zip("ab", values)}
        text = f"{code}\ncall void (...) @keep({type_name} {result})"
        lines.append(re.sub(r"%(\w+)", lambda m, i=i, known=spelled: known.get(m[1], f"{m[0]}.{i}"), text))
    module = llvm.parse_assembly("\n".join([*lines, "ret void", "}"]).replace("iN", f"i{width}"))
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_instruction_combine_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    words = {"true": 1, "false": 0, "poison": None}
    found = re.findall(r"@keep\(i(\d+) ([-\w]+)\)", str(module))
    assert len(found) == len(inputs)
    return [words[word] if word in words else int(word) % (1 << int(bits)) for bits, word in found]


def interpreted(code, type_name, width, inputs):
    """What our interpreter makes of it. LLVM folds undefined behaviour to poison, and so does this."""
    text = f"rule r\ndefine {type_name} @f(iN %a, iN %b) {{\n{code}\nret {type_name} %r\n}}\nclaim %a == %a"
    function = read_rule(outline(text.replace("iN", f"i{width}"), "case")[0]).problem.function
    program = Program(function, {}, [], [])
    for a, b in inputs:
        machine, slot = run(program, Witness({}, {"%a": a, "%b": b}), 10), program.slots["%r"]
        assert machine.ending in (Ending.RETURNED, Ending.UNDEFINED)
        yield None if machine.ending is Ending.UNDEFINED or machine.poison[slot] else machine.bits[slot]


@pytest.mark.parametrize(("code", "type_name", "broken"), CASES, ids=range(len(CASES)))
def test_instruction_means_what_llvm_folds_it_to(code, type_name, broken):
    corners = [0, 1, 63, 64, 2**63 - 1, 2**63, 2**64 - 1, 0x0123456789ABCDEF]
    for width, values in [(3, range(8)), (64, corners)]["bswap" in code :]:
        inputs = list(product(values, repeat=2))
        expected = folded(code, "%r", type_name, width, inputs)
        if broken:
            is_poison = folded(broken, "%broken", "i1", width, inputs)
            expected = [value if bad == 0 else None for value, bad in zip(expected, is_poison)]
        actual = interpreted(code, type_name, width, inputs)
        assert dict(zip(inputs, actual)) == dict(zip(inputs, expected)), f"{code} at i{width}"


@pytest.mark.parametrize("code", [SELECT, *[f"%r = {op} iN %a, %b" for op in PLAIN]])
def test_poison_spreads_as_llvm_folds_it(code):
    inputs = [(None, 1), (1, None), (5, None), (None, None)]
    assert list(interpreted(code, "iN", 3, inputs)) == folded(code, "%r", "iN", 3, inputs)


@pytest.mark.parametrize(("sign", "inverse"), [("u", "lshr"), ("s", "ashr")])
def test_saturating_shift_is_its_expansion(sign, inverse):
    """LLVM does not fold these two, so it folds the instructions that they stand for."""
    limit = "%sign = ashr iN %a, 2\n%limit = xor iN %sign, 3" if sign == "s" else "%limit = or iN %a, -1"
    expansion = f"{undone('shl', inverse)}\n{limit}\n%r = select i1 %broken, iN %limit, iN %there"
    inputs = list(product(range(8), repeat=2))
    actual = interpreted(intrinsic(f"{sign}shl.sat", "iN %a, iN %b"), "iN", 3, inputs)
    assert list(actual) == folded(expansion, "%r", "iN", 3, inputs)
