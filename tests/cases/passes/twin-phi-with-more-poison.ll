; Both phis have the same bits, but %unused is poison sooner. LLVM 22's indvars tests it in place of %i.
declare void @may_exit()
define void @f(i3 %a) {
entry:
  br label %loop
loop:
  %unused = phi i3 [ %a, %entry ], [ %unused.next, %loop ]
  %i = phi i3 [ %a, %entry ], [ %next, %loop ]
  call void @may_exit()
  %unused.next = sub nsw i3 %unused, -4
  %next = add nsw i3 %i, -4
  %leave = icmp ugt i3 %a, %i
  br i1 %leave, label %done, label %loop
done:
  ret void
}
