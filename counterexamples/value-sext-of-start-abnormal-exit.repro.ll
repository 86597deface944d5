; This function refutes the rule value-sext-of-start-abnormal-exit: %wide == {(1 + (sext i8 %p to i16)),+,1}<%loop>
; Releases 11 to 22. A count of 5 is taken to show that %p + 1 does not overflow, but the call can end
; the first iteration.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output value-sext-of-start-abnormal-exit.repro.ll
;
; With %p = 127, it says 128; really 65408. In this run, @may_exit does not return.
;
; To see both values:
;   lli value-sext-of-start-abnormal-exit.repro.ll

declare void @use(i8 noundef) willreturn nounwind
define available_externally void @f(i8 %p) {
entry:
  %p.plus = add i8 %p, 1
  br label %loop
loop:
  %k = phi i8 [ 0, %entry ], [ %k.next, %loop ]
  %i = phi i8 [ %p, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %p.plus, %entry ], [ %j.next, %loop ]
  call void @use(i8 noundef %i)
  call void @use(i8 noundef %j)
  %wide = sext i8 %j to i16
  call void @may_exit()
  %i.next = add nsw i8 %i, 1
  %j.next = add nsw i8 %j, 1
  %k.next = add i8 %k, 1
  %stay = icmp ne i8 %k, 5
  br i1 %stay, label %loop, label %exit
exit:
  ret void
}

declare void @may_exit()

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal void @run.copy(i8 %p) noinline optnone {
entry:
  %p.plus = add i8 %p, 1
  %sext = sext i8 %p to i16
  %add1 = add i16 %sext, 1
  br label %loop

loop:
  %rec = phi i64 [ 0, %entry ], [ %add, %loop ]
  %rec1 = phi i16 [ %add1, %entry ], [ %add2, %loop ]
  %k = phi i8 [ 0, %entry ], [ %k.next, %loop ]
  %i = phi i8 [ %p, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %p.plus, %entry ], [ %j.next, %loop ]
  call void @run.header(i64 %rec)
  ; call void @use(i8 noundef %i)
  ; call void @use(i8 noundef %j)
  %wide = sext i8 %j to i16
  %zext = zext i16 %rec1 to i64
  %zext1 = zext i16 %wide to i64
  call void @run.observe(i64 %rec, i64 %zext, i64 %zext1)
  ; call void @may_exit()
  call void @run.call()
  %i.next = add nsw i8 %i, 1
  %j.next = add nsw i8 %j, 1
  %k.next = add i8 %k, 1
  %stay = icmp ne i8 %k, 5
  %add = add i64 %rec, 1
  %add2 = add i16 %rec1, 1
  br i1 %stay, label %loop, label %exit

exit:
  ret void
}

define i32 @main() {
  call void @run.copy(i8 127)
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

; The witness fails the claim in entry number 1.
define internal void @run.observe(i64 %k, i64 %claimed, i64 %real) {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, 1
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

@run.calls = internal global i64 0

; Stands for a call that may not return. In the witness, 0 such calls return and the next does not.
define internal void @run.call() {
entry:
  %old = load i64, i64* @run.calls
  %new = add i64 %old, 1
  store i64 %new, i64* @run.calls
  %stops = icmp eq i64 %old, 0
  br i1 %stops, label %report, label %done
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
