//! Some results of the cache as one file, to carry to another machine.
//!
//! A bundle is a tar archive, compressed with zstd. Its first member has the keys and entries, in
//! the framing of [`codec`]. The others are their blobs, each named by its digest. No name in it
//! is ever used as a path.

use super::{Entry, Store, fill};
use crate::base::{Digest, Error, Result, Set, codec, limits, path};
use crate::sys::fs::{self, Draft};
use serde::Serialize;
use std::io::{self, Read};

const FORMAT: &str = "tepui bundle 1\n";

#[derive(Debug, Serialize)]
pub struct Bundled {
    pub results: usize,
    /// Of the file.
    pub bytes: u64,
}

impl Store {
    /// Writes those of `results` that the cache has whole.
    pub fn export(&self, mut results: Vec<(Digest, Entry)>, file: &str) -> Result<Bundled> {
        results.retain(|(_, entry)| entry.blobs().all(|digest| self.has_blob(digest)));
        // Groups resemble each other, so they compress best side by side.
        let groups = results.iter().flat_map(|(_, entry)| entry.groups.iter().copied());
        let blobs: indexmap::IndexSet<_> =
            groups.chain(results.iter().flat_map(|(_, entry)| entry.outputs())).collect();
        let mut draft = Draft::new(file, path::parent(file), false)?;
        let mut write = || {
            let mut archive = tar::Builder::new(zstd::Encoder::new(draft.file(), 3)?);
            let mut append = |name: &str, size, from: &mut dyn Read| {
                let mut header = tar::Header::new_ustar();
                header.set_size(size);
                header.set_mode(fs::public_mode(false));
                archive.append_data(&mut header, name, from)
            };
            let list = codec::encode(FORMAT, &results);
            append("results", list.len() as u64, &mut &list[..])?;
            for &digest in &blobs {
                let mut blob = fs::open(&self.blob_file(digest)).map_err(io::Error::other)?;
                append(&digest.to_string(), blob.metadata()?.len(), &mut blob)?;
            }
            Ok(archive.into_inner()?.finish()?.metadata()?.len())
        };
        let bytes = write().map_err(fs::cannot("write", file))?;
        draft.commit()?;
        Ok(Bundled { results: results.len(), bytes })
    }

    /// Adds a bundle's results to those that are there. A damaged bundle adds none.
    pub fn import(&self, file: &str) -> Result<Bundled> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::invalid(format!("cannot import `{file}`: {cause}"))
                .hint("`tepui cache export` of this version writes such a file")
        };
        let damaged = |error: io::Error| refuse(&error);
        let opened = fs::open(file).map_err(|error| Error::invalid(error.to_string()))?;
        let bytes = opened.metadata().map_err(damaged)?.len();
        let unpacked = zstd::Decoder::new(opened).map_err(damaged)?.take(limits::UNPACKED_BYTES);
        let mut archive = tar::Archive::new(unpacked);
        let mut members = archive.entries().map_err(damaged)?.raw(true);
        let mut list = Vec::new();
        if let Some(first) = members.next().transpose().map_err(damaged)? {
            first.take(limits::EMBED_BYTES).read_to_end(&mut list).map_err(damaged)?;
        }
        let results: Vec<(Digest, Entry)> =
            codec::decode(FORMAT, &list).ok_or_else(|| refuse(&"it has no list of results"))?;
        let mut wanted: Set<Digest> = results.iter().flat_map(|(_, entry)| entry.blobs()).collect();
        self.create()?;
        for member in members {
            let member = member.map_err(damaged)?;
            let digest = str::from_utf8(&member.path_bytes()).ok().and_then(Digest::parse);
            let digest = digest.filter(|digest| wanted.remove(digest));
            let digest = digest.ok_or_else(|| refuse(&"it has a file that no result names"))?;
            let blob = self.blob_file(digest);
            if !self.has_sound(digest, &blob) {
                let size = fill(member, Draft::new(&blob, &self.file("tmp"), false)?, digest)?;
                self.grew(size.ok_or_else(|| refuse(&"a file in it is damaged or cut short"))?)?;
            }
        }
        if !wanted.is_empty() {
            return Err(refuse(&"it is cut short, or unpacks past the limit"));
        }
        let count = results.len();
        results.into_iter().try_for_each(|(key, entry)| self.put_entry(key, entry))?;
        self.finish()?;
        Ok(Bundled { results: count, bytes })
    }
}
