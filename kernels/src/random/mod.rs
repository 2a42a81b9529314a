//! Random numbers that are a function of a seed, a step and an index.
//!
//! There is no state to share or to save, so a run has the same bits on every back end and thread
//! count, normal deviates included, and can be resumed at any step.
//!
//! ```
//! use spelt::prelude::*;
//! use spelt_kernels::random::{Normal, Random};
//!
//! let space = ExecSpace::auto()?;
//! let random = Random::new(2027);
//! let mut x = View::<f64>::zeros(&space, "x", 1000)?;
//! random.fill(&mut x, -1.0..1.0)?;
//!
//! let kick = Normal { mean: 0.0, deviation: 0.01 };
//! for step in 1..=10 {
//!     parallel_for!(space, 0..x.len(), |i| x[i] += random.at_step(step).stream(i).sample(kick))?;
//! }
//! assert!(x.to_vec()?.iter().all(|x| x.abs() < 1.2));
//! # Ok::<(), spelt::Error>(())
//! ```

mod fill;
mod generator;
mod normal;
mod split_mix;
mod uniform;

use std::fmt::Debug;

use spelt::{Element, Portable, portable};

pub use self::generator::philox;
pub use self::normal::Normal;
pub use self::split_mix::SplitMix64;

/// A way to turn random bits into values. A range such as `0..6` or `-1.0..1.0` is the uniform one.
///
/// ```
/// use spelt::portable;
/// use spelt_kernels::random::{Distribution, Random};
///
/// #[portable]
/// #[derive(Debug)]
/// struct Coin;
///
/// #[portable]
/// impl Distribution<bool> for Coin {
///     fn is_valid(&self) -> bool {
///         true
///     }
///
///     fn pair(&self, bits: [u64; 2]) -> [bool; 2] {
///         bits.map(|word| word & 1 == 1)
///     }
/// }
///
/// let heads = (0..1000).filter(|&i| Random::new(1).stream(i).sample(Coin)).count();
/// assert!((450..550).contains(&heads));
/// ```
#[portable]
pub trait Distribution<T: Element>: Portable + Debug {
    /// Whether its parameters make sense.
    fn is_valid(&self) -> bool;
    /// Two independent values. They come in pairs because the generator gives 128 bits at a time.
    fn pair(&self, bits: [u64; 2]) -> [T; 2];
}

/// A seed and a step, which together have a [`Stream`] for each index.
///
/// The same seed and step always give the same numbers, so take a new step for each kernel or fill.
///
/// ```
/// use spelt_kernels::random::Random;
///
/// let roll = |step| Random::new(7).at_step(step).stream(0).bits();
/// assert_eq!(roll(1), roll(1));
/// assert_ne!(roll(1), roll(2));
/// ```
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random {
    key: [u32; 2],
    step: u32,
}

#[portable]
impl Random {
    /// Step 0 of `seed`.
    pub fn new(seed: u64) -> Self {
        Self { key: [seed as u32, (seed >> 32) as u32], step: 0 }
    }

    /// The same seed at another step.
    #[must_use]
    pub fn at_step(self, step: u32) -> Self {
        Self { key: self.key, step }
    }

    /// The numbers of one index, such as a particle's.
    pub fn stream(self, index: usize) -> Stream {
        Stream { random: self, index: index as u64, draws: 0 }
    }
}

/// The numbers of one seed, step and index. It repeats after 2^32 draws.
///
/// ```
/// use spelt_kernels::random::Random;
///
/// let mut stream = Random::new(7).stream(0);
/// let (die, [x, y]) = (stream.sample(1..7), stream.sample_pair(0.0..1.0));
/// assert!((1..7).contains(&die) && x != y);
/// ```
#[portable]
#[derive(Clone, Debug)]
pub struct Stream {
    random: Random,
    index: u64,
    draws: u32,
}

#[portable]
impl Stream {
    /// The next 128 bits.
    pub fn bits(&mut self) -> [u64; 2] {
        let counter = [self.index as u32, (self.index >> 32) as u32, self.random.step, self.draws];
        self.draws += 1;
        let [a, b, c, d] = philox(counter, self.random.key).map(|word| word as u64);
        [a | (b << 32), c | (d << 32)]
    }

    /// The next value. The kernel fails unless the distribution is valid.
    pub fn sample<T: Element>(&mut self, distribution: impl Distribution<T>) -> T {
        self.sample_pair(distribution)[0]
    }

    /// Two values, for one draw and about the cost of one.
    pub fn sample_pair<T: Element>(&mut self, distribution: impl Distribution<T>) -> [T; 2] {
        assert!(
            distribution.is_valid(),
            "a distribution's range is empty, or a parameter is not valid"
        );
        distribution.pair(self.bits())
    }
}
