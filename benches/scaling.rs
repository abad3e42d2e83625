//! What ten times the shader, or ten times the threads, costs: `cargo bench --bench scaling`.
//!
//! For each shape of shader it prints the ratios for a whole `check` and for the pass that scales worst, in time and in
//! the peak of the heap, which for a pass includes its input. Each figure is the least of several runs.

use std::alloc::System;
use std::collections::BTreeMap;
use std::time::Instant;

use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use wavecheck::{Case, Checker, PipelineFile, Setup, Shader};
use wavecheck_passes::Context;

#[global_allocator]
static ALLOCATOR: PeakMemAlloc<System> = PeakMemAlloc::system();

const RUNS: usize = 15;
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

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    bytes: f64,
}

impl Cost {
    fn of(work: impl FnOnce()) -> Self {
        ALLOCATOR.reset_peak_memory();
        let start = Instant::now();
        work();
        Self { seconds: start.elapsed().as_secs_f64(), bytes: ALLOCATOR.get_peak_memory() as f64 }
    }

    fn then(self, next: Self) -> Self {
        Self { seconds: self.seconds + next.seconds, bytes: self.bytes.max(next.bytes) }
    }

    fn least(self, other: Self) -> Self {
        Self { seconds: self.seconds.min(other.seconds), bytes: self.bytes.min(other.bytes) }
    }
}

/// By the name of a pass, [`CHECK`] or [`COPY`].
type Costs = BTreeMap<&'static str, Cost>;
const CHECK: &str = "check";
/// Copying the module before each pass. That work is linear, so its ratio shows what the caches add.
const COPY: &str = "copy";

fn case(parts: &Parts) -> Case {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, pipeline(parts)).unwrap();
    let mut case = Case::new(Shader::from_text("a.hlsl", source(parts), vec!["-T".into(), "cs_6_6".into()]));
    case.inputs.pipeline = Some(PipelineFile::read(file.path()).unwrap());
    case.inputs.wave_sizes = vec![32];
    case
}

/// One `check`, then the usual passes and after them all the others.
fn run_once(case: &Case) -> Costs {
    let checker = || Checker::new(&Setup::default(), &[]).unwrap();
    let check = || {
        // The one pipeline does not take every early exit, so the verdict may be inconclusive.
        let outcome = checker().check(case).unwrap();
        assert!(outcome.findings.is_empty() && outcome.compared > 0.0);
    };
    // A thread of its own has no registers left over from earlier runs.
    let mut costs = Costs::from([(CHECK, on_deep_stack(|| Cost::of(check)))]);
    let (mut module, usual) = (case.shader.load().unwrap(), wavecheck_passes::pipeline(3));
    let others = wavecheck_passes::all().into_iter().filter(|pass| usual.iter().all(|it| it.name() != pass.name()));
    for pass in usual.iter().copied().chain(others) {
        let copy = Cost::of(|| drop(std::hint::black_box(module.clone())));
        let mut cost = Cost::of(|| _ = pass.run(&mut module, &Context::default()).unwrap());
        cost.bytes += copy.bytes;
        for (name, cost) in [(pass.name(), cost), (COPY, copy)] {
            costs.entry(name).and_modify(|so_far| *so_far = so_far.then(cost)).or_insert(cost);
        }
    }
    costs
}

/// The sizes take turns, so that a slow spell of the machine falls on both.
fn measure(cases: [Case; 2]) -> [Costs; 2] {
    let mut least = [Costs::new(), Costs::new()];
    for side in (0..2).cycle().take(2 * RUNS) {
        for (name, cost) in run_once(&cases[side]) {
            least[side].entry(name).and_modify(|least| *least = least.least(cost)).or_insert(cost);
        }
    }
    least
}

/// The cells for one measure: the ratio for `check`, and the worst among the passes that cost at least `floor`.
fn ratios([small, large]: &[Costs; 2], measure: fn(&Cost) -> f64, floor: f64) -> String {
    let ratio = |name: &str| measure(&large[name]) / measure(&small[name]);
    let passes = large.keys().filter(|&&name| ![CHECK, COPY].contains(&name) && measure(&large[name]) >= floor);
    let worst = passes.max_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    format!("{:.1}× | {}", ratio(CHECK), worst.map_or(String::new(), |pass| format!("{:.1}× `{pass}`", ratio(pass))))
}

fn run() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "| Shape | Sizes | Time of a copy | Of `check` | Of the worst pass | Memory of `check` | Of the worst pass |"
    );
    println!("|---|---|--:|--:|---|--:|---|");
    for &(name, size, shape) in SHAPES.iter().filter(|shape| shape.0.contains(&wanted)) {
        let costs = measure([size, 10 * size].map(|size| case(&shape(size))));
        let (time, memory) =
            (ratios(&costs, |cost| cost.seconds, LEAST_SECONDS), ratios(&costs, |cost| cost.bytes, 0.0));
        let copy = costs[1][COPY].seconds / costs[0][COPY].seconds;
        println!("| {name} | {size}, {} | {copy:.1}× | {time} | {memory} |", 10 * size);
    }
}

/// Deep shaders need the stack that the command line gives its own threads.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn main() {
    // As in the command line, freeing one large block makes glibc keep the later ones for reuse.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    on_deep_stack(run);
}
