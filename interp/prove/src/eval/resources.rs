//! Handles, and the loads and stores of buffers.

use wavecheck_ir::{Access, HandleType, Imm, Marks, Op, Pointer, Scalar, Shape, Type};

use super::pointers::Place;
use super::values::Site;
use super::{Bound, Machine, Root, Step, Store, Sym, Val, unsupported};
use crate::Concern;
use crate::term::{FALSE, Kind, TRUE, Term};

/// A handle is twice a number, and odd if its index is marked as non-uniform. This number is past the end of an array,
const OUT_OF_RANGE: u64 = 0;
/// this one is not, but the pipeline binds nothing there,
const UNBOUND: u64 = 1;
/// and the descriptors follow.
const FIRST: u64 = 2;

/// The most descriptors that a computed index may choose from.
const MOST_DESCRIPTORS: usize = 32;

impl Machine<'_> {
    pub(super) fn handle_type(&self, ty: Type) -> Step<HandleType> {
        match self.module.types.as_handle(ty) {
            Some(handle) if handle.access == Access::RasterOrdered => unsupported("raster-ordered views"),
            Some(handle) if handle.shape.is_buffer() || handle.shape.is_image() || handle.shape.is_sampler() => {
                Ok(handle)
            }
            _ => unsupported("this kind of resource"),
        }
    }

    pub(super) fn resource(&mut self, site: &Site) -> Step<Val> {
        if matches!(site.data.op, Op::Handle | Op::HeapHandle) {
            return self.handle(site);
        }
        let ty = self.handle_type(site.operand_type(0))?;
        let stride = if ty.shape == Shape::Structured { ty.stride } else { 0 };
        if site.data.op == Op::BufferPtr {
            return Ok(self.pointer(Root::Buffer, |m, lane| {
                let start = Place { handle: site.args[0].syms[lane], ..m.origin() };
                let element = m.advance(start, site.args[1].syms[lane], stride, 0);
                m.advance(element, site.args[2].syms[lane], 1, stride)
            }));
        }
        self.build(site.result_type(), |m, _, lane| {
            let mut chain = Vec::new();
            for (is_it, buffer) in m.descriptors(site.args[0].syms[lane], lane, Bound::contents) {
                let bytes = m.world.size(m.g, buffer);
                let elements = m.g.op_with(Kind::UDiv, bytes, stride.max(1).into());
                chain.push((is_it, m.g.clean(elements)));
            }
            Ok(m.among(chain, 32))
        })
    }

    /// The number of each descriptor that an index may give, and how many indices are in range.
    fn table(&self, site: &Site) -> Step<(Vec<u64>, Option<u32>)> {
        let inputs = &self.world.inputs[self.side as usize];
        let shape = self.handle_type(site.result_type())?.shape;
        let bound = |descriptor: &u32| Bound::of(&inputs.descriptors[*descriptor as usize]);
        let number = |bound: Option<Bound>| {
            self.world.bounds.iter().position(|other| Some(*other) == bound).map_or(UNBOUND, |at| FIRST + at as u64)
        };
        if let Imm::Resource(id) = site.data.imm {
            let numbers = inputs.tables[id].iter().map(|entry| number(entry.as_ref().and_then(bound)));
            return Ok((numbers.collect(), self.module.resources[id].count));
        }
        let suits = |bound: &Bound| match bound {
            Bound::Buffer { .. } => shape.is_buffer(),
            Bound::Image { .. } => shape.is_image(),
            Bound::Sampler(_) => shape.is_sampler(),
        };
        let only = |slot: &Vec<u32>| match Vec::from_iter(slot.iter().filter_map(bound).filter(suits))[..] {
            [only] => number(Some(only)),
            _ => UNBOUND,
        };
        Ok((inputs.heap.iter().map(only).collect(), None))
    }

    fn handle(&mut self, site: &Site) -> Step<Val> {
        let (numbers, count) = self.table(site)?;
        let mark = u64::from(site.data.marks.contains(Marks::NON_UNIFORM));
        self.build(site.result_type(), |m, _, lane| {
            let index = site.args[0].syms[lane];
            let range = m.g.range(index.bits);
            let mut cases = Vec::new();
            let mut rest = TRUE;
            for (at, &number) in (0..=range.most).zip(&numbers).skip(range.least as usize).filter(|it| *it.1 != UNBOUND)
            {
                let is_it = m.g.equals(index.bits, at);
                cases.push((m.g.and(rest, is_it), number));
                rest = m.g.and_not(rest, is_it);
                if cases.len() > MOST_DESCRIPTORS {
                    return unsupported(format!("a computed index into more than {MOST_DESCRIPTORS} descriptors"));
                }
            }
            let is_past = count.map_or(FALSE, |count| m.g.exceeds(index.bits, count.saturating_sub(1).into()));
            // Only the range shows that the tests above leave nothing over.
            let within = range.most.min(count.map_or(u64::MAX, |count| count.saturating_sub(1).into()));
            let is_covered = cases.len() as u64 > within.saturating_sub(range.least);
            let other = cases.last().filter(|_| is_covered).map_or(UNBOUND, |case| case.1);
            cases.extend([(m.g.and(rest, is_past), OUT_OF_RANGE), (m.g.and_not(rest, is_past), other)]);
            let cases = Vec::from_iter(cases.into_iter().map(|(guard, it)| (guard, m.g.constant(32, 2 * it + mark))));
            let bits = m.g.cases(&cases);
            Ok(m.g.derived(bits, &[index]))
        })
    }

    /// What a handle may lead to, where `suits` gives anything, and when. Notes the hazards of using it.
    pub(super) fn descriptors<T>(&mut self, handle: Sym, lane: usize, suits: fn(Bound) -> Option<T>) -> Vec<(Term, T)> {
        let bits = self.relied_on(lane, handle);
        let number = self.g.op_with(Kind::LShr, bits, 1);
        let range = self.g.range(number);
        let mut found = Vec::new();
        for candidate in range.least..=range.most.min(FIRST + self.world.bounds.len() as u64 - 1) {
            let is_it = self.g.equals(number, candidate);
            match candidate.checked_sub(FIRST).and_then(|at| suits(self.world.bounds[at as usize])) {
                _ if is_it == FALSE => {}
                Some(target) => found.push((is_it, target)),
                None if candidate == OUT_OF_RANGE => self.fault(lane, is_it),
                None => self.escape(lane, is_it, Concern::Descriptor),
            }
        }
        found
    }

    /// Notes where two lanes of a wave use different resources, unless both say that they may.
    pub(super) fn check_uniformity(&mut self, handles: &Val) {
        for lane in self.running() {
            for other in lane / self.world.wave_size * self.world.wave_size..lane {
                let both = [lane, other].map(|lane| handles.syms[lane].bits);
                if both[0] == both[1] {
                    continue;
                }
                let [own, theirs] = both.map(|bits| self.g.op_with(Kind::LShr, bits, 1));
                let differs = self.g.ne(own, theirs);
                let marks = both.map(|bits| self.g.op_with(Kind::And, bits, 1));
                let [own, theirs] = marks.map(|mark| self.g.is_not_zero(mark));
                let are_marked = self.g.and(own, theirs);
                let strays = self.g.and_not(differs, are_marked);
                let strays = self.writes(other, strays);
                let strays = self.writes(lane, strays);
                let hazard = self.hazard(lane, strays, Concern::Divergence);
                self.effects.divergences.extend(hazard);
            }
        }
    }

    /// The value for whichever descriptor it is. If it is none of them, there is a hazard.
    pub(super) fn among(&mut self, mut chain: Vec<(Term, Sym)>, width: u32) -> Sym {
        let last = chain.pop().map_or_else(|| self.g.undefined(width), |link| link.1);
        self.g.first_of(&chain, last)
    }

    fn layout(&self, ty: Pointer) -> Step<Vec<(u32, Scalar)>> {
        self.widths(ty.pointee)?;
        let Some(layout) = ty.layout else { return unsupported("a buffer pointer with no layout") };
        let mut leaves = Vec::new();
        self.module.types.for_each_offset(layout, 0, &mut |offset, scalar| leaves.push((offset, scalar)));
        Ok(leaves)
    }

    /// Whether a scalar lies within a buffer, and whether it is there by an overrun or is misaligned.
    pub(super) fn situation(&mut self, place: Place, buffer: usize, bytes: u32) -> [Term; 2] {
        let fits = self.world.holds(self.g, buffer, place.address.bits, bytes);
        let is_inside = self.g.and_not(fits, place.is_far);
        let low_bits = self.g.op_with(Kind::And, place.address.bits, (bytes.min(4) - 1).into());
        let is_misaligned = self.g.is_not_zero(low_bits);
        let is_misaligned = self.g.and(is_inside, is_misaligned);
        [is_inside, self.g.or(place.overrun, is_misaligned)]
    }

    /// Whether the end of a buffer cannot fall between the units of a scalar.
    fn is_indivisible(&mut self, place: Place, buffer: usize, bytes: u32) -> bool {
        let [first, all] = [self.world.unit, bytes].map(|it| self.world.holds(self.g, buffer, place.address.bits, it));
        first == all
    }

    /// The address of each unit of a scalar.
    pub(super) fn units(&mut self, place: Place, bytes: u32) -> Vec<Term> {
        let offsets = (0..bytes).step_by(self.world.unit as usize);
        offsets.map(|offset| self.g.op_with(Kind::Add, place.address.bits, offset.into())).collect()
    }

    pub(super) fn load_buffer(&mut self, pointer: &Val, ty: Pointer) -> Step<Val> {
        let leaves = self.layout(ty)?;
        self.check_uniformity(pointer);
        self.build(ty.pointee, |m, leaf, lane| {
            let (offset, scalar) = leaves[leaf];
            let place = m.displace(m.place(pointer, lane), offset);
            let mut chain = Vec::new();
            for (is_it, buffer) in m.descriptors(place.handle, lane, Bound::contents) {
                chain.push((is_it, m.load_scalar(place, buffer, scalar.bytes(), lane)));
            }
            let word = m.among(chain, 8 * scalar.bytes());
            let zero = m.g.known(32, 0);
            Ok(if scalar == Scalar::Bool { m.g.integer(Op::INe, 1, &[word, zero]) } else { word })
        })
    }

    fn load_scalar(&mut self, place: Place, buffer: usize, bytes: u32, lane: usize) -> Sym {
        let [is_inside, is_bad] = self.situation(place, buffer, bytes);
        let width = 8 * self.world.unit;
        let addresses = self.units(place, bytes);
        let parts = Vec::from_iter(addresses.iter().map(|&at| self.read(Store::Buffer(buffer), at, width, lane)));
        let value = self.g.joined(&parts);
        // The first contents are zero past the end already.
        let is_untouched =
            parts.iter().zip(&addresses).all(|(&part, &at)| part == self.world.contents(self.g, buffer, at))
                && self.is_indivisible(place, buffer, bytes);
        let is_read = if is_untouched { self.g.not(place.is_far) } else { is_inside };
        let zero = self.g.known(8 * bytes, 0);
        let value = self.g.either(is_read, value, zero);
        // A load at an undefined address does no harm, but gives an undefined value.
        let unsure = self.g.unsure(place.address);
        let spoiled = self.g.or(is_bad, unsure);
        self.g.spoil(value, spoiled)
    }

    /// Notes the hazards of writing a scalar, and gives the condition on which that takes place.
    pub(super) fn check_write(&mut self, place: Place, buffer: usize, bytes: u32, is_it: Term, lane: usize) -> Term {
        self.relied_on(lane, place.address);
        let [is_inside, is_bad] = self.situation(place, buffer, bytes);
        let is_bad = self.g.and(is_it, is_bad);
        let is_bad = self.writes(lane, is_bad);
        self.fault(lane, is_bad);
        // Nothing can see what is written wholly past the end.
        if self.is_indivisible(place, buffer, bytes) {
            self.g.and_not(is_it, place.is_far)
        } else {
            self.g.and(is_it, is_inside)
        }
    }

    pub(super) fn store_buffer(&mut self, pointer: &Val, ty: Pointer, value: &Val) -> Step {
        let width = 8 * self.world.unit;
        self.check_uniformity(pointer);
        for (leaf, (offset, scalar)) in self.layout(ty)?.into_iter().enumerate() {
            for lane in self.running() {
                let place = self.displace(self.place(pointer, lane), offset);
                let sym = self.at(value, leaf, lane);
                let sym = if scalar == Scalar::Bool { self.g.integer(Op::ZExt, 32, &[sym]) } else { sym };
                for (is_it, buffer) in self.descriptors(place.handle, lane, Bound::contents) {
                    let condition = self.check_write(place, buffer, scalar.bytes(), is_it, lane);
                    for (at, address) in (0..).zip(self.units(place, scalar.bytes())) {
                        let part = self.g.slice_of(sym, at * width, width);
                        self.write(Store::Buffer(buffer), address, part, condition, lane);
                    }
                }
                self.world.within_limits(self.g, self.steps)?;
            }
        }
        Ok(())
    }
}

impl Bound {
    pub(super) fn contents(self) -> Option<usize> {
        if let Self::Buffer { buffer, .. } = self { Some(buffer) } else { None }
    }

    pub(super) fn counter(self) -> Option<usize> {
        if let Self::Buffer { counter, .. } = self { counter } else { None }
    }
}
