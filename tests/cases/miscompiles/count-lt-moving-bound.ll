; The loop runs 25 times, which is the status.
define i32 @f() {
entry:
  br label %loop
loop:
  %lo = phi i8 [ 0, %entry ], [ %lo.next, %loop ]
  %hi = phi i8 [ 2, %entry ], [ %hi.next, %loop ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %loop ]
  %trips.next = add i32 %trips, 1
  %lo.next = add nuw i8 %lo, 7
  %hi.next = add nsw i8 %hi, -4
  %stay = icmp ult i8 %lo, %hi
  br i1 %stay, label %loop, label %done, !llvm.loop !0
done:
  ret i32 %trips.next
}

define i32 @main() {
  %result = call i32 @f()
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
