//! What threads and groups pass to each other in an order that is not fixed.

use wavecheck_oracle::Plan;

use crate::compiled;
use crate::oracle::{judge_modules, verdict};

const PRELUDE: &str = "
StructuredBuffer<uint> U : register(t0);
StructuredBuffer<float> F : register(t1);
AppendStructuredBuffer<uint2> Pairs : register(u0);
AppendStructuredBuffer<float> Reals : register(u1);
RWStructuredBuffer<uint> Count : register(u2);
RWBuffer<uint> Typed : register(u3);
globallycoherent RWStructuredBuffer<uint> Chain : register(u4);
RWStructuredBuffer<uint> Out : register(u5);
";

const LAST_GROUP: &str = "if (t == 0) { Chain[g] = U[g] | 1; @ uint n; InterlockedAdd(Count[0], 1, n); Out[g] = n == 1 ? Chain[0] + Chain[1] : 0; }";
const WAIT: &str = "if (t == 0) { uint s = 1, old; if (g > 0) { @ } InterlockedExchange(Chain[g], (s + 2 * (U[g] & 255)) | 1, old); Out[g] = s; }";
const READERS: &str = "uint s, first = Count[0]; @ Out[i] = first + Count[0] + U[i];";
const PUBLISHED: &str = "uint s; if (t == 0) Count[g] = U[g]; DeviceMemoryBarrierWithGroupSync(); @ Out[i] = Count[g];";
const SPIN: &str = "do InterlockedAdd(Chain[g - 1], 0, s); while (s == 0);";

/// A body with `@` in it, what stands there before and after, and the verdict.
#[rustfmt::skip]
const EDITS: &[[&str; 4]] = &[
    ["Pairs.Append(uint2(i, @));", "U[i] * 3", "U[i] * 5", "value"],
    ["Pairs.Append(uint2(i, @));", "U[i] * 4", "U[i] << 2", "same"],
    ["Reals.Append(@);", "F[i] * 0.3 + i", "F[i] * 0.31 + i", "value"],
    ["Reals.Append(@);", "F[i] * 0.3 + F[i] * 0.4", "F[i] * 0.7", "same"],
    ["uint slot; InterlockedAdd(Count[0], 1, slot); Typed[slot] = @;", "i & 1", "i & 3 ? 1 : 0", "value"],
    // The same records, in another order.
    ["@", "Pairs.Append(uint2(i, U[i]));", "if (i & 1) Pairs.Append(uint2(i, U[i])); else Pairs.Append(uint2(i, U[i]));", "same"],
    ["@", "Reals.Append(F[i] + i); Reals.Append(-1.5 * i);", "for (uint k = 0; k < 2; ++k) if ((i & 1) == k) { Reals.Append(F[i] + i); Reals.Append(-1.5 * i); }", "same"],
    [LAST_GROUP, "DeviceMemoryBarrier();", "", "undefined"],
    [LAST_GROUP, "DeviceMemoryBarrier();", "GroupMemoryBarrier();", "undefined"],
    [LAST_GROUP, "DeviceMemoryBarrier();", "AllMemoryBarrier();", "same"],
    // An atomic that only reads races with no load.
    [READERS, "", "InterlockedOr(Count[0], 0, s);", "same"],
    [READERS, "", "InterlockedXor(Count[0], 1, s);", "undefined"],
    [PUBLISHED, "", "InterlockedAdd(Count[g], 0, s);", "same"],
    [PUBLISHED, "DeviceMemoryBarrierWithGroupSync();", "if (t == 0) InterlockedAdd(Count[g], 0, s);", "same"],
    [PUBLISHED, "", "InterlockedXor(Count[g], 2, s);", "undefined"],
    [WAIT, SPIN, "InterlockedAdd(Chain[g - 1], 0, s);", "value"],
    [WAIT, SPIN, "do InterlockedAdd(Chain[g - 1], 0, s); while (s == 0); s ^= 4;", "value"],
    [WAIT, SPIN, "for (s = 0; s == 0;) InterlockedOr(Chain[g - 1], 0, s);", "same"],
];

#[test]
fn each_edit_gets_its_verdict_whatever_the_order() {
    let head =
        "[numthreads(16, 1, 1)] void main(uint i : SV_DispatchThreadID, uint t : SV_GroupIndex, uint g : SV_GroupID)";
    let judge = |&[body, before, after, expected]: &[&'static str; 4]| {
        let [old, new] = [before, after]
            .map(|text| compiled("cs_6_6", &format!("{PRELUDE}{head} {{ {} }}", body.replace('@', text))));
        let found = verdict(&judge_modules(old, new, &Plan::default()));
        (found != expected).then(|| format!("{found} for {after} in {body}"))
    };
    let wrong: Vec<_> = EDITS.iter().filter_map(judge).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
