//! The executable and libraries that the loader has mapped.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::sys;

pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
pub const PT_GNU_RELRO: u32 = 0x6474_e552;
pub const PF_X: u32 = 1;
pub const PF_W: u32 = 2;
pub const PF_R: u32 = 4;

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    file_offset: u64,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

impl Object {
    pub fn name(&self) -> &[u8] {
        // SAFETY: the loader gives every object a name, which is empty for the executable.
        unsafe { CStr::from_ptr(self.name) }.to_bytes()
    }

    /// Whether this is a file other than the executable and the preloaded library itself.
    pub fn is_library(&self) -> bool {
        let own_address = (&raw const LINKED).addr();
        !matches!(self.name(), b"" | b"linux-vdso.so.1")
            && !self
                .segments(PT_LOAD)
                .any(|segment| self.extent(segment).contains(&own_address))
    }

    pub fn segments(&self, kind: u32) -> impl Iterator<Item = &Segment> {
        // SAFETY: the loader points at this many headers.
        let all = unsafe { core::slice::from_raw_parts(self.segments, self.segment_count.into()) };
        all.iter().filter(move |segment| segment.kind == kind)
    }

    pub fn extent(&self, segment: &Segment) -> Range<usize> {
        let start = self.base + segment.address;
        start..start + segment.size
    }
}

pub fn for_each<F: FnMut(&Object)>(mut visit: F) {
    extern "C" fn call<F: FnMut(&Object)>(
        object: *const c_void,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a `dl_phdr_info`, and `visit` is the closure that is passed below.
        unsafe { (*visit.cast::<F>())(&*object.cast()) };
        0
    }
    // SAFETY: the closure outlives the call.
    unsafe { sys::dl_iterate_phdr(call::<F>, (&raw mut visit).cast()) };
}

/// Visits the objects that the tool is linked with, and none that it opened itself.
pub fn for_each_linked(mut visit: impl FnMut(&Object)) {
    let mut left = LINKED.load(Relaxed);
    for_each(|object| {
        if left > 0 {
            left -= 1;
            visit(object);
        }
    });
}

/// Counts the objects for `for_each_linked`, before the tool can have opened any.
pub fn note_linked() {
    let mut count = 0;
    for_each(|_| count += 1);
    LINKED.store(count, Relaxed);
}

static LINKED: AtomicUsize = AtomicUsize::new(0);
