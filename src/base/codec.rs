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
    let mut bytes = postcard::to_extend(value, Vec::from(format)).expect(INFALLIBLE);
    bytes.extend(Digest::of(&bytes).0);
    bytes
}

pub fn decode<'a, T: Deserialize<'a>>(format: &str, bytes: &'a [u8]) -> Option<T> {
    let (content, checksum) = bytes.split_last_chunk()?;
    let body = content.strip_prefix(format.as_bytes())?;
    (Digest::of(content).0 == *checksum).then(|| from_bytes(body))?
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
