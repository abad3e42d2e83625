//! Prints types, layouts and constants.

use std::fmt::{Display, Formatter, Result, from_fn};

use crate::{Aggregate, Constant, Layout, LayoutData, Scalar, Type, Types};

/// The word for a variant of one of the IR's enums.
pub(super) fn word(variant: impl Into<&'static str>) -> &'static str {
    variant.into()
}

pub(super) fn commas<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

impl Types {
    /// A type as IR text spells it.
    pub fn display(&self, ty: Type) -> impl Display {
        from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut Formatter<'_>, ty: Type) -> Result {
        if let Some(pointer) = self.as_pointer(ty) {
            return match pointer.layout {
                Some(layout) => write!(f, "ptr<buffer, {}>", self.display_layout(layout)),
                None => write!(f, "ptr<{}, {}>", word(pointer.space), self.display(pointer.pointee)),
            };
        }
        if let Some(handle) = self.as_handle(ty) {
            write!(f, "handle<{}, {}", word(handle.shape), word(handle.access))?;
            handle.element.iter().try_for_each(|&element| write!(f, ", {}", self.display_layout(element)))?;
            return if handle.stride == 0 { write!(f, ">") } else { write!(f, ", stride {}>", handle.stride) };
        }
        match (ty, self.as_aggregate(ty)) {
            (_, Some(Aggregate::Array(element, len))) => write!(f, "[{len} x {}]", self.display(*element)),
            (_, Some(Aggregate::Struct(members))) => {
                write!(f, "{{{}}}", commas(members.iter().map(|&ty| self.display(ty))))
            }
            (Type::Num(scalar, 1), _) => f.write_str(word(scalar)),
            (_, None) => write!(f, "{}x{}", ty.scalar().map_or("", word), ty.width()),
        }
    }

    fn display_layout(&self, layout: Layout) -> impl Display {
        from_fn(move |f| self.write_layout(f, layout))
    }

    fn write_layout(&self, f: &mut Formatter<'_>, layout: Layout) -> Result {
        match *self.layout_data(layout) {
            LayoutData::Num { scalar, width, stride } => {
                self.write_type(f, Type::Num(scalar, width))?;
                if stride == scalar.bytes() { Ok(()) } else { write!(f, " stride {stride}") }
            }
            LayoutData::Array { element, len, stride } => {
                write!(f, "[{len} x {}] stride {stride}", self.display_layout(element))
            }
            LayoutData::Struct(ref members) => {
                let member =
                    |&(offset, layout)| from_fn(move |f| write!(f, "{offset}: {}", self.display_layout(layout)));
                write!(f, "{{{}}}", commas(members.iter().map(member)))
            }
        }
    }

    /// A constant without its type.
    pub(super) fn display_constant(&self, ty: Type, constant: &Constant) -> impl Display {
        from_fn(move |f| match constant {
            Constant::Undef => f.write_str("undef"),
            Constant::Splat(bits) => ty.scalar().unwrap_or(Scalar::I64).display(*bits).fmt(f),
            Constant::Leaves(leaves) => {
                let mut scalars = Vec::new();
                self.for_each_leaf(ty, &mut |leaf| scalars.push(leaf.scalar().unwrap_or(Scalar::I64)));
                write!(f, "({})", commas(scalars.iter().zip(leaves.iter()).map(|(scalar, &bits)| scalar.display(bits))))
            }
        })
    }
}

impl Scalar {
    /// The value with these bits, in the shortest form that reads back to them.
    pub fn display(self, bits: u64) -> impl Display {
        from_fn(move |f| match self {
            Self::Bool => write!(f, "{}", bits != 0),
            _ if self.is_int() => write!(f, "{}", self.signed(bits)),
            _ if !self.float_value(bits).is_finite() => write!(f, "{bits:#x}"),
            Self::F64 => write!(f, "{:?}", self.float_value(bits)),
            _ => write!(f, "{:?}", self.float_value(bits) as f32),
        })
    }
}
