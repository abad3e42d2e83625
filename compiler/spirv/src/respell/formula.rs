//! Rules that replace one instruction, written as `PATTERN -> FORMULA`.
//!
//! Both sides are nests of instructions, named as in assembly without the `Op`.
//!
//! | Term | In a pattern | In a formula |
//! |---|---|---|
//! | A letter | Any operand, the same each time | That operand |
//! | `..` | The remaining operands | Those operands |
//! | `#2` | That literal | That literal |
//! | `2`, `0.5` | A constant of that value | A constant of the type of `a` |
//! | `it` | | The instruction as it was |
//! | `power(k)` and the others in [`DERIVED`] | | A constant that is worked out from another |
//!
//! An instruction has the type of the one that it replaces. `:name` after a term gives it a type in [`Site::ty`].

use std::sync::{LazyLock, OnceLock};

use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::{
    Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op, Op as S, SpvAmdShaderBallotOp,
    SpvAmdShaderTrinaryMinmaxOp, StorageClass,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{BOOL, Editor, Inst, Kind, Num, Operand, Operands, UINT, ids, mixed, words};
use crate::binary::{self, Id};
use crate::tables;

bitflags::bitflags! {
    /// What a rule asks of the operand `a`, of the instruction, and of the module.
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct When: u32 {
        const SCALAR = 1 << 0;
        const VECTOR = 1 << 1;
        const DOUBLE = 1 << 2;
        const UNSIGNED = 1 << 3;
        /// The result is a vector.
        const OF_VECTOR = 1 << 4;
        const BITS_32 = 1 << 5;
        /// Nothing asks for IEEE's results.
        const FAST = 1 << 6;
        /// It points into memory that only this thread has.
        const OWN = 1 << 7;
        /// It points at a word of groupshared memory.
        const SHARED_WORD = 1 << 8;
        /// It is a plain two-dimensional image, or one with a sampler.
        const PLANAR = 1 << 9;
        /// The instruction has an operand for each member of its result.
        const MEMBERWISE = 1 << 10;
        const SINCE_1_4 = 1 << 11;
        const SINCE_1_5 = 1 << 12;
        const SINCE_1_6 = 1 << 13;
        /// `a`, `b` and the result have one type.
        const CLOSED = 1 << 14;
        /// No lane is a helper, which only quad ops may read.
        const NO_HELPERS = 1 << 15;
    }
}

pub(super) struct Rule(pub When, pub &'static str);

/// Each gives the bits of a constant from those of another and its width, or rules the site out.
type Derive = fn(u64, u32) -> Option<u64>;
const DERIVED: [(&str, Derive); 5] = [
    ("negated", |bits, _| Some(bits.wrapping_neg())),
    ("next", |bits, _| Some(bits.wrapping_add(1))),
    ("power", |bits, width| (bits < width.into()).then(|| 1 << bits)),
    ("ones", |bits, width| {
        (bits.checked_add(1)?.is_power_of_two() && bits.count_ones() < width).then(|| bits.count_ones().into())
    }),
    ("logarithm", |bits, _| bits.is_power_of_two().then(|| bits.ilog2().into())),
];

#[derive(Clone, Copy, PartialEq)]
enum Opcode {
    Core(S),
    Extended(&'static str, u32),
}

static OPCODES: LazyLock<FxHashMap<String, Opcode>> = LazyLock::new(|| {
    let core = INSTRUCTION_TABLE.iter().map(|row| (format!("{:?}", row.opcode), Opcode::Core(row.opcode)));
    let extended = (0..=GlslStd450Op::NClamp as u32).flat_map(|number| {
        let names = [
            (tables::GLSL_SET, GlslStd450Op::from_u32(number).map(|op| format!("{op:?}"))),
            (tables::AMD_BALLOT_SET, SpvAmdShaderBallotOp::from_u32(number).map(|op| format!("{op:?}"))),
            (tables::AMD_MINMAX_SET, SpvAmdShaderTrinaryMinmaxOp::from_u32(number).map(|op| format!("{op:?}"))),
        ];
        names.into_iter().filter_map(move |(set, name)| Some((name?, Opcode::Extended(set, number))))
    });
    core.chain(extended).collect()
});

enum Form {
    Op(Opcode),
    Derived(Derive),
    /// The constant vector or array with these members.
    List,
    /// A constant as a literal, and a literal as a constant.
    Literal,
    Constant,
    Letter(u8),
    Rest,
    Word(u32),
    Number(f64),
    Original,
}

struct Term {
    form: Form,
    ty: Option<&'static str>,
    args: Vec<Term>,
}

impl Term {
    /// The rules are ours, and a test parses them all.
    fn parse(text: &mut &'static str) -> Self {
        let (head, rest) = text.split_at(text.find(['(', ')', ',']).unwrap_or(text.len()));
        let (name, ty) = head.trim().split_once(':').map_or((head.trim(), None), |(name, ty)| (name, Some(ty)));
        let (mut args, is_call) = (Vec::new(), rest.starts_with('('));
        *text = rest;
        while is_call && !text.starts_with(')') {
            *text = &text[1..];
            args.extend((!text.starts_with(')')).then(|| Self::parse(text)));
        }
        *text = &text[usize::from(is_call)..];
        let form = match (name, name.as_bytes()) {
            ("..", _) => Form::Rest,
            ("it", _) => Form::Original,
            ("list", _) => Form::List,
            ("literal", _) => Form::Literal,
            ("constant", _) => Form::Constant,
            (_, &[letter @ b'a'..=b'z']) => Form::Letter(letter),
            (_, [b'#', ..]) => Form::Word(name[1..].parse().expect("a literal is a number")),
            _ if let Ok(number) = name.parse() => Form::Number(number),
            _ if let Some(row) = DERIVED.iter().find(|row| row.0 == name) => Form::Derived(row.1),
            _ => Form::Op(*OPCODES.get(name).unwrap_or_else(|| panic!("`{name}` is no instruction"))),
        };
        Self { form, ty, args }
    }
}

/// The two sides of every rule, by its text.
fn sides(rule: &Rule) -> &'static [Term; 2] {
    static PARSED: OnceLock<FxHashMap<&str, [Term; 2]>> = OnceLock::new();
    let parse = |&Rule(_, text): &Rule| {
        let (pattern, formula) = text.split_once(" -> ").expect("a rule has two sides");
        (text, [pattern, formula].map(|mut side| Term::parse(&mut side)))
    };
    &PARSED.get_or_init(|| super::rules::each().map(parse).collect())[rule.1]
}

fn number_bits(num: Num, number: f64) -> u64 {
    let float = tables::float(num.bits).filter(|_| num.kind == Kind::Float);
    float.map_or(number as i64 as u64 & u64::MAX >> (64 - num.bits), |scalar| scalar.float_bits(number))
}

/// One instruction that a rule is tried on.
struct Site<'a> {
    editor: &'a mut Editor,
    inst: &'a Inst,
    letters: [Option<Operand>; 26],
    rest: Operands,
    original: Option<Id>,
    made: Vec<Inst>,
}

impl Site<'_> {
    fn letter(&self, letter: u8) -> Option<Operand> {
        self.letters[usize::from(letter - b'a')]
    }

    fn matches(&mut self, pattern: &Term, inst: &Inst) -> bool {
        let is_in = |set: &str| self.editor.def(inst.word(0)).operands == words(&binary::string_words(set));
        let operands = match pattern.form {
            Form::Op(Opcode::Core(op)) if op == inst.op => &inst.operands[..],
            Form::Op(Opcode::Extended(set, number))
                if inst.op == S::ExtInst && inst.word(1) == number && is_in(set) =>
            {
                &inst.operands[2..]
            }
            _ => return false,
        };
        let has_rest = pattern.args.last().is_some_and(|last| matches!(last.form, Form::Rest));
        let Some((fixed, rest)) = operands.split_at_checked(pattern.args.len() - usize::from(has_rest)) else {
            return false;
        };
        if has_rest {
            self.rest = rest.into();
        }
        (has_rest || rest.is_empty()) && pattern.args.iter().zip(fixed).all(|(arg, &operand)| self.binds(arg, operand))
    }

    fn binds(&mut self, pattern: &Term, operand: Operand) -> bool {
        match (&pattern.form, operand) {
            (&Form::Letter(letter), _) => *self.letters[usize::from(letter - b'a')].get_or_insert(operand) == operand,
            (&Form::Word(word), _) => operand == Operand::Word(word),
            (&Form::Number(number), Operand::Id(id)) => {
                let wanted = self.editor.num(self.editor.type_of(id)).map(|num| number_bits(num, number));
                wanted.is_some() && self.editor.bits(id) == wanted
            }
            (Form::Op(_), Operand::Id(id)) => self.matches(pattern, &self.editor.def(id).clone()),
            _ => false,
        }
    }

    fn a(&self) -> Id {
        if let Some(Operand::Id(id)) = self.letter(b'a') { id } else { 0 }
    }

    fn facts(&self) -> When {
        let (editor, ty) = (&*self.editor, self.editor.type_of(self.a()));
        let (num, pointer) = (editor.num(ty), editor.pointer(self.a()));
        let is = |test: fn(Num) -> bool| num.is_some_and(test);
        let is_word =
            |ty| editor.num(ty).is_some_and(|num| num.kind != Kind::Float && (num.bits, num.width) == (32, 1));
        let is_planar = |ty: &Inst| {
            let image = if ty.op == S::TypeSampledImage { editor.def(ty.word(0)) } else { ty };
            image.op == S::TypeImage && [1, 3, 4].map(|at| image.word(at)) == [Dim::Dim2D as u32, 0, 0]
        };
        let facts = [
            (When::SCALAR, is(|num| num.width == 1)),
            (When::VECTOR, is(|num| num.width > 1)),
            (When::DOUBLE, is(|num| (num.kind, num.bits) == (Kind::Float, 64))),
            (When::OF_VECTOR, editor.num(self.inst.ty).is_some_and(|num| num.width > 1)),
            (When::UNSIGNED, is(|num| num.kind == Kind::Unsigned)),
            (When::BITS_32, is(|num| num.bits == 32)),
            (When::OWN, pointer.is_some_and(|it| matches!(it.0, StorageClass::Function | StorageClass::Private))),
            (When::SHARED_WORD, pointer.is_some_and(|it| it.0 == StorageClass::Workgroup && is_word(it.1))),
            (When::PLANAR, ty != 0 && is_planar(editor.def(ty))),
            (
                When::MEMBERWISE,
                editor.num(self.inst.ty).is_none_or(|num| num.width as usize == self.inst.operands.len()),
            ),
            (When::SINCE_1_4, editor.minor >= 4),
            (When::SINCE_1_5, editor.minor >= 5),
            (When::SINCE_1_6, editor.minor >= 6),
            (
                When::CLOSED,
                ty == self.inst.ty && matches!(self.letter(b'b'), Some(Operand::Id(b)) if editor.type_of(b) == ty),
            ),
        ];
        facts.into_iter().filter(|fact| fact.1).map(|fact| fact.0).collect()
    }

    /// The type that a formula calls `name`. A letter stands for that operand's, and `x2` makes a vector of two.
    fn ty(&mut self, name: &str) -> Option<Id> {
        if let &[letter] = name.as_bytes() {
            return Some(self.editor.type_of(self.letter(letter)?.word()));
        }
        let (name, width) = name.split_once('x').map_or((name, None), |(name, width)| (name, width.parse().ok()));
        let own = self.editor.num(self.editor.type_of(self.a()));
        let structure = |editor: &mut Editor, members: [Id; 2]| Some(editor.declare(S::TypeStruct, 0, ids(&members)));
        let num = match name {
            "result" => return Some(self.inst.ty),
            "pointee" => return Some(self.editor.pointer(self.a())?.1),
            "pair" => return self.ty("unsigned").and_then(|half| structure(self.editor, [half; 2])),
            "sparse" => return self.ty("u32").and_then(|code| structure(self.editor, [code, self.inst.ty])),
            "offsets" => {
                let parts = [self.ty("i32x2")?, self.editor.splat(UINT, 4)];
                return Some(self.editor.declare(S::TypeArray, 0, ids(&parts)));
            }
            "square" => {
                let width = width.unwrap_or(own?.width);
                let column = self.editor.num_type(Num { width, ..own? });
                return Some(self.editor.declare(S::TypeMatrix, 0, mixed(&[column], &[width])));
            }
            "bool" => BOOL,
            "u32" => UINT,
            "i32" => Num { kind: Kind::Signed, ..UINT },
            "f32" => Num { kind: Kind::Float, ..UINT },
            "part" => Num { width: 1, ..own? },
            "tests" => Num { width: own?.width, ..BOOL },
            "ints" => Num { kind: Kind::Signed, bits: 32, ..own? },
            "unsigned" => Num { kind: Kind::Unsigned, ..own? },
            "signed" => Num { kind: Kind::Signed, ..own? },
            _ => unreachable!("`{name}` is no type"),
        };
        Some(self.editor.num_type(Num { width: width.unwrap_or(num.width), ..num }))
    }

    fn constant(&mut self, term: &Term, bits: impl FnOnce(Num) -> u64) -> Option<Id> {
        let ty = self.ty(term.ty.unwrap_or("a"))?;
        let num = self.editor.num(ty)?;
        Some(self.editor.splat(num, bits(num)))
    }

    fn operands(&mut self, terms: &[Term]) -> Option<Operands> {
        let mut operands = Operands::new();
        for term in terms {
            match term.form {
                Form::Rest => operands.extend(self.rest.iter().copied()),
                _ => operands.push(self.operand(term)?),
            }
        }
        Some(operands)
    }

    fn instruction(&mut self, opcode: Opcode, term: &Term) -> Option<Inst> {
        let (mut operands, ty) = (self.operands(&term.args)?, self.ty(term.ty.unwrap_or("result"))?);
        let op = match opcode {
            Opcode::Core(op) => op,
            Opcode::Extended(set, number) => {
                let set = self.editor.declare(S::ExtInstImport, 0, words(&binary::string_words(set)));
                operands.insert_many(0, mixed(&[set], &[number]));
                S::ExtInst
            }
        };
        Some(Inst { op, ty, id: 0, operands })
    }

    fn place(&mut self, inst: Inst) -> Id {
        self.made.push(self.editor.make(inst.op, inst.ty, inst.operands));
        self.made[self.made.len() - 1].id
    }

    fn operand(&mut self, term: &Term) -> Option<Operand> {
        let mut first = || Some(self.operand(term.args.first()?)?.word());
        Some(Operand::Id(match term.form {
            Form::Letter(letter) => return self.letter(letter),
            Form::Word(word) => return Some(Operand::Word(word)),
            Form::Literal => return first().and_then(|id| self.editor.bits(id)).map(|bits| Operand::Word(bits as u32)),
            Form::Constant => first().and_then(|word| self.constant(term, |_| word.into()))?,
            Form::Derived(derive) => {
                let id = first()?;
                let bits = derive(self.editor.bits(id)?, self.editor.num(self.editor.type_of(id))?.bits)?;
                self.constant(term, |_| bits)?
            }
            Form::Number(number) => self.constant(term, |num| number_bits(num, number))?,
            Form::List => {
                let (members, ty) = (self.operands(&term.args)?, self.ty(term.ty?)?);
                self.editor.declare(S::ConstantComposite, ty, members)
            }
            Form::Op(opcode) => self.instruction(opcode, term).map(|inst| self.place(inst))?,
            Form::Original if let Some(id) = self.original => id,
            Form::Original => {
                let id = self.place(self.inst.clone());
                *self.original.insert(id)
            }
            Form::Rest => return None,
        }))
    }
}

/// The instructions that take the place of `inst`, the last with its result.
fn rewrite(
    editor: &mut Editor,
    inst: &Inst,
    (when, [pattern, formula]): (When, &[Term; 2]),
    given: When,
) -> Option<Vec<Inst>> {
    let mut site = Site { editor, inst, letters: [None; 26], rest: Operands::new(), original: None, made: Vec::new() };
    let Form::Op(opcode) = formula.form else { return None };
    if !site.matches(pattern, inst) || !(site.facts() | given).contains(when) {
        return None;
    }
    let last = Inst { id: inst.id, ..site.instruction(opcode, formula)? };
    site.editor.note(&last);
    site.made.push(last);
    Some(site.made)
}

pub(super) fn apply(editor: &mut Editor, rules: &[Rule]) {
    let rules = Vec::from_iter(rules.iter().map(|rule| (rule.0, sides(rule))));
    let is_candidate = |inst: &Inst| {
        rules.iter().any(|rule| match rule.1[0].form {
            Form::Op(Opcode::Core(op)) => op == inst.op,
            _ => inst.op == S::ExtInst,
        })
    };
    // These decorations would have to move to the right one of the new instructions.
    let pinned: FxHashSet<Id> = [Decoration::NoContraction, Decoration::NonUniform]
        .into_iter()
        .flat_map(|decoration| editor.decorated(decoration).map(|inst| inst.word(0)))
        .collect();
    let is_strict =
        |inst: &Inst| inst.op == S::ExecutionMode && inst.word(1) == ExecutionMode::SignedZeroInfNanPreserve as u32;
    let is_of_pixels = |inst: &Inst| inst.op == S::EntryPoint && inst.word(0) == ExecutionModel::Fragment as u32;
    let mut given = When::empty();
    given.set(When::FAST, !editor.globals.iter().any(is_strict));
    given.set(When::NO_HELPERS, !editor.globals.iter().any(is_of_pixels));
    editor.each_function(|editor, function| {
        for block in function.blocks.iter_mut().filter(|block| block.insts.iter().any(is_candidate)) {
            let merge = block.merge().map(|_| block.end());
            let mut end = None;
            for (at, inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
                let is_free = is_candidate(&inst) && !pinned.contains(&inst.id);
                let made =
                    is_free.then(|| rules.iter().find_map(|&rule| rewrite(editor, &inst, rule, given))).flatten();
                editor.has_changed |= made.is_some();
                let mut made = made.unwrap_or_else(|| vec![inst]);
                let last = made.pop();
                // Nothing may stand between a merge instruction and its branch.
                let before = end.unwrap_or(block.insts.len());
                block.insts.splice(before..before, made);
                end = (merge == Some(at)).then_some(block.insts.len());
                block.insts.extend(last);
            }
        }
    });
}
