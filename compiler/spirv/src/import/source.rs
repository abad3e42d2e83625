//! A module's instructions, indexed by id, with their names and decorations.

use rspirv::spirv::{Decoration, Op as S, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::world::{self, Treatment};
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result};

/// Something that can be decorated: an id, or a member of a struct type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Subject(pub Id, pub Option<u32>);

impl From<Id> for Subject {
    fn from(id: Id) -> Self {
        Self(id, None)
    }
}

#[derive(Default)]
pub(crate) struct Source<'a> {
    pub instructions: &'a [Instruction<'a>],
    /// Those before the first function.
    pub preamble: &'a [Instruction<'a>],
    definitions: FxHashMap<Id, usize>,
    names: FxHashMap<Subject, &'a [u32]>,
    /// The parameters of each decoration.
    decorations: FxHashMap<Subject, FxHashMap<u32, &'a [u32]>>,
}

impl<'a> Source<'a> {
    pub fn new(instructions: &'a [Instruction<'a>]) -> Result<Self> {
        let first_function = instructions.iter().position(|inst| inst.op == S::Function);
        let preamble = &instructions[..first_function.unwrap_or(instructions.len())];
        let mut source = Self { instructions, preamble, ..Self::default() };
        for (index, inst) in instructions.iter().enumerate() {
            if inst.id != 0 && source.definitions.insert(inst.id, index).is_some() {
                return Err(inst.invalid("defines an id for the second time"));
            }
        }
        preamble.iter().try_for_each(|inst| source.annotate(inst))?;
        Ok(source)
    }

    fn annotate(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let is_member = matches!(inst.op, S::MemberName | S::MemberDecorate | S::MemberDecorateString);
        let subject = || Ok(Subject(inst.word(0)?, is_member.then(|| inst.word(1)).transpose()?));
        let rest = 1 + usize::from(is_member);
        match inst.op {
            S::Name | S::MemberName => drop(self.names.insert(subject()?, inst.from(rest))),
            S::Decorate | S::DecorateId | S::DecorateString | S::MemberDecorate | S::MemberDecorateString => {
                let decoration = inst.enumerant(rest, Decoration::from_u32)?;
                self.decorations.entry(subject()?).or_default().insert(decoration as u32, inst.from(rest + 1));
            }
            S::GroupDecorate | S::GroupMemberDecorate => {
                let group = self.decorations.get(&subject()?).cloned().unwrap_or_default();
                for target in inst.from(1).chunks(if inst.op == S::GroupDecorate { 1 } else { 2 }) {
                    self.decorations.entry(Subject(target[0], target.get(1).copied())).or_default().extend(&group);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The instruction that defines `id`, and all that follow it.
    pub fn onward(&self, id: Id) -> Result<&'a [Instruction<'a>]> {
        let index = self.definitions.get(&id).ok_or_else(|| Error::invalid("an operand is never defined"))?;
        Ok(&self.instructions[*index..])
    }

    pub fn def(&self, id: Id) -> Result<&'a Instruction<'a>> {
        Ok(&self.onward(id)?[0])
    }

    pub fn is_global(&self, id: Id) -> bool {
        self.definitions.get(&id).is_some_and(|&index| index < self.preamble.len())
    }

    /// The storage class and the pointee's type, of a pointer value.
    pub fn pointer(&self, id: Id) -> Result<(StorageClass, Id)> {
        let ty = self.def(self.def(id)?.ty)?;
        if ty.op != S::TypePointer {
            return Err(Error::invalid("expected a pointer"));
        }
        Ok((ty.enumerant(0, StorageClass::from_u32)?, ty.word(1)?))
    }

    pub fn all(&self, op: S) -> impl Iterator<Item = &'a Instruction<'a>> + use<'a> {
        self.preamble.iter().filter(move |inst| inst.op == op)
    }

    /// The module-level variables of a storage class.
    pub fn variables(&self, class: StorageClass) -> impl Iterator<Item = Id> + use<'a> {
        self.all(S::Variable).filter(move |inst| inst.operands.first() == Some(&(class as u32))).map(|inst| inst.id)
    }

    /// The ids that a function, or one that it calls, may use as pointers. Before SPIR-V 1.4 an entry point lists only
    /// its inputs and outputs.
    pub fn pointers_used(&self, function: Id) -> FxHashSet<Id> {
        let mut used = FxHashSet::from_iter([function]);
        let mut pending = vec![function];
        while let Some(function) = pending.pop() {
            for inst in self.onward(function).unwrap_or_default().iter().take_while(|inst| inst.op != S::FunctionEnd) {
                let count = match inst.op {
                    S::FunctionCall => {
                        pending.extend(inst.operands.first().filter(|callee| !used.contains(callee)));
                        inst.operands.len()
                    }
                    S::CopyMemory => 2,
                    S::Load | S::Store | S::AccessChain | S::InBoundsAccessChain | S::CopyObject => 1,
                    S::RayQueryInitializeKHR => 1,
                    _ => 0,
                };
                used.extend(inst.operands.iter().take(count));
            }
        }
        used
    }

    pub fn name(&self, subject: impl Into<Subject>) -> String {
        self.names.get(&subject.into()).map(|words| binary::string(words)).unwrap_or_default()
    }

    pub fn decoration(&self, subject: impl Into<Subject>, decoration: Decoration) -> Option<&'a [u32]> {
        self.decorations.get(&subject.into())?.get(&(decoration as u32)).copied()
    }

    /// Those of a subject's decorations that a compiler must keep as they are.
    pub fn kept(&self, subject: impl Into<Subject>) -> impl Iterator<Item = String> {
        let all = self.decorations.get(&subject.into()).into_iter().flatten();
        let known = all.filter_map(|(&decoration, &parameters)| Some((Decoration::from_u32(decoration)?, parameters)));
        known.filter(|it| world::of_decoration(it.0) == Treatment::Kept).map(|it| world::spelt(it.0, it.1))
    }

    /// A decoration in the module whose meaning is not modelled.
    pub fn unknown_decoration(&self) -> Option<Decoration> {
        let all = self.decorations.values().flat_map(FxHashMap::keys).filter_map(|&word| Decoration::from_u32(word));
        all.filter(|&decoration| world::of_decoration(decoration) == Treatment::Unknown).min()
    }

    pub fn has(&self, subject: impl Into<Subject>, decoration: Decoration) -> bool {
        self.decoration(subject, decoration).is_some()
    }

    /// The first parameter of a decoration.
    pub fn number(&self, subject: impl Into<Subject>, decoration: Decoration) -> Option<u32> {
        self.decoration(subject, decoration)?.first().copied()
    }

    /// Whether each member of a struct type has a decoration, and there is one.
    pub fn members_have(&self, ty: &Instruction, decoration: Decoration) -> bool {
        let count = if ty.op == S::TypeStruct { ty.operands.len() as u32 } else { 0 };
        count > 0 && (0..count).all(|member| self.has(Subject(ty.id, Some(member)), decoration))
    }
}
