//! What is wrong or left out is named and placed, and nothing makes the importer panic.

use wavecheck_spirv::{Position, assemble, import};

use super::{assembly, bytes};

#[test]
fn mistakes_are_reported_at_their_line() {
    let cases = [
        ("", "%bad = OpFrobnicate %uint", "unknown instruction `OpFrobnicate`"),
        ("", "%bad = OpIAdd %uint %u1", "an operand is missing"),
        ("", "%bad = OpIAdd %uint %u1 %u1 %u1", "too many operands"),
        ("", "%bad = OpIAdd %uint %u1 %nothing", "never defined"),
        ("", "%bad = OpIAdd %uint %u1 %f1", "do not fit"),
        ("", "%bad = OpIAdd %uint %bad %u1", "does not reach"),
        ("", "%bad = OpExtInst %float %glsl Sine %f1", "unknown instruction `Sine`"),
        ("", "OpBranch %bad | %next = OpLabel", "not a block"),
        ("%bad = OpConstant %uint 4294967296", "", "not a number of this type"),
        ("%bad = OpTypePointer Nowhere %uint", "", "unknown StorageClass `Nowhere`"),
        ("%bad = OpTypeArray %bad %u1", "%x = OpUndef %bad", "already declared"),
        ("%bad = OpSpecConstantOp %uint IAdd %bad %u1", "OpStore %to %bad", "limit of 128"),
        ("%bad = OpTypePointer CrossWorkgroup %uint", "%x = OpUndef %bad", "unsupported in SPIR-V: the storage class"),
        ("%bad = OpTypeCooperativeMatrixKHR %float %u3 %u8 %u8 %u0", "%x = OpUndef %bad", "OpTypeCooperativeMatrixKHR"),
        ("%huge = OpConstant %uint 2000000000 | %bad = OpTypeArray %uint %huge", "%x = OpUndef %bad", "limit"),
    ];
    for (declarations, body, expected) in cases {
        let text = assembly("", declarations, body);
        let (error, line) =
            (import(text.as_bytes()).unwrap_err(), text.lines().position(|line| line.contains("%bad")).unwrap());
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.position, Some(Position::Line(line as u32 + 1)), "{error}");
    }
}

#[test]
fn other_stages_are_refused_by_name() {
    let error = import(assembly("", "", "").replace("GLCompute", "MeshNV").as_bytes()).unwrap_err();
    assert!(error.unsupported && error.message.contains("MeshNV"), "{error}");
}

#[test]
fn an_instruction_of_another_stage_is_an_error() {
    for body in ["OpEmitVertex", "OpIgnoreIntersectionNV", "%hit = OpReportIntersectionKHR %bool %f1 %u0"] {
        let error = import(assembly("", "", body).as_bytes()).unwrap_err();
        assert!(error.message.contains("cannot be used in the compute stage"), "{error}");
    }
}

#[test]
fn deep_nesting_meets_a_limit() {
    let open = (0..300)
        .map(|n| format!("OpSelectionMerge %m{n} None | OpBranchConditional %true %t{n} %m{n} | %t{n} = OpLabel"));
    let close = (0..300).rev().map(|n| format!("OpBranch %m{n} | %m{n} = OpLabel"));
    let error = import(assembly("", "", &Vec::from_iter(open.chain(close)).join(" | ")).as_bytes()).unwrap_err();
    assert!(error.message.contains("nested constructs"), "{error}");
}

#[test]
fn a_damaged_binary_is_read_or_refused_with_a_position() {
    let body = "OpBranch %head | %head = OpLabel | %i = OpPhi %uint %u0 %entry %next %head | %next = OpIAdd %uint %i %u1
        %v = OpCompositeConstruct %float2 %f1 %f2 | %m = OpOuterProduct %matrix %v %v | %d = OpExtInst %float %glsl Determinant %m
        %more = OpULessThan %bool %next %id | OpLoopMerge %after %head None | OpBranchConditional %more %head %after
        %after = OpLabel | %s = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %next | OpStore %to %s";
    let words = assemble(&assembly("", "", body)).unwrap();
    let whole = bytes(&words);
    for length in 4..whole.len() {
        assert!(matches!(import(&whole[..length]).unwrap_err().position, Some(Position::Byte(_))), "{length}");
    }
    for at in 1..words.len() {
        for word in
            [0, 1, words[at] + 1, words[at].wrapping_sub(1), words[at] ^ 0x1_0000, words[words.len() - at], u32::MAX]
        {
            let mut damaged = words.clone();
            damaged[at] = word;
            match import(&bytes(&damaged)) {
                Ok(module) => wavecheck_ir::verify(&module).unwrap(),
                Err(error) => assert!(error.position.is_some(), "{error}"),
            }
        }
    }
}
