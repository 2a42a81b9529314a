/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a cluster could not be made, read, integrated or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or its content is wrong.
    #[error(transparent)]
    File(#[from] spelt_io::Error),
    /// The back end failed.
    #[error(transparent)]
    Backend(#[from] spelt::Error),
    /// The host has no room for the particles.
    #[error("there is not enough memory for {count} particles")]
    TooManyParticles {
        /// How many were asked for.
        count: usize,
    },
    /// A parameter, a time or a particle cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// Two particles start at one place, and nothing softens their attraction.
    #[error(
        "particles {} and {} are at the same place, where their attraction is infinite; \
         move one, or use a softening above 0", ids[0], ids[1]
    )]
    Coincident {
        /// Their ids.
        ids: [u64; 2],
    },
    /// Two particles came so close that no step is short enough to follow them.
    #[error(
        "particles {} and {} collide at t = {time}: {distance:.1e} apart, they need a step \
         below 2^-63; use a larger softening", ids[0], ids[1]
    )]
    Collision {
        /// Their ids.
        ids: [u64; 2],
        /// When.
        time: f64,
        /// How far apart they are.
        distance: f64,
    },
    /// The post-Newtonian pair came too close for its terms to hold.
    #[error(
        "particles {} and {} merge at t = {time}: {distance:.1e} apart, they are past what \
         post-Newtonian terms can describe; end the run before then", ids[0], ids[1]
    )]
    Merger {
        /// Their ids.
        ids: [u64; 2],
        /// When.
        time: f64,
        /// How far apart they are.
        distance: f64,
    },
    /// A particle's position, velocity or force is NaN or infinite.
    #[error(
        "particle {id} has a position, velocity or force that is not finite at t = {time}; \
         check its values, and that the units are near G = M = 1"
    )]
    NotFinite {
        /// Its id.
        id: u64,
        /// When.
        time: f64,
    },
    /// The energy error passed the limit that the run was given.
    #[error(
        "the energy error is {error:.2e} at t = {time}, above the limit of {limit:e}; \
         use a smaller eta or a larger softening"
    )]
    EnergyLimit {
        /// The relative error of the softened energy.
        error: f64,
        /// The limit.
        limit: f64,
        /// The output at which it was found.
        time: f64,
    },
}

impl Error {
    /// Refuses `value` unless it is finite and `is_valid`.
    pub(crate) fn require(is_valid: bool, name: &str, value: f64, expected: &str) -> Result<()> {
        spelt_io::check_setting(is_valid && value.is_finite(), name, value, expected)
            .map_err(Self::Invalid)
    }
}
