//! Compares versions as Meson does: by runs of digits and of letters, ignoring all else.

/// In order: letters come before any number, so `1.a` is older than `1.0`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Letters(&'a [u8]),
    /// Without leading zeros, so that numbers of any size compare.
    Number {
        length: usize,
        digits: &'a [u8],
    },
}

fn parts(version: &str) -> impl Iterator<Item = Part<'_>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    version.as_bytes().chunk_by(move |a, b| class(a) == class(b)).filter_map(|run| {
        if !run[0].is_ascii_digit() {
            return run[0].is_ascii_alphabetic().then_some(Part::Letters(run));
        }
        let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
        Some(Part::Number { length: digits.len(), digits })
    })
}

/// `requirement` is like `>=1.2`. Without an operator it asks for that very version.
pub fn version_matches(version: &str, requirement: &str) -> bool {
    let order = parts(version).cmp(parts(requirement));
    match requirement.as_bytes() {
        [b'>', b'=', ..] => order.is_ge(),
        [b'<', b'=', ..] => order.is_le(),
        [b'!', b'=', ..] => order.is_ne(),
        [b'>', ..] => order.is_gt(),
        [b'<', ..] => order.is_lt(),
        _ => order.is_eq(),
    }
}
