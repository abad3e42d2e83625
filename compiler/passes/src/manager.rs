//! The pass manager: orders prerequisites, holds passes to the id bound, and skips runs that can change nothing.

use wavecheck_ir::{Function, Module};

use crate::{Context, Pass, PassError, find};

/// The list, with each prerequisite that has not run by then put just before the first pass that needs it.
pub fn complete<'a>(passes: &[&'a dyn Pass]) -> Vec<&'a dyn Pass> {
    fn add<'a>(pass: &'a dyn Pass, list: &mut Vec<&'a dyn Pass>) {
        for &name in pass.requires() {
            if let Some(required) = find(name).filter(|_| list.iter().all(|earlier| earlier.name() != name)) {
                add(required, list);
            }
        }
        list.push(pass);
    }
    let mut list = Vec::with_capacity(passes.len() + 1);
    passes.iter().for_each(|&pass| add(pass, &mut list));
    list
}

/// Runs the passes in order and says whether any changed the module.
///
/// # Errors
/// The first pass that gave up, and why. The module is valid.
pub fn run<'a>(passes: &[&'a dyn Pass], module: &mut Module, context: &Context) -> Result<bool, (&'a str, PassError)> {
    let mut changed = false;
    let mut idle = Vec::new();
    for pass in passes {
        let name = pass.name();
        if idle.contains(&name) {
            continue;
        }
        if context.within_id_bound(module, |module| pass.run(module, context)).map_err(|error| (name, error))? {
            changed = true;
            idle.clear();
        } else {
            idle.push(name);
        }
    }
    Ok(changed)
}

/// The ids that a module takes: one for each resource, global, function, parameter, result and region.
pub fn id_count(module: &Module) -> usize {
    let in_function = |function: &Function| {
        let mut count = 1 + function.params().len();
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            count += data.results.len();
            count += data.regions.iter().map(|&region| 1 + function[region].params.len()).sum::<usize>();
        });
        count
    };
    module.resources.len() + module.globals.len() + module.functions.values().map(in_function).sum::<usize>()
}

impl Context {
    /// Makes a change, and takes it back if it needs new ids past the bound.
    pub(crate) fn within_id_bound(
        &self,
        module: &mut Module,
        change: impl FnOnce(&mut Module) -> Result<bool, PassError>,
    ) -> Result<bool, PassError> {
        let Some(bound) = self.max_id_bound else { return change(module) };
        let before = module.clone();
        let changed = change(module)?;
        let needed = id_count(module);
        if needed > id_count(&before).max(bound as usize) {
            *module = before;
            return Err(PassError::OutOfIds { needed, bound });
        }
        Ok(changed)
    }
}
