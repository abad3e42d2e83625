//! Whether a pass has left a module's code as it was.

use crate::{Function, Inst, Module, Region};

impl Module {
    /// Whether this, made from `earlier`, has the same declarations and instructions under the same ids. Types and
    /// constants that nothing uses may have been added. `precision` and `declared_flags` are left to the caller.
    pub fn has_code_of(&self, earlier: &Module) -> bool {
        (&self.target, &self.entry, &self.globals, &self.resources)
            == (&earlier.target, &earlier.entry, &earlier.globals, &earlier.resources)
            && self.functions.len() == earlier.functions.len()
            && self.functions.values().zip(earlier.functions.values()).all(same_function)
            && self.types.extends(&earlier.types)
    }
}

fn same_function((new, old): (&Function, &Function)) -> bool {
    (new.marks, new.body, &new.result_types) == (old.marks, old.body, &old.result_types)
        && new.values.as_values_slice().starts_with(old.values.as_values_slice())
        && same_region(new, old, old.body)
}

fn same_region(new: &Function, old: &Function, region: Region) -> bool {
    let same_inst = |&inst: &Inst| {
        new.insts.get(inst) == Some(&old[inst]) && old[inst].regions.iter().all(|&nested| same_region(new, old, nested))
    };
    new.regions.get(region) == Some(&old[region]) && old[region].insts.iter().all(same_inst)
}
