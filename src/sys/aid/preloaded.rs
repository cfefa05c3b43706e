//! A library that is preloaded into compilers, and changes only how fast GCC runs.
//!
//! - GCC tries every folder of the include path for every header, and each try would wait for
//!   tepui. Here a try that finds nothing is written to a list instead.
//! - GCC's garbage-collected heap and its precompiled header get huge pages.
//!
//! `build.rs` compiles this file by itself. Programs other than `cc1` and `cc1plus` load it too,
//! and for them it only passes calls on.

#![cfg_attr(preloaded, no_std)]

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::sync::atomic::{AtomicI32, Ordering};

include!("protocol.rs");

const SYS_MMAP: c_long = if cfg!(target_arch = "x86_64") { 9 } else { 222 };
const SYS_FACCESSAT: c_long = if cfg!(target_arch = "x86_64") { 269 } else { 48 };
const AT_FDCWD: c_int = -100;
const ENOENT: c_int = 2;
const O_WRONLY_APPEND_CLOEXEC: c_int = 0o1 | 0o2000 | 0o2000000;
const O_NOCTTY: c_int = 0o400;
const PROT_READ_WRITE: c_int = 3;
const MAP_PRIVATE: c_int = 2;
const MAP_ANONYMOUS: c_int = 0x20;
const MADV_HUGEPAGE: c_int = 14;
const HUGE_PAGE: usize = 2 << 20;
/// Of a larger header a compile touches too little for a copy to pay.
const LARGEST_COPY: usize = 64 << 20;

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
    fn __errno_location() -> *mut c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn openat(folder: c_int, path: *const c_char, flags: c_int, ...) -> c_int;
    fn getcwd(buffer: *mut c_char, size: usize) -> *const c_char;
    fn getenv(name: *const c_char) -> *const c_char;
    fn write(fd: c_int, buffer: *const c_void, size: usize) -> isize;
    fn pread(fd: c_int, buffer: *mut c_void, size: usize, offset: i64) -> isize;
    fn madvise(start: *mut c_void, size: usize, advice: c_int) -> c_int;
    fn munmap(start: *mut c_void, size: usize) -> c_int;
}

#[cfg(preloaded)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}

fn is_gcc() -> bool {
    // SAFETY: the C library sets this to a string before any program code runs.
    let name = unsafe { CStr::from_ptr(program_invocation_short_name) };
    matches!(name.to_bytes(), b"cc1" | b"cc1plus")
}

/// The list of paths that were not found. GCC has one thread, and never changes folder.
fn list() -> Option<c_int> {
    const UNOPENED: c_int = -2;
    static LIST: AtomicI32 = AtomicI32::new(UNOPENED);
    if LIST.load(Ordering::Relaxed) == UNOPENED {
        // SAFETY: `getcwd` gets the size of its buffer, and each string is checked for null.
        let fd = unsafe {
            let mut buffer = [0; 4096];
            let here = getcwd(buffer.as_mut_ptr(), buffer.len());
            let (path, folder) = (getenv(LIST_VARIABLE.as_ptr()), getenv(FOLDER_VARIABLE.as_ptr()));
            let is_usable = !(here.is_null() || path.is_null() || folder.is_null())
                && CStr::from_ptr(here) == CStr::from_ptr(folder);
            if is_usable { openat(AT_FDCWD, path, O_WRONLY_APPEND_CLOEXEC) } else { -1 }
        };
        LIST.store(fd, Ordering::Relaxed);
    }
    Some(LIST.load(Ordering::Relaxed)).filter(|&fd| fd >= 0)
}

/// Whether `path` does not exist and the list now says so.
fn is_listed_as_missing(path: &CStr) -> bool {
    let Some(list) = list() else { return false };
    let unobserved = c_long::from(UNOBSERVED) << 32 | c_long::from(AT_FDCWD as u32);
    let entry = path.to_bytes_with_nul();
    // SAFETY: the pointers are to `path`, with its own length.
    unsafe {
        syscall(SYS_FACCESSAT, unobserved, path.as_ptr(), 0 as c_long) < 0
            && *__errno_location() == ENOENT
            && write(list, entry.as_ptr().cast(), entry.len()) == entry.len() as isize
    }
}

/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: the caller vouches for `path`.
    unsafe {
        // These are the flags with which the preprocessor opens a header.
        if flags == O_NOCTTY && is_gcc() && is_listed_as_missing(CStr::from_ptr(path)) {
            *__errno_location() = ENOENT;
            return -1;
        }
        openat(AT_FDCWD, path, flags, mode)
    }
}

/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mmap(
    address: *mut c_void,
    size: usize,
    access: c_int,
    flags: c_int,
    fd: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the caller vouches for the arguments, and the rest touches only the new mapping.
    unsafe {
        let map = |flags: c_int, fd: c_int, offset: i64| {
            syscall(
                SYS_MMAP,
                address,
                size,
                c_long::from(access),
                c_long::from(flags),
                c_long::from(fd),
                offset,
            ) as *mut c_void
        };
        let is_heap = flags == MAP_PRIVATE | MAP_ANONYMOUS;
        let is_header = flags == MAP_PRIVATE && size <= LARGEST_COPY;
        if size < HUGE_PAGE || access != PROT_READ_WRITE || !(is_heap || is_header) || !is_gcc() {
            return map(flags, fd, offset);
        }
        // GCC writes all over a precompiled header, so one copy beats thousands of page faults.
        let start = map(flags | MAP_ANONYMOUS, -1, 0);
        if start as isize != -1 {
            madvise(start, size, MADV_HUGEPAGE);
            if is_heap || pread(fd, start, size, offset) == size as isize {
                return start;
            }
            munmap(start, size);
        }
        map(flags, fd, offset)
    }
}
