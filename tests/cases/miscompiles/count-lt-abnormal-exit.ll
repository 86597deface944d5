; The second call ends the program with status 100.
define i32 @f() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  call void @may_exit()
  %i.next = add nuw i8 %i, 8
  %stay = icmp ult i8 %i, 250
  br i1 %stay, label %loop, label %done, !llvm.loop !0
done:
  ret i32 1
}

define i32 @main() {
  %result = call i32 @f()
  ret i32 %result
}

@calls = global i32 0
declare void @exit(i32)

define void @may_exit() {
  %earlier = load i32, ptr @calls
  %calls = add i32 %earlier, 1
  store i32 %calls, ptr @calls
  %is_last = icmp eq i32 %calls, 2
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
