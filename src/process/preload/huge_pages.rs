//! Spares each child most of its page faults, by putting code and heap on huge pages.

use core::ffi::c_int;
use core::hint::black_box;
use core::ops::Range;

use crate::objects::{self, PF_R, PF_W, PF_X, PT_GNU_RELRO, PT_LOAD};
use crate::sys;
use crate::wire::HUGE_PAGE;

/// Replaces the read-only segments of large objects with copies on huge pages. A child has to fault
/// in every page of a file again, but inherits an anonymous huge page as one page-table entry.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn move_code() {
    objects::for_each_linked(|object| {
        let has_large_code = object.segments(PT_LOAD).any(|segment| {
            segment.flags & PF_X != 0 && !whole_pages(object.extent(segment)).is_empty()
        });
        if !has_large_code {
            return;
        }
        let read_only = object
            .segments(PT_LOAD)
            .filter(|segment| segment.flags & (PF_R | PF_W) == PF_R);
        for segment in read_only.chain(object.segments(PT_GNU_RELRO)) {
            let execute = if segment.flags & PF_X != 0 {
                sys::PROT_EXEC
            } else {
                0
            };
            // SAFETY: the segment is mapped, readable, and no longer written to.
            unsafe {
                replace(
                    whole_pages(object.extent(segment)),
                    sys::PROT_READ | execute,
                )
            };
        }
    });
}

/// Gives glibc's malloc a large, untouched stretch of huge pages to grow into, and has it keep them.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn move_heap() {
    const RESERVE: c_int = 256 << 20;
    /// glibc's own threshold rises to this as large blocks are freed.
    const LARGEST_HEAP_BLOCK: c_int = 32 << 20;
    const DEFAULT_PAD: c_int = 128 << 10;
    // SAFETY: the block is freed once, and the advice changes no contents.
    unsafe {
        let old_end = sys::sbrk(0);
        sys::mallopt(sys::M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
        sys::mallopt(sys::M_TRIM_THRESHOLD, 2 * RESERVE);
        sys::mallopt(sys::M_TOP_PAD, RESERVE);
        let probe = black_box(sys::malloc(2 * HUGE_PAGE));
        sys::free(probe);
        sys::mallopt(sys::M_TOP_PAD, DEFAULT_PAD);
        let reserve = whole_pages(old_end..sys::sbrk(0));
        // The heap does not grow if the tool has an allocator of its own.
        if !reserve.is_empty() {
            sys::madvise(reserve.start, reserve.len(), sys::MADV_HUGEPAGE);
            // Use up the small pages that come before the first huge one.
            black_box(sys::malloc(
                reserve
                    .start
                    .saturating_sub(probe.addr())
                    .min(2 * HUGE_PAGE),
            ));
        }
    }
}

/// The huge pages that lie wholly inside `range`.
fn whole_pages(range: Range<usize>) -> Range<usize> {
    range.start.next_multiple_of(HUGE_PAGE)..range.end / HUGE_PAGE * HUGE_PAGE
}

/// Puts a copy in place of `pages`, or leaves them as they are if the system refuses.
///
/// # Safety
/// The pages must be readable, and nothing may write to them.
unsafe fn replace(pages: Range<usize>, protection: c_int) {
    if pages.is_empty() {
        return;
    }
    let (size, padded) = (pages.len(), pages.len() + HUGE_PAGE);
    // SAFETY: the copy lies inside the new mapping, and takes the original's place in one step.
    unsafe {
        let writable = sys::PROT_READ | sys::PROT_WRITE;
        let mapping = sys::mmap(0, padded, writable, sys::MAP_PRIVATE_ANONYMOUS, -1, 0);
        if mapping == usize::MAX {
            return;
        }
        let copy = mapping.next_multiple_of(HUGE_PAGE);
        if sys::madvise(copy, size, sys::MADV_HUGEPAGE) == 0 {
            core::ptr::copy_nonoverlapping(pages.start as *const u8, copy as *mut u8, size);
            if sys::mprotect(copy, size, protection) == 0 {
                sys::mremap(copy, size, size, sys::MREMAP_TO_ADDRESS, pages.start);
            }
        }
        sys::munmap(mapping, padded);
    }
}
