//! Pointers, and the ops that go through them. Whatever is out of range reads zero and is not written.

use rustc_hash::FxHashMap;
use wavecheck_ir::{AtomicOp, Imm, InstData, LayoutData, Op, Scalar, Space, Stage, Type, Value};

use super::{Frame, Lowerer};
use crate::code::{Callee, Kernel, Put, Reg, Simd, Stmt, TRUE, VariableId, Word, Words, ZERO};
use crate::interface::{GROUP_MEMORY, MAX_BUFFER_BYTES, SINK, Varying, words_in};

/// A variable of more words than this is zeroed by a loop.
const SMALL_VARIABLE: usize = 32;

/// A place in a variable or buffer. Outside buffers, each word counts as four bytes.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub start: Word,
    pub len: Word,
    /// Below 2^31, unless an index overran outside a buffer.
    pub offset: Word,
    /// No index on the way here overran.
    pub is_sound: Word,
}

impl Pointer {
    pub const WORDS: u32 = 4;

    pub fn new(start: Word, len: Word) -> Self {
        Self { start, len, offset: ZERO, is_sound: TRUE }
    }

    pub fn words(self) -> [Word; 4] {
        [self.start, self.len, self.offset, self.is_sound]
    }
}

/// A pointer operand with its type.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pointer: Pointer,
    pub ty: wavecheck_ir::Pointer,
}

/// What is known about the variables of a thread.
#[derive(Default)]
pub(super) struct Contents {
    /// What the active lanes hold, where it was noted in this generation.
    known: FxHashMap<Reg, (u32, Word)>,
    generation: u32,
    /// The lanes that were active where each variable was made. No other lane can ever read it.
    owners: FxHashMap<VariableId, Word>,
    /// Without casts, a pointer whose indices are in range lies within its variable.
    pub has_casts: bool,
}

impl Contents {
    pub fn forget(&mut self) {
        self.generation += 1;
    }

    fn get(&self, reg: Reg) -> Option<Word> {
        self.known.get(&reg).filter(|known| known.0 == self.generation).map(|known| known.1)
    }

    fn note(&mut self, reg: Reg, word: Word) {
        self.known.insert(reg, (self.generation, word));
    }
}

impl Lowerer<'_> {
    pub(super) fn is_per_group(&self, space: Space) -> bool {
        matches!(space, Space::Shared | Space::Payload)
            || (space, self.module.entry.stage) == (Space::Output, Stage::Mesh)
    }

    /// Gives its address too.
    pub(super) fn group_variable(&mut self, initial: &[u32]) -> (Pointer, u32) {
        let memory = &mut self.interface.group_memory.1;
        let address = GROUP_MEMORY + 4 * memory.len() as u32;
        memory.extend(initial);
        (Pointer::new(Word::Const(address), Word::Const(4 * initial.len() as u32)), address)
    }

    /// An input is filled by the host.
    pub(super) fn thread_variable(&mut self, initial: &[u32], is_input: bool) -> VariableId {
        let variable = self.code.variable(initial.len() as u32);
        self.contents.owners.insert(variable, self.mask);
        let is_cleared = !is_input && initial.len() > SMALL_VARIABLE && initial.contains(&0);
        if is_cleared {
            self.code.push(Stmt::Clear(variable));
        }
        for (reg, &word) in self.code.regs_of(variable).zip(initial) {
            if !is_input && (word != 0 || !is_cleared) {
                self.code.write(reg, Word::Const(word), TRUE);
            }
        }
        variable
    }

    pub(super) fn pointer_to(&self, variable: VariableId) -> Pointer {
        Pointer::new(Word::Address(variable), Word::Const(4 * self.code.regs_of(variable).len() as u32))
    }

    fn pointer_type(&self, ty: Type) -> wavecheck_ir::Pointer {
        self.module.types.as_pointer(ty).expect("the verifier sees that this operand is a pointer")
    }

    pub(super) fn reference(&mut self, frame: &mut Frame<'_>, value: Value) -> Reference {
        let words = self.words(frame, value);
        let pointer = Pointer { start: words[0], len: words[1], offset: words[2], is_sound: words[3] };
        Reference { pointer, ty: self.pointer_type(frame.function.ty(value)) }
    }

    pub(super) fn memory_op(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let function = frame.function;
        match data.op {
            Op::Var | Op::GetMeshPayload => {
                let pointee = self.pointer_type(function.ty(data.results[0])).pointee;
                let zeros = vec![0; self.word_count(pointee) as usize];
                let pointer = if data.op == Op::Var {
                    let variable = self.thread_variable(&zeros, false);
                    self.pointer_to(variable)
                } else {
                    self.mesh_payload(pointee, &zeros)
                };
                pointer.words().into()
            }
            Op::Access => {
                let (whole, index) = (self.reference(frame, data.args[0]), self.word(frame, data.args[1]));
                self.member(whole, index).words().into()
            }
            Op::Load => {
                let from = self.reference(frame, data.args[0]);
                self.load(from)
            }
            Op::Store => {
                let (to, value) = (self.reference(frame, data.args[0]), self.words(frame, data.args[1]));
                self.store(to, &value);
                Words::new()
            }
            Op::CopyMemory => {
                let [to, from] = [0, 1].map(|position| self.reference(frame, data.args[position]));
                let value = self.load(from);
                self.store(to, &value);
                Words::new()
            }
            Op::Atomic | Op::CompareExchange => {
                let Reference { pointer, ty } = self.reference(frame, data.args[0]);
                let op = if let Imm::Atomic(op) = data.imm { Some(op) } else { None };
                let operands: Vec<Value> = data.args[1..].iter().rev().copied().collect();
                let operands = self.all_words(frame, &operands);
                self.atomic(op, frame.scalar(data.results[0]), pointer, ty.space != Space::Shared, &operands)
            }
            op => unreachable!("{op:?} does not touch memory"),
        }
    }

    fn mesh_payload(&mut self, ty: Type, zeros: &[u32]) -> Pointer {
        self.payload.unwrap_or_else(|| {
            let (pointer, address) = self.group_variable(zeros);
            self.interface.payload = (address, self.scalars(ty));
            *self.payload.insert(pointer)
        })
    }

    fn member(&mut self, Reference { pointer, ty }: Reference, index: Word) -> Pointer {
        let types = &self.module.types;
        let count = types.member_count(ty.pointee).unwrap_or(0);
        let known = if let Word::Const(index) = index { Some(index).filter(|&index| index < count) } else { None };
        let pointer = self.bounded(pointer, index, count);
        match (ty.layout.map(|layout| types.layout_data(layout)), known) {
            (Some(LayoutData::Struct(members)), _) => {
                self.advance(pointer, Word::Const(known.map_or(0, |index| members[index as usize].0)), 1)
            }
            (Some(LayoutData::Array { stride, .. } | LayoutData::Num { stride, .. }), _) => {
                self.advance(pointer, index, *stride)
            }
            (None, _) => {
                let member = self.member_words(ty.pointee, known.unwrap_or(0));
                let step = match known {
                    Some(_) => Word::Const(4 * member.start as u32),
                    None => self.code.binary(Simd::Mul, index, Word::Const(4 * member.len() as u32)),
                };
                Pointer { offset: self.code.add(pointer.offset, step), ..pointer }
            }
        }
    }

    /// Notes whether an index overruns. A count of 0 is no bound.
    pub(super) fn bounded(&mut self, pointer: Pointer, index: Word, count: u32) -> Pointer {
        let is_inside = if count == 0 { TRUE } else { self.code.binary(Simd::ULt, index, Word::Const(count)) };
        Pointer { is_sound: self.code.and(pointer.is_sound, is_inside), ..pointer }
    }

    /// Moves a pointer into a buffer. The offset saturates past the end of any buffer.
    pub(super) fn advance(&mut self, pointer: Pointer, index: Word, stride: u32) -> Pointer {
        if index == ZERO || stride == 0 {
            return pointer;
        }
        let stride = stride.min(MAX_BUFFER_BYTES);
        let index = self.code.binary(Simd::UMin, index, Word::Const(MAX_BUFFER_BYTES.div_ceil(stride)));
        let mut offset = self.code.binary(Simd::Mul, index, Word::Const(stride));
        if pointer.offset != ZERO {
            offset = self.code.add(pointer.offset, offset);
            offset = self.code.binary(Simd::UMin, offset, Word::Const(MAX_BUFFER_BYTES));
        }
        Pointer { offset, ..pointer }
    }

    /// The lanes in which `bytes` from the pointer on lie within its variable or buffer.
    fn fits(&mut self, pointer: Pointer, bytes: u32) -> Word {
        let end = self.code.binary(Simd::Sub, pointer.len, Word::Const(bytes.clamp(1, MAX_BUFFER_BYTES + 1) - 1));
        let fits = self.code.binary(Simd::SLt, pointer.offset, end);
        // A pointer that came through a branch is arbitrary in the lanes that did not.
        if matches!(pointer.start, Word::Reg(_)) { self.code.and(fits, self.mask) } else { fits }
    }

    /// The address of a scalar in a buffer, and those of `among` that may write it.
    fn writable(&mut self, pointer: Pointer, at: u32, scalar: Scalar, among: Word) -> (Word, Word) {
        let (fits, low_bits) = (self.fits(pointer, at.saturating_add(scalar.bytes())), scalar.bytes().min(4) - 1);
        let offset = self.code.add(pointer.offset, Word::Const(at));
        let mut valid = self.code.fold(Simd::And, [among, pointer.is_sound, fits]);
        if !self.code.is_aligned(offset) {
            let excess = self.code.and(offset, Word::Const(low_bits));
            let is_aligned = self.code.binary(Simd::Eq, excess, ZERO);
            valid = self.code.and(valid, is_aligned);
        }
        (self.code.add(pointer.start, offset), valid)
    }

    /// The offset and type of each scalar behind a buffer pointer.
    fn leaves(&self, reference: Reference) -> Option<Vec<(u32, Scalar)>> {
        let mut leaves = Vec::new();
        self.module.types.for_each_offset(reference.ty.layout?, 0, &mut |at, scalar| leaves.push((at, scalar)));
        Some(leaves)
    }

    /// The variable and registers that a pointer is known to lead to.
    fn fixed(&mut self, Reference { pointer, ty }: Reference) -> Option<(VariableId, std::ops::Range<Reg>)> {
        let [Word::Address(variable), _, Word::Const(offset), TRUE] = pointer.words() else { return None };
        let regs = self.code.regs_of(variable);
        let first = regs.start + offset / 4;
        let end = first + self.word_count(ty.pointee);
        (end <= regs.end).then_some((variable, first..end))
    }

    /// Outside buffers: the address of each word, and the lanes for which they exist.
    fn addresses(&mut self, Reference { pointer, ty }: Reference) -> (Words, Word) {
        let count = self.word_count(ty.pointee);
        let is_safe = !self.contents.has_casts && !matches!(pointer.start, Word::Reg(_));
        let fits = if is_safe { TRUE } else { self.fits(pointer, 4 * count) };
        let (mut offset, mut stride) = (pointer.offset, 4);
        if !self.is_per_group(ty.space) {
            stride = self.interface.plane_stride;
            let (plane, lane) =
                (self.code.binary(Simd::Mul, offset, Word::Const(stride / 4)), self.varying(Varying::Offset));
            offset = self.code.add(plane, lane);
        }
        let first = self.code.add(pointer.start, offset);
        let addresses = (0..count).map(|word| self.code.add(first, Word::Const(word.wrapping_mul(stride)))).collect();
        (addresses, self.code.and(pointer.is_sound, fits))
    }

    pub(super) fn load(&mut self, from: Reference) -> Words {
        if let Some((_, regs)) = self.fixed(from) {
            let read = |reg| {
                let word = match self.contents.get(reg) {
                    None if from.ty.space == Space::Input => Word::Reg(reg),
                    known => known.unwrap_or_else(|| self.code.read(reg)),
                };
                self.contents.note(reg, word);
                word
            };
            return regs.map(read).collect();
        }
        let Some(leaves) = self.leaves(from) else {
            let ((addresses, valid), is_shared) = (self.addresses(from), self.is_per_group(from.ty.space));
            return addresses.into_iter().map(|address| self.code.gather(address, valid, 4, is_shared)).collect();
        };
        let (first, mut words) = (self.code.add(from.pointer.start, from.pointer.offset), Words::new());
        for (at, scalar) in leaves {
            let fits = self.fits(from.pointer, at.saturating_add(scalar.bytes()));
            for part in 0..words_in(scalar) {
                let address = self.code.add(first, Word::Const(at.wrapping_add(4 * part)));
                let word = self.code.gather(address, fits, scalar.bytes().min(4), true);
                words.push(if scalar == Scalar::Bool { self.is_nonzero(word) } else { word });
            }
        }
        words
    }

    pub(super) fn store(&mut self, to: Reference, value: &[Word]) {
        if let Some((variable, regs)) = self.fixed(to) {
            let among = if self.contents.owners[&variable] == self.mask { TRUE } else { self.mask };
            for (reg, &word) in regs.zip(value) {
                self.code.write(reg, word, among);
                self.contents.note(reg, word);
            }
            return;
        }
        let is_shared = to.ty.layout.is_some() || self.is_per_group(to.ty.space);
        let among = if is_shared { self.real_lanes() } else { self.mask };
        let (mut puts, mut words) = (Vec::new(), value.iter().copied());
        if let Some(leaves) = self.leaves(to) {
            for (at, scalar) in leaves {
                let (first, valid) = self.writable(to.pointer, at, scalar, among);
                for (part, word) in (0..words_in(scalar)).zip(&mut words) {
                    let address = self.code.add(first, Word::Const(4 * part));
                    let word = if scalar == Scalar::Bool { self.code.and(word, Word::Const(1)) } else { word };
                    puts.push(self.put(address, valid, word, scalar.bytes().min(4)));
                }
            }
        } else {
            let (addresses, valid) = self.addresses(to);
            let valid = self.code.and(valid, among);
            puts.extend(addresses.into_iter().zip(words).map(|(address, word)| self.put(address, valid, word, 4)));
        }
        if !is_shared {
            self.contents.forget();
        }
        // No one statement may be too long for a function.
        puts.chunks(64).for_each(|puts| self.code.push(Stmt::Scatter { puts: puts.into(), is_shared }));
    }

    fn put(&mut self, address: Word, valid: Word, value: Word, bytes: u32) -> Put {
        Put { address: self.code.select(valid, address, Word::Const(SINK)), value, bytes }
    }

    /// `operands` are the value and then, without an op, the value expected. Gives the old value.
    pub(super) fn atomic(
        &mut self,
        op: Option<AtomicOp>,
        scalar: Scalar,
        pointer: Pointer,
        in_buffer: bool,
        operands: &[Word],
    ) -> Words {
        let among = self.real_lanes();
        let (address, valid) = self.writable(pointer, 0, scalar, among);
        let operands = [&[self.code.and(address, valid)], operands].concat();
        let kernel = Kernel::Atomic { op, scalar: Scalar::int(scalar.bits()).unwrap_or(Scalar::I32), in_buffer };
        self.interface.has_buffer_atomics |= in_buffer;
        self.code.call(Callee::Kernel(kernel), &operands, words_in(scalar), true)
    }
}
