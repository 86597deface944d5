; The first call ends the program with status 100.
define i32 @f(i8 %a, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %third = udiv i8 %i, 3
  %sum = add nuw i8 %a, %third
  call void @use(i8 noundef %sum)
  call void @may_exit()
  %i.next = add i8 %i, 1
  %stay = icmp ne i8 %i, %n
  br i1 %stay, label %loop, label %exit, !llvm.loop !0
exit:
  %status = zext i8 %sum to i32
  ret i32 %status
}

define i32 @main() {
  %result = call i32 @f(i8 255, i8 30)
  ret i32 %result
}

define void @use(i8 noundef %x) willreturn nounwind {
  ret void
}

@calls = global i32 0
declare void @exit(i32)

define void @may_exit() {
  %earlier = load i32, ptr @calls
  %calls = add i32 %earlier, 1
  store i32 %calls, ptr @calls
  %is_last = icmp eq i32 %calls, 1
  br i1 %is_last, label %stop, label %return
stop:
  call void @exit(i32 100)
  unreachable
return:
  ret void
}

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
