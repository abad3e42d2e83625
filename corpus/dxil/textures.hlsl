// Sampling, gathers, loads, queries and discard.
// ARGS: -T ps_6_7
//--- before.hlsl
Texture2D<float4> Colour : register(t0);
Texture2DArray<float> Depth : register(t1);
TextureCube<float2> Sky : register(t2);
SamplerState Linear : register(s0);
SamplerComparisonState Less : register(s1);
struct Targets { float4 a : SV_Target0; float4 b : SV_Target1; float4 c : SV_Target2; uint4 size : SV_Target3; };
Targets main(float4 position : SV_Position, float2 uv : UV, nointerpolation uint kind : KIND) {
  Targets o;
  o.a = float4(Colour.Sample(Linear, uv, int2(1, -1)).w, Colour.SampleBias(Linear, uv, 1).y, Sky.SampleLevel(Linear, float3(uv, 1), 0));
  o.b = Colour.GatherGreen(Linear, uv);
  o.c = float4(Depth.SampleCmpLevelZero(Less, float3(uv, 0), 0.5), Colour.SampleGrad(Linear, uv, 0.25, 0.125).x,
               Colour.Load(int3(position.xy, 0), int2(1, 0)).z, ddx_fine(position.x));
  Depth.GetDimensions(0, o.size.x, o.size.y, o.size.z, o.size.w);
  if (kind == 2) discard;
  return o;
}
//--- after.ll
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; Linear                            sampler      NA          NA      S0             s0     1
; Less                              sampler      NA          NA      S1             s1     1
; Colour                            texture     f32          2d      T0             t0     1
; Depth                             texture     f32     2darray      T1             t1     1
; Sky                               texture     f32        cube      T2             t2     1
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%dx.types.Dimensions = type { i32, i32, i32, i32 }
%"class.Texture2D<vector<float, 4> >" = type { <4 x float>, %"class.Texture2D<vector<float, 4> >::mips_type" }
%"class.Texture2D<vector<float, 4> >::mips_type" = type { i32 }
%"class.Texture2DArray<float>" = type { float, %"class.Texture2DArray<float>::mips_type" }
%"class.Texture2DArray<float>::mips_type" = type { i32 }
%"class.TextureCube<vector<float, 2> >" = type { <2 x float> }
%struct.SamplerState = type { i32 }
%struct.SamplerComparisonState = type { i32 }

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 2, i32 2, i32 0, i8 0 }, i32 2, i1 false)
  %2 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 1, i32 1, i32 0, i8 0 }, i32 1, i1 false)
  %3 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
  %4 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 1, i32 1, i32 0, i8 3 }, i32 1, i1 false)
  %5 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 0, i32 0, i32 0, i8 3 }, i32 0, i1 false)
  %6 = call i32 @dx.op.loadInput.i32(i32 4, i32 2, i32 0, i8 0, i32 undef)
  %7 = call float @dx.op.loadInput.f32(i32 4, i32 1, i32 0, i8 0, i32 undef)
  %8 = call float @dx.op.loadInput.f32(i32 4, i32 1, i32 0, i8 1, i32 undef)
  %9 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  %10 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 1, i32 undef)
  %11 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %3, %dx.types.ResourceProperties { i32 2, i32 1033 })
  %12 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %5, %dx.types.ResourceProperties { i32 14, i32 0 })
  %13 = call %dx.types.ResRet.f32 @dx.op.sample.f32(i32 60, %dx.types.Handle %11, %dx.types.Handle %12, float %7, float %8, float undef, float undef, i32 1, i32 -1, i32 undef, float undef)
  %14 = extractvalue %dx.types.ResRet.f32 %13, 3
  %15 = call %dx.types.ResRet.f32 @dx.op.sampleBias.f32(i32 61, %dx.types.Handle %11, %dx.types.Handle %12, float %7, float %8, float undef, float undef, i32 0, i32 0, i32 undef, float 1.000000e+00, float undef)
  %16 = extractvalue %dx.types.ResRet.f32 %15, 1
  %17 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 5, i32 521 })
  %18 = call %dx.types.ResRet.f32 @dx.op.sampleLevel.f32(i32 62, %dx.types.Handle %17, %dx.types.Handle %12, float %7, float %8, float 1.000000e+00, float undef, i32 undef, i32 undef, i32 undef, float 0.000000e+00)
  %19 = extractvalue %dx.types.ResRet.f32 %18, 0
  %20 = extractvalue %dx.types.ResRet.f32 %18, 1
  %21 = call %dx.types.ResRet.f32 @dx.op.textureGather.f32(i32 73, %dx.types.Handle %11, %dx.types.Handle %12, float %7, float %8, float undef, float undef, i32 0, i32 0, i32 1)
  %22 = extractvalue %dx.types.ResRet.f32 %21, 0
  %23 = extractvalue %dx.types.ResRet.f32 %21, 1
  %24 = extractvalue %dx.types.ResRet.f32 %21, 2
  %25 = extractvalue %dx.types.ResRet.f32 %21, 3
  %26 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %2, %dx.types.ResourceProperties { i32 7, i32 265 })
  %27 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %4, %dx.types.ResourceProperties { i32 32782, i32 0 })
  %28 = call %dx.types.ResRet.f32 @dx.op.sampleCmpLevelZero.f32(i32 65, %dx.types.Handle %26, %dx.types.Handle %27, float %7, float %8, float 0.000000e+00, float undef, i32 0, i32 0, i32 undef, float 5.000000e-01)
  %29 = extractvalue %dx.types.ResRet.f32 %28, 0
  %30 = call %dx.types.ResRet.f32 @dx.op.sampleGrad.f32(i32 63, %dx.types.Handle %11, %dx.types.Handle %12, float %7, float %8, float undef, float undef, i32 0, i32 0, i32 undef, float 2.500000e-01, float 2.500000e-01, float undef, float 1.250000e-01, float 1.250000e-01, float undef, float undef)
  %31 = extractvalue %dx.types.ResRet.f32 %30, 0
  %32 = fptosi float %9 to i32
  %33 = fptosi float %10 to i32
  %34 = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %11, i32 0, i32 %32, i32 %33, i32 undef, i32 1, i32 0, i32 undef)
  %35 = extractvalue %dx.types.ResRet.f32 %34, 2
  %36 = call float @dx.op.unary.f32(i32 85, float %9)
  %37 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %2, %dx.types.ResourceProperties { i32 7, i32 265 })
  %38 = call %dx.types.Dimensions @dx.op.getDimensions(i32 72, %dx.types.Handle %37, i32 0)
  %39 = extractvalue %dx.types.Dimensions %38, 0
  %40 = extractvalue %dx.types.Dimensions %38, 1
  %41 = extractvalue %dx.types.Dimensions %38, 2
  %42 = extractvalue %dx.types.Dimensions %38, 3
  %43 = icmp eq i32 %6, 2
  br i1 %43, label %44, label %45

; <label>:44                                      ; preds = %0
  call void @dx.op.discard(i32 82, i1 true)
  br label %45

; <label>:45                                      ; preds = %44, %0
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %14)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 1, float %16)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 2, float %19)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 3, float %20)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0, float %22)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 1, float %23)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 2, float %24)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 3, float %25)
  call void @dx.op.storeOutput.f32(i32 5, i32 2, i32 0, i8 0, float %29)
  call void @dx.op.storeOutput.f32(i32 5, i32 2, i32 0, i8 1, float %31)
  call void @dx.op.storeOutput.f32(i32 5, i32 2, i32 0, i8 2, float %35)
  call void @dx.op.storeOutput.f32(i32 5, i32 2, i32 0, i8 3, float %36)
  call void @dx.op.storeOutput.i32(i32 5, i32 3, i32 0, i8 0, i32 %39)
  call void @dx.op.storeOutput.i32(i32 5, i32 3, i32 0, i8 1, i32 %40)
  call void @dx.op.storeOutput.i32(i32 5, i32 3, i32 0, i8 2, i32 %41)
  call void @dx.op.storeOutput.i32(i32 5, i32 3, i32 0, i8 3, i32 %42)
  ret void
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) #0

declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) #0

declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #1

declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32) #1

declare void @dx.op.discard(i32, i1) #1

declare %dx.types.ResRet.f32 @dx.op.sample.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float) #2

declare %dx.types.ResRet.f32 @dx.op.sampleBias.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float, float) #2

declare %dx.types.ResRet.f32 @dx.op.sampleLevel.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float) #2

declare %dx.types.ResRet.f32 @dx.op.textureGather.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32) #2

declare %dx.types.ResRet.f32 @dx.op.sampleCmpLevelZero.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float) #2

declare %dx.types.ResRet.f32 @dx.op.sampleGrad.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float, float, float, float, float, float, float) #2

declare %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i32) #2

declare float @dx.op.unary.f32(i32, float) #0

declare %dx.types.Dimensions @dx.op.getDimensions(i32, %dx.types.Handle, i32) #2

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
!dx.viewIdState = !{!13}
!dx.entryPoints = !{!14}

!0 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!1 = !{i32 1, i32 7}
!2 = !{i32 1, i32 10}
!3 = !{!"ps", i32 6, i32 7}
!4 = !{!5, null, null, !10}
!5 = !{!6, !8, !9}
!6 = !{i32 0, %"class.Texture2D<vector<float, 4> >"* undef, !"", i32 0, i32 0, i32 1, i32 2, i32 0, !7}
!7 = !{i32 0, i32 9}
!8 = !{i32 1, %"class.Texture2DArray<float>"* undef, !"", i32 0, i32 1, i32 1, i32 7, i32 0, !7}
!9 = !{i32 2, %"class.TextureCube<vector<float, 2> >"* undef, !"", i32 0, i32 2, i32 1, i32 5, i32 0, !7}
!10 = !{!11, !12}
!11 = !{i32 0, %struct.SamplerState* undef, !"", i32 0, i32 0, i32 1, i32 0, null}
!12 = !{i32 1, %struct.SamplerComparisonState* undef, !"", i32 0, i32 1, i32 1, i32 1, null}
!13 = !{[11 x i32] [i32 9, i32 16, i32 3072, i32 1024, i32 0, i32 0, i32 1023, i32 1023, i32 0, i32 0, i32 0]}
!14 = !{void ()* @main, !"main", !15, !4, null}
!15 = !{!16, !23, null}
!16 = !{!17, !20, !21}
!17 = !{i32 0, !"SV_Position", i8 9, i8 3, !18, i8 4, i32 1, i8 4, i32 0, i8 0, !19}
!18 = !{i32 0}
!19 = !{i32 3, i32 3}
!20 = !{i32 1, !"UV", i8 9, i8 0, !18, i8 2, i32 1, i8 2, i32 1, i8 0, !19}
!21 = !{i32 2, !"KIND", i8 5, i8 0, !18, i8 1, i32 1, i8 1, i32 2, i8 0, !22}
!22 = !{i32 3, i32 1}
!23 = !{!24, !26, !28, !30}
!24 = !{i32 0, !"SV_Target", i8 9, i8 16, !18, i8 0, i32 1, i8 4, i32 0, i8 0, !25}
!25 = !{i32 3, i32 15}
!26 = !{i32 1, !"SV_Target", i8 9, i8 16, !27, i8 0, i32 1, i8 4, i32 1, i8 0, !25}
!27 = !{i32 1}
!28 = !{i32 2, !"SV_Target", i8 9, i8 16, !29, i8 0, i32 1, i8 4, i32 2, i8 0, !25}
!29 = !{i32 2}
!30 = !{i32 3, !"SV_Target", i8 5, i8 16, !31, i8 0, i32 1, i8 4, i32 3, i8 0, !25}
!31 = !{i32 3}
