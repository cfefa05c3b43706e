//! `[probe]` tables: each asks a compiler one question.

use super::edges::Draft;
use super::fields::Fields;
use super::{Resolver, Step, World, answered};
use crate::base::text;
use crate::model::{Body, Flags, Interface, Language, Settings};
use crate::probe::{Place, Prober, is_for_linker};
use crate::recipe::Kind;
use crate::toolchain::Compiler;
use minijinja::Value;

const QUESTIONS: [&str; 9] =
    ["function", "symbol", "member", "sizeof", "alignment", "flag", "compiles", "links", "runs"];

/// A flag that is unknown, unused or meant for another language only draws a warning.
const COMPLAINTS: [&str; 6] = [
    "unknown warning option",
    "but not for",
    "is not valid for",
    "unused during",
    "not supported",
    "unrecognized",
];

impl Resolver<'_> {
    pub(super) fn probe(
        &mut self,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<(Value, Option<Draft>)> {
        // Beside another question, `header` only says what to include.
        let only_header = fields.has("header") && !QUESTIONS.iter().any(|key| fields.has(key));
        let question = if only_header { "header" } else { fields.one_of(&QUESTIONS)? };
        let subject = fields.text(question)?.unwrap_or_default();
        let mut prober = self.prober_of_table(fields, world)?;
        let language = prober.language;
        let refuse = |message: String, hint: &str| fields.span(question).error(message).hint(hint);
        let size = |number: Option<Option<i64>>| Some(Value::from(number?.unwrap_or(0)));
        let value = answered(match question {
            "header" => prober.parses("").map(Value::from),
            "function" if !text::is_c_identifier(&subject) => {
                let message = format!("`{subject}` is no C identifier");
                return Err(refuse(message, "give the function's bare name").into());
            }
            "function" => prober.has_function(&subject).map(Value::from),
            "symbol" => prober.has_symbol(&subject).map(Value::from),
            "member" => {
                let (owner, member) = subject.split_once('.').ok_or_else(|| {
                    let hint = "write the type and the member, as in `struct dirent.d_type`";
                    refuse(format!("`{subject}` names no member"), hint)
                })?;
                prober.has_members(owner, &[member]).map(Value::from)
            }
            "sizeof" => size(prober.size_of(&subject)),
            "alignment" => size(prober.alignment_of(&subject)),
            "flag" => {
                prober.accepts(&[&subject], is_for_linker(&subject), &COMPLAINTS).map(Value::from)
            }
            "compiles" => prober.compiles(&subject).map(Value::from),
            "links" => prober.links(&subject).map(Value::from),
            _ => {
                prober.span = fields.span("runs").clone();
                Some(Value::from(failure_of(&mut prober, &subject, true)?.is_none()))
            }
        })?;
        if !value.is_true() {
            return Ok((value, None));
        }
        let fields = fields.with_variable("value", &value.to_string());
        let mut public = fields.settings("public.", &fields.place(world)?)?;
        if question == "flag" {
            if is_for_linker(&subject) {
                &mut public.flags.link
            } else {
                &mut public.flags.compile[language]
            }
            .push(subject);
        }
        Ok((
            value,
            Some(Draft::new(&fields, Body::Interface(Interface::Probe), public, Vec::new())),
        ))
    }

    /// For questions in C++ about a package that has `flags`.
    pub(super) fn prober_with<'a>(
        &'a mut self,
        flags: &Flags,
        fields: &Fields,
        world: &'a dyn World,
    ) -> Step<Prober<'a>> {
        let mut settings = Settings { flags: flags.clone(), ..Settings::default() };
        settings.flags.lists().for_each(|list| Place::at("/", world).anchor_flags(list));
        self.prober(fields, Language::Cpp, &[settings], world)
    }

    fn prober<'a>(
        &'a mut self,
        fields: &Fields,
        language: Language,
        settings: &[Settings],
        world: &'a dyn World,
    ) -> Step<Prober<'a>> {
        let (compiler, finder) = (self.compiler(language)?, self.finder(world));
        let settings = Vec::from_iter(settings);
        // In the order of a real compile, so that a probe finds the same headers.
        let compile_flags =
            [Compiler::spell(&settings, &settings, language), compiler.flags.clone()].concat();
        let mut link_flags = finder.flags().link;
        link_flags.extend(settings.iter().flat_map(|settings| settings.flags.link.iter().cloned()));
        Ok(Prober {
            questions: &mut self.questions,
            finder,
            compiler,
            language,
            dialect: None,
            title: fields.title(),
            span: fields.table.span.clone(),
            compile_flags,
            link_flags,
            prefix: String::new(),
        })
    }

    fn prober_of_table<'a>(
        &'a mut self,
        fields: &Fields,
        world: &'a dyn World,
    ) -> Step<Prober<'a>> {
        let language =
            fields.choice("language", &Language::ALL.map(|language| (language.key(), language)))?;
        let mut settings = Vec::new();
        for package in fields.words("uses")? {
            let name = package.text.strip_prefix("package.").unwrap_or(&package.text);
            fields.scope.get(Kind::Package, name, &package.span)?;
            let is_it = |draft: &&Draft| draft.kind == Kind::Package && draft.name == name;
            settings.extend(self.drafts.iter().find(is_it).map(|draft| draft.public.clone()));
        }
        settings.push(fields.settings("", &fields.place(world)?)?);
        let mut prefix = fields.text("prefix")?.map_or(String::new(), |prefix| prefix + "\n");
        if let Some(header) = fields.text("header")? {
            if header.contains(['<', '>', '"', '\n']) || header.is_empty() {
                let error = fields.span("header").error(format!("`{header}` is no header name"));
                return Err(error.hint("write it bare, as in `sys/mman.h`").into());
            }
            prefix += &format!("#include <{header}>\n");
        }
        Ok(Prober { prefix, ..self.prober(fields, language, &settings, world)? })
    }
}

/// The messages of a program that does not link, or with `run` does not exit with status 0.
pub fn failure_of(prober: &mut Prober, code: &str, run: bool) -> Step<Option<String>> {
    let (linked, program) = answered(prober.link(code, run))?;
    let last = match linked.success && run {
        true => answered(prober.start(&program)?)?,
        false => linked,
    };
    Ok((!last.success).then_some(last.stderr))
}
