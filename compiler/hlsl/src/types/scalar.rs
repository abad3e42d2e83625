//! Component types and shapes, their names, and the rules that combine them.

use std::fmt;

use wavecheck_ir as ir;

macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident $text:literal $family:ident $bits:literal $stored:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Scalar { $($(#[$doc])* $name,)* }

        const SCALARS: &[(&str, Family, u8, ir::Scalar)] = &[$(($text, Family::$family, $bits, ir::Scalar::$stored),)*];
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Bool,
    Signed,
    Unsigned,
    Float,
}

// Name, family, bits of precision (0 for a type that takes on its partner's), and the IR type that holds it.
scalars! {
    Bool "bool" Bool 0 Bool,
    /// Before HLSL 202x, an integer with no suffix: 64 bits wide until it meets a typed operand.
    LiteralInt "literal int" Signed 0 I32,
    LiteralFloat "literal float" Float 0 F32,
    I16 "int16_t" Signed 16 I16,
    U16 "uint16_t" Unsigned 16 I16,
    I32 "int" Signed 32 I32,
    U32 "uint" Unsigned 32 I32,
    I64 "int64_t" Signed 64 I64,
    U64 "uint64_t" Unsigned 64 I64,
    F16 "float16_t" Float 16 F16,
    /// `half` without `-enable-16bit-types`: a `float` in all but overloading.
    Half "half" Float 32 F32,
    F32 "float" Float 32 F32,
    F64 "double" Float 64 F64,
    Min10Float "min10float" Float 10 F32,
    Min16Float "min16float" Float 16 F32,
    Min12Int "min12int" Signed 12 I32,
    Min16Int "min16int" Signed 16 I32,
    Min16Uint "min16uint" Unsigned 16 I32,
    /// This and the rest are other types in all but overloading: see [`Scalar::underlying`].
    NativeMin10Float "min10float" Float 16 F16,
    NativeMin16Float "min16float" Float 16 F16,
    NativeMin12Int "min12int" Signed 16 I16,
    NativeMin16Int "min16int" Signed 16 I16,
    NativeMin16Uint "min16uint" Unsigned 16 I16,
    PackedI8 "int8_t4_packed" Unsigned 32 I32,
    PackedU8 "uint8_t4_packed" Unsigned 32 I32,
}

impl Scalar {
    pub fn family(self) -> Family {
        SCALARS[self as usize].1
    }

    pub fn precision(self) -> u8 {
        SCALARS[self as usize].2
    }

    pub fn stored(self) -> ir::Scalar {
        SCALARS[self as usize].3
    }

    pub fn is_float(self) -> bool {
        self.family() == Family::Float
    }

    pub fn is_int(self) -> bool {
        matches!(self.family(), Family::Signed | Family::Unsigned)
    }

    pub fn is_signed(self) -> bool {
        self.family() == Family::Signed
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    pub fn is_min_precision(self) -> bool {
        matches!(self, Self::Min10Float | Self::Min16Float | Self::Min12Int | Self::Min16Int | Self::Min16Uint)
    }

    /// The type that a literal has when nothing gives it another.
    pub fn concrete(self) -> Self {
        match self {
            Self::LiteralInt => Self::I32,
            Self::LiteralFloat => Self::F32,
            other => other,
        }
    }

    /// What the name means under `-enable-16bit-types`.
    pub fn native(self) -> Self {
        match self {
            Self::Half => Self::F16,
            Self::Min10Float => Self::NativeMin10Float,
            Self::Min16Float => Self::NativeMin16Float,
            Self::Min12Int => Self::NativeMin12Int,
            Self::Min16Int => Self::NativeMin16Int,
            Self::Min16Uint => Self::NativeMin16Uint,
            other => other,
        }
    }

    /// The type that this one computes as.
    pub fn underlying(self) -> Self {
        match self {
            Self::NativeMin10Float | Self::NativeMin16Float => Self::F16,
            Self::NativeMin12Int | Self::NativeMin16Int => Self::I16,
            Self::NativeMin16Uint => Self::U16,
            Self::PackedI8 | Self::PackedU8 => Self::U32,
            other => other,
        }
    }

    pub fn unsigned(self) -> Self {
        match self.underlying() {
            Self::I16 => Self::U16,
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            Self::Min12Int | Self::Min16Int => Self::Min16Uint,
            other => other,
        }
    }

    /// The type in which an operator works on one operand of each type. As in DXC, unsigned wins whatever the widths.
    pub fn combine(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let both_typed = self.precision() > 0 && other.precision() > 0;
        if both_typed && (self, other) != (self.underlying(), other.underlying()) {
            return self.underlying().combine(other.underlying());
        }
        let (low, high) = if self.precision() <= other.precision() { (self, other) } else { (other, self) };
        match (low.is_float(), high.is_float()) {
            _ if low.is_literal() && high.is_literal() => Self::LiteralFloat,
            _ if both_typed && low.is_float() != high.is_float() && [low, high].contains(&Self::Half) => Self::F32,
            (true, false) => low.concrete(),
            (false, true) => high.concrete(),
            _ if high.precision() == 0 => Self::I32,
            _ if low.precision() == 0 => high,
            (true, true) if low.precision() == high.precision() => Self::F32,
            (true, true) if high == Self::Half => Self::F32,
            _ if low.family() == Family::Unsigned => high.unsigned(),
            _ => high,
        }
    }

    /// Whether converting to `wider` is a promotion, which overloading prefers to any other conversion.
    pub fn promotes_to(self, wider: Self) -> bool {
        let grows = self.precision() < wider.precision() || (self, wider) == (Self::Half, Self::F32);
        let related =
            if self.is_min_precision() { self.family() == wider.family() } else { self.is_float() == wider.is_float() };
        self.precision() > 0 && grows && related
    }

    /// Whether the two differ only in sign, or in one being a literal.
    pub fn is_akin(self, other: Self) -> bool {
        let full = |scalar: Self| scalar != Self::Bool && !scalar.is_min_precision();
        let alike = self.is_literal() || other.is_literal() || self.is_int() && self.precision() == other.precision();
        self.underlying() == other.underlying()
            || full(self) && full(other) && self.is_float() == other.is_float() && alike
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(SCALARS[*self as usize].0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Scalar,
    Vector(u16),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// A vector, or a scalar for a width of 1.
    pub fn of_width(width: u16) -> Self {
        if width == 1 { Self::Scalar } else { Self::Vector(width) }
    }

    /// Rows and columns; a vector is one row.
    pub fn grid(self) -> (u16, u16) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(width) => (1, width),
            Self::Matrix(rows, columns) => (rows.into(), columns.into()),
        }
    }

    pub fn count(self) -> u16 {
        self.grid().0 * self.grid().1
    }

    /// Whether a value of this shape converts to `to`: by splatting, by cutting off, or component for component.
    pub fn converts_to(self, to: Self) -> bool {
        let is_line = |shape: Self| shape.grid().0 == 1 || shape.grid().1 == 1;
        match (self, to) {
            _ if self.count() == 1 || to.count() == 1 => true,
            (Self::Matrix(rows, columns), Self::Matrix(to_rows, to_columns)) => {
                to_rows <= rows && to_columns <= columns
            }
            _ => self.count() == to.count() || to.count() < self.count() && is_line(self) && is_line(to),
        }
    }

    /// The shape in which an operator works on one operand of each shape.
    pub fn combine(self, other: Self) -> Option<Self> {
        let (large, small) = if self.count() >= other.count() { (self, other) } else { (other, self) };
        small.converts_to(large).then_some(large).or(large.converts_to(small).then_some(small))
    }

    /// Which component of this shape gives component `index` of `to`.
    pub fn source_component(self, to: Self, index: u16) -> u16 {
        match (self, to) {
            _ if self.count() == 1 => 0,
            (Self::Matrix(_, from), Self::Matrix(_, to)) => {
                index / u16::from(to) * u16::from(from) + index % u16::from(to)
            }
            _ => index,
        }
    }
}

/// Reads a name such as `float`, `uint16_t3` or `half4x4`.
pub(crate) fn numeric_name(name: &str) -> Option<(Scalar, Shape)> {
    let (stem, shape) = match name.as_bytes() {
        [stem @ .., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (stem, Shape::Matrix(rows - b'0', columns - b'0'))
        }
        [stem @ .., width @ b'1'..=b'4'] => (stem, Shape::Vector((width - b'0').into())),
        stem => (stem, Shape::Scalar),
    };
    let scalar = match stem {
        b"float" | b"float32_t" => Scalar::F32,
        b"uint" | b"uint32_t" | b"dword" => Scalar::U32,
        b"int8_t4_packed" => Scalar::PackedI8,
        b"uint8_t4_packed" => Scalar::PackedU8,
        b"int" | b"int32_t" => Scalar::I32,
        b"bool" => Scalar::Bool,
        b"half" => Scalar::Half,
        b"double" | b"float64_t" => Scalar::F64,
        b"float16_t" => Scalar::F16,
        b"int16_t" => Scalar::I16,
        b"uint16_t" => Scalar::U16,
        b"int64_t" => Scalar::I64,
        b"uint64_t" => Scalar::U64,
        b"min10float" => Scalar::Min10Float,
        b"min16float" => Scalar::Min16Float,
        b"min12int" => Scalar::Min12Int,
        b"min16int" => Scalar::Min16Int,
        b"min16uint" => Scalar::Min16Uint,
        _ => return None,
    };
    Some((scalar, shape))
}
