//! Files and folders.

use crate::base::path::EntryKind;
use crate::base::{Error, Result, path, text};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::SystemTime;
use tempfile::NamedTempFile;

/// Turns an I/O error into one that says what was being done to which file.
pub fn cannot<'a>(action: &'a str, path: &'a str) -> impl FnOnce(io::Error) -> Error + 'a {
    move |error| Error::failed(format!("cannot {action} `{path}`: {error}"))
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if is_missing(&error) { Ok(()) } else { Err(error) })
}

pub fn to_text(path: PathBuf) -> Result<String> {
    let refuse = |path| Error::invalid(format!("the path {path:?} is not UTF-8"));
    path.into_os_string().into_string().map_err(refuse)
}

pub fn open(path: &str) -> Result<File> {
    File::open(path).map_err(cannot("read", path))
}

pub fn create(path: &str) -> Result<File> {
    File::create(path).map_err(cannot("write", path))
}

pub fn append(path: &str, bytes: &[u8]) -> Result<()> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(cannot("write", path))
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    fs::read(path).map_err(cannot("read", path))
}

/// Reads a file that the user supplied, so a failure is the user's to mend.
pub fn read_input(path: &str, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::new();
        if size <= limit {
            bytes.reserve(size as usize + 1);
            file.take(limit + 1).read_to_end(&mut bytes)?;
        }
        if size.max(bytes.len() as u64) > limit {
            return Err(io::Error::other(format!("it is over the limit of {}", text::size(limit))));
        }
        Ok(bytes)
    };
    read().map_err(|error: io::Error| Error::invalid(format!("cannot read `{path}`: {error}")))
}

/// Hands `visit` the file piece by piece.
pub fn read_in_pieces(path: &str, visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    visit_pieces(open(path)?, visit)?.map_err(cannot("read", path))
}

/// The outer error is that of `visit`, and the inner that of `from`.
pub fn visit_pieces(
    mut from: impl Read,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<io::Result<()>> {
    let mut buffer = [0; 64 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(Ok(())),
            Ok(length) => visit(&buffer[..length])?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Ok(Err(error)),
        }
    }
}

/// Whether anything has this name, even a link that leads nowhere.
pub fn exists(path: &str) -> bool {
    fs::symlink_metadata(path).is_ok()
}

pub fn is_file(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file())
}

pub fn is_folder(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// The absolute path without links.
pub fn canonical(path: &str) -> Result<String> {
    to_text(fs::canonicalize(path).map_err(cannot("find", path))?)
}

pub fn link_target(path: &str) -> Option<String> {
    Some(fs::read_link(path).ok()?.to_string_lossy().into_owned())
}

/// The entries of a folder, sorted by name.
pub fn list(folder: &str) -> Result<Vec<(String, EntryKind)>> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => EntryKind::Folder,
            kind if kind.is_symlink() => EntryKind::Link,
            _ => EntryKind::File,
        };
        Ok((entry.file_name().to_string_lossy().into_owned(), kind))
    };
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(describe).collect());
    let mut entries: Vec<_> = entries.map_err(cannot("list", folder))?;
    entries.sort_unstable();
    Ok(entries)
}

/// Everything but folders at any depth below `folder`, sorted. What cannot be listed is left out.
pub fn files_below(folder: &str) -> Vec<String> {
    let expand = |(name, kind): (String, EntryKind)| match (path::join(folder, &name), kind) {
        (inner, EntryKind::Folder) => files_below(&inner),
        (file, _) => vec![file],
    };
    list(folder).unwrap_or_default().into_iter().flat_map(expand).collect()
}

/// Whether some folder strictly below `folder` is empty.
pub fn has_empty_folder(folder: &str) -> bool {
    let inner =
        list(folder).unwrap_or_default().into_iter().filter(|(_, kind)| *kind == EntryKind::Folder);
    inner.map(|(name, _)| path::join(folder, &name)).any(|inner| {
        list(&inner).is_ok_and(|entries| entries.is_empty()) || has_empty_folder(&inner)
    })
}

/// The room that a file takes on disk, and when it was last written or touched.
pub fn usage(path: &str) -> Option<(u64, SystemTime)> {
    let metadata = fs::symlink_metadata(path).ok()?;
    Some((metadata.len().max(metadata.blocks() * 512), metadata.modified().ok()?))
}

pub fn touch(path: &str) -> Result<()> {
    open(path)?.set_modified(SystemTime::now()).map_err(cannot("touch", path))
}

pub fn create_folder(path: &str) -> Result<()> {
    fs::create_dir_all(path).map_err(cannot("create", path))
}

pub fn remove_file(path: &str) -> Result<()> {
    unless_missing(fs::remove_file(path)).map_err(cannot("remove", path))
}

/// Removes a file or a whole folder. It never follows a link.
pub fn remove_tree(path: &str) -> Result<()> {
    remove_file(path)
        .or_else(|_| unless_missing(fs::remove_dir_all(path)).map_err(cannot("remove", path)))
}

/// Removes a file, a link or an empty folder. A folder that holds something stays.
pub fn remove_entry(path: &str) -> Result<()> {
    let path = path.trim_end_matches('/');
    if link_target(path).is_some() || !is_folder(path) {
        return remove_file(path);
    }
    _ = fs::remove_dir(path);
    Ok(())
}

/// Removes `folder` and its parents below `top`, for as long as they are empty.
pub fn remove_empty_folders(mut folder: &str, top: &str) {
    while folder != top && path::is_within(folder, top) {
        if unless_missing(fs::remove_dir(folder)).is_err() {
            break;
        }
        folder = path::parent(folder);
    }
}

pub fn rename(from: &str, to: &str) -> Result<()> {
    fs::rename(from, to).map_err(cannot("write", to))
}

/// Copies the content and the permissions.
pub fn copy(from: &str, to: &str) -> Result<()> {
    fs::copy(from, to).map(drop).map_err(cannot("copy", from))
}

pub fn public_mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}

/// Like [`create_folder`], but what it creates is open to all, whatever the umask.
pub fn create_public_folder(path: &str) -> Result<()> {
    if is_folder(path) {
        return Ok(());
    }
    create_public_folder(path::parent(path))?;
    create_folder(path)?;
    set_mode(path, 0o755)
}

pub fn set_mode(path: &str, mode: u32) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode)).map_err(cannot("change", path))
}

pub fn symlink(target: &str, link: &str) -> Result<()> {
    create_folder(path::parent(link))?;
    remove_file(link)?;
    std::os::unix::fs::symlink(target, link).map_err(cannot("create", link))
}

/// A file that appears under its name whole, or not at all.
pub struct Draft {
    file: NamedTempFile,
    path: String,
}

impl Draft {
    /// `scratch` is a folder on the same file system as `path`.
    pub fn new(path: &str, scratch: &str, executable: bool) -> Result<Self> {
        let mode = Permissions::from_mode(if executable { 0o777 } else { 0o666 });
        let create = || tempfile::Builder::new().permissions(mode.clone()).tempfile_in(scratch);
        let file = create().or_else(|_| fs::create_dir_all(scratch).and_then(|()| create()));
        // The library's message names the scratch file, which means nothing to the user.
        let file = file.map_err(|error| cannot("write", path)(error.kind().into()))?;
        Ok(Self { file, path: path.to_owned() })
    }

    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    /// Where the bytes are until the draft is committed.
    pub fn scratch_path(&self) -> String {
        self.file.path().to_string_lossy().into_owned()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file_mut().write_all(bytes).map_err(cannot("write", &self.path))
    }

    /// Gives the file `mode`, whatever the umask. Whoever opens it meanwhile gets the old
    /// file or the new one.
    pub fn publish(self, mode: u32) -> Result<()> {
        let mode = Permissions::from_mode(mode);
        let published = self
            .file
            .as_file()
            .set_permissions(mode)
            .and_then(|()| Ok(self.file.persist(&self.path)?));
        published.map(drop).map_err(cannot("write", &self.path))
    }

    pub fn commit(self) -> Result<()> {
        let Self { file, path } = self;
        // ext4 flushes a file that is renamed over another. Checksums make that needless here.
        remove_file(&path)?;
        let Err(refused) = file.persist(&path) else { return Ok(()) };
        create_folder(path::parent(&path))?;
        refused.file.persist(&path).map(drop).map_err(|again| cannot("write", &path)(again.error))
    }
}

/// Writes a file that the user named. A device such as `/dev/stdout` is written to, not replaced.
pub fn write_output(path: &str, bytes: &[u8]) -> Result<()> {
    match exists(path) && (link_target(path).is_some() || !is_file(path)) {
        true => create(path)?.write_all(bytes).map_err(cannot("write", path)),
        false => write(
            path,
            Some(path::parent(path)).filter(|folder| !folder.is_empty()).unwrap_or("."),
            bytes,
        ),
    }
}

pub fn write(path: &str, scratch: &str, bytes: &[u8]) -> Result<()> {
    let mut draft = Draft::new(path, scratch, false)?;
    draft.write(bytes)?;
    draft.commit()
}

/// An advisory lock, held until it is dropped or the process dies.
pub struct Lock(File);

impl Lock {
    fn open(path: &str) -> Result<File> {
        let writable = File::options().read(true).append(true).create(true).open(path);
        writable.or_else(|error| File::open(path).map_err(|_| cannot("lock", path)(error)))
    }

    /// `None` if another process holds the lock.
    pub fn try_exclusive(path: &str) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(cannot("lock", path)(error)),
        }
    }

    pub fn exclusive(path: &str) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().map_err(cannot("lock", path))?;
        Ok(Self(file))
    }

    pub fn shared(path: &str) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock_shared().map_err(cannot("lock", path))?;
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started has a copy of the file.
        _ = self.0.unlock();
    }
}
