//! The resources that a shader declares, and the Direct3D registers and Vulkan bindings of those that it uses.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{self as ir, Binding, Coherence, EntityRef, PrimaryMap, RegisterClass, ResourceId, VulkanBinding};

use super::signature::Tree;
use crate::Options;
use crate::ast::{Mods, Register};
use crate::error::{Pos, Res};
use crate::hir::{BlockId, Program, Storage, VarId};
use crate::options::STAGES;
use crate::types::{Qualified, Role, Type};

/// One declared resource, or one array of them.
struct Slot {
    pos: Pos,
    name: String,
    /// Its place among the declarations.
    order: usize,
    class: RegisterClass,
    count: Option<u32>,
    index: Option<u32>,
    space: Option<u32>,
    /// How many resources of its variable come before it.
    sibling: u32,
    coherence: Coherence,
    is_push_constants: bool,
    /// The sampler of a combined image sampler, whose Vulkan binding is that of the slot before.
    is_combined: bool,
    /// An append or consume buffer.
    is_queue: bool,
    used: Option<(ResourceId, ir::Type)>,
}

#[derive(Default)]
pub(super) struct Slots<'a> {
    slots: Vec<Slot>,
    used: Vec<usize>,
    /// For each uniform with resources in it, where they are.
    pub trees: FxHashMap<VarId, &'a Tree<'a>>,
    pub push_constants: FxHashMap<VarId, usize>,
    /// The handles whose counters are used, with their resources where those are plain.
    pub counted: FxHashSet<(Option<ResourceId>, ir::Type)>,
}

const LETTERS: [(RegisterClass, u8); 4] =
    [(RegisterClass::B, b'b'), (RegisterClass::T, b't'), (RegisterClass::U, b'u'), (RegisterClass::S, b's')];

fn letter(class: RegisterClass) -> u8 {
    LETTERS[class as usize].1
}

/// The walk over one variable's type.
struct Declaration<'r> {
    pos: Pos,
    order: usize,
    registers: &'r [Register<'r>],
    /// The registers of each class that it has taken so far.
    taken: [u32; 4],
    siblings: u32,
}

impl<'a> Slots<'a> {
    /// The constant buffers come first, so that a block's id is its slot.
    pub fn declare(arena: &'a Bump, program: &Program<'a>, options: &Options) -> Self {
        let mut this = Slots::default();
        for block in program.blocks.values() {
            let order = if block.name == "$Globals" {
                block.members.first().map_or(usize::MAX, |first| first.index())
            } else {
                block.order
            };
            let class = if block.is_texture_buffer { RegisterClass::T } else { RegisterClass::B };
            let mut declaration =
                Declaration { pos: block.pos, order, registers: block.registers, taken: [0; 4], siblings: 0 };
            this.add(&mut declaration, block.name.into(), class, Some(1), options);
        }
        for (id, variable) in program.variables.iter() {
            let mut declaration = Declaration {
                pos: variable.pos,
                order: id.index(),
                registers: variable.registers,
                taken: [0; 4],
                siblings: 0,
            };
            match variable.storage {
                Storage::PushConstant => {
                    let slot = this.add(&mut declaration, variable.name.into(), RegisterClass::B, Some(1), options);
                    this.slots[slot].is_push_constants = true;
                    this.push_constants.insert(id, slot);
                }
                Storage::Uniform(_) if program.types.contents(variable.ty.ty).objects => {
                    let tree = this.tree(
                        (arena, program, options),
                        &mut declaration,
                        variable.name.into(),
                        variable.ty,
                        Some(1),
                    );
                    this.trees.insert(id, arena.alloc(tree));
                }
                _ => {}
            }
        }
        this
    }

    pub fn of_block(block: BlockId) -> usize {
        block.index()
    }

    fn add(
        &mut self,
        declaration: &mut Declaration,
        name: String,
        class: RegisterClass,
        count: Option<u32>,
        options: &Options,
    ) -> usize {
        let prefix = STAGES
            .iter()
            .find(|row| Some(row.0) == options.profile.map(|profile| profile.stage))
            .map_or("", |row| row.1);
        let fits = |register: &&Register| {
            register.slot.is_none_or(|slot| slot.0 == letter(class))
                && (register.profile.is_empty() || register.profile.starts_with(prefix))
        };
        let register = declaration
            .registers
            .iter()
            .filter(fits)
            .max_by_key(|register| (register.slot.is_some(), register.profile.len()));
        let taken = &mut declaration.taken[class as usize];
        let given = register.and_then(|register| register.slot).map(|slot| slot.1.saturating_add(*taken));
        self.slots.push(Slot {
            pos: declaration.pos,
            name,
            order: declaration.order,
            class,
            count,
            index: given,
            space: register.and_then(|register| register.space),
            sibling: declaration.siblings,
            coherence: Coherence::Group,
            is_push_constants: false,
            is_combined: false,
            is_queue: false,
            used: None,
        });
        *taken = taken.saturating_add(count.unwrap_or(1));
        declaration.siblings += 1;
        self.slots.len() - 1
    }

    /// The slots of the resources in a value, named as DXC names them.
    fn tree(
        &mut self,
        context: (&'a Bump, &Program<'a>, &Options),
        declaration: &mut Declaration,
        name: String,
        ty: Qualified,
        count: Option<u32>,
    ) -> Tree<'a> {
        let (arena, program, options) = context;
        if let Some(object) = program.types.as_object(ty.ty) {
            if !object.kind.is_resource() || matches!(object.kind.role, Role::Refused(_)) {
                return Tree::Plain;
            }
            let slot = self.add(declaration, name, object.kind.register_class(), count, options);
            self.slots[slot].is_queue = matches!(object.kind.role, Role::Append | Role::Consume);
            if ty.mods.contains(Mods::COHERENT) {
                self.slots[slot].coherence = Coherence::Coherent;
            }
            return Tree::Resource(slot);
        }
        if !program.types.contents(ty.ty).objects {
            return Tree::Plain;
        }
        if let Some(array) = program.types.as_array(ty.ty) {
            let innermost = program.types.innermost(ty.ty);
            // DXC makes a resource of each one in an array of structs. For DXIL it does so in any array within a
            // struct or constant buffer, which shows only in the registers that it chooses.
            let is_of_structs = matches!(innermost, Type::Struct(_)) && !program.types.is_sampled_texture(innermost);
            let is_element =
                |known: &str| unqualified(known).strip_prefix(&name).is_some_and(|rest| rest.starts_with('.'));
            if array.len > 0 && (is_of_structs || options.chosen_registers.iter().any(|(known, _)| is_element(known))) {
                let element = |at| {
                    let name = if options.spirv { format!("{name}[{at}]") } else { format!("{name}.{at}") };
                    self.tree(context, declaration, name, ty.with_type(array.element), count)
                };
                return Tree::Parts(arena.alloc_slice_copy(&(0..array.len).map(element).collect::<Vec<_>>()));
            }
            let count = count.filter(|_| array.len > 0).map(|count| count * array.len);
            return Tree::Repeated(arena.alloc(self.tree(
                context,
                declaration,
                name,
                ty.with_type(array.element),
                count,
            )));
        }
        let member = |field: &crate::types::Field| {
            let name = match field.is_base() {
                true if options.spirv => name.clone(),
                true => format!("{name}.{}", program.types.show(field.ty.ty)),
                false => format!("{name}.{}", field.name),
            };
            self.tree(context, declaration, name, field.ty, count)
        };
        let parts: Vec<Tree> = program.types.fields(ty.ty).iter().map(member).collect();
        if let (true, [.., texture, sampler]) = (program.types.is_sampled_texture(ty.ty), &mut self.slots[..]) {
            (texture.name, sampler.name, sampler.is_combined) = (name.clone(), name, true);
            declaration.siblings -= 1;
        }
        Tree::Parts(arena.alloc_slice_copy(&parts))
    }

    /// The resource of a slot, which from now on counts as used.
    pub fn resource(&mut self, slot: usize, ty: ir::Type) -> ResourceId {
        let used = self.slots[slot].used.get_or_insert_with(|| {
            self.used.push(slot);
            (ResourceId::new(self.used.len() - 1), ty)
        });
        used.0
    }

    /// Puts each resource in use that has no register where another compiler put the next one of its name.
    fn follow(&mut self, chosen: &[(String, ir::Register)]) {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (name, register) in chosen.iter().rev() {
            by_name.entry((unqualified(name).to_owned(), register.class)).or_default().push(register);
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.used.is_some()) {
            let register = by_name.get_mut(&(slot.name.clone(), slot.class)).and_then(Vec::pop);
            if let (Some(register), None) = (register, slot.index) {
                (slot.index, slot.space) = (Some(register.index), slot.space.or(Some(register.space)));
            }
        }
    }

    pub fn bind(mut self, program: &Program, options: &Options) -> Res<PrimaryMap<ResourceId, ir::Resource>> {
        self.follow(&options.chosen_registers);
        let (registers, bindings) = (self.registers(options)?, self.vulkan_bindings(program, options));
        let resource = |&at: &usize| {
            let slot = &self.slots[at];
            let binding = match slot.is_push_constants {
                true => Binding::PushConstants,
                false => Binding::Descriptor {
                    register: registers[at],
                    vulkan: bindings[at - usize::from(slot.is_combined)],
                },
            };
            Some(ir::Resource {
                name: slot.name.clone(),
                ty: slot.used?.1,
                binding,
                count: slot.count,
                coherence: slot.coherence,
            })
        };
        Ok(self.used.iter().filter_map(resource).collect())
    }

    /// As in DXC: only resources in use take registers, the bound ones first, then the rest in the first gap that fits.
    fn registers(&self, options: &Options) -> Res<Vec<Option<ir::Register>>> {
        let default_space = number(options, "auto-binding-space", 0).unwrap_or(0);
        let reserves = options.has("flegacy-resource-reservation");
        let wanted = |slot: &Slot| !slot.is_push_constants && (slot.used.is_some() || reserves && slot.index.is_some());
        let mut order: Vec<usize> = (0..self.slots.len()).filter(|&at| wanted(&self.slots[at])).collect();
        order.sort_by_key(|&at| (self.slots[at].index.is_none(), at > 0, self.slots[at].order));
        let mut taken = FxHashMap::<(RegisterClass, u32), Ranges>::default();
        let mut registers = vec![None; self.slots.len()];
        for at in order {
            let slot = &self.slots[at];
            let space = slot.space.unwrap_or(if slot.index.is_some() { 0 } else { default_space });
            let ranges = taken.entry((slot.class, space)).or_default();
            let index = slot.index.or_else(|| ranges.first_gap(slot.count));
            let index = index.ok_or_else(|| {
                slot.pos.invalid(format_args!("no registers are left for `{}` in space {space}", slot.name))
            });
            // SPIR-V has no use for registers, so running out of them is no error there.
            let Some(index) = index.map(Some).or_else(|problem| if options.spirv { Ok(None) } else { Err(problem) })?
            else {
                continue;
            };
            ranges.take(index, slot.count);
            registers[at] = Some(ir::Register { class: slot.class, index, space });
        }
        Ok(registers)
    }

    /// The binding that an attribute, an option or a register gives to a slot.
    fn given_binding(&self, at: usize, program: &Program, options: &Options, default_set: u32) -> Option<(u32, u32)> {
        let slot = &self.slots[at];
        if at == 0 {
            return number(options, "fvk-bind-globals", 1).zip(number(options, "fvk-bind-globals", 0));
        }
        if let Some((binding, set)) = program.vulkan.get(&slot.pos).and_then(|vulkan| vulkan.binding) {
            return Some((set.unwrap_or(default_set), binding.saturating_add(slot.sibling)));
        }
        let (index, set) = (slot.index?, slot.space.unwrap_or(default_set));
        let name = format!("{}{index}", char::from(letter(slot.class)));
        let mut mappings = options.values("fvk-bind-register").chain(options.values("vkbr"));
        match mappings.find(|words| words[0] == name && words[1].parse() == Ok(set)) {
            Some(words) => words[3].parse().ok().zip(words[2].parse().ok()),
            None => Some((set, index.saturating_add(shift(options, slot.class, set)))),
        }
    }

    /// As in DXC: every declared resource takes a binding, the given ones first, then the lowest free in order.
    fn vulkan_bindings(&self, program: &Program, options: &Options) -> Vec<Option<VulkanBinding>> {
        let default_set = number(options, "auto-binding-space", 0).unwrap_or(0);
        let mut order: Vec<usize> = (0..self.slots.len())
            .filter(|&at| {
                self.slots[at].order != usize::MAX && !self.slots[at].is_push_constants && !self.slots[at].is_combined
            })
            .collect();
        order.sort_by_key(|&at| self.slots[at].order);
        let (mut taken, mut bindings) = (BTreeSet::new(), vec![None; self.slots.len()]);
        let counter_of = |slot: &Slot| program.vulkan.get(&slot.pos).and_then(|vulkan| vulkan.counter_binding);
        for &at in &order {
            let given = self.given_binding(at, program, options, default_set);
            bindings[at] = given.map(|(set, binding)| VulkanBinding { set, binding, counter: None });
            let set = given.map_or(self.slots[at].space.unwrap_or(default_set), |given| given.0);
            taken.extend(given.into_iter().chain(counter_of(&self.slots[at]).map(|counter| (set, counter))));
        }
        let mut searched = FxHashMap::default();
        let mut lowest_free = |set: u32, from: u32| {
            let next: &mut u32 = searched.entry((set, from)).or_insert(from);
            while !taken.insert((set, *next)) {
                *next = next.wrapping_add(1);
            }
            *next
        };
        // An append or consume buffer has its counter from the start. Any other gets one when it is first used.
        for early in [true, false] {
            for &at in &order {
                let slot = &self.slots[at];
                let set = slot.space.unwrap_or(default_set);
                let from = if options.has("fvk-auto-shift-bindings") { shift(options, slot.class, set) } else { 0 };
                let found = bindings[at].get_or_insert_with(|| VulkanBinding {
                    set,
                    binding: lowest_free(set, from),
                    counter: None,
                });
                let is_counted = slot.used.is_some_and(|(id, ty)| {
                    self.counted.contains(&(Some(id), ty)) || self.counted.contains(&(None, ty))
                });
                if if early { slot.is_queue } else { is_counted && !slot.is_queue } {
                    found.counter = Some(counter_of(slot).unwrap_or_else(|| lowest_free(found.set, from)));
                }
            }
        }
        bindings
    }
}

/// A name without its namespaces, which DXC gives for some resources only.
fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

fn number(options: &Options, name: &str, at: usize) -> Option<u32> {
    options.values(name).last()?[at].parse().ok()
}

fn shift(options: &Options, class: RegisterClass, set: u32) -> u32 {
    let name = ["fvk-b-shift", "fvk-t-shift", "fvk-u-shift", "fvk-s-shift"][class as usize];
    let applies = options.values(name).filter(|words| words[1] == "all" || words[1].parse() == Ok(set)).last();
    applies.and_then(|words| words[0].parse().ok()).unwrap_or(0)
}

/// The registers taken in one class and space: each run's start, and its end.
#[derive(Default)]
struct Ranges(BTreeMap<u64, u64>);

const REGISTERS: u64 = 1 << 32;

impl Ranges {
    fn take(&mut self, index: u32, count: Option<u32>) {
        let (index, end) = (u64::from(index), count.map_or(REGISTERS, |count| u64::from(index) + u64::from(count)));
        let start = self.0.range(..=index).next_back().filter(|run| *run.1 >= index).map_or(index, |run| *run.0);
        let run = self.0.entry(start).or_insert(end);
        *run = end.max(*run);
    }

    fn first_gap(&self, count: Option<u32>) -> Option<u32> {
        let mut next = 0;
        for (&start, &end) in &self.0 {
            if count.is_some_and(|count| next + u64::from(count) <= start) {
                break;
            }
            next = end.max(next);
        }
        u32::try_from(next).ok()
    }
}
