//! Huge pages. Faulting in a large array 4 KiB at a time can cost more than computing its contents.

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, with huge pages under every array that is large enough for one.
///
/// The Python package uses it. A Rust program that clusters millions of rows gains by it too:
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: graftwood::runtime::HugePages = graftwood::runtime::HugePages;
/// ```
pub struct HugePages;

// SAFETY: every call is passed on to `System`, which needs the same promises of the caller, and
// the advice changes no contents.
#[expect(unsafe_op_in_unsafe_fn, reason = "each body is one such call")]
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, len: usize) -> *mut u8 {
        prefer_huge_pages(System.realloc(start, layout, len), len)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        System.dealloc(start, layout)
    }
}

/// Advises the kernel about an allocation of `len` bytes, which may have failed, and returns it.
#[inline]
pub(super) fn prefer_huge_pages(start: *mut u8, len: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = start.align_offset(HUGE_PAGE);
        let whole = len.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if whole > 0 && !start.is_null() {
            // SAFETY: this advice changes no contents, whatever the range.
            unsafe {
                libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE)
            };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = len;
    start
}
