; This function refutes the rule gep-index-is-unsigned: %q == (%p + (4 * (zext i32 %i to i64)))
; A narrow index is never zero-extended.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output gep-index-is-unsigned.repro.ll
;
; With %p = 4294967296, %i = 2147483648, it says 12884901888; really 18446744069414584320.
;
; To see both values:
;   lli gep-index-is-unsigned.repro.ll

define available_externally ptr @f(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  ret ptr %q
}

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal ptr @run.copy(ptr %p, i32 %i) noinline optnone {
  %q = getelementptr i32, ptr %p, i32 %i
  %zext = zext i32 %i to i64
  %mul = mul i64 %zext, 4
  %pointer = getelementptr i8, ptr %p, i64 %mul
  %address = ptrtoint ptr %pointer to i64
  %address1 = ptrtoint ptr %q to i64
  call void @run.observe(i64 0, i64 %address, i64 %address1)
  ret ptr %q
}

define i32 @main() {
  call ptr @run.copy(ptr inttoptr (i64 4294967296 to ptr), i32 -2147483648)
  call void @run.report(i1 false)
  unreachable
}

@run.entries = internal global i64 0

; Count the times that the loop is entered.
define internal void @run.header(i64 %k) {
  %first = icmp eq i64 %k, 0
  %step = zext i1 %first to i64
  %old = load i64, i64* @run.entries
  %new = add i64 %old, %step
  store i64 %new, i64* @run.entries
  ret void
}

; The witness fails the claim in entry number 0.
define internal void @run.observe(i64 %k, i64 %claimed, i64 %real) {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, 0
  br i1 %chosen, label %note, label %done
note:
  store i64 %claimed, i64* @run.claimed
  store i64 %real, i64* @run.real
  %enough = icmp eq i64 %k, 0
  br i1 %enough, label %report, label %done
report:
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}

define internal void @run.text(i8* %text) {
entry:
  %byte = load i8, i8* %text
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %done, label %more
more:
  %character = zext i8 %byte to i32
  call i32 @putchar(i32 %character)
  %rest = getelementptr i8, i8* %text, i64 1
  call void @run.text(i8* %rest)
  br label %done
done:
  ret void
}

define internal void @run.number(i64 %value, i1 %signed) {
entry:
  %below = icmp slt i64 %value, 0
  %negative = and i1 %signed, %below
  br i1 %negative, label %minus, label %digits
minus:
  call i32 @putchar(i32 45)
  %magnitude = sub i64 0, %value
  call void @run.number(i64 %magnitude, i1 false)
  ret void
digits:
  %tens = udiv i64 %value, 10
  %short = icmp eq i64 %tens, 0
  br i1 %short, label %last, label %leading
leading:
  call void @run.number(i64 %tens, i1 false)
  br label %last
last:
  %units = urem i64 %value, 10
  %digit = trunc i64 %units to i32
  %character = add i32 %digit, 48
  call i32 @putchar(i32 %character)
  ret void
}

@run.claimed = internal global i64 0
@run.real = internal global i64 0

; Print the two values that were last noted, and end the program.
define internal void @run.report(i1 %cut_short) {
  %claimed = load i64, i64* @run.claimed
  %real = load i64, i64* @run.real
  call void @run.text(i8* bitcast ([10 x i8]* @run.text.claimed to i8*))
  call void @run.number(i64 %claimed, i1 false)
  %label = select i1 %cut_short, i8* bitcast ([17 x i8]* @run.text.at_least to i8*), i8* bitcast ([8 x i8]* @run.text.real to i8*)
  call void @run.text(i8* %label)
  call void @run.number(i64 %real, i1 false)
  call i32 @putchar(i32 10)
  call void @exit(i32 0)
  unreachable
}

@run.text.claimed = internal constant [10 x i8] c"claimed: \00"
@run.text.real = internal constant [8 x i8] c"\0Areal: \00"
@run.text.at_least = internal constant [17 x i8] c"\0Areal: at least \00"

declare i32 @putchar(i32)
declare void @exit(i32)
