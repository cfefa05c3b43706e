//! Starts a program without copying this process, and ties its life to the calling thread.
//!
//! The standard library cannot do both. The tie matters: until it has started the program, the
//! child holds copies of our locks and of the filter's listener. Were it paused by the filter
//! then, and tepui killed, it would hold them forever.

use libc::{c_char, c_int, c_void};
use rustix::process::Pid;
use std::ffi::CString;
use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicI32, Ordering};

pub struct Launch<'a> {
    pub arguments: &'a [&'a str],
    /// `NAME=value`.
    pub environment: &'a [String],
    pub folder: &'a str,
    /// What becomes its stdin, stdout and stderr.
    pub streams: [RawFd; 3],
    /// Descriptors that it keeps under their own numbers.
    pub inherited: &'a [RawFd],
}

/// All that the child touches. It shares our memory, so it must not allocate or take a lock.
pub struct Prepared<'a> {
    launch: &'a Launch<'a>,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    folder: CString,
    parent: libc::pid_t,
    errno: AtomicI32,
    stack: Vec<u128>,
    /// What the pointers lead to.
    _words: [Vec<CString>; 2],
}

impl Launch<'_> {
    pub fn prepare(&self) -> io::Result<Prepared<'_>> {
        let arguments =
            self.arguments.iter().map(|&word| CString::new(word)).collect::<Result<Vec<_>, _>>()?;
        let environment = self
            .environment
            .iter()
            .map(|word| CString::new(word.as_str()))
            .collect::<Result<Vec<_>, _>>()?;
        let pointers = |words: &[CString]| {
            words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect()
        };
        Ok(Prepared {
            launch: self,
            arguments: pointers(&arguments),
            environment: pointers(&environment),
            folder: CString::new(self.folder)?,
            parent: rustix::process::getpid().as_raw_pid(),
            errno: AtomicI32::new(0),
            stack: Vec::with_capacity(4096),
            _words: [arguments, environment],
        })
    }
}

impl Prepared<'_> {
    /// The child leads a new process group, and is killed if the calling thread ends before it.
    pub fn start(&mut self) -> io::Result<Pid> {
        // SAFETY: this thread sleeps until the child has started the program or exited, so `self`
        // outlives its use. With signals blocked, no handler of ours runs in the child.
        let pid = unsafe {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
            let top = self.stack.as_mut_ptr().add(self.stack.capacity()).cast();
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
            libc::clone(child, top, flags, (&raw const *self).cast_mut().cast())
        };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        match self.errno.swap(0, Ordering::SeqCst) {
            0 => Ok(pid),
            errno => {
                _ = rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::empty());
                Err(io::Error::from_raw_os_error(errno))
            }
        }
    }
}

extern "C" fn child(prepared: *mut c_void) -> c_int {
    // SAFETY: `start` passes a live `Prepared`, whose strings all end in NUL. Each call here is
    // a plain system call.
    unsafe {
        let prepared = &*prepared.cast::<Prepared>();
        let Launch { streams, inherited, .. } = prepared.launch;
        for signal in [libc::SIGPIPE, libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        let ready = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
            && libc::getppid() == prepared.parent
            && libc::setpgid(0, 0) == 0
            && streams.iter().zip(0..).all(|(&from, to)| libc::dup2(from, to) == to)
            && inherited.iter().all(|&fd| libc::fcntl(fd, libc::F_SETFD, 0) == 0)
            && libc::chdir(prepared.folder.as_ptr()) == 0
            && libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut()) == 0;
        if ready {
            libc::execve(
                prepared.arguments[0],
                prepared.arguments.as_ptr(),
                prepared.environment.as_ptr(),
            );
        }
        prepared.errno.store(*libc::__errno_location(), Ordering::SeqCst);
        libc::_exit(127)
    }
}
