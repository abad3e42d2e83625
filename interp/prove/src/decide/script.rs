//! Writes a slice as an SMT-LIB 2 script. Names depend only on its shape, so that like questions are one text.

use easy_smt::{Context, ContextBuilder, SExpr};
use rustc_hash::FxHashMap;
use wavecheck_ir::Op;

use super::slice::Slice;
use crate::Obstacle;
use crate::term::{Graph, Kind, Node, Range, Term, float_type, mask};

/// The kinds that are one function of SMT-LIB, taken from the left.
#[rustfmt::skip]
const FUNCTIONS: &[(Kind, &str)] = &[
    (Kind::Add, "bvadd"), (Kind::Mul, "bvmul"), (Kind::And, "bvand"), (Kind::Or, "bvor"), (Kind::Xor, "bvxor"),
    (Kind::Shl, "bvshl"), (Kind::LShr, "bvlshr"), (Kind::AShr, "bvashr"),
    (Kind::UDiv, "bvudiv"), (Kind::URem, "bvurem"), (Kind::SDiv, "bvsdiv"), (Kind::SRem, "bvsrem"),
    (Kind::Eq, "="), (Kind::ULt, "bvult"), (Kind::SLt, "bvslt"),
];

/// Each with the test that its first operand has to pass to be the result.
const EXTREMES: &[(Kind, &str)] =
    &[(Kind::UMin, "bvult"), (Kind::UMax, "bvugt"), (Kind::SMin, "bvslt"), (Kind::SMax, "bvsgt")];

/// The float ops that are one function, with its rounding mode if it takes one.
#[rustfmt::skip]
const FLOAT_FUNCTIONS: &[(Op, &str, Option<&str>)] = &[
    (Op::FAdd, "fp.add", Some("RNE")), (Op::FSub, "fp.sub", Some("RNE")), (Op::FMul, "fp.mul", Some("RNE")),
    (Op::Fma, "fp.fma", Some("RNE")), (Op::FMin, "fp.min", None), (Op::FMax, "fp.max", None),
    (Op::Floor, "fp.roundToIntegral", Some("RTN")), (Op::Ceil, "fp.roundToIntegral", Some("RTP")),
    (Op::FTrunc, "fp.roundToIntegral", Some("RTZ")), (Op::Round, "fp.roundToIntegral", Some("RNE")),
    (Op::FEq, "fp.eq", None), (Op::FLt, "fp.lt", None), (Op::FLe, "fp.leq", None),
];

struct Script<'a> {
    g: &'a Graph,
    smt: Context,
    commands: Vec<SExpr>,
    names: FxHashMap<Term, SExpr>,
    /// By what they stand for, and the widths of their result and operands.
    functions: FxHashMap<(Kind, Vec<u32>), SExpr>,
    helpers: usize,
    has_floats: bool,
}

/// The script, and the terms whose values it asks for.
pub(super) fn write(g: &Graph, slice: &Slice) -> Result<(String, Vec<Term>), Obstacle> {
    let smt = ContextBuilder::new().build().map_err(|error| Obstacle::Solver(error.to_string()))?;
    let (commands, names, functions) = Default::default();
    let mut script = Script { g, smt, commands, names, functions, helpers: 0, has_floats: false };
    let mut wanted = Vec::new();
    for &term in &slice.terms {
        let is_free = slice.edge.contains(&term) || matches!(g.kind(term), Kind::Input(_));
        let name = if is_free { script.free(term) } else { script.defined(term) };
        script.names.insert(term, name);
        wanted.extend((is_free || matches!(g.kind(term), Kind::Load(_) | Kind::Unknown(_))).then_some(term));
    }
    slice.required.iter().for_each(|term| script.assert(script.names[term]));
    slice.excluded.iter().for_each(|term| script.assert(script.smt.not(script.names[term])));

    let Script { smt, commands, names, functions, has_floats, .. } = script;
    let logic = match (has_floats, functions.is_empty()) {
        (false, true) => "QF_BV",
        (false, false) => "QF_UFBV",
        (true, true) => "QF_BVFP",
        (true, false) => "ALL",
    };
    let command = |words: &[&str]| smt.list(words.iter().map(|&word| smt.atom(word)).collect());
    let opening = [command(&["set-option", ":produce-models", "true"]), command(&["set-logic", logic])];
    let values = smt.list(vec![smt.atom("get-value"), smt.list(wanted.iter().map(|term| names[term]).collect())]);
    let all = opening.into_iter().chain(commands).chain([command(&["check-sat"])]);
    let lines = all.chain((!wanted.is_empty()).then_some(values)).map(|line| format!("{}\n", smt.display(line)));
    Ok((lines.collect(), wanted))
}

impl Script<'_> {
    fn apply(&self, function: &str, args: &[SExpr]) -> SExpr {
        self.call(self.smt.atom(function), args)
    }

    fn call(&self, function: SExpr, args: &[SExpr]) -> SExpr {
        self.smt.list([&[function], args].concat())
    }

    /// `(_ name index...)`.
    fn indexed(&self, name: &str, indices: &[u32]) -> SExpr {
        let indices = indices.iter().map(|&index| self.smt.numeral(index));
        self.apply("_", &Vec::from_iter([self.smt.atom(name)].into_iter().chain(indices)))
    }

    fn sort(&self, width: u32) -> SExpr {
        if width == 1 { self.smt.bool_sort() } else { self.indexed("BitVec", &[width]) }
    }

    fn number(&self, width: u32, bits: u64) -> SExpr {
        match width {
            1 if bits == 0 => self.smt.false_(),
            1 => self.smt.true_(),
            _ => self.indexed(&format!("bv{}", bits & mask(width)), &[width]),
        }
    }

    fn assert(&mut self, condition: SExpr) {
        self.commands.push(self.apply("assert", &[condition]));
    }

    /// A new name, for this value or for any.
    fn name(&mut self, width: u32, value: Option<SExpr>) -> SExpr {
        let name = self.smt.atom(format!("t{}", self.helpers));
        self.helpers += 1;
        self.commands.push(match value {
            Some(value) => self.apply("define-fun", &[name, self.smt.list(Vec::new()), self.sort(width), value]),
            None => self.apply("declare-const", &[name, self.sort(width)]),
        });
        name
    }

    fn free(&mut self, term: Term) -> SExpr {
        let width = self.g.width(term);
        let name = self.name(width, None);
        let Range { least, most, bits } = self.g.range(term);
        if least > 0 {
            self.assert(self.smt.bvuge(name, self.number(width, least)));
        }
        if most < bits {
            self.assert(self.smt.bvule(name, self.number(width, most)));
        }
        if bits != mask(width) {
            self.assert(self.smt.eq(self.smt.bvand(name, self.number(width, !bits)), self.number(width, 0)));
        }
        name
    }

    fn uninterpreted(&mut self, kind: Kind, width: u32, operands: &[Term]) -> SExpr {
        let widths = Vec::from_iter([width].into_iter().chain(operands.iter().map(|&arg| self.g.width(arg))));
        let function = match self.functions.get(&(kind, widths.clone())) {
            Some(&known) => known,
            None => {
                let name = self.smt.atom(format!("f{}", self.functions.len()));
                let sorts = self.smt.list(widths[1..].iter().map(|&width| self.sort(width)).collect());
                self.commands.push(self.apply("declare-fun", &[name, sorts, self.sort(width)]));
                self.functions.insert((kind, widths), name);
                name
            }
        };
        self.call(function, &Vec::from_iter(operands.iter().map(|arg| self.names[arg])))
    }

    fn bits_of(&self, value: SExpr, high: u32, low: u32) -> SExpr {
        self.call(self.indexed("extract", &[high, low]), &[value])
    }

    fn defined(&mut self, term: Term) -> SExpr {
        let g = self.g;
        let &Node { kind, width, args: ref operands } = g.node(term);
        let args = Vec::from_iter(operands.iter().map(|arg| self.names[arg]));
        let Some(&a) = args.first() else { return self.number(width, g.value(term).unwrap_or(0)) };
        let from = g.width(operands[0]);
        let extend = |script: &Self, how: &str, by: u32, value| script.call(script.indexed(how, &[by]), &[value]);
        let row = |table: &[(Kind, &'static str)]| table.iter().find(|row| row.0 == kind).map(|row| row.1);
        if let Some(test) = row(EXTREMES) {
            return args[1..].iter().fold(a, |best, &next| {
                self.name(width, Some(self.smt.ite(self.apply(test, &[best, next]), best, next)))
            });
        }
        let value = match kind {
            Kind::Load(_) => {
                let end = self.smt.bvadd(a, self.number(32, (width / 8 - 1).into()));
                let contents = self.uninterpreted(kind, width, &operands[..1]);
                self.smt.ite(self.smt.bvult(end, args[1]), contents, self.number(width, 0))
            }
            Kind::Float(op, freedoms) if freedoms.is_empty() => match self.float(op, width, from, &args) {
                Some(exact) if matches!(op, Op::FEq | Op::FLt | Op::FLe | Op::FToS | Op::FToU) => exact,
                // The payload of a NaN is left open.
                Some(exact) => {
                    let bits = self.name(width, None);
                    self.assert(self.smt.eq(self.as_float(width, bits), exact));
                    return bits;
                }
                None => self.uninterpreted(kind, width, operands),
            },
            Kind::Branch | Kind::Mux => self.apply("ite", &args),
            Kind::Any => self.apply("or", &args),
            Kind::Cases => {
                let (others, last) = args.split_at(args.len() - 2);
                others.chunks(2).rfold(last[1], |rest, case| self.smt.ite(case[0], case[1], rest))
            }
            Kind::Scale(factor) if factor.is_power_of_two() => {
                self.smt.bvshl(a, self.number(width, factor.ilog2().into()))
            }
            Kind::Scale(factor) if factor == mask(width) => self.apply("bvneg", &[a]),
            Kind::Scale(factor) => self.smt.bvmul(self.number(width, factor), a),
            Kind::UMulHigh | Kind::SMulHigh => {
                let how = if kind == Kind::UMulHigh { "zero_extend" } else { "sign_extend" };
                let product = self.smt.bvmul(extend(self, how, width, a), extend(self, how, width, args[1]));
                self.bits_of(product, 2 * width - 1, width)
            }
            Kind::Trunc => self.bits_of(a, width - 1, 0),
            Kind::ZExt => extend(self, "zero_extend", width - from, a),
            Kind::SExt => extend(self, "sign_extend", width - from, a),
            Kind::CountBits => {
                // Added in a width that just holds the count, which makes a far smaller circuit.
                let bit = |at| extend(self, "zero_extend", 6, self.bits_of(a, at, at));
                extend(self, "zero_extend", width - 7, (1..width).fold(bit(0), |sum, at| self.smt.bvadd(sum, bit(at))))
            }
            Kind::ReverseBits => {
                (1..width).fold(self.bits_of(a, 0, 0), |high, at| self.smt.concat(high, self.bits_of(a, at, at)))
            }
            Kind::HighestBit => (0..from).fold(self.number(width, u64::MAX), |lower, at| {
                let is_set = self.smt.eq(self.bits_of(a, at, at), self.smt.atom("#b1"));
                self.smt.ite(is_set, self.number(width, at.into()), lower)
            }),
            _ => match row(FUNCTIONS) {
                Some(function) => args[1..].iter().fold(a, |all, &next| self.apply(function, &[all, next])),
                None => self.uninterpreted(kind, width, operands),
            },
        };
        self.name(width, Some(value))
    }

    fn converter(&self, name: &str, width: u32) -> SExpr {
        let exponent = match width {
            16 => 5,
            32 => 8,
            _ => 11,
        };
        self.indexed(name, &[exponent, width - exponent])
    }

    fn as_float(&self, width: u32, bits: SExpr) -> SExpr {
        self.call(self.converter("to_fp", width), &[bits])
    }

    /// An op as IEEE 754 has it, if SMT-LIB has it too.
    fn float(&mut self, op: Op, width: u32, from: u32, args: &[SExpr]) -> Option<SExpr> {
        let floats = Vec::from_iter(args.iter().map(|&bits| self.as_float(from, bits)));
        let [nearest, truncated] = ["RNE", "RTZ"].map(|mode| self.smt.atom(mode));
        let exact = match op {
            Op::SToF => self.call(self.converter("to_fp", width), &[nearest, args[0]]),
            Op::UToF => self.call(self.converter("to_fp_unsigned", width), &[nearest, args[0]]),
            Op::FConvert => self.call(self.converter("to_fp", width), &[nearest, floats[0]]),
            Op::FToS => self.call(self.indexed("fp.to_sbv", &[width]), &[truncated, floats[0]]),
            Op::FToU => self.call(self.indexed("fp.to_ubv", &[width]), &[truncated, floats[0]]),
            Op::Saturate => {
                let constant = |value| self.as_float(width, self.number(width, float_type(width).float_bits(value)));
                let capped = self.smt.ite(self.apply("fp.lt", &[floats[0], constant(1.0)]), floats[0], constant(1.0));
                self.smt.ite(self.apply("fp.gt", &[floats[0], constant(0.0)]), capped, constant(0.0))
            }
            _ => {
                let &(_, function, mode) = FLOAT_FUNCTIONS.iter().find(|row| row.0 == op)?;
                self.apply(function, &Vec::from_iter(mode.map(|mode| self.smt.atom(mode)).into_iter().chain(floats)))
            }
        };
        self.has_floats = true;
        Some(exact)
    }
}
