//! Builds the one function that `instrument-bindless` calls before each access.

use wavecheck_ir::{
    Access, AtomicOp, Binding, Builder, Coherence, DebugError, DebugRecord, FuncId, Function, HandleType, Imm, Marks,
    Module, Op, Resource, ResourceId, Scalar, Shape, Stage, Type, Value,
};

/// Adds the function and its buffers. It takes `resource, set, binding, index, position, bounds error, line`, where a
/// bounds error of 0 asks for no bounds check, and says whether the access is valid.
pub(super) fn add(module: &mut Module, sets: &[u32]) -> FuncId {
    let mut declare = |name: String, access, binding| {
        let ty = module.types.handle(HandleType::new(Shape::Raw, access));
        (
            module.resources.push(Resource {
                name,
                ty,
                binding,
                count: Some(1),
                coherence: Coherence::Group,
                claims: Default::default(),
            }),
            ty,
        )
    };
    let state = |&set: &u32| declare(format!("descriptor_state{set}"), Access::Read, Binding::DescriptorState { set });
    let states: Vec<Buffer> = sets.iter().map(state).collect();
    let log = declare("debug_log".into(), Access::ReadWrite, Binding::DebugLog);

    let has_helpers = module.entry.stage == Stage::Pixel;
    let id = module.functions.push(Function::new("check_descriptor", &[Type::I32; 7], &[Type::BOOL]));
    module.functions[id].marks = Marks::NOINLINE;
    let b = &mut module.builder(id);
    let [resource, set, binding, index, position, bounds_error, line] = std::array::from_fn(|i| b.func.params()[i]);

    let cases = Imm::Cases(sets.iter().map(|&set| set.into()).zip(0..).collect());
    let lookup = b.construct_inst(Op::Switch, cases, &[set], sets.len(), &[Type::I32; 2]);
    for (arm, &state) in states.iter().enumerate() {
        b.within(lookup, arm, |b| {
            let found = look_up(b, state, resource, index);
            b.exit(lookup, &found);
        });
    }
    let [count, entry] = std::array::from_fn(|i| b.func[lookup].results[i]);
    let error = classify(b, [count, entry], [index, position, bounds_error]);
    let zero = b.i32(0);
    let is_valid = b.op(Op::IEq, &[error, zero]);
    // A helper lane's atomics give it nothing to place a record by.
    let is_silent = if has_helpers { Some(b.op(Op::IsHelper, &[])) } else { None };
    let is_silent = is_silent.map_or(is_valid, |is_helper| b.op(Op::Or, &[is_valid, is_helper]));
    let report = b.if_else(is_silent, &[]);
    b.within(report, 0, |b| b.exit(report, &[]));
    b.within(report, 1, |b| {
        append_record(b, log, [error, set, binding, index, position, line]);
        b.exit(report, &[]);
    });
    b.ret(&[is_valid]);
    id
}

/// A raw buffer, with the type of its handle.
type Buffer = (ResourceId, Type);

/// A pointer to the word at `base + skip`.
fn word(b: &mut Builder, (buffer, ty): Buffer, base: Value, skip: u32) -> Value {
    let [zero, skip, four] = [0, skip, 4].map(|constant| b.i32(constant));
    let handle = b.typed(Op::Handle, Imm::Resource(buffer), &[zero], ty);
    let word = b.op(Op::IAdd, &[base, skip]);
    let offset = b.op(Op::IMul, &[word, four]);
    let layout = b.types.packed(Scalar::I32, 1);
    b.buffer_ptr(handle, zero, offset, layout)
}

/// The number of a resource's descriptors, and the entry of one of them.
fn look_up(b: &mut Builder, state: Buffer, resource: Value, index: Value) -> [Value; 2] {
    let read = |b: &mut Builder, base, skip| {
        let pointer = word(b, state, base, skip);
        b.load(pointer)
    };
    let block = read(b, resource, 0);
    let at = b.op(Op::IAdd, &[block, index]);
    [read(b, block, 0), read(b, at, 1)]
}

/// The code of the first thing wrong with an access, or 0.
fn classify(b: &mut Builder, [count, entry]: [Value; 2], [index, position, bounds_error]: [Value; 3]) -> Value {
    let [zero, one, bad_index, uninitialised] =
        [0, 1, DebugError::BadIndex as u32, DebugError::Uninitialised as u32].map(|constant| b.i32(constant));
    let length = b.op(Op::ISub, &[entry, one]);
    let tests = [(position, length, bounds_error), (zero, entry, uninitialised), (index, count, bad_index)];
    tests.into_iter().fold(zero, |later, (value, limit, error)| {
        let passes = b.op(Op::ULt, &[value, limit]);
        b.op(Op::Select, &[passes, later, error])
    })
}

fn append_record(b: &mut Builder, log: Buffer, fields: [Value; DebugRecord::WORDS]) {
    let [zero, one, size] = [0, 1, DebugRecord::WORDS as u32].map(|constant| b.i32(constant));
    let counter = word(b, log, zero, 0);
    let slot = b.op_with(Op::Atomic, Imm::Atomic(AtomicOp::Add), &[counter, one]);
    let base = b.op(Op::IMul, &[slot, size]);
    // Past the end of the log, the stores are dropped.
    for (field, skip) in fields.into_iter().zip(1..) {
        let pointer = word(b, log, base, skip);
        b.store(pointer, field);
    }
}
