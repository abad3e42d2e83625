// An amplification shader hands over a column-major matrix by columns, once the whole group has written.
// ARGS: -T as_6_5
//--- before.hlsl
struct Payload { int2x3 byColumns[2]; };
groupshared Payload p;
[numthreads(2, 1, 1)] void main(uint lane : SV_GroupIndex) {
  p.byColumns[lane] = int2x3(lane, 2, 3, 4, 5, 6);
  DispatchMesh(1, 1, 1, p);
}
//--- after.ll
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.Payload.0 = type { [2 x [6 x i32]] }

@"\01?p@@3UPayload@@A.1" = addrspace(3) global %struct.Payload.0 undef

define void @main() {
  %1 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)  ; FlattenedThreadIdInGroup()
  %2 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 0
  store i32 %1, i32 addrspace(3)* %2, align 8
  %3 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 1
  store i32 4, i32 addrspace(3)* %3, align 4
  %4 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 2
  store i32 2, i32 addrspace(3)* %4, align 8
  %5 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 3
  store i32 5, i32 addrspace(3)* %5, align 4
  %6 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 4
  store i32 3, i32 addrspace(3)* %6, align 8
  %7 = getelementptr %struct.Payload.0, %struct.Payload.0 addrspace(3)* @"\01?p@@3UPayload@@A.1", i32 0, i32 0, i32 %1, i32 5
  store i32 6, i32 addrspace(3)* %7, align 4
  call void @dx.op.dispatchMesh.struct.Payload.0(i32 173, i32 1, i32 1, i32 1, %struct.Payload.0 addrspace(3)* nonnull @"\01?p@@3UPayload@@A.1")  ; DispatchMesh(threadGroupCountX,threadGroupCountY,threadGroupCountZ,payload)
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare void @dx.op.dispatchMesh.struct.Payload.0(i32, i32, i32, i32, %struct.Payload.0 addrspace(3)*) #1

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.entryPoints = !{!4}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 5}
!2 = !{i32 1, i32 10}
!3 = !{!"as", i32 6, i32 5}
!4 = !{void ()* @main, !"main", null, null, !5}
!5 = !{i32 10, !6}
!6 = !{!7, i32 48}
!7 = !{i32 2, i32 1, i32 1}

