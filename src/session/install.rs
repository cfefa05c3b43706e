//! Copies what a recipe installs into place.

use super::load::Loaded;
use super::{Goal, Session};
use crate::base::{Digest, Error, Result, Roots, path};
use crate::events::{Event, Summary};
use crate::graph::{Action, Command, Expectation, Style, Verb};
use crate::lower::{Content, Installing, Placement};
use crate::model::Protocol;
use crate::sys::fs::{self, Draft};
use crate::sys::{Sight, Stamp, hash, process};

impl Session<'_> {
    /// Builds, and unless that fails installs below `destdir`. Gives the installed files. With
    /// several variants, each gets a folder of its name in `destdir`.
    pub fn install(
        &self,
        installing: &Installing,
        destdir: Option<&str>,
    ) -> Result<(Summary, Vec<String>)> {
        let settings = &self.settings;
        if settings.is_matrix() && destdir.is_none() {
            let error =
                Error::invalid("several toolchains or profiles would install over each other");
            return Err(error.hint("with `--destdir`, each gets a folder of its own"));
        }
        if destdir.is_some() && !path::is_absolute(installing.prefix()) {
            let error = Error::invalid(format!(
                "the prefix `{}` is relative, and so has no place below the destination",
                installing.prefix()
            ));
            return Err(error.hint("start it with `/`"));
        }
        let installing = Installing {
            prefix: installing.prefix.as_ref().map(|prefix| path::resolve(&settings.here, prefix)),
            ..installing.clone()
        };
        let top = path::resolve(&settings.here, destdir.unwrap_or("/"));
        let (summary, installed) = self.bring_up_to_date(
            &Vec::from_iter(&settings.variants),
            &Goal::Install(installing),
            |loaded, _| {
                let top = path::join(
                    &top,
                    if settings.is_matrix() { &loaded.site.variant.name } else { "" },
                );
                let mut files = Vec::new();
                for Placement { path, content, mode, .. } in &loaded.lowered.placements {
                    let file = path::join(&top, path.trim_start_matches('/'));
                    place(content, *mode, &file, &loaded.site.disk.roots, &mut files)?;
                }
                self.run_install_scripts(loaded, &top).map(|()| files)
            },
        )?;
        Ok((summary, installed.concat()))
    }

    /// `top` stands for the root folder.
    fn run_install_scripts(&self, loaded: &Loaded, top: &str) -> Result<()> {
        let Some(delivery) = &loaded.project.delivery else { return Ok(()) };
        for (script, span) in &delivery.scripts {
            let mut variables = script.environment.clone();
            let below_top = path::join(top, delivery.prefix.trim_start_matches('/'));
            variables.push(("MESON_INSTALL_DESTDIR_PREFIX".into(), below_top));
            variables.extend((top != "/").then(|| ("DESTDIR".into(), top.into())));
            let expected = Expectation::passing(Protocol::ExitCode);
            let command = Command::new(
                script.command.iter().cloned().collect(),
                self.environment.for_tests(&variables),
                Style::Test { folder: script.folder.clone(), expected },
            );
            let (passed, log) =
                loaded.executor.consult(&Action::new(Verb::Copy, "install", span, command))?;
            if passed.is_none() {
                return Err(
                    Error::failed(format!("the install script failed\n{log}").trim_end()).at(span)
                );
            }
            if !log.trim().is_empty() {
                (self.listener)(&Event::Note { message: log.trim_end() });
            }
        }
        Ok(())
    }
}

fn place(
    content: &Content,
    mode: Option<u32>,
    file: &str,
    roots: &Roots,
    placed: &mut Vec<String>,
) -> Result<()> {
    process::check_interrupt()?;
    fs::create_public_folder(path::parent(file))?;
    match content {
        Content::Folder => {
            fs::create_public_folder(file)?;
            return mode.map_or(Ok(()), |mode| fs::set_mode(file, mode));
        }
        Content::Tree { folder, except, follow_links } => {
            return place_tree(folder, except, *follow_links, mode, file, roots, placed);
        }
        Content::File(from) if fs::is_folder(&roots.real(from)) => {
            return place_tree(from, &[], true, mode, file, roots, placed);
        }
        Content::Link(name) if fs::link_target(file).as_ref() == Some(name) => {}
        Content::Link(name) => fs::symlink(name, file)?,
        Content::Text(text) => {
            let (mode, digest) =
                (mode.unwrap_or(fs::public_mode(false)), Digest::of(text.as_bytes()));
            replace(file, mode, || Ok(digest), |draft| draft.write(text.as_bytes()))?
        }
        Content::File(from) => {
            let from = roots.real(from);
            let mode = mode.unwrap_or(fs::public_mode(Stamp::of_file(&from).is_executable()));
            let copy = |draft: &mut Draft| fs::read_in_pieces(&from, |piece| draft.write(piece));
            replace(file, mode, || hash::digest(&from), copy)?
        }
    }
    placed.push(file.to_owned());
    Ok(())
}

/// A file that is right already keeps its time, so that its users do not rebuild. Any other is
/// replaced rather than written to, since a running program may have it mapped.
fn replace(
    file: &str,
    mode: u32,
    digest: impl FnOnce() -> Result<Digest>,
    fill: impl FnOnce(&mut Draft) -> Result<()>,
) -> Result<()> {
    let present = Stamp::of(Sight::PlainFile, file);
    let is_alike = matches!(present, Stamp::Content { .. }) && present.permissions() == mode;
    if is_alike && hash::digest(file).ok() == Some(digest()?) {
        return Ok(());
    }
    let mut draft = Draft::new(file, path::parent(file), false)?;
    fill(&mut draft)?;
    draft.publish(mode)
}

/// `mode` is for the files. Only a link to a file is ever followed.
fn place_tree(
    folder: &str,
    except: &[String],
    follow_links: bool,
    mode: Option<u32>,
    to: &str,
    roots: &Roots,
    placed: &mut Vec<String>,
) -> Result<()> {
    fs::create_public_folder(to)?;
    let real = roots.real(folder);
    let entries = if fs::exists(&real) { fs::list(&real)? } else { Vec::new() };
    for (name, _) in entries.iter().filter(|(name, _)| !except.contains(name)) {
        let from = path::join(&real, name);
        let content = match fs::link_target(&from) {
            Some(target) if !follow_links || !fs::is_file(&from) => Content::Link(target),
            _ if fs::is_file(&from) => Content::File(from),
            _ => {
                let inner = except.iter().filter_map(|path| path::below(path, name));
                Content::Tree {
                    folder: from,
                    except: inner.map(String::from).collect(),
                    follow_links,
                }
            }
        };
        place(&content, mode, &path::join(to, name), roots, placed)?;
    }
    Ok(())
}
