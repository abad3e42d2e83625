// Nested loops with early exits, a switch that falls through, and a waterfall loop held in place by dx.break.
// ARGS: -T cs_6_0
//--- before.hlsl
StructuredBuffer<uint> In : register(t0);
RWStructuredBuffer<uint2> Out : register(u0);
[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) {
  uint key = In[lane] % 5, total = 0, peers = 0;
  [loop] for (uint i = 0; i < 4; i++) {
    if (i == key) continue;
    for (uint j = 0; j <= key; j++) {
      if (total > 40) break;
      total += i * j + 1;
    }
    [branch] if (total == 7) { Out[lane] = 99; return; }
  }
  switch (key) {
    case 0: total += 100;
    case 1: total ^= 3; break;
    case 3: case 4: total *= In[8]; break;
  }
  for (;;) {
    if (WaveReadLaneFirst(key) == key) { peers = WaveActiveSum(lane + 1); break; }
  }
  Out[lane] = uint2(total, peers);
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; In                                texture  struct         r/o      T0             t0     1
; Out                                   UAV  struct         r/w      U0             u0     1
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%"class.StructuredBuffer<unsigned int>" = type { i32 }
%"class.RWStructuredBuffer<vector<unsigned int, 2> >" = type { <2 x i32> }

@dx.break.cond = internal constant [1 x i32] zeroinitializer

define void @main() {
  %1 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.break.cond, i32 0, i32 0)
  %2 = icmp eq i32 %1, 0
  %3 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %4 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %5 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %6 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %4, i32 %5, i32 0)
  %7 = extractvalue %dx.types.ResRet.i32 %6, 0
  %8 = urem i32 %7, 5
  br label %9

; <label>:9                                       ; preds = %28, %0
  %10 = phi i32 [ 0, %0 ], [ %29, %28 ]
  %11 = phi i32 [ 0, %0 ], [ %30, %28 ]
  %12 = icmp eq i32 %11, %8
  br i1 %12, label %28, label %13

; <label>:13                                      ; preds = %9
  br label %14

; <label>:14                                      ; preds = %18, %13
  %15 = phi i32 [ %21, %18 ], [ %10, %13 ]
  %16 = phi i32 [ %22, %18 ], [ 0, %13 ]
  %17 = icmp ugt i32 %15, 40
  br i1 %17, label %24, label %18

; <label>:18                                      ; preds = %14
  %19 = mul nuw nsw i32 %16, %11
  %20 = add i32 %15, 1
  %21 = add i32 %20, %19
  %22 = add nuw nsw i32 %16, 1
  %23 = icmp ugt i32 %22, %8
  br i1 %23, label %24, label %14

; <label>:24                                      ; preds = %18, %14
  %25 = phi i32 [ %15, %14 ], [ %21, %18 ]
  %26 = icmp eq i32 %25, 7
  br i1 %26, label %27, label %28, !dx.controlflow.hints !14

; <label>:27                                      ; preds = %24
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %3, i32 %5, i32 0, i32 99, i32 99, i32 undef, i32 undef, i8 3)
  br label %52

; <label>:28                                      ; preds = %24, %9
  %29 = phi i32 [ %10, %9 ], [ %25, %24 ]
  %30 = add nuw nsw i32 %11, 1
  %31 = icmp ult i32 %30, 4
  br i1 %31, label %9, label %32, !llvm.loop !15

; <label>:32                                      ; preds = %28
  switch i32 %8, label %42 [
    i32 0, label %33
    i32 1, label %35
    i32 3, label %38
    i32 4, label %38
  ]

; <label>:33                                      ; preds = %32
  %34 = add i32 %29, 100
  br label %35

; <label>:35                                      ; preds = %33, %32
  %36 = phi i32 [ %29, %32 ], [ %34, %33 ]
  %37 = xor i32 %36, 3
  br label %42

; <label>:38                                      ; preds = %32, %32
  %39 = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %4, i32 8, i32 0)
  %40 = extractvalue %dx.types.ResRet.i32 %39, 0
  %41 = mul i32 %40, %29
  br label %42

; <label>:42                                      ; preds = %38, %35, %32
  %43 = phi i32 [ %29, %32 ], [ %41, %38 ], [ %37, %35 ]
  br label %44

; <label>:44                                      ; preds = %50, %42
  %45 = call i32 @dx.op.waveReadLaneFirst.i32(i32 118, i32 %8)
  %46 = icmp eq i32 %45, %8
  br i1 %46, label %47, label %50

; <label>:47                                      ; preds = %44
  %48 = add i32 %5, 1
  %49 = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %48, i8 0, i8 1)
  br i1 %2, label %51, label %50

; <label>:50                                      ; preds = %47, %44
  br label %44

; <label>:51                                      ; preds = %47
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %3, i32 %5, i32 0, i32 %43, i32 %49, i32 undef, i32 undef, i8 3)
  br label %52

; <label>:52                                      ; preds = %51, %27
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare i32 @dx.op.waveActiveOp.i32(i32, i32, i8, i8) #1

declare i32 @dx.op.waveReadLaneFirst.i32(i32, i32) #1

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #2

declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32) #2

declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8) #1

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }
attributes #2 = { nounwind readonly }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!11}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 0}
!2 = !{i32 1, i32 10}
!3 = !{!"cs", i32 6, i32 0}
!4 = !{!5, !8, null, null}
!5 = !{!6}
!6 = !{i32 0, %"class.StructuredBuffer<unsigned int>"* undef, !"", i32 0, i32 0, i32 1, i32 12, i32 0, !7}
!7 = !{i32 1, i32 4}
!8 = !{!9}
!9 = !{i32 0, %"class.RWStructuredBuffer<vector<unsigned int, 2> >"* undef, !"", i32 0, i32 0, i32 1, i32 12, i1 false, i1 false, i1 false, !10}
!10 = !{i32 1, i32 8}
!11 = !{void ()* @main, !"main", null, !4, !12}
!12 = !{i32 0, i64 524304, i32 4, !13}
!13 = !{i32 8, i32 1, i32 1}
!14 = distinct !{!14, !"dx.controlflow.hints", i32 1}
!15 = distinct !{!15, !16}
!16 = !{!"llvm.loop.unroll.disable"}
