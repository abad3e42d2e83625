//! The render target and its depth buffer.

use wavecheck_ir::{Api, Scalar, SystemValue};

use super::Quad;
use crate::image::{Component, ImageDesc, TexelAddress};
use crate::signature::Column;

pub struct Target {
    desc: ImageDesc,
    pub bytes: Vec<u8>,
    depths: Vec<f32>,
    api: Api,
}

impl Target {
    /// A target of `byte_len` bytes, cleared to zero.
    pub fn new(desc: ImageDesc, byte_len: usize, api: Api) -> Self {
        let depths = vec![1.0; desc.size[0] as usize * desc.size[1] as usize];
        Self { desc, bytes: vec![0; byte_len], depths, api }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.desc.size[0], self.desc.size[1]]
    }

    /// Tests and records a depth. The suite's two back ends differ on ties.
    fn passes(&mut self, x: u32, y: u32, depth: f32) -> bool {
        let nearest = &mut self.depths[y as usize * self.desc.size[0] as usize + x as usize];
        let passes = depth < *nearest || (depth == *nearest && self.api == Api::Vulkan);
        *nearest = nearest.min(depth);
        passes
    }

    /// `[earlydepthstencil]`: uncovers the hidden pixels before their shader runs.
    pub fn test_early(&mut self, quads: &mut Vec<Quad>) {
        for fragment in quads.iter_mut().flat_map(|quad| &mut quad.fragments) {
            fragment.covered = fragment.covered && self.passes(fragment.x, fragment.y, fragment.depth as f32);
        }
        quads.retain(|quad| quad.helpers().contains(&false));
    }

    /// Writes the colour of each pixel that is `alive` and in front.
    pub fn merge(&mut self, quads: &[Quad], outputs: &[Column], tested: bool, alive: impl Fn(usize) -> bool) {
        let output = |value| outputs.iter().find(|column| column.is(value));
        let depth = [SystemValue::Depth, SystemValue::DepthGreaterEqual, SystemValue::DepthLessEqual]
            .into_iter()
            .find_map(output);
        let coverage = output(SystemValue::Coverage);
        let colour = output(SystemValue::Target).or_else(|| outputs.iter().find(|column| column.location == Some(0)));
        for (thread, at) in quads.iter().flat_map(|quad| &quad.fragments).enumerate() {
            let masked = coverage.is_some_and(|mask| mask.read(thread, 0, Scalar::I32) & 1 == 0);
            let depth = depth.map_or(at.depth, |depth| depth.number(thread, 0).clamp(0.0, 1.0));
            if !at.covered || !alive(thread) || masked || !(tested || self.passes(at.x, at.y, depth as f32)) {
                continue;
            }
            let offset = self.desc.offset(TexelAddress { coord: [at.x, at.y, 0], ..Default::default() });
            if let Some((colour, bytes)) = colour.zip(offset.and_then(|offset| self.bytes.get_mut(offset..))) {
                let channel = |index| match self.desc.format.component {
                    Component::F64 => colour.read(thread, index, Scalar::F64),
                    component if component.reads_as_f32() => colour.read(thread, index, Scalar::F32),
                    Component::I16 | Component::I32 => {
                        colour.scalar.signed(colour.read(thread, index, Scalar::I64)) as u64
                    }
                    _ => colour.read(thread, index, Scalar::I64),
                };
                self.desc.format.encode([0, 1, 2, 3].map(channel), bytes);
            }
        }
    }
}
