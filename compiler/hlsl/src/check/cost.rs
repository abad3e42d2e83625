//! How well an argument fits a parameter, ranked as DXC ranks it.

use super::Checker;
use crate::hir::{Node, Passing};
use crate::types::{Scalar, Type};

/// How poor a match is. Each kind of conversion is counted over all the arguments, and one of a worse kind outweighs
/// any number of the kinds below it.
pub(super) type Cost = u128;

/// A conversion is ranked as two: of the argument and of the parameter to the type that an operator would give them.
#[derive(Clone, Copy)]
enum Penalty {
    /// A literal gets another type than it has alone. This decides only between forms of an intrinsic.
    Literal,
    /// The same components under another name, or one step from derived to base.
    Spelling,
    Splat,
    ParameterPromoted,
    ArgumentPromoted,
    ParameterResigned,
    ArgumentResigned,
    FromEnum,
    ParameterCast,
    ArgumentCast,
    Truncation,
    UserConversion,
}

impl Penalty {
    fn cost(self, applies: bool) -> Cost {
        Cost::from(applies) << (8 * self as u32)
    }
}

/// Whether a call cannot choose between two functions with these costs.
pub(super) fn is_tie(a: Cost, b: Cost) -> bool {
    a / Penalty::Spelling.cost(true) == b / Penalty::Spelling.cost(true)
}

/// `penalties` are for a promotion, a change of sign and any other cast.
fn step(from: Scalar, to: Scalar, [promoted, resigned, cast]: [Penalty; 3]) -> Cost {
    match () {
        () if from.promotes_to(to) => promoted.cost(true),
        () if !from.is_akin(to) => cast.cost(true),
        () => resigned.cost(from.underlying() != to.underlying() && !from.is_literal() && !to.is_literal()),
    }
}

impl<'a> Checker<'a> {
    /// The cost of an implicit conversion, if there is one.
    pub(super) fn cost(&self, from: Type, to: Type) -> Option<Cost> {
        use Penalty::*;
        if from == to {
            return Some(0);
        }
        if !self.converts(from, to) {
            return None;
        }
        let (Some((a, a_shape)), Some((b, b_shape))) = (from.numeric(), to.numeric()) else {
            let steps = self.program.types.path_to_base(from, to).map_or(1, |path| path.len() as Cost);
            return Some(Spelling.cost(true) * steps);
        };
        let common = a.combine(b);
        let costs = [
            Literal.cost(a.is_literal() && a.concrete() != b),
            Spelling.cost(
                a_shape != b_shape && a_shape.count() == b_shape.count() || a != b && a.underlying() == b.underlying(),
            ),
            Splat.cost(a_shape.count() < b_shape.count()),
            step(common, b, [ParameterPromoted, ParameterResigned, ParameterCast]),
            step(a, common, [ArgumentPromoted, ArgumentResigned, ArgumentCast]),
            FromEnum.cost(matches!(from, Type::Enum(..))),
            ParameterCast.cost(matches!(to, Type::Enum(..))),
            Truncation.cost(a_shape.count() > b_shape.count()),
        ];
        Some(costs.iter().sum())
    }

    /// The cost of passing `arg` as a parameter of type `formal`, if it can be.
    pub(super) fn passing_cost(&mut self, arg: Node<'a>, formal: Type, passing: Passing) -> Option<Cost> {
        match passing {
            Passing::In => {
                let by_operator = |this: &mut Self| {
                    this.conversion_operator(arg.ty, Some(formal)).map(|_| Penalty::UserConversion.cost(true))
                };
                self.cost(arg.ty, formal).or_else(|| by_operator(self))
            }
            Passing::Reference => (arg.ty == formal).then_some(0),
            // A derived struct is passed as its base part, and a wider vector as its first components.
            Passing::Out | Passing::InOut => match (self.cost(arg.ty, formal), self.cost(formal, arg.ty)) {
                (_, Some(back)) if passing == Passing::Out => Some(back),
                (there, back) => there.map(|there| there + back.unwrap_or(0)),
            },
        }
    }
}
