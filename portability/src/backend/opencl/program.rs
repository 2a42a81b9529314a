//! Builds and launches OpenCL kernels.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use ocl::{core, ffi};
use spelt_codegen::ir::Kernel;
use spelt_codegen::print::{Dialect, OPENCL, OPENCL_NVIDIA, OPENCL_WIDENED, Source};

use super::device::buffer;
use super::platform::{read_bytes, to_text};
use super::queue::Queue;
use crate::Result;
use crate::backend::cache::Cache;
use crate::backend::source::{compile_error, source_of};
use crate::backend::{Launch, Program, RawQueue};

const ROUNDED_OPTIONS: &CStr = c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt";

pub(super) struct Compiler {
    queue: Arc<Queue>,
    dialect: &'static Dialect,
    options: &'static CStr,
    /// The device, its driver and the options, for the cache.
    identity: String,
    cache: Cache,
}

impl Compiler {
    pub fn new(queue: Arc<Queue>) -> Self {
        let hardware = queue.hardware;
        let abilities = hardware.number(ffi::CL_DEVICE_SINGLE_FP_CONFIG);
        let rounds_well = abilities & ffi::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let (dialect, options) = match (hardware.takes_ptx(), rounds_well) {
            (true, _) => (&OPENCL_NVIDIA, ROUNDED_OPTIONS),
            (false, true) => (&OPENCL, ROUNDED_OPTIONS),
            (false, false) => (&OPENCL_WIDENED, c"-cl-std=CL1.2 -w"),
        };
        let names = [ffi::CL_DEVICE_NAME, ffi::CL_DEVICE_VERSION, ffi::CL_DRIVER_VERSION];
        let identity = format!("{:?} {options:?}", names.map(|name| hardware.text(name)));
        Self { queue, dialect, options, identity, cache: Cache::from_env() }
    }

    pub fn compile(&self, kernel: &Kernel) -> Result<Box<dyn Program>> {
        let source = source_of(kernel, self.dialect)?;
        let load = |binary: &[u8]| self.build(&self.create_from_binary(binary)?, kernel, &source);
        let build = || {
            let program = self.create_from_text(&source.text)?;
            Ok((self.build(&program, kernel, &source)?, binary_of(&program)))
        };
        Ok(Box::new(self.cache.load_or_build(&[&self.identity, &source.text], load, build)?))
    }

    fn create_from_text(&self, text: &str) -> Result<core::Program> {
        let (context, mut status) = (self.queue.context(), 0);
        // SAFETY: one string is given with its length, and the program is owned only if valid.
        unsafe {
            let (start, len) = (text.as_ptr().cast(), text.len());
            let program = ffi::clCreateProgramWithSource(context, 1, &start, &len, &mut status);
            self.queue.check("clCreateProgramWithSource", status)?;
            Ok(core::Program::from_raw_create_ptr(program))
        }
    }

    fn create_from_binary(&self, binary: &[u8]) -> Result<core::Program> {
        let (context, id, mut status) = (self.queue.context(), self.queue.hardware.id, 0);
        // SAFETY: one binary is given with its length, and the program is owned only if valid.
        unsafe {
            let (start, len, unasked) = (binary.as_ptr(), binary.len(), ptr::null_mut());
            let program =
                ffi::clCreateProgramWithBinary(context, 1, &id, &len, &start, unasked, &mut status);
            self.queue.check("clCreateProgramWithBinary", status)?;
            Ok(core::Program::from_raw_create_ptr(program))
        }
    }

    fn build(
        &self,
        program: &core::Program,
        kernel: &Kernel,
        source: &Source,
    ) -> Result<OpenClProgram> {
        let (program, id, options) =
            (program.as_ptr(), self.queue.hardware.id, self.options.as_ptr());
        // SAFETY: the program is alive, and with no callback the call returns when it is done.
        let mut status =
            unsafe { ffi::clBuildProgram(program, 1, &id, options, None, ptr::null_mut()) };
        if status == ffi::CL_BUILD_PROGRAM_FAILURE {
            // SAFETY: it writes at most `len` bytes, and one size.
            let log = read_bytes(|len, to, size| unsafe {
                ffi::clGetProgramBuildInfo(program, id, ffi::CL_PROGRAM_BUILD_LOG, len, to, size)
            });
            return Err(compile_error(kernel, to_text(&log)));
        }
        self.queue.check("clBuildProgram", status)?;
        let entry = CString::new(&*source.entry).expect("an identifier has no NUL");
        // SAFETY: the program is built, and the kernel, which keeps it alive, is owned only if valid.
        let function = unsafe {
            let function = ffi::clCreateKernel(program, entry.as_ptr(), &mut status);
            self.queue.check("clCreateKernel", status)?;
            core::Kernel::from_raw_create_ptr(function)
        };
        Ok(OpenClProgram {
            function: Mutex::new(function),
            queue: Arc::clone(&self.queue),
            block_size: kernel.block_size as usize,
            has_scratch: source.has_scratch,
        })
    }
}

/// What a program of one device was built into, if the driver will tell.
fn binary_of(program: &core::Program) -> Option<Vec<u8>> {
    // SAFETY: with one device, each query takes one word: a size, then a pointer to so many bytes.
    let query = |what, word| unsafe {
        ffi::clGetProgramInfo(program.as_ptr(), what, size_of::<usize>(), word, ptr::null_mut())
            == 0
    };
    let mut len = 0usize;
    if !query(ffi::CL_PROGRAM_BINARY_SIZES, (&raw mut len).cast()) || len == 0 {
        return None;
    }
    let mut binary = vec![0u8; len];
    let mut start = binary.as_mut_ptr();
    query(ffi::CL_PROGRAM_BINARIES, (&raw mut start).cast()).then_some(binary)
}

struct OpenClProgram {
    /// Arguments are state of the kernel object, so one launch at a time may set them.
    function: Mutex<core::Kernel>,
    queue: Arc<Queue>,
    block_size: usize,
    has_scratch: bool,
}

impl Program for OpenClProgram {
    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        let guard = self.function.lock().unwrap_or_else(PoisonError::into_inner);
        let (function, mut index) = (guard.as_ptr(), 0);
        let mut push = |size, value| {
            // SAFETY: `value` is null or points to `size` bytes, which are copied at once.
            let status = unsafe { ffi::clSetKernelArg(function, index, size, value) };
            index += 1;
            self.queue.check("clSetKernelArg", status)
        };
        for &allocation in launch.buffers {
            let buffer = buffer(allocation);
            push(size_of_val(&buffer), (&raw const buffer).cast())?;
        }
        for word in launch.words {
            push(size_of_val(word), ptr::from_ref(word).cast())?;
        }
        if self.has_scratch {
            // A size of 0 is refused.
            push((launch.scratch_bytes as usize).max(1).next_multiple_of(16), ptr::null())?;
        }
        let (block, threads) = (self.block_size, launch.blocks as usize * self.block_size);
        let (commands, no_offset) = (queue.0 as _, ptr::null());
        let (no_events, no_event) = (ptr::null(), ptr::null_mut());
        // SAFETY: the caller gave a queue of this device and the kernel's own arguments, and all are set.
        let status = unsafe {
            ffi::clEnqueueNDRangeKernel(
                commands, function, 1, no_offset, &threads, &block, 0, no_events, no_event,
            )
        };
        self.queue.check("clEnqueueNDRangeKernel", status)
    }
}
