// Each family of wave and quad op, with debug lines.
// ARGS: -T cs_6_7 -Zi -Qembed_debug
//--- before.hlsl
StructuredBuffer<int> In : register(t0);
RWStructuredBuffer<uint4> Out : register(u0);
[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) {
  int x = In[lane] % 4 - 1;
  uint4 peers = WaveMatch(x);
  Out[lane * 4] = uint4(WaveActiveMin(x), WaveActiveMin((uint)x), WavePrefixProduct((uint)x), WaveActiveBitXor((uint)x));
  Out[lane * 4 + 1] = uint4(WaveActiveBallot(x > 0).x, WavePrefixCountBits(x > 0), WaveActiveAllEqual(x), WaveActiveAnyTrue(x > 1));
  Out[lane * 4 + 2] = uint4(peers.x, WaveMultiPrefixSum(lane, peers), WaveMultiPrefixBitOr(lane, peers), WaveReadLaneAt(x, 2));
  Out[lane * 4 + 3] = uint4(QuadReadAcrossY(x), QuadReadLaneAt(x, 1), QuadAny(x == 0), QuadAll(x >= 0));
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
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.fouri32 = type { i32, i32, i32, i32 }
%"class.StructuredBuffer<int>" = type { i32 }
%"class.RWStructuredBuffer<vector<unsigned int, 4> >" = type { <4 x i32> }

define void @main() {
  %Out_UAV_structbuf = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 0, i32 0, i32 0, i8 1 }, i32 0, i1 false), !dbg !63 ; line:4 col:11
  %In_texture_structbuf = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false), !dbg !63 ; line:4 col:11
  %1 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96), !dbg !63 ; line:4 col:11
  call void @llvm.dbg.value(metadata i32 %1, i64 0, metadata !64, metadata !65), !dbg !66 ; var:"lane" !DIExpression() func:"main"
  %2 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %In_texture_structbuf, %dx.types.ResourceProperties { i32 12, i32 4 }), !dbg !63 ; line:4 col:11
  %RawBufferLoad = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %2, i32 %1, i32 0, i8 1, i32 4), !dbg !63 ; line:4 col:11
  %3 = extractvalue %dx.types.ResRet.i32 %RawBufferLoad, 0, !dbg !63 ; line:4 col:11
  %4 = srem i32 %3, 4, !dbg !67 ; line:4 col:20
  %5 = add nsw i32 %4, -1, !dbg !68 ; line:4 col:24
  call void @llvm.dbg.value(metadata i32 %5, i64 0, metadata !69, metadata !65), !dbg !70 ; var:"x" !DIExpression() func:"main"
  %6 = call %dx.types.fouri32 @dx.op.waveMatch.i32(i32 165, i32 %5), !dbg !71 ; line:5 col:17
  %7 = extractvalue %dx.types.fouri32 %6, 0, !dbg !71 ; line:5 col:17
  %8 = extractvalue %dx.types.fouri32 %6, 1, !dbg !71 ; line:5 col:17
  %9 = extractvalue %dx.types.fouri32 %6, 2, !dbg !71 ; line:5 col:17
  %10 = extractvalue %dx.types.fouri32 %6, 3, !dbg !71 ; line:5 col:17
  call void @llvm.dbg.value(metadata i32 %7, i64 0, metadata !72, metadata !73), !dbg !74 ; var:"peers" !DIExpression(DW_OP_bit_piece, 0, 32) func:"main"
  call void @llvm.dbg.value(metadata i32 %8, i64 0, metadata !72, metadata !75), !dbg !74 ; var:"peers" !DIExpression(DW_OP_bit_piece, 32, 32) func:"main"
  call void @llvm.dbg.value(metadata i32 %9, i64 0, metadata !72, metadata !76), !dbg !74 ; var:"peers" !DIExpression(DW_OP_bit_piece, 64, 32) func:"main"
  call void @llvm.dbg.value(metadata i32 %10, i64 0, metadata !72, metadata !77), !dbg !74 ; var:"peers" !DIExpression(DW_OP_bit_piece, 96, 32) func:"main"
  %WaveActiveOp1 = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %5, i8 2, i8 0), !dbg !78 ; line:6 col:25
  %WaveActiveOp = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %5, i8 2, i8 1), !dbg !79 ; line:6 col:43
  %WavePrefixOp = call i32 @dx.op.wavePrefixOp.i32(i32 121, i32 %5, i8 1, i8 1), !dbg !80 ; line:6 col:67
  %WaveActiveBit = call i32 @dx.op.waveActiveBit.i32(i32 120, i32 %5, i8 2), !dbg !81 ; line:6 col:95
  %11 = shl i32 %1, 2, !dbg !82 ; line:6 col:12
  %12 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %Out_UAV_structbuf, %dx.types.ResourceProperties { i32 4108, i32 16 }), !dbg !83 ; line:6 col:3
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %12, i32 %11, i32 0, i32 %WaveActiveOp1, i32 %WaveActiveOp, i32 %WavePrefixOp, i32 %WaveActiveBit, i8 15, i32 4), !dbg !84 ; line:6 col:17
  %13 = icmp sgt i32 %4, 1, !dbg !85 ; line:7 col:48
  %WaveActiveBallot = call %dx.types.fouri32 @dx.op.waveActiveBallot(i32 116, i1 %13), !dbg !86 ; line:7 col:29
  %14 = extractvalue %dx.types.fouri32 %WaveActiveBallot, 0, !dbg !86 ; line:7 col:29
  %WavePrefixBitCount = call i32 @dx.op.wavePrefixOp(i32 136, i1 %13), !dbg !87 ; line:7 col:56
  %WaveActiveAllEqual = call i1 @dx.op.waveActiveAllEqual.i32(i32 115, i32 %5), !dbg !88 ; line:7 col:84
  %15 = zext i1 %WaveActiveAllEqual to i32, !dbg !88 ; line:7 col:84
  %16 = icmp sgt i32 %5, 1, !dbg !89 ; line:7 col:127
  %WaveAnyTrue = call i1 @dx.op.waveAnyTrue(i32 113, i1 %16), !dbg !90 ; line:7 col:107
  %17 = zext i1 %WaveAnyTrue to i32, !dbg !90 ; line:7 col:107
  %18 = or i32 %11, 1, !dbg !91 ; line:7 col:16
  %19 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %Out_UAV_structbuf, %dx.types.ResourceProperties { i32 4108, i32 16 }), !dbg !92 ; line:7 col:3
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %19, i32 %18, i32 0, i32 %14, i32 %WavePrefixBitCount, i32 %15, i32 %17, i8 15, i32 4), !dbg !93 ; line:7 col:21
  %WaveMultiPrefixOp2 = call i32 @dx.op.waveMultiPrefixOp.i32(i32 166, i32 %1, i32 %7, i32 %8, i32 %9, i32 %10, i8 0, i8 1), !dbg !94 ; line:8 col:38
  %WaveMultiPrefixOp = call i32 @dx.op.waveMultiPrefixOp.i32(i32 166, i32 %1, i32 %7, i32 %8, i32 %9, i32 %10, i8 2, i8 0), !dbg !95 ; line:8 col:71
  %WaveReadLaneAt = call i32 @dx.op.waveReadLaneAt.i32(i32 117, i32 %5, i32 2), !dbg !96 ; line:8 col:106
  %20 = or i32 %11, 2, !dbg !97 ; line:8 col:16
  %21 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %Out_UAV_structbuf, %dx.types.ResourceProperties { i32 4108, i32 16 }), !dbg !98 ; line:8 col:3
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %21, i32 %20, i32 0, i32 %7, i32 %WaveMultiPrefixOp2, i32 %WaveMultiPrefixOp, i32 %WaveReadLaneAt, i8 15, i32 4), !dbg !99 ; line:8 col:21
  %QuadOp = call i32 @dx.op.quadOp.i32(i32 123, i32 %5, i8 1), !dbg !100 ; line:9 col:29
  %QuadReadLaneAt = call i32 @dx.op.quadReadLaneAt.i32(i32 122, i32 %5, i32 1), !dbg !101 ; line:9 col:49
  %22 = icmp eq i32 %5, 0, !dbg !102 ; line:9 col:81
  %QuadVote3 = call i1 @dx.op.quadVote.i1(i32 222, i1 %22, i8 0), !dbg !103 ; line:9 col:71
  %23 = zext i1 %QuadVote3 to i32, !dbg !103 ; line:9 col:71
  %24 = icmp sgt i32 %4, 0, !dbg !104 ; line:9 col:98
  %QuadVote = call i1 @dx.op.quadVote.i1(i32 222, i1 %24, i8 1), !dbg !105 ; line:9 col:88
  %25 = zext i1 %QuadVote to i32, !dbg !105 ; line:9 col:88
  %26 = or i32 %11, 3, !dbg !106 ; line:9 col:16
  %27 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %Out_UAV_structbuf, %dx.types.ResourceProperties { i32 4108, i32 16 }), !dbg !107 ; line:9 col:3
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %27, i32 %26, i32 0, i32 %QuadOp, i32 %QuadReadLaneAt, i32 %23, i32 %25, i8 15, i32 4), !dbg !108 ; line:9 col:21
  ret void, !dbg !109 ; line:10 col:1
}

declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #0

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32) #1

declare %dx.types.fouri32 @dx.op.waveMatch.i32(i32, i32) #2

declare i32 @dx.op.waveActiveBit.i32(i32, i32, i8) #2

declare i32 @dx.op.wavePrefixOp.i32(i32, i32, i8, i8) #2

declare i32 @dx.op.waveActiveOp.i32(i32, i32, i8, i8) #2

declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32) #2

declare %dx.types.fouri32 @dx.op.waveActiveBallot(i32, i1) #2

declare i32 @dx.op.wavePrefixOp(i32, i1) #2

declare i1 @dx.op.waveActiveAllEqual.i32(i32, i32) #2

declare i1 @dx.op.waveAnyTrue(i32, i1) #2

declare i32 @dx.op.waveMultiPrefixOp.i32(i32, i32, i32, i32, i32, i32, i8, i8) #2

declare i32 @dx.op.quadReadLaneAt.i32(i32, i32, i32) #2

declare i32 @dx.op.waveReadLaneAt.i32(i32, i32, i32) #2

declare i32 @dx.op.quadOp.i32(i32, i32, i8) #2

declare i1 @dx.op.quadVote.i1(i32, i1, i8) #2

declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #0

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1) #0

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind readonly }
attributes #2 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!30, !31}
!llvm.ident = !{!32}
!dx.source.contents = !{!33}
!dx.source.defines = !{!2}
!dx.source.mainFileName = !{!34}
!dx.source.args = !{!35}
!dx.version = !{!36}
!dx.valver = !{!37}
!dx.shaderModel = !{!38}
!dx.resources = !{!39}
!dx.typeAnnotations = !{!46, !57}
!dx.entryPoints = !{!60}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, producer: "dxc(private) 1.9.0.0 (private, 00000000)", isOptimized: false, runtimeVersion: 0, emissionKind: 1, enums: !2, retainedTypes: !3, subprograms: !17, globals: !21)
!1 = !DIFile(filename: "before.hlsl", directory: "")
!2 = !{}
!3 = !{!4, !16}
!4 = !DIDerivedType(tag: DW_TAG_typedef, name: "uint4", file: !1, line: 5, baseType: !5)
!5 = !DICompositeType(tag: DW_TAG_class_type, name: "vector<unsigned int, 4>", file: !1, line: 5, size: 128, align: 32, elements: !6, templateParams: !12)
!6 = !{!7, !9, !10, !11}
!7 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !5, file: !1, line: 5, baseType: !8, size: 32, align: 32, flags: DIFlagPublic)
!8 = !DIBasicType(name: "unsigned int", size: 32, align: 32, encoding: DW_ATE_unsigned)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "y", scope: !5, file: !1, line: 5, baseType: !8, size: 32, align: 32, offset: 32, flags: DIFlagPublic)
!10 = !DIDerivedType(tag: DW_TAG_member, name: "z", scope: !5, file: !1, line: 5, baseType: !8, size: 32, align: 32, offset: 64, flags: DIFlagPublic)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "w", scope: !5, file: !1, line: 5, baseType: !8, size: 32, align: 32, offset: 96, flags: DIFlagPublic)
!12 = !{!13, !14}
!13 = !DITemplateTypeParameter(name: "element", type: !8)
!14 = !DITemplateValueParameter(name: "element_count", type: !15, value: i32 4)
!15 = !DIBasicType(name: "int", size: 32, align: 32, encoding: DW_ATE_signed)
!16 = !DIDerivedType(tag: DW_TAG_typedef, name: "uint", file: !1, baseType: !8)
!17 = !{!18}
!18 = !DISubprogram(name: "main", scope: !1, file: !1, line: 3, type: !19, isLocal: false, isDefinition: true, scopeLine: 3, flags: DIFlagPrototyped, isOptimized: false, function: void ()* @main)
!19 = !DISubroutineType(types: !20)
!20 = !{null, !16}
!21 = !{!22, !26}
!22 = !DIGlobalVariable(name: "In", linkageName: "\01?In@@3V?$StructuredBuffer@H@@A", scope: !0, file: !1, line: 1, type: !23, isLocal: false, isDefinition: true)
!23 = !DICompositeType(tag: DW_TAG_class_type, name: "StructuredBuffer<int>", file: !1, line: 1, size: 32, align: 32, elements: !2, templateParams: !24)
!24 = !{!25}
!25 = !DITemplateTypeParameter(name: "element", type: !15)
!26 = !DIGlobalVariable(name: "Out", linkageName: "\01?Out@@3V?$RWStructuredBuffer@V?$vector@I$03@@@@A", scope: !0, file: !1, line: 2, type: !27, isLocal: false, isDefinition: true)
!27 = !DICompositeType(tag: DW_TAG_class_type, name: "RWStructuredBuffer<vector<unsigned int, 4> >", file: !1, line: 2, size: 128, align: 32, elements: !2, templateParams: !28)
!28 = !{!29}
!29 = !DITemplateTypeParameter(name: "element", type: !5)
!30 = !{i32 2, !"Dwarf Version", i32 4}
!31 = !{i32 2, !"Debug Info Version", i32 3}
!32 = !{!"dxc(private) 1.9.0.0 (private, 00000000)"}
!33 = !{!"before.hlsl", !"StructuredBuffer<int> In : register(t0);\0ARWStructuredBuffer<uint4> Out : register(u0);\0A[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) {\0A  int x = In[lane] % 4 - 1;\0A  uint4 peers = WaveMatch(x);\0A  Out[lane * 4] = uint4(WaveActiveMin(x), WaveActiveMin((uint)x), WavePrefixProduct((uint)x), WaveActiveBitXor((uint)x));\0A  Out[lane * 4 + 1] = uint4(WaveActiveBallot(x > 0).x, WavePrefixCountBits(x > 0), WaveActiveAllEqual(x), WaveActiveAnyTrue(x > 1));\0A  Out[lane * 4 + 2] = uint4(peers.x, WaveMultiPrefixSum(lane, peers), WaveMultiPrefixBitOr(lane, peers), WaveReadLaneAt(x, 2));\0A  Out[lane * 4 + 3] = uint4(QuadReadAcrossY(x), QuadReadLaneAt(x, 1), QuadAny(x == 0), QuadAll(x >= 0));\0A}\0A"}
!34 = !{!"before.hlsl"}
!35 = !{!"-E", !"main", !"-T", !"cs_6_7", !"-Zi", !"-Qembed_debug"}
!36 = !{i32 1, i32 7}
!37 = !{i32 1, i32 10}
!38 = !{!"cs", i32 6, i32 7}
!39 = !{!40, !43, null, null}
!40 = !{!41}
!41 = !{i32 0, %"class.StructuredBuffer<int>"* undef, !"In", i32 0, i32 0, i32 1, i32 12, i32 0, !42}
!42 = !{i32 1, i32 4}
!43 = !{!44}
!44 = !{i32 0, %"class.RWStructuredBuffer<vector<unsigned int, 4> >"* undef, !"Out", i32 0, i32 0, i32 1, i32 12, i1 false, i1 false, i1 false, !45}
!45 = !{i32 1, i32 16}
!46 = !{i32 0, %"class.StructuredBuffer<int>" undef, !47, %"class.RWStructuredBuffer<vector<unsigned int, 4> >" undef, !52}
!47 = !{i32 4, !48, !49}
!48 = !{i32 6, !"h", i32 3, i32 0, i32 7, i32 4}
!49 = !{i32 0, !50}
!50 = !{!51}
!51 = !{i32 0, i32 undef}
!52 = !{i32 16, !53, !54}
!53 = !{i32 6, !"h", i32 3, i32 0, i32 7, i32 5}
!54 = !{i32 0, !55}
!55 = !{!56}
!56 = !{i32 0, <4 x i32> undef}
!57 = !{i32 1, void ()* @main, !58}
!58 = !{!59}
!59 = !{i32 0, !2, !2}
!60 = !{void ()* @main, !"main", null, !39, !61}
!61 = !{i32 0, i64 8590458896, i32 4, !62}
!62 = !{i32 8, i32 1, i32 1}
!63 = !DILocation(line: 4, column: 11, scope: !18)
!64 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "lane", arg: 1, scope: !18, file: !1, line: 3, type: !16)
!65 = !DIExpression()
!66 = !DILocation(line: 3, column: 38, scope: !18)
!67 = !DILocation(line: 4, column: 20, scope: !18)
!68 = !DILocation(line: 4, column: 24, scope: !18)
!69 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "x", scope: !18, file: !1, line: 4, type: !15)
!70 = !DILocation(line: 4, column: 7, scope: !18)
!71 = !DILocation(line: 5, column: 17, scope: !18)
!72 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "peers", scope: !18, file: !1, line: 5, type: !4)
!73 = !DIExpression(DW_OP_bit_piece, 0, 32)
!74 = !DILocation(line: 5, column: 9, scope: !18)
!75 = !DIExpression(DW_OP_bit_piece, 32, 32)
!76 = !DIExpression(DW_OP_bit_piece, 64, 32)
!77 = !DIExpression(DW_OP_bit_piece, 96, 32)
!78 = !DILocation(line: 6, column: 25, scope: !18)
!79 = !DILocation(line: 6, column: 43, scope: !18)
!80 = !DILocation(line: 6, column: 67, scope: !18)
!81 = !DILocation(line: 6, column: 95, scope: !18)
!82 = !DILocation(line: 6, column: 12, scope: !18)
!83 = !DILocation(line: 6, column: 3, scope: !18)
!84 = !DILocation(line: 6, column: 17, scope: !18)
!85 = !DILocation(line: 7, column: 48, scope: !18)
!86 = !DILocation(line: 7, column: 29, scope: !18)
!87 = !DILocation(line: 7, column: 56, scope: !18)
!88 = !DILocation(line: 7, column: 84, scope: !18)
!89 = !DILocation(line: 7, column: 127, scope: !18)
!90 = !DILocation(line: 7, column: 107, scope: !18)
!91 = !DILocation(line: 7, column: 16, scope: !18)
!92 = !DILocation(line: 7, column: 3, scope: !18)
!93 = !DILocation(line: 7, column: 21, scope: !18)
!94 = !DILocation(line: 8, column: 38, scope: !18)
!95 = !DILocation(line: 8, column: 71, scope: !18)
!96 = !DILocation(line: 8, column: 106, scope: !18)
!97 = !DILocation(line: 8, column: 16, scope: !18)
!98 = !DILocation(line: 8, column: 3, scope: !18)
!99 = !DILocation(line: 8, column: 21, scope: !18)
!100 = !DILocation(line: 9, column: 29, scope: !18)
!101 = !DILocation(line: 9, column: 49, scope: !18)
!102 = !DILocation(line: 9, column: 81, scope: !18)
!103 = !DILocation(line: 9, column: 71, scope: !18)
!104 = !DILocation(line: 9, column: 98, scope: !18)
!105 = !DILocation(line: 9, column: 88, scope: !18)
!106 = !DILocation(line: 9, column: 16, scope: !18)
!107 = !DILocation(line: 9, column: 3, scope: !18)
!108 = !DILocation(line: 9, column: 21, scope: !18)
!109 = !DILocation(line: 10, column: 1, scope: !18)
