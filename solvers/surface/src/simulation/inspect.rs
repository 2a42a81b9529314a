//! What a simulation can tell. Each call copies from the device, and changes nothing.

use rayon::prelude::*;

use super::{Engine, Simulation};
use crate::Result;
use crate::kernels::inertial::geometry::level;
use crate::kernels::layout::slots;

/// Where the water came from and went, in m³ since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Balance {
    /// On the surface at the start.
    pub initial: f64,
    /// From the sky.
    pub rain: f64,
    /// From pipe nodes, and from the coupling.
    pub spill: f64,
    /// In across the outline.
    pub boundary_inflow: f64,
    /// Into pipe nodes, and to the coupling.
    pub drained: f64,
    /// Out across the outline.
    pub boundary_outflow: f64,
    /// Into the air.
    pub evaporated: f64,
    /// Into the ground.
    pub infiltrated: f64,
    /// On the surface now.
    pub stored: f64,
}

impl Balance {
    /// The water that is not accounted for, as a share of all that there has been.
    pub fn error(&self) -> f64 {
        let supply = self.initial + self.rain + self.spill + self.boundary_inflow;
        let gone = self.drained + self.boundary_outflow + self.evaporated + self.infiltrated;
        (supply - gone - self.stored) / if supply > 0.0 { supply } else { 1.0 }
    }
}

/// A sum by halves, whose rounding does not grow with the mesh.
pub(super) fn total(values: &[f64]) -> f64 {
    if values.len() <= 64 {
        return values.iter().fold(0.0, |sum, value| sum + value);
    }
    let (first, second) = values.split_at(values.len() / 2);
    total(first) + total(second)
}

fn total_of<T>(items: &[T], part: impl Fn(&T) -> f64) -> f64 {
    total(&items.iter().map(part).collect::<Vec<_>>())
}

impl Simulation {
    /// The water balance.
    pub fn balance(&self) -> Result<Balance> {
        let passages = self.water.passages.to_vec()?;
        let lost = self.water.losses.as_ref().map_or(Ok(Vec::new()), |all| all.lost.to_vec())?;
        Ok(Balance {
            initial: self.books.initial,
            rain: self.books.rain,
            spill: self.books.spill,
            boundary_inflow: total_of(&passages, |passage| passage.inflow),
            drained: total_of(&lost, |lost| lost.drained),
            boundary_outflow: total_of(&passages, |passage| passage.outflow),
            evaporated: total_of(&lost, |lost| lost.evaporated),
            infiltrated: total_of(&lost, |lost| lost.infiltrated),
            stored: total(&self.water.volume.to_vec()?),
        })
    }

    /// The mean depth of each cell.
    pub fn depths(&self) -> Result<Vec<f64>> {
        let (volumes, mesh) =
            (self.numbering.order.restore(&self.water.volume.to_vec()?), &self.model.mesh);
        Ok(volumes
            .par_iter()
            .enumerate()
            .map(|(cell, held)| held.max(0.0) / mesh.area(cell))
            .collect())
    }

    /// The greatest depth of each cell after any step.
    pub fn max_depths(&self) -> Result<Vec<f64>> {
        let deepest = self.numbering.order.restore(&self.water.deepest.to_vec()?);
        Ok(deepest.into_iter().zip(self.depths()?).map(|(past, now)| past.max(now)).collect())
    }

    /// The level of the water in each cell; that of the ground where it is dry.
    pub fn heads(&self) -> Result<Vec<f64>> {
        let (model, is_flat) = (&self.model, matches!(self.engine, Engine::Diffusive(_)));
        let head = |(cell, depth)| match is_flat {
            true => model.mesh.bed()[cell] + depth,
            false => level(model, cell, depth),
        };
        Ok(self.depths()?.into_par_iter().enumerate().map(head).collect())
    }

    /// The flow through each slot in m³/s, outward positive.
    pub fn flows(&self) -> Result<Vec<f64>> {
        let mut flows = match &self.engine {
            Engine::Diffusive(scheme) => scheme.flows(&self.model.mesh, &self.numbering)?,
            Engine::Inertial(scheme) => scheme.flows(&self.numbering)?,
        };
        for (&slot, passage) in self.numbering.outline.iter().zip(self.water.passages.to_vec()?) {
            flows[slot] = passage.flow;
        }
        Ok(flows)
    }

    /// The outward flow through each of the model's openings in the last step, in m³/s.
    pub fn opening_flows(&self) -> Result<Vec<f64>> {
        let passages = self.water.passages.to_vec()?;
        Ok(self.model.openings.iter().map(|o| passages[self.numbering.edge(o.slot)].flow).collect())
    }

    /// The velocity in each cell; zero where it is dry.
    pub fn velocities(&self) -> Result<Vec<[f64; 2]>> {
        let (flows, mesh, dry) = (self.flows()?, &self.model.mesh, self.model.options.dry_depth);
        let velocity = |(cell, depth): (usize, f64)| {
            let scale = if depth > dry { 1.0 / (depth * mesh.area(cell)) } else { 0.0 };
            let arms = slots(cell).map(|slot| mesh.side(slot).arm.map(|arm| arm * flows[slot]));
            [0, 1].map(|k| scale * (arms[0][k] + arms[1][k] + arms[2][k]))
        };
        Ok(self.depths()?.into_par_iter().enumerate().map(velocity).collect())
    }

    /// The cell that does most to keep the step short.
    pub fn limiting_cell(&self) -> Result<usize> {
        let space = &self.numbering.space;
        let place = match &self.engine {
            Engine::Diffusive(scheme) => scheme.limiting_place(space)?,
            Engine::Inertial(scheme) => scheme.limiting_place(space, &self.water)?,
        };
        Ok(self.numbering.order.item(place.min(self.model.mesh.cell_count() - 1)))
    }
}
