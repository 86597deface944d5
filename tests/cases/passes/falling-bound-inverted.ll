; The address falls, and the loop has only a maximum count. LLVM 22 gives the highest address as `Low`.
define void @f(ptr %to, ptr %flag, i4 %start, i4 %end, i1 %go) {
entry:
  br label %loop
loop:
  %i = phi i4 [ %start, %entry ], [ %next, %loop ]
  store i8 0, ptr %flag
  %at = getelementptr i8, ptr %to, i4 %i
  store i8 0, ptr %at
  %next = add i4 %i, -1
  %more = icmp ugt i4 %i, %end
  %stay = and i1 %more, %go
  br i1 %stay, label %loop, label %done
done:
  ret void
}
