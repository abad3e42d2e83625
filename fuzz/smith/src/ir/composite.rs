//! The ops that only move values: selects, casts, and the parts of vectors and aggregates.

use wavecheck_ir::{Aggregate, Imm, Op, Scalar, Type, Value};

use super::Generator;
use super::arithmetic::needs;
use crate::Features;

/// The ways to spell 64 bits as integers.
const QUADWORDS: [(Type, Features); 3] = [
    (Type::Num(Scalar::I32, 2), Features::VECTORS),
    (Type::Num(Scalar::I64, 1), Features::INT_64),
    (Type::Num(Scalar::I16, 4), Features::BITS_16.union(Features::VECTORS)),
];

impl Generator<'_, '_> {
    pub(super) fn composite_op(&mut self) -> Option<()> {
        let ty = if self.choose.percent(35) { self.aggregate_type() } else { self.any_number() };
        let count = self.module.types.member_count(ty).filter(|_| ty.scalar().is_none() || ty.is_vector());
        let index = self.choose.below(count.unwrap_or(0) as usize) as u32;
        let (first, member) = (self.resting(ty), self.module.types.member(ty, index).filter(|_| count.is_some()));
        let value = match (self.choose.below(10), member) {
            (0, Some(_)) => self.derive(ty),
            (1 | 2, Some(_)) => self.build().extract(first, index),
            (3 | 4, Some(member)) => {
                let part = self.resting(member);
                self.build().insert(first, index, part)
            }
            (5, Some(member)) if ty.is_vector() => {
                let (part, at) = (self.resting(member), self.index_below(count?));
                let changed = self.build().op(Op::InsertDynamic, &[first, part, at]);
                let at = self.index_below(count?);
                self.build().op(Op::ExtractDynamic, &[changed, at])
            }
            (6 | 7, Some(_)) if ty.is_vector() => {
                let second = self.resting(ty);
                let picks =
                    (0..self.choose.between(2, 4)).map(|_| self.choose.below(usize::from(ty.width()) * 2) as u16);
                let picks = Imm::Components(picks.collect());
                self.build().op_with(Op::Shuffle, picks, &[first, second])
            }
            (8, _) if ty.scalar() != Some(Scalar::Bool) && ty.scalar().is_some() && self.has(needs(Op::AmdReduce)) => {
                let (second, lane) = (self.resting(ty), self.choose.between(0, 3));
                let lane = self.build().i32(lane);
                // The replacement must be the same in every lane.
                let second = self.build().op(Op::WaveReadFirst, &[second]);
                self.build().op(Op::AmdWriteInvocation, &[first, second, lane])
            }
            _ => {
                let (condition, second) = (self.resting(Type::BOOL), self.resting(ty));
                self.build().op(Op::Select, &[condition, first, second])
            }
        };
        self.offer(value);
        Some(())
    }

    /// A value put together from the members of one or two others, mostly in their places: a copy, or nearly one.
    pub(super) fn rebuild(&mut self) -> Option<()> {
        let ty = if self.choose.percent(65) { self.aggregate_type() } else { self.any_number() };
        let count = self.module.types.member_count(ty).filter(|_| ty.scalar().is_none() || ty.is_vector())?;
        // A longer array has the same members in the same places, and yet is no copy.
        let longer = match self.module.types.as_aggregate(ty) {
            Some(&Aggregate::Array(element, len)) if self.choose.percent(30) => {
                self.module.types.array(element, len + 1)
            }
            _ => ty,
        };
        let mut first = self.resting(longer);
        // The parts of what was just put together are known, which leaves no whole to find.
        if self.choose.percent(50) {
            let (condition, other) = (self.resting(Type::BOOL), self.constant(longer));
            first = self.build().op(Op::Select, &[condition, first, other]);
        }
        let (second, straying) = (self.resting(ty), self.choose.pick(&[0, 30]));
        let part = |index: u32| {
            let (other, types) = (self.choose.between(0, count - 1), &self.module.types);
            let strays = self.choose.percent(straying) && types.member(ty, other) == types.member(ty, index);
            let whole = if self.choose.percent(straying) { second } else { first };
            self.build().extract(whole, if strays { other } else { index })
        };
        let parts: Vec<Value> = (0..count).map(part).collect();
        let value = self.build().typed(Op::Construct, Imm::None, &parts, ty);
        self.offer(value);
        Some(())
    }

    /// The same bits under a few types in turn.
    pub(super) fn bitcasts(&mut self) -> Option<()> {
        let mut types: Vec<Type> = QUADWORDS.iter().filter(|row| self.has(row.1)).map(|row| row.0).collect();
        (types.len() > 1).then_some(())?;
        let first = self.choose.below(types.len());
        types.rotate_left(first);
        let mut value = if self.choose.percent(40) { self.constant(types[0]) } else { self.resting(types[0]) };
        for &ty in types.iter().cycle().skip(1).take(self.choose.pick(&[1, 1, 2, 3])) {
            value = self.build().typed(Op::Bitcast, Imm::None, &[value], ty);
        }
        self.offer(value);
        Some(())
    }
}
