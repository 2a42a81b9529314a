//! The forces of the links: contacts with walls and shapes, and those that the table has no room for.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::{Hertz, Spring};
use crate::kernels::memory::is_zero;
use crate::kernels::{Grains, Lists, Motion, World};
use crate::physics::hertz::{Contact, reduced};
use crate::physics::{narrow, widen};

impl<T: Float + Default> Hertz<T> {
    /// The points of a face share its mass, or each would damp the whole of the impact.
    pub(super) fn count_points(&mut self, space: &ExecSpace, world: &World<T>) -> Result<()> {
        let (Self { points, springs, link_count, .. }, Lists { links, starts, .. }) =
            (self, &world.lists);
        parallel_for!(space, "hertz: points", 0..links.len(), |k| {
            if k < link_count[[]] {
                let (link, mut near, mut count) = (links[k], 0, 0);
                for other in starts[link.grain as usize]..starts[link.grain as usize + 1] {
                    let is_same = links[other as usize].other == link.other;
                    near += u32::from(is_same);
                    count += u32::from(is_same && !is_zero(springs[other as usize].force));
                }
                // At first, all that are near may strike at once.
                points[k] = if count == 0 { near } else { count };
            }
        })
    }

    pub(super) fn pull_links(
        &mut self,
        space: &ExecSpace,
        world: &World<T>,
        is_back: bool,
    ) -> Result<()> {
        let has_shapes = Const::new(!self.points.is_empty());
        let Self { springs, points, link_count, clock, has_strayed: [there, _], .. } = self;
        let World {
            geometry,
            laws,
            lists: Lists { links, .. },
            grains: Grains { anchors, .. },
            ..
        } = world;
        let (motions, dt) = (if is_back { &self.spare } else { &world.grains.motions }, self.dt);
        parallel_for!(space, "hertz: links", 0..links.len(), |k| {
            if k >= link_count[[]] {
                return;
            }
            let time = clock[[]].during(is_back, there[[]]);
            let (link, scale, old) = (links[k], time.scale, springs[k]);
            let (own, mut other) = (motions[link.grain as usize], motions[link.partner()]);
            let own_body = anchors.body(link.grain as usize, widen(own.shift), scale);
            let touch = geometry.touch(
                link,
                own_body,
                anchors.body(link.partner(), widen(other.shift), scale),
                true,
            );
            let mut spring = Spring::default();
            if touch.gap < 0.0 {
                if link.is_wall() {
                    other = Motion {
                        velocity: narrow(touch.wall_velocity),
                        spin: Vec3::ZERO,
                        inverse_mass: T::ZERO,
                        ..other
                    };
                }
                let arm = narrow(touch.arms[0]);
                let sharers =
                    if *has_shapes.get() { T::from_f64(points[k] as f64) } else { T::ONE };
                let contact = Contact {
                    overlap: T::from_f64(-touch.gap),
                    normal: narrow(touch.normal),
                    velocity: (own.velocity + own.spin.cross(arm))
                        - (other.velocity + other.spin.cross(narrow(touch.arms[1]))),
                    radius: T::from_f64(touch.radius),
                    mass: reduced((own.inverse_mass + other.inverse_mass) * sharers),
                };
                let law =
                    laws.between(own.material, geometry.material_across(link, other.material));
                let response = contact.respond(law, old.stretch, dt);
                if *laws.has_rolling.get() {
                    spring.roll = contact.roll(law, response, old.roll, own.spin - other.spin, dt);
                }
                spring.stretch = response.stretch;
                spring.force = contact.normal * response.push + response.shear;
                spring.torque = arm.cross(spring.force) + spring.roll;
            }
            if !time.has_stopped() {
                springs[k] = spring;
            }
        })
    }
}
