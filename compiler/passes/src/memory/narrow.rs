//! `narrow-loads`: loads only the members of a struct, array or vector that are used.
//!
//! Legality: the narrow loads stand where the wide one stood, with its marks, so no store comes between and the same
//! lanes run them. A volatile load stays whole.

use wavecheck_ir::{Function, Inst, Marks, Op, SecondaryMap, Value};

use crate::analysis::{Users, is_volatile};
use crate::editor::{Edit, Editor};

/// The most loads that one level of a wide load becomes.
const MAX_PARTS: usize = 16;

pub(crate) fn run(e: &mut Editor) {
    let function: &Function = e.b.func;
    let is_load = |value| function.def_inst(value).is_some_and(|inst| function[inst].op == Op::Load);
    if !e.any(|data| data.op == Op::Extract && is_load(data.args[0])) {
        return;
    }
    let mut narrower = Narrower { users: Users::new(function, &function.all_insts()), replaced: SecondaryMap::new() };
    e.rewrite(|e, inst| {
        let data = &e.b.func[inst];
        if narrower.replaced[inst] {
            return Edit::Remove;
        }
        if data.op != Op::Load || is_volatile(e, inst) || narrower.parts(e, &data.results).is_none() {
            return Edit::Keep;
        }
        narrower.load(e, data.marks, data.args[0], &e.results(inst));
        Edit::Remove
    });
}

struct Narrower {
    users: Users,
    /// The extracts that a narrow load has taken the place of.
    replaced: SecondaryMap<Inst, bool>,
}

impl Narrower {
    /// The extracts from `values`, which are all one object, by member, if that is all that uses them and loading
    /// those members leaves enough of the object unread.
    fn parts(&self, e: &Editor, values: &[Value]) -> Option<Vec<(u32, Vec<Value>)>> {
        let (function, ty) = (&*e.b.func, e.b.ty(values[0]));
        let members = e.b.types.member_count(ty)? as usize;
        let mut parts = std::collections::BTreeMap::<u32, Vec<Value>>::new();
        for (user, _) in values.iter().flat_map(|&value| self.users.of(value)) {
            let index = function[user].index().filter(|_| function[user].op == Op::Extract)?;
            parts.entry(index).or_default().push(function.result(user));
        }
        let pays = match parts.len() {
            0 => false,
            used if ty.is_vector() => used == 1 || 4 * used <= members,
            used => used < members || parts.values().any(|part| self.parts(e, part).is_some()),
        };
        (pays && parts.len() <= MAX_PARTS).then(|| parts.into_iter().collect())
    }

    fn load(&mut self, e: &mut Editor, marks: Marks, pointer: Value, values: &[Value]) {
        let Some(parts) = self.parts(e, values) else {
            let loaded = e.b.load(pointer);
            e.b.mark(loaded, marks);
            return values.iter().for_each(|&value| e.replace(value, loaded));
        };
        for (index, extracted) in parts {
            extracted.iter().filter_map(|&value| e.b.func.def_inst(value)).for_each(|it| self.replaced[it] = true);
            e.b.marks = Marks::empty();
            let member = e.b.field(pointer, index);
            self.load(e, marks, member, &extracted);
        }
    }
}
