//! Files that grow by a row at a time, and can be cut back to a checkpoint.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};
use spelt_io::{Error, Result, append};

#[derive(Default, Serialize, Deserialize)]
struct Log {
    /// The bytes that are in the file.
    written: u64,
    waiting: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Logs(BTreeMap<String, Log>);

impl Logs {
    pub fn add(&mut self, name: &str, heading: &str, row: &str) {
        let first = || Log { written: 0, waiting: format!("{heading}\n") };
        self.0.entry(name.to_owned()).or_insert_with(first).waiting.extend([row, "\n"]);
    }

    pub fn flush(&mut self, folder: &Path) -> Result<()> {
        for (name, log) in self.0.iter_mut().filter(|(_, log)| !log.waiting.is_empty()) {
            let path = folder.join(name);
            // A run that was killed may have begun it after its last checkpoint.
            if log.written == 0 {
                File::create(&path).map_err(Error::system("write", &path))?;
            }
            append(&path, "", &log.waiting)?;
            log.written += std::mem::take(&mut log.waiting).len() as u64;
        }
        Ok(())
    }

    /// Removes the rows that were written after these logs were saved.
    pub fn cut_back(&self, folder: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(name, log)| {
            let path = folder.join(name);
            let file =
                File::options().write(true).open(&path).map_err(Error::system("write", &path))?;
            if file.metadata().map_err(Error::system("read", &path))?.len() < log.written {
                return Err(Error::file(
                    &path,
                    "the file is shorter than when the checkpoint was written",
                ));
            }
            file.set_len(log.written).map_err(Error::system("write", &path))
        })
    }
}
