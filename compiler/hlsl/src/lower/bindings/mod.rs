//! The resources that a shader declares, and which of them it uses. Those get a register and a binding.

mod names;
mod registers;
mod vulkan;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{self as ir, Binding, Claim, Coherence, EntityRef, PrimaryMap, RegisterClass, ResourceId};

use self::names::Contents;
use super::signature::Tree;
use crate::ast::{Mods, Register};
use crate::error::{Pos, Res};
use crate::hir::{BlockId, Program, Storage, VarId};
use crate::{HeapBindings, Options};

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
    /// How many Vulkan bindings its variable takes before it.
    sibling: u32,
    /// How many it takes itself. An array in a struct keeps one for each element.
    span: u32,
    coherence: Coherence,
    claims: Claim,
    /// How it is bound, if it has no descriptor.
    inline: Option<Binding>,
    /// The sampler of a combined image sampler, whose Vulkan binding is that of the slot before.
    is_combined: bool,
    /// An append or consume buffer.
    is_queue: bool,
    contents: Option<Contents>,
    used: Option<(ResourceId, ir::Type)>,
}

#[derive(Default)]
pub(super) struct Slots<'a> {
    slots: Vec<Slot>,
    used: Vec<usize>,
    /// For each uniform with resources in it, where they are.
    pub trees: FxHashMap<VarId, &'a Tree<'a>>,
    /// The slots of push constants and shader records.
    pub inline: FxHashMap<VarId, usize>,
    /// That of the memory behind buffer addresses.
    pub addresses: usize,
    /// The handles whose counters are used, with their resources where those are plain.
    pub counted: FxHashSet<(Option<ResourceId>, ir::Type)>,
    /// The types of the handles that come from the resource heap, and from the sampler heap.
    pub from_heaps: [FxHashSet<ir::Type>; 2],
}

/// The slots that any entry point of a file uses.
#[derive(Default)]
pub(super) struct Usage {
    used: FxHashSet<usize>,
    /// Those whose counters are used too.
    counted: FxHashSet<usize>,
    /// Whether the resource heap, the sampler heap and the resource heap's counters are used.
    heaps: [bool; 3],
}

impl Usage {
    pub fn of<'s, 'a: 's>(entries: impl Iterator<Item = &'s Slots<'a>>) -> Self {
        let mut usage = Usage::default();
        for slots in entries {
            let is_counted = |&&at: &&usize| {
                slots.slots[at]
                    .used
                    .is_some_and(|(id, ty)| [Some(id), None].iter().any(|&id| slots.counted.contains(&(id, ty))))
            };
            usage.used.extend(&slots.used);
            let [resources, samplers] = &slots.from_heaps;
            let has_counters = resources.iter().any(|&ty| slots.counted.contains(&(None, ty)));
            for (is_used, is_used_here) in
                usage.heaps.iter_mut().zip([!resources.is_empty(), !samplers.is_empty(), has_counters])
            {
                *is_used |= is_used_here;
            }
            usage.counted.extend(slots.used.iter().filter(is_counted));
        }
        usage
    }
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
    /// For SPIR-V, DXC takes it apart.
    is_flattened: bool,
}

impl<'r> Declaration<'r> {
    fn new(pos: Pos, order: usize, registers: &'r [Register<'r>]) -> Self {
        Declaration { pos, order, registers, taken: [0; 4], siblings: 0, is_flattened: false }
    }
}

impl<'a> Slots<'a> {
    /// The constant buffers come first, so that a block's id is its slot.
    pub fn declare(arena: &'a Bump, program: &Program<'a>, options: &Options) -> Self {
        let mut this = Slots::default();
        for (id, block) in program.blocks.iter() {
            let order = if block.name == "$Globals" {
                block.members.first().map_or(usize::MAX, |first| first.index())
            } else {
                block.order
            };
            let class = if block.is_texture_buffer { RegisterClass::T } else { RegisterClass::B };
            let mut declaration = Declaration::new(block.pos, order, block.registers);
            let slot = this.add(&mut declaration, block.name.into(), class, Some(1), options);
            let is_record = program.vulkan.get(&block.pos).is_some_and(|vulkan| vulkan.is_shader_record);
            this.slots[slot].inline = is_record.then_some(Binding::ShaderRecord);
            this.slots[slot].contents = Some(Contents::Block(id));
        }
        for (id, variable) in program.variables.iter() {
            let mut declaration = Declaration::new(variable.pos, id.index(), variable.registers);
            match variable.storage {
                Storage::Inline(binding) => {
                    let slot = this.add(&mut declaration, variable.name.into(), RegisterClass::B, Some(1), options);
                    this.slots[slot].inline = Some(binding);
                    this.slots[slot].contents = Some(Contents::inline(program, variable.ty.ty));
                    this.inline.insert(id, slot);
                }
                Storage::Uniform(_) if program.types.contents(variable.ty.ty).objects => {
                    declaration.is_flattened = is_of_structs(program, variable.ty.ty);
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
        let mut nowhere = Declaration::new(Pos::START, usize::MAX, &[]);
        this.addresses = this.add(&mut nowhere, String::new(), RegisterClass::U, Some(1), options);
        this.slots[this.addresses].inline = Some(Binding::Addresses);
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
        let prefix = options.profile.map_or("", |profile| profile.stage.info().profile);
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
            span: 1,
            coherence: Coherence::Group,
            claims: if given.is_some() { Claim::STATED_REGISTER } else { Claim::empty() },
            inline: None,
            is_combined: false,
            is_queue: false,
            contents: None,
            used: None,
        });
        *taken = taken.saturating_add(count.unwrap_or(1));
        declaration.siblings = declaration.siblings.saturating_add(1);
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
            self.slots[slot].contents = Contents::of_object(program, ty.ty);
            if declaration.is_flattened {
                self.slots[slot].span = count.unwrap_or(1);
                declaration.siblings = declaration.siblings.saturating_add(self.slots[slot].span - 1);
            }
            self.slots[slot].is_queue = matches!(object.kind.role, Role::Append | Role::Consume);
            if ty.mods.contains(Mods::COHERENT) {
                self.slots[slot].coherence = Coherence::Coherent;
            }
            let is_typed_uav = object.kind.is_writable() && object.kind.shape.is_image();
            self.slots[slot].claims.set(Claim::UNORM, is_typed_uav && object.norm.contains(Mods::UNORM));
            self.slots[slot].claims.set(Claim::SNORM, is_typed_uav && object.norm.contains(Mods::SNORM));
            return Tree::Resource(slot);
        }
        if !program.types.contents(ty.ty).objects {
            return Tree::Plain;
        }
        if let Some(array) = program.types.as_array(ty.ty) {
            // DXC makes a resource of each one in an array of structs. For DXIL it does so in any array within a
            // struct or constant buffer, which shows only in the registers that it chooses.
            let is_split =
                is_of_structs(program, ty.ty) || options.spirv && options.has("fspv-flatten-resource-arrays");
            let is_element =
                |known: &str| unqualified(known).strip_prefix(&name).is_some_and(|rest| rest.starts_with('.'));
            if array.len > 0 && (is_split || options.chosen_registers.iter().any(|(known, _)| is_element(known))) {
                let element = |at| {
                    let name = if options.spirv { element_name(&name, array.len, at) } else { format!("{name}.{at}") };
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

    pub fn heap_bindings(&self, program: &Program, options: &Options, usage: &Usage) -> HeapBindings {
        self.vulkan_bindings(program, options, usage).heaps
    }

    /// The resource of a slot, which from now on counts as used.
    pub fn resource(&mut self, slot: usize, ty: ir::Type) -> ResourceId {
        let used = self.slots[slot].used.get_or_insert_with(|| {
            self.used.push(slot);
            (ResourceId::new(self.used.len() - 1), ty)
        });
        used.0
    }

    pub fn bind(
        mut self,
        program: &Program,
        options: &Options,
        usage: &Usage,
        types: &mut ir::Types,
    ) -> Res<PrimaryMap<ResourceId, ir::Resource>> {
        self.follow(&options.chosen_registers, usage);
        let registers = self.registers(options, usage)?;
        let bindings = self.vulkan_bindings(program, options, usage).of_slots;
        let resource = |&at: &usize| {
            let slot = &self.slots[at];
            if at == self.addresses {
                return Some(ir::Resource::addressed(types));
            }
            let vulkan = bindings[at - usize::from(slot.is_combined)];
            let binding = slot.inline.unwrap_or(Binding::Descriptor { register: registers[at], vulkan });
            let attributes = program.vulkan.get(&slot.pos).copied().unwrap_or_default();
            let mut claims = slot.claims;
            claims.set(Claim::STATED_FOR_VULKAN, attributes.binding.is_some() && slot.sibling == 0);
            let attachment = attributes.input_attachment.map(|index| format!("InputAttachmentIndex {index}"));
            Some(ir::Resource {
                name: slot.name.clone(),
                ty: slot.used?.1,
                binding,
                count: slot.count,
                coherence: slot.coherence,
                claims: ir::Claims { known: claims, verbatim: attachment.into_iter().collect() },
            })
        };
        Ok(self.used.iter().filter_map(resource).collect())
    }
}

fn is_of_structs(program: &Program, ty: Type) -> bool {
    let innermost = program.types.innermost(ty);
    matches!(innermost, Type::Struct(_)) && !program.types.is_sampled_texture(innermost)
}

/// In SPIR-V, the elements of an array of arrays are numbered straight through.
fn element_name(array: &str, len: u32, at: u32) -> String {
    let outer = array.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    match outer.and_then(|(stem, index)| Some((stem, index.parse::<u64>().ok()?))) {
        Some((stem, index)) => format!("{stem}[{}]", index * u64::from(len) + u64::from(at)),
        None => format!("{array}[{at}]"),
    }
}

/// A name without its namespaces, which DXC gives for some resources only.
fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

fn number(options: &Options, name: &str, at: usize) -> Option<u32> {
    options.values(name).last()?[at].parse().ok()
}
