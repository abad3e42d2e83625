//! Translates one function: what its ids stand for, and which family each instruction belongs to.

use std::sync::Arc;

use rspirv::spirv::{BuiltIn, Decoration, FunctionControl, NonsemanticShaderDebuginfo100Op as Debug, Op as S};
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Args, Builder, Constant, FuncId, Function, Global, Imm, Layout, Loc, Marks, Op, Opaque, Origin, Ports, Props,
    Region, Scalar, ShaderFlags, Space, Stage, Type, Value, close_scopes,
};

use super::blocks::Blocks;
use super::parts::Path;
use super::structure::Structurer;
use super::{Argument, Importer, Instance, MAX_INSTRUCTIONS, glsl, types};
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Position, Result};
use crate::tables;

/// The longest chain of specialisation constants, each made from the next.
const MAX_CONSTANT_DEPTH: usize = 128;

/// What an id stands for. All but the first are pointers that the IR has no value for.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Value(Value),
    /// To an array of descriptors of type `pointee`, which begins at `first` in its variable.
    Descriptors {
        variable: Id,
        pointee: Id,
        first: Option<Value>,
    },
    /// To the runtime array that is all of a buffer.
    Elements {
        handle: Value,
        layout: Layout,
        stride: u32,
    },
    /// To the counter of a buffer.
    Counter(Value),
    /// To a built-in that an op computes, or to a component of it.
    Computed(BuiltIn, Option<Value>),
    /// Into an input or output that is several globals, by one of [`Body::paths`].
    Parts(usize),
    /// A physical pointer that access chains have made from the address `base`.
    Addressed {
        pointer: Value,
        base: Value,
    },
}

pub(super) struct Body<'i, 'a> {
    pub importer: &'i mut Importer<'a>,
    pub func: Function,
    pub region: Region,
    pub items: FxHashMap<Id, Item>,
    /// Whether lanes that reach here by different switch cases need not have rejoined.
    pub loose: bool,
    pub payload: Option<Value>,
    pub paths: Vec<Path>,
    is_entry: bool,
    /// Takes what module-level ids compute, and ends up at the start of the function.
    prologue: Region,
    constant_depth: usize,
    debug_line: Option<Loc>,
    loc: Loc,
    origin: Origin,
}

impl<'i, 'a> Body<'i, 'a> {
    pub fn translate(importer: &'i mut Importer<'a>, id: FuncId, (function, arguments): &Instance) -> Result<Function> {
        let (source, blocks) = (importer.source, Blocks::new(importer, *function)?);
        let header = source.def(*function)?;
        if blocks.params.len() != arguments.len() {
            return Err(header.invalid("is called with the wrong number of arguments"));
        }
        let is_entry = id == importer.module.entry.function;
        let name = if is_entry { importer.module.functions[id].name.clone() } else { source.name(*function) };
        let mut func = Function::new(&name, &[], importer.result_type(header)?.as_slice());
        func.marks.set(Marks::NOINLINE, header.word(0)? & FunctionControl::DONT_INLINE.bits() != 0);
        let (region, prologue) = (func.body, func.new_region());
        let mut body = Self {
            importer,
            func,
            region,
            items: FxHashMap::default(),
            loose: false,
            payload: None,
            paths: Vec::new(),
            is_entry,
            prologue,
            constant_depth: 0,
            debug_line: None,
            loc: Loc::default(),
            origin: Origin::default(),
        };
        body.locate(header);
        body.bind(&blocks.params, arguments).map_err(|error| error.at(header.position))?;
        if let Some(unknown) = body.importer.unknown.take() {
            body.opaque(unknown, &Instruction { ty: 0, ..*header })?;
        }
        Structurer::run(&mut body, &blocks)?;

        let mut func = body.func;
        let first = std::mem::take(&mut func[prologue].insts);
        func[region].insts.splice(..0, first);
        close_scopes(&mut func);
        Ok(func)
    }

    fn bind(&mut self, params: &[Id], arguments: &[Argument]) -> Result<()> {
        for (&param, argument) in params.iter().zip(arguments) {
            let item = match *argument {
                Argument::Value(ty) => Item::Value(self.func.add_param(self.func.body, ty)),
                Argument::Variable(variable) => self.item(variable)?,
            };
            self.items.insert(param, item);
        }
        if let Some(variable) = self.importer.payload {
            let pointee = self.importer.ty(self.importer.source.pointer(variable)?.1)?;
            let ty = self.importer.module.types.pointer(Space::Payload, pointee);
            self.payload = Some(match self.is_entry {
                true => self.b().typed(Op::GetMeshPayload, Imm::None, &[], ty),
                false => self.func.add_param(self.func.body, ty),
            });
        }
        if self.is_entry {
            for variable in self.importer.private_queries.clone() {
                let pointer = self.value(variable)?;
                self.make_queries(pointer, self.importer.source.pointer(variable)?.1)?;
            }
            self.receive_records()?;
        }
        Ok(())
    }

    pub fn b(&mut self) -> Builder<'_> {
        let (func, types) = (&mut self.func, &mut self.importer.module.types);
        Builder { func, types, region: self.region, loc: self.loc, origin: self.origin, marks: Marks::empty() }
    }

    /// Builds with the system values that a module does not declare.
    pub fn ports<T>(&mut self, build: impl FnOnce(&mut Ports) -> T) -> T {
        let module = &mut self.importer.module;
        let mut b = Builder::new(&mut self.func, &mut module.types);
        b.region = self.region;
        b.loc = self.loc;
        b.origin = self.origin;
        build(&mut Ports { b: &mut b, globals: &mut module.globals })
    }

    pub fn require_stage(&self, inst: &Instruction, allows: impl Fn(Stage) -> bool) -> Result<()> {
        let stage = self.importer.module.entry.stage;
        if allows(stage) { Ok(()) } else { Err(inst.invalid(&format!("cannot be used in the {stage} stage"))) }
    }

    /// From now on, builds the translation of `inst`.
    pub fn locate(&mut self, inst: &Instruction) {
        let line = if let Position::Line(line) = inst.position { line } else { 0 };
        self.loc = self.debug_line.unwrap_or(Loc { file: 0, line, column: 0 });
        self.origin = self.importer.origin(inst.position);
    }

    pub fn item(&mut self, id: Id) -> Result<Item> {
        if let Some(&item) = self.items.get(&id) {
            return Ok(item);
        }
        let inst = self.importer.source.def(id)?;
        if !self.importer.source.is_global(id) {
            return Err(Error::invalid("an operand is used where its definition does not reach"));
        }
        if self.constant_depth == MAX_CONSTANT_DEPTH {
            return Err(Error::limit("constants made from one another", MAX_CONSTANT_DEPTH));
        }
        let outer = std::mem::replace(&mut self.region, self.prologue);
        self.constant_depth += 1;
        let item = if inst.op == S::Variable { self.variable(inst) } else { self.constant(inst).map(Item::Value) };
        (self.region, self.constant_depth) = (outer, self.constant_depth - 1);
        let item = item.map_err(|error| error.at(inst.position))?;
        self.items.insert(id, item);
        Ok(item)
    }

    fn constant(&mut self, inst: &Instruction<'a>) -> Result<Value> {
        let ty = self.importer.ty(inst.ty)?;
        if let Some(constant) = self.importer.constants.get(&inst.id) {
            return Ok(self.func.constant(ty, constant.clone()));
        }
        let spec_id = self.importer.source.number(inst.id, Decoration::SpecId);
        if let (Some(bits), Some(spec_id)) = (types::scalar_bits(inst, ty), spec_id) {
            let default = self.func.splat(ty, bits?);
            return Ok(self.b().op_with(Op::SpecConstant, Imm::Index(spec_id), &[default]));
        }
        let (op, operands) = match inst.op {
            S::Undef => return Ok(self.func.undef(ty)),
            S::ConstantComposite | S::SpecConstantComposite => (S::CompositeConstruct, inst.operands),
            S::ConstantCompositeReplicateEXT | S::SpecConstantCompositeReplicateEXT => {
                (S::CompositeConstructReplicateEXT, inst.operands)
            }
            S::SpecConstantOp => (inst.enumerant(0, S::from_u32)?, inst.from(1)),
            op if op.is_constant() => return Err(Error::unsupported(format!("Op{op:?} of this type"))),
            _ => return Err(inst.invalid("is used as a value")),
        };
        self.compute(&Instruction { op, operands, ..*inst })?.ok_or_else(|| inst.invalid("has no constant value"))
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        match self.item(id)? {
            Item::Value(value) => Ok(value),
            Item::Addressed { pointer, base } => self.address_of(pointer, base),
            _ => Err(Error::unsupported(
                "a variable pointer to descriptors, a counter, a built-in or an interface block",
            )),
        }
    }

    pub fn operand(&mut self, inst: &Instruction, index: usize) -> Result<Value> {
        self.value(inst.word(index)?)
    }

    pub fn values(&mut self, ids: &[Id]) -> Result<Args> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// An integer of any width, as an `i32`.
    pub fn index(&mut self, id: Id) -> Result<Value> {
        let value = self.value(id)?;
        Ok(crate::pieces::resize(&mut self.b(), value, Scalar::I32, Op::SExt))
    }

    pub fn instruction(&mut self, inst: &Instruction<'a>) -> Result<()> {
        self.locate(inst);
        let first = self.func[self.region].insts.len();
        self.translate_one(inst).map_err(|error| error.at(inst.position))?;
        self.mark(inst, first);
        if self.importer.instruction_count + self.func.inst_bound() > MAX_INSTRUCTIONS {
            return Err(Error::limit("instructions", MAX_INSTRUCTIONS).at(inst.position));
        }
        Ok(())
    }

    fn translate_one(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let item = match inst.op {
            S::Nop | S::Phi | S::LoopMerge | S::SelectionMerge | S::LifetimeStart | S::LifetimeStop => None,
            S::Line => return self.set_line(inst.word(0)?, inst.word(1)?, inst.word(2)?),
            S::NoLine => self.debug_line.take().and(None),
            S::Undef => Some(Item::Value(self.func.undef(self.importer.ty(inst.ty)?))),
            S::CopyObject | S::CopyLogical => Some(self.item(inst.word(0)?)?),
            S::AccessChain | S::InBoundsAccessChain | S::PtrAccessChain | S::InBoundsPtrAccessChain
                if self.is_physical(inst.word(0)?) =>
            {
                Some(self.physical_chain(inst)?)
            }
            S::AccessChain | S::InBoundsAccessChain => Some(self.access_chain(inst)?),
            S::EmitVertex | S::EmitStreamVertex | S::EndPrimitive | S::EndStreamPrimitive => {
                return self.geometry(inst);
            }
            S::TraceRayKHR | S::TraceNV | S::ExecuteCallableKHR | S::ExecuteCallableNV => return self.call_stage(inst),
            S::IgnoreIntersectionNV | S::TerminateRayNV => return self.decide_hit_early(inst),
            S::ReportIntersectionKHR => Some(Item::Value(self.report_hit(inst)?)),
            S::FunctionCall => self.call(inst)?.map(Item::Value),
            S::ExtInst | S::ExtInstWithForwardRefsKHR => self.extended(inst)?.map(Item::Value),
            S::DemoteToHelperInvocation => return self.effect(Op::Discard, &[]),
            S::SetMeshOutputsEXT => {
                return self.values(inst.operands).and_then(|counts| self.effect(Op::SetMeshOutputCounts, &counts));
            }
            _ => match self.memory(inst).transpose().or_else(|| self.query(inst).transpose()).transpose()? {
                Some(result) => result.map(Item::Value),
                None => match self.compute(inst)? {
                    Some(value) => Some(Item::Value(value)),
                    None => self.opaque(format!("Op{:?}", inst.op), inst)?.map(Item::Value),
                },
            },
        };
        if let Some(Item::Value(value)) = item {
            let declared = self.importer.ty(inst.ty).ok().filter(|ty| matches!(ty, Type::Num(..)));
            if declared.is_some_and(|declared| declared != self.func.ty(value)) {
                return Err(inst.invalid("has a result type that does not fit its operands"));
            }
        }
        self.items.extend(item.map(|item| (inst.id, item)));
        Ok(())
    }

    fn effect(&mut self, op: Op, args: &[Value]) -> Result<()> {
        self.b().effect(op, Imm::None, args);
        Ok(())
    }

    /// An instruction with a result and no effect on memory, or `None` if it is not one that is known.
    fn compute(&mut self, inst: &Instruction<'a>) -> Result<Option<Value>> {
        if inst.ty == 0 {
            return Ok(None);
        }
        let ty = self.importer.ty(inst.ty)?;
        for family in [Self::composite, Self::arithmetic, Self::wave, Self::image, Self::pointer_conversion] {
            if let Some(value) = family(self, inst, ty)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Hands the decorations of `inst` to what it became: the instructions of this region from `first` on.
    fn mark(&mut self, inst: &Instruction, first: usize) {
        let source = self.importer.source;
        let relaxed = source.has(inst.id, Decoration::RelaxedPrecision);
        for position in first..self.func[self.region].insts.len() {
            let made = self.func[self.region].insts[position];
            let data = &self.func[made];
            let scalar = |value: Option<&Value>| value.and_then(|&value| self.func.ty(value).scalar());
            let (result, operand) = (scalar(data.results.first()), scalar(data.args.first()));
            // Arithmetic on constants has nothing to be rearranged with, so a folder may drop its decoration.
            let is_fixed = matches!(data.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg)
                && data.args.iter().all(|&arg| self.func.as_constant(arg).is_some());
            let float =
                operand.filter(|scalar| scalar.is_float()).or(result).filter(|_| data.op.has(Props::FLOAT_MATH));
            let mut marks = float.map_or(Marks::empty(), |scalar| self.importer.float_marks(inst, data.op, scalar));
            if is_fixed {
                marks |= Marks::PRECISE;
            }
            marks.set(Marks::RELAXED, relaxed && matches!(result, Some(Scalar::I32 | Scalar::F32)));
            marks.set(Marks::LOOSE, self.loose && data.op.has(Props::CONVERGENT));
            marks.set(Marks::SIGNED, source.has(inst.id, Decoration::NoSignedWrap));
            marks.set(Marks::LOSSLESS, source.has(inst.id, Decoration::NoUnsignedWrap));
            self.func[made].marks |= marks;
        }
        if let (Some(&Item::Value(value)), true) =
            (self.items.get(&inst.id), source.has(inst.id, Decoration::NonUniform))
        {
            self.mark_non_uniform(value);
        }
    }

    fn set_line(&mut self, file: Id, line: u32, column: u32) -> Result<()> {
        let (name, files) = (self.importer.source.def(file)?, &mut self.importer.module.files);
        let file = *self.importer.files.entry(file).or_insert_with(|| {
            files.push(binary::string(name.operands));
            u16::try_from(files.len() - 1).unwrap_or(0)
        });
        self.debug_line = Some(Loc { file, line, column: column.try_into().unwrap_or(0) });
        Ok(())
    }

    fn extended(&mut self, inst: &Instruction<'a>) -> Result<Option<Value>> {
        let source = self.importer.source;
        let (set, number) = (binary::string(source.def(inst.word(0)?)?.operands), inst.word(1)?);
        if set == tables::DEBUG_SET && number == Debug::DebugLine as u32 {
            let (line, column) = (self.importer.integer(inst.word(3)?)?, self.importer.integer(inst.word(5)?)?);
            self.set_line(source.def(inst.word(2)?)?.word(2)?, line, column)?;
        }
        if set.starts_with("NonSemantic.") || set.contains("DebugInfo") {
            return Ok(None);
        }
        let (ty, args) = (self.importer.ty(inst.ty)?, self.values(inst.from(2))?);
        match glsl::extended(&mut self.b(), &set, number, &args, ty) {
            Ok(value) => Ok(Some(value)),
            Err(name) => self.opaque(name, inst),
        }
    }

    /// An instruction that the model cannot run.
    pub fn opaque(&mut self, name: String, inst: &Instruction) -> Result<Option<Value>> {
        let result = self.importer.result_type(inst)?;
        let opaque = Opaque { name, props: Op::Opaque.info().props, flags: ShaderFlags::empty() };
        let made = self.b().inst(Op::Opaque, Imm::Opaque(Arc::new(opaque)), &[], result.as_slice());
        Ok(self.func[made].results.first().copied())
    }

    fn call(&mut self, inst: &Instruction) -> Result<Option<Value>> {
        let (mut args, mut arguments) = (Args::new(), Vec::new());
        for &id in inst.from(1) {
            arguments.push(match self.item(id)? {
                Item::Descriptors { variable, first: None, .. } => Argument::Variable(variable),
                _ => {
                    let value = self.value(id)?;
                    args.push(value);
                    Argument::Value(self.func.ty(value))
                }
            });
        }
        args.extend(self.payload);
        let callee = self.importer.instance((inst.word(0)?, arguments));
        let result = self.importer.result_type(inst)?;
        let call = self.b().call(callee, &args, result.as_slice());
        Ok(self.func[call].results.first().copied())
    }

    /// A terminator that leaves the function.
    pub fn leave(&mut self, inst: &Instruction) -> Result<()> {
        match inst.op {
            S::Kill | S::TerminateInvocation => self.effect(Op::Kill, &[]),
            S::Unreachable => self.effect(Op::Unreachable, &[]),
            S::IgnoreIntersectionKHR | S::TerminateRayKHR => self.decide_hit(inst),
            S::Return if self.is_entry => self.return_payload().and_then(|()| self.effect(Op::Return, &[])),
            S::EmitMeshTasksEXT => {
                let mut args = self.values(inst.operands)?;
                if args.len() == 3 {
                    args.push(self.empty_payload());
                }
                self.effect(Op::DispatchMesh, &args)?;
                let types = self.func.result_types.clone();
                let results: Args = types.into_iter().map(|ty| self.func.undef(ty)).collect();
                self.effect(Op::Return, &results)
            }
            _ => self.values(inst.operands).and_then(|results| self.effect(Op::Return, &results)),
        }
    }

    fn empty_payload(&mut self) -> Value {
        let (space, ty) = (Space::Shared, self.importer.module.types.structure(&[]));
        let (name, initial, marks, loc) = ("payload".into(), Constant::Undef, Marks::empty(), self.loc);
        let global =
            self.importer.module.globals.push(Global { name, space, ty, initial, marks, interface: None, loc });
        self.b().global(global, space, ty)
    }
}

impl Importer<'_> {
    /// `None` for no result, or a void one.
    fn result_type(&self, inst: &Instruction) -> Result<Option<Type>> {
        if inst.ty == 0 || self.source.def(inst.ty)?.op == S::TypeVoid { Ok(None) } else { self.ty(inst.ty).map(Some) }
    }
}
