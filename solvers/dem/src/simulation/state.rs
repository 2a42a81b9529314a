//! All that a simulation is, on the host.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use spelt_kernels::spatial::Bounds;

use crate::geometry::{Forms, V3};
use crate::kernels::Rest;
use crate::model::{Grain, Model};
use crate::{Error, Result};

/// The most grains that a simulation may ever be given.
pub const MAX_GRAINS: usize = 1 << 28;

/// What a simulation has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The steps taken.
    pub steps: u64,
    /// The impulse engine's sweeps, in all steps.
    pub sweeps: u64,
    /// How often the lists of neighbours were built.
    pub builds: u64,
    /// The grains that have left the domain.
    pub removed: usize,
    /// Their mass.
    pub removed_mass: f64,
    /// The most radii that a grain was seen to cross in a step. Above 0.5, the step is too long.
    pub pace: f64,
    /// The share of their size that the grains have grown to.
    pub scale: f64,
    /// The wall time in steps, with the building of lists and without the recording of graphs.
    pub seconds: f64,
}

/// The history of one contact: its key, its two vectors, and whether it was a collision.
pub type SavedContact = ([u32; 3], [[f64; 3]; 2], bool);

/// From this a simulation goes on exactly as the one that it was taken from, on any back end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub(crate) model: Model,
    pub(crate) progress: Progress,
    /// Every grain that was ever added, by serial number.
    pub(crate) catalogue: Vec<Grain>,
    /// Those that are left, in the order of the space's memory, with how many contacts each has.
    pub(crate) present: Vec<(u32, Rest, u32)>,
    pub(crate) contacts: Vec<SavedContact>,
    /// The force and torque on each grain, by serial number, if any were set.
    pub(crate) loads: Option<Vec<[[f64; 3]; 2]>>,
}

impl State {
    pub(super) fn empty(model: Model) -> Self {
        let scale = model.settings.growth.map_or(1.0, |growth| growth.start);
        let (catalogue, present, contacts) = Default::default();
        Self {
            model,
            progress: Progress { scale, ..Progress::default() },
            catalogue,
            present,
            contacts,
            loads: None,
        }
    }

    pub(super) fn add(&mut self, grains: &[Grain]) -> Result<()> {
        let (before, after) = (self.catalogue.len(), self.catalogue.len() + grains.len());
        if after > MAX_GRAINS {
            return Err(Error::invalid(
                "grains",
                format!("are {after}, above the limit of {MAX_GRAINS}"),
            ));
        }
        self.present
            .extend((before as u32..after as u32).map(|serial| (serial, Rest::default(), 0)));
        self.catalogue.extend(grains);
        self.loads.iter_mut().for_each(|loads| loads.resize(after, Default::default()));
        Ok(())
    }

    pub(super) fn grains(&self) -> impl Iterator<Item = &Grain> + Clone {
        self.present.iter().map(|&(serial, ..)| &self.catalogue[serial as usize])
    }

    /// The least and the greatest radius there has been.
    pub(super) fn radii(&self) -> [f64; 2] {
        let radii = self.catalogue.iter().map(|grain| grain.radius);
        [radii.clone().reduce(f64::min), radii.reduce(f64::max)].map(|radius| radius.unwrap_or(1.0))
    }

    pub(super) fn check(&self, forms: &Forms) -> Result<()> {
        let mut ids = HashSet::with_capacity(self.catalogue.len());
        for grain in &self.catalogue {
            grain.check(&self.model)?;
            let refuse = |key, cause| {
                Err(Error::Grain { id: grain.id, cause: Error::invalid(key, cause).into() })
            };
            if !ids.insert(grain.id) {
                return refuse("id", "is that of another grain too".to_owned());
            }
            let mass = forms.mass(grain, &self.model);
            if self.model.settings.precision == crate::Precision::Single
                && !(1e-24..1e18).contains(&mass)
            {
                return refuse(
                    "mass",
                    format!(
                        "is {mass:e}, beyond single precision; use other units, or `precision = \"double\"`"
                    ),
                );
            }
        }
        let (lengths, [_, largest]) =
            (self.model.settings.period().lengths.to_array(), self.radii());
        if !self.catalogue.is_empty()
            && lengths.iter().any(|&length| length > 0.0 && length < 5.0 * largest)
        {
            return Err(Error::invalid(
                "domain",
                format!("must be at least 5 radii, or {:e}, along a periodic axis", 5.0 * largest),
            ));
        }

        // Else every grain would list every other, as when radii are in mm and positions in m.
        let scale = self.progress.scale;
        let around = |grain: &Grain| Bounds::around(V3::from(grain.position), grain.radius * scale);
        let room = self.grains().map(around).fold(Bounds::EMPTY, Bounds::join).size();
        let filling = self.grains().map(|grain| forms.volume(grain)).sum::<f64>() * scale.powi(3)
            / (room.x * room.y * room.z);
        if filling > 20.0 {
            return Err(Error::invalid(
                "radius",
                format!(
                    "makes the grains fill their space {filling:.0} times over; check its units"
                ),
            ));
        }
        Ok(())
    }
}
