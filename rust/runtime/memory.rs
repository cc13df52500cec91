//! Large arrays: allocating them without aborting, and filling them from many threads.

use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::pages::prefer_huge_pages;
use super::reserve;
use super::tasks::TASK;
use crate::{Error, Result};

/// Fails unless a limit on memory allows `bytes`. For work too short to check a [`Run`].
///
/// [`Run`]: super::Run
pub fn require(bytes: usize) -> Result<()> {
    /// Less than this is likelier to come from memory that the allocator has already.
    const SMALL: usize = 1 << 16;
    if bytes < SMALL { Ok(()) } else { reserve::Claim::new(bytes).map(drop) }
}

/// `rows * columns` zeros, or [`Error::OutOfMemory`]. No page is touched until it is written.
pub fn zeros<T: Zeroable>(rows: usize, columns: usize) -> Result<Vec<T>> {
    let bytes = rows as u128 * columns as u128 * size_of::<T>() as u128;
    let mut array: Vec<T> = rows
        .checked_mul(columns)
        .and_then(|len| reserve::fallibly(|| bytemuck::try_zeroed_vec(len).ok()))
        .ok_or(Error::OutOfMemory { bytes })?;
    prefer_huge_pages(array.as_mut_ptr().cast(), bytes as usize);
    Ok(array)
}

/// `len` copies of `value`, or [`Error::OutOfMemory`].
///
/// All threads write them. [`zeros`] would use one for a type that is aligned to cache lines.
pub fn filled<T: Copy + Send>(len: usize, value: T) -> Result<Vec<T>> {
    let (mut array, bytes) = (Vec::<T>::new(), len as u128 * size_of::<T>() as u128);
    reserve::fallibly(|| array.try_reserve_exact(len).ok()).ok_or(Error::OutOfMemory { bytes })?;
    prefer_huge_pages(array.as_mut_ptr().cast(), bytes as usize);
    array.par_extend(rayon::iter::repeat_n(value, len).with_min_len(TASK));
    Ok(array)
}

/// Lets many threads write to scattered places of `array`.
pub fn shared_u32(array: &mut [u32]) -> &[AtomicU32] {
    // SAFETY: `AtomicU32` has the layout of `u32`, and the exclusive borrow keeps plain access out.
    unsafe { &*(std::ptr::from_mut(array) as *const [AtomicU32]) }
}

/// Like [`shared_u32`], for the bits of any 8-byte numbers.
pub fn shared_bits<T: Pod>(array: &mut [T]) -> &[AtomicU64] {
    let bits: &mut [u64] = bytemuck::cast_slice_mut(array);
    const { assert!(align_of::<AtomicU64>() == align_of::<u64>()) };
    // SAFETY: `AtomicU64` has the size of `u64` and, as just asserted, its alignment. The
    // exclusive borrow keeps plain access out, and any bits are a valid `T`.
    unsafe { &*(std::ptr::from_mut(bits) as *const [AtomicU64]) }
}

/// Asks the processor to start loading `items` into its cache.
#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    let (start, len) = (items.as_ptr().cast::<i8>(), size_of_val(items));
    let fetch = |_line: *const i8| {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line);
        }
    };
    for offset in (0..len).step_by(64) {
        fetch(start.wrapping_add(offset));
    }
    // Unless they start with a cache line, their last byte may lie in one more.
    if items.len() > 1 {
        fetch(start.wrapping_add(len - 1));
    }
}

/// The item to prefetch for, in a loop that does little for each and has got to `place`.
#[inline(always)]
pub fn ahead<T: Copy>(items: &[T], place: usize) -> T {
    items[(place + 24).min(items.len() - 1)]
}

/// Like [`prefetch`], for the items at two `places`.
#[inline(always)]
pub fn prefetch_at<T>(items: &[T], places: [u32; 2]) {
    places.into_iter().for_each(|place| prefetch(&items[place as usize..][..1]));
}
