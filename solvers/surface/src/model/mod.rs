//! Everything that a simulation is asked to do, on the host and in SI units.

mod hills;
mod options;
mod rain;
mod series;

pub use self::hills::hills;
pub use self::options::{Options, Scheme};
pub(crate) use self::rain::RainMap;
pub use self::rain::{Gauge, Interpolation, MAX_GAUGES};
pub use self::series::Series;
use crate::physics::exchange::Orifice;
use crate::physics::soil::Soil;
use crate::{Error, Mesh, Result};

/// A rate of one millimetre an hour, in m/s.
pub const MM_PER_HOUR: f64 = 1e-3 / 3600.0;

/// A mesh with its water, weather and boundaries. Times are seconds from the start.
#[derive(Clone, Debug)]
pub struct Model {
    /// The ground.
    pub mesh: Mesh,
    /// The depth of each cell at the start.
    pub initial_depth: Vec<f64>,
    /// The edges of the outline that are not walls.
    pub openings: Vec<Opening>,
    /// The rain.
    pub gauges: Vec<Gauge>,
    /// How a cell's rain follows from the gauges'.
    pub interpolation: Interpolation,
    /// The potential evaporation in m/s; each value holds until the next.
    pub evaporation: Series,
    /// Whether water also evaporates while a gauge shows rain.
    pub evaporates_in_rain: bool,
    /// The ground of each cell; empty if nothing infiltrates.
    pub soils: Vec<Soil>,
    /// Where pipes meet the surface. They carry nothing until their heads are given.
    pub inlets: Vec<Inlet>,
    /// Whether the inlets drain into pipes that are always empty.
    pub has_free_drains: bool,
    /// The scheme and its constants.
    pub options: Options,
    /// The length of a run.
    pub duration: f64,
    /// The time between the outputs of a run.
    pub report_step: f64,
    /// The date and time of the start, as `2026-01-31 18:00:00`.
    pub start: Option<String>,
}

/// The condition on an edge of the outline.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Boundary {
    /// Nothing crosses.
    Wall,
    /// Water leaves as it would run down this slope.
    NormalFlow(f64),
    /// The level outside, by time.
    Stage(Series),
    /// The flow in m²/s, outward positive, by time.
    Flow(Series),
    /// That flow by the level inside, which is an elevation and not a depth.
    Rating(Series),
}

/// An edge of the outline, and its condition.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Opening {
    /// Three times the cell, plus the edge.
    pub slot: usize,
    /// The condition.
    pub boundary: Boundary,
    /// The name of the hydrograph that its flow is added to.
    pub group: Option<String>,
}

/// Where an [`Inlet`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// In one cell.
    Cell(usize),
    /// At a vertex, whose cells share the flow.
    Vertex(usize),
}

/// A node of a pipe network that is open to the surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Inlet {
    /// The node's name.
    pub node: String,
    /// Where it lies.
    pub site: Site,
    /// Its opening.
    pub orifice: Orifice,
}

impl Model {
    /// A dry, sealed basin with walls all round, for an hour with no rain.
    pub fn new(mesh: Mesh) -> Self {
        Self {
            initial_depth: vec![0.0; mesh.cell_count()],
            mesh,
            openings: Vec::new(),
            gauges: Vec::new(),
            interpolation: Interpolation::NaturalNeighbour,
            evaporation: Series::constant(0.0),
            evaporates_in_rain: true,
            soils: Vec::new(),
            inlets: Vec::new(),
            has_free_drains: false,
            options: Options::default(),
            duration: 3600.0,
            report_step: 900.0,
            start: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let cells = self.mesh.cell_count();
        self.options.check()?;
        Error::require_each("the initial depth", &self.initial_depth, cells, 0.0)?;
        self.openings.iter().try_for_each(|opening| opening.check(&self.mesh))?;
        let count = self.gauges.len();
        Error::require(count <= MAX_GAUGES, "the number of gauges", count as f64, "at most 1000")?;
        for rates in self.gauges.iter().map(|gauge| &gauge.rates).chain([&self.evaporation]) {
            rates.check_rates()?;
        }
        let count = self.soils.len();
        let expected = "0, or the number of cells";
        Error::require([0, cells].contains(&count), "the number of soils", count as f64, expected)?;
        self.soils.iter().try_for_each(Soil::check).map_err(Error::Invalid)?;
        self.inlets.iter().try_for_each(|inlet| inlet.check(&self.mesh))
    }
}

impl Opening {
    pub(crate) fn check(&self, mesh: &Mesh) -> Result<()> {
        let (cell, edge, count) = (self.slot / 3, self.slot % 3, mesh.cell_count());
        if cell >= count {
            let cause = format!("does not exist: there are {count}, numbered from 0");
            return Err(Error::Triangle { cell, cause });
        }
        if let Some(other) = mesh.twin(self.slot).map(|twin| twin / 3) {
            let cause = format!(
                "shares its edge {edge} with triangle {other}, so that edge cannot be a boundary"
            );
            return Err(Error::Triangle { cell, cause });
        }
        match &self.boundary {
            Boundary::Wall => Ok(()),
            &Boundary::NormalFlow(slope) => {
                Error::require((0.0..=1e3).contains(&slope), "the slope", slope, "from 0 to 1000")
            }
            Boundary::Stage(series) | Boundary::Flow(series) | Boundary::Rating(series) => {
                series.check()
            }
        }
    }
}

impl Inlet {
    pub(crate) fn check(&self, mesh: &Mesh) -> Result<()> {
        let (name, index, count) = match self.site {
            Site::Cell(cell) => ("the inlet's triangle", cell, mesh.cell_count()),
            Site::Vertex(vertex) => ("the inlet's vertex", vertex, mesh.vertices().len()),
        };
        Error::require(index < count, name, index as f64, &format!("below {count}"))?;
        let Orifice { coefficient, area, invert, rim } = self.orifice;
        let sizes = [coefficient, area, rim - invert];
        Error::require_each("the inlet's coefficient, area and depth", &sizes, 3, 0.0)
    }
}
