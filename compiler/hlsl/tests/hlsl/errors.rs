//! What is refused, and how the refusal reads.

use wavecheck_hlsl::ErrorKind;

use crate::{Files, compile, options, try_compile};

#[test]
fn an_error_shows_its_place_in_an_included_file() {
    let mut files = Files(&[("inc.h", "\r\n\tfloat f() { /* é */ return missing; }\r\n")]);
    let error = wavecheck_hlsl::compile("#include \"inc.h\"", "a.hlsl", &options(""), &mut files).unwrap_err();
    let expected = "inc.h:2:29: unknown name `missing`\n    2 |  float f() { /* é */ return missing; }\n      |                             ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn mistakes_in_a_function() {
    const PRELUDE: &str =
        "struct S { int a; }; struct T { int a; }; float u; Texture2D t; void o(out float x) { x = 1; }";
    for (body, message) in [
        ("int a = 1\nint b;", "expected `;`"),
        ("floot a;", "unknown type `floot`"),
        ("int a; int a;", "`a` is already declared"),
        ("float2 a = 1; float3 b = a;", "cannot convert a `float2` to a `float3`"),
        ("float3 a = float3(1, 2);", "has 3 components, but 2 are given"),
        ("S s = {1}; T other = s;", "cannot convert a `S` to a `T`"),
        ("float2 a = 1; a.z;", "has no member `z`"),
        ("float2 a = 1; a.xx = 2;", "repeats a component"),
        ("float2 a = 1; a[2];", "index 2 is out of range"),
        ("float2 a = 1; if (a) {}", "a condition must be a scalar"),
        ("const int a = 1; a++;", "cannot write to a constant"),
        ("u = 1;", "neither static nor groupshared"),
        ("t[uint2(0, 0)] = 1;", "read-only resource"),
        ("o(1.0);", "not a variable"),
        ("u & 1;", "takes only integers"),
        ("sin(1, 2);", "no form of `sin` takes (literal int, literal int)"),
        ("t.Append(1);", "has no method `Append`"),
        ("int a[u];", "must be a constant"),
        ("int a = 0; InterlockedAdd(a, 1);", "an atomic works only on"),
        ("break;", "not in a loop or switch"),
        ("switch (1) { case 1: case 1: break; }", "already in the switch"),
        ("return 1;", "cannot return a value"),
        ("int16_t a;", "-enable-16bit-types"),
        ("main();", "no recursion"),
        ("09;", "not a valid number"),
        ("/* ", "never closed"),
    ] {
        let error = try_compile(&format!("{PRELUDE}\nvoid main() {{ {body} }}"), "-T vs_6_0").unwrap_err();
        assert!(
            error.message.contains(message) && (error.kind, error.line) == (ErrorKind::Invalid, 2),
            "{body}: {error}"
        );
    }
}

#[test]
fn mistakes_in_a_file() {
    for (source, args, message) in [
        ("#if 1", "", "no #endif"),
        ("#error stop  here", "", "#error stop here"),
        ("#include \"gone.h\"", "", "cannot find the included file `gone.h`"),
        ("#define F(a) a\nF(1, 2)", "", "takes 1 arguments, not 2"),
        ("void other() {}", "-T vs_6_0", "no entry point `main`"),
        ("void main() {}", "", "give it with -T"),
        ("void main() {}", "-T cs_6_0", "needs [numthreads"),
        ("void main(float a) {}", "-T vs_6_0", "`a` needs a semantic"),
        ("void f(); void main() { f(); }", "-T vs_6_0", "never defined"),
        ("void f(int); void f(uint); void main() { f(1); }", "-T vs_6_0", "the call of `f` is ambiguous"),
        ("void f(int); void f(float); void main() { f(true); }", "-T vs_6_0", "the call of `f` is ambiguous"),
        ("void main(point float p[1] : P) {}", "-T gs_6_0", "needs [maxvertexcount"),
        ("[maxvertexcount(1)] void main(line float p[3] : P) {}", "", "an array of 2 vertices"),
        ("void main() {}", "-T ds_6_0", "with one of tri, quad, isoline"),
        ("void main(InputPatch<float, 33> p : P) {}", "-T hs_6_0", "the number of control points"),
        ("void main(InputPatch<float, 3> p : P) {}", "-T vs_6_0", "this vertex shader has no `InputPatch<float, 3>`"),
        ("void main() { PointStream<float> s; s.Append(1); }", "-T vs_6_0", "no stream of this type"),
        ("[shader(\"miss\")] void main(inout float p) {}", "", "takes one `inout` struct"),
        (
            "[shader(\"raygeneration\")] void main() { IgnoreHit(); }",
            "",
            "the raygeneration stage cannot call `IgnoreHit`",
        ),
        ("[shader(\"rays\")] void main() {}", "", "`rays` is not a stage"),
        ("void main() { vk::RawBufferLoad<Texture2D>(0); }", "-T vs_6_0 -spirv", "cannot lead to a `Texture2D"),
        (
            "vk::BufferPointer<int> p; void main() { vk::static_pointer_cast<float>(p); }",
            "-T vs_6_0 -spirv",
            "not a base of",
        ),
        ("void main([[vk::builtin(\"Other\")]] int i : I) {}", "-T vs_6_0 -spirv", "Other"),
        ("void unused() { x; } void main() {}", "-T vs_6_0", "unknown name `x`"),
        ("[numthreads(1, 1, 1)] [WaveSize(12)] void main() {}", "", "powers of two"),
    ] {
        let error = try_compile(source, args).unwrap_err();
        assert!(error.message.contains(message), "{source}: {error}");
    }
}

#[test]
fn what_is_left_out_is_refused_by_name() {
    for (source, name) in [
        ("[shader(\"node\")] [numthreads(1, 1, 1)] void main() {}", "work graphs"),
        ("[shader(\"vertex\")] void main() { EmptyNodeOutput o; o.IsValid(); }", "work graphs"),
        ("[[vk::ext_instruction(1)]] void f(); [shader(\"vertex\")] void main() { f(); }", "inline SPIR-V"),
        ("[shader(\"vertex\")] void main() { vk::SpirvType<21, 4, 4> a; }", "inline SPIR-V"),
        ("[shader(\"vertex\")] void main() { vk::khr::CooperativeMatrixA<int, 3, 16, 8> m; }", "cooperative matrices"),
        ("#include \"vk/khr/cooperative_matrix.h\"", "cooperative matrices"),
        ("[shader(\"raygeneration\")] void main() { dx::HitObject hit; }", "shader execution reordering"),
        ("export float f() { return 1; }", "only exports"),
    ] {
        let error = try_compile(source, "-T lib_6_8 -spirv").unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(name), "{source}: {error}");
    }
}

#[test]
fn another_stage_in_the_same_file_does_no_harm() {
    let source = "struct V { float4 p : SV_Position; };
        [maxvertexcount(1)] void expand(point V v[1], inout PointStream<V> stream) { stream.Append(v[0]); }
        V main(V v) { return v; }";
    assert_eq!(compile(source, "").entry.stage, wavecheck_ir::Stage::Vertex);
}
