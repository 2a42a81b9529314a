//! All that acts on a star besides the softened pulls of the others.

use spelt::prelude::*;

use super::hermite::Path;
use super::relativity::Binary;
use super::{Field, Jet, Tide, Vec3};

/// The forces that the parameters ask for. A device compiles only those that are there.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Outside {
    pub tide: Option<Tide>,
    pub binary: Option<Binary>,
}

#[portable]
impl Outside {
    pub fn is_empty(&self) -> bool {
        self.tide.is_none() && self.binary.is_none()
    }

    /// Their sum with `field` on star `index`, which is on `path`. `path_of` gives another star's.
    pub fn acceleration(
        &self,
        field: &Option<impl Field>,
        time: f64,
        (index, path): (usize, Path),
        path_of: impl Fn(usize) -> Path,
    ) -> Jet<Vec3> {
        let (time, mut total) = (Jet::time(time), Jet::from_components([Jet::constant(0.0); 3]));
        if let Some(field) = field {
            total = total + field.acceleration(time, path.position, path.velocity);
        }
        if let Some(tide) = &self.tide {
            total = total + tide.acceleration(time, path.position, path.velocity);
        }
        if let Some(binary) = &self.binary {
            let [first, second] = binary.members;
            if index == first || index == second {
                total = total + binary.correction(path, path_of(first + second - index));
            }
        }
        total
    }
}
