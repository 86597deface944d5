; The first loop runs 175 times, which is the status.
define i32 @f() {
entry:
  br label %loop
loop:
  %unused = phi i8 [ 0, %entry ], [ %unused.next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %loop ]
  %trips.next = add i32 %trips, 1
  %unused.next = add nuw i8 %unused, 3
  %i.next = add i8 %i, 3
  %stay = icmp ne i8 %i, 10
  br i1 %stay, label %loop, label %done, !llvm.loop !0
done:
  ret i32 %trips.next
}

; This counter falls to 0, but the nsw of its twin says that it stays negative.
define i32 @g() {
entry:
  br label %loop
loop:
  %i = phi i8 [ -2, %entry ], [ %i.next, %loop ]
  %unused = phi i8 [ -2, %entry ], [ %unused.next, %loop ]
  %i.next = add i8 %i, -2
  %unused.next = add nsw i8 %unused, -2
  %stay = icmp ugt i8 %i, 0
  br i1 %stay, label %loop, label %done
done:
  ret i32 0
}

define i32 @main() {
  %first = call i32 @f()
  %second = call i32 @g()
  %result = add i32 %first, %second
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
