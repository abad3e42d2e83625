//! The IR's entry function, around the HLSL one.

use wavecheck_ir::{self as ir, Args, Imm, Interface, Op, Rate, Space};

use super::Lowerer;
use super::call::Mode;
use super::signature::{Inherited, Signature, Tree, parse_semantic};
use crate::ast::Mods;
use crate::hir::{Passing, Storage, Variable};
use crate::types::Type;

/// Where the entry point's parameters and result come from and go.
pub(super) struct Plan<'a> {
    /// For each parameter, its input and its output.
    params: Vec<[Option<&'a Tree<'a>>; 2]>,
    modes: Vec<Mode<'a>>,
    result: Option<&'a Tree<'a>>,
}

const MESH_OUTPUT: Mods = Mods::VERTICES.union(Mods::PRIMITIVES).union(Mods::INDICES);

impl<'a> Lowerer<'_, 'a> {
    /// Declares the signatures and asks for the functions. The code comes last, once the statics in use are known.
    pub(super) fn plan_entry(&mut self) -> Plan<'a> {
        let function = &self.program.functions[self.unit.entry.function];
        self.at(function.pos);
        let [mut inputs, mut outputs] =
            [Space::Input, Space::Output].map(|space| Signature { space, next_location: 0 });
        let from =
            Inherited { pos: function.pos, name: "result".into(), mods: Mods::empty(), rate: Rate::Thread, count: 1 };
        let result = (function.result.ty != Type::Void).then(|| {
            let tree =
                self.declare_elements(&mut outputs, function.result, &mut function.semantic.map(parse_semantic), &from);
            &*self.unit.arena.alloc(tree)
        });
        let (mut params, mut modes) = (Vec::new(), Vec::new());
        for param in function.params.iter().map(|&id| &self.program.variables[id]) {
            self.at(param.pos);
            let passing = param.passing();
            let is_input = passing != Passing::Out && !param.ty.mods.contains(Mods::PAYLOAD);
            let input = is_input.then(|| self.declare_param(&mut inputs, param));
            let output = (passing != Passing::In).then(|| self.declare_param(&mut outputs, param));
            modes.push(match output {
                Some(tree) if param.ty.mods.intersects(MESH_OUTPUT) => Mode::Scattered(tree, false),
                Some(_) => {
                    let ty = self.ir_type(param.ty.ty);
                    Mode::Pointer(self.b.types.pointer(Space::Local, ty))
                }
                None => Mode::Value(input),
            });
            params.push([input, output]);
        }
        self.instance(self.unit.entry.function, modes.clone());
        for (id, variable) in self.program.variables.iter() {
            if variable.storage == Storage::Static && variable.init_has_effects {
                self.static_global(id);
            }
        }
        Plan { params, modes, result }
    }

    fn declare_param(&mut self, signature: &mut Signature, param: &Variable<'a>) -> &'a Tree<'a> {
        let (arena, mods) = (self.unit.arena, param.ty.mods);
        let mut from =
            Inherited { pos: param.pos, name: param.name.into(), mods: Mods::empty(), rate: Rate::Thread, count: 1 };
        let mut semantic = if mods.contains(Mods::INDICES) {
            Some(wavecheck_ir::SystemValue::Indices.semantic())
        } else {
            param.semantic
        }
        .map(parse_semantic);
        if !mods.intersects(MESH_OUTPUT) {
            return arena.alloc(self.declare_elements(signature, param.ty, &mut semantic, &from));
        }
        let Some(array) = self
            .program
            .types
            .as_array(param.ty.ty)
            .filter(|array| array.len > 0 && self.unit.entry.stage == ir::Stage::Mesh)
        else {
            self.fail(param.pos.invalid("vertices, primitives and indices are arrays that a mesh shader outputs"));
            return &Tree::Plain;
        };
        (from.rate, from.count) =
            (if mods.contains(Mods::VERTICES) { Rate::Vertex } else { Rate::Primitive }, array.len);
        let each = self.declare_elements(signature, param.ty.with_type(array.element), &mut semantic, &from);
        arena.alloc(Tree::Repeated(arena.alloc(each)))
    }

    pub(super) fn finish_entry(&mut self, plan: Plan<'a>) {
        let function = &self.program.functions[self.unit.entry.function];
        self.at(function.pos);
        if self.has_failed() {
            return;
        }
        if self.unit.options.values("fvk-stage-io-order=").any(|order| order[0] == "alpha") {
            self.locate_alphabetically();
        }
        self.unit.initialisers.sort_unstable();
        for &(_, initialiser) in &self.unit.initialisers {
            self.b.call(initialiser, &[], &[]);
        }
        let (mut values, mut outputs) = (Args::new(), Vec::new());
        for ((&id, [input, output]), mode) in function.params.iter().zip(plan.params).zip(&plan.modes) {
            let Variable { pos, ty, .. } = self.program.variables[id];
            self.at(pos);
            let value = input.map(|tree| {
                let place = self.scattered(tree, ty.ty, None, None);
                self.load(place, ty.ty)
            });
            match mode {
                Mode::Scattered(..) => {}
                Mode::Value(_) => values.push(value.unwrap_or_else(|| self.read_payload(ty.ty))),
                &Mode::Pointer(pointer) => {
                    let copy = self.b.typed(Op::Var, Imm::None, &[], pointer);
                    value.map(|value| self.b.store(copy, value));
                    values.push(copy);
                    outputs.extend(output.map(|tree| (tree, id, copy)));
                }
            }
        }
        self.at(function.pos);
        let result = self.call_instance(self.unit.entry.function, plan.modes, &values);
        if let Some(tree) = plan.result {
            self.output(tree, function.result.ty, result);
        }
        for (tree, id, copy) in outputs {
            self.at(self.program.variables[id].pos);
            let value = self.b.load(copy);
            self.output(tree, self.program.variables[id].ty.ty, value);
        }
        self.b.ret(&[]);
    }

    /// Numbers the locations again, in the order of the semantics.
    fn locate_alphabetically(&mut self) {
        for space in [Space::Input, Space::Output] {
            let globals = self.unit.globals.values_mut().filter(|global| global.space == space);
            let mut elements: Vec<_> = globals
                .filter_map(|global| Some((global.interface.as_mut()?, global.ty)))
                .filter(|(element, _)| !element.semantic.starts_with("SV_"))
                .collect();
            elements.sort_by_key(|(element, _)| (element.semantic.clone(), element.index));
            let mut next = 0;
            for (element, ty) in elements {
                let each = if element.rate == Rate::Thread { Some(ty) } else { self.b.types.member(ty, 0) };
                element.location = Some(next);
                next += each
                    .filter(|each| each.scalar().is_none())
                    .and_then(|rows| self.b.types.member_count(rows))
                    .unwrap_or(1);
            }
        }
    }

    fn output(&mut self, tree: &'a Tree<'a>, ty: Type, value: ir::Value) {
        let place = self.scattered(tree, ty, None, None);
        self.store(place, ty, value);
    }
}
