//! Rules for the ops that only move values: copies, selects, casts, and the parts of vectors and aggregates.

use smallvec::SmallVec;
use wavecheck_ir::Op::{
    Bitcast, Construct, Copy, Extract, ExtractDynamic, Insert, InsertDynamic, Not, Select, Shuffle,
};
use wavecheck_ir::{Args, Constant, Imm, Scalar, Type, Value};

use super::{Folder, Node};
use crate::Fault;

/// The widest vector whose components the rules trace one by one.
const MAX_TRACED: u16 = 16;
/// How many inserts and shuffles a component is traced through.
const MAX_STEPS: usize = 64;

rules! {
    "composite",
    copy: Copy;
    select: Select;
    bitcast: Bitcast;
    constant_index: ExtractDynamic InsertDynamic;
    extract: Extract;
    rebuild_aggregate: Construct;
    gather: Construct Insert Shuffle;
}

fn is_undef(f: &Folder, value: Value) -> bool {
    f.e.b.func.as_constant(value) == Some(&Constant::Undef)
}

fn copy(_: &mut Folder, n: &Node) -> Option<Value> {
    n.args.first().copied()
}

fn select(f: &mut Folder, n: &Node) -> Option<Value> {
    let [condition, a, b] = n.args[..] else { return None };
    if let Some(bits) = f.bits(condition) {
        return Some(if bits == 0 { b } else { a });
    }
    if a == b || is_undef(f, b) {
        return Some(a);
    }
    if is_undef(f, a) {
        return Some(b);
    }
    if let Some(negation) = f.feeder(condition, &[Not]) {
        return Some(f.build(Select, Imm::None, &[negation.args[0], b, a], n.ty));
    }
    // `select(c, x, false)` is no `and`: that would be undefined wherever `x` is.
    match (f.bits(a)?, f.bits(b)?) {
        _ if n.ty != f.ty(condition) || n.scalar() != Scalar::Bool => None,
        (1, _) => Some(condition),
        _ => Some(f.op(Not, &[condition])),
    }
}

fn bitcast(f: &mut Folder, n: &Node) -> Option<Value> {
    if f.ty(n.args[0]) == n.ty {
        return Some(n.args[0]);
    }
    let x = f.feeder(n.args[0], &[Bitcast])?.args[0];
    Some(f.build(Bitcast, Imm::None, &[x], n.ty))
}

fn constant_index(f: &mut Folder, n: &Node) -> Option<Value> {
    let (&index, operands) = n.args.split_last()?;
    let index = f.bits(index).filter(|&index| index < f.ty(operands[0]).width().into())?;
    Some(f.build(if n.op == InsertDynamic { Insert } else { Extract }, Imm::Index(index as u32), operands, n.ty))
}

/// Where a member comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Whole(Value),
    Member(Value, u32),
}

impl Folder<'_, '_> {
    /// A component of a vector, where a scalar is its own.
    fn component_of(&self, value: Value, index: u32) -> Source {
        if self.ty(value).is_vector() { Source::Member(value, index) } else { Source::Whole(value) }
    }

    /// Where the member of a `construct`, `insert` or `shuffle` comes from.
    fn step(&self, n: &Node, mut index: u32) -> Option<Source> {
        if !self.e.rule(if n.op == Insert { "composite/through_insert" } else { "composite/through_parts" }) {
            return None;
        }
        match n.imm {
            Imm::Index(written) => {
                let same = (written == index) != self.e.fault(Fault::InsertExtractCasesSwapped);
                return Some(if same { Source::Whole(n.args[1]) } else { Source::Member(n.args[0], index) });
            }
            Imm::Components(ref components) => index = (*components.get(index as usize)?).into(),
            _ if !n.ty.is_vector() => return n.args.get(index as usize).copied().map(Source::Whole),
            _ => {}
        }
        for &part in &n.args {
            let width = u32::from(self.ty(part).width());
            if index < width + u32::from(width > 1 && self.e.fault(Fault::ExtractConstructOffByOne)) {
                return Some(self.component_of(part, index));
            }
            index -= width;
        }
        None
    }

    /// Follows a member back through the ops that moved it.
    fn trace(&mut self, mut source: Source) -> Source {
        for _ in 0..MAX_STEPS {
            let Source::Member(whole, index) = source else { break };
            let Some(earlier) = self.feeder(whole, &[Construct, Insert, Shuffle]).and_then(|n| self.step(&n, index))
            else {
                break;
            };
            source = earlier;
        }
        source
    }

    /// The same source, as a member of another value if it was extracted from one.
    fn as_member(&mut self, source: Source) -> Option<(Value, u32)> {
        match source {
            Source::Member(whole, index) => Some((whole, index)),
            Source::Whole(value) => match self.feeder(value, &[Extract])? {
                Node { imm: Imm::Index(index), args, .. } => Some((args[0], index)),
                _ => None,
            },
        }
    }
}

fn extract(f: &mut Folder, n: &Node) -> Option<Value> {
    let Imm::Index(index) = n.imm else { return None };
    match f.trace(Source::Member(n.args[0], index)) {
        Source::Whole(value) => Some(value),
        Source::Member(whole, _) if whole == n.args[0] => None,
        Source::Member(whole, index) => Some(f.build(Extract, Imm::Index(index), &[whole], n.ty)),
    }
}

/// An aggregate made of the members of another, in order, is that one.
fn rebuild_aggregate(f: &mut Folder, n: &Node) -> Option<Value> {
    let Type::Aggregate(_) = n.ty else { return None };
    let (whole, _) = f.as_member(Source::Whole(*n.args.first()?))?;
    let in_place = |(&part, index)| f.as_member(Source::Whole(part)) == Some((whole, index));
    (n.args.iter().zip(0..).all(in_place) && f.ty(whole) == n.ty).then_some(whole)
}

/// A vector whose components come from at most two others is one shuffle, or one of them. One whose components are
/// all known as scalars is one `construct`.
fn gather(f: &mut Folder, n: &Node) -> Option<Value> {
    if !(2..=MAX_TRACED).contains(&n.ty.width()) {
        return None;
    }
    let sources = (0..n.ty.width().into()).map(|index| f.step(n, index).map(|source| f.trace(source)));
    let sources: SmallVec<[Source; 4]> = sources.collect::<Option<_>>()?;
    shuffle_of(f, n, &sources).or_else(|| {
        let scalar = |source: &Source| if let Source::Whole(value) = *source { Some(value) } else { None };
        let scalars: Args = sources.iter().map(scalar).collect::<Option<_>>()?;
        (n.op != Construct).then(|| f.build(Construct, Imm::None, &scalars, n.ty))
    })
}

fn shuffle_of(f: &mut Folder, n: &Node, sources: &[Source]) -> Option<Value> {
    let members = sources.iter().map(|&source| f.as_member(source).filter(|member| f.ty(member.0).is_vector()));
    let members: SmallVec<[(Value, u32); 4]> = members.collect::<Option<_>>()?;
    let first = members[0].0;
    let second = members.iter().map(|member| member.0).find(|&vector| vector != first).unwrap_or(first);
    let place = |&(vector, index): &(Value, u32)| match vector {
        _ if vector == first => Some(index as u16),
        _ => (vector == second).then(|| index as u16 + f.ty(first).width()),
    };
    let components: SmallVec<[u16; 4]> = members.iter().map(place).collect::<Option<_>>()?;
    if f.ty(first) == n.ty && components.iter().copied().eq(0..n.ty.width()) {
        return Some(first);
    }
    let is_done = n.op == Shuffle && n.args.contains(&first) && n.args.contains(&second);
    (!is_done).then(|| f.build(Shuffle, Imm::Components(components[..].into()), &[first, second], n.ty))
}
