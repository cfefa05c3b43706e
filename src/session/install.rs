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
use indexmap::IndexMap;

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
                let mut placer = Placer { roots: &loaded.site.disk.roots, placed: IndexMap::new() };
                for Placement { path, content, mode, .. } in &loaded.lowered.placements {
                    let file = path::join(&top, path.trim_start_matches('/'));
                    placer.place(content, *mode, &file)?;
                }
                self.run_install_scripts(loaded, &top)
                    .map(|()| Vec::from_iter(placer.placed.into_values()))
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

struct Placer<'a> {
    roots: &'a Roots,
    /// The files so far, by where they really are.
    placed: IndexMap<String, String>,
}

impl Placer<'_> {
    fn place(&mut self, content: &Content, mode: Option<u32>, file: &str) -> Result<()> {
        process::check_interrupt()?;
        match content {
            Content::Folder => {
                make_folder(file)?;
                mode.map_or(Ok(()), |mode| fs::set_mode(file, mode))
            }
            Content::Tree { folder, except, follow_links } => {
                self.place_tree(folder, except, *follow_links, mode, file)
            }
            Content::File(from) if fs::is_folder(&self.roots.real(from)) => {
                self.place_tree(from, &[], true, mode, file)
            }
            Content::Link(name) => {
                let is_right = fs::link_target(file).as_ref() == Some(name);
                self.place_one(file, is_right, || fs::symlink(name, file))
            }
            Content::Text(text) => {
                let mode = mode.unwrap_or(fs::public_mode(false));
                let is_right = digest_at(file, mode) == Some(Digest::of(text.as_bytes()));
                let fill = |draft: &mut Draft| draft.write(text.as_bytes());
                self.place_one(file, is_right, || replace(file, mode, fill))
            }
            Content::File(from) => {
                let from = self.roots.real(from);
                let mode = mode.unwrap_or(fs::public_mode(Stamp::of_file(&from).is_executable()));
                let is_right =
                    digest_at(file, mode).is_some_and(|it| hash::digest(&from).ok() == Some(it));
                let fill =
                    |draft: &mut Draft| fs::read_in_pieces(&from, |piece| draft.write(piece));
                self.place_one(file, is_right, || replace(file, mode, fill))
            }
        }
    }

    /// A file that is right already keeps its time, so that its users do not rebuild.
    fn place_one(
        &mut self,
        file: &str,
        is_right: bool,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        make_folder(path::parent(file))?;
        let real = path::join(&fs::canonical(path::parent(file))?, path::file_name(file));
        let other = self.placed.insert(real, file.into()).filter(|other| other != file);
        match other {
            _ if is_right => Ok(()),
            Some(other) => {
                Err(in_the_way(&format!("a link makes `{file}` one file with `{other}`")))
            }
            None if fs::is_folder(file) && fs::link_target(file).is_none() => {
                Err(in_the_way(&format!("`{file}` is a folder")))
            }
            None => write(),
        }
    }

    /// `mode` is for the files. Only a link to a file is ever followed.
    fn place_tree(
        &mut self,
        folder: &str,
        except: &[String],
        follow_links: bool,
        mode: Option<u32>,
        to: &str,
    ) -> Result<()> {
        make_folder(to)?;
        let real = self.roots.real(folder);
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
            self.place(&content, mode, &path::join(to, name))?;
        }
        Ok(())
    }
}

/// Nothing tells what an earlier installation left from what is the user's, so neither is removed.
fn in_the_way(cause: &str) -> Error {
    Error::failed(format!("cannot install: {cause}"))
        .hint("if an earlier installation left it, remove it")
}

fn make_folder(folder: &str) -> Result<()> {
    match path::upward(folder).find(|above| fs::exists(above)) {
        Some(file) if !fs::is_folder(file) => Err(in_the_way(&format!("`{file}` is no folder"))),
        _ => fs::create_public_folder(folder),
    }
}

/// Of the file there, if it has `mode` and is no link.
fn digest_at(file: &str, mode: u32) -> Option<Digest> {
    let present = Stamp::of(Sight::PlainFile, file);
    let is_alike = matches!(present, Stamp::Content { .. }) && present.permissions() == mode;
    is_alike.then(|| hash::digest(file).ok())?
}

/// Never writes to the old file, since a running program may have it mapped.
fn replace(file: &str, mode: u32, fill: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    let mut draft = Draft::new(file, path::parent(file), false)?;
    fill(&mut draft)?;
    draft.publish(mode)
}
