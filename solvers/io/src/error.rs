use std::io;
use std::path::{Path, PathBuf};

use crate::checkpoint::Defect;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. Each message is complete, and starts with the path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("{}: cannot {action}: {cause}", path.display())]
    System {
        /// The file or folder.
        path: PathBuf,
        /// What was tried, as a verb.
        action: &'static str,
        /// The system's reason.
        cause: io::Error,
    },
    /// One line of a text file is wrong.
    #[error("{}:{line}: {cause}", path.display())]
    Line {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A file is wrong as a whole.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A checkpoint cannot be used.
    #[error("{}: {defect}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// Why not.
        defect: Defect,
    },
}

impl Error {
    /// An adaptor for `map_err` that adds the path and the action to the system's error.
    pub fn system(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { path: path.to_owned(), action, cause }
    }

    /// An error about the file at `path` as a whole.
    pub fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// The words in which every solver refuses a setting, unless it `is_valid`.
pub fn check_setting(
    is_valid: bool,
    name: &str,
    value: impl std::fmt::Debug,
    expected: &str,
) -> std::result::Result<(), String> {
    if is_valid { Ok(()) } else { Err(format!("{name} is {value:?}, but must be {expected}")) }
}
