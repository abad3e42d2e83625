//! Loops and their trip counts.

use wavecheck_ir::{Function, Inst, Op, Props, Region, Value};

use crate::editor::Editor;
use crate::fold::evaluate_with;

/// The most iterations that are counted.
const MAX_TRIPS: usize = 1024;

/// A loop small enough for some pass to copy.
pub(crate) struct Loop {
    pub inst: Inst,
    pub body: Region,
    /// All that it holds, in program order.
    pub insts: Vec<Inst>,
    /// The properties of any of those.
    pub props: Props,
}

/// An `if` that every iteration passes on its way to the loop's only `repeat`, and that ends the loop on one arm.
#[derive(Clone, Copy)]
pub(crate) struct ExitTest {
    pub branch: Inst,
    /// The arm that can go on.
    pub stay: usize,
    pub repeat: Inst,
}

/// The iterations of a loop whose exit test reads only constants and one counter. Another exit may end it sooner.
pub(crate) struct Trips {
    pub test: ExitTest,
    pub counter: Value,
    /// The counter's position among the loop's parameters.
    pub position: usize,
    /// Its value in each iteration. The test ends the last.
    pub values: Vec<u64>,
}

impl Loop {
    /// Gives up on a loop of more than `limit` instructions, so that a nest costs no more than that for each level.
    pub fn new(e: &Editor, inst: Inst, limit: usize) -> Option<Self> {
        fn collect(function: &Function, region: Region, limit: usize, insts: &mut Vec<Inst>) -> bool {
            function[region].insts.iter().all(|&inst| {
                insts.push(inst);
                insts.len() <= limit && function[inst].regions.iter().all(|&it| collect(function, it, limit, insts))
            })
        }
        let body = *e.b.func[inst].regions.first().filter(|_| e.b.func[inst].op == Op::Loop)?;
        let mut insts = Vec::new();
        collect(e.b.func, body, limit, &mut insts).then(|| {
            let props = insts.iter().fold(Props::empty(), |props, &inst| props | e.props(inst));
            Self { inst, body, insts, props }
        })
    }

    pub fn repeats(&self, function: &Function) -> impl Iterator<Item = Inst> {
        self.insts
            .iter()
            .copied()
            .filter(|&it| function[it].op == Op::Repeat && function[it].label() == Some(self.inst))
    }

    /// Whether a value is defined in the loop.
    pub fn defines(&self, function: &Function, value: Value) -> bool {
        match *function.def(value) {
            wavecheck_ir::Def::Result(inst, _) => self.insts.contains(&inst),
            wavecheck_ir::Def::Param(region, _) => {
                region == self.body || self.insts.iter().any(|&inst| function[inst].regions.contains(&region))
            }
            _ => false,
        }
    }

    pub fn exit_tests(&self, function: &Function) -> Vec<ExitTest> {
        let mut repeats = self.repeats(function);
        let (Some(repeat), None) = (repeats.next(), repeats.next()) else { return Vec::new() };
        let mut tests = Vec::new();
        for &branch in &function[self.body].insts {
            let (mut repeating, mut continuing) = (None, [false; 2]);
            for (index, &arm) in function[branch].regions.iter().enumerate() {
                function.walk(arm, &mut |inst| {
                    repeating = repeating.or((inst == repeat).then_some(index));
                    continuing[index.min(1)] |= function[inst].label() == Some(branch);
                });
            }
            let stay = repeating.or((continuing[0] != continuing[1]).then_some(continuing[1].into()));
            tests.extend(stay.filter(|_| function[branch].op == Op::If).map(|stay| ExitTest { branch, stay, repeat }));
            if repeating.is_some() {
                break;
            }
        }
        tests
    }

    pub fn trips(&self, function: &Function) -> Option<Trips> {
        let positions = 0..function[self.body].params.len();
        let tests = self.exit_tests(function);
        tests.into_iter().find_map(|test| positions.clone().find_map(|position| self.count(function, test, position)))
    }

    fn count(&self, function: &Function, test: ExitTest, position: usize) -> Option<Trips> {
        let mut bits = function.as_bits(function[self.inst].args[position])?;
        let mut trips = Trips { test, counter: function[self.body].params[position], position, values: Vec::new() };
        while trips.values.len() <= MAX_TRIPS {
            let arm = trips.arm(function, test.branch, bits)?;
            trips.values.push(bits);
            if arm != test.stay {
                return Some(trips);
            }
            bits = trips.evaluate(function, function[test.repeat].args[position], bits)?;
        }
        None
    }
}

impl Trips {
    fn evaluate(&self, function: &Function, value: Value, counter: u64) -> Option<u64> {
        evaluate_with(function, value, &|value| (value == self.counter).then_some(counter))
    }

    /// The arm that a branch takes when the counter has these bits, if that is all it depends on.
    pub fn arm(&self, function: &Function, branch: Inst, counter: u64) -> Option<usize> {
        let data = &function[branch];
        Some(super::chosen_region(data, self.evaluate(function, data.args[0], counter)?))
    }

    /// The exit test, with the arm that it takes in an iteration.
    pub fn decision(&self, iteration: usize) -> (Inst, usize) {
        (self.test.branch, self.test.stay ^ usize::from(iteration + 1 == self.values.len()))
    }
}
