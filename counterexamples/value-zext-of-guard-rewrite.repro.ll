; This function refutes the rule value-zext-of-guard-rewrite: %wide == ((zext i8 %b to i16) + (10 umax (zext i8 %a to i16)))
; Releases 19 to 22. Rewriting the count under its guard puts nuw on (10 umax %a) + %b, which is also
; computed where the guard fails.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output value-zext-of-guard-rewrite.repro.ll
;
; With %a = 0, %b = 254, it says 264; really 8.
;
; To see both values:
;   lli value-zext-of-guard-rewrite.repro.ll

declare void @use(i8 noundef) willreturn nounwind
define available_externally i16 @f(i8 %a, i8 %b) {
entry:
  %n = add nuw i8 %a, %b
  call void @use(i8 noundef %n)
  %large = icmp ugt i8 %a, 9
  br i1 %large, label %loop, label %exit
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i, %n
  br i1 %stay, label %loop, label %exit
exit:
  %clamped = call i8 @llvm.umax.i8(i8 %a, i8 10)
  %sum = add i8 %clamped, %b
  %wide = zext i8 %sum to i16
  ret i16 %wide
}

declare i8 @llvm.umax.i8(i8, i8)

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal i16 @run.copy(i8 %a, i8 %b) noinline optnone {
entry:
  %n = add nuw i8 %a, %b
  ; call void @use(i8 noundef %n)
  %large = icmp ugt i8 %a, 9
  br i1 %large, label %loop, label %exit

loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i, %n
  br i1 %stay, label %loop, label %exit

exit:
  %clamped = call i8 @llvm.umax.i8(i8 %a, i8 10)
  %sum = add i8 %clamped, %b
  %wide = zext i8 %sum to i16
  %zext = zext i8 %b to i16
  %zext1 = zext i8 %a to i16
  %umax = call i16 @llvm.umax.i16(i16 10, i16 %zext1)
  %add = add i16 %zext, %umax
  %zext2 = zext i16 %add to i64
  %zext3 = zext i16 %wide to i64
  call void @run.observe(i64 0, i64 %zext2, i64 %zext3)
  ret i16 %wide
}

define i32 @main() {
  call i16 @run.copy(i8 0, i8 -2)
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
declare i16 @llvm.umax.i16(i16, i16)
