//! VM2D's run folders.

use std::path::{Component, Path, PathBuf};

use spelt_io::{Error, quoted};

use super::syntax::{self, Value};
use crate::{Outputs, Problem, Result};

/// One problem of a run folder.
#[derive(Clone, Debug)]
pub struct Case {
    /// The name of its folder.
    pub name: String,
    /// What to simulate.
    pub problem: Problem,
    /// What to write.
    pub outputs: Outputs,
    /// What in its files was ignored or mended.
    pub warnings: Vec<String>,
}

/// A folder with `problems`, a folder with a `passport` for each, and perhaps `defaults`, `mechanics`
/// and `switchers`.
pub struct Folder {
    pub(super) path: PathBuf,
    pub(super) defaults: Value,
    pub(super) mechanics: Value,
    switchers: Value,
    /// Each one's name, and its variables as the parts of a value.
    problems: Vec<(String, Value)>,
}

impl Folder {
    /// Reads the list of problems. `path` may also be the folder of one of them.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut path = path.as_ref().to_owned();
        let mut only = None;
        if !path.join("problems").exists() && path.join("passport").exists() {
            let whole = path.canonicalize().map_err(Error::system("read", &path))?;
            only = whole.file_name().map(|name| name.to_string_lossy().into_owned());
            path = spelt_io::folder_of(&whole).to_owned();
        }
        let optional = |name: &str| {
            let file = path.join(name);
            if file.exists() { syntax::read(&file) } else { Ok(Value::empty(&file)) }
        };
        let list = if only.is_some() {
            optional("problems")?
        } else {
            syntax::read(&path.join("problems"))?
        };
        let mut problems: Vec<(String, Value)> = Vec::new();
        for call in list.find("problems").map_or(&[][..], Value::items) {
            let name = call.word()?;
            // The results go to a folder of this name too.
            if name.is_empty()
                || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
            {
                return Err(call.expected("the name of a folder inside the run folder").into());
            }
            if problems.iter().any(|(earlier, _)| earlier == name) {
                return Err(call
                    .error(format!("the problem {} is listed twice", quoted(name)))
                    .into());
            }
            problems.push((name.to_owned(), call.clone()));
        }
        if let Some(name) = only {
            let listed = problems.into_iter().find(|(listed, _)| *listed == name);
            problems = vec![listed.unwrap_or((name, Value::empty(&path)))];
        }
        if problems.is_empty() {
            return Err(list
                .error("expected `problems = { name(), ... }` with at least one name")
                .into());
        }
        let [defaults, mechanics, switchers] = ["defaults", "mechanics", "switchers"].map(optional);
        Ok(Self {
            defaults: defaults?,
            mechanics: mechanics?,
            switchers: switchers?,
            problems,
            path,
        })
    }

    /// The names of the problems, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.problems.iter().map(|(name, _)| name.as_str())
    }

    /// Reads one problem, with all files that it names.
    pub fn case(&self, name: &str) -> Result<Case> {
        let variables =
            self.problems.iter().find(|(listed, _)| listed == name).map(|(_, call)| call);
        let variables = variables.ok_or_else(|| {
            Error::file(&self.path, format!("there is no problem {}", quoted(name)))
        })?;
        super::passport::read(self, name, variables)
    }

    /// The index of the one of `names` that `value` is, or shares its number in `switchers` with.
    pub(super) fn choice(&self, value: &Value, names: &[&str]) -> spelt_io::Result<usize> {
        let (word, number) = (value.word()?, |word: &str| self.switchers.find(word)?.number().ok());
        let by_number = || {
            let wanted = number(word).or(value.number().ok())?;
            names.iter().position(|name| number(name) == Some(wanted))
        };
        let by_name = names.iter().position(|name| name.eq_ignore_ascii_case(word));
        by_name
            .or_else(by_number)
            .ok_or_else(|| value.expected(&format!("one of {}", names.join(", "))))
    }
}
