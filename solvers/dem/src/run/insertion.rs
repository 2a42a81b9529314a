//! Inserting grains where they overlap nothing.

use serde::{Deserialize, Serialize};
use spelt_kernels::Vec4;
use spelt_kernels::random::{Normal, Random, Stream};
use spelt_kernels::spatial::Bounds;

use super::occupied::Occupied;
use crate::error::{not_negative, positive, require};
use crate::geometry::{Forms, Region, Rotation, V3};
use crate::{Error, Grain, MAX_GRAINS, Model, Result, Solid};

/// The places tried for one grain before the region counts as full.
const ATTEMPTS: usize = 2000;
/// The same for the nodes of a lattice, of which whole layers may lie outside the region.
const NODES_PASSED: usize = 1 << 24;
/// A lattice's spacing, in radii of its largest grain.
const SPACING: f64 = 2.1;

/// How much one batch holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Amount {
    /// So many grains.
    Count(u64),
    /// As near to this mass as whole grains come.
    Mass(f64),
}

/// How a batch fills its region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrangement {
    /// Anywhere, which fills up to about 30 % of it.
    #[default]
    Random,
    /// A little off the nodes of a cubic lattice, from the lowest z up, which fills up to 45 %.
    Lattice,
}

/// Batches of new grains. They avoid other grains, but not walls, so keep the region clear of those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Insertion {
    /// Each lies wholly within this, but for the faces of a periodic domain.
    pub region: Solid,
    /// Their velocity, material and so on.
    pub template: Grain,
    /// Each radius, with its share of the mass.
    pub sizes: Vec<[f64; 2]>,
    /// That of each batch.
    pub amount: Amount,
    /// Where they go.
    pub arrangement: Arrangement,
    /// Whether their orientations are random.
    pub turns_at_random: bool,
    /// The time of the first batch.
    pub from: f64,
    /// The time between batches, if there are several.
    pub every: Option<f64>,
    /// No batch comes at or after this time.
    pub until: Option<f64>,
}

fn uniform(stream: &mut Stream) -> f64 {
    (stream.bits()[0] >> 11) as f64 / (1u64 << 53) as f64
}

impl Insertion {
    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        self.template.check(model)?;
        if Region::new(&self.region)?.bounds.is_none() {
            return Err(Error::invalid("region", "has no bounds"));
        }
        if self.sizes.is_empty() {
            return Err(Error::invalid(
                "sizes",
                "is empty, but must list [radius, share of the mass]",
            ));
        }
        self.sizes.as_flattened().iter().try_for_each(|&number| positive("sizes", number))?;
        if let Amount::Count(count) = self.amount {
            require(
                count <= MAX_GRAINS as u64,
                "count",
                count as f64,
                &format!("at most {MAX_GRAINS}"),
            )?;
        }
        not_negative("from", self.from)?;
        self.every.map_or(Ok(()), |every| positive("every", every))?;
        self.until
            .map_or(Ok(()), |until| require(until > self.from, "until", until, "after `from`"))
    }

    /// The first step from `step` on at which a batch is due.
    pub(super) fn next_due(&self, step: u64, dt: f64) -> Option<u64> {
        let steps = |time: f64| (time / dt).round() as u64;
        let every = self.every.map_or(0.0, |every| every.max(dt));
        // Each batch's time is rounded by itself, so that the errors do not add up.
        let passed = (((step as f64 - 1.0) * dt - self.from) / every.max(dt)).floor().max(0.0);
        let mut due = (0..4).map(|k| steps(self.from + (passed + f64::from(k)) * every));
        due.find(|&due| due >= step).filter(|&due| due < self.until.map_or(u64::MAX, steps))
    }

    /// The radius and the number of each size in the batch at `step`, the largest first. Fractions
    /// of a grain carry over from batch to batch.
    fn counts(&self, model: &Model, forms: &Forms, step: u64) -> Vec<(f64, u64)> {
        let mut sizes = self.sizes.clone();
        sizes.sort_by(|a, b| b[0].total_cmp(&a[0]));
        let number = |&[radius, share]: &[f64; 2]| {
            share / forms.mass(&Grain { radius, ..self.template }, model)
        };
        let scale = match self.amount {
            Amount::Count(count) => count as f64 / sizes.iter().map(number).sum::<f64>(),
            Amount::Mass(mass) => mass / sizes.iter().map(|size| size[1]).sum::<f64>(),
        };
        let dt = model.settings.dt;
        let earlier = self
            .every
            .map_or(0.0, |every| ((step as f64 * dt - self.from) / every.max(dt)).round());
        let mut so_far = 0f64;
        let count = |size: &[f64; 2]| {
            let (own, before) = (scale * number(size), so_far.round());
            so_far += own;
            let count = match self.every {
                Some(_) => ((earlier + 1.0) * own).round() - (earlier * own).round(),
                None => so_far.round() - before,
            };
            (size[0], count as u64)
        };
        sizes.iter().map(count).collect()
    }

    /// A batch that avoids `present`, with no ids yet, and how many more found no room. Grains are
    /// `scale` of their size for now.
    pub(super) fn batch(
        &self,
        (model, forms): (&Model, &Forms),
        present: &[Grain],
        scale: f64,
        (step, random): (u64, Random),
    ) -> Result<(Vec<Grain>, u64)> {
        let (region, counts, period) =
            (Region::new(&self.region)?, self.counts(model, forms, step), model.settings.period());
        let (bounds, largest) = (region.bounds.unwrap_or(Bounds::EMPTY), counts[0].0 * scale);
        let (wanted, size) =
            (counts.iter().fold(0u64, |all, size| all.saturating_add(size.1)), bounds.size());
        let volume: f64 =
            counts.iter().map(|&(radius, count)| count as f64 * (radius * scale).powi(3)).sum();
        if wanted > MAX_GRAINS as u64 || 4.0 * volume > size.x * size.y * size.z {
            return Err(Error::invalid("region", format!("is far too small for {wanted} grains")));
        }
        if let Some((radius, _)) =
            counts.iter().find(|size| size.1 == 0 && self.every.is_none() && step == 0)
        {
            return Err(Error::invalid(
                "region",
                format!("gets no grain of radius {radius}; raise `count` or `total_mass`"),
            ));
        }
        let biggest = present.iter().map(|grain| grain.radius).fold(largest, f64::max);
        let side = (4.0 * counts[counts.len() - 1].0 * scale).max(0.25 * biggest);
        let wide = Bounds {
            lower: bounds.lower - V3::splat(largest),
            upper: bounds.upper + V3::splat(largest),
        };
        let mut occupied = Occupied::new(wide, side, period);
        present.iter().for_each(|grain| occupied.add(grain.position.into(), grain.radius));

        let mut stream = random.stream(0);
        let mut radii: Vec<_> =
            counts.iter().flat_map(|&(radius, count)| (0..count).map(move |_| radius)).collect();
        let is_lattice = self.arrangement == Arrangement::Lattice;
        if is_lattice {
            (1..radii.len())
                .for_each(|k| radii.swap(k, (uniform(&mut stream) * (k + 1) as f64) as usize));
        }
        let [nx, ny, nz] =
            size.map(|size| (size / (SPACING * largest)).min(1e6) as usize).to_array();
        let corner = bounds.centre()
            - V3::new(nx as f64, ny as f64, size.z / (SPACING * largest))
                * (0.5 * SPACING * largest);
        let mut nodes =
            (0..nx * ny * nz).map(|k| [k % nx, k / nx % ny, k / nx / ny].map(|k| k as f64 + 0.5));
        // Along a periodic axis that the region spans, its faces are no limit.
        let is_spanned = size
            .zip_map(period.lengths, |size, length| length > 0.0 && size >= length * (1.0 - 1e-9));

        let mut grains = Vec::new();
        for radius in radii {
            let reach = radius * scale;
            let mut propose = || {
                let scatter = V3::from_fn(|_| uniform(&mut stream) - 0.5);
                if !is_lattice {
                    return Some(
                        bounds.centre() + scatter.zip_map(size, |share, size| share * size),
                    );
                }
                Some(
                    corner
                        + V3::from(nodes.next()?) * (SPACING * largest)
                        + scatter * (SPACING * largest - 2.0 * reach),
                )
            };
            let fits = |&point: &V3| {
                let inner = V3::from_fn(|axis| {
                    if is_spanned.to_array()[axis] { bounds.centre() } else { point }.to_array()
                        [axis]
                });
                region.distance(inner) <= -reach
                    && region.distance(point) <= 0.0
                    && occupied.is_free(point, reach)
            };
            let attempts = if is_lattice { NODES_PASSED } else { ATTEMPTS };
            let Some(point) = std::iter::from_fn(&mut propose).take(attempts).find(fits) else {
                break;
            };
            occupied.add(point, reach);
            let mut grain = Grain { position: point.into(), radius, ..self.template };
            if self.turns_at_random {
                let normal = Vec4::from_fn(|_| stream.sample(Normal { mean: 0.0, deviation: 1.0 }));
                grain.orientation = Rotation::normalized(normal).to_array();
            }
            grains.push(grain);
        }
        let missed = wanted - grains.len() as u64;
        Ok((grains, missed))
    }
}
