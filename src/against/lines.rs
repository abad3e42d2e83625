//! Source lines for findings whose own place is in a compiler's output, or at a declaration.

use wavecheck_ir::{Def, Function, InstData, Loc, Module, Op, Space, Value};

use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Shader};
use crate::sys::Result;

/// Gives findings the lines that show when the compiler keeps debug information, which `with_lines` has it do.
/// The verdict stays that of the plain compilation, since debug information can change the code.
pub(super) fn locate(outcome: &mut Outcome, with_lines: impl FnOnce(&Case) -> Result<Option<Outcome>>) -> Result<()> {
    let lacks_line = |finding: &Finding| {
        let has_run = !matches!(finding.kind, Kind::Crash | Kind::Invalid | Kind::Contract);
        has_run && finding.place.as_ref().is_none_or(|place| place.text.is_empty())
    };
    // Of a reduction, only the last result needs its lines.
    let Some(witness) = outcome
        .witness
        .as_ref()
        .filter(|witness| !witness.is_being_reduced() && outcome.findings.iter().any(lacks_line))
    else {
        return Ok(());
    };
    let located = with_lines(witness)?.map(|located| located.findings).unwrap_or_default();
    for finding in outcome.findings.iter_mut().filter(|finding| lacks_line(finding)) {
        if let Some(twin) = located.iter().find(|twin| twin.kind == finding.kind && !lacks_line(twin)) {
            finding.place.clone_from(&twin.place);
        }
    }
    Ok(())
}

/// Makes the debug information of a compiler's output name `source`, and not the copy that the compiler was given.
pub(super) fn name_source(output: &mut Module, source: &Shader) {
    let copy = source.name_for_tools();
    let is_copy = |file: &&mut String| file.rsplit(['/', '\\']).next() == Some(&copy);
    output.files.iter_mut().filter(is_copy).for_each(|file| file.clone_from(&source.path));
}

/// If a stage output is declared at `declared`, the last place in the text that sets it.
pub(super) fn last_store(module: &Module, declared: Loc) -> Option<Loc> {
    if declared.line == 0 {
        return None;
    }
    let (output, _) =
        module.globals.iter().find(|(_, global)| global.space == Space::Output && global.loc == declared)?;
    module.functions.values().find_map(|function| {
        let code = Code { module, function };
        let sets_it =
            |data: &&InstData| data.op == Op::Store && *function.def(code.place(data.args[0]).0) == Def::Global(output);
        let store = code.backwards().find(sets_it)?;
        Some(code.origin(store.args[1], Vec::new()).unwrap_or(store.loc))
    })
}

/// The members that lead into a value; `None` is one that is chosen at run time.
type Path = Vec<Option<u64>>;

#[derive(Clone, Copy)]
struct Code<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl<'a> Code<'a> {
    fn backwards(self) -> impl Iterator<Item = &'a InstData> {
        self.function.all_insts().into_iter().rev().map(move |inst| &self.function[inst])
    }

    fn made(self, value: Value) -> Option<&'a InstData> {
        Some(&self.function[self.function.def_inst(value)?])
    }

    fn callee(self, call: &InstData) -> Option<Self> {
        Some(Self { function: &self.module.functions[call.callee()?], ..self })
    }

    /// The variable or parameter that a pointer leads into, and how.
    fn place(self, pointer: Value) -> (Value, Path) {
        let Some(access) = self.made(pointer).filter(|data| data.op == Op::Access) else {
            return (pointer, Vec::new());
        };
        let (root, mut path) = self.place(access.args[0]);
        path.extend(access.args[1..].iter().map(|&index| self.function.as_bits(index)));
        (root, path)
    }

    /// The store or `return` that a part of `value` is a copy from.
    fn origin(self, value: Value, path: Path) -> Option<Loc> {
        let made = self.made(value)?;
        match made.op {
            Op::Extract => self.origin(made.args[0], [vec![made.index().map(u64::from)], path].concat()),
            Op::Load => {
                let (root, outer) = self.place(made.args[0]);
                self.setter(root, &[outer, path].concat())
            }
            Op::Call => {
                let callee = self.callee(made)?;
                let last = callee.backwards().find(|data| data.op == Op::Return && !data.args.is_empty())?;
                let is_variable = callee.made(last.args[0]).is_some_and(|data| data.op == Op::Load);
                Some(is_variable.then(|| callee.origin(last.args[0], path)).flatten().unwrap_or(last.loc))
            }
            _ => None,
        }
    }

    /// The last store that may reach a part of `root`, here or in a function that is given all of it.
    fn setter(self, root: Value, path: &Path) -> Option<Loc> {
        self.backwards().find_map(|data| match data.op {
            Op::Store => {
                let (target, steps) = self.place(data.args[0]);
                let overlaps = steps.iter().zip(path).all(|(a, b)| a.is_none() || b.is_none() || a == b);
                (target == root && overlaps).then_some(data.loc)
            }
            Op::Call => {
                let callee = self.callee(data)?;
                callee.setter(callee.function.params()[data.args.iter().position(|&arg| arg == root)?], path)
            }
            _ => None,
        })
    }
}
