//! The compiler and linker arguments that options stand for, as Meson spells them for GCC and Clang.

use crate::base::{Result, Span};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::Side;
use crate::meson::options::Options;
use crate::model::Language;

pub const LARGE_FILES: &str = "-D_FILE_OFFSET_BITS=64";

/// Each of `flags` whose condition holds.
fn chosen<'a>(flags: impl IntoIterator<Item = (bool, &'a str)>) -> Vec<String> {
    flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.into()).collect()
}

/// What has to reach both the compiles and the link.
pub fn instrumentation(options: &Options, clang: bool) -> Vec<String> {
    let lto = match options.text("b_lto_threads").as_str() {
        _ if clang && options.text("b_lto_mode") == "thin" => "-flto=thin".into(),
        "0" if !clang => "-flto=auto".into(),
        threads if !clang && !threads.starts_with('-') => format!("-flto={threads}"),
        _ => "-flto".to_owned(),
    };
    let sanitizers = options.list("b_sanitize");
    chosen([
        (options.flag("b_lto"), lto.as_str()),
        (!sanitizers.is_empty(), &format!("-fsanitize={}", sanitizers.join(","))),
        (sanitizers.iter().any(|name| name == "address"), "-fno-omit-frame-pointer"),
        (options.text("b_pgo") == "generate", "-fprofile-generate"),
        (options.text("b_pgo") == "use", "-fprofile-use"),
        (options.text("b_pgo") == "use" && !clang, "-fprofile-correction"),
        (options.flag("b_coverage"), "--coverage"),
    ])
}

fn warnings(options: &Options, clang: bool) -> Result<Vec<String>> {
    let level = match options.text("warning_level").parse() {
        Ok(level) => level,
        Err(_) if clang => return Ok(vec!["-Weverything".into()]),
        Err(_) => return Err(unsupported("`warning_level=everything` with GCC")),
    };
    Ok(["-Wall", "-Wextra", "-Wpedantic"][..level].iter().map(|&flag| flag.into()).collect())
}

impl Interpreter<'_> {
    /// The user's arguments for compiling and for linking: the toolchain's, the profile's and the options'.
    pub fn users_flags(
        &mut self,
        language: Language,
        side: Side,
        options: &Options,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let own = self.compiler(language, side)?.flags;
        let option = |kind: &str| {
            self.portable_flags(
                options.list(&self.per_machine(&format!("{}_{kind}", language.key()), side)),
            )
        };
        let profile = self.task.profile.filter(|_| self.machine(side) == self.machine(Side::Host));
        let settings = profile.map(|profile| profile.settings.clone()).unwrap_or_default();
        let defines = Vec::from_iter(settings.defines.iter().map(|define| format!("-D{define}")));
        // Flags such as `-m32` and `-fsanitize` must reach the link too.
        let common = [own, settings.flags.compile[language].clone()].concat();
        let link = [
            common.clone(),
            self.finder(side).flags().link,
            settings.flags.link,
            option("link_args"),
        ];
        Ok(([common, defines, option("args")].concat(), link.concat()))
    }

    /// The language's own options, which probes get too.
    pub(super) fn dialect(
        &mut self,
        language: Language,
        side: Side,
        options: &Options,
        span: &Span,
    ) -> Result<Vec<String>> {
        let is_cpp = language == Language::Cpp;
        let mut flags = chosen([
            (is_cpp && options.text("cpp_eh") == "none", "-fno-exceptions"),
            (is_cpp && !options.flag("cpp_rtti"), "-fno-rtti"),
            (is_cpp && options.flag("cpp_debugstl"), "-D_GLIBCXX_DEBUG=1"),
        ]);
        let standards = options.text(&self.per_machine(&format!("{}_std", language.key()), side));
        let standards = Vec::from_iter(standards.split(',').map(str::trim));
        // Of several, the first that the compiler has. The last is taken without asking.
        for (index, standard) in standards.iter().enumerate().take_while(|(_, it)| **it != "none") {
            let flag = format!("-std={standard}");
            if index + 1 == standards.len()
                || self.accepts(language, side, &[&flag], false, span)?
            {
                flags.push(flag);
                break;
            }
        }
        Ok(flags)
    }

    /// What comes before a target's own arguments, in the batches that Meson adds it in.
    pub fn leading_flags(
        &mut self,
        language: Language,
        side: Side,
        options: &Options,
        span: &Span,
    ) -> Result<Vec<Vec<String>>> {
        let (clang, users) = (
            self.compiler(language, side)?.identity.clang,
            self.users_flags(language, side, options)?.0,
        );
        let is_release = ["release", "plain"].contains(&options.text("buildtype").as_str());
        let ndebug = match options.text("b_ndebug").as_str() {
            "if-release" => is_release,
            value => value == "true",
        };
        let optimization = format!("-O{}", options.text("optimization"));
        let asserts = chosen([
            (ndebug, "-DNDEBUG"),
            (!ndebug && language == Language::Cpp, "-D_GLIBCXX_ASSERTIONS=1"),
            (options.flag("b_freestanding"), "-ffreestanding"),
            (true, LARGE_FILES),
        ]);
        Ok(vec![
            instrumentation(options, clang),
            asserts,
            warnings(options, clang)?,
            chosen([(options.flag("werror"), "-Werror")]),
            self.dialect(language, side, options, span)?,
            chosen([
                (optimization != "-Oplain", optimization.as_str()),
                (options.flag("debug"), "-g"),
            ]),
            self.project.flags[side as usize].compile[language].clone(),
            self.global_flags[side as usize].compile[language].clone(),
            users,
        ])
    }

    pub fn leading_link_flags(
        &mut self,
        language: Language,
        side: Side,
        options: &Options,
        is_module: bool,
    ) -> Result<Vec<String>> {
        let (clang, is_elf) =
            (self.compiler(language, side)?.identity.clang, !self.layout(side).windows);
        let is_whole = options.flag("b_lundef") && !is_module;
        let linker = chosen([
            (options.flag("werror"), "-Wl,--fatal-warnings"),
            (is_elf && options.flag("b_asneeded"), "-Wl,--as-needed"),
            (is_elf && is_whole, "-Wl,--no-undefined"),
            (!is_whole, "-Wl,--allow-shlib-undefined"),
            (options.text("optimization") == "3", "-Wl,-O1"),
        ]);
        Ok([instrumentation(options, clang), linker].concat())
    }
}
