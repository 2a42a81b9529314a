//! What a pattern asks of a device, and what its driver is told of the grid.

use std::any::TypeId;

use spelt_codegen::lower::TeamSize;
use spelt_codegen::twin::Callee;

use super::kernel::{ScratchSize, Site};
use super::report::Reporter;
use crate::language::intrinsics::{block_index, within};
use crate::{Const, portable};

/// The threads in a block, unless a team asks for another number.
pub(crate) const BLOCK_SIZE: usize = 256;
/// The most blocks in a launch: few enough for a fault's order to tell all threads apart.
pub(crate) const MAX_BLOCKS: usize = 1 << 30;

/// A launch of `driver(body, first, second, captures, context)`.
pub(crate) struct Job<'a> {
    pub header: Header,
    pub driver: fn() -> Callee,
    pub body: Option<&'a dyn Fn() -> Callee>,
    pub scratch: &'a [ScratchSize],
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub site: &'static Site,
    pub type_id: TypeId,
    pub blocks: usize,
    pub block_size: usize,
    /// How many blocks should fit a multiprocessor; 0 leaves it to the compiler.
    pub side_by_side: u32,
    /// How many iterations there are, or threads in all teams.
    pub points: usize,
    pub team: Option<TeamSize>,
    /// Whether the true count lies in device memory, so that `blocks` and `points` only bound it.
    pub is_counted: bool,
    /// Whether any number of blocks may run it, all writing the same.
    pub is_replicable: bool,
}

impl Header {
    /// For `blocks` of the usual size.
    pub fn new(site: &'static Site, type_id: TypeId, blocks: usize, points: usize) -> Self {
        Self {
            site,
            type_id,
            blocks,
            block_size: BLOCK_SIZE,
            side_by_side: 0,
            points,
            team: None,
            is_counted: false,
            is_replicable: false,
        }
    }
}

/// The last argument of every driver.
#[portable]
pub(crate) struct Context {
    pub reporter: Reporter,
    /// Whether the grid may have more blocks than the driver wants.
    pub has_spare_blocks: Const<bool>,
    /// Whether the blocks are taken from the last to the first.
    pub is_backwards: bool,
    /// How many blocks the grid has, if that is not how many the driver wants. Fusing expects it last.
    pub stride: Option<usize>,
}

#[portable]
impl Context {
    /// Runs `body` for each number in `0..count`, a whole block at a time, and then reports any fault.
    /// `most` is what the launch was sized for.
    pub fn for_blocks(&self, count: usize, most: usize, mut body: impl FnMut(usize)) {
        match self.stride {
            None if *self.has_spare_blocks && block_index() >= count => {}
            None => {
                let block = block_index() as u32;
                let block = if self.is_backwards { count as u32 - 1 - block } else { block };
                body(within(0, 0, block as usize, 0, most));
            }
            Some(stride) => {
                for block in (block_index()..count).step_by(stride) {
                    body(within(0, 0, block, 0, most));
                }
            }
        }
        self.reporter.finish();
    }
}
