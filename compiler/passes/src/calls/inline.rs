//! `inline`: replaces each call by a copy of its callee, unless that is `[noinline]`.
//!
//! Legality: the copy keeps the callee's marks. Unless the callee's only return is its last instruction, the copy
//! sits in a scope that its returns leave, so that callers rejoin after it as they did after the call. A precise
//! call or return becomes a precise copy of its values.

use wavecheck_ir::{Args, Cloner, FuncId, Function, Inst, Marks, Module, PrimaryMap, Region, SecondaryMap};

use crate::editor::{Editor, edit_functions};
use crate::fault::wrong;
use crate::{Context, Fault, PassError};

/// The most instructions that a function may have once its calls are expanded.
const MAX_INSTRUCTIONS: usize = 2_000_000;
/// The deepest that its constructs may then nest. Later passes need room to add some.
const MAX_DEPTH: usize = wavecheck_ir::MAX_NESTING * 3 / 4;

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let removed = module.remove_unreachable_functions();
    let entry = module.entry.function;
    let stays = |id: FuncId, function: &Function| id == entry || function.marks.contains(Marks::NOINLINE);
    if module.functions.iter().all(|(id, function)| stays(id, function)) {
        return Ok(removed);
    }
    // With as much again to spare, so that later passes need not move the instructions either.
    let size = size_within_limits(module)?;
    module.functions[entry].reserve(2 * size);

    // Expanding from the top copies each instruction once, where expanding callees first would copy it once a level.
    let mut callees = PrimaryMap::<FuncId, Option<Function>>::new();
    for (id, function) in module.functions.iter_mut() {
        callees.push((!stays(id, function)).then(|| std::mem::replace(function, Function::new("", &[], &[]))));
    }
    edit_functions(module, context, |e| expand(e, &callees, e.b.func.body));
    module.remove_unreachable_functions();
    Ok(true)
}

#[derive(Clone, Copy, Default)]
struct Extent {
    size: usize,
    depth: usize,
}

/// The size of the entry function once its calls are expanded.
fn size_within_limits(module: &Module) -> Result<usize, PassError> {
    fn measure(function: &Function, region: Region, inlined: &SecondaryMap<FuncId, Extent>) -> Extent {
        let mut total = Extent { size: function[region].insts.len(), depth: 0 };
        for data in function[region].insts.iter().map(|&inst| &function[inst]) {
            let nested = data.regions.iter().map(|&nested| measure(function, nested, inlined));
            let nested = nested.map(|extent| Extent { depth: extent.depth + 1, ..extent });
            for part in nested.chain(data.callee().map(|callee| inlined[callee])) {
                total = Extent { size: total.size + part.size, depth: total.depth.max(part.depth) };
            }
        }
        total
    }
    let mut inlined = SecondaryMap::new();
    for id in module.reachable_functions() {
        let function = &module.functions[id];
        let mut extent = measure(function, function.body, &inlined);
        if extent.size > MAX_INSTRUCTIONS {
            return Err(PassError::Limit {
                what: "the number of instructions after inlining",
                limit: MAX_INSTRUCTIONS,
            });
        }
        if extent.depth > MAX_DEPTH {
            return Err(PassError::Limit { what: "the nesting after inlining", limit: MAX_DEPTH });
        }
        if !function.marks.contains(Marks::NOINLINE) {
            extent.depth += usize::from(!super::returns_only_at_end(function));
            inlined[id] = extent;
        }
    }
    Ok(inlined[module.entry.function].size)
}

fn expand(e: &mut Editor, callees: &PrimaryMap<FuncId, Option<Function>>, region: Region) {
    let mut pending = e.take(region);
    pending.reverse();
    while let Some(inst) = pending.pop() {
        e.resolve_args(inst);
        if let Some(callee) = e.b.func[inst].callee().and_then(|callee| callees[callee].as_ref()) {
            pending.extend(copy_body(e, inst, callee).into_iter().rev());
        } else {
            e.regions(inst).into_iter().for_each(|nested| expand(e, callees, nested));
            e.b.func[region].insts.push(inst);
        }
    }
}

/// The instructions that stand for a call.
fn copy_body(e: &mut Editor, call: Inst, callee: &Function) -> Vec<Inst> {
    let mut cloner = Cloner::default();
    cloner.values.reserve(callee.value_bound());
    cloner.values.extend(callee.params().iter().copied().zip(e.args(call)));
    let (body, outer) = (e.b.func.new_region(), e.b.func.new_region());
    e.b.func[body].insts = cloner.clone_insts(Some(callee), e.b.func, callee.body);

    let returns = super::returns(e.b.func, body);
    if e.fault(Fault::InlineDropsDecorations) {
        wrong::drop_precise(e, body);
    }
    let at_end = returns.len() == 1 && (returns[0].0 == body || e.fault(Fault::InlineSingleNestedReturn));
    let mut values: Args;
    if at_end {
        values = super::returned_values(e, returns[0]);
        e.b.func[returns[0].0].insts.pop();
        e.b.func[outer].insts = std::mem::take(&mut e.b.func[body].insts);
    } else {
        e.b.region = outer;
        e.scaffolding(call);
        let scope = super::enclose(e, body, &returns, &callee.result_types);
        values = e.results(scope);
    }
    if e.env.pending && e.b.func[call].marks.contains(Marks::PRECISE) {
        e.b.rewriting(call).region = outer;
        values.iter_mut().for_each(|value| *value = e.precise_copy(*value));
    }
    e.replace_all(&e.results(call), &values);
    std::mem::take(&mut e.b.func[outer].insts)
}
