; The counter wraps from 254 to 0, and the status is 1.
define i32 @f(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 254, %entry ], [ %i.next, %loop ]
  %ready = phi i1 [ false, %entry ], [ true, %loop ]
  %i.next = add i8 %i, 2
  %far = icmp uge i8 %i, %n
  %leave = and i1 %far, %ready
  %wrapped = icmp ult i8 %i, 254
  br i1 %leave, label %done, label %loop, !llvm.loop !0
done:
  %status = zext i1 %wrapped to i32
  ret i32 %status
}

define i32 @main() {
  %result = call i32 @f(i8 0)
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
