//! A copy of the project and its sources in another place, from which `..` leads to the same files.

use crate::base::path::{self, EntryKind};
use crate::base::{Digest, Result, Roots, Set};
use crate::sys::{fs, process};

/// Copies each of `roots` to below `top`, under a new name. Its old name, and everything beside
/// the folders that lead to it, are links. Gives the new place of each root.
pub fn mirror(roots: &[&str], top: &str) -> Result<Vec<String>> {
    descend("/", roots, top)?;
    let place = |root: &&str| {
        let mut place = fs::canonical(&[top, root].concat())?;
        // It lies in a cache inside another root, which was only linked.
        if place == *root {
            place = path::join(top, &Digest::of(root.as_bytes()).short());
            copy_tree(root, &place, top)?;
        }
        Ok(place)
    };
    roots.iter().map(place).collect()
}

fn descend(folder: &str, roots: &[&str], top: &str) -> Result<()> {
    fs::create_folder(&[top, folder].concat())?;
    // A folder on the way may forbid listing.
    let on_the_way = roots
        .iter()
        .filter_map(|root| path::below(root, folder)?.split('/').next())
        .map(String::from);
    let names: Set<String> = fs::list(folder)
        .unwrap_or_default()
        .into_iter()
        .map(|(name, _)| name)
        .chain(on_the_way)
        .collect();
    for name in &names {
        let real = path::join(folder, name);
        let place = [top, &real].concat();
        if roots.contains(&real.as_str()) {
            // No sibling may have the name, or the copy would go through the link to that.
            let mut others =
                (2..).map(|number| format!("moved{number}")).filter(|other| !names.contains(other));
            let free = others.find(|other| !fs::exists(&path::join(path::parent(&place), other)));
            let moved = path::join(path::parent(&place), &free.expect("numbers do not end"));
            copy_tree(&real, &moved, top)?;
            fs::symlink(&moved, &place)?;
        } else if roots.iter().any(|root| path::is_within(root, &real)) {
            descend(&real, roots, top)?;
        } else if !fs::exists(&place) {
            fs::symlink(&real, &place)?;
        }
    }
    Ok(())
}

/// Build folders, caches and repositories are linked, since they are large and no sources.
fn copy_tree(from: &str, to: &str, top: &str) -> Result<()> {
    process::check_interrupt()?;
    fs::create_folder(to)?;
    for (name, kind) in fs::list(from).unwrap_or_default().into_iter().rev() {
        let (from, to) = (path::join(from, &name), path::join(to, &name));
        let is_bulk = || {
            name == ".git"
                || [Roots::LOCK, "CACHEDIR.TAG"]
                    .iter()
                    .any(|mark| fs::exists(&path::join(&from, mark)))
        };
        match kind {
            EntryKind::Folder if !is_bulk() => copy_tree(&from, &to, top)?,
            EntryKind::Link => {
                let target = fs::link_target(&from).unwrap_or_default();
                fs::symlink(
                    &[if path::is_absolute(&target) { top } else { "" }, &target].concat(),
                    &to,
                )?;
            }
            EntryKind::File if fs::is_file(&from) && fs::copy(&from, &to).is_ok() => {}
            _ => fs::symlink(&from, &to)?,
        }
    }
    Ok(())
}
