//! The seccomp program that pauses the observed calls.

use super::calls::{self, ARCHITECTURE, Meaning};
use crate::sys::aid;
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::OnceLock;

/// Filters the calling thread and all that it starts, and returns the filter's listener.
/// The rest of the process stays unfiltered, so another thread can serve the listener.
///
/// Until the listener is closed, the thread must neither free memory nor end. The C library may
/// open a file in `/proc` for that, and would wait with a lock that the serving thread needs.
pub fn install(network: bool) -> io::Result<OwnedFd> {
    static PROGRAMS: [OnceLock<Vec<sock_filter>>; 2] = [const { OnceLock::new() }; 2];
    let architecture = ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
    let code = PROGRAMS[usize::from(network)].get_or_init(|| program(architecture, network));
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_ptr().cast_mut() };
    // Without the second flag some kernels turn on a mitigation that slows compilers down.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` points at `code`, which outlives both calls.
    let fd = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
    };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the kernel has just made this descriptor for us.
    Ok(unsafe { OwnedFd::from_raw_fd(fd as i32) })
}

fn program(architecture: u32, network: bool) -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let load_argument = |index| load(std::mem::offset_of!(libc::seccomp_data, args) + 8 * index);
    let finish = |verdict| step(BPF_RET | BPF_K, verdict, 0, 0);
    let (allow, pause) = (finish(libc::SECCOMP_RET_ALLOW), finish(libc::SECCOMP_RET_USER_NOTIF));
    let refuse = |errno: i32| finish(libc::SECCOMP_RET_ERRNO | errno as u32);
    let when = |test, value: u32, then: &[sock_filter]| {
        [&[step(BPF_JMP | test | BPF_K, value, 0, then.len() as u8)], then].concat()
    };

    let mut code = vec![
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0),
        pause,
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
    ];
    for &(number, _, meaning) in calls::all() {
        let verdict = match meaning {
            // This is how the C library spells `fstat`, on a file whose opening was seen.
            Meaning::Stat(flags) => {
                let of_descriptor = when(BPF_JSET, libc::AT_EMPTY_PATH as u32, &[allow]);
                [vec![load_argument(flags)], of_descriptor, vec![pause]].concat()
            }
            _ if number == libc::SYS_faccessat => {
                let upper_half = load(std::mem::offset_of!(libc::seccomp_data, args) + 4);
                [vec![upper_half], when(BPF_JEQ, aid::UNOBSERVED, &[allow]), vec![pause]].concat()
            }
            _ => vec![pause],
        };
        code.extend(when(BPF_JEQ, number as u32, &verdict));
    }
    // A ring opens files without a system call. Programs do without when the kernel has none.
    code.extend(when(BPF_JEQ, libc::SYS_io_uring_setup as u32, &[refuse(libc::ENOSYS)]));
    if !network {
        // Landlock covers TCP only.
        let family = |family: i32| when(BPF_JEQ, family as u32, &[refuse(libc::EACCES)]);
        let verdict =
            [vec![load_argument(0)], family(libc::AF_INET), family(libc::AF_INET6), vec![allow]];
        code.extend(when(BPF_JEQ, libc::SYS_socket as u32, &verdict.concat()));
    }
    code.push(allow);
    code
}
