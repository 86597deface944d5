; With %n = 7 the first test leaves at once. LLVM 22's indvars branches on a widened step that overflows.
target datalayout = "n3:4"
declare void @may_exit()
define void @f(i3 %n) {
entry:
  br label %loop
loop:
  %i = phi i3 [ -1, %entry ], [ %next, %loop ]
  %next = add nuw i3 %i, 1
  call void @may_exit()
  %first = icmp ne i3 %i, %n
  %wide = zext i3 %next to i4
  %narrow = trunc i4 %wide to i3
  %second = icmp ne i3 %narrow, %n
  %stay = select i1 %first, i1 %second, i1 false
  br i1 %stay, label %loop, label %done
done:
  ret void
}
