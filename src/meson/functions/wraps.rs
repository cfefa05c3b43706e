//! Wrap files: where a subproject's sources come from, and what it provides.

use crate::base::path::{self, EntryKind};
use crate::base::{Error, Map, Result, SourceFile, Span, limits, text};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::model::{Origin, Overlay};
use crate::recipe::{self, MESON_FILE};
use indexmap::IndexMap;
use std::rc::Rc;
use std::sync::Arc;

/// The first that has a name keeps it, so the main project decides for all.
#[derive(Default)]
pub struct Wraps(IndexMap<String, Rc<Wrap>>);

#[derive(Clone)]
struct Wrap {
    /// The folder of subprojects that it lies in, among the sources and in the build folder.
    home: String,
    build_home: String,
    /// `None` for a subproject that is only a folder.
    file: Option<Arc<SourceFile>>,
    /// Such as `wrap-file`.
    kind: String,
    values: Map<String, String>,
    provides: Vec<(String, String)>,
}

impl Wraps {
    /// The subproject that provides a dependency, and the variable that has it if the wrap says.
    pub fn provider(&self, dependency: &str) -> Option<(String, Option<String>)> {
        let wanted = dependency.to_lowercase();
        let listed = self.0.iter().find_map(|(name, wrap)| {
            let variable = wrap
                .provides
                .iter()
                .find(|(key, _)| *key == wanted)
                .map(|(_, variable)| variable.clone());
            (variable.is_some() || wrap.lists("dependency_names", &wanted))
                .then(|| (name.clone(), variable))
        });
        listed.or_else(|| {
            Some((self.0.keys().find(|name| name.to_lowercase() == wanted)?.clone(), None))
        })
    }

    pub fn program_provider(&self, program: &str) -> Option<String> {
        self.0
            .iter()
            .find(|(_, wrap)| wrap.lists("program_names", program))
            .map(|(name, _)| name.clone())
    }
}

impl Wrap {
    fn lists(&self, key: &str, wanted: &str) -> bool {
        let lists = self.provides.iter().filter(|(known, _)| known == key);
        lists
            .flat_map(|(_, names)| names.split(','))
            .any(|name| name.trim().eq_ignore_ascii_case(wanted))
    }

    fn directory<'a>(&'a self, name: &'a str) -> &'a str {
        self.values.get("directory").map_or(name, String::as_str)
    }

    fn parse(&mut self, file: Arc<SourceFile>) -> Result<()> {
        let (mut section, mut entries) = ("", Vec::<(&str, String, String)>::new());
        for line in file.text.trim_start_matches('\u{feff}').split(['\r', '\n']) {
            let text = line.trim();
            match (text.strip_prefix('[').and_then(|it| it.strip_suffix(']')), entries.last_mut()) {
                _ if text.is_empty() || text.starts_with(['#', ';']) => {}
                (Some(heading), _) => section = heading,
                (_, Some((_, _, value)))
                    if line.starts_with([' ', '\t']) && !text.contains('=') =>
                {
                    *value += text
                }
                _ => {
                    let span = Span { file: file.clone(), range: text::range_in(&file.text, text) };
                    let (key, value) = text
                        .split_once(['=', ':'])
                        .ok_or_else(|| span.error("expected `key = value`"))?;
                    entries.push((section, key.trim().to_lowercase(), value.trim().to_owned()));
                }
            }
            if section.starts_with("wrap-") {
                self.kind = section.to_owned();
            }
        }
        for (section, key, value) in entries {
            if section == "provide" {
                self.provides.push((key, value))
            } else {
                _ = self.values.insert(key, value)
            }
        }
        self.file = Some(file);
        Ok(())
    }
}

impl Interpreter<'_> {
    /// Notes the wraps and folders in the present project's folder of subprojects.
    pub(super) fn load_wraps(&mut self, folder: &str) -> Result<()> {
        let (home, build_home) = (self.locate(folder), path::resolve(&self.project.build, folder));
        let entries = if self.is_folder(&home) { self.world().list(&home) } else { Vec::new() };
        let blank = |home: &str| Wrap {
            home: home.into(),
            build_home: build_home.clone(),
            file: None,
            kind: String::new(),
            values: Map::default(),
            provides: Vec::new(),
        };
        let read = |file: &str| {
            let mut wrap = blank(path::parent(file));
            let text = recipe::read_text(&self.real(file), &mut |_| {
                self.world().read(file, limits::RECIPE_BYTES)
            })?;
            wrap.parse(text).map(|()| wrap)
        };
        let mut found = IndexMap::new();
        for name in entries.iter().filter_map(|(name, _)| name.strip_suffix(".wrap")) {
            let mut wrap = read(&format!("{home}/{name}.wrap"))?;
            if let Some(other) =
                wrap.values.get("filename").filter(|_| wrap.kind == "wrap-redirect")
            {
                // It leads into a subproject that may not be there yet, and which then brings it along.
                let other = path::join(&home, other);
                if !self.is_file(&other) {
                    continue;
                }
                wrap = read(&other)?;
            }
            found.insert(name.to_owned(), wrap);
        }
        for (name, _) in entries
            .iter()
            .filter(|(name, kind)| *kind != EntryKind::File && !name.starts_with("package"))
        {
            if !found.iter().any(|(known, wrap)| wrap.directory(known) == name) {
                found.entry(name.clone()).or_insert_with(|| blank(&home));
            }
        }
        for (name, wrap) in found {
            let wrap = match self.wraps.0.get(&name) {
                None => wrap,
                // The folder that is there stays, and the wrap says what it provides.
                Some(known) if known.file.is_none() => {
                    Wrap { provides: wrap.provides, ..(**known).clone() }
                }
                Some(_) => continue,
            };
            self.wraps.0.insert(name, Rc::new(wrap));
        }
        Ok(())
    }

    /// A subproject's folder among the sources, and in the build folder.
    pub(super) fn place_subproject(&mut self, name: &str, span: &Span) -> Result<(String, String)> {
        let Some(wrap) = self.wraps.0.get(name).cloned() else {
            let error = Error::invalid(format!(
                "there is no folder or wrap file for the subproject `{name}`"
            ));
            return Err(error.suggest(name, self.wraps.0.keys().map(String::as_str)));
        };
        if let Some(method) = wrap.values.get("method").filter(|method| *method != "meson") {
            return Err(unsupported(&format!("subprojects that are built with `{method}`")));
        }
        let directory = wrap.directory(name);
        if !path::stays_inside(directory) {
            return Err(Error::invalid(format!("the wrap of `{name}` points outside its folder")));
        }
        let (present, build) =
            (path::join(&wrap.home, directory), path::join(&wrap.build_home, directory));
        if self.is_file(&path::join(&present, MESON_FILE)) {
            return Ok((present, build));
        }
        let Some(file) = wrap.file.clone() else {
            return Err(Error::invalid(format!("the subproject `{name}` has no `{MESON_FILE}`")));
        };
        if !self.memory.assembled.contains_key(name) {
            // A download is too much to do on a guess.
            if self.is_guessing() {
                return Err(span.error("this waits for an answer"));
            }
            let span = Span { file, range: 0..0 };
            let overlay = self.overlay(&wrap, directory, &span).map_err(|error| error.at(&span))?;
            self.memory.assembled.insert(name.to_owned(), self.world().assemble(&overlay)?);
        }
        Ok((self.memory.assembled[name].clone(), build))
    }

    fn overlay(&self, wrap: &Wrap, directory: &str, span: &Span) -> Result<Overlay> {
        let get = |key: &str| wrap.values.get(key).cloned();
        let need =
            |key: &str| get(key).ok_or_else(|| Error::invalid(format!("the wrap has no `{key}`")));
        let inside = |folder: &str, name: &str| match path::stays_inside(name) {
            true => Ok(self.real(&format!("{}/{folder}/{name}", wrap.home))),
            false => Err(Error::invalid(format!("`{name}` points outside `{folder}`"))),
        };
        let may_download = self.main_project().options.text("wrap_mode") != "nodownload";
        let archive = |what: &str| {
            let urls = [get(&format!("{what}_url")), get(&format!("{what}_fallback_url"))];
            let file = inside(
                if urls[0].is_some() { "packagecache" } else { "packagefiles" },
                &need(&format!("{what}_filename"))?,
            )?;
            let sha256 = match get(&format!("{what}_hash")) {
                None if urls[0].is_none() => {
                    crate::base::Digest::sha256(&self.read(&self.portable(&file))?)
                }
                _ => need(&format!("{what}_hash"))?.to_lowercase(),
            };
            if sha256.len() != 64 || !sha256.chars().all(|c| c.is_ascii_hexdigit()) {
                return Err(Error::invalid(format!("`{what}_hash` is no SHA-256 digest")));
            }
            let urls = urls.into_iter().flatten().filter(|_| may_download).collect();
            Ok(Origin::Archive {
                file: path::file_name(&file).into(),
                sha256,
                urls,
                beside: path::parent(&file).into(),
            })
        };
        let cached = inside("packagecache", directory)?;
        let mut trees = vec![match wrap.kind.as_str() {
            _ if self.is_folder(&self.portable(&cached)) => Origin::Folder(cached),
            "wrap-file" => archive("source")?,
            "wrap-git" if !may_download => {
                return Err(Error::invalid("`wrap_mode=nodownload` forbids fetching this"));
            }
            "wrap-git" => {
                let revision = need("revision")?.to_lowercase();
                if revision.len() != 40 || !revision.chars().all(|c| c.is_ascii_hexdigit()) {
                    let error = Error::invalid(format!(
                        "`{revision}` is no full commit hash, and may move"
                    ));
                    return Err(error.hint(format!(
                        "pin the wrap, or clone it into `{}`",
                        self.real(&wrap.home)
                    )));
                }
                Origin::Git { url: need("url")?, revision }
            }
            kind => return Err(unsupported(&format!("`[{kind}]`"))),
        }];
        trees.extend(get("patch_filename").map(|_| archive("patch")).transpose()?);
        trees.extend(
            get("patch_directory")
                .map(|name| inside("packagefiles", &name))
                .transpose()?
                .map(Origin::Folder),
        );
        let patches = get("diff_files").unwrap_or_default();
        let patches = text::comma_separated(&patches);
        let patches = patches.map(|name| inside("packagefiles", name)).collect::<Result<_>>()?;
        Ok(Overlay { name: path::file_name(directory).into(), span: span.clone(), trees, patches })
    }
}
