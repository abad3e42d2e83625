//! The HLSL generator: its state, and the rules that keep every program well defined.
//!
//! Programs are written straight out as text. Three kinds of book-keeping make them safe:
//! - every expression carries a [`value::Bound`], so that indices are in range, divisors are not
//!   zero, and float arithmetic that decides anything is exact;
//! - every construct declares its [`Effects`], and each context bans some, so that barriers stay in
//!   uniform flow and no two threads touch one word between barriers;
//! - every loop has a counted limit, and the product of the limits is bounded.

mod addresses;
mod branches;
mod conditions;
mod edges;
mod expressions;
mod functions;
mod globals;
mod images;
mod invariants;
mod loops;
mod mazes;
mod memory;
mod operators;
mod primitives;
mod rarities;
mod rays;
mod rounding;
mod sequences;
mod stages;
mod statements;
mod target;
mod textures;
mod trifles;
mod types;
mod value;
mod variables;

use std::rc::Rc;

use arbitrary::Unstructured;

use crate::choices::Choices;
use crate::{Features, Profile};
use branches::Frame;
use functions::{Exit, Function};
use target::Target;
use types::{Scalar, Struct};
use value::Expr;
use variables::{Focus, Var};

/// A generated shader, whose entry point is `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The HLSL text.
    pub source: String,
    /// The options to compile it with, in DXC's spellings.
    pub args: Vec<String>,
}

impl Program {
    /// The program for `seed`.
    pub fn from_seed(seed: u64, profile: &Profile) -> Self {
        generate_hlsl(&mut Unstructured::new(&crate::seed_bytes(seed)), profile)
    }

    /// The features that the program for `seed` has drawn, and so may use.
    pub fn features_of_seed(seed: u64, profile: &Profile) -> Features {
        Target::draw(profile, &mut Choices::new(&mut Unstructured::new(&crate::seed_bytes(seed)))).features
    }
}

/// Generates a shader from any bytes; fewer bytes give a shorter one.
///
/// It is meant for one thread group, and for buffers of at least 256 elements with any contents.
pub fn generate_hlsl(input: &mut Unstructured, profile: &Profile) -> Program {
    let mut choices = Choices::new(input);
    let target = Target::draw(profile, &mut choices);
    let mut generator = Generator::new(choices, target);
    generator.declare_globals();
    generator.define_functions();
    generator.define_main();
    Program { source: generator.struct_definitions() + &generator.out, args: generator.target.args() }
}

/// A block that needs no declaration and changes nothing outside itself. It leaves a `uint h` for `ending` to use.
pub(crate) fn generate_block(input: &mut Unstructured, run_time_uint: &str, ending: &str) -> String {
    let features = Features::SIGNED | Features::FLOATS | Features::VECTORS | Features::ARRAYS | Features::HINTS;
    let mut choices = Choices::new(input);
    let target = Target::draw(&Profile { features, rare: Features::empty() }, &mut choices);
    let mut generator = Generator::new(choices, target);
    generator.body = Body { checksum: "h", frames: vec![Frame::Fence], budget: 4, repeats: 1, ..Body::default() };
    generator.braces("", |g| {
        g.declare(Var::mutable("h", types::UINT), run_time_uint);
        g.statements(u32::MAX);
        g.observe_from(0);
        g.line(ending);
    });
    generator.out
}

bitflags::bitflags! {
    /// What a piece of code does that limits where it may stand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Effects: u16 {
        /// Its value may differ between threads.
        const VARYING = 1 << 0;
        /// It depends on which lanes are active.
        const WAVE = 1 << 1;
        /// The whole group must run it together.
        const CONVERGED = 1 << 2;
        /// It changes something that outlives the function.
        const SIDE_EFFECT = 1 << 3;
        const GROUP_WRITE = 1 << 4;
        const DEVICE_WRITE = 1 << 5;
        /// It reads groupshared memory that other threads wrote.
        const GROUP_PEEK = 1 << 6;
        /// It reads buffer elements that other threads wrote.
        const DEVICE_PEEK = 1 << 7;
    }
}

/// The state of the function being written.
#[derive(Default)]
struct Body {
    /// The constructs that a jump could leave, outermost first.
    frames: Vec<Frame>,
    /// Some threads may have returned, so that flow is never uniform again.
    escaped: bool,
    /// The variable that collects values which nothing else reads.
    checksum: &'static str,
    /// `tid` is in scope, so the thread can find its own slots.
    has_tid: bool,
    exit: Exit,
    /// How many more statements to write.
    budget: u32,
    /// The most times that the current statement runs in one call.
    repeats: u32,
    /// The most statements that one call runs.
    cost: u32,
}

struct Generator<'a, 'data> {
    choose: Choices<'a, 'data>,
    target: Target,
    /// The scalar types in use, each as often as it should be picked.
    scalars: Vec<Scalar>,
    /// This program's weight for each kind of statement.
    statement_weights: Vec<u32>,
    /// A bit for each row of a table of operators that this program favours, so that rare ones meet too.
    favourites: u64,
    structs: Vec<Rc<Struct>>,
    functions: Vec<Rc<Function>>,
    vars: Vec<Var>,
    focus: Option<Focus>,
    rarity: Option<&'static rarities::Rarity>,
    /// The texture of this program's own choosing.
    image: Option<images::Image>,
    /// The type of the groupshared variable that one thread writes for all.
    notice: Option<types::Type>,
    /// Inside a maze, the variables that its exits carry.
    carried: Vec<String>,
    /// Expressions written earlier that are still in scope, to be repeated.
    history: Vec<(Expr, Effects)>,
    /// The texture coordinates in scope that every lane of a quad has computed.
    coordinates: Vec<String>,
    /// What the code written so far does.
    effects: Effects,
    /// What the current context rules out.
    banned: Effects,
    body: Body,
    /// The mesh shader has yet to set its output counts.
    counts_pending: bool,
    /// The entry point's further parameters.
    semantics: Vec<stages::Semantic>,
    /// What a geometry, hull or domain shader works on.
    primitive: primitives::Primitive,
    float_slots_used: u32,
    names: u32,
    depth: usize,
    out: String,
}

impl<'a, 'data> Generator<'a, 'data> {
    fn new(mut choose: Choices<'a, 'data>, target: Target) -> Self {
        choose.open();
        let statement_weights = statements::draw_weights(&mut choose, target.features);
        choose.open();
        let mut scalars = Scalar::palette(target.features);
        // Where one type prevails, its operations meet without conversions between them.
        if choose.percent(50) {
            let mut distinct = scalars.clone();
            distinct.dedup();
            scalars.extend(std::iter::repeat_n(choose.pick(&distinct), scalars.len()));
        }
        let favourites = choose.bits() & choose.bits() & choose.bits();
        Self {
            choose,
            favourites,
            focus: None,
            rarity: None,
            image: None,
            notice: None,
            carried: Vec::new(),
            scalars,
            target,
            statement_weights,
            structs: Vec::new(),
            functions: Vec::new(),
            vars: Vec::new(),
            history: Vec::new(),
            coordinates: Vec::new(),
            effects: Effects::empty(),
            banned: Effects::GROUP_PEEK | Effects::DEVICE_PEEK,
            body: Body::default(),
            counts_pending: false,
            semantics: Vec::new(),
            primitive: primitives::Primitive::default(),
            float_slots_used: 0,
            names: 0,
            depth: 0,
            out: String::new(),
        }
    }

    fn has(&self, features: Features) -> bool {
        self.target.features.contains(features)
    }

    /// Whether to use `features` here: `chance` times in a hundred, if the program has them.
    fn sometimes(&mut self, features: Features, chance: u32) -> bool {
        self.choose.percent(chance) && self.has(features)
    }

    fn allows(&self, effects: Effects) -> bool {
        !(self.banned.intersects(effects) || self.body.escaped && effects.contains(Effects::CONVERGED))
    }

    /// Records `effects`, or fails if the context bans one of them.
    fn perform(&mut self, effects: Effects) -> Option<()> {
        self.allows(effects).then(|| self.effects |= effects)
    }

    fn banning<T>(&mut self, effects: Effects, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.banned;
        self.banned |= effects;
        let result = write(self);
        self.banned = outer;
        result
    }

    /// Runs `write`, and returns the effects of what it wrote as well.
    fn tracking<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (T, Effects) {
        let outer = std::mem::take(&mut self.effects);
        let result = write(self);
        let inner = self.effects;
        self.effects |= outer;
        (result, inner)
    }

    /// Runs `write`, then forgets the variables and expressions that it introduced.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (vars, history, coordinates) = (self.vars.len(), self.history.len(), self.coordinates.len());
        let result = write(self);
        self.vars.truncate(vars);
        self.history.truncate(history);
        self.coordinates.truncate(coordinates);
        result
    }

    /// Runs one of `options`, by weight, until one applies; the last resort is the caller's.
    fn attempt<F: Copy, T>(
        &mut self,
        options: &[(u32, F)],
        mut run: impl FnMut(&mut Self, F) -> Option<T>,
    ) -> Option<T> {
        (0..6).find_map(|_| {
            let chosen = self.choose.weighted(options.iter().map(|option| option.0))?;
            run(self, options[chosen].1)
        })
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.out.extend(std::iter::repeat_n("  ", self.depth));
        self.out.push_str(text.as_ref());
        self.out.push('\n');
    }

    /// Writes `head {`, whatever `write` writes one level deeper and in a scope of its own, and `}`.
    fn braces<T>(&mut self, head: impl AsRef<str>, write: impl FnOnce(&mut Self) -> T) -> T {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
        let result = self.scoped(write);
        self.depth -= 1;
        self.line("}");
        result
    }

    /// Continues the line just written, such as the `}` before a `while`.
    fn append(&mut self, text: &str) {
        self.out.pop();
        self.out.push_str(text);
        self.out.push('\n');
    }
}
