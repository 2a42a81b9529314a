//! `spelt dem`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;
use spelt::Submit;
use spelt_dem::{
    EXAMPLES, Engine, Event, Outcome, Overrides, Plan, Pour, Precision, Quality, Run, Scene,
};

use crate::console::Console;
use crate::options::Options;
use crate::{Result, interrupt};

#[derive(Args)]
#[command(group(ArgGroup::new("source").args(["scene", "example", "benchmark", "resume"])))]
pub struct Arguments {
    /// A TOML file with the grains, the walls and the settings
    scene: Option<PathBuf>,
    /// Run a scene that is built in
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(EXAMPLES.map(|example| example.0)))]
    example: Option<String>,
    /// Print the example's scene, to start one of your own from, and run nothing
    #[arg(long, conflicts_with_all = ["scene", "benchmark", "resume"])]
    print: bool,
    /// Time the pour of a lattice of grains, and judge the bed; it writes files only with --out
    #[arg(long, value_name = "SIZE")]
    benchmark: Option<Benchmark>,
    /// Go on with the run whose results are in this folder
    #[arg(short, long, value_name = "DIR", conflicts_with_all = ["out", "engine", "precision", "dt"])]
    resume: Option<PathBuf>,
    /// The folder for the results [default: the scene's name, with .out]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Use this in place of the scene's engine
    #[arg(long)]
    engine: Option<EngineName>,
    /// Use this in place of the scene's precision
    #[arg(long)]
    precision: Option<PrecisionName>,
    /// Use this in place of the scene's time step
    #[arg(long, value_name = "STEP", allow_negative_numbers = true)]
    dt: Option<f64>,
    /// End at this time
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    until: Option<f64>,
    /// launches, graph or fused; all give the same bits [default: the fastest]
    #[arg(long, value_name = "WAY")]
    submit: Option<Submit>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// 1,440 grains
    Tiny,
    /// 25,000 grains
    Small,
    /// 1,000,000 grains
    Large,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// Hertz-Mindlin springs
    Hertz,
    /// Rigid contacts
    Impulse,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionName {
    Single,
    Double,
}

impl Arguments {
    fn example(&self) -> (&'static str, &'static str) {
        EXAMPLES
            .into_iter()
            .find(|example| Some(example.0) == self.example.as_deref())
            .unwrap_or(EXAMPLES[0])
    }

    fn overrides(&self) -> Overrides {
        let engine = self.engine.map(|name| match name {
            EngineName::Hertz => Engine::Hertz,
            EngineName::Impulse => Engine::Impulse,
        });
        let precision = self.precision.map(|name| match name {
            PrecisionName::Single => Precision::Single,
            PrecisionName::Double => Precision::Double,
        });
        Overrides { engine, precision, dt: self.dt, until: self.until }
    }

    /// The scene, and the folder for its results.
    fn scene(&self) -> Result<(Scene, Option<PathBuf>)> {
        let (scene, name) = match (&self.scene, self.benchmark) {
            (_, Some(size)) => {
                let pour = match size {
                    Benchmark::Tiny => Pour::TINY,
                    Benchmark::Small => Pour::SMALL,
                    Benchmark::Large => Pour::LARGE,
                };
                return Ok((pour.scene(self.overrides()), self.out.clone()));
            }
            (Some(path), None) => (Scene::read(path, self.overrides())?, path.as_path()),
            (None, None) => {
                let (name, text) = self.example();
                (Scene::parse(text, Path::new(name), self.overrides())?, Path::new(name))
            }
        };
        Ok((scene, Some(self.out.clone().unwrap_or(name.with_extension("out")))))
    }
}

pub fn run(arguments: &Arguments, options: &Options, console: &Console) -> Result<ExitCode> {
    if arguments.print {
        console.show(|out| out.write_all(arguments.example().1.as_bytes()));
        return Ok(ExitCode::SUCCESS);
    }

    let (stopwatch, space) = (Instant::now(), options.space()?);
    let (mut run, folder) = match &arguments.resume {
        Some(folder) => (Run::resume(&space, folder, arguments.until)?, Some(folder.clone())),
        None => {
            let (scene, folder) = arguments.scene()?;
            (Run::start(&space, scene, folder.as_deref())?, folder)
        }
    };
    if let Some(folder) = run.set_aside() {
        console.alert(format_args!("Moved earlier results to {}", folder.display()));
    }
    let stop = interrupt::stop_flag();
    let (Plan { until, .. }, simulation) = (run.plan().clone(), run.simulation());
    let (way, start, settings) = (
        simulation.submit_as(arguments.submit)?,
        simulation.time(),
        simulation.model().settings.clone(),
    );
    let engine = format!("{:?}", settings.engine).to_lowercase();
    console.note(format_args!(
        "{} grains from t = {start} to {until}, {engine} engine, dt = {:.3e}, on {space}",
        simulation.count(),
        settings.dt
    ));

    let outcome = run.complete(stop, |event| match event {
        Event::Reached(time) => {
            console.progress((time - start) / (until - start), || format!("t = {time:.4}"))
        }
        Event::Warning(warning) => console.alert(format_args!("warning: {warning}")),
    });
    console.end_progress();
    let simulation = run.simulation();
    if outcome? == Outcome::Interrupted {
        let advice = match &folder {
            Some(folder) => format!(
                " Go on with: spelt dem -r {}",
                shlex::try_quote(&folder.to_string_lossy())?
            ),
            None => String::new(),
        };
        console.alert(format_args!("Stopped at t = {}.{advice}", simulation.time()));
        return Ok(interrupt::EXIT_CODE.into());
    }

    let (totals, contacts, progress) =
        (simulation.totals()?, simulation.contacts(0.0)?, simulation.progress());
    let quality = arguments.benchmark.map(|_| Quality::of(simulation, Pour::RADIUS)).transpose()?;
    let (filling, milliseconds) =
        (simulation.solid_fraction(), 1e3 * progress.seconds / progress.steps.max(1) as f64);
    let mut rows = vec![
        (
            "grains",
            format!(
                "{} ({} left the domain, {} asleep)",
                simulation.count(),
                progress.removed,
                totals.sleepers
            ),
        ),
        ("contacts", format!("{}, and {} with walls", contacts.pairs, contacts.walls)),
        ("deepest overlap", format!("{:.2e}", contacts.max_overlap)),
        ("kinetic energy", format!("{:.2e}", totals.energy())),
        (
            "steps",
            format!("{} in {:.3} s ({milliseconds:.4} ms each)", progress.steps, progress.seconds),
        ),
    ];
    rows.extend(filling.map(|filling| ("solid fraction", format!("{filling:.4}"))));
    rows.extend(quality.map(|quality| ("quality", quality.to_string())));
    rows.extend(folder.iter().map(|folder| ("results", folder.display().to_string())));
    rows.iter().for_each(|(name, value)| console.note(format_args!("{name:<18}{value}")));
    console.json(&json!({
        "backend": space.name(),
        "device": space.model(),
        "engine": engine,
        "precision": settings.precision,
        "submit": way.to_string(),
        "dt": settings.dt,
        "time": simulation.time(),
        "grains": simulation.count(),
        "removed": progress.removed,
        "removed_mass": progress.removed_mass,
        "steps": progress.steps,
        "sweeps": progress.sweeps,
        "builds": progress.builds,
        "seconds": progress.seconds,
        "milliseconds_per_step": milliseconds,
        "total_seconds": stopwatch.elapsed().as_secs_f64(),
        "solid_fraction": filling,
        "totals": totals,
        "contacts": contacts,
        "quality": quality,
        "folder": folder.as_deref().map(Path::to_string_lossy),
    }));
    Ok(ExitCode::SUCCESS)
}
