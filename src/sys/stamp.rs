//! File metadata that stands in for reading the file again.
//!
//! A stamp includes the change time, which no program can set back. But two writes within one
//! tick of the file system's clock share that time. So a stamp is only taken once its tick has
//! passed: any later write then gives another stamp.

use crate::base::path;
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Stat};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stamp {
    Missing,
    /// A folder whose entries do not matter.
    Folder,
    /// Something else whose content does not matter, or cannot be reached.
    Other,
    Content {
        device: u64,
        inode: u64,
        size: u64,
        mode: u32,
        modified: i64,
        changed: i64,
    },
}

/// What a stamp is to notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sight {
    /// Another version of a file, through any links.
    File,
    /// That, or a link taking the file's place.
    PlainFile,
    /// Another link.
    Link,
    /// A name added to, removed from or changed in a folder.
    Entries,
    /// Another folder.
    Identity,
}

impl Stamp {
    pub fn of_file(path: &str) -> Self {
        Self::of(Sight::File, path)
    }

    pub fn of(sight: Sight, path: &str) -> Self {
        Self::at(CWD, sight, path)
    }

    /// The stamps of names in one folder. The kernel then walks the folder's path only once.
    pub fn of_each(folder: &str, names: &[(&str, Sight)]) -> Vec<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let opened = (names.len() > 2)
            .then(|| rustix::fs::open(folder, flags, Mode::empty()).ok())
            .flatten();
        let stamp = |&(name, sight): &(&str, Sight)| match &opened {
            Some(folder) if !name.is_empty() => Self::at(folder.as_fd(), sight, name),
            _ => Self::of(sight, &path::join(folder, name)),
        };
        names.iter().map(stamp).collect()
    }

    fn at(folder: BorrowedFd, sight: Sight, path: &str) -> Self {
        let (wanted, flags) = match sight {
            Sight::File => (FileType::RegularFile, AtFlags::empty()),
            Sight::PlainFile => (FileType::RegularFile, AtFlags::SYMLINK_NOFOLLOW),
            Sight::Link => (FileType::Symlink, AtFlags::SYMLINK_NOFOLLOW),
            Sight::Entries | Sight::Identity => (FileType::Directory, AtFlags::empty()),
        };
        match (sight, Self::new(rustix::fs::statat(folder, path, flags), wanted)) {
            (Sight::Identity, Self::Content { device, inode, .. }) => {
                Self::Content { device, inode, size: 0, mode: 0, modified: 0, changed: 0 }
            }
            (_, stamp) => stamp,
        }
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types vary with the architecture")]
    fn new(stat: rustix::io::Result<Stat>, wanted: FileType) -> Self {
        use rustix::io::Errno;
        let stat = match stat {
            Ok(stat) => stat,
            Err(Errno::NOENT | Errno::NOTDIR) => return Self::Missing,
            Err(_) => return Self::Other,
        };
        let time = |seconds: i64, nanos: i64| seconds.wrapping_mul(SECOND).wrapping_add(nanos);
        match FileType::from_raw_mode(stat.st_mode) {
            kind if kind == wanted => Self::Content {
                device: stat.st_dev as u64,
                inode: stat.st_ino as u64,
                size: stat.st_size as u64,
                mode: stat.st_mode,
                modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
                changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            },
            FileType::Directory => Self::Folder,
            _ => Self::Other,
        }
    }

    /// Calls `take` until it gives a stamp whose tick has passed. A file that never stops
    /// changing is caught by the next look at it instead.
    pub fn settled(take: impl Fn() -> Self) -> Self {
        let mut stamp = take();
        for _ in 0..3 {
            if !stamp.wait_for_tick() {
                break;
            }
            stamp = take();
        }
        stamp
    }

    /// Sleeps until a write would get a later change time. Returns whether it had to.
    pub fn wait_for_tick(self) -> bool {
        let Some(changed) = self.changed() else { return false };
        // A time without a fraction comes from a file system that counts in up to two seconds.
        let end = changed.saturating_add(if changed % SECOND == 0 { 2 * SECOND } else { 0 });
        let left = || {
            let now = clock_gettime(ClockId::RealtimeCoarse);
            end.saturating_sub(now.tv_sec * SECOND + now.tv_nsec)
        };
        let mut waited = false;
        // A time far ahead means that the clock was set back; writes get other times already.
        while (0..=2 * SECOND).contains(&left()) {
            std::thread::sleep(Duration::from_millis(1));
            waited = true;
        }
        waited
    }

    pub fn size(self) -> u64 {
        if let Self::Content { size, .. } = self { size } else { 0 }
    }

    pub fn changed(self) -> Option<i64> {
        if let Self::Content { changed, .. } = self { Some(changed) } else { None }
    }

    pub fn permissions(self) -> u32 {
        if let Self::Content { mode, .. } = self { mode & 0o7777 } else { 0 }
    }

    pub fn is_executable(self) -> bool {
        self.permissions() & 0o111 != 0
    }
}
