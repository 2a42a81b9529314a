//! The physics and the accuracy of an integration.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::physics::Order;
use crate::{Error, Result};

/// The physics and the accuracy of an integration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// The length ε in the potential -m / √(r² + ε²). It may be zero.
    pub softening: f64,
    /// The accuracy parameter η. Steps go as √η.
    pub eta: f64,
    /// The scheme.
    pub order: Order,
    /// `None` is mixed where that is faster and loses nothing, and always double at the 4th order.
    pub precision: Option<Precision>,
    /// Puts the cluster in a galaxy's [`Tide`](crate::physics::Tide), which balances its pull at this radius.
    pub tidal_radius: Option<f64>,
    /// Post-Newtonian terms for one pair.
    pub relativity: Option<Relativity>,
}

impl Default for Parameters {
    /// GraviDy's softening and η, at the 6th order.
    fn default() -> Self {
        Self { order: Order::Sixth, ..Self::GRAVIDY }
    }
}

impl Parameters {
    /// GraviDy's scheme and defaults.
    pub const GRAVIDY: Self = Self {
        softening: 1e-4,
        eta: 0.01,
        order: Order::Fourth,
        precision: None,
        tidal_radius: None,
        relativity: None,
    };

    pub(crate) fn check(&self) -> Result<()> {
        let Self { softening, eta, .. } = *self;
        let is_length = softening >= 0.0 && (softening * softening).is_finite();
        Error::require(is_length, "the softening", softening, "from 0 to 1e154")?;
        let light_speed = self.relativity.map(|relativity| relativity.light_speed);
        [
            ("eta", Some(eta)),
            ("the tidal radius", self.tidal_radius),
            ("the speed of light", light_speed),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .try_for_each(|(name, value)| {
            Error::require(value > 0.0, name, value, "finite and positive")
        })
    }
}

/// The arithmetic of the pair terms. All else is always `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precision {
    /// `f64`.
    Double,
    /// `f32`, from positions of 48 bits, with sums in `f64`.
    Mixed,
}

impl fmt::Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Mixed { "mixed" } else { "double" })
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::Double, Self::Mixed]
            .into_iter()
            .find(|known| known.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::Invalid("the precision is double or mixed".to_owned()))
    }
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(number: &str) -> Result<Self> {
        let found = [Self::Fourth, Self::Sixth]
            .into_iter()
            .find(|known| number.parse() == Ok(known.number()));
        found.ok_or_else(|| Error::Invalid("the order is 4 or 6".to_owned()))
    }
}

/// Post-Newtonian terms between two particles, whose attraction is then not softened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relativity {
    /// c, in the units of the input.
    pub light_speed: f64,
    /// Which terms.
    pub terms: Terms,
    /// The ids of the pair. `None` is the two heaviest particles.
    pub pair: Option<[u64; 2]>,
}

/// Whether the terms of order 1, 2 and 2.5 are included. As text they are a list, such as `1,2.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms(pub [bool; 3]);

const TERM_ORDERS: [f64; 3] = [1.0, 2.0, 2.5];

impl fmt::Display for Terms {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let included = (0..3).filter(|&k| self.0[k]).map(|k| TERM_ORDERS[k].to_string());
        formatter.pad(&included.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Terms {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut terms = [false; 3];
        for item in list.split([',', '+']) {
            let place = TERM_ORDERS.iter().position(|&order| item.trim().parse() == Ok(order));
            let expected =
                || Error::Invalid("the terms are among 1, 2 and 2.5, as in 1,2.5".to_owned());
            terms[place.ok_or_else(expected)?] = true;
        }
        Ok(Self(terms))
    }
}
