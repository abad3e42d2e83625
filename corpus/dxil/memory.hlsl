// Constant buffers, local and shared arrays, atomics and counters, with registers that DXC chooses after dropping Unused.
// ARGS: -T cs_6_2
//--- before.hlsl
struct Item { float3 place; uint tag; };
cbuffer Params { uint Shift; float2x3 Basis; uint Table[3]; }
Buffer<uint> Unused;
ByteAddressBuffer Words;
RWStructuredBuffer<Item> Items;
RWByteAddressBuffer Sums;
RWBuffer<uint> Typed[2];
groupshared uint Shared[4];
static const uint Primes[4] = {2, 3, 5, 7};
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
  uint local[4] = {Unused[0] * 0, Words.Load2(4).y, Table[lane % 3], Shift};
  local[lane] += Primes[3 - lane];
  Shared[lane] = local[(lane + 1) % 4];
  GroupMemoryBarrierWithGroupSync();
  InterlockedMax(Shared[0], lane);
  GroupMemoryBarrierWithGroupSync();
  Items[lane].tag = Shared[3 - lane];
  Items[lane].place.xz = Basis[lane & 1].zy;
  Sums.InterlockedAdd(8, local[lane]);
  InterlockedXor(Typed[1][0], lane);
  Items.IncrementCounter();
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; Params                            cbuffer      NA          NA     CB0            cb0     1
; Words                             texture    byte         r/o      T0             t0     1
; Items                                 UAV  struct     r/w+cnt      U0             u0     1
; Sums                                  UAV    byte         r/w      U1             u1     1
; Typed                                 UAV     u32         buf      U2             u2     2
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%dx.types.CBufRet.f32 = type { float, float, float, float }
%struct.ByteAddressBuffer = type { i32 }
%"class.RWStructuredBuffer<Item>" = type { %struct.Item }
%struct.Item = type { <3 x float>, i32 }
%struct.RWByteAddressBuffer = type { i32 }
%"class.RWBuffer<unsigned int>" = type { i32 }
%hostlayout.Params = type { i32, [3 x <2 x float>], [3 x i32] }

@"\01?Shared@@3PAIA" = external addrspace(3) global [4 x i32], align 4
@Primes = internal unnamed_addr constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 1, i32 1, i1 false)
  %2 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %3 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %4 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %5 = alloca [2 x float], align 4
  %6 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %7 = alloca [4 x i32], align 4
  %8 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 0
  store i32 0, i32* %8, align 4, !tbaa !18
  %9 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 1
  %10 = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %3, i32 4, i32 undef, i8 3, i32 4)
  %11 = extractvalue %dx.types.ResRet.i32 %10, 1
  store i32 %11, i32* %9, align 4, !tbaa !18
  %12 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 2
  %13 = urem i32 %6, 3
  %14 = or i32 %13, 4
  %15 = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %4, i32 %14)
  %16 = extractvalue %dx.types.CBufRet.i32 %15, 0
  store i32 %16, i32* %12, align 4, !tbaa !18
  %17 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 3
  %18 = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %4, i32 0)
  %19 = extractvalue %dx.types.CBufRet.i32 %18, 0
  store i32 %19, i32* %17, align 4, !tbaa !18
  %20 = sub i32 3, %6
  %21 = getelementptr inbounds [4 x i32], [4 x i32]* @Primes, i32 0, i32 %20
  %22 = load i32, i32* %21, align 4, !tbaa !18
  %23 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 %6
  %24 = load i32, i32* %23, align 4, !tbaa !18
  %25 = add i32 %24, %22
  store i32 %25, i32* %23, align 4, !tbaa !18
  %26 = add i32 %6, 1
  %27 = and i32 %26, 3
  %28 = getelementptr inbounds [4 x i32], [4 x i32]* %7, i32 0, i32 %27
  %29 = load i32, i32* %28, align 4, !tbaa !18
  %30 = getelementptr [4 x i32], [4 x i32] addrspace(3)* @"\01?Shared@@3PAIA", i32 0, i32 %6
  store i32 %29, i32 addrspace(3)* %30, align 4, !tbaa !18
  call void @dx.op.barrier(i32 80, i32 9)
  %31 = atomicrmw umax i32 addrspace(3)* getelementptr inbounds ([4 x i32], [4 x i32] addrspace(3)* @"\01?Shared@@3PAIA", i32 0, i32 0), i32 %6 seq_cst
  call void @dx.op.barrier(i32 80, i32 9)
  %32 = getelementptr [4 x i32], [4 x i32] addrspace(3)* @"\01?Shared@@3PAIA", i32 0, i32 %20
  %33 = load i32, i32 addrspace(3)* %32, align 4, !tbaa !18
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %2, i32 %6, i32 12, i32 %33, i32 undef, i32 undef, i32 undef, i8 1, i32 4)
  %34 = and i32 %6, 1
  %35 = getelementptr inbounds [2 x float], [2 x float]* %5, i32 0, i32 0
  %36 = getelementptr inbounds [2 x float], [2 x float]* %5, i32 0, i32 1
  %37 = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %4, i32 2)
  %38 = extractvalue %dx.types.CBufRet.f32 %37, 0
  %39 = extractvalue %dx.types.CBufRet.f32 %37, 1
  store float %38, float* %35, align 4
  store float %39, float* %36, align 4
  %40 = getelementptr inbounds [2 x float], [2 x float]* %5, i32 0, i32 %34
  %41 = load float, float* %40, align 4
  %42 = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %4, i32 3)
  %43 = extractvalue %dx.types.CBufRet.f32 %42, 0
  %44 = extractvalue %dx.types.CBufRet.f32 %42, 1
  store float %43, float* %35, align 4
  store float %44, float* %36, align 4
  %45 = load float, float* %40, align 4
  call void @dx.op.rawBufferStore.f32(i32 140, %dx.types.Handle %2, i32 %6, i32 0, float %45, float undef, float undef, float undef, i8 1, i32 4)
  call void @dx.op.rawBufferStore.f32(i32 140, %dx.types.Handle %2, i32 %6, i32 8, float %41, float undef, float undef, float undef, i8 1, i32 4)
  %46 = load i32, i32* %23, align 4, !tbaa !18
  %47 = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %1, i32 0, i32 8, i32 undef, i32 undef, i32 %46)
  %48 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 2, i32 3, i1 false)
  %49 = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %48, i32 3, i32 0, i32 undef, i32 undef, i32 %6)
  %50 = call i32 @dx.op.bufferUpdateCounter(i32 70, %dx.types.Handle %2, i8 1)
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32) #1

declare %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32) #2

declare void @dx.op.barrier(i32, i32) #3

declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32) #1

declare void @dx.op.rawBufferStore.f32(i32, %dx.types.Handle, i32, i32, float, float, float, float, i8, i32) #1

declare i32 @dx.op.bufferUpdateCounter(i32, %dx.types.Handle, i8) #1

declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32) #2

declare %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32, %dx.types.Handle, i32) #2

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #2

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }
attributes #2 = { nounwind readonly }
attributes #3 = { noduplicate nounwind }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!15}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 2}
!2 = !{i32 1, i32 10}
!3 = !{!"cs", i32 6, i32 2}
!4 = !{!5, !7, !13, null}
!5 = !{!6}
!6 = !{i32 0, %struct.ByteAddressBuffer* undef, !"", i32 0, i32 0, i32 1, i32 11, i32 0, null}
!7 = !{!8, !10, !11}
!8 = !{i32 0, %"class.RWStructuredBuffer<Item>"* undef, !"", i32 0, i32 0, i32 1, i32 12, i1 false, i1 true, i1 false, !9}
!9 = !{i32 1, i32 16}
!10 = !{i32 1, %struct.RWByteAddressBuffer* undef, !"", i32 0, i32 1, i32 1, i32 11, i1 false, i1 false, i1 false, null}
!11 = !{i32 2, [2 x %"class.RWBuffer<unsigned int>"]* undef, !"", i32 0, i32 2, i32 2, i32 10, i1 false, i1 false, i1 false, !12}
!12 = !{i32 0, i32 5}
!13 = !{!14}
!14 = !{i32 0, %hostlayout.Params* undef, !"", i32 0, i32 0, i32 1, i32 100, null}
!15 = !{void ()* @main, !"main", null, !4, !16}
!16 = !{i32 0, i64 16, i32 4, !17}
!17 = !{i32 4, i32 1, i32 1}
!18 = !{!19, !19, i64 0}
!19 = !{!"int", !20, i64 0}
!20 = !{!"omnipotent char", !21, i64 0}
!21 = !{!"Simple C/C++ TBAA"}
