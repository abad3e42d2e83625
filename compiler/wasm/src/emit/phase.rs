//! Emits a phase: a loop over the quads of the window, with one SIMD vector for each register of each quad.

use rustc_hash::FxHashMap;
use wasm_encoder::{BlockType, InstructionSink, ValType};

use super::{Emitter, Helper, Home, Selects, at};
use crate::code::{Action, Put, Reg, ScalarOp, Shift, Simd, Stmt, VariableId, Word};
use crate::interface::{SCRATCH, WINDOW};

/// The locals that every phase has: the quad's byte offset in a plane, a counter, and two spare vectors.
const QUAD: u32 = 0;
const COUNTER: u32 = 1;
const SPARE: [u32; 2] = [2, 3];

/// The check for fuel at the head of a loop may make a call, so it costs every vector its register. A short loop is
/// therefore unrolled, up to this many statements.
const UNROLLED_LENGTH: usize = 192;
const MAX_COPIES: usize = 6;

/// Each trip of a loop waits for the one before, so a short phase with a loop takes two quads side by side.
pub(super) const MAX_QUADS: u32 = 2;
const SIDE_BY_SIDE_LENGTH: usize = 256;

struct Phase<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    body: Vec<u8>,
    /// Of the registers that have no plane, and of those that the current loop sets.
    locals: FxHashMap<(Reg, u32), u32>,
    /// How many run side by side, and the one that code is being emitted for.
    quads: u32,
    quad: u32,
    next_local: u32,
    in_loop: bool,
}

/// The locals of a function whose phases need at most so many vectors.
pub(super) fn locals(vectors: u32) -> [(u32, ValType); 2] {
    [(1, ValType::I32), (vectors, ValType::V128)]
}

/// Gives the code, and the number of vectors that it needs.
pub(super) fn emit(emitter: &mut Emitter<'_>, stmts: &[Stmt]) -> (Vec<u8>, u32) {
    let quads = quads_side_by_side(stmts, emitter.interface.lanes);
    let (body, locals, next_local) = (Vec::new(), FxHashMap::default(), SPARE[1] + 1);
    let mut phase = Phase { emitter, body, locals, quads, quad: 0, next_local, in_loop: false };
    phase.sink().i32_const(0).i32_load(at(WINDOW)).local_set(QUAD).loop_(BlockType::Empty);
    phase.stmts(stmts);
    phase.sink().local_get(QUAD).i32_const(16 * quads as i32).i32_add().local_tee(QUAD);
    phase.sink().i32_const(0).i32_load(at(WINDOW + 4)).i32_ne().br_if(0).end();
    (phase.body, phase.next_local - SPARE[0])
}

fn quads_side_by_side(stmts: &[Stmt], lanes: u32) -> u32 {
    fn length(stmts: &[Stmt]) -> usize {
        stmts.iter().map(|stmt| if let Stmt::Nested { body, .. } = stmt { length(body) } else { 1 }).sum()
    }
    fn has_loop(stmts: &[Stmt]) -> bool {
        stmts.iter().any(|stmt| matches!(stmt, Stmt::Nested { repeats, body, .. } if *repeats || has_loop(body)))
    }
    let pays = has_loop(stmts) && length(stmts) <= SIDE_BY_SIDE_LENGTH;
    if pays && lanes.is_multiple_of(4 * MAX_QUADS) { MAX_QUADS } else { 1 }
}

fn splat(bits: u32) -> i128 {
    (u128::from(bits) * (u128::MAX / u128::from(u32::MAX))) as i128
}

fn targets(stmts: &[Stmt], regs: &mut Vec<Reg>) {
    for stmt in stmts {
        match stmt {
            Stmt::Compute { action, to, .. } => regs.extend(*to..to + action.results()),
            Stmt::Nested { body, .. } => targets(body, regs),
            _ => {}
        }
    }
}

impl Phase<'_, '_> {
    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.body)
    }

    fn local(&mut self, reg: Reg) -> u32 {
        *self.locals.entry((reg, self.quad)).or_insert_with(|| {
            self.next_local += 1;
            self.next_local - 1
        })
    }

    /// Where a register is now, unless in a local.
    fn plane(&self, reg: Reg) -> Option<u32> {
        let is_kept = self.in_loop && self.locals.contains_key(&(reg, self.quad));
        self.emitter.plane_of(reg).filter(|_| !is_kept).map(|plane| plane + 16 * self.quad)
    }

    fn push(&mut self, word: Word) {
        let bits = match word {
            Word::Const(bits) => bits,
            Word::Address(variable) => self.emitter.address_of(variable),
            Word::Uniform(index) => {
                let address = self.emitter.interface.uniforms[index as usize].1;
                self.sink().i32_const(0).v128_load32_splat(at(address));
                return;
            }
            Word::Reg(reg) => {
                if let Some(plane) = self.plane(reg) {
                    self.sink().local_get(QUAD).v128_load(at(plane));
                } else {
                    let local = self.local(reg);
                    self.sink().local_get(local);
                }
                return;
            }
        };
        self.sink().v128_const(splat(bits));
    }

    /// A local that holds a word, which is `spare` if it has none of its own.
    fn in_local(&mut self, word: Word, spare: u32) -> u32 {
        match word {
            Word::Reg(reg) if self.plane(reg).is_none() => self.local(reg),
            _ => {
                self.push(word);
                self.sink().local_set(spare);
                spare
            }
        }
    }

    /// Sets a register to what `value` pushes.
    fn set(&mut self, to: Reg, value: impl FnOnce(&mut Self)) {
        if let Some(plane) = self.plane(to) {
            self.sink().local_get(QUAD);
            value(self);
            self.sink().v128_store(at(plane));
        } else {
            value(self);
            let local = self.local(to);
            self.sink().local_set(local);
        }
    }

    fn each_quad(&mut self, mut emit: impl FnMut(&mut Self)) {
        for quad in 0..self.quads {
            self.quad = quad;
            emit(self);
        }
    }

    /// Pushes whether any lane of a mask is set.
    fn any(&mut self, mask: Reg) {
        self.each_quad(|this| this.push(Word::Reg(mask)));
        for _ in 1..self.quads {
            self.sink().v128_or();
        }
        self.sink().v128_any_true();
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        for run in stmts.chunk_by(|one, next| one.is_flat() && next.is_flat()) {
            match run[0] {
                Stmt::Nested { mask, repeats: true, ref body } => self.repeat(mask, body),
                Stmt::Nested { mask, ref body, .. } => {
                    self.any(mask);
                    self.sink().if_(BlockType::Empty);
                    self.stmts(body);
                    self.sink().end();
                }
                // One quad after another needs the fewest registers, and the processor overlaps them.
                _ => self.each_quad(|this| run.iter().for_each(|stmt| this.flat(stmt))),
            }
        }
    }

    fn flat(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Compute { action: Action::Lanewise(op), to, ref args } => self.lanewise(op, to, args),
            Stmt::Compute { action, to, ref args } => self.set(to, |this| this.compute(action, args)),
            Stmt::Scatter { ref puts, .. } => puts.iter().for_each(|&put| self.scatter(put)),
            Stmt::Clear(variable) => self.clear(variable),
            Stmt::Nested { .. } | Stmt::Call(_) | Stmt::Meet => unreachable!("it is not flat, or ends a phase"),
        }
    }

    /// While an outermost loop runs, what it sets is kept in locals.
    fn repeat(&mut self, mask: Reg, body: &[Stmt]) {
        let (was_in_loop, mut set, mut kept) = (std::mem::replace(&mut self.in_loop, true), Vec::new(), Vec::new());
        if !was_in_loop {
            targets(body, &mut set);
            set.sort_unstable();
            set.dedup();
        }
        for reg in set {
            if let Home::Plane(plane) = self.emitter.homes[reg as usize] {
                self.each_quad(|this| kept.push(((reg, this.quad), plane + 16 * this.quad, this.local(reg))));
            }
        }
        for &(_, plane, local) in &kept {
            self.sink().local_get(QUAD).v128_load(at(plane)).local_set(local);
        }
        self.sink().block(BlockType::Empty).loop_(BlockType::Empty);
        let (is_flat, length) = (body.iter().all(Stmt::is_flat), body.len().max(1) * self.quads as usize);
        for _ in 0..if is_flat { (UNROLLED_LENGTH / length).clamp(1, MAX_COPIES) } else { 1 } {
            self.stmts(body);
            self.any(mask);
            self.sink().i32_eqz().br_if(1);
        }
        self.sink().br(0).end().end();
        for (key, plane, local) in kept {
            self.sink().local_get(QUAD).local_get(local).v128_store(at(plane));
            self.locals.remove(&key);
        }
        self.in_loop = was_in_loop;
    }

    fn compute(&mut self, action: Action, args: &[Word]) {
        match action {
            Action::Copy => self.push(args[0]),
            Action::Simd(simd) => {
                args.iter().for_each(|&arg| self.push(arg));
                match (simd, self.emitter.selects) {
                    (Simd::Select, Selects::Lanes) => _ = self.sink().i32x4_relaxed_laneselect(),
                    _ => instruction(simd, &mut self.sink()),
                }
            }
            Action::Shift { shift, is_uniform: true } => self.shift(shift, args[0], args[1]),
            Action::Shift { shift, .. } => self.shift_lanes(shift, args[0], args[1]),
            Action::Swizzle(lanes) => {
                let (value, bytes) =
                    (self.in_local(args[0], SPARE[0]), std::array::from_fn(|at| 4 * lanes[at / 4] + at as u8 % 4));
                self.sink().local_get(value).local_get(value).i8x16_shuffle(bytes);
            }
            Action::Divide => self.divide(args[0], args[1]),
            Action::Flush => {
                let (value, mut sink) = (self.in_local(args[0], SPARE[0]), self.sink());
                sink.local_get(value).local_get(value).v128_const(splat(f32::INFINITY.to_bits())).v128_and();
                sink.v128_const(0).i32x4_eq().i32_const(1).i32x4_shr_u().v128_andnot();
            }
            Action::Gather { bytes, is_uniform, .. } => self.gather(args[0], bytes, is_uniform),
            Action::Lanewise(_) => unreachable!("it is a call"),
        }
    }

    fn shift(&mut self, shift: Shift, value: Word, count: Word) {
        self.push(value);
        if let Word::Const(count) = count {
            self.sink().i32_const(count as i32);
        } else {
            self.push(count);
            self.sink().i32x4_extract_lane(0);
        }
        match shift {
            Shift::Left => self.sink().i32x4_shl(),
            Shift::Logical => self.sink().i32x4_shr_u(),
            Shift::Arithmetic => self.sink().i32x4_shr_s(),
        };
    }

    /// WebAssembly shifts all the lanes of a vector by one count.
    fn shift_lanes(&mut self, shift: Shift, value: Word, count: Word) {
        let (value, count) = (self.in_local(value, SPARE[0]), self.in_local(count, SPARE[1]));
        let mut sink = self.sink();
        sink.local_get(value);
        for lane in 0..4 {
            sink.local_get(value).i32x4_extract_lane(lane).local_get(count).i32x4_extract_lane(lane);
            match shift {
                Shift::Left => sink.i32_shl(),
                Shift::Logical => sink.i32_shr_u(),
                Shift::Arithmetic => sink.i32_shr_s(),
            }
            .i32x4_replace_lane(lane);
        }
    }

    fn divide(&mut self, dividend: Word, divisor: Word) {
        const SWAP_HALVES: [u8; 16] = [8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7];
        const LOW_HALVES: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23];
        let operands = [self.in_local(dividend, SPARE[0]), self.in_local(divisor, SPARE[1])];
        let mut sink = self.sink();
        for is_high in [false, true] {
            for operand in operands {
                if is_high {
                    sink.local_get(operand).local_get(operand).i8x16_shuffle(SWAP_HALVES);
                } else {
                    sink.local_get(operand);
                }
                sink.f64x2_convert_low_i32x4_u();
            }
            sink.f64x2_div().i32x4_trunc_sat_f64x2_u_zero();
        }
        sink.i8x16_shuffle(LOW_HALVES);
    }

    fn gather(&mut self, address: Word, bytes: u32, is_uniform: bool) {
        let (address, mut sink) = (self.in_local(address, SPARE[0]), self.sink());
        if is_uniform && bytes == 4 {
            sink.local_get(address).i32x4_extract_lane(0).v128_load32_splat(at(0));
            return;
        }
        for lane in (0..4).rev() {
            sink.local_get(address).i32x4_extract_lane(lane);
        }
        let is_word = bytes == 4;
        if is_word {
            sink.v128_load32_zero(at(0))
        } else {
            sink.v128_const(0)
        };
        for lane in u8::from(is_word)..4 {
            match bytes {
                1 => sink.v128_load8_lane(at(0), 4 * lane),
                2 => sink.v128_load16_lane(at(0), 2 * lane),
                _ => sink.v128_load32_lane(at(0), lane),
            };
        }
    }

    fn scatter(&mut self, Put { address, value, bytes }: Put) {
        let (address, value) = (self.in_local(address, SPARE[0]), self.in_local(value, SPARE[1]));
        let mut sink = self.sink();
        for lane in 0..4 {
            sink.local_get(address).i32x4_extract_lane(lane).local_get(value);
            match bytes {
                1 => sink.v128_store8_lane(at(0), 4 * lane),
                2 => sink.v128_store16_lane(at(0), 2 * lane),
                _ => sink.v128_store32_lane(at(0), lane),
            };
        }
    }

    fn clear(&mut self, variable: VariableId) {
        let (first, stride) =
            (self.emitter.address_of(variable) + 16 * self.quad, self.emitter.interface.plane_stride as i32);
        let size = self.emitter.code.regs_of(variable).len() as i32 * stride;
        let mut sink = self.sink();
        sink.local_get(QUAD).local_set(COUNTER).loop_(BlockType::Empty);
        sink.local_get(COUNTER).v128_const(0).v128_store(at(first));
        sink.local_get(COUNTER)
            .i32_const(stride)
            .i32_add()
            .local_tee(COUNTER)
            .i32_const(size)
            .i32_lt_u()
            .br_if(0)
            .end();
    }

    /// The operands go to scratch memory, and the result takes the place of the first.
    fn lanewise(&mut self, op: ScalarOp, to: Reg, args: &[Word]) {
        for (address, &arg) in (SCRATCH..).step_by(16).zip(args) {
            self.sink().i32_const(0);
            self.push(arg);
            self.sink().v128_store(at(address));
        }
        let helper = self.emitter.helper(Helper::Lanewise(op));
        self.sink().i32_const(SCRATCH as i32).call(helper).drop();
        for (address, reg) in (SCRATCH..).step_by(16).zip(to..to + Action::Lanewise(op).results()) {
            self.set(reg, |this| _ = this.sink().i32_const(0).v128_load(at(address)));
        }
    }
}

fn instruction(simd: Simd, sink: &mut InstructionSink<'_>) {
    match simd {
        Simd::And => sink.v128_and(),
        Simd::AndNot => sink.v128_andnot(),
        Simd::Or => sink.v128_or(),
        Simd::Xor => sink.v128_xor(),
        Simd::Select => sink.v128_bitselect(),
        Simd::Add => sink.i32x4_add(),
        Simd::Sub => sink.i32x4_sub(),
        Simd::Mul => sink.i32x4_mul(),
        Simd::Abs => sink.i32x4_abs(),
        Simd::SMin => sink.i32x4_min_s(),
        Simd::SMax => sink.i32x4_max_s(),
        Simd::UMin => sink.i32x4_min_u(),
        Simd::UMax => sink.i32x4_max_u(),
        Simd::Eq => sink.i32x4_eq(),
        Simd::SLt => sink.i32x4_lt_s(),
        Simd::SLe => sink.i32x4_le_s(),
        Simd::ULt => sink.i32x4_lt_u(),
        Simd::ULe => sink.i32x4_le_u(),
        Simd::FAdd => sink.f32x4_add(),
        Simd::FSub => sink.f32x4_sub(),
        Simd::FMul => sink.f32x4_mul(),
        Simd::FDiv => sink.f32x4_div(),
        Simd::FMin => sink.f32x4_min(),
        Simd::FMax => sink.f32x4_max(),
        Simd::Sqrt => sink.f32x4_sqrt(),
        Simd::Floor => sink.f32x4_floor(),
        Simd::Ceil => sink.f32x4_ceil(),
        Simd::Trunc => sink.f32x4_trunc(),
        Simd::Round => sink.f32x4_nearest(),
        Simd::FEq => sink.f32x4_eq(),
        Simd::FLt => sink.f32x4_lt(),
        Simd::FLe => sink.f32x4_le(),
        Simd::FToS => sink.i32x4_trunc_sat_f32x4_s(),
        Simd::FToU => sink.i32x4_trunc_sat_f32x4_u(),
        Simd::SToF => sink.f32x4_convert_i32x4_s(),
        Simd::UToF => sink.f32x4_convert_i32x4_u(),
    };
}
