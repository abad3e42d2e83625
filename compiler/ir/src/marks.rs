//! Marks: what an instruction, function or global says about itself beyond its op and type.

bitflags::bitflags! {
    /// Cloning keeps marks, and a pass that rewrites an instruction hands them on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        /// Evaluate exactly as written. See [`crate::Precision`] for how far the mark reaches.
        const PRECISE = 1 << 0;
        /// A 32-bit operation that may run at as few as 16 bits: minimum precision, `RelaxedPrecision`.
        const RELAXED = 1 << 1;
        /// On `handle` and `heap_handle`: the index may differ between lanes.
        const NON_UNIFORM = 1 << 2;
        /// Signed arithmetic. It wraps, but DXC assumes that it does not (`nsw`). A pass may drop this mark.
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
    }
}

impl Marks {
    /// The control-flow hints.
    pub const HINTS: Self = Self::BRANCH.union(Self::FLATTEN).union(Self::UNROLL).union(Self::DONT_UNROLL);
}
