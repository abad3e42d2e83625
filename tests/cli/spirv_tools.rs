//! spirv-opt and glslang as subjects. Each test says so if its program is missing.

use std::process::Command;

use super::{Sandbox, is_installed};

const SHADER: &str = "RWStructuredBuffer<uint> Out : register(u0);
uint twice(uint x) { if (x > 5) return x; return 2 * x; }
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = twice(i) + 77; }";

#[test]
fn correct_compilations_are_equivalent() {
    let sandbox = Sandbox::new(&[("a.hlsl", SHADER)]);
    for (tool, options) in [("spirv-opt", ""), ("spirv-opt", " --passes emit-signed,Os,ccp"), ("glslang", "")] {
        if is_installed(tool) {
            let json = sandbox.json(0, &format!("check a.hlsl --against {tool}{options}"));
            assert_eq!((&json["verdict"], &json["compared"]), (&"equivalent".into(), &1.0.into()), "{tool}{options}");
        }
    }
}

#[test]
fn the_first_module_of_a_log_that_is_wrong_names_its_pass() {
    if !is_installed("spirv-opt") {
        return;
    }
    let sandbox = Sandbox::new(&[("a.hlsl", SHADER)]);
    sandbox.json(0, "compile a.hlsl -spirv -Od -Fo a.spv");
    let mut optimiser = Command::new("spirv-opt");
    optimiser.args(["--print-all", "--merge-return", "--ssa-rewrite", "--merge-blocks", "a.spv", "-o", "b.spv"]);
    let log = String::from_utf8(optimiser.current_dir(sandbox.path(".")).output().unwrap().stderr).unwrap();
    let (sound, later) = log.split_once("; IR before pass merge-blocks").unwrap();
    for (wrong, kind) in [("OpConstant %uint 78", "value"), ("OpConstantTrue %uint", "invalid")] {
        let later = later.replace("OpConstant %uint 77", wrong);
        sandbox.write("run.log", format!("{sound}; IR before pass merge-blocks{later}"));
        let finding = &sandbox.json(1, "check run.log --against spirv-opt")["findings"][0];
        assert_eq!((&finding["pass"], &finding["kind"]), (&"ssa-rewrite".into(), &kind.into()));
    }
}

#[test]
fn glslang_is_held_to_its_own_layouts_and_free_bindings() {
    if !is_installed("glslang") {
        return;
    }
    let source = "struct Wide { uint4 a; uint b; uint3 c; }; struct Inner { float a[1]; float b; };
cbuffer Constants { uint Few[2]; uint Next; float2x3 Matrix; float Tail; Inner Nested; uint Last; }
uint Loose; uint2 Pair;
RWStructuredBuffer<Wide> Out : register(u1);
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
  Out[i].a = uint4(Few[i], Next, asuint(Matrix[1][2]), asuint(Tail));
  Out[i].c = uint3(asuint(Nested.b), Last, Loose + Pair.y);
}";
    Sandbox::new(&[("a.hlsl", source)]).run(0, "check a.hlsl --against glslang");
}

#[test]
fn a_spelling_keeps_operands_of_other_signs_out_of_one_vector() {
    if !is_installed("spirv-opt") {
        return;
    }
    let shifts = String::from_iter((0..6).map(|at| format!("Out[{}] = Out[{}] >> {};", 2 * at, 2 * at + 1, at + 2)));
    let source =
        format!("RWStructuredBuffer<int> Out : register(u0); [numthreads(1, 1, 1)] void main() {{ {shifts} }}");
    let options = "-fspv-spelling=bit-fields,vectorised --against spirv-opt --passes emit-signed-casts,merge-blocks";
    Sandbox::new(&[("a.hlsl", &source)]).run(0, &format!("check a.hlsl {options}"));
}
