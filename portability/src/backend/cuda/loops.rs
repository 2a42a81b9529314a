//! Loops in CUDA graphs: a conditional node, whose condition a small kernel sets.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

use cudarc::driver::sys;

use super::context::cuda;
use crate::backend::gpu::{Handle, Loops, Outcome, Status, Test};

/// What this file calls.
pub(super) const FUNCTIONS: [&str; 5] = [
    "cuGraphConditionalHandleCreate",
    "cuGraphAddNode",
    "cuStreamBeginCaptureToGraph",
    "cuStreamGetCaptureInfo_v2",
    "cuStreamUpdateCaptureDependencies",
];
/// The first version with loops.
pub(super) const MIN_VERSION: c_int = 12_040;

pub(super) const ENTRY: &str = "test_loop";
/// The driver supplies `cudaGraphSetConditional` when it loads this.
pub(super) const SOURCE: &str = r#"
typedef unsigned long long u64;
extern "C" __device__ void cudaGraphSetConditional(u64 handle, unsigned value);
extern "C" __global__ void test_loop(u64 handle, const bool* flag, u64 stops_at, u64* passes, u64 limit, const u64* faults, u64 is_first) {
    u64 done = is_first ? 0 : *passes + 1;
    *passes = done;
    cudaGraphSetConditional(handle, done < limit && !*faults && !(flag && *flag == (bool)stops_at));
}
"#;

/// The loaded kernel. It is small, and stays as long as the context.
pub(super) struct Conditionals {
    function: Handle,
    context: Handle,
}

impl Conditionals {
    pub fn load(context: Handle, binary: &[u8]) -> Outcome<Self> {
        let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the binary is fresh from the compiler, and each call writes one handle.
        unsafe {
            cuda!(cuModuleLoadData(&mut module, binary.as_ptr().cast()))?;
            cuda!(cuModuleGetFunction(&mut function, module, c"test_loop".as_ptr()))?;
        }
        Ok(Self { function: Handle(function.cast()), context })
    }

    unsafe fn queue_test(
        &self,
        stream: Handle,
        condition: u64,
        test: Test,
        is_first: bool,
    ) -> Outcome<()> {
        let (flag, stops_at) = test
            .flag
            .map_or((0, false), |(at, stops_at)| (at.allocation.0 + at.offset as u64, stops_at));
        let mut words = [
            condition,
            flag,
            stops_at.into(),
            test.counter.0,
            test.limit,
            test.faults.0,
            is_first.into(),
        ];
        let mut parameters = words.each_mut().map(|word| ptr::from_mut(word).cast::<c_void>());
        // SAFETY: these are the kernel's seven parameters, which the driver copies.
        unsafe {
            cuda!(cuLaunchKernel(
                self.function.0.cast(),
                1,
                1,
                1,
                1,
                1,
                1,
                0,
                stream.0.cast(),
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }
}

/// The graph that a stream is capturing, and the nodes that its next launch would follow.
unsafe fn capture_state(stream: Handle) -> Outcome<(sys::CUgraph, *const sys::CUgraphNode, usize)> {
    let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    let (mut graph, mut last, mut count) = (ptr::null_mut(), ptr::null(), 0);
    // SAFETY: it writes each of these once; the id is optional.
    unsafe {
        cuda!(cuStreamGetCaptureInfo_v2(
            stream.0.cast(),
            &mut status,
            ptr::null_mut(),
            &mut graph,
            &mut last,
            &mut count
        ))
    }?;
    Ok((graph, last, count))
}

impl Loops for Conditionals {
    unsafe fn capture(
        &self,
        outer: Handle,
        inner: Handle,
        test: Test,
        body: &mut dyn FnMut() -> Outcome<()>,
    ) -> Outcome<()> {
        let (mut condition, mut node, context) = (0, ptr::null_mut(), self.context.0.cast());
        // SAFETY: `outer` is capturing and `inner` is idle. The driver wants unused parameters
        // zeroed, and owns the body's graph.
        unsafe {
            cuda!(cuGraphConditionalHandleCreate(
                &mut condition,
                capture_state(outer)?.0,
                context,
                0,
                0
            ))?;
            self.queue_test(outer, condition, test, true)?;

            let mut parameters: sys::CUgraphNodeParams = mem::zeroed();
            parameters.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
            parameters.__bindgen_anon_1.conditional = sys::CUDA_CONDITIONAL_NODE_PARAMS {
                handle: condition,
                type_: sys::CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
                size: 1,
                phGraph_out: ptr::null_mut(),
                ctx: context,
            };
            let (graph, last, count) = capture_state(outer)?;
            cuda!(cuGraphAddNode(&mut node, graph, last, count, &mut parameters))?;
            let replace =
                sys::CUstreamUpdateCaptureDependencies_flags::CU_STREAM_SET_CAPTURE_DEPENDENCIES;
            cuda!(cuStreamUpdateCaptureDependencies(outer.0.cast(), &mut node, 1, replace as u32))?;

            let mut graph = *parameters.__bindgen_anon_1.conditional.phGraph_out;
            let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            cuda!(cuStreamBeginCaptureToGraph(
                inner.0.cast(),
                graph,
                ptr::null(),
                ptr::null(),
                0,
                mode
            ))?;
            let captured = body().and_then(|()| self.queue_test(inner, condition, test, false));
            captured.and(cuda!(cuStreamEndCapture(inner.0.cast(), &mut graph)))
        }
    }
}
