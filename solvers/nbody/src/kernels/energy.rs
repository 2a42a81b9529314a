//! The total energy, with and without softening.

use spelt::Result;
use spelt::prelude::*;

use crate::diagnostics::Energy;
use crate::physics::Vec3;
use crate::physics::hermite::Star;

/// The energy of `stars`, which are at one time, with `eps2` for ε², less the work of outside forces.
pub fn total_energy(space: &ExecSpace, stars: &View<Star>, eps2: f64) -> Result<Energy> {
    let mut depths = View::<f64, 2>::zeros(space, "potentials", [2, stars.len()])?;
    parallel_for!(space, "potential", Simd(0..stars.len()), |pack| {
        let (softened, unsoftened) = depth_from_earlier(pack, &stars, eps2);
        depths.store_lanes((0, pack), softened);
        depths.store_lanes((1, pack), unsoftened);
    })?;
    let (softened, unsoftened) =
        parallel_reduce!(space, "energy", 0..stars.len(), (Sum, Sum), |i| {
            let Star { mass, velocity, work, .. } = stars[i];
            let own = 0.5 * velocity.norm_squared() - work;
            (mass * (own - depths[[0, i]]), mass * (own - depths[[1, i]]))
        })?;
    Ok(Energy { softened, unsoftened })
}

/// Σ m / s and Σ m / r over the stars before each of `pack`, which counts every pair once.
/// Stars at one place have no finite term in the second sum, and are left out of it.
#[portable]
fn depth_from_earlier(pack: Pack, stars: &View<Star>, eps2: f64) -> (Lanes<f64>, Lanes<f64>) {
    let indices = pack.indices();
    let position = Vec3 {
        x: indices.map(|i| stars[i].position.x),
        y: indices.map(|i| stars[i].position.y),
        z: indices.map(|i| stars[i].position.z),
    };
    let (zero, least) = (Lanes::splat(0.0), Lanes::splat(f64::MIN_POSITIVE));
    let (mut softened, mut unsoftened) = (zero, zero);
    for k in 0..(pack.start() + pack.count() - 1).min(stars.len()) {
        let Star { position: source, mass, .. } = stars[k];
        let mass = Lanes::select(Lanes::splat(k).is_less(indices), Lanes::splat(mass), zero);
        let r2 = (source.map(|x| Lanes::splat(x)) - position).norm_squared();
        softened = mass.mul_add((r2 + eps2).fast_rsqrt(), softened);
        let inverse = Lanes::select(r2.is_less(least), zero, r2.fast_rsqrt());
        unsoftened = mass.mul_add(inverse, unsoftened);
    }
    (softened, unsoftened)
}
