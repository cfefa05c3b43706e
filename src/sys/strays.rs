//! Finds the processes that a command started, even those that left its process group.

use super::fs;
use crate::base::Set;
use rustix::process::{Pid, Signal, kill_process};

/// Kills each descendant of `root`, and each orphan that still has `variable`, which is a
/// `NAME=value` that only this command was given.
pub fn kill(root: Pid, variable: Option<&str>) {
    let mut doomed = Set::from_iter([root.as_raw_pid()]);
    let is_marked = |pid: i32| {
        let environment = variable
            .and_then(|_| fs::read(&format!("/proc/{pid}/environ")).ok())
            .unwrap_or_default();
        variable.is_some_and(|variable| {
            environment.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes())
        })
    };
    let signal = |pid: i32, signal| _ = Pid::from_raw(pid).map(|pid| kill_process(pid, signal));
    // They are stopped first, so that none can start another or be orphaned meanwhile.
    signal(root.as_raw_pid(), Signal::STOP);
    loop {
        let all = fs::list("/proc")
            .unwrap_or_default()
            .into_iter()
            .filter_map(|(name, _)| name.parse().ok());
        let belongs = |pid: &i32| {
            !doomed.contains(pid)
                && (parent_of(*pid).is_some_and(|parent| doomed.contains(&parent))
                    || is_marked(*pid))
        };
        let found: Vec<i32> = all.filter(belongs).collect();
        if found.is_empty() {
            break;
        }
        found.iter().for_each(|&pid| signal(pid, Signal::STOP));
        doomed.extend(found);
    }
    doomed.into_iter().for_each(|pid| signal(pid, Signal::KILL));
}

fn parent_of(pid: i32) -> Option<i32> {
    let status = fs::read(&format!("/proc/{pid}/stat")).ok()?;
    // The program's name comes first, in brackets, and may hold anything.
    String::from_utf8_lossy(&status).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}
