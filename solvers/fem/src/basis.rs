//! Polynomials and quadrature on the interval from 0 to 1, and their tensor products.

use std::f64::consts::PI;

/// The highest degree of a function space.
pub const MAX_DEGREE: usize = 10;
/// The most quadrature points along an axis.
pub const MAX_POINTS: usize = MAX_DEGREE + 2;

/// A rule with so many points along each axis of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quadrature {
    /// Gauss's rule. The usual choice has one point more than the degree.
    Gauss(usize),
    /// Gauss and Lobatto's rule. With one point more than the degree, its points are the nodes, so
    /// no interpolation is needed and the mass matrix is diagonal.
    Lobatto(usize),
}

impl Quadrature {
    /// The number of points along an axis.
    pub fn count(self) -> usize {
        let (Self::Gauss(count) | Self::Lobatto(count)) = self;
        count
    }

    /// The points, rising, and their weights.
    pub(crate) fn rule(self) -> (Vec<f64>, Vec<f64>) {
        let n = self.count() as f64;
        let root = |k: usize| {
            let k = k as f64;
            let (mut x, mut weight) = match self {
                Self::Gauss(_) => (-(PI * (k + 0.75) / (n + 0.5)).cos(), 0.0),
                Self::Lobatto(_) => (-(PI * k / (n - 1.0)).cos(), 0.0),
            };
            for _ in 0..12 {
                let (lower, upper) = legendre(self.count(), x);
                if let Self::Gauss(_) = self {
                    let slope = n * (lower - x * upper) / (1.0 - x * x);
                    (x, weight) = (x - upper / slope, 1.0 / ((1.0 - x * x) * slope * slope));
                } else {
                    let step = (upper - x * lower) / ((n - 1.0) * lower);
                    (x, weight) = (x - step, 1.0 / (n * (n - 1.0) * lower * lower));
                }
            }
            (0.5 + 0.5 * x, weight)
        };
        (0..self.count()).map(root).unzip()
    }
}

/// Legendre's polynomials of degrees `n - 1` and `n`.
fn legendre(n: usize, x: f64) -> (f64, f64) {
    (0..n).map(|k| k as f64).fold((0.0, 1.0), |(lower, value), k| {
        (value, ((2.0 * k + 1.0) * x * value - k * lower) / (k + 1.0))
    })
}

/// The digits of `number` in base `side`, from the lowest: its place in a square or a cube.
pub(crate) fn digits(number: usize, side: usize) -> [usize; 3] {
    [number % side, number / side % side, number / (side * side)]
}

/// Lagrange's polynomials on Gauss and Lobatto's points.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    pub nodes: Vec<f64>,
}

impl Basis {
    pub fn new(degree: usize) -> Self {
        Self { nodes: Quadrature::Lobatto(degree + 1).rule().0 }
    }

    /// The value and the slope at `x` of the polynomial that is 1 at node `k`.
    pub fn at(&self, k: usize, x: f64) -> (f64, f64) {
        let others = self.nodes.iter().enumerate().filter(|&(other, _)| other != k);
        others.fold((1.0, 0.0), |(value, slope), (_, &node)| {
            let (offset, gap) = (x - node, self.nodes[k] - node);
            (value * offset / gap, (slope * offset + value) / gap)
        })
    }

    /// The reference point of a cell's node.
    pub fn node(&self, dim: usize, node: usize) -> [f64; 3] {
        let place = digits(node, self.nodes.len());
        std::array::from_fn(|axis| if axis < dim { self.nodes[place[axis]] } else { 0.0 })
    }

    /// For each node of a cell, the value and the reference gradient of its function at `point`.
    pub fn shapes(
        &self,
        dim: usize,
        point: [f64; 3],
    ) -> impl Iterator<Item = (f64, [f64; 3])> + use<> {
        let n = self.nodes.len();
        let factors: [[_; MAX_DEGREE + 1]; 3] = std::array::from_fn(|axis| {
            std::array::from_fn(|k| {
                if axis < dim && k < n { self.at(k, point[axis]) } else { (1.0, 0.0) }
            })
        });
        (0..n.pow(dim as u32)).map(move |node| {
            let [i, j, k] = digits(node, n);
            let [(a, da), (b, db), (c, dc)] = [factors[0][i], factors[1][j], factors[2][k]];
            (a * b * c, [da * b * c, a * db * c, a * b * dc])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_integrate_to_their_degree() {
        for n in 2..=MAX_POINTS {
            for (rule, degree) in
                [(Quadrature::Gauss(n), 2 * n - 1), (Quadrature::Lobatto(n), 2 * n - 3)]
            {
                let (points, weights) = rule.rule();
                let sum: f64 =
                    points.iter().zip(weights).map(|(x, w)| w * x.powi(degree as i32)).sum();
                assert!((sum * (degree + 1) as f64 - 1.0).abs() < 1e-13, "{rule:?}");
            }
        }
    }
}
