/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a scene could not be read, run or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or its content is wrong.
    #[error(transparent)]
    File(#[from] spelt_io::Error),
    /// The back end failed.
    #[error(transparent)]
    Backend(#[from] spelt::Error),
    /// A setting, or a property of a grain, a material or a wall, cannot be used.
    #[error("`{key}` {cause}")]
    Invalid {
        /// Its name in a scene.
        key: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// A grain cannot be used.
    #[error("grain {id}: {cause}")]
    Grain {
        /// Its id.
        id: u64,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A grain's position or velocity is NaN, or beyond all reason.
    #[error(
        "the run diverged by t = {time}, at grain {id}; use a shorter `dt`, and check that no grains start deep inside each other or a wall"
    )]
    Diverged {
        /// Its id.
        id: u64,
        /// When it was noticed.
        time: f64,
    },
}

impl Error {
    pub(crate) fn invalid(key: &'static str, cause: impl ToString) -> Self {
        Self::Invalid { key, cause: cause.to_string() }
    }
}

/// Nothing physical comes near this, and its square still fits an `f32`.
pub(crate) const HUGE: f64 = 1e18;

pub(crate) fn require(is_valid: bool, key: &'static str, value: f64, expected: &str) -> Result<()> {
    if !is_valid || value.is_nan() {
        return Err(Error::invalid(key, format!("is {value:?}, but must be {expected}")));
    }
    if value.abs() > HUGE {
        return Err(Error::invalid(key, format!("is {value:?}, but must be within ±{HUGE:e}")));
    }
    Ok(())
}

pub(crate) fn positive(key: &'static str, value: f64) -> Result<()> {
    require(value > 0.0, key, value, "above 0")
}

pub(crate) fn not_negative(key: &'static str, value: f64) -> Result<()> {
    require(value >= 0.0, key, value, "0 or more")
}

pub(crate) fn fraction(key: &'static str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), key, value, "from 0 to 1")
}

pub(crate) fn finite(key: &'static str, values: &[f64]) -> Result<()> {
    values.iter().try_for_each(|&value| require(true, key, value, "a number"))
}

pub(crate) fn direction(key: &'static str, values: &[f64]) -> Result<()> {
    finite(key, values)?;
    if values.iter().map(|x| x * x).sum::<f64>() < f64::MIN_POSITIVE {
        return Err(Error::invalid(key, "has length 0, and so no direction"));
    }
    Ok(())
}
