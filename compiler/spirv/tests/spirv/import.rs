//! What imported instructions compute.

use wavecheck_ir::{Coherence, Denorm, EntryFlags, Marks, Module, Op, Rate};
use wavecheck_spirv::{assemble, import, is_spirv};

use super::{assembly, bytes, output};

fn module(decorations: &str, declarations: &str, body: &str) -> Module {
    let text = assembly(decorations, declarations, body);
    import(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{body}"))
}

fn marks_of(module: &Module, op: Op) -> Vec<Marks> {
    let main = &module.functions[module.entry.function];
    main.all_insts().into_iter().filter(|&inst| main[inst].op == op).map(|inst| main[inst].marks).collect()
}

#[test]
fn expanded_instructions_compute_what_the_specification_says() {
    let declarations = "%minus7 = OpConstant %uint -7 | %u32 = OpConstant %uint 32 | %big = OpConstant %uint 0xfffffff0
        %pair = OpTypeStruct %uint %uint | %nan = OpConstant %float 0x1.8p+128 | %half = OpConstant %float 0x1p-1
        %c0 = OpConstantComposite %float2 %f3 %f1 | %c1 = OpConstantComposite %float2 %f4 %f2
        %m = OpConstantComposite %matrix %c0 %c1 | %halves = OpConstantComposite %float2 %half %f1";
    let one = 1f32.to_bits();
    let cases = [
        ("%r = OpSMod %uint %minus7 %u3", 2),
        ("%r = OpSMod %uint %u7 %minus7", 0),
        ("%r = OpBitFieldUExtract %uint %big %u2 %u4", 0xc),
        ("%r = OpBitFieldSExtract %uint %big %u2 %u4", 0xffff_fffc),
        ("%r = OpBitFieldUExtract %uint %big %u0 %u32", 0xffff_fff0),
        ("%r = OpBitFieldInsert %uint %big %u5 %u4 %u3", 0xffff_ffd0),
        ("%r = OpBitFieldInsert %uint %u9 %big %u32 %u0", 9),
        ("%p = OpIAddCarry %pair %big %u32 | %r = OpCompositeExtract %uint %p 1", 1),
        ("%p = OpISubBorrow %pair %u1 %u2 | %r = OpCompositeExtract %uint %p 1", 1),
        ("%p = OpUMulExtended %pair %big %u8 | %r = OpCompositeExtract %uint %p 1", 7),
        ("%r = OpSDot %uint %minus7 %u3 PackedVectorFormat4x8Bit", -21i32 as u32),
        ("%b = OpFUnordLessThan %bool %nan %f1 | %r = OpSelect %uint %b %u1 %u2", 1),
        ("%b = OpFOrdNotEqual %bool %nan %f1 | %r = OpSelect %uint %b %u1 %u2", 2),
        ("%b = OpFUnordGreaterThanEqual %bool %f0 %f1 | %r = OpSelect %uint %b %u1 %u2", 2),
        ("%n = OpFNegate %float %f7 | %x = OpFMod %float %n %f4 | %r = OpBitcast %uint %x", one),
        ("%x = OpExtInst %float %glsl Determinant %m | %r = OpConvertFToU %uint %x", 2),
        (
            "%i = OpExtInst %matrix %glsl MatrixInverse %m | %x = OpCompositeExtract %float %i 1 0 | %r = OpConvertFToS %uint %x",
            !1,
        ),
        (
            "%v = OpMatrixTimesVector %float2 %m %c1 | %x = OpCompositeExtract %float %v 0 | %r = OpConvertFToU %uint %x",
            20,
        ),
        (
            "%v = OpVectorTimesMatrix %float2 %c1 %m | %x = OpCompositeExtract %float %v 0 | %r = OpConvertFToU %uint %x",
            14,
        ),
        (
            "%i = OpCompositeInsert %matrix %f9 %m 1 0 | %x = OpExtInst %float %glsl Determinant %i | %r = OpConvertFToS %uint %x",
            !2,
        ),
        ("%r = OpExtInst %uint %glsl PackUnorm2x16 %halves", 0xffff_8000),
        ("%r = OpExtInst %uint %glsl PackHalf2x16 %halves", 0x3c00_3800),
        (
            "%v = OpExtInst %float2 %glsl UnpackSnorm2x16 %big | %x = OpCompositeExtract %float %v 0 | %r = OpBitcast %uint %x",
            (-16.0 / 32767f32).to_bits(),
        ),
        ("%x = OpExtInst %float %glsl Ldexp %f3 %u5 | %r = OpConvertFToU %uint %x", 96),
        ("%r = OpExtInst %uint %glsl SSign %minus7", u32::MAX),
    ];
    for (body, expected) in cases {
        let words = output(&module("", declarations, &format!("{body} | OpStore %to %r")));
        assert_eq!(words.first().copied().unwrap_or(0), expected, "{body}");
    }
}

#[test]
fn subgroup_instructions_give_each_lane_its_value() {
    let decorations = "OpDecorate %below BuiltIn SubgroupLtMask";
    let declarations = "%mask_at = OpTypePointer Input %uint4 | %below = OpVariable %mask_at Input";
    let odd = "%bit = OpBitwiseAnd %uint %id %u1 | %odd = OpIEqual %bool %bit %u1 | %b = OpGroupNonUniformBallot %uint4 %u3 %odd";
    let cases = [
        ("%r = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %id", [0, 1, 3, 6, 10, 15, 21, 28]),
        ("%r = OpGroupNonUniformIAdd %uint %u3 ClusteredReduce %id %u4", [6, 6, 6, 6, 22, 22, 22, 22]),
        ("%r = OpGroupIAddNonUniformAMD %uint %u3 ExclusiveScan %id", [0, 0, 1, 3, 6, 10, 15, 21]),
        ("%r = OpGroupNonUniformShuffleXor %uint %u3 %id %u1", [1, 0, 3, 2, 5, 4, 7, 6]),
        ("%r = OpGroupNonUniformRotateKHR %uint %u3 %id %u1 %u4", [1, 2, 3, 0, 5, 6, 7, 4]),
        ("%r = OpGroupNonUniformQuadSwap %uint %u3 %id %u2", [3, 2, 1, 0, 7, 6, 5, 4]),
        ("%r = OpGroupNonUniformBallotBitCount %uint %u3 InclusiveScan %b", [0, 1, 1, 2, 2, 3, 3, 4]),
        ("%r = OpGroupNonUniformBallotFindLSB %uint %u3 %b", [1; 8]),
        ("%r = OpGroupNonUniformBallotFindMSB %uint %u3 %b", [7; 8]),
        (
            "%own = OpGroupNonUniformInverseBallot %bool %u3 %b | %r = OpSelect %uint %own %u2 %u1",
            [1, 2, 1, 2, 1, 2, 1, 2],
        ),
        ("%p = OpAccessChain %input_at %below %u0 | %r = OpLoad %uint %p", [0, 1, 3, 7, 15, 31, 63, 127]),
    ];
    for (body, expected) in cases {
        assert_eq!(
            output(&module(decorations, declarations, &format!("{odd} | {body} | OpStore %to %r"))),
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_wave_op_before_a_break_stays_in_its_iteration() {
    let body = "%key = OpUMod %uint %id %u3 | OpBranch %head
        %head = OpLabel | %first = OpGroupNonUniformBroadcastFirst %uint %u3 %key | %mine = OpIEqual %bool %first %key
        OpLoopMerge %after %latch None | OpBranchConditional %mine %leave %latch
        %leave = OpLabel | %count = OpGroupNonUniformIAdd %uint %u3 Reduce %u1 | OpBranch %after
        %latch = OpLabel | OpBranch %head | %after = OpLabel | OpStore %to %count";
    assert_eq!(output(&module("", "", body)), [3, 3, 2, 3, 3, 2, 3, 3]);
}

#[test]
fn cases_fall_through_and_their_wave_ops_are_loose() {
    let body = "OpSelectionMerge %after None | OpSwitch %id %other 0 %a 1 %b 2 %after
        %a = OpLabel | %alone = OpGroupNonUniformIAdd %uint %u3 Reduce %u5 | OpBranch %b
        %b = OpLabel | %x = OpPhi %uint %alone %a %u1 %entry | %sum = OpGroupNonUniformIAdd %uint %u3 Reduce %x
        OpBranch %after | %other = OpLabel | OpBranch %after
        %after = OpLabel | %r = OpPhi %uint %sum %b %u2 %entry %u9 %other | OpStore %to %r";
    let module = module("", "", body);
    assert_eq!(output(&module), [6, 6, 2, 9, 9, 9, 9, 9]);
    assert_eq!(marks_of(&module, Op::WaveReduce), [Marks::empty(), Marks::LOOSE]);
}

#[test]
fn layouts_follow_their_decorations() {
    let declarations = "%mixed = OpTypeStruct %uint %matrix %words | %mixed_at = OpTypePointer StorageBuffer %mixed
        %In = OpVariable %mixed_at StorageBuffer | %float_at = OpTypePointer StorageBuffer %float";
    let cell = "%p = OpAccessChain %float_at %In %u1 %u0 %u1 | %x = OpLoad %float %p | %r = OpBitcast %uint %x";
    for (order, body, expected) in
        [("ColMajor", cell, 4), ("RowMajor", cell, 7), ("RowMajor", "%r = OpArrayLength %uint %In 2", 6)]
    {
        let decorations = format!(
            "OpDecorate %In DescriptorSet 0 | OpDecorate %In Binding 1 | OpDecorate %mixed Block
            OpMemberDecorate %mixed 0 Offset 0 | OpMemberDecorate %mixed 1 Offset 8 | OpMemberDecorate %mixed 2 Offset 40
            OpMemberDecorate %mixed 1 MatrixStride 16 | OpMemberDecorate %mixed 1 {order}"
        );
        assert_eq!(
            output(&module(&decorations, declarations, &format!("{body} | OpStore %to %r")))[0],
            expected,
            "{order} {body}"
        );
    }
}

#[test]
fn constants_made_from_a_specialised_one_follow_it() {
    let declarations = "%n = OpSpecConstant %uint 1 | %more = OpSpecConstantOp %uint IAdd %n %u2
        %v = OpSpecConstantComposite %uint4 %u0 %more %u0 %u0";
    assert_eq!(
        output(&module("OpDecorate %n SpecId 7", declarations, "%r = OpCompositeExtract %uint %v 1 | OpStore %to %r"))
            [0],
        42
    );
}

#[test]
fn decorations_and_modes_become_marks() {
    let decorations = "OpExecutionMode %main DenormFlushToZero 32 | OpExecutionMode %main MaximallyReconvergesKHR
        OpDecorate %a NoContraction | OpDecorate %b RelaxedPrecision | OpDecorate %c FPFastMathMode NotNaN|NSZ
        OpDecorate %d FPFastMathMode AllowContract|AllowReassoc";
    let body = ["a", "b", "c", "d"].map(|name| format!("%{name} = OpFAdd %float %x %f2")).join(" | ");
    let module = module(decorations, "", &format!("%x = OpConvertUToF %float %id | {body}"));
    assert_eq!(
        marks_of(&module, Op::FAdd),
        [Marks::PRECISE, Marks::RELAXED, Marks::PRECISE, Marks::KEEPS_NAN | Marks::KEEPS_SIGN]
    );
    assert_eq!((module.target.denorm, module.entry.flags), (Denorm::Flush, EntryFlags::MAXIMAL_RECONVERGENCE));
}

#[test]
fn vulkans_memory_model_is_kept_on_each_access() {
    let text =
        assembly("", "", "OpStore %to %id MakePointerAvailable|NonPrivatePointer %u5").replace("GLSL450", "Vulkan");
    let module = import(text.as_bytes()).unwrap();
    assert_eq!(marks_of(&module, Op::Store), [Marks::AVAILABLE]);
    assert!(module.resources.values().all(|resource| resource.coherence == Coherence::PerAccess));
}

#[test]
fn a_block_of_built_ins_is_split_into_its_members() {
    let decorations = "OpDecorate %vertex Block | OpMemberDecorate %vertex 0 BuiltIn PointSize
        OpMemberDecorate %vertex 1 BuiltIn Position | OpExecutionMode %main OutputTrianglesEXT";
    let declarations = "%float4 = OpTypeVector %float 4 | %vertex = OpTypeStruct %float %float4
        %vertices = OpTypeArray %vertex %u8 | %all_at = OpTypePointer Output %vertices | %all = OpVariable %all_at Output
        %float_at = OpTypePointer Output %float";
    let body = "OpSetMeshOutputsEXT %u8 %u0 | %p = OpAccessChain %float_at %all %id %u1 %u3 | OpStore %p %f1";
    let module = import(assembly(decorations, declarations, body).replace("GLCompute", "MeshEXT").as_bytes()).unwrap();
    let elements = module.globals.values().filter_map(|global| global.interface.as_ref());
    assert_eq!(
        Vec::from_iter(elements.map(|element| (&*element.semantic, element.rate))),
        [("SV_POSITION", Rate::Vertex)]
    );
}

#[test]
fn debug_lines_place_instructions() {
    let module = module(r#"%file = OpString "a \"b\".hlsl""#, "", "OpLine %file 12 5 | OpStore %to %id");
    let main = &module.functions[module.entry.function];
    let store = main.all_insts().into_iter().find(|&inst| main[inst].op == Op::Store).unwrap();
    let loc = main[store].loc;
    assert_eq!((&*module.files[usize::from(loc.file)], loc.line, loc.column), ("a \"b\".hlsl", 12, 5));
}

#[test]
fn text_and_both_byte_orders_are_one_module() {
    let text = assembly("", "", "OpStore %to %id");
    let words = assemble(&text).unwrap();
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    for file in [format!("\u{feff}; A comment.\r\n{text}").into_bytes(), bytes(&words), bytes(&swapped)] {
        assert!(is_spirv(&file));
        assert_eq!(output(&import(&file).unwrap()), [0, 1, 2, 3, 4, 5, 6, 7]);
    }
    assert!(!is_spirv(b"Opacity main();") && !is_spirv(b"; comment\ntarget triple") && !is_spirv(b""));
}

#[test]
fn literals_assemble_to_their_bits() {
    let cases: [(&str, &str, &[u32]); 7] = [
        ("OpTypeInt 16 1", "-2", &[0xffff_fffe]),
        ("OpTypeInt 16 0", "0xfffe", &[0xfffe]),
        ("OpTypeInt 64 0", "4294967298", &[2, 1]),
        ("OpTypeFloat 16", "-0x1p+16", &[0xfc00]),
        ("OpTypeFloat 32", "0x1p-149", &[1]),
        ("OpTypeFloat 32", "-0x1.0002p+128", &[0xff80_0100]),
        ("OpTypeFloat 64", "0x1p-1074", &[1, 0]),
    ];
    for (ty, literal, expected) in cases {
        assert!(
            assemble(&format!("%t = {ty}\n%c = OpConstant %t {literal}")).unwrap().ends_with(expected),
            "{literal}"
        );
    }
}

#[test]
fn a_heap_keeps_its_meaning_under_a_numbered_name() {
    let heap_handles = |name: &str| {
        let module = module(
            &format!("OpName %many \"{name}\" | OpDecorate %many DescriptorSet 0 | OpDecorate %many Binding 5"),
            "%blocks = OpTypeRuntimeArray %block | %many_at = OpTypePointer StorageBuffer %blocks
             %many = OpVariable %many_at StorageBuffer",
            "%from = OpAccessChain %word_at %many %u1 %u0 %id | %r = OpLoad %uint %from",
        );
        marks_of(&module, Op::HeapHandle).len()
    };
    assert_eq!(["ResourceDescriptorHeap", "ResourceDescriptorHeap_12", "Buffers_12"].map(heap_handles), [1, 1, 0]);
}
