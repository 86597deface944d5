; The inner loop never ends in the second iteration, so there is no status.
define i32 @f() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %spin = icmp ugt i8 %i, 11
  br i1 %spin, label %inner, label %latch
latch:
  %i.next = add nuw i8 %i, 15
  %stay = icmp ne i8 %i, 7
  br i1 %stay, label %loop, label %done, !llvm.loop !0
done:
  ret i32 1
}

define i32 @main() {
  %result = call i32 @f()
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
