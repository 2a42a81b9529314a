//! Pictures of results, as PNG. The font is built in, so nothing is needed from the system.
//!
//! ```
//! use spelt_io::plot::{Axis, Figure, Panel};
//!
//! let residuals = (0..20).map(|k| [f64::from(k), 0.5f64.powi(k)]);
//! let panel = Panel::new("Convergence", Axis::linear("iteration"), Axis::logarithmic("residual"))
//!     .line("conjugate gradients", residuals);
//! # let folder = tempfile::tempdir().unwrap();
//! Figure::new("Poisson problem").panel(panel).save(&folder.path().join("poisson.png"))?;
//! # Ok::<(), spelt_io::Error>(())
//! ```

mod axis;
mod field;
mod render;

use std::path::Path;

use crate::{Error, Result, write_atomically};
pub use axis::Axis;
pub use field::{Colours, Field};

/// A title over a row of panels.
#[derive(Clone, Debug)]
pub struct Figure {
    title: String,
    panels: Vec<Panel>,
}

/// A square plot. Points that its axes cannot show, such as NaN, are left out.
#[derive(Clone, Debug)]
pub struct Panel {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    field: Option<Field>,
}

#[derive(Clone, Debug)]
struct Series {
    mark: Mark,
    /// The places of the points along the two axes.
    places: Vec<(f64, f64)>,
}

#[derive(Clone, Debug)]
enum Mark {
    Dots,
    Line { label: String },
}

impl Figure {
    /// A figure with no panels yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), panels: Vec::new() }
    }

    /// Adds a panel at the right.
    pub fn panel(mut self, panel: Panel) -> Self {
        self.panels.push(panel);
        self
    }

    /// Draws the figure and writes it to `path` atomically.
    pub fn save(&self, path: &Path) -> Result<()> {
        let image = render::render(self)
            .map_err(|cause| Error::file(path, format!("cannot draw the picture: {cause}")))?;
        write_atomically(path, |out| {
            let mut encoder = png::Encoder::new(out, image.width, image.height);
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&image.rgb)?;
            Ok(writer.finish()?)
        })
    }
}

impl Panel {
    /// A panel with no data yet.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new(), field: None }
    }

    /// Adds a curve in the next colour, with `label` in the legend unless it is empty.
    pub fn line(
        self,
        label: impl Into<String>,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        self.with(Mark::Line { label: label.into() }, points)
    }

    /// Adds dots in the next colour. The more they are, the smaller and fainter, so density shows.
    pub fn dots(self, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.with(Mark::Dots, points)
    }

    /// Puts `field` under the curves and dots. The axes, which must be linear, then share a scale.
    pub fn field(self, field: Field) -> Self {
        Self { field: Some(field), ..self }
    }

    fn with(mut self, mark: Mark, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let place = |[x, y]: [f64; 2]| Some((self.x.place(x)?, self.y.place(y)?));
        let places = points.into_iter().filter_map(place).collect();
        self.series.push(Series { mark, places });
        self
    }
}
