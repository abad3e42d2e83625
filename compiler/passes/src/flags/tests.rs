use wavecheck_ir::{Module, ShaderFlags as F, Version, parse, verify};

use super::{analyse, analyse_with};
use crate::Fault;

const DECLARATIONS: &str = "\
resource @raw: handle<raw, read_write> register=(u, 0, 0)
resource @many: handle<typedbuffer, read_write, i64> register=(u, 1, 0) count=9
resource @wide: handle<texture2d, raster_ordered, f32x4> register=(u, 10, 0)
resource @ms: handle<texture2dms, read_write, f32> register=(u, 11, 0)
resource @depth: handle<texture2d, read, f32> register=(t, 0, 0)
resource @sampler: handle<comparisonsampler, read> register=(s, 0, 0)
global @shared: shared i64
global @view: input i32 semantic=(SV_VIEWID, 0)
";

const SAMPLE_SETUP: &str = "%t: handle<texture2d, read, f32> = handle @depth i32 0; \
    %s: handle<comparisonsampler, read> = handle @sampler i32 0";
const GRADIENT: &str = "%g: f32 = image_sample_explicit (compare, grad) %t, %s, f32x2 0, f32 0, f32x2 0, f32x2 0";
const RAW_LOAD: &str = "%h: handle<raw, read_write> = handle @raw i32 0; \
    %p: ptr<buffer, i32> = buffer_ptr %h, i32 0, i32 0; %v: i32 = load %p";
const MANY: &str = "%h: handle<typedbuffer, read_write, i64> = handle @many i32 0";
const HEAP: &str = "%h: handle<raw, read> = heap_handle i32 0";

/// `setting` is the stage, the shader model and the validator.
fn module(setting: &str, extra: &str, body: &str) -> Module {
    let [stage, model, validator] = setting.split(' ').collect::<Vec<_>>()[..] else { panic!("{setting}") };
    let text = format!(
        "wir 1\ntarget model={model} validator={validator}\nentry @main stage={stage}\n{DECLARATIONS}{extra}\n\
         func @main() {{\n{}\nreturn\n}}\n",
        body.replace("; ", "\n")
    );
    let module = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

#[test]
fn code_needs_the_flags_that_dxc_gives_it() {
    let sample = |rest: &str| format!("{SAMPLE_SETUP}; {rest}");
    let clamped = sample("%c: f32 = image_sample (min_lod) %t, %s, f32x2 0, f32 1.0");
    let offset = sample("%o: i32x2 = copy i32x2 1; %c: f32 = image_sample (offset) %t, %s, f32x2 0, %o");
    let gathered = sample("%o: i32x2 = copy i32x2 1; %c: f32x4 = image_gather (offset) %t, %s, f32x2 0, %o");
    let then_plain = sample(&format!("{GRADIENT}; %c: f32 = image_sample () %t, %s, f32x2 0"));
    let texel = format!("{MANY}; %p: ptr<texel, i64> = texel_ptr %h, i32 0; %v: i64 = atomic add %p, i64 1");
    let ordered =
        "%h: handle<texture2d, raster_ordered, f32x4> = handle @wide i32 0; %v: f32 = image_load () %h, i32x2 0";
    let multisampled = "%h: handle<texture2dms, read_write, f32> = handle @ms i32 0";
    let raw = F::RAW_AND_STRUCTURED_BUFFERS;
    let cases = [
        ("compute 6.8 1.10", "%v: i32 = lane_index", F::WAVE_OPS),
        ("compute 6.8 1.10", "%v: f64x2 = fdiv f64x2 1.0, f64x2 3.0", F::DOUBLES | F::DOUBLE_EXTENSIONS),
        ("compute 6.9 1.10", "%v: f64x2 = fma f64x2 1.0, f64x2 3.0, f64x2 3.0; %e: f64 = extract (0) %v", F::empty()),
        ("compute 6.0 1.10", "%v: f32 = fabs f32 1.0 !relaxed", F::LOW_PRECISION),
        ("compute 6.6 1.10", "%v: i64 = atomic add @shared, i64 1", F::INT64 | F::ATOMIC64_GROUPSHARED),
        ("compute 6.6 1.10", &texel, F::INT64 | F::ATOMIC64_TYPED | F::MANY_UAVS),
        ("compute 6.0 1.5", MANY, F::empty()),
        ("compute 6.0 1.0", RAW_LOAD, raw | F::TYPED_UAV_LOAD_FORMATS),
        ("compute 6.7 1.10", RAW_LOAD, raw | F::UAVS_DO_NOT_ALIAS),
        ("vertex 6.0 1.10", RAW_LOAD, raw | F::UAVS_AT_EVERY_STAGE),
        ("mesh 6.5 1.10", RAW_LOAD, raw),
        ("mesh 6.5 1.7", RAW_LOAD, raw | F::UAVS_AT_EVERY_STAGE),
        ("pixel 6.0 1.10", ordered, F::ROVS | F::TYPED_UAV_LOAD_FORMATS),
        ("pixel 6.7 1.7", multisampled, F::WRITABLE_MSAA | F::UAVS_DO_NOT_ALIAS),
        ("pixel 6.6 1.10", HEAP, F::RESOURCE_HEAP),
        ("pixel 6.1 1.10", "%v: i32 = load @view", F::VIEW_ID),
        ("pixel 6.0 1.8", &clamped, F::TILED_RESOURCES),
        ("pixel 6.0 1.7", &clamped, F::empty()),
        ("pixel 6.7 1.10", &offset, F::ADVANCED_TEXTURE_OPS),
        ("pixel 6.7 1.10", &gathered, F::empty()),
        ("pixel 6.8 1.10", &then_plain, F::SAMPLE_CMP_GRADIENT_OR_BIAS),
        ("mesh 6.6 1.7", "%v: f32 = ddx_fine f32 1.0", F::MESH_DERIVATIVES),
        ("pixel 6.5 1.8", "opaque write () (sampler_feedback, wave_mma)", F::WAVE_MMA),
        ("pixel 6.5 1.9", "opaque write () (sampler_feedback, wave_mma)", F::SAMPLER_FEEDBACK),
    ];
    for (setting, body, flags) in cases {
        assert_eq!(analyse(&module(setting, "", body)).flags, flags, "{setting}: {body}");
    }
}

#[test]
fn signatures_need_flags_by_stage_and_validator() {
    let cases = [
        ("vertex 6.0 1.10", "output", "SV_VIEWPORTARRAYINDEX", F::VIEWPORT_AND_RT_INDEX),
        ("geometry 6.0 1.10", "output", "SV_VIEWPORTARRAYINDEX", F::empty()),
        ("hull 6.0 1.4", "input", "SV_RENDERTARGETARRAYINDEX", F::VIEWPORT_AND_RT_INDEX),
        ("hull 6.0 1.3", "input", "SV_RENDERTARGETARRAYINDEX", F::empty()),
        ("pixel 6.1 1.6", "input", "SV_BARYCENTRICS", F::BARYCENTRICS),
        ("pixel 6.1 1.5", "input", "SV_BARYCENTRICS", F::empty()),
        ("pixel 6.0 1.10", "output", "SV_STENCILREF", F::STENCIL_REF),
    ];
    for (setting, space, semantic, flags) in cases {
        let module = module(setting, &format!("global @g: {space} i32 semantic=({semantic}, 0)"), "");
        assert_eq!(analyse(&module).flags, flags, "{setting}: {space} {semantic}");
    }
}

#[test]
fn a_callee_counts_only_if_it_is_reached_and_the_cause_has_its_line() {
    let callees = "file \"a.hlsl\"\nfunc @used() {\n%v: f32 = ddx_fine f32 1.0 at 0:7:1\nreturn\n}\n\
        func @unused() {\n%v: i32 = lane_index\nreturn\n}";
    let needs = analyse(&module("amplification 6.6 1.10", callees, "call @used"));
    assert_eq!((needs.flags, needs.function_flags), (F::MESH_DERIVATIVES, F::USES_DERIVATIVES));
    assert_eq!((needs.causes[0].loc.line, needs.causes[0].what.as_str()), (7, "ddx_fine"));
    assert_eq!((needs.features(), needs.minimum_shader_model), (1 << 24, Version(6, 6)));
}

#[test]
fn the_words_tell_native_from_minimum_precision() {
    let mut module = module("compute 6.2 1.10", "", "%v: f16 = fabs f16 1.0");
    let words = |module: &Module| {
        let needs = analyse(module);
        (needs.raw(), needs.features(), needs.global(), needs.minimum_shader_model)
    };
    assert_eq!(words(&module), (1 << 5, 1 << 4, 1 << 5, Version(6, 0)));
    module.target.options = F::NATIVE_LOW_PRECISION;
    assert_eq!(words(&module), (1 << 5 | 1 << 23, 1 << 18, 0, Version(6, 2)));
}

#[test]
fn each_fault_changes_the_flags_of_its_case() {
    let overwritten = format!("{SAMPLE_SETUP}; {GRADIENT}; %c: f32 = image_sample () %t, %s, f32x2 0");
    let cases = [
        (Fault::FlagsSwitchFallthrough, HEAP, F::WRITABLE_MSAA | F::ADVANCED_TEXTURE_OPS),
        (Fault::UavCountIgnoresArrays, MANY, F::MANY_UAVS),
        (Fault::SampleFlagOverwritten, &overwritten, F::SAMPLE_CMP_GRADIENT_OR_BIAS),
    ];
    for (fault, body, difference) in cases {
        let module = module("pixel 6.8 1.10", "", body);
        assert_eq!(analyse(&module).flags ^ analyse_with(&module, Some(fault)).flags, difference, "{fault:?}");
    }
}
