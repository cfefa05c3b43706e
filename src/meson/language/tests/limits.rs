use super::*;
use crate::base::limits::MESON_NESTING;

#[test]
fn long_chains_need_no_stack() {
    for (first, link, expected) in [
        ("0", " + 1", "20000"),
        ("true", " and true", "true"),
        ("'a'", ".strip()[0]", "a"),
        ("if false", "; elif false", "1"),
    ] {
        let end = if link.contains("elif") { "; endif; 1" } else { "" };
        assert_eq!(printed(&format!("{first}{}{end}", link.repeat(20_000))).unwrap(), expected);
    }
}

#[test]
fn the_deepest_nesting_fits_the_stack_of_a_thread() {
    let opener = "false or true and 1 == 1 + 1 * -[0].get(0, ";
    let text = format!("{}0{}", opener.repeat(MESON_NESTING), ")".repeat(MESON_NESTING));
    assert_eq!(printed(&text).unwrap(), "true");
}

#[test]
fn values_cannot_grow_without_end() {
    for (start, growth, words) in [
        ("'x'", "a += a", "longer than"),
        ("'x'", "a = f'@a@@a@'", "longer than"),
        ("'xx'", "a = a.replace('x', a)", "longer than"),
        ("'x'", "a = a / a", "longer than"),
        ("'x'", "a = 1.to_string(fill: 99999999999)", "longer than"),
        ("[1]", "a += a", "items"),
        ("[1]", "a = [a, a]", "items"),
        ("0", "a = range(99999999999)", "items"),
        ("[]", "a = [a]", "nested"),
        ("[]", "a += {'k': a}", "items"),
        ("{}", "a = {'k': a}", "nested"),
    ] {
        let parts = format!("a = {start}; foreach i : range(99); {growth}; endforeach; 0");
        let error = printed(&parts).unwrap_err();
        assert!(error.to_string().contains(words), "{growth}: {error}");
    }
}

#[test]
fn appending_takes_linear_time() {
    let parts = "a = []; foreach i : range(50000); a += [i]; endforeach; a.length()";
    assert_eq!(printed(parts).unwrap(), "50000");
}

#[test]
fn endless_loops_stop_even_if_the_host_would_go_on() {
    let text = "foreach i : range(99999)\n".repeat(3) + &"endforeach\n".repeat(3);
    let mut host = Mock { lenient: true, ..Mock::default() };
    let error = statements::run_within(&mut host, &read(&text).unwrap(), 1000).unwrap_err();
    assert_eq!(error.to_string(), "this file takes more than 1000 steps");
}
