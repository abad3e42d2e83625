//! Lane code, which stands between the IR and WebAssembly: statements on registers of one word for each lane.
//!
//! Masks are ordinary registers, and every statement is harmless in lanes that are not active, whatever they hold.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_ir::{AtomicOp, Op, Scalar};

use crate::interface::{Uniform, words_in};

pub(crate) type Reg = u32;
/// An index into [`Code::variables`].
pub(crate) type VariableId = u32;
pub(crate) type Words = SmallVec<[Word; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Const(u32),
    /// An index into [`Code::uniforms`].
    Uniform(u32),
    /// The address of a variable's first plane. To use it is to keep the whole variable in memory.
    Address(VariableId),
    Reg(Reg),
}

pub(crate) const ZERO: Word = Word::Const(0);
pub(crate) const TRUE: Word = Word::Const(u32::MAX);

/// One SIMD instruction on four 32-bit lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Simd {
    And,
    AndNot,
    Or,
    Xor,
    /// `then, else, condition`.
    Select,
    Add,
    Sub,
    Mul,
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    Eq,
    SLt,
    SLe,
    ULt,
    ULe,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// A NaN gives a NaN; likewise the next.
    FMin,
    FMax,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    FEq,
    FLt,
    FLe,
    FToS,
    FToU,
    SToF,
    UToF,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left,
    Logical,
    Arithmetic,
}

/// A component-wise op of the IR at one type. `frexp` gives its exponent if `to` is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScalarOp {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Copy,
    Simd(Simd),
    Shift {
        shift: Shift,
        is_uniform: bool,
    },
    /// Each lane of a quad reads the lane given for it.
    Swizzle([u8; 4]),
    /// Unsigned, by way of doubles. Dividing by zero gives anything.
    Divide,
    /// Makes a 32-bit denormal a zero of its sign.
    Flush,
    /// Loads from an address in each lane. Memory is shared if other threads can write it.
    Gather {
        bytes: u32,
        is_shared: bool,
        is_uniform: bool,
    },
    Lanewise(ScalarOp),
}

impl Action {
    pub fn results(self) -> u32 {
        if let Self::Lanewise(op) = self { words_in(op.to) } else { 1 }
    }
}

/// A loop over the lanes of the group. Its operands and then its results are consecutive planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    /// `members, value`. Without an op, the first member's value.
    Reduce(Option<Op>, Scalar),
    /// `members, value`: over the members below each lane, starting from these bits if there are none.
    Prefix { op: Op, scalar: Scalar, identity: u64, is_inclusive: bool },
    /// `members, value, ballot`: as an exclusive prefix, among the lanes of the ballot.
    MultiPrefix { op: Op, scalar: Scalar, identity: u64 },
    /// `members, word, lane`.
    ReadLane,
    /// `members, word`, to a ballot.
    Match,
    /// `address, value` and, without an op, the value expected. Lanes whose address is 0 do nothing and get 0.
    Atomic { op: Option<AtomicOp>, scalar: Scalar, in_buffer: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Kernel(Kernel),
    /// An index into the interface's requests.
    Host(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub callee: Callee,
    pub planes: VariableId,
    /// Otherwise it is made only for its results.
    pub has_effect: bool,
}

/// One store to an address in each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Put {
    pub address: Word,
    pub value: Word,
    pub bytes: u32,
}

#[derive(Debug)]
pub(crate) enum Stmt {
    /// Sets the registers from `to` on, in all lanes.
    Compute {
        action: Action,
        to: Reg,
        args: Words,
    },
    Scatter {
        puts: Vec<Put>,
        is_shared: bool,
    },
    /// Zeroes a variable.
    Clear(VariableId),
    Call(Call),
    /// No lane goes on until all have come this far.
    Meet,
    /// If it repeats, runs again while some lane of the mask is set. Otherwise it may be skipped if none is.
    Nested {
        mask: Reg,
        repeats: bool,
        body: Vec<Stmt>,
    },
}

impl Stmt {
    pub fn is_flat(&self) -> bool {
        !matches!(self, Self::Nested { .. })
    }
}

/// Consecutive registers.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub regs: Range<Reg>,
    /// Those that a call sets, at the end.
    pub results: Range<Reg>,
}

bitflags::bitflags! {
    /// What holds of a register that is set in one place.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Facts: u8 {
        /// The same in all lanes of a quad.
        const UNIFORM = 1;
        /// Not a denormal.
        const FLUSHED = 2;
        /// A multiple of four.
        const ALIGNED = 4;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    /// The innermost list of statements, while code is being added.
    pub body: Vec<Stmt>,
    pub variables: Vec<Variable>,
    /// The variables that the host reads.
    pub observed: Vec<VariableId>,
    pub uniforms: Vec<Uniform>,
    uniform_ids: FxHashMap<Uniform, u32>,
    facts: Vec<Facts>,
    /// What each result of [`Code::not`] is the inverse of.
    inverses: FxHashMap<Word, Word>,
    /// The number of statements and operands, for the limit on them.
    pub size: usize,
}

impl Code {
    pub fn reg_count(&self) -> u32 {
        self.facts.len() as u32
    }

    /// Registers that may be set more than once.
    pub fn regs(&mut self, count: u32) -> Range<Reg> {
        let first = self.reg_count();
        self.facts.resize(self.facts.len() + count as usize, Facts::empty());
        self.size += count as usize;
        first..first + count
    }

    pub fn variable(&mut self, words: u32) -> VariableId {
        let regs = self.regs(words);
        self.variables.push(Variable { results: regs.end..regs.end, regs });
        self.variables.len() as VariableId - 1
    }

    pub fn regs_of(&self, variable: VariableId) -> Range<Reg> {
        self.variables[variable as usize].regs.clone()
    }

    pub fn uniform(&mut self, uniform: Uniform) -> Word {
        Word::Uniform(*self.uniform_ids.entry(uniform).or_insert_with(|| {
            self.uniforms.push(uniform);
            self.uniforms.len() as u32 - 1
        }))
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.size += 1;
        self.body.push(stmt);
    }

    /// Starts a nested list of statements, and gives the outer one for [`Code::close`].
    pub fn open(&mut self) -> Vec<Stmt> {
        std::mem::take(&mut self.body)
    }

    pub fn close(&mut self, outer: Vec<Stmt>, mask: Reg, repeats: bool) {
        let body = std::mem::replace(&mut self.body, outer);
        self.push(Stmt::Nested { mask, repeats, body });
    }

    fn has(&self, word: Word, facts: Facts) -> bool {
        let all = match word {
            Word::Const(bits) => {
                let mut all = Facts::UNIFORM;
                all.set(Facts::FLUSHED, !f32::from_bits(bits).is_subnormal());
                all.set(Facts::ALIGNED, bits % 4 == 0);
                all
            }
            Word::Uniform(_) | Word::Address(_) => Facts::UNIFORM,
            Word::Reg(reg) => self.facts[reg as usize],
        };
        all.contains(facts)
    }

    pub fn is_aligned(&self, word: Word) -> bool {
        self.has(word, Facts::ALIGNED)
    }

    fn compute(&mut self, action: Action, args: &[Word]) -> Word {
        let all = |facts| args.iter().all(|&arg| self.has(arg, facts));
        let mut facts = Facts::empty();
        facts.set(Facts::UNIFORM, all(Facts::UNIFORM));
        facts.set(Facts::FLUSHED, matches!(action, Action::Flush | Action::Simd(Simd::SToF | Simd::UToF)));
        let is_aligned = match (action, args) {
            (Action::Simd(Simd::Add | Simd::UMin), _) => all(Facts::ALIGNED),
            (Action::Simd(Simd::Mul), &[_, factor]) => self.is_aligned(factor),
            (Action::Shift { shift: Shift::Left, .. }, &[_, Word::Const(count)]) => count >= 2,
            _ => false,
        };
        facts.set(Facts::ALIGNED, is_aligned);
        let results = self.regs(action.results());
        self.facts[results.start as usize..].fill(facts);
        self.push(Stmt::Compute { action, to: results.start, args: args.into() });
        Word::Reg(results.start)
    }

    /// What a register holds now.
    pub fn read(&mut self, reg: Reg) -> Word {
        self.compute(Action::Copy, &[Word::Reg(reg)])
    }

    /// Sets a register in the lanes of `mask`.
    pub fn write(&mut self, to: Reg, value: Word, mask: Word) {
        let (action, args) = match mask {
            TRUE => (Action::Copy, Words::from_slice(&[value])),
            _ => (Action::Simd(Simd::Select), Words::from_slice(&[value, Word::Reg(to), mask])),
        };
        self.push(Stmt::Compute { action, to, args });
    }

    /// Adds lanes to a mask.
    pub fn include(&mut self, to: Reg, lanes: Word) {
        let args = Words::from_slice(&[Word::Reg(to), lanes]);
        self.push(Stmt::Compute { action: Action::Simd(Simd::Or), to, args });
    }

    pub fn unary(&mut self, simd: Simd, a: Word) -> Word {
        self.compute(Action::Simd(simd), &[a])
    }

    /// Folds just enough that an address with constant indices is a constant, and that full masks cost nothing.
    pub fn binary(&mut self, simd: Simd, a: Word, b: Word) -> Word {
        use Simd::*;
        use Word::Const;
        let truth = |holds: bool| if holds { TRUE } else { ZERO };
        match (simd, a, b) {
            (And, Const(a), Const(b)) => Const(a & b),
            (Add, Const(a), Const(b)) => Const(a.wrapping_add(b)),
            (Sub, Const(a), Const(b)) => Const(a.wrapping_sub(b)),
            (Mul, Const(a), Const(b)) => Const(a.wrapping_mul(b)),
            (UMin, Const(a), Const(b)) => Const(a.min(b)),
            (Eq, Const(a), Const(b)) => truth(a == b),
            (ULt, Const(a), Const(b)) => truth(a < b),
            (SLt, Const(a), Const(b)) => truth((a as i32) < b as i32),
            (And, other, TRUE) | (And, TRUE, other) | (Add | Or, ZERO, other) => other,
            (Add | Sub | Or | AndNot, other, ZERO) => other,
            (Mul, other, Const(factor)) | (Mul, Const(factor), other) if factor.is_power_of_two() => {
                self.shift(Shift::Left, other, Const(factor.ilog2()))
            }
            (And, ..) if let Some(&inverse) = self.inverses.get(&b) => self.binary(AndNot, a, inverse),
            (AndNot, ..) if let Some(&inverse) = self.inverses.get(&b) => self.binary(And, a, inverse),
            _ => self.compute(Action::Simd(simd), &[a, b]),
        }
    }

    pub fn and(&mut self, a: Word, b: Word) -> Word {
        self.binary(Simd::And, a, b)
    }

    pub fn add(&mut self, a: Word, b: Word) -> Word {
        self.binary(Simd::Add, a, b)
    }

    pub fn not(&mut self, a: Word) -> Word {
        let inverse = self.binary(Simd::Xor, a, TRUE);
        self.inverses.insert(inverse, a);
        inverse
    }

    pub fn select(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        match condition {
            TRUE => then,
            ZERO => otherwise,
            _ if let Some(&inverse) = self.inverses.get(&condition) => self.select(inverse, otherwise, then),
            _ => self.compute(Action::Simd(Simd::Select), &[then, otherwise, condition]),
        }
    }

    /// Combines words from left to right.
    pub fn fold(&mut self, simd: Simd, words: impl IntoIterator<Item = Word>) -> Word {
        words.into_iter().reduce(|all, next| self.binary(simd, all, next)).unwrap_or(ZERO)
    }

    /// Whether two values have the same words.
    pub fn equal(&mut self, a: &[Word], b: &[Word]) -> Word {
        let same: Words = a.iter().zip(b).map(|(&a, &b)| self.binary(Simd::Eq, a, b)).collect();
        self.fold(Simd::And, same)
    }

    /// The count must be below 32.
    pub fn shift(&mut self, shift: Shift, value: Word, count: Word) -> Word {
        let is_uniform = self.has(count, Facts::UNIFORM);
        if count == ZERO { value } else { self.compute(Action::Shift { shift, is_uniform }, &[value, count]) }
    }

    pub fn divide(&mut self, dividend: Word, divisor: Word) -> Word {
        self.compute(Action::Divide, &[dividend, divisor])
    }

    pub fn swizzle(&mut self, value: Word, lanes: [u8; 4]) -> Word {
        self.compute(Action::Swizzle(lanes), &[value])
    }

    pub fn flush(&mut self, value: Word) -> Word {
        if self.has(value, Facts::FLUSHED) { value } else { self.compute(Action::Flush, &[value]) }
    }

    /// Lanes that are not `valid` get zero.
    pub fn gather(&mut self, address: Word, valid: Word, bytes: u32, is_shared: bool) -> Word {
        let address = self.and(address, valid);
        let is_uniform = self.has(address, Facts::UNIFORM);
        self.compute(Action::Gather { bytes, is_shared, is_uniform }, &[address])
    }

    pub fn lanewise(&mut self, op: ScalarOp, args: &[Word]) -> Words {
        self.compute(Action::Lanewise(op), args);
        (self.reg_count() - words_in(op.to)..self.reg_count()).map(Word::Reg).collect()
    }

    /// Gives the results.
    pub fn call(&mut self, callee: Callee, operands: &[Word], results: u32, has_effect: bool) -> Words {
        let planes = self.variable(operands.len() as u32 + results);
        let regs = self.regs_of(planes);
        regs.clone().zip(operands).for_each(|(reg, &operand)| self.write(reg, operand, TRUE));
        self.push(Stmt::Call(Call { callee, planes, has_effect }));
        self.variables[planes as usize].results.start -= results;
        (regs.end - results..regs.end).map(Word::Reg).collect()
    }
}
