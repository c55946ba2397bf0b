//! Plain loops, compiled for the widest instructions that the processor has.

/// `work` must be marked `#[inline(always)]`. Do not hand a closure to `Arch::dispatch` itself:
/// without this `FnOnce` bound it is called through a shim, which may stay out of line and scalar.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// The instructions that [`vectorized`] uses here. Each set rounds a sum in its own order.
pub fn instruction_set() -> &'static str {
    match pulp::Arch::new() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(_) => "avx2",
        _ => std::env::consts::ARCH,
    }
}

/// Asks for the cache line of this address, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it only hints.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
