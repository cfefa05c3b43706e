//! The small programs that ask a compiler one question each.
//!
//! Every method gives `None` until its question has been answered.

use super::{Finder, Questions, Reply, script_probe};
use crate::base::{Digest, Result, Roots, Span, path};
use crate::graph::{Action, Verb};
use crate::model::Language;
use crate::toolchain::Compiler;

/// All that goes into a probe's command but its own code.
pub struct Prober<'a> {
    pub questions: &'a mut Questions,
    pub finder: Finder<'a>,
    pub compiler: Compiler,
    pub language: Language,
    /// What follows `-x`, where the code is not in that language.
    pub dialect: Option<&'static str>,
    pub title: String,
    pub span: Span,
    pub compile_flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// Goes before the code.
    pub prefix: String,
}

impl Prober<'_> {
    pub fn run(&mut self, code: &str, options: &[&str], output: Option<&str>) -> Option<Reply> {
        let command = self.compiler.command(self.compile_flags.iter().cloned());
        // For `-`, the compiler would look for `"x.h"` in the build folder.
        let mut command = command.with(
            &[&["-x", self.dialect.unwrap_or(self.language.option()), "/dev/stdin"], options]
                .concat(),
        );
        command.stdin = format!("{}{code}\n", self.prefix);
        let mut probe = Action::new(Verb::Probe, &self.title, &self.span, command);
        probe.outputs.extend(output.map(Into::into));
        self.questions.ask(probe)
    }

    pub fn expand(&mut self, code: &str) -> Option<Reply> {
        self.run(code, &["-E", "-P"], None)
    }

    pub fn preprocesses(&mut self, code: &str) -> Option<bool> {
        Some(self.run(code, &["-E", "-o", "/dev/null"], None)?.success)
    }

    pub fn parses(&mut self, code: &str) -> Option<bool> {
        Some(
            self.run(&format!("{code}\nextern int tepui_probe;"), &["-fsyntax-only"], None)?
                .success,
        )
    }

    pub fn compiles(&mut self, code: &str) -> Option<bool> {
        Some(self.run(code, &["-c", "-o", "/dev/null"], None)?.success)
    }

    pub fn links(&mut self, code: &str) -> Option<bool> {
        Some(self.link(code, false)?.0.success)
    }

    /// Also gives the program, if there is one. It is thrown away unless it is to be `kept`.
    pub fn link(&mut self, code: &str, kept: bool) -> Option<(Reply, String)> {
        let Self { prefix, compiler, language, compile_flags, link_flags, questions, .. } = &*self;
        let identity = Digest::of_value(&(
            code,
            prefix,
            &compiler.program,
            language,
            compile_flags,
            link_flags,
            questions.context,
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
        Some((self.run(code, &options.collect::<Vec<_>>(), output)?, program))
    }

    /// Runs a program that [`Self::link`] has kept.
    pub fn start(&mut self, program: &str) -> Result<Option<Reply>> {
        let Finder { environment, world, .. } = self.finder;
        let mut words = self.finder.runner().map_err(|error| error.at(&self.span))?;
        words.push(world.roots().real(program));
        // It may want to write a file where it starts.
        words.splice(..0, ["/bin/sh", "-c", r#"cd "$TMPDIR" && exec "$0" "$@""#].map(String::from));
        let environment = environment.for_scripts(&[]);
        Ok(self.questions.ask(script_probe(&self.title, &self.span, words, environment, world)))
    }

    pub fn has_function(&mut self, name: &str) -> Option<bool> {
        // A built-in has no address and is in no library.
        if name.starts_with("__builtin_") {
            return self.parses(&format!("#if !__has_builtin({name})\n#error\n#endif"));
        }
        // The C library defines `__stub_NAME` for a function that links but always fails.
        let stub =
            format!("#if defined __stub_{name} || defined __stub___{name}\n#error\n#endif\n");
        let code = if !self.prefix.contains("include") {
            let linkage = if self.language == Language::Cpp { "extern \"C\"" } else { "" };
            self.prefix.insert_str(0, &format!("#define {name} tepui_hidden\n"));
            format!(
                "#include <limits.h>\n#undef {name}\n{stub}\
                 {linkage} char {name}(void);\nchar (*volatile pointer)(void) = {name};\n\
                 int main(void) {{ return !pointer; }}"
            )
        } else {
            format!(
                "#include <limits.h>\n{stub}int main(void) {{\nvoid (*volatile pointer)(void) = (void (*)(void))&{name};\nreturn !pointer; }}"
            )
        };
        self.compile_flags.extend(["-w", "-fno-builtin"].map(String::from));
        self.links(&code)
    }

    pub fn has_symbol(&mut self, name: &str) -> Option<bool> {
        let first_word =
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        self.compile_flags.push("-w".into());
        // `struct name` declares itself, so only its size shows that it is defined.
        let usage = if first_word == name { "typedef __typeof__" } else { "enum { probe = sizeof" };
        let end = if first_word == name { "probe" } else { "}" };
        self.parses(&format!("#ifndef {first_word}\n{usage}({name}) {end};\n#endif"))
    }

    pub fn has_members(&mut self, owner: &str, members: &[&str]) -> Option<bool> {
        self.compile_flags.push("-w".into());
        let uses: String =
            members.iter().map(|member| format!("(void)value->{member}; ")).collect();
        self.parses(&format!("void probe({owner} *value) {{ {uses}}}"))
    }

    pub fn size_of(&mut self, name: &str) -> Option<Option<i64>> {
        self.number("", &format!("sizeof({name})"))
    }

    /// As a member, where 32-bit x86 aligns a `double` less than it would like to.
    pub fn alignment_of(&mut self, name: &str) -> Option<Option<i64>> {
        let padded = format!("struct padded {{ char first; __typeof__({name}) it; }};");
        self.number(&padded, "offsetof(struct padded, it)")
    }

    /// Reads a constant from the assembly text, so nothing has to run. There is none if it does
    /// not compile.
    pub fn number(&mut self, declarations: &str, constant: &str) -> Option<Option<i64>> {
        let digit = |place: u32| {
            format!(
                "(char)('A' + ((unsigned long long)(long long)({constant}) >> {} & 15))",
                4 * place
            )
        };
        let digits: Vec<String> = (0..16).rev().map(digit).collect();
        let code = format!(
            "#include <stddef.h>\n{declarations}\nchar probe[] = {{'S','i','z','e','=',{},0}};",
            digits.join(",")
        );
        let reply = self.run(&code, &["-S", "-w", "-g0", "-fno-lto", "-o", "-"], None)?;
        let digits = reply.stdout.split_once("Size=").and_then(|(_, rest)| rest.get(..16));
        let add = |number: i64, digit: u8| number << 4 | i64::from(digit.wrapping_sub(b'A') & 15);
        Some(digits.filter(|_| reply.success).map(|digits| digits.bytes().fold(0, add)))
    }

    /// Whether the compiler takes `flags` together, and says none of `complaints`.
    pub fn accepts(&mut self, flags: &[&str], linking: bool, complaints: &[&str]) -> Option<bool> {
        let code = "int main(void) { return 0; }";
        let own =
            flags.iter().flat_map(|&flag| positive_warning(flag).into_iter().chain([flag.into()]));
        let reply = if linking {
            self.link_flags.extend(["-Wl,--fatal-warnings".into()].into_iter().chain(own));
            self.link(code, false)?.0
        } else {
            self.compile_flags.extend(own);
            let assembles = flags.iter().any(|flag| flag.starts_with("-Wa,"));
            let stage: &[&str] =
                if assembles { &["-c", "-o", "/dev/null"] } else { &["-fsyntax-only"] };
            self.run(code, stage, None)?
        };
        Some(reply.success && !complaints.iter().any(|complaint| reply.stderr.contains(complaint)))
    }
}

/// GCC takes any `-Wno-` flag in silence, but knows which warnings it has.
fn positive_warning(flag: &str) -> Option<String> {
    let warning =
        flag.strip_prefix("-Wno-").filter(|warning| !warning.starts_with("attributes="))?;
    let takes_size = warning.ends_with("-larger-than") || warning == "stack-usage";
    Some(format!("-W{warning}{}", if takes_size { "=1000" } else { "" }))
}

pub fn is_for_linker(flag: &str) -> bool {
    ["-Wl,", "-Xlinker", "-fuse-ld=", "-l", "-L", "-static", "-rdynamic"]
        .iter()
        .any(|start| flag.starts_with(start))
}
