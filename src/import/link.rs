//! What a library or an executable links, and the name of its file.
//!
//! A recipe cannot take single objects from another target. They become an archive of their own,
//! which is linked whole.

use super::paths::Context;
use super::table::{Table, escape, mention};
use super::{Importer, Item};
use crate::base::{Error, Result, Set, path};
use crate::model::{Body, Language, Linkage, Product, TargetId};
use crate::recipe::Kind;
use indexmap::IndexMap;

const SONAME: &str = "-Wl,-soname=";
const GROUP: [&str; 2] = ["-Wl,--start-group", "-Wl,--end-group"];
const WHOLE: [&str; 2] = ["-Wl,--whole-archive", "-Wl,--no-whole-archive"];
/// A recipe takes a relative path after these.
const SCRIPTS: [&str; 2] = ["-Wl,--version-script=", "-Wl,--dynamic-list="];

#[derive(Default)]
pub struct Linked {
    pub uses: Vec<String>,
    pub flags: Vec<String>,
}

pub fn soname(product: &Product) -> Option<&str> {
    product.link_flags[1].iter().find_map(|flag| flag.strip_prefix(SONAME))
}

/// `NAME` and `VERSION` of `libNAME.so.VERSION`.
pub fn split_soname(file: &str) -> Option<(&str, Option<&str>)> {
    match file.strip_prefix("lib")?.rsplit_once(".so")? {
        (name, "") => Some((name, None)),
        (name, version) => Some((name, Some(version.strip_prefix('.')?))),
    }
}

impl Importer<'_> {
    /// The sources of its objects, by the target that compiles them. Its own come first.
    pub(super) fn parts(&self, id: TargetId) -> Result<Vec<(TargetId, Vec<String>)>> {
        let mut parts = IndexMap::<_, Vec<_>>::new();
        for object in &self.product(id).objects {
            let foreign = || {
                Error::invalid(format!(
                    "it takes the ready-made object `{}`",
                    path::file_name(object)
                ))
            };
            let &(owner, source) = self.objects.get(&**object).ok_or_else(foreign)?;
            parts.entry(owner).or_default().push(source.clone());
        }
        Ok(parts.into_iter().collect())
    }

    /// The archives with the objects that its own table does not compile.
    fn other_parts(&mut self, id: TargetId) -> Result<Vec<String>> {
        let parts = self.parts(id)?;
        let archive = |(owner, sources): (TargetId, Vec<String>)| {
            let product = self.product(owner);
            let is_all =
                product.linkage == Linkage::Static && product.objects.len() == sources.len();
            self.need(&if is_all { Item::Target(owner) } else { Item::Part(owner, sources) }).1
        };
        Ok(parts.into_iter().skip(1).map(archive).collect())
    }

    /// Whether a shared library's table gives it the name that Meson's is loaded by.
    fn keeps_soname(&mut self, id: TargetId) -> bool {
        let name = self.need(&Item::Target(id)).1;
        soname(self.product(id)).is_none_or(|it| split_soname(it).is_some_and(|it| it.0 == name))
    }

    fn name_file(&mut self, id: TargetId, table: &mut Table) {
        let (product, name) = (self.product(id), self.need(&Item::Target(id)).1);
        let file = path::file_name(&product.output);
        let loaded = soname(product).filter(|_| self.keeps_soname(id)).and_then(split_soname);
        if let Some((_, Some(interface))) = loaded {
            let full = split_soname(file).and_then(|it| it.1).filter(|full| *full != interface);
            table.set_some("version", full);
            table.set("soversion", interface);
        }
        let new = self.project[id].layout.binary(product.linkage, &name);
        if !file.starts_with(path::file_name(&new)) {
            self.changes.push(format!("`{}` is built as `{new}`", product.output));
        }
    }

    pub(super) fn link(&mut self, id: TargetId, dir: &str, table: &mut Table) -> Result<Linked> {
        self.name_file(id, table);
        let (product, parts) = (self.product(id), self.other_parts(id)?);
        if product.linkage == Linkage::Static {
            let note = format!("`{}` is split into several archives", product.output);
            self.changes.extend((!parts.is_empty()).then_some(note));
            return Ok(Linked { uses: parts, flags: Vec::new() });
        }
        let mut line = product.link_flags.concat();
        let keeps_soname = self.keeps_soname(id);
        line.retain(|word| {
            !(word.starts_with("-Wl,-rpath-link=")
                || word.starts_with(SONAME) && keeps_soname
                || product.linkage == Linkage::Shared && ["-shared", "-fPIC"].contains(&&**word))
        });
        let archive = |name: &String| mention(Kind::Library, name);
        let mut linked = Linked::default();
        if !parts.is_empty() {
            linked.flags.push(WHOLE[0].into());
            linked.flags.extend(parts.iter().map(archive).chain([WHOLE[1].into()]));
        }
        if product.objects.is_empty() && product.linkage == Linkage::Shared {
            linked.uses.push(self.need(&Item::Configured(Self::EMPTY_SOURCE.into())).1);
        }
        // `uses` puts archives before all flags: too early for what a whole archive needs of them.
        let is_ordered = |word: &String| {
            word == WHOLE[0] || word.ends_with(".a") && self.library(word).is_none()
        };
        let in_order = !parts.is_empty() || line.iter().any(is_ordered);
        let archives = line.iter().filter_map(|word| self.library(word));
        let archives =
            archives.filter(|&it| !in_order && self.product(it).linkage == Linkage::Static);
        let packages = archives.chain([id]).flat_map(|it| self.listed(it).1).filter(|_| !in_order);
        let brought =
            Set::from_iter(packages.flat_map(|&at| &self.project.frozen.packages[at].link));
        for word in line.iter().filter(|word| !brought.contains(word)) {
            let Some(library) = self.library(word) else {
                if in_order || !GROUP.contains(&word.as_str()) {
                    linked.flags.push(self.link_flag(word, dir)?);
                }
                continue;
            };
            let name = self.need(&Item::Target(library)).1;
            match self.product(library).linkage {
                Linkage::Static if in_order => {
                    linked.flags.push(archive(&name));
                    linked.flags.extend(self.other_parts(library)?.iter().map(archive));
                }
                _ if self.keeps_soname(library) => linked.uses.push(name),
                _ => {
                    return Err(Error::invalid(format!(
                        "`{word}` cannot keep the name that it is loaded by"
                    )));
                }
            }
        }
        if product.objects.is_empty() && product.linkage == Linkage::Executable && in_order {
            linked.uses.push(self.need(&Item::Configured(Self::EMPTY_SOURCE.into())).1);
        }
        let has_cpp = product.compiles.iter().any(|it| Language::of(&it.0) == Some(Language::Cpp));
        if product.linker == Language::Cpp && !has_cpp {
            linked.flags.extend(["-lstdc++", "-lm"].map(String::from));
        }
        for folder in product.run_paths[0].iter().filter(|it| !it.starts_with("$ORIGIN")) {
            linked.flags.push(self.word(&format!("-Wl,-rpath={folder}"), Context::default())?);
        }
        Ok(linked)
    }

    fn library(&self, word: &str) -> Option<TargetId> {
        let Item::Target(id) = self.makers.get(word)? else { return None };
        matches!(self.project[*id].body, Body::Product(_)).then_some(*id)
    }

    fn link_flag(&mut self, word: &str, dir: &str) -> Result<String> {
        let script = SCRIPTS.iter().find_map(|option| Some((option, word.strip_prefix(option)?)));
        match script.filter(|(_, file)| self.exists(file)) {
            Some((option, file)) => Ok(escape(option)
                + &self.file(file, Context { dir: Some(dir), ..Context::default() })?),
            None => self.word(word, Context::default()),
        }
    }
}
