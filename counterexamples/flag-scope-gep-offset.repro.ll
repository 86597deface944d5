; This function refutes the rule flag-scope-gep-offset: (4 * %i)<nsw>
; Releases 10 to 22. The GEP is sure to run once its base exists, but its offset exists on the other
; path too.
; To see what a build of LLVM claims:
;   opt '-passes=print<scalar-evolution>' -disable-output flag-scope-gep-offset.repro.ll
;
; With %i = 2305843009213693952, %c = 0, it says <nsw> (it is 4 * 2305843009213693952 in i64); really
; wraps.
;
; To see both values:
;   lli flag-scope-gep-offset.repro.ll

declare i32* @table() willreturn nounwind
define available_externally i32 @f(i64 %i, i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %base = call i32* @table()
  %at = getelementptr inbounds i32, i32* %base, i64 %i
  %word = load i32, i32* %at
  ret i32 %word
no:
  %scaled = mul i64 %i, 4
  ret i32 0
}

; The function again, in the surroundings of the witness, with the claim computed beside it.
define internal i32 @run.copy(i64 %i, i1 %c) noinline optnone {
entry:
  %sext = sext i64 4 to i160
  %sext1 = sext i64 %i to i160
  %mul = mul i160 %sext, %sext1
  %mul1 = mul i64 %i, 4
  %sext2 = sext i64 %mul1 to i160
  call void @run.observe(i64 0, i160 %mul, i160 %sext2)
  br i1 %c, label %yes, label %no

yes:
  ; %base = call i32* @table()
  %base = freeze i32 * inttoptr (i64 0 to ptr)
  %at = getelementptr inbounds i32, i32* %base, i64 %i
  call void @run.move(ptr @run.scratch, ptr %at, i64 4, i1 false)
  %word = load i32, ptr @run.scratch
  ret i32 %word

no:
  %scaled = mul i64 %i, 4
  ret i32 0
}

define i32 @main() {
  call i32 @run.copy(i64 2305843009213693952, i1 false)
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
define internal void @run.observe(i64 %k, i160 %claimed, i160 %real) {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, 0
  br i1 %chosen, label %note, label %done
note:
  store i160 %claimed, i160* @run.claimed
  store i160 %real, i160* @run.real
  %enough = icmp eq i64 %k, 0
  br i1 %enough, label %report, label %done
report:
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}

; The witness has its own addresses, so its memory is a list of addresses and bytes.
@run.addresses = internal global [131072 x ptr] zeroinitializer
@run.bytes = internal global [131072 x i8] zeroinitializer
@run.scratch = internal global [4 x i8] zeroinitializer, align 4096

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

define internal void @run.number(i160 %value, i1 %signed) {
entry:
  %below = icmp slt i160 %value, 0
  %negative = and i1 %signed, %below
  br i1 %negative, label %minus, label %digits
minus:
  call i32 @putchar(i32 45)
  %magnitude = sub i160 0, %value
  call void @run.number(i160 %magnitude, i1 false)
  ret void
digits:
  %tens = udiv i160 %value, 10
  %short = icmp eq i160 %tens, 0
  br i1 %short, label %last, label %leading
leading:
  call void @run.number(i160 %tens, i1 false)
  br label %last
last:
  %units = urem i160 %value, 10
  %digit = trunc i160 %units to i32
  %character = add i32 %digit, 48
  call i32 @putchar(i32 %character)
  ret void
}

@run.claimed = internal global i160 0
@run.real = internal global i160 0

; Print the two values that were last noted, and end the program.
define internal void @run.report(i1 %cut_short) {
  %claimed = load i160, i160* @run.claimed
  %real = load i160, i160* @run.real
  call void @run.text(i8* bitcast ([10 x i8]* @run.text.claimed to i8*))
  call void @run.number(i160 %claimed, i1 true)
  %label = select i1 %cut_short, i8* bitcast ([17 x i8]* @run.text.at_least to i8*), i8* bitcast ([8 x i8]* @run.text.real to i8*)
  call void @run.text(i8* %label)
  call void @run.number(i160 %real, i1 true)
  call i32 @putchar(i32 10)
  call void @exit(i32 0)
  unreachable
}

@run.text.claimed = internal constant [10 x i8] c"claimed: \00"
@run.text.real = internal constant [8 x i8] c"\0Areal: \00"
@run.text.at_least = internal constant [17 x i8] c"\0Areal: at least \00"

declare i32 @putchar(i32)
declare void @exit(i32)
