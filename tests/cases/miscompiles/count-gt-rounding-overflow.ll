; The counter visits 126, 1 and -124 in each of two loops, so the status is 6.
define i32 @f() {
entry:
  br label %loop
loop:
  %x = phi i8 [ 126, %entry ], [ %x.next, %loop ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %loop ]
  %trips.next = add i32 %trips, 1
  %x.next = add nsw i8 %x, -125
  %more = icmp sgt i8 %x, -10
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i32 %trips.next
}

; The same with a count that is no constant, for the vectoriser.
define i32 @g(i8 %start) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %loop ]
  %trips.next = add i32 %trips, 1
  %x.next = add nsw i8 %x, -125
  %more = icmp sgt i8 %x, -10
  br i1 %more, label %loop, label %done, !llvm.loop !4
done:
  ret i32 %trips.next
}

define i32 @main() {
  %first = call i32 @f()
  %second = call i32 @g(i8 126)
  %result = add i32 %first, %second
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
!4 = distinct !{!4, !1, !2, !3}
