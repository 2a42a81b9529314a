/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be made, read, simulated or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or its content is wrong.
    #[error(transparent)]
    File(#[from] spelt_io::Error),
    /// The back end failed.
    #[error(transparent)]
    Backend(#[from] spelt::Error),
    /// A number or an index cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// One triangle spoils a mesh.
    #[error("triangle {cell} {cause}")]
    Triangle {
        /// Its index.
        cell: usize,
        /// What is wrong, as the rest of the sentence.
        cause: String,
    },
    /// No step is short enough.
    #[error(
        "the time step fell below a nanosecond at t = {time} s, held back by cell {cell}; \
         check that cell's size, and the boundaries and sources near it"
    )]
    Stalled {
        /// When.
        time: f64,
        /// The cell that limits the step.
        cell: usize,
    },
}

impl Error {
    /// Refuses `value` unless it is finite and `is_valid`.
    pub(crate) fn require(is_valid: bool, name: &str, value: f64, expected: &str) -> Result<()> {
        spelt_io::check_setting(is_valid && value.is_finite(), name, value, expected)
            .map_err(Self::Invalid)
    }

    /// Refuses `values` unless there are `count`, each from `least` to a billion.
    pub(crate) fn require_each(name: &str, values: &[f64], count: usize, least: f64) -> Result<()> {
        if values.len() != count {
            let found = values.len();
            return Err(Self::Invalid(format!("{name} has {found} values, but needs {count}")));
        }
        match values.iter().position(|value| !(least..=LARGEST).contains(value)) {
            Some(k) => Err(Self::Invalid(format!(
                "{name} is {:?} at index {k}, but must be from {least} to {LARGEST}",
                values[k]
            ))),
            None => Ok(()),
        }
    }
}

/// No number of a model is larger, so that none of their products can overflow.
pub(crate) const LARGEST: f64 = 1e9;
