//! Builds the reads and writes of system values that a source does not declare, the same way for every front end.

use cranelift_entity::PrimaryMap;

use crate::{
    Builder, Constant, Global, GlobalId, Imm, Interface, Layout, Marks, Op, RayValue, Scalar, Space, SystemValue, Type,
    Value,
};

/// Where an intersection shader keeps whether it has had a hit accepted, and how far away.
const HAS_HIT: &str = "hit.accepted";
const HIT_DISTANCE: &str = "hit.distance";

/// A builder that declares each global as it is first needed.
pub struct Ports<'p, 'b> {
    /// Where the code goes.
    pub b: &'p mut Builder<'b>,
    /// The module's globals, to which inputs and outputs are added.
    pub globals: &'p mut PrimaryMap<GlobalId, Global>,
}

impl Ports<'_, '_> {
    fn pointer(&mut self, name: &str, space: Space, ty: Type, interface: Option<Interface>) -> Value {
        let is_it = |global: &Global| match (&global.interface, &interface) {
            (Some(own), Some(wanted)) => (&own.semantic, own.index) == (&wanted.semantic, wanted.index),
            _ => global.name == name,
        };
        let known = self.globals.iter().find(|(_, global)| (global.space, global.ty) == (space, ty) && is_it(global));
        let id = known.map(|(id, _)| id).unwrap_or_else(|| {
            let initial = if interface.is_some() { Constant::Undef } else { Constant::Splat(0) };
            let loc = self.b.loc;
            self.globals.push(Global { name: name.into(), space, ty, initial, marks: Marks::empty(), interface, loc })
        });
        self.b.global(id, space, ty)
    }

    /// Reads an input that is one for each thread.
    pub fn system_input(&mut self, value: SystemValue, ty: Type) -> Value {
        let pointer = self.pointer(value.semantic(), Space::Input, ty, Some(Interface::of(value)));
        self.b.load(pointer)
    }

    /// The texel of a subpass input that a pixel reads.
    pub fn own_texel(&mut self) -> Value {
        let position = self.system_input(SystemValue::Position, Type::Num(Scalar::F32, 4));
        let place = self.b.swizzle(position, &[0, 1]);
        self.b.convert(Op::FToU, place, Scalar::I32)
    }

    /// What a ray stage was launched with.
    pub fn ray_input(&mut self, value: RayValue) -> Value {
        let ty = value.ty(self.b.types);
        let interface = Interface { semantic: value.semantic().into(), ..Interface::default() };
        let pointer = self.pointer(value.into(), Space::Input, ty, Some(interface));
        self.b.load(pointer)
    }

    /// [`RayValue::T`] in an intersection shader, where each accepted hit brings it nearer.
    pub fn nearest_distance(&mut self) -> Value {
        let given = self.ray_input(RayValue::T);
        let [has_hit, distance] = self.hit_state().map(|pointer| self.b.load(pointer));
        self.b.op(Op::Select, &[has_hit, distance, given])
    }

    fn hit_state(&mut self) -> [Value; 2] {
        [(HAS_HIT, Type::BOOL), (HIT_DISTANCE, Type::F32)]
            .map(|(name, ty)| self.pointer(name, Space::Private, ty, None))
    }

    /// `ReportHit`.
    pub fn report_hit(&mut self, distance: Value, kind: Value, attributes: Value) -> Value {
        let accepted = self.b.op(Op::ReportHit, &[distance, kind, attributes]);
        let yes = self.b.bool(true);
        for (pointer, new) in self.hit_state().into_iter().zip([yes, distance]) {
            let old = self.b.load(pointer);
            let kept = self.b.op(Op::Select, &[accepted, new, old]);
            self.b.store(pointer, kept);
        }
        accepted
    }

    fn record_scalar(&mut self, record: SystemValue, space: Space, ty: Type, index: &mut u32) -> Value {
        let name = if record == SystemValue::Payload { "payload" } else { "attributes" };
        let interface = Interface { index: *index, ..Interface::of(record) };
        let pointer = self.pointer(&format!("{name}.{index}"), space, ty, Some(interface));
        *index += 1;
        pointer
    }

    /// Gathers a payload, or a hit's attributes, from an input for each scalar.
    pub fn load_record(&mut self, record: SystemValue, ty: Type) -> Value {
        self.load_part(record, ty, &mut 0)
    }

    fn load_part(&mut self, record: SystemValue, ty: Type, next: &mut u32) -> Value {
        let Some(count) = self.b.types.member_count(ty) else {
            let pointer = self.record_scalar(record, Space::Input, ty, next);
            return self.b.load(pointer);
        };
        let members: Vec<Type> = (0..count).filter_map(|index| self.b.types.member(ty, index)).collect();
        let parts: Vec<Value> = members.into_iter().map(|member| self.load_part(record, member, next)).collect();
        self.b.typed(Op::Construct, Imm::None, &parts, ty)
    }

    /// Hands a payload back, to an output for each scalar.
    pub fn store_payload(&mut self, payload: Value) {
        self.store_part(payload, &mut 0);
    }

    fn store_part(&mut self, value: Value, next: &mut u32) {
        let ty = self.b.ty(value);
        let Some(count) = self.b.types.member_count(ty) else {
            let pointer = self.record_scalar(SystemValue::Payload, Space::Output, ty, next);
            self.b.store(pointer, value);
            return;
        };
        for index in 0..count {
            let member = self.b.extract(value, index);
            self.store_part(member, next);
        }
    }
}

impl Builder<'_> {
    /// A pointer to the memory at a 64-bit address. `memory` is a handle of [`crate::Shape::Addressed`].
    pub fn address_ptr(&mut self, memory: Value, address: Value, layout: Layout) -> Value {
        let half = self.func.splat(Type::I64, 32);
        let high = self.op(Op::LShr, &[address, half]);
        let [high, low] = [high, address].map(|word| self.convert(Op::Trunc, word, Scalar::I32));
        self.buffer_ptr(memory, high, low, layout)
    }
}
