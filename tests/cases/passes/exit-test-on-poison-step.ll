; The last step is poison, and unused. LLVM 22's indvars moves the exit test onto it and keeps its nuw.
target datalayout = "n4"
define i4 @f() {
entry:
  br label %loop
loop:
  %i = phi i4 [ -1, %entry ], [ %next, %loop ]
  %next = sub nuw i4 %i, -1
  %stay = icmp ugt i4 %i, -3
  br i1 %stay, label %loop, label %done
done:
  %last = phi i4 [ %i, %loop ]
  ret i4 %i
}
