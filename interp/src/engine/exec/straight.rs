//! Runs of steps that need only bits: integer arithmetic, selects and copies of values that have no shadow.
//!
//! They have a loop of their own, which keeps its state in registers.

use std::hint::select_unpredictable;

use wavecheck_ir::Op;

use crate::engine::registers::{Chunk, Registers, Slot, lanes_where, windows};
use crate::engine::steps::Step;
use crate::engine::vectors::CHUNK;

/// The bits of a register file.
pub(super) struct Bits<'a> {
    all: &'a mut [Chunk],
    /// In each slot.
    chunks: usize,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub fn of(registers: &'a mut Registers) -> Self {
        Self { all: &mut registers.bits, chunks: registers.chunks }
    }

    #[inline(always)]
    fn ternary(&mut self, to: Slot, [a, b, c]: [Slot; 3], kernel: impl Fn(u32, u32, u32) -> u32) {
        let chunks = self.chunks;
        let [to, a, b, c] = windows(self.all, [to, a, b, c].map(|slot| slot as usize * chunks), chunks);
        for i in 0..chunks {
            let (a, b, c, mut result) = (a[i].get().0, b[i].get().0, c[i].get().0, Chunk::default());
            for lane in 0..CHUNK {
                result.0[lane] = kernel(a[lane], b[lane], c[lane]);
            }
            to[i].set(result);
        }
    }

    #[inline(always)]
    pub fn binary(&mut self, to: Slot, [a, b]: [Slot; 2], kernel: impl Fn(u32, u32) -> u32) {
        self.ternary(
            to,
            [a, b, b],
            #[inline(always)]
            |a, b, _| kernel(a, b),
        );
    }

    /// Whether any of a slot's lanes, active or not, passes `test`.
    #[inline(always)]
    fn any(&self, slot: Slot, test: impl Fn(u32) -> bool + Copy) -> bool {
        let mut passed = 0;
        for chunk in &self.all[slot as usize * self.chunks..][..self.chunks] {
            passed |= lanes_where(&chunk.0, test);
        }
        passed != 0
    }

    /// `base + index * stride`, saturating.
    #[inline(always)]
    fn index(&mut self, to: Slot, operands: [Slot; 2], stride: u32) {
        // Seeing the division, the compiler would test each lane's product for overflow, one by one.
        let greatest = std::hint::black_box(u32::MAX / stride.max(1));
        // Written with `min` and masks, since a saturating sum does not vectorise.
        self.binary(to, operands, |base, index| {
            let offset = index.wrapping_mul(stride) | u32::from(index > greatest).wrapping_neg();
            base.min(!offset).wrapping_add(offset)
        });
    }
}

/// Every `u32` and every quotient of two is exact enough in `f64`, where division vectorises.
#[inline(always)]
fn divide(a: u32, b: u32) -> u32 {
    const WHOLE_NUMBERS: f64 = (1u64 << 52) as f64;
    ((f64::from(a) / f64::from(b)).floor() + WHOLE_NUMBERS).to_bits() as u32
}

/// One row for each op that has a kernel. It may give anything where [`is_exceptional`] holds.
macro_rules! int_kernels {
    ($($op:ident => $kernel:expr,)*) => {
        pub(in crate::engine) fn has_int_kernel(op: Op) -> bool {
            matches!(op, $(Op::$op)|*)
        }

        /// Says whether some lane may be exceptional.
        #[inline(always)]
        fn int_kernel(bits: &mut Bits, op: Op, to: Slot, operands: [Slot; 2]) -> bool {
            match op {
                $(Op::$op => {
                    bits.binary(to, operands, $kernel);
                    let has_exceptions = is_exceptional(Op::$op, 0) || is_exceptional(Op::$op, u32::MAX);
                    has_exceptions && bits.any(operands[1], |second| is_exceptional(Op::$op, second))
                })*
                _ => unreachable!("{op:?} has no kernel"),
            }
        }
    };
}

int_kernels! {
    IAdd => u32::wrapping_add,
    ISub => u32::wrapping_sub,
    IMul => u32::wrapping_mul,
    UDiv => divide,
    URem => |a, b| a.wrapping_sub(divide(a, b).wrapping_mul(b)),
    INeg => |a, _| a.wrapping_neg(),
    IAbs => |a, _| (a as i32).unsigned_abs(),
    SMin => |a, b| (a as i32).min(b as i32) as u32,
    SMax => |a, b| (a as i32).max(b as i32) as u32,
    UMin => u32::min,
    UMax => u32::max,
    And => |a, b| a & b,
    Or => |a, b| a | b,
    Xor => |a, b| a ^ b,
    Shl => u32::wrapping_shl,
    LShr => u32::wrapping_shr,
    AShr => |a, b| (a as i32).wrapping_shr(b) as u32,
    ZExt => |a, _| a,
    IEq => |a, b| (a == b).into(),
    INe => |a, b| (a != b).into(),
    SLt => |a, b| ((a as i32) < b as i32).into(),
    SLe => |a, b| (a as i32 <= b as i32).into(),
    ULt => |a, b| (a < b).into(),
    ULe => |a, b| (a <= b).into(),
}

/// Whether its second operand makes an op undefined.
#[inline(always)]
pub(super) fn is_exceptional(op: Op, second: u32) -> bool {
    match op {
        Op::UDiv | Op::URem => second == 0,
        Op::Shl | Op::LShr | Op::AShr => second >= 32,
        _ => false,
    }
}

/// Runs the first of `steps` for as long as bits are all there is to them, and says how many that was.
///
/// If it stops at an `Int` or an `Index`, that step has its bits already, and lacks only its shadow.
#[inline(always)]
pub(super) fn run<const CHUNKS: usize>(registers: &mut Registers, steps: &[Step]) -> usize {
    let (mut bits, dirty) = (Bits { all: &mut registers.bits, chunks: CHUNKS }, &mut registers.dirty[..]);
    for (done, step) in steps.iter().enumerate() {
        // Tests, since the jump of a `match` is harder to predict.
        let is_finished = if let Step::Int { to, a, b, arith } = *step {
            dirty[to as usize] = false;
            !(int_kernel(&mut bits, arith.op, to, [a, b]) | dirty[a as usize] | dirty[b as usize])
        } else {
            other_step(&mut bits, dirty, step)
        };
        if !is_finished {
            return done;
        }
    }
    steps.len()
}

#[inline(always)]
fn other_step(bits: &mut Bits, dirty: &mut [bool], step: &Step) -> bool {
    match *step {
        Step::Index { to, base, index, stride, len } => {
            bits.index(to, [base, index], stride);
            dirty[to as usize] = false;
            !((len != 0 && bits.any(index, |index| index >= len)) | dirty[base as usize] | dirty[index as usize])
        }
        Step::Select { to, args: [a, b, c] } if !(dirty[a as usize] | dirty[b as usize] | dirty[c as usize]) => {
            bits.ternary(to, [a, b, c], |test, then, otherwise| select_unpredictable(test == 0, otherwise, then));
            dirty[to as usize] = false;
            true
        }
        Step::Copy { to, from, count } if (from..from + count).all(|slot| !dirty[slot as usize]) => {
            for i in 0..count {
                bits.binary(to + i, [from + i; 2], |word, _| word);
                dirty[(to + i) as usize] = false;
            }
            true
        }
        _ => false,
    }
}
