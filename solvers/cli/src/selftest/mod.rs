//! `spelt selftest`: each probe computes some numbers on the chosen space and on one CPU thread.

mod dem;
mod fem;
mod layer;
mod nbody;
mod surface;
mod vortex;

use std::process::ExitCode;
use std::time::Instant;

use serde_json::json;
use spelt::ExecSpace;

use crate::Result;
use crate::console::Console;
use crate::options::Options;

struct Probe {
    name: &'static str,
    compute: fn(&ExecSpace) -> Result<Vec<f64>>,
    /// The largest difference allowed, relative to the number or to 1 if that is more. With none,
    /// the bits must agree.
    tolerance: Option<f64>,
}

pub fn run(options: &Options, console: &Console) -> Result<ExitCode> {
    let stopwatch = Instant::now();
    let (space, reference) = (options.space()?, ExecSpace::cpu_with_threads(1)?);
    console.note(format_args!("Comparing {space} with {reference}"));

    let (mut results, mut failures) = (Vec::new(), 0);
    let probes =
        [layer::PROBES, nbody::PROBES, surface::PROBES, dem::PROBES, fem::PROBES, vortex::PROBES];
    for probe in probes.into_iter().flatten() {
        let verdict = probe.run(&space, &reference);
        let passed = verdict.is_ok();
        let detail = verdict.unwrap_or_else(|error| error.to_string());
        if !(passed && options.quiet) {
            let word = if passed { "ok" } else { "FAILED" };
            console.show(|out| writeln!(out, "{word:<8}{:<22}{detail}", probe.name));
        }
        failures += usize::from(!passed);
        results.push(json!({ "name": probe.name, "passed": passed, "detail": detail }));
    }

    let (count, seconds) = (results.len(), stopwatch.elapsed().as_secs_f64());
    console.json(&json!({
        "backend": space.name(),
        "device": space.model(),
        "passed": failures == 0,
        "checks": results,
        "seconds": seconds,
    }));
    if failures > 0 {
        return Err(format!("{failures} of {count} checks failed on {space}").into());
    }
    console.note(format_args!("All {count} checks passed in {seconds:.1} s"));
    Ok(ExitCode::SUCCESS)
}

impl Probe {
    fn run(&self, space: &ExecSpace, reference: &ExecSpace) -> Result<String> {
        compare(&(self.compute)(space)?, &(self.compute)(reference)?, self.tolerance)
    }
}

/// How well the numbers agree, or the first that does not.
fn compare(found: &[f64], expected: &[f64], tolerance: Option<f64>) -> Result<String> {
    if found.len() != expected.len() {
        return Err(format!("{} numbers, but {} on the CPU", found.len(), expected.len()).into());
    }
    let mut worst = None;
    for (index, (a, b)) in found.iter().zip(expected).enumerate() {
        if a.to_bits() != b.to_bits() {
            let difference = (a - b).abs() / b.abs().max(1.0);
            if !tolerance.is_some_and(|tolerance| difference <= tolerance) {
                return Err(format!("number {index} is {a:e}, but {b:e} on the CPU").into());
            }
            worst = Some(difference.max(worst.unwrap_or(0.0)));
        }
    }
    Ok(worst.map_or("the same bits".to_owned(), |worst| format!("within {worst:.1e}")))
}

#[cfg(test)]
mod tests {
    use super::compare;

    #[test]
    fn a_wrong_number_fails() {
        assert!(compare(&[1.0 + 1e-10], &[1.0], Some(1e-9)).is_ok());
        assert!(compare(&[1.0 + 1e-8], &[1.0], Some(1e-9)).is_err());
        assert!(compare(&[f64::NAN], &[1.0], Some(1e-9)).is_err());
        assert!(compare(&[-0.0], &[0.0], None).is_err());
        assert!(compare(&[], &[1.0], None).is_err());
    }
}
