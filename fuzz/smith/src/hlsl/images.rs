//! A texture of any shape and texel type, and every way to read it that the two allow.

use super::globals::Registers;
use super::operators::fill;
use super::types::{Num, Scalar, UINT};
use super::value::{Expr, list};
use super::{Effects, Generator};
use crate::Features;

bitflags::bitflags! {
    /// What a shape can do, or what a way to read needs.
    #[derive(Clone, Copy)]
    struct Can: u16 {
        const LOAD = 1 << 0;
        const MIPS = 1 << 1;
        const SAMPLES = 1 << 2;
        const GATHER = 1 << 3;
        const COMPARE = 1 << 4;
        /// Its texels are floats, and a sampler can read it.
        const FILTER = 1 << 5;
        /// The lanes of a quad are here together.
        const DERIVE = 1 << 6;
    }
}

struct Shape {
    name: &'static str,
    /// Of one layer.
    dimensions: u32,
    is_array: bool,
    can: Can,
}

const fn shape(name: &'static str, dimensions: u32, is_array: bool, can: Can) -> Shape {
    Shape { name, dimensions, is_array, can }
}

const VOLUME: Can = Can::LOAD.union(Can::MIPS).union(Can::FILTER);
const LINE: Can = VOLUME.union(Can::COMPARE);
const PLANE: Can = LINE.union(Can::GATHER);
const CUBE: Can = PLANE.difference(Can::LOAD);
const MULTISAMPLED: Can = Can::LOAD.union(Can::SAMPLES);

const SHAPES: [Shape; 9] = [
    shape("Texture1D", 1, false, LINE),
    shape("Texture1DArray", 1, true, LINE),
    shape("Texture2D", 2, false, PLANE),
    shape("Texture2DArray", 2, true, PLANE),
    shape("Texture3D", 3, false, VOLUME),
    shape("TextureCube", 3, false, CUBE),
    shape("TextureCubeArray", 3, true, CUBE),
    shape("Texture2DMS", 2, false, MULTISAMPLED),
    shape("Texture2DMSArray", 2, true, MULTISAMPLED),
];

/// What a way to read gives.
#[derive(Clone, Copy)]
enum Gives {
    Texel,
    /// One channel of four texels.
    Four,
    /// A texel that a filter has rounded.
    Blend,
    /// This many results of comparisons.
    Shares(u32),
}

/// `#t` is a texel's place, `#m` that with a level, `#u` a small number, `#c` a coordinate and `#d` one with no layer,
/// `#g` a gradient, `#l` a level,
/// `#r` a depth, `#k` a channel, `#o` an offset if there is one, and `#O` an offset that there must be.
#[rustfmt::skip]
const READS: &[(Can, u32, Gives, &str)] = &[
    (Can::LOAD, 0, Gives::Texel, "[#t]"),
    (Can::LOAD.union(Can::MIPS), 0, Gives::Texel, ".Load(#m#o)"),
    (Can::LOAD.union(Can::MIPS), 0, Gives::Texel, ".mips[#u][#t]"),
    (Can::SAMPLES, 0, Gives::Texel, ".Load(#t, #u#o)"),
    (Can::SAMPLES, 0, Gives::Texel, ".sample[#u][#t]"),
    (Can::GATHER, 0, Gives::Four, ".Gather#k(Nearby, #c#o)"),
    (Can::GATHER.union(Can::LOAD), 0, Gives::Four, ".GatherRed(Nearby, #c#O#O#O#O)"),
    (Can::GATHER.union(Can::FILTER), 0, Gives::Shares(4), ".GatherCmp(Nearer, #c, #r#o)"),
    (Can::GATHER.union(Can::FILTER), 0, Gives::Shares(4), ".GatherCmpRed(Nearer, #c, #r#o)"),
    (Can::FILTER, 0, Gives::Blend, ".SampleLevel(Nearby, #c, #l#o)"),
    (Can::FILTER, 0, Gives::Blend, ".SampleGrad(Nearby, #c, #g, #g#o)"),
    (Can::FILTER.union(Can::DERIVE), 0, Gives::Blend, ".Sample(Nearby, #c#o)"),
    (Can::FILTER.union(Can::DERIVE), 0, Gives::Blend, ".SampleBias(Nearby, #c, #l#o)"),
    (Can::FILTER.union(Can::DERIVE), 0, Gives::Shares(1), ".CalculateLevelOfDetail(Nearby, #d) * 0.125f"),
    (Can::FILTER.union(Can::COMPARE), 0, Gives::Shares(1), ".SampleCmpLevelZero(Nearer, #c, #r#o)"),
    (Can::FILTER.union(Can::COMPARE), 7, Gives::Shares(1), ".SampleCmpLevel(Nearer, #c, #r, #l#o)"),
    (Can::FILTER.union(Can::COMPARE), 8, Gives::Shares(1), ".SampleCmpGrad(Nearer, #c, #r, #g, #g#o)"),
    (Can::FILTER.union(Can::COMPARE).union(Can::DERIVE), 0, Gives::Shares(1), ".SampleCmp(Nearer, #c, #r#o)"),
    (Can::FILTER.union(Can::COMPARE).union(Can::DERIVE), 8, Gives::Shares(1), ".SampleCmpBias(Nearer, #c, #r, #l#o)"),
];

#[derive(Clone, Copy)]
pub(super) struct Image {
    shape: &'static Shape,
    texel: Num,
}

impl Generator<'_, '_> {
    pub(super) fn declare_image(&mut self, registers: &mut Registers) {
        if !self.has(Features::IMAGES) {
            return;
        }
        let shape = &SHAPES[self.choose.below(SHAPES.len())];
        let other = Some(self.any_scalar()).filter(|scalar| scalar.bits() == 32).unwrap_or(Scalar::U32);
        let texel = if self.sometimes(Features::ROUNDING, 70) { Scalar::F32 } else { other }
            .by(self.choose.pick(&[1, 1, 2, 3, 4, 4]));
        self.line(format!("{}<{texel}> Picture : {};", shape.name, registers.take('t', 1)));
        self.line(format!("SamplerState Nearby : {};", registers.take('s', 1)));
        self.line(format!("SamplerComparisonState Nearer : {};", registers.take('s', 1)));
        self.image = Some(Image { shape, texel });
    }

    pub(super) fn use_image(&mut self) -> Option<()> {
        let Image { shape, texel } = self.image?;
        if self.choose.percent(12) {
            return self.measure_image(shape);
        }
        let derives = Effects::CONVERGED | Effects::WAVE | Effects::VARYING;
        let mut can = shape.can;
        can.set(Can::FILTER, can.contains(Can::FILTER) && texel.scalar == Scalar::F32 && self.has(Features::ROUNDING));
        can.set(Can::DERIVE, self.has(Features::DERIVATIVES) && self.allows(derives));
        // Few places allow derivatives, so they are mostly taken where they can be.
        let wanted =
            if self.choose.percent(70) && can.contains(Can::FILTER | Can::DERIVE) { Can::DERIVE } else { Can::empty() };
        let usable =
            READS.iter().filter(|read| can.contains(read.0) && read.0.contains(wanted) && read.1 <= self.target.model);
        let &(needs, _, gives, template) = self.choose.any(&Vec::from_iter(usable))?;
        self.perform(if needs.contains(Can::DERIVE) { derives } else { Effects::empty() })?;
        let text =
            format!("Picture{}", fill(template, |name| Expr::atom(self.image_operand(name, shape, texel), UINT)));
        match gives {
            Gives::Blend => self.output_float(Expr::atom(format!("saturate({text})"), texel)),
            Gives::Shares(count) => self.output_float(Expr::atom(format!("saturate({text})"), Scalar::F32.by(count))),
            Gives::Texel | Gives::Four => {
                let words = Scalar::U32.by(if matches!(gives, Gives::Four) { 4 } else { texel.width });
                let name = self.fresh("t");
                self.line(format!("{words} {name} = asuint({text});"));
                self.mix(Expr::loose(format!("{name} ^ ({name} >> 21)"), words));
            }
        }
        Some(())
    }

    fn image_operand(&mut self, name: char, shape: &Shape, texel: Num) -> String {
        let count = shape.dimensions + u32::from(shape.is_array);
        let vector =
            |scalar: Scalar, parts: Vec<String>| format!("{}({})", scalar.by(parts.len() as u32), list(&parts));
        match name {
            't' | 'm' => vector(Scalar::I32, (0..count + u32::from(name == 'm')).map(|_| self.index(2, 1)).collect()),
            'u' => self.index(2, 1),
            'c' | 'd' => {
                // No two components of a direction are of one size, so it points at one face.
                let is_direction = !shape.can.contains(Can::LOAD);
                let at = self.coordinate(Scalar::F32.by(shape.dimensions));
                let at = if is_direction { format!("{at} - float3(2.0f, 1.015625f, 0.5078125f)") } else { at.text };
                if shape.is_array && name == 'c' {
                    format!("{}({at}, {})", Scalar::F32.by(count), self.index(2, 1))
                } else {
                    at
                }
            }
            'g' => vector(
                Scalar::F32,
                (0..shape.dimensions).map(|_| self.choose.pick(&["0.0f", "0.3f", "-0.05f"]).into()).collect(),
            ),
            'l' => self.choose.pick(&["0.0f", "1.0f", "0.25f"]).into(),
            'r' => self.choose.pick(&["0.3f", "0.7f"]).into(),
            'k' => ["", "Red", "Green", "Blue", "Alpha"][self.choose.below(texel.width as usize + 1)].into(),
            'o' if !shape.can.contains(Can::LOAD) || self.choose.percent(50) => String::new(),
            _ => format!(
                ", {}",
                vector(
                    Scalar::I32,
                    (0..shape.dimensions).map(|_| self.choose.pick(&["0", "1", "1", "2"]).into()).collect()
                )
            ),
        }
    }

    fn measure_image(&mut self, shape: &Shape) -> Option<()> {
        let by_level = shape.can.contains(Can::MIPS) && self.choose.percent(60);
        let sides = if shape.can.contains(Can::LOAD) { shape.dimensions } else { 2 };
        let count = sides + u32::from(shape.is_array) + u32::from(by_level || shape.can.contains(Can::SAMPLES));
        let level = by_level.then(|| self.index(2, 1));
        self.read_size("Picture", level, count);
        Some(())
    }

    /// Takes the `count` results of a resource's `GetDimensions` into the checksum.
    pub(super) fn read_size(&mut self, resource: &str, level: Option<String>, count: u32) {
        let (name, ty) = (self.fresh("size"), Scalar::U32.by(count));
        let parts = (0..count).map(|at| if count == 1 { name.clone() } else { format!("{name}[{at}]") });
        self.line(format!(
            "{ty} {name}; {resource}.GetDimensions({});",
            list(&Vec::from_iter(level.into_iter().chain(parts)))
        ));
        self.mix(Expr::atom(name, ty));
    }
}
