/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why particles could not be read or summed.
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
}
