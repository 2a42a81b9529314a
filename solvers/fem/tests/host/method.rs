//! What the theory of finite elements promises.

use std::f64::consts::PI;

use spelt::ExecSpace;
use spelt_fem::formats::{Plot, read_mesh};
use spelt_fem::{FunctionSpace, Mesh, kelly_indicators};
use spelt_io::TextFile;

use crate::reference::assert_close;
use crate::{problem, solve};

#[test]
fn a_linear_solution_is_exact_on_every_mesh() {
    let fichera =
        read_mesh(&TextFile::from_bytes("fichera", include_bytes!("../data/fichera_v41.msh")));
    let meshes = [
        fichera,
        Mesh::l_shape(3),
        Mesh::ball(3),
        Mesh::ball(2),
        Mesh::shell(2),
        Mesh::warped_cube(2, 3),
    ];
    // Enough points to integrate a curved cell's map exactly.
    let problem = problem("degree = 2\nquadrature = 4\nf = 0\ndirichlet = '1 + x - 2*y + z'\nexact = '1 + x - 2*y + z'").unwrap();
    for mesh in meshes {
        let once = mesh.unwrap().refined_where(|cell| cell % 50 == 1).unwrap();
        let twice = once.refined_where(|cell| cell == 4).unwrap();
        let solution = problem.solve_on(&ExecSpace::cpu().unwrap(), &twice).unwrap();
        assert!(solution.measures.l2_error.unwrap() < 1e-11, "{:?}", solution.measures);
        assert!(problem.indicators(&solution).iter().all(|&indicator| indicator < 1e-9));
    }
}

#[test]
fn the_error_falls_at_the_best_rate_on_a_disc() {
    for degree in 1..=4 {
        let error = |refine| {
            let text = format!(
                "mesh = 'ball'\ndim = 2\nrefine = {refine}\ndegree = {degree}\nc = 1\nf = '-exp(x+y)'\nneumann = '(x+y)/r * exp(x+y)'\nexact = 'exp(x+y)'"
            );
            solve(&text).unwrap().measures.l2_error.unwrap()
        };
        let rate = (error(3) / error(4)).log2();
        assert!(rate > f64::from(degree) + 0.8, "degree {degree} has the rate {rate}");
    }
}

#[test]
fn round_meshes_have_their_volumes() {
    for (mesh, dim, volume) in [
        ("ball", 2, PI),
        ("shell", 2, 0.75 * PI),
        ("ball", 3, 4.0 / 3.0 * PI),
        ("shell", 3, 3.5 / 3.0 * PI),
    ] {
        let solution =
            solve(&format!("mesh = '{mesh}'\ndim = {dim}\nrefine = 1\ndegree = 6")).unwrap();
        assert_close(mesh, solution.measures.volume, volume, 1e-5);
    }
}

#[test]
fn a_kink_has_kellys_indicator() {
    let mesh = Mesh::cube(2, 2).unwrap().refined_where(|cell| cell == 0).unwrap();
    let functions = FunctionSpace::new(&ExecSpace::cpu().unwrap(), &mesh, 2).unwrap();
    let indicators =
        kelly_indicators(&functions, &functions.interpolate(|[x, ..]| (x - 0.5).abs()), |_, _| 3.0);
    for (cell, indicator) in indicators.into_iter().enumerate() {
        let [left, right] = [0.0, 1.0].map(|x| mesh.position(cell, [x; 3])[0]);
        let (side, jump) = (right - left, if left == 0.5 || right == 0.5 { 6.0f64 } else { 0.0 });
        assert!(
            (indicator - (2f64.sqrt() * side / 24.0 * side * jump * jump).sqrt()).abs() < 1e-12
        );
    }
}

#[test]
fn adaptive_refinement_beats_uniform_at_a_corner() {
    let singular = "'r^(2/3) * sin(2/3 * (atan2(x - y, -x - y) + 3*pi/4))'";
    let common = format!(
        "mesh = 'lshape'\ndim = 2\ndegree = 2\nf = 0\ndirichlet = {singular}\nexact = {singular}\n"
    );
    let [uniform, adaptive] = ["refine = 4", "refine = 1\nadapt = 5"]
        .map(|how| solve(&format!("{common}{how}")).unwrap());
    assert!(adaptive.values.len() < uniform.values.len());
    assert!(adaptive.measures.l2_error.unwrap() < 0.2 * uniform.measures.l2_error.unwrap());
    assert!(adaptive.outcome.iterations <= 8, "{}", adaptive.outcome);
}

#[test]
fn a_large_unrefined_mesh_gets_algebraic_levels() {
    for text in ["mesh = 'warp:75'\ndim = 2\ndegree = 1", "mesh = 'warp:15'\ndegree = 1"] {
        let outcome = solve(text).unwrap().outcome;
        assert!((2..=15).contains(&outcome.iterations), "{outcome}");
    }
}

#[test]
fn no_load_takes_no_iterations() {
    let solution = solve("mesh = 'cube:2'\nf = 0").unwrap();
    assert_eq!(
        (solution.outcome.iterations, solution.outcome.residual, solution.measures.l2),
        (0, 0.0, 0.0)
    );
    let all_fixed = solve("mesh = 'cube:1'\ndegree = 1\ndirichlet = 2").unwrap();
    assert_eq!(all_fixed.values, [2.0; 8]);

    let folder = tempfile::tempdir().unwrap();
    Plot::new(&solution.functions, &solution.values)
        .unwrap()
        .save_vtu(&folder.path().join("u.vtu"))
        .unwrap();
    let text =
        String::from_utf8_lossy(&std::fs::read(folder.path().join("u.vtu")).unwrap()).into_owned();
    assert!(
        text.contains(r#"NumberOfPoints="343" NumberOfCells="216""#)
            && text.contains(r#"Name="solution""#)
    );
}

#[test]
fn ill_conditioned_problems_are_solved() {
    let integral =
        |text: &str| solve(&format!("dim = 2\ndegree = 2\n{text}")).unwrap().measures.integral;
    assert_close(
        "a faint reaction",
        integral("neumann = 0\nc = 1e-6\nf = '1e-6 * (1 + x)'"),
        1.5,
        1e-6,
    );
    assert_close("beyond f32", 1e40 * integral("a = 1e40"), integral(""), 1e-10);
    let inclusion =
        |a: &str| integral(&format!("a = '1 + {a} * (abs(x-.5) < .25) * (abs(y-.5) < .25)'"));
    assert_close("a stiff inclusion", inclusion("1e8"), inclusion("1e6"), 1e-5);
    assert_eq!(integral("f = 0\nadapt = 100"), 0.0);
}
