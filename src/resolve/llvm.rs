//! LLVM as a package. Two of its versions in one program compile and link, and then crash, so
//! every part that a build gets of it is held to one version before anything compiles.

use super::fields::Fields;
use super::packages::{Found, Lack, Link, Package};
use super::{Resolver, Step, World, answered, probes};
use crate::base::{Result, path, text};
use crate::model::{Body, Flags, Language, Project, Reach, Settings};
use crate::toolchain::{Compiler, Tools};
use minijinja::Value;

/// `llvm-config` prints one line for each, in this order.
const FACTS: [&str; 8] = [
    "--prefix",
    "--bindir",
    "--libdir",
    "--includedir",
    "--has-rtti",
    "--assertion-mode",
    "--cppflags",
    "--ldflags",
];

pub fn is_its_tool(name: &str) -> bool {
    path::file_name(name).contains("llvm-config")
}

impl Resolver<'_> {
    pub(super) fn ask_llvm_config(
        &mut self,
        program: &[String],
        version: &str,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Found> {
        let components = fields.list("components")?;
        let mode = match fields.link()? {
            Link::Auto => None,
            Link::Shared => Some("--link-shared"),
            Link::Static => Some("--link-static"),
        };
        let about = |option: &'static str| {
            Vec::from_iter(
                [option].into_iter().chain(mode).chain(components.iter().map(String::as_str)),
            )
        };
        let replies = self.ask_tool(
            program,
            &[&FACTS, &about("--libnames"), &about("--system-libs")],
            fields,
            world,
        )?;
        let lines: Vec<&str> = replies[0].stdout.lines().collect();
        let failed = replies.iter().find(|reply| !reply.success);
        let (None, &[prefix, bindir, libdir, includedir, rtti, assertions, compile, link]) =
            (failed, &lines[..])
        else {
            let said = failed.map_or(&replies[0].stdout, |reply| &reply.stderr).trim();
            if said.contains("unknown component") {
                let error =
                    fields.span("components").error(said.trim_start_matches("llvm-config: "));
                return Err(error.hint("`llvm-config --components` lists them").into());
            }
            return Ok(Err(Lack::Absent(format!(
                "`{}` cannot give what the recipe asks for: {said}",
                text::shell(program)
            ))));
        };
        // `llvm-config` quotes nothing, and its folder may have spaces.
        let quote = |flags: &str, folder: &str| flags.replace(folder, &text::shell([folder]));
        let mut flags = fields.split_flags(
            &quote(compile, includedir),
            &format!("{} {}", quote(link, libdir), replies[2].stdout),
        )?;
        // By their full names, so that no other `-L` can lead to another version.
        let libraries: Vec<String> =
            replies[1].stdout.split_whitespace().map(|name| path::join(libdir, name)).collect();
        let shared = libraries.iter().any(|file| !file.ends_with(".a"));
        flags.link.splice(..0, libraries);
        if shared && self.toolchain_of(fields)?.platform.is_none() {
            flags.link.extend(Compiler::linker_option(&format!("-rpath={libdir}")));
        }
        flags.compile[Language::Cpp].extend((rtti == "NO").then(|| "-fno-rtti".into()));
        if !self.is_for_other_machine(fields)?
            && let Some(problem) = self.check_llvm(version, &flags, fields, world)?
        {
            return Ok(Err(Lack::Unfit(format!(
                "`{}` describes LLVM {version}, but {problem}",
                text::shell(program)
            ))));
        }
        let folders = [
            ("prefix", prefix),
            ("bindir", bindir),
            ("libdir", libdir),
            ("includedir", includedir),
        ];
        let switches =
            [("shared", shared), ("rtti", rtti == "YES"), ("assertions", assertions == "ON")];
        let variables = folders.map(|(name, folder)| (name, Value::from(folder))).into_iter();
        let variables = variables.chain(switches.map(|(name, on)| (name, Value::from(on))));
        Ok(Ok(Package {
            version: version.into(),
            flags,
            variables: variables.map(|(name, value)| (name.into(), value)).collect(),
        }))
    }

    /// What is amiss with the headers or the libraries that `flags` really lead to.
    fn check_llvm(
        &mut self,
        version: &str,
        flags: &Flags,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Option<String>> {
        let number =
            |text: &str| text.split('.').next().and_then(|major| major.parse::<u32>().ok());
        let major = number(version).unwrap_or(0);
        let can_run = self.toolchain_of(fields)?.platform.is_none();
        let mut prober = self.prober_with(flags, fields, world)?;
        let headers =
            prober.expand("#include <llvm/Config/llvm-config.h>\ntepui LLVM_VERSION_STRING");
        // Older libraries cannot say their version.
        let code = match major {
            ..16 => "extern \"C\" void LLVMShutdown(); int main() { LLVMShutdown(); }".to_owned(),
            _ => format!(
                "extern \"C\" void LLVMGetVersion(unsigned *, unsigned *, unsigned *);\n\
                 int main() {{ unsigned major; LLVMGetVersion(&major, 0, 0); return major != {major}; }}"
            ),
        };
        // Both functions are in the component `core`.
        let has_core = flags.link.iter().any(|file| {
            file.ends_with("LLVMCore.a") || file.contains("libLLVM") && !file.ends_with(".a")
        });
        let libraries =
            has_core.then(|| probes::failure_of(&mut prober, &code, can_run)).transpose();
        let (headers, libraries) = (answered(headers)?, libraries?.flatten());
        let found =
            headers.stdout.rsplit_once("tepui").and_then(|(_, rest)| rest.split('"').nth(1));
        Ok(match found.filter(|_| headers.success) {
            None => Some(format!("its headers cannot be included:\n{}", headers.stderr.trim())),
            Some(found) if found != version => {
                Some(format!("the compiler finds the headers of LLVM {found}"))
            }
            Some(_) => libraries.map(|log| {
                format!("its libraries are of another version, or do not link\n{log}").trim().into()
            }),
        })
    }
}

/// The major version in a flag or folder such as `-lLLVM-15` or `/usr/lib/llvm-15/include`.
fn version_in(flag: &str) -> Option<u32> {
    let number_after = |start: &str| {
        flag.rsplit_once(start)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    // A project's own folders are relative, and may have any name.
    let is_installed =
        path::is_absolute(flag.trim_start_matches(['-', 'I', 'L'])) && !flag.contains("/clang/");
    let folders = ["/llvm-", "/llvm"].into_iter().filter(|_| is_installed);
    ["-lLLVM-", "libLLVM-", "libLLVM.so."].into_iter().chain(folders).find_map(number_after)
}

/// Refuses a binary that would get two versions, as far as names tell. `tools` are by machine.
pub fn check_unmixed(project: &Project, tools: &[Tools]) -> Result<()> {
    let versions = |flags: &[String], whose: &str| {
        Vec::from_iter(flags.iter().filter_map(|flag| Some((version_in(flag)?, whose.to_owned()))))
    };
    let mut linked: Vec<Option<(u32, String)>> = vec![None; project.targets.len()];
    for &id in &project.order {
        let target = &project[id];
        let title = format!("`{}.{}`", target.kind(), target.name);
        let of_settings = |settings: &Settings| {
            let lists =
                [&settings.include, &settings.system_include, &settings.flags.link].into_iter();
            Vec::from_iter(
                lists.chain(&settings.flags.compile.0).flat_map(|list| versions(list, &title)),
            )
        };
        let mut all = of_settings(&target.public);
        match &target.body {
            Body::Binary(binary) => all.extend(
                [
                    of_settings(&binary.private),
                    versions(&tools[target.layout.machine as usize].link_flags, "the toolchain"),
                ]
                .concat(),
            ),
            Body::Interface(_) => {}
            _ => continue,
        }
        let used = target.uses.iter().filter(|used| used.reach != Reach::Order);
        all.extend(used.filter_map(|used| linked[used.target.0].clone()));
        if let Some([(one, first), (other, second)]) =
            all.array_windows().find(|[one, other]| one.0 != other.0)
        {
            let error = target.span.error(format!(
                "{title} mixes LLVM {one} from {first} with LLVM {other} from {second}"
            ));
            return Err(error.hint("one program can hold only one version of LLVM"));
        }
        linked[id.0] = all.pop();
    }
    Ok(())
}
