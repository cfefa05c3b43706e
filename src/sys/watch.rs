//! Tells which files in some folders have changed.
//!
//! A write counts once the file is closed. So a log that something keeps open is no change.

use super::process;
use crate::base::{Error, Result, Set};
use notify::event::{AccessKind, ModifyKind};
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// Written to, and still open.
    unfinished: Set<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Path(String),
    /// More happened than the system could queue.
    Unknown,
}

fn refusal(what: &str, error: &notify::Error) -> Error {
    Error::failed(format!("cannot watch {what}: {error}"))
        .hint("`sysctl fs.inotify` shows the system's limits")
}

impl Watcher {
    pub fn new() -> Result<Self> {
        let (sender, events) = channel();
        // Without reads, of which a build causes thousands.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds);
        let watcher = RecommendedWatcher::new(sender, config);
        Ok(Self {
            watcher: watcher.map_err(|error| refusal("files", &error))?,
            events,
            unfinished: Set::default(),
        })
    }

    /// Not the folders inside it. One that is gone or closed to this user is passed over.
    pub fn add(&mut self, folder: &str) -> Result<()> {
        match self.watcher.watch(Path::new(folder), RecursiveMode::NonRecursive) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                Err(refusal(&format!("`{folder}`"), &error))
            }
            _ => Ok(()),
        }
    }

    /// What has changed since the last call, and what does within `span`.
    pub fn changes(&mut self, span: Duration) -> Result<Set<Change>> {
        let (end, mut changes) = (Instant::now() + span, Set::default());
        while let Ok(event) =
            self.events.recv_timeout(end.saturating_duration_since(Instant::now()))
        {
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                changes.insert(Change::Unknown);
                continue;
            };
            for path in event.paths {
                match event.kind {
                    EventKind::Modify(ModifyKind::Data(_)) => _ = self.unfinished.insert(path),
                    EventKind::Access(AccessKind::Close(_)) if !self.unfinished.remove(&path) => {}
                    _ => _ = changes.insert(Change::Path(path.to_string_lossy().into())),
                }
            }
        }
        process::check_interrupt().map(|()| changes)
    }
}
