//! What values a term can have, whatever the inputs. This ends counted loops and tells addresses apart.

use super::value::signed;
use super::{Graph, Input, Kind, Node, Term, mask};

/// Unsigned bounds, and the bits that can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub least: u64,
    pub most: u64,
    pub bits: u64,
}

/// Every bit up to the highest that is set.
fn filled(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

/// Every bit but so many at the bottom.
fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

impl Range {
    pub fn only(value: u64) -> Self {
        Self { least: value, most: value, bits: value }
    }

    pub fn all(width: u32) -> Self {
        Self::between(0, mask(width))
    }

    fn between(least: u64, most: u64) -> Self {
        Self { least, most, bits: filled(most) }
    }

    fn within(self, bits: u64) -> Self {
        let bits = self.bits & bits;
        Self { least: self.least, most: self.most.min(bits), bits }
    }

    fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most), bits: self.bits | other.bits }
    }

    pub fn is_apart_from(self, other: Self) -> bool {
        let excludes = |range: Self, point: Self| point.least == point.most && point.least & !range.bits != 0;
        self.most < other.least || other.most < self.least || excludes(self, other) || excludes(other, self)
    }
}

impl Graph {
    pub fn is_not_negative(&self, term: Term) -> bool {
        self.range(term).most <= mask(self.width(term)) >> 1
    }

    /// A term as a multiple of another.
    pub(super) fn as_multiple(&self, term: Term) -> (Term, u64) {
        if let Kind::Scale(factor) = self.kind(term) { (self.args(term)[0], factor) } else { (term, 1) }
    }

    /// The bounds of a sum of multiples, if it wraps as often at one end as at the other.
    fn linear_bounds(&self, width: u32, parts: impl Iterator<Item = (Term, u64)>) -> Option<Range> {
        let mut least = 0i128;
        let mut most = 0i128;
        for (term, factor) in parts {
            let range = self.range(term);
            let factor = i128::from(signed(width, factor));
            let low = factor.checked_mul(range.least.into())?;
            let high = factor.checked_mul(range.most.into())?;
            least = least.checked_add(low.min(high))?;
            most = most.checked_add(low.max(high))?;
        }
        (least >> width == most >> width).then(|| Range::between(least as u64 & mask(width), most as u64 & mask(width)))
    }

    pub(super) fn range_of(&self, node: &Node) -> Range {
        let Node { kind, width, ref args } = *node;
        let all = Range::all(width);
        let each = || args.iter().map(|&arg| self.range(arg));
        let a = each().next().unwrap_or(all);
        let b = each().nth(1).unwrap_or(all);
        let any_bits = || each().fold(0, |bits, range| bits | range.bits);
        let greatest_least = || each().map(|range| range.least).max().unwrap_or(0);
        let least_most = || each().map(|range| range.most).min().unwrap_or(0);
        let shifted = |bits: u64, count: u64| if count < 64 { bits >> count } else { 0 };
        match kind {
            Kind::Input(Input::Position { .. }) if width == 32 => Range::between(0, 32768f32.to_bits().into()),
            Kind::Mux => b.or(self.range(args[2])),
            Kind::Cases => each().skip(1).step_by(2).reduce(Range::or).unwrap_or(all),
            Kind::Add => {
                let bounds = self.linear_bounds(width, args.iter().map(|&arg| self.as_multiple(arg))).unwrap_or(all);
                let never_carries = each().map(|range| range.bits.count_ones()).sum::<u32>() == any_bits().count_ones();
                bounds.within(if never_carries { any_bits() } else { above(any_bits().trailing_zeros()) })
            }
            Kind::Scale(factor) => {
                let bounds = self.linear_bounds(width, [(args[0], factor)].into_iter()).unwrap_or(all);
                bounds.within(match factor.is_power_of_two() {
                    true => a.bits << factor.ilog2(),
                    false => above(a.bits.trailing_zeros() + factor.trailing_zeros()),
                })
            }
            Kind::Mul => match each().try_fold(1u64, |product, range| product.checked_mul(range.most)) {
                Some(most) if most <= all.most => Range::between(0, most),
                _ => all,
            },
            Kind::And => each().fold(Range::between(0, least_most()), |range, arg| range.within(arg.bits)),
            Kind::Or => Range { least: greatest_least(), ..all.within(any_bits()) },
            Kind::Xor => all.within(any_bits()),
            Kind::UMin => Range { most: least_most(), ..each().fold(a, Range::or) }.within(filled(least_most())),
            Kind::UMax => Range { least: greatest_least(), ..each().fold(a, Range::or) },
            Kind::SMin => {
                // A bound from above leaves negative values.
                let is_unsigned = args.iter().all(|&arg| self.is_not_negative(arg));
                if is_unsigned { Range::between(0, least_most()) } else { all }
            }
            Kind::SMax if args.iter().any(|&arg| self.is_not_negative(arg)) => {
                let floors = args.iter().filter(|&&arg| self.is_not_negative(arg)).map(|&arg| self.range(arg).least);
                Range::between(floors.max().unwrap_or(0), all.most >> 1)
            }
            Kind::LShr if b.least == b.most => {
                Range::between(shifted(a.least, b.most), shifted(a.most, b.most)).within(shifted(a.bits, b.most))
            }
            Kind::LShr => Range::between(0, shifted(a.most, b.least)),
            Kind::Shl if b.most < width.into() && a.most <= all.most >> b.most => {
                Range::between(a.least, a.most << b.most)
            }
            Kind::UDiv if b.least > 0 => Range::between(a.least / b.most, a.most / b.least),
            Kind::URem if b.least > 0 => Range::between(0, a.most.min(b.most - 1)),
            Kind::URem => Range::between(0, a.most),
            Kind::ZExt => a,
            Kind::Trunc if a.most <= all.most => a,
            Kind::Trunc => all.within(a.bits),
            Kind::CountBits => Range::between(0, a.bits.count_ones().into()),
            _ => all,
        }
    }
}
