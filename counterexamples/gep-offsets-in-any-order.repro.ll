; This function refutes the rule gep-offsets-in-any-order: (%i + %j + %k)<nsw>
; nusw is about the offsets in their own order, while <nsw> on a flat sum is about every order. LLVM
; is wrong by that meaning: release 22 prints this flag.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output gep-offsets-in-any-order.repro.ll
;
; With %p = 4294967296, %i = 9223372036854775807, %j = 9223372036854775808, %k = 1, it says <nsw> (it
; is 9223372036854775807 + -9223372036854775808 + 1 in i64); really wraps.
;
; lli cannot show this: the whole does not wrap; only some order or bracketing of its operands does.

define i8 @f(ptr %p, i64 %i, i64 %j, i64 %k) {
  %q = getelementptr nusw [1 x [1 x i8]], ptr %p, i64 %i, i64 %j, i64 %k
  %value = load i8, ptr %q
  ret i8 %value
}
