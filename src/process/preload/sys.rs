//! The parts of glibc and Linux that the library uses, as they are on x86-64 and AArch64.

use core::ffi::{c_char, c_int, c_long, c_void};

/// A null-terminated array of C strings, such as `argv`.
pub type Strings = *mut *mut c_char;

pub const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
pub const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;

pub const SYS_CLONE: c_long = if X86_64 { 56 } else { 220 };
pub const SYS_GETTID: c_long = if X86_64 { 186 } else { 178 };
pub const SYS_SET_TID_ADDRESS: c_long = if X86_64 { 218 } else { 96 };
pub const SYS_SET_ROBUST_LIST: c_long = if X86_64 { 273 } else { 99 };
pub const SYS_GET_ROBUST_LIST: c_long = if X86_64 { 274 } else { 100 };
pub const R_JUMP_SLOT: u32 = if X86_64 { 7 } else { 1026 };
const X86_64: bool = cfg!(target_arch = "x86_64");

pub const CLONE_PARENT: usize = 0x8000;
pub const SIGKILL: usize = 9;
pub const SIGCHLD: usize = 17;
pub const EINTR: c_int = 4;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const PR_SET_MM: c_int = 35;
pub const PR_SET_MM_MAP: usize = 14;
pub const PR_GET_TID_ADDRESS: c_int = 40;
pub const RLIMIT_CORE: c_int = 4;
pub const MSG_NOSIGNAL: c_int = 0x4000;

pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MREMAP_TO_ADDRESS: c_int = 3;
pub const MADV_HUGEPAGE: c_int = 14;
pub const M_TRIM_THRESHOLD: c_int = -1;
pub const M_TOP_PAD: c_int = -2;
pub const M_MMAP_THRESHOLD: c_int = -3;

/// `struct iovec`.
#[repr(C)]
pub struct Buffer {
    pub start: *mut c_void,
    pub length: usize,
}

/// `struct msghdr`.
#[repr(C)]
pub struct Message {
    pub name: usize,
    pub name_length: u32,
    pub buffers: *mut Buffer,
    pub buffer_count: usize,
    pub control: *mut c_void,
    pub control_length: usize,
    pub flags: c_int,
}

/// `struct pollfd`.
#[repr(C)]
pub struct Poll {
    pub fd: c_int,
    pub events: i16,
    pub happened: i16,
}

pub type Visitor = extern "C" fn(*const c_void, usize, *mut c_void) -> c_int;

#[link(name = "dl")]
#[link(name = "c")]
unsafe extern "C" {
    pub static mut environ: Strings;
    pub static mut program_invocation_name: *mut c_char;
    pub static mut program_invocation_short_name: *mut c_char;
    pub static stdout: *mut c_void;

    pub safe fn _exit(status: c_int) -> !;
    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn pthread_self() -> usize;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub safe fn umask(mask: u32) -> u32;
    pub safe fn setrlimit(resource: c_int, soft_and_hard: &[u64; 2]) -> c_int;
    pub safe fn close(fd: c_int) -> c_int;
    pub safe fn dup2(from: c_int, to: c_int) -> c_int;
    pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    pub safe fn malloc(size: usize) -> *mut c_void;
    pub safe fn dlerror() -> *const c_char;

    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn poll(fds: *mut Poll, count: usize, milliseconds: c_int) -> c_int;
    pub fn sendmsg(fd: c_int, message: *const Message, flags: c_int) -> isize;
    pub fn recvmsg(fd: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn __fpending(stream: *mut c_void) -> usize;
    pub fn free(block: *mut c_void);
    pub fn sbrk(increment: isize) -> usize;
    pub fn mmap(at: usize, size: usize, prot: c_int, flags: c_int, fd: c_int, offset: i64)
    -> usize;
    pub fn mremap(from: usize, size: usize, new_size: usize, flags: c_int, ...) -> usize;
    pub fn munmap(start: usize, size: usize) -> c_int;
    pub fn mprotect(start: usize, size: usize, protection: c_int) -> c_int;
    pub fn madvise(start: usize, size: usize, advice: c_int) -> c_int;
    pub fn dlsym(scope: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dlvsym(scope: *mut c_void, name: *const c_char, version: *const c_char) -> *mut c_void;
    pub fn dl_iterate_phdr(visitor: Visitor, data: *mut c_void) -> c_int;
}

pub fn errno() -> c_int {
    // SAFETY: glibc returns the address of this thread's variable.
    unsafe { *__errno_location() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: as in `errno`.
    unsafe { *__errno_location() = value }
}

pub fn thread_id() -> c_int {
    // SAFETY: the call has no arguments and no effect.
    unsafe { syscall(SYS_GETTID) as c_int }
}

/// Sends both parts as one packet, and says whether it was delivered.
pub fn send(socket: c_int, parts: [&[u8]; 2]) -> bool {
    let mut buffers = parts.map(|part| Buffer {
        start: part.as_ptr().cast_mut().cast(),
        length: part.len(),
    });
    let message = Message::of(&mut buffers);
    // SAFETY: the message points at the two slices, which the kernel only reads.
    unsafe { sendmsg(socket, &message, MSG_NOSIGNAL) > 0 }
}

impl Message {
    pub fn of(buffers: &mut [Buffer]) -> Self {
        Self {
            name: 0,
            name_length: 0,
            buffers: buffers.as_mut_ptr(),
            buffer_count: buffers.len(),
            control: core::ptr::null_mut(),
            control_length: 0,
            flags: 0,
        }
    }
}
