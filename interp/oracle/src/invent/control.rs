//! Follows the nesting of control flow, to learn which conditions end loops and which must be
//! uniform because a barrier or a derivative depends on them.

use wavecheck_ir::Inst;

use super::demand::Uses;
use super::flow::{Cell, Flow};

/// A condition under which some lanes leave early, and stay away until `target` ends.
struct Escape {
    condition: Cell,
    /// The depth of the construct left; 0 is the function.
    target: usize,
}

struct Open {
    construct: Inst,
    condition: Option<Cell>,
    /// The length of `escapes` on entry.
    first_escape: usize,
    /// The uniformity that its contents need.
    needs: Uses,
}

/// The constructs around the instruction being traced, within one function.
#[derive(Default)]
pub(super) struct Control {
    open: Vec<Open>,
    escapes: Vec<Escape>,
    /// The uniformity that the function needs of its callers.
    pub needs: Uses,
}

impl Control {
    pub fn enter(&mut self, construct: Inst, condition: Option<Cell>) {
        self.open.push(Open { construct, condition, first_escape: self.escapes.len(), needs: Uses::empty() });
    }

    pub fn leave(&mut self, flow: &mut Flow, is_loop: bool) {
        let Some(Open { condition, first_escape, needs, .. }) = self.open.pop() else { return };
        if let Some(condition) = condition {
            flow.ask(condition, &(needs | Uses::DECIDES | Uses::READ).into());
        }
        let mut inner = self.escapes.split_off(first_escape);
        if is_loop {
            inner.iter().for_each(|escape| flow.ask(escape.condition, &(needs | Uses::BOUNDS_LOOP).into()));
        }
        inner.retain(|escape| escape.target <= self.open.len());
        self.escapes.append(&mut inner);
        *self.open.last_mut().map_or(&mut self.needs, |outer| &mut outer.needs) |= needs;
    }

    /// Notes a terminator that names `label`, or leaves the function.
    pub fn escape(&mut self, label: Option<Inst>) {
        let target = self.open.iter().rposition(|open| Some(open.construct) == label).map_or(0, |at| at + 1);
        // The innermost two are nearly always the ones that decide.
        let conditions = self.open[target..].iter().rev().filter_map(|open| open.condition).take(2);
        self.escapes.extend(conditions.map(|condition| Escape { condition, target }));
    }

    /// Notes an op that all the lanes of a group or quad must reach together.
    pub fn need(&mut self, flow: &mut Flow, uniformity: Uses) {
        *self.open.last_mut().map_or(&mut self.needs, |open| &mut open.needs) |= uniformity;
        for escape in self.escapes.iter().rev() {
            if flow.demand(escape.condition).uses.contains(uniformity) {
                break;
            }
            flow.ask(escape.condition, &uniformity.into());
        }
    }
}
