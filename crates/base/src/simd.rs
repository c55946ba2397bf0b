//! Plain loops, compiled for the widest instructions that the processor has.

/// `work` must be marked `#[inline(always)]`. Do not hand a closure to `Arch::dispatch` itself:
/// without this `FnOnce` bound it is called through a shim, which may stay out of line and scalar.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
