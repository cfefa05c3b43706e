use super::*;
use fastrand::Rng;

/// Whatever goes wrong must be an error that points into the text.
fn survive(text: &str) {
    let mut host = Mock { lenient: true, ..Mock::default() };
    let outcome = read(text).and_then(|block| statements::run_within(&mut host, &block, 1000));
    for error in host.errors.iter().chain(outcome.as_ref().err()) {
        assert!(error.span().is_some(), "{text}: {error}");
        culprit(error);
    }
}

fn words(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let runs = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b));
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

#[test]
fn token_soup_is_survived() {
    let (mut random, known) = (Rng::with_seed(1), words(ANSWERS));
    for _ in 0..20_000 {
        let soup = (0..random.usize(..10)).map(|_| known[random.usize(..known.len())]);
        survive(&soup.collect::<String>());
    }
}

#[test]
fn mutated_programs_are_survived() {
    let (mut random, known) = (Rng::with_seed(2), words(ANSWERS));
    let extremes = ["9223372036854775807", "(-9223372036854775807 - 1)", "''", "[]", "default()"];
    for text in answers().map(|(parts, _)| program(parts)) {
        for _ in 0..200 {
            let mut words = words(&text);
            for _ in 0..random.usize(1..3) {
                let pool = if random.bool() { &known[..] } else { &extremes };
                let index = random.usize(..words.len());
                words[index] = pool[random.usize(..pool.len())];
            }
            survive(&words.concat());
        }
    }
}

/// An expression and its value, which is `None` after an overflow or a division by zero.
fn arithmetic(random: &mut Rng, depth: u32) -> (String, Option<i64>) {
    if depth == 0 {
        let number = random.i64(-i64::MAX..) >> random.u32(30..64);
        return (number.to_string(), Some(number));
    }
    let depths = [random.u32(..depth), random.u32(..depth)];
    let [(left, a), (right, b)] = depths.map(|depth| arithmetic(random, depth));
    let floor = |a: i64, b: i64| Some(a.checked_div(b)? - i64::from(a % b != 0 && (a ^ b) < 0));
    let symbol = random.choice(["+", "-", "*", "/", "%"]).unwrap();
    let value = a.zip(b).and_then(|(a, b)| match symbol {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => floor(a, b),
        _ => Some(a.wrapping_sub(floor(a, b)?.wrapping_mul(b))),
    });
    (format!("({left} {symbol} {right})"), value)
}

#[test]
fn arithmetic_agrees_with_a_model() {
    let mut random = Rng::with_seed(3);
    for _ in 0..3000 {
        let (text, value) = arithmetic(&mut random, 5);
        assert_eq!(printed(&text).ok(), value.map(|number| number.to_string()), "{text}");
    }
}
