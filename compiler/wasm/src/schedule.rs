//! Drops dead lane code, and cuts the rest into phases.
//!
//! A phase runs from start to end for one quad after another, with its values in SIMD registers. That gives what
//! running all lanes in step would give, as long as no lane can observe another within it. So a phase ends at a wave
//! op, an atomic or a barrier, and between a store to shared memory and any other access to it.

use crate::code::{Action, Call, Callee, Code, Reg, Stmt, VariableId, Word};

/// Code that costs less runs under an empty mask rather than behind a branch.
const WORTH_SKIPPING: u32 = 24;
/// Bounds the size of a function, since compilers are worse than linear in that.
const LONGEST_PHASE: u32 = 2048;

/// What the whole group does next.
#[derive(Debug)]
pub(crate) enum Step {
    Phase(Vec<Stmt>),
    Call(Call),
    /// As [`Stmt::Nested`], with the mask tested over the whole group.
    Nested {
        mask: Reg,
        repeats: bool,
        body: Vec<Step>,
    },
}

impl Step {
    pub fn calls_host(&self) -> bool {
        match self {
            Self::Phase(_) => false,
            Self::Call(call) => matches!(call.callee, Callee::Host(_)),
            Self::Nested { body, .. } => body.iter().any(Self::calls_host),
        }
    }
}

pub(crate) struct Schedule {
    pub steps: Vec<Step>,
    liveness: Liveness,
    /// For each register, whether it passes from one phase to something else.
    escapes: Vec<bool>,
}

impl Schedule {
    pub fn is_live(&self, reg: Reg) -> bool {
        self.liveness.has(Word::Reg(reg))
    }

    /// Whether its address is used.
    pub fn is_pinned(&self, variable: VariableId) -> bool {
        self.liveness.has(Word::Address(variable))
    }

    pub fn escapes(&self, reg: Reg) -> bool {
        self.escapes[reg as usize]
    }
}

pub(crate) fn schedule(code: &mut Code) -> Schedule {
    let liveness = Liveness::of(code);
    let mut items = Vec::new();
    prune(std::mem::take(&mut code.body), &liveness, &mut items);
    let steps = cut(items);
    let mut escapes = Escapes { phase_of: vec![0; code.reg_count() as usize], phase: 0 };
    escapes.visit(&steps);
    Schedule { steps, liveness, escapes: escapes.phase_of.into_iter().map(|phase| phase == SEVERAL).collect() }
}

/// Which registers and variables can affect what the shader does. It takes no account of the order of statements.
struct Liveness {
    /// The registers, and then the variables.
    live: Vec<bool>,
    regs: u32,
}

impl Liveness {
    fn of(code: &Code) -> Self {
        let mut this =
            Self { live: vec![false; code.reg_count() as usize + code.variables.len()], regs: code.reg_count() };
        let mut needs = Vec::new();
        let mut pending: Vec<Word> = code.observed.iter().copied().map(Word::Address).collect();
        collect(&code.body, code, &mut needs, &mut pending);
        needs.sort_unstable_by_key(|need| need.0);
        while let Some(word) = pending.pop() {
            if this.node(word).is_none_or(|node| std::mem::replace(&mut this.live[node], true)) {
                continue;
            }
            if let Word::Reg(reg) = word {
                let own = &needs[needs.partition_point(|need| need.0 < reg)..];
                pending.extend(own.iter().take_while(|need| need.0 == reg).map(|need| need.1));
            } else if let Word::Address(variable) = word {
                let variable = &code.variables[variable as usize];
                pending.extend((variable.regs.start..variable.results.start).map(Word::Reg));
            }
        }
        this
    }

    fn node(&self, word: Word) -> Option<usize> {
        match word {
            Word::Reg(reg) => Some(reg as usize),
            Word::Address(variable) => Some((self.regs + variable) as usize),
            Word::Const(_) | Word::Uniform(_) => None,
        }
    }

    fn has(&self, word: Word) -> bool {
        self.node(word).is_some_and(|node| self.live[node])
    }
}

/// Lists what each register is computed from, and what is needed in any case.
fn collect(body: &[Stmt], code: &Code, needs: &mut Vec<(Reg, Word)>, roots: &mut Vec<Word>) {
    for stmt in body {
        match stmt {
            Stmt::Compute { action, to, args } => {
                (*to..to + action.results()).for_each(|reg| needs.extend(args.iter().map(|&arg| (reg, arg))));
            }
            Stmt::Scatter { puts, .. } => roots.extend(puts.iter().flat_map(|put| [put.address, put.value])),
            &Stmt::Clear(variable) | &Stmt::Call(Call { planes: variable, has_effect: true, .. }) => {
                roots.push(Word::Address(variable));
            }
            &Stmt::Call(Call { planes, .. }) => {
                needs.extend(code.variables[planes as usize].results.clone().map(|reg| (reg, Word::Address(planes))));
            }
            Stmt::Meet => {}
            Stmt::Nested { mask, body, .. } => {
                roots.push(Word::Reg(*mask));
                collect(body, code, needs, roots);
            }
        }
    }
}

/// How some code bears on other lanes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Contact {
    #[default]
    None,
    Loads,
    OneStore,
    /// It cannot run a quad at a time.
    InStep,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// Roughly, in SIMD instructions.
    cost: u32,
    contact: Contact,
}

impl Summary {
    fn then(self, next: Self) -> Self {
        let cost = self.cost.saturating_add(next.cost);
        let contact = match (self.contact, next.contact) {
            _ if cost > LONGEST_PHASE => Contact::InStep,
            (Contact::None, other) | (other, Contact::None) => other,
            (Contact::Loads, Contact::Loads) => Contact::Loads,
            _ => Contact::InStep,
        };
        Self { cost, contact }
    }
}

enum Item {
    /// Something that can be part of a phase.
    Stmt(Stmt, Summary),
    /// Without a step, only the end of a phase.
    Cut(Option<Step>),
}

/// Adds the live statements to `items`, and sums them up.
fn prune(body: Vec<Stmt>, liveness: &Liveness, items: &mut Vec<Item>) -> Summary {
    let mut whole = Summary::default();
    for stmt in body {
        let (cost, contact) = match stmt {
            Stmt::Compute { action, to, .. }
                if !(to..to + action.results()).any(|reg| liveness.has(Word::Reg(reg))) =>
            {
                continue;
            }
            Stmt::Call(call) if !liveness.has(Word::Address(call.planes)) => continue,
            Stmt::Compute { action: Action::Gather { is_shared: true, .. }, .. } => (8, Contact::Loads),
            Stmt::Compute { action: Action::Gather { .. } | Action::Divide, .. } => (8, Contact::None),
            Stmt::Compute { action: Action::Lanewise(_), .. } => (WORTH_SKIPPING, Contact::None),
            Stmt::Compute { .. } => (1, Contact::None),
            Stmt::Scatter { ref puts, is_shared } => {
                (8 * puts.len() as u32, if is_shared { Contact::OneStore } else { Contact::None })
            }
            Stmt::Clear(_) => (WORTH_SKIPPING, Contact::None),
            Stmt::Call(_) | Stmt::Meet => (WORTH_SKIPPING, Contact::InStep),
            Stmt::Nested { mask, repeats, body } => {
                whole = whole.then(nest(mask, repeats, body, liveness, items));
                continue;
            }
        };
        whole = whole.then(Summary { cost, contact });
        items.push(match stmt {
            Stmt::Call(call) => Item::Cut(Some(Step::Call(call))),
            Stmt::Meet => Item::Cut(None),
            stmt => Item::Stmt(stmt, Summary { cost, contact }),
        });
    }
    whole
}

fn nest(mask: Reg, repeats: bool, body: Vec<Stmt>, liveness: &Liveness, items: &mut Vec<Item>) -> Summary {
    let start = items.len();
    let mut summary = prune(body, liveness, items);
    if repeats {
        // One iteration meets the next.
        summary = summary.then(Summary { cost: WORTH_SKIPPING, ..summary });
    } else if summary.cost < WORTH_SKIPPING {
        return summary;
    }
    let body = items.split_off(start);
    items.push(if summary.contact == Contact::InStep {
        Item::Cut(Some(Step::Nested { mask, repeats, body: cut(body) }))
    } else {
        let stmts = body.into_iter().filter_map(|item| if let Item::Stmt(stmt, _) = item { Some(stmt) } else { None });
        Item::Stmt(Stmt::Nested { mask, repeats, body: stmts.collect() }, summary)
    });
    summary
}

/// Makes phases as long as they can be.
fn cut(items: Vec<Item>) -> Vec<Step> {
    let (mut steps, mut open) = (Vec::new(), None::<Summary>);
    for item in items {
        match item {
            Item::Stmt(stmt, own) => {
                open = open.map(|so_far| so_far.then(own)).filter(|both| both.contact != Contact::InStep);
                match (open, steps.last_mut()) {
                    (Some(_), Some(Step::Phase(phase))) => phase.push(stmt),
                    _ => {
                        steps.push(Step::Phase(vec![stmt]));
                        open = Some(own);
                    }
                }
            }
            Item::Cut(step) => {
                steps.extend(step);
                open = None;
            }
        }
    }
    steps
}

const SEVERAL: u32 = u32::MAX;

/// Finds the registers that more than one phase mentions.
struct Escapes {
    /// 0 for none yet.
    phase_of: Vec<u32>,
    phase: u32,
}

impl Escapes {
    fn visit(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Phase(body) => {
                    self.phase += 1;
                    self.mention_all(body);
                }
                Step::Call(_) => {}
                Step::Nested { mask, body, .. } => {
                    self.phase_of[*mask as usize] = SEVERAL;
                    self.visit(body);
                }
            }
        }
    }

    fn mention_all(&mut self, body: &[Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::Compute { action, to, args } => {
                    (*to..to + action.results())
                        .map(Word::Reg)
                        .chain(args.iter().copied())
                        .for_each(|word| self.mention(word));
                }
                Stmt::Scatter { puts, .. } => {
                    puts.iter().flat_map(|put| [put.address, put.value]).for_each(|word| self.mention(word));
                }
                Stmt::Nested { mask, body, .. } => {
                    self.mention(Word::Reg(*mask));
                    self.mention_all(body);
                }
                Stmt::Clear(_) | Stmt::Call(_) | Stmt::Meet => {}
            }
        }
    }

    fn mention(&mut self, word: Word) {
        if let Word::Reg(reg) = word {
            let seen = &mut self.phase_of[reg as usize];
            *seen = if [0, self.phase].contains(seen) { self.phase } else { SEVERAL };
        }
    }
}
