use super::{ast::*, *};
use crate::base::{Result, SourceFile};
use std::sync::Arc;

fn read(text: &str) -> Result<Block> {
    parse(&Arc::new(SourceFile { path: "/meson.build".into(), text: text.into() }))
}

#[test]
fn a_tree_can_be_shared_between_threads() {
    fn shared(_: impl Send + Sync) {}
    shared(read("").unwrap());
}

#[test]
fn errors_point_at_the_fault() {
    for (text, culprit, words) in [
        ("a = \"b\"", "\"", "single quotes"),
        ("a = 'b", "'", "never closed"),
        ("a = 'b\\\nc'", "'", "never closed"),
        ("a = '''b'", "'''", "never closed"),
        ("f(a, [1,\n", "[", "never closed"),
        ("if a\nb()", "if", "add `endif`"),
        ("if a\nendforeach", "endforeach", "`if` of line 1"),
        ("if a\nelse if b\nendif", "if", "`elif`"),
        ("endif", "endif", "no block"),
        ("f(a = 1)", "=", "name: value"),
        ("f('a' b)", "b", "comma"),
        ("f('a': 1)", "'a'", "plain name"),
        ("a[0] = 1", "a[0]", "plain name"),
        ("a = 1.5", "5", "whole"),
        ("a = 0755", "0755", "0o"),
        ("a = 9223372036854775808", "9223372036854775808", "64 bits"),
        ("a < b < c", "<", "chained"),
        ("a ? b : (c ? d : e)", "?", "inside another"),
        ("not not a", "not", "expected a value"),
        ("a = é", "é", "unexpected character"),
        ("a = '\\ud800'", "'\\ud800'", "not a character"),
        ("a = '\\N{DASH}'", "'\\N{DASH}'", "by name"),
    ] {
        let error = read(text).unwrap_err();
        let said = format!("{error} {}", error.advice().unwrap_or_default());
        assert!(said.contains(words), "{text}: {said}");
        assert_eq!(&text[error.span().unwrap().range.clone()], culprit, "{text}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for opener in ["(", "[", "{", "f(", "a[", "a.b(", "-(", "if a\n", "foreach a : b\n"] {
        let error = read(&opener.repeat(100_000)).unwrap_err();
        assert!(error.to_string().contains("nested more than"), "{opener}: {error}");
    }
}

/// Every operation in brackets.
fn explicit(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Int(number) => number.to_string(),
        ExprKind::Not(inner) => format!("(not {})", explicit(inner)),
        ExprKind::Chain(first, rest) => rest.iter().fold(explicit(first), |left, (op, right)| {
            format!("({left} {} {})", op.symbol(), explicit(right))
        }),
        other => panic!("{other:?}"),
    }
}

/// A tree with all brackets, the same with only the needed ones, and its precedence.
fn tree(random: &mut fastrand::Rng, depth: u32) -> (String, String, u8) {
    const LEVELS: [&[&str]; 5] = [
        &["or"],
        &["and"],
        &["==", "!=", "<", "<=", ">", ">=", "in", "not in"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    if depth == 0 {
        let number = random.u8(..);
        return (number.to_string(), format!("{number:#x}"), 6);
    }
    let level = random.u8(..6);
    let symbol = LEVELS.get(usize::from(level)).and_then(|symbols| random.choice(*symbols));
    let mut operand = |lowest| {
        let depth = random.u32(..depth);
        let (full, short, level) = tree(random, depth);
        (full, if level < lowest { format!("({short})") } else { short })
    };
    let right = operand(level + 1);
    let Some(symbol) = symbol else {
        return (format!("(not {})", right.0), format!("not {}", right.1), level);
    };
    let left = operand(level + u8::from(level == 2));
    (
        format!("({} {symbol} {})", left.0, right.0),
        format!("{} {symbol} {}", left.1, right.1),
        level,
    )
}

#[test]
fn printed_trees_parse_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (full, short, _) = tree(&mut random, 7);
        let block = read(&short).unwrap();
        let StatementKind::Expr(expr) = &block.statements[0].kind else { panic!("{short}") };
        assert_eq!(explicit(expr), full, "{short}");
    }
}

#[test]
fn random_bytes_give_a_tree_or_an_error_inside_the_text() {
    let mut random = fastrand::Rng::with_seed(2);
    let likely = b"''''\\\\\r\n@f0xuN{}#([ \xc3\xa9";
    for _ in 0..20_000 {
        let bytes: Vec<u8> =
            (0..random.usize(..16))
                .map(|_| {
                    if random.u8(..8) == 0 {
                        random.u8(..)
                    } else {
                        *random.choice(likely).unwrap()
                    }
                })
                .collect();
        let text = String::from_utf8_lossy(&bytes);
        if let Err(error) = read(&text) {
            assert!(text.get(error.span().unwrap().range.clone()).is_some(), "{text:?}");
        }
    }
}
