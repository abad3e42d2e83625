//! Intrinsics that are built from several ops, in the formulas that DXC uses.

use std::f64::consts::{FRAC_PI_2, PI};

use wavecheck_ir::{Args, Builder, Constant, Imm, Op, Reduction, Scalar, Type, Value};

use crate::types::Family;

/// Arithmetic on scalars and vectors of one family. A matrix is an array of its rows.
pub(crate) struct Math<'b, 'm> {
    pub b: &'b mut Builder<'m>,
    /// That of the call's generic type.
    pub family: Family,
    /// The component type of the call's result.
    pub result: Scalar,
    pub spirv: bool,
}

impl Math<'_, '_> {
    /// The choice for floats, signed integers or unsigned ones.
    pub fn pick<T: Copy>(&self, choices: [T; 3]) -> T {
        match self.family {
            Family::Float => choices[0],
            Family::Signed => choices[1],
            Family::Unsigned | Family::Bool => choices[2],
        }
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.b.op(op, args)
    }

    /// An op on two operands, of which one may be a scalar beside a vector.
    fn binary(&mut self, ops: [Op; 3], a: Value, b: Value) -> Value {
        let width = self.b.ty(a).width().max(self.b.ty(b).width());
        let args = [a, b].map(|arg| self.widened(arg, width));
        self.b.op(self.pick(ops), &args)
    }

    pub fn widened(&mut self, value: Value, width: u16) -> Value {
        if self.b.ty(value).width() == width { value } else { self.b.broadcast(value, width) }
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary([Op::FAdd, Op::IAdd, Op::IAdd], a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary([Op::FSub, Op::ISub, Op::ISub], a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary([Op::FMul, Op::IMul, Op::IMul], a, b)
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.binary([Op::FLt, Op::SLt, Op::ULt], a, b)
    }

    pub fn mad(&mut self, a: Value, b: Value, c: Value) -> Value {
        if self.family != Family::Float {
            let product = self.mul(a, b);
            return self.add(product, c);
        }
        let args = [a, b, c].map(|arg| self.widened(arg, self.b.ty(c).width()));
        self.op(Op::Mad, &args)
    }

    /// A constant of the type of `like`.
    pub fn number(&mut self, like: Value, value: f64) -> Value {
        let ty = self.b.ty(like);
        if ty.is_float() { self.b.float(ty, value) } else { self.b.func.splat(ty, value as i64 as u64) }
    }

    /// An op whose second operand is a constant.
    pub fn with(&mut self, op: Op, value: Value, constant: f64) -> Value {
        let constant = self.number(value, constant);
        self.op(op, &[value, constant])
    }

    pub fn scale(&mut self, value: Value, factor: f64) -> Value {
        self.with(Op::FMul, value, factor)
    }

    /// `constant - value`.
    fn from(&mut self, constant: f64, value: Value) -> Value {
        let constant = self.number(value, constant);
        self.sub(constant, value)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select, &[condition, then, otherwise])
    }

    fn ints(&mut self, values: [u64; 4]) -> Value {
        self.b.func.constant(Type::Num(Scalar::I32, 4), Constant::from_leaves(&values))
    }

    /// The components of a vector, or the rows of a matrix.
    pub fn parts(&mut self, value: Value) -> Args {
        let count = self.b.types.member_count(self.b.ty(value)).unwrap_or(1);
        (0..count).map(|index| self.b.extract(value, index)).collect()
    }

    fn is_matrix(&self, value: Value) -> bool {
        self.b.ty(value).scalar().is_none()
    }

    /// The rows of a matrix; a scalar or vector is its own only row.
    pub fn rows(&mut self, value: Value) -> Args {
        if self.is_matrix(value) { self.parts(value) } else { Args::from_slice(&[value]) }
    }

    pub fn vector(&mut self, components: &[Value]) -> Value {
        let scalar = self.b.ty(components[0]).scalar().unwrap_or(self.result);
        self.b.construct(Type::Num(scalar, components.len() as u16), components)
    }

    pub fn matrix(&mut self, rows: &[Value]) -> Value {
        let ty = self.b.types.array(self.b.ty(rows[0]), rows.len() as u32);
        self.b.construct(ty, rows)
    }

    fn cells(&mut self, matrix: Value) -> Vec<Args> {
        self.parts(matrix).into_iter().map(|row| self.parts(row)).collect()
    }

    pub fn transpose(&mut self, matrix: Value) -> Value {
        let cells = self.cells(matrix);
        let column = |at: usize| cells.iter().map(|row| row[at]).collect::<Args>();
        let rows: Args = (0..cells[0].len()).map(|at| self.vector(&column(at))).collect();
        self.matrix(&rows)
    }

    /// `a[0] * b[0]`, then a `mad` for each further pair.
    fn sum_of_products(&mut self, a: &[Value], b: &[Value]) -> Value {
        let first = self.mul(a[0], b[0]);
        a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| self.mad(a, b, sum))
    }

    pub fn dot(&mut self, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        if ty.is_float() && ty.is_vector() {
            return self.op(Op::Dot, &[a, b]);
        }
        let (a, b) = (self.parts(a), self.parts(b));
        self.sum_of_products(&a, &b)
    }

    fn fold(&mut self, op: Op, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |all, &next| self.op(op, &[all, next]))
    }

    /// All the booleans of a value as one.
    pub fn reduce(&mut self, value: Value, across_vector: Op, across_rows: Op) -> Value {
        let rows = self.rows(value);
        let row = self.fold(across_rows, &rows);
        if self.b.ty(row).is_vector() { self.op(across_vector, &[row]) } else { row }
    }

    /// `a * d - b * c`.
    fn difference_of_products(&mut self, [a, b, c, d]: [Value; 4]) -> Value {
        let (left, right) = (self.mul(a, d), self.mul(b, c));
        self.sub(left, right)
    }
}

pub(super) fn abs(m: &mut Math, x: &[Value]) -> Value {
    m.pick([Some(Op::FAbs), Some(Op::IAbs), None]).map_or(x[0], |op| m.op(op, x))
}

pub(super) fn clamp(m: &mut Math, x: &[Value]) -> Value {
    let raised = m.binary([Op::FMax, Op::SMax, Op::UMax], x[0], x[1]);
    m.binary([Op::FMin, Op::SMin, Op::UMin], raised, x[2])
}

pub(super) fn sign(m: &mut Math, x: &[Value]) -> Value {
    let zero = m.number(x[0], 0.0);
    let [above, below] = [m.less(zero, x[0]), m.less(x[0], zero)].map(|test| m.b.convert(Op::ZExt, test, Scalar::I32));
    m.op(Op::ISub, &[above, below])
}

pub(super) fn rcp(m: &mut Math, x: &[Value]) -> Value {
    let one = m.number(x[0], 1.0);
    m.op(Op::FDiv, &[one, x[0]])
}

pub(super) fn fmod(m: &mut Math, x: &[Value]) -> Value {
    if m.spirv {
        return m.op(Op::FRem, x);
    }
    let quotient = m.op(Op::FDiv, x);
    let (negated, size) = (m.op(Op::FNeg, &[quotient]), m.op(Op::FAbs, &[quotient]));
    let (is_positive, fraction) = (m.op(Op::FLe, &[negated, quotient]), m.op(Op::Frac, &[size]));
    let negative = m.op(Op::FNeg, &[fraction]);
    let signed = m.select(is_positive, fraction, negative);
    m.mul(signed, x[1])
}

pub(super) fn modf(m: &mut Math, x: &[Value]) -> [Value; 2] {
    let whole = m.op(Op::FTrunc, x);
    [m.sub(x[0], whole), whole]
}

pub(super) fn frexp(m: &mut Math, x: &[Value]) -> [Value; 2] {
    let (float, int) = (m.b.ty(x[0]), m.b.ty(x[0]).with_scalar(Scalar::I32));
    let (mantissa, exponent) = if m.spirv {
        let inst = m.b.inst(Op::Frexp, Imm::None, x, &[float, int]);
        (m.b.func[inst].results[0], m.b.func[inst].results[1])
    } else {
        const HALF: f64 = 0x3f00_0000 as f64;
        let (not_zero, bits) = (m.with(Op::FNe, x[0], 0.0), m.b.bitcast(x[0], int));
        let (field, fraction) = (m.with(Op::And, bits, 0x7f80_0000.into()), m.with(Op::And, bits, 0x007f_ffff.into()));
        let parts = [m.with(Op::Or, fraction, HALF), m.with(Op::ISub, field, HALF)];
        let zero = m.number(bits, 0.0);
        let [mantissa, exponent] = parts.map(|part| m.select(not_zero, part, zero));
        (m.b.bitcast(mantissa, float), m.with(Op::AShr, exponent, 23.0))
    };
    [mantissa, m.b.convert(Op::SToF, exponent, Scalar::F32)]
}

pub(super) fn pow(m: &mut Math, x: &[Value]) -> Value {
    if !m.spirv && m.b.ty(x[0]).width() <= 16 && x[1] == m.number(x[1], 2.0) {
        return m.mul(x[0], x[0]);
    }
    let log = m.op(Op::Log2, &x[..1]);
    let scaled = m.mul(log, x[1]);
    m.op(Op::Exp2, &[scaled])
}

pub(super) fn atan2(m: &mut Math, args: &[Value]) -> Value {
    if m.spirv {
        return m.op(Op::Atan2, args);
    }
    let (y, x, zero) = (args[0], args[1], m.number(args[0], 0.0));
    let ratio = m.op(Op::FDiv, args);
    let angle = m.op(Op::Atan, &[ratio]);
    let (left, on_axis) = (m.less(x, zero), m.op(Op::FEq, &[x, zero]));
    let (above, below) = (m.op(Op::FLe, &[zero, y]), m.less(y, zero));
    let cases = [
        (left, above, m.with(Op::FAdd, angle, PI)),
        (left, below, m.with(Op::FSub, angle, PI)),
        (on_axis, below, m.number(y, -FRAC_PI_2)),
        (on_axis, above, m.number(y, FRAC_PI_2)),
    ];
    cases.into_iter().fold(angle, |otherwise, (across, up, value)| {
        let applies = m.op(Op::And, &[across, up]);
        m.select(applies, value, otherwise)
    })
}

pub(super) fn lerp(m: &mut Math, x: &[Value]) -> Value {
    let (start, step) = if m.spirv {
        let rest = m.from(1.0, x[2]);
        (m.mul(x[0], rest), x[1])
    } else {
        (x[0], m.sub(x[1], x[0]))
    };
    let moved = m.mul(x[2], step);
    m.add(start, moved)
}

pub(super) fn step(m: &mut Math, x: &[Value]) -> Value {
    let (below, zero, one) = (m.less(x[1], x[0]), m.number(x[0], 0.0), m.number(x[0], 1.0));
    m.select(below, zero, one)
}

pub(super) fn smoothstep(m: &mut Math, x: &[Value]) -> Value {
    let (along, range) = (m.sub(x[2], x[0]), m.sub(x[1], x[0]));
    let ratio = m.op(Op::FDiv, &[along, range]);
    let t = m.op(Op::Saturate, &[ratio]);
    let twice = m.scale(t, 2.0);
    let rest = m.from(3.0, twice);
    let once = m.mul(t, rest);
    m.mul(t, once)
}

pub(super) fn fwidth(m: &mut Math, x: &[Value]) -> Value {
    let slopes = [Op::DdxCoarse, Op::DdyCoarse].map(|op| m.op(op, x));
    let [across, down] = slopes.map(|slope| m.op(Op::FAbs, &[slope]));
    m.add(across, down)
}

pub(super) fn cross(m: &mut Math, x: &[Value]) -> Value {
    let [a_next, b_next] = [x[0], x[1]].map(|v| m.b.swizzle(v, &[1, 2, 0]));
    let [a_last, b_last] = [x[0], x[1]].map(|v| m.b.swizzle(v, &[2, 0, 1]));
    m.difference_of_products([a_next, a_last, b_next, b_last])
}

pub(super) fn length(m: &mut Math, x: &[Value]) -> Value {
    if !m.b.ty(x[0]).is_vector() {
        return m.op(Op::FAbs, x);
    }
    let squares = m.mul(x[0], x[0]);
    let squares = m.parts(squares);
    let sum = m.fold(Op::FAdd, &squares);
    m.op(Op::Sqrt, &[sum])
}

pub(super) fn normalize(m: &mut Math, x: &[Value]) -> Value {
    let square = m.dot(x[0], x[0]);
    let factor = m.op(Op::Rsqrt, &[square]);
    m.mul(x[0], factor)
}

pub(super) fn reflect(m: &mut Math, x: &[Value]) -> Value {
    let along = m.dot(x[0], x[1]);
    let twice = m.scale(along, 2.0);
    let away = m.mul(twice, x[1]);
    m.sub(x[0], away)
}

pub(super) fn refract(m: &mut Math, x: &[Value]) -> Value {
    let (incident, normal, eta) = (x[0], x[1], x[2]);
    let cosine = m.dot(incident, normal);
    let (eta_squared, cosine_squared) = (m.mul(eta, eta), m.mul(cosine, cosine));
    let sine_squared = m.from(1.0, cosine_squared);
    let bent = m.mul(sine_squared, eta_squared);
    let k = m.from(1.0, bent);
    let (zero, root, scaled) = (m.number(k, 0.0), m.op(Op::Sqrt, &[k]), m.mul(eta, cosine));
    let depth = m.add(scaled, root);
    let ray = m.difference_of_products([incident, depth, normal, eta]);
    let (passes, none) = (m.op(Op::FLe, &[zero, k]), m.number(ray, 0.0));
    m.select(passes, ray, none)
}

pub(super) fn faceforward(m: &mut Math, x: &[Value]) -> Value {
    let along = m.dot(x[1], x[2]);
    let (faces, flipped) = (m.with(Op::FLt, along, 0.0), m.op(Op::FNeg, &x[..1]));
    m.select(faces, x[0], flipped)
}

pub(super) fn lit(m: &mut Math, x: &[Value]) -> Value {
    let (zero, one) = (m.number(x[0], 0.0), m.number(x[0], 1.0));
    let (unlit, unseen, shine) = (m.less(x[0], zero), m.less(x[1], zero), pow(m, &x[1..]));
    let dull = m.op(Op::Or, &[unlit, unseen]);
    let (diffuse, specular) = (m.select(unlit, zero, x[0]), m.select(dull, zero, shine));
    m.vector(&[one, diffuse, specular, one])
}

pub(super) fn dst(m: &mut Math, x: &[Value]) -> Value {
    let (a, b) = (m.parts(x[0]), m.parts(x[1]));
    let components = [m.number(a[0], 1.0), m.mul(a[1], b[1]), a[2], b[3]];
    m.vector(&components)
}

pub(super) fn mul(m: &mut Math, x: &[Value]) -> Value {
    let right = match (m.is_matrix(x[0]), m.is_matrix(x[1])) {
        (false, false) => return m.dot(x[0], x[1]),
        // SPIR-V leaves the order of each sum open, so the matrix need not be transposed.
        (true, false) if m.spirv && m.b.ty(x[1]).is_float() => {
            let sums: Vec<Value> = m.parts(x[0]).into_iter().map(|row| m.dot(row, x[1])).collect();
            return m.b.construct(Type::Num(m.b.ty(x[1]).scalar().unwrap_or(Scalar::F32), sums.len() as u16), &sums);
        }
        (true, false) => {
            let (columns, weights) = (m.transpose(x[0]), m.parts(x[1]));
            let columns = m.parts(columns);
            return m.sum_of_products(&columns, &weights);
        }
        (_, true) => m.parts(x[1]),
    };
    let mut rows = m.rows(x[0]);
    for row in &mut rows {
        let weights = m.parts(*row);
        *row = m.sum_of_products(&weights, &right);
    }
    if m.is_matrix(x[0]) { m.matrix(&rows) } else { rows[0] }
}

pub(super) fn determinant(m: &mut Math, x: &[Value]) -> Value {
    /// Expands along the first row.
    fn expand(m: &mut Math, rows: &[Args], columns: &[usize]) -> Value {
        if let [only] = *columns {
            return rows[0][only];
        }
        let mut sum = None;
        for (at, &column) in columns.iter().enumerate() {
            let minor = expand(m, &rows[1..], &[&columns[..at], &columns[at + 1..]].concat());
            let term = m.mul(rows[0][column], minor);
            sum = Some(sum.map_or(term, |sum| if at % 2 == 0 { m.add(sum, term) } else { m.sub(sum, term) }));
        }
        sum.unwrap_or(rows[0][0])
    }
    let cells = m.cells(x[0]);
    expand(m, &cells, &[0, 1, 2, 3][..cells.len()])
}

pub(super) fn reinterpret(m: &mut Math, x: &[Value]) -> Value {
    m.b.bitcast(x[0], m.b.ty(x[0]).with_scalar(m.result))
}

pub(super) fn split_double(m: &mut Math, x: &[Value]) -> [Value; 2] {
    let pairs: Args = m.parts(x[0]).into_iter().map(|double| m.b.bitcast(double, Type::Num(Scalar::I32, 2))).collect();
    [0, 1].map(|half| {
        let words: Args = pairs.iter().map(|&pair| m.b.extract(pair, half)).collect();
        m.vector(&words)
    })
}

pub(super) fn make_double(m: &mut Math, x: &[Value]) -> Value {
    let words = m.parts(x[0]).into_iter().zip(m.parts(x[1]));
    let pairs: Args = words.map(|(low, high)| m.vector(&[low, high])).collect();
    let doubles: Args = pairs.into_iter().map(|pair| m.b.bitcast(pair, Type::F64)).collect();
    m.vector(&doubles)
}

pub(super) fn color_to_bytes(m: &mut Math, x: &[Value]) -> Value {
    let swapped = m.b.swizzle(x[0], &[2, 1, 0, 3]);
    let scaled = m.scale(swapped, 255.001953);
    m.b.convert(Op::FToS, scaled, Scalar::I32)
}

/// Each pair of components is a 64-bit number, low word first.
pub(super) fn add_uint64(m: &mut Math, x: &[Value]) -> Value {
    let sums = m.add(x[0], x[1]);
    let wrapped = m.less(sums, x[0]);
    let (carries, zero) = (m.b.convert(Op::ZExt, wrapped, Scalar::I32), m.b.i32(0));
    let width = u32::from(m.b.ty(sums).width());
    let carried: Args = (0..width).map(|at| if at % 2 == 0 { zero } else { m.b.extract(carries, at - 1) }).collect();
    let carried = m.vector(&carried);
    m.add(sums, carried)
}

pub(super) fn msad4(m: &mut Math, x: &[Value]) -> Value {
    let source = m.parts(x[1]);
    let mut windows = Args::from_slice(&source[..1]);
    for shift in [8.0, 16.0, 24.0] {
        let halves = [m.with(Op::LShr, source[0], shift), m.with(Op::Shl, source[1], 32.0 - shift)];
        windows.push(m.op(Op::Or, &halves));
    }
    let args = [m.b.broadcast(x[0], 4), m.vector(&windows), x[2]];
    m.op(Op::Msad, &args)
}

/// The four bytes of a word, extended by `shift` and given the result's type.
pub(super) fn unpack(m: &mut Math, word: Value, shift: Op) -> Value {
    let (words, counts) = (m.b.broadcast(word, 4), m.ints([24, 16, 8, 0]));
    let raised = m.op(Op::Shl, &[words, counts]);
    let bytes = m.with(shift, raised, 24.0);
    if m.result == Scalar::I16 { m.b.convert(Op::Trunc, bytes, Scalar::I16) } else { bytes }
}

pub(super) fn pack(m: &mut Math, values: Value) -> Value {
    let (bytes, counts) = (m.with(Op::And, values, 255.0), m.ints([0, 8, 16, 24]));
    let placed = m.op(Op::Shl, &[bytes, counts]);
    let placed = m.parts(placed);
    m.fold(Op::Or, &placed)
}

pub(super) fn pack_clamped(m: &mut Math, values: Value, least: i32) -> Value {
    let raised = m.with(Op::SMax, values, least.into());
    let clamped = m.with(Op::SMin, raised, (least + 255).into());
    pack(m, clamped)
}

pub(super) fn dot4add(m: &mut Math, x: &[Value], shift: Op) -> Value {
    let [a, b] = [x[0], x[1]].map(|word| unpack(m, word, shift));
    let sum = m.dot(a, b);
    m.add(sum, x[2])
}

pub(super) fn dot2add(m: &mut Math, x: &[Value]) -> Value {
    let [a, b] = [x[0], x[1]].map(|halves| m.b.convert(Op::FConvert, halves, Scalar::F32));
    let sum = m.dot(a, b);
    m.add(sum, x[2])
}

pub(super) fn wave_match(m: &mut Math, x: &[Value]) -> Value {
    let masks: Args = m.rows(x[0]).into_iter().map(|row| m.op(Op::WaveMatch, &[row])).collect();
    m.fold(Op::And, &masks)
}

pub(super) fn count_lanes(m: &mut Math, x: &[Value], op: Op) -> Value {
    let mut args = Args::from_slice(x);
    args[0] = m.b.convert(Op::ZExt, x[0], Scalar::I32);
    m.b.op_with(op, Imm::Reduction(Reduction::IAdd), &args)
}

pub(super) fn quad_swap(m: &mut Math, x: &[Value], lane_mask: u32) -> Value {
    m.b.op_with(Op::QuadSwap, Imm::Index(lane_mask), x)
}
