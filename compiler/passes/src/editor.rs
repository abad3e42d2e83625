//! The instruction builder of the passes: it rewrites one function in program order, replaces values as it goes,
//! and keeps up to date the analyses that it is asked to keep.

use cranelift_entity::packed_option::PackedOption;
use wavecheck_ir::{
    Args, Builder, EntityRef, Entry, Global, GlobalId, Imm, Inst, InstData, Marks, Module, Op, Origin, Precision,
    PrimaryMap, Props, Region, Resource, ResourceId, SecondaryMap, Stage, Target, Type, Value,
};

use crate::analysis::UseCounts;
use crate::{Context, Fault};

/// The rest of the module, as a pass over one function sees it.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a> {
    pub target: &'a Target,
    pub entry: &'a Entry,
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    pub resources: &'a PrimaryMap<ResourceId, Resource>,
    /// Whether marks of `precise` are still roots.
    pub pending: bool,
    pub is_entry: bool,
    pub context: &'a Context,
}

impl Env<'_> {
    /// An instruction's own properties. In a stage that has no-duplicate ops, any call may hide one.
    pub fn props(&self, data: &InstData) -> Props {
        let hides = data.op == Op::Call && matches!(self.entry.stage, Stage::Mesh | Stage::Amplification);
        if hides { data.props() | Props::NO_DUPLICATE } else { data.props() }
    }
}

/// What becomes of the instruction that a rewrite was shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    /// It follows whatever was built.
    Keep,
    /// The rewrite has put it among what it built.
    Placed,
    Remove,
}

pub(crate) struct Editor<'a> {
    pub b: Builder<'a>,
    pub env: Env<'a>,
    pub changed: bool,
    replaced: SecondaryMap<Value, PackedOption<Value>>,
    uses: Option<UseCounts>,
    spare: Vec<Vec<Inst>>,
}

/// Hands each function to `edit`, and says whether any changed.
pub(crate) fn edit_functions(module: &mut Module, context: &Context, mut edit: impl FnMut(&mut Editor)) -> bool {
    let Module { target, entry, precision, types, resources, globals, functions, .. } = module;
    let mut changed = false;
    for (id, function) in functions.iter_mut() {
        let (pending, is_entry) = (*precision == Precision::Pending, id == entry.function);
        let env = Env { target, entry, globals, resources, pending, is_entry, context };
        let b = Builder::new(function, types);
        let mut editor =
            Editor { b, env, changed: false, replaced: SecondaryMap::new(), uses: None, spare: Vec::new() };
        edit(&mut editor);
        changed |= editor.changed;
    }
    changed
}

impl Editor<'_> {
    /// Whether a planted fault is switched on.
    pub fn fault(&self, fault: Fault) -> bool {
        self.env.context.fault == Some(fault)
    }

    /// See [`Context::rule`].
    pub fn rule(&self, name: &'static str) -> bool {
        self.env.context.rule(name)
    }

    pub fn props(&self, inst: Inst) -> Props {
        self.env.props(&self.b.func[inst])
    }

    /// Whether any instruction of the function passes the test: the cheap way out of a pass with nothing to do.
    pub fn any(&self, test: impl Fn(&InstData) -> bool) -> bool {
        fn under(b: &Builder, region: Region, test: &impl Fn(&InstData) -> bool) -> bool {
            let mut insts = b.func[region].insts.iter().map(|&inst| &b.func[inst]);
            insts.any(|data| test(data) || data.regions.iter().any(|&nested| under(b, nested, test)))
        }
        under(&self.b, self.b.func.body, &test)
    }

    /// From now on, [`Editor::rewrite`] keeps the count of each value's uses.
    pub fn keep_use_counts(&mut self) {
        self.uses = Some(UseCounts::new(self.b.func));
    }

    /// The number of a value's uses, if they are being kept.
    pub fn use_count(&self, value: Value) -> Option<u32> {
        self.uses.as_ref().map(|uses| uses.of(value))
    }

    /// Has the instructions that are yet to be visited use `new` in place of `old`.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            if self.replaced.is_empty() {
                self.replaced.resize(self.b.func.value_bound());
            }
            self.replaced[old] = new.into();
            self.changed = true;
            if let Some(uses) = &mut self.uses {
                uses.transfer(old, new);
            }
        }
    }

    /// Replaces an instruction's only result, and so the instruction.
    pub fn replace_inst(&mut self, inst: Inst, new: Value) -> Edit {
        self.replace(self.b.func.result(inst), new);
        Edit::Remove
    }

    pub fn replace_all(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.replace(old, new));
    }

    /// What stands for a value after the replacements so far.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(new) = self.replaced[value].expand() {
            value = new;
        }
        value
    }

    #[inline]
    pub fn resolve_args(&mut self, inst: Inst) {
        if self.replaced.is_empty() {
            return;
        }
        for arg in &mut self.b.func[inst].args {
            while let Some(new) = self.replaced[*arg].expand() {
                *arg = new;
            }
        }
    }

    /// Applies the replacements to a region that has been visited already, or will not be.
    pub fn resolve_region(&mut self, region: Region) {
        for position in 0..self.b.func[region].insts.len() {
            let inst = self.b.func[region].insts[position];
            self.resolve_args(inst);
            self.regions(inst).into_iter().for_each(|nested| self.resolve_region(nested));
        }
    }

    pub fn regions(&self, inst: Inst) -> smallvec::SmallVec<[Region; 4]> {
        smallvec::SmallVec::from_slice(&self.b.func[inst].regions)
    }

    pub fn args(&self, inst: Inst) -> Args {
        Args::from_slice(&self.b.func[inst].args)
    }

    pub fn results(&self, inst: Inst) -> Args {
        Args::from_slice(&self.b.func[inst].results)
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.b.ty(value)).collect()
    }

    /// Empties a region and points the builder at it, so that the caller can put back what it keeps.
    pub fn take(&mut self, region: Region) -> Vec<Inst> {
        self.b.region = region;
        let fresh = Vec::with_capacity(self.b.func[region].insts.len());
        std::mem::replace(&mut self.b.func[region].insts, fresh)
    }

    /// Shows `visit` each instruction, a construct after its contents, with the builder just before it.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Self, Inst) -> Edit) {
        self.rewrite_region(self.b.func.body, &mut visit);
    }

    fn rewrite_region(&mut self, region: Region, visit: &mut impl FnMut(&mut Self, Inst) -> Edit) {
        // Lists go round between the regions, so that a pass allocates next to nothing.
        let spare = self.spare.pop().unwrap_or_default();
        let mut insts = std::mem::replace(&mut self.b.func[region].insts, spare);
        self.b.func[region].insts.reserve(insts.len());
        for inst in insts.drain(..) {
            self.resolve_args(inst);
            for index in 0..self.b.func[inst].regions.len() {
                self.rewrite_region(self.b.func[inst].regions[index], visit);
            }
            self.b.rewriting(inst).region = region;
            let first_new = self.b.func.inst_bound();
            let edit = visit(self, inst);
            let built = first_new..self.b.func.inst_bound();
            self.changed |= edit != Edit::Keep || !built.is_empty();
            if let Some(uses) = &mut self.uses {
                built.for_each(|new| uses.add(&self.b.func[Inst::new(new)]));
                if edit == Edit::Remove {
                    uses.remove(&self.b.func[inst]);
                }
            }
            if edit == Edit::Keep {
                self.b.func[region].insts.push(inst);
            }
        }
        self.spare.push(insts);
    }

    /// From now on, builds control flow that stands where `inst` did but is no rewrite of it.
    pub fn scaffolding(&mut self, inst: Inst) {
        (self.b.loc, self.b.origin, self.b.marks) = (self.b.func[inst].loc, Origin::default(), Marks::empty());
    }

    /// Makes a construct a plain scope around one region. Its hints go, so it no longer claims its origin.
    pub fn make_scope(&mut self, construct: Inst, region: Region) {
        let data = &mut self.b.func[construct];
        (data.op, data.imm, data.marks, data.origin) = (Op::Scope, Imm::None, Marks::empty(), Origin::default());
        data.args.clear();
        data.regions = smallvec::smallvec![region];
        self.changed = true;
    }

    /// Makes a terminator an exit from `construct`.
    pub fn make_exit(&mut self, terminator: Inst, construct: Inst, args: Args) {
        let data = &mut self.b.func[terminator];
        (data.op, data.imm, data.args, data.marks) = (Op::Exit, Imm::Label(construct), args, Marks::empty());
        self.changed = true;
    }

    /// A root of `precise` for a value whose own root is going away.
    pub fn precise_copy(&mut self, value: Value) -> Value {
        let is_root = |inst: Inst| self.b.func[inst].op == Op::Copy && self.b.func[inst].marks.contains(Marks::PRECISE);
        if !is_data(self.b.ty(value)) || self.b.func.def_inst(value).is_some_and(is_root) {
            return value;
        }
        let marks = std::mem::replace(&mut self.b.marks, Marks::PRECISE);
        let copy = self.b.op(Op::Copy, &[value]);
        self.b.marks = marks;
        copy
    }
}

/// Whether a value may pass through exits and selects freely. Targets want pointers and handles traceable.
pub(crate) fn is_data(ty: Type) -> bool {
    matches!(ty, Type::Num(..) | Type::Aggregate(_))
}

/// The values whose flags are set.
pub(crate) fn kept(values: &[Value], keep: &[bool]) -> Args {
    values.iter().zip(keep).filter_map(|(&value, &keep)| keep.then_some(value)).collect()
}

/// The marks of the one instruction that stands for two: demands add up, and freedoms need both.
pub(crate) fn merged_marks(a: Marks, b: Marks) -> Marks {
    ((a | b) - Marks::FREEDOMS) | (a & b)
}
