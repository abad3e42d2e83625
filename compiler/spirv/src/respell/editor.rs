//! A module as lists of instructions that can be changed.

use rspirv::binary::{Assemble, Consumer, ParseAction};
use rspirv::dr;
use rspirv::spirv::{Capability, Decoration, Op as S, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::binary::{self, HEADER_WORDS, Id};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Id(Id),
    Word(u32),
}

impl Operand {
    pub fn word(self) -> u32 {
        let (Self::Id(word) | Self::Word(word)) = self;
        word
    }
}

pub(super) type Operands = SmallVec<[Operand; 4]>;

pub(super) fn ids(ids: &[Id]) -> Operands {
    ids.iter().copied().map(Operand::Id).collect()
}

pub(super) fn words(words: &[u32]) -> Operands {
    words.iter().copied().map(Operand::Word).collect()
}

/// Some ids, then some literals.
pub(super) fn mixed(first: &[Id], rest: &[u32]) -> Operands {
    ids(first).into_iter().chain(words(rest)).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Inst {
    pub op: S,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    pub operands: Operands,
}

impl Inst {
    pub fn effect(op: S, operands: Operands) -> Self {
        Self { op, ty: 0, id: 0, operands }
    }

    /// An operand, or 0 where there is none.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).map_or(0, |operand| operand.word())
    }

    pub fn uses(&self, id: Id) -> bool {
        self.operands.contains(&Operand::Id(id))
    }

    pub fn replace(&mut self, old: Id, new: Id) {
        self.operands.iter_mut().filter(|operand| **operand == Operand::Id(old)).for_each(|it| *it = Operand::Id(new));
    }

    pub fn is_merge(&self) -> bool {
        matches!(self.op, S::SelectionMerge | S::LoopMerge)
    }
}

pub(super) struct Block {
    pub label: Id,
    /// The last is its terminator.
    pub insts: Vec<Inst>,
}

impl Block {
    pub fn terminator(&self) -> &Inst {
        &self.insts[self.insts.len() - 1]
    }

    pub fn merge(&self) -> Option<&Inst> {
        self.insts.iter().rev().nth(1).filter(|inst| inst.is_merge())
    }

    pub fn is_loop_header(&self) -> bool {
        self.merge().is_some_and(|merge| merge.op == S::LoopMerge)
    }

    /// Where its merge instruction is, or else its terminator.
    pub fn end(&self) -> usize {
        self.insts.len() - 1 - usize::from(self.merge().is_some())
    }

    /// Where its phis and variables end.
    pub fn start(&self) -> usize {
        self.insts.iter().rposition(|inst| matches!(inst.op, S::Phi | S::Variable)).map_or(0, |last| last + 1)
    }

    pub fn successors(&self) -> impl Iterator<Item = Id> {
        let last = self.terminator();
        let first = match last.op {
            S::Branch => 0,
            S::BranchConditional | S::Switch => 1,
            _ => last.operands.len(),
        };
        last.operands[first..].iter().filter(|operand| matches!(operand, Operand::Id(_))).map(|label| label.word())
    }

    pub fn phis(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.insts.iter_mut().filter(|inst| inst.op == S::Phi)
    }
}

pub(super) struct Function {
    pub header: Inst,
    pub params: Vec<Inst>,
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    pub fn position(&self, label: Id) -> usize {
        self.blocks.iter().position(|block| block.label == label).expect("a branch stays in its function")
    }

    pub fn block(&mut self, label: Id) -> &mut Block {
        let position = self.position(label);
        &mut self.blocks[position]
    }

    /// Tells every phi that the branch which ended block `old` now ends `new`.
    pub fn rename_predecessor(&mut self, old: Id, new: Id) {
        self.blocks.iter_mut().flat_map(Block::phis).for_each(|phi| phi.replace(old, new));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Num {
    pub kind: Kind,
    pub bits: u32,
    pub width: u32,
}

pub(super) const BOOL: Num = Num { kind: Kind::Bool, bits: 1, width: 1 };
pub(super) const UINT: Num = Num { kind: Kind::Unsigned, bits: 32, width: 1 };

/// The sections of a module before its types, by the instructions that they hold.
const SECTIONS: [&[S]; 10] = [
    &[S::Capability],
    &[S::Extension],
    &[S::ExtInstImport],
    &[S::MemoryModel],
    &[S::EntryPoint],
    &[S::ExecutionMode, S::ExecutionModeId],
    &[S::String, S::Source, S::SourceExtension],
    &[S::Name, S::MemberName],
    &[S::ModuleProcessed],
    &[
        S::Decorate,
        S::MemberDecorate,
        S::DecorateString,
        S::MemberDecorateString,
        S::DecorationGroup,
        S::GroupDecorate,
        S::GroupMemberDecorate,
    ],
];

#[derive(Default)]
pub(super) struct Editor {
    /// The `N` of SPIR-V 1.N.
    pub minor: u32,
    /// All that stands before the functions. It is sorted into sections when it is written.
    pub globals: Vec<Inst>,
    pub functions: Vec<Function>,
    pub has_changed: bool,
    /// Each id's instruction as it was last noted. An edit that changes one keeps its type and its value.
    definitions: FxHashMap<Id, Inst>,
    declared: FxHashMap<(S, Id, Operands), Id>,
    bound: Id,
}

impl Consumer for Editor {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        (self.minor, self.bound) = (header.version().1.into(), header.bound);
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, read: dr::Instruction) -> ParseAction {
        let spelt =
            |operand: &dr::Operand| operand.id_ref_any().map_or_else(|| words(&operand.assemble()), |id| ids(&[id]));
        let (ty, id) = (read.result_type.unwrap_or(0), read.result_id.unwrap_or(0));
        let inst = Inst { op: read.class.opcode, ty, id, operands: read.operands.iter().flat_map(spelt).collect() };
        self.note(&inst);
        match (inst.op, self.functions.last_mut()) {
            (S::Function, _) => self.functions.push(Function { header: inst, params: Vec::new(), blocks: Vec::new() }),
            (_, None) => self.globals.push(inst),
            (S::FunctionEnd, _) => {}
            (S::Label, Some(function)) => function.blocks.push(Block { label: id, insts: Vec::new() }),
            (_, Some(Function { blocks, params, .. })) => {
                blocks.last_mut().map_or(params, |last| &mut last.insts).push(inst)
            }
        }
        ParseAction::Continue
    }
}

impl Editor {
    pub fn read(words: &[u32]) -> Result<Self> {
        let mut editor = Self::default();
        rspirv::binary::parse_words(words, &mut editor).map_err(|error| Error::invalid(error.to_string()))?;
        editor.index_declarations();
        Ok(editor)
    }

    /// A struct or an array with a layout is a type of its own, so only the other declarations are shared.
    pub fn index_declarations(&mut self) {
        let is_shared = |inst: &&Inst| {
            inst.op.is_type() && !matches!(inst.op, S::TypeStruct | S::TypeArray)
                || matches!(
                    inst.op,
                    S::Constant | S::ConstantTrue | S::ConstantFalse | S::ConstantComposite | S::ExtInstImport
                )
        };
        let entry = |inst: &Inst| ((inst.op, inst.ty, inst.operands.clone()), inst.id);
        self.declared = self.globals.iter().rev().filter(is_shared).map(entry).collect();
    }

    pub fn write(mut self) -> Result<Vec<u32>> {
        let section = |inst: &Inst| SECTIONS.iter().position(|ops| ops.contains(&inst.op)).unwrap_or(SECTIONS.len());
        self.globals.sort_by_cached_key(section);
        let mut out =
            Vec::from([rspirv::spirv::MAGIC_NUMBER, 1 << 16 | self.minor << 8, 0, self.bound, 0] as [_; HEADER_WORDS]);
        let mut push = |inst: &Inst| {
            let results = [inst.ty, inst.id].into_iter().filter(|&id| id != 0);
            let all: SmallVec<[u32; 8]> = results.chain(inst.operands.iter().map(|operand| operand.word())).collect();
            binary::push(&mut out, inst.op, &[&all])
        };
        self.globals.iter().try_for_each(&mut push)?;
        for function in &self.functions {
            [&function.header].into_iter().chain(&function.params).try_for_each(&mut push)?;
            for block in &function.blocks {
                push(&Inst::effect(S::Label, ids(&[block.label])))?;
                block.insts.iter().try_for_each(&mut push)?;
            }
            push(&Inst::effect(S::FunctionEnd, Operands::new()))?;
        }
        Ok(out)
    }

    /// Runs `edit` on each function, which is out of the module meanwhile.
    pub fn each_function(&mut self, mut edit: impl FnMut(&mut Self, &mut Function)) {
        let mut functions = std::mem::take(&mut self.functions);
        functions.iter_mut().for_each(|function| edit(self, function));
        self.functions = functions;
    }

    pub fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    pub fn note(&mut self, inst: &Inst) {
        if inst.id != 0 {
            self.definitions.insert(inst.id, inst.clone());
        }
    }

    /// A new instruction with a result, which the caller is to place.
    pub fn make(&mut self, op: S, ty: Id, operands: Operands) -> Inst {
        let inst = Inst { op, ty, id: self.id(), operands };
        self.note(&inst);
        inst
    }

    /// A new declaration at module level.
    pub fn distinct(&mut self, op: S, ty: Id, operands: Operands) -> Id {
        let inst = self.make(op, ty, operands);
        self.globals.push(inst);
        self.bound - 1
    }

    /// As [`Editor::distinct`], but the same id each time.
    pub fn declare(&mut self, op: S, ty: Id, operands: Operands) -> Id {
        let key = (op, ty, operands);
        self.declared.get(&key).copied().unwrap_or_else(|| {
            let id = self.distinct(op, ty, key.2.clone());
            self.declared.insert(key, id);
            id
        })
    }

    pub fn state(&mut self, op: S, operands: Operands) {
        let inst = Inst::effect(op, operands);
        if !self.globals.contains(&inst) {
            self.globals.push(inst);
        }
    }

    pub fn require(&mut self, capabilities: &[Capability], extensions: &[&str]) {
        capabilities.iter().for_each(|&capability| self.state(S::Capability, words(&[capability as u32])));
        extensions.iter().for_each(|name| self.state(S::Extension, words(&binary::string_words(name))));
    }

    pub fn def(&self, id: Id) -> &Inst {
        &self.definitions[&id]
    }

    pub fn type_of(&self, id: Id) -> Id {
        self.definitions.get(&id).map_or(0, |inst| inst.ty)
    }

    pub fn decorated(&self, decoration: Decoration) -> impl Iterator<Item = &Inst> {
        self.globals.iter().filter(move |inst| inst.op == S::Decorate && inst.word(1) == decoration as u32)
    }

    pub fn num(&self, ty: Id) -> Option<Num> {
        let ty = self.definitions.get(&ty)?;
        let scalar = |kind| Some(Num { kind, bits: ty.word(0), width: 1 });
        match ty.op {
            S::TypeBool => Some(BOOL),
            S::TypeInt => scalar(if ty.word(1) == 1 { Kind::Signed } else { Kind::Unsigned }),
            S::TypeFloat => scalar(Kind::Float),
            S::TypeVector => Some(Num { width: ty.word(1), ..self.num(ty.word(0))? }),
            _ => None,
        }
    }

    pub fn num_type(&mut self, num: Num) -> Id {
        let scalar = match num.kind {
            Kind::Bool => self.declare(S::TypeBool, 0, Operands::new()),
            Kind::Float => self.declare(S::TypeFloat, 0, words(&[num.bits])),
            kind => self.declare(S::TypeInt, 0, words(&[num.bits, (kind == Kind::Signed).into()])),
        };
        if num.width == 1 { scalar } else { self.declare(S::TypeVector, 0, mixed(&[scalar], &[num.width])) }
    }

    /// The storage class and the pointee of a pointer value.
    pub fn pointer(&self, value: Id) -> Option<(StorageClass, Id)> {
        let ty = self.definitions.get(&self.type_of(value)).filter(|ty| ty.op == S::TypePointer)?;
        Some((StorageClass::from_u32(ty.word(0))?, ty.word(1)))
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(S::TypePointer, 0, [Operand::Word(class as u32), Operand::Id(pointee)].into_iter().collect())
    }

    /// The type of a composite's member. Only a struct needs the index.
    pub fn member(&self, ty: Id, index: u32) -> Id {
        let ty = self.def(ty);
        ty.word(if ty.op == S::TypeStruct { index as usize } else { 0 })
    }

    /// The constant of a scalar or vector type with these bits in every component.
    pub fn splat(&mut self, num: Num, bits: u64) -> Id {
        let ty = self.num_type(num);
        if num.width > 1 {
            let component = self.splat(Num { width: 1, ..num }, bits);
            return self.declare(S::ConstantComposite, ty, ids(&vec![component; num.width as usize]));
        }
        let unused = 64 - num.bits;
        let bits = if num.kind == Kind::Signed {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits << unused >> unused
        };
        match num.kind {
            Kind::Bool => self.declare(if bits == 0 { S::ConstantFalse } else { S::ConstantTrue }, ty, Operands::new()),
            _ => self.declare(
                S::Constant,
                ty,
                words(&[bits as u32, (bits >> 32) as u32][..num.bits.div_ceil(32) as usize]),
            ),
        }
    }

    /// The bits of a scalar constant, or of a vector that has the same in every component.
    pub fn bits(&self, id: Id) -> Option<u64> {
        let constant = self.definitions.get(&id)?;
        let unused = 64 - self.num(constant.ty)?.bits;
        match constant.op {
            S::ConstantTrue => Some(1),
            S::ConstantFalse | S::ConstantNull => Some(0),
            S::Constant => Some((u64::from(constant.word(1)) << 32 | u64::from(constant.word(0))) << unused >> unused),
            S::ConstantComposite if constant.operands.iter().all(|&part| part == constant.operands[0]) => {
                self.bits(constant.word(0))
            }
            _ => None,
        }
    }
}
