//! What the application or the next stage relies on, and no run of the shader shows.

mod interface;
mod resources;

use wavecheck_interp::engine::{Model, is_quad_op};
use wavecheck_ir::{
    Denorm, EntryFlags, Function, InstData, Language, Marks, Module, Op, Partitioning, Primitives, Props, ShaderFlags,
    Stage,
};

pub use interface::match_by_location;
pub(crate) use resources::other_layout;

use crate::{Finding, Kind, Rules};

/// Says how `after` has broken it.
type Contract = fn(&Module, &Module) -> Option<String>;

const CONTRACTS: &[Contract] = &[
    early_tests,
    wave_sizes,
    denormals,
    special_floats,
    open_results,
    reconvergence,
    derivative_group,
    primitives,
    entry_claims,
    interface::check,
    resources::check,
    resources::heap_coherence,
];

pub(crate) fn check(before: &Module, after: &Module, rules: Rules) -> Option<Finding> {
    let declares_the_same =
        (&before.target, &before.entry, &before.resources) == (&after.target, &after.entry, &after.resources);
    if rules.is_own_pass && declares_the_same && before.globals == after.globals {
        return None;
    }
    CONTRACTS.iter().find_map(|contract| contract(before, after)).map(|message| Finding::new(Kind::Contract, message))
}

/// After this, the two cannot even be run side by side.
pub(crate) fn entry_change(before: &Module, after: &Module) -> Option<Finding> {
    let (old, new) = (&before.entry, &after.entry);
    let message = match () {
        () if old.stage != new.stage => format!("a {} shader has become a {} shader", old.stage, new.stage),
        () if old.threads != new.threads => {
            format!("a group's threads were {:?} and are {:?}", old.threads, new.threads)
        }
        () => return None,
    };
    Some(Finding::new(Kind::Contract, message))
}

fn any_inst(module: &Module, test: impl Fn(&Function, &InstData) -> bool) -> bool {
    let mut functions = module.reachable_functions().into_iter().map(|id| &module.functions[id]);
    functions.any(|function| function.all_insts().into_iter().any(|inst| test(function, &function[inst])))
}

fn is_spirv(module: &Module) -> bool {
    module.target.language == Language::Spirv
}

/// The first of the claims in a module's own words that has gone or come.
fn changed_claim(old: &[String], new: &[String]) -> Option<String> {
    let lost = old.iter().find(|claim| !new.contains(claim)).map(|claim| format!("has lost `{claim}`"));
    lost.or_else(|| new.iter().find(|claim| !old.contains(claim)).map(|claim| format!("has gained `{claim}`")))
}

fn entry_claims(before: &Module, after: &Module) -> Option<String> {
    let change = changed_claim(&before.entry.claims.verbatim, &after.entry.claims.verbatim);
    change.filter(|_| is_spirv(before) && is_spirv(after)).map(|change| format!("the entry point {change}"))
}

fn primitives(before: &Module, after: &Module) -> Option<String> {
    let [old, new] = [before, after].map(|module| {
        let Primitives { input, max_vertices, instances, domain, partitioning, winding } = module.entry.primitives;
        let word = |word: Option<&str>| word.map(str::to_owned);
        // Hardware rounds `pow2` as it does `integer`, and SPIR-V has only that.
        let partitioning = partitioning.map(|it| if it == Partitioning::Pow2 { Partitioning::Integer } else { it });
        [
            ("the topology of the output", word(module.entry.topology.map(Into::into))),
            ("the primitive of the input", word(input.map(Into::into))),
            ("the greatest number of vertices", max_vertices.map(|count| count.to_string())),
            ("the number of instances", instances.map(|count| count.to_string())),
            ("the domain", word(domain.map(Into::into))),
            ("the partitioning", word(partitioning.map(Into::into))),
            ("the winding", word(winding.map(Into::into))),
        ]
    });
    let ((what, was), (_, is)) = old.into_iter().zip(new).find(|(old, new)| old != new)?;
    let [was, is] = [was, is].map(|stated| stated.unwrap_or_else(|| "not stated".into()));
    Some(format!("{what} was {was} and is {is}"))
}

fn early_tests(before: &Module, after: &Module) -> Option<String> {
    let [old, new] = [before, after].map(|module| module.target.options.contains(ShaderFlags::EARLY_DEPTH_STENCIL));
    (old != new && before.entry.stage == Stage::Pixel).then(|| {
        format!(
            "the depth and stencil tests are {} forced to come before the shader",
            if new { "now" } else { "no longer" }
        )
    })
}

fn wave_sizes(before: &Module, after: &Module) -> Option<String> {
    let [old, new] = [before, after].map(|module| match module.entry.wave_sizes {
        Some(sizes) if sizes.min == sizes.max => sizes.min.to_string(),
        Some(sizes) => format!("{} to {}", sizes.min, sizes.max),
        None => "any".into(),
    });
    // SPIR-V leaves the size to the pipeline.
    (old != new && !is_spirv(before) && !is_spirv(after)).then(|| format!("the wave size was {old} and is {new}"))
}

fn does_float_math(module: &Module) -> bool {
    any_inst(module, |_, data| data.op.has(Props::FLOAT_MATH))
}

fn denormals(before: &Module, after: &Module) -> Option<String> {
    let (old, new) = (before.target.denorm, after.target.denorm);
    (old != Denorm::Any && old != new && does_float_math(after))
        .then(|| format!("the mode for denormals was `{}` and is `{}`", <&str>::from(old), <&str>::from(new)))
}

fn special_floats(before: &Module, after: &Module) -> Option<String> {
    let keeps = |data: &InstData| data.marks.intersects(Marks::KEEPS_NAN | Marks::KEEPS_SIGN);
    let is_lost = is_spirv(before)
        && is_spirv(after)
        && does_float_math(before)
        && !any_inst(before, |_, data| data.op.has(Props::FLOAT_MATH) && !keeps(data))
        && does_float_math(after)
        && !any_inst(after, |_, data| keeps(data));
    is_lost.then(|| "NaNs, infinities and the sign of zero are no longer preserved".into())
}

/// An op with several legal results does not refine one with one, though the model gives both the same.
fn open_results(before: &Module, after: &Module) -> Option<String> {
    let has = |module, ops: &[Op], marks| {
        any_inst(module, |_, data| ops.contains(&data.op) && data.marks & Marks::OPEN_RESULT == marks)
    };
    let is_opened = |ops: &[Op]| {
        has(after, ops, Marks::OPEN_RESULT) && has(before, ops, Marks::empty()) && !has(before, ops, Marks::OPEN_RESULT)
    };
    // HLSL's `ddx` and its packing intrinsics are read as one of their legal results, so they promise nothing here.
    if !is_spirv(before) {
        return None;
    }
    if is_opened(&[Op::DdxCoarse, Op::DdyCoarse, Op::DdxFine, Op::DdyFine]) {
        return Some("a derivative was coarse or fine, and may now be either".into());
    }
    is_opened(&[Op::Round]).then(|| "ties were rounded to even, and may now go either way".into())
}

fn reconvergence(before: &Module, after: &Module) -> Option<String> {
    let [old, new] = [before, after].map(|module| module.entry.flags.contains(EntryFlags::MAXIMAL_RECONVERGENCE));
    let matters = || {
        any_inst(after, |_, data| {
            data.op.info().flags.contains(ShaderFlags::WAVE_OPS) && data.op.has(Props::CONVERGENT)
        })
    };
    (old && !new && after.target.language != Language::Dxil && matters())
        .then(|| "the module no longer asks for maximal reconvergence".into())
}

fn derivative_group(before: &Module, after: &Module) -> Option<String> {
    let is_stated = after.entry.flags.intersects(EntryFlags::QUADS_IN_RUNS | EntryFlags::QUADS_IN_TILES);
    let uses_quads = |module| any_inst(module, |_, data| is_quad_op(data.op));
    // In a group two threads wide, runs and tiles are the same.
    if !is_stated || before.entry.threads[0] == 2 || !uses_quads(before) || !uses_quads(after) {
        return None;
    }
    let [old, new] =
        [before, after].map(|module| if Model::of(module).quad_tiles { "2x2 tiles" } else { "runs of four threads" });
    (old != new).then(|| format!("quads were {old} and are {new}"))
}
