//! Signed distances to solids, which are short programs for a stack machine.

use spelt::portable;
use spelt_kernels::{Vec2, Vec3};

use super::{Rotation, V3};

/// The stack is this deep, so that it stays in registers.
pub const STACK: usize = 4;

pub const SPHERE: u32 = 0;
pub const BOX: u32 = 1;
pub const HALF_SPACE: u32 = 2;
pub const RING: u32 = 3;
pub const ENDLESS_CONE: u32 = 4;
pub const GRID: u32 = 5;
pub const NEARER: u32 = 6;
pub const FARTHER: u32 = 7;

/// A primitive in its own frame, which pushes its distance; or a choice between the top two.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub kind: u32,
    pub origin: V3,
    pub rotation: Rotation,
    /// -1 turns a primitive inside out.
    pub sign: f64,
    /// | kind | sizes |
    /// |---|---|
    /// | `SPHERE` | radius |
    /// | `BOX` | half of each edge |
    /// | `HALF_SPACE` | the normal |
    /// | `RING` | half the height; inner and outer radius at the bottom, and at the top |
    /// | `ENDLESS_CONE` | radius at y = 0, and its slope |
    /// | `GRID` | the nodes along each axis, the spacing, and the index of the first value |
    pub sizes: [f64; 5],
}

/// How far a point lies outside a surface, and the direction in which that grows.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    pub value: f64,
    pub normal: V3,
}

/// The length and direction of `offset`; any direction will do if it has none.
#[portable]
pub fn along(offset: V3) -> Distance {
    let value = offset.norm();
    Distance {
        value,
        normal: if value > 0.0 { offset * value.recip() } else { V3::new(0.0, 0.0, 1.0) },
    }
}

/// `kinds` has a bit for each kind of instruction that may occur. As a constant, it spares a kernel
/// the registers of the others.
#[portable]
pub fn distance(
    kinds: u32,
    [start, end]: [u32; 2],
    point: V3,
    instruction: impl Fn(usize) -> Instruction,
    sample: impl Fn(usize) -> f64,
) -> Distance {
    let mut stack = [Distance { value: 0.0, normal: V3::ZERO }; STACK];
    let may_be = |kind: u32| kinds >> kind & 1 != 0;
    for at in start..end {
        let Instruction { kind, origin, rotation, sign, sizes } = instruction(at as usize);
        let [top, second, third, fourth] = stack;
        if kinds >> NEARER != 0 && kind >= NEARER {
            let is_top = (top.value < second.value) == (kind == NEARER);
            stack = [if is_top { top } else { second }, third, fourth, fourth];
            continue;
        }
        let (local, extent) =
            (rotation.inverse().apply(point - origin), V3::new(sizes[0], sizes[1], sizes[2]));
        let found = match kind {
            SPHERE if may_be(SPHERE) => {
                let centre = along(local);
                Distance { value: centre.value - sizes[0], normal: centre.normal }
            }
            BOX if may_be(BOX) => to_box(local, extent),
            GRID if may_be(GRID) => to_grid(local * sizes[3].recip(), extent, sizes[3], |k| {
                sample(sizes[4] as usize + k)
            }),
            RING | ENDLESS_CONE if may_be(RING) || may_be(ENDLESS_CONE) => {
                to_revolved(local, may_be(RING) && kind == RING, sizes)
            }
            _ => Distance { value: local.dot(extent), normal: extent },
        };
        let pushed =
            Distance { value: sign * found.value, normal: rotation.apply(found.normal) * sign };
        stack = [pushed, top, second, third];
    }
    stack[0]
}

#[portable]
fn to_box(point: V3, half: V3) -> Distance {
    let beyond = point.abs() - half;
    let most = beyond.max_component();
    let found = if most > 0.0 {
        along(beyond.max(V3::ZERO))
    } else {
        let axis = if beyond.z == most { 2 } else { usize::from(beyond.y == most) };
        Distance { value: most, normal: V3::from_fn(|k| if k == axis { 1.0 } else { 0.0 }) }
    };
    Distance { value: found.value, normal: found.normal.zip_map(point, |part, x| part.copysign(x)) }
}

#[portable]
fn to_revolved(point: V3, is_ring: bool, sizes: [f64; 5]) -> Distance {
    let radius = (point.x * point.x + point.z * point.z).sqrt();
    let outward =
        if radius > 0.0 { V3::new(point.x, 0.0, point.z) / radius } else { V3::new(1.0, 0.0, 0.0) };
    let (value, normal) = if is_ring {
        let [half, a, b, c, d] = sizes;
        let corners =
            [Vec2::new(a, -half), Vec2::new(b, -half), Vec2::new(d, half), Vec2::new(c, half)];
        to_quadrilateral(Vec2::new(radius, point.y), corners)
    } else {
        let normal = Vec2::new(1.0, -sizes[1]).normalized();
        (Vec2::new(radius - sizes[0], point.y).dot(normal), normal)
    };
    Distance { value, normal: outward * normal.x + V3::new(0.0, normal.y, 0.0) }
}

/// The corners go anticlockwise round a convex figure.
#[portable]
fn to_quadrilateral(point: Vec2<f64>, corners: [Vec2<f64>; 4]) -> (f64, Vec2<f64>) {
    let (mut height, mut normal) = (f64::MIN, Vec2::new(1.0, 0.0));
    let (mut nearest, mut is_corner) = (Vec2::splat(1e150), false);
    for k in 0..4 {
        let (edge, offset) = (corners[(k + 1) % 4] - corners[k], point - corners[k]);
        let length = edge.norm();
        if length > 0.0 {
            let tangent = edge * length.recip();
            if offset.cross(tangent) > height {
                height = offset.cross(tangent);
                normal = Vec2::new(tangent.y, -tangent.x);
            }
            let foot = offset.dot(tangent);
            let away = offset - tangent * foot.clamp(0.0, length);
            if away.norm_squared() < nearest.norm_squared() {
                nearest = away;
                is_corner = foot < 0.0 || foot > length;
            }
        }
    }
    let gap = nearest.norm();
    if height > 0.0 && is_corner && gap > 0.0 { (gap, nearest / gap) } else { (height, normal) }
}

/// Trilinear. Beyond the lattice, the distance to it is added.
#[portable]
fn to_grid(point: V3, nodes: V3, spacing: f64, sample: impl Fn(usize) -> f64) -> Distance {
    let inside = point.max(V3::ZERO).min(nodes - V3::splat(1.0));
    let corner = inside.map(|x| x.floor()).min(nodes - V3::splat(2.0));
    let (share, cell, count) =
        (inside - corner, corner.map(|x| x as usize), nodes.map(|x| x as usize));
    let (mut value, mut slope) = (0.0, V3::ZERO);
    for k in 0..8usize {
        let step = Vec3::new(k / 4, k / 2 % 2, k % 2);
        let node = cell + step;
        let own = sample((node.x * count.y + node.y) * count.z + node.z);
        let weight = step.zip_map(share, |step, share| if step == 1 { share } else { 1.0 - share });
        let others = V3::new(weight.y * weight.z, weight.x * weight.z, weight.x * weight.y);
        value += own * weight.x * others.x;
        slope += step
            .zip_map(others, |step, weight| if step == 1 { own * weight } else { -own * weight });
    }
    Distance { value: value + (point - inside).norm() * spacing, normal: along(slope).normal }
}
