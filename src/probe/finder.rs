//! Finds a toolchain's programs, and holds its compilers to the machine that they should build for.

use super::{Place, World};
use crate::base::{Error, Result, Span, path, preprocessor, text};
use crate::graph::{Action, Command, Style, Verb, Words};
use crate::model::{Flags, Language, Layout};
use crate::toolchain::{
    self, Compiler, Environment, Identity, Platform, Tool, Toolchain, debian_package,
};

/// Where this machine keeps its own headers. Debian's cross compilers search them last.
const OWN_HEADERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub toolchain: &'a Toolchain,
    pub environment: &'a Environment,
    pub world: &'a dyn World,
}

impl<'a> Finder<'a> {
    /// Each program called `name` on `PATH`, or the one at that path. Results are real paths.
    pub fn candidates(&self, name: &str, folder: &str) -> impl Iterator<Item = String> + use<'a> {
        let world = self.world;
        self.environment
            .places_of(name, folder)
            .into_iter()
            .filter(move |place| world.is_program(place))
    }

    pub fn find_tool(&self, tool: &Tool) -> Option<Vec<String>> {
        // A folder of links to a compiler cache: the compiler itself is further on.
        let is_cache = |path: &String| tool.words[0] != *path && path.contains("/ccache/");
        let program = toolchain::spellings(&tool.words[0])
            .find_map(|name| self.candidates(&name, "/").find(|path| !is_cache(path)))?;
        Some(std::iter::once(program).chain(tool.words[1..].iter().cloned()).collect())
    }

    /// `role` is what the tool is for.
    pub fn need_tool(&self, tool: &Tool, role: &str) -> Result<Vec<String>> {
        self.find_tool(tool).ok_or_else(|| tool.not_found(role))
    }

    pub fn flags(&self) -> Flags {
        let Self { toolchain, world, .. } = *self;
        let mut all = Flags::default();
        let sysroot = toolchain
            .sysroot
            .iter()
            .map(|folder| format!("--sysroot={}", world.roots().linked_text(&folder.words[0])));
        all.compile.0.fill(sysroot.collect());
        for (flags, folder) in &toolchain.flags {
            for (all, own) in all.lists().zip(flags.clone().lists()) {
                Place::at(folder, world).anchor_flags(own);
                all.append(own);
            }
        }
        all
    }

    /// The words that go before a program of this toolchain.
    pub fn runner(&self) -> Result<Vec<String>> {
        let toolchain = self.toolchain;
        match (&toolchain.runner, &toolchain.platform) {
            (Some(runner), _) if !runner.words.is_empty() => self.need_tool(runner, "runner"),
            (None, Some(platform)) if !Platform::own().runs_code_for(platform) => {
                let error = Error::invalid(format!(
                    "toolchain `{}` has no way to run a program for {}",
                    toolchain.name, platform.triple
                ));
                Err(error.hint("give it a `target.runner`, such as qemu-user"))
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Finds a compiler and asks it what it is. `span` is what needs it.
    pub fn identify(&self, language: Language, layout: Layout, span: &Span) -> Result<Compiler> {
        let Self { toolchain, world, .. } = *self;
        if let Some(sysroot) = toolchain
            .sysroot
            .as_ref()
            .filter(|folder| !world.is_folder(&world.roots().portable(&folder.words[0])))
        {
            let error = Error::invalid(format!("cannot find the sysroot `{}`", sysroot.words[0]));
            return Err(sysroot
                .blame(error)
                .hint("it is the folder that holds the target's `usr/include`"));
        }
        let (tool, role) =
            (&toolchain.compilers[language], format!("{} compiler", language.title()));
        let program = self.need_tool(tool, &role)?;
        let flags = std::mem::take(&mut self.flags().compile[language]);
        let environment = toolchain.compiler_environment.clone();
        let style = Style::Tool { program_words: program.len(), unkeyed: Words::from_iter([]) };
        let command = Command::new(
            [&program[..], &flags].concat().into_iter().collect(),
            environment.clone(),
            style,
        );
        let question = command.with(&Identity::question(language));
        let name = layout.label(&format!("the {role}"));
        let reply = world.ask(vec![Action::new(Verb::Probe, &name, span, question)])?.remove(0);
        let Some(identity) = Identity::from_macros(&reply.stdout).filter(|_| reply.success) else {
            let message = format!(
                "the {role} does not work: {}\n{}",
                text::shell(command.words()),
                reply.stderr
            );
            return Err(Error::invalid(message.trim_end())
                .hint("tepui needs GCC or Clang, and flags that it accepts"));
        };
        check_machine(tool, language, &identity, toolchain.platform.as_ref())?;
        let mut compiler = Compiler::new(program, identity, flags, environment, world.roots());
        if let Some(platform) = &toolchain.platform {
            hide_own_headers(&mut compiler, &reply.stderr, platform, world)
                .map_err(|error| tool.blame(error))?;
        }
        Ok(compiler)
    }
}

fn check_machine(
    tool: &Tool,
    language: Language,
    identity: &Identity,
    wanted: Option<&Platform>,
) -> Result<()> {
    let order = if identity.big_endian { "big-endian " } else { "" };
    let found = format!(
        "`{}` compiles for {order}{}-{}",
        text::shell(&tool.words),
        identity.arch,
        identity.os
    );
    let error = match wanted {
        Some(platform) if !platform.is_target_of(identity) => {
            let right = format!("{}-{}", platform.debian_triple(), ["gcc", "g++"][language as usize]);
            let package = debian_package(&right).unwrap_or_default();
            Error::invalid(format!("{found}, but the toolchain is for {}", platform.triple))
                .hint(format!("use `{right}` (Debian: {package}), or give Clang its `--target`"))
        }
        None if !Platform::own().runs_code_of(identity) => Error::invalid(format!("{found}, and not for this machine"))
            .hint("a cross compiler needs a `--toolchain` that names its machine, so that it gets the right packages"),
        _ => return Ok(()),
    };
    Err(tool.blame(error))
}

/// Keeps a cross compiler out of this machine's headers. `log` has the folders that it searches.
fn hide_own_headers(
    compiler: &mut Compiler,
    log: &str,
    platform: &Platform,
    world: &dyn World,
) -> Result<()> {
    let [_, angled] = preprocessor::searched_folders(log).unwrap_or_default();
    let folders = angled.into_iter().map(|folder| world.roots().linked_text(folder));
    let is_given = |folder: &String| {
        compiler.flags.iter().any(|flag| {
            ["", "-I", "-isystem", "-idirafter"]
                .iter()
                .any(|option| flag.strip_prefix(option) == Some(folder))
        })
    };
    let (own, others): (Vec<String>, Vec<String>) = folders
        .filter(|folder| !is_given(folder))
        .partition(|folder| OWN_HEADERS.contains(&path::normalize(folder).as_str()));
    let has = |header: &str| others.iter().any(|folder| world.is_file(&path::join(folder, header)));
    // With multiarch or multilib, the target's C library shares `/usr/include`.
    let shares = platform.may_use_glibc()
        && (has("bits/wordsize.h") || Platform::own().runs_code_for(platform));
    if own.is_empty() || !has("stdio.h") && shares {
        return Ok(());
    }
    if !has("stdio.h") && compiler.identity.os != "unknown" {
        let package =
            platform.debian_c_library().map_or(String::new(), |name| format!(" (Debian: {name})"));
        let error = Error::invalid(format!(
            "`{}` has no C library for {}, and would take this machine's",
            compiler.program[0], platform.triple
        ));
        return Err(
            error.hint(format!("install one{package}, or give the toolchain a `target.sysroot`"))
        );
    }
    // GCC can drop just the folders of its sysroot, among which are those of multiarch.
    let (drop, option) = if compiler.identity.clang {
        ("-nostdinc", "-isystem")
    } else {
        ("-isysroot/tepui-nowhere", "-idirafter")
    };
    let is_dropped = |folder: &String| {
        compiler.identity.clang || OWN_HEADERS.iter().any(|own| path::is_within(folder, own))
    };
    let kept: Vec<_> =
        others.into_iter().filter(is_dropped).flat_map(|folder| [option.into(), folder]).collect();
    compiler.flags.extend([drop.into()].into_iter().chain(kept));
    compiler.hidden = own;
    Ok(())
}
