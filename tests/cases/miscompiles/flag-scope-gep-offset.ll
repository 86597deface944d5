; No entry is written, and 4 * %i overflows in the first iteration, so the status is 1.
define i32 @f(i64 %start, i1 %write) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %latch ]
  br i1 %write, label %yes, label %no
yes:
  %base = call ptr @table()
  %at = getelementptr inbounds nuw i32, ptr %base, i64 %i
  store i32 0, ptr %at
  br label %latch
no:
  %pair = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %i, i64 4)
  %wraps = extractvalue { i64, i1 } %pair, 1
  br i1 %wraps, label %exit, label %latch
latch:
  %i.next = udiv i64 %i, 3
  %stay = icmp ne i64 %i.next, 0
  br i1 %stay, label %loop, label %exit, !llvm.loop !0
exit:
  %status = phi i32 [ 1, %no ], [ 0, %latch ]
  ret i32 %status
}

define i32 @main() {
  %result = call i32 @f(i64 4611686018427387904, i1 false)
  ret i32 %result
}

@words = global [4 x i32] zeroinitializer

define ptr @table() willreturn nounwind {
  ret ptr @words
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
