//! The processor's vector instructions, chosen at run time.
//!
//! Code gains from them only if it is inlined into [`Vectors::run`]. So kernels are `#[inline(always)]` and use `for`:
//! an iterator's `fold` or `for_each` may stay a function of its own.

#![cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "SIMD, with a reason at each use"))]

use std::sync::LazyLock;

use super::Mask;

/// Narrows the vectors of a debug build, so that one machine can test every level that it has.
static CAP: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("WAVECHECK_SIMD").ok());

/// The lanes in one chunk: a 512-bit vector.
pub(super) const CHUNK: usize = 16;

/// The widest vectors that this processor has. Only [`Vectors::detect`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Vectors(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Vectors {
    pub fn detect() -> Self {
        Self::widest().at_most(if cfg!(debug_assertions) { CAP.as_deref() } else { None })
    }

    fn at_most(self, name: Option<&str>) -> Self {
        match name {
            None | Some("avx512") => self,
            #[cfg(target_arch = "x86_64")]
            Some("avx2") => Self(self.0.min(Level::Avx2)),
            #[cfg(not(target_arch = "x86_64"))]
            Some("avx2") => self,
            Some("baseline") => Self(Level::Baseline),
            Some(other) => panic!("WAVECHECK_SIMD is `baseline`, `avx2` or `avx512`, not `{other}`"),
        }
    }

    fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
                let wide = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                return Self(if wide { Level::Avx512 } else { Level::Avx2 });
            }
        }
        Self(Level::Baseline)
    }

    /// Calls a copy of `work` that was compiled for these vectors.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        fn baseline<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        #[inline(never)]
        fn avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
        #[inline(never)]
        fn avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        match self.0 {
            Level::Baseline => baseline(work),
            // SAFETY: `detect` found the function's features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(work) },
        }
    }
}

/// [`Vectors::run`] of an expression, which is sure to be inlined into it.
macro_rules! vectorised {
    ($vectors:expr, $work:expr) => {
        $vectors.run(
            #[inline(always)]
            || $work,
        )
    };
}
pub(super) use vectorised;

/// The lanes of a chunk that hold all ones, where each holds that or zero.
#[inline(always)]
pub(super) fn gather_mask(lanes: [u8; CHUNK]) -> Mask {
    #[cfg(target_arch = "x86_64")]
    {
        // The compiler does not find this instruction by itself.
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
        // SAFETY: every x86-64 has SSE2, and the array has the 16 bytes that are read.
        Mask::from(unsafe { _mm_movemask_epi8(_mm_loadu_si128(lanes.as_ptr().cast())) } as u16)
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..CHUNK).fold(0u16, |mask, i| mask | u16::from(lanes[i] & 1) << i).into()
}

#[repr(align(32))]
struct Spread([[u32; 8]; 256]);

/// Each bit of a byte as a whole word. Given a test of the bits, the compiler would pick masked stores, which AMD's
/// processors are slow at.
static SPREAD: Spread = {
    let (mut table, mut bit) = ([[0; 8]; 256], 0);
    while bit < 256 * 8 {
        table[bit / 8][bit % 8] = ((bit / 8) as u32 >> (bit % 8) & 1).wrapping_neg();
        bit += 1;
    }
    Spread(table)
};

/// `from` in the lanes of `mask`, and `into` in the others.
#[inline(always)]
pub(super) fn blend(mut into: [u32; CHUNK], from: [u32; CHUNK], mask: u16) -> [u32; CHUNK] {
    let halves = mask.to_le_bytes().map(|byte| &SPREAD.0[usize::from(byte)]);
    for i in 0..CHUNK {
        into[i] ^= (into[i] ^ from[i]) & halves[i / 8][i % 8];
    }
    into
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn a_cap_narrows_and_never_widens() {
        let capped = |level, name| Vectors(level).at_most(Some(name)).0;
        assert_eq!(
            ["baseline", "avx2", "avx512"].map(|name| capped(Level::Avx512, name)),
            [Level::Baseline, Level::Avx2, Level::Avx512]
        );
        assert_eq!(["avx2", "avx512"].map(|name| capped(Level::Baseline, name)), [Level::Baseline; 2]);
    }
}
