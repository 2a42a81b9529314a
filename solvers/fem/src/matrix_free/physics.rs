//! What a user writes: the physics at one quadrature point.

use spelt::AtomicNumber;
use spelt::prelude::*;
use spelt_kernels::Vec3;

/// `f32` or `f64`.
#[portable]
pub trait Precision: Float + AtomicNumber {
    /// `1 / self` within 6 %, for a normal number.
    #[doc(hidden)]
    fn rough_recip(self) -> Self;
}

// Negating the bits negates the exponent, and is nearly right for the mantissa.
#[portable]
impl Precision for f32 {
    fn rough_recip(self) -> Self {
        f32::from_bits(0x7ef3_11c7 - self.to_bits())
    }
}

#[portable]
impl Precision for f64 {
    fn rough_recip(self) -> Self {
        f64::from_bits((0x7fde_6238 - (self.to_bits() >> 32)) << 32)
    }
}

/// The value and the gradient of one component at a point, or what multiplies those of the test
/// function there. Each lane belongs to another cell. In 2D the gradient has no z.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Jet<T> {
    /// The value.
    pub value: Lanes<T>,
    /// The gradient.
    pub gradient: Vec3<Lanes<T>>,
}

#[portable]
impl<T: Precision> Jet<T> {
    /// With a gradient of zero.
    pub fn of_value(value: Lanes<T>) -> Self {
        Self { value, gradient: Vec3::splat(Lanes::splat(T::ZERO)) }
    }

    /// With a value of zero.
    pub fn of_gradient(gradient: Vec3<Lanes<T>>) -> Self {
        Self { value: Lanes::splat(T::ZERO), gradient }
    }
}

/// Which parts of a [`Jet`] matter. The cell loop skips the work for the others.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    /// Whether the value does.
    pub values: bool,
    /// Whether the gradient does.
    pub gradients: bool,
}

impl Parts {
    /// Neither.
    pub const NONE: Self = Self { values: false, gradients: false };
    /// The value alone.
    pub const VALUES: Self = Self { values: true, gradients: false };
    /// The gradient alone.
    pub const GRADIENTS: Self = Self { values: false, gradients: true };
    /// Both.
    pub const BOTH: Self = Self { values: true, gradients: true };
}

/// A weak form for a field of `C` components: the integral of `value · v + gradient · ∇v`, summed
/// over the components of the test function `v`, where [`at`](Self::at) gives those factors.
///
/// It need not be linear. Diagonals, matrices and multigrid are for those that are.
#[portable]
pub trait Physics<T: Precision, const C: usize = 1>: Portable {
    /// The factors of the test function at a point where the field is `u`.
    fn at(&self, point: &Point<T>, u: [Jet<T>; C]) -> [Jet<T>; C];

    /// The parts of `u` that it reads. The others are zero.
    fn reads(&self) -> Parts {
        Parts::BOTH
    }

    /// The parts of its result that are integrated.
    fn tests(&self) -> Parts {
        self.reads()
    }
}

/// One quadrature point in each of [`lane_width()`] cells.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Point<T> {
    /// Where it is.
    pub position: Vec3<Lanes<T>>,
    /// Which group of cells it is in, and its number among the points of all groups.
    pub(super) pack: usize,
    pub(super) number: u32,
}

#[portable]
impl<T: Precision> Point<T> {
    /// The number of each lane's cell. Spare lanes of the last group count on past the mesh's end.
    pub fn cells(&self) -> Lanes<usize> {
        Lanes::from_fn(|lane| self.pack * lane_width() + lane)
    }
}

/// A number at each quadrature point: a coefficient, another field, or a material's state. It suits
/// any [`MatrixFree`](super::MatrixFree) with the same space, mesh and quadrature.
#[portable]
#[derive(Debug)]
pub struct PointData<T> {
    pub(super) values: View<T>,
    /// Clamping a point's number to this spares a device a check.
    last: usize,
}

#[portable]
impl<T: Precision> PointData<T> {
    /// In portable code, the number at a point.
    pub fn get(&self, point: &Point<T>) -> Lanes<T> {
        load(&self.values, (point.number as usize).min(self.last))
    }
}

impl<T> PointData<T> {
    pub(super) fn new(values: View<T>) -> Self {
        Self { last: (values.len() / values.space().limits().lane_width).saturating_sub(1), values }
    }

    /// All the numbers, in an order that depends on the space. Spare lanes repeat the last cell.
    pub fn values(&self) -> &View<T> {
        &self.values
    }

    /// The same, to change in a kernel of your own.
    pub fn values_mut(&mut self) -> &mut View<T> {
        &mut self.values
    }
}

/// One component of a field, with its gradient, at each quadrature point.
#[portable]
#[derive(Debug)]
pub struct PointField<T> {
    /// The value.
    pub value: PointData<T>,
    /// The components of the gradient.
    pub gradient: [PointData<T>; 3],
}

#[portable]
impl<T: Precision> PointField<T> {
    /// In portable code, the field at a point.
    pub fn get(&self, point: &Point<T>) -> Jet<T> {
        let [x, y, z] = &self.gradient;
        Jet {
            value: self.value.get(point),
            gradient: Vec3::new(x.get(point), y.get(point), z.get(point)),
        }
    }
}

/// A function that [`MatrixFree::tabulate`](super::MatrixFree::tabulate) stores.
#[portable]
pub trait PointFunction<T: Precision>: Portable {
    /// Its value at a point.
    fn at(&self, point: &Point<T>) -> Lanes<T>;
}

/// Entry `number` of a table that holds [`lane_width()`] numbers for each.
#[portable]
pub(super) fn load<T: Precision>(table: &View<T>, number: usize) -> Lanes<T> {
    let first = number * lane_width();
    table.load_lanes(Pack::new(first, first + lane_width()))
}
