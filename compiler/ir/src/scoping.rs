//! Repairs uses of a value outside the construct that defines it, by passing it out as a result.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::{Def, Function, Inst, Op, Region, Value};

/// Makes every use see its value, where the definition dominates the use as it would in a CFG but lies inside a
/// construct that has ended. An exit that the definition does not dominate passes `undef`.
pub fn close_scopes(function: &mut Function) {
    let mut scopes = Scopes::default();
    scopes.number(function, function.body, None);
    for inst in function.all_insts() {
        for position in 0..function[inst].args.len() {
            let arg = function[inst].args[position];
            if let Some(visible) = scopes.reach(function, arg, scopes.time[inst]) {
                function[inst].args[position] = visible;
            }
        }
    }
}

/// Instructions are numbered in program order, so a region or construct is a span of time.
#[derive(Default)]
struct Scopes {
    now: u32,
    time: SecondaryMap<Inst, u32>,
    /// The time of the first instruction after each one and all that it contains.
    after: SecondaryMap<Inst, u32>,
    parent: SecondaryMap<Inst, PackedOption<Region>>,
    span: SecondaryMap<Region, (u32, u32)>,
    owner: SecondaryMap<Region, PackedOption<Inst>>,
    exits: SecondaryMap<Inst, Vec<Inst>>,
    /// The result through which a value leaves a construct.
    passed_out: FxHashMap<(Value, Inst), Value>,
}

impl Scopes {
    fn number(&mut self, function: &Function, region: Region, owner: Option<Inst>) {
        let start = self.now;
        self.owner[region] = owner.into();
        for &inst in &function[region].insts {
            self.time[inst] = self.now;
            self.parent[inst] = region.into();
            self.now += 1;
            function[inst].regions.iter().for_each(|&nested| self.number(function, nested, Some(inst)));
            self.after[inst] = self.now;
            if let (Op::Exit, Some(label)) = (function[inst].op, function[inst].label()) {
                self.exits[label].push(inst);
            }
        }
        self.span[region] = (start, self.now);
    }

    /// What stands for `value` at time `at`: itself, or a result of the outermost ended construct around it.
    fn reach(&mut self, function: &mut Function, value: Value, at: u32) -> Option<Value> {
        let (mut region, born) = match *function.def(value) {
            Def::Result(inst, _) => (self.parent[inst].expand()?, self.after[inst]),
            Def::Param(region, _) => (region, self.span[region].0),
            Def::Const(_) | Def::Global(_) => return Some(value),
        };
        if at < born {
            return None;
        }
        let mut ended = None;
        while at >= self.span[region].1 {
            let construct = self.owner[region].expand()?;
            region = self.parent[construct].expand()?;
            ended = Some(construct);
        }
        match ended {
            None => Some(value),
            Some(construct) if at < self.after[construct] => None,
            Some(construct) => Some(self.pass_out(function, value, construct)),
        }
    }

    fn pass_out(&mut self, function: &mut Function, value: Value, construct: Inst) -> Value {
        if let Some(&result) = self.passed_out.get(&(value, construct)) {
            return result;
        }
        let ty = function.ty(value);
        let result = function.add_result(construct, ty);
        self.passed_out.insert((value, construct), result);
        for position in 0..self.exits[construct].len() {
            let exit = self.exits[construct][position];
            let passed = self.reach(function, value, self.time[exit]).unwrap_or_else(|| function.undef(ty));
            function[exit].args.push(passed);
        }
        result
    }
}
