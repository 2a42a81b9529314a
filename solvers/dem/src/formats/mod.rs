//! The files that grains, walls and results are kept in.

mod bed;
mod dump;
mod grains;
mod stl;

pub use self::bed::{write_bed, write_points};
pub use self::dump::write_dump;
pub use self::grains::{Columns, read_grains};
pub use self::stl::{read_stl, write_shape};
use spelt_kernels::spatial::Bounds;

use crate::{Grain, Model};

/// The domain, or else the box around the grains.
fn frame(model: &Model, grains: &[Grain]) -> Bounds {
    if let Some(domain) = model.settings.domain {
        return Bounds { lower: domain.lower.into(), upper: domain.upper.into() };
    }
    let boxes = grains.iter().map(|grain| Bounds::around(grain.position.into(), grain.radius));
    boxes.reduce(Bounds::join).unwrap_or(Bounds::around([0.0; 3].into(), 1.0))
}
