//! The reducer for IR. Only modules that pass the verifier reach the predicate.

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Args, Def, FuncId, Function, Imm, Inst, Marks, Module, Op, PrimaryMap, Props, Region, Type, Value, verify,
};

use super::{ReduceError, Reducible, runs, shrink};

/// Shrinks a module, thread count included, until no edit keeps `holds` true or `deadline` passes.
///
/// # Errors
/// If `holds` is false of `module` itself.
pub fn reduce_ir(
    module: &Module,
    deadline: Instant,
    holds: &mut dyn FnMut(&Module) -> bool,
) -> Result<Module, ReduceError> {
    if !holds(module) {
        return Err(ReduceError::NotInteresting);
    }
    let strategies: [fn(&Module) -> Vec<Edit>; 7] = [
        fewer_threads,
        |module| in_functions(module, delete_runs),
        |module| in_functions(module, flatten_constructs),
        |module| in_functions(module, bypass),
        |module| in_functions(module, drop_carried_values),
        |module| in_functions(module, simplify_instructions),
        |_| vec![Edit::Prune],
    ];
    Ok(shrink(module.clone(), &strategies, deadline, |module, _| holds(module)))
}

pub(super) enum Edit {
    Threads([u32; 3]),
    /// Removes the functions, globals and resources that nothing refers to.
    Prune,
    In(FuncId, Change),
}

pub(super) enum Change {
    /// Deletes instructions, and those that use a pointer or handle from them. Other results become zero.
    Delete(Vec<Inst>),
    /// Deletes an instruction, whose result becomes this value.
    Bypass(Inst, Value),
    /// Turns a construct into a scope around one of its regions, run once.
    Keep(Inst, usize),
    /// Replaces a scope by its instructions.
    Dissolve(Inst),
    DropResult(Inst, usize),
    /// Replaces a loop's parameter by its first value.
    DropParam(Inst, usize),
    Operand(Inst, usize, u64),
    Unmark(Inst),
}

impl Reducible for Module {
    type Edit = Edit;

    fn size(&self) -> [usize; 3] {
        let (mut parts, mut details) = (self.resources.len() + self.globals.len(), 0);
        for function in self.functions.values() {
            function.walk(function.body, &mut |inst| {
                let data = &function[inst];
                let weight = |&arg: &Value| function.as_bits(arg).map_or(3, |bits| bits.min(2) as usize);
                parts += data.args.len() + data.results.len() + usize::from(data.op != Op::Scope);
                details += data.args.iter().map(weight).sum::<usize>() + usize::from(!data.marks.is_empty());
            });
        }
        [self.inst_count(), parts, details + self.entry.threads.iter().product::<u32>() as usize]
    }

    fn apply(&self, edit: &Edit) -> Option<Self> {
        let mut module = self.clone();
        match edit {
            Edit::Threads(threads) => module.entry.threads = *threads,
            Edit::Prune => prune(&mut module),
            Edit::In(function, change) => apply(&mut module.functions[*function], change)?,
        }
        verify(&module).ok()?;
        module.functions.values_mut().for_each(Function::compact);
        Some(module)
    }
}

fn fewer_threads(module: &Module) -> Vec<Edit> {
    [[1, 1, 1], [2, 1, 1], [4, 1, 1], [8, 1, 1], module.entry.threads.map(|count| count.div_ceil(2))]
        .map(Edit::Threads)
        .into()
}

fn in_functions(module: &Module, changes: fn(&Function) -> Vec<Change>) -> Vec<Edit> {
    let functions = module.functions.keys();
    functions
        .flat_map(|id| changes(&module.functions[id]).into_iter().map(move |change| Edit::In(id, change)))
        .collect()
}

fn regions(function: &Function) -> Vec<Region> {
    let nested = function.all_insts().into_iter().flat_map(|inst| function[inst].regions.clone());
    [function.body].into_iter().chain(nested).collect()
}

fn delete_runs(function: &Function) -> Vec<Change> {
    let used: FxHashSet<Value> =
        function.all_insts().into_iter().flat_map(|inst| function[inst].args.clone()).collect();
    let effects = Props::WRITES | Props::CONSTRUCT | Props::TERMINATOR;
    let is_dead = |&inst: &Inst| {
        !function[inst].props().intersects(effects)
            && function[inst].results.iter().all(|result| !used.contains(result))
    };
    let mut changes = vec![Change::Delete(function.all_insts().into_iter().filter(is_dead).collect())];
    for region in regions(function) {
        let insts = &function[region].insts;
        changes.extend(runs(insts.len().saturating_sub(1), 1).map(|run| Change::Delete(insts[run].into())));
    }
    changes
}

fn flatten_constructs(function: &Function) -> Vec<Change> {
    let changes = |inst: Inst| match function[inst].op {
        Op::Scope => vec![Change::Dissolve(inst)],
        _ => (0..function[inst].regions.len()).map(|region| Change::Keep(inst, region)).collect(),
    };
    function.all_insts().into_iter().flat_map(changes).collect()
}

fn bypass(function: &Function) -> Vec<Change> {
    let mut changes = Vec::new();
    for inst in function.all_insts().into_iter().rev() {
        if let [result] = function[inst].results[..] {
            let alike = function[inst].args.iter().filter(|&&arg| function.ty(arg) == function.ty(result));
            changes.extend(alike.map(|&arg| Change::Bypass(inst, arg)));
        }
    }
    changes
}

fn drop_carried_values(function: &Function) -> Vec<Change> {
    let mut changes = Vec::new();
    for inst in function.all_insts().into_iter().filter(|&inst| function[inst].op.has(Props::CONSTRUCT)) {
        changes.extend((0..function[inst].results.len()).map(|index| Change::DropResult(inst, index)));
        if function[inst].op == Op::Loop {
            changes.extend((0..function[inst].args.len()).map(|index| Change::DropParam(inst, index)));
        }
    }
    changes
}

fn simplify_instructions(function: &Function) -> Vec<Change> {
    let mut changes = Vec::new();
    for inst in function.all_insts() {
        let numbers = function[inst].args.iter().enumerate().filter(|(_, arg)| function.ty(**arg).scalar().is_some());
        changes.extend(numbers.flat_map(|(index, _)| [0, 1].map(|bits| Change::Operand(inst, index, bits))));
        changes.push(Change::Unmark(inst));
    }
    changes
}

fn replace(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    function.replace_uses(function.body, &mut |value| replacements.get(&value).copied().unwrap_or(value));
}

fn unlist(function: &mut Function, gone: &FxHashSet<Inst>) {
    for region in regions(function) {
        function[region].insts.retain(|inst| !gone.contains(inst));
    }
}

/// The `exit`s or `repeat`s that name `construct`.
fn jumps(function: &Function, construct: Inst, op: Op) -> Vec<Inst> {
    let names = |&inst: &Inst| function[inst].op == op && function[inst].label() == Some(construct);
    function.all_insts().into_iter().filter(names).collect()
}

fn zero(function: &mut Function, like: Value) -> Value {
    function.splat(function.ty(like), 0)
}

fn apply(function: &mut Function, change: &Change) -> Option<()> {
    match *change {
        Change::Delete(ref insts) => delete(function, insts),
        Change::Bypass(inst, value) => {
            replace(function, &[(function.result(inst), value)].into_iter().collect());
            unlist(function, &[inst].into_iter().collect());
        }
        Change::Keep(inst, region) => keep(function, inst, region),
        Change::Dissolve(scope) => dissolve(function, scope)?,
        Change::DropResult(inst, index) => {
            for exit in jumps(function, inst, Op::Exit) {
                function[exit].args.remove(index);
            }
            let mut results = function[inst].results.clone();
            let dropped = results.remove(index);
            let replacement = zero(function, dropped);
            function.set_results(inst, results);
            replace(function, &[(dropped, replacement)].into_iter().collect());
        }
        Change::DropParam(inst, index) => {
            for repeat in jumps(function, inst, Op::Repeat) {
                function[repeat].args.remove(index);
            }
            let (body, first) = (function[inst].regions[0], function[inst].args.remove(index));
            let mut params = function[body].params.clone();
            let dropped = params.remove(index);
            function.set_params(body, params);
            replace(function, &[(dropped, first)].into_iter().collect());
        }
        Change::Operand(inst, index, number) => {
            let ty = function.ty(function[inst].args[index]);
            let bits = if ty.is_float() { ty.scalar()?.float_bits(number as f64) } else { number };
            function[inst].args[index] = function.splat(ty, bits);
        }
        Change::Unmark(inst) => function[inst].marks = Marks::empty(),
    }
    Some(())
}

fn delete(function: &mut Function, insts: &[Inst]) {
    let mut gone: FxHashSet<Inst> = insts.iter().copied().collect();
    let (mut dangling, mut zeros) = (FxHashSet::default(), FxHashMap::default());
    for inst in function.all_insts() {
        if !function[inst].op.has(Props::TERMINATOR) && function[inst].args.iter().any(|arg| dangling.contains(arg)) {
            gone.insert(inst);
        }
        for result in if gone.contains(&inst) { function[inst].results.clone() } else { Args::new() } {
            match function.ty(result) {
                Type::Pointer(_) | Type::Handle(_) => drop(dangling.insert(result)),
                _ => drop(zeros.insert(result, zero(function, result))),
            }
        }
    }
    unlist(function, &gone);
    replace(function, &zeros);
}

fn keep(function: &mut Function, inst: Inst, region: usize) {
    let region = function[inst].regions[region];
    let first_values = function[region].params.iter().copied().zip(function[inst].args.iter().copied()).collect();
    replace(function, &first_values);
    function.set_params(region, Args::new());
    for repeat in jumps(function, inst, Op::Repeat) {
        let results = function[inst].results.clone().into_iter().map(|result| zero(function, result)).collect();
        (function[repeat].op, function[repeat].args) = (Op::Exit, results);
    }
    let data = &mut function[inst];
    (data.op, data.imm, data.marks, data.args) = (Op::Scope, Imm::None, Marks::empty(), Args::new());
    data.regions = [region].into_iter().collect();
}

/// Fails if the scope is left anywhere but at its end.
fn dissolve(function: &mut Function, scope: Inst) -> Option<()> {
    let mut insts = function[function[scope].regions[0]].insts.clone();
    let exits = jumps(function, scope, Op::Exit);
    let parent = regions(function).into_iter().find(|&region| function[region].insts.contains(&scope))?;
    let at = function[parent].insts.iter().position(|&inst| inst == scope)?;
    let end = match exits[..] {
        // Nothing after the scope is reached.
        [] => function[parent].insts.len(),
        [exit] if insts.pop() == Some(exit) => {
            let results = function[scope].results.iter().copied().zip(function[exit].args.iter().copied()).collect();
            replace(function, &results);
            at + 1
        }
        _ => return None,
    };
    function[parent].insts.splice(at..end, insts);
    Some(())
}

fn prune(module: &mut Module) {
    module.remove_unreachable_functions();
    let (old_resources, old_globals) = (std::mem::take(&mut module.resources), std::mem::take(&mut module.globals));
    let (mut resources, mut globals) = (FxHashMap::default(), FxHashMap::default());
    let mut kept_globals = PrimaryMap::new();
    for function in module.functions.values_mut() {
        for inst in function.all_insts() {
            if let Imm::Resource(id) = &mut function[inst].imm {
                *id = *resources.entry(*id).or_insert_with(|| module.resources.push(old_resources[*id].clone()));
            }
            for index in 0..function[inst].args.len() {
                let arg = function[inst].args[index];
                if let Def::Global(id) = *function.def(arg) {
                    let id = *globals.entry(id).or_insert_with(|| kept_globals.push(old_globals[id].clone()));
                    function[inst].args[index] = function.global(id, function.ty(arg));
                }
            }
        }
    }
    module.globals = kept_globals;
}
