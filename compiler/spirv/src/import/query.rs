//! Ray queries. A variable of that type holds the number of a query that is made along with it.

use rspirv::spirv::Op as S;
use wavecheck_ir::{Args, Imm, Op, RayValue, Value};

use super::body::Body;
use crate::binary::{Id, Instruction};
use crate::error::Result;
use crate::pieces::transpose;
use crate::tables::{self, to_ir};

impl Body<'_, '_> {
    /// Makes the queries of a variable whose pointee has the type `ty`, if it has any.
    pub fn make_queries(&mut self, pointer: Value, ty: Id) -> Result<()> {
        if !self.importer.holds_queries(ty) {
            return Ok(());
        }
        let whole = self.importer.ty(ty)?;
        self.importer.check_members(whole, "members of a variable with ray queries")?;
        let inst = self.importer.source.def(ty)?;
        let Some(count) = self.importer.module.types.member_count(whole) else {
            let b = &mut self.b();
            let flags = b.i32(0);
            let query = b.op(Op::NewQuery, &[flags]);
            b.store(pointer, query);
            return Ok(());
        };
        for index in 0..count {
            let member = self.b().field(pointer, index);
            self.make_queries(member, inst.word(if inst.op == S::TypeStruct { index as usize } else { 0 })?)?;
        }
        Ok(())
    }

    fn query_number(&mut self, inst: &Instruction) -> Result<Value> {
        let pointer = self.operand(inst, 0)?;
        Ok(self.b().load(pointer))
    }

    /// `None` if the instruction is of another family; else its result, if it has one.
    pub fn query(&mut self, inst: &Instruction) -> Result<Option<Option<Value>>> {
        if let Some(op) = to_ir(tables::QUERY_OPS, inst.op) {
            let mut args = Args::from_slice(&[self.query_number(inst)?]);
            args.extend(self.values(inst.from(1))?);
            if op == Op::QueryProceed {
                return Ok(Some(Some(self.b().op(op, &args))));
            }
            self.b().effect(op, Imm::None, &args);
            return Ok(Some(None));
        }
        let (op, value) = match (to_ir(tables::RAY_GETTERS, inst.op), to_ir(tables::HIT_GETTERS, inst.op)) {
            (Some(value), _) => (Op::QueryCommitted, value),
            (_, Some(value)) => {
                let op = to_ir(tables::HITS, self.importer.integer(inst.word(1)?)?);
                (op.ok_or_else(|| inst.invalid("names neither the candidate nor the committed hit"))?, value)
            }
            _ if inst.op == S::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
                (Op::QueryCandidate, RayValue::IsNonOpaque)
            }
            _ => return Ok(None),
        };
        let query = self.query_number(inst)?;
        let b = &mut self.b();
        let answer = b.op_with(op, Imm::Ray(value), &[query]);
        Ok(Some(Some(match value {
            RayValue::IsNonOpaque => b.op(Op::Not, &[answer]),
            _ if value.is_transform() => transpose(b, answer),
            _ => answer,
        })))
    }
}
