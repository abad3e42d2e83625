//! What the model knows about a value besides its bits.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Tags: u32 {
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
        /// Depends on a result that the target leaves open, such as an integer overflow that need not wrap.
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

        /// With `UNDEFINED` or `UNDEFINED_CHOICE`: by a race or an operand outside its op's domain, which other inputs
        /// may avoid.
        const STRAYED = 1 << 17;
        /// With `NOT_FINITE`: by an operand that is surely outside its op's domain, and so by no accident of rounding.
        const INVALID = 1 << 18;
        /// With `OVERFLOW` or `ORDER`: the target gives it no meaning at all, so it does not refine a value that has one.
        const POISON = 1 << 19;
        /// With `UNDEFINED`: some bits of an integer are defined. See [`Cell::defined_bits`].
        const PARTLY = 1 << 20;
        /// A normalised channel. Its error is in its own steps, and its magnitude is where a signed one wraps.
        const STEPS = 1 << 21;
    }
}

impl Tags {
    /// The reasons for which a defined value cannot be pinned down.
    pub const UNKNOWN: Self = Self::from_bits_retain(0b1111_1100);
    /// The reasons for which a value cannot be compared.
    pub const TAINT: Self = Self::UNKNOWN
        .union(Self::UNDEFINED)
        .union(Self::RACED)
        .union(Self::STRAYED)
        .union(Self::INVALID)
        .union(Self::POISON);
    /// What an op gives outside its domain, where that is no NaN.
    pub const OUT_OF_DOMAIN: Self = Self::UNDEFINED.union(Self::STRAYED);
    pub const POISONED: Self = Self::OVERFLOW.union(Self::POISON);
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
        let chosen =
            self & (Self::UNKNOWN | Self::STRAYED) | Self::UNDEFINED_CHOICE.when(self.contains(Self::UNDEFINED));
        // No later `precise` can settle it.
        chosen | Self::APPROXIMATE.when(!chosen.is_empty())
    }
}

/// A value whose tags are empty has no bound either.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shadow {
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
        let dropped = (Tags::UNDEFINED | Tags::RACED | Tags::POISON)
            .when(choice.intersects(Tags::UNKNOWN - Tags::UNDEFINED_CHOICE));
        Self { tags: (self.tags - dropped) | choice, ..self }
    }

    /// One of two values that are the same within their bounds.
    pub fn either(self, other: Self) -> Self {
        let strict = self.tags & other.tags & Tags::STRICT;
        let tags = ((self.tags | other.tags) - (Tags::STRICT | Tags::PARTLY)) | strict;
        Self { tags, error: self.error.max(other.error), magnitude: self.magnitude.max(other.magnitude) }
    }
}

/// One scalar: its bits, zero-extended, and what is known about them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub bits: u64,
    pub shadow: Shadow,
}

impl Cell {
    pub const fn clean(bits: u64) -> Self {
        Self { bits, shadow: Shadow::CLEAN }
    }

    pub const fn tagged(bits: u64, tags: Tags) -> Self {
        Self { bits, shadow: Shadow::of(tags) }
    }

    pub fn chosen_by(self, choice: Tags) -> Self {
        Self { shadow: self.shadow.chosen_by(choice), ..self }
    }

    /// An integer of which only these bits are defined. It has no magnitude, so the mask is kept there.
    pub(super) fn partly(bits: u64, defined: u32) -> Self {
        match defined {
            u32::MAX => Self::clean(bits),
            0 => Self::tagged(bits, Tags::UNDEFINED),
            _ => Self {
                bits,
                shadow: Shadow { magnitude: f32::from_bits(defined), ..Shadow::of(Tags::UNDEFINED | Tags::PARTLY) },
            },
        }
    }

    /// Which of the low 32 bits can be relied on.
    pub fn defined_bits(self) -> u32 {
        match self.shadow.tags {
            tags if tags == Tags::UNDEFINED | Tags::PARTLY => self.shadow.magnitude.to_bits(),
            _ if self.shadow.as_bits().is_empty() => u32::MAX,
            _ => 0,
        }
    }

    /// What this value passes to whatever it chooses.
    pub fn as_choice(self) -> Tags {
        self.shadow.as_bits().as_choice()
    }
}
