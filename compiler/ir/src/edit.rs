//! Edits that every pass needs: cloning a subtree, replacing values, reclaiming space.

use rustc_hash::FxHashMap;

use crate::typing::TypeList;
use crate::{Def, Function, Imm, Inst, Region, Value};

/// Copies instructions, with their marks, places and origins. Values and labels defined by what it has copied map
/// to their copies; seed the maps to redirect others.
#[derive(Default)]
pub struct Cloner {
    /// The copy of each value. One that is entered beforehand is replaced in the copy.
    pub values: FxHashMap<Value, Value>,
    /// The copy of each construct. Entering one beforehand redirects the jumps to it.
    pub labels: FxHashMap<Inst, Inst>,
}

impl Cloner {
    /// The copy of `value`, or `value` itself if it has none.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// Copies an instruction and its regions, from `source` or else within `into`. No region lists the copy yet.
    pub fn clone_inst(&mut self, source: Option<&Function>, into: &mut Function, inst: Inst) -> Inst {
        let from = source.unwrap_or(into);
        let mut data = from[inst].clone();
        let (results, regions) = (std::mem::take(&mut data.results), std::mem::take(&mut data.regions));
        for arg in &mut data.args {
            *arg = match source.map(|source| &source.values[*arg]) {
                Some((ty, def @ (Def::Const(_) | Def::Global(_)))) => into.intern(*ty, def.clone()),
                _ => self.value(*arg),
            };
        }
        if let Imm::Label(label) = &mut data.imm {
            *label = self.labels.get(label).copied().unwrap_or(*label);
        }
        let copy = into.new_inst(data, &[]);
        if !regions.is_empty() {
            self.labels.insert(inst, copy);
            into[copy].regions = regions.iter().map(|&region| self.clone_region(source, into, region)).collect();
        }
        for &result in &results {
            let ty = source.unwrap_or(into).ty(result);
            self.values.insert(result, into.add_result(copy, ty));
        }
        copy
    }

    /// Copies a region, with new parameters.
    pub fn clone_region(&mut self, source: Option<&Function>, into: &mut Function, region: Region) -> Region {
        let copy = into.new_region();
        for param in source.unwrap_or(into)[region].params.clone() {
            let ty = source.unwrap_or(into).ty(param);
            self.values.insert(param, into.add_param(copy, ty));
        }
        into[copy].insts = self.clone_insts(source, into, region);
        copy
    }

    /// Copies the instructions of a region, whose parameters the caller has mapped.
    pub fn clone_insts(&mut self, source: Option<&Function>, into: &mut Function, region: Region) -> Vec<Inst> {
        let mut insts = source.unwrap_or(into)[region].insts.clone();
        insts.iter_mut().for_each(|inst| *inst = self.clone_inst(source, into, *inst));
        insts
    }
}

impl Function {
    /// Replaces every operand under `region` by what `replacement` gives for it.
    pub fn replace_uses(&mut self, region: Region, replacement: &mut impl FnMut(Value) -> Value) {
        for position in 0..self[region].insts.len() {
            let inst = self[region].insts[position];
            self[inst].args.iter_mut().for_each(|arg| *arg = replacement(*arg));
            for nested in self[inst].regions.clone() {
                self.replace_uses(nested, replacement);
            }
        }
    }

    /// Drops what no region lists any more. Every id changes.
    pub fn compact(&mut self) {
        let params: TypeList = self.params().iter().map(|&param| self.ty(param)).collect();
        let mut fresh = Self::new(&self.name, &params, &self.result_types);
        fresh.marks = self.marks;
        let mut cloner = Cloner::default();
        cloner.values.reserve(self.inst_count());
        cloner.values.extend(self.params().iter().copied().zip(fresh.params().iter().copied()));
        let body = fresh.body;
        fresh[body].insts = cloner.clone_insts(Some(self), &mut fresh, self.body);
        *self = fresh;
    }
}
