//! The solves of `data/solves.csv`.

use spelt::prelude::*;
use spelt_fem::formats::read_mesh;
use spelt_fem::{Coefficient, MatrixFree, Mesh, Preconditioner, Problem, Quadrature, Result};
use spelt_io::TextFile;
use spelt_kernels::vector;

const WAVE: &str = "sin(x + 2*y + 3*z)";
const OWN_FILE: &str = "fichera_v41.msh";

#[track_caller]
pub fn assert_close(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{what}: {found} should be {expected}"
    );
}

/// One row.
pub struct Case(&'static str);

pub fn cases() -> impl Iterator<Item = Case> {
    include_str!("../data/solves.csv").lines().skip(1).map(Case)
}

impl Case {
    fn text(&self, column: &str) -> &str {
        let header = include_str!("../data/solves.csv").lines().next().unwrap();
        header.split(',').zip(self.0.split(',')).find(|(name, _)| *name == column).unwrap().1
    }

    pub fn count(&self, column: &str) -> usize {
        self.text(column).parse().unwrap()
    }

    pub fn is_built_in(&self) -> bool {
        !self.text("mesh").ends_with(".msh") || self.text("mesh") == OWN_FILE
    }

    fn mesh(&self) -> Result<Mesh> {
        let (dim, name) = (self.count("dim"), self.text("mesh"));
        let mesh = match name.split_at(4) {
            ("cube", side) => Mesh::cube(dim, side.parse().unwrap()),
            ("warp", side) => Mesh::warped_cube(dim, side.parse().unwrap()),
            _ if name == OWN_FILE => {
                read_mesh(&TextFile::from_bytes(name, include_bytes!("../data/fichera_v41.msh")))
            }
            _ => {
                let folder =
                    std::env::var("SPELT_REFERENCE").expect("SPELT_REFERENCE names a folder");
                let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
                read_mesh(&TextFile::read(&root.join(folder).join("fem/meshes").join(name))?)
            }
        };
        (0..self.count("adapt")).try_fold(mesh?.refined(self.count("refine"))?, |mesh, step| {
            mesh.refined_where(|cell| {
                let offsets =
                    mesh.position(cell, [0.5; 3]).into_iter().zip([0.31, 0.42, 0.27]).take(dim);
                offsets.map(|(x, centre)| (x - centre).powi(2)).sum::<f64>().sqrt()
                    < 0.37 / f64::from(1 << step)
            })
        })
    }

    fn problem(&self) -> Result<Problem> {
        let problem = match self.text("problem") {
            "step64" => Problem::step_64(1),
            "step37" => Problem::step_37(1),
            "poisson" => Problem::default(),
            _ => {
                let (kappa, s) = (if self.count("dim") == 2 { 5 } else { 14 }, "(x + 2*y + 3*z)");
                Problem {
                    a: "1 + r^2".parse()?,
                    c: 2.0.into(),
                    f: format!("({kappa} * (1 + r^2) + 2) * {WAVE} - 2 * {s} * cos{s}").parse()?,
                    dirichlet: Some(WAVE.parse()?),
                    exact: Some(WAVE.parse()?),
                    ..Problem::default()
                }
            }
        };
        Ok(Problem { degree: self.count("p"), quadrature: Some(self.count("q")), ..problem })
    }

    /// Solves with no preconditioner and by multigrid, and compares every column.
    pub fn check(&self, space: &ExecSpace) -> Result<()> {
        let (mesh, problem) = (self.mesh()?, self.problem()?);
        let expect = |column: &str, found: f64, tolerance: f64| {
            assert_close(
                &format!("{column} of {}", self.0),
                found,
                self.text(column).parse().unwrap(),
                tolerance,
            );
        };
        let plain = Problem { preconditioner: Preconditioner::None, ..problem.clone() }
            .solve_on(space, &mesh)?;
        let iterations = self.count("cg_its") as f64;
        expect("cg_its", plain.outcome.iterations as f64, (2.0 / iterations).max(0.03) + 1e-12);
        let fast = problem.solve_on(space, &mesh)?;
        // The cells that were cut from tetrahedra are skewed, which costs a point smoother more.
        let most = if self.text("mesh") == OWN_FILE { 20 } else { 16 };
        assert!(fast.outcome.iterations <= most, "multigrid {} for {}", fast.outcome, self.0);

        for solution in [&plain, &fast] {
            let measures = solution.measures;
            expect("cells", mesh.cell_count() as f64, 0.0);
            expect("dofs", solution.values.len() as f64, 0.0);
            expect("free_dofs", solution.free_count as f64, 0.0);
            expect("volume", measures.volume, 1e-10);
            expect("int_u", measures.integral, 1e-8);
            expect("l2_u", measures.l2, 1e-8);
            expect("h1_u", measures.h1, 1e-8);
            if let Some(error) = measures.l2_error {
                expect(
                    "l2_error",
                    error,
                    1e-3 + 1e-10 / self.text("l2_error").parse::<f64>().unwrap(),
                );
            }
        }

        let cells =
            MatrixFree::with_quadrature(&plain.functions, Quadrature::Gauss(self.count("q")))?;
        let w = plain.functions.interpolate(|[x, y, z]| (x + 2.0 * y + 3.0 * z).sin());
        let (w, mut image) = (View::from_slice(space, "w", &w)?, cells.vector("Aw")?);
        let mut physics = problem.physics(&cells)?;
        physics.f = Coefficient::Zero;
        cells.apply(&physics, &w, &mut image)?;
        expect("wAw", vector::dot(&w, &image)?, 1e-10);
        expect("norm_Aw", vector::norm_2(&image)?, 1e-10);
        Ok(())
    }
}
