//! The rules that SPIR-V and DXIL have of their own.

use wavecheck_ir::Module;
use wavecheck_oracle::{Latitude, Plan, match_by_location};

use crate::oracle::{judge_modules, verdict};
use crate::shader;

/// A kernel of eight threads. `code` is modes, decorations and a body, with `;;` between them. The body has the
/// integers `%n` and `%m` and the float `%x`, and leaves `%r`.
fn spirv(code: &str) -> Module {
    let [modes, decorations, body] =
        <[&str; 3]>::try_from(Vec::from_iter(code.rsplitn(3, ";;").chain(["", ""]).take(3)))
            .map(|[body, decorations, modes]| [modes, decorations, body])
            .unwrap();
    let model = if code.contains("Pointer") { "Vulkan" } else { "GLSL450" };
    let constants: String =
        [0, 1, 2, 3, 4, 7, 8, 72, 264, 2056, 8456].map(|n| format!("%{n}u = OpConstant %uint {n}\n")).concat();
    let text = format!(
        "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical {model}
        OpEntryPoint GLCompute %main \"main\" %index OpExecutionMode %main LocalSize 8 1 1 {modes}
        OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %words ArrayStride 4 OpDecorate %reals ArrayStride 4
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpDecorate %floats Block OpMemberDecorate %floats 0 Offset 0
        OpDecorate %U Binding 0 OpDecorate %F Binding 1 OpDecorate %Out Binding 2 OpDecorate %Scratch Binding 3 {decorations}
        %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        {constants} %zero = OpConstant %float 0 %one = OpConstant %float 1 %big = OpConstant %float 4194304
        %words = OpTypeRuntimeArray %uint %block = OpTypeStruct %words %reals = OpTypeRuntimeArray %float %floats = OpTypeStruct %reals
        %to_block = OpTypePointer StorageBuffer %block %to_floats = OpTypePointer StorageBuffer %floats
        %to_word = OpTypePointer StorageBuffer %uint %to_float = OpTypePointer StorageBuffer %float %to_input = OpTypePointer Input %uint
        %row = OpTypeArray %uint %8u %to_row = OpTypePointer Workgroup %row %to_cell = OpTypePointer Workgroup %uint
        %index = OpVariable %to_input Input %U = OpVariable %to_block StorageBuffer %F = OpVariable %to_floats StorageBuffer
        %Out = OpVariable %to_block StorageBuffer %Scratch = OpVariable %to_block StorageBuffer %Tile = OpVariable %to_row Workgroup
        %main = OpFunction %void None %fn %start = OpLabel %i = OpLoad %uint %index %j = OpIAdd %uint %i %8u %k = OpBitwiseXor %uint %i %1u
        %pn = OpAccessChain %to_word %U %0u %i %n = OpLoad %uint %pn %pm = OpAccessChain %to_word %U %0u %j %m = OpLoad %uint %pm
        %px = OpAccessChain %to_float %F %0u %i %x = OpLoad %float %px
        {body}
        %bits = OpBitcast %uint %r %po = OpAccessChain %to_word %Out %0u %i OpStore %po %bits OpReturn OpFunctionEnd"
    );
    wavecheck_spirv::import(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in {code}"))
}

const SUM: &str = "@ ;; %r = OpIAdd %uint %n %m";
const PRESERVING: &str = "OpExecutionMode %main SignedZeroInfNanPreserve 32 ;; ;; @";
const UNFUSED: &str = "OpDecorate %r NoContraction ;; @";
const CONTRACTED: &str = "OpDecorate %s FPFastMathMode AllowContract OpDecorate %r FPFastMathMode AllowContract ;; @";
const ROUNDED: &str = "%s = OpFAdd %float %x %big %r = OpFSub %float %s %big";
const IN_BUFFER: &str = "%a = OpAccessChain %to_word %Scratch %0u %i OpStore %a %n OpControlBarrier @ %b = OpAccessChain %to_word %Scratch %0u %k %r = OpLoad %uint %b";
const IN_TILE: &str = "%a = OpAccessChain %to_cell %Tile %i OpStore %a %n OpControlBarrier @ %b = OpAccessChain %to_cell %Tile %k %r = OpLoad %uint %b";
const ACROSS_TILE: &str = "%a = OpAccessChain %to_cell %Tile %i OpStore %a %n OpControlBarrier @ %far = OpISub %uint %7u %i %b = OpAccessChain %to_cell %Tile %far %r = OpLoad %uint %b";
const PRIVATE: &str = "%a = OpAccessChain %to_cell %Tile %i OpStore %a %n @ %b = OpAccessChain %to_cell %Tile %k %r = OpLoad %uint %b MakePointerVisible|NonPrivatePointer %2u";
const AVAILABLE: &str = "MakePointerAvailable|NonPrivatePointer %2u OpControlBarrier %2u %2u %264u";
const TOTAL: &str =
    "%a = OpAccessChain %to_word %Scratch %0u %0u %old = OpAtomicUMax %uint %a @ %0u %n %r = OpCopyObject %uint %m";

const HALVED: &str = "%low = OpBitwiseAnd %uint %n %7u %whole = OpConvertUToF %float %low %two = OpFAdd %float %one %one %h = OpFDiv %float %whole %two @";
const SLOPE: &str = "OpExecutionMode %main DerivativeGroupLinearKHR ;; ;; %r = @ %float %x";
const GUARDED: &str = "%bad = OpIEqual %bool %m %0u %by = OpSelect %uint %bad %1u %m %q = OpUDiv %uint %n @ %r = OpSelect %uint %bad %0u %q";
const GUARDED_POISON: &str = "OpExecutionMode %main ArithmeticPoisonKHR ;; ;; %bad = OpIEqual %bool %m %0u %by = OpSelect %uint %bad %1u %m %q = OpUDiv %uint %n @ %r = OpSelect %uint %bad %0u %q";

/// Code with `@` in it, what stands there before and after, and the verdict.
#[rustfmt::skip]
const EDITS: &[[&str; 4]] = &[
    // Several legal results.
    [HALVED, "%r = OpExtInst %float %glsl Round %h", "%r = OpExtInst %float %glsl RoundEven %h", "same"],
    [HALVED, "%r = OpExtInst %float %glsl RoundEven %h", "%r = OpExtInst %float %glsl Round %h", "contract"],
    [SLOPE, "OpDPdx", "OpDPdxCoarse", "same"],
    [SLOPE, "OpDPdx", "OpDPdxFine", "same"],
    [SLOPE, "OpDPdx", "OpDPdy", "value"],
    [SLOPE, "OpDPdxCoarse", "OpDPdxFine", "value"],
    [SLOPE, "OpDPdxCoarse", "OpDPdx", "contract"],
    // Poison.
    [GUARDED, "%by", "%m", "undefined"],
    [GUARDED_POISON, "%by", "%m", "same"],
    [SUM, "", "OpDecorate %r NoUnsignedWrap", "undefined"],
    [SUM, "", "OpDecorate %r NoSignedWrap", "undefined"],
    [SUM, "OpDecorate %r NoSignedWrap", "", "same"],
    ["@ ;; %low = OpBitwiseAnd %uint %n %7u %r = OpIAdd %uint %low %8u", "", "OpDecorate %r NoUnsignedWrap", "same"],
    ["%r = @", "OpBitwiseAnd %uint %n %7u", "OpSRem %uint %n %8u", "undefined"],
    ["%p = OpShiftRightLogical %uint %n %1u %r = @", "OpBitwiseAnd %uint %p %7u", "OpSRem %uint %p %8u", "same"],
    ["%r = OpExtInst %uint %glsl @", "UClamp %3u %n %m", "UMin %n %m", "value"],
    ["%p = OpExtInst %uint %glsl @", "UClamp %n %4u %m %r = OpCopyObject %uint %p", "UMax %n %4u %r = OpExtInst %uint %glsl UMin %p %m", "same"],
    ["%l = OpBitwiseAnd %uint %i %3u %r = @ %uint %3u %n %l", "OpGroupNonUniformShuffle", "OpGroupNonUniformBroadcast", "undefined"],
    ["%l = OpShiftRightLogical %uint %i %8u %r = @ %uint %3u %n %l", "OpGroupNonUniformShuffle", "OpGroupNonUniformBroadcast", "same"],
    // Floats.
    [PRESERVING, "%r = OpFAdd %float %x %zero", "%r = OpCopyObject %float %x", "value"],
    [PRESERVING, "%r = OpFSub %float %x %x", "%r = OpCopyObject %float %zero", "value"],
    [PRESERVING, "%r = OpFMul %float %x %one", "%r = OpFSub %float %x %zero", "same"],
    ["@", "%r = OpFAdd %float %x %zero", "%r = OpCopyObject %float %x", "same"],
    [UNFUSED, "%r = OpFAdd %float %x %zero", "%r = OpCopyObject %float %x", "same"],
    [CONTRACTED, ROUNDED, "%s = OpCopyObject %float %x %r = OpCopyObject %float %s", "precision"],
    ["@", ROUNDED, "%r = OpCopyObject %float %x", "same"],
    // Scopes and storage classes.
    [IN_BUFFER, "%2u %2u %72u", "%2u %2u %2056u", "undefined"],
    [IN_BUFFER, "%2u %2u %72u", "%2u %2u %264u", "undefined"],
    [IN_BUFFER, "%2u %1u %72u", "%2u %2u %72u", "same"],
    [IN_TILE, "%2u %2u %264u", "%3u %3u %264u", "same"],
    [IN_TILE, "%3u %3u %264u", "%3u %3u %72u", "undefined"],
    [ACROSS_TILE, "%2u %2u %264u", "%3u %3u %264u", "undefined"],
    [TOTAL, "%1u", "%3u", "undefined"],
    [TOTAL, "%1u", "%2u", "same"],
    [PRIVATE, AVAILABLE, "NonPrivatePointer OpControlBarrier %2u %2u %264u", "undefined"],
    [PRIVATE, AVAILABLE, "NonPrivatePointer OpControlBarrier %2u %2u %8456u", "same"],
    // Declarations.
    ["@ ;; ;; %r = OpFMul %float %x %x", "OpExecutionMode %main DenormFlushToZero 32", "", "contract"],
    ["@ ;; ;; %r = OpFMul %float %x %x", "OpExecutionMode %main DenormPreserve 16", "", "contract"],
    ["@ ;; ;; %r = OpFMul %float %x %x", "OpExecutionMode %main SignedZeroInfNanPreserve 32", "", "contract"],
    ["@ ;; ;; %r = OpGroupNonUniformIAdd %uint %3u Reduce %n", "OpExecutionMode %main MaximallyReconvergesKHR", "", "contract"],
    ["@ ;; ;; %r = OpCopyObject %uint %n", "OpExecutionMode %main MaximallyReconvergesKHR", "", "same"],
    [SUM, "", "OpDecorate %U NonReadable", "contract"],
    [SUM, "", "OpDecorate %U NonWritable", "same"],
    [SUM, "", "OpDecorate %r SaturatedConversion", "unknown"],
];

fn judge(before: Module, after: Module) -> String {
    verdict(&judge_modules(
        before,
        after,
        &Plan { latitude: Latitude::OUTSIDE_COMPILER | Latitude::SIGNED_OVERFLOW, ..Plan::default() },
    ))
}

#[test]
fn each_edit_of_spirv_gets_its_verdict() {
    let check = |&[code, before, after, expected]: &[&str; 4]| {
        let found = judge(spirv(&code.replace('@', before)), spirv(&code.replace('@', after)));
        (found != expected).then(|| format!("{found} for `{before}` to `{after}` in {code}"))
    };
    let wrong: Vec<_> = EDITS.iter().filter_map(check).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn lanes_may_rejoin_early_only_where_the_module_allows_it() {
    let sum = "%sum = OpGroupNonUniformIAdd %uint %3u Reduce %1u";
    let search = |mode: &str, [leaving, after]: [&str; 2]| {
        spirv(&format!(
            "{mode} ;; ;; %lane = OpLoad %uint %index %goal = OpBitwiseAnd %uint %lane %1u OpBranch %from %from = OpLabel OpBranch %head
            %head = OpLabel %trip = OpPhi %uint %0u %from %more %again OpLoopMerge %done %again None OpBranch %ask
            %ask = OpLabel %found = OpIEqual %bool %trip %goal OpSelectionMerge %on None OpBranchConditional %found %leave %on
            %leave = OpLabel {leaving} OpBranch %done %on = OpLabel OpBranch %again
            %again = OpLabel %more = OpIAdd %uint %trip %1u OpBranch %head %done = OpLabel {after} %r = OpCopyObject %uint %sum"
        ))
    };
    let maximal = "OpExecutionMode %main MaximallyReconvergesKHR";
    assert_eq!(judge(search(maximal, [sum, ""]), search(maximal, ["", sum])), "convergence");
    assert_eq!(judge(search("", [sum, ""]), search("", ["", sum])), "unknown");
    assert_eq!(judge(search("", ["", sum]), search("", [sum, ""])), "convergence");
    // What does not depend on the lanes is still compared.
    let with_store = |value| format!("%ps = OpAccessChain %to_word %Scratch %0u %i OpStore %ps {value}");
    let early = |value| search("", ["", &format!("{sum} {}", with_store(value))]);
    assert_eq!(judge(search("", [sum, &with_store("%n")]), early("%n")), "partly");
    assert_eq!(judge(search("", [sum, &with_store("%n")]), early("%m")), "value");

    let branch = |[above, within]: [&str; 2]| {
        spirv(&format!(
            "%lane = OpLoad %uint %index %low = OpULessThan %bool %lane %2u OpBranch %from %from = OpLabel {above}
            OpSelectionMerge %done None OpBranchConditional %low %then %done %then = OpLabel {within} OpBranch %done
            %done = OpLabel %r = OpPhi %uint %sum %then %0u %from"
        ))
    };
    assert_eq!(judge(branch(["", sum]), branch([sum, ""])), "convergence");
}

#[test]
fn stages_of_spirv_meet_at_locations_and_not_at_names() {
    let vertex = |names: [&str; 2], locations: [u32; 2]| {
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %a %b %out
            OpName %a \"in.var.{}\" OpName %b \"in.var.{}\" OpDecorate %a Location {} OpDecorate %b Location {} OpDecorate %out Location 0
            %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %input = OpTypePointer Input %uint
            %output = OpTypePointer Output %uint %a = OpVariable %input Input %b = OpVariable %input Input %out = OpVariable %output Output
            %main = OpFunction %void None %fn %start = OpLabel %x = OpLoad %uint %a %y = OpLoad %uint %b %z = OpISub %uint %x %y
            OpStore %out %z OpReturn OpFunctionEnd",
            names[0], names[1], locations[0], locations[1]
        );
        wavecheck_spirv::import(text.as_bytes()).unwrap()
    };
    for (names, locations, expected) in [(["B", "C"], [0, 1], "same"), (["A", "B"], [1, 0], "value")] {
        let (before, mut after) = (vertex(["A", "B"], [0, 1]), vertex(names, locations));
        match_by_location(&before, &mut after);
        assert_eq!(judge(before, after), expected);
    }
}

#[test]
fn a_short_integer_outside_its_own_range_proves_nothing() {
    // DXC does the sum in 16 bits and extends its sign.
    let after = "Out[i] = (int(u + 2) << 16) >> 16;";
    assert_eq!(judge(shader("min16int s = min16int(u) + min16int(2); Out[i] = s;"), shader(after)), "same");
    assert_eq!(judge(shader("min16uint s = min16uint(u) + min16uint(2); Out[i] = s;"), shader(after)), "value");
}
