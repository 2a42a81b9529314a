//! Tests that need a process to themselves.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, thread};

/// Runs the calling test again in a new process, where this calls `body` and gives `None`.
/// In the first process it gives what the second wrote to stderr.
pub fn in_own_process(settings: &[(&str, &OsStr)], body: impl FnOnce()) -> Option<String> {
    const IS_CHILD: &str = "SPELT_TEST_IS_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        body();
        return None;
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
    let output = command.env(IS_CHILD, "1").envs(settings.iter().copied()).output().unwrap();
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(stdout.contains("1 passed") && output.status.success(), "{stdout}{stderr}");
    Some(stderr.into_owned())
}
