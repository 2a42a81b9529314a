//! SWMM's `.inp` files, with OpenSWMM's `[2D_*]` sections.

mod boundaries;
mod calendar;
mod ground;
mod omissions;
mod options;
mod sections;
mod series;
mod soils;
mod weather;

use std::path::{Path, PathBuf};

use spelt_io::{TextFile, folder_of};

use self::omissions::Omissions;
pub(super) use self::omissions::is_listed;
use self::options::Project;
use self::sections::{Row, Sections};
use crate::{Model, Result, Scheme};

/// What the caller decides about a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    /// The scheme, in place of the one that the file implies.
    pub scheme: Option<Scheme>,
    /// The seconds to simulate, in place of the time to `END_DATE` and `END_TIME`.
    pub duration: Option<f64>,
    /// What to do if pipes are coupled to the mesh.
    pub pipes: Pipes,
    /// Whether to go on without what is not simulated, even if it would change the result.
    pub ignores_unsupported: bool,
}

/// What stands in for the pipe network, which is not simulated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pipes {
    /// Nothing, so coupled pipes count as unsupported.
    #[default]
    Unsupported,
    /// Pipes that are always empty.
    FreeDrains,
    /// The caller, through [`Simulation::exchange`](crate::Simulation::exchange).
    Caller,
}

/// What a file holds.
#[derive(Clone, Debug)]
pub struct Input {
    /// The model.
    pub model: Model,
    /// `REPORT_2D`.
    pub wants_all_frames: bool,
    /// What the file asks for that has no bearing on the surface, and is not done.
    pub notes: Vec<String>,
    /// What looks wrong, or was left out although it bears on the surface.
    pub warnings: Vec<String>,
}

/// The state of one reading.
struct Reader<'a> {
    sections: &'a Sections<'a>,
    folder: &'a Path,
    project: Project,
    omissions: Omissions,
}

/// Reads the file at `path`, and those that it names.
///
/// # Errors
/// Besides bad input: anything that is not simulated and would change the result, unless `choices`
/// deal with it.
pub fn read(path: &Path, choices: Choices) -> Result<Input> {
    parse(&TextFile::read(path)?, folder_of(path), choices)
}

/// As [`read`], for a file that is in memory and names others relative to `folder`.
pub fn parse(file: &TextFile, folder: &Path, choices: Choices) -> Result<Input> {
    let mesh_file;
    let mut sections = Sections::read(file)?;
    if let Some(row) = sections.lines("2D_MESH_FILE").first().copied().map(Row::new) {
        row.choice(0, "the keyword", &[("FILE", ())])?;
        let name = row.text(1, "the path").map(|_| row.fields[1..].join(" "))?;
        mesh_file =
            TextFile::read(&beside(folder, &name)).map_err(|error| row.line.error(error))?;
        let mesh = Sections::read(&mesh_file)?;
        if mesh.lines("2D_VERTICES").is_empty() {
            let cause =
                "there is no [2D_VERTICES]; a mesh file has SWMM's sections, not SMS's cards";
            return Err(mesh_file.error(cause).into());
        }
        if let Some(line) = sections.lines("2D_VERTICES").first() {
            return Err(line.error("there is a mesh here and another in the mesh file").into());
        }
        sections.extend(mesh);
        if let Some(line) = sections.lines("2D_MESH_FILE").get(1) {
            return Err(line.error("a model can have only one mesh file").into());
        }
    }
    if let Some(line) = sections.lines("2D_QUADS").first() {
        return Err(line
            .error("quadrilaterals are not supported; split each into two triangles")
            .into());
    }
    if sections.lines("2D_TRIANGLES").is_empty() {
        return Err(file
            .error("there is no [2D_TRIANGLES], so this is no model of a surface")
            .into());
    }

    let project = Project::read(&sections, file, choices.duration)?;
    let mut reader =
        Reader { sections: &sections, folder, project, omissions: Omissions::default() };
    let (mut model, tags) = reader.ground()?;
    let switches = reader.options(&mut model, choices.scheme)?;
    reader.boundaries(&mut model)?;
    reader.inlets(&mut model, &tags, switches.coefficient)?;
    reader.weather(&mut model, &switches)?;
    if switches.infiltrates {
        reader.soils(&mut model, &tags, &switches)?;
    }
    model.has_free_drains = choices.pipes == Pipes::FreeDrains;
    reader.omissions.survey(&sections, &switches, choices.pipes);
    let (notes, mut warnings) = reader.omissions.resolve(choices.ignores_unsupported)?;
    if sections.setting("OPTIONS", "FLOW_UNITS").is_none() {
        warnings.push("there is no FLOW_UNITS, so the file is read in feet and inches".to_owned());
    }
    Ok(Input { model, wants_all_frames: switches.reports_fields, notes, warnings })
}

/// The file that `name` means, which may have been written on Windows.
fn beside(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.replace('\\', "/"))
}
