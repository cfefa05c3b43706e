//! Reads a folder on behalf of a paused process, and hands it the entries backwards.

use crate::sys::host;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use std::os::fd::AsRawFd;

/// Where `struct linux_dirent64` has its length.
const LENGTH_AT: usize = 16;

/// The result of the `getdents64` call. `None` if the process has to make it itself.
pub fn read_backwards(call: &libc::seccomp_notif) -> Option<i64> {
    let [descriptor, address, room, ..] = call.data.args;
    // The caller may be any thread of its process.
    let status = std::fs::read_to_string(format!("/proc/{}/status", call.pid)).ok();
    let process =
        pidfd_open(Pid::from_raw(host::field(status, "Tgid:")? as i32)?, PidfdFlags::empty())
            .ok()?;
    // The copy shares its position with the original.
    let folder = pidfd_getfd(process, descriptor as i32, PidfdGetfdFlags::empty()).ok()?;
    let mut buffer = vec![0u8; (room as u32).min(1 << 20) as usize];
    // SAFETY: the kernel writes at most the buffer's length.
    let length = unsafe {
        libc::syscall(libc::SYS_getdents64, folder.as_raw_fd(), buffer.as_mut_ptr(), buffer.len())
    };
    let (mut rest, mut entries) = (&buffer[..usize::try_from(length).ok()?], Vec::new());
    while let Some(&[low, high]) = rest.get(LENGTH_AT..LENGTH_AT + 2) {
        entries.push(rest.split_off(..usize::from(u16::from_ne_bytes([low, high])))?);
    }
    entries.reverse();
    let mut reversed = entries.concat();
    let local = libc::iovec { iov_base: reversed.as_mut_ptr().cast(), iov_len: reversed.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: reversed.len() };
    // SAFETY: `local` describes `reversed`, and the kernel checks `remote`.
    let written = unsafe { libc::process_vm_writev(call.pid as i32, &local, 1, &remote, 1, 0) };
    Some(if written < 0 { -i64::from(libc::EFAULT) } else { written as i64 })
}
