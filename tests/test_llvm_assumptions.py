"""What the readers take for granted of LLVM, llvmlite and `opt`."""

import subprocess

import oversized
import pytest

import scevsmt
from scevsmt.ir.module import Module
from scevsmt.ir.reader import read_function
from scevsmt.llvm.filecheck import checked_runs
from scevsmt.llvm.modules import inferred_layout
from scevsmt.llvm.opt import SCEV_PRINTER, find_opt
from scevsmt.source import split_lines

HERE = scevsmt.Options(jobs=1)
ADDRESSES = """target datalayout = "LAYOUT"
@wide = global i64 0
@pair = global <{ i8, i8 }> zeroinitializer
@long = global [17 x i8] zeroinitializer
@weak = weak global [17 x i16] zeroinitializer
@pointer = global ptr null
declare void @g() align 16
define void @f() {
entry:
""" + "".join(
    f"  %{name} = ptrtoint ptr @{name} to i64\n" for name in ("wide", "pair", "long", "weak", "pointer", "g")
)


@pytest.mark.parametrize("layout", ["e", "e-Fn32-a:0:32-i64:64", "E-Fi16-p:64:32:128"])
def test_addresses_are_exactly_as_aligned_as_llvm_takes_them_to_be(layout, llvm_tool):
    text = ADDRESSES.replace("LAYOUT", layout) + "  ret void\n}\n"
    log = find_opt(llvm_tool("opt", 22)).run(text, SCEV_PRINTER, [], 60, "").log
    # The signed range ends just past the last multiple of the alignment.
    ends = [line.rpartition(",")[2] for line in log.splitlines() if "-->" in line]
    theirs = [(1 << 63) + 1 - int(end.strip(")")) if end.endswith(")") else 1 for end in ends]
    function = read_function(Module(split_lines(text, "")), "@f")
    assert [each.promises.align for each in function.instructions() if each.op == "global"] == theirs


def test_a_triple_gives_its_layout_and_one_that_aborts_llvm_gives_none():
    assert "p:32:32" in inferred_layout('target triple = "i686-linux-gnu"')
    assert inferred_layout('target triple = "x86_64-unknown-linux-xcoff"') is None
    assert inferred_layout('target triple = "no-such-target"') is None


def test_an_option_of_a_run_line_may_have_its_value_apart():
    line = "; RUN: opt -mtriple i686 -passes 'indvars,print<scalar-evolution>' | FileCheck %s"
    (run,) = checked_runs(split_lines(line, ""))
    assert (run.triple, run.earlier) == ("i686", "indvars")


@pytest.mark.parametrize("odd", ["\0", "\ud800"], ids=["nul", "surrogate"])
def test_text_that_llvmlite_cannot_take_is_refused(odd):
    text = oversized.defining(oversized.module(f'!0 = !{{!"{odd}"}}'))
    assert "invalid IR" in scevsmt.check_text(text, options=HERE).errors[0].cause


def test_bitcode_with_broken_debug_information_is_read_without_it(llvm_tool, tmp_path):
    debug = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n!llvm.dbg.cu = !{!0}'
    command = [llvm_tool("llvm-as", 22), "-disable-verify", "-o", tmp_path / "in.bc"]
    subprocess.run(command, input=oversized.module(debug), text=True, check=True, capture_output=True)
    assert len(scevsmt.loops(tmp_path / "in.bc")[0].loops) == 1
