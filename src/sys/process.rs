//! Runs a command in a process group of its own, and leaves nothing of it behind.

use super::aid::Aid;
use super::launch::{Launch, Prepared};
use super::observe::{self, Access, Listener, Observer};
use super::{Jobs, fs, sandbox, strays};
use crate::base::{Error, Result, limits, text};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Kills all that is running, and makes every later [`run`] fail.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::SeqCst);
    GROUPS.lock().iter().for_each(|&group| kill(group));
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(Error::interrupted()) } else { Ok(()) }
}

fn kill(group: Pid) {
    _ = kill_process_group(group, Signal::KILL);
}

#[derive(Default)]
pub struct Spawn<'a> {
    /// The first is the program's absolute path.
    pub arguments: Vec<&'a str>,
    /// The whole environment. A `TMPDIR` that comes first must be this command's alone.
    pub environment: Vec<(&'a str, &'a str)>,
    pub folder: &'a str,
    pub stdin: &'a str,
    pub stdout: Stdout<'a>,
    /// If set, the only folders where the command may write.
    pub writable: Option<&'a [String]>,
    pub offline: bool,
    /// Whether to preload the library that speeds GCC up.
    pub aided: bool,
    pub timeout: Option<Duration>,
    pub jobserver: Option<&'a Jobs>,
}

#[derive(Clone, Copy, Default)]
pub enum Stdout<'a> {
    /// Interleaved with stderr.
    #[default]
    Log,
    Capture,
    File(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => write!(f, "timed out"),
        }
    }
}

pub struct Finished {
    pub exit: Exit,
    pub log: String,
    pub stdout: String,
    /// Of the largest process, in bytes.
    pub peak_memory: u64,
}

/// Runs the command to its end. `observer` is told that it lost track if the system forbids
/// observing.
pub fn run(spawn: &Spawn, mut observer: Option<&mut dyn Observer>) -> Result<Finished> {
    check_interrupt()?;
    let failed = |error| fs::cannot("run", spawn.arguments[0])(error);
    let (log, log_end) = io::pipe().map_err(failed)?;
    let (running, running_end) = io::pipe().map_err(failed)?;
    let stdin = memory_file(spawn.stdin.as_bytes()).map_err(failed)?;
    let stdout = match spawn.stdout {
        Stdout::Log => None,
        Stdout::File(path) => Some(fs::create(path)?),
        Stdout::Capture => Some(memory_file(b"").map_err(failed)?),
    };
    let (jobserver, inherited) = spawn.jobserver.map(Jobs::invitation).unwrap_or_default();
    let mut aid = spawn.aided.then(Aid::new).flatten();
    // The last value of a name counts.
    let variables: BTreeMap<_, _> = spawn.environment.iter().copied().collect();
    let variables = variables.iter().map(|(name, value)| format!("{name}={value}"));
    let command = Launch {
        arguments: &spawn.arguments,
        environment: &variables
            .chain(jobserver)
            .chain(aid.iter().flat_map(|aid| aid.variables(spawn.folder)))
            .collect::<Vec<_>>(),
        folder: spawn.folder,
        streams: [
            stdin.as_raw_fd(),
            stdout.as_ref().map_or(log_end.as_raw_fd(), File::as_raw_fd),
            log_end.as_raw_fd(),
        ],
        inherited: &inherited,
    };

    let observing = observer.is_some() && can_observe();
    let group = OnceLock::new();
    let (sender, receiver) = mpsc::channel();
    let (status, watched) = std::thread::scope(|scope| {
        let (serving, closed) = mpsc::channel::<()>();
        // Filters and Landlock bind a thread for good, so each command gets a thread of its own.
        let parent = scope.spawn(|| {
            let (running, sender, closed) = (running_end, sender, closed);
            let mut prepared = command.prepare()?;
            if let Some(folders) = spawn.writable {
                _ = sandbox::confine(folders, !spawn.offline);
            }
            _ = sender.send(observing.then(|| observe::install(!spawn.offline).ok()).flatten());
            let ended = start_and_wait(&mut prepared, &group);
            drop(running);
            _ = closed.recv();
            ended
        });
        let mut listener = receiver.recv().ok().flatten().map(Listener::new);
        if let (None, Some(observer)) = (&listener, &mut observer) {
            observer.lose_track("this system forbids observing processes");
        }
        let watched =
            watch(listener.as_mut().zip(observer.as_deref_mut()), log, &running, spawn, &group);
        drop((listener, serving));
        if let (Some(observer), Some(aid)) = (observer, &mut aid) {
            match aid.missing_paths() {
                Some(paths) => paths.split_terminator('\0').for_each(|path| observer.missed(path)),
                None => observer.lose_track("it used a path that is not UTF-8"),
            }
        }
        (parent.join().expect("starting a process does not panic"), watched)
    });
    check_interrupt()?;
    let (status, peak_memory) = status.map_err(failed)?;
    let (log, timed_out) = watched;
    let mut captured = Vec::new();
    if let (Stdout::Capture, Some(mut file)) = (spawn.stdout, stdout) {
        file.rewind().map_err(failed)?;
        file.take(limits::CAPTURED_BYTES).read_to_end(&mut captured).map_err(failed)?;
    }
    let exit = match (status.code(), status.signal()) {
        _ if timed_out => Exit::TimedOut,
        (Some(code), _) => Exit::Code(code),
        (None, signal) => Exit::Signal(signal.unwrap_or_default()),
    };
    let log = aid.iter().fold(log.into_text(), |log, aid| aid.remove_complaints(log));
    Ok(Finished { exit, log, stdout: String::from_utf8_lossy(&captured).into(), peak_memory })
}

/// Whether this system lets a paused call go on, which takes Linux 5.5 and a lenient container.
pub fn can_observe() -> bool {
    struct Saw(bool);
    impl Observer for Saw {
        fn access(&mut self, _: Access, _: &str, _: bool) {
            self.0 = true;
        }
        fn missed(&mut self, _: &str) {}
        fn hides(&self, _: &str, _: bool) -> bool {
            false
        }
        fn lose_track(&mut self, _: &'static str) {}
    }
    static WORKS: OnceLock<bool> = OnceLock::new();
    *WORKS.get_or_init(|| {
        let (sender, receiver) = mpsc::channel::<io::Result<OwnedFd>>();
        let trial = std::thread::spawn(move || {
            _ = sender.send(observe::install(true));
            fs::is_folder("/")
        });
        let mut saw = Saw(false);
        if let Ok(Ok(fd)) = receiver.recv() {
            let mut listener = Listener::new(fd);
            while !saw.0 && !trial.is_finished() {
                let mut ready = [PollFd::new(&listener.fd, PollFlags::IN)];
                _ = poll(&mut ready, Some(&Timespec { tv_sec: 0, tv_nsec: 1_000_000 }));
                if ready[0].revents().contains(PollFlags::IN) {
                    listener.serve(&mut saw);
                }
            }
        }
        trial.join().unwrap_or(false) && saw.0 && fs::exists("/proc/self/cwd")
    })
}

pub(super) fn memory_file(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(rustix::fs::memfd_create("tepui", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

fn start_and_wait(command: &mut Prepared, group: &OnceLock<Pid>) -> io::Result<(ExitStatus, u64)> {
    // A program that was just written is busy until every child started meanwhile has let go.
    let mut started = command.start();
    for _ in 0..100 {
        if !started.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ExecutableFileBusy) {
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
        started = command.start();
    }
    let pid = started?;
    group.get_or_init(|| pid);
    GROUPS.lock().push(pid);
    if check_interrupt().is_err() {
        kill(pid);
    }
    // The leader stays unreaped until its group is gone, so that its number cannot be reused.
    let exited = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    _ = rustix::io::retry_on_intr(exited);
    kill(pid);
    GROUPS.lock().retain(|&other| other != pid);
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers are to locals.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        if libc::wait4(pid.as_raw_pid(), &mut status, 0, &mut usage) < 0 {
            return Err(io::Error::last_os_error());
        }
        usage
    };
    Ok((ExitStatus::from_raw(status), (usage.ru_maxrss as u64) << 10))
}

/// Serves the observer and gathers the log until `running` closes. Also says if time ran out.
fn watch(
    mut observed: Option<(&mut Listener, &mut (dyn Observer + '_))>,
    mut pipe: PipeReader,
    running: &PipeReader,
    spawn: &Spawn,
    group: &OnceLock<Pid>,
) -> (Log, bool) {
    let mut log = Log::default();
    let mut timed_out = false;
    let deadline = spawn.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    loop {
        // Without a listener, `running` takes its place.
        let listener =
            observed.as_ref().map_or(running.as_fd(), |(listener, _)| listener.fd.as_fd());
        let mut watched = [listener, pipe.as_fd(), running.as_fd()]
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        _ = poll(&mut watched, deadline.map(|_| &Timespec { tv_sec: 0, tv_nsec: 50_000_000 }));
        let [call, output, ended] = watched.map(|fd| fd.revents());
        if let Some((listener, observer)) =
            observed.as_mut().filter(|_| call.contains(PollFlags::IN))
        {
            listener.serve(*observer);
        }
        if !ended.is_empty() {
            // A daemon that left the group may go on writing, so take only what is there now.
            let waiting = rustix::io::ioctl_fionread(&pipe).unwrap_or(0);
            let mut rest = pipe.take(waiting);
            while log.read_from(&mut rest) {}
            return (log, timed_out);
        }
        if !output.is_empty() {
            log.read_from(&mut pipe);
        }
        if let Some(&group) =
            group.get().filter(|_| !timed_out && deadline.is_some_and(|d| Instant::now() > d))
        {
            let private = spawn.environment.first().filter(|(name, _)| *name == "TMPDIR");
            strays::kill(
                group,
                private.map(|(name, folder)| format!("{name}={folder}")).as_deref(),
            );
            kill(group);
            timed_out = true;
        }
    }
}

/// A command's messages: all of them, or past the limit their start and their end.
#[derive(Default)]
struct Log {
    head: Vec<u8>,
    tail: Vec<u8>,
    dropped: usize,
}

impl Log {
    /// Returns whether there may be more.
    fn read_from(&mut self, pipe: &mut impl Read) -> bool {
        const TAIL: usize = 64 << 10;
        let mut buffer = [0; TAIL];
        let Ok(length @ 1..) = pipe.read(&mut buffer) else { return false };
        let part =
            if self.head.len() < limits::LOG_BYTES { &mut self.head } else { &mut self.tail };
        part.extend(&buffer[..length]);
        if self.tail.len() > 2 * TAIL {
            self.dropped += self.tail.drain(..self.tail.len() - TAIL).len();
        }
        true
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            _ = write!(self.head, "\n[{} left out]\n", text::size(self.dropped as u64));
        }
        self.head.extend(self.tail);
        String::from_utf8(self.head)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
    }
}

/// Replaces this process with `program`, and returns only if that fails.
#[cfg(feature = "cli")]
pub fn become_program(program: &[String], arguments: &[std::ffi::OsString]) -> Error {
    use std::os::unix::process::CommandExt;
    fs::cannot("run", &program[0])(
        std::process::Command::new(&program[0]).args(&program[1..]).args(arguments).exec(),
    )
}
