; The sum 10 + 246 wraps to 0, so the second loop runs once, which is the status.
declare i8 @llvm.umax.i8(i8, i8)

define i32 @f(i8 %a, i8 %b) {
entry:
  %n = add nuw i8 %a, %b
  call void @use(i8 noundef %n)
  %large = icmp ugt i8 %a, 9
  br i1 %large, label %loop, label %between
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i, %n
  br i1 %stay, label %loop, label %between, !llvm.loop !0
between:
  %clamped = call i8 @llvm.umax.i8(i8 %a, i8 10)
  %sum = add i8 %clamped, %b
  br label %second
second:
  %j = phi i8 [ 0, %between ], [ %j.next, %second ]
  %j.next = add i8 %j, 1
  %again = icmp ult i8 %j.next, %sum
  br i1 %again, label %second, label %exit
exit:
  %status = zext i8 %j.next to i32
  ret i32 %status
}

define i32 @main() {
  %result = call i32 @f(i8 0, i8 246)
  ret i32 %result
}

define void @use(i8 noundef %x) willreturn nounwind {
  ret void
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
