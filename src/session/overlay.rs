//! Puts a tree of sources together in the build folder, from fetched trees and patches.

use super::Session;
use super::site::Site;
use crate::base::{Digest, Error, Result, Roots, path};
use crate::facts::Ask;
use crate::model::{Origin, Overlay, Source};
use crate::sys::fs;
use crate::sys::process::{self, Exit, Spawn};

impl Session<'_> {
    /// Gives its portable folder, which is the same for as long as it is made of the same.
    pub(super) fn assemble(&self, site: &Site, overlay: &Overlay) -> Result<String> {
        let (disk, roots) = (&site.disk, &site.disk.roots);
        let content = |file: &String| disk.ask(Ask::Content, &roots.portable(file));
        let identity = |origin: &Origin| match origin {
            Origin::Archive { sha256, .. } => Digest::of_value(sha256),
            Origin::Git { revision, .. } => Digest::of_value(revision),
            Origin::Folder(folder) => {
                let files = fs::files_below(folder);
                let folders = files.iter().map(|file| path::parent(file)).chain([folder.as_str()]);
                folders.for_each(|folder| _ = disk.ask(Ask::Entries, &roots.portable(folder)));
                Digest::of_value(&Vec::from_iter(
                    files.iter().map(|file| (path::below(file, folder), content(file))),
                ))
            }
        };
        let parts = (
            Vec::from_iter(overlay.trees.iter().map(identity)),
            Vec::from_iter(overlay.patches.iter().map(content)),
        );
        let name = format!("{}-{}", overlay.name, Digest::of_value(&parts).short());
        let folder = path::join(Roots::WRAPS, &name);
        if fs::is_folder(&roots.real(&folder)) {
            return Ok(folder);
        }
        let draft = roots.real(&path::join(Roots::SCRATCH, &name));
        for origin in &overlay.trees {
            let source = Source {
                name: overlay.name.clone(),
                span: overlay.span.clone(),
                origin: origin.clone(),
            };
            copy_over(&self.fetch_tree(&source, roots.build())?.folder, &draft)?;
        }
        overlay
            .patches
            .iter()
            .try_for_each(|patch| self.patch(&draft, patch))
            .map_err(|error| error.at(&overlay.span))?;
        fs::create_folder(&roots.real(Roots::WRAPS))?;
        fs::rename(&draft, &roots.real(&folder)).map(|()| folder)
    }

    fn patch(&self, folder: &str, patch: &str) -> Result<()> {
        let program =
            self.environment.places_of("patch", "/").into_iter().find(|file| fs::is_file(file));
        let program = program
            .ok_or_else(|| Error::invalid("cannot find the program `patch`").hint("install it"))?;
        let writable = [folder.to_owned()];
        let spawn = Spawn {
            arguments: vec![
                &program,
                "--batch",
                "--forward",
                "--ignore-whitespace",
                "-p1",
                "-i",
                patch,
            ],
            environment: vec![("TMPDIR", folder)],
            folder,
            writable: Some(&writable),
            ..Spawn::default()
        };
        match process::run(&spawn, None)? {
            finished if finished.exit == Exit::Code(0) => Ok(()),
            finished => Err(Error::invalid(
                format!("`{patch}` does not apply\n{}", finished.log).trim_end(),
            )),
        }
    }
}

fn copy_over(from: &str, to: &str) -> Result<()> {
    process::check_interrupt()?;
    // A link in the first tree must not lead a later one elsewhere.
    if fs::link_target(to).is_some() {
        fs::remove_file(to)?;
    }
    fs::create_folder(to)?;
    for (name, kind) in fs::list(from)? {
        let (from, to) = (path::join(from, &name), path::join(to, &name));
        match (kind, fs::link_target(&from)) {
            (path::EntryKind::Folder, _) => copy_over(&from, &to)?,
            (_, Some(target)) if !fs::is_file(&from) => fs::symlink(&target, &to)?,
            _ => {
                fs::remove_tree(&to)?;
                fs::copy(&from, &to)?;
                fs::set_mode(
                    &to,
                    fs::public_mode(crate::sys::Stamp::of_file(&to).is_executable()),
                )?;
            }
        }
    }
    Ok(())
}
