//! The flags of `spelt fem`. Each replaces the entry of its name in a problem file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use spelt_fem::{Expression, MeshSource, Preconditioner, Problem, Result};

#[derive(Args)]
pub struct Arguments {
    /// A problem file, which can also give coefficients for each material and conditions for each boundary id
    #[arg(value_name = "PROBLEM.toml")]
    file: Option<PathBuf>,
    /// Run a standard workload on a cube, whose size and degree the other flags can change
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    pub benchmark: Option<Benchmark>,
    /// A file of Gmsh, Abaqus, UCD or VTK, cube:N, warp:N, lshape, ball or shell [default: cube:8]
    #[arg(long)]
    pub mesh: Option<MeshSource>,
    /// 2 or 3 [default: that of the mesh's file, or 3]
    #[arg(long)]
    dim: Option<usize>,
    /// Split every cell N times
    #[arg(long, value_name = "N")]
    refine: Option<usize>,
    /// Split the cells with the largest errors and solve again, N times
    #[arg(long, value_name = "N")]
    adapt: Option<usize>,
    /// The share of the cells that each of those steps splits [default: 0.3]
    #[arg(long)]
    fraction: Option<f64>,
    /// From 1 to 10 [default: 3]
    #[arg(long)]
    degree: Option<usize>,
    /// Gauss points along an axis, up to 12 [default: one more than the degree]
    #[arg(long, value_name = "N")]
    quadrature: Option<usize>,
    /// The diffusivity: a formula in x, y and z [default: 1]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    a: Option<Expression>,
    /// The rate of reaction [default: 0]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    c: Option<Expression>,
    /// The source [default: 1]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    f: Option<Expression>,
    /// The value on the boundary [default: 0]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    dirichlet: Option<Expression>,
    /// The flux a du/dn on the boundary instead
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with = "dirichlet")]
    neumann: Option<Expression>,
    /// The exact solution, to measure the error by
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    exact: Option<Expression>,
    /// Report the solution at a point; may be repeated
    #[arg(long, value_name = "X,Y[,Z]", allow_hyphen_values = true, value_parser = point)]
    probe: Vec<Point>,
    /// multigrid, chebyshev, jacobi or none [default: multigrid]
    #[arg(long, value_name = "NAME")]
    preconditioner: Option<Preconditioner>,
    /// The goal for the relative residual [default: 1e-12]
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// Fail after so many iterations [default: 10000]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Write solution.vtu and solution.png in this folder
    #[arg(short, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Clone)]
struct Point(Vec<f64>);

fn point(text: &str) -> Result<Point, std::num::ParseFloatError> {
    text.split(',').map(|word| word.trim().parse()).collect::<Result<_, _>>().map(Point)
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Benchmark {
    /// Time the mass operator on a warped cube of ten million unknowns
    Bp1,
    /// Time the Laplace operator there
    Bp3,
    /// Time the Laplace operator with its quadrature at the nodes
    Bp5,
    /// Time a Helmholtz operator with a varying coefficient
    Helm,
    /// Solve with a varying diffusivity, for 17 million unknowns of degree 4
    Step37,
    /// Solve with a varying rate of reaction, for 19 million unknowns of degree 3
    Step64,
}

impl Arguments {
    pub fn problem(&self) -> Result<Problem> {
        let mut problem = match (&self.file, self.benchmark) {
            (Some(path), _) => Problem::read(path)?,
            (_, Some(Benchmark::Step37)) => Problem::step_37(64),
            (_, Some(Benchmark::Step64)) => Problem::step_64(88),
            _ => Problem::default(),
        };
        macro_rules! replace {
            ($($field:ident)*) => {$(
                if let Some(given) = &self.$field {
                    problem.$field = given.clone().into();
                }
            )*};
        }
        replace!(mesh dim refine adapt fraction degree quadrature a c f exact preconditioner tolerance max_iterations);
        if self.dirichlet.is_some() || self.neumann.is_some() {
            (problem.dirichlet, problem.neumann) = (self.dirichlet.clone(), self.neumann.clone());
        }
        problem.probes.extend(self.probe.iter().map(|point| point.0.clone()));
        Ok(problem)
    }
}
