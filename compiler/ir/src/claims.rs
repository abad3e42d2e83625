//! What a declaration says to the application or to the next stage, beyond what any run shows.

bitflags::bitflags! {
    /// The promises that a declaration can make.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Claim: u16 {
        /// HLSL states the register, and does not leave it to the compiler.
        const STATED_REGISTER = 1 << 0;
        /// Likewise, the Vulkan binding or the location.
        const STATED_FOR_VULKAN = 1 << 1;
        /// The texels of a writable image are normalised, from 0 to 1.
        const UNORM = 1 << 2;
        /// Likewise, from -1 to 1.
        const SNORM = 1 << 3;
        /// The shader does not write a resource, though its type would let it.
        const NEVER_WRITTEN = 1 << 4;
        /// Likewise, it does not read it.
        const NEVER_READ = 1 << 5;
        /// An input is interpolated within the covered part of its pixel.
        const CENTROID = 1 << 6;
        /// An input is interpolated at each sample.
        const SAMPLE = 1 << 7;
    }
}

/// What a declaration promises to the application or to the next stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claims {
    /// The promises that wavecheck knows.
    pub known: Claim,
    /// In the words of the module's own language, sorted. The model gives them no meaning, but a compiler must keep them.
    pub verbatim: Vec<String>,
}

impl From<Claim> for Claims {
    fn from(known: Claim) -> Self {
        Self { known, verbatim: Vec::new() }
    }
}
