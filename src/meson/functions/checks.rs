//! The questions that a compiler object asks about code.

use super::settings::LARGE_FILES;
use super::{Need, attributes, no_method, positional_strings};
use crate::base::{Error, Result, Roots, Span, path, text};
use crate::meson::dependencies::has_guess;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Object, Ran, Side};
use crate::meson::{Call, Value};
use crate::model::Language;
use crate::probe::{Prober, is_for_linker};
use std::rc::Rc;

const KEYWORDS: [&str; 12] = [
    "args",
    "dependencies",
    "include_directories",
    "no_builtin_args",
    "prefix",
    "required",
    "name",
    "werror",
    "low",
    "high",
    "guess",
    "disabler",
];

/// What makes Meson take a flag for unsupported although the compiler succeeded.
const COMPLAINTS: [&str; 2] = ["is valid for C/ObjC", "is valid for C++/ObjC++"];

/// All that goes into a check's command but its own code.
#[derive(Clone)]
pub struct Check {
    pub language: Language,
    /// What follows `-x`, for a file in another language.
    pub dialect: Option<&'static str>,
    pub side: Side,
    pub title: String,
    pub span: Span,
    pub compile: Vec<String>,
    pub link: Vec<String>,
    pub prefix: String,
    /// Whether its flags are known to be incomplete, so that asking would be a waste.
    pub is_premature: bool,
}

/// The words for compiling, and those for linking alone.
fn split_by_stage(words: Vec<String>) -> (Vec<String>, Vec<String>) {
    let mut follows_option = false;
    words.into_iter().partition(|word| {
        let is_operand = std::mem::replace(
            &mut follows_option,
            ["-l", "-L", "-Xlinker"].contains(&word.as_str()),
        );
        let is_file = !word.starts_with('-')
            && (["a", "so", "o"].contains(&path::extension(word)) || word.contains(".so."));
        !(is_operand || is_file || is_for_linker(word))
    })
}

impl Check {
    /// Whether the compiler may come upon a configured file.
    fn sees_build_folder(&self, roots: &Roots) -> bool {
        let is_inside = |flag: &String| {
            let option = ["-I", "-L", "-isystem", "-iquote", "-idirafter"]
                .into_iter()
                .find(|it| flag.starts_with(it));
            let place =
                flag[option.map_or(0, str::len)..].rsplit(['=', ',']).next().unwrap_or_default();
            let is_path = option.is_some() || !flag.starts_with('-') || place.contains('/');
            is_path && !place.is_empty() && Roots::is_built(place) || flag.contains(roots.build())
        };
        self.compile.iter().chain(&self.link).any(is_inside) || self.prefix.contains(roots.build())
    }
}

/// Joins string literals that follow each other, as a compiler would.
fn join_literals(value: &str) -> String {
    let (mut joined, mut rest, mut is_inside) = (String::new(), value, false);
    while let Some(c) = rest.chars().next() {
        let length = if c == '\\' { rest.ceil_char_boundary(2) } else { c.len_utf8() };
        let (piece, after) = rest.split_at(length);
        match after.trim_start().strip_prefix('"').filter(|_| c == '"' && is_inside) {
            Some(next) => rest = next,
            None => (joined, rest, is_inside) = (joined + piece, after, is_inside ^ (c == '"')),
        }
    }
    joined
}

impl Interpreter<'_> {
    /// A check with the user's flags, and none of the project's.
    pub fn plain_check(
        &mut self,
        language: Language,
        side: Side,
        title: &str,
        span: &Span,
    ) -> Result<Check> {
        let (compile, mut link) =
            self.users_flags(language, side, &self.project.options.clone())?;
        let (mut compile, _) = split_by_stage(compile);
        // Those that the two have in common come first.
        link.drain(..link.iter().zip(&compile).take_while(|(a, b)| a == b).count());
        compile.extend([LARGE_FILES, "-O0"].map(String::from));
        if self.compiler(language, side)?.identity.clang {
            let errors = [
                "implicit-function-declaration",
                "unknown-warning-option",
                "unused-command-line-argument",
                "ignored-optimization-argument",
            ];
            compile.extend(errors.map(|warning| format!("-Werror={warning}")));
        }
        compile.extend((language == Language::Cpp).then(|| "-fpermissive".into()));
        Ok(Check {
            language,
            side,
            title: title.into(),
            span: span.clone(),
            compile,
            link,
            prefix: String::new(),
            is_premature: false,
            dialect: None,
        })
    }

    /// With what the keywords of `call` add.
    pub fn check_of(&mut self, language: Language, side: Side, call: &Call) -> Result<Check> {
        let subject =
            call.string("name")?.or_else(|| Some(call.positional.first()?.str().ok()?.to_owned()));
        let subject = subject.filter(|subject| !subject.contains('\n')).unwrap_or_default();
        let mut check =
            self.plain_check(language, side, &format!("{} {subject}", call.name), &call.span)?;
        let (compile, link) = self.flags_of_dependencies(&call.list("dependencies"))?;
        check.is_premature = has_guess(&call.list("dependencies"));
        let folders =
            self.includes(call)?.iter().flat_map(|includes| self.include_flags(includes)).collect();
        check.compile.splice(..0, [folders, compile].concat());
        if !call.is_on("no_builtin_args")? {
            check.compile.extend(self.dialect(
                language,
                side,
                &self.project.options.clone(),
                &call.span,
            )?);
        }
        check.compile.extend(call.is_on("werror")?.then(|| "-Werror".into()));
        let (others, for_linking) = split_by_stage(self.flags(call, "args")?);
        check.compile.extend(others);
        check.link.splice(..0, [for_linking, link].concat());
        check.prefix = call.strings("prefix")?.iter().map(|line| format!("{line}\n")).collect();
        Ok(check)
    }

    /// Gives `None` if the caller has to guess.
    pub fn probe<T>(
        &mut self,
        check: &Check,
        ask: impl FnOnce(&mut Prober) -> Option<T>,
    ) -> Result<Option<T>> {
        let (compiler, finder) =
            (self.compiler(check.language, check.side)?, self.finder(check.side));
        let Check { language, dialect, side, title, span, compile, link, prefix, is_premature } =
            check.clone();
        if is_premature {
            return Ok(None);
        }
        self.inquire(side, check.sees_build_folder(self.world().roots()), |questions| {
            ask(&mut Prober {
                questions,
                finder,
                compiler,
                language,
                dialect,
                title,
                span,
                compile_flags: compile,
                link_flags: link,
                prefix,
            })
        })
    }

    /// Most checks succeed, so that is the guess.
    pub fn holds(
        &mut self,
        check: &Check,
        ask: impl FnOnce(&mut Prober) -> Option<bool>,
    ) -> Result<bool> {
        Ok(self.probe(check, ask)?.unwrap_or(true))
    }

    pub fn accepts(
        &mut self,
        language: Language,
        side: Side,
        flags: &[&str],
        linking: bool,
        span: &Span,
    ) -> Result<bool> {
        let check = self.plain_check(language, side, &flags.join(" "), span)?;
        self.holds(&check, |it| it.accepts(flags, linking, &COMPLAINTS))
    }

    pub fn has_header(&mut self, check: &Check, name: &str) -> Result<bool> {
        let code = format!(
            "#ifndef __has_include\n#include <{name}>\n#elif !__has_include(<{name}>)\n#error\n#endif"
        );
        self.holds(check, |it| it.preprocesses(&code))
    }

    pub fn has_function(&mut self, check: &Check, name: &str) -> Result<bool> {
        // A header that does not make a macro of it shows that the built-in is of no use.
        let unusable = if check.prefix.contains("#include") {
            format!("!defined {name} || ")
        } else {
            String::new()
        };
        let builtin = format!("#if {unusable}!__has_builtin(__builtin_{name})\n#error\n#endif");
        // That takes no link, so it comes first.
        Ok(self.holds(check, |it| it.preprocesses(&builtin))?
            || self.holds(check, |it| it.has_function(name))?)
    }

    pub(super) fn has_attribute(
        &mut self,
        language: Language,
        side: Side,
        name: &str,
        span: &Span,
    ) -> Result<bool> {
        let code = attributes::code(name)
            .ok_or_else(|| Error::invalid(format!("unknown function attribute `{name}`")))?;
        let mut check = self.plain_check(language, side, name, span)?;
        check.compile.push("-Werror".into());
        self.holds(&check, |it| it.compiles(&code))
    }

    /// The value of a macro, if it is defined.
    pub fn define(&mut self, check: &Check, name: &str) -> Result<Option<String>> {
        const MARK: &str = "tepui_value_follows";
        let code = format!("#ifdef {name}\n{MARK} {name}\n#endif");
        let Some(reply) = self.probe(check, |it| it.expand(&code))? else {
            return Ok(Some("1".into()));
        };
        if !reply.success {
            return Err(Error::invalid(
                format!("cannot find out the value of `{name}`\n{}", reply.stderr).trim_end(),
            ));
        }
        Ok(reply.stdout.rsplit_once(MARK).map(|(_, value)| join_literals(value.trim())))
    }

    /// The first argument: code, or a file that has it.
    fn code(&self, check: &mut Check, call: &Call) -> Result<String> {
        let Some(Object::File(file)) = call.at(0)?.object() else {
            let code = call.at(0)?.str()?;
            // So that any folder that it names is seen as one in the prefix would be.
            check.prefix += code;
            return Ok(String::new());
        };
        check.dialect = match path::extension(&file.path) {
            "S" => Some("assembler-with-cpp"),
            "s" => Some("assembler"),
            _ => Language::of(&file.path).filter(|&it| it == Language::Cpp).map(Language::option),
        };
        check.compile.extend(["-iquote".into(), path::or_dot(path::parent(&file.path)).into()]);
        Ok(String::from_utf8_lossy(&self.read(&file.path)?).into_owned())
    }

    fn run_program(&mut self, mut check: Check, need: Need, call: &Call) -> Result<Value> {
        let ran = |compiled, status, stdout, stderr| {
            Object::Ran(Rc::new(Ran { compiled, status, stdout, stderr })).into()
        };
        let not_run = || ran(false, 999, "UNDEFINED".into(), "UNDEFINED".into());
        if need == Need::Unwanted {
            return Ok(not_run());
        }
        let code = self.code(&mut check, call)?;
        let outcome = self.probe(&check, |it| match it.link(&code, true)? {
            (linked, program) if linked.success => {
                it.start(&program).transpose().map(|reply| reply.map(Some))
            }
            _ => Some(Ok(None)),
        })?;
        match outcome.transpose()? {
            None => Ok(ran(true, 0, String::new(), String::new())),
            Some(Some(reply)) if reply.success || need != Need::Required => {
                Ok(ran(true, reply.status.into(), reply.stdout, reply.stderr))
            }
            Some(_) => need.without(
                call,
                Error::invalid("the program does not compile, or fails"),
                not_run(),
            ),
        }
    }

    pub(super) fn check_method(
        &mut self,
        language: Language,
        side: Side,
        call: &Call,
    ) -> Result<Value> {
        call.only(&KEYWORDS)?;
        let need = Need::of(call, Need::Optional)?;
        if need == Need::Unwanted && &*call.name != "run" {
            return Ok(false.into());
        }
        let mut check = self.check_of(language, side, call)?;
        let first = || call.at(0)?.str();
        let number = |answer: Option<Option<i64>>| answer.unwrap_or(Some(8));
        // Meson prints the number, and so has the types of that header.
        if ["sizeof", "alignment", "compute_int"].contains(&&*call.name)
            && self.finder(side).runner().is_ok()
        {
            check.prefix += "#include <stdio.h>\n";
        }
        let holds = match &*call.name {
            "has_header" => self.has_header(&check, first()?)?,
            "check_header" => {
                check.prefix += &format!("#include <{}>\n", first()?);
                self.holds(&check, |it| it.parses(""))?
            }
            "has_header_symbol" => {
                let symbol = call.at(1)?.str()?;
                let code = format!("void probe(void) {{\n#ifndef {symbol}\n{symbol};\n#endif\n}}");
                check.prefix += &format!("#include <{}>\n", first()?);
                self.holds(&check, |it| it.parses(&code))?
                    || language == Language::Cpp
                        && self.holds(&check, |it| it.parses(&format!("using {symbol};")))?
            }
            "has_function" => self.has_function(&check, first()?)?,
            "has_member" | "has_members" => {
                let (owner, members) = (first()?, positional_strings(call, 1)?);
                self.holds(&check, |it| {
                    it.has_members(owner, &Vec::from_iter(members.iter().map(String::as_str)))
                })?
            }
            "has_type" => {
                let code = format!("void probe(void) {{ (void)sizeof({}); }}", first()?);
                self.holds(&check, |it| it.parses(&code))?
            }
            "compiles" | "links" => {
                let code = self.code(&mut check, call)?;
                self.holds(&check, |it| {
                    if &*call.name == "links" { it.links(&code) } else { it.compiles(&code) }
                })?
            }
            "has_define" => self.define(&check, first()?)?.is_some(),
            "get_define" => return Ok(self.define(&check, first()?)?.unwrap_or_default().into()),
            "run" => return self.run_program(check, need, call),
            "sizeof" => {
                let name = first()?;
                return Ok(number(self.probe(&check, |it| it.size_of(name))?).unwrap_or(-1).into());
            }
            kind @ ("alignment" | "compute_int") => {
                let text = first()?;
                let answer = self.probe(&check, |it| {
                    if kind == "alignment" { it.alignment_of(text) } else { it.number("", text) }
                })?;
                return number(answer).map(Value::Int).ok_or_else(|| {
                    Error::invalid(format!("the compiler cannot work out `{text}`"))
                });
            }
            _ => return Err(no_method("compiler", call)),
        };
        if !holds && need == Need::Required {
            let subjects = Vec::from_iter(
                positional_strings(call, 0)
                    .unwrap_or_default()
                    .into_iter()
                    .filter(|it| !it.contains('\n')),
            );
            return Err(Error::invalid(format!(
                "the required check `{}` fails for {}",
                call.name,
                text::list(&subjects)
            )));
        }
        Ok(holds.into())
    }
}
