//! Whether the passes did anything new with a program.
//!
//! libFuzzer's own coverage is mostly that of the front end and the interpreter, by which nearly every program is new.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use wavecheck::Case;
use wavecheck_ir::{Module, Op, Scalar};
use wavecheck_passes::Context;

/// An op with the scalar of its first result, and whether that is a vector.
type Form = (Op, Option<Scalar>, bool);

#[derive(PartialEq, Eq, Hash)]
enum Deed {
    Fired(&'static str),
    Added(Form),
    Removed(Form),
}

thread_local! {
    static SEEN: RefCell<HashSet<(&'static str, Deed)>> = RefCell::default();
}

fn census(module: &Module) -> HashMap<Form, i64> {
    let mut counts = HashMap::new();
    for function in module.functions.values() {
        function.walk(function.body, &mut |inst| {
            let ty = function[inst].results.first().map(|&result| function.ty(result));
            *counts
                .entry((function[inst].op, ty.and_then(|ty| ty.scalar()), ty.is_some_and(|ty| ty.is_vector())))
                .or_default() += 1;
        });
    }
    counts
}

/// Whether some pass fired a rule, or added or removed a form of op, for the first time in this thread.
pub fn is_novel(case: &Case) -> bool {
    let Ok(mut module) = case.shader.load() else { return false };
    let named =
        case.passes.as_ref().map(|names| Vec::from_iter(names.iter().filter_map(|name| wavecheck_passes::find(name))));
    let (mut before, mut deeds) = (census(&module), Vec::new());
    for pass in wavecheck_passes::complete(&named.unwrap_or_else(|| wavecheck_passes::pipeline(3))) {
        let context = Context::default();
        if !matches!(pass.run(&mut module, &context), Ok(true)) {
            continue;
        }
        let after = census(&module);
        let fewer_in = |counts: &HashMap<Form, i64>, (form, count): (&Form, &i64)| {
            (counts.get(form) < Some(count)).then_some(*form)
        };
        let added = after.iter().filter_map(|entry| fewer_in(&before, entry)).map(Deed::Added);
        let removed = before.iter().filter_map(|entry| fewer_in(&after, entry)).map(Deed::Removed);
        let fired = context.rules_fired.take().into_iter().map(Deed::Fired);
        deeds.extend(added.chain(removed).chain(fired).map(|deed| (pass.name(), deed)));
        before = after;
    }
    SEEN.with_borrow_mut(|seen| {
        let known = seen.len();
        seen.extend(deeds);
        seen.len() > known
    })
}
