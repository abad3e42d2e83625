//! `fold`: an engine of small rules. Each instruction, and each one that a rule builds, is simplified until no rule
//! applies. Operands come before their users, so one walk reaches the fixed point.
//!
//! Legality: a rule gives the same value or a more defined one. A rule that holds only over the reals needs every
//! instruction that it reads to be free of `precise`. What a rule builds is relaxed only if all that it read was.

/// Declares a module's `RULES`. A row is `function: ops that it applies to;`.
macro_rules! rules {
    ($family:literal, $($apply:ident: $($op:ident)*;)*) => {
        pub(super) const RULES: &[super::Rule] =
            &[$(super::Rule { name: concat!($family, "/", stringify!($apply)), ops: &[$($op),*], apply: $apply }),*];
    };
}

mod arithmetic;
mod composite;
mod constant;
mod float;
mod integer;

use std::sync::LazyLock;

use wavecheck_ir::{Args, Imm, Inst, Marks, Op, Props, Scalar, Type, Value};

pub(crate) use constant::{evaluate, evaluate_with};

use crate::editor::{Edit, Editor};
use crate::fault::{Fault, wrong};

/// How deep rules may build on what other rules built.
const MAX_DEPTH: u32 = 16;

struct Rule {
    name: &'static str,
    ops: &'static [Op],
    /// Gives a value that can stand for the node, or declines without building anything.
    apply: fn(&mut Folder, &Node) -> Option<Value>,
}

static RULES_BY_OP: LazyLock<Vec<Vec<&Rule>>> = LazyLock::new(|| {
    let rules = || [integer::RULES, float::RULES, composite::RULES].into_iter().flatten();
    Op::ALL.iter().map(|op| rules().filter(|rule| rule.ops.contains(op)).collect()).collect()
});

pub(crate) fn run(e: &mut Editor) {
    e.rewrite(|e, inst| {
        let data = &e.b.func[inst];
        let &[result] = &data.results[..] else { return Edit::Keep };
        if data.props().intersects(Props::CONSTRUCT | Props::WRITES | Props::UNIQUE) || data.args.is_empty() {
            return Edit::Keep;
        }
        let mut node =
            Node { op: data.op, imm: data.imm.clone(), args: e.args(inst), ty: e.b.ty(result), marks: marks(e, inst) };
        let mut folder = Folder { e, depth: 0 };
        if folder.order_operands(&mut node) {
            folder.e.b.func[inst].args.swap(0, 1);
            folder.e.changed = true;
        }
        folder.simplify(&node).map_or(Edit::Keep, |value| e.replace_inst(inst, value))
    });
}

/// An instruction's marks, as the rules see them.
fn marks(e: &Editor, inst: Inst) -> Marks {
    let marks = e.b.func[inst].marks;
    if e.fault(Fault::NocontractionLookupWrongKey) { marks - Marks::PRECISE } else { marks }
}

/// An instruction with one result, which need not exist yet.
#[derive(Clone)]
pub(crate) struct Node {
    pub op: Op,
    pub imm: Imm,
    pub args: Args,
    pub ty: Type,
    pub marks: Marks,
}

impl Node {
    fn is_fast(&self) -> bool {
        !self.marks.contains(Marks::PRECISE)
    }

    fn scalar(&self) -> Scalar {
        self.ty.scalar().unwrap_or(Scalar::I32)
    }
}

struct Folder<'e, 'a> {
    e: &'e mut Editor<'a>,
    depth: u32,
}

impl Folder<'_, '_> {
    /// Puts a commutative op's constant second, and says whether that took a swap.
    fn order_operands(&self, node: &mut Node) -> bool {
        let is_constant = |index: usize| self.e.b.func.as_constant(node.args[index]).is_some();
        let swap = node.op.has(Props::COMMUTATIVE) && is_constant(0) && !is_constant(1);
        if swap {
            node.args.swap(0, 1);
        }
        swap
    }

    fn simplify(&mut self, node: &Node) -> Option<Value> {
        let context = self.e.env.context;
        if node.op == Op::Frac && self.e.fault(Fault::FracFoldsMagnitude) {
            return wrong::frac_of_magnitude(self.e, node).filter(|_| context.rule("constant"));
        }
        evaluate(self.e, node).filter(|_| context.rule("constant")).or_else(|| {
            let mut enabled =
                RULES_BY_OP[node.op as usize].iter().filter(|rule| context.disabled_rule != Some(rule.name));
            enabled.find_map(|rule| (rule.apply)(self, node).filter(|_| context.rule(rule.name)))
        })
    }

    /// Builds an instruction, or something simpler that equals it.
    fn build(&mut self, op: Op, imm: Imm, args: &[Value], ty: Type) -> Value {
        let mut node = Node { op, imm, args: args.into(), ty, marks: self.e.b.marks };
        self.order_operands(&mut node);
        self.depth += 1;
        let simpler = if self.depth < MAX_DEPTH { self.simplify(&node) } else { None };
        self.depth -= 1;
        simpler.unwrap_or_else(|| self.e.b.typed(op, node.imm, &node.args, ty))
    }

    /// As [`Folder::build`], for an op whose result has the type of its first operand.
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.build(op, Imm::None, args, self.ty(args[0]))
    }

    fn ty(&self, value: Value) -> Type {
        self.e.b.ty(value)
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.e.b.func.as_bits(value)
    }

    fn splat(&mut self, ty: Type, bits: u64) -> Value {
        self.e.b.func.splat(ty, bits)
    }

    /// The instruction that computes `value`, if it is one of `ops`, for a rule to look through.
    fn feeder(&mut self, value: Value, ops: &[Op]) -> Option<Node> {
        let inst = self.e.b.func.def_inst(value)?;
        let data = &self.e.b.func[inst];
        if !ops.contains(&data.op) {
            return None;
        }
        let (op, marks) = (data.op, marks(self.e, inst));
        let node = Node { op, imm: data.imm.clone(), args: Args::from_slice(&data.args), ty: self.ty(value), marks };
        self.e.b.marks &= marks | !Marks::RELAXED;
        Some(node)
    }
}
