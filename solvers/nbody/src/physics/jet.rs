//! Values that carry their first two time derivatives through arithmetic.

use std::ops::{Add, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

use super::Vec3;

/// A number or a vector along a particle's path. A formula in jets gives its own derivatives
/// exactly, so a force needs no hand-written jerk.
///
/// ```
/// use spelt_nbody::physics::Jet;
///
/// let t = Jet::time(3.0);
/// assert_eq!(t * t + 1.0, Jet { value: 10.0, rate: 6.0, curve: 2.0 });
/// ```
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Jet<T = f64> {
    /// The value now.
    pub value: T,
    /// Its first derivative.
    pub rate: T,
    /// Its second derivative.
    pub curve: T,
}

#[portable]
impl Jet {
    /// A number that does not change.
    pub fn constant(value: f64) -> Self {
        Self { value, rate: 0.0, curve: 0.0 }
    }

    /// The time itself.
    pub fn time(value: f64) -> Self {
        Self { value, rate: 1.0, curve: 0.0 }
    }

    /// Any function of it, given that function's value and its first two derivatives here.
    pub fn chain(self, value: f64, slope: f64, bend: f64) -> Self {
        let curve = slope * self.curve + bend * self.rate * self.rate;
        Self { value, rate: slope * self.rate, curve }
    }

    /// `1 / self`.
    pub fn recip(self) -> Self {
        let y = 1.0 / self.value;
        self.chain(y, -y * y, 2.0 * y * y * y)
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        let y = self.value.sqrt();
        self.chain(y, 0.5 / y, -0.25 / (y * self.value))
    }

    /// A positive jet to this power.
    pub fn powf(self, power: f64) -> Self {
        let y = self.value.powf(power);
        let slope = power * y / self.value;
        self.chain(y, slope, (power - 1.0) * slope / self.value)
    }

    /// e to this power.
    pub fn exp(self) -> Self {
        let y = self.value.exp();
        self.chain(y, y, y)
    }

    /// The natural logarithm.
    pub fn ln(self) -> Self {
        let slope = 1.0 / self.value;
        self.chain(self.value.ln(), slope, -slope * slope)
    }

    /// The sine and the cosine.
    pub fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = self.value.sin_cos();
        (self.chain(sin, cos, -sin), self.chain(cos, -sin, -cos))
    }
}

#[portable]
impl Jet<Vec3> {
    /// The vector with these components.
    pub fn from_components([x, y, z]: [Jet; 3]) -> Self {
        Self {
            value: Vec3::new(x.value, y.value, z.value),
            rate: Vec3::new(x.rate, y.rate, z.rate),
            curve: Vec3::new(x.curve, y.curve, z.curve),
        }
    }

    /// x, y and z.
    pub fn components(self) -> [Jet; 3] {
        let [value, rate, curve] = [self.value, self.rate, self.curve].map(|v| v.to_array());
        [0, 1, 2].map(|k: usize| Jet { value: value[k], rate: rate[k], curve: curve[k] })
    }

    /// The scalar product.
    pub fn dot(self, other: Self) -> Jet {
        let (a, b) = (self.components(), other.components());
        a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    }
}

macro_rules! operators {
    ($($ty:ty),*) => {$(
        #[portable]
        impl Add for Jet<$ty> {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                let Self { value, rate, curve } = self;
                Self { value: value + other.value, rate: rate + other.rate, curve: curve + other.curve }
            }
        }

        #[portable]
        impl Add<$ty> for Jet<$ty> {
            type Output = Self;

            fn add(self, constant: $ty) -> Self {
                Self { value: self.value + constant, ..self }
            }
        }

        #[portable]
        impl Neg for Jet<$ty> {
            type Output = Self;

            fn neg(self) -> Self {
                self * -1.0
            }
        }

        #[portable]
        impl Sub for Jet<$ty> {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                self + -other
            }
        }

        #[portable]
        impl Mul<f64> for Jet<$ty> {
            type Output = Self;

            fn mul(self, factor: f64) -> Self {
                Self { value: self.value * factor, rate: self.rate * factor, curve: self.curve * factor }
            }
        }

        #[portable]
        impl Mul<Jet<$ty>> for f64 {
            type Output = Jet<$ty>;

            fn mul(self, jet: Jet<$ty>) -> Jet<$ty> {
                jet * self
            }
        }

        #[portable]
        impl Mul<Jet> for Jet<$ty> {
            type Output = Self;

            fn mul(self, factor: Jet) -> Self {
                let Self { value, rate, curve } = self;
                Self {
                    value: value * factor.value,
                    rate: rate * factor.value + value * factor.rate,
                    curve: curve * factor.value + rate * (2.0 * factor.rate) + value * factor.curve,
                }
            }
        }

        #[portable]
        impl Div<Jet> for Jet<$ty> {
            type Output = Self;

            #[allow(clippy::suspicious_arithmetic_impl)]
            fn div(self, divisor: Jet) -> Self {
                self * divisor.recip()
            }
        }
    )*};
}

operators!(f64, Vec3);

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn derivatives_match_differences() {
        let formula = |t: Jet| {
            let (sin, cos) = (t * t).sin_cos();
            let v = Jet::from_components([sin, t.exp(), t.ln() - cos]);
            (v / t.powf(1.7)).dot(2.0 * v + Vec3::splat(1.0)).sqrt()
        };
        let (h, at) = (1e-4, |t| formula(Jet::constant(t)).value);
        let Jet { value, rate, curve } = formula(Jet::time(1.3));
        assert_relative_eq!(rate, (at(1.3 + h) - at(1.3 - h)) / (2.0 * h), max_relative = 1e-7);
        let second = (at(1.3 + h) - 2.0 * value + at(1.3 - h)) / (h * h);
        assert_relative_eq!(curve, second, max_relative = 1e-5);
    }
}
