// An array of structs gives signature rows whose semantic indices are not consecutive. Unoptimised, with precise and minimum precision.
// ARGS: -T vs_6_0 -Od
//--- before.hlsl
struct Pair { float weight; uint tag; };
struct Out { float4 position : SV_Position; Pair pairs[2] : PAIR; min16uint small : SMALL; };
Out main(Pair pairs[2] : PAIR, float2x2 turn : TURN, uint id : SV_VertexID) {
  Out o;
  precise float sum = pairs[id & 1].weight * turn._12 + turn._21;
  o.position = sum;
  o.pairs[id & 1] = pairs[0];
  o.pairs[~id & 1] = pairs[1];
  o.small = max((min16uint)(id & 7), (min16uint)3) >> 1;
  return o;
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

@dx.nothing.a = internal constant [1 x i32] zeroinitializer

define void @main() {
  %1 = call i32 @dx.op.loadInput.i32(i32 4, i32 3, i32 0, i8 0, i32 undef)
  %2 = call float @dx.op.loadInput.f32(i32 4, i32 2, i32 0, i8 1, i32 undef), !dx.precise !26
  %3 = call float @dx.op.loadInput.f32(i32 4, i32 2, i32 1, i8 0, i32 undef), !dx.precise !26
  %4 = alloca [2 x float]
  %5 = alloca [2 x i32]
  %6 = alloca float, align 4, !dx.precise !26
  %7 = and i32 %1, 1
  %8 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 %7, i8 0, i32 undef), !dx.precise !26
  %9 = fmul float %8, %3
  %10 = fadd float %9, %2
  %11 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  store float %10, float* %6, align 4
  %12 = load float, float* %6, align 4
  %13 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  %14 = and i32 %1, 1
  %15 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  %16 = getelementptr inbounds [2 x float], [2 x float]* %4, i32 0, i32 %14
  %17 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  store float %17, float* %16
  %18 = getelementptr inbounds [2 x i32], [2 x i32]* %5, i32 0, i32 %14
  %19 = call i32 @dx.op.loadInput.i32(i32 4, i32 1, i32 0, i8 0, i32 undef)
  store i32 %19, i32* %18
  %20 = xor i32 %1, -1
  %21 = and i32 %20, 1
  %22 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  %23 = getelementptr inbounds [2 x float], [2 x float]* %4, i32 0, i32 %21
  %24 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 1, i8 0, i32 undef)
  store float %24, float* %23
  %25 = getelementptr inbounds [2 x i32], [2 x i32]* %5, i32 0, i32 %21
  %26 = call i32 @dx.op.loadInput.i32(i32 4, i32 1, i32 1, i8 0, i32 undef)
  store i32 %26, i32* %25
  %27 = and i32 %1, 7
  %28 = trunc i32 %27 to i16
  %29 = call i16 @dx.op.binary.i16(i32 39, i16 %28, i16 3)
  %30 = lshr i16 %29, 1
  %31 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  %32 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %12)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 1, float %12)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 2, float %12)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 3, float %12)
  %33 = getelementptr inbounds [2 x float], [2 x float]* %4, i32 0, i32 0
  %34 = load float, float* %33
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0, float %34)
  %35 = getelementptr inbounds [2 x i32], [2 x i32]* %5, i32 0, i32 0
  %36 = load i32, i32* %35
  call void @dx.op.storeOutput.i32(i32 5, i32 2, i32 0, i8 0, i32 %36)
  %37 = getelementptr inbounds [2 x float], [2 x float]* %4, i32 0, i32 1
  %38 = load float, float* %37
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 1, i8 0, float %38)
  %39 = getelementptr inbounds [2 x i32], [2 x i32]* %5, i32 0, i32 1
  %40 = load i32, i32* %39
  call void @dx.op.storeOutput.i32(i32 5, i32 2, i32 1, i8 0, i32 %40)
  call void @dx.op.storeOutput.i16(i32 5, i32 3, i32 0, i8 0, i16 %30)
  %41 = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.nothing.a, i32 0, i32 0)
  ret void
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) #0

declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) #0

declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #1

declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32) #1

declare void @dx.op.storeOutput.i16(i32, i32, i32, i8, i16) #1

declare i16 @dx.op.binary.i16(i32, i16, i16) #0

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.viewIdState = !{!4}
!dx.entryPoints = !{!5}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 0}
!2 = !{i32 1, i32 10}
!3 = !{!"vs", i32 6, i32 0}
!4 = !{[27 x i32] [i32 25, i32 17, i32 287, i32 0, i32 0, i32 0, i32 287, i32 0, i32 0, i32 0, i32 69632, i32 0, i32 0, i32 0, i32 69632, i32 0, i32 0, i32 0, i32 0, i32 15, i32 0, i32 0, i32 15, i32 0, i32 0, i32 0, i32 78111]}
!5 = !{void ()* @main, !"main", !6, null, !25}
!6 = !{!7, !19, null}
!7 = !{!8, !11, !14, !17}
!8 = !{i32 0, !"PAIR", i8 9, i8 0, !9, i8 0, i32 2, i8 1, i32 0, i8 0, !10}
!9 = !{i32 0, i32 2}
!10 = !{i32 2, i32 1, i32 3, i32 1}
!11 = !{i32 1, !"PAIR", i8 5, i8 0, !12, i8 0, i32 2, i8 1, i32 2, i8 0, !13}
!12 = !{i32 1, i32 3}
!13 = !{i32 3, i32 1}
!14 = !{i32 2, !"TURN", i8 9, i8 0, !15, i8 0, i32 2, i8 2, i32 4, i8 0, !16}
!15 = !{i32 0, i32 1}
!16 = !{i32 3, i32 3}
!17 = !{i32 3, !"SV_VertexID", i8 5, i8 1, !18, i8 0, i32 1, i8 1, i32 6, i8 0, !13}
!18 = !{i32 0}
!19 = !{!20, !22, !23, !24}
!20 = !{i32 0, !"SV_Position", i8 9, i8 3, !18, i8 4, i32 1, i8 4, i32 0, i8 0, !21}
!21 = !{i32 3, i32 15}
!22 = !{i32 1, !"PAIR", i8 9, i8 0, !9, i8 2, i32 2, i8 1, i32 1, i8 0, !13}
!23 = !{i32 2, !"PAIR", i8 5, i8 0, !12, i8 1, i32 2, i8 1, i32 3, i8 0, !13}
!24 = !{i32 3, !"SMALL", i8 3, i8 0, !18, i8 1, i32 1, i8 1, i32 3, i8 1, !13}
!25 = !{i32 0, i64 33}
!26 = !{i32 1}
