//! Functions and calls. A function is built once for each way in which its arguments arrive, since an IR pointer's
//! type says which memory it points into.

use smallvec::SmallVec;
use wavecheck_ir::{self as ir, Args, FuncId, Marks};

use super::place::{Place, Scattered};
use super::signature::Tree;
use super::{Job, Lowerer};
use crate::ast::Mods;
use crate::hir::{Argument, Body, ExprKind, FunctionId, Node, Passing};
use crate::types::Type;

/// How an argument reaches a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mode<'a> {
    /// With the stage input that it is a copy of, for `GetAttributeAtVertex`.
    Value(Option<&'a Tree<'a>>),
    Pointer(ir::Type),
    /// A whole array of resources or of mesh outputs, which is not passed at all, but for its subscripts so far.
    Scattered(&'a Tree<'a>, bool),
}

/// An argument, ready to pass.
#[derive(Clone, Copy)]
pub(super) enum Prepared<'a> {
    Value(ir::Value),
    Place(Place<'a>),
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn instance(&mut self, id: FunctionId, modes: Vec<Mode<'a>>) -> FuncId {
        let key = (id, modes);
        self.unit.instances.get(&key).copied().unwrap_or_else(|| {
            let function = &self.program.functions[id];
            match &function.body {
                Body::Missing => {
                    self.fail(self.pos.invalid(format_args!("`{}` is declared but never defined", function.name)))
                }
                Body::Refused(problem) => self.fail(problem.clone()),
                Body::Checked(_) => {}
            }
            let instance = self.schedule(Job::Function(id, key.1.clone()));
            *self.unit.instances.entry(key).or_insert(instance)
        })
    }

    pub(super) fn function(&mut self, id: FunctionId, modes: &[Mode<'a>]) {
        let function = &self.program.functions[id];
        self.at(function.pos);
        (self.b.func.name, self.b.func.marks) = (function.name.into(), function.marks);
        if function.result.ty != Type::Void {
            self.b.func.result_types = vec![self.ir_type(function.result.ty)];
        }
        self.result_marks = if function.result.mods.contains(Mods::PRECISE) { Marks::PRECISE } else { Marks::empty() };
        let params = function
            .this
            .map(|ty| (None, ty))
            .into_iter()
            .chain(function.params.iter().map(|&id| (Some(id), self.program.variables[id].ty.ty)));
        for ((param, ty), &mode) in params.zip(modes) {
            let place = match mode {
                Mode::Pointer(pointer) => Place::Pointer(self.add_param(pointer)),
                Mode::Scattered(tree, has_index) => {
                    let index = has_index.then(|| self.add_param(ir::Type::I32));
                    self.scattered(tree, ty, index, None)
                }
                Mode::Value(input) => {
                    self.inputs.extend(param.zip(input));
                    let lowered = self.ir_type(ty);
                    let value = self.add_param(lowered);
                    let place = match param {
                        Some(id) => self.new_local(id),
                        None => Place::Pointer(self.b.var(lowered)),
                    };
                    self.initialise(place, ty, value);
                    place
                }
            };
            match param {
                Some(id) => {
                    self.locals.insert(id, place);
                }
                None => self.this = Some(place),
            }
        }
        if let Body::Checked(body) = function.body {
            self.block(body);
        }
        if !self.b.is_terminated() {
            let results: Args = self.b.func.result_types.clone().into_iter().map(|ty| self.b.func.undef(ty)).collect();
            self.b.ret(&results);
        }
    }

    fn add_param(&mut self, ty: ir::Type) -> ir::Value {
        self.b.func.add_param(self.b.func.body, ty)
    }

    /// Evaluates arguments in DXC's order: for SPIR-V left to right; for DXIL the object, outputs and aggregates left
    /// to right, then the rest right to left.
    pub(super) fn prepare(
        &mut self,
        args: &[Argument<'a>],
        has_object: bool,
        mut each: impl FnMut(&mut Self, usize) -> Prepared<'a>,
    ) -> SmallVec<[Prepared<'a>; 4]> {
        let is_early = |at: &usize| {
            let arg = args[*at];
            self.unit.options.spirv
                || has_object && *at == 0
                || arg.passing != Passing::In
                || matches!(arg.formal, Type::Array(_) | Type::Struct(_))
        };
        let order: SmallVec<[usize; 8]> =
            (0..args.len()).filter(is_early).chain((0..args.len()).rev().filter(|at| !is_early(at))).collect();
        let mut prepared: SmallVec<[_; 4]> = order.into_iter().map(|at| (at, each(self, at))).collect();
        prepared.sort_by_key(|&(at, _)| at);
        prepared.into_iter().map(|(_, prepared)| prepared).collect()
    }

    /// The stage input that an expression is an unchanged part of.
    pub(super) fn input_of(&self, expr: Node<'a>) -> Option<&'a Tree<'a>> {
        match expr.kind {
            ExprKind::Variable(id) => self.inputs.get(&id).copied(),
            ExprKind::Field(base, index) if let Tree::Parts(parts) = self.input_of(base)? => parts.get(index as usize),
            _ => None,
        }
    }

    pub(super) fn call(&mut self, expr: Node<'a>, id: FunctionId, args: &'a [Argument<'a>]) -> ir::Value {
        let function = &self.program.functions[id];
        let skipped = usize::from(function.this.is_some());
        let mut copies = SmallVec::<[(usize, Place, ir::Value); 2]>::new();
        let prepared = self.prepare(args, skipped == 1, |this, at| {
            let Argument { expr: arg, formal, passing } = args[at];
            let array = this.program.types.as_array(formal);
            let is_unsized =
                [formal, arg.ty].iter().any(|&ty| this.program.types.as_array(ty).is_some_and(|array| array.len == 0));
            if passing == Passing::In && !is_unsized {
                let (value, is_non_uniform) = this.tracking_uniformity(arg);
                this.unit
                    .non_uniform
                    .extend(at.checked_sub(skipped).map(|at| function.params[at]).filter(|_| is_non_uniform));
                return Prepared::Value(value);
            }
            let place = this.place(arg);
            match place {
                Place::Scattered(Scattered { numbers: None, .. }) if array.is_some() => Prepared::Place(place),
                Place::Pointer(_) if is_unsized || passing == Passing::Reference => Prepared::Place(place),
                Place::Pointer(pointer) if this.is_payload_in_place(args, at, pointer) => Prepared::Place(place),
                _ => {
                    let ty = if is_unsized { arg.ty } else { formal };
                    let lowered = this.ir_type(ty);
                    let copy = this.b.var(lowered);
                    // A ray query is made where it is declared, so even an `out` one has to go in.
                    if passing != Passing::Out || this.program.types.contents(ty).ray_queries {
                        let value = this.load(place, arg.ty);
                        let value = this.convert(value, arg.ty, ty);
                        this.b.store(copy, value);
                    }
                    copies.extend((passing != Passing::In).then_some((at, place, copy)));
                    Prepared::Place(Place::Pointer(copy))
                }
            }
        });
        self.at(expr.pos);
        let inputs: SmallVec<[_; 4]> =
            args.iter().map(|arg| self.input_of(arg.expr).filter(|_| self.program.reads_vertex_attributes)).collect();
        let (modes, values) = self.modes(&prepared, &inputs);
        let result = self.call_instance(id, modes, &values);
        for (at, place, copy) in copies {
            let (Argument { expr: arg, formal, .. }, value) = (args[at], self.b.load(copy));
            let is_unsized = self.program.types.contents(formal).unsized_arrays;
            let value = if is_unsized { value } else { self.convert(value, formal, arg.ty) };
            self.assign(arg, place, value);
        }
        result
    }

    fn modes(&self, prepared: &[Prepared<'a>], inputs: &[Option<&'a Tree<'a>>]) -> (Vec<Mode<'a>>, Args) {
        let mode = |(&prepared, &input)| match prepared {
            Prepared::Value(value) => (Mode::Value(input), Some(value)),
            Prepared::Place(Place::Scattered(Scattered { tree, index, .. })) => {
                (Mode::Scattered(tree, index.is_some()), index)
            }
            Prepared::Place(Place::Pointer(pointer)) => (Mode::Pointer(self.b.ty(pointer)), Some(pointer)),
            Prepared::Place(_) => (Mode::Value(None), None),
        };
        let (modes, values): (Vec<_>, SmallVec<[_; 4]>) = prepared.iter().zip(inputs).map(mode).unzip();
        (modes, values.into_iter().flatten().collect())
    }

    pub(super) fn call_instance(&mut self, id: FunctionId, modes: Vec<Mode<'a>>, values: &[ir::Value]) -> ir::Value {
        let ty = self.program.functions[id].result.ty;
        let (callee, result) = (self.instance(id, modes), (ty != Type::Void).then(|| self.ir_type(ty)));
        let call = self.b.call(callee, values, result.as_slice());
        self.b.func[call].results.first().copied().unwrap_or_else(|| self.b.i32(0))
    }
}
