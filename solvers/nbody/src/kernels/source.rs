//! The predicted stars as the force kernel reads them, in either precision.

use spelt::prelude::*;

use crate::physics::{Body, Vec3};

/// A body whose pair terms are computed in `T`.
#[portable]
pub trait Source<T: Float>: Element {
    /// Whether `T` is too narrow for a whole position, or a long sum.
    const IS_SPLIT: bool;
    /// How many of them a GPU's thread has registers for, up to 4.
    const AT_ONCE: usize;

    fn body(self) -> Body<T>;
    /// What rounding to `T` left out of the position.
    fn rest(self) -> Vec3<T>;
}

#[portable]
impl Source<f64> for Body {
    const IS_SPLIT: bool = false;
    const AT_ONCE: usize = 2;

    fn body(self) -> Body {
        self
    }

    fn rest(self) -> Vec3 {
        Vec3::splat(0.0)
    }
}

/// A body in `f32`. The difference of two positions keeps 24 bits, however close they are.
#[portable]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Narrow {
    body: Body<f32>,
    rest: Vec3<f32>,
}

#[portable]
impl Narrow {
    pub fn new(Body { position, mass, velocity, acceleration }: Body) -> Self {
        let narrow = |v: Vec3| v.map(|x| x as f32);
        Self {
            body: Body {
                position: narrow(position),
                mass: mass as f32,
                velocity: narrow(velocity),
                acceleration: narrow(acceleration),
            },
            rest: narrow(position.map(|x| x - x as f32 as f64)),
        }
    }
}

#[portable]
impl Source<f32> for Narrow {
    const IS_SPLIT: bool = true;
    const AT_ONCE: usize = 4;

    fn body(self) -> Body<f32> {
        self.body
    }

    fn rest(self) -> Vec3<f32> {
        self.rest
    }
}

/// A target in each lane.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Targets<T> {
    body: Body<Lanes<T>>,
    rest: Vec3<Lanes<T>>,
}

#[portable]
fn gather<T: Float>(indices: Lanes<usize>, vector: impl Fn(usize) -> Vec3<T>) -> Vec3<Lanes<T>> {
    Vec3::new(
        indices.map(|i| vector(i).x),
        indices.map(|i| vector(i).y),
        indices.map(|i| vector(i).z),
    )
}

#[portable]
impl<T: Float> Targets<T> {
    pub fn at<S: Source<T>>(all: &View<S>, indices: Lanes<usize>) -> Self {
        Self {
            body: Body {
                position: gather(indices, |i| all[i].body().position),
                mass: Lanes::splat(T::ZERO),
                velocity: gather(indices, |i| all[i].body().velocity),
                acceleration: gather(indices, |i| all[i].body().acceleration),
            },
            rest: gather(indices, |i| all[i].rest()),
        }
    }

    /// `source` as each of them sees it.
    pub fn see<S: Source<T>>(self, source: S) -> Body<Lanes<T>> {
        let (body, splat) = (source.body(), |v: Vec3<T>| v.map(|x| Lanes::splat(x)));
        let seen = Body {
            position: splat(body.position),
            mass: Lanes::splat(body.mass),
            velocity: splat(body.velocity),
            acceleration: splat(body.acceleration),
        };
        let mut seen = seen.relative_to(self.body);
        if S::IS_SPLIT {
            seen.position += splat(source.rest()) - self.rest;
        }
        seen
    }
}
