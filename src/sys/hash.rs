//! The digests of files.

use super::fs::{self, cannot};
use super::host;
use crate::base::{Digest, Result};
use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// A file of this size takes long enough to be worth several threads.
pub const LARGE: u64 = 4 << 20;

pub fn digest(path: &str) -> Result<Digest> {
    let file = fs::open(path)?;
    let hash = || match file.metadata()?.len() {
        ..=LARGE => Ok(blake3::Hasher::new().update_reader(&file)?.finalize()),
        size => {
            let longest = LARGE.max(size / (4 * host::cores() as u64));
            let [left, right] = halves(&file, 0..size, longest)?;
            Ok(hazmat::merge_subtrees_root(&left, &right, Mode::Hash))
        }
    };
    hash().map(Digest::from).map_err(cannot("read", path))
}

/// The two branches of BLAKE3's tree over `range`. One thread takes at most `longest` bytes.
fn halves(file: &File, range: Range<u64>, longest: u64) -> io::Result<[ChainingValue; 2]> {
    let branch = |range: Range<u64>| {
        if range.end - range.start > longest {
            let [left, right] = halves(file, range, longest)?;
            return Ok(hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash));
        }
        let mut hasher = blake3::Hasher::new();
        hasher.set_input_offset(range.start).update_reader(Part { file, range })?;
        io::Result::Ok(hasher.finalize_non_root())
    };
    let middle = range.start + hazmat::left_subtree_len(range.end - range.start);
    std::thread::scope(|scope| {
        let left = scope.spawn(|| branch(range.start..middle));
        let right = branch(middle..range.end);
        Ok([left.join().expect("hashing does not panic")?, right?])
    })
}

/// Fails if the file has become too short.
struct Part<'a> {
    file: &'a File,
    range: Range<u64>,
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (self.range.end - self.range.start).min(buffer.len() as u64);
        self.file.read_exact_at(&mut buffer[..length as usize], self.range.start)?;
        self.range.start += length;
        Ok(length as usize)
    }
}

/// The SHA-256 digest in hexadecimal digits, and the BLAKE3 digest of the same bytes.
pub fn sha256(path: &str) -> Result<(String, Digest)> {
    let (mut sha256, mut blake3) = (<sha2::Sha256 as sha2::Digest>::new(), blake3::Hasher::new());
    fs::read_in_pieces(path, |piece| {
        sha2::Digest::update(&mut sha256, piece);
        blake3.update(piece);
        Ok(())
    })?;
    Ok((
        sha2::Digest::finalize(sha256).iter().map(|byte| format!("{byte:02x}")).collect(),
        blake3.finalize().into(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_give_the_digest_of_one_pass() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bytes = vec![0; 5 * LARGE as usize];
        random.fill(&mut bytes);
        let file = tempfile::NamedTempFile::new().unwrap();
        let edges = [0, LARGE, LARGE + 1, 2 * LARGE, 4 * LARGE + 1024, 5 * LARGE];
        for size in edges.into_iter().chain([(); 4].map(|()| random.u64(LARGE..5 * LARGE))) {
            let bytes = &bytes[..size as usize];
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(digest(file.path().to_str().unwrap()).unwrap(), Digest::of(bytes), "{size}");
        }
    }
}
