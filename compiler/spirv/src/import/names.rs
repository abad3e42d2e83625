//! The names of the members of constant buffers.

use rspirv::spirv::Op as S;
use wavecheck_ir::{Names, Shape};

use super::Importer;
use super::resources::Descriptors;
use super::source::{Source, Subject};

/// Structs nested in each other can be exponentially large. The members past so many stay nameless.
const MOST_MEMBERS: usize = 1 << 14;

impl Source<'_> {
    fn member_names(&self, ty: u32, allowance: &mut usize) -> Names {
        let inner = |&inst: &&crate::binary::Instruction| match inst.op {
            S::TypeArray | S::TypeRuntimeArray | S::TypeMatrix | S::TypeVector => self.def(inst.word(0).ok()?).ok(),
            _ => None,
        };
        match std::iter::successors(self.def(ty).ok(), inner).take(MOST_MEMBERS).last() {
            Some(inst) if inst.op == S::TypeStruct => {
                let count = inst.operands.len().min(*allowance);
                *allowance -= count;
                let member =
                    |(index, &ty)| (self.name(Subject(inst.id, Some(index))), self.member_names(ty, allowance));
                Names::Struct((0..).zip(&inst.operands[..count]).map(member).collect())
            }
            inst => Names::Number {
                is_signed: inst.is_some_and(|it| it.op == S::TypeInt && it.operands.get(1) == Some(&1)),
            },
        }
    }
}

impl Importer<'_> {
    pub(super) fn name_constants(&mut self) {
        let (source, module, mut allowance) = (self.source, &self.module, MOST_MEMBERS);
        let of_variable = |variable| {
            let &Descriptors::Plain(id) = self.descriptors.get(&variable)? else { return None };
            module.types.as_handle(module.resources[id].ty).filter(|handle| handle.shape == Shape::Constant)?;
            let names = source.member_names(source.pointer(variable).ok()?.1, &mut allowance);
            matches!(&names, Names::Struct(members) if members.iter().any(|member| !member.0.is_empty()))
                .then_some((id, names))
        };
        self.module.constant_names = source.all(S::Variable).map(|inst| inst.id).filter_map(of_variable).collect();
    }
}
