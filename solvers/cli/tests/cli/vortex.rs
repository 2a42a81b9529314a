//! `spelt vortex`.

use std::f64::consts::TAU;

use crate::Sandbox;

#[test]
fn a_pair_turns_about_its_middle_and_the_output_is_an_input() {
    let sandbox = Sandbox::new();
    sandbox.write("pair", "2\n1 0 2\n0 0 2\n");
    let (table, _) = sandbox.run("vortex --induce pair --eps 0.01");
    let (header, rows) = table.split_once('\n').unwrap();
    let numbers: Vec<f64> =
        rows.trim().split([',', '\n']).map(|cell| cell.parse().unwrap()).collect();
    assert_eq!((header, &numbers[..4]), ("x,y,gamma,u,v,eps_star", &[1.0, 0.0, 2.0, 0.0][..]));
    assert!((numbers[4] - 2.0 / TAU).abs() < 1e-15 && numbers[10] == -numbers[4]);

    sandbox.write("again.csv", &table);
    assert_eq!(sandbox.run("vortex --induce again.csv --eps 0.01").0, table);
    sandbox.refuses("vortex --induce pair --eps 0.01 --tolerance 0", "the tolerance is 0.0");
}
