//! The static rules of the ops that may have only one call site.

use rustc_hash::FxHashSet;
use wavecheck_ir::{FuncId, Function, Inst, Loc, Module, Op, Props, Region, SecondaryMap, Space, Stage};

use super::{Finding, Kind, Side};

const NAMES: [(Op, &str); 3] = [
    (Op::SetMeshOutputCounts, "SetMeshOutputCounts"),
    (Op::DispatchMesh, "DispatchMesh"),
    (Op::GetMeshPayload, "GetMeshPayload"),
];

pub(super) fn check(before: &Module, after: &Module) -> Option<Finding> {
    if !matches!(after.entry.stage, Stage::Mesh | Stage::Amplification) {
        return None;
    }
    NAMES.into_iter().find_map(|(op, name)| {
        let ((old, source), (new, loc)) = (call_sites(before, op), call_sites(after, op));
        if new > old.max(1) {
            return Some(
                Finding::new(Kind::Duplication, format!("{name} has {new} call sites, and may have only one"))
                    .at(Side::After, loc)
                    .at(Side::Before, source),
            );
        }
        let breach =
            breach(after, op).filter(|_| op != Op::GetMeshPayload && new > 0 && breach(before, op).is_none())?;
        let what = if op == Op::DispatchMesh {
            "the shader can end without calling"
        } else {
            "an output can be stored without calling"
        };
        Some(Finding::new(Kind::Duplication, format!("{what} {name}")).at(Side::After, breach))
    })
}

/// The number of call sites once calls are expanded, and the place of the last.
fn call_sites(module: &Module, op: Op) -> (u64, Loc) {
    let (mut sites, mut last) = (SecondaryMap::<FuncId, u64>::new(), Loc::default());
    for id in module.reachable_functions() {
        let function = &module.functions[id];
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            last = if data.op == op { data.loc } else { last };
            sites[id] =
                sites[id].saturating_add(data.callee().map_or(u64::from(data.op == op), |callee| sites[callee]));
        });
    }
    (sites[module.entry.function], last)
}

/// What a function does if `op` has not been called on entry.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// A return that some path reaches without the call.
    returns: Option<Loc>,
    /// A store to an output that some path reaches without the call.
    stores: Option<Loc>,
}

/// Where the op's dominance rule is broken.
fn breach(module: &Module, op: Op) -> Option<Loc> {
    let mut summaries = SecondaryMap::<FuncId, Summary>::new();
    for id in module.reachable_functions() {
        let function = &module.functions[id];
        let mut walk = Uncalled {
            module,
            function,
            op,
            summaries: &summaries,
            left: FxHashSet::default(),
            summary: Summary::default(),
        };
        walk.region(function.body);
        summaries[id] = walk.summary;
    }
    let entry = summaries[module.entry.function];
    if op == Op::DispatchMesh { entry.returns } else { entry.stores }
}

/// Follows the paths on which the op has not been called.
struct Uncalled<'a> {
    module: &'a Module,
    function: &'a Function,
    op: Op,
    summaries: &'a SecondaryMap<FuncId, Summary>,
    /// The constructs that such a path leaves.
    left: FxHashSet<Inst>,
    summary: Summary,
}

impl Uncalled<'_> {
    fn region(&mut self, region: Region) {
        let function = self.function;
        for &inst in &function[region].insts {
            let data = &function[inst];
            let is_output = |&arg| {
                self.module.types.as_pointer(function.ty(arg)).is_some_and(|pointer| pointer.space == Space::Output)
            };
            let callee = data.callee().map(|callee| self.summaries[callee]);
            let stores =
                (callee.is_none() && data.op.has(Props::WRITES) && data.args.iter().any(is_output)).then_some(data.loc);
            self.summary.stores = self.summary.stores.or(stores).or(callee.and_then(|callee| callee.stores));
            data.regions.iter().for_each(|&nested| self.region(nested));
            match (data.op, data.label()) {
                (Op::Exit, Some(label)) => self.left.extend([label]),
                (Op::Return, _) => self.summary.returns = self.summary.returns.or(Some(data.loc)),
                (op, _) if op == self.op || callee.is_some_and(|callee| callee.returns.is_none()) => return,
                (op, _) if op.has(Props::CONSTRUCT) && !self.left.contains(&inst) => return,
                _ => {}
            }
        }
    }
}
