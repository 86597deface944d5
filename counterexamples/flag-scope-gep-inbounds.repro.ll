; This function refutes the rule flag-scope-gep-inbounds: (16 + %p)<nuw>
; Releases 12 and 13. inbounds on one path puts nuw on a sum that a plain GEP shares on the other.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output flag-scope-gep-inbounds.repro.ll
;
; With %p = 18446744073709551600, %c = 0, it says <nuw> (it is 16 + 18446744073709551600 in i64);
; really wraps.
;
; To see both values:
;   lli flag-scope-gep-inbounds.repro.ll

define available_externally ptr @f(ptr %p, i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %in = getelementptr inbounds i8, ptr %p, i64 16
  ret ptr %in
no:
  %any = getelementptr i8, ptr %p, i64 16
  ret ptr %any
}

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal ptr @run.copy(ptr %p, i1 %c) noinline optnone {
entry:
  %zext = zext i64 16 to i96
  %address = ptrtoint ptr %p to i64
  %zext1 = zext i64 %address to i96
  %add = add i96 %zext, %zext1
  %pointer = getelementptr i8, ptr %p, i64 16
  %address1 = ptrtoint ptr %pointer to i64
  %zext2 = zext i64 %address1 to i96
  call void @run.observe(i64 0, i96 %add, i96 %zext2)
  br i1 %c, label %yes, label %no

yes:
  %in = getelementptr inbounds i8, ptr %p, i64 16
  ret ptr %in

no:
  %any = getelementptr i8, ptr %p, i64 16
  ret ptr %any
}

define i32 @main() {
  call ptr @run.copy(ptr inttoptr (i64 -16 to ptr), i1 false)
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
define internal void @run.observe(i64 %k, i96 %claimed, i96 %real) {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, 0
  br i1 %chosen, label %note, label %done
note:
  store i96 %claimed, i96* @run.claimed
  store i96 %real, i96* @run.real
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

define internal void @run.number(i96 %value, i1 %signed) {
entry:
  %below = icmp slt i96 %value, 0
  %negative = and i1 %signed, %below
  br i1 %negative, label %minus, label %digits
minus:
  call i32 @putchar(i32 45)
  %magnitude = sub i96 0, %value
  call void @run.number(i96 %magnitude, i1 false)
  ret void
digits:
  %tens = udiv i96 %value, 10
  %short = icmp eq i96 %tens, 0
  br i1 %short, label %last, label %leading
leading:
  call void @run.number(i96 %tens, i1 false)
  br label %last
last:
  %units = urem i96 %value, 10
  %digit = trunc i96 %units to i32
  %character = add i32 %digit, 48
  call i32 @putchar(i32 %character)
  ret void
}

@run.claimed = internal global i96 0
@run.real = internal global i96 0

; Print the two values that were last noted, and end the program.
define internal void @run.report(i1 %cut_short) {
  %claimed = load i96, i96* @run.claimed
  %real = load i96, i96* @run.real
  call void @run.text(i8* bitcast ([10 x i8]* @run.text.claimed to i8*))
  call void @run.number(i96 %claimed, i1 false)
  %label = select i1 %cut_short, i8* bitcast ([17 x i8]* @run.text.at_least to i8*), i8* bitcast ([8 x i8]* @run.text.real to i8*)
  call void @run.text(i8* %label)
  call void @run.number(i96 %real, i1 false)
  call i32 @putchar(i32 10)
  call void @exit(i32 0)
  unreachable
}

@run.text.claimed = internal constant [10 x i8] c"claimed: \00"
@run.text.real = internal constant [8 x i8] c"\0Areal: \00"
@run.text.at_least = internal constant [17 x i8] c"\0Areal: at least \00"

declare i32 @putchar(i32)
declare void @exit(i32)
