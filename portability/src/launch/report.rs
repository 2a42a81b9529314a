//! How a device's threads agree on one fault to tell the host.
//!
//! The first launch to fault claims the record. Its threads then cut their faults into pieces, put
//! each under their order, and keep the best by an atomic maximum. All pieces thus come from the
//! fault that a serial run would meet first, with no lock.

use spelt_codegen::fault::Text;

use super::workspace::Raw;
use crate::backend::Allocation;
use crate::language::fault::Report;
use crate::language::intrinsics::first_fault;
use crate::{Atomic, Error, portable};

const PIECE_BITS: usize = 4;
const PIECE_MASK: u64 = (1 << PIECE_BITS) - 1;
const PIECES_PER_WORD: usize = 64 / PIECE_BITS;
/// Those of the index, the extent and the site.
const PIECES: usize = 2 * PIECES_PER_WORD + PIECES_PER_WORD / 2;
/// The launch and its label come first.
const HEADER_WORDS: usize = 2;
/// The record ends with the number of words that kernels have printed. The log of those follows it.
pub(super) const RECORD_WORDS: usize = HEADER_WORDS + PIECES + 1;
pub(super) const LOG_WORDS: usize = 1 << 17;

/// What a driver needs to report a fault.
#[portable]
pub(crate) struct Reporter {
    record: Raw<Atomic<u64>>,
    /// A word that the host can see without a copy.
    flag: Raw<u64>,
    launch: u64,
    label: u32,
    /// Given at run time, so that no compiler unrolls the loop over them.
    pieces: u32,
}

#[portable]
impl Reporter {
    #[host]
    pub(super) fn new(record: Allocation, flag: Allocation, launch: u64, label: Text) -> Self {
        let (record, flag) = (Raw::new(record, 0), Raw::new(flag, 0));
        Self { record, flag, launch, label: label.number(), pieces: PIECES as u32 }
    }

    fn word(&self, index: usize) -> &Atomic<u64> {
        // SAFETY: callers stay within the record and the log, whose words are atomic.
        unsafe { self.record.at(index) }
    }

    fn alert_host(&self) {
        // SAFETY: all who write the flag write the same value.
        *unsafe { self.flag.at(0) } = 1;
    }

    /// Adds an entry to the log: its length, and then `words`. A length of 0 ends a full log.
    pub fn log<const N: usize>(&self, words: [[u64; 2]; N]) {
        let at = self.word(RECORD_WORDS - 1).fetch_add(2 * N as u64 + 1) as usize;
        self.alert_host();
        if at + 2 * N < LOG_WORDS {
            self.word(RECORD_WORDS + at).store(2 * N as u64);
            for k in 0..2 * N {
                self.word(RECORD_WORDS + at + 1 + k).store(words[k / 2][k % 2]);
            }
        } else if at < LOG_WORDS {
            self.word(RECORD_WORDS + at).store(0);
        }
    }

    /// Reports this thread's first fault, if it had one.
    pub fn finish(&self) {
        let (site, order, index, extent) = first_fault();
        if site == 0 {
            return;
        }
        let rank = !order << PIECE_BITS;
        // Reading first keeps a million faulting threads from queueing on the atomics, and a
        // graph's second fault in one iteration from mixing with its first.
        if self.word(HEADER_WORDS).load() >= rank {
            return;
        }
        let owner = self.word(0).compare_exchange(0, self.launch);
        if owner != 0 && owner != self.launch {
            return;
        }
        self.alert_host();
        self.word(1).store(self.label as u64);
        let (mut piece, mut rest) = (0, index);
        while piece < self.pieces as usize {
            self.word(HEADER_WORDS + piece).fetch_max(rank | (rest & PIECE_MASK));
            piece += 1;
            rest >>= PIECE_BITS;
            if piece % PIECES_PER_WORD == 0 {
                rest = if piece == PIECES_PER_WORD { extent } else { site as u64 };
            }
        }
    }
}

/// The error in a record, if there is one.
pub(super) fn decode(record: &[u64; RECORD_WORDS]) -> Option<Error> {
    let mut words = record[HEADER_WORDS..][..PIECES].chunks(PIECES_PER_WORD).map(|pieces| {
        pieces.iter().rev().fold(0, |word, piece| word << PIECE_BITS | piece & PIECE_MASK)
    });
    let report = Report {
        index: words.next()? as usize,
        extent: words.next()? as usize,
        site: words.next()? as u32,
    };
    (record[0] != 0).then(|| report.into_error(Text::from_number(record[1] as u32).as_str()))
}
