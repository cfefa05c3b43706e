//! The system calls that are observed, and what their arguments mean.

use super::Access::{self, *};
use libc::c_long;

/// `AUDIT_ARCH_*` from `linux/audit.h`.
pub const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else if cfg!(target_arch = "riscv64") {
    Some(0xC000_00F3)
} else {
    None
};

/// Where a call names its file. Numbers are argument positions.
#[derive(Clone, Copy)]
pub enum Place {
    Path(usize),
    /// A folder's descriptor, then a path.
    PathAt(usize),
    Descriptor,
    Address,
    /// No file: the caller is leaving its process group.
    Group,
}

/// What a call does to its file. Numbers are the positions of flags.
#[derive(Clone, Copy)]
pub enum Meaning {
    Always(&'static [Access]),
    Open(usize),
    OpenHow(usize),
    Stat(usize),
    ChangeFolder,
}

use {Meaning::*, Place::*};

#[cfg(target_pointer_width = "64")]
const COMMON: &[(c_long, Place, Meaning)] = &[
    (libc::SYS_openat, PathAt(0), Open(2)),
    (libc::SYS_newfstatat, PathAt(0), Stat(3)),
    (libc::SYS_statx, PathAt(0), Stat(2)),
    (libc::SYS_openat2, PathAt(0), OpenHow(2)),
    (libc::SYS_faccessat, PathAt(0), Always(&[Read])),
    (libc::SYS_faccessat2, PathAt(0), Always(&[Read])),
    (libc::SYS_readlinkat, PathAt(0), Always(&[Link])),
    (libc::SYS_linkat, PathAt(0), Always(&[Read])),
    (libc::SYS_renameat2, PathAt(2), Always(&[Write])),
    (libc::SYS_mkdirat, PathAt(0), Always(&[Write])),
    (libc::SYS_symlinkat, PathAt(1), Always(&[Write])),
    (libc::SYS_execve, Path(0), Always(&[Execute])),
    (libc::SYS_execveat, PathAt(0), Always(&[Execute])),
    (libc::SYS_getdents64, Descriptor, Always(&[List])),
    (libc::SYS_chdir, Path(0), ChangeFolder),
    (libc::SYS_fchdir, Descriptor, ChangeFolder),
    (libc::SYS_setsid, Group, Always(&[])),
    (libc::SYS_setpgid, Group, Always(&[])),
    (libc::SYS_connect, Address, Always(&[])),
    #[cfg(not(target_arch = "riscv64"))]
    (libc::SYS_renameat, PathAt(2), Always(&[Write])),
];
#[cfg(not(target_pointer_width = "64"))]
const COMMON: &[(c_long, Place, Meaning)] = &[];

/// Newer architectures have only the calls that take a folder.
#[cfg(target_arch = "x86_64")]
const OLDER: &[(c_long, Place, Meaning)] = &[
    (libc::SYS_open, Path(0), Open(1)),
    (libc::SYS_creat, Path(0), Always(&[Write])),
    (libc::SYS_stat, Path(0), Always(&[Read])),
    (libc::SYS_lstat, Path(0), Always(&[Link, Read])),
    (libc::SYS_access, Path(0), Always(&[Read])),
    (libc::SYS_readlink, Path(0), Always(&[Link])),
    (libc::SYS_link, Path(0), Always(&[Read])),
    (libc::SYS_rename, Path(1), Always(&[Write])),
    (libc::SYS_mkdir, Path(0), Always(&[Write])),
    (libc::SYS_symlink, Path(1), Always(&[Write])),
    (libc::SYS_getdents, Descriptor, Always(&[List])),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[(c_long, Place, Meaning)] = &[];

pub fn all() -> impl Iterator<Item = &'static (c_long, Place, Meaning)> {
    COMMON.iter().chain(OLDER)
}

/// `None` for a call of another architecture.
pub fn describe(call: &libc::seccomp_data) -> Option<(Place, Meaning)> {
    let known = all().find(|(number, ..)| *number == c_long::from(call.nr))?;
    (Some(call.arch) == ARCHITECTURE).then_some((known.1, known.2))
}

pub fn of_open(flags: i32) -> &'static [Access] {
    match flags & libc::O_ACCMODE {
        libc::O_WRONLY => &[Write],
        libc::O_RDWR if flags & (libc::O_TRUNC | libc::O_EXCL) != 0 => &[Write],
        libc::O_RDWR => &[Read, Write],
        _ if flags & (libc::O_DIRECTORY | libc::O_PATH) != 0 => &[Read, Enter],
        _ => &[Read],
    }
}

pub fn of_stat(flags: i32) -> &'static [Access] {
    if flags & libc::AT_SYMLINK_NOFOLLOW != 0 { &[Link, Read] } else { &[Read] }
}
