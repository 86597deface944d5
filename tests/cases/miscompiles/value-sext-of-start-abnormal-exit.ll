; %j starts at -128, so the program ends in the first iteration with status 100.
define i32 @f(i8 %p) {
entry:
  %p.plus = add i8 %p, 1
  br label %loop
loop:
  %k = phi i8 [ 0, %entry ], [ %k.next, %loop ]
  %i = phi i8 [ %p, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %p.plus, %entry ], [ %j.next, %loop ]
  call void @use(i8 noundef %i)
  call void @use(i8 noundef %j)
  %wide = sext i8 %j to i32
  %negative = icmp slt i32 %wide, 0
  call void @exit_if(i1 %negative)
  %i.next = add nsw i8 %i, 1
  %j.next = add nsw i8 %j, 1
  %k.next = add i8 %k, 1
  %stay = icmp ne i8 %k, 5
  br i1 %stay, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 1
}

define i32 @main() {
  %result = call i32 @f(i8 127)
  ret i32 %result
}

define void @use(i8 noundef %x) willreturn nounwind {
  ret void
}

declare void @exit(i32)

define void @exit_if(i1 %wanted) {
  br i1 %wanted, label %stop, label %return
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
