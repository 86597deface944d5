; With %x = -128 the negation wraps, and the status is 1.
declare i8 @llvm.abs.i8(i8, i1)

define i32 @f(i8 %x, i8 %n) {
entry:
  %unused = call i8 @llvm.abs.i8(i8 %x, i1 true)
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %down = phi i8 [ 0, %entry ], [ %down.next, %loop ]
  %i.next = add i8 %i, 1
  %down.next = sub i8 %down, %x
  %stay = icmp ne i8 %i.next, %n
  br i1 %stay, label %loop, label %done, !llvm.loop !0
done:
  %wrapped = icmp eq i8 %down.next, -128
  %status = zext i1 %wrapped to i32
  ret i32 %status
}

define i32 @main() {
  %result = call i32 @f(i8 -128, i8 1)
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
