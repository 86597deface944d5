; Unless %start is %end, the inner loop hangs, which is defined here. After LLVM 22's indvars it returns.
define void @f(i2 %end, i2 %start) {
entry:
  br label %outer
outer:
  %i = phi i2 [ %start, %entry ], [ %next, %inner ]
  %next = add i2 %i, -1
  %stay = icmp ne i2 %i, %end
  br i1 %stay, label %inner, label %done
inner:
  br i1 true, label %inner, label %outer
done:
  ret void
}
