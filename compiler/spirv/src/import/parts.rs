//! Pointers into an input or output that is several globals.

use wavecheck_ir::{Args, Imm, Op, Type, Value};

use super::body::{Body, Item};
use super::interface::is_element;
use crate::binary::Id;
use crate::error::{Error, Result};

/// A variable, and the indices that have been applied to it.
#[derive(Clone)]
pub(super) struct Path {
    variable: Id,
    indices: Args,
}

/// How far a path gets.
enum Reach {
    /// Into one global.
    Pointer(Value),
    /// To several of them.
    Whole,
    /// To where the index at `position`, which is not constant, chooses among `count`.
    Choice { position: usize, count: u32 },
}

impl Body<'_, '_> {
    pub fn parts_of(&mut self, variable: Id) -> Result<Item> {
        self.follow(Path { variable, indices: Args::new() })
    }

    pub fn step_into_parts(&mut self, path: usize, index: Value) -> Result<Item> {
        let mut path = self.paths[path].clone();
        path.indices.push(index);
        self.follow(path)
    }

    fn follow(&mut self, path: Path) -> Result<Item> {
        if let Reach::Pointer(pointer) = self.reach(&path)? {
            return Ok(Item::Value(pointer));
        }
        self.paths.push(path);
        Ok(Item::Parts(self.paths.len() - 1))
    }

    fn reach(&mut self, path: &Path) -> Result<Reach> {
        let (each, copies) = self.importer.element_type(path.variable)?;
        let outer = usize::from(copies.is_some());
        let mut ty = self.importer.ty(each)?;
        let types = &self.importer.module.types;
        let mut constants = Vec::new();
        while !is_element(types, ty) {
            let position = outer + constants.len();
            let count = types.member_count(ty).unwrap_or(0);
            let Some(&index) = path.indices.get(position) else { return Ok(Reach::Whole) };
            let Some(index) = self.func.as_bits(index) else { return Ok(Reach::Choice { position, count }) };
            let member = types.member(ty, index as u32).filter(|_| index < count.into());
            ty = member.ok_or_else(|| Error::invalid("an index is past the end of an input or output"))?;
            constants.push(index as u32);
        }
        let mut pointer = self.address(path.variable, &constants)?;
        for &index in path.indices[..outer].iter().chain(&path.indices[outer + constants.len()..]) {
            pointer = self.b().op(Op::Access, &[pointer, index]);
        }
        Ok(Reach::Pointer(pointer))
    }

    /// If an index chooses a global at run time, builds a switch with `access` in each case, and gives its results.
    pub fn each_choice(
        &mut self,
        path: usize,
        results: &[Type],
        access: &mut dyn FnMut(&mut Self, Item) -> Result<Option<Value>>,
    ) -> Result<Option<Args>> {
        let path = self.paths[path].clone();
        let Reach::Choice { position, count } = self.reach(&path)? else { return Ok(None) };
        let cases = Imm::Cases((0..count).map(|index| (index.into(), index)).collect());
        let switch = self.b().construct_inst(Op::Switch, cases, &[path.indices[position]], count as usize + 1, results);
        let outer = self.region;
        for index in 0..count {
            self.region = self.func[switch].regions[index as usize];
            let mut case = path.clone();
            case.indices[position] = self.b().i32(index);
            let item = self.follow(case)?;
            let value = access(self, item)?;
            self.b().exit(switch, value.as_slice());
        }
        self.region = outer;
        self.b().within(switch, count as usize, |b| b.unreachable());
        Ok(Some(self.func[switch].results.clone()))
    }
}
