; %n is -3, so the loop runs once, which is the status.
define i32 @f(ptr %p, i64 range(i64 1, 10) %y, i64 %z, i64 %w) {
entry:
  %q = getelementptr nusw [1 x [1 x i8]], ptr %p, i64 1, i64 %y, i64 %z
  %v = load i8, ptr %q
  %y1 = add i64 1, %y
  %n = add i64 %y1, %z
  %any = icmp sgt i64 %w, 0
  br i1 %any, label %loop, label %exit
loop:
  %at = phi ptr [ %q, %entry ], [ %at.next, %loop ]
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at.next = getelementptr i8, ptr %at, i64 1
  %i.next = add nsw i64 %i, 1
  %stay = icmp slt i64 %i.next, %n
  br i1 %stay, label %loop, label %exit, !llvm.loop !0
exit:
  %trips = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %status = trunc i64 %trips to i32
  ret i32 %status
}

@bytes = global [16 x i8] zeroinitializer

define i32 @main() {
  %result = call i32 @f(ptr getelementptr (i8, ptr @bytes, i64 8), i64 1, i64 -5, i64 1)
  ret i32 %result
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
