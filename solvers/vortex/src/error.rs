/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a flow could not be read or simulated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read, or its content is wrong.
    #[error(transparent)]
    File(#[from] spelt_io::Error),
    /// The back end failed.
    #[error(transparent)]
    Backend(#[from] spelt::Error),
    /// A parameter or a particle cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The numbers have left all bounds.
    #[error("the run diverged at t = {time}; try a shorter time step")]
    Diverged {
        /// The start of the step that failed.
        time: f64,
    },
}

impl Error {
    pub(crate) fn require(
        is_valid: bool,
        name: &str,
        value: impl std::fmt::Debug,
        expected: &str,
    ) -> Result<()> {
        spelt_io::check_setting(is_valid, name, value, expected).map_err(Self::Invalid)
    }
}
