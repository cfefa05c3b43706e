//! Pinned sources: found or downloaded, checked, and unpacked once.

use super::{Store, collect};
use crate::base::{Error, Result, path};
use crate::builtin;
use crate::model::{Origin, Source};
use crate::sys::fs::{self, Draft, Lock};
use crate::sys::process::{self, Exit, Spawn};
use crate::sys::{download, hash, host};

/// A source's folder. Collection leaves it alone for as long as this lives.
pub struct Tree {
    pub folder: String,
    _lock: Option<Lock>,
}

pub struct Fetcher<'a> {
    pub store: &'a Store,
    /// Where archives are looked for, and downloaded to.
    pub downloads: &'a str,
    pub offline: bool,
    pub search_path: Vec<String>,
    pub note: &'a dyn Fn(String),
}

impl Fetcher<'_> {
    /// `spare` takes the tree if the cache cannot be written.
    pub fn fetch(&self, source: &Source, spare: &str) -> Result<Tree> {
        let id = match &source.origin {
            Origin::Folder(folder) if fs::is_folder(folder) => {
                return Ok(Tree { folder: fs::canonical(folder)?, _lock: None });
            }
            Origin::Folder(folder) => {
                let error = source.span.error(format!(
                    "cannot find the folder `{folder}` of source `{}`",
                    source.name
                ));
                return Err(
                    error.hint(format!("name a checkout with `--source {}=DIR`", source.name))
                );
            }
            Origin::Archive { sha256, .. } => sha256,
            Origin::Git { revision, .. } => revision,
        };
        let reserve = |parent: &str| {
            fs::create_folder(parent)?;
            let folder = path::join(&fs::canonical(parent)?, id);
            let lock = format!("{folder}.lock");
            let shared = Lock::shared(&lock)?;
            _ = fs::touch(&lock);
            Ok::<_, Error>(Tree { folder, _lock: Some(shared) })
        };
        _ = self.store.create();
        let tree =
            reserve(&path::join(self.store.root(), "sources")).or_else(|_| reserve(spare))?;
        if !fs::is_folder(&tree.folder) {
            let _alone = Lock::exclusive(&format!("{}.unpacking", tree.folder))?;
            if !fs::is_folder(&tree.folder) {
                self.fill(source, &tree.folder).map_err(|error| error.at(&source.span))?;
            }
        }
        Ok(tree)
    }

    fn fill(&self, source: &Source, folder: &str) -> Result<()> {
        let partial = format!("{folder}.partial");
        fs::remove_tree(&partial)?;
        fs::create_folder(&partial)?;
        let top = match &source.origin {
            Origin::Archive { file, sha256, urls, beside } => {
                self.archive(source, file, sha256, urls, beside).and_then(|archive| {
                    (self.note)(format!("unpacking {file}"));
                    builtin::unpack(&archive, &partial)
                })
            }
            Origin::Git { url, revision } => self.check_out(url, revision, &partial),
            Origin::Folder(_) => unreachable!("a folder is used where it is"),
        };
        let moved = top.and_then(|top| fs::rename(&top, folder));
        fs::remove_tree(&partial)?;
        moved?;
        _ = self.store.grew(collect::tree_size(folder));
        Ok(())
    }

    /// The path of an archive whose checksum is right.
    fn archive(
        &self,
        source: &Source,
        file: &str,
        sha256: &str,
        urls: &[String],
        beside: &str,
    ) -> Result<String> {
        let in_cache = path::join(self.store.root(), "downloads");
        let places = [self.downloads, &in_cache, beside].map(|folder| path::join(folder, file));
        if let Some(found) = places.iter().find(|place| fs::is_file(place)) {
            return match hash::sha256(found)?.0 {
                actual if actual == sha256 => Ok(found.clone()),
                actual => Err(Error::invalid(format!(
                    "`{found}` has the checksum {actual}, but the recipe pins {sha256}"
                ))
                .hint("delete the file to download it again, or correct `sha256`")),
            };
        }
        let mut message = format!("cannot find `{}`", places[0]);
        if self.offline && !urls.is_empty() {
            message += ", and `--offline` forbids downloading it";
        }
        for url in urls.iter().filter(|_| !self.offline) {
            let shown = without_credentials(url);
            (self.note)(format!("downloading {shown}"));
            match download_to(url, &places[0], sha256) {
                Ok(()) => return Ok(places[0].clone()),
                Err(error) => message += &format!("\n{shown}: {error}"),
            }
            process::check_interrupt()?;
        }
        Err(Error::invalid(message).hint(format!(
            "put the archive there, or use a checkout with `--source {}=DIR`",
            source.name
        )))
    }

    fn check_out(&self, url: &str, revision: &str, scratch: &str) -> Result<String> {
        const PASSED: [&str; 7] = [
            "PATH",
            "HOME",
            "SSH_AUTH_SOCK",
            "GIT_SSH_COMMAND",
            "https_proxy",
            "http_proxy",
            "no_proxy",
        ];
        let shown = without_credentials(url);
        if self.offline && !path::is_absolute(url) {
            return Err(Error::invalid(format!("`--offline` forbids fetching {shown}"))
                .hint("run `tepui fetch` once while online"));
        }
        let git = self
            .search_path
            .iter()
            .map(|folder| path::join(folder, "git"))
            .find(|git| fs::is_file(git));
        let git =
            git.ok_or_else(|| Error::invalid("cannot find the program `git`").hint("install it"))?;
        let variables: Vec<_> =
            PASSED.iter().filter_map(|&name| Some((name, host::variable(name)?))).collect();
        let tree = path::join(scratch, "tree");
        fs::create_folder(&tree)?;
        let run = |arguments: &[&str]| {
            let common = [
                &git,
                "--git-dir=../git",
                "--work-tree=.",
                "-c",
                "core.autocrlf=false",
                "-c",
                "core.hooksPath=/dev/null",
            ];
            let environment = variables
                .iter()
                .map(|(name, value)| (*name, value.as_str()))
                .chain([("GIT_TERMINAL_PROMPT", "0")])
                .collect();
            let spawn = Spawn {
                arguments: [&common, arguments].concat(),
                environment,
                folder: &tree,
                ..Spawn::default()
            };
            let finished = process::run(&spawn, None)?;
            let failure = || {
                Error::invalid(format!(
                    "cannot fetch {revision} from {shown}\n{}",
                    finished.log.replace(url, &shown).trim()
                ))
            };
            if finished.exit == Exit::Code(0) {
                Ok(())
            } else {
                Err(failure().hint("check `git` and `rev`"))
            }
        };
        (self.note)(format!("fetching {shown}"));
        run(&["init", "-q"])?;
        // Not every server hands out a single commit.
        run(&["fetch", "-q", "--depth=1", "--", url, revision])
            .or_else(|_| run(&["fetch", "-q", "--", url, "+refs/*:refs/remotes/all/*"]))?;
        run(&["checkout", "-q", "--detach", revision])?;
        Ok(tree)
    }
}

fn download_to(url: &str, file: &str, sha256: &str) -> Result<()> {
    let mut draft = Draft::new(file, path::parent(file), false)?;
    std::io::copy(&mut download::open(url)?, draft.file())
        .map_err(fs::cannot("download", path::file_name(file)))?;
    match hash::sha256(&draft.scratch_path())?.0 {
        actual if actual == sha256 => draft.commit(),
        actual => Err(Error::failed(format!(
            "the download has the checksum {actual}, but the recipe pins {sha256}"
        ))),
    }
}

fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
