//! Tells which files in some folders have changed.

use super::process;
use crate::base::{Error, Result};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
}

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
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(sender, config);
        Ok(Self { watcher: watcher.map_err(|error| refusal("files", &error))?, events })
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
    pub fn changes(&self, span: Duration) -> Result<Vec<Change>> {
        let (end, mut changes) = (Instant::now() + span, Vec::new());
        while let Ok(event) =
            self.events.recv_timeout(end.saturating_duration_since(Instant::now()))
        {
            match event {
                Ok(event) if !event.need_rescan() => changes.extend(
                    event.paths.iter().map(|path| Change::Path(path.to_string_lossy().into())),
                ),
                _ => changes.push(Change::Unknown),
            }
        }
        process::check_interrupt().map(|()| changes)
    }
}
