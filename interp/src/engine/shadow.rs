//! What the model knows about a value besides its bits.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Tags: u32 {
        const UNDEFINED = 1 << 0;
        /// With `UNDEFINED`: by a data race.
        const RACED = 1 << 1;
        /// Chosen by a branch, select or address that used an undefined value.
        const UNDEFINED_CHOICE = 1 << 2;
        /// Depends on something that an error bound left undecided.
        const UNDECIDED = 1 << 3;
        /// Depends on the order of atomics, waves or groups.
        const ORDER = 1 << 4;
        /// A NaN, an infinity or a denormal went through fast arithmetic.
        const NOT_FINITE = 1 << 5;
        /// Depends on an integer overflow that need not wrap.
        const OVERFLOW = 1 << 6;
        /// Depends on lanes that an implementation may or may not run together.
        const LANES = 1 << 7;

        /// A pointer made with an index out of range.
        const OVERRUN = 1 << 8;

        /// Went through arithmetic that is not precise.
        const FREE = 1 << 9;
        /// Went through an op that has a tolerance even when precise.
        const APPROXIMATE = 1 << 10;
        /// A result that the shader asked to be precise.
        const STRICT = 1 << 11;

        /// The result of a float op of this width. Set whenever the bound or the next two tags are.
        const HALF = 1 << 12;
        const SINGLE = 1 << 13;
        const DOUBLE = 1 << 14;
        /// A zero that may have either sign.
        const EITHER_SIGN = 1 << 15;
        /// A NaN that may have any payload.
        const ANY_NAN = 1 << 16;
    }
}

impl Tags {
    /// The reasons for which a defined value cannot be pinned down.
    pub const UNKNOWN: Self = Self::from_bits_retain(0b1111_1100);
    /// The reasons for which a value cannot be compared.
    pub const TAINT: Self = Self::UNKNOWN.union(Self::UNDEFINED).union(Self::RACED);
    /// What every float result takes from its operands.
    pub const INHERITED: Self = Self::TAINT.union(Self::FREE).union(Self::APPROXIMATE);
    pub const WIDTH: Self = Self::HALF.union(Self::SINGLE).union(Self::DOUBLE);

    #[inline(always)]
    pub const fn when(self, condition: bool) -> Self {
        Self::from_bits_retain(self.bits() * condition as u32)
    }

    pub const fn is_tainted(self) -> bool {
        self.intersects(Self::TAINT)
    }

    /// The tag for floats of this many bytes.
    pub const fn width(bytes: u32) -> Self {
        match bytes {
            2 => Self::HALF,
            4 => Self::SINGLE,
            8 => Self::DOUBLE,
            _ => Self::empty(),
        }
    }

    /// What a branch, select or address with these tags passes to whatever it chooses.
    pub fn as_choice(self) -> Self {
        let chosen = self & Self::UNKNOWN | Self::UNDEFINED_CHOICE.when(self.contains(Self::UNDEFINED));
        // No later `precise` can settle it.
        chosen | Self::APPROXIMATE.when(!chosen.is_empty())
    }
}

/// A value whose tags are empty has no bound either.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shadow {
    pub tags: Tags,
    /// How far a float may lie from its value over the reals.
    pub error: f32,
    /// Its expression evaluated over absolute values, which no reassociation changes. 0 stands for its own.
    pub magnitude: f32,
}

impl Shadow {
    pub const CLEAN: Self = Self::of(Tags::empty());
    pub const UNDEFINED: Self = Self::of(Tags::UNDEFINED);

    pub const fn of(tags: Tags) -> Self {
        Self { tags, error: 0.0, magnitude: 0.0 }
    }

    /// Whether a correct implementation could give other bits for the same float.
    pub fn has_open_bits(self) -> bool {
        self.error != 0.0 || self.tags.intersects(Tags::EITHER_SIGN.union(Tags::ANY_NAN))
    }

    /// The tags of whatever depends on the exact bits.
    #[inline]
    pub fn as_bits(self) -> Tags {
        if self.tags.is_empty() {
            return Tags::empty();
        }
        let tags = self.tags & Tags::INHERITED | Tags::UNDECIDED.when(self.has_open_bits());
        let tags = tags | Tags::APPROXIMATE.when(self.tags.contains(Tags::ANY_NAN));
        tags.when(tags.is_tainted())
    }

    /// The same value, had `choice` (from [`Tags::as_choice`]) gone either way.
    pub fn chosen_by(self, choice: Tags) -> Self {
        // Undefined on this path says nothing about the other.
        let dropped = (Tags::UNDEFINED | Tags::RACED).when(choice.intersects(Tags::UNKNOWN - Tags::UNDEFINED_CHOICE));
        Self { tags: (self.tags - dropped) | choice, ..self }
    }

    /// One of two values that are the same within their bounds.
    pub fn either(self, other: Self) -> Self {
        let strict = self.tags & other.tags & Tags::STRICT;
        let tags = ((self.tags | other.tags) - Tags::STRICT) | strict;
        Self { tags, error: self.error.max(other.error), magnitude: self.magnitude.max(other.magnitude) }
    }
}

/// One scalar: its bits, zero-extended, and what is known about them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub bits: u64,
    pub(crate) shadow: Shadow,
}

impl Cell {
    pub(crate) const fn clean(bits: u64) -> Self {
        Self { bits, shadow: Shadow::CLEAN }
    }

    pub(crate) const fn tagged(bits: u64, tags: Tags) -> Self {
        Self { bits, shadow: Shadow::of(tags) }
    }

    pub(crate) fn chosen_by(self, choice: Tags) -> Self {
        Self { shadow: self.shadow.chosen_by(choice), ..self }
    }

    /// What this value passes to whatever it chooses.
    pub(crate) fn as_choice(self) -> Tags {
        self.shadow.as_bits().as_choice()
    }
}
