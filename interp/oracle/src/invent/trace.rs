//! Builds the flow graph of a module, and lists the places where it reads its inputs.

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Aggregate, Constant, Def, FuncId, Function, GlobalId, HandleType, Imm, Inst, InstData, Layout, Marks, Module, Op,
    Region, Scalar, SecondaryMap, Signature, Stage, SystemValue, Type, Value,
};

use super::control::Control;
use super::demand::{Demand, Range, Uses};
use super::flow::{Cell, Flow, HandleSource, Rule, Span};
use super::needs::Say;

/// Past this, the members of a struct share their cells.
const MAX_CELLS: u32 = 4096;
/// Likewise the components of a vector.
const MAX_COMPONENT_CELLS: u16 = 16;
/// The most groups along one axis that a dispatch is given.
pub(super) const MAX_GROUPS: u32 = 2;

/// A `buffer_ptr`.
pub(super) struct BufferAccess {
    pub handle: Cell,
    pub element: Cell,
    pub offset: Cell,
    pub layout: Layout,
    pub contents: Span,
}

/// An op that addresses an image by whole texels, or reads one.
pub(super) struct ImageAccess {
    pub handle: Cell,
    pub coordinate: Option<Span>,
    pub texel: Option<Span>,
    /// The array element.
    pub layer: Option<Cell>,
}

/// A `handle` or `heap_handle`.
pub(super) struct HandleAccess {
    pub source: HandleSource,
    pub ty: HandleType,
    pub index: Cell,
}

/// What tracing finds.
#[derive(Default)]
pub(super) struct Trace {
    pub flow: Flow,
    pub buffers: Vec<BufferAccess>,
    pub images: Vec<ImageAccess>,
    pub handles: Vec<HandleAccess>,
    /// Handles whose counters are used, and whether they count down.
    pub counters: Vec<(Cell, bool)>,
    /// Handles whose sizes are asked for.
    pub measured: Vec<Cell>,
    pub spec_constants: Vec<u32>,
    pub globals: FxHashMap<GlobalId, Span>,
    pub payload: Option<(Type, Span)>,
    /// The values that depend on which group a thread is in.
    pub group_ids: Vec<Span>,
    /// Comparisons: the two sides, and whether they are of floats, and for equality.
    pub comparisons: Vec<(Cell, Cell, Op)>,
    pub uses_waves: bool,
    pub uses_comparison: bool,
    pub uses_gradients: bool,
}

pub(super) struct Tracer<'m> {
    pub module: &'m Module,
    pub trace: Trace,
    pub control: Control,
    function: &'m Function,
    values: SecondaryMap<Value, Option<Span>>,
    returned: Vec<Span>,
    callees: FxHashMap<FuncId, Callee>,
    resources: FxHashMap<HandleSource, Span>,
    /// Accesses with one handle, layout and constant offset share their contents.
    pub contents: FxHashMap<(Cell, Layout, (u32, u32)), Span>,
    pub shapes: Shapes<'m>,
}

struct Callee {
    params: Vec<Span>,
    results: Vec<Span>,
    needs: Uses,
}

/// Counts the cells of types.
pub(super) struct Shapes<'m> {
    module: &'m Module,
    /// For each struct, the first cell of each member, then the total.
    structs: FxHashMap<Type, Vec<u32>>,
}

impl<'m> Shapes<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, structs: FxHashMap::default() }
    }

    pub fn cells(&mut self, ty: Type) -> u32 {
        let ty = self.pointee(ty);
        match self.module.types.as_aggregate(ty) {
            Some(Aggregate::Array(element, _)) => self.cells(*element),
            Some(Aggregate::Struct(members)) => self.first_cell(ty, members.len()).clamp(1, MAX_CELLS),
            None if ty.width() > MAX_COMPONENT_CELLS => 1,
            None => ty.width().into(),
        }
    }

    /// The cells of one member of a composite, or of any element of an array.
    pub fn member(&mut self, span: Span, ty: Type, index: Option<u64>) -> Span {
        let ty = self.pointee(ty);
        match (self.module.types.as_aggregate(ty), index) {
            (Some(Aggregate::Struct(members)), Some(index)) if index < members.len() as u64 => {
                span.part(self.first_cell(ty, index as usize), self.cells(members[index as usize]))
            }
            (None, Some(index)) => span.part(index as u32, 1),
            _ => span,
        }
    }

    fn first_cell(&mut self, ty: Type, member: usize) -> u32 {
        if let (false, Some(Aggregate::Struct(members))) =
            (self.structs.contains_key(&ty), self.module.types.as_aggregate(ty))
        {
            let mut starts = vec![0u32];
            for (index, &member) in members.iter().enumerate() {
                starts.push(starts[index].saturating_add(self.cells(member)));
            }
            self.structs.insert(ty, starts);
        }
        self.structs[&ty][member]
    }

    pub fn pointee(&self, ty: Type) -> Type {
        self.module.types.as_pointer(ty).map_or(ty, |pointer| pointer.pointee)
    }
}

/// Traces a module and settles the demands on its inputs.
pub(super) fn trace(module: &Module, say: Say) -> Trace {
    let mut tracer = Tracer {
        module,
        trace: Trace::default(),
        control: Control::default(),
        function: &module.functions[module.entry.function],
        values: SecondaryMap::new(),
        returned: Vec::new(),
        callees: FxHashMap::default(),
        resources: FxHashMap::default(),
        contents: FxHashMap::default(),
        shapes: Shapes::new(module),
    };
    module.reachable_functions().into_iter().for_each(|id| tracer.trace_function(id));
    let mut trace = tracer.trace;
    if say == Say::Limits {
        trace.find_sizes(module);
    }
    trace.settle_comparisons();
    if say == Say::Suggests {
        trace.flow.drop_limits();
    }
    trace
}

impl Trace {
    /// Finds the numbers that a thread's position is measured against.
    fn find_sizes(&mut self, module: &Module) {
        let is_position = |id| {
            module.entry.stage == Stage::Pixel
                && module.globals[id].interface.as_ref().is_some_and(|it| it.is(SystemValue::Position))
        };
        let pixels = self.globals.iter().filter(|(id, _)| is_position(**id)).map(|(_, span)| span);
        self.flow.ask_sizes(self.group_ids.iter().chain(pixels).flat_map(|span| [(span.at(0), 0), (span.at(1), 1)]));
    }

    /// Done last, since only then is it known which variables hold constants.
    fn settle_comparisons(&mut self) {
        let flow = &mut self.flow;
        let sides = || self.comparisons.iter().flat_map(|&(a, b, op)| [(a, b, op), (b, a, op)]);
        for (side, other, op) in sides() {
            let Some(c) = flow.constant(other) else { continue };
            let step = (c.abs() / 8.0).log2().floor().exp2().max(1.0 / 16.0);
            let notable: &[f64] = match op {
                Op::IEq | Op::INe | Op::FEq | Op::FNe | Op::FOrderedNe => &[c],
                // A tie between floats is left undecided by their error bounds.
                Op::FLt | Op::FLe => &[c - step, c + step],
                _ => &[c, c - 1.0, c + 1.0],
            };
            flow.ask(side, &Demand::notable(notable.iter().copied()));
        }
        flow.propagate();
        // The limit of a loop must not take its counter past the end of what it indexes.
        for (side, other, _) in sides() {
            let Demand { uses, range, .. } = *flow.demand(flow.unconverted(other));
            if uses.contains(Uses::BOUNDS_LOOP) && range.high.is_finite() {
                flow.ask(side, &Range::new(0.0, range.high.max(1.0)).into());
            }
        }
        flow.propagate();
    }
}

impl<'m> Tracer<'m> {
    fn trace_function(&mut self, id: FuncId) {
        let function = &self.module.functions[id];
        self.function = function;
        self.values.clear();
        self.returned = function.result_types.iter().map(|&ty| self.fresh(ty)).collect();
        let params = function.params().iter().map(|&param| self.span(param)).collect();
        self.region(function.body);
        let needs = std::mem::take(&mut self.control).needs;
        self.callees.insert(id, Callee { params, results: std::mem::take(&mut self.returned), needs });
    }

    pub fn function(&self) -> &'m Function {
        self.function
    }

    pub fn fresh(&mut self, ty: Type) -> Span {
        self.trace.flow.fresh(self.shapes.cells(ty))
    }

    /// The cells of a value, made on first use unless [`Self::define`] gave it those of another.
    pub fn span(&mut self, value: Value) -> Span {
        if let Some(span) = self.values[value] {
            return span;
        }
        let ty = self.function.ty(value);
        let span = match (self.function.def(value), ty.scalar()) {
            (Def::Const(constant), Some(scalar)) if *constant != Constant::Undef => {
                let number = |index: u32| number(scalar, constant.leaf(index as usize).unwrap_or(0));
                self.trace.flow.span(self.shapes.cells(ty), |flow, at| flow.add(Rule::Constant(number(at)), []))
            }
            (&Def::Global(id), _) => {
                let known = self.trace.globals.get(&id).copied();
                let span = known.unwrap_or_else(|| self.fresh(ty));
                self.trace.globals.insert(id, span);
                span
            }
            _ => self.fresh(ty),
        };
        self.define(value, span);
        span
    }

    pub fn define(&mut self, value: Value, span: Span) {
        self.values[value] = Some(span);
    }

    pub fn ask(&mut self, value: Value, demand: impl Into<Demand>) {
        let span = self.span(value);
        self.trace.flow.ask_all(span, demand.into().with(Uses::READ));
    }

    /// Lets `from` flow into `into`, and back if it is a pointer.
    fn pass(&mut self, into: Span, from: Value) {
        let span = self.span(from);
        self.trace.flow.feed(into, span);
        if matches!(self.function.ty(from), Type::Pointer(_)) {
            self.trace.flow.feed(span, into);
        }
    }

    fn pass_all(&mut self, into: &[Value], from: &[Value]) {
        for (&into, &from) in into.iter().zip(from) {
            let into = self.span(into);
            self.pass(into, from);
        }
    }

    fn region(&mut self, region: Region) {
        for &inst in &self.function[region].insts {
            let data = &self.function[inst];
            if !self.control_flow(inst, data) && !self.data_movement(data) && !self.resource_op(data) {
                self.computation(data);
            }
        }
    }

    fn control_flow(&mut self, inst: Inst, data: &'m InstData) -> bool {
        let function = self.function;
        match (data.op, data.label()) {
            (Op::Scope | Op::If | Op::Switch | Op::Loop, _) => self.construct(inst, data),
            (Op::Exit, Some(label)) => self.pass_all(&function[label].results, &data.args),
            (Op::Repeat, Some(label)) => self.pass_all(&function[function[label].regions[0]].params, &data.args),
            (Op::Return, _) => self.returned.clone().into_iter().zip(&data.args).for_each(|(to, &v)| self.pass(to, v)),
            (Op::Call, _) => self.call(data),
            (Op::Kill | Op::IgnoreHit | Op::AcceptHit, _) => {}
            _ => return false,
        }
        if matches!(data.op, Op::Exit | Op::Repeat | Op::Return | Op::Kill | Op::IgnoreHit | Op::AcceptHit) {
            self.control.escape(data.label());
        }
        true
    }

    fn construct(&mut self, inst: Inst, data: &'m InstData) {
        let condition = matches!(data.op, Op::If | Op::Switch).then(|| self.span(data.args[0]).first);
        if let Imm::Cases(cases) = &data.imm {
            let scalar = self.function.ty(data.args[0]).scalar().unwrap_or(Scalar::I32);
            self.ask(data.args[0], Demand::notable(cases.iter().map(|&(bits, _)| number(scalar, bits))));
        }
        if data.op == Op::Loop {
            self.pass_all(&self.function[data.regions[0]].params, &data.args);
        }
        self.control.enter(inst, condition);
        data.regions.iter().for_each(|&region| self.region(region));
        self.control.leave(&mut self.trace.flow, data.op == Op::Loop);
    }

    fn call(&mut self, data: &InstData) {
        let Some(callee) = data.callee().and_then(|id| self.callees.get(&id)) else { return };
        let (params, results) = (callee.params.clone(), callee.results.clone());
        self.control.need(&mut self.trace.flow, callee.needs);
        params.into_iter().zip(&data.args).for_each(|(param, &arg)| self.pass(param, arg));
        data.results.iter().zip(results).for_each(|(&result, span)| self.define(result, span));
    }

    /// The ops that only move numbers about.
    fn data_movement(&mut self, data: &InstData) -> bool {
        let (args, ty) = (&data.args[..], |value| self.function.ty(value));
        match data.op {
            Op::Var => {}
            Op::Load | Op::Copy | Op::PointerCast | Op::SpecConstant => {
                self.trace.spec_constants.extend(data.index().filter(|_| data.op == Op::SpecConstant));
                let span = self.span(args[0]);
                self.define(data.results[0], span);
            }
            Op::Store | Op::CopyMemory => {
                let (to, from) = (self.span(args[0]), self.span(args[1]));
                self.trace.flow.ask_all(from, Uses::READ);
                let space = self.module.types.as_pointer(self.function.ty(args[0])).map(|pointer| pointer.space);
                if space != Some(wavecheck_ir::Space::Buffer) {
                    self.trace.flow.feed(to, from);
                }
            }
            Op::Access | Op::Extract | Op::ExtractDynamic => {
                let index = data.index().map(u64::from).or_else(|| self.function.as_bits(args[1]));
                let (whole, span) = (ty(args[0]), self.span(args[0]));
                if index.is_none() {
                    self.ask_index(args[1], whole);
                }
                let member = self.shapes.member(span, whole, index);
                self.define(data.results[0], member);
            }
            Op::Insert | Op::InsertDynamic => self.insert(data),
            Op::Construct => self.construct_value(data),
            Op::Shuffle => self.shuffle(data),
            Op::Select => {
                self.ask(args[0], Uses::DECIDES);
                args[1..].iter().for_each(|&arm| self.pass_all(&data.results, &[arm]));
            }
            _ => return false,
        }
        true
    }

    fn ask_index(&mut self, index: Value, whole: Type) {
        let count = self.module.types.member_count(self.shapes.pointee(whole)).filter(|&count| count > 0);
        let shared = self.module.types.as_pointer(whole).is_some_and(|p| p.space == wavecheck_ir::Space::Shared);
        let uses = if shared { Uses::PLACES_WRITE } else { Uses::empty() };
        self.ask(index, Demand::from(count.map_or(Range::NOT_NEGATIVE, Range::below)).with(uses));
    }

    fn insert(&mut self, data: &InstData) {
        let whole = self.function.ty(data.args[0]);
        let (result, old) = (self.span(data.results[0]), self.span(data.args[0]));
        let member = self.shapes.member(result, whole, data.index().map(u64::from));
        self.pass(member, data.args[1]);
        for index in (0..result.len).filter(|&i| member == result || !member.cells().contains(&result.at(i))) {
            self.trace.flow.feed(result.part(index, 1), old.part(index, 1));
        }
        if let Some(&index) = data.args.get(2) {
            self.ask_index(index, whole);
        }
    }

    fn construct_value(&mut self, data: &InstData) {
        let (whole, result) = (self.function.ty(data.results[0]), self.span(data.results[0]));
        let mut component = 0;
        for (index, &arg) in (0..).zip(&data.args) {
            let width = self.function.ty(arg).width().into();
            let member = if whole.is_vector() {
                result.part(component, width)
            } else {
                self.shapes.member(result, whole, Some(index))
            };
            self.pass(member, arg);
            component += width;
        }
    }

    fn shuffle(&mut self, data: &InstData) {
        let Imm::Components(components) = &data.imm else { return };
        let first_width = self.function.ty(data.args[0]).width();
        let [result, first, second] = [data.results[0], data.args[0], data.args[1]].map(|value| self.span(value));
        for (index, &component) in (0..).zip(components.iter()) {
            let from = match component.checked_sub(first_width) {
                None => first.part(component.into(), 1),
                Some(component) => second.part(component.into(), 1),
            };
            self.trace.flow.feed(result.part(index, 1), from);
        }
    }

    /// The one cell of a handle from `source`.
    pub fn handle(&mut self, source: HandleSource) -> Span {
        let flow = &mut self.trace.flow;
        *self.resources.entry(source).or_insert_with(|| Span { first: flow.add(Rule::Handle(source), []), len: 1 })
    }

    fn computation(&mut self, data: &InstData) {
        let args: smallvec::SmallVec<[Span; 4]> = data.args.iter().map(|&arg| self.span(arg)).collect();
        self.operand_demands(data);
        if data.marks.contains(Marks::RELAXED) {
            args.iter().for_each(|&arg| self.trace.flow.ask_all(arg, Range::new(-128.0, 128.0)));
        }
        let by_component = matches!(data.op.info().signature, Signature::Map(..) | Signature::MapWith(..));
        for &result in &data.results {
            let len = self.shapes.cells(self.function.ty(result));
            let span = self.trace.flow.span(len, |flow, index| match thread_index_limit(self.module, data.op, index) {
                Some(last) => flow.add(Rule::UpTo(last), []),
                None if matches!(data.op, Op::WaveReadFirst | Op::WaveReadLane | Op::QuadSwap | Op::QuadReadLane) => {
                    flow.add(Rule::Merge, [args[0].at(index)])
                }
                None if by_component => flow.add(Rule::Apply(data.op), args.iter().map(|arg| arg.at(index))),
                None => flow.add(Rule::Apply(data.op), args.iter().flat_map(|arg| arg.cells())),
            });
            self.define(result, span);
            if matches!(data.op, Op::DispatchThreadId | Op::GroupId) {
                self.trace.group_ids.push(span);
            }
        }
    }
}

/// The most that one component of a thread's or group's index can be.
fn thread_index_limit(module: &Module, op: Op, axis: u32) -> Option<u32> {
    let threads = super::needs::block(module);
    let along = threads[axis as usize % 3];
    let count = match op {
        Op::DispatchThreadId => along * MAX_GROUPS,
        Op::GroupThreadId => along,
        Op::GroupId => MAX_GROUPS,
        Op::GroupIndex => threads.iter().product(),
        Op::LaneIndex | Op::WaveIndex => threads.iter().product::<u32>().min(128),
        _ => return None,
    };
    Some(count.saturating_sub(1))
}

fn number(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Bool => bits as f64,
        _ if scalar.is_float() => scalar.float_value(bits),
        _ => scalar.signed(bits) as f64,
    }
}
