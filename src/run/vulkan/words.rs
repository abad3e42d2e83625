//! A buffer of words that we add to a shader, through which it talks to the host.

use wavecheck_interp::inputs::{Buffer, Descriptor, Inputs};
use wavecheck_ir::{
    Access, Binding, Builder, Coherence, HandleType, Imm, Module, Op, Resource, ResourceId, Scalar, Shape, Type, Value,
    VulkanBinding,
};

const NAME: &str = "wavecheck.words";

#[derive(Clone, Copy)]
pub(super) struct Words {
    resource: ResourceId,
    ty: Type,
}

impl Words {
    /// Declares it in set 0, after all that is there.
    pub fn declare(module: &mut Module) -> Self {
        let taken = module.resources.values().filter_map(|resource| match resource.binding {
            Binding::Descriptor { vulkan: Some(at), .. } if at.set == 0 => Some([Some(at.binding), at.counter]),
            _ => None,
        });
        let last = taken.flatten().flatten().filter(|&binding| binding != u32::MAX).max();
        let vulkan = Some(VulkanBinding { set: 0, binding: last.map_or(0, |last| last + 1), counter: None });
        let ty = module.types.handle(HandleType::new(Shape::Raw, Access::ReadWrite));
        let resource = module.resources.push(Resource {
            name: NAME.into(),
            ty,
            binding: Binding::Descriptor { register: None, vulkan },
            count: Some(1),
            coherence: Coherence::Group,
            claims: Default::default(),
        });
        Self { resource, ty }
    }

    /// A pointer to the word at `base + skip`.
    pub fn at(self, b: &mut Builder, base: Value, skip: u32) -> Value {
        let [zero, skip, four] = [0, skip, 4].map(|constant| b.i32(constant));
        let handle = b.typed(Op::Handle, Imm::Resource(self.resource), &[zero], self.ty);
        let word = b.op(Op::IAdd, &[base, skip]);
        let offset = b.op(Op::IMul, &[word, four]);
        let layout = b.types.packed(Scalar::I32, 1);
        b.buffer_ptr(handle, zero, offset, layout)
    }

    /// Binds it, with these contents, as the last of the buffers.
    pub fn bind(self, inputs: &mut Inputs, words: Vec<u32>) {
        inputs.tables[self.resource] = vec![Some(inputs.descriptors.len() as u32)];
        inputs.descriptors.push(Descriptor::Buffer { buffer: inputs.buffers.len(), counter: None });
        inputs.buffers.push(Buffer { name: NAME.into(), bytes: crate::input::bytes_of(words) });
    }
}

pub(super) fn of_bytes(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
