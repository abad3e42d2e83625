//! Marks: what an instruction, function or global says about itself beyond its op and type.

bitflags::bitflags! {
    /// Cloning keeps marks, and a pass that rewrites an instruction hands them on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u32 {
        /// Evaluate exactly as written. See [`crate::Precision`] for how far the mark reaches.
        const PRECISE = 1 << 0;
        /// A 32-bit operation that may run at as few as 16 bits: minimum precision, `RelaxedPrecision`.
        const RELAXED = 1 << 1;
        /// On `handle` and `heap_handle`: the index may differ between lanes.
        const NON_UNIFORM = 1 << 2;
        /// Signed arithmetic. It wraps, but DXC assumes that it does not. In DXIL (`nsw`) and SPIR-V (`NoSignedWrap`)
        /// an overflow is poison.
        const SIGNED = 1 << 3;
        /// `[branch]` on an `if` or `switch`.
        const BRANCH = 1 << 4;
        /// `[flatten]` on an `if` or `switch`.
        const FLATTEN = 1 << 5;
        /// `[unroll]` on a loop, whose immediate may hold the count.
        const UNROLL = 1 << 6;
        /// `[loop]` on a loop.
        const DONT_UNROLL = 1 << 7;
        /// A store, or the writing half of a copy, that is made available to other threads.
        const AVAILABLE = 1 << 8;
        /// A load, or the reading half of a copy, to which available stores are made visible.
        const VISIBLE = 1 << 9;
        /// A memory access that may be neither removed nor merged.
        const VOLATILE = 1 << 10;
        /// A convergent op after a switch fall-through or several case labels. Our lanes rejoin at the label;
        /// an outside compiler's need not.
        const LOOSE = 1 << 11;
        /// `[noinline]` on a function.
        const NOINLINE = 1 << 12;
        /// Unsigned arithmetic that wraps, or a shift or a division that drops set bits, is poison: `nuw`, `exact`.
        /// In HLSL, with `RELAXED`, this and `SIGNED` say which range of 16 bits the values are meant to stay in.
        const LOSSLESS = 1 << 13;
        /// On `copy`: the target allows any value here. On `fmin` and `fmax`: it does if an operand is a NaN.
        /// On `round`: a tie may go either way. On a coarse derivative: it may be the fine one.
        const OPEN_RESULT = 1 << 14;
        /// A precise product that may still be fused with a sum.
        const FUSABLE = 1 << 15;
        /// Under Vulkan, a float op that must treat NaNs and infinities as IEEE 754 does, precise or not.
        const KEEPS_NAN = 1 << 16;
        /// Likewise for the sign of zero.
        const KEEPS_SIGN = 1 << 17;
        /// On `heap_handle`: `globallycoherent`.
        const COHERENT = 1 << 18;
        /// An atomic that is one only among the threads of a group.
        const GROUP_SCOPE = 1 << 19;
        /// Likewise, of a wave. With both marks, it is no atomic at all.
        const WAVE_SCOPE = 1 << 20;
    }
}

impl Marks {
    /// What a pass may drop, and what one instruction that stands for two has only if both had it.
    pub const FREEDOMS: Self = Self::from_bits_retain(
        Self::RELAXED.bits()
            | Self::SIGNED.bits()
            | Self::LOSSLESS.bits()
            | Self::OPEN_RESULT.bits()
            | Self::FUSABLE.bits()
            | Self::GROUP_SCOPE.bits()
            | Self::WAVE_SCOPE.bits(),
    );
    /// The control-flow hints.
    pub const HINTS: Self = Self::BRANCH.union(Self::FLATTEN).union(Self::UNROLL).union(Self::DONT_UNROLL);
}
