//! Uniformity: how widely each value is the same among the threads that compute it together.
//!
//! A value leaves a loop only as the loop's result, so lanes that leave in different iterations need no special case.

use wavecheck_ir::{Function, Inst, Op, Props, SecondaryMap, Space, Value};

use super::{Aliases, Object, Tree, Users};
use crate::editor::Editor;

/// Ordered from the most uniform to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Uniformity {
    Group,
    Wave,
    Lane,
}

/// The uniformity of each value. One made later counts as varying by lane.
pub(crate) fn uniformity(e: &Editor, aliases: &Aliases) -> SecondaryMap<Value, Uniformity> {
    let function: &Function = e.b.func;
    let tree = Tree::new(function);
    let users = Users::new(function, &tree.order);
    let mut levels = SecondaryMap::with_default(Uniformity::Lane);
    levels.resize(function.value_bound());
    levels.values_mut().for_each(|level| *level = Uniformity::Group);

    let mut work: Vec<(Value, Uniformity)> = function.params().iter().map(|&param| (param, Uniformity::Lane)).collect();
    for &inst in &tree.order {
        let data = &function[inst];
        let floor = floor(e, aliases, &tree, inst);
        work.extend(data.results.iter().map(|&result| (result, floor)));
        if data.op == Op::Loop && !has_one_path(function, &tree, inst, Op::Repeat) {
            work.extend(function[data.regions[0]].params.iter().map(|&param| (param, Uniformity::Lane)));
        }
    }
    while let Some((value, level)) = work.pop() {
        if level <= levels[value] {
            continue;
        }
        levels[value] = level;
        for (user, position) in users.of(value) {
            let data = &function[user];
            let target = &function[data.label().unwrap_or(user)];
            match data.op {
                Op::Exit => work.push((target.results[position], level)),
                Op::Repeat | Op::Loop => work.push((function[target.regions[0]].params[position], level)),
                op if op.has(Props::WAVE_UNIFORM) => {}
                _ => work.extend(data.results.iter().map(|&result| (result, level))),
            }
        }
    }
    levels
}

/// The uniformity of an instruction's results when its operands are the same everywhere.
fn floor(e: &Editor, aliases: &Aliases, tree: &Tree, inst: Inst) -> Uniformity {
    let function: &Function = e.b.func;
    let data = &function[inst];
    let uniform = match data.op {
        Op::If | Op::Switch => {
            // Each arm has one way out, so the condition alone picks the exit.
            tree.jumps(inst).all(|exit| tree.parent(exit) == Some(inst))
        }
        Op::Scope => has_one_path(function, tree, inst, Op::Exit),
        Op::Loop => false,
        Op::Load | Op::ImageLoad => {
            let is_input = Object::of(function, e.b.types, data.args[0]).space() == Space::Input;
            !is_input && aliases.mutable(e, data.args[0]).is_none()
        }
        op if op.has(Props::WAVE_UNIFORM) => return Uniformity::Wave,
        op => !op.has(Props::PER_LANE | Props::CONVERGENT | Props::READS | Props::UNIQUE),
    };
    if uniform { Uniformity::Group } else { Uniformity::Lane }
}

/// Whether a construct has one jump of this kind, and no loop inside it holds that jump.
fn has_one_path(function: &Function, tree: &Tree, construct: Inst, op: Op) -> bool {
    let mut jumps = tree.jumps(construct).filter(|&jump| function[jump].op == op);
    let (Some(only), None) = (jumps.next(), jumps.next()) else { return false };
    tree.ancestors(only).take_while(|&around| around != construct).all(|around| function[around].op != Op::Loop)
}
