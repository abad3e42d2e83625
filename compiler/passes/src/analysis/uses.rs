//! Who uses each value.

use wavecheck_ir::{Function, Inst, InstData, SecondaryMap, Value};

/// How many operands are each value. An [`crate::editor::Editor`] can keep this up to date.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct UseCounts(SecondaryMap<Value, u32>);

impl UseCounts {
    pub fn new(function: &Function) -> Self {
        let mut counts = Self::default();
        counts.0.resize(function.value_bound());
        function.walk(function.body, &mut |inst| counts.add(&function[inst]));
        counts
    }

    pub fn of(&self, value: Value) -> u32 {
        self.0[value]
    }

    pub fn add(&mut self, user: &InstData) {
        user.args.iter().for_each(|&arg| self.0[arg] += 1);
    }

    pub fn remove(&mut self, user: &InstData) {
        user.args.iter().for_each(|&arg| self.0[arg] -= 1);
    }

    pub fn transfer(&mut self, old: Value, new: Value) {
        self.0[new] += std::mem::take(&mut self.0[old]);
    }
}

/// A snapshot of the users of each value, as linked lists in one vector.
pub(crate) struct Users {
    /// Links count from 1, so that 0 ends a list.
    first: SecondaryMap<Value, u32>,
    links: Vec<(Inst, u32, u32)>,
}

impl Users {
    /// `order` lists the function's instructions.
    pub fn new(function: &Function, order: &[Inst]) -> Self {
        let mut users = Self { first: SecondaryMap::new(), links: Vec::with_capacity(2 * order.len()) };
        users.first.resize(function.value_bound());
        for &inst in order.iter().rev() {
            for (&arg, position) in function[inst].args.iter().zip(0..) {
                users.links.push((inst, position, users.first[arg]));
                users.first[arg] = users.links.len() as u32;
            }
        }
        users
    }

    /// Each user, with the value's position among its operands, in program order.
    pub fn of(&self, value: Value) -> impl Iterator<Item = (Inst, usize)> {
        let follow = |link: u32| link.checked_sub(1).map(|index| self.links[index as usize]);
        std::iter::successors(follow(self.first[value]), move |link| follow(link.2))
            .map(|link| (link.0, link.1 as usize))
    }
}
