; This function refutes the rule flag-scope-guard-urem: (3 * (%n /u 3))<nuw><nsw>
; Release 13. The rewrite of a guarded multiple puts nsw on a product that is shared.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output flag-scope-guard-urem.repro.ll
;
; With %n = 130, it says <nsw> (it is 3 * 43 in i8); really wraps.
;
; To see both values:
;   lli flag-scope-guard-urem.repro.ll

define available_externally i8 @f(i8 %n) {
entry:
  %rem = urem i8 %n, 3
  %ok = icmp eq i8 %rem, 0
  br i1 %ok, label %loop, label %done
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i.next, %n
  br i1 %stay, label %loop, label %done
done:
  %q = udiv i8 %n, 3
  %back = mul i8 %q, 3
  ret i8 %back
}

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal i8 @run.copy(i8 %n) noinline optnone {
entry:
  %sext = sext i8 3 to i48
  %udiv = udiv i8 %n, 3
  %sext1 = sext i8 %udiv to i48
  %mul = mul i48 %sext, %sext1
  %sext2 = sext i48 %mul to i64
  %mul1 = mul i8 %udiv, 3
  %sext3 = sext i8 %mul1 to i48
  %sext4 = sext i48 %sext3 to i64
  call void @run.observe(i64 0, i64 %sext2, i64 %sext4)
  %rem = urem i8 %n, 3
  %ok = icmp eq i8 %rem, 0
  br i1 %ok, label %loop, label %done

loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i.next, %n
  br i1 %stay, label %loop, label %done

done:
  %q = udiv i8 %n, 3
  %back = mul i8 %q, 3
  ret i8 %back
}

define i32 @main() {
  call i8 @run.copy(i8 -126)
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
  call void @run.number(i64 %claimed, i1 true)
  %label = select i1 %cut_short, i8* bitcast ([17 x i8]* @run.text.at_least to i8*), i8* bitcast ([8 x i8]* @run.text.real to i8*)
  call void @run.text(i8* %label)
  call void @run.number(i64 %real, i1 true)
  call i32 @putchar(i32 10)
  call void @exit(i32 0)
  unreachable
}

@run.text.claimed = internal constant [10 x i8] c"claimed: \00"
@run.text.real = internal constant [8 x i8] c"\0Areal: \00"
@run.text.at_least = internal constant [17 x i8] c"\0Areal: at least \00"

declare i32 @putchar(i32)
declare void @exit(i32)
