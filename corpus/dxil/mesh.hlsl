// A mesh shader's payload, counts and three kinds of output.
// ARGS: -T ms_6_5
//--- before.hlsl
struct Payload { uint count; float2 shift; };
struct Vertex { float4 position : SV_Position; uint tags[2] : TAG; };
struct Face { bool cull : SV_CullPrimitive; };
[outputtopology("line")] [numthreads(4, 1, 1)]
void main(uint lane : SV_GroupIndex, in payload Payload p, out vertices Vertex v[4], out indices uint2 lines[2], out primitives Face faces[2]) {
  SetMeshOutputCounts(4, 2);
  v[lane].position = float4(p.shift, lane, 1);
  v[lane].tags[0] = lane;
  v[lane].tags[1] = p.count;
  if (lane < 2) { lines[lane] = uint2(lane, 3); faces[lane].cull = p.count > lane; }
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.Payload.0 = type { i32, [2 x float] }

define void @main() {
  %1 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %2 = call %struct.Payload.0* @dx.op.getMeshPayload.struct.Payload.0(i32 170)
  call void @dx.op.setMeshOutputCounts(i32 168, i32 4, i32 2)
  %3 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %2, i32 0, i32 1, i32 0
  %4 = load float, float* %3, align 4
  %5 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %2, i32 0, i32 1, i32 1
  %6 = load float, float* %5, align 4
  %7 = uitofp i32 %1 to float
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 0, float %4, i32 %1)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 1, float %6, i32 %1)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 2, float %7, i32 %1)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 3, float 1.000000e+00, i32 %1)
  call void @dx.op.storeVertexOutput.i32(i32 171, i32 1, i32 0, i8 0, i32 %1, i32 %1)
  %8 = getelementptr %struct.Payload.0, %struct.Payload.0* %2, i32 0, i32 0
  %9 = load i32, i32* %8, align 4, !tbaa !19
  call void @dx.op.storeVertexOutput.i32(i32 171, i32 1, i32 1, i8 0, i32 %9, i32 %1)
  %10 = icmp ult i32 %1, 2
  br i1 %10, label %11, label %15

; <label>:11                                      ; preds = %0
  call void @dx.op.emitIndices(i32 169, i32 %1, i32 %1, i32 3, i32 0)
  %12 = load i32, i32* %8, align 4, !tbaa !19
  %13 = icmp ugt i32 %12, %1
  %14 = zext i1 %13 to i32
  call void @dx.op.storePrimitiveOutput.i32(i32 172, i32 0, i32 0, i8 0, i32 %14, i32 %1)
  br label %15

; <label>:15                                      ; preds = %11, %0
  ret void
}

declare void @dx.op.emitIndices(i32, i32, i32, i32, i32) #0

declare %struct.Payload.0* @dx.op.getMeshPayload.struct.Payload.0(i32) #1

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #2

declare void @dx.op.storeVertexOutput.f32(i32, i32, i32, i8, float, i32) #0

declare void @dx.op.storeVertexOutput.i32(i32, i32, i32, i8, i32, i32) #0

declare void @dx.op.storePrimitiveOutput.i32(i32, i32, i32, i8, i32, i32) #0

declare void @dx.op.setMeshOutputCounts(i32, i32, i32) #0

attributes #0 = { nounwind }
attributes #1 = { nounwind readonly }
attributes #2 = { nounwind readnone }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.viewIdState = !{!4}
!dx.entryPoints = !{!5}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 5}
!2 = !{i32 1, i32 10}
!3 = !{!"ms", i32 6, i32 5}
!4 = !{[3 x i32] [i32 0, i32 9, i32 0]}
!5 = !{void ()* @main, !"main", !6, null, !16}
!6 = !{null, !7, !14}
!7 = !{!8, !11}
!8 = !{i32 0, !"SV_Position", i8 9, i8 3, !9, i8 4, i32 1, i8 4, i32 0, i8 0, !10}
!9 = !{i32 0}
!10 = !{i32 3, i32 15}
!11 = !{i32 1, !"TAG", i8 5, i8 0, !12, i8 1, i32 2, i8 1, i32 1, i8 0, !13}
!12 = !{i32 0, i32 1}
!13 = !{i32 3, i32 1}
!14 = !{!15}
!15 = !{i32 0, !"SV_CullPrimitive", i8 1, i8 30, !9, i8 1, i32 1, i8 1, i32 -1, i8 -1, !13}
!16 = !{i32 9, !17}
!17 = !{!18, i32 4, i32 2, i32 1, i32 12}
!18 = !{i32 4, i32 1, i32 1}
!19 = !{!20, !20, i64 0}
!20 = !{!"int", !21, i64 0}
!21 = !{!"omnipotent char", !22, i64 0}
!22 = !{!"Simple C/C++ TBAA"}
