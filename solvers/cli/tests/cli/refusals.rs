//! Mistakes end with a message that says what is wrong.

use crate::Sandbox;

#[test]
fn bad_flags_are_named_and_leave_no_files() {
    let sandbox = Sandbox::new();
    for (flags, message) in [
        ("-t -1", "the end time is -1.0"),
        ("-t nan", "the end time is NaN"),
        ("-e 0", "eta is 0.0"),
        ("-s -0.1", "the softening is -0.1"),
        ("-z 0", "the output interval is 0.0"),
        ("-z 1e-9", "a million outputs"),
        ("--energy-limit 0", "the energy limit is 0.0"),
        ("--order 5", "the order is 4 or 6"),
        ("--precision half", "double or mixed"),
        ("-g 2 --backend cpu:2", "-g asks for 2 devices"),
        ("--kroupa 5,1", "the greatest mass is 1.0"),
        ("--kroupa 5", "two numbers"),
        ("--tidal-radius 0", "the tidal radius is 0.0"),
        ("--pn 1", "--light-speed"),
        ("--pn 3 --light-speed 10", "among 1, 2 and 2.5"),
        ("--pn 1 --light-speed -1", "the speed of light is -1.0"),
        ("--pn 1 --light-speed 10", "name the pair"),
        ("--pn 1 --light-speed 10 --pn-pair 2,8", "no particle has the id 8"),
        ("--threads 0", "--threads"),
        ("--backend abacus", "`abacus` names no back end"),
        ("--backend cuda:99", "cuda"),
        ("-i stars.in", "cannot be used with"),
    ] {
        sandbox.refuses(&format!("nbody --plummer 8 {flags}"), message);
    }
    sandbox.refuses("nbody --plummer 1000000000000000000", "not enough memory");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn bad_input_gives_file_line_and_cause_and_spares_earlier_results() {
    let sandbox = Sandbox::new();
    sandbox.refuses("nbody -i stars.in", "stars.in: cannot read");
    sandbox.write("stars.in.out.log", "precious");
    sandbox.write("stars.in", "0 1 0 0 0 0 0 0\n\n1 1 one 0 0 0 0 0\n");
    sandbox.refuses("nbody -i stars.in", "stars.in:3: ");
    sandbox.write("stars.in", "4 1 0 0 0 0 0 0\n6 1 0 0 0 0 1 0\n");
    sandbox.refuses("nbody -i stars.in -s 0", "particles 4 and 6 are at the same place");
    assert_eq!(sandbox.read("stars.in.out.log"), "precious");
}

#[test]
fn a_run_that_cannot_go_on_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("fall.in", "4 0.5 0.5 0 0 0 0 0\n6 0.5 -0.5 0 0 0 0 0\n");
    sandbox.refuses("nbody -i fall.in -s 0 -t 2 --json", "particles 4 and 6 collide at t = 1.11");
    // Its last checkpoint serves to go on with the remedy.
    assert_eq!(sandbox.json("nbody -r fall.in.out.info -s 0.05")["time"], 2.0);
    sandbox.write("pn.in", include_str!("../../../nbody/tests/data/pn_binary.in"));
    sandbox.refuses("nbody -i pn.in --pn 1,2,2.5 --light-speed 3 -t 500 -z 100", "merge at t = ");
    sandbox.refuses("nbody --plummer 8 --energy-limit 1e-16", "above the limit of 1e-16");
}

#[test]
fn a_resumption_needs_a_later_time_and_a_sound_checkpoint() {
    let sandbox = Sandbox::new();
    sandbox.refuses("nbody -r run.out.info", "run.out.info: cannot read");
    sandbox.run("nbody --plummer 8 -t 0.25 -o run");
    sandbox.refuses("nbody -r run.out.info", "has reached t = 0.25");
    sandbox.refuses("nbody -r run.out.log -t 1", "expected the .info file");
    sandbox.write("run.out.checkpoint", "SPELT");
    sandbox
        .refuses("nbody -r run.out.info -t 1", "run.out.checkpoint: the checkpoint is cut short");
}
