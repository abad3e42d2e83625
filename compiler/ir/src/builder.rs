//! Appends instructions to a region, working out their result types.

use crate::typing::result_types;
use crate::{
    Args, FuncId, Function, GlobalId, Imm, Inst, InstData, Layout, Loc, Marks, Op, Origin, Props, Region, Scalar,
    Space, Type, Types, Value,
};

/// It never fails: an ill-typed instruction is built as asked and left to the verifier.
///
/// To insert in the middle of a region, take the region's list and append its instructions again one by one.
pub struct Builder<'a> {
    /// The function that is being built.
    pub func: &'a mut Function,
    /// The types of its module.
    pub types: &'a mut Types,
    /// Where instructions go.
    pub region: Region,
    /// Given to each new instruction, as are `origin` and `marks`.
    pub loc: Loc,
    /// Given to each new instruction.
    pub origin: Origin,
    /// Given to each new instruction.
    pub marks: Marks,
}

impl<'a> Builder<'a> {
    /// A builder at the end of the function's body.
    pub fn new(func: &'a mut Function, types: &'a mut Types) -> Self {
        Self { region: func.body, func, types, loc: Loc::default(), origin: Origin::default(), marks: Marks::empty() }
    }

    /// From now on, builds rewrites of `inst`: with its place, its origin and the marks on its arithmetic.
    #[inline]
    pub fn rewriting(&mut self, inst: Inst) -> &mut Self {
        let data = &self.func[inst];
        (self.loc, self.origin, self.marks) = (data.loc, data.origin, data.marks & (Marks::PRECISE | Marks::RELAXED));
        self
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    /// Whether the current region already ends in a terminator.
    #[inline]
    pub fn is_terminated(&self) -> bool {
        self.func.terminator(self.region).is_some()
    }

    /// Appends an existing instruction.
    #[inline]
    pub fn append(&mut self, inst: Inst) {
        self.func[self.region].insts.push(inst);
    }

    /// Appends any instruction.
    pub fn inst(&mut self, op: Op, imm: Imm, args: &[Value], results: &[Type]) -> Inst {
        self.push(InstData::new(op, imm, args), results)
    }

    fn push(&mut self, data: InstData, results: &[Type]) -> Inst {
        let inst =
            self.func.new_inst(InstData { marks: self.marks, loc: self.loc, origin: self.origin, ..data }, results);
        self.append(inst);
        inst
    }

    /// An op whose operands decide the type of its result.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.op_with(op, Imm::None, args)
    }

    /// As [`Builder::op`], with an immediate. Of several results, gives the first.
    pub fn op_with(&mut self, op: Op, imm: Imm, args: &[Value]) -> Value {
        let data = InstData::new(op, imm, args);
        let results = result_types(self.types, self.func, &data, None).filter(|results| !results.is_empty());
        let inst = self.push(data, results.as_deref().unwrap_or(&[Type::I32]));
        self.func.result(inst)
    }

    /// An op with one result of the given type.
    pub fn typed(&mut self, op: Op, imm: Imm, args: &[Value], ty: Type) -> Value {
        let inst = self.inst(op, imm, args, &[ty]);
        self.func.result(inst)
    }

    /// An op with no results.
    pub fn effect(&mut self, op: Op, imm: Imm, args: &[Value]) -> Inst {
        self.inst(op, imm, args, &[])
    }

    /// Adds marks to the instruction that defines `value`, if one does.
    pub fn mark(&mut self, value: Value, marks: Marks) -> Value {
        if let Some(inst) = self.func.def_inst(value) {
            self.func[inst].marks |= marks;
        }
        value
    }

    /// A 32-bit integer constant.
    pub fn i32(&mut self, value: u32) -> Value {
        self.func.splat(Type::I32, value.into())
    }

    /// A boolean constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.func.splat(Type::BOOL, value.into())
    }

    /// A float scalar or vector with `value` in every component.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.func.splat(ty, ty.scalar().unwrap_or(Scalar::F32).float_bits(value))
    }

    /// A conversion to another component type.
    pub fn convert(&mut self, op: Op, value: Value, to: Scalar) -> Value {
        self.typed(op, Imm::None, &[value], self.ty(value).with_scalar(to))
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.typed(Op::Bitcast, Imm::None, &[value], to) }
    }

    /// A vector or aggregate from its parts; a lone part of the right type is itself.
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        match *parts {
            [part] if self.ty(part) == ty => part,
            _ => self.typed(Op::Construct, Imm::None, parts, ty),
        }
    }

    /// A scalar repeated `width` times.
    pub fn broadcast(&mut self, scalar: Value, width: u16) -> Value {
        let ty = Type::Num(self.ty(scalar).scalar().unwrap_or(Scalar::I32), width);
        match self.func.as_constant(scalar) {
            Some(constant) => self.func.constant(ty, constant.clone()),
            None => self.construct(ty, &Args::from_elem(scalar, width.into())),
        }
    }

    /// A member of a vector or aggregate; a scalar is its own component 0.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        match self.ty(composite) {
            Type::Num(_, 1) if index == 0 => composite,
            _ => self.op_with(Op::Extract, Imm::Index(index), &[composite]),
        }
    }

    /// A vector, array or struct with one member replaced.
    pub fn insert(&mut self, composite: Value, index: u32, member: Value) -> Value {
        match self.ty(composite) {
            Type::Num(_, 1) if index == 0 => member,
            _ => self.op_with(Op::Insert, Imm::Index(index), &[composite, member]),
        }
    }

    /// The given components of one scalar or vector.
    pub fn swizzle(&mut self, vector: Value, components: &[u16]) -> Value {
        match *components {
            _ if components.iter().copied().eq(0..self.ty(vector).width()) => vector,
            [only] => self.extract(vector, only.into()),
            _ => self.op_with(Op::Shuffle, Imm::Components(components.into()), &[vector, vector]),
        }
    }

    /// A pointer to a new local variable.
    pub fn var(&mut self, pointee: Type) -> Value {
        let pointer = self.types.pointer(Space::Local, pointee);
        self.typed(Op::Var, Imm::None, &[], pointer)
    }

    /// The address of a global with this space and type.
    pub fn global(&mut self, global: GlobalId, space: Space, pointee: Type) -> Value {
        self.func.global(global, self.types.pointer(space, pointee))
    }

    /// A pointer to the member with a constant index.
    pub fn field(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.i32(index);
        self.op(Op::Access, &[pointer, index])
    }

    /// A pointer to `offset` bytes into one element of a buffer, with the layout of what lies there.
    pub fn buffer_ptr(&mut self, handle: Value, element: Value, offset: Value, layout: Layout) -> Value {
        let pointer = self.types.buffer_pointer(layout);
        self.typed(Op::BufferPtr, Imm::None, &[handle, element, offset], pointer)
    }

    /// What a pointer points to.
    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load, &[pointer])
    }

    /// Writes a value through a pointer.
    pub fn store(&mut self, pointer: Value, value: Value) -> Inst {
        self.effect(Op::Store, Imm::None, &[pointer, value])
    }

    /// Calls a function, whose results have these types.
    pub fn call(&mut self, callee: FuncId, args: &[Value], results: &[Type]) -> Inst {
        self.inst(Op::Call, Imm::Function(callee), args, results)
    }

    /// Appends a construct with empty regions, which the caller fills by pointing `region` at each.
    /// A loop's region gets a parameter for each operand.
    pub fn construct_inst(&mut self, op: Op, imm: Imm, args: &[Value], regions: usize, results: &[Type]) -> Inst {
        debug_assert!(op.has(Props::CONSTRUCT));
        let regions = (0..regions).map(|_| self.func.new_region()).collect();
        let inst = self.push(InstData { regions, ..InstData::new(op, imm, args) }, results);
        if op == Op::Loop {
            for &arg in args {
                self.func.add_param(self.func[inst].regions[0], self.func.ty(arg));
            }
        }
        inst
    }

    /// A construct with one region, which an `exit` can leave early.
    pub fn scope(&mut self, results: &[Type]) -> Inst {
        self.construct_inst(Op::Scope, Imm::None, &[], 1, results)
    }

    /// A construct with two regions: for a true condition, and for a false one.
    pub fn if_else(&mut self, condition: Value, results: &[Type]) -> Inst {
        self.construct_inst(Op::If, Imm::None, &[condition], 2, results)
    }

    /// A loop whose region has a parameter for each initial value.
    pub fn loop_with(&mut self, initial: &[Value], results: &[Type]) -> Inst {
        self.construct_inst(Op::Loop, Imm::None, initial, 1, results)
    }

    /// Builds into one region of a construct, then comes back.
    pub fn within<T>(&mut self, construct: Inst, region: usize, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.region, self.func[construct].regions[region]);
        let built = build(self);
        self.region = outer;
        built
    }

    /// Leaves an enclosing construct, and gives it its results.
    pub fn exit(&mut self, construct: Inst, results: &[Value]) -> Inst {
        self.effect(Op::Exit, Imm::Label(construct), results)
    }

    /// Starts the next iteration of an enclosing loop.
    pub fn repeat(&mut self, the_loop: Inst, params: &[Value]) -> Inst {
        self.effect(Op::Repeat, Imm::Label(the_loop), params)
    }

    /// Returns from the function.
    pub fn ret(&mut self, results: &[Value]) -> Inst {
        self.effect(Op::Return, Imm::None, results)
    }

    /// Ends a region that no lane can reach.
    pub fn unreachable(&mut self) -> Inst {
        self.effect(Op::Unreachable, Imm::None, &[])
    }
}
