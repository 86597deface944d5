; This function refutes the rule exit-count-table-wrong-loop: count(%outer, %inner) == 2
; Releases 10 to 12. The table's index moves with the inner loop, and its zero is taken for the outer
; loop's count.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output exit-count-table-wrong-loop.repro.ll
;
; With %w = 3, @tab = 4294967296, it says 2; really 0.
;
; To see both values:
;   lli exit-count-table-wrong-loop.repro.ll

@tab = constant [4 x i8] [i8 5, i8 6, i8 0, i8 7]
define available_externally void @f(i64 %w) {
entry:
  br label %outer
outer:
  %o = phi i8 [ 0, %entry ], [ %o.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %step ]
  %slot = getelementptr inbounds [4 x i8], ptr @tab, i64 0, i64 %j
  %v = load i8, ptr %slot
  %zero = icmp eq i8 %v, 0
  br i1 %zero, label %done, label %step
step:
  %j.next = add i64 %j, 1
  %bits = and i64 %j.next, %w
  %again = icmp ne i64 %bits, 0
  br i1 %again, label %inner, label %latch
latch:
  %o.next = add i8 %o, 1
  %stay = icmp ult i8 %o, 6
  br i1 %stay, label %outer, label %done
done:
  ret void
}

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal void @run.copy(i64 %w) noinline optnone {
entry:
  br label %outer

outer:
  %rec = phi i64 [ 0, %entry ], [ %add, %latch ]
  %o = phi i8 [ 0, %entry ], [ %o.next, %latch ]
  call void @run.header(i64 %rec)
  %zext = zext i2 -2 to i64
  call void @run.observe(i64 %rec, i64 %zext, i64 %rec)
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %step ]
  %slot = getelementptr inbounds [4 x i8], ptr inttoptr (i64 4294967296 to ptr), i64 0, i64 %j
  call void @run.move(ptr @run.scratch, ptr %slot, i64 1, i1 false)
  %v = load i8, ptr @run.scratch
  %zero = icmp eq i8 %v, 0
  br i1 %zero, label %done, label %step

step:
  %j.next = add i64 %j, 1
  %bits = and i64 %j.next, %w
  %again = icmp ne i64 %bits, 0
  br i1 %again, label %inner, label %latch

latch:
  %o.next = add i8 %o, 1
  %stay = icmp ult i8 %o, 6
  %add = add i64 %rec, 1
  br i1 %stay, label %outer, label %done

done:
  call void @run.left()
  ret void
}

define i32 @main() {
  call void @run.move(ptr @run.initial0, ptr inttoptr (i64 4294967296 to ptr), i64 4, i1 true)
  call void @run.copy(i64 3)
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
  %enough = icmp eq i64 %k, -1
  br i1 %enough, label %report, label %done
report:
  call void @run.report(i1 true)
  unreachable
done:
  ret void
}

define internal void @run.left() {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, 1
  br i1 %chosen, label %report, label %done
report:
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}

; The witness has its own addresses, so its memory is a list of addresses and bytes.
@run.addresses = internal global [131072 x ptr] zeroinitializer
@run.bytes = internal global [131072 x i8] zeroinitializer
@run.scratch = internal global [1 x i8] zeroinitializer, align 4096

define internal ptr @run.byte(ptr %address) {
entry:
  br label %search
search:
  %i = phi i64 [ 0, %entry ], [ %i.next, %search ]
  %i.next = add i64 %i, 1
  %slot = getelementptr ptr, ptr @run.addresses, i64 %i
  %held = load ptr, ptr %slot
  %same = icmp eq ptr %held, %address
  %free = icmp eq ptr %held, null
  %stop = or i1 %same, %free
  br i1 %stop, label %found, label %search
found:
  store ptr %address, ptr %slot
  %byte = getelementptr i8, ptr @run.bytes, i64 %i
  ret ptr %byte
}

; Copy between a real buffer and the witness's memory.
define internal void @run.move(ptr %buffer, ptr %address, i64 %size, i1 %writes) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %i.next, %copy ]
  %more = icmp ult i64 %i, %size
  br i1 %more, label %copy, label %done
copy:
  %real = getelementptr i8, ptr %buffer, i64 %i
  %place = getelementptr i8, ptr %address, i64 %i
  %kept = call ptr @run.byte(ptr %place)
  %from = select i1 %writes, ptr %real, ptr %kept
  %to = select i1 %writes, ptr %kept, ptr %real
  %value = load i8, ptr %from
  store i8 %value, ptr %to
  %i.next = add i64 %i, 1
  br label %test
done:
  ret void
}

@run.initial0 = internal constant [4 x i8] c"\05\06\00\07"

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
