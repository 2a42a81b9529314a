//! The flags of `spelt sparse`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Arguments {
    /// A Matrix Market file, or stencil:N for the 27-point matrix of an N x N x N grid [default: stencil:16]
    #[arg(value_name = "A.mtx")]
    pub matrix: Option<PathBuf>,
    /// The right-hand sides, one in each column [default: all ones]
    #[arg(long, value_name = "B.mtx")]
    pub rhs: Option<PathBuf>,
    /// How to solve [default: cg for a symmetric matrix, else gmres]
    #[arg(long)]
    pub method: Option<Method>,
    /// What speeds up an iterative method
    #[arg(long, default_value = "none")]
    pub preconditioner: Preconditioner,
    /// The goal for the relative residual of an iterative method
    #[arg(long, value_name = "T", default_value = "1e-10", value_parser = tolerance)]
    pub tolerance: f64,
    /// Fail after so many iterations
    #[arg(long, value_name = "N", default_value = "20000")]
    pub max_iterations: usize,
    /// How many vectors GMRES keeps
    #[arg(long, value_name = "N", default_value = "50", value_parser = clap::value_parser!(u16).range(1..=2000))]
    pub restart: u16,
    /// Factor for ic or ilu with the diagonal times 1 + S, which cures a bad pivot
    #[arg(long, value_name = "S", default_value = "0", value_parser = shift)]
    pub shift: f64,
    /// Write the solutions as a Matrix Market file
    #[arg(short, long, value_name = "X.mtx")]
    pub out: Option<PathBuf>,
    /// Time the products and the incomplete factors, by default of stencil:200, and solve nothing
    #[arg(long, conflicts_with_all = ["rhs", "method", "out"])]
    pub benchmark: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// Conjugate gradients, for a symmetric definite matrix
    Cg,
    /// Restarted GMRES
    Gmres,
    /// Stabilised biconjugate gradients
    Bicgstab,
    /// Sparse Cholesky, for a symmetric positive definite matrix
    Cholesky,
    /// Sparse LU, on the host
    Lu,
    /// Dense LU, for up to 32768 rows
    DenseLu,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Preconditioner {
    None,
    /// The diagonal
    Jacobi,
    /// Incomplete Cholesky factors with no fill
    Ic,
    /// Incomplete LU factors with no fill
    Ilu,
    /// Algebraic multigrid, for a matrix like that of a diffusion problem
    Amg,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&number| number > 0.0 && number < 1.0)
        .ok_or("it must lie between 0 and 1")
}

fn shift(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number))
        .ok_or("it must be at least 0")
}
