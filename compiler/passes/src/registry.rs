//! The table of our passes, and the pipelines made from it.

use wavecheck_ir::{Module, Precision};

use crate::editor::{Editor, edit_functions};
use crate::{Context, Intent, Pass, PassError, calls, control, flags, fold, memory, precision, scalar};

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
    (0, "inline"),
    (0, "sroa"),
    (0, "mem2reg"),
    (0, "propagate-precise"),
    (1, "fold"),
    (1, "dce"),
    (1, "simplify-cfg"),
    (2, "jump-threading"),
    (2, "simplify-cfg"),
    (0, "dce"),
    (0, flags::PASS),
];

enum Body {
    Module(fn(&mut Module, &Context) -> Result<bool, PassError>),
    EachFunction(fn(&mut Editor)),
}

struct Builtin {
    name: &'static str,
    summary: &'static str,
    body: Body,
    /// Whether it may rewrite floats or drop a root of `precise`, and so needs the marks spread first.
    needs_marks: bool,
    intent: Intent,
}

impl Builtin {
    const fn on_module(
        name: &'static str,
        run: fn(&mut Module, &Context) -> Result<bool, PassError>,
        summary: &'static str,
    ) -> Self {
        Self { name, summary, body: Body::Module(run), needs_marks: true, intent: Intent::empty() }
    }

    const fn new(name: &'static str, run: fn(&mut Editor), summary: &'static str) -> Self {
        Self { name, summary, body: Body::EachFunction(run), needs_marks: true, intent: Intent::empty() }
    }

    const fn keeps_roots(self) -> Self {
        Self { needs_marks: false, ..self }
    }

    fn transform(&self, module: &mut Module, context: &Context) -> Result<bool, PassError> {
        // Run on its own, a pass still may not mistake unmarked precise work for fast math.
        let spread = self.needs_marks && module.precision == Precision::Pending;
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
        if self.needs_marks { &["propagate-precise"] } else { &[] }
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
    Builtin::new("fold", fold::run, "evaluates constants and applies algebraic rules"),
    Builtin::on_module("dce", scalar::dce::run, "removes code that no effect depends on").keeps_roots(),
    Builtin::new("simplify-cfg", control::simplify::run, "folds branches, dissolves scopes and duplicates tails"),
    Builtin::new("jump-threading", control::threading::run, "skips a test on the paths that have decided it"),
    Builtin::on_module(flags::PASS, flags::run, "declares the optional features that the code needs").keeps_roots(),
];
