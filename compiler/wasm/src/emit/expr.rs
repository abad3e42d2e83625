//! Scalar WebAssembly, written as Rust expressions.
//!
//! An expression is evaluated wherever it is used, so one that is dear, or that reads what will change, is kept in a
//! variable first.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};

use wasm_encoder::{BlockType, InstructionSink, ValType};

use super::at;

/// The locals and the code of a function.
pub(super) type Finished = (Vec<(u32, ValType)>, Vec<u8>);

/// A function of one `i32` parameter, as it is written.
#[derive(Default)]
pub(super) struct Body {
    locals: RefCell<Vec<(u32, ValType)>>,
    statements: RefCell<Vec<u8>>,
    /// The code of every expression.
    pool: RefCell<Vec<u8>>,
}

/// Code that pushes one value.
#[derive(Clone, Copy)]
pub(super) struct Expr<'b> {
    body: &'b Body,
    span: (usize, usize),
    /// If it is a variable.
    local: Option<u32>,
}

impl Body {
    pub fn finish(self) -> Finished {
        (self.locals.into_inner(), self.statements.into_inner())
    }

    fn expr(&self, operands: &[Expr<'_>], rest: impl FnOnce(&mut InstructionSink<'_>)) -> Expr<'_> {
        let pool = &mut *self.pool.borrow_mut();
        let start = pool.len();
        operands.iter().for_each(|operand| pool.extend_from_within(operand.span.0..operand.span.1));
        rest(&mut InstructionSink::new(pool));
        Expr { body: self, span: (start, pool.len()), local: None }
    }

    fn statement(&self, operands: &[Expr<'_>], rest: impl FnOnce(&mut InstructionSink<'_>)) {
        let (pool, statements) = (self.pool.borrow(), &mut *self.statements.borrow_mut());
        operands.iter().for_each(|operand| statements.extend(&pool[operand.span.0..operand.span.1]));
        rest(&mut InstructionSink::new(statements));
    }

    pub fn parameter(&self) -> Int<'_> {
        Int(self.expr(&[], |sink| _ = sink.local_get(0).i64_extend_i32_u()))
    }

    pub fn int(&self, value: i64) -> Int<'_> {
        Int(self.expr(&[], |sink| _ = sink.i64_const(value)))
    }

    pub fn float(&self, value: f64) -> Float<'_> {
        Float(self.expr(&[], |sink| _ = sink.f64_const(value.into())))
    }

    pub fn call(&self, function: u32, operand: u32) {
        self.statement(&[], |sink| _ = sink.i32_const(operand as i32).call(function).drop());
    }

    /// Returns from the function.
    pub fn give(&self, result: i32) {
        self.statement(&[], |sink| _ = sink.i32_const(result).return_());
    }

    pub fn when(&self, test: Test<'_>, then: impl FnOnce()) {
        self.statement(&[test.0], |sink| _ = sink.if_(BlockType::Empty));
        then();
        self.statement(&[], |sink| _ = sink.end());
    }

    /// Runs `step`, and again while the test that it gives holds.
    pub fn repeat<'b>(&'b self, step: impl FnOnce() -> Test<'b>) {
        self.statement(&[], |sink| _ = sink.loop_(BlockType::Empty));
        let again = step();
        self.statement(&[again.0], |sink| _ = sink.br_if(0).end());
    }

    /// Counts from `start` up to `end`, which must be greater.
    pub fn count<'b>(
        &'b self,
        start: Int<'b>,
        end: Int<'b>,
        by: impl Operand<'b, Int<'b>>,
        step: impl FnOnce(Int<'b>),
    ) {
        let counter = start.keep();
        self.repeat(|| {
            step(counter);
            counter.set(counter + by);
            counter.below(end)
        });
    }
}

/// An expression, or a Rust number that stands for one.
pub(super) trait Operand<'b, T> {
    fn expr(self, body: &'b Body) -> Expr<'b>;
}

impl<'b> Operand<'b, Int<'b>> for i64 {
    fn expr(self, body: &'b Body) -> Expr<'b> {
        body.int(self).0
    }
}

impl<'b> Operand<'b, Float<'b>> for f64 {
    fn expr(self, body: &'b Body) -> Expr<'b> {
        body.float(self).0
    }
}

/// A type of expression, with its operators, its methods of one operand, and those of two.
macro_rules! expression {
    ($(#[$doc:meta])* $name:ident {
        $($trait:ident::$operator:ident = $code:ident,)*;
        $($unary:ident -> $result:ident = $($codes:ident).+,)*;
        $($binary:ident -> $outcome:ident = $last:ident,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) struct $name<'b>(Expr<'b>);

        impl<'b> Operand<'b, $name<'b>> for $name<'b> {
            fn expr(self, _: &'b Body) -> Expr<'b> {
                self.0
            }
        }

        $(impl<'b, T: Operand<'b, Self>> $trait<T> for $name<'b> {
            type Output = Self;
            fn $operator(self, other: T) -> Self {
                Self(self.0.body.expr(&[self.0, other.expr(self.0.body)], |sink| _ = sink.$code()))
            }
        })*

        impl<'b> $name<'b> {
            $(pub fn $unary(self) -> $result<'b> {
                $result(self.0.body.expr(&[self.0], |sink| _ = sink$(.$codes())+))
            })*

            $(pub fn $binary(self, other: impl Operand<'b, Self>) -> $outcome<'b> {
                $outcome(self.0.body.expr(&[self.0, other.expr(self.0.body)], |sink| _ = sink.$last()))
            })*
        }
    };
}

expression! {
    /// An `i64`. `>>` is logical, and dividing by zero traps.
    Int {
        Add::add = i64_add, Sub::sub = i64_sub, Mul::mul = i64_mul, Shl::shl = i64_shl, Shr::shr = i64_shr_u,
        BitAnd::bitand = i64_and, BitOr::bitor = i64_or, BitXor::bitxor = i64_xor,
        ;
        is_zero -> Test = i64_eqz,
        count_ones -> Int = i64_popcnt,
        leading_zeros -> Int = i64_clz,
        as_double -> Float = f64_reinterpret_i64,
        as_single -> Float = i32_wrap_i64.f32_reinterpret_i32.f64_promote_f32,
        signed_to_double -> Float = f64_convert_i64_s,
        unsigned_to_double -> Float = f64_convert_i64_u,
        signed_to_single -> Float = f32_convert_i64_s.f64_promote_f32,
        unsigned_to_single -> Float = f32_convert_i64_u.f64_promote_f32,
        ;
        shr_signed -> Int = i64_shr_s,
        div_signed -> Int = i64_div_s,
        div_unsigned -> Int = i64_div_u,
        rem_signed -> Int = i64_rem_s,
        rem_unsigned -> Int = i64_rem_u,
        equals -> Test = i64_eq,
        differs -> Test = i64_ne,
        below -> Test = i64_lt_u,
        less -> Test = i64_lt_s,
    }
}

expression! {
    /// An `f64`. Conversions to integers saturate.
    Float {
        Add::add = f64_add, Sub::sub = f64_sub, Mul::mul = f64_mul, Div::div = f64_div,
        ;
        abs -> Float = f64_abs,
        sqrt -> Float = f64_sqrt,
        floor -> Float = f64_floor,
        ceil -> Float = f64_ceil,
        trunc -> Float = f64_trunc,
        nearest -> Float = f64_nearest,
        double_bits -> Int = i64_reinterpret_f64,
        single_bits -> Int = f32_demote_f64.i32_reinterpret_f32.i64_extend_i32_u,
        signed -> Int = i64_trunc_sat_f64_s,
        unsigned -> Int = i64_trunc_sat_f64_u,
        ;
        min -> Float = f64_min,
        max -> Float = f64_max,
        with_sign_of -> Float = f64_copysign,
        equals -> Test = f64_eq,
        less -> Test = f64_lt,
        at_most -> Test = f64_le,
    }
}

expression! {
    /// An `i32` that is 0 or 1.
    Test {
        BitAnd::bitand = i32_and, BitOr::bitor = i32_or,
        ;
        one_or_zero -> Int = i64_extend_i32_u,
        ;
    }
}

impl Not for Test<'_> {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0.body.expr(&[self.0], |sink| _ = sink.i32_eqz()))
    }
}

macro_rules! numbers {
    ($($name:ident: $ty:ident),*) => {$(
        impl<'b> $name<'b> {
            pub fn body(self) -> &'b Body {
                self.0.body
            }

            /// A new variable with this value.
            pub fn keep(self) -> Self {
                let body = self.body();
                body.locals.borrow_mut().push((1, ValType::$ty));
                let local = body.locals.borrow().len() as u32;
                let variable = Self(Expr { local: Some(local), ..body.expr(&[], |sink| _ = sink.local_get(local)) });
                variable.set(self);
                variable
            }

            pub fn set(self, value: impl Operand<'b, Self>) {
                let local = self.0.local.expect("only a variable is set");
                self.body().statement(&[value.expr(self.body())], |sink| _ = sink.local_set(local));
            }

            /// `other` where the test holds. Both are evaluated.
            pub fn unless(self, test: Test<'b>, other: impl Operand<'b, Self>) -> Self {
                Self(self.body().expr(&[other.expr(self.body()), self.0, test.0], |sink| _ = sink.select()))
            }
        }
    )*};
}

numbers!(Int: I64, Float: F64);

impl<'b> Int<'b> {
    fn address(self) -> Expr<'b> {
        self.body().expr(&[self.0], |sink| _ = sink.i32_wrap_i64())
    }

    /// The word, or two if `is_wide`, at this address plus `offset`.
    pub fn load(self, offset: u32, is_wide: bool) -> Self {
        let load = |sink: &mut InstructionSink<'_>| {
            _ = if is_wide { sink.i64_load(at(offset)) } else { sink.i64_load32_u(at(offset)) }
        };
        Self(self.body().expr(&[self.address()], load))
    }

    pub fn store(self, offset: u32, is_wide: bool, value: Self) {
        let store = |sink: &mut InstructionSink<'_>| {
            _ = if is_wide { sink.i64_store(at(offset)) } else { sink.i64_store32(at(offset)) }
        };
        self.body().statement(&[self.address(), value.0], store);
    }
}
