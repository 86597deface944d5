; With %a = 0 the loop ends in its third iteration. Given the `nuw` of a counter that nothing
; observes, LLVM 22's indvars marks the other counter's step `nsw`, and the exit test becomes poison.
define void @f(i2 %a, i2 %b) {
entry:
  br label %outer
outer:
  %dead = phi i2 [ -2, %entry ], [ %dead.next, %latch ]
  %i = phi i2 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %copy = phi i2 [ %dead, %outer ], [ %b, %inner ]
  br i1 false, label %inner, label %latch
latch:
  %dead.next = add nuw i2 %dead, -1
  %i.next = add i2 %i, -1
  %leave = icmp sge i2 %i.next, %a
  br i1 %leave, label %done, label %outer
done:
  ret void
}
