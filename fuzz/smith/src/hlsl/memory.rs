//! Barriers, atomics, and the resources that are reached through methods.
//!
//! Threads write only their own slots. They read each other's only between two barriers, where
//! nobody writes, and write another's only where nobody reads. A word that all threads update has one
//! commutative atomic and no other access.

use super::branches::Frame;
use super::target::BUFFER_LEN;
use super::types::{BOOL, Num, Scalar, Type, UINT};
use super::value::Expr;
use super::variables::{Access, Grade, Home, Place, Space, Var};
use super::{Effects, Generator};
use crate::Features;

/// Word `i` of a table of totals is updated only by atomic `i`, so their order does not matter.
pub(super) const SHARED_ATOMICS: [&str; 4] = ["Add", "Xor", "Max", "Or"];
const OWN_ATOMICS: [&str; 7] = ["Add", "And", "Or", "Xor", "Min", "Max", "Exchange"];
/// Each thread owns this many words of the writable byte-address buffer.
const WORD_SLOTS: u32 = 4;

/// The barriers that make threads wait, and the memory that each one orders.
const SYNCS: [(&str, &[Space]); 3] = [
    ("GroupMemoryBarrierWithGroupSync();", &[Space::Group]),
    ("DeviceMemoryBarrierWithGroupSync();", &[Space::Device]),
    ("AllMemoryBarrierWithGroupSync();", &[Space::Group, Space::Device]),
];
const FENCES: [&str; 3] = ["GroupMemoryBarrier();", "DeviceMemoryBarrier();", "AllMemoryBarrier();"];

impl Generator<'_, '_> {
    pub(super) fn has_group_totals(&self) -> bool {
        self.has(Features::GROUPSHARED | Features::ATOMICS | Features::BARRIERS)
    }

    /// Gives groupshared memory its first contents, which would be undefined otherwise.
    pub(super) fn initialise_shared(&mut self) {
        if let Some(at) = self.vars.iter().position(|var| matches!(var.home, Home::Owned { space: Space::Group, .. })) {
            // Neither it nor a function that reads it may appear in its own first value.
            let (shared, functions) = (self.vars.remove(at), std::mem::take(&mut self.functions));
            let Home::Owned { slots, .. } = shared.home else { unreachable!("it was found by its home") };
            for slot in 0..slots {
                let index = if slots == 1 { "tid".into() } else { format!("tid * {slots}u + {slot}") };
                self.fill(&format!("Shared[{index}]"), &shared.ty, shared.grade);
            }
            self.vars.insert(at, shared);
            self.functions = functions;
        }
        if self.has_group_totals() {
            self.line(format!("if (tid < {}u) GroupTotals[tid] = 0u;", SHARED_ATOMICS.len()));
            self.line(SYNCS[0].0);
        }
    }

    pub(super) fn barrier(&mut self) -> Option<()> {
        self.has(Features::BARRIERS).then_some(())?;
        self.perform(Effects::CONVERGED | Effects::SIDE_EFFECT)?;
        let text = if self.choose.percent(20) { self.choose.pick(&FENCES) } else { self.choose.pick(&SYNCS).0 };
        self.line(text);
        Some(())
    }

    /// A stretch between two barriers in which threads read what the others wrote before it.
    pub(super) fn exchange(&mut self) -> Option<()> {
        (self.has(Features::BARRIERS) && self.body.has_tid).then_some(())?;
        self.perform(Effects::CONVERGED | Effects::SIDE_EFFECT)?;
        let style = if self.has(Features::GROUPSHARED) {
            self.choose.pick(&[0, 0, 0, 1, 2])
        } else {
            self.choose.pick(&[1, 2])
        };
        let (sync, spaces) = SYNCS[style];
        let shared = |var: &Var| matches!(var.home, Home::Owned { space, .. } if spaces.contains(&space));
        if self.choose.percent(70) {
            self.assign_where(shared);
        }
        self.line(sync);
        let outer = self.banned;
        for space in spaces {
            self.banned = (self.banned - space.peek()) | (space.write() - Effects::SIDE_EFFECT);
        }
        self.inside(Frame::Fence, |g| {
            g.declare_part_of(shared);
            if g.has_group_totals() && g.choose.percent(50) && g.allows(Effects::GROUP_PEEK) {
                let total = Expr::atom(format!("GroupTotals[{}]", g.choose.below(SHARED_ATOMICS.len())), UINT);
                g.mix(total);
            }
            let count = g.choose.pick(&[0, 0, 1, 2]);
            g.statements(count);
        });
        self.banned = outer;
        // The barriers travel with the reads, so a caller need not provide any.
        self.effects -= outer & (Effects::GROUP_PEEK | Effects::DEVICE_PEEK);
        self.line(sync);
        if self.choose.percent(40) {
            self.assign_where(shared);
        }
        Some(())
    }

    /// Between two barriers, each thread reads or writes what is `word` to one other thread.
    pub(super) fn by_neighbour(&mut self, word: &Place) -> Option<()> {
        let Var { grade, home: Home::Owned { space, .. }, .. } = self.vars[word.var] else { return None };
        self.has(Features::BARRIERS).then_some(())?;
        self.perform(Effects::CONVERGED | Effects::SIDE_EFFECT)?;
        let sync = self.choose.pick(&SYNCS.iter().filter(|sync| sync.1.contains(&space)).collect::<Vec<_>>()).0;
        let value = self.choose.percent(50).then(|| self.declare_new(word.ty.clone(), grade));
        // Only the barrier keeps this load from moving down to its use, where it would race.
        let early = (value.is_some() && self.choose.percent(60)).then(|| self.fresh("v"));
        early.iter().for_each(|name| self.line(format!("{} = {};", word.ty.declare(name), word.text)));
        let threads = self.target.threads;
        let other = format!("((tid + {}u) % {threads}u)", self.choose.between(1, threads - 1));
        let theirs = Place { text: word.text.replace("tid", &other), ..word.clone() };
        self.line(sync);
        if let Some((text, test)) = early.zip(self.lane_test()) {
            self.when(&test, false, |g| {
                g.observe_place(&Place { text, ..word.clone() });
                // A load keeps the branch from becoming a select.
                g.mix(Expr::atom("In[tid + 3u]", UINT));
            });
        }
        match value {
            Some(value) => self.line(format!("{} = {value};", theirs.text)),
            None => self.observe_place(&theirs),
        }
        self.line(sync);
        Some(())
    }

    /// One thread writes a groupshared variable that is no array of slots, and all read it.
    pub(super) fn announce(&mut self) -> Option<()> {
        let ty = self.notice.clone().filter(|_| self.body.has_tid)?;
        self.perform(Effects::CONVERGED | Effects::SIDE_EFFECT | Effects::VARYING)?;
        let writer = Expr::loose(format!("tid == {}u", self.choose.between(0, self.target.threads - 1)), BOOL);
        self.when(&writer, false, |g| g.fill("Notice", &ty, Grade::Exact));
        self.line(SYNCS[0].0);
        let (name, part) = (self.fresh("v"), self.choose.pick(&ty.leaves()));
        match self.choose.percent(50) {
            true => self.declare(Var::mutable(name, ty), "Notice"),
            false => self.declare(Var::mutable(name, part.1), &format!("Notice{}", part.0)),
        }
        self.line(SYNCS[0].0);
        Some(())
    }

    /// The size of a buffer or of a writable texture.
    pub(super) fn measure_resource(&mut self) -> Option<()> {
        let at = self.pick_var(Access::Read, |var| var.resource.is_some())?;
        let Var { mut name, resource, coordinates, .. } = self.vars[at].clone();
        let mut count = if resource?.contains("Structured") { 2 } else { coordinates };
        if self.sometimes(Features::BYTE_BUFFERS, 40) {
            (name, count) = (
                if self.target.stage.is_dispatched() && self.choose.percent(50) { "Words" } else { "Bytes" }.into(),
                1,
            );
        }
        self.read_size(&name, None, count);
        Some(())
    }

    /// A load from writable memory into a variable.
    pub(super) fn declare_load(&mut self) -> Option<()> {
        self.declare_part_of(|var| var.writable && (var.home != Home::Local || var.ty.num().is_none()))
    }

    /// Something that may change memory, and so the value of an earlier load.
    pub(super) fn disturb(&mut self) {
        let done = match self.choose.below(8) {
            0 => self.atomic(),
            1 => self.call_statement(),
            2 => self.exchange(),
            _ => self.assign_where(|var| var.home != Home::Local || var.ty.num().is_none()),
        };
        if done.is_none() {
            self.statement(false);
        }
    }

    pub(super) fn atomic(&mut self) -> Option<()> {
        self.has(Features::ATOMICS).then_some(())?;
        if self.choose.percent(55) {
            return self.own_atomic();
        }
        let in_group = self.has_group_totals() && self.choose.percent(60);
        self.perform(if in_group { Space::Group.write() } else { Effects::SIDE_EFFECT })?;
        let (word, value) = (self.choose.below(SHARED_ATOMICS.len()), self.expr(UINT, 1));
        let table = if in_group { "GroupTotals" } else { "Totals" };
        self.line(format!("Interlocked{}({table}[{word}], {value});", SHARED_ATOMICS[word]));
        Some(())
    }

    fn own_atomic(&mut self) -> Option<()> {
        let model = self.target.model;
        let at = self.pick_var(Access::Write, |var| var.ty.holds(&|part| takes_atomics(var, part, model)))?;
        let var = self.vars[at].clone();
        let word = self.part(at, Access::Write, 1, &|part| takes_atomics(&var, part, model));
        self.atomic_on(&word)
    }

    /// An atomic on a word that no other thread touches, so that the old value is certain.
    pub(super) fn atomic_on(&mut self, word: &Place) -> Option<()> {
        (self.has(Features::ATOMICS) && takes_atomics(&self.vars[word.var], &word.ty, self.target.model))
            .then_some(())?;
        let ty = word.ty.num()?;
        self.write_atomic("", &word.text, &word.text, ty);
        Some(())
    }

    /// An atomic on one of the thread's own words in the byte-address buffer.
    pub(super) fn byte_atomic(&mut self) -> Option<()> {
        let address = self.own_address(1)?;
        self.perform(Effects::SIDE_EFFECT)?;
        let ty = if self.sometimes(Features::SIGNED | Features::NEW_MODELS, 30) { Scalar::I32.by(1) } else { UINT };
        self.write_atomic("Words.", &address, &format!("Words.Load({address})"), ty);
        Some(())
    }

    /// `owner` is what stands before the intrinsic's name, and `current` reads the word at `place`.
    fn write_atomic(&mut self, owner: &str, place: &str, current: &str, ty: Num) {
        let value = if self.choose.percent(25) { Expr::number(ty.scalar, 1.0) } else { self.expr(ty, 1) };
        let (mut name, mut operands) = (self.choose.pick(&OWN_ATOMICS), value.text);
        let (old, wants_old) = (self.fresh("v"), name == "Exchange" || self.choose.percent(60));
        if self.choose.percent(20) {
            let expected = if self.choose.percent(50) { current.into() } else { self.expr(ty, 0).text };
            (name, operands) =
                (if wants_old { "CompareExchange" } else { "CompareStore" }, format!("{expected}, {operands}"));
        }
        if wants_old {
            self.line(format!("{ty} {old};"));
            operands += &format!(", {old}");
            self.vars.push(Var::mutable(old, ty));
        }
        self.line(format!("{owner}Interlocked{name}({place}, {operands});"));
    }

    /// A use of a buffer's counter. Where its value matters only one thread takes part, so that order does not.
    pub(super) fn count(&mut self) -> Option<()> {
        (self.body.has_tid && self.target.stage.is_dispatched()).then_some(())?;
        self.perform(Effects::SIDE_EFFECT | Effects::VARYING)?;
        let style = self.choose.below(3);
        if style == 0 {
            self.line("Result.IncrementCounter();");
            return Some(());
        }
        self.when(&Expr::loose("tid == 1u".into(), BOOL), false, |g| match style {
            1 => {
                let value = g.expr(UINT, 1);
                g.line(format!("Log.Append({value});"));
            }
            _ => g.mix(Expr::atom("Queue.Consume()", UINT)),
        });
        Some(())
    }

    /// The byte address of `width` words among the thread's own.
    fn own_address(&mut self, width: u32) -> Option<String> {
        (self.has(Features::BYTE_BUFFERS) && self.body.has_tid && self.target.stage.is_dispatched()).then_some(())?;
        self.perform(Effects::VARYING)?;
        Some(format!("tid * {}u + ({}) * 4u", WORD_SLOTS * 4, self.index(WORD_SLOTS - width + 1, 1)))
    }

    pub(super) fn byte_store(&mut self) -> Option<()> {
        let width = self.choose.pick(&[1, 1, 2, 3, 4]);
        let address = self.own_address(width)?;
        self.perform(Effects::SIDE_EFFECT)?;
        let scalar = self.any_scalar();
        let own = scalar.by((width * 32 / scalar.bits()).min(4));
        if scalar.is_storable() && scalar.bits() < 64 && self.sometimes(Features::MODERN, 50) {
            let value = self.storable(own, Grade::Raw, 1);
            self.line(format!("Words.Store<{own}>({address}, {value});"));
            return Some(());
        }
        let value = self.expr(Scalar::U32.by(width), 1);
        self.line(format!("Words.Store{}({address}, {value});", width_suffix(width)));
        Some(())
    }

    /// A value of any type from a byte-address buffer, which lays it out as a structured buffer would.
    pub(super) fn load_any_bytes(&mut self) -> Option<()> {
        let (ty, name) = (self.element_type(), self.fresh("v"));
        let value = format!("Bytes.Load<{ty}>(({}) * 8u)", self.index(16, 1));
        self.declare(Var { grade: Grade::Raw, ..Var::mutable(name, ty) }, &value);
        Some(())
    }

    /// A load from a byte-address buffer or a texture.
    pub(super) fn resource_load(&mut self, ty: Num, depth: u32) -> Option<Expr> {
        let loaded = Scalar::U32.by(ty.width.min(4));
        let suffix = width_suffix(loaded.width);
        let value = match self.choose.below(4) {
            0 if self.has(Features::TEXTURES) => {
                let (x, y) = (self.index(4, depth + 1), self.index(4, depth));
                Expr::atom(format!("Grid.Load(int3({x}, {y}, 0))"), Scalar::U32.by(4))
            }
            1 | 2 => Expr::atom(format!("Words.Load{suffix}({})", self.own_address(loaded.width)?), loaded),
            _ if !self.has(Features::BYTE_BUFFERS) => return None,
            _ if ty.scalar.wraps() && ty.width <= 4 && self.sometimes(Features::MODERN, 50) => {
                Expr::atom(format!("Bytes.Load<{ty}>(({}) * 8u)", self.index(BUFFER_LEN / 8, depth + 1)), ty)
            }
            _ => Expr::atom(format!("Bytes.Load{suffix}(({}) * 4u)", self.index(BUFFER_LEN / 4, depth + 1)), loaded),
        };
        Some(self.convert(value, ty))
    }

    /// A second name for a buffer, or a buffer from the descriptor heap.
    pub(super) fn local_resource(&mut self) -> Option<()> {
        let name = self.fresh("view");
        if self.sometimes(Features::HEAP, 70) {
            let slot = self.choose.below(4);
            self.line(format!("StructuredBuffer<uint> {name} = ResourceDescriptorHeap[{slot}];"));
            let input = Var::new(name, Type::from(UINT));
            self.vars.push(Var { home: Home::Input, uniform: true, grade: Grade::Raw, unread: true, ..input });
            return Some(());
        }
        self.has(Features::RESOURCE_ARRAYS).then_some(())?;
        let at = self.pick_var(Access::Read, |var| var.bank.is_none() && matches!(&*var.name, "In" | "Items"))?;
        let source = self.vars[at].clone();
        self.line(format!("StructuredBuffer<{}> {name} = {};", source.ty, source.name));
        self.vars.push(Var { name, ..source });
        Some(())
    }
}

/// Whether an atomic may be on a `part` of `var`. A texel takes them only whole, and a matrix nowhere.
fn takes_atomics(var: &Var, part: &Type, model: u32) -> bool {
    let is_word = |num: Num| {
        num.width == 1
            && num.scalar.wraps()
            && (num.scalar.bits() == 32 || model >= 6 && var.ty == *part && num.scalar.bits() == 64)
    };
    let has_plain_parts = var.name != "Out" && !var.ty.holds(&|ty| matches!(ty, Type::Matrix { .. }));
    let is_reachable =
        var.ty == *part || has_plain_parts && var.resource.as_ref().is_none_or(|ty| ty.contains("Structured"));
    matches!(var.home, Home::Owned { .. }) && part.num().is_some_and(is_word) && is_reachable
}

fn width_suffix(width: u32) -> String {
    if width == 1 { String::new() } else { width.to_string() }
}
