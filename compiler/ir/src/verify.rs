//! The verifier: scoping, structure and types. Code that has passed it may index freely.

use std::fmt;

use cranelift_entity::SecondaryMap;

use crate::typing::{map_result, result_types};
use crate::{
    Aggregate, Constant, Def, FuncId, Function, Global, Imm, Inst, InstData, Loc, Module, Op, Origin, Props, Region,
    Space, Type, Types, Value,
};

/// The deepest that constructs may nest.
pub const MAX_NESTING: usize = 2048;
/// The most scalars in one value or variable.
pub const MAX_LEAVES: u64 = 1 << 20;
/// The most threads in a group.
pub const MAX_GROUP_THREADS: u32 = 1024;

/// The first rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct VerifyError {
    /// The rule, and the instruction.
    pub message: String,
    /// The function's name and the text of the instruction at fault, if one is.
    pub place: Option<(String, String)>,
    /// That instruction's place in the source.
    pub loc: Loc,
    /// Its first form.
    pub origin: Origin,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.place.iter().try_for_each(|(function, inst)| write!(f, ", in @{function}: {inst}"))
    }
}

type Check = Result<(), String>;

#[inline]
fn ensure(condition: bool, message: &str) -> Check {
    if condition { Ok(()) } else { Err(message.into()) }
}

/// Checks the whole module, and reports the first thing wrong.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let whole = |message| VerifyError { message, place: None, loc: Loc::default(), origin: Origin::default() };
    declarations(module).map_err(whole)?;
    // The type rules intern the types that they expect.
    let mut types = module.types.clone();
    let mut has_calls = false;
    for (id, function) in module.functions.iter() {
        let mut verifier = Verifier {
            module,
            function,
            types: &mut types,
            visible: vec![false; function.value_bound()],
            defined: Vec::with_capacity(function.value_bound()),
            state: vec![State::Unseen; function.inst_bound()],
            current: None,
            has_calls: false,
        };
        verifier.region(function.body, 0).map_err(|message| {
            let text = verifier.current.map_or_else(String::new, |inst| module.inst_text(id, inst));
            let (loc, origin) =
                verifier.current.map(|inst| (function[inst].loc, function[inst].origin)).unwrap_or_default();
            VerifyError { message, place: Some((function.name.clone(), text)), loc, origin }
        })?;
        has_calls |= verifier.has_calls;
    }
    if has_calls { no_recursion(module).map_err(whole) } else { Ok(()) }
}

fn declarations(module: &Module) -> Check {
    let entry = module.functions.get(module.entry.function).ok_or("the entry function does not exist")?;
    ensure(entry.params().is_empty() && entry.result_types.is_empty(), "the entry has parameters or results")?;
    let threads = module.entry.threads.iter().fold(1u32, |product, &count| product.saturating_mul(count));
    if !(1..=MAX_GROUP_THREADS).contains(&threads) {
        return Err(format!("a group has {threads} threads, and the limit is 1 to {MAX_GROUP_THREADS}"));
    }
    if let Some(sizes) = module.entry.wave_sizes {
        let valid =
            |size: u32| size.is_power_of_two() && (4..=128).contains(&size) && (sizes.min..=sizes.max).contains(&size);
        let all_valid = [sizes.min, sizes.max].into_iter().chain(sizes.preferred).all(valid);
        ensure(all_valid, "a wave size must be a power of two from 4 to 128, within the entry's range")?;
    }
    for resource in module.resources.values() {
        module.types.as_handle(resource.ty).ok_or_else(|| format!("resource {} is not a handle", resource.name))?;
    }
    module.globals.values().try_for_each(|global| {
        global_declaration(&module.types, global).map_err(|message| format!("global {}: {message}", global.name))
    })
}

fn global_declaration(types: &Types, global: &Global) -> Check {
    let is_interface = matches!(global.space, Space::Input | Space::Output);
    ensure(is_interface || matches!(global.space, Space::Private | Space::Shared), "no global lives in that space")?;
    ensure(global.interface.is_some() == is_interface, "exactly inputs and outputs have a semantic")?;
    ensure(types.as_pointer(global.ty).is_none(), "a variable cannot hold a pointer")?;
    if let Some(interface) = &global.interface {
        let element =
            |ty| if let Some(Aggregate::Array(element, _)) = types.as_aggregate(ty) { Some(*element) } else { None };
        let each = if interface.rate.is_arrayed() { element(global.ty) } else { Some(global.ty) };
        let row = each.map(|each| element(each).unwrap_or(each));
        ensure(matches!(row, Some(Type::Num(_, 1..=4))), "not the type of a signature element")?;
    }
    constant(types, global.ty, &global.initial)
}

#[inline]
fn size(types: &Types, ty: Type) -> Check {
    if matches!(ty, Type::Num(_, 1..=Type::MAX_WIDTH)) { Ok(()) } else { stored_size(types, ty) }
}

fn stored_size(types: &Types, ty: Type) -> Check {
    ensure((1..=Type::MAX_WIDTH).contains(&ty.width()), "a vector has 1 to 1024 components")?;
    let stored = types.as_pointer(ty).map_or(Some(ty), |pointer| pointer.layout.is_none().then_some(pointer.pointee));
    if stored.is_some_and(|ty| types.leaf_count(ty) > MAX_LEAVES) {
        return Err(format!("a value or variable has more than the limit of {MAX_LEAVES} scalars"));
    }
    Ok(())
}

fn constant(types: &Types, ty: Type, constant: &Constant) -> Check {
    size(types, ty)?;
    if let Constant::Leaves(leaves) = constant {
        ensure(leaves.len() as u64 == types.leaf_count(ty), "a constant has the wrong number of scalars")?;
    }
    let (mut index, mut fits) = (0, true);
    if *constant != Constant::Undef {
        types.for_each_leaf(ty, &mut |leaf| {
            fits &= leaf.scalar().zip(constant.leaf(index)).is_some_and(|(scalar, bits)| bits <= scalar.mask());
            index += 1;
        });
    }
    ensure(fits, "a constant does not fit its type")
}

fn no_recursion(module: &Module) -> Check {
    let mut finished = SecondaryMap::<FuncId, bool>::new();
    for id in module.reachable_functions() {
        let function = &module.functions[id];
        let mut ordered = true;
        function
            .walk(function.body, &mut |inst| ordered &= function[inst].callee().is_none_or(|callee| finished[callee]));
        if !ordered {
            return Err(format!("@{} is recursive", function.name));
        }
        finished[id] = true;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// A construct around the current instruction.
    Open,
    Done,
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    types: &'a mut Types,
    visible: Vec<bool>,
    /// The results and parameters that are visible, outermost first.
    defined: Vec<Value>,

    state: Vec<State>,
    current: Option<Inst>,
    has_calls: bool,
}

impl Verifier<'_> {
    fn region(&mut self, region: Region, depth: usize) -> Check {
        if depth > MAX_NESTING {
            return Err(format!("constructs nest deeper than the limit of {MAX_NESTING}"));
        }
        let function = self.function;
        let data = &function[region];
        ensure(function.terminator(region).is_some(), "a region does not end in a terminator")?;
        self.define(&data.params, |index| Def::Param(region, index))?;
        let outer = self.defined.len() - data.params.len();
        for (position, &inst) in data.insts.iter().enumerate() {
            let (state, inst_data) = (&mut self.state[inst.as_u32() as usize], &function[inst]);
            self.current = Some(inst);
            ensure(std::mem::replace(state, State::Done) == State::Unseen, "an instruction is listed twice")?;
            let is_last = position + 1 == data.insts.len();
            ensure(is_last || !inst_data.op.has(Props::TERMINATOR), "a terminator is not last in its region")?;
            self.inst(inst_data)?;
            if !inst_data.regions.is_empty() {
                self.state[inst.as_u32() as usize] = State::Open;
                inst_data.regions.iter().try_for_each(|&nested| self.region(nested, depth + 1))?;
                self.state[inst.as_u32() as usize] = State::Done;
                self.current = Some(inst);
            }
            self.define(&inst_data.results, |index| Def::Result(inst, index))?;
        }
        for value in self.defined.drain(outer..) {
            self.visible[value.as_u32() as usize] = false;
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, values: &[Value], def: impl Fn(u32) -> Def) -> Check {
        for (&value, index) in values.iter().zip(0..) {
            ensure(*self.function.def(value) == def(index), "a value's record names another definition")?;
            size(self.types, self.function.ty(value))?;
            self.visible[value.as_u32() as usize] = true;
            self.defined.push(value);
        }
        Ok(())
    }

    #[inline]
    fn operand(&mut self, value: Value) -> Check {
        if self.visible.get(value.as_u32() as usize) == Some(&true) { Ok(()) } else { self.first_use(value) }
    }

    #[inline(never)]
    fn first_use(&mut self, value: Value) -> Check {
        let index = value.as_u32() as usize;
        ensure(index < self.visible.len(), "an operand belongs to another function")?;
        let ty = self.function.ty(value);
        match self.function.def(value) {
            Def::Const(value) => constant(self.types, ty, value)?,
            Def::Global(id) => {
                let global = self.module.globals.get(*id).ok_or("a global does not exist")?;
                ensure(ty == self.types.pointer(global.space, global.ty), "a global's address has the wrong type")?;
            }
            Def::Result(..) | Def::Param(..) => return Err(format!("{value} is not visible here")),
        }
        self.visible[index] = true;
        Ok(())
    }

    fn types_of<'v>(&'v self, values: &'v [Value]) -> impl Iterator<Item = Type> + 'v {
        values.iter().map(|&value| self.function.ty(value))
    }

    fn inst(&mut self, data: &InstData) -> Check {
        data.args.iter().try_for_each(|&arg| self.operand(arg))?;
        ensure(data.imm.is(data.op.info().imm), "the op takes another kind of immediate")?;
        if data.op.has(Props::CONSTRUCT) {
            return self.construct(data);
        }
        ensure(data.regions.is_empty(), "only a construct has regions")?;
        ensure(data.results.is_empty() || !data.op.has(Props::TERMINATOR), "a terminator has results")?;
        match data.imm {
            Imm::Label(label) => self.branch(data, label),
            Imm::Function(callee) => {
                self.has_calls = true;
                let callee = self.module.functions.get(callee).ok_or("the callee does not exist")?;
                let params = callee.params().iter().map(|&param| callee.ty(param));
                ensure(self.types_of(&data.args).eq(params), "the arguments do not match the callee's parameters")?;
                let results = callee.result_types.iter().copied();
                ensure(self.types_of(&data.results).eq(results), "the results do not match the callee's")
            }
            Imm::Opaque(_) => Ok(()),
            _ if data.op == Op::Return => {
                let results = self.function.result_types.iter().copied();
                ensure(self.types_of(&data.args).eq(results), "the operands do not match the function's results")
            }
            _ => self.plain(data),
        }
    }

    fn plain(&mut self, data: &InstData) -> Check {
        let chosen = self.types_of(&data.results).next();
        if data.results.len() == 1 && chosen.is_some() && map_result(self.function, data, chosen) == chosen {
            return Ok(());
        }
        let expected = result_types(self.types, self.function, data, chosen).ok_or("the types do not fit the op")?;
        ensure(self.types_of(&data.results).eq(expected), "a result has the wrong type")?;
        match (data.op, &data.imm) {
            (_, Imm::Resource(id)) => {
                let resource = self.module.resources.get(*id).ok_or("the resource does not exist")?;
                ensure(chosen == Some(resource.ty), "the handle's type is not the resource's")
            }
            (Op::Var, _) => {
                let held = chosen.and_then(|ty| self.types.as_pointer(ty)).map(|pointer| pointer.pointee);
                ensure(!matches!(held, Some(Type::Pointer(_))), "a variable cannot hold a pointer")
            }
            (Op::CopyMemory, _) => {
                let copied = self.types_of(&data.args).find_map(|ty| self.types.as_pointer(ty));
                copied.map_or(Ok(()), |pointer| size(self.types, pointer.pointee))
            }
            _ => Ok(()),
        }
    }

    fn branch(&self, data: &InstData, label: Inst) -> Check {
        ensure(
            self.state.get(label.as_u32() as usize) == Some(&State::Open),
            "the label is not of an enclosing construct",
        )?;
        let target = &self.function[label];
        ensure(data.op == Op::Exit || target.op == Op::Loop, "only a loop can be repeated")?;
        let expected = if data.op == Op::Exit { &target.results } else { &target.args };
        ensure(self.types_of(&data.args).eq(self.types_of(expected)), "the operands do not match what the label takes")
    }

    fn construct(&self, data: &InstData) -> Check {
        let params = |region: Region| &self.function[region].params;
        let selector = || self.types_of(&data.args).next().filter(|ty| data.args.len() == 1 && !ty.is_vector());
        let fits = match (data.op, &data.imm, &*data.regions) {
            (Op::Loop, _, &[body]) => self.types_of(&data.args).eq(self.types_of(params(body))),
            _ if data.regions.iter().any(|&region| !params(region).is_empty()) => false,
            (Op::Scope, _, [_]) => data.args.is_empty(),
            (Op::If, _, [_, _]) => selector() == Some(Type::BOOL),
            (Op::Switch, Imm::Cases(cases), [_, ..]) => {
                let scalar =
                    selector().filter(|ty| ty.is_int()).and_then(Type::scalar).ok_or("the selector is no integer")?;
                let mut selectors: Vec<u64> = cases.iter().map(|case| case.0).collect();
                selectors.sort_unstable();
                ensure(selectors.windows(2).all(|pair| pair[0] != pair[1]), "a case is listed twice")?;
                cases.iter().all(|&(bits, region)| bits <= scalar.mask() && (region as usize) < data.regions.len())
            }
            _ => false,
        };
        ensure(fits, "the operands and regions do not fit the construct")
    }
}
