//! `[probe]` tables: the small programs that ask a compiler one question each.

use super::edges::Draft;
use super::fields::Fields;
use super::place::Place;
use super::tools::script_probe;
use super::{Reply, Resolver, Step, World};
use crate::base::{Digest, Roots, path, text};
use crate::graph::{Action, Verb};
use crate::model::{Body, Flags, Interface, Language, Settings};
use crate::recipe::Kind;
use crate::toolchain::Compiler;
use minijinja::Value;

const QUESTIONS: [&str; 9] =
    ["function", "symbol", "member", "sizeof", "alignment", "flag", "compiles", "links", "runs"];

/// All that goes into a probe's command but its own code.
pub struct Prober<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    fields: &'a Fields<'a>,
    compiler: Compiler,
    language: Language,
    compile_flags: Vec<String>,
    link_flags: Vec<String>,
    prefix: String,
}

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
        let mut prober = Prober::new(self, fields, world)?;
        let language = prober.language;
        let value = match question {
            "header" => Value::from(prober.compiles("")?),
            "function" => Value::from(prober.has_function(&subject)?),
            "symbol" => Value::from(prober.has_symbol(&subject)?),
            "member" => Value::from(prober.has_member(&subject)?),
            "sizeof" => Value::from(prober.number("", &format!("sizeof({subject})"))?),
            // As a member, where 32-bit x86 aligns a `double` less than it would like to.
            "alignment" => Value::from(prober.number(
                &format!("struct padded {{ char first; __typeof__({subject}) it; }};"),
                "offsetof(struct padded, it)",
            )?),
            "flag" => Value::from(prober.accepts(&subject)?),
            "compiles" => {
                Value::from(prober.run(&subject, &["-c", "-o", "/dev/null"], None)?.success)
            }
            "links" => Value::from(prober.link(&subject, false)?.0.success),
            _ => Value::from(prober.failure_of(&subject, true, world)?.is_none()),
        };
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
}

impl<'r> Resolver<'r> {
    /// For questions in C++ about a package that has `flags`.
    pub(super) fn prober_with<'a>(
        &'a mut self,
        flags: &Flags,
        fields: &'a Fields<'a>,
        world: &dyn World,
    ) -> Step<Prober<'a, 'r>> {
        let mut settings = Settings { flags: flags.clone(), ..Settings::default() };
        settings.flags.lists().for_each(|list| Place::at("/", world).anchor_flags(list));
        Prober::with(self, fields, Language::Cpp, &[settings], world)
    }
}

impl<'a, 'r> Prober<'a, 'r> {
    fn with(
        resolver: &'a mut Resolver<'r>,
        fields: &'a Fields<'a>,
        language: Language,
        settings: &[Settings],
        world: &dyn World,
    ) -> Step<Self> {
        let compiler = resolver.compiler(language)?;
        let settings = Vec::from_iter(settings);
        // In the order of a real compile, so that a probe finds the same headers.
        let compile_flags =
            [Compiler::spell(&settings, &settings, language), compiler.flags.clone()].concat();
        let mut link_flags = resolver.toolchain_flags(world).link;
        link_flags.extend(settings.iter().flat_map(|settings| settings.flags.link.iter().cloned()));
        Ok(Self {
            resolver,
            fields,
            compiler,
            language,
            compile_flags,
            link_flags,
            prefix: String::new(),
        })
    }

    fn new(
        resolver: &'a mut Resolver<'r>,
        fields: &'a Fields<'a>,
        world: &dyn World,
    ) -> Step<Self> {
        let language =
            fields.choice("language", &Language::ALL.map(|language| (language.key(), language)))?;
        let mut settings = Vec::new();
        for package in fields.words("uses")? {
            let name = package.text.strip_prefix("package.").unwrap_or(&package.text);
            fields.scope.get(Kind::Package, name, &package.span)?;
            let is_it = |draft: &&Draft| draft.kind == Kind::Package && draft.name == name;
            settings.extend(resolver.drafts.iter().find(is_it).map(|draft| draft.public.clone()));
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
        Ok(Self { prefix, ..Self::with(resolver, fields, language, &settings, world)? })
    }

    pub fn expand(&mut self, code: &str) -> Step<Reply> {
        self.run(code, &["-E", "-P"], None)
    }

    fn run(&mut self, code: &str, options: &[&str], output: Option<&str>) -> Step<Reply> {
        let command = self.compiler.command(self.compile_flags.iter().cloned());
        let mut command = command.with(&[&["-x", self.language.option(), "-"], options].concat());
        command.stdin = format!("{}{code}\n", self.prefix);
        let mut probe =
            Action::new(Verb::Probe, &self.fields.title(), &self.fields.table.span, command);
        probe.outputs.extend(output.map(Into::into));
        self.resolver.ask(probe)
    }

    fn compiles(&mut self, code: &str) -> Step<bool> {
        Ok(self.run(&format!("{code}\nextern int tepui_probe;"), &["-fsyntax-only"], None)?.success)
    }

    /// Also gives the program, if there is one. It is thrown away unless it is to be `kept`.
    fn link(&mut self, code: &str, kept: bool) -> Step<(Reply, String)> {
        let Self { prefix, compiler, language, compile_flags, link_flags, .. } = &*self;
        let identity = Digest::of_value(&(
            code,
            prefix,
            &compiler.program,
            language,
            compile_flags,
            link_flags,
        ));
        let program = path::join(Roots::PRIVATE, &format!("probe/{}.exe", identity.short()));
        // GCC for Windows would write `/dev/null.exe`.
        let output = (kept || compiler.identity.os == "windows").then_some(program.as_str());
        let mut flags = link_flags.clone();
        // Clang warns of a `-x none` that no file follows, which `-Werror` would take for an answer.
        flags.extend(compiler.identity.clang.then(|| "-Wno-unused-command-line-argument".into()));
        let options = ["-x", "none", "-o", output.unwrap_or("/dev/null")]
            .into_iter()
            .chain(flags.iter().map(String::as_str));
        Ok((self.run(code, &options.collect::<Vec<_>>(), output)?, program))
    }

    /// The messages of a program that does not link, or with `run` does not exit with status 0.
    pub fn failure_of(&mut self, code: &str, run: bool, world: &dyn World) -> Step<Option<String>> {
        let (linked, program) = self.link(code, run)?;
        if !linked.success || !run {
            return Ok((!linked.success).then_some(linked.stderr));
        }
        let environment = self.resolver.choices.environment.for_scripts(&[]);
        let mut words =
            self.resolver.runner(world).map_err(|error| error.at(self.fields.span("runs")))?;
        words.push(world.roots().real(&program));
        let probe =
            script_probe(&self.fields.title(), &self.fields.table.span, words, environment, world);
        let ran = self.resolver.ask(probe)?;
        Ok((!ran.success).then_some(ran.stderr))
    }

    fn has_function(&mut self, name: &str) -> Step<bool> {
        if !text::is_c_identifier(name) {
            let error = self.fields.span("function").error(format!("`{name}` is no C identifier"));
            return Err(error.hint("give the function's bare name").into());
        }
        // A built-in has no address and is in no library.
        if name.starts_with("__builtin_") {
            return self.compiles(&format!("#if !__has_builtin({name})\n#error\n#endif"));
        }
        // The C library defines `__stub_NAME` for a function that links but always fails.
        let stub =
            format!("#if defined __stub_{name} || defined __stub___{name}\n#error\n#endif\n");
        let code = if !self.prefix.contains("include") {
            let linkage = if self.language == Language::Cpp { "extern \"C\"" } else { "" };
            format!(
                "#define {name} tepui_hidden\n#include <limits.h>\n#undef {name}\n{stub}\
                 {linkage} char {name}(void);\nchar (*volatile pointer)(void) = {name};\n\
                 int main(void) {{ return !pointer; }}"
            )
        } else {
            format!(
                "#include <limits.h>\n{stub}int main(void) {{\nvoid (*volatile pointer)(void) = (void (*)(void))&{name};\nreturn !pointer; }}"
            )
        };
        self.compile_flags.extend(["-w", "-fno-builtin"].map(String::from));
        Ok(self.link(&code, false)?.0.success)
    }

    fn has_symbol(&mut self, name: &str) -> Step<bool> {
        let first_word =
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        self.compile_flags.push("-w".into());
        // `struct name` declares itself, so only its size shows that it is defined.
        let usage = if first_word == name { "typedef __typeof__" } else { "enum { probe = sizeof" };
        let end = if first_word == name { "probe" } else { "}" };
        self.compiles(&format!("#ifndef {first_word}\n{usage}({name}) {end};\n#endif"))
    }

    fn has_member(&mut self, subject: &str) -> Step<bool> {
        let Some((owner, member)) = subject.split_once('.') else {
            let error = self.fields.span("member").error(format!("`{subject}` names no member"));
            return Err(error
                .hint("write the type and the member, as in `struct dirent.d_type`")
                .into());
        };
        self.compile_flags.push("-w".into());
        self.compiles(&format!("void probe({owner} *value) {{ (void)value->{member}; }}"))
    }

    /// Reads a constant from the assembly text, so nothing has to run. 0 if it does not compile.
    fn number(&mut self, declarations: &str, constant: &str) -> Step<u64> {
        let digit = |power| format!("(char)('0' + {constant} / {} % 10)", 10u64.pow(power));
        let digits: Vec<String> = (0..10).rev().map(digit).collect();
        let code = format!(
            "#include <stddef.h>\n{declarations}\nchar probe[] = {{'S','i','z','e','=',{},0}};",
            digits.join(",")
        );
        let reply = self.run(&code, &["-S", "-w", "-g0", "-fno-lto", "-o", "-"], None)?;
        let digits = reply.stdout.split_once("Size=").and_then(|(_, rest)| rest.get(..10));
        Ok(digits.and_then(|digits| digits.parse().ok()).unwrap_or(0))
    }

    fn accepts(&mut self, flag: &str) -> Step<bool> {
        // GCC takes any `-Wno-` flag in silence, but knows which warnings it has.
        let positive = flag.strip_prefix("-Wno-").map(|warning| format!("-W{warning}"));
        let code = "int main(void) { return 0; }";
        self.compile_flags.extend([flag.to_owned()].into_iter().chain(positive));
        let reply = match flag {
            _ if is_for_linker(flag) => {
                self.link_flags.push("-Wl,--fatal-warnings".into());
                self.link(code, false)?.0
            }
            _ if flag.starts_with("-Wa,") => self.run(code, &["-c", "-o", "/dev/null"], None)?,
            _ => self.run(code, &["-fsyntax-only"], None)?,
        };
        // A flag that is unknown, unused or meant for another language only draws a warning.
        let complaints = [
            "unknown warning option",
            "but not for",
            "is not valid for",
            "unused during",
            "not supported",
            "unrecognized",
        ];
        Ok(reply.success && !complaints.iter().any(|complaint| reply.stderr.contains(complaint)))
    }
}

fn is_for_linker(flag: &str) -> bool {
    ["-Wl,", "-fuse-ld=", "-l", "-static", "-rdynamic"].iter().any(|start| flag.starts_with(start))
}
