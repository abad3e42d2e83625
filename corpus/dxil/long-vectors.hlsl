// Shader model 6.9 keeps vectors whole. The output comes from a descriptor heap.
// ARGS: -T cs_6_9
//--- before.hlsl
ByteAddressBuffer In : register(t0);
[numthreads(2, 1, 1)] void main(uint lane : SV_GroupIndex) {
  RWByteAddressBuffer output = ResourceDescriptorHeap[1];
  vector<uint, 7> a = In.Load<vector<uint, 7> >(lane * 32), b = max(a * 3, 5);
  b[lane + 2] = a[lane];
  output.Store(lane * 64, select(a > 2, b, a ^ 1));
  output.Store(lane * 64 + 32, uint3(any(a > 3), all(b), a[6]).zxy);
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; In                                texture    byte         r/o      T0             t0     1
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.v7i32 = type { <7 x i32>, i32 }
%struct.ByteAddressBuffer = type { i32 }

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
  %2 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %3 = alloca <7 x i32>, align 4
  %4 = alloca <7 x i32>, align 4
  %5 = call %dx.types.Handle @dx.op.createHandleFromHeap(i32 218, i32 1, i1 false, i1 false)
  %6 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %5, %dx.types.ResourceProperties { i32 4107, i32 0 })
  %7 = bitcast <7 x i32>* %3 to i8*
  call void @llvm.lifetime.start(i64 28, i8* %7) #0
  %8 = shl i32 %2, 5
  %9 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 11, i32 0 })
  %10 = call %dx.types.ResRet.v7i32 @dx.op.rawBufferVectorLoad.v7i32(i32 303, %dx.types.Handle %9, i32 %8, i32 undef, i32 4)
  %11 = extractvalue %dx.types.ResRet.v7i32 %10, 0
  store <7 x i32> %11, <7 x i32>* %3, align 4, !tbaa !10
  %12 = bitcast <7 x i32>* %4 to i8*
  call void @llvm.lifetime.start(i64 28, i8* %12) #0
  %13 = mul <7 x i32> %11, <i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3>
  %14 = call <7 x i32> @dx.op.binary.v7i32(i32 39, <7 x i32> %13, <7 x i32> <i32 5, i32 5, i32 5, i32 5, i32 5, i32 5, i32 5>)
  store <7 x i32> %14, <7 x i32>* %4, align 4, !tbaa !10
  %15 = getelementptr <7 x i32>, <7 x i32>* %3, i32 0, i32 %2
  %16 = load i32, i32* %15, align 4, !tbaa !13
  %17 = add i32 %2, 2
  %18 = getelementptr <7 x i32>, <7 x i32>* %4, i32 0, i32 %17
  store i32 %16, i32* %18, align 4, !tbaa !13
  %19 = xor <7 x i32> %11, <i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>
  %20 = load <7 x i32>, <7 x i32>* %4, align 4, !tbaa !10
  %21 = icmp ugt <7 x i32> %11, <i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2>
  %22 = select <7 x i1> %21, <7 x i32> %20, <7 x i32> %19
  %23 = shl i32 %2, 6
  call void @dx.op.rawBufferVectorStore.v7i32(i32 304, %dx.types.Handle %6, i32 %23, i32 undef, <7 x i32> %22, i32 4)
  %24 = icmp ugt <7 x i32> %11, <i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3>
  %25 = call i1 @dx.op.vectorReduce.v7i1(i32 310, <7 x i1> %24)
  %26 = zext i1 %25 to i32
  %27 = icmp ne <7 x i32> %20, zeroinitializer
  %28 = call i1 @dx.op.vectorReduce.v7i1(i32 309, <7 x i1> %27)
  %29 = zext i1 %28 to i32
  %30 = getelementptr <7 x i32>, <7 x i32>* %3, i32 0, i32 6
  %31 = load i32, i32* %30, align 4, !tbaa !13
  %32 = insertelement <3 x i32> undef, i32 %26, i32 1
  %33 = insertelement <3 x i32> %32, i32 %29, i32 2
  %34 = insertelement <3 x i32> %33, i32 %31, i32 0
  %35 = or i32 %23, 32
  call void @dx.op.rawBufferVectorStore.v3i32(i32 304, %dx.types.Handle %6, i32 %35, i32 undef, <3 x i32> %34, i32 4)
  call void @llvm.lifetime.end(i64 28, i8* %12) #0
  call void @llvm.lifetime.end(i64 28, i8* %7) #0
  ret void
}

declare void @llvm.lifetime.start(i64, i8* nocapture) #0

declare void @llvm.lifetime.end(i64, i8* nocapture) #0

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #1

declare %dx.types.Handle @dx.op.createHandleFromHeap(i32, i32, i1, i1) #1

declare %dx.types.ResRet.v7i32 @dx.op.rawBufferVectorLoad.v7i32(i32, %dx.types.Handle, i32, i32, i32) #2

declare <7 x i32> @dx.op.binary.v7i32(i32, <7 x i32>, <7 x i32>) #1

declare void @dx.op.rawBufferVectorStore.v7i32(i32, %dx.types.Handle, i32, i32, <7 x i32>, i32) #0

declare void @dx.op.rawBufferVectorStore.v3i32(i32, %dx.types.Handle, i32, i32, <3 x i32>, i32) #0

declare i1 @dx.op.vectorReduce.v7i1(i32, <7 x i1>) #1

declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #1

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1) #1

attributes #0 = { nounwind }
attributes #1 = { nounwind readnone }
attributes #2 = { nounwind readonly }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!7}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 9}
!2 = !{i32 1, i32 10}
!3 = !{!"cs", i32 6, i32 9}
!4 = !{!5, null, null, null}
!5 = !{!6}
!6 = !{i32 0, %struct.ByteAddressBuffer* undef, !"", i32 0, i32 0, i32 1, i32 11, i32 0, null}
!7 = !{void ()* @main, !"main", null, !4, !8}
!8 = !{i32 0, i64 9663676432, i32 4, !9}
!9 = !{i32 2, i32 1, i32 1}
!10 = !{!11, !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = !{!14, !14, i64 0}
!14 = !{!"int", !11, i64 0}
