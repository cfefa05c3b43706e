//! Finds a dependency on the system, in the ways that Meson has for its name.

use super::Wanted;
use super::pkg_config::split;
use crate::base::Result;
use crate::meson::functions::{language_named, version_in};
use crate::meson::inquiry::LATEST;
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Dependency, Origin};
use crate::model::{Language, Machine};

/// Meson has code of its own for these, without which they would come out wrong.
const UNSUPPORTED: &str = "qt4 qt5 qt6 mpi hdf5 netcdf cuda coarray wxwidgets gnustep jni jdk scalapack \
    numpy pybind11 objfw shaderc diasdk dia";

/// A name, and the packages that stand for it.
const PACKAGES: [(&str, &[&str]); 4] = [
    ("curses", &["pdcurses", "ncursesw", "ncurses", "curses"]),
    ("pcap", &["pcap", "libpcap"]),
    ("openssl", &["openssl"]),
    ("python3", &["python3"]),
];

/// A name, and the program that describes it.
const TOOLS: [(&str, &str); 6] = [
    ("sdl2", "sdl2-config"),
    ("cups", "cups-config"),
    ("pcap", "pcap-config"),
    ("libwmf", "libwmf-config"),
    ("libgcrypt", "libgcrypt-config"),
    ("gpgme", "gpgme-config"),
];

/// A name, its library and header, and a function that shows it to be in the C library.
const LIBRARIES: [(&str, &str, &str, Option<&str>); 5] = [
    ("zlib", "z", "zlib.h", None),
    ("dl", "dl", "dlfcn.h", Some("dlopen")),
    ("iconv", "iconv", "iconv.h", Some("iconv_open")),
    ("intl", "intl", "libintl.h", Some("ngettext")),
    ("atomic", "atomic", "stdatomic.h", Some("atomic_flag_clear")),
];

/// The date in `_OPENMP`, and the version that it stands for.
const OPENMP: [(&str, &str); 11] = [
    ("202411", "6.0"),
    ("202111", "5.2"),
    ("202011", "5.1"),
    ("201811", "5.0"),
    ("201611", "5.0-revision1"),
    ("201511", "4.5"),
    ("201307", "4.0"),
    ("201107", "3.1"),
    ("200805", "3.0"),
    ("200505", "2.5"),
    ("200203", "2.0"),
];

fn of_flag(name: &str, flag: &str) -> Dependency {
    let (compile, link) = (vec![flag.to_owned()], vec![flag.to_owned()]);
    Dependency { name: name.into(), origin: Origin::System, compile, link, ..Dependency::default() }
}

pub fn threads() -> Dependency {
    of_flag("threads", "-pthread")
}

impl Interpreter<'_> {
    /// It may have the wrong version.
    pub fn find_on_system(&mut self, wanted: &Wanted) -> Result<Option<Dependency>> {
        let name = wanted.name.to_lowercase();
        if UNSUPPORTED.split_whitespace().any(|known| known == name) {
            return Err(unsupported(&format!("the dependency `{name}`")));
        }
        if !["auto", "pkg-config", "config-tool", "system", "builtin", "extraframework"]
            .contains(&wanted.method)
        {
            return Err(unsupported(&format!("finding a dependency with `{}`", wanted.method)));
        }
        let with_main = wanted.call.is_on("main")?;
        let packages = match name.as_str() {
            "threads" => return Ok(Some(threads())),
            "llvm" => return self.find_llvm(wanted),
            "boost" => return self.find_boost(wanted),
            "openmp" => return self.find_openmp(wanted),
            "gtest" | "gmock" if with_main => vec![format!("{name}_main")],
            _ => match PACKAGES.iter().find(|(known, _)| *known == name) {
                Some((_, packages)) => packages.iter().map(|&it| it.into()).collect(),
                None => vec![wanted.name.to_owned()],
            },
        };
        for package in packages.iter().filter(|_| wanted.tries("pkg-config")) {
            if let Some(mut found) = self.ask_pkg_config(package, wanted)? {
                // Its libraries are the tool's own insides.
                found.link.retain(|_| name != "valgrind");
                return Ok(Some(found));
            }
        }
        if let Some((_, tool)) =
            TOOLS.iter().find(|(known, _)| *known == name && wanted.tries("config-tool"))
        {
            return self.ask_config_tool(tool, wanted);
        }
        let is_tried = wanted.tries("system") || wanted.tries("builtin");
        match LIBRARIES.iter().find(|(known, ..)| *known == name && is_tried) {
            Some(&(_, library, header, function)) => {
                self.find_with_compiler(library, header, function, wanted)
            }
            None => Ok(None),
        }
    }

    /// The newest whose version will do, unless the toolchain or the recipe has chosen.
    pub(super) fn find_config_tool(
        &mut self,
        name: &str,
        spellings: Vec<String>,
        wanted: &Wanted,
    ) -> Result<Option<Dependency>> {
        let (finder, side) = (self.finder(wanted.side), wanted.side);
        // Those on `PATH` describe this machine's packages.
        let is_foreign = self.is_cross() && self.machine(side) == Machine::Target;
        let on_path = spellings
            .iter()
            .filter(|_| !is_foreign)
            .filter_map(|name| Some(vec![finder.candidates(name, "/").next()?]));
        let programs =
            self.chosen_program(name, side).map_or_else(|| on_path.collect(), |words| vec![words]);
        let mut all = Vec::new();
        for program in programs.into_iter().filter(|words| !words.is_empty()) {
            let version =
                match self.ask_tool(&program, &[&["--version"]], side, wanted.span())?.as_deref() {
                    Some([reply]) => version_in(&reply.stdout).filter(|_| reply.success),
                    _ => Some(LATEST.into()),
                };
            all.extend(version.map(|version| (version, program)));
        }
        let numbers = |version: &str| {
            Vec::from_iter(version.split('.').map(|part| part.parse::<u64>().unwrap_or(0)))
        };
        let best = all
            .into_iter()
            .rev()
            .max_by_key(|(version, _)| (wanted.allows(Some(version)), numbers(version)));
        Ok(best.map(|(version, program)| Dependency {
            name: wanted.name.into(),
            origin: Origin::ConfigTool,
            version: Some(version),
            tool: Some((program, side)),
            ..Dependency::default()
        }))
    }

    fn ask_config_tool(&mut self, name: &str, wanted: &Wanted) -> Result<Option<Dependency>> {
        let Some(found) = self.find_config_tool(name, vec![name.into()], wanted)? else {
            return Ok(None);
        };
        let program = found.tool.as_ref().map_or(&[][..], |(program, _)| program);
        Ok(
            match self
                .ask_tool(program, &[&["--cflags"], &["--libs"]], wanted.side, wanted.span())?
                .as_deref()
            {
                Some([compile, link]) if !compile.success || !link.success => None,
                Some([compile, link]) => Some(Dependency {
                    compile: split(&compile.stdout)?,
                    link: split(&link.stdout)?,
                    ..found
                }),
                _ => Some(Dependency { is_guess: true, ..found }),
            },
        )
    }

    fn language_of(&self, wanted: &Wanted) -> Result<Language> {
        let named = wanted.call.string("language")?.and_then(|name| language_named(&name));
        named.map_or_else(|| Ok(self.languages_for(wanted.side)?[0]), Ok)
    }

    fn find_with_compiler(
        &mut self,
        library: &str,
        header: &str,
        function: Option<&str>,
        wanted: &Wanted,
    ) -> Result<Option<Dependency>> {
        let language = self.language_of(wanted)?;
        let mut check = self.plain_check(language, wanted.side, wanted.name, wanted.span())?;
        let mut found = Dependency {
            name: wanted.name.into(),
            origin: Origin::System,
            ..Dependency::default()
        };
        if !self.has_header(&check, header)? {
            return Ok(None);
        }
        check.prefix = format!("#include <{header}>\n");
        if let Some(function) = function
            && wanted.tries("builtin")
            && self.holds(&check, |it| it.has_function(function))?
        {
            return Ok(Some(found));
        }
        if library == "z" {
            found.version = self
                .define(&check, "ZLIB_VERSION")?
                .map(|version| version.trim_matches('"').into());
        }
        let word = self.link_word(
            library,
            &[],
            wanted.statically.filter(|it| *it),
            language,
            wanted.side,
            wanted.span(),
        )?;
        Ok(word
            .filter(|_| wanted.tries("system"))
            .map(|word| Dependency { link: vec![word], ..found }))
    }

    /// Only where the compiler looks by itself.
    fn find_boost(&mut self, wanted: &Wanted) -> Result<Option<Dependency>> {
        let (side, span, language) = (wanted.side, wanted.span(), self.language_of(wanted)?);
        let mut check = self.plain_check(language, side, "Boost", span)?;
        if !self.has_header(&check, "boost/version.hpp")? {
            return Ok(None);
        }
        check.prefix = "#include <boost/version.hpp>\n".into();
        let number: u32 =
            self.define(&check, "BOOST_VERSION")?.and_then(|it| it.parse().ok()).unwrap_or(0);
        let version =
            Some(format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100));
        let mut found = Dependency {
            name: "boost".into(),
            origin: Origin::System,
            version,
            ..Dependency::default()
        };
        found.compile.push("-DBOOST_ALL_NO_LIB".into());
        for module in wanted.call.strings("modules")? {
            let name = format!("boost_{module}");
            let Some(word) = self.link_word(&name, &[], wanted.statically, language, side, span)?
            else {
                return Ok(None);
            };
            found.compile.extend((!word.ends_with(".a")).then(|| "-DBOOST_ALL_DYN_LINK=1".into()));
            found.link.push(word);
            if module == "thread" {
                found = Dependency { depth: 1, nested: vec![threads().into()], ..found };
            }
        }
        Ok(Some(found))
    }

    fn find_openmp(&mut self, wanted: &Wanted) -> Result<Option<Dependency>> {
        let language = self.language_of(wanted)?;
        let mut check = self.plain_check(language, wanted.side, "OpenMP", wanted.span())?;
        check.compile.push("-fopenmp".into());
        if !self.has_header(&check, "omp.h")? {
            return Ok(None);
        }
        let date = self.define(&check, "_OPENMP")?.unwrap_or_default();
        let version = OPENMP
            .iter()
            .find(|(known, _)| *known <= date.as_str())
            .map(|(_, version)| (*version).into());
        Ok(Some(Dependency { version, ..of_flag("openmp", "-fopenmp") }))
    }
}
