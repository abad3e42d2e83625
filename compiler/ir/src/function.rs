//! Functions: arenas of values, instructions and regions.
//!
//! An instruction belongs to the function while a region under the body lists it. Removing it from that list
//! deletes it; [`Function::compact`] reclaims the space.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Constant, FuncId, GlobalId, Imm, Marks, Op, Props, Type};

/// A result, a parameter, a constant or the address of a global, within one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// An instruction of one function, which indexes it for its [`InstData`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "^");

/// A list of instructions that ends in a terminator. A function indexes it for its [`RegionData`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// A list of values. Four fit in the space of a heap pointer and length.
pub type Args = SmallVec<[Value; 4]>;

/// A place in the source. Line 0 is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc {
    /// An index into [`crate::Module::files`].
    pub file: u16,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if unknown.
    pub column: u16,
}

/// The instruction, of the module as first read, that this one is a clone or a rewrite of. 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(pub u32);

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// A result of an instruction, by position.
    Result(Inst, u32),
    /// A parameter of a region, by position.
    Param(Region, u32),
    /// A constant.
    Const(Constant),
    /// The address of a global.
    Global(GlobalId),
}

/// One instruction.
#[derive(Debug, PartialEq)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// What it needs besides values, of the kind that its op names.
    pub imm: Imm,
    /// Its operands.
    pub args: Args,
    /// The values that it defines.
    pub results: Args,
    /// The regions within a construct; none for any other op.
    pub regions: SmallVec<[Region; 4]>,
    /// What it is allowed and forbidden, such as being precise.
    pub marks: Marks,
    /// Its place in the source.
    pub loc: Loc,
    /// The first form of the instruction. A pass keeps this in every copy and replacement.
    pub origin: Origin,
}

/// `SmallVec::clone` goes element by element, and a checked pass copies the whole module.
#[inline]
fn copied<T: Copy>(list: &SmallVec<[T; 4]>) -> SmallVec<[T; 4]> {
    match **list {
        [] => SmallVec::new(),
        [a] => SmallVec::from_buf_and_len([a; 4], 1),
        [a, b] => SmallVec::from_buf_and_len([a, b, b, b], 2),
        _ => SmallVec::from_slice(list),
    }
}

impl Clone for InstData {
    #[inline]
    fn clone(&self) -> Self {
        let (args, results, regions) = (copied(&self.args), copied(&self.results), copied(&self.regions));
        Self { imm: self.imm.clone(), args, results, regions, ..*self }
    }
}

impl InstData {
    /// An instruction with no results, regions or marks yet.
    pub fn new(op: Op, imm: Imm, args: &[Value]) -> Self {
        let (results, regions) = Default::default();
        Self {
            op,
            imm,
            args: Args::from_slice(args),
            results,
            regions,
            marks: Marks::empty(),
            loc: Loc::default(),
            origin: Origin(0),
        }
    }

    /// The op's properties, or an opaque op's own. Those of a construct's regions and of a callee are not included.
    #[inline]
    pub fn props(&self) -> Props {
        if let Imm::Opaque(opaque) = &self.imm { opaque.props } else { self.op.info().props }
    }

    /// The construct that an `exit` or `repeat` names.
    #[inline]
    pub fn label(&self) -> Option<Inst> {
        if let Imm::Label(label) = self.imm { Some(label) } else { None }
    }

    /// The function that a call calls.
    #[inline]
    pub fn callee(&self) -> Option<FuncId> {
        if let Imm::Function(callee) = self.imm { Some(callee) } else { None }
    }

    /// The immediate of `extract`, `insert`, `quad_swap`, `spec_constant` or `[unroll(n)]`.
    #[inline]
    pub fn index(&self) -> Option<u32> {
        if let Imm::Index(index) = self.imm { Some(index) } else { None }
    }
}

/// The contents of a region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionData {
    /// Only a function's body and a loop's have any.
    pub params: Args,
    /// In order. The last is a terminator.
    pub insts: Vec<Inst>,
}

/// A tree of regions, and the arenas that hold its instructions and values. Removed ones stay in the arenas.
#[derive(Clone, Debug)]
pub struct Function {
    /// As the source has it.
    pub name: String,
    /// Such as `[noinline]`.
    pub marks: Marks,
    /// The types that each `return` gives.
    pub result_types: Vec<Type>,
    /// The outermost region, whose parameters are the function's.
    pub body: Region,
    pub(crate) values: PrimaryMap<Value, (Type, Def)>,
    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) regions: PrimaryMap<Region, RegionData>,
    /// Constants and addresses of globals, so that equal ones are one value.
    interned: FxHashMap<(Type, Def), Value>,
}

impl Function {
    /// A function with an empty body.
    pub fn new(name: &str, params: &[Type], results: &[Type]) -> Self {
        let mut regions = PrimaryMap::new();
        let body = regions.push(RegionData::default());
        let (marks, values, insts, interned) = Default::default();
        let mut function =
            Self { name: name.into(), marks, result_types: results.into(), body, values, insts, regions, interned };
        for &ty in params {
            function.add_param(body, ty);
        }
        function
    }

    /// The values of its arguments.
    #[inline]
    pub fn params(&self) -> &[Value] {
        &self[self.body].params
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    /// Where a value comes from.
    #[inline]
    pub fn def(&self, value: Value) -> &Def {
        &self.values[value].1
    }

    /// The instruction of which `value` is a result.
    #[inline]
    pub fn def_inst(&self, value: Value) -> Option<Inst> {
        if let Def::Result(inst, _) = self.def(value) { Some(*inst) } else { None }
    }

    /// The constant that a value is, if it is one.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        if let Def::Const(constant) = self.def(value) { Some(constant) } else { None }
    }

    /// The bits of a constant scalar, or of every component of a constant whose components are equal.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        if let Def::Const(Constant::Splat(bits)) = self.def(value) { Some(*bits) } else { None }
    }

    /// The number of value ids handed out, live or not.
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// The number of instruction ids handed out, live or not.
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// Makes room for this many more instructions, with a result each.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.values.reserve(insts);
    }

    /// The value of a constant. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.intern(ty, Def::Const(constant))
    }

    /// A constant whose every scalar has these bits, cut to the type's width.
    pub fn splat(&mut self, ty: Type, bits: u64) -> Value {
        self.constant(ty, Constant::Splat(bits & ty.scalar().map_or(u64::MAX, |scalar| scalar.mask())))
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.constant(ty, Constant::Undef)
    }

    /// The address of a global. `pointer` is the type of that address.
    pub fn global(&mut self, global: GlobalId, pointer: Type) -> Value {
        self.intern(pointer, Def::Global(global))
    }

    pub(crate) fn intern(&mut self, ty: Type, def: Def) -> Value {
        *self.interned.entry((ty, def)).or_insert_with_key(|key| self.values.push(key.clone()))
    }

    /// An empty region that belongs to no construct yet.
    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes an instruction, with fresh results in place of any in `data`. No region lists it yet.
    pub fn new_inst(&mut self, mut data: InstData, results: &[Type]) -> Inst {
        let inst = self.insts.next_key();
        data.results.clear();
        for (&ty, index) in results.iter().zip(0..) {
            data.results.push(self.values.push((ty, Def::Result(inst, index))));
        }
        self.insts.push(data)
    }

    /// Gives a region one more parameter.
    pub fn add_param(&mut self, region: Region, ty: Type) -> Value {
        let value = self.values.push((ty, Def::Param(region, self.regions[region].params.len() as u32)));
        self.regions[region].params.push(value);
        value
    }

    /// Gives an instruction one more result.
    pub fn add_result(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.values.push((ty, Def::Result(inst, self.insts[inst].results.len() as u32)));
        self.insts[inst].results.push(value);
        value
    }

    /// Makes existing values the results of `inst`: to drop some, or to take them over from another instruction.
    pub fn set_results(&mut self, inst: Inst, results: Args) {
        results.iter().zip(0..).for_each(|(&value, i)| self.values[value].1 = Def::Result(inst, i));
        self.insts[inst].results = results;
    }

    /// As [`Function::set_results`], for a region's parameters.
    pub fn set_params(&mut self, region: Region, params: Args) {
        params.iter().zip(0..).for_each(|(&value, i)| self.values[value].1 = Def::Param(region, i));
        self.regions[region].params = params;
    }

    /// Changes the type of a result or parameter.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].0 = ty;
    }

    /// The first result of an instruction that has one.
    #[inline]
    pub fn result(&self, inst: Inst) -> Value {
        self[inst].results[0]
    }

    /// A region's last instruction, if that is a terminator.
    #[inline]
    pub fn terminator(&self, region: Region) -> Option<Inst> {
        self[region].insts.last().copied().filter(|&last| self[last].op.has(Props::TERMINATOR))
    }

    /// Visits the instructions under `region` in program order, each construct before its contents.
    pub fn walk(&self, region: Region, visit: &mut impl FnMut(Inst)) {
        for &inst in &self[region].insts {
            visit(inst);
            for &nested in &self[inst].regions {
                self.walk(nested, visit);
            }
        }
    }

    /// All instructions, in the order of [`Function::walk`].
    pub fn all_insts(&self) -> Vec<Inst> {
        let mut insts = Vec::with_capacity(self.insts.len());
        self.walk(self.body, &mut |inst| insts.push(inst));
        insts
    }

    /// The number of instructions in its tree.
    pub fn inst_count(&self) -> usize {
        let mut count = 0;
        self.walk(self.body, &mut |_| count += 1);
        count
    }
}

macro_rules! arenas {
    ($($field:ident: $key:ty => $data:ty),*) => {$(
        impl Index<$key> for Function {
            type Output = $data;
            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    )*};
}

arenas!(insts: Inst => InstData, regions: Region => RegionData);
