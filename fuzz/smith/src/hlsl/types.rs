//! The HLSL types that programs use, and how one is picked.

use std::fmt;
use std::rc::Rc;

use super::Generator;
use super::value::Bound;
use crate::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    U32,
    I32,
    F32,
    U16,
    I16,
    F16,
    U64,
    I64,
    F64,
    MinU,
    MinI,
    MinF,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

struct Facts {
    scalar: Scalar,
    name: &'static str,
    kind: Kind,
    bits: u32,
    needs: Features,
    weight: usize,
}

const fn facts(scalar: Scalar, name: &'static str, kind: Kind, bits: u32, needs: Features, weight: usize) -> Facts {
    Facts { scalar, name, kind, bits, needs, weight }
}

/// In the order of [`Scalar`]. A type that few programs have is common in those.
const SCALARS: [Facts; 13] = [
    facts(Scalar::Bool, "bool", Kind::Bool, 1, Features::empty(), 0),
    facts(Scalar::U32, "uint", Kind::Unsigned, 32, Features::empty(), 6),
    facts(Scalar::I32, "int", Kind::Signed, 32, Features::SIGNED, 4),
    facts(Scalar::F32, "float", Kind::Float, 32, Features::FLOATS, 4),
    facts(Scalar::U16, "uint16_t", Kind::Unsigned, 16, Features::BITS_16, 4),
    facts(Scalar::I16, "int16_t", Kind::Signed, 16, Features::BITS_16.union(Features::SIGNED), 3),
    facts(Scalar::F16, "float16_t", Kind::Float, 16, Features::BITS_16.union(Features::FLOATS), 3),
    facts(Scalar::U64, "uint64_t", Kind::Unsigned, 64, Features::INT_64, 4),
    facts(Scalar::I64, "int64_t", Kind::Signed, 64, Features::INT_64.union(Features::SIGNED), 3),
    facts(Scalar::F64, "double", Kind::Float, 64, Features::DOUBLES, 8),
    facts(Scalar::MinU, "min16uint", Kind::Unsigned, 16, Features::MIN_PRECISION, 3),
    facts(Scalar::MinI, "min16int", Kind::Signed, 16, Features::MIN_PRECISION, 2),
    facts(Scalar::MinF, "min16float", Kind::Float, 16, Features::MIN_PRECISION, 3),
];

impl Scalar {
    /// The numeric types that `features` allow, each repeated by its weight.
    pub fn palette(features: Features) -> Vec<Scalar> {
        let allowed = SCALARS.iter().filter(|facts| features.contains(facts.needs));
        allowed.flat_map(|facts| std::iter::repeat_n(facts.scalar, facts.weight)).collect()
    }

    pub fn kind(self) -> Kind {
        SCALARS[self as usize].kind
    }

    pub fn bits(self) -> u32 {
        SCALARS[self as usize].bits
    }

    pub fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    pub fn is_minimum(self) -> bool {
        matches!(self, Scalar::MinU | Scalar::MinI | Scalar::MinF)
    }

    /// Whether every bit pattern is a usable value, and arithmetic wraps.
    pub fn wraps(self) -> bool {
        matches!(self.kind(), Kind::Unsigned | Kind::Signed) && !self.is_minimum()
    }

    /// Whether a buffer may hold it, and any contents can be read back as integers.
    pub fn is_storable(self) -> bool {
        !self.is_minimum()
    }

    /// The largest count of its smallest unit that the type holds exactly, with room to spare.
    pub fn capacity(self) -> f64 {
        match (self.kind(), self.bits()) {
            (Kind::Float, 16) => 1024.0,
            (Kind::Float, _) => 2f64.powi(21),
            (Kind::Signed, 64) => 2f64.powi(62),
            (Kind::Signed, bits) => 2f64.powi(bits as i32 - 1) - 1.0,
            (_, bits) => 2f64.powi(bits as i32) - 1.0,
        }
    }

    /// A bound under which a product of two values, plus a third, stays within the capacity.
    pub fn small(self) -> Bound {
        match (self.kind(), self.bits()) {
            (Kind::Bool, _) => Bound::whole(1.0),
            (Kind::Float, 16) => Bound { max: 8.0, fraction_bits: 1 },
            (Kind::Float, _) => Bound { max: 64.0, fraction_bits: 2 },
            (_, bits) => Bound::whole(2f64.powi(bits as i32 / 2 - 1) - 1.0),
        }
    }

    /// The bound that every variable of this type keeps to.
    pub fn resting(self) -> Bound {
        match self.kind() {
            _ if !self.wraps() => self.small(),
            Kind::Signed => Bound::whole(2f64.powi(self.bits() as i32 - 1)),
            _ => Bound::whole(self.capacity()),
        }
    }

    pub const fn by(self, width: u32) -> Num {
        Num { scalar: self, width }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(SCALARS[*self as usize].name)
    }
}

/// A scalar (of width 1) or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Num {
    pub scalar: Scalar,
    pub width: u32,
}

pub(super) const UINT: Num = Scalar::U32.by(1);
pub(super) const BOOL: Num = Scalar::Bool.by(1);

impl fmt::Display for Num {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            1 => self.scalar.fmt(f),
            2..=4 => write!(f, "{}{}", self.scalar, self.width),
            _ => write!(f, "vector<{}, {}>", self.scalar, self.width),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Num(Num),
    Matrix { rows: u32, row: Num },
    Array(Rc<Type>, u32),
    Struct(Rc<Struct>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    pub qualifier: &'static str,
    pub name: String,
    pub ty: Type,
}

#[derive(Debug)]
pub(super) struct Struct {
    pub name: String,
    pub base: Option<Rc<Struct>>,
    /// Inherited fields first.
    pub fields: Vec<Field>,
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl From<Num> for Type {
    fn from(num: Num) -> Self {
        Type::Num(num)
    }
}

/// The name of the type, without the lengths of arrays.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Num(num) => num.fmt(f),
            Type::Matrix { rows, row } => write!(f, "{}{rows}x{}", row.scalar, row.width),
            Type::Array(element, _) => element.fmt(f),
            Type::Struct(def) => f.write_str(&def.name),
        }
    }
}

impl Type {
    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Array(element, len) => element.declare(&format!("{name}[{len}]")),
            _ => format!("{self} {name}"),
        }
    }

    pub fn num(&self) -> Option<Num> {
        if let Type::Num(num) = self { Some(*num) } else { None }
    }

    /// The length of an array, or the rows of a matrix.
    pub fn len(&self) -> Option<u32> {
        match self {
            Type::Array(_, len) | Type::Matrix { rows: len, .. } => Some(*len),
            _ => None,
        }
    }

    /// What indexing an array or a matrix gives.
    pub fn element(&self) -> Type {
        match self {
            Type::Array(element, _) => (**element).clone(),
            Type::Matrix { row, .. } => (*row).into(),
            other => other.clone(),
        }
    }

    /// The access path and type of every scalar, vector and matrix row inside, in order.
    pub fn leaves(&self) -> Vec<(String, Num)> {
        let under = |step: String, ty: &Type| -> Vec<_> {
            ty.leaves().into_iter().map(|(path, num)| (format!("{step}{path}"), num)).collect()
        };
        match self {
            Type::Num(num) => vec![(String::new(), *num)],
            Type::Matrix { rows, row } => (0..*rows).map(|i| (format!("[{i}]"), *row)).collect(),
            Type::Array(element, len) => (0..*len).flat_map(|i| under(format!("[{i}]"), element)).collect(),
            Type::Struct(def) => def.fields.iter().flat_map(|f| under(format!(".{}", f.name), &f.ty)).collect(),
        }
    }

    /// Whether this type, or the type of some part of it, passes `test`.
    pub fn holds(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Num(num) => num.width > 1 && test(&num.scalar.by(1).into()),
                Type::Matrix { row, .. } => Type::Num(*row).holds(test),
                Type::Array(element, _) => element.holds(test),
                Type::Struct(def) => def.fields.iter().any(|field| field.ty.holds(test)),
            }
    }

    pub fn has_floats(&self) -> bool {
        self.holds(&|ty| ty.num().is_some_and(|num| num.scalar.is_float()))
    }

    fn components(&self) -> u32 {
        match self {
            Type::Num(num) => num.width,
            Type::Matrix { rows, row } => rows * row.width,
            Type::Array(element, len) => element.components() * len,
            Type::Struct(def) => def.fields.iter().map(|field| field.ty.components()).sum(),
        }
    }
}

/// Larger values make programs slow without making them more varied.
const MAX_COMPONENTS: u32 = 20;

impl Generator<'_, '_> {
    pub(super) fn any_scalar(&mut self) -> Scalar {
        self.choose.pick(&self.scalars)
    }

    pub(super) fn short_width(&mut self) -> u32 {
        if self.sometimes(Features::VECTORS, 35) { self.choose.between(2, 4) } else { 1 }
    }

    pub(super) fn any_num(&mut self) -> Num {
        let long = self.sometimes(Features::LONG_VECTORS, 20);
        let width = if long { self.choose.pick(&[5, 6, 8, 9]) } else { self.short_width() };
        self.any_scalar().by(width)
    }

    /// A type for a variable.
    pub(super) fn any_type(&mut self) -> Type {
        let num = self.any_num();
        self.type_around(num)
    }

    /// A type that every kind of buffer can hold.
    pub(super) fn storable_type(&mut self) -> Type {
        let scalar = Some(self.any_scalar()).filter(|scalar| scalar.is_storable()).unwrap_or(Scalar::U32);
        let num = scalar.by(self.short_width());
        self.type_around(num)
    }

    /// `num` itself, an aggregate of it, or a struct.
    pub(super) fn type_around(&mut self, num: Num) -> Type {
        let mut ty = Type::Num(num);
        if self.sometimes(Features::STRUCTS, 30) {
            ty = self.choose.any(&self.structs).map_or(ty, Type::Struct);
        } else if self.sometimes(Features::MATRICES, 30)
            && (num.scalar.is_float() || self.has(Features::INTEGER_MATRICES))
        {
            let least = if self.sometimes(Features::THIN_MATRICES, 40) { 1 } else { 2 };
            ty =
                Type::Matrix { rows: self.choose.between(least, 4), row: num.scalar.by(self.choose.between(least, 4)) };
        }
        for chance in [28, 6] {
            let len = self.choose.pick(&[2, 2, 3, 3, 4, 4, 5, 1]);
            if self.sometimes(Features::ARRAYS, chance) && ty.components() * len <= MAX_COMPONENTS {
                ty = Type::Array(Rc::new(ty), len);
            }
        }
        ty
    }

    /// An aggregate type, or that of an aggregate inside it.
    pub(super) fn aggregate_within(&mut self, ty: Type) -> Type {
        let mut parts = match &ty {
            Type::Struct(def) => def.fields.iter().map(|field| field.ty.clone()).collect(),
            _ => vec![ty.element()],
        };
        parts.retain(|part| part.num().is_none());
        match self.choose.any(&parts).filter(|_| self.choose.percent(50)) {
            Some(part) => self.aggregate_within(part),
            None => ty,
        }
    }

    /// The qualifier for a member of a struct or constant buffer.
    pub(super) fn packing(&mut self, ty: &Type) -> &'static str {
        let qualifier = self.choose.pick(&["", "row_major ", "column_major "]);
        match ty {
            Type::Matrix { .. } => qualifier,
            Type::Array(element, _) => self.packing(element),
            _ => "",
        }
    }

    pub(super) fn invent_struct(&mut self) {
        let base = self.choose.any(&self.structs).filter(|_| self.sometimes(Features::CLASSES, 40));
        let mut fields = base.as_ref().map_or(Vec::new(), |base| base.fields.clone());
        for _ in 0..self.choose.between(2, 4) {
            let used: u32 = fields.iter().map(|field| field.ty.components()).sum();
            let ty =
                if self.choose.percent(8) { Scalar::Bool.by(self.short_width()).into() } else { self.storable_type() };
            let ty = if used + ty.components() <= MAX_COMPONENTS { ty } else { UINT.into() };
            let precise = ty.num().is_some() && ty.has_floats() && self.sometimes(Features::PRECISE, 15);
            let qualifier = if precise { "precise " } else { self.packing(&ty) };
            fields.push(Field { qualifier, name: self.fresh("m"), ty });
        }
        let name = self.fresh("S");
        self.structs.push(Rc::new(Struct { name, base, fields }));
    }

    /// The text of the structs. It is written last, once their methods are known.
    pub(super) fn struct_definitions(&self) -> String {
        let mut text = String::new();
        for def in &self.structs {
            let base = def.base.as_ref().map_or(String::new(), |base| format!(" : {}", base.name));
            text += &format!("struct {}{base} {{\n", def.name);
            for field in &def.fields[def.base.as_ref().map_or(0, |base| base.fields.len())..] {
                text += &format!("  {}{};\n", field.qualifier, field.ty.declare(&field.name));
            }
            for method in self.functions.iter().filter(|function| function.owner.as_ref() == Some(def)) {
                text += &format!("  {};\n", method.signature(""));
            }
            text += "};\n";
        }
        text
    }
}
