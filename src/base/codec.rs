//! The framing of every binary file that tepui keeps: a line that names the format and its
//! version, a postcard body, and the digest of both.
//!
//! A damaged or foreign file decodes to `None`. That costs a rebuild, never a wrong result.

use super::Digest;
use serde::{Deserialize, Serialize};

const INFALLIBLE: &str = "tepui's own types have a known length and serialize to memory";

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect(INFALLIBLE)
}

pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

pub fn encode(format: &str, value: &impl Serialize) -> Vec<u8> {
    let mut writer = Writer::new(format);
    writer.put(value);
    writer.finish()
}

pub fn decode<'a, T: Deserialize<'a>>(format: &str, bytes: &'a [u8]) -> Option<T> {
    Reader::new(format, bytes)?.take()
}

/// Writes a body part by part, so that a large one is never held twice.
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new(format: &str) -> Self {
        Self(format.into())
    }

    pub fn put(&mut self, value: &impl Serialize) {
        self.0 = postcard::to_extend(value, std::mem::take(&mut self.0)).expect(INFALLIBLE);
    }

    /// Writes what reads back as a `Vec`.
    pub fn put_list(&mut self, items: impl ExactSizeIterator<Item: Serialize>) {
        self.put(&items.len());
        items.for_each(|item| self.put(&item));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend(Digest::of(&self.0).0);
        self.0
    }
}

/// The rest of a body whose format and checksum were right.
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(format: &str, bytes: &'a [u8]) -> Option<Self> {
        let (content, checksum) = bytes.split_last_chunk()?;
        let body = content.strip_prefix(format.as_bytes())?;
        (Digest::of(content).0 == *checksum).then_some(Self(body))
    }

    pub fn take<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(value)
    }

    /// The length of the list that comes next.
    pub fn peek_length(&self) -> Option<usize> {
        Self(self.0).take().filter(|&length| length <= self.0.len())
    }

    /// Reads a `Vec`, and converts each item as it comes.
    pub fn take_list<T: Deserialize<'a>, U>(
        &mut self,
        mut convert: impl FnMut(T) -> Option<U>,
    ) -> Option<Vec<U>> {
        let mut list = Vec::with_capacity(self.peek_length()?);
        for _ in 0..self.take::<usize>()? {
            list.push(convert(self.take()?)?);
        }
        Some(list)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_or_other_version_is_refused() {
        let bytes = encode("test 1\n", &("name", 7u32));
        assert_eq!(decode("test 1\n", &bytes), Some(("name", 7u32)));
        assert_eq!(decode::<(&str, u32)>("test 2\n", &bytes), None);
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            assert_eq!(decode::<(&str, u32)>("test 1\n", &flipped), None);
            assert_eq!(decode::<(&str, u32)>("test 1\n", &bytes[..at]), None);
        }
    }
}
