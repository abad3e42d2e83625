//! What ten times the shader, or ten times the threads, costs: `cargo bench --bench scaling`.
//!
//! For each shape of shader it prints the ratio for a whole `check`, in time and in peak memory, and for the pass that
//! scales worst. Each time is the least of several runs.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use wavecheck::{Case, Checker, PipelineFile, Setup, Shader, Verdict};
use wavecheck_passes::Context;

const RUNS: usize = 7;
/// A pass that takes less than this on the larger shader is left out, since the clock's noise would decide its ratio.
const LEAST_SECONDS: f64 = 1e-4;

/// A shader's functions, the body of its `main`, and its number of groups.
struct Parts(String, String, usize);

/// A name, the smaller size, and the shader of a size.
type Shape = (&'static str, usize, fn(usize) -> Parts);

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn body(text: String) -> Parts {
    Parts(String::new(), text, 1)
}

const SHAPES: &[Shape] = &[
    ("Longer: arithmetic", 300, |n| {
        body(each(n, |i| format!("x = (x ^ (x >> {})) * {}u + y; y += x;\n", i % 31, 2 * i + 3)))
    }),
    ("Longer: variables", 200, |n| {
        let declared = each(n, |i| format!("uint v{i} = x * {i}u; if ((y >> {}) & 1) v{i} += y;\n", i % 31));
        body(declared + &each(n, |i| format!("x = x * 31u + v{i};\n")))
    }),
    ("Longer: branches", 150, |n| {
        body(each(n, |i| {
            format!("if ((x & 7u) == {}u) {{ y += WaveActiveSum(x); }} else {{ x = x * 3u + y; }}\n", i % 8)
        }))
    }),
    ("Longer: early exits", 100, |n| {
        body(each(n, |i| format!("if (x == {i}u + 1000u) {{ Out[id] = y; return; }} x += y; y ^= x >> 3;\n")))
    }),
    ("Longer: loops", 60, |n| {
        body(each(n, |i| {
            format!("for (uint i{i} = 0; i{i} < (y & 3u); i{i}++) {{ x = x * 5u + In[{}]; }} y += x >> 5;\n", i % 64)
        }))
    }),
    ("Longer: memory", 150, |n| body(each(n, |i| format!("Out[id] += x; x += Out[id] + In[(x + {i}u) & 63u];\n")))),
    ("Longer: cases", 100, |n| {
        body(format!("switch (x % {n}u) {{ {} }}", each(n, |i| format!("case {i}: y = y * {i}u + x; break;\n"))))
    }),
    ("Deeper: branches", 15, |n| {
        body(each(n, |i| format!("if (x != {i}u + 1000u) {{ x = x * 3u + y;\n")) + &each(n, |_| "y ^= x; }\n".into()))
    }),
    ("Deeper: loops", 15, |n| {
        let open =
            each(n, |i| format!("for (uint i{i} = 0; i{i} < (In[{}] | 1u) % 2u; i{i}++) {{ x = x * 3u + y;\n", i % 64));
        body(open + &each(n, |_| "y ^= x; }\n".into()))
    }),
    ("More functions: side by side", 100, |n| {
        let functions = each(n, |i| {
            format!("uint f{i}(inout uint a, uint b) {{ if (a > b) return a - b; a += {i}u; return b ^ a; }}\n")
        });
        Parts(functions, each(n, |i| format!("y += f{i}(x, y);\n")), 1)
    }),
    ("More functions: in a chain", 15, |n| {
        let chain = each(n, |i| format!("uint f{}(uint a) {{ return f{i}(a * 3u + {i}u) ^ a; }}\n", i + 1));
        Parts(format!("uint f0(uint a) {{ return a; }}\n{chain}"), format!("y += f{n}(x);"), 1)
    }),
    ("More threads", 100, |n| {
        Parts(String::new(), "for (uint i = 0; i < (x & 7u); i++) y += WavePrefixSum(y);".into(), n)
    }),
];

fn source(Parts(functions, body, _): &Parts) -> String {
    format!(
        "StructuredBuffer<uint> In : register(t0); RWStructuredBuffer<uint> Out : register(u1);\n{functions}\
         [numthreads(32, 1, 1)] void main(uint id : SV_DispatchThreadID) {{\n\
         uint x = In[id & 63u] + id, y = id;\n{body}\nOut[id] = x + y;\n}}\n"
    )
}

fn pipeline(&Parts(.., groups): &Parts) -> String {
    let buffer = |name, bytes| format!("  - {{ Name: {name}, Format: UInt32, Stride: 4, FillSize: {bytes} }}\n");
    let resource = |name, kind, at| {
        format!("    - {{ Name: {name}, Kind: {kind}, DirectXBinding: {{ Register: {at}, Space: 0 }} }}\n")
    };
    format!(
        "Shaders:\n  - {{ Stage: Compute, Entry: main }}\nDispatchParameters:\n  DispatchGroupCount: [{groups}, 1, 1]\n\
         Buffers:\n{}{}DescriptorSets:\n  - Resources:\n{}{}",
        buffer("In", 256),
        buffer("Out", groups * 128),
        resource("In", "StructuredBuffer", 0),
        resource("Out", "RWStructuredBuffer", 1),
    )
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

struct Costs {
    check: f64,
    /// In KiB, where GNU time is installed.
    memory: Option<f64>,
    passes: BTreeMap<&'static str, f64>,
}

fn peak_memory(folder: &Path) -> Option<f64> {
    let line = "check -T cs_6_6 a.hlsl --pipeline a.yaml --wave-size 32 --in-process".split(' ');
    let mut command = Command::new("/usr/bin/time");
    let output = command.args(["-f", "%M", env!("CARGO_BIN_EXE_wavecheck")]).args(line).current_dir(folder).output();
    String::from_utf8_lossy(&output.ok()?.stderr).lines().last()?.parse().ok()
}

fn measure(parts: &Parts) -> Costs {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.hlsl"), source(parts)).unwrap();
    std::fs::write(folder.path().join("a.yaml"), pipeline(parts)).unwrap();
    let mut case = Case::new(Shader::from_text("a.hlsl", source(parts), vec!["-T".into(), "cs_6_6".into()]));
    case.inputs.pipeline = Some(PipelineFile::read(folder.path().join("a.yaml")).unwrap());
    case.inputs.wave_sizes = vec![32];
    let mut checker = Checker::new(&Setup::default(), &[]).unwrap();
    let mut costs = Costs { check: f64::INFINITY, memory: peak_memory(folder.path()), passes: BTreeMap::new() };
    for _ in 0..RUNS {
        let check = seconds(|| assert_eq!(checker.check(&case).unwrap().verdict, Verdict::Equivalent));
        costs.check = costs.check.min(check);
        let (mut module, mut spent) = (case.shader.load().unwrap(), BTreeMap::<_, f64>::new());
        let usual = wavecheck_passes::pipeline(3);
        let others = wavecheck_passes::all().into_iter().filter(|pass| usual.iter().all(|it| it.name() != pass.name()));
        for pass in usual.iter().copied().chain(others) {
            *spent.entry(pass.name()).or_default() +=
                seconds(|| _ = pass.run(&mut module, &Context::default()).unwrap());
        }
        for (name, time) in spent {
            costs.passes.entry(name).and_modify(|least| *least = least.min(time)).or_insert(time);
        }
    }
    costs
}

fn run() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("| Shape | Sizes | `check`, time | `check`, memory | Worst pass | Its time |\n|---|---|--:|--:|---|--:|");
    for &(name, size, shape) in SHAPES.iter().filter(|shape| shape.0.contains(&wanted)) {
        let [small, large] = [size, 10 * size].map(|size| measure(&shape(size)));
        let timed = large.passes.iter().filter(|pass| *pass.1 >= LEAST_SECONDS);
        let worst = timed.map(|(name, time)| (time / small.passes[name], name)).max_by(|a, b| a.0.total_cmp(&b.0));
        let worst = worst.map_or(" | ".into(), |(ratio, pass)| format!("`{pass}` | {ratio:.1}×"));
        let memory =
            large.memory.zip(small.memory).map_or(String::new(), |(large, small)| format!("{:.1}×", large / small));
        println!("| {name} | {size}, {} | {:.1}× | {memory} | {worst} |", 10 * size, large.check / small.check);
    }
}

fn main() {
    // Deep shaders need the stack that the command line gives its own threads.
    std::thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap().join().unwrap();
}
