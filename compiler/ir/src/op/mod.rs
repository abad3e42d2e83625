//! What can be said about an op. `table.rs` says it, once for each.

mod imm;
mod table;

pub use imm::{AtomicOp, BarrierMode, ImageOperands, Imm, ImmKind, Opaque, Reduction};
pub use table::Op;

use crate::{Scalar, ShaderFlags, Type};

/// One row of the op table.
#[derive(Debug)]
pub struct OpInfo {
    /// Its name in IR text.
    pub name: &'static str,
    /// The types of its operands and results.
    pub signature: Signature,
    /// The kind of immediate that it has.
    pub imm: ImmKind,
    /// What a pass has to respect in it.
    pub props: Props,
    /// How exact its result is.
    pub tolerance: Tolerance,
    /// The shader flags that every use needs. Others depend on its types and operands.
    pub flags: ShaderFlags,
}

impl Op {
    /// Whether the op has any of `props`.
    #[inline]
    pub fn has(self, props: Props) -> bool {
        self.info().props.intersects(props)
    }
}

bitflags::bitflags! {
    /// What an op does besides giving its results, and the laws that it obeys.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Props: u16 {
        /// Reads memory or state that can change.
        const READS = 1 << 0;
        /// Writes memory, or has another effect.
        const WRITES = 1 << 1;
        /// Its result or effect depends on which lanes run it together.
        const CONVERGENT = 1 << 2;
        /// May have only one call site, once calls are expanded.
        const NO_DUPLICATE = 1 << 3;
        /// Has undefined behaviour on some operands, so it may not run where it did not before.
        const MAY_TRAP = 1 << 4;
        /// Gives an undefined value on some operands.
        const MAY_BE_UNDEFINED = 1 << 5;
        /// Its first two operands may be swapped.
        const COMMUTATIVE = 1 << 6;
        /// May be regrouped; a float op only when not precise.
        const ASSOCIATIVE = 1 << 7;
        /// Fast math applies: `precise` changes what may be done to it.
        const FLOAT_MATH = 1 << 8;
        /// Owns regions.
        const CONSTRUCT = 1 << 9;
        /// Ends its region.
        const TERMINATOR = 1 << 10;
        /// Each execution gives a new result, so two are never the same value.
        const UNIQUE = 1 << 11;
        /// May differ between lanes even when its operands do not.
        const PER_LANE = 1 << 12;
        /// The same in every lane that runs it together, whatever its operands.
        const WAVE_UNIFORM = 1 << 13;
    }
}

/// A set of component types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Class {
    Bool,
    Int,
    /// Integers and booleans.
    Bits,
    Float,
    Only(Scalar),
    Any,
}

impl Class {
    /// Whether a scalar is of this class.
    #[inline]
    pub fn admits(self, scalar: Scalar) -> bool {
        match self {
            Self::Bool => scalar == Scalar::Bool,
            Self::Int => scalar.is_int(),
            Self::Bits => !scalar.is_float(),
            Self::Float => scalar.is_float(),
            Self::Only(only) => scalar == only,
            Self::Any => true,
        }
    }
}

/// The component type of a [`Signature::Map`]'s result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapResult {
    /// The operands' type.
    Same,
    /// This scalar, at the operands' width.
    Is(Scalar),
    /// Any of this class that the instruction names.
    Chosen(Class),
}

/// The types of an op's operands and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// Component by component: this many scalars or vectors of one type of this class, and a result as wide.
    Map(usize, Class, MapResult),
    /// As a one-operand `Map` with the same result, but with further operands of fixed types.
    MapWith(Class, &'static [Type]),
    /// Operand types and result types.
    Fixed(&'static [Type], &'static [Type]),
    /// A rule of its own, given in the op's description.
    Own,
}

/// How far a correct implementation may be from the exact result: the looser of Direct3D's and Vulkan's limits for
/// 32-bit floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// It does not round.
    Exact,
    /// The exact result, rounded to nearest.
    Rounded,
    /// So many units in the last place, plus an absolute error, for operands up to a magnitude.
    Within {
        /// Units in the last place.
        ulps: f32,
        /// Added to those.
        absolute: f32,
        /// The greatest magnitude of an operand for which that holds.
        range: f32,
    },
}
