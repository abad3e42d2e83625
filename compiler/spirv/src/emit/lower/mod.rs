//! Rewrites, in the IR, what Vulkan's SPIR-V has no instruction for. What a rewrite builds is rewritten in its turn.

mod lanes;
mod scalar;
mod vector;

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Args, Binding, Builder, Coherence, Imm, Inst, InstData, Marks, Module, Op, Precision, Props, Region, Resource,
    Value,
};

use super::bindings::Bindings;
use crate::tables;

/// Builds what stands for an instruction and gives its results, or builds nothing and gives `None`.
type Rule = fn(&mut Builder, &InstData) -> Option<Args>;

const RULES: &[Rule] = &[vector::rewrite, scalar::rewrite, scalar::image, lanes::rewrite];

pub(super) fn lower(module: &Module, bindings: &mut Bindings) -> Module {
    let mut module = module.clone();
    module.remove_unreachable_functions();
    settle_precision(&mut module);
    bind_heaps(&mut module, bindings);
    for id in module.functions.keys() {
        let b = &mut module.builder(id);
        region(b, b.region, &mut FxHashMap::default());
    }
    module
}

fn settle_precision(module: &mut Module) {
    let is_precise = |marks: Marks| marks.contains(Marks::PRECISE);
    let mut roots = module.functions.values().flat_map(|f| f.all_insts().into_iter().map(|inst| f[inst].marks));
    let has_root = roots.any(is_precise) || module.globals.values().any(|global| is_precise(global.marks));
    if module.precision == Precision::Pending && has_root {
        for function in module.functions.values_mut() {
            function.all_insts().into_iter().for_each(|inst| function[inst].marks |= Marks::PRECISE);
        }
    }
}

/// As with DXC, a heap is an unbounded array for each type that is taken from it, and they all share a binding.
fn bind_heaps(module: &mut Module, bindings: &mut Bindings) {
    let mut arrays = FxHashMap::default();
    for function in module.functions.values_mut() {
        for inst in function.all_insts() {
            if function[inst].op != Op::HeapHandle {
                continue;
            }
            let ty = function.ty(function.result(inst));
            let is_sampler = module.types.as_handle(ty).is_some_and(|handle| handle.shape.is_sampler());
            let name = if is_sampler { tables::SAMPLER_HEAP } else { tables::RESOURCE_HEAP };
            let vulkan = Some(bindings.heap(is_sampler));
            let (binding, coherence) = (Binding::Descriptor { register: None, vulkan }, Coherence::default());
            let resource =
                Resource { name: name.into(), ty, binding, count: None, coherence, claims: Default::default() };
            let array = *arrays.entry(ty).or_insert_with(|| module.resources.push(resource));
            (function[inst].op, function[inst].imm) = (Op::Handle, Imm::Resource(array));
        }
    }
}

fn region(b: &mut Builder, region: Region, replaced: &mut FxHashMap<Value, Value>) {
    let outer = std::mem::replace(&mut b.region, region);
    for inst in std::mem::take(&mut b.func[region].insts) {
        instruction(b, inst, replaced);
    }
    b.region = outer;
}

fn instruction(b: &mut Builder, inst: Inst, replaced: &mut FxHashMap<Value, Value>) {
    b.func[inst].args.iter_mut().for_each(|arg| *arg = replaced.get(arg).copied().unwrap_or(*arg));
    let (data, start) = (b.func[inst].clone(), b.func[b.region].insts.len());
    b.rewriting(inst);
    let is_plain = !data.op.has(Props::CONSTRUCT | Props::TERMINATOR);
    let Some(results) = RULES.iter().filter(|_| is_plain).find_map(|rule| rule(b, &data)) else {
        data.regions.iter().for_each(|&nested| region(b, nested, replaced));
        return b.append(inst);
    };
    for built in b.func[b.region].insts.split_off(start) {
        instruction(b, built, replaced);
    }
    for (&old, new) in data.results.iter().zip(results) {
        replaced.insert(old, replaced.get(&new).copied().unwrap_or(new));
    }
}

fn one(value: Value) -> Option<Args> {
    Some(Args::from_slice(&[value]))
}
