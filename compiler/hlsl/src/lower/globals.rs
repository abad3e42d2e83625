//! Variables outside functions: statics, groupshared memory, uniforms and resources. Each is made on first use.

use wavecheck_ir::{self as ir, Access, Constant, GlobalId, HandleType, Imm, Marks, Op, Space};

use super::bindings::Slots;
use super::layout::{Member, Placed, Rules};
use super::place::Place;
use super::{Job, Lowerer, loc};
use crate::ast::Mods;
use crate::hir::{BlockId, Storage, VarId, Variable};
use crate::types::{Qualified, Scalar, Type};
use crate::value::Value;

pub(super) fn variable_marks(variable: &Variable) -> Marks {
    if variable.ty.mods.contains(Mods::PRECISE) { Marks::PRECISE } else { Marks::empty() }
}

pub(super) fn constant_of(values: &[Value]) -> Constant {
    match values {
        [only] => Constant::Splat(only.bits()),
        _ => Constant::from_leaves(&values.iter().map(|value| value.bits()).collect::<Vec<_>>()),
    }
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn variable(&mut self, id: VarId) -> Place<'a> {
        self.non_uniform_uses += usize::from(self.unit.non_uniform.contains(&id));
        if let Some(&place) = self.locals.get(&id) {
            return place;
        }
        let variable = &self.program.variables[id];
        let ty = variable.ty.ty;
        match (variable.storage, variable.constant()) {
            (_, Some(values)) if ty.numeric().is_some() || variable.storage == Storage::Local => {
                Place::Value(self.constant(ty, values))
            }
            (Storage::Local, _) => {
                self.fail(self.pos.invalid(format_args!("`{}` belongs to another function", variable.name)));
                Place::Value(self.undef(ty))
            }
            (Storage::Static | Storage::LocalStatic | Storage::GroupShared, _) => {
                let global = self.static_global(id);
                Place::Pointer(self.address(global))
            }
            (Storage::SpecConstant(number), _) => {
                let default = self.constant(ty, variable.initial.unwrap_or_default());
                Place::Value(self.b.op_with(Op::SpecConstant, Imm::Index(number), &[default]))
            }
            (Storage::Inline(_), _) => self.inline_constants(id),
            (Storage::Uniform(block), _) => {
                let numbers = self.block_member(block, id);
                match (self.unit.slots.trees.get(&id), numbers) {
                    (Some(tree), _) => self.scattered(tree, ty, None, numbers),
                    (None, Some(pointer)) => Place::Pointer(pointer),
                    (None, None) => Place::Value(self.undef(ty)),
                }
            }
        }
    }

    pub(super) fn address(&mut self, global: GlobalId) -> ir::Value {
        let ir::Global { space, ty, .. } = self.unit.globals[global];
        self.b.global(global, space, ty)
    }

    pub(super) fn static_global(&mut self, id: VarId) -> GlobalId {
        if let Some(&global) = self.unit.statics.get(&id) {
            return global;
        }
        let variable = &self.program.variables[id];
        let contents = self.program.types.contents(variable.ty.ty);
        let is_shared = variable.storage == Storage::GroupShared;
        let global = ir::Global {
            name: variable.name.into(),
            space: if is_shared { Space::Shared } else { Space::Private },
            ty: self.ir_type(variable.ty.ty),
            initial: if is_shared || contents.objects {
                Constant::Undef
            } else {
                variable.initial.map_or(Constant::Splat(0), constant_of)
            },
            marks: variable_marks(variable),
            interface: None,
            loc: loc(variable.pos),
        };
        let global = self.unit.globals.push(global);
        self.unit.statics.insert(id, global);
        // A constant cannot hold a handle, so the numbers beside one are zeroed by code.
        let needs_code = variable.init.is_some() && variable.initial.is_none() || contents.objects && contents.numbers;
        let needs_queries = contents.ray_queries && variable.init.is_none();
        if variable.storage == Storage::Static && needs_code || needs_queries && !is_shared {
            let function = self.schedule(Job::Initialiser(id));
            self.unit.initialisers.push((id, function));
        }
        global
    }

    /// Builds the function that gives a static its first value.
    pub(super) fn initialiser(&mut self, id: VarId) {
        let variable = &self.program.variables[id];
        self.b.func.name = format!("init.{}", variable.name);
        self.at(variable.pos);
        let value = match variable.init {
            Some(init) => self.expr(init),
            None => {
                let zero = self.b.i32(0);
                self.spread(zero, Scalar::I32, variable.ty.ty)
            }
        };
        let place = self.variable(id);
        self.initialise(place, variable.ty.ty, value);
        self.b.ret(&[]);
    }

    /// A `static` in a function is initialised the first time that control reaches it.
    pub(super) fn local_static(&mut self, id: VarId) {
        let variable = &self.program.variables[id];
        let Some(init) = variable.init.filter(|_| variable.initial.is_none()) else { return };
        let flag = *self.unit.guards.entry(id).or_insert_with(|| {
            let (name, initial, marks) = (format!("{}.ready", variable.name), Constant::Splat(0), Marks::empty());
            self.unit.globals.push(ir::Global {
                name,
                space: Space::Private,
                ty: ir::Type::BOOL,
                initial,
                marks,
                interface: None,
                loc: loc(variable.pos),
            })
        });
        let flag = self.address(flag);
        let (ready, done) = (self.b.load(flag), self.b.bool(true));
        let once = self.b.if_else(ready, &[]);
        self.within(once, 0, |this| this.b.exit(once, &[]));
        self.within(once, 1, |this| {
            let (value, place) = (this.expr(init), this.variable(id));
            this.initialise(place, init.ty, value);
            this.b.store(flag, done);
            this.b.exit(once, &[])
        });
    }

    /// A handle to the resource of a slot.
    pub(super) fn handle(&mut self, slot: usize, ty: ir::Type, index: Option<ir::Value>) -> ir::Value {
        let (resource, index) = (self.unit.slots.resource(slot, ty), index.unwrap_or_else(|| self.b.i32(0)));
        self.b.typed(Op::Handle, Imm::Resource(resource), &[index], ty)
    }

    /// The memory of type `ty` at a 64-bit address.
    pub(super) fn at_address(&mut self, address: ir::Value, ty: Type) -> Place<'a> {
        let mods = if self.unit.options.row_major { Mods::ROW_MAJOR } else { Mods::empty() };
        let placed = self.layout(Qualified { ty, mods }, Rules::of_vulkan_memory(self.unit.options));
        let memory_type = ir::Resource::addressed(self.b.types).ty;
        let memory = self.handle(self.unit.slots.addresses, memory_type, None);
        Place::Pointer(self.b.address_ptr(memory, address, placed.layout))
    }

    /// Gives every static its first value again.
    pub(super) fn reset_statics(&mut self) {
        for id in self.unit.globals.keys() {
            let ir::Global { space, ty, ref initial, .. } = self.unit.globals[id];
            if space == Space::Private {
                let value = self.b.func.constant(ty, initial.clone());
                let pointer = self.address(id);
                self.b.store(pointer, value);
            }
        }
        self.run_initialisers();
    }

    pub(super) fn run_initialisers(&mut self) {
        self.unit.initialisers.sort_unstable();
        for &(_, initialiser) in &self.unit.initialisers {
            self.b.call(initialiser, &[], &[]);
        }
    }

    fn constant_buffer(&mut self, slot: usize, placed: Placed) -> ir::Value {
        let handle = HandleType {
            element: Some(placed.layout),
            stride: placed.size,
            ..HandleType::new(ir::Shape::Constant, Access::Read)
        };
        let ty = self.b.types.handle(handle);
        let (handle, zero) = (self.handle(slot, ty, None), self.b.i32(0));
        self.b.buffer_ptr(handle, zero, zero, placed.layout)
    }

    fn block_member(&mut self, id: BlockId, variable: VarId) -> Option<ir::Value> {
        let block = &self.program.blocks[id];
        let index = block.members.binary_search(&variable).ok()?;
        let placed = self.unit.blocks.get(&id).copied().unwrap_or_else(|| {
            let members: Vec<Member> = block
                .members
                .iter()
                .map(|&member| Member {
                    ty: self.program.variables[member].ty,
                    offset: self.given_offset(member),
                    is_base: false,
                })
                .collect();
            let rules = match self.program.vulkan.get(&block.pos) {
                Some(vulkan) if vulkan.is_shader_record => Rules::of_vulkan_memory(self.unit.options),
                _ => Rules::of_block(block.is_texture_buffer, self.unit.options),
            };
            self.block_layout(id, &members, rules)
        });
        self.unit.blocks.insert(id, placed);
        let buffer = self.constant_buffer(Slots::of_block(id), placed);
        Some(self.b.field(buffer, index as u32))
    }

    /// The offset that `packoffset`, `register(c…)` or `[[vk::offset]]` gives to a uniform.
    fn given_offset(&self, id: VarId) -> Option<u32> {
        let variable = &self.program.variables[id];
        let in_globals = matches!(variable.storage, Storage::Uniform(block) if Slots::of_block(block) == 0);
        // For DXIL, DXC takes any register for the row: also that of a resource in the same struct.
        let mut slots = variable.registers.iter().filter_map(|register| register.slot);
        let row = slots.rfind(|slot| slot.0 == b'c' || !self.unit.options.spirv).filter(|_| in_globals);
        let vulkan =
            self.program.vulkan.get(&variable.pos).and_then(|vulkan| vulkan.offset).filter(|_| self.unit.options.spirv);
        vulkan.or(variable.pack_offset).or(row.map(|slot| slot.1.saturating_mul(16)))
    }

    /// Push constants, or a shader record.
    fn inline_constants(&mut self, id: VarId) -> Place<'a> {
        let mut ty = self.program.variables[id].ty;
        let wrapper = self.program.types.as_object(ty.ty);
        ty = wrapper.map_or(ty, |object| object.qualified_element());
        let placed = self.layout(ty, Rules::of_vulkan_memory(self.unit.options));
        let pointer = Place::Pointer(self.constant_buffer(self.unit.slots.inline[&id], placed));
        if wrapper.is_some() { Place::Wrapper(self.unit.arena.alloc(pointer)) } else { pointer }
    }

    pub(super) fn constant(&mut self, ty: Type, values: &[Value]) -> ir::Value {
        let lowered = self.ir_type(ty);
        let value = self.b.func.constant(lowered, constant_of(values));
        // A minimum-precision constant may be rounded to that precision.
        if ty.scalar().is_some_and(|scalar| scalar.is_float() && scalar.is_min_precision()) {
            return self.marked(Marks::RELAXED, |this| this.b.op(Op::Copy, &[value]));
        }
        value
    }
}
