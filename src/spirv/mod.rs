//! Reads SPIR-V modules: whether one is whole, what it declares, and whether that is as expected.
//!
//! Every error completes the sentence "the file ...".

mod expect;
mod info;
mod names;
mod validate;

pub use expect::Expected;
pub use info::{EntryPoint, Info, SpecConstant, Version};

const HEADER_WORDS: usize = 5;

/// What `bytes` declare, if they are one whole module whose operands all follow the grammar.
pub fn validate(bytes: &[u8]) -> Result<Info, String> {
    read(bytes, true)
}

/// What `bytes` declare, if they are one whole module.
pub fn inspect(bytes: &[u8]) -> Result<Info, String> {
    read(bytes, false)
}

fn read(bytes: &[u8], strict: bool) -> Result<Info, String> {
    validate::check_start(bytes)?;
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let info = Info::read(&words)?;
    validate::check_grammar(bytes, !strict || info.is_beyond_grammar)?;
    Ok(info)
}

/// The error for a file that is turned down.
pub fn refusal(file: &str, problem: &str) -> crate::base::Error {
    crate::base::Error::invalid(format!("`{file}` {problem}"))
        .hint("give a whole binary SPIR-V module; reinstall it if it comes from a package")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_modules_never_crash() {
        #[rustfmt::skip]
        let module: &[u32] = &[
            0x0723_0203, 0x0001_0200, 0x0006_000e, 9, 0,
            0x0002_0011, 6,
            0x0003_000e, 2, 2,
            0x0004_000f, 6, 5, 0x6b,
            0x0004_0047, 2, 1, 7,
            0x0005_0047, 5, 41, 0x66, 0,
            0x0004_0015, 1, 32, 0,
            0x0004_0032, 1, 2, 3,
            0x0002_0013, 3,
            0x0003_0021, 4, 3,
            0x0005_0036, 3, 5, 0, 4,
            0x0002_00f8, 6,
            0x0001_00fd,
            0x0001_0038,
        ];
        let bytes =
            |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let info = inspect(&bytes(module)).unwrap();
        assert_eq!((&info.exports[..], info.spec_constants[0].id), (&["f".to_owned()][..], 7));
        for length in 0..module.len() {
            assert_eq!(inspect(&bytes(&module[..length])).is_ok(), length == 10, "{length}");
        }

        let mut random = fastrand::Rng::with_seed(1);
        let mut survivors = 0;
        for _ in 0..50_000 {
            let mut words = module.to_vec();
            for _ in 0..random.usize(1..4) {
                let word = &mut words[random.usize(1..module.len())];
                match random.u8(..3) {
                    0 => *word = random.u32(..64),
                    1 => *word = module[random.usize(..module.len())],
                    _ => *word ^= 1 << random.u8(..32),
                }
            }
            survivors += usize::from(validate(&bytes(&words)).is_ok());
        }
        assert!((1000..49_000).contains(&survivors), "{survivors}");
    }
}
