//! How a solver shares out its memory.
//!
//! Sizes are counted, not asked of the system, so that a limit stops a solve at the same point
//! every time and number of threads.

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::MEMORY;

use crate::problem::Sizes;

pub const MEGABYTE: usize = 1_000_000;
/// The program's code, its libraries' buffers and its threads' stacks.
const PROGRAM: usize = 24 * MEGABYTE;
/// More beliefs than this at once make nothing faster.
const MAX_WIDTH: usize = 256;
/// With fewer backups than this in an iteration, no episode gets far.
const LEAST_BACKUPS: usize = 64;

#[derive(Clone, Copy)]
pub struct Budget {
    pub sizes: Sizes,
    /// How many beliefs may be expanded at once.
    pub width: usize,
    /// Bytes for vectors and for the beliefs that are kept.
    pub room: usize,
    /// The solver stops once less than this is free.
    pub least_free: usize,
    /// The bound and its retained plans each hold at most this many vectors, however long the run.
    pub most_vectors: usize,
}

impl Budget {
    /// Refuses a problem that leaves no room for an iteration, and gives its `remedy`.
    pub fn new(sizes: Sizes, megabytes: usize, remedy: &str) -> Result<Self> {
        let limit = megabytes.saturating_mul(MEGABYTE);
        let iteration = LEAST_BACKUPS * (sizes.belief + sizes.vector + sizes.sketch);
        let least = sizes.problem + sizes.expansion + iteration;
        // An iteration may leave the last tenth of the limit unused, and expansions take a tenth.
        let needed = (PROGRAM + least) / 8 * 10;
        // Where the program itself outweighs the problem, a small limit just stops the solver.
        ensure!(
            needed <= limit || least <= limit.min(PROGRAM),
            "solving needs at least {} MB, and {MEMORY} is {megabytes}: raise it, or {remedy}",
            needed.div_ceil(MEGABYTE)
        );
        let width = (limit / 10 / sizes.expansion).clamp(1, MAX_WIDTH);
        let room = limit.saturating_sub(PROGRAM + sizes.problem + width * sizes.expansion);
        let most_vectors = (limit / 5 * 2).max(1000 * MEGABYTE) / sizes.vector;
        Ok(Self { sizes, width, room, least_free: iteration.max(room / 10), most_vectors })
    }

    /// What a sampled belief costs, with the vector that its backup may add.
    pub fn per_backup(&self, belief_bytes: usize) -> usize {
        belief_bytes + self.sizes.vector + self.sizes.sketch
    }
}

/// The bytes that are left for planning an opening, if the heuristics themselves fit.
pub fn room_without_vectors(sizes: Sizes, megabytes: usize) -> Option<usize> {
    /// The planner's tables, and the beliefs of simulated episodes.
    const VECTORS_HELD: usize = 6;
    let held = PROGRAM + sizes.problem + VECTORS_HELD * sizes.vector;
    Some(megabytes.saturating_mul(MEGABYTE).checked_sub(held)? / 2)
}

/// Hands freed memory back to the system. The allocator would keep it for blocks of the same size,
/// and the next step of a solve has others.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
