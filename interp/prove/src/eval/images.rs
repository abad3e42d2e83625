//! Images. A read is an unknown function of its operands. A write is an event, which both sides must have.

use wavecheck_ir::{ImageOperands, Imm, Op};

use super::values::Site;
use super::{Bound, Machine, Step, Sym, Val, unsupported};
use crate::Concern;
use crate::term::{Kind, TRUE, Term, Unknown};

/// How a run has used an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Written,
}

impl Bound {
    fn image(self) -> Option<(usize, u8)> {
        if let Self::Image { buffer, channels } = self { Some((buffer, channels)) } else { None }
    }

    fn sampler(self) -> Option<u32> {
        if let Self::Sampler(number) = self { Some(number) } else { None }
    }
}

impl Machine<'_> {
    fn note_use(&mut self, buffer: usize, how: Use) -> Step {
        if *self.images.entry(buffer).or_insert(how) != how {
            return unsupported("an image that is written, and read through a read-only view");
        }
        Ok(())
    }

    /// The scalars of an operand in one thread.
    fn components(&self, val: &Val, lane: usize) -> Vec<Sym> {
        val.syms[lane..].iter().step_by(self.lanes).copied().collect()
    }

    /// The optional operands that a thread gives, without those that say what leaving them out says.
    fn optional(&self, site: &Site, lane: usize) -> (ImageOperands, Vec<Sym>) {
        let given = if let Imm::Image(given) = site.data.imm { given } else { ImageOperands::empty() };
        let mut rest = site.args[site.args.len() - given.count()..].iter();
        let mut defaults = ImageOperands::OFFSET | ImageOperands::CHANNEL;
        defaults.set(ImageOperands::LOD, site.data.op == Op::ImageLoad);
        let mut kept = (ImageOperands::empty(), Vec::new());
        for operand in given.iter() {
            let syms = Vec::from_iter(rest.by_ref().take(operand.count()).flat_map(|val| self.components(val, lane)));
            let is_zero = syms.iter().all(|&sym| self.g.is_clean(sym) && self.g.value(sym.bits) == Some(0));
            if !(is_zero && defaults.contains(operand)) {
                kept.0 |= operand;
                kept.1.extend(syms);
            }
        }
        kept
    }

    /// The coordinates of a thread's quad, from which a sample takes its level of detail.
    fn footprint(&mut self, coordinate: &Val, axes: usize, lane: usize) -> Vec<Sym> {
        let quad = [0, 1, 2, 3].map(|offset| lane & !3 | offset);
        let axes =
            Vec::from_iter((0..axes).map(|axis| quad.map(|it| self.at(coordinate, axis, it.min(self.lanes - 1)))));
        if !axes.iter().all(|&values| self.is_everywhere(values)) {
            let is_whole = quad.into_iter().fold(TRUE, |all, other| {
                let runs = self.runs_with(lane, other);
                self.g.and(all, runs)
            });
            let is_split = self.g.not(is_whole);
            self.escape(lane, is_split, Concern::SplitQuad);
        }
        axes.concat()
    }

    pub(super) fn read_image(&mut self, site: &Site) -> Step<Val> {
        let Site { data, args, .. } = *site;
        let ty = self.handle_type(site.operand_type(0))?;
        let shape = ty.shape;
        let may_change = data.op == Op::ImageLoad && ty.is_writable();
        let has_sampler = matches!(data.op, Op::ImageSample | Op::ImageSampleExplicit | Op::ImageGather | Op::ImageLod);
        let handles = 1 + usize::from(has_sampler);
        args[..handles].iter().for_each(|handles| self.check_uniformity(handles));
        let scalar = site.scalars()[1];
        self.build(site.result_type(), |m, channel, lane| {
            let (given, mut operands) = m.optional(site, lane);
            operands.extend(args.get(handles).map(|coordinate| m.components(coordinate, lane)).unwrap_or_default());
            if may_change {
                operands.extend(m.moment(lane).map(|term| m.g.clean(term)));
            }
            if matches!(data.op, Op::ImageSample | Op::ImageLod) {
                operands.extend(m.footprint(&args[handles], shape.dimensions().into(), lane));
            }
            let samplers =
                if has_sampler { m.descriptors(args[1].syms[lane], lane, Bound::sampler) } else { vec![(TRUE, 0)] };
            let unknown = Unknown::Image { op: data.op, operands: given.bits(), channel: channel as u8, scalar };
            let mut chain = Vec::new();
            for (is_image, (buffer, _)) in m.descriptors(args[0].syms[lane], lane, Bound::image) {
                if has_sampler || data.op == Op::ImageLoad && !may_change {
                    m.note_use(buffer, Use::Read)?;
                }
                for &(is_sampler, sampler) in &samplers {
                    let what = m.world.label(m.g, format!("{shape:?} {buffer} by {sampler}"));
                    let terms: Vec<Term> = [what].into_iter().chain(operands.iter().map(|sym| sym.bits)).collect();
                    let bits = m.g.make(Kind::Unknown(unknown), scalar.bits(), &terms);
                    chain.push((m.g.and(is_image, is_sampler), m.g.derived(bits, &operands)));
                }
            }
            Ok(m.among(chain, scalar.bits()))
        })
    }

    pub(super) fn write_image(&mut self, site: &Site) -> Step {
        let shape = self.handle_type(site.operand_type(0))?.shape;
        let scalar = site.operand_type(2).scalar();
        self.check_uniformity(&site.args[0]);
        for lane in self.running() {
            let (given, mut place) = self.optional(site, lane);
            place.extend(self.components(&site.args[1], lane));
            let mut place = Vec::from_iter(place.into_iter().map(|sym| self.relied_on(lane, sym)));
            place.push(self.clock.image_epoch());
            for (is_it, (buffer, channels)) in self.descriptors(site.args[0].syms[lane], lane, Bound::image) {
                self.note_use(buffer, Use::Written)?;
                let what = format!("{scalar:?} to {shape:?} {buffer} with {given:?}");
                let mut texel = self.components(&site.args[2], lane);
                texel.truncate(channels.into());
                let when = self.writes(lane, is_it);
                self.record(lane, when, what, &place, &texel);
            }
        }
        Ok(())
    }
}
