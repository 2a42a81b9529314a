//! The flows of a pack of cells, from volumes alone.

use std::array;

use spelt::prelude::*;

use super::Wide;
use crate::kernels::layout::Field;
use crate::kernels::network::{Network, outline_edge};
use crate::physics::boundary::Outline;
use crate::physics::manning::{Column, RegularRoot, evaporation, outflow};
use crate::physics::number::larger;

#[portable]
pub struct System {
    pub network: Network,
    pub outline: Outline,
    /// Rain and coupling, in m/s.
    pub source: Field,
    pub evaporation: Field,
    pub root: RegularRoot,
    pub per_dry_depth: f64,
}

/// The water of a pack of cells and of their neighbours, and all else that their flows depend on.
#[portable]
#[derive(Clone, Copy)]
pub struct Vicinity {
    pub here: Column<Wide>,
    pub around: [Column<Wide>; 3],
    pub links: [Wide; 3],
    pub inverse_area: Wide,
    source: Wide,
    potential: Wide,
}

/// Their inflows by edge, and dV/dt.
#[portable]
pub struct Flows {
    pub inflows: [Wide; 3],
    pub rate: Wide,
}

#[portable]
fn column(volume: Wide, inverse_area: Wide, bed: Wide, smoothness: Wide) -> Column<Wide> {
    let depth = larger(volume, Wide::ZERO) * inverse_area;
    Column { head: bed + depth, depth, smoothness }
}

#[portable]
impl System {
    /// A GPU's roots and divisions branch, and it moves no load across them. So all come first.
    pub fn vicinity(&self, volume: &View<f64>, pack: Pack) -> Vicinity {
        let network = &self.network;
        let links: [_; 3] = array::from_fn(|edge| network.coefficients.load_lanes((edge, pack)));
        let (source, potential) = (self.source.load(pack), self.evaporation.load(pack));
        let inverse_area = network.inverse_area.load_lanes(pack);
        let (bed, smoothness) = (network.bed.load_lanes(pack), network.smoothness.load(pack));
        let here = column(volume.load_lanes(pack), inverse_area, bed, smoothness);
        let around = network.neighbours.load_lanes(pack).map(|cells| {
            let (bed, smoothness) = (network.bed.gather(cells), network.smoothness.gather(cells));
            column(volume.gather(cells), network.inverse_area.gather(cells), bed, smoothness)
        });
        Vicinity { here, around, links, inverse_area, source, potential }
    }

    pub fn flows(&self, vicinity: Vicinity) -> Flows {
        let Vicinity { here, around, links, inverse_area, source, potential } = vicinity;
        let mut inflows: [_; 3] =
            array::from_fn(|k| -outflow(here, around[k], links[k], self.root));
        let is_outer = |edge: usize| links[edge].is_less(Wide::ZERO);
        if (is_outer(0) | is_outer(1) | is_outer(2)).is_any() {
            for edge in 0..3 {
                inflows[edge] -= self.outline_flows(links[edge], here.depth);
            }
        }
        let gain =
            (source - evaporation(potential, here.depth * self.per_dry_depth)) / inverse_area;
        let rate = inflows[0] + inflows[1] + inflows[2] + gain;
        Flows { inflows, rate }
    }

    fn outline_flows(&self, links: Wide, depth: Wide) -> Wide {
        Lanes::from_fn(|k| {
            let Some(edge) = outline_edge(links.lane(k)) else { return 0.0 };
            self.outline.outflow(self.outline.edges[edge], depth.lane(k), self.root).value
        })
    }
}
