"""What the LangRef says of calls, attributes and undefined behaviour, each as a verdict that turns on it."""

import pytest

import scevsmt

DECLARATIONS = """declare void @returns() willreturn nounwind
declare i8 @number() willreturn nounwind
declare ptr @pointer() willreturn nounwind
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = !{i8 1, i8 3, i8 5, i8 6}
!3 = !{}
!4 = !{i64 4}"""
GUARD = 'call void (i1, ...) @llvm.experimental.guard(i1 {}) [ "deopt"() ]'
MEMSET = "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 {})"
INVOKE = (
    "invoke void @callee() {} to label %on unwind label %pad\npad:\n%e = landingpad i8 cleanup\nret void\non:"
)


def verdicts(body, *claims):
    text = "\n".join(["rule r", body, *[f"claim {claim}" for claim in claims]])
    report = scevsmt.check_text(text, options=scevsmt.Options(jobs=1))
    assert not report.errors
    assert not any("internal error" in (result.reason or "") for result in report.results)
    return [str(result.verdict) for result in report.results]


def function(arguments, code, attributes="", layout=""):
    header = f"define void @f({arguments}) {attributes} personality ptr null {{"
    return "\n".join(
        [f'target datalayout = "{layout}"', DECLARATIONS, header, "entry:", code, "ret void", "}"]
    )


# No witness can stop in a volatile store, so where only that ends the run the claim stays open.
@pytest.mark.parametrize(
    ("code", "attributes", "verdict"),
    [
        ("", "", "proved"),
        ("call void @callee()", "", "refuted"),
        ("call void @callee() willreturn", "", "refuted"),
        ("call void @callee() nounwind", "", "refuted"),
        ("call void @callee() nounwind", "mustprogress", "refuted"),
        ("call void @callee() willreturn nounwind", "", "proved"),
        ("call void @callee() mustprogress nounwind memory(read)", "", "proved"),
        ("call void @callee() mustprogress nounwind", "", "refuted"),
        ("call void @callee() nounwind", "willreturn", "proved"),
        ("call void @callee() willreturn", "nounwind", "proved"),
        ("call void @callee()", "willreturn", "refuted"),
        ("call void @callee() noreturn", "", "refuted"),
        ("call void @callee() noreturn", "willreturn nounwind", "vacuous"),
        ("call void @llvm.trap()", "", "refuted"),
        (GUARD.format("true"), "willreturn nounwind", "refuted"),
        ("%m = call i8 @llvm.umin.i8(i8 %x, i8 1)", "", "proved"),
        ("store i8 0, ptr %p", "", "proved"),
        ("%v = load volatile i8, ptr %p", "", "proved"),
        ("store volatile i8 0, ptr %p", "", "unknown"),
        ("store volatile i8 0, ptr %p", "willreturn", "proved"),
        (MEMSET.format("false"), "", "proved"),
        (MEMSET.format("true"), "", "unknown"),
        (INVOKE.format("willreturn"), "", "refuted"),
        (INVOKE.format("willreturn").replace("ret void", "unreachable"), "", "proved"),
        (INVOKE.format("nounwind").replace("ret void", "unreachable"), "", "refuted"),
        (INVOKE.format("willreturn noreturn"), "", "refuted"),
    ],
)
def test_later_undefined_behaviour_counts_only_if_the_run_cannot_end_first(code, attributes, verdict):
    body = function("i8 noundef %x, ptr noundef %p", f"{code}\n%q = udiv i8 1, %x", attributes)
    assert verdicts(body, "%x != 0") == [verdict]


def test_deoptimising_ends_even_a_function_that_must_return():
    code = 'call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]'
    assert verdicts(function("i8 %x", code, "willreturn nounwind"), "%x != 0") in (
        ["refuted"],
        ["unsupported"],
    )


@pytest.mark.parametrize("code", ["call void @callee() noreturn", GUARD.format("false")])
def test_nothing_runs_after_a_call_that_cannot_return(code):
    assert verdicts(function("i8 %x", f"{code}\n%r = add i8 %x, 1"), "%r == 0") == ["proved"]


def test_function_that_does_not_return_cannot_reach_its_ret():
    code = "%c = icmp eq i8 %x, 0\nbr i1 %c, label %out, label %spin\nspin:\nbr label %spin\nout:"
    assert verdicts(function("i8 %x", code, "noreturn"), "%x != 0", "%x != 1") == ["proved", "refuted"]


def stride_two(code, marking=""):
    """Its count is half of %n only if it cannot run for ever."""
    return f"""br label %loop
    loop:
      %i = phi i3 [ 0, %entry ], [ %next, %latch ]
      {code}
      br label %latch
    latch:
      %next = add i3 %i, 2
      %stay = icmp ne i3 %i, %n
      br i1 %stay, label %loop, label %exit{marking}
    exit:"""


@pytest.mark.parametrize(
    ("code", "progresses"),
    [
        ("", False),
        ("store i8 0, ptr %p", False),
        ("%v = load i8, ptr %p", False),
        (MEMSET.format("false"), False),
        ("call void @llvm.assume(i1 true)", False),
        ("call void @returns() memory(read)", False),
        ("call void @returns() readnone", False),
        ("call void @returns()", True),
        ("call void @returns() memory(inaccessiblemem: write)", True),
        ("%v = load atomic i8, ptr %p unordered, align 1", False),
        ("store volatile i8 0, ptr %p", True),
        ("%v = load volatile i8, ptr %p", True),
        ("%v = load atomic i8, ptr %p acquire, align 1", True),
        (MEMSET.format("true"), True),
    ],
)
def test_loop_that_must_progress_ends_unless_it_can(code, progresses):
    claim, arguments = "count(%loop) == (%n /u 2)", "i3 noundef %n, ptr noundef %p"
    verdict = "refuted" if progresses else "proved"
    assert verdicts(function(arguments, stride_two(code), "mustprogress"), claim) == [verdict]
    assert verdicts(function(arguments, stride_two(code, ", !llvm.loop !0")), claim) == [verdict]
    assert verdicts(function(arguments, stride_two(code), "willreturn"), claim) == ["proved"]
    assert verdicts(function(arguments, stride_two(code)), claim) == ["refuted"]


@pytest.mark.parametrize(
    ("inner", "outer", "code", "verdict"),
    [
        ("", ", !llvm.loop !0", "", "proved"),
        ("", ", !llvm.loop !0", "call void @returns()", "refuted"),
        (", !llvm.loop !0", "", "", "refuted"),
    ],
)
def test_hang_in_an_inner_loop_is_a_hang_in_the_outer_one(inner, outer, code, verdict):
    """`loop-deletion` removes the first nest."""
    spin = f"br label %inner\ninner:\n{code}\nbr i1 %c, label %inner, label %on{inner}\non:"
    body = function("i3 noundef %n, i1 noundef %c", stride_two(spin, outer) + "\n%q = udiv i3 1, %n")
    assert verdicts(body, "count(%loop) == (%n /u 2) and %n != 0") == [verdict]


def test_loop_must_progress_only_if_every_latch_says_so():
    body = function("i3 noundef %n, i1 noundef %c", stride_two("{}", ", !llvm.loop !0"))
    second = "%other = add i3 %i, 2\nbr i1 %c, label %loop, label %on{}\non:"
    body = body.replace("[ 0, %entry ]", "[ 0, %entry ], [ %other, %loop ]").replace("{}\n      br", "@@\nbr")
    for marking, verdict in (("", "refuted"), (", !llvm.loop !0", "proved")):
        assert verdicts(body.replace("@@", second.format(marking)), "%c == false") == [verdict]


@pytest.mark.parametrize(
    ("use", "is_undefined"),
    [
        ("br i1 %c, label %on, label %on\non:", True),
        ("switch i8 %v, label %on []\non:", True),
        ("%q = udiv i8 1, %odd", True),
        ("%q = udiv i8 %v, 3", False),
        ("%q = sdiv i8 %v, -1", True),
        ("%q = srem i8 %v, 3", False),
        ("%l = load i8, ptr %a", True),
        ("store i8 0, ptr %a", True),
        ("store i8 %v, ptr %p", False),
        ("call void @llvm.assume(i1 %c)", True),
        ('call void @llvm.assume(i1 true) [ "noundef"(i8 %v) ]', True),
        (GUARD.format("%c"), True),
        (GUARD.format("true, i8 %v"), False),
        ("call void @callee(i8 noundef %v)", True),
        ("call void @callee(i8 0, ptr dereferenceable(1) %a)", True),
        ("call void @callee(ptr dereferenceable_or_null(1) %a)", True),
        ("call void @callee(i8 %v, i8 noundef 0)", False),
        ("call void @callee(ptr nonnull %a)", False),
        ("call void %a()", True),
        ("%s = select i1 %c, i8 1, i8 2", False),
        ("%z = freeze i8 %v\ncall void @callee(i8 noundef %z)", False),
        ("%z = call noundef i8 @llvm.umin.i8(i8 %v, i8 0)", True),
        ("%z = select i1 true, i8 0, i8 %v\ncall void @callee(i8 noundef %z)", False),
    ],
)
def test_where_poison_is_undefined_behaviour(use, is_undefined):
    code = "%v = add nuw i8 %x, 1\n%c = icmp ule i8 %v, -1\n%odd = or i8 %v, 1\n"
    code += f"%a = getelementptr i8, ptr %p, i8 %v\n{use}"
    body = function("i8 noundef %x, ptr noundef %p", code)
    assert verdicts(body, "(%x + 1)<nuw>") == ["proved" if is_undefined else "refuted"]


@pytest.mark.parametrize(("attribute", "verdict"), [("noundef", "proved"), ("", "refuted")])
def test_returning_poison(attribute, verdict):
    body = f"define {attribute} i8 @f(i8 noundef %x) {{\n%v = add nuw i8 %x, 1\nret i8 %v\n}}"
    assert verdicts(body, "(%x + 1)<nuw>") == [verdict]


@pytest.mark.parametrize(
    ("promised", "allowed"),
    [
        ("i8 range(i8 2, 5)", "%v in [2,5)"),
        ("i8 range(i8 -2, 1)", "%v >=u 254 or %v == 0"),
        ("i8 range(i8 5, 2)", "%v >=u 5 or %v <u 2"),
        ("ptr nonnull", "%v != 0"),
        ("ptr align 2", "2 divides %v"),
        ("ptr align 1", "%v == %v"),
    ],
)
def test_broken_promise_is_poison_and_with_noundef_undefined(promised, allowed):
    kind = promised.split()[0]
    code = f"%r = call {kind} @same({promised} returned %v) willreturn nounwind"
    body = function(f"{kind} noundef %v", code, layout="p:8:8")
    assert verdicts(body, f"poison(%r) iff not ({allowed})", "%r == %v") == ["proved"] * 2
    body = function(f"{kind} noundef %v", f"call void @callee({promised} noundef %v)", layout="p:8:8")
    assert verdicts(body, allowed, f"not ({allowed})") == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("arguments", "code", "attributes", "values"),
    [
        ("ptr dereferenceable(4) %r", "", "", (1, 251)),
        ("ptr dereferenceable(4) %r", "", "null_pointer_is_valid", (0, 251)),
        ("ptr addrspace(1) dereferenceable(4) %r", "", "", (0, 251)),
        ("ptr dereferenceable_or_null(4) %r", "", "", (0, 251)),
        ("ptr nonnull align 4 %r", "", "", (4, 252)),
        ("ptr sret(i32) %r", "", "", (4, 248)),
        ("", "%r = call dereferenceable(2) ptr @pointer()", "", (1, 253)),
        ("", "%r = call range(i8 3, 9) i8 @number()", "", (3, 8)),
        ("", "%r = call i8 @number(), !range !2", "", (1, 5)),
        ("ptr %p", "%r = load i8, ptr %p, !range !2", "", (1, 5)),
        ("ptr %p", "%r = load ptr, ptr %p, !nonnull !3, !align !4", "", (4, 252)),
        ("", "%r = alloca i16, align 2", "", (2, 252)),
        ("", "%r = call i8 @llvm.vscale.i8()", "vscale_range(2,16)", (2, 16)),
        ("", "%r = call i8 @llvm.vscale.i8()", "", (1, 255)),
    ],
)
def test_least_and_greatest_value_that_a_promise_allows(arguments, code, attributes, values):
    (low, high), body = values, function(arguments, code, attributes, "p:8:8-p1:8:8")
    within = f"%r >=u {low} and %r <=u {high}"
    assert verdicts(body, within, f"%r != {low}", f"%r != {high}") == ["proved", "refuted", "refuted"]


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("%r = call i8 @number()", "poison-only"),
        ("%r = call noundef i8 @number()", "proved"),
        ("%r = load i8, ptr %p", "poison-only"),
        ("%r = load i8, ptr %p, !noundef !3", "proved"),
        ("%r = freeze i8 poison", "proved"),
        ("%r = alloca i8", "proved"),
        ("%r = add i8 poison, 0", "refuted"),
    ],
)
def test_what_may_be_poison(code, verdict):
    assert verdicts(function("ptr noundef %p", code), "not poison(%r)") == [verdict]


def test_vscale_is_a_power_of_two_only_with_a_range():
    code = "%r = call i8 @llvm.vscale.i8()"
    assert verdicts(function("", code, "vscale_range(1,16)"), "pow2(%r)") == ["proved"]
    assert verdicts(function("", code), "pow2(%r)", "not poison(%r)") == ["refuted", "refuted"]


def test_promise_of_an_invoke_holds_only_where_it_returns():
    code = INVOKE.format("").replace("invoke void", "%r = invoke noundef range(i8 0, 0) i8")
    body = function(
        "i8 %x",
        code.replace("@callee", "@number_or_throw").replace("ret void", "%y = add i8 %x, 1\nret void"),
    )
    assert verdicts(body, "%y == 0", "%r == 7") == ["refuted", "proved"]


def test_inbounds_holds_at_every_index_and_not_only_at_the_end():
    code = "%a = alloca [4 x i8]\n%r = getelementptr inbounds [4 x i8], ptr %a, i64 {}, i64 {}"
    assert verdicts(function("", code.format(1, -3)), "%r != %a + 1") == ["refuted"]
    assert verdicts(function("", code.format(2, -7)), "%r != %a + 1") != ["refuted"]


@pytest.mark.parametrize(("attributes", "verdict"), [("", "proved"), ("null_pointer_is_valid", "refuted")])
def test_null_is_not_dereferenceable(attributes, verdict):
    body = function("ptr noundef %p", "call void @callee(ptr dereferenceable(4) %p)", attributes)
    assert verdicts(body, "%p != 0") == [verdict]


def test_broken_promise_poisons_both_fields_of_an_overflow_intrinsic():
    code = "%pair = call {i8, i1} @llvm.uadd.with.overflow.i8(i8 range(i8 0, 4) %x, i8 0)\n"
    code += "%sum = extractvalue {i8, i1} %pair, 0\n%carry = extractvalue {i8, i1} %pair, 1"
    claims = [f"poison({field}) iff %x >=u 4" for field in ("%sum", "%carry")]
    assert verdicts(function("i8 noundef %x", code), *claims) == ["proved"] * 2


@pytest.mark.parametrize(
    ("definition", "alignment"),
    [
        ("global i64 0", 8),
        ("global i64 0, align 2", 2),
        ("weak global i64 0", 4),
        ("external global i64", 4),
        ("global { i8 } zeroinitializer", 8),
        ("global [16 x i8] zeroinitializer", 1),
        ("global [17 x i8] zeroinitializer", 16),
    ],
)
def test_alignment_of_a_global(definition, alignment):
    body = function("", "%r = ptrtoint ptr @g to i64") + f"\n@g = {definition}"
    assert verdicts(body, f"{alignment} divides %r", f"{2 * alignment} divides %r") == ["proved", "refuted"]


@pytest.mark.parametrize(("space", "verdict"), [("", "proved"), ("addrspace(3)", "refuted")])
def test_global_may_be_at_zero_outside_the_default_address_space(space, verdict):
    code = f"%r = ptrtoint ptr {space} @g to i64"
    assert verdicts(function("", code) + f"\n@g = {space} global i32 0", "%r != 0") == [verdict]


@pytest.mark.parametrize(
    ("code", "claim"),
    [
        ("%r = call i8 @llvm.expect.i8(i8 %x, i8 1)", "%r == %x"),
        ("%r = call i8 @llvm.loop.decrement.reg.i8(i8 %x, i8 3)", "%r == %x - 3"),
        ("%r = call ptr @llvm.ptrmask.p0.i8(ptr %p, i8 %x)", "%r == %p & %x"),
        ("%r = call i8 @same(i8 0, i8 returned %x) willreturn nounwind", "%r == %x"),
        ("%r = freeze i8 %x", "%r == %x"),
        ("%r = getelementptr <vscale x 2 x i16>, ptr %p, i8 %x", "%r == %p + 4 * vscale * %x"),
        ("%r = getelementptr nuw i8, ptr %p, i8 1", "poison(%r) iff %p == 255"),
        ("%r = getelementptr nusw i8, ptr %p, i8 -1", "poison(%r) iff %p == 0"),
        ("%r = getelementptr inbounds i8, ptr %p, i8 0", "not poison(%r)"),
        ("%r = call i2 @llvm.vscale.i2()", "poison(%r) iff i8 4 <=u vscale"),
    ],
)
def test_value_that_the_folder_cannot_give(code, claim):
    body = function("i8 noundef %x, ptr noundef %p", code, "vscale_range(1,8)", "p:8:8")
    assert verdicts(body, claim, "%r == poison") == ["proved", "poison-only"]


def test_field_of_an_ordinary_aggregate_is_not_known():
    code = "%pair = call {i8, i1} @pair(i8 1, i8 2)\n%r = extractvalue {i8, i1} %pair, 0"
    assert verdicts(function("", code), "%r == 3") in (["unknown"], ["unsupported"])


@pytest.mark.parametrize(
    "code", ['call void @llvm.assume(i1 true) [ "noundef"(i8 %x) ]', GUARD.format("true, i8 %x")]
)
def test_only_the_first_operand_is_the_condition(code):
    assert verdicts(function("i8 noundef %x", f"{code}\n%r = add i8 %x, 0"), "%r != 0") == ["refuted"]


def test_switch_on_poison_and_on_each_case():
    code = "switch i8 %x, label %other [ i8 1, label %one i8 2, label %few i8 3, label %few ]\n"
    body = function("i8 %x", code + "one:\nret void\nfew:\nret void\nother:")
    true = ["not poison(%x)", "at %one: %x == 1", "at %few: %x in [2,4)", "at %other: %x in [4,1)"]
    false = ["at %few: %x == 2", "at %few: %x == 3", "at %other: %x != 0"]
    assert verdicts(body, *true, *false) == ["proved"] * 4 + ["refuted"] * 3


def test_indirect_branch_may_take_any_of_its_labels():
    labels = ["a", "b", "c"]
    code = f"indirectbr ptr %p, [{', '.join(f'label %{each}' for each in labels)}]\n"
    body = function("ptr %p, i8 %x", code + "a:\nret void\nb:\nret void\nc:")
    assert "proved" not in verdicts(body, *[f"at %{each}: %x == 0" for each in labels])


def test_exit_test_with_no_value_is_undefined_behaviour():
    body = "forall %x : i3\nloop %L\nexit %done when (4 /u %x) != 1"
    assert verdicts(body, "%x != 0", "%x != 1", "%x != 3") == ["proved", "refuted", "refuted"]
