//! The build folder: its lock, its links, and the list of what tepui has created in it.
//!
//! A file is listed before it is first written, and only listed files are ever replaced or
//! removed. The list is a set of paths in the framing of [`codec`]; a folder that others write into
//! ends in a slash. So is the list of configured files.

use crate::base::{Digest, Error, Result, Roots, codec, path};
use crate::events::{Event, Listener};
use crate::facts::{Answer, Ask, Disk, State};
use crate::model::Configured;
use crate::sys::fs::{self, Draft, Lock};
use crate::sys::process;
use std::collections::BTreeSet;
use std::time::Duration;

pub const STATE: &str = ".tepui/state";
pub const RECENT: &str = ".tepui/recent";
pub const SEAL: &str = ".tepui/seal";
pub const COMPILE_COMMANDS: &str = "compile_commands.json";
pub const CREATED: &str = ".tepui/created";
const IGNORE: &str = ".gitignore";
const CONFIGURED: &str = ".tepui/configured";
const CONFIGURED_FORMAT: &str = "tepui configured 1\n";
const REMARKS: &str = ".tepui/remarks";
const FORMAT: &str = "tepui created 1\n";

pub struct BuildFolder {
    /// Absolute and free of links.
    pub path: String,
    created: BTreeSet<String>,
    /// The files and folders that evaluation has laid out in this build.
    configured: BTreeSet<String>,
    /// The list was damaged, so whatever has an output's name is taken to be tepui's.
    adopting: bool,
    _lock: Lock,
}

impl BuildFolder {
    /// Waits for any other build in the same folder.
    pub fn open(folder: &str, project: &str, listener: Listener) -> Result<Self> {
        let is_new = !fs::exists(folder);
        if !is_new && (!fs::is_folder(folder) || path::is_within(project, &fs::canonical(folder)?))
        {
            let error = Error::invalid(format!("`{folder}` cannot be the build folder"));
            return Err(error.hint("give `-B` a folder that does not hold the recipe"));
        }
        fs::create_folder(&path::join(folder, Roots::PRIVATE))?;
        let path = fs::canonical(folder)?;
        let was_used =
            fs::exists(&path::join(&path, STATE)) || fs::exists(&path::join(&path, CREATED));
        let lock = wait_for_lock(&path, listener)?;
        let created = fs::read(&path::join(&path, CREATED))
            .ok()
            .and_then(|bytes| codec::decode(FORMAT, &bytes));
        let mut folder = Self {
            adopting: was_used && created.is_none(),
            created: created.unwrap_or_default(),
            configured: BTreeSet::new(),
            path,
            _lock: lock,
        };
        // What a killed build left.
        folder.remove_temporary()?;
        folder.sweep()?;
        if !was_used {
            folder.save()?;
        }
        if is_new {
            folder.claim([IGNORE].into_iter())?;
            folder.write(IGNORE, b"*\n")?;
        }
        Ok(folder)
    }

    pub fn file(&self, name: &str) -> String {
        path::join(&self.path, name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        fs::write(&self.file(name), &self.file(Roots::SCRATCH), bytes)
    }

    fn save(&self) -> Result<()> {
        // Half a list would pass for a whole one.
        if self.adopting {
            return Ok(());
        }
        self.write(CREATED, &codec::encode(FORMAT, &self.created))
    }

    /// The links last for one build only: a link to the project from inside it would send
    /// backups and uploads in circles.
    pub fn link(&self, roots: &Roots) -> Result<()> {
        fs::create_folder(&self.file(Roots::EMPTY))?;
        roots.links().try_for_each(|(link, target)| fs::symlink(target, &self.file(link)))
    }

    fn remove_temporary(&self) -> Result<()> {
        let names = fs::list(&self.path)?
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| name.starts_with(Roots::PREFIX_HEADER));
        names
            .chain([Roots::PROJECT, Roots::SOURCES, Roots::SCRATCH].map(String::from))
            .try_for_each(|name| fs::remove_tree(&self.file(&name)))
    }

    /// Lists files that are about to be written, unless one is there already and is not tepui's.
    pub fn claim<'a>(&mut self, files: impl Iterator<Item = &'a str>) -> Result<()> {
        let new: Vec<&str> = files
            .filter(|file| !self.created.contains(*file) && !path::is_within(file, Roots::PRIVATE))
            .collect();
        let in_own_folder = |file: &str| {
            file.match_indices('/').any(|(slash, _)| self.created.contains(&file[..slash]))
        };
        if let Some(file) = new
            .iter()
            .find(|file| !self.adopting && fs::exists(&self.file(file)) && !in_own_folder(file))
        {
            let error = Error::invalid(format!(
                "`{}` is in the way, and tepui did not create it",
                self.file(file)
            ));
            return Err(error.hint("move it away, or choose another build folder with `-B`"));
        }
        self.adopt(new.into_iter())
    }

    /// Lists files that an action has written.
    pub fn adopt<'a>(&mut self, files: impl Iterator<Item = &'a str>) -> Result<()> {
        let before = self.created.len();
        for file in files.filter(|file| !path::is_within(file, Roots::PRIVATE)) {
            if !self.created.contains(file) {
                self.created.insert(file.to_owned());
            }
        }
        if self.created.len() == before { Ok(()) } else { self.save() }
    }

    /// Makes the list anew from `files`, if it was lost.
    pub fn recover<'a>(&mut self, files: impl Iterator<Item = &'a str>) -> Result<()> {
        if self.adopting {
            self.adopt(files)?;
            self.adopting = false;
            self.save()?;
        }
        Ok(())
    }

    /// Removes what a step created, unless a result of the step has it. Call it after [`Self::adopt`].
    pub fn sweep(&self) -> Result<()> {
        let Ok(list) = fs::read(&self.file(Roots::UNDECLARED)) else { return Ok(()) };
        let is_kept =
            |name: &str| self.created.contains(name) || self.created.contains(&format!("{name}/"));
        for name in String::from_utf8_lossy(&list)
            .rsplit('\0')
            .filter(|name| path::stays_inside(name) && !is_kept(name))
        {
            fs::remove_entry(&self.file(name))?;
        }
        fs::remove_file(&self.file(Roots::UNDECLARED))
    }

    /// Writes what differs, and removes the files that were configured before and are not now.
    pub fn lay_out(&mut self, configured: &Configured, disk: &Disk) -> Result<()> {
        let saved = fs::read(&self.file(CONFIGURED)).ok();
        let before: BTreeSet<String> =
            saved.and_then(|bytes| codec::decode(CONFIGURED_FORMAT, &bytes)).unwrap_or_default();
        let now = BTreeSet::from_iter(configured.files.keys().cloned());
        for file in before.difference(&now).filter(|file| self.created.contains(*file)) {
            fs::remove_file(&self.file(file))?;
            disk.publish(file, Answer::Missing);
        }
        let folders = configured.folders.iter().map(|folder| format!("{folder}/"));
        let laid_out = BTreeSet::from_iter(now.iter().cloned().chain(folders));
        let obstacles = laid_out.difference(&self.configured).flat_map(|name| self.obstacles(name));
        self.discard(BTreeSet::from_iter(obstacles), disk)?;
        self.claim(now.iter().map(String::as_str))?;
        if before != now {
            self.write(CONFIGURED, &codec::encode(CONFIGURED_FORMAT, &now))?;
        }
        self.configured = laid_out;
        self.make_folders()?;
        for (file, (bytes, executable)) in &configured.files {
            let wanted = Answer::File { digest: Digest::of(bytes), executable: *executable };
            if disk.ask(Ask::Content, file) != wanted {
                let mut draft =
                    Draft::new(&self.file(file), &self.file(Roots::SCRATCH), *executable)?;
                draft.write(bytes)?;
                draft.commit()?;
                disk.publish(file, wanted);
            }
        }
        Ok(())
    }

    /// What earlier builds have left where `name` needs a folder, or below the name of a file.
    fn obstacles(&self, name: &str) -> Vec<String> {
        let above = name.match_indices('/').map(|(slash, _)| &name[..slash]);
        let files = above.filter(|it| self.created.contains(*it) && !fs::is_folder(&self.file(it)));
        let inside = format!("{name}/");
        let below = self.created.range(inside.clone()..).take_while(|it| it.starts_with(&inside));
        let mut obstacles = Vec::from_iter(files.map(String::from).chain(below.cloned()));
        if self.created.contains(name) && !name.ends_with('/') && fs::is_folder(&self.file(name)) {
            obstacles.push(name.into());
        }
        obstacles
    }

    /// Removes what earlier builds have left under `name`. Returns whether there was anything.
    pub fn evict(&mut self, name: &str, disk: &Disk) -> Result<bool> {
        let mut files = BTreeSet::from_iter(self.obstacles(name));
        files.extend(self.created.get(name).cloned());
        files.retain(|file| !self.configured.contains(file));
        let is_any = !files.is_empty() && !self.configured.contains(&format!("{name}/"));
        if is_any { self.discard(files, disk).map(|()| true) } else { Ok(false) }
    }

    fn discard(&mut self, files: BTreeSet<String>, disk: &Disk) -> Result<()> {
        let files = Vec::from_iter(files);
        self.remove(&files)?;
        files.iter().for_each(|file| disk.look_again(Ask::Content, file));
        Ok(())
    }

    pub fn is_configured(&self, file: &str) -> bool {
        self.configured.contains(file)
    }

    /// Makes the folders that were laid out, which go away when their last file does.
    pub fn make_folders(&mut self) -> Result<()> {
        let is_missing = |name: &&String| name.ends_with('/') && !fs::is_folder(&self.file(name));
        let missing = Vec::from_iter(self.configured.iter().filter(is_missing).cloned());
        self.adopt(missing.iter().map(String::as_str))?;
        missing.iter().try_for_each(|name| fs::create_folder(&self.file(name)))
    }

    /// Whether `remarks` differ from those of the last evaluation here.
    pub fn is_news(&self, remarks: &[(String, bool)]) -> Result<bool> {
        let digest = Digest::of_value(&remarks).0;
        let is_news = !remarks.is_empty()
            && fs::read(&self.file(REMARKS)).ok().is_none_or(|known| known != digest);
        if is_news { self.write(REMARKS, &digest).map(|()| true) } else { Ok(false) }
    }

    /// Whether files should be claimed that this build does not write, because the list was lost.
    pub fn is_adopting(&self) -> bool {
        self.adopting
    }

    /// Removes the created files that nothing makes any more.
    pub fn remove_unless(&mut self, is_made: impl Fn(&str) -> bool) -> Result<()> {
        let is_kept = |file: &str| {
            [IGNORE, COMPILE_COMMANDS].contains(&file)
                || self.configured.contains(file)
                || is_made(file)
        };
        let ghosts: Vec<String> =
            self.created.iter().filter(|file| !is_kept(file)).cloned().collect();
        self.remove(&ghosts).map(drop)
    }

    /// A folder goes only if it is empty, and stays listed otherwise.
    fn remove(&mut self, files: &[String]) -> Result<usize> {
        let mut removed = 0;
        for file in files.iter().rev().filter(|file| path::stays_inside(file)) {
            let real = self.file(file.trim_end_matches('/'));
            if !fs::is_folder(&real) && !file.ends_with('/') || fs::link_target(&real).is_some() {
                removed += usize::from(fs::exists(&real));
                fs::remove_file(&real)?;
            }
            fs::remove_empty_folders(&real, &self.path);
            if !fs::exists(&real) {
                self.created.remove(file);
            }
        }
        if !files.is_empty() {
            self.save()?;
        }
        Ok(removed)
    }

    /// Removes all that tepui created, and the folder too if nothing else is in it.
    pub fn clean(mut self) -> Result<usize> {
        fs::remove_file(&self.file(SEAL))?;
        let removed = self.remove(&Vec::from_iter(self.created.clone()))?;
        let private = self.file(Roots::PRIVATE);
        let is_kept = |name: &str| {
            name == "config.toml" || !self.created.is_empty() && name == path::file_name(CREATED)
        };
        for (name, _) in fs::list(&private)?.iter().filter(|(name, _)| !is_kept(name)) {
            fs::remove_tree(&path::join(&private, name))?;
        }
        fs::remove_empty_folders(&private, path::parent(&self.path));
        Ok(removed)
    }
}

impl Drop for BuildFolder {
    fn drop(&mut self) {
        _ = self.remove_temporary();
    }
}

/// What the build folder of `disk` remembers. `own` is as for [`State::decode`].
pub fn read_state(disk: &Disk, own: bool) -> Option<State> {
    let [whole, recent] = [STATE, RECENT].map(|name| fs::read(&disk.roots.real(name)).ok());
    State::decode(&whole?, &recent.unwrap_or_default(), disk, own)
}

fn wait_for_lock(folder: &str, listener: Listener) -> Result<Lock> {
    for waited in 0u64.. {
        // `clean` may have removed the folder meanwhile.
        fs::create_folder(&path::join(folder, Roots::PRIVATE))?;
        if let Some(lock) = Lock::try_exclusive(&path::join(folder, Roots::LOCK))? {
            return Ok(lock);
        }
        if waited == 0 {
            listener(&Event::Note { message: &format!("waiting for another build in `{folder}`") });
        }
        process::check_interrupt()?;
        std::thread::sleep(Duration::from_millis(20));
    }
    unreachable!("the wait has no limit")
}
