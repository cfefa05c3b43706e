//! Sees every path that a process tree reads, looks for, lists, writes or runs.
//!
//! A seccomp filter pauses the system calls that take a path and hands them to tepui, which
//! notes the path and lets the call go on. This needs no privileges and works on static
//! programs. It is bookkeeping and not a security boundary.

mod calls;
mod filter;
mod listing;

pub use filter::install;

use crate::base::path;
use calls::{Meaning, Place};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Opened, or asked about, through any links.
    Read,
    /// Asked whether it is a link, and where it leads.
    Link,
    /// Opened as a folder or entered. Later paths are reported from where it really is.
    Enter,
    List,
    Execute,
    Write,
}

/// Is told of each access while the process that makes it waits.
pub trait Observer {
    /// `path` is as the process spelled it: absolute, or relative to the folder where the tree
    /// started. If it is `located`, tepui made it absolute from some other folder.
    fn access(&mut self, access: Access, path: &str, located: bool);

    /// A path that was looked for and not found, reported after the tree has ended.
    fn missed(&mut self, path: &str);

    /// Whether a look at `path` should fail as if it were not there.
    fn hides(&self, path: &str, located: bool) -> bool;

    /// Whether the names in a folder should come backwards.
    fn reverses_listings(&self) -> bool {
        false
    }

    /// The tree may have learnt something that no path describes.
    fn lose_track(&mut self, reason: &'static str);
}

enum Verdict {
    GoOn,
    Hide,
    /// tepui has made the call itself, with this result.
    Done(i64),
}

/// The receiving end of a filter.
pub struct Listener {
    pub fd: OwnedFd,
    /// Until a process changes folder, relative paths need no look-up.
    moved: bool,
    /// The first change of folder only takes the tree to where it starts.
    started: bool,
    /// Processes that made groups of their own. They end with the listener.
    leaders: Vec<OwnedFd>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        // Kernels before 6.9 refuse this flag, and can only signal the leader itself.
        const WHOLE_GROUP: libc::c_uint = 4;
        for (leader, flags) in
            self.leaders.iter().flat_map(|leader| [(leader, WHOLE_GROUP), (leader, 0)])
        {
            // SAFETY: a null pointer asks for the default details of the signal.
            unsafe {
                libc::syscall(
                    libc::SYS_pidfd_send_signal,
                    leader.as_raw_fd(),
                    libc::SIGKILL,
                    std::ptr::null::<u8>(),
                    flags,
                )
            };
        }
    }
}

impl Listener {
    pub fn new(fd: OwnedFd) -> Self {
        // Hands the processor straight over and back, on kernels from 6.6. Others refuse it.
        const SYNC_WAKE_UP: libc::c_ulong = 1;
        // SAFETY: this request takes its flags by value.
        unsafe { libc::ioctl(fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Self { fd, moved: false, started: false, leaders: Vec::new() }
    }

    /// Reports one paused call and lets it go on.
    pub fn serve(&mut self, observer: &mut dyn Observer) {
        // SAFETY: the structure is plain integers, and the kernel wants it zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the kernel fills in the structure that this request is defined with.
        if unsafe { libc::ioctl(self.fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }
            < 0
        {
            return; // The caller was killed in the meantime.
        }
        let reported = self.report(&call, observer);
        let (val, error, flags) = match reported {
            Ok(Verdict::Hide) => (0, -libc::ENOENT, 0),
            Ok(Verdict::Done(result)) => (result, 0, 0),
            _ => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        };
        let mut reply = libc::seccomp_notif_resp { id: call.id, val, error, flags };
        // SAFETY: the kernel reads the structure that this request is defined with.
        let sent =
            unsafe { libc::ioctl(self.fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) };
        // A call with a bad pointer or descriptor fails anyway, and so tells the caller nothing.
        let harmless =
            |error: &io::Error| matches!(error.raw_os_error(), Some(libc::EFAULT | libc::ENOENT));
        match reported {
            Err(error) if sent < 0 || harmless(&error) => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                observer.lose_track("it used a path that is not UTF-8");
            }
            Err(_) => observer.lose_track("one of its processes cannot be inspected"),
            Ok(_) => {}
        }
    }

    fn report(
        &mut self,
        call: &libc::seccomp_notif,
        observer: &mut dyn Observer,
    ) -> io::Result<Verdict> {
        let arguments = &call.data.args;
        let Some((place, meaning)) = calls::describe(&call.data) else {
            observer.lose_track("it ran a program for another architecture");
            return Ok(Verdict::GoOn);
        };
        let (folder, name) = match place {
            Place::Path(at) => (libc::AT_FDCWD, read_text(call.pid, arguments[at])?),
            Place::PathAt(at) => (arguments[at] as i32, read_text(call.pid, arguments[at + 1])?),
            Place::Descriptor => (arguments[0] as i32, String::new()),
            Place::Address => return report_connection(call, observer).map(|()| Verdict::GoOn),
            Place::Group => {
                let leader =
                    Pid::from_raw(call.pid as i32).map(|pid| pidfd_open(pid, PidfdFlags::empty()));
                self.leaders.extend(leader.and_then(Result::ok));
                return Ok(Verdict::GoOn);
            }
        };
        let accesses = match meaning {
            Meaning::Always(accesses) => accesses,
            Meaning::Open(at) => calls::of_open(arguments[at] as i32),
            Meaning::OpenHow(at) => {
                let mut flags = [0; 8];
                read_memory(call.pid, arguments[at], &mut flags)?;
                calls::of_open(u64::from_ne_bytes(flags) as i32)
            }
            Meaning::Stat(at) => calls::of_stat(arguments[at] as i32),
            Meaning::ChangeFolder => &[Access::Enter],
        };
        let located = !path::is_absolute(&name) && (self.moved || folder != libc::AT_FDCWD);
        let name = if located { path::join(&locate(call.pid, folder)?, &name) } else { name };
        self.moved |=
            matches!(meaning, Meaning::ChangeFolder) && std::mem::replace(&mut self.started, true);
        if !accesses.contains(&Access::Write) && observer.hides(&name, located) {
            return Ok(Verdict::Hide);
        }
        // A descriptor that is no file shows as something like `pipe:[7]`.
        if !name.is_empty() && (!located || path::is_absolute(&name)) {
            accesses.iter().for_each(|&access| observer.access(access, &name, located));
        }
        let reverses = libc::c_long::from(call.data.nr) == libc::SYS_getdents64
            && observer.reverses_listings();
        Ok(reverses
            .then(|| listing::read_backwards(call))
            .flatten()
            .map_or(Verdict::GoOn, Verdict::Done))
    }
}

/// A server can read files on the process's behalf. The C library's look-ups of users cannot.
fn report_connection(call: &libc::seccomp_notif, observer: &mut dyn Observer) -> io::Result<()> {
    let mut address = [0; 32];
    read_memory(call.pid, call.data.args[1], &mut address)?;
    let local = address[..2] == (libc::AF_UNIX as u16).to_ne_bytes();
    let services = ["/var/run/nscd/", "/run/systemd/userdb/", "/var/lib/sss/"];
    if !(local && services.iter().any(|service| address[2..].starts_with(service.as_bytes()))) {
        observer.lose_track("it connected to a server");
    }
    Ok(())
}

fn locate(pid: u32, folder: i32) -> io::Result<String> {
    let link = match folder {
        libc::AT_FDCWD => format!("/proc/{pid}/cwd"),
        _ => format!("/proc/{pid}/fd/{folder}"),
    };
    let target = std::fs::read_link(link)?.into_os_string();
    target.into_string().map_err(|_| io::ErrorKind::InvalidData.into())
}

fn read_text(pid: u32, address: u64) -> io::Result<String> {
    let mut text = Vec::new();
    let mut piece = [0; 256];
    while text.len() < libc::PATH_MAX as usize {
        let length = read_memory(pid, address + text.len() as u64, &mut piece)?;
        let end = memchr::memchr(0, &piece[..length]);
        text.extend(&piece[..end.unwrap_or(length)]);
        if end.is_some() {
            break;
        }
    }
    String::from_utf8(text).map_err(|_| io::ErrorKind::InvalidData.into())
}

/// Reads at least one byte; fewer than asked where the process's memory ends.
fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: `local` describes `buffer`, and the kernel checks `remote`.
    match unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) } {
        ..=0 => Err(io::Error::last_os_error()),
        length => Ok(length as usize),
    }
}
