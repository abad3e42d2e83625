//! The planted faults. Each switches off one legality rule of one pass, and so re-creates a real compiler's bug.

pub(crate) mod wrong;

struct Row {
    name: &'static str,
    pass: &'static str,
    kind: &'static str,
    reference: &'static str,
    rule: &'static str,
}

/// A row: `Variant "name" in "pass" is "kind" after "reference": "rule";`.
macro_rules! faults {
    ($($fault:ident $name:literal in $pass:literal is $kind:literal after $reference:literal: $rule:literal;)*) => {
        /// A bug that can be switched on through [`crate::Context::fault`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Fault {
            $(#[doc = $rule] $fault,)*
        }

        impl Fault {
            /// Every fault, grouped by pass.
            pub const ALL: &[Self] = &[$(Self::$fault,)*];
        }

        const ROWS: &[Row] = &[$(Row { name: $name, pass: $pass, kind: $kind, reference: $reference, rule: $rule },)*];
    };
}

impl Fault {
    /// The fault with this name.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|fault| fault.name() == name)
    }

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// The name of the pass that it is planted in.
    pub const fn pass(self) -> &'static str {
        ROWS[self as usize].pass
    }

    /// The kind of finding that it typically causes, as reports spell it.
    pub const fn kind(self) -> &'static str {
        ROWS[self as usize].kind
    }

    /// The rule that it breaks.
    pub const fn rule(self) -> &'static str {
        ROWS[self as usize].rule
    }

    /// Where the real bug is on public record.
    pub const fn reference(self) -> &'static str {
        ROWS[self as usize].reference
    }
}

faults! {
    MergeReturnSpinsOuterLoop "merge-return-spins-outer-loop" in "merge-return" is "termination"
        after "SPIRV-Tools PR 1849": "A return inside a loop leaves the loop; it does not just skip the rest of its body.";
    InoutCopiedWhenAliased "inout-copied-when-aliased" in "fix-call-args" is "value" after "DXC PR 4900":
        "Passing by reference and passing by copies agree only when no other argument names the same storage.";
    InlineDropsDecorations "inline-drops-decorations" in "inline" is "precision" after "SPIRV-Tools issue 728":
        "The copy of a callee keeps its precise marks.";
    InlineSingleNestedReturn "inline-single-nested-return" in "inline" is "invalid" after "SPIRV-Tools PR 2025":
        "A return inside a construct needs a scope to leave, even when it is the callee's only one.";
    DropPrecise "drop-precise" in "mem2reg" is "precision" after "DXC issue 428":
        "The values of a precise variable stay precise when the variable goes.";
    PreciseVectorElementCrash "precise-vector-element-crash" in "mem2reg" is "crash" after "DXC issue 8528":
        "From shader model 6.9, one element of a precise vector may be read or written.";
    SroaPaddedElementStride "sroa-padded-element-stride" in "mem2reg" is "value" after "DXC PR 8269":
        "A store to an element of a 16-bit or minimum-precision vector lands in that element, whatever its padding.";
    SsaRewriteLosesStore "ssa-rewrite-loses-store" in "mem2reg" is "value" after "SPIRV-Tools issue 5815":
        "A store made after an inner loop reaches the next iteration of the outer one.";
    PreciseStopsAtLoads "precise-stops-at-loads" in "propagate-precise" is "precision" after "DXC PR 3224":
        "What was stored where a precise value is loaded from is precise.";
    IeeeStrictMissesIntrinsics "ieee-strict-misses-intrinsics" in "propagate-precise" is "precision" after "DXC PR 2861":
        "Intrinsics that compute a precise value are marked, as operators are.";
    NocontractionLookupWrongKey "nocontraction-lookup-wrong-key" in "fold" is "precision"
        after "SPIRV-Tools commit d4a10590b": "No identity over the reals is applied to precise arithmetic.";
    FloatControlsIgnored "float-controls-ignored" in "fold" is "precision" after "SPIRV-Tools PR 2569":
        "Where signed zeros, infinities and NaNs must be exact, `x + 0` is not `x` and `x * 0` is not 0.";
    FracFoldsMagnitude "frac-folds-magnitude" in "fold" is "value" after "DXC issue 8937":
        "`frac(x)` is `x - floor(x)`, for a negative constant too.";
    ModOneFoldsToZero "mod-one-folds-to-zero" in "fold" is "value" after "SPIRV-Tools issue 6097":
        "`x % 1` is 0 for integers only.";
    OversizedShiftFoldsToUndef "oversized-shift-folds-to-undef" in "fold" is "undefined" after "DXC PR 3976":
        "HLSL masks the count of a shift, so a count past the width has a defined result.";
    NegatePushedIntoUdiv "negate-pushed-into-udiv" in "fold" is "value" after "SPIRV-Tools PR 5823":
        "`-(x / c)` is `x / -c` only for a signed division.";
    IntDivMulCancelled "int-div-mul-cancelled" in "fold" is "value" after "SPIRV-Tools issue 1354":
        "`(x / c) * c` is `x` only when the division leaves no remainder.";
    ExtractConstructOffByOne "extract-construct-off-by-one" in "fold" is "invalid" after "SPIRV-Tools PR 3680":
        "The component just past a constructor's vector operand belongs to the next operand.";
    InsertExtractCasesSwapped "insert-extract-cases-swapped" in "fold" is "value" after "SPIRV-Tools issue 1323":
        "An extract sees an inserted part only when it names that part.";
    AdceDropsOuterLoop "adce-drops-outer-loop" in "dce" is "value" after "SPIRV-Tools PR 1975":
        "A live loop keeps every construct around it alive.";
    SharedStoreRemoved "shared-store-removed" in "dce" is "undefined" after "SPIRV-Tools issue 1956":
        "A store to group memory is an effect, since other threads may read it.";
    CcpPhiNotRevisited "ccp-phi-not-revisited" in "sccp" is "value" after "SPIRV-Tools issue 1228":
        "When a value turns out to vary, each join that took it for a constant is looked at again.";
    ValueCacheIgnoresSwitchEdge "value-cache-ignores-switch-edge" in "sccp" is "value" after "DXC PR 4306":
        "The result of a switch is a constant only if every case gives that constant.";
    GvnDropsPrecise "gvn-drops-precise" in "gvn" is "precision" after "DXC PR 3010":
        "When two equal instructions are merged, the survivor is precise if either was.";
    HoistBeforeOperand "hoist-before-operand" in "gvn" is "invalid" after "DXC PR 2569":
        "An instruction moves out of both arms only if its operands are available before the branch.";
    VertexOutputLost "vertex-output-lost" in "dse" is "undefined" after "glslang issue 603":
        "Emitting a vertex reads the outputs, so the stores before it stay.";
    ClipDiscardsZero "clip-discards-zero" in "scalarize" is "value" after "DXC PR 103":
        "A component is tested for being strictly below zero, as `clip` needs.";
    CopyForwardedPastDominance "copy-forwarded-past-dominance" in "copy-propagate-arrays" is "invalid"
        after "DXC PR 2766": "The source of a copy replaces it only where the copy comes first on every path.";
    DerivativeSunkIntoBranch "derivative-sunk-into-branch" in "sink-loads" is "convergence" after "DXC PR 8707":
        "A derivative reads its quad, so it does not move into a branch.";
    SampleCoordinateSunk "sample-coordinate-sunk" in "sink-loads" is "undefined" after "DXC PR 1188":
        "The coordinate of a sample stays computed in the lanes that skip the sample.";
    LicmHoistsMutableLoad "licm-hoists-mutable-load" in "licm" is "value" after "SPIRV-Tools PR 5087":
        "A load leaves a loop only if the loop cannot write what it reads.";
    UnswitchClonesBarrier "unswitch-clones-barrier" in "loop-unswitch" is "convergence" after "DXC commit b1479680b":
        "An invariant condition need not be uniform, and a loop with a barrier or wave op is copied only under one that is.";
    UnrollDanglingHeaderPhi "unroll-dangling-header-phi" in "loop-unroll" is "invalid" after "SPIRV-Tools PR 4239":
        "A loop parameter that is passed on to the next iteration is replaced in every copy.";
    IdiomNeedsMissingFeature "idiom-needs-missing-feature" in "fuse-mad" is "contract" after "DXC PR 8600":
        "An idiom does not become an op that the target need not have.";
    HalfNarrowsImageCoordinate "half-narrows-image-coordinate" in "relaxed-to-half" is "value"
        after "SPIRV-Tools PR 5349": "A sample's coordinate keeps its precision.";
    AvailabilityAndVisibilitySwapped "availability-and-visibility-swapped" in "upgrade-memory-model" is "undefined"
        after "SPIRV-Tools PR 2266": "Stores are made available and loads visible, not the other way round.";
    BranchHintDropped "branch-hint-dropped" in "simplify-cfg" is "contract" after "DXC issue 4497":
        "A `[branch]` keeps its hint.";
    BreakBlockLeavesWaveLoop "break-block-leaves-wave-loop" in "simplify-cfg" is "convergence" after "DXC PR 2795":
        "A wave op before a `break` runs with the lanes that break in that iteration, so it stays in the loop.";
    BreakBlockFusedWithMerge "break-block-fused-with-merge" in "simplify-cfg" is "convergence"
        after "SPIRV-Tools PR 5557": "A convergent op does not move across the point where lanes rejoin.";
    DeadBranchRemovesBackEdge "dead-branch-removes-back-edge" in "simplify-cfg" is "invalid" after "SPIRV-Tools PR 2417":
        "A loop stays a loop while any path repeats it, not only its last instruction.";
    ThreadNoduplicate "thread-noduplicate" in "jump-threading" is "duplication" after "DXC issue 8104":
        "`SetMeshOutputCounts`, `DispatchMesh` and `GetMeshPayload` may have only one call site.";
    BarrierClonedByBranchThreading "barrier-cloned-by-branch-threading" in "jump-threading" is "convergence"
        after "DXC PR 3181": "A barrier or wave op is not copied onto paths that its threads take apart.";
    FlagsSwitchFallthrough "flags-switch-fallthrough" in "shader-flags" is "contract" after "DXC PR 4292":
        "A handle from a descriptor heap needs the heap's flag, and not those of writable multisampled textures.";
    UavCountIgnoresArrays "uav-count-ignores-arrays" in "shader-flags" is "contract" after "DXC PR 3470":
        "An array of UAVs takes a slot for each element.";
    SampleFlagOverwritten "sample-flag-overwritten" in "shader-flags" is "contract" after "DXC, DxilShaderFlags.cpp":
        "A later sample does not clear the flag that `SampleCmpGrad` or `SampleCmpBias` set.";
}
