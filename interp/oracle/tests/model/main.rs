mod conduct;
mod contracts;
mod engine;
mod extent;
mod oracle;
mod orders;
mod roundings;
mod search;
mod stages;
mod static_rules;
mod targets;
#[cfg(feature = "wasm")]
mod wasm;

use wavecheck_hlsl::{NoIncludes, Options, compile};
use wavecheck_ir::Module;

const PRELUDE: &str = "
StructuredBuffer<uint> U : register(t0);
StructuredBuffer<float> F : register(t1);
Texture2D<float4> Tex : register(t2);
StructuredBuffer<float4> Rows : register(t3);
SamplerState Smp : register(s0);
RWStructuredBuffer<uint> Out : register(u0);
RWStructuredBuffer<float> Real : register(u1);
RWStructuredBuffer<uint> Sum : register(u2);
StructuredBuffer<uint> Bank[2] : register(t4); groupshared uint tile[32];
";

/// A compute shader of 32 threads around `body`, or a pixel shader if it returns something.
fn shader(body: &str) -> Module {
    shader_of(32, body)
}

fn shader_of(threads: u32, body: &str) -> Module {
    let (profile, head) = if body.contains("return float4") {
        (
            "ps_6_6",
            "float4 main(float4 pos : SV_Position, float2 uv : UV) : SV_Target { bool odd = (uint)pos.x & 1;".into(),
        )
    } else {
        let inputs = "uint u = U[i]; float a = F[i], b = F[i + 32], c = F[i + 64];";
        ("cs_6_6", format!("[numthreads({threads}, 1, 1)] void main(uint i : SV_GroupIndex) {{ {inputs}"))
    };
    compiled(profile, &format!("{PRELUDE}{head}\n{body}\n}}"))
}

fn compiled(profile: &str, source: &str) -> Module {
    let (options, _) = Options::parse(&Vec::from_iter(format!("-T {profile}").split(" ").map(String::from))).unwrap();
    compile(source, "test.hlsl", &options, &mut NoIncludes).unwrap_or_else(|error| panic!("{error}"))
}
