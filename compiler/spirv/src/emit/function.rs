//! Writes one function: what its values stand for, its calls, and which family each instruction belongs to.

use rspirv::spirv::{Decoration, FunctionControl, Op as S, StorageClass};
use rustc_hash::FxHashMap;
use wavecheck_ir::{Def, EntityRef, FuncId, Function, Imm, InstData, Loc, Marks, Op, Props, SecondaryMap, Type, Value};

use super::Emitter;
use super::flow::Flow;
use super::place::{Handle, Index, Place, Root};
use super::writer::Ids;
use crate::binary::Id;

/// A function to write. Each pointer or handle argument is a place with its run-time ids taken out and passed instead.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    pub function: FuncId,
    pub arguments: Vec<Place>,
    /// Whether two arguments may be in one variable. Unless told so, a consumer may assume that they are not.
    pub is_aliased: bool,
}

pub(super) struct Body<'e, 'm> {
    pub e: &'e mut Emitter<'m>,
    pub function: FuncId,
    pub func: &'m Function,
    pub flow: Flow,
    ids: SecondaryMap<Value, Id>,
    /// For pointers and handles.
    pub places: FxHashMap<Value, Place>,
    /// For each pointer type, the places that one chosen at run time may be.
    pub chosen: FxHashMap<Type, Vec<Place>>,
    /// The parameters that may be in one variable.
    aliased: Ids,
    /// The `OpVariable`s, which all go in the first block.
    variables: Vec<u32>,
    /// The line that the instructions now being written are said to be at.
    pub line: Loc,
}

fn is_symbolic(ty: Type) -> bool {
    matches!(ty, Type::Pointer(_) | Type::Handle(_))
}

impl<'e, 'm> Body<'e, 'm> {
    pub fn emit(e: &'e mut Emitter<'m>, id: Id, instance: &Instance) {
        let func = &e.module.functions[instance.function];
        let is_entry = instance.function == e.module.entry.function;
        let entry_name = &e.module.functions[e.module.entry.function].name;
        let (ids, places, chosen, aliased, variables, line) = Default::default();
        let mut body = Self {
            e,
            function: instance.function,
            func,
            flow: Flow::new(func),
            ids,
            places,
            chosen,
            aliased,
            variables,
            line,
        };
        let mut signature = Ids::from_slice(&[body.result_type(&func.result_types)]);
        body.parameters(instance, &mut signature);
        let first = body.e.w.id();
        body.begin(first);
        let prologue = body.e.w.code.len();
        body.region(func.body);

        let w = &mut body.e.w;
        let mut code = std::mem::take(&mut w.code);
        code.splice(prologue..prologue, body.variables);
        let control =
            if func.marks.contains(Marks::NOINLINE) { FunctionControl::DONT_INLINE } else { FunctionControl::NONE };
        let ty = w.declare(S::TypeFunction, &signature);
        // A tool that writes source text gives the entry point's name to its function, so no other may have it.
        if !is_entry {
            w.name(id, &if func.name == *entry_name { format!("src.{entry_name}") } else { func.name.clone() });
        }
        w.effect(S::Function, &[signature[0], id, control.bits(), ty]);
        w.code.append(&mut code);
        w.effect(S::FunctionEnd, &[]);
        w.functions.append(&mut w.code);
    }

    /// Several results are returned as a struct.
    fn result_type(&mut self, results: &[Type]) -> Id {
        if results.iter().any(|ty| matches!(ty, Type::Pointer(_))) {
            return self.e.w.refuse("a function that returns a pointer");
        }
        let ty = match *results {
            [] => return self.e.w.declare(S::TypeVoid, &[]),
            [only] => only,
            _ => self.e.w.types.structure(results),
        };
        self.e.w.ty(ty)
    }

    fn parameters(&mut self, instance: &Instance, signature: &mut Ids) {
        let mut arguments = instance.arguments.iter().cloned();
        for &param in self.func.params() {
            let w = &mut self.e.w;
            let mut parameter = |w: &mut super::Writer, ty| {
                signature.push(ty);
                w.raw(S::FunctionParameter, ty, &[])
            };
            let Some(mut place) = is_symbolic(self.func.ty(param)).then(|| arguments.next()).flatten() else {
                let ty = w.ty(self.func.ty(param));
                self.ids[param] = parameter(w, ty);
                continue;
            };
            if let Root::Local(id, pointee) = &mut place.root {
                let pointee = w.ty(*pointee);
                let ty = w.pointer(StorageClass::Function, pointee);
                *id = parameter(w, ty);
                if instance.is_aliased {
                    w.decorate(*id, Decoration::Aliased, &[]);
                    self.aliased.push(*id);
                }
            }
            for id in place.dynamic_ids() {
                let ty = w.ty(Type::I32);
                *id = parameter(w, ty);
            }
            self.places.insert(param, place);
        }
    }

    pub fn local(&mut self, pointee: Type) -> Place {
        let w = &mut self.e.w;
        let ty = w.ty(pointee);
        let ty = w.pointer(StorageClass::Function, ty);
        std::mem::swap(&mut w.code, &mut self.variables);
        let id = w.raw(S::Variable, ty, &[StorageClass::Function as u32]);
        std::mem::swap(&mut w.code, &mut self.variables);
        Root::Local(id, pointee).into()
    }

    /// A value as an operand. For a pointer or handle, this writes the integers that stand for it.
    pub fn id(&mut self, value: Value) -> Id {
        match (self.func.ty(value), self.func.def(value)) {
            (ty, Def::Const(constant)) if self.ids[value] == 0 => self.ids[value] = self.e.w.constant(ty, constant),
            _ if self.ids[value] != 0 => {}
            (Type::Handle(_), _) => {
                let handle = self.handle(value);
                return self.encode_handle(handle);
            }
            (ty, _) => {
                let place = self.place(value);
                return self.encode_place(place, ty);
            }
        }
        self.ids[value]
    }

    pub fn all_ids(&mut self, values: &[Value]) -> Ids {
        values.iter().map(|&value| self.id(value)).collect()
    }

    pub fn define(&mut self, values: &[Value], ids: &[Id]) {
        values.iter().zip(ids).for_each(|(&value, &id)| self.ids[value] = id);
    }

    /// Makes `value` another name for `same`.
    pub fn alias(&mut self, value: Value, same: Value) {
        if is_symbolic(self.func.ty(same)) {
            let place = self.place(same);
            self.places.insert(value, place);
        } else {
            self.ids[value] = self.id(same);
        }
    }

    pub fn index(&mut self, value: Value) -> Index {
        self.func.as_bits(value).map_or_else(|| Index::Dynamic(self.id(value)), |bits| Index::Const(bits as u32))
    }

    /// What a pointer or a handle stands for.
    pub fn place(&mut self, value: Value) -> Place {
        let ty = self.func.ty(value);
        let id = match (self.places.get(&value), self.func.def(value)) {
            (Some(place), _) => return place.clone(),
            (_, &Def::Global(global)) => return Root::Global(global).into(),
            (_, Def::Const(_)) => self.e.w.undef(ty),
            _ => self.ids[value],
        };
        if matches!(ty, Type::Handle(_)) { Root::Handle(self.decode_handle(id, ty)) } else { Root::Chosen(id, ty) }
            .into()
    }

    pub fn handle(&mut self, value: Value) -> Handle {
        match self.place(value).root {
            Root::Handle(handle) => handle,
            _ => unreachable!("the verifier lets only handles be used as handles"),
        }
    }

    /// Any instruction but a construct or a terminator.
    pub fn plain(&mut self, data: &InstData) {
        self.debug_line(data.loc);
        let (start, had_error) = (self.e.w.code.len(), self.e.w.error.is_some());
        match (data.op, &data.imm) {
            (Op::Copy, _) => self.alias(data.results[0], data.args[0]),
            (_, &Imm::Function(callee)) => self.call(data, callee),
            (_, Imm::Opaque(opaque)) => _ = self.e.w.refuse(&opaque.name),
            (_, &Imm::Resource(resource)) => {
                let (ty, resource) = (self.func.ty(data.results[0]), Index::Const(resource.index() as u32));
                let (index, non_uniform) = (self.index(data.args[0]), data.marks.contains(Marks::NON_UNIFORM));
                self.places.insert(data.results[0], Root::Handle(Handle { ty, resource, index, non_uniform }).into());
            }
            _ => match self.address(data) {
                Some(place) => _ = self.places.insert(data.results[0], place),
                None => self.compute(data, start),
            },
        }
        if let (Some(error), false, 1..) = (&mut self.e.w.error, had_error, data.loc.line) {
            let file = self.e.module.files.get(usize::from(data.loc.file)).map_or("", String::as_str);
            error.message = format!("{file}:{}: {}", data.loc.line, error.message);
        }
    }

    fn compute(&mut self, data: &InstData, start: usize) {
        if matches!(data.op, Op::Modf | Op::Frexp) {
            return self.split_float(data);
        }
        let families = [Self::query, Self::ray, Self::value, Self::memory, Self::wave, Self::image];
        let id = families.iter().find_map(|family| family(self, data));
        let id = id.unwrap_or_else(|| self.e.w.refuse(format!("`{}` on these types", data.op.info().name)));
        self.define(&data.results, &[id]);
        if !data.results.is_empty() && self.e.w.code.len() > start {
            self.mark(id, data);
        }
    }

    pub fn mark(&mut self, id: Id, data: &InstData) {
        if data.marks.contains(Marks::PRECISE) && data.op.has(Props::FLOAT_MATH) {
            self.e.w.decorate(id, Decoration::NoContraction, &[]);
        }
        if data.marks.contains(Marks::RELAXED) {
            self.e.w.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }

    fn debug_line(&mut self, loc: Loc) {
        let Some(name) = self.e.module.files.get(usize::from(loc.file)) else { return };
        if self.e.options.debug_lines && loc.line != 0 && std::mem::replace(&mut self.line, loc) != loc {
            let file = *self.e.files.entry(loc.file).or_insert_with(|| self.e.w.string(name));
            self.e.w.effect(S::Line, &[file, loc.line, loc.column.into()]);
        }
    }

    fn call(&mut self, data: &InstData, function: FuncId) {
        let (mut operands, mut arguments) = (Ids::new(), Vec::new());
        let (mut roots, mut is_aliased) = (Ids::new(), false);
        for &arg in &data.args {
            if !is_symbolic(self.func.ty(arg)) {
                operands.push(self.id(arg));
                continue;
            }
            let (mut shape, ids) = self.only_place(arg).split();
            if let Root::Local(id, _) = &mut shape.root {
                let root = if self.aliased.contains(id) { self.aliased[0] } else { *id };
                is_aliased |= roots.contains(&root);
                roots.push(root);
                operands.push(std::mem::take(id));
            }
            operands.extend(ids);
            arguments.push(shape);
        }
        operands.insert(0, self.e.instance(Instance { function, arguments, is_aliased }));
        let results = &self.e.module.functions[function].result_types;
        let ty = self.result_type(results);
        let mut ids = Ids::from_slice(&[self.e.w.raw(S::FunctionCall, ty, &operands)]);
        if results.len() > 1 {
            let ty = self.e.w.types.structure(results);
            ids = self.e.w.members(ids[0], ty).into_iter().map(|member| member.0).collect();
        }
        self.define(&data.results, &ids);
    }

    /// A switch around a call would part lanes that meet inside it, so an argument must have one shape.
    fn only_place(&mut self, pointer: Value) -> Place {
        let (place, mut found) = (self.place(pointer), Vec::new());
        self.each_place(&place, None, &mut |_, place| {
            found.push(place);
            0
        });
        if found.len() > 1 {
            self.e.w.refuse("passing a pointer that may be into one of several variables");
        }
        found.pop().unwrap_or_else(|| self.local(self.pointee(pointer)))
    }

    pub fn pointee(&self, pointer: Value) -> Type {
        self.e.w.types.as_pointer(self.func.ty(pointer)).map_or(Type::I32, |pointer| pointer.pointee)
    }

    pub fn ret(&mut self, results: &[Value]) {
        let ids = self.all_ids(results);
        let value = match *ids {
            [] => return self.end(S::Return, &[]),
            [only] => only,
            _ => {
                let ty = self.result_type(&self.func.result_types);
                self.e.w.raw(S::CompositeConstruct, ty, &ids)
            }
        };
        self.end(S::ReturnValue, &[value]);
    }
}
