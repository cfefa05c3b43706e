//! The compiler object: what it is, which flags it takes, and which libraries it finds.

use super::commands::{Placeholders, Words};
use super::custom::output_in;
use super::{Need, positional_strings, strings};
use crate::base::{Error, Result, Span, path, text};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Dependency, Object, Origin, Side};
use crate::meson::{Call, Value};
use crate::model::Language;

/// Part of the C library, and so never taken as an archive.
const OWN_LIBRARIES: [&str; 6] = ["m", "c", "pthread", "dl", "rt", "execinfo"];

impl Interpreter<'_> {
    pub(super) fn compiler_method(
        &mut self,
        language: Language,
        side: Side,
        call: &Call,
    ) -> Result<Value> {
        let compiler = self.compiler(language, side)?;
        let name = &*call.name;
        Ok(match name {
            "get_id" => compiler.identity.family().into(),
            "get_argument_syntax" => "gcc".into(),
            "version" => compiler.identity.version.as_str().into(),
            "cmd_array" => strings(&compiler.program),
            "symbols_have_underscore_prefix" => {
                (compiler.identity.os == "windows" && compiler.identity.arch == "x86").into()
            }
            "get_linker_id" => self.linker_id(language, side, call)?.into(),
            "find_library" => self.find_library(language, side, call)?,
            "preprocess" => self.preprocess(language, side, call)?,
            _ if name.contains("argument") || name.contains("attribute") => {
                self.flag_method(language, side, call)?
            }
            _ => self.check_method(language, side, call)?,
        })
    }

    fn linker_id(&mut self, language: Language, side: Side, call: &Call) -> Result<&'static str> {
        let mut check = self.plain_check(language, side, "the linker", &call.span)?;
        check.link.push("-Wl,--version".into());
        let said = self.probe(&check, |it| Some(it.link("", false)?.0.stdout))?.unwrap_or_default();
        let known = [("mold", "ld.mold"), ("LLD", "ld.lld"), ("GNU gold", "ld.gold")];
        Ok(known.into_iter().find(|(mark, _)| said.contains(mark)).map_or("ld.bfd", |(_, id)| id))
    }

    fn flag_method(&mut self, language: Language, side: Side, call: &Call) -> Result<Value> {
        call.only(&["required", "checked"])?;
        let (name, words, need) =
            (&*call.name, positional_strings(call, 0)?, Need::of(call, Need::Optional)?);
        let accepts = |it: &mut Self, words: &[String]| match name.contains("attribute") {
            true => it.has_attribute(language, side, &words.concat(), &call.span),
            false => {
                let flags = it.portable_flags(words.to_vec());
                it.accepts(
                    language,
                    side,
                    &Vec::from_iter(flags.iter().map(String::as_str)),
                    name.contains("link"),
                    &call.span,
                )
            }
        };
        let refusal = |words: &[String]| {
            format!("the {} compiler does not support {}", language.title(), text::list(words))
        };
        match name {
            "has_argument"
            | "has_link_argument"
            | "has_multi_arguments"
            | "has_multi_link_arguments"
            | "has_function_attribute" => {
                let holds = need != Need::Unwanted && accepts(self, &words)?;
                if holds {
                    Ok(true.into())
                } else {
                    need.without(call, Error::invalid(refusal(&words)), false.into())
                }
            }
            "get_supported_arguments"
            | "get_supported_link_arguments"
            | "get_supported_function_attributes"
            | "first_supported_argument"
            | "first_supported_link_argument" => {
                let mut supported = Vec::new();
                for word in words.chunks(1) {
                    match (accepts(self, word)?, call.string("checked")?.as_deref()) {
                        (true, _) if name.starts_with("first") => return Ok(strings(word)),
                        (true, _) => supported.push(&word[0]),
                        (false, Some("require")) => return Err(Error::invalid(refusal(word))),
                        (false, Some("warn")) => self.warn(&call.span, &refusal(word)),
                        (false, _) => {}
                    }
                }
                Ok(strings(supported))
            }
            _ => Err(super::no_method("compiler", call)),
        }
    }

    /// The file of a library in one of `folders`, which are portable.
    pub fn library_in(
        &self,
        name: &str,
        folders: &[String],
        statically: Option<bool>,
    ) -> Option<String> {
        let extensions: &[&str] = match statically {
            Some(true) => &["a"],
            Some(false) => &["so", "dll.a"],
            None if self.project.options.flag("prefer_static") => &["a", "so", "dll.a"],
            None => &["so", "dll.a", "a"],
        };
        let names = Vec::from_iter(
            extensions.iter().flat_map(|end| [format!("lib{name}.{end}"), format!("{name}.{end}")]),
        );
        folders
            .iter()
            .flat_map(|folder| names.iter().map(|name| path::join(folder, name)))
            .find(|file| self.is_file(file))
    }

    /// What to link for a library, if the compiler finds it.
    pub fn link_word(
        &mut self,
        name: &str,
        folders: &[String],
        statically: Option<bool>,
        language: Language,
        side: Side,
        span: &Span,
    ) -> Result<Option<String>> {
        let is_own = OWN_LIBRARIES.contains(&name);
        if let Some(file) = self.library_in(name, folders, statically).filter(|_| !is_own) {
            return Ok(Some(file));
        }
        let mut check = self.plain_check(language, side, &format!("the library {name}"), span)?;
        if statically.unwrap_or(self.project.options.flag("prefer_static")) && !is_own {
            let option = format!("-print-file-name=lib{name}.a");
            let said = self.probe(&check, |it| Some(it.run("", &[&option], None)?.stdout))?;
            let file = said
                .map(|said| path::normalize(said.trim()))
                .filter(|file| path::is_absolute(file));
            if file.is_some() || statically.is_some() {
                return Ok(file);
            }
        }
        let word = format!("-l{name}");
        check.link.extend([word.clone(), "-Wl,--allow-shlib-undefined".into()]);
        Ok(self.holds(&check, |it| it.links("int main(void) { return 0; }"))?.then_some(word))
    }

    fn find_library(&mut self, language: Language, side: Side, call: &Call) -> Result<Value> {
        let of_headers =
            call.named.keys().map(|key| &**key).filter(|key| key.starts_with("header_"));
        call.only(&Vec::from_iter(
            ["required", "disabler", "dirs", "static", "has_headers"].into_iter().chain(of_headers),
        ))?;
        let (name, need) = (call.at(0)?.str()?, Need::of(call, Need::Required)?);
        let absent = Dependency { name: name.into(), ..Dependency::default() };
        let missing = |what: String| {
            need.without(
                call,
                Error::invalid(format!("cannot find {what}")).hint("install it"),
                absent.clone().into(),
            )
        };
        if need == Need::Unwanted {
            return missing(String::new());
        }
        let named = call
            .named
            .iter()
            .filter_map(|(key, arg)| Some((key.strip_prefix("header_")?.into(), arg.clone())));
        let check =
            self.check_of(language, side, &Call { named: named.collect(), ..call.clone() })?;
        for header in call.strings("has_headers")? {
            if !self.has_header(&check, &header)? {
                return missing(format!("the header `{header}`"));
            }
        }
        let folders =
            Vec::from_iter(call.strings("dirs")?.iter().map(|folder| self.locate(folder)));
        match self.link_word(name, &folders, call.flag("static")?, language, side, &call.span)? {
            Some(word) => {
                let needs_cpp = language == Language::Cpp;
                Ok(Dependency { origin: Origin::Library, link: vec![word], needs_cpp, ..absent }
                    .into())
            }
            None => missing(format!("the library `{name}`")),
        }
    }

    fn preprocess(&mut self, language: Language, side: Side, call: &Call) -> Result<Value> {
        call.only(&["output", "compile_args", "include_directories", "dependencies", "depends"])?;
        let (options, folder) =
            (self.project.options.clone(), format!("preprocessor_{}.p", self.plan.targets.len()));
        let folder = path::join(&self.build_folder(), &folder);
        let own = [self.build_folder(), self.source_folder()]
            .map(|it| format!("-I{}", path::or_dot(&it)));
        let mut words = [self.compiler(language, side)?.program, own.into()].concat();
        words.extend(self.includes(call)?.iter().flat_map(|includes| self.include_flags(includes)));
        words.extend(self.leading_flags(language, side, &options, &call.span)?.concat());
        words.extend(self.flags_of_dependencies(&call.list("dependencies"))?.0);
        words.extend(self.flags(call, "compile_args")?);
        let mut needs = self.paths(&call.list("depends"))?;
        needs.extend(crate::meson::dependencies::made_sources(&call.list("dependencies")));
        let pattern = call.string("output")?.unwrap_or_else(|| "@PLAINNAME@.i".into());
        let mut results = Vec::new();
        for input in self.inputs(&call.positional, &folder)? {
            let inputs = vec![input];
            let output = output_in(
                &folder,
                &Placeholders { inputs: &inputs, ..Placeholders::default() }.fill(&pattern)?,
            )?;
            let kind = if Language::is_assembly(&inputs[0]) {
                "assembler-with-cpp"
            } else {
                language.option()
            };
            let own = ["-E", "-P", "-x", kind, &inputs[0], "-o", &output].map(String::from);
            let command = Words {
                words: [&words[..], &own].concat(),
                needs: needs.clone(),
                on_target: false,
            };
            let step = self.step(command, inputs, vec![output.clone()], self.variables_after(&[]));
            results
                .push(Object::Output(self.declare_custom(&output, step, false, call)?, 0).into());
        }
        Ok(results.into())
    }
}
