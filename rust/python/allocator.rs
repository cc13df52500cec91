//! The extension's allocator, which turns running out of memory into a `MemoryError`.

use std::alloc::{GlobalAlloc, Layout};

use crate::runtime::{HugePages, reserve};

/// [`HugePages`], which asks again after a refusal, with the [`reserve`] given back.
struct Retrying;

#[global_allocator]
static ALLOCATOR: Retrying = Retrying;

// SAFETY: every call is passed on to `HugePages`, which needs the same promises of the caller.
#[expect(unsafe_op_in_unsafe_fn, reason = "each body is one such call")]
unsafe impl GlobalAlloc for Retrying {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_retry(layout.size(), || HugePages.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        with_retry(layout.size(), || HugePages.alloc_zeroed(layout))
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, len: usize) -> *mut u8 {
        with_retry(len, || HugePages.realloc(start, layout, len))
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        HugePages.dealloc(start, layout)
    }
}

#[inline(always)]
fn with_retry(len: usize, ask: impl Fn() -> *mut u8) -> *mut u8 {
    let start = ask();
    if start.is_null() && reserve::spend(len) { ask() } else { start }
}
