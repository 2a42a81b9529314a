//! Shapes that are coloured by a value.

use std::ops::Range;

/// Triangles and discs, each with a value that chooses its colour. Later shapes cover earlier ones,
/// and those with a number that is not finite are left out.
///
/// ```
/// use spelt_io::plot::{Axis, Colours, Field, Figure, Panel};
///
/// let field = Field::new("height (m)", Colours::Viridis)
///     .triangles([([[0.0, 0.0], [4.0, 0.0], [0.0, 2.0]], 0.5)])
///     .discs([([3.0, 1.5], 0.25, 2.0)]);
/// let panel = Panel::new("Plan", Axis::linear("x"), Axis::linear("y")).field(field);
/// # let folder = tempfile::tempdir().unwrap();
/// Figure::new("A slope and a ball").panel(panel).save(&folder.path().join("plan.png"))?;
/// # Ok::<(), spelt_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) label: String,
    pub(super) colours: Colours,
    limits: Option<Range<f64>>,
    pub(super) shapes: Vec<(Shape, f64)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Triangle([[f64; 2]; 3]),
    Disc { centre: [f64; 2], radius: f64 },
}

/// A scale of colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    /// From purple through green to yellow, for most fields.
    Viridis,
    /// From sand to deep blue, for water.
    Water,
    /// From blue through white to red, with white at zero unless limits are given.
    Diverging,
}

impl Field {
    /// A field with no shapes yet; `label` names its bar of colours.
    pub fn new(label: impl Into<String>, colours: Colours) -> Self {
        Self { label: label.into(), colours, limits: None, shapes: Vec::new() }
    }

    /// Spreads the colours over `limits`, not over all values. Those beyond take the end's colour.
    pub fn within(self, limits: Range<f64>) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Adds triangles, as their corners and their value.
    pub fn triangles(self, triangles: impl IntoIterator<Item = ([[f64; 2]; 3], f64)>) -> Self {
        self.with(triangles.into_iter().map(|(corners, value)| (Shape::Triangle(corners), value)))
    }

    /// Adds discs, as their centre, radius and value.
    pub fn discs(self, discs: impl IntoIterator<Item = ([f64; 2], f64, f64)>) -> Self {
        let disc = |(centre, radius, value)| (Shape::Disc { centre, radius }, value);
        self.with(discs.into_iter().map(disc))
    }

    fn with(mut self, shapes: impl Iterator<Item = (Shape, f64)>) -> Self {
        self.shapes.extend(shapes.filter(|(shape, value)| {
            value.is_finite() && shape.outline().as_flattened().iter().all(|x| x.is_finite())
        }));
        self
    }

    /// Values that the bar of colours must show.
    pub(super) fn span(&self) -> Vec<f64> {
        let values = self.shapes.iter().map(|shape| shape.1);
        match &self.limits {
            Some(limits) => vec![limits.start, limits.end],
            None if self.colours == Colours::Diverging => values.flat_map(|x| [x, -x]).collect(),
            None => values.collect(),
        }
    }
}

impl Shape {
    /// Points with the same bounding box.
    pub fn outline(self) -> [[f64; 2]; 3] {
        match self {
            Self::Triangle(corners) => corners,
            Self::Disc { centre, radius } => [-radius, 0.0, radius].map(|r| centre.map(|x| x + r)),
        }
    }

    /// How bright it is at `point`, if it covers that. Discs are shaded, to tell neighbours apart.
    pub fn brightness(self, [x, y]: [f64; 2]) -> Option<f64> {
        match self {
            Self::Triangle(corners) => {
                let sides = [0, 1, 2].map(|k| {
                    let (a, b) = (corners[k], corners[(k + 1) % 3]);
                    (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x)
                });
                let is_inside = sides.iter().all(|&s| s >= 0.0) || sides.iter().all(|&s| s <= 0.0);
                is_inside.then_some(1.0)
            }
            Self::Disc { centre, radius } => {
                let out = ((x - centre[0]).powi(2) + (y - centre[1]).powi(2)) / (radius * radius);
                (out <= 1.0).then_some(1.0 - 0.35 * out * out)
            }
        }
    }
}

impl Colours {
    /// The colour at `fraction` of the way, from 0 to 1.
    pub(super) fn at(self, fraction: f64, brightness: f64) -> [u8; 3] {
        let stops: [u32; 5] = match self {
            Self::Viridis => [0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725],
            Self::Water => [0xefe8d8, 0x9fd0e0, 0x4a9bd0, 0x1c5aa8, 0x0a1f5c],
            Self::Diverging => [0x1c4f9c, 0x7fb0d8, 0xf5f5f5, 0xee9672, 0xa51429],
        };
        let place = 4.0 * fraction.clamp(0.0, 1.0);
        let below = (place as usize).min(3);
        [16, 8, 0].map(|shift| {
            let [low, high] = [below, below + 1].map(|k| f64::from(stops[k] >> shift & 0xff));
            (brightness * (low + (high - low) * (place - below as f64))).round() as u8
        })
    }
}
