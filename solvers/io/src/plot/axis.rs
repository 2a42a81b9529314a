//! Axes: their range, ticks and labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// Values beyond this are left out, so that no span or margin can overflow.
const LARGEST: f64 = 1e150;

/// One axis of a [`Panel`](super::Panel).
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    is_logarithmic: bool,
    limits: Option<Range<f64>>,
}

impl Axis {
    /// A linear axis that fits the data.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_logarithmic: false, limits: None }
    }

    /// A logarithmic axis that fits the data. Values that are not positive are left out.
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self { is_logarithmic: true, ..Self::linear(label) }
    }

    /// Shows only `limits`. Points outside are left out.
    pub fn within(self, limits: Range<f64>) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Where `value` lies along the axis, if it can be shown.
    pub(super) fn place(&self, value: f64) -> Option<f64> {
        let place = if self.is_logarithmic { value.log10() } else { value };
        let is_inside =
            self.limits.as_ref().is_none_or(|limits| (limits.start..=limits.end).contains(&value));
        (is_inside && place.abs() < LARGEST).then_some(place)
    }

    /// The scale that shows `places`, with a range that is never empty.
    pub(super) fn fit(&self, places: impl Iterator<Item = f64>) -> Scale {
        let limits = self.limits.iter().flat_map(|limits| [limits.start, limits.end]);
        let (mut low, mut high) = places
            .chain(limits.filter_map(|limit| self.place(limit)))
            .fold(None, |span, x| Some(span.map_or((x, x), |(a, b)| (x.min(a), x.max(b)))))
            .unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        if self.is_logarithmic && self.limits.is_none() {
            // The margin also makes the range wide enough to hold a tick.
            (low, high) = (low - 0.2, high + 0.2);
        } else if high - low <= 1e-12 * size + 1.0 / LARGEST {
            let margin = (0.05 * size).max(0.5);
            (low, high) = (low - margin, high + margin);
        }
        Scale { low, high, is_logarithmic: self.is_logarithmic }
    }
}

/// A fitted axis. A logarithmic one runs over the exponent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Scale {
    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    /// The same middle, with another width.
    pub fn widened(self, width: f64) -> Self {
        let margin = 0.5 * (width - self.width());
        Self { low: self.low - margin, high: self.high + margin, ..self }
    }

    /// How far along `place` lies, from 0 to 1.
    pub fn fraction(&self, place: f64) -> f64 {
        (place - self.low) / self.width()
    }

    /// The place at `fraction` of the way.
    pub fn at(&self, fraction: f64) -> f64 {
        self.low + fraction * self.width()
    }

    /// The smallest of 1, 2 or 5 times a power of ten that gives at most seven intervals.
    fn step(&self) -> f64 {
        let least = (self.high - self.low) / 7.0;
        let power = 10f64.powf(least.log10().floor());
        [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= least).unwrap_or(10.0) * power
    }

    pub fn ticks(&self) -> Vec<f64> {
        let multiples = |step: f64| {
            let (first, last) = ((self.low / step).floor(), (self.high / step).ceil());
            (first as i64..=last as i64).map(move |k| k as f64 * step)
        };
        let mut ticks: Vec<_> = if !self.is_logarithmic {
            multiples(self.step()).collect()
        } else if self.high - self.low > 2.5 {
            multiples(self.step().max(1.0)).collect()
        } else {
            multiples(1.0)
                .flat_map(|decade| [1.0, 2.0, 5.0].map(|m| decade + f64::log10(m)))
                .collect()
        };
        let slack = 1e-9 * (self.high - self.low);
        ticks.retain(|tick| (self.low - slack..=self.high + slack).contains(tick));
        ticks
    }

    pub fn label(&self, tick: f64) -> String {
        let (value, resolution) = match self.is_logarithmic {
            true => (10f64.powf(tick), tick),
            false => (tick, self.step().log10()),
        };
        let last_digit = (resolution + 1e-9).floor() as i32;
        let is_plain = |power: f64| (-3.0..5.0).contains(&(power + 1e-9));
        let text = if value == 0.0 {
            "0".to_owned()
        } else if is_plain(resolution) && (!self.is_logarithmic || is_plain(self.low.ceil())) {
            format!("{value:.*}", (-last_digit).max(0) as usize)
        } else {
            let first_digit = (value.abs().log10() + 1e-9).floor() as i32;
            format!("{value:.*e}", (first_digit - last_digit).clamp(0, 15) as usize)
        };
        text.replace('-', "−")
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, (first, last): (i32, i32)) -> i32 {
        first + (self.fraction(*place) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, tick: &f64) -> String {
        self.label(*tick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let scale = axis.fit(values.iter().filter_map(|&value| axis.place(value)));
        scale.ticks().iter().map(|&tick| scale.label(tick)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_ticks_are_round_numbers() {
        assert_eq!(labels(Axis::linear(""), &[0.0, 0.6]), "0 0.1 0.2 0.3 0.4 0.5 0.6");
        assert_eq!(labels(Axis::linear(""), &[-120.0, 130.0]), "−100 −50 0 50 100");
        assert_eq!(labels(Axis::linear(""), &[0.0, 1.6e-8]), "0 5e−9 1.0e−8 1.5e−8");
    }

    #[test]
    fn logarithmic_ticks_thin_out_with_the_range() {
        assert_eq!(labels(Axis::logarithmic(""), &[0.1, 1.3]), "0.1 0.2 0.5 1 2");
        assert_eq!(labels(Axis::logarithmic(""), &[0.0, 1e-9, 1e-6]), "1e−9 1e−8 1e−7 1e−6");
    }

    #[test]
    fn degenerate_data_still_gives_a_few_ticks() {
        let cases: [&[f64]; 6] =
            [&[], &[0.0], &[3.5], &[f64::NAN], &[f64::MIN, f64::MAX, 1e149], &[0.0, 5e-324]];
        for values in cases {
            for axis in [Axis::linear(""), Axis::logarithmic("")] {
                let text = labels(axis, values);
                assert!(!text.is_empty() && text.split(' ').count() <= 9, "{values:?}: {text}");
            }
        }
    }
}
