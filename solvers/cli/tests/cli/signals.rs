//! Ctrl-C.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Sandbox, text};

#[test]
fn an_interrupted_run_resumes_bit_for_bit() {
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        // It would go on for days, so the signal cannot come too late.
        let mut command = sandbox.command("nbody --plummer 32 -t 1e9 -z 1e9 -o a&b -p");
        // Looking for a device loads every driver that is built in.
        command.env("SPELT_BACKEND", "auto");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());

        let output = child.wait_with_output().unwrap();
        let notes = text(output.stderr);
        assert_eq!(output.status.code(), Some(130), "{notes}");
        assert!(notes.contains("spelt nbody -r 'a&b.out.info'"), "{notes}");
        let (_, rest) = notes.split_once("Stopped at t = ").unwrap();
        let end = rest.split_once(". ").unwrap().0.parse::<f64>().unwrap() + 0.1;

        sandbox.run(&format!("nbody -r a&b.out.info -t {end} --backend auto"));
        sandbox.run(&format!("nbody --plummer 32 -t {end} -z 1e9 -o whole --backend auto"));
        assert!(sandbox.read("a&b.out.snapshot_01") == sandbox.read("whole.out.snapshot_01"));
    }
}
