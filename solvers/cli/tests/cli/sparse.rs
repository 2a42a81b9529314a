//! `spelt sparse`.

use crate::Sandbox;

const BANNER: &str = "%%MatrixMarket matrix coordinate real";
/// Positive definite, and yet IC(0) breaks down on it (Kershaw 1978).
const KERSHAW: &str =
    "symmetric\n4 4 8\n1 1 3\n2 1 -2\n4 1 2\n2 2 3\n3 2 -2\n3 3 3\n4 3 -2\n4 4 3\n";

#[test]
fn every_method_finds_the_solution() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtx", &format!("{BANNER} {KERSHAW}"));
    let iterative = [
        "cg",
        "cg --preconditioner ic --shift 1",
        "cg --preconditioner amg",
        "gmres --preconditioner ilu",
        "bicgstab --preconditioner jacobi",
    ];
    for method in iterative.into_iter().chain(["cholesky", "lu", "dense-lu"]) {
        let summary = sandbox.json(&format!("sparse a.mtx --method {method}"));
        assert!(
            (summary["solution_norm"].as_f64().unwrap() - 10.77032961427).abs() < 1e-8,
            "{method}"
        );
        assert!(summary["residual"].as_f64().unwrap() < 1e-10, "{method}");
    }
    sandbox.refuses("sparse a.mtx --preconditioner ic", "in row 4; try a shift");
}

#[test]
fn several_right_hand_sides_are_solved_and_written() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtx", &format!("{BANNER} skew-symmetric\n2 2 1\n2 1 2\n"));
    sandbox.write("b.mtx", "%%MatrixMarket matrix array real general\n2 2\n2\n4\n0\n0\n");
    assert_eq!(sandbox.json("sparse a.mtx --rhs b.mtx")["method"], "gmres");
    sandbox.run("sparse a.mtx --rhs b.mtx --method lu --out x.mtx");
    let numbers: Vec<f64> =
        sandbox.read("x.mtx").lines().skip(2).map(|line| line.parse().unwrap()).collect();
    assert_eq!(numbers, [2.0, -1.0, 0.0, 0.0]);
    sandbox.refuses("sparse a.mtx --out .", "must name a file");
    sandbox.refuses("sparse a.mtx --method cg", "must be symmetric");
    sandbox.refuses("sparse stencil:2 --rhs b.mtx", "this has 2 rows, but the matrix has 8");
}

#[test]
fn bad_systems_are_refused() {
    let sandbox = Sandbox::new();
    for (matrix, flags, expected) in [
        ("general\n2 3 1\n1 1 1\n", "", "must be square"),
        ("general\n2000000000 2000000000 1\n1 1 1\n", "", "only 1 entries"),
        ("symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 4\n", "--method lu", "singular"),
        ("symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 4\n", "--method dense-lu", "singular"),
        ("symmetric\n2 2 2\n1 1 1\n2 2 -1\n", "--method cholesky", "the pivot of row 2"),
        ("symmetric\n2 2 2\n1 1 1\n2 2 -1\n", "", "cg broke down"),
        (
            "symmetric\n2 2 3\n1 1 1\n2 1 1\n2 2 1.0000000000000002\n",
            "--method lu",
            "working precision",
        ),
        (KERSHAW, "--max-iterations 1", "did not converge"),
    ] {
        sandbox.write("a.mtx", &format!("{BANNER} {matrix}"));
        sandbox.refuses(&format!("sparse a.mtx {flags}"), expected);
    }
}

#[test]
fn equations_of_very_different_sizes_are_solved() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.mtx", &format!("{BANNER} general\n2 2 4\n1 1 1e20\n1 2 -1e20\n2 1 1\n2 2 1\n"));
    for method in ["lu", "dense-lu"] {
        let summary = sandbox.json(&format!("sparse a.mtx --method {method}"));
        assert!((summary["solution_norm"].as_f64().unwrap() - 0.5f64.sqrt()).abs() < 1e-15);
    }
}
