//! What becomes of each decoration and execution mode. One that no list here has makes a run inconclusive by name.

use std::fmt::Debug;

use rspirv::spirv::{Decoration, ExecutionMode as Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    /// The importer gives it its meaning in the IR.
    Modelled,
    /// It cannot change what the shader does, or it only promises what the model checks anyway.
    Harmless,
    /// It speaks to the application or to a fixed stage. No run shows it, but a compiler must keep it.
    Kept,
    Unknown,
}

#[rustfmt::skip]
const DECORATIONS: &[(Treatment, &[Decoration])] = {
    use Decoration::*;
    &[
        (Treatment::Modelled, &[
            RelaxedPrecision, SpecId, Block, BufferBlock, RowMajor, ColMajor, ArrayStride, MatrixStride, BuiltIn, NoPerspective,
            Flat, Centroid, Sample, Volatile, Coherent, NonWritable, NonReadable, Location, Component, Index, Binding,
            DescriptorSet, Offset, FPRoundingMode, FPFastMathMode, NoContraction, NoSignedWrap, NoUnsignedWrap, PerPrimitiveEXT,
            PerVertexKHR, NonUniform, CounterBuffer, UserSemantic, Patch, Stream,
        ]),
        (Treatment::Harmless, &[
            GLSLShared, GLSLPacked, Restrict, Aliased, RestrictPointer, AliasedPointer, Uniform, UniformId, Alignment, AlignmentId,
            MaxByteOffset, MaxByteOffsetId, LinkageAttributes, UserTypeGOOGLE, AliasScopeINTEL, NoAliasINTEL,
            CacheControlLoadINTEL, CacheControlStoreINTEL,
        ]),
        (Treatment::Kept, &[
            Invariant, XfbBuffer, XfbStride, InputAttachmentIndex, OverrideCoverageNV, PassthroughNV,
            ViewportRelativeNV, SecondaryViewportRelativeNV,
        ]),
    ]
};

#[rustfmt::skip]
const MODES: &[(Treatment, &[Mode])] = {
    use Mode::*;
    &[
        (Treatment::Modelled, &[
            LocalSize, LocalSizeId, OriginUpperLeft, EarlyFragmentTests, DepthGreater, DepthLess, OutputVertices,
            OutputPrimitivesEXT, OutputPoints, OutputLinesEXT, OutputTrianglesEXT, DenormPreserve, DenormFlushToZero,
            SignedZeroInfNanPreserve, FPFastMathDefault, MaximallyReconvergesKHR, DerivativeGroupLinearKHR,
            DerivativeGroupQuadsKHR, Invocations, InputPoints, InputLines, InputLinesAdjacency, Triangles,
            InputTrianglesAdjacency, OutputLineStrip, OutputTriangleStrip, Quads, Isolines, SpacingEqual,
            SpacingFractionalEven, SpacingFractionalOdd, VertexOrderCw, VertexOrderCcw, PointMode,
        ]),
        // The model rounds to nearest, and the other two go with outputs that are compared.
        (Treatment::Harmless, &[RoundingModeRTE, DepthReplacing, StencilRefReplacingEXT, LocalSizeHint, LocalSizeHintId]),
        (Treatment::Kept, &[
            Xfb, DepthUnchanged, PostDepthCoverage, EarlyAndLateFragmentTestsAMD, StencilRefUnchangedFrontAMD,
            StencilRefGreaterFrontAMD, StencilRefLessFrontAMD, StencilRefUnchangedBackAMD, StencilRefGreaterBackAMD,
            StencilRefLessBackAMD, SubgroupUniformControlFlowKHR, QuadDerivativesKHR, RequireFullQuadsKHR,
            PixelInterlockOrderedEXT, PixelInterlockUnorderedEXT, SampleInterlockOrderedEXT, SampleInterlockUnorderedEXT,
            ShadingRateInterlockOrderedEXT, ShadingRateInterlockUnorderedEXT, NonCoherentColorAttachmentReadEXT,
            NonCoherentDepthAttachmentReadEXT, NonCoherentStencilAttachmentReadEXT, Shader64BitIndexingEXT,
        ]),
    ]
};

fn find<T: PartialEq>(table: &[(Treatment, &[T])], item: T) -> Treatment {
    table.iter().find(|row| row.1.contains(&item)).map_or(Treatment::Unknown, |row| row.0)
}

pub(super) fn of_decoration(decoration: Decoration) -> Treatment {
    find(DECORATIONS, decoration)
}

pub(super) fn of_mode(mode: Mode) -> Treatment {
    find(MODES, mode)
}

/// A decoration or a mode with its literal parameters, as assembly spells it.
pub(super) fn spelt(name: impl Debug, parameters: &[u32]) -> String {
    parameters.iter().fold(format!("{name:?}"), |text, word| format!("{text} {word}"))
}

#[cfg(test)]
mod tests {
    use rspirv::spirv::Op as S;

    use super::*;
    use crate::{assemble, binary, import};

    /// The IR of an empty kernel with one more instruction about its function, or the error.
    fn import_with(op: S, enumerant: u32) -> String {
        let text = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize 1 1 1 %void = OpTypeVoid %fn = OpTypeFunction %void
            %main = OpFunction %void None %fn %start = OpLabel OpReturn OpFunctionEnd";
        let (mut words, mut extra) = (assemble(text).unwrap(), Vec::new());
        binary::push(&mut extra, op, &[&[1, enumerant]]).unwrap();
        words.splice(5..5, extra);
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        import(&bytes).map_or_else(|error| error.to_string(), |module| module.to_string())
    }

    #[test]
    fn nothing_in_the_grammar_is_passed_over_unless_it_is_listed() {
        let mut unlisted = 0;
        for word in 0..=u32::from(u16::MAX) {
            let decoration = Decoration::from_u32(word).map(|it| (S::Decorate, format!("{it:?}"), of_decoration(it)));
            let mode = Mode::from_u32(word).map(|it| (S::ExecutionMode, format!("{it:?}"), of_mode(it)));
            for (op, name, treatment) in decoration.into_iter().chain(mode) {
                let must_show =
                    treatment == Treatment::Unknown || (op, treatment) == (S::ExecutionMode, Treatment::Kept);
                assert!(!must_show || import_with(op, word).contains(&name), "{name}");
                unlisted += usize::from(treatment == Treatment::Unknown);
            }
        }
        assert!(unlisted > 100);
    }
}
