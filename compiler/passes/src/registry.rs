//! The table of our passes, and the pipelines made from it.

use wavecheck_ir::{Module, Precision};

use crate::editor::{Editor, edit_functions};
use crate::{
    Context, Intent, Pass, PassError, calls, control, flags, fold, legalize, loops, memory, precision, scalar,
};

/// Every pass of ours.
pub fn all() -> Vec<&'static dyn Pass> {
    PASSES.iter().map(|pass| pass as &dyn Pass).collect()
}

/// The pass of ours with this name.
pub fn find(name: &str) -> Option<&'static dyn Pass> {
    PASSES.iter().find(|pass| pass.name == name).map(|pass| pass as &dyn Pass)
}

/// The passes of `-O0` to `-O3`, in order, prerequisites included. A higher level is `-O3`.
pub fn pipeline(level: u8) -> Vec<&'static dyn Pass> {
    PIPELINE.iter().filter(|&&(from, _)| from <= level).filter_map(|&(_, name)| find(name)).collect()
}

/// Each step, with the lowest level that takes it.
const PIPELINE: &[(u8, &str)] = &[
    (3, "wrap-kill"),
    (3, "merge-return"),
    (0, "inline"),
    (0, "sroa"),
    (0, "mem2reg"),
    (0, "propagate-precise"),
    (3, "fix-call-args"),
    (1, "fold"),
    (1, "simplify-cfg"),
    (1, "dce"),
    (2, "narrow-loads"),
    (2, "copy-propagate-arrays"),
    (2, "sccp"),
    (2, "gvn"),
    (2, "jump-threading"),
    (2, "simplify-cfg"),
    (2, "if-conversion"),
    (2, "licm"),
    (3, "loop-unswitch"),
    (3, "loop-peel"),
    (2, "loop-unroll"),
    (2, "simplify-cfg"),
    (2, "fold"),
    (2, "sroa"),
    (2, "mem2reg"),
    (1, "scalarize"),
    (1, "fold"),
    (2, "simplify-cfg"),
    (2, "dce"),
    (3, "reassociate"),
    (3, "fold"),
    (2, "narrow-loads"),
    (1, "gvn"),
    (2, "dse"),
    (3, "dce"),
    (3, "fuse-mad"),
    (0, "dce"),
    (2, "sink-loads"),
    (0, flags::PASS),
];

const SPREAD_MARKS: &str = "propagate-precise";

enum Body {
    Module(fn(&mut Module, &Context) -> Result<bool, PassError>),
    EachFunction(fn(&mut Editor)),
}

struct Builtin {
    name: &'static str,
    summary: &'static str,
    body: Body,
    /// A pass that may rewrite floats or drop a root of `precise` needs the marks spread first.
    requires: &'static [&'static str],
    intent: Intent,
}

impl Builtin {
    const fn on_module(
        name: &'static str,
        run: fn(&mut Module, &Context) -> Result<bool, PassError>,
        summary: &'static str,
    ) -> Self {
        Self { name, summary, body: Body::Module(run), requires: &[SPREAD_MARKS], intent: Intent::empty() }
    }

    const fn new(name: &'static str, run: fn(&mut Editor), summary: &'static str) -> Self {
        Self { name, summary, body: Body::EachFunction(run), requires: &[SPREAD_MARKS], intent: Intent::empty() }
    }

    const fn keeps_roots(self) -> Self {
        Self { requires: &[], ..self }
    }

    const fn after(self, requires: &'static [&'static str]) -> Self {
        Self { requires, ..self }
    }

    const fn meant_to(self, intent: Intent) -> Self {
        Self { intent, ..self }
    }

    fn transform(&self, module: &mut Module, context: &Context) -> Result<bool, PassError> {
        // Run on its own, a pass still may not mistake unmarked precise work for fast math.
        let spread = self.requires.contains(&SPREAD_MARKS) && module.precision == Precision::Pending;
        if spread {
            precision::propagate::run(module, context)?;
        }
        let changed = match self.body {
            Body::Module(run) => run(module, context)?,
            Body::EachFunction(run) => edit_functions(module, context, run),
        };
        if changed {
            reclaim(module);
            if self.name != flags::PASS && module.declared_flags.is_some() {
                module.declared_flags = Some(flags::analyse(module).flags);
            }
        }
        Ok(changed || spread)
    }
}

/// Side tables are as long as a function's arenas, so arenas that are mostly dead slow every later pass.
fn reclaim(module: &mut Module) {
    for function in module.functions.values_mut() {
        if function.inst_bound() > 64 && function.inst_bound() > 3 * function.inst_count() {
            function.compact();
        }
    }
}

impl Pass for Builtin {
    fn name(&self) -> &str {
        self.name
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn requires(&self) -> &[&str] {
        self.requires
    }

    fn intent(&self) -> Intent {
        self.intent
    }

    fn run(&self, module: &mut Module, context: &Context) -> Result<bool, PassError> {
        context.within_id_bound(module, |module| self.transform(module, context))
    }
}

static PASSES: &[Builtin] = &[
    Builtin::on_module("inline", calls::inline::run, "replaces calls by their callees, but for [noinline]")
        .keeps_roots(),
    Builtin::on_module("sroa", memory::sroa::run, "splits struct and array variables into their members").keeps_roots(),
    Builtin::new("mem2reg", memory::mem2reg::run, "turns variables into SSA values").keeps_roots(),
    Builtin::on_module("propagate-precise", precision::propagate::run, "marks whatever computes a precise value")
        .keeps_roots(),
    Builtin::new("merge-return", calls::merge_return::run, "leaves each function with one return").keeps_roots(),
    Builtin::on_module("wrap-kill", calls::wrap_kill::run, "puts a terminating discard in a function of its own")
        .keeps_roots(),
    Builtin::on_module("fix-call-args", calls::fix_args::run, "passes a [noinline] function a copy of a member"),
    Builtin::new("scalarize", scalar::scalarize::run, "splits vector arithmetic, below shader model 6.9"),
    Builtin::new("sccp", scalar::sccp::run, "finds constants through branches and loops"),
    Builtin::new("gvn", scalar::gvn::run, "reuses values and loads that are already at hand"),
    Builtin::new("dse", memory::dse::run, "removes stores that nothing can read"),
    Builtin::new("narrow-loads", memory::narrow::run, "loads only the used part of a large object"),
    Builtin::new("sink-loads", memory::sink::run, "moves a load into the one branch that uses it"),
    Builtin::new("copy-propagate-arrays", memory::copy_propagate::run, "reads a copied array from its source"),
    Builtin::new("if-conversion", control::if_conversion::run, "turns a small branch into selects"),
    Builtin::new("licm", loops::licm::run, "moves invariant work out of loops"),
    Builtin::new("loop-unswitch", loops::unswitch::run, "moves an invariant, uniform branch out of a loop"),
    Builtin::new("loop-peel", loops::peel::run, "takes a loop's first or last iterations out of it"),
    Builtin::new("loop-unroll", loops::unroll::run, "unrolls loops, fully or in part"),
    Builtin::new("reassociate", precision::reassociate::run, "regroups sums and products that are not precise"),
    Builtin::new("fuse-mad", precision::fuse::run, "fuses a product and a sum that are not precise"),
    Builtin::new("relax-float-ops", precision::relax::run, "marks 32-bit float work as relaxed")
        .meant_to(Intent::PRECISION.union(Intent::FEATURES)),
    Builtin::new("relaxed-to-half", precision::half::run, "does relaxed float work in 16 bits")
        .meant_to(Intent::FEATURES),
    Builtin::new("amd-ext-to-khr", legalize::amd::run, "replaces AMD's ballot ops by standard wave ops"),
    Builtin::on_module(
        "upgrade-memory-model",
        legalize::memory_model::run,
        "moves coherence from resources to accesses",
    ),
    Builtin::on_module(
        "instrument-bindless",
        legalize::bindless::run,
        "checks, logs and skips bad descriptor accesses",
    )
    .after(&["inline", "sroa", "mem2reg", SPREAD_MARKS])
    .meant_to(Intent::BAD_DESCRIPTORS.union(Intent::FEATURES)),
    Builtin::new("fold", fold::run, "evaluates constants and applies algebraic rules"),
    Builtin::on_module("dce", scalar::dce::run, "removes code that no effect depends on").keeps_roots(),
    Builtin::new("simplify-cfg", control::simplify::run, "folds branches, dissolves scopes and duplicates tails"),
    Builtin::new("jump-threading", control::threading::run, "skips a test on the paths that have decided it"),
    Builtin::on_module(flags::PASS, flags::run, "declares the optional features that the code needs").keeps_roots(),
];
