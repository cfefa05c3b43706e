//! `[external]` tables: which tool builds the project, from which files, and with which compilers.

use super::expression::to_text;
use super::fields::{Fields, Word};
use super::{Resolver, Step, World, glob, targets};
use crate::base::path::EntryKind;
use crate::base::{Roots, Set, path, text};
use crate::model::{External, Language, Origin, RUST_TARGETS, Source, System};
use crate::probe::Place;
use crate::recipe::Kind;
use crate::toolchain::Compiler;

/// Each system's name, its program, and the files that show a project to be its own.
pub const SYSTEMS: [(&str, System, &str, &[&str]); 5] = [
    ("maven", System::Maven, "mvn", &["pom.xml"]),
    ("cmake", System::CMake, "cmake", &["CMakeLists.txt"]),
    ("autotools", System::Autotools, "make", &["configure", "configure.ac"]),
    ("make", System::Make, "make", &["GNUmakefile", "makefile", "Makefile"]),
    ("cargo", System::Cargo, "cargo", &["Cargo.toml"]),
];

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

type Variables = Vec<(String, String)>;

fn variables<const N: usize>(pairs: [(&str, String); N]) -> Variables {
    pairs.map(|(name, value)| (name.to_owned(), value)).into()
}

impl Resolver<'_> {
    pub(super) fn external(
        &self,
        fields: &Fields,
        place: &Place,
        prefix: &str,
        world: &dyn World,
    ) -> Step<External> {
        let (name, system, program, marks) =
            fields.choice("kind", &SYSTEMS.map(|it| (it.0, it)))?;
        let has = |file: &str| world.is_file(&place.portable(file));
        if Roots::is_built(&place.portable("")) || !marks.iter().any(|file| has(file)) {
            let message = format!("`{}` has no {}", place.real, text::list(marks));
            let hint = format!("`dir` is the top folder of a project that {name} builds");
            return Err(fields.span("dir").error(message).hint(hint).into());
        }
        let is_maven = system == System::Maven;
        let can_stay = matches!(system, System::CMake | System::Cargo);
        let is_copied = !can_stay || fields.switch("copy")?.unwrap_or(false);
        let applies = [("repository", is_maven), ("copy", can_stay), ("exclude", is_copied)];
        if let Some((key, _)) = applies.iter().find(|(key, applies)| !applies && fields.has(key)) {
            let error = fields.span(key).error(format!("`{key}` has no meaning for this project"));
            return Err(error.hint("remove it").into());
        }

        let origin = self.origin(system, place, world);
        self.survey_helpers(system, origin, fields, place, world)?;
        let text = fields.text("program")?.unwrap_or_else(|| program.into());
        let program = Word { text, span: fields.span("program").clone() };
        let command = [vec![program], fields.words("args")?].concat();
        let mut invocation = self.invocation(fields, command, 0, place, world)?;
        let network = fields.switch("network")?.unwrap_or(false);
        let targets = match system {
            _ if fields.has("targets") => fields.list("targets")?,
            System::CMake | System::Cargo => Vec::new(),
            _ => vec!["install".into()],
        };
        let mut own = variables([
            ("TEPUI_TARGETS", text::shell(targets)),
            ("TEPUI_OFFLINE", if network { "" } else { "--offline" }.into()),
        ]);
        own.extend(match system {
            System::Maven => maven_variables(fields, place, world)?,
            _ => self.toolchain_variables(fields, world)?,
        });
        match system {
            System::Cargo => own.extend(self.cargo_variables(world)),
            System::Autotools | System::Make => own.push(("TEPUI_ORIGIN".into(), origin.into())),
            _ => {}
        }
        invocation.environment.splice(..0, own);

        let mut outputs = Vec::new();
        for word in fields.words("outputs")? {
            outputs.push(targets::check_output(&word)?);
        }
        let mut taken = Vec::new();
        for (name, file) in fields.map("take")? {
            let file = to_text(&file).map_err(|error| error.at(&name.span))?;
            let name = targets::check_output(&name)?;
            outputs.extend((!outputs.contains(&name)).then(|| name.clone()));
            taken.push((file, name));
        }
        let mut copied = is_copied.then(Vec::new);
        if let Some(found) = &mut copied {
            let excluded = targets::excluded(fields, place, world)?;
            Tree { system, place, excluded, world }.visit("", &mut Vec::new(), found);
        }
        let inputs = copied.iter().flatten().map(|file| place.portable(file));
        let inputs = inputs.filter(|file| !world.is_folder(file)).collect();
        let prefix = prefix.into();
        Ok(External { system, invocation, prefix, copied, inputs, taken, outputs, network })
    }

    /// How far the scripts may trust the generated files that they find.
    fn origin(&self, system: System, place: &Place, world: &dyn World) -> &'static str {
        let has = |name: &str| {
            world.is_file(&place.portable(name)) || world.is_folder(&place.portable(name))
        };
        let holds_it = |source: &Source| {
            !matches!(source.origin, Origin::Folder(_))
                && self.choices.checkouts.iter().all(|given| given.name != source.name)
                && path::is_within(&place.portable(""), &path::join(Roots::SOURCES, &source.name))
        };
        let is_pinned = self.sources.iter().any(holds_it);
        if system == System::Autotools
            && has("configure.ac")
            && (!has("configure") || !is_pinned && (has(".git") || has("autom4te.cache")))
        {
            "autoreconf"
        } else if is_pinned {
            "pinned"
        } else {
            "shipped"
        }
    }

    /// Looks for the programs that the project's own will run. A build may never get to those.
    fn survey_helpers(
        &self,
        system: System,
        origin: &str,
        fields: &Fields,
        place: &Place,
        world: &dyn World,
    ) -> Step<()> {
        let Some(survey) = self.choices.survey else { return Ok(()) };
        let chooses = |word: &String| word.starts_with("-G") || word.contains("CMAKE_MAKE_PROGRAM");
        let helpers = match system {
            _ if fields.map("env")?.iter().any(|(name, _)| name.text == "PATH") => Vec::new(),
            System::CMake if !fields.list("args")?.iter().any(chooses) => vec!["make"],
            System::Autotools if origin == "autoreconf" => {
                let text = world.read(&place.portable("configure.ac"), u32::MAX.into())?;
                let text = String::from_utf8_lossy(&text);
                let macros = [
                    ("", "autoreconf"),
                    ("AM_INIT_AUTOMAKE", "automake"),
                    ("LT_INIT", "libtoolize"),
                    ("_PROG_LIBTOOL", "libtoolize"),
                ];
                macros.iter().filter(|it| text.contains(it.0)).map(|it| it.1).collect()
            }
            _ => Vec::new(),
        };
        for helper in helpers {
            if let Err(error) = self.find_command(helper, fields.span("kind"), place, world) {
                survey.lock().add(error);
            }
        }
        Ok(())
    }

    fn toolchain_variables(&self, fields: &Fields, world: &dyn World) -> Step<Variables> {
        fields.scope.get(Kind::Project, "profile", &fields.table.span)?;
        let profile = &self.profiles[self.choices.profile];
        let (toolchain, finder) = (self.choices.toolchain, self.finder(world));
        // The project runs in a folder of its own, where the build folder's links are no help.
        let spell =
            |words: &[String]| text::shell(words.iter().map(|word| world.roots().real_text(word)));
        let mut level = vec![format!("-O{}", profile.optimization)];
        level.extend(profile.debug.then(|| "-g".into()));
        level.extend(profile.ndebug.then(|| "-DNDEBUG".into()));
        let link = [&profile.settings.flags.link[..], &finder.flags().link].concat();
        let archiver = finder.need_tool(&toolchain.archiver, "archiver")?;
        let pkg_config = finder.find_tool(&toolchain.pkg_config).unwrap_or(vec!["false".into()]);
        let mut all = variables([
            ("CFLAGS", spell(&level)),
            ("CXXFLAGS", spell(&level)),
            ("LDFLAGS", spell(&link)),
            ("PKG_CONFIG", spell(&pkg_config)),
            ("TEPUI_AR", spell(&archiver)),
            ("TEPUI_OPTIMIZATION", profile.optimization.clone()),
            ("TEPUI_DEBUG", profile.debug.to_string()),
        ]);
        for (language, name) in [(Language::C, "TEPUI_CC"), (Language::Cpp, "TEPUI_CXX")] {
            // Many projects need no C++.
            let is_there = finder.find_tool(&toolchain.compilers[language]).is_some();
            let mut words = vec!["false".to_owned()];
            if is_there || language == Language::C {
                let compiler = self.compiler(language)?;
                let settings = Compiler::spell(&[], &[&profile.settings], language);
                words = [compiler.program, settings, compiler.flags].concat();
            }
            all.push((name.into(), spell(&words)));
        }
        if let Some(platform) = &toolchain.platform {
            let (arch, os, _) = platform.parts();
            let sysroot = toolchain.sysroot.iter().map(|folder| folder.words[0].clone());
            all.extend(variables([
                ("TEPUI_TRIPLE", platform.gnu_triple()),
                ("TEPUI_ARCH", arch.into()),
                ("TEPUI_OS", os.into()),
                ("TEPUI_SYSROOT", sysroot.collect()),
            ]));
        }
        let searched = [&toolchain.compiler_environment, &toolchain.package_environment];
        let searched = searched.into_iter().flat_map(|words| words.iter());
        let searched = searched.filter_map(|variable| variable.split_once('='));
        // The time zone of compilers is a trap for `__DATE__`, which only their actions can use.
        let searched = searched.filter(|(name, _)| *name != "TZ" && *name != "GLIBC_TUNABLES");
        all.extend(searched.map(|(name, value)| (name.into(), value.into())));
        Ok(all)
    }

    fn cargo_variables(&self, world: &dyn World) -> Variables {
        let home = |name, usual| world.variable(name).unwrap_or_else(|| in_home(usual, world));
        let mut all = variables([
            ("CARGO_HOME", home("CARGO_HOME", ".cargo")),
            ("RUSTUP_HOME", home("RUSTUP_HOME", ".rustup")),
        ]);
        let chosen = "RUSTUP_TOOLCHAIN";
        all.extend(world.variable(chosen).map(|value| (chosen.into(), value)));
        if let Some(platform) = &self.choices.toolchain.platform {
            let gnu = platform.gnu_triple();
            let known = RUST_TARGETS.iter().find(|known| known.0 == gnu);
            let rust = known.map_or(gnu.replacen("-linux", "-unknown-linux", 1), |it| it.1.into());
            all.push(("CARGO_BUILD_TARGET".into(), rust.replace("-unknown-unknown", "-unknown")));
        }
        all
    }
}

fn in_home(folder: &str, world: &dyn World) -> String {
    path::join(&world.variable("HOME").unwrap_or("/".into()), folder)
}

fn maven_variables(fields: &Fields, place: &Place, world: &dyn World) -> Step<Variables> {
    let mut folders = vec![in_home(".m2/repository", world), "/usr/share/maven-repo".into()];
    if fields.has("repository") {
        folders.clear();
        for word in fields.words("repository")? {
            let folder = path::resolve(&place.real, &word.text);
            if !world.is_folder(&place.portable(&word.text)) {
                let error = word.span.error(format!("cannot find the folder `{folder}`"));
                return Err(error.hint("it holds the plug-ins and libraries for Maven").into());
            }
            folders.push(folder);
        }
    }
    Ok(variables([("TEPUI_SEEDS", folders.join("\n"))]))
}

/// A project's sources, without what a build in its own folder has left there.
struct Tree<'a> {
    system: System,
    place: &'a Place<'a>,
    excluded: Set<String>,
    world: &'a dyn World,
}

impl Tree<'_> {
    /// Adds files and empty folders. `above` has the real folders on the way here.
    fn visit(&self, relative: &str, above: &mut Vec<String>, found: &mut Vec<String>) {
        let folder = self.place.portable(relative);
        let entries = self.world.list(&folder);
        let real = self.world.follow(&folder).unwrap_or_default();
        let is_circle = above.iter().any(|earlier| path::is_within(earlier, &real));
        if !relative.is_empty() && (is_circle || glob::is_made(&folder, &entries, self.world)) {
            return;
        }
        if entries.is_empty() {
            found.push(relative.into());
        }
        above.push(real);
        let has_pom = entries.iter().any(|(name, _)| name == "pom.xml");
        for (name, kind) in entries.iter().filter(|(name, _)| !self.is_left_over(name, has_pom)) {
            let (inner, full) = (path::join(relative, name), path::join(&folder, name));
            let is_link = *kind == EntryKind::Link;
            if *kind == EntryKind::Folder || is_link && self.world.is_folder(&full) {
                self.visit(&inner, above, found);
            } else if (!is_link || self.world.is_file(&full)) && !self.excluded.contains(&full) {
                found.push(inner);
            }
        }
        above.pop();
    }

    fn is_left_over(&self, name: &str, has_pom: bool) -> bool {
        VERSION_CONTROL.contains(&name)
            || match self.system {
                System::Maven => has_pom && name == "target",
                System::Autotools => {
                    ["config.status", "config.log", "autom4te.cache", ".deps", ".libs"]
                        .contains(&name)
                        || ["o", "lo", "la"].contains(&path::extension(name))
                }
                _ => false,
            }
    }
}
