//! Builds a recipe's target from a `build.rs`, and tells Cargo how to link it.
//!
//! ```no_run
//! fn main() {
//!     tepui::cargo::Build::new("native").option("zstd", "disabled").link("codec");
//! }
//! ```
//!
//! The toolchain follows Cargo's target, and the profile its `opt-level` and `debug`. Jobs come
//! from Cargo's jobserver, and outputs go below `OUT_DIR`.

#![allow(clippy::needless_doctest_main, reason = "it shows a whole build script")]

mod directives;

use crate::base::{Digest, Error, Result, path};
use crate::events::{Event, Status};
use crate::model::RUST_TARGETS;
use crate::session::{Request, Session};
use crate::sys::host;
use std::path::{Path, PathBuf};

const TOOLCHAIN: &str = "TEPUI_TOOLCHAIN";

/// A recipe, and the choices to build it with.
#[derive(Clone, Debug)]
pub struct Build {
    request: Request,
    rerun_always: bool,
}

/// Where a finished build's files are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The build folder, with `bin`, `lib` and `gen`.
    pub folder: PathBuf,
    /// The folders of the target's public headers, as bindgen wants them.
    pub include: Vec<PathBuf>,
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

fn from_cargo(name: &str) -> Result<String> {
    host::variable(name).ok_or_else(|| {
        Error::invalid(format!("the variable `{name}` is not set"))
            .hint("call this from a `build.rs`")
    })
}

impl Build {
    /// `folder` holds `tepui.toml` or `meson.build`. Paths start from the crate's folder.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            request: Request { start: Some(text(folder)), ..Request::default() },
            rerun_always: false,
        }
    }

    /// As `-D name=value`.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.request.options.push((name.into(), value.to_string()));
        self
    }

    /// As `--source name=folder`.
    pub fn source(mut self, name: &str, folder: impl AsRef<Path>) -> Self {
        self.request.sources.push((name.into(), text(folder)));
        self
    }

    /// Replaces the profile that follows from Cargo's.
    pub fn profile(mut self, name: &str) -> Self {
        self.request.profiles = vec![name.into()];
        self
    }

    /// Replaces the toolchain that follows from Cargo's target. `TEPUI_TOOLCHAIN` wins over both.
    pub fn toolchain(mut self, name_or_file: &str) -> Self {
        self.request.toolchains = vec![name_or_file.into()];
        self
    }

    /// Leaves it to tepui, and not to Cargo's look at file times, whether anything has changed.
    /// Cargo then compiles the crate in every build.
    pub fn rerun_always(mut self) -> Self {
        self.rerun_always = true;
        self
    }

    /// Builds `target` and links it into the crate, with all that it uses.
    ///
    /// # Panics
    ///
    /// If that fails, after printing why.
    pub fn link(&self, target: &str) -> Built {
        self.try_link(target).unwrap_or_else(|error| {
            eprintln!("{}", error.render(&host::current_folder().unwrap_or_default()));
            panic!("tepui cannot build `{target}`")
        })
    }

    /// Like [`link`](Self::link), but returns the error. What failed actions say goes to stderr.
    pub fn try_link(&self, target: &str) -> Result<Built> {
        let (out, triple) = (from_cargo("OUT_DIR")?, from_cargo("TARGET")?);
        let mut request = self.request.clone();
        if let Some(chosen) = host::variable(TOOLCHAIN) {
            request.toolchains = vec![chosen];
        } else if request.toolchains.is_empty() && triple != from_cargo("HOST")? {
            request.toolchains.push(toolchain_for(&triple)?.into());
        }
        if request.profiles.is_empty() {
            request
                .profiles
                .push(profile_for(&from_cargo("OPT_LEVEL")?, &from_cargo("DEBUG")?).into());
        }
        // A crate may build several recipes, or one in several ways.
        let choices = (&request.start, &request.options, &request.sources, &request.profiles);
        let folder = path::join(&out, &format!("tepui-{}", Digest::of_value(&choices).short()));
        request.build_folder = Some(folder.clone());
        request.offline = host::variable("CARGO_NET_OFFLINE").is_some_and(|value| value == "true");

        let built = Session::new(request, &report)?.build_as_guest(target)?;
        let (handover, mut watched) = built.ok_or_else(|| Error::failed("an action failed"))?;
        watched.variables.insert(TOOLCHAIN.into());
        let lines = [
            directives::for_linking(&handover, &folder, &triple),
            directives::for_rerunning(&watched, &out, self.rerun_always),
        ];
        lines.concat().iter().for_each(|line| println!("cargo::{line}"));
        Ok(Built {
            folder: folder.into(),
            include: handover.include.iter().map(Into::into).collect(),
        })
    }
}

fn toolchain_for(triple: &str) -> Result<&'static str> {
    let known = RUST_TARGETS.iter().find(|(_, rust)| *rust == triple).ok_or_else(|| {
        Error::invalid(format!("no bundled toolchain builds for `{triple}`"))
            .hint(format!("name a toolchain file in `{TOOLCHAIN}`"))
    })?;
    Ok(known.0)
}

fn profile_for(level: &str, debug: &str) -> &'static str {
    match (level, debug) {
        ("0", _) => "debug",
        ("s" | "z", _) => "minsize",
        (_, "false" | "0" | "none") => "release",
        _ => "debugoptimized",
    }
}

/// Cargo shows a build script's stderr if it fails, or with `-vv`.
fn report(event: &Event) {
    match event {
        Event::Warning { message } => {
            message.lines().for_each(|line| println!("cargo::warning={line}"))
        }
        Event::Note { message } => eprintln!("{message}"),
        Event::Finished { action, status, output, error, .. } => {
            if *status == Status::Ran {
                eprintln!("{} {}", action.kind.name(), action.subject);
            }
            eprint!("{output}");
            error.iter().for_each(|error| eprintln!("{}", error.render("/")));
        }
        _ => {}
    }
}
