//! Outputs that are best shown as pictures.

use wavecheck_interp::engine::Run;
use wavecheck_interp::image::{Image, Shape, TexelAddress};
use wavecheck_interp::inputs::{Descriptor, Inputs};
use wavecheck_ir::{Module, Stage, SystemValue};

use crate::outputs::{Channel, channels};

/// Pixels, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[f32; 4]>,
}

/// The first colour target of a pixel shader, its quads laid out row by row. Discarded pixels are transparent.
pub(crate) fn of_target(module: &Module, run: &Run) -> Option<Picture> {
    let is_target = |channel: &Channel<'_>| {
        channel.interface.is(SystemValue::Target) && channel.interface.index + channel.row == 0
            || channel.semantic.is_empty() && channel.location == Some(0)
    };
    let target: Vec<_> = channels(module, run).into_iter().filter(is_target).collect();
    let quads = Some(run.discarded.len().div_ceil(4))
        .filter(|&quads| quads > 0 && module.entry.stage == Stage::Pixel && !target.is_empty())?;
    let across = (quads - 1).isqrt() + 1;
    let mut pixels = vec![[0.0; 4]; 4 * across * quads.div_ceil(across)];
    for thread in (0..run.discarded.len()).filter(|&thread| run.discarded[thread].bits == 0) {
        let (x, y) = (thread / 4 % across * 2 + thread % 2, thread / 4 / across * 2 + thread / 2 % 2);
        let pixel = &mut pixels[y * 2 * across + x];
        pixel[3] = 1.0;
        for channel in &target {
            let (scalar, bits) = (channel.rows.scalar, channel.cell(thread, 0).bits);
            pixel[channel.component as usize] =
                if scalar.is_float() { scalar.float_value(bits) as f32 } else { (bits % 256) as f32 / 255.0 };
        }
    }
    Some(Picture { width: 2 * across, pixels })
}

/// The first mip of an image, its slices and layers one below the other.
pub(crate) fn of_image(inputs: &Inputs, run: &Run, memory: usize) -> Option<Picture> {
    let desc = inputs.descriptors.iter().find_map(|descriptor| match descriptor {
        Descriptor::Image { buffer, desc } if *buffer == memory && desc.shape != Shape::Buffer => Some(desc),
        _ => None,
    })?;
    let image = Image { desc, bytes: run.memories.get(memory)?.bytes() };
    let channel = |bits: u64| match desc.format.component.reads_as_f32() {
        true => f32::from_bits(bits as u32),
        false => bits as u32 as f32 / 255.0,
    };
    let [width, height, depth] = desc.size;
    let texel = |at: u32| {
        let (row, slice) = (at / width, at / width / height);
        let coord = [at % width, row % height, slice % depth];
        image.load(TexelAddress { coord, layer: slice / depth, mip: 0, sample: 0 }).map(channel)
    };
    Some(Picture { width: width as usize, pixels: (0..width * height * depth * desc.layers).map(texel).collect() })
}
