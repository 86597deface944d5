"""Changes that a careless proof of refinement would accept, and some that a careless witness would blame.

`<<old|new>>` is what changes, and `;` ends a line. The wide argument keeps every input from being run.
"""

import re

import pytest
from brute_force.product import verdict_on_change

DECLARATIONS = """declare void @call(i8)
declare void @ponder() memory(none)
!0 = !{}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}"""
ARGUMENTS = "i8 %a, i8 %b, i1 %c, ptr %p, ptr %q, ptr dereferenceable(8) %whole, <1 x i8> %v, i64 %wide"
TWO_WAYS = "label %t, label %u; t:; ret i8 0; u:; ret i8 1"
BY_TWO = "br label %l; l:; %i = phi i8 [ 0, %entry ], [ %n, %l ]; %n = add i8 %i, 2; %s = icmp ne i8 %i, %a"
PREHEADER = (
    "br i1 %c, label <<%l|%new>>, label %e; <<|new:>>; <<|br label %l>>; l:"
    "; %x = phi i8 [ {}, <<%entry|%new>> ], [ %a, %l ]; call void @call(i8 %x); br label %l; e:; ret i8 0"
)
WRONG = {
    "a division of one bit": "<<|%x = sdiv i1 %c, true>>; ret i8 0",
    "a remainder of poison": "<<|%x = srem i1 poison, true>>; ret i8 0",
    "a division of vectors": "<<|%x = udiv <1 x i8> %v, %v>>; ret i8 0",
    "undef used twice": "<<ret i8 0|%x = and i8 undef, 1; %y = sub i8 %x, %x; ret i8 %y>>",
    "undef no longer frozen": "%x = add i8 undef, 0; <<%z = freeze i8 %x"
    "; %y = sub i8 %z, %z|%y = sub i8 %x, %x>>; ret i8 %y",
    "a branch on undef": "%x = icmp eq i8 undef, 0; <<%z = freeze i1 %x; br i1 %z|br i1 %x>>, " + TWO_WAYS,
    "a division by what comes from undef": "%x = or i8 undef, 1; <<|%y = udiv i8 1, %x>>; ret i8 <<0|1>>",
    "a branch on poison": "<<|br i1 poison, label %t, label %t; t:>>; ret i8 0",
    "a vector frozen in each iteration": "<<%z = freeze <1 x i8> %v; br label %l; l:|br label %l; l:"
    "; %z = freeze <1 x i8> %v>>"
    "; %e = extractelement <1 x i8> %z, i32 0; call void @call(i8 %e); br label %l",
    "noundef on a load": "%x = load i8, ptr %p, align 1<<|, !noundef !0>>; ret i8 0",
    "more alignment": "%x = load i8, ptr %p, align <<1|8>>; ret i8 %x",
    "noundef on an intrinsic": "%x = call <<|noundef>> i8 @llvm.umin.i8(i8 %a, i8 1); ret i8 0",
    "noreturn on an intrinsic": "%x = call i8 @llvm.umin.i8(i8 %a, i8 1) <<|noreturn>>; ret i8 0",
    "a load above a call": "<<call void @ponder()|>>; %x = load i8, ptr %p, align 1"
    "; <<|call void @ponder()>>; ret i8 %x",
    "a division above a call": "<<call void @call(i8 0)|>>; %x = udiv i8 1, %a"
    "; <<|call void @call(i8 0)>>; ret i8 %x",
    "an assumption above a call": "<<call void @ponder()|>>; call void @llvm.assume(i1 %c)"
    "; <<|call void @ponder()>>; ret i8 0",
    "a new assumption": '<<|call void @llvm.assume(i1 true) [ "noundef"(i8 %a) ]>>; ret i8 0',
    "a new indirect call": "<<|%x = call i8 %p() willreturn nounwind memory(none)>>; ret i8 0",
    "inbounds added": "%x = getelementptr <<nusw|inbounds>> i8, ptr %p, i8 %a"
    "; %y = ptrtoint ptr %x to i8; ret i8 %y",
    "another stride": "%x = getelementptr <<i8|i16>>, ptr %p, i8 %a; store i8 0, ptr %x, align 1; ret i8 0",
    "an equal pointer to another object": "%x = icmp eq ptr %p, %q; br i1 %x, label %t, label %u; t:"
    "; store i8 0, ptr <<%p|%q>>, align 1; ret i8 0; u:; ret i8 1",
    "a pointer in place of its round trip": "%x = ptrtoint ptr %p to i64; %y = inttoptr i64 %x to ptr"
    "; store i8 0, ptr <<%y|%p>>, align 1; ret i8 0",
    "another float": "%x = fadd float 1.0, <<2.0|3.0>>; %y = fptosi float %x to i8; ret i8 %y",
    "another case": "switch i8 %a, label %t [ i8 <<1|2>>, label %u ]; t:; ret i8 0; u:; ret i8 1",
    "two allocas made one": "%x = alloca i8, align 1; %y = alloca i8, align 1; store i8 1, ptr %x, align 1"
    "; store i8 2, ptr <<%y|%x>>, align 1; %z = load i8, ptr %x, align 1; ret i8 %z",
    "an endless loop skipped": BY_TWO + "; br i1 <<%s|false>>, label %l, label %e; e:; ret i8 0",
    "an endless loop marked": BY_TWO + "; br i1 %s, label %l, label %e<<|, !llvm.loop !1>>; e:; ret i8 0",
    "a loop skipped whose counter is used": BY_TWO
    + "; br i1 <<%s|false>>, label %l, label %e, !llvm.loop !1; e:; ret i8 %i",
    "a loop skipped that stores": BY_TWO + "; store i8 %i, ptr %p, align 1"
    "; br i1 <<%s|false>>, label %l, label %e, !llvm.loop !1; e:; ret i8 0",
    "a start made undef": PREHEADER.format("<<%b|undef>>"),
    "a start of undef made poison": PREHEADER.format("<<undef|poison>>"),
    "a value merged into undef": "br i1 %c, label %t, label %u; t:; br label <<%l|%new>>"
    "; u:; br label <<%l|%new>>; <<|new:>>; <<|br label %l>>"
    "; l:; %x = phi i8 <<[ undef, %t ], [ %a, %u ]|[ undef, %new ]>>; ret i8 %x",
}
HARMLESS = {
    "a loop skipped that must end": BY_TWO
    + "; br i1 <<%s|false>>, label %l, label %e, !llvm.loop !1; e:; ret i8 0",
    "a safe load made sooner": "<<|%x = load i8, ptr %whole, align 1>>; br i1 %c, label %t, label %u; t:"
    "; <<%x = load i8, ptr %whole, align 1|>>; ret i8 %x; u:; ret i8 0",
    "a store that nothing sees": "<<store i8 1, ptr %p, align 1|>>; call void @ponder() nounwind"
    "; store i8 2, ptr %p, align 1; ret i8 0",
    "a store as a memset": "<<store i8 0, ptr %p, align 1"
    "|call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)>>; ret i8 0",
    "a store of what was there": "%x = load i3, ptr %p, align 1; <<store i3 %x, ptr %p, align 1|>>; ret i8 0",
    "an argument is no alloca": "%x = alloca i8, align 1; store i8 1, ptr %x, align 1"
    "; store i8 2, ptr %p, align 1"
    "; %y = load i8, ptr %x, align 1; ret i8 <<%y|1>>",
}


def verdict(change, layout=""):
    versions = []
    for side in (1, 2):
        lines = filter(None, map(str.strip, re.sub(r"<<(.*?)\|(.*?)>>", rf"\{side}", change).split(";")))
        body = [line if line.endswith(":") else f"  {line}" for line in lines]
        header = [f'target datalayout = "{layout}"', DECLARATIONS, f"define i8 @f({ARGUMENTS}) {{", "entry:"]
        versions.append("\n".join([*header, *body, "}", ""]))
    return verdict_on_change(*versions)


@pytest.mark.parametrize("name", WRONG)
def test_wrong_change_is_not_proved(name):
    assert verdict(WRONG[name]) in ("refuted", "poison-only", "unknown", "unsupported")


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_change_is_not_refuted(name):
    """Narrow pointers make it likely that a witness puts two of them together."""
    assert verdict(HARMLESS[name], "p:6:8") in ("proved", "unknown")


def test_no_change_is_proved():
    """So the traps are not caught by something in the arguments or declarations that they share."""
    for change in list(WRONG.values())[::3]:
        assert verdict(re.sub(r"<<(.*?)\|.*?>>", r"\1", change)) == "proved", change


def test_a_preheader_for_a_phi_that_starts_undefined_is_proved():
    assert verdict(PREHEADER.format("undef")) == "proved"


def test_a_new_edge_to_a_phi_of_undef_is_refuted():
    change = (
        "br label %l; l:; %x = phi i8 [ undef, %entry ], [ undef, %t ]<<|, [ 2, %u ]>>; call void @call(i8 0)"
        "; br i1 %c, label %u, label %t; u:; br label <<%e|%l>>"
        "; t:; %z = icmp eq i8 %a, 0; br i1 %z, label %l, label %e; e:; ret i8 0"
    )
    assert verdict(change) == "refuted"
