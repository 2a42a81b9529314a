//! Shows a run's events as they happen.

use spelt_nbody::diagnostics::Record;
use spelt_nbody::formats::{log_header, log_line, radii_line, write_all_data};
use spelt_nbody::{Event, Pair, Progress, Run, Settings, Snapshot};

use crate::console::Console;

/// An energy error from which a run's results are doubtful.
const LARGE_ERROR: f64 = 1e-3;

pub struct Watcher<'a> {
    console: &'a Console,
    settings: Settings,
    start_time: f64,
    /// At the last output, if there has been one.
    energy_error: Option<f64>,
    /// The tight pair that was last reported, and the step that it forced.
    tight_pair: Option<(Pair, f64)>,
}

impl<'a> Watcher<'a> {
    pub fn new(console: &'a Console, run: &Run) -> Self {
        let (settings, start_time) = (run.settings().clone(), run.hermite().progress().time);
        Self { console, settings, start_time, energy_error: None, tight_pair: None }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Step(progress) => self.step(progress),
            Event::Output { record, snapshot } => self.output(record, snapshot),
            Event::TightPair { pair, progress } => self.tight_pair(pair, progress),
        }
    }

    fn step(&self, Progress { time, last_step, .. }: Progress) {
        let done = (time - self.start_time) / (self.settings.end_time - self.start_time);
        self.console.progress(done, || {
            let mut message = format!("t = {time:.4}, step 2^{}", last_step.log2());
            if let Some((Pair { ids: [a, b], .. }, step)) = self.tight_pair
                && last_step <= 4.0 * step
            {
                message += &format!(" (pair {a}, {b})");
            }
            match self.energy_error {
                Some(error) if error > 0.0 => format!("{message}, energy error {error:.1e}"),
                _ => message,
            }
        });
    }

    fn output(&mut self, record: &Record, snapshot: &Snapshot) {
        let error = record.total_error.softened;
        let earlier = self.energy_error.replace(error);
        if self.settings.prints_to_screen {
            self.console.show(|out| {
                let header = if earlier.is_none() { log_header() } else { String::new() };
                write!(out, "{header}{}", log_line(record))?;
                if self.settings.writes_radii {
                    write!(out, "{}", radii_line(record))?;
                }
                if self.settings.writes_all_data {
                    write_all_data(out, &snapshot.cluster, &snapshot.dynamics)?;
                }
                Ok(())
            });
        }
        if error > LARGE_ERROR && earlier.is_none_or(|earlier| earlier <= LARGE_ERROR) {
            self.console.alert(format_args!(
                "warning: the energy error is {error:.1e} at t = {}; a smaller -e would lower it",
                record.time
            ));
        }
    }

    fn tight_pair(&mut self, pair: Pair, Progress { time, last_step, .. }: Progress) {
        self.tight_pair = Some((pair, last_step));
        let Pair { ids: [a, b], distance } = pair;
        // The attraction of a post-Newtonian pair is never softened.
        let is_newtonian = self.settings.parameters.relativity.is_none();
        let remedy = if is_newtonian { "; a larger -s would lengthen it" } else { "" };
        self.console.alert(format_args!(
            "warning: at t = {time}, particles {a} and {b} are {distance:.1e} apart and force a \
             step of 2^{}{remedy}",
            last_step.log2()
        ));
    }
}
