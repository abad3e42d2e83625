//! The planted faults. Each switches off one legality rule of one pass, and so re-creates a real compiler's bug.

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
    InlineDropsDecorations "inline-drops-decorations" in "inline" is "precision" after "SPIRV-Tools issue 728":
        "The copy of a callee keeps its precise marks.";
    InlineSingleNestedReturn "inline-single-nested-return" in "inline" is "invalid" after "SPIRV-Tools PR 2025":
        "A return inside a construct needs a scope to leave, even when it is the callee's only one.";
    DropPrecise "drop-precise" in "mem2reg" is "precision" after "DXC, DxilConditionalMem2Reg.cpp":
        "The values of a precise variable stay precise when the variable goes.";
    PreciseVectorElementCrash "precise-vector-element-crash" in "mem2reg" is "crash" after "DXC issue 8528":
        "From shader model 6.9, one element of a precise vector may be read or written.";
    SroaPaddedElementStride "sroa-padded-element-stride" in "mem2reg" is "value" after "DXC PR 8269":
        "A store to an element of a 16-bit or minimum-precision vector lands in that element, whatever its padding.";
    IeeeStrictMissesIntrinsics "ieee-strict-misses-intrinsics" in "propagate-precise" is "precision" after "DXC PR 2861":
        "Intrinsics that compute a precise value are marked, as operators are.";
    NocontractionLookupWrongKey "nocontraction-lookup-wrong-key" in "fold" is "precision"
        after "SPIRV-Tools commit d4a10590b": "The constants of a precise chain are not regrouped.";
    FloatControlsIgnored "float-controls-ignored" in "fold" is "precision" after "SPIRV-Tools PR 2569":
        "Where signed zeros, infinities and NaNs must be exact, `x + 0` is not `x` and `x * 0` is not 0.";
    FracFoldsMagnitude "frac-folds-magnitude" in "fold" is "value" after "DXC, DxilConstantFolding.cpp":
        "`frac(x)` is `x - floor(x)`, for a negative constant too.";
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
