//! Ctrl-C, and a batch system's request to end.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// What shells report for a program that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static IS_ASKED_TO_STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Until a solver watches the flag, a signal ends the program as usual.
static IS_UNWATCHED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Call it before any back end is loaded. The LLVM in an OpenCL driver installs handlers that pass a
/// signal on to those that were there before; with none, it would end the program unsaved.
pub fn install() -> io::Result<()> {
    flag::register_conditional_shutdown(SIGINT, EXIT_CODE.into(), IS_ASKED_TO_STOP.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, IS_UNWATCHED.clone())?;
        flag::register(signal, IS_ASKED_TO_STOP.clone())?;
    }
    Ok(())
}

/// A flag that the first signal sets from now on. A second Ctrl-C ends the program at once.
pub fn stop_flag() -> &'static AtomicBool {
    IS_UNWATCHED.store(false, Ordering::SeqCst);
    &IS_ASKED_TO_STOP
}
