mod fuzz;
mod limits;

use super::*;
use crate::{
    base::{Error, Result, SourceFile},
    meson::syntax::{Block, parse},
};
use std::sync::Arc;

const ANSWERS: &str = include_str!("answers.txt");

/// Counts how often it was assigned.
#[derive(Clone, Debug, PartialEq)]
struct Thing(i64);

impl Object for Thing {
    fn type_name(&self) -> &'static str {
        "thing"
    }

    fn display(&self) -> Option<String> {
        Some(format!("<{}>", self.0))
    }
}

#[derive(Default)]
struct Mock {
    variables: Variables<Thing>,
    calls: Vec<Call<Thing>>,
    errors: Vec<Error>,
    lenient: bool,
}

impl Host for Mock {
    type Object = Thing;

    fn variables(&mut self) -> &mut Variables<Thing> {
        &mut self.variables
    }

    fn builtin(&self, name: &str) -> Option<Value<Thing>> {
        (name == "meson").then_some(Value::Object(Thing(0)))
    }

    fn function(&mut self, call: Call<Thing>) -> Result<Value<Thing>> {
        match &*call.name {
            "subdir" => run(self, &read(call.at(0)?.str()?)?)?,
            "record" => self.calls.push(call),
            _ => return Err(Error::invalid("unknown function")),
        }
        Ok(Value::Void)
    }

    fn method(&mut self, _: &Thing, call: Call<Thing>) -> Result<Value<Thing>> {
        self.function(call)
    }

    fn index(&mut self, _: &Thing, index: i64) -> Result<Value<Thing>> {
        Ok(Value::Object(Thing(index)))
    }

    fn items(&mut self, thing: &Thing) -> Option<Vec<Value<Thing>>> {
        Some(vec![thing.0.into()])
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        self.errors.push(error.clone());
        if self.lenient { Ok(()) } else { Err(error) }
    }

    fn assigned(&mut self, thing: Thing) -> Thing {
        Thing(thing.0.wrapping_add(1))
    }
}

fn read(text: &str) -> Result<Block> {
    parse(&Arc::new(SourceFile { path: "/meson.build".into(), text: text.into() }))
}

/// Splits at `; `, and keeps the last part in `result`.
fn program(parts: &str) -> String {
    let (before, last) = parts.rsplit_once("; ").unwrap_or(("", parts));
    format!("{}\nresult = {last}", before.replace("; ", "\n"))
}

impl Mock {
    fn printed(&mut self, parts: &str) -> Result<String> {
        run(self, &read(&program(parts))?)?;
        self.variables["result"].display(false)
    }
}

fn printed(parts: &str) -> Result<String> {
    Mock::default().printed(parts)
}

fn answers() -> impl Iterator<Item = (&'static str, &'static str)> {
    ANSWERS.lines().skip(1).map(|line| line.split_once(" => ").unwrap())
}

fn culprit(error: &Error) -> &str {
    let span = error.span().unwrap();
    &span.file.text[span.range.clone()]
}

#[test]
fn answers_are_those_of_meson() {
    for (parts, expected) in answers() {
        let found = printed(parts);
        assert_eq!(found.as_deref().unwrap_or("error"), expected, "{parts}: {found:?}");
    }
}

#[test]
fn line_ends_make_no_difference() {
    let text = "a = ['''x\ny''', # why\n 'z\n'] \\ # more\n + 1\nif true\n a += 2\nendif\n; a";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(printed(&text.replace('\n', end)).unwrap(), "['x\ny', 'z\n', 1, 2]");
    }
}

#[test]
fn errors_point_at_the_fault() {
    for (parts, place, words) in [
        ("sources = 1; sourcse", "sourcse", "did you mean `sources`"),
        ("'a'.stirp()", "stirp", "did you mean `strip`"),
        ("'a'.split(1 + 1)", "1 + 1", "expected str, found int"),
        ("1.to_string(fill: 'a')", "'a'", "`fill` of `to_string`: expected int, found str"),
        ("1.to_string(fil: 2)", "2", "did you mean `fill`"),
        ("'a'.strip('b', 'c')", "'c'", "`strip` takes at most 1 positional argument, found 2"),
        ("assert(1 == 2)", "1 == 2", "assertion failed: 1 == 2"),
        ("missing(1)", "missing", "unknown function"),
        ("meson += 1; 0", "meson", "built in"),
        ("break; 0", "break", "not inside a loop"),
        ("9223372036854775807 + 1", "9223372036854775807 + 1", "64 bits"),
        ("a = -9223372036854775807 - 1; -a", "a", "64 bits"),
        ("a = -9223372036854775807 - 1; a / -1", "a / -1", "64 bits"),
    ] {
        let error = printed(parts).unwrap_err();
        let said = format!("{error} {}", error.advice().unwrap_or_default());
        assert!(said.contains(words), "{parts}: {said}");
        assert_eq!(culprit(&error), place, "{parts}");
    }
}

#[test]
fn objects_are_left_to_the_host() {
    let parts = "a = meson; foreach i : a[7]; endforeach; [a, i, a == meson, a == meson[1]]";
    assert_eq!(printed(parts).unwrap(), "[<1>, 7, false, true]");
}

#[test]
fn the_host_gets_arguments_but_no_disablers() {
    let mut host = Mock::default();
    let parts = "record([disabler()]); meson.record(kwargs: {'a': disabler()}); \
        record(1, [2, [3]], default(), a: ['x', ['y']], c: default(), kwargs: {'b': true}); 0";
    host.printed(parts).unwrap();
    let [call] = &mut host.calls[..] else { panic!("{:?}", host.calls) };
    assert_eq!((call.positional.len(), call.rest(1).len(), call.rest(9).len()), (2, 2, 0));
    assert_eq!(call.strings("a").unwrap(), ["x", "y"]);
    assert_eq!((call.list("a").len(), call.list("c").len()), (2, 0));
    assert_eq!(call.flag("b").unwrap(), Some(true));
    assert!(call.only(&["a", "b"]).is_ok() && call.string("a").is_err());
    call.flatten();
    assert_eq!(call.at(2).unwrap().int().unwrap(), 3);
    assert!(call.at(2).unwrap().object().is_none() && call.at(3).is_err());
}

#[test]
fn subdir_done_ends_only_its_own_file() {
    let inner = r"foreach i : [1, 2]\n a += i\n subdir_done()\n endforeach\n a += 9";
    assert_eq!(printed(&format!("a = []; subdir('{inner}'); a + 3")).unwrap(), "[1, 3]");
}

#[test]
fn the_host_sees_each_error_once_and_may_go_on() {
    let parts = "a = 0; foreach i : [1, 2]; if true; a += 'x'; a += i; endif; endforeach; a";
    let mut host = Mock::default();
    assert!(host.printed(parts).is_err());
    assert_eq!(host.errors.len(), 1);
    let mut host = Mock { lenient: true, ..Mock::default() };
    assert_eq!(host.printed(parts).unwrap(), "3");
    assert_eq!(host.errors.len(), 2);
}

#[test]
fn the_first_call_is_named() {
    assert_eq!(first_call(&read("# about\n\nproject('a')\nb()").unwrap()), Some("project"));
    assert_eq!(first_call(&read("a = project('a')").unwrap()), None);
    assert_eq!(first_call(&read("").unwrap()), None);
}
