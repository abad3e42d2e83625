//! Sampling. Its results carry the filter's error, so they are rounded values.

use super::operators::fill;
use super::types::{Num, Scalar};
use super::value::{Bound, Expr};
use super::variables::Grade;

use super::{Effects, Generator};
use crate::Features;

const COORDINATE: Num = Scalar::F32.by(2);

/// Coordinates a sixteenth apart that take no float arithmetic, which a pass might relax: the most steps, the bit of
/// one step, and the bits of the first coordinate.
const LATTICES: [(u32, u32, u32); 2] = [(7, 20, 0x3f0f_fc00), (255, 8, 0x4500_0060)];

struct Method {
    /// `#c` is the coordinate, `#l` a level, `#r` a reference depth and `#o` an offset, if any.
    call: &'static str,
    width: u32,
    takes_derivatives: bool,
    model: u32,
}

const fn method(weight: u32, call: &'static str, width: u32, takes_derivatives: bool, model: u32) -> (u32, Method) {
    (weight, Method { call, width, takes_derivatives, model })
}

/// Those that few shader models have are common in those.
#[rustfmt::skip]
const METHODS: &[(u32, Method)] = &[
    method(12, "Image.Sample(Sampler, #c#o)", 4, true, 0),
    method(2, "Image.Sample(Sampler, #c, int2(0, 1), #l)", 4, true, 0),
    method(3, "Image.SampleBias(Sampler, #c, #l#o)", 4, true, 0),
    method(3, "Depth.SampleCmp(Comparer, #c, #r#o)", 1, true, 0),
    method(12, "Depth.SampleCmpBias(Comparer, #c, #r, #l#o)", 1, true, 8),
    method(4, "Image.SampleLevel(Sampler, #c, #l#o)", 4, false, 0),
    method(4, "Image.SampleGrad(Sampler, #c, float2(0.25f, 0.0f), float2(0.0f, 0.25f)#o)", 4, false, 0),
    method(2, "Image.GatherGreen(Sampler, #c#o)", 4, false, 0),
    method(2, "Depth.GatherCmp(Comparer, #c, #r#o)", 4, false, 0),
    method(1, "Depth.SampleCmpLevelZero(Comparer, #c, #r#o)", 1, false, 0),
    method(4, "Depth.SampleCmpLevel(Comparer, #c, #r, #l#o)", 1, false, 7),
    method(9, "Depth.SampleCmpGrad(Comparer, #c, #r, float2(0.25f, 0.0f), float2(0.0f, 0.25f)#o)", 1, false, 8),
];

impl Generator<'_, '_> {
    /// An exact coordinate that lies on no texel's edge. Some are far out or just short of an edge, and so need most
    /// bits of a float.
    pub(super) fn coordinate(&mut self, ty: Num) -> Expr {
        if self.choose.percent(40) {
            let (word, (steps, shift, first)) = (self.expr(Scalar::U32.by(ty.width), 0), self.choose.pick(&LATTICES));
            return Expr::atom(format!("asfloat(({} & {steps}u) << {shift} | {first:#x}u)", word.operand()), ty);
        }
        let (whole, max) = (self.expr(Scalar::U32.by(ty.width), 1), self.choose.pick(&[63.0, 63.0, 65535.0]));
        let whole = if max > 63.0 { Expr::loose(format!("{} + 40000u", whole.operand()), whole.ty) } else { whole };
        let steps = self.fit(whole, Bound::whole(max)).cast(ty);
        let offset = if max <= 63.0 && self.choose.percent(50) { "0.06243896484375f" } else { "0.0234375f" };
        Expr::loose(format!("{steps} * 0.0625f + {offset}"), ty)
    }

    /// A filtered read of a texture, from 0 to 1.
    pub(super) fn sample(&mut self, ty: Num) -> Option<Expr> {
        (self.has(Features::TEXTURES | Features::ROUNDING) && ty.scalar == Scalar::F32).then_some(())?;
        let earlier = self
            .choose
            .recent(&self.coordinates)
            .filter(|_| self.choose.percent(80) && self.perform(Effects::VARYING).is_some());
        // Lanes that skip the sample still lend their coordinates, if they computed them.
        let partners = if earlier.is_some() { Effects::empty() } else { Effects::CONVERGED };
        let derivatives = partners | Effects::WAVE | Effects::VARYING;
        let may_derive = self.has(Features::DERIVATIVES) && self.allows(derivatives);
        let usable = |method: &Method| method.model <= self.target.model && (may_derive || !method.takes_derivatives);
        let weights: Vec<u32> = METHODS.iter().map(|(weight, method)| weight * u32::from(usable(method))).collect();
        let method = &METHODS[self.choose.weighted(weights.into_iter())?].1;
        self.perform(if method.takes_derivatives { derivatives } else { Effects::empty() })?;
        let call = fill(method.call, |name| match (name, &earlier) {
            ('c', Some(name)) => Expr::atom(name, COORDINATE),
            ('c', None) => self.coordinate(COORDINATE),
            ('l', _) => Expr::number(Scalar::F32, self.choose.pick(&[0.0, 0.0, 1.0])),
            ('r', _) => Expr::number(Scalar::F32, self.choose.pick(&[0.3, 0.7])),
            _ => Expr::atom(self.choose.pick(&["", "", ", int2(1, -2)"]), Scalar::I32.by(2)),
        });
        let texel = Expr::atom(format!("saturate({call})"), Scalar::F32.by(method.width)).at_most(1);
        Some(self.resize(texel, ty.width))
    }

    fn output_sample(&mut self) {
        let ty = Scalar::F32.by(self.short_width());
        if let Some(texel) = self.sample(ty) {
            self.output_float(texel);
        }
    }

    /// A few samples. Under a branch, the coordinate is often computed before it.
    pub(super) fn sampling(&mut self) -> Option<()> {
        for _ in 0..self.choose.pick(&[1, 2, 2, 3]) {
            if self.choose.percent(50) {
                self.output_sample();
                continue;
            }
            let outer = self.coordinates.len();
            if self.sometimes(Features::DIVERGENT_SAMPLES, 75) && self.perform(Effects::CONVERGED).is_some() {
                let (name, value) = (self.fresh("uv"), self.coordinate(COORDINATE));
                let precise = self.precision(&COORDINATE.into(), Grade::Rounded);
                self.line(format!("{precise}float2 {name} = {value};"));
                self.coordinates.push(name);
            }
            let (condition, uniform) = self.splitting_condition();
            self.when(&condition, uniform, Self::output_sample);
            // A coordinate with one use is the likeliest to be moved.
            if self.choose.percent(70) {
                self.coordinates.truncate(outer);
            }
        }
        Some(())
    }
}
