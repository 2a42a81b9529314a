//! Means and the shedding frequency, from the noisy loads of single steps.

use std::f64::consts::TAU;

use serde::Serialize;

use crate::Point;
use crate::plane::{ZERO, direction};

/// A history is averaged down to this many samples before it is searched.
const SAMPLES: usize = 512;
/// Frequencies are tried this many times more finely than the history's length tells them apart.
const FINENESS: usize = 8;
/// A lift coefficient that swings by less is steady.
const LEAST_AMPLITUDE: f64 = 0.01;

/// A body's coefficients over the second half of a run, friction included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistics {
    /// The mean force along the stream.
    pub drag: f64,
    /// The mean force across it.
    pub lift: f64,
    /// The mean moment, anticlockwise.
    pub moment: f64,
    /// The amplitude of the lift's main oscillation, if it has one.
    pub lift_amplitude: Option<f64>,
    /// That oscillation's frequency, times the chord over the reference speed.
    pub strouhal: Option<f64>,
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The cycles a sample and the amplitude of the sine that explains a third or more of the variance, if
/// there is one with two whole cycles.
fn oscillation(samples: &[f64]) -> Option<(f64, f64)> {
    let count = samples.len() as f64;
    // Hann's window keeps a part of a cycle from shifting the peak.
    let weights: Vec<_> = (0..samples.len())
        .map(|k| (1.0 - direction(TAU * (k as f64 + 0.5) / count).re) / count)
        .collect();
    let middle: f64 = samples.iter().zip(&weights).map(|(x, weight)| x * weight).sum();
    let weighted: Vec<_> =
        samples.iter().zip(&weights).map(|(x, weight)| (x - middle) * weight).collect();
    let variance: f64 =
        samples.iter().zip(&weighted).map(|(x, weighted)| (x - middle) * weighted).sum();
    let amplitude = |cycles: f64| {
        let turn = direction(TAU * cycles / count);
        2.0 * weighted.iter().fold(ZERO, |sum: Point, &x| sum * turn + x).norm()
    };
    let spacing = 1.0 / FINENESS as f64;
    let peaks = (1..samples.len() * FINENESS / 4)
        .map(|k| (k as f64 * spacing, amplitude(k as f64 * spacing)));
    let (cycles, peak) = peaks.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let [before, after] = [-spacing, spacing].map(|shift| amplitude(cycles + shift));
    let cycles = cycles + 0.5 * spacing * (before - after) / (before - 2.0 * peak + after);
    let is_clear = cycles >= 2.0 && peak >= LEAST_AMPLITUDE && 1.5 * peak * peak >= variance;
    is_clear.then(|| (cycles / count, amplitude(cycles)))
}

impl Statistics {
    /// From the drag, lift and moment of each step of a run. `step` is in chords over the reference speed.
    pub fn of(history: &[[f64; 3]], step: f64) -> Self {
        let late = &history[history.len() / 2..];
        let block = late.len().div_ceil(SAMPLES).max(1);
        let lifts: Vec<_> =
            late.chunks_exact(block).map(|rows| mean(rows.iter().map(|row| row[1]))).collect();
        let oscillation =
            oscillation(&lifts).map(|(rate, amplitude)| (rate / block as f64, amplitude));
        // A part of a cycle would bias the means.
        let whole = oscillation
            .map_or(late.len(), |(rate, _)| ((late.len() as f64 * rate).floor() / rate) as usize);
        let [drag, lift, moment] =
            [0, 1, 2].map(|k| mean(late[late.len() - whole..].iter().map(|row| row[k])));
        let (strouhal, lift_amplitude) =
            oscillation.map(|(rate, amplitude)| (rate / step, amplitude)).unzip();
        Self { drag, lift, moment, lift_amplitude, strouhal }
    }
}
