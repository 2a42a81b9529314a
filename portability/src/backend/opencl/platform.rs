//! Lists the devices, and reads their properties.

use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;

use ocl::ffi::{self, cl_device_id, cl_device_info, cl_int, cl_platform_id, cl_uint};

use crate::Result;
use crate::backend::discover::unavailable;

/// A device and its platform.
#[derive(Clone, Copy)]
pub(super) struct Hardware {
    pub platform: cl_platform_id,
    pub id: cl_device_id,
}

// SAFETY: these name things that last as long as the process, and any thread may use them.
unsafe impl Send for Hardware {}
// SAFETY: as above.
unsafe impl Sync for Hardware {}

/// The devices of all platforms, GPUs first. There is at least one.
pub(super) fn devices() -> Result<&'static [Hardware]> {
    // Once only, also because some drivers fail when threads start them side by side.
    static DEVICES: LazyLock<Vec<Hardware>> = LazyLock::new(|| {
        // SAFETY: both calls write at most as many ids as they are told, and one count.
        let mut devices: Vec<_> = unsafe {
            let platforms = list(|len, ids, count| ffi::clGetPlatformIDs(len, ids, count));
            let on_platform = |platform| {
                let all = ffi::CL_DEVICE_TYPE_ALL;
                let ids =
                    list(|len, ids, count| ffi::clGetDeviceIDs(platform, all, len, ids, count));
                ids.into_iter().map(move |id| Hardware { platform, id })
            };
            platforms.into_iter().flat_map(on_platform).collect()
        };
        devices.sort_by_key(|device| !device.is_gpu());
        devices
    });
    if DEVICES.is_empty() {
        let reason =
            "no platform has a device; install your GPU's OpenCL driver, or PoCL for the CPU";
        return Err(unavailable("opencl", reason));
    }
    Ok(&DEVICES)
}

/// Empty on failure, so that one broken platform does not hide the others.
fn list(query: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let mut count = 0;
    query(0, ptr::null_mut(), &mut count);
    let mut ids = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        query(count, ids.as_mut_ptr(), ptr::null_mut());
    }
    ids.retain(|id| !id.is_null());
    ids
}

/// The answer of a `clGet...Info` function, or nothing.
pub(super) fn read_bytes(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<u8> {
    let mut len = 0;
    query(0, ptr::null_mut(), &mut len);
    let mut bytes = vec![0; len];
    let is_read = len > 0 && query(len, bytes.as_mut_ptr().cast(), ptr::null_mut()) == 0;
    if is_read { bytes } else { Vec::new() }
}

pub(super) fn to_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').trim().to_owned()
}

impl Hardware {
    pub fn is_gpu(self) -> bool {
        // A simulator claims every type.
        let kinds = ffi::CL_DEVICE_TYPE_GPU | ffi::CL_DEVICE_TYPE_CPU;
        self.number(ffi::CL_DEVICE_TYPE) & kinds == ffi::CL_DEVICE_TYPE_GPU
    }

    /// Whether NVIDIA's own driver runs it, on a GPU that can shuffle.
    pub fn takes_ptx(self) -> bool {
        /// From the extension `cl_nv_device_attribute_query`.
        const COMPUTE_CAPABILITY_MAJOR: cl_device_info = 0x4000;
        self.text(ffi::CL_DEVICE_VERSION).contains("CUDA")
            && self.number(COMPUTE_CAPABILITY_MAJOR) >= 5
    }

    pub fn text(self, property: cl_device_info) -> String {
        to_text(&self.bytes(property))
    }

    /// An integer or a set of flags, or 0 if the device has no such property.
    pub fn number(self, property: cl_device_info) -> u64 {
        let bytes = self.bytes(property);
        let narrow = || bytes[..].try_into().map_or(0, u32::from_ne_bytes).into();
        bytes[..].try_into().map_or_else(|_| narrow(), u64::from_ne_bytes)
    }

    /// What keeps the device from running kernels with Rust's meaning, if anything.
    pub fn shortcoming(self) -> Option<&'static str> {
        let version = self.text(ffi::CL_DEVICE_VERSION);
        let keeps_denormals = self.number(ffi::CL_DEVICE_SINGLE_FP_CONFIG) & ffi::CL_FP_DENORM != 0;
        let faults = [
            (
                version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"),
                "predates OpenCL 1.2",
            ),
            (self.number(ffi::CL_DEVICE_COMPILER_AVAILABLE) == 0, "has no compiler"),
            (self.number(ffi::CL_DEVICE_DOUBLE_FP_CONFIG) == 0, "has no f64 arithmetic"),
            (!keeps_denormals, "flushes f32 denormals to zero"),
        ];
        faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
    }

    fn bytes(self, property: cl_device_info) -> Vec<u8> {
        // SAFETY: it writes at most `len` bytes, and one size.
        read_bytes(|len, to, size| unsafe {
            ffi::clGetDeviceInfo(self.id, property, len, to, size)
        })
    }
}
