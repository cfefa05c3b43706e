//! Unpacks a tar archive, and refuses one that reaches outside its folder or is too large.

use crate::base::path::{self, EntryKind};
use crate::base::{Error, Result, limits, text};
use crate::sys::{fs, process};
use std::io::{BufReader, Read};
use tar::EntryType;

/// Returns the folder that holds the sources: the archive's only top folder, if it has one.
pub fn unpack(archive: &str, folder: &str) -> Result<String> {
    let refuse = |why: String| {
        Error::invalid(format!("cannot unpack `{archive}`: {why}"))
            .hint("use a sound tar archive of the sources")
    };
    let broken = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::StorageFull | std::io::ErrorKind::PermissionDenied => {
            fs::cannot("unpack", archive)(error)
        }
        _ => refuse(error.to_string()),
    };
    let file = BufReader::with_capacity(256 << 10, fs::open(archive)?);
    let reader: Box<dyn Read> = match path::extension(archive) {
        "gz" | "tgz" => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        "xz" | "txz" => Box::new(lzma_rust2::XzReader::new(file, true)),
        "zst" => Box::new(zstd::Decoder::with_buffer(file).map_err(broken)?),
        "tar" => Box::new(file),
        _ => {
            return Err(refuse(
                "its name must end in `.tar`, `.tar.gz`, `.tar.xz` or `.tar.zst`".into(),
            ));
        }
    };
    let mut tar = tar::Archive::new(BufReader::with_capacity(256 << 10, reader));
    let mut total = 0u64;
    let mut links = Vec::new();
    for (index, entry) in tar.entries().map_err(broken)?.enumerate() {
        process::check_interrupt()?;
        let mut entry = entry.map_err(broken)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        total = total.saturating_add(entry.size());
        if total > limits::UNPACKED_BYTES || index >= limits::UNPACKED_ENTRIES {
            let size = text::size(limits::UNPACKED_BYTES);
            return Err(refuse(format!(
                "it is past the limit of {size} or {} entries",
                limits::UNPACKED_ENTRIES
            )));
        }
        if !path::stays_inside(&name) && !path::tidy(&name).is_empty() {
            return Err(refuse(format!("`{name}` points outside its folder")));
        }
        match entry.header().entry_type() {
            // Made with default permissions, so that the tree can be filled and later removed.
            EntryType::Directory => continue,
            EntryType::Symlink => links.push(path::resolve(folder, &name)),
            // Read-only, since every build that pins this archive shares the tree.
            _ => entry.set_mask(0o222),
        }
        entry.unpack_in(folder).map_err(broken)?;
    }
    let top = match &fs::list(folder)?[..] {
        [(only, EntryKind::Folder)] => path::join(folder, only),
        _ => folder.to_owned(),
    };
    for link in links {
        let target = fs::link_target(&link).unwrap_or_default();
        let reached =
            fs::canonical(&link).unwrap_or_else(|_| path::resolve(path::parent(&link), &target));
        if !path::is_within(&reached, &top) {
            let name = path::below(&link, folder).unwrap_or(&link);
            return Err(refuse(format!("the link `{name}` points outside its folder")));
        }
    }
    Ok(top)
}
