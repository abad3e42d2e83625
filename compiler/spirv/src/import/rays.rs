//! The stages of a ray tracing pipeline. Payloads and attributes are private globals, which the entry fills from its
//! inputs and hands back on each way out.

use rspirv::spirv::{BuiltIn, Decoration, Op as S, StorageClass};
use rustc_hash::FxHashSet;
use wavecheck_ir::{Imm, Op, RayValue, Stage, SystemValue, Value};

use super::Importer;
use super::body::{Body, Item};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::pieces::transpose;
use crate::tables::{self, to_ir};

/// The variables through which a stage meets the one that called it.
#[derive(Default)]
pub(super) struct Records {
    payload: Option<Id>,
    attributes: Option<Id>,
}

pub(super) fn is_computed(built_in: BuiltIn) -> bool {
    to_ir(tables::LAUNCH_OPS, built_in).is_some() || to_ir(tables::RAY_INPUTS, built_in).is_some()
}

impl Importer<'_> {
    /// `used` are the variables of the entry point.
    pub(super) fn find_records(&mut self, used: &FxHashSet<Id>) -> Result<()> {
        use StorageClass::{HitAttributeKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR};
        let only = |class: StorageClass| {
            let mut found = self.source.variables(class).filter(|variable| used.contains(variable));
            let Some(first) = found.next() else { return Ok(None) };
            if found.next().is_some() {
                return Err(Error::unsupported(format!("two {class:?} variables in one entry point")));
            }
            self.check_members(self.ty(self.source.pointer(first)?.1)?, "members of a payload or of attributes")?;
            Ok(Some(first))
        };
        self.records = match self.module.entry.stage {
            Stage::Callable => Records { payload: only(IncomingCallableDataKHR)?, attributes: None },
            Stage::Miss => Records { payload: only(IncomingRayPayloadKHR)?, attributes: None },
            Stage::Intersection => Records { payload: None, attributes: only(HitAttributeKHR)? },
            Stage::AnyHit | Stage::ClosestHit => {
                Records { payload: only(IncomingRayPayloadKHR)?, attributes: only(HitAttributeKHR)? }
            }
            _ => Records::default(),
        };
        Ok(())
    }
}

impl Body<'_, '_> {
    /// The start of the entry.
    pub fn receive_records(&mut self) -> Result<()> {
        let Records { payload, attributes } = self.importer.records;
        let attributes = attributes.filter(|_| self.importer.module.entry.stage != Stage::Intersection);
        for (record, variable) in [(SystemValue::Payload, payload), (SystemValue::HitAttribute, attributes)] {
            let Some(variable) = variable else { continue };
            let ty = self.importer.ty(self.importer.source.pointer(variable)?.1)?;
            let value = self.ports(|ports| ports.load_record(record, ty));
            let pointer = self.value(variable)?;
            self.b().store(pointer, value);
        }
        Ok(())
    }

    pub fn return_payload(&mut self) -> Result<()> {
        let Some(variable) = self.importer.records.payload else { return Ok(()) };
        let pointer = self.value(variable)?;
        let payload = self.b().load(pointer);
        self.ports(|ports| ports.store_payload(payload));
        Ok(())
    }

    /// What an input variable of a ray stage points at.
    pub fn ray_variable(&mut self, variable: Id) -> Result<Item> {
        let Some(built_in) = self.importer.computed(variable) else {
            let built_in = self.importer.built_in(variable.into());
            let name = built_in.map_or("that is no built-in".into(), |built_in| format!("{built_in:?}"));
            return Err(Error::unsupported(format!("a ray stage's input {name}")));
        };
        let Some(value) = to_ir(tables::RAY_INPUTS, built_in).filter(|value| value.is_transform()) else {
            return Ok(Item::Computed(built_in, None));
        };
        // A matrix may be indexed twice, so it needs memory.
        let rows = self.ports(|ports| ports.ray_input(value));
        let b = &mut self.b();
        let columns = transpose(b, rows);
        let pointer = b.var(b.ty(columns));
        b.store(pointer, columns);
        Ok(Item::Value(pointer))
    }

    /// The value of a built-in, if it is one that [`is_computed`].
    pub fn ray_built_in(&mut self, built_in: BuiltIn) -> Option<Value> {
        if let Some(op) = to_ir(tables::LAUNCH_OPS, built_in) {
            return Some(self.b().op(op, &[]));
        }
        Some(match (to_ir(tables::RAY_INPUTS, built_in)?, self.importer.module.entry.stage) {
            (RayValue::T, Stage::Intersection) => self.ports(|ports| ports.nearest_distance()),
            (value, _) => self.ports(|ports| ports.ray_input(value)),
        })
    }

    /// Traces a ray or calls a shader. The last operand is the payload, or in NVIDIA's forms its location.
    pub fn call_stage(&mut self, inst: &Instruction) -> Result<()> {
        use StorageClass::{CallableDataKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, RayPayloadKHR};
        self.require_stage(inst, Stage::is_of_rays)?;
        let (op, classes) = match inst.op {
            S::TraceRayKHR | S::TraceNV => (Op::TraceRay, [RayPayloadKHR, IncomingRayPayloadKHR]),
            _ => (Op::CallShader, [CallableDataKHR, IncomingCallableDataKHR]),
        };
        let (&last, given) = inst.operands.split_last().ok_or_else(|| inst.invalid("has too few operands"))?;
        let source = self.importer.source;
        let variable = if matches!(inst.op, S::TraceNV | S::ExecuteCallableNV) {
            let location = self.importer.integer(last)?;
            let mut variables = classes.into_iter().flat_map(|class| source.variables(class));
            let found = variables.find(|&variable| source.number(variable, Decoration::Location) == Some(location));
            found.ok_or_else(|| inst.invalid("names a location that no variable has"))?
        } else {
            last
        };
        let mut args = self.values(given)?;
        let pointer = self.value(variable)?;
        let b = &mut self.b();
        args.push(b.load(pointer));
        let answer = b.op(op, &args);
        b.store(pointer, answer);
        Ok(())
    }

    pub fn report_hit(&mut self, inst: &Instruction) -> Result<Value> {
        self.require_stage(inst, |stage| stage == Stage::Intersection)?;
        let distance = self.operand(inst, 0)?;
        let kind = self.operand(inst, 1)?;
        let attributes = match self.importer.records.attributes {
            Some(variable) => {
                let pointer = self.value(variable)?;
                self.b().load(pointer)
            }
            None => {
                let nothing = self.importer.module.types.structure(&[]);
                self.b().typed(Op::Construct, Imm::None, &[], nothing)
            }
        };
        Ok(self.ports(|ports| ports.report_hit(distance, kind, attributes)))
    }

    /// Ends an any-hit shader, and the region.
    pub fn decide_hit(&mut self, inst: &Instruction) -> Result<()> {
        self.require_stage(inst, |stage| stage == Stage::AnyHit)?;
        let op = to_ir(tables::HIT_VERDICTS, inst.op).ok_or_else(|| inst.invalid("does not decide on a hit"))?;
        self.return_payload()?;
        self.b().effect(op, Imm::None, &[]);
        Ok(())
    }

    /// As [`Body::decide_hit`], in the middle of a block.
    pub fn decide_hit_early(&mut self, inst: &Instruction) -> Result<()> {
        let scope = self.b().scope(&[]);
        let outer = std::mem::replace(&mut self.region, self.func[scope].regions[0]);
        self.decide_hit(inst)?;
        self.region = outer;
        Ok(())
    }
}
