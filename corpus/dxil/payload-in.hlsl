// A mesh shader reads a column-major matrix from its payload by columns.
// ARGS: -T ms_6_5
//--- before.hlsl
struct Payload { float2x3 byColumns[2]; row_major float2x2 byRows; };
struct Vertex { float4 position : SV_Position; };
[outputtopology("line")] [numthreads(1, 1, 1)]
void main(in payload Payload p, out vertices Vertex v[1], out indices uint2 lines[1]) {
  SetMeshOutputCounts(1, 1);
  v[0].position = float4(p.byColumns[1][0], p.byRows._12);
  lines[0] = 0;
}
//--- after.ll
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.Payload.0 = type { [2 x [6 x float]], [4 x float] }

define void @main() {
  %1 = call %struct.Payload.0* @dx.op.getMeshPayload.struct.Payload.0(i32 170)  ; GetMeshPayload()
  call void @dx.op.setMeshOutputCounts(i32 168, i32 1, i32 1)  ; SetMeshOutputCounts(numVertices,numPrimitives)
  %2 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %1, i32 0, i32 0, i32 1, i32 0
  %3 = load float, float* %2, align 4
  %4 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %1, i32 0, i32 0, i32 1, i32 2
  %5 = load float, float* %4, align 4
  %6 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %1, i32 0, i32 0, i32 1, i32 4
  %7 = load float, float* %6, align 4
  %8 = getelementptr inbounds %struct.Payload.0, %struct.Payload.0* %1, i32 0, i32 1, i32 1
  %9 = load float, float* %8, align 4, !tbaa !14
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 0, float %3, i32 0)  ; StoreVertexOutput(outputSigId,rowIndex,colIndex,value,vertexIndex)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 1, float %5, i32 0)  ; StoreVertexOutput(outputSigId,rowIndex,colIndex,value,vertexIndex)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 2, float %7, i32 0)  ; StoreVertexOutput(outputSigId,rowIndex,colIndex,value,vertexIndex)
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 3, float %9, i32 0)  ; StoreVertexOutput(outputSigId,rowIndex,colIndex,value,vertexIndex)
  call void @dx.op.emitIndices(i32 169, i32 0, i32 0, i32 0, i32 0)  ; EmitIndices(PrimitiveIndex,VertexIndex0,VertexIndex1,VertexIndex2)
  ret void
}

declare void @dx.op.emitIndices(i32, i32, i32, i32, i32) #0

declare %struct.Payload.0* @dx.op.getMeshPayload.struct.Payload.0(i32) #1

declare void @dx.op.storeVertexOutput.f32(i32, i32, i32, i8, float, i32) #0

declare void @dx.op.setMeshOutputCounts(i32, i32, i32) #0

attributes #0 = { nounwind }
attributes #1 = { nounwind readonly }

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
!4 = !{[3 x i32] [i32 0, i32 4, i32 0]}
!5 = !{void ()* @main, !"main", !6, null, !11}
!6 = !{null, !7, null}
!7 = !{!8}
!8 = !{i32 0, !"SV_Position", i8 9, i8 3, !9, i8 4, i32 1, i8 4, i32 0, i8 0, !10}
!9 = !{i32 0}
!10 = !{i32 3, i32 15}
!11 = !{i32 9, !12}
!12 = !{!13, i32 1, i32 1, i32 1, i32 64}
!13 = !{i32 1, i32 1, i32 1}
!14 = !{!15, !15, i64 0}
!15 = !{!"float", !16, i64 0}
!16 = !{!"omnipotent char", !17, i64 0}
!17 = !{!"Simple C/C++ TBAA"}

