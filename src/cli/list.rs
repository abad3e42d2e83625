//! `passes` and `faults`.

use serde_json::json;
use wavecheck_passes::Fault;

use super::{Context, Exit};
use crate::against::Passes;
use crate::finding::{DIM, STRONG};

pub(super) fn passes(Context { console, extra, .. }: &Context) -> Exit {
    let usual = [&wavecheck_passes::pipeline(3)[..], extra].concat();
    let mut rows = Vec::new();
    for pass in Passes::all(extra) {
        let (name, summary) = (pass.name(), pass.summary());
        let is_usual = usual.iter().any(|usual| usual.name() == name);
        console.say(format_args!(
            "{STRONG}{name:<22}{STRONG:#} {summary}{DIM}{}{DIM:#}",
            if is_usual { "" } else { " (not in -O3)" }
        ));
        rows.push(json!({ "name": name, "summary": summary, "requires": pass.requires(), "in_o3": is_usual }));
    }
    console.document(|| rows.into());
    Exit::Clean
}

pub(super) fn faults(Context { console, .. }: &Context) -> Exit {
    let mut rows = Vec::new();
    for fault in Fault::ALL {
        let (name, pass, kind, rule, reference) =
            (fault.name(), fault.pass(), fault.kind(), fault.rule(), fault.reference());
        console.say(format_args!("{STRONG}{name}{STRONG:#}: {kind} in {pass} {DIM}({reference}){DIM:#}\n    {rule}"));
        rows.push(json!({ "name": name, "pass": pass, "kind": kind, "rule": rule, "reference": reference }));
    }
    console.document(|| rows.into());
    Exit::Clean
}
