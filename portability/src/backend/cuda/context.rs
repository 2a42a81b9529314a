//! A device's primary context, which is the one that other CUDA libraries use too.

use std::ffi::{c_int, c_uint};
use std::ptr;

use cudarc::driver::sys::{self, CUfunction_attribute::*};

use super::loops::{self, Conditionals};
use crate::backend::gpu::{Context, Driver, Handle, Loops, Outcome, Status, Toolchain, symbol};

/// What this file calls.
pub(super) const FUNCTIONS: [&str; 6] = [
    "cuDevicePrimaryCtxRetain",
    "cuCtxGetCurrent",
    "cuCtxSetCurrent",
    "cuFuncGetAttribute",
    "cuFuncSetAttribute",
    "cuStreamWriteValue32_v2",
];

macro_rules! cuda {
    ($function:ident($($argument:expr),*)) => {
        Status::check(stringify!($function), sys::$function($($argument),*) as c_int)
    };
}
pub(super) use cuda;

/// It is never released, as in CUDA's own runtime: making it again for the next space is slow.
#[derive(Clone)]
pub(super) struct PrimaryContext {
    handle: Handle,
}

impl PrimaryContext {
    pub fn retain(device: c_int) -> Outcome<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: it writes one handle, and checks the device.
        unsafe { cuda!(cuDevicePrimaryCtxRetain(&mut context, device)) }?;
        Ok(Self { handle: Handle(context.cast()) })
    }
}

impl Context for PrimaryContext {
    fn mapped_flags(&self) -> c_uint {
        sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP
    }

    /// Asks the driver each time, since other code on the thread may have changed the context.
    #[inline]
    fn bind(&self) -> Outcome<()> {
        let (mut current, wanted) = (ptr::null_mut(), self.handle.0.cast());
        // SAFETY: the first call writes one handle, and the context is retained.
        unsafe {
            cuda!(cuCtxGetCurrent(&mut current))?;
            if current == wanted { Ok(()) } else { cuda!(cuCtxSetCurrent(wanted)) }
        }
    }

    unsafe fn signal(&self, stream: Handle, address: u64, value: u32) -> bool {
        // SAFETY: as the caller promised. With no flags, a memory fence comes before the write.
        unsafe { cuda!(cuStreamWriteValue32_v2(stream.0.cast(), address, value, 0)) }.is_ok()
    }

    fn loops(&self, driver: &Driver, toolchain: &Toolchain) -> Option<Box<dyn Loops>> {
        // SAFETY: the library is loaded, and no function is called through this type.
        let has =
            |name: &&str| unsafe { symbol::<unsafe extern "C" fn()>(sys::culib(), name) }.is_ok();
        if driver.version().ok()? < loops::MIN_VERSION || !loops::FUNCTIONS.iter().all(has) {
            return None;
        }
        let binary = toolchain.compile_text(loops::ENTRY, loops::SOURCE).ok()?;
        Some(Box::new(Conditionals::load(self.handle, &binary).ok()?))
    }

    /// Without this, a launch is refused above 48 KiB.
    unsafe fn allow_shared_memory(&self, function: Handle, bytes: usize) -> Outcome<()> {
        let (function, mut fixed) = (function.0.cast(), 0);
        // SAFETY: the caller's function is loaded, and the first call writes one `int`.
        unsafe {
            cuda!(cuFuncGetAttribute(&mut fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function))?;
            let rest = bytes as c_int - fixed;
            cuda!(cuFuncSetAttribute(
                function,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                rest
            ))
        }
    }
}
