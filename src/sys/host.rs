//! This machine and this process: cores, memory and the environment.

use super::fs;
use crate::base::{Result, path};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn current_folder() -> Result<String> {
    fs::to_text(std::env::current_dir().map_err(fs::cannot("find", "."))?)
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Runs `act` with one bit of the process's umask the other way round.
pub fn with_other_umask<T>(act: impl FnOnce() -> T) -> T {
    use rustix::{fs::Mode, process::umask};
    let usual = umask(Mode::RWXG | Mode::RWXO);
    umask(usual ^ Mode::WGRP);
    let result = act();
    umask(usual);
    result
}

#[cfg(feature = "cli")]
pub fn arguments() -> Vec<std::ffi::OsString> {
    std::env::args_os().collect()
}

pub fn home() -> Option<String> {
    fs::to_text(std::env::home_dir()?).ok()
}

/// This program's own file, even after it was replaced on disk.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

/// The bytes that new processes may use: what is free, within every enclosing cgroup's limit.
pub fn available_memory() -> u64 {
    memory_from(&|path| std::fs::read_to_string(path).ok())
}

fn memory_from(read: &dyn Fn(&str) -> Option<String>) -> u64 {
    let mut available =
        field(read("/proc/meminfo"), "MemAvailable:").map_or(u64::MAX, |kb| kb << 10);
    for line in read("/proc/self/cgroup").unwrap_or_default().lines() {
        let (mount, mut group, limit, used) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", group, "memory.max", "anon "),
            [_, "memory", group] => {
                ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss ")
            }
            _ => continue,
        };
        loop {
            let file = |name| read(&path::tidy(&format!("{mount}/{group}/{name}")));
            if let Some(limit) = field(file(limit), "") {
                // Cached files do not count: the kernel drops them before it kills anything.
                let used = field(file("memory.stat"), used).unwrap_or(0);
                available = available.min(limit.saturating_sub(used));
            }
            if group.len() <= 1 {
                break;
            }
            group = path::parent(group);
        }
    }
    available
}

/// The most memory that this process has held, in bytes.
pub fn peak_memory() -> u64 {
    field(std::fs::read_to_string("/proc/self/status").ok(), "VmHWM:").map_or(0, |kb| kb << 10)
}

/// The number that follows `name` at the start of a line.
pub(super) fn field(text: Option<String>, name: &str) -> Option<u64> {
    text?.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// What `-march=native` looks at: the first processor's model and features.
pub fn processor() -> String {
    const STABLE: [&str; 9] = [
        "vendor_id",
        "cpu family",
        "model",
        "cache size",
        "flags",
        "Features",
        "CPU",
        "isa",
        "uarch",
    ];
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let first = info.lines().take_while(|line| !line.is_empty());
    first.filter(|line| STABLE.iter().any(|name| line.starts_with(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_enclosing_cgroup_bounds_memory() {
        let read = |path: &str| {
            Some(String::from(match path {
                "/proc/meminfo" => "MemTotal: 99 kB\nMemAvailable:   8 kB\n",
                "/proc/self/cgroup" => "0::/ci/job\n",
                "/sys/fs/cgroup/ci/job/memory.max" => "max\n",
                "/sys/fs/cgroup/ci/memory.max" => "5000\n",
                "/sys/fs/cgroup/ci/memory.stat" => "anon 1000\nfile 3000\n",
                _ => return None,
            }))
        };
        assert_eq!(memory_from(&read), 4000);
        assert_eq!(memory_from(&|path| read(path).filter(|_| path == "/proc/meminfo")), 8192);
    }
}
