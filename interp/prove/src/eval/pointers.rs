//! Pointers, and loads and stores through them. Outside buffers an address counts scalars; in a buffer, bytes.

use std::rc::Rc;

use wavecheck_ir::{Constant, LayoutData, Marks, Op, Pointer, Space, Type};

use super::memory::Store;
use super::values::Site;
use super::world::ADDRESS_BITS;
use super::{Machine, Root, Step, Sym, Val, unsupported};
use crate::term::{FALSE, Kind, TRUE, Term};

/// The scalars of a pointer, in the order of [`Place`]'s fields.
pub(super) const WIDTHS: [u32; 4] = [32, 32, 1, 1];

/// A pointer in one thread.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub handle: Sym,
    pub address: Sym,
    /// An index on the way to it was out of range.
    pub overrun: Term,
    /// It lies past the end of any buffer, and its address may have wrapped.
    pub is_far: Term,
}

impl Machine<'_> {
    pub(super) fn place(&self, pointer: &Val, lane: usize) -> Place {
        let [handle, address, overrun, is_far] = [0, 1, 2, 3].map(|leaf| self.at(pointer, leaf, lane));
        Place { handle, address, overrun: overrun.bits, is_far: is_far.bits }
    }

    pub(super) fn pointer(&mut self, root: Root, mut place: impl FnMut(&mut Self, usize) -> Place) -> Val {
        let places = Vec::from_iter((0..self.lanes).map(|lane| place(self, lane)));
        let mut syms =
            Vec::from_iter(places.iter().map(|place| place.handle).chain(places.iter().map(|it| it.address)));
        for flag in places.iter().map(|place| place.overrun).chain(places.iter().map(|place| place.is_far)) {
            syms.push(self.g.clean(flag));
        }
        Val { root, ..syms.into() }
    }

    pub(super) fn origin(&mut self) -> Place {
        let zero = self.g.known(32, 0);
        Place { handle: zero, address: zero, overrun: FALSE, is_far: FALSE }
    }

    /// Moves a place on by `index` strides. The index has to be below `len`, unless that is 0.
    pub(super) fn advance(&mut self, place: Place, index: Sym, stride: u32, len: u32) -> Place {
        let last = (1u64 << ADDRESS_BITS) - 1;
        let offset = self.g.scale(index.bits, stride.into());
        let address = self.g.add(place.address.bits, offset);
        let overrun = if len == 0 { FALSE } else { self.g.exceeds(index.bits, (len - 1).into()) };
        let is_far = [
            self.g.exceeds(index.bits, last.checked_div(stride.into()).unwrap_or(u64::MAX)),
            self.g.exceeds(address, last),
        ];
        Place {
            handle: place.handle,
            address: self.g.derived(address, &[place.address, index]),
            overrun: self.g.or(place.overrun, overrun),
            is_far: self.g.any([place.is_far, is_far[0], is_far[1]]),
        }
    }

    pub(super) fn displace(&mut self, place: Place, offset: u32) -> Place {
        if offset == 0 {
            return place;
        }
        let offset = self.g.known(32, offset.into());
        self.advance(place, offset, 1, 0)
    }

    pub(super) fn variable(&mut self, contents: Val, marks: Marks) -> Val {
        let variable = self.variables.len();
        self.variables.push(contents);
        match self.is_root(marks) {
            true => self.precise_variables.insert(variable),
            false => self.precise_variables.remove(&variable),
        };
        self.pointer(Root::Variable(variable), |m, _| m.origin())
    }

    pub(super) fn pointer_type(&self, ty: Type) -> Step<Pointer> {
        self.module.types.as_pointer(ty).map_or_else(|| unsupported("this use of a pointer"), Ok)
    }

    pub(super) fn through_pointer(&mut self, site: &Site) -> Step<Val> {
        match site.data.op {
            Op::Var => {
                let contents = self.constant(self.pointer_type(site.result_type())?.pointee, &Constant::Undef)?;
                Ok(self.variable(contents, site.data.marks))
            }
            Op::Access => self.access(site),
            Op::PointerCast => self.cast(site),
            Op::Load => self.load(site, 0),
            _ => self.dynamic_component(site),
        }
    }

    fn access(&mut self, site: &Site) -> Step<Val> {
        let types = &self.module.types;
        let Pointer { pointee, layout, space, .. } = self.pointer_type(site.operand_type(0))?;
        let len = types.member_count(pointee).unwrap_or(0);
        let known = site.frame.function.as_bits(site.data.args[1]).map(|index| index as u32).filter(|&it| it < len);
        // With no index known, the offset of member 1 is the stride.
        let index = known.unwrap_or(1);
        let offset = match layout.map(|layout| types.layout_data(layout)) {
            Some(LayoutData::Struct(members)) => members[index as usize].0,
            Some(LayoutData::Array { stride, .. } | LayoutData::Num { stride, .. }) => index.saturating_mul(*stride),
            None => self.member(pointee, index).start as u32,
        };
        Ok(self.pointer(site.args[0].root, |m, lane| {
            let place = m.place(&site.args[0], lane);
            let moved = match known {
                Some(_) => m.displace(place, offset),
                None => m.advance(place, site.args[1].syms[lane], offset, len),
            };
            Place { is_far: if space == Space::Buffer { moved.is_far } else { FALSE }, ..moved }
        }))
    }

    /// Outside buffers, only to a pointee whose scalars line up with the first ones of the old.
    fn cast(&mut self, site: &Site) -> Step<Val> {
        let from = self.pointer_type(site.operand_type(0))?;
        let to = self.pointer_type(site.result_type())?;
        if from.space != Space::Buffer && !self.widths(from.pointee)?.starts_with(&self.widths(to.pointee)?) {
            return unsupported("a cast between pointers whose scalars do not line up");
        }
        Ok(site.args[0].clone())
    }

    /// The address in a variable or in group memory, where an index out of range is undefined behaviour.
    pub(super) fn checked_address(&mut self, place: Place, lane: usize) -> Term {
        self.fault(lane, place.overrun);
        self.relied_on(lane, place.address)
    }

    /// The scalars of a variable at which `address` may point, each with the condition that it does.
    fn targets(&mut self, contents: &Val, address: Term, leaf: usize, width: u32) -> Vec<(Term, usize)> {
        let range = self.g.range(address);
        let last = (self.leaf_count(contents) as u64).saturating_sub(leaf as u64 + 1);
        let mut targets = Vec::new();
        for start in range.least..=range.most.min(last) {
            let target = start as usize + leaf;
            if contents.syms.get(target * self.lanes).is_some_and(|sym| self.g.width(sym.bits) == width) {
                targets.push((self.g.equals(address, start), target));
            }
        }
        self.steps += targets.len() as u64;
        targets.retain(|target| target.0 != FALSE);
        targets
    }

    fn read_own(&mut self, contents: &Val, address: Term, leaf: usize, lane: usize, width: u32) -> Sym {
        let targets = self.targets(contents, address, leaf, width);
        let mut chain = Vec::from_iter(targets.into_iter().map(|(is_it, at)| (is_it, self.at(contents, at, lane))));
        // If it is none of them, that is undefined behaviour.
        let last = chain.pop().map_or_else(|| self.g.undefined(width), |link| link.1);
        self.g.first_of(&chain, last)
    }

    fn write_own(&mut self, contents: &mut Val, address: Term, leaf: usize, lane: usize, value: Sym) {
        for (is_it, target) in self.targets(contents, address, leaf, self.g.width(value.bits)) {
            let old = self.at(contents, target, lane);
            Rc::make_mut(&mut contents.syms)[target * self.lanes + lane] = self.g.either(is_it, value, old);
        }
    }

    fn dynamic_component(&mut self, site: &Site) -> Step<Val> {
        let mut vector = site.args[0].clone();
        let width = site.scalars()[0].bits();
        let index = |m: &mut Self, lane: usize| {
            let index = m.relied_on(lane, site.args[site.args.len() - 1].syms[lane]);
            let overrun = m.g.exceeds(index, m.leaf_count(&site.args[0]) as u64 - 1);
            m.fault(lane, overrun);
            index
        };
        if site.data.op == Op::ExtractDynamic {
            return self.build(site.result_type(), |m, _, lane| {
                let index = index(m, lane);
                Ok(m.read_own(&vector, index, 0, lane, width))
            });
        }
        for lane in self.running() {
            let index = index(self, lane);
            self.write_own(&mut vector, index, 0, lane, site.args[1].syms[lane]);
        }
        Ok(vector)
    }

    fn refuse_volatile(&self, site: &Site, root: Root) -> Step {
        if site.data.marks.contains(Marks::VOLATILE) && matches!(root, Root::Shared(_) | Root::Buffer) {
            return unsupported("a volatile access");
        }
        Ok(())
    }

    /// Loads through the operand at `position`.
    pub(super) fn load(&mut self, site: &Site, position: usize) -> Step<Val> {
        let pointer = &site.args[position];
        let ty = self.pointer_type(site.operand_type(position))?;
        let widths = self.widths(ty.pointee)?;
        self.refuse_volatile(site, pointer.root)?;
        if pointer.root == Root::Buffer {
            return self.load_buffer(pointer, ty);
        }
        let addresses =
            Vec::from_iter((0..self.lanes).map(|lane| self.checked_address(self.place(pointer, lane), lane)));
        match pointer.root {
            // Inactive threads too, since a derivative can read their inputs.
            Root::Variable(variable) => {
                let contents = self.variables[variable].clone();
                let mut syms = Vec::new();
                for (leaf, &width) in widths.iter().enumerate() {
                    for (lane, &address) in addresses.iter().enumerate() {
                        syms.push(self.read_own(&contents, address, leaf, lane, width));
                    }
                    self.world.within_limits(self.g, self.steps)?;
                }
                Ok(syms.into())
            }
            Root::Shared(global) => self.build(ty.pointee, |m, leaf, lane| {
                let address = m.g.op_with(Kind::Add, addresses[lane], leaf as u64);
                Ok(m.read(Store::Shared(global), address, widths[leaf], lane))
            }),
            _ => unsupported("a load through this pointer"),
        }
    }

    /// Stores through the first operand.
    pub(super) fn store(&mut self, site: &Site, value: &Val) -> Step {
        let pointer = &site.args[0];
        let ty = self.pointer_type(site.operand_type(0))?;
        self.refuse_volatile(site, pointer.root)?;
        if self.module.types.as_pointer(ty.pointee).is_some() {
            return unsupported("a pointer that is stored in memory");
        }
        let is_precise = match pointer.root {
            Root::Variable(variable) => self.precise_variables.contains(&variable),
            Root::Shared(global) => self.is_root(self.module.globals[global].marks),
            _ => false,
        };
        if is_precise || self.is_root(site.data.marks) {
            self.note_root(value, ty.pointee);
        }
        if pointer.root == Root::Buffer {
            return self.store_buffer(pointer, ty, value);
        }
        for lane in self.running() {
            let address = self.checked_address(self.place(pointer, lane), lane);
            for leaf in 0..self.leaf_count(value) {
                let sym = self.at(value, leaf, lane);
                match pointer.root {
                    Root::Variable(variable) => {
                        // Taken out, so that it is not copied for each write.
                        let mut contents = std::mem::replace(&mut self.variables[variable], value.clone());
                        self.write_own(&mut contents, address, leaf, lane, sym);
                        self.variables[variable] = contents;
                    }
                    Root::Shared(global) => {
                        let address = self.g.op_with(Kind::Add, address, leaf as u64);
                        self.write(Store::Shared(global), address, sym, TRUE, lane);
                    }
                    _ => return unsupported("a store through this pointer"),
                }
            }
            self.world.within_limits(self.g, self.steps)?;
        }
        Ok(())
    }
}
