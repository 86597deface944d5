"""The fixed parts of a program that runs a witness: printing, counting, and the witness's memory.

Pointers are typed, as in `i64*`, wherever the function need have none: old releases and new both read that.
"""

from string import Template

LIBRARY = {"@putchar": "declare i32 @putchar(i32)", "@exit": "declare void @exit(i32)"}

PRINTING = Template("""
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

define internal void @run.number($T %value, i1 %signed) {
entry:
  %below = icmp slt $T %value, 0
  %negative = and i1 %signed, %below
  br i1 %negative, label %minus, label %digits
minus:
  call i32 @putchar(i32 45)
  %magnitude = sub $T 0, %value
  call void @run.number($T %magnitude, i1 false)
  ret void
digits:
  %tens = udiv $T %value, 10
  %short = icmp eq $T %tens, 0
  br i1 %short, label %last, label %leading
leading:
  call void @run.number($T %tens, i1 false)
  br label %last
last:
  %units = urem $T %value, 10
  %digit = trunc $T %units to i32
  %character = add i32 %digit, 48
  call i32 @putchar(i32 %character)
  ret void
}

@run.claimed = internal global $T 0
@run.real = internal global $T 0

; Print the two values that were last noted, and end the program.
define internal void @run.report(i1 %cut_short) {
  %claimed = load $T, $T* @run.claimed
  %real = load $T, $T* @run.real
$print_claimed
  %label = select i1 %cut_short, $at_least, $real
  call void @run.text(i8* %label)
  call void @run.number($T %real, i1 $signed)
  call i32 @putchar(i32 10)
  call void @exit(i32 0)
  unreachable
}
""")

OBSERVING = Template("""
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

; The witness fails the claim in entry number $entry.
define internal void @run.observe(i64 %k, $T %claimed, $T %real) {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, $entry
  br i1 %chosen, label %note, label %done
note:
  store $T %claimed, $T* @run.claimed
  store $T %real, $T* @run.real
  %enough = icmp eq i64 %k, $last
  br i1 %enough, label %report, label %done
report:
  call void @run.report(i1 $cut_short)
  unreachable
done:
  ret void
}
""")

LEAVING = Template("""
define internal void @run.left() {
start:
  %entries = load i64, i64* @run.entries
  %chosen = icmp eq i64 %entries, $entry
  br i1 %chosen, label %report, label %done
report:
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}
""")

CALLING = Template("""
@run.calls = internal global i64 0

; Stands for a call that may not return. In the witness, $stop such calls return and the next does not.
define internal void @run.call() {
entry:
  %old = load i64, i64* @run.calls
  %new = add i64 %old, 1
  store i64 %new, i64* @run.calls
  %stops = icmp eq i64 %old, $stop
  br i1 %stops, label %report, label %done
report:
  call void @run.report(i1 false)
  unreachable
done:
  ret void
}
""")

ANSWERING = Template("""
@run.answers$n = internal constant $array [$values]
@run.next$n = internal global i64 0

; What the call gives, each time. The last value repeats.
define internal $T @run.answer$n() {
  %i = load i64, i64* @run.next$n
  %more = icmp ult i64 %i, $last
  %step = zext i1 %more to i64
  %next = add i64 %i, %step
  store i64 %next, i64* @run.next$n
  %place = getelementptr $array, $array* @run.answers$n, i64 0, i64 %i
  %value = load $T, $T* %place
  ret $T %value
}
""")

MEMORY_BYTES = 1 << 17
MEMORY = Template("""
; The witness has its own addresses, so its memory is a list of addresses and bytes.
@run.addresses = internal global [$size x ptr] zeroinitializer
@run.bytes = internal global [$size x i8] zeroinitializer
@run.scratch = internal global [$scratch x i8] zeroinitializer, align 4096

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
""")
