; With %parts = 0 the first test leaves before the division. LLVM 22's irce divides ahead of the loop.
define void @f(ptr %out, i64 %parts) {
entry:
  br label %check
check:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %inside = icmp slt i64 %i, %parts
  br i1 %inside, label %body, label %done
body:
  store i64 %i, ptr %out
  %next = add i64 %i, 1
  %share = udiv i64 100, %parts
  %stay = icmp slt i64 %i, %share
  br i1 %stay, label %check, label %done
done:
  ret void
}
