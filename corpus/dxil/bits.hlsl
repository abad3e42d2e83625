// The integer ops that DXIL and the IR spell differently.
// ARGS: -T cs_6_6 -enable-16bit-types
//--- before.hlsl
StructuredBuffer<uint4> In : register(t0);
RWStructuredBuffer<uint4> Out : register(u0);
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
  uint4 v = In[lane] * 0x9E3779B9;
  uint64_t wide = (uint64_t)v.x << 20;
  uint at = lane * 7, low, high;
  asuint((double)(int)v.y, low, high);
  Out[at] = uint4(firstbithigh(v.x), firstbithigh((int)v.y), firstbithigh(wide), firstbithigh((uint16_t)v.z));
  Out[at + 1] = uint4(reversebits(v.x), countbits(wide), firstbitlow(v.w), mad(v.x, v.y, v.z));
  Out[at + 2] = msad4(v.x, v.yz, In[lane] & 255);
  Out[at + 3] = uint4(AddUint64(v.xy, v.zw), low, high);
  Out[at + 4] = unpack_s8s32((int8_t4_packed)v.x) + unpack_u8u16((uint8_t4_packed)v.y);
  Out[at + 5] = uint4(pack_u8(v), pack_clamp_u8((int4)v >> 22), pack_clamp_s8((int4)v >> 23), v.x >> v.y);
  Out[at + 6] = uint4(dot4add_i8packed(v.x, v.y, 5), dot4add_u8packed(v.x, v.y, 5), min((int)v.x, (int)v.y), (int)v.x < (int)v.y);
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; In                                texture  struct         r/o      T0             t0     1
; Out                                   UAV  struct         r/w      U0             u0     1
target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.splitdouble = type { i32, i32 }
%dx.types.i32c = type { i32, i1 }
%dx.types.fouri32 = type { i32, i32, i32, i32 }
%dx.types.fouri16 = type { i16, i16, i16, i16 }
%"class.StructuredBuffer<vector<unsigned int, 4> >" = type { <4 x i32> }
%"class.RWStructuredBuffer<vector<unsigned int, 4> >" = type { <4 x i32> }

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 0, i32 0, i32 0, i8 1 }, i32 0, i1 false)
  %2 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
  %3 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %4 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %2, %dx.types.ResourceProperties { i32 12, i32 16 })
  %5 = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %4, i32 %3, i32 0, i8 15, i32 4)
  %6 = extractvalue %dx.types.ResRet.i32 %5, 0
  %7 = extractvalue %dx.types.ResRet.i32 %5, 1
  %8 = extractvalue %dx.types.ResRet.i32 %5, 2
  %9 = extractvalue %dx.types.ResRet.i32 %5, 3
  %10 = mul i32 %6, -1640531527
  %11 = mul i32 %7, -1640531527
  %12 = mul i32 %8, -1640531527
  %13 = mul i32 %9, -1640531527
  %14 = zext i32 %10 to i64
  %15 = shl nuw nsw i64 %14, 20
  %16 = mul i32 %3, 7
  %17 = sitofp i32 %11 to double
  %18 = call %dx.types.splitdouble @dx.op.splitDouble.f64(i32 102, double %17)
  %19 = extractvalue %dx.types.splitdouble %18, 0
  %20 = extractvalue %dx.types.splitdouble %18, 1
  %21 = call i32 @dx.op.unaryBits.i32(i32 33, i32 %10)
  %22 = sub i32 31, %21
  %23 = icmp eq i32 %21, -1
  %24 = select i1 %23, i32 -1, i32 %22
  %25 = call i32 @dx.op.unaryBits.i32(i32 34, i32 %11)
  %26 = sub i32 31, %25
  %27 = icmp eq i32 %25, -1
  %28 = select i1 %27, i32 -1, i32 %26
  %29 = call i32 @dx.op.unaryBits.i64(i32 33, i64 %15)
  %30 = sub i32 63, %29
  %31 = icmp eq i32 %29, -1
  %32 = select i1 %31, i32 -1, i32 %30
  %33 = trunc i32 %12 to i16
  %34 = call i32 @dx.op.unaryBits.i16(i32 33, i16 %33)
  %35 = sub i32 15, %34
  %36 = icmp eq i32 %34, -1
  %37 = select i1 %36, i32 -1, i32 %35
  %38 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %38, i32 %16, i32 0, i32 %24, i32 %28, i32 %32, i32 %37, i8 15, i32 4)
  %39 = call i32 @dx.op.unary.i32(i32 30, i32 %10)
  %40 = call i32 @dx.op.unaryBits.i64(i32 31, i64 %15)
  %41 = call i32 @dx.op.unaryBits.i32(i32 32, i32 %13)
  %42 = call i32 @dx.op.tertiary.i32(i32 49, i32 %10, i32 %11, i32 %12)
  %43 = add i32 %16, 1
  %44 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %44, i32 %43, i32 0, i32 %39, i32 %40, i32 %41, i32 %42, i8 15, i32 4)
  %45 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %2, %dx.types.ResourceProperties { i32 12, i32 16 })
  %46 = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %45, i32 %3, i32 0, i8 15, i32 4)
  %47 = extractvalue %dx.types.ResRet.i32 %46, 0
  %48 = extractvalue %dx.types.ResRet.i32 %46, 1
  %49 = extractvalue %dx.types.ResRet.i32 %46, 2
  %50 = extractvalue %dx.types.ResRet.i32 %46, 3
  %51 = and i32 %47, 255
  %52 = and i32 %48, 255
  %53 = and i32 %49, 255
  %54 = and i32 %50, 255
  %55 = lshr i32 %11, 8
  %56 = call i32 @dx.op.quaternary.i32(i32 53, i32 8, i32 24, i32 %12, i32 %55)
  %57 = lshr i32 %11, 16
  %58 = call i32 @dx.op.quaternary.i32(i32 53, i32 16, i32 16, i32 %12, i32 %57)
  %59 = lshr i32 %11, 24
  %60 = call i32 @dx.op.quaternary.i32(i32 53, i32 24, i32 8, i32 %12, i32 %59)
  %61 = call i32 @dx.op.tertiary.i32(i32 50, i32 %10, i32 %11, i32 %51)
  %62 = call i32 @dx.op.tertiary.i32(i32 50, i32 %10, i32 %56, i32 %52)
  %63 = call i32 @dx.op.tertiary.i32(i32 50, i32 %10, i32 %58, i32 %53)
  %64 = call i32 @dx.op.tertiary.i32(i32 50, i32 %10, i32 %60, i32 %54)
  %65 = add i32 %16, 2
  %66 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %66, i32 %65, i32 0, i32 %61, i32 %62, i32 %63, i32 %64, i8 15, i32 4)
  %67 = call %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32 44, i32 %10, i32 %12)
  %68 = extractvalue %dx.types.i32c %67, 0
  %69 = extractvalue %dx.types.i32c %67, 1
  %70 = zext i1 %69 to i32
  %71 = add i32 %11, %13
  %72 = add i32 %71, %70
  %73 = add i32 %16, 3
  %74 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %74, i32 %73, i32 0, i32 %68, i32 %72, i32 %19, i32 %20, i8 15, i32 4)
  %75 = call %dx.types.fouri32 @dx.op.unpack4x8.i32(i32 219, i8 1, i32 %10)
  %76 = extractvalue %dx.types.fouri32 %75, 0
  %77 = extractvalue %dx.types.fouri32 %75, 1
  %78 = extractvalue %dx.types.fouri32 %75, 2
  %79 = extractvalue %dx.types.fouri32 %75, 3
  %80 = call %dx.types.fouri16 @dx.op.unpack4x8.i16(i32 219, i8 0, i32 %11)
  %81 = extractvalue %dx.types.fouri16 %80, 0
  %82 = extractvalue %dx.types.fouri16 %80, 1
  %83 = extractvalue %dx.types.fouri16 %80, 2
  %84 = extractvalue %dx.types.fouri16 %80, 3
  %85 = zext i16 %81 to i32
  %86 = zext i16 %82 to i32
  %87 = zext i16 %83 to i32
  %88 = zext i16 %84 to i32
  %89 = add i32 %85, %76
  %90 = add i32 %86, %77
  %91 = add i32 %87, %78
  %92 = add i32 %88, %79
  %93 = add i32 %16, 4
  %94 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %94, i32 %93, i32 0, i32 %89, i32 %90, i32 %91, i32 %92, i8 15, i32 4)
  %95 = call i32 @dx.op.pack4x8.i32(i32 220, i8 0, i32 %10, i32 %11, i32 %12, i32 %13)
  %96 = ashr i32 %10, 22
  %97 = ashr i32 %11, 22
  %98 = ashr i32 %12, 22
  %99 = ashr i32 %13, 22
  %100 = call i32 @dx.op.pack4x8.i32(i32 220, i8 1, i32 %96, i32 %97, i32 %98, i32 %99)
  %101 = ashr i32 %10, 23
  %102 = ashr i32 %11, 23
  %103 = ashr i32 %12, 23
  %104 = ashr i32 %13, 23
  %105 = call i32 @dx.op.pack4x8.i32(i32 220, i8 2, i32 %101, i32 %102, i32 %103, i32 %104)
  %106 = and i32 %11, 31
  %107 = lshr i32 %10, %106
  %108 = add i32 %16, 5
  %109 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %109, i32 %108, i32 0, i32 %95, i32 %100, i32 %105, i32 %107, i8 15, i32 4)
  %110 = call i32 @dx.op.dot4AddPacked.i32(i32 163, i32 5, i32 %10, i32 %11)
  %111 = call i32 @dx.op.dot4AddPacked.i32(i32 164, i32 5, i32 %10, i32 %11)
  %112 = call i32 @dx.op.binary.i32(i32 38, i32 %10, i32 %11)
  %113 = icmp slt i32 %10, %11
  %114 = zext i1 %113 to i32
  %115 = add i32 %16, 6
  %116 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4108, i32 16 })
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %116, i32 %115, i32 0, i32 %110, i32 %111, i32 %112, i32 %114, i8 15, i32 4)
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32) #1

declare %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32) #2

declare %dx.types.splitdouble @dx.op.splitDouble.f64(i32, double) #0

declare i32 @dx.op.unaryBits.i32(i32, i32) #0

declare i32 @dx.op.unary.i32(i32, i32) #0

declare i32 @dx.op.unaryBits.i64(i32, i64) #0

declare i32 @dx.op.unaryBits.i16(i32, i16) #0

declare i32 @dx.op.dot4AddPacked.i32(i32, i32, i32, i32) #0

declare i32 @dx.op.tertiary.i32(i32, i32, i32, i32) #0

declare i32 @dx.op.quaternary.i32(i32, i32, i32, i32, i32) #0

declare %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32, i32, i32) #0

declare %dx.types.fouri32 @dx.op.unpack4x8.i32(i32, i8, i32) #0

declare %dx.types.fouri16 @dx.op.unpack4x8.i16(i32, i8, i32) #0

declare i32 @dx.op.pack4x8.i32(i32, i8, i32, i32, i32, i32) #0

declare i32 @dx.op.binary.i32(i32, i32, i32) #0

declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #0

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1) #0

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }
attributes #2 = { nounwind readonly }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!10}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 6}
!2 = !{i32 1, i32 10}
!3 = !{!"cs", i32 6, i32 6}
!4 = !{!5, !8, null, null}
!5 = !{!6}
!6 = !{i32 0, %"class.StructuredBuffer<vector<unsigned int, 4> >"* undef, !"", i32 0, i32 0, i32 1, i32 12, i32 0, !7}
!7 = !{i32 1, i32 16}
!8 = !{!9}
!9 = !{i32 0, %"class.RWStructuredBuffer<vector<unsigned int, 4> >"* undef, !"", i32 0, i32 0, i32 1, i32 12, i1 false, i1 false, i1 false, !7}
!10 = !{void ()* @main, !"main", null, !4, !11}
!11 = !{i32 0, i64 9437428, i32 4, !12}
!12 = !{i32 4, i32 1, i32 1}
