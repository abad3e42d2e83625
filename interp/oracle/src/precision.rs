//! Finds a lost `precise` whose result is not itself an output, by what the ops computed.
//!
//! An op is known on the other side, in any language, by the digest of its results.

use rustc_hash::FxHashMap;
use wavecheck_ir::{FuncId, Inst, Marks, Module, Op, Precision};

use super::compare::Subject;
use super::{Finding, Kind, Side};
use wavecheck_interp::engine::{Digest, Run, Site, SiteKind, Strictness, feeding};

fn by_digest<'a>(subject: Subject<'a>, run: &'a Run) -> FxHashMap<u64, Vec<(Site, Digest)>> {
    let mut sites = FxHashMap::<u64, Vec<_>>::default();
    for (&site, &digest) in subject.program.sites.iter().zip(&run.digests) {
        sites.entry(digest.hash).or_default().push((site, digest));
    }
    sites
}

pub(super) fn lost_mark([before, after]: [Subject<'_>; 2], runs: [&Run; 2]) -> Option<Finding> {
    if before.program.sites.is_empty() || after.program.sites.is_empty() {
        return None;
    }
    let (old, new) = (by_digest(before, runs[0]), by_digest(after, runs[1]));
    let count = |sites: &[(Site, Digest)], kind| sites.iter().filter(|site| site.0.kind == kind).count();
    // A twin that computes the same may be where the root's value came from, or rightly be all that is left.
    let was_precise = |sites: &[(Site, Digest)]| match before.module.precision {
        Precision::Pending => {
            count(sites, SiteKind::Root) > 0
                && count(sites, SiteKind::Op(Strictness::Feeding)) == 1
                && count(sites, SiteKind::Op(Strictness::Fast)) + count(sites, SiteKind::Unseen) == 0
        }
        Precision::Propagated => count(sites, SiteKind::Op(Strictness::Precise)) == sites.len(),
    };
    // Results that never round, such as all zeros, match by chance.
    let is_fast = |sites: &[(Site, Digest)]| {
        sites.iter().all(|(site, digest)| site.kind == SiteKind::Op(Strictness::Fast) && digest.rounded)
    };
    let lost =
        old.iter().filter(|(hash, sites)| was_precise(sites) && new.get(hash).is_some_and(|sites| is_fast(sites)));
    // The root may have got the same numbers from another copy of the op, which is still precise.
    let has_twin = |(own, _): &(Site, Digest)| {
        let is_kept =
            |site: &Site| site.loc == own.loc && !matches!(site.kind, SiteKind::Root | SiteKind::Op(Strictness::Fast));
        own.kind == SiteKind::Op(Strictness::Feeding)
            && before.program.sites.iter().any(|site| is_kept(site) && site.segment != own.segment)
            && after.program.sites.iter().any(is_kept)
    };
    let loc = lost.filter(|(_, sites)| !sites.iter().any(has_twin)).map(|(_, sites)| sites[0].0.loc).min()?;
    Some(
        Finding::new(Kind::Precision, "an operation that was precise no longer is, so its result is free to change")
            .at(Side::Before, loc),
    )
}

/// Whether a module that calls its marks propagated has a precise op which depends on fast arithmetic.
pub(super) fn has_fast_feeder(module: &Module) -> bool {
    let is_fast = |(function, inst): (FuncId, Inst)| {
        let data = &module.functions[function][inst];
        let rounds = matches!(data.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Mad | Op::Dot);
        rounds && !data.marks.contains(Marks::PRECISE)
    };
    module.precision == Precision::Propagated && feeding(module).into_keys().any(is_fast)
}
