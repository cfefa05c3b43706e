//! Unpacks an archive, and refuses one that reaches outside its folder or is too large.

use crate::base::path::{self, EntryKind};
use crate::base::{Error, Result, limits, text};
use crate::sys::{fs, process};
use std::io::{self, BufReader, Read};
use tar::EntryType;

/// What one archive has given so far.
struct Unpacking<'a> {
    archive: &'a str,
    folder: &'a str,
    bytes: u64,
    entries: usize,
    links: Vec<String>,
}

impl Unpacking<'_> {
    fn refuse(&self, why: String) -> Error {
        Error::invalid(format!("cannot unpack `{}`: {why}", self.archive))
            .hint("use a sound archive of the sources")
    }

    fn broken(&self, error: impl Into<io::Error>) -> Error {
        let error = error.into();
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::PermissionDenied => {
                fs::cannot("unpack", self.archive)(error)
            }
            _ => self.refuse(error.to_string()),
        }
    }

    fn admit(&mut self, name: &str, size: u64) -> Result<()> {
        process::check_interrupt()?;
        (self.bytes, self.entries) = (self.bytes.saturating_add(size), self.entries + 1);
        if self.bytes > limits::UNPACKED_BYTES || self.entries > limits::UNPACKED_ENTRIES {
            let size = text::size(limits::UNPACKED_BYTES);
            return Err(self.refuse(format!(
                "it is past the limit of {size} or {} entries",
                limits::UNPACKED_ENTRIES
            )));
        }
        if !path::stays_inside(name) && !path::tidy(name).is_empty() {
            return Err(self.refuse(format!("`{name}` points outside its folder")));
        }
        Ok(())
    }

    fn tar(&mut self, reader: impl Read) -> Result<()> {
        let mut tar = tar::Archive::new(BufReader::with_capacity(256 << 10, reader));
        for entry in tar.entries().map_err(|error| self.broken(error))? {
            let mut entry = entry.map_err(|error| self.broken(error))?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            self.admit(&name, entry.size())?;
            match entry.header().entry_type() {
                // Made with default permissions, so that the tree can be filled and later removed.
                EntryType::Directory => continue,
                EntryType::Symlink => self.links.push(path::resolve(self.folder, &name)),
                // Read-only, since every build that pins this archive shares the tree.
                _ => entry.set_mask(0o222),
            }
            entry.unpack_in(self.folder).map_err(|error| self.broken(error))?;
        }
        Ok(())
    }

    fn zip(&mut self, reader: impl Read + io::Seek) -> Result<()> {
        let mut zip = zip::ZipArchive::new(reader).map_err(|error| self.broken(error))?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|error| self.broken(error))?;
            let (name, size) =
                (String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size());
            self.admit(&name, size)?;
            if entry.is_symlink() {
                return Err(
                    self.refuse(format!("`{name}` is a link, which only a tar archive may have"))
                );
            }
            if entry.is_file() {
                let file = path::join(self.folder, &name);
                let executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
                fs::create_folder(path::parent(&file))?;
                // One byte more lets the reader come to its end, and so to its checksum.
                let copied = io::copy(&mut entry.take(size + 1), &mut fs::create(&file)?);
                if copied.map_err(|error| self.broken(error))? != size {
                    return Err(
                        self.refuse(format!("`{name}` does not have the size that it states"))
                    );
                }
                fs::set_mode(&file, fs::public_mode(executable) & !0o222)?;
            }
        }
        Ok(())
    }
}

/// Returns the folder that holds the sources: the archive's only top folder, if it has one.
pub fn unpack(archive: &str, folder: &str) -> Result<String> {
    let mut it = Unpacking { archive, folder, bytes: 0, entries: 0, links: Vec::new() };
    let file = BufReader::with_capacity(256 << 10, fs::open(archive)?);
    match path::extension(archive) {
        "gz" | "tgz" => it.tar(flate2::bufread::MultiGzDecoder::new(file)),
        "xz" | "txz" => it.tar(lzma_rust2::XzReader::new(file, true)),
        "bz2" | "tbz2" | "tbz" => it.tar(bzip2::bufread::MultiBzDecoder::new(file)),
        "zst" => it.tar(zstd::Decoder::with_buffer(file).map_err(|error| it.broken(error))?),
        "tar" => it.tar(file),
        "zip" => it.zip(file),
        _ => Err(it
            .refuse("its name shows no known format".into())
            .hint("use a `.tar`, `.tar.gz`, `.tar.bz2`, `.tar.xz`, `.tar.zst` or `.zip`")),
    }?;
    let top = match &fs::list(folder)?[..] {
        [(only, EntryKind::Folder)] => path::join(folder, only),
        _ => folder.to_owned(),
    };
    for link in &it.links {
        let target = fs::link_target(link).unwrap_or_default();
        let reached =
            fs::canonical(link).unwrap_or_else(|_| path::resolve(path::parent(link), &target));
        if !path::is_within(&reached, &top) {
            let name = path::below(link, folder).unwrap_or(link);
            return Err(it.refuse(format!("the link `{name}` points outside its folder")));
        }
    }
    Ok(top)
}
