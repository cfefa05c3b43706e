//! The table of a library or an executable: what it compiles, and how.

use super::flags::{self, Flag};
use super::paths::Context;
use super::table::{Table, escape};
use super::{Importer, Item};
use crate::base::{Error, Result, Roots};
use crate::model::{Body, Language, Linkage, Machine, Product, TargetId};
use crate::recipe::Kind;
use indexmap::IndexSet;

pub struct Compiled {
    table: Table,
    dir: String,
    is_library: bool,
    /// Whether it is for the build machine, whose profile is always `release`.
    pub is_tool: bool,
    /// The libraries of headers that hold some of its flags, in their order.
    pub shared: Vec<String>,
    uses: Vec<String>,
    /// `include` and `system_include`, as portable paths and expressions.
    pub folders: [Vec<String>; 2],
    /// For each language that it has sources in.
    pub flags: [Option<Vec<Flag>>; 2],
    link: Vec<String>,
}

impl<'a> Importer<'a> {
    pub(super) fn product(&self, id: TargetId) -> &'a Product {
        match &self.project[id].body {
            Body::Product(product) => product,
            _ => unreachable!("only a product has objects"),
        }
    }

    /// The generated headers that a target lists, and the packages that it uses.
    pub(super) fn listed(&self, id: TargetId) -> (&'a [String], &'a [usize]) {
        let (headers, packages) = &self.project.frozen.listed[&self.product(id).output];
        // A `[package]` is the target's.
        (headers, if self.project[id].layout.machine == Machine::Target { packages } else { &[] })
    }

    pub(super) fn binary(
        &mut self,
        id: TargetId,
        item: &Item,
        mut table: Table,
    ) -> Result<Compiled> {
        // A table compiles with one set of flags, which are another target's if it has no sources.
        let (owner, sources) = match item {
            Item::Part(_, sources) => (id, sources.clone()),
            _ => self.parts(id)?.into_iter().next().unwrap_or((id, Vec::new())),
        };
        let is_whole = matches!(item, Item::Target(_));
        let linkage = if is_whole { self.product(id).linkage } else { Linkage::Static };
        let dir = self.folder_of(&self.project[owner]);
        let is_tool = self.project[id].layout.machine == Machine::Build;
        table.set_some("kind", (linkage == Linkage::Shared).then_some("shared"));
        table.set_some("machine", is_tool.then_some("build"));
        let mut linked =
            if is_whole { self.link(id, &dir, &mut table)? } else { Default::default() };
        self.set_dir(&mut table, &dir)?;

        let (mut flags, [search, system]) = self.compile_flags(owner, &sources)?;
        let is_forced = |flag: &&Flag| matches!(&*flag[0], "-include" | "-imacros");
        let forced = flags.iter().flatten().flatten().filter(is_forced);
        let forced = Vec::from_iter(forced.filter_map(|flag| flag.get(1)).map(String::as_str));
        let (headers, packages) = self.listed(owner);
        // A generated folder is searched like any other, even if Meson calls it the system's.
        let (built, system): (Vec<_>, _) = system.into_iter().partition(|it| Roots::is_built(it));
        let search = [search, built].concat();
        let wanted = self.generators(&[&sources, headers].concat(), &forced, &search);
        let generated = self.generated(&wanted, &sources, &search);

        let mut written = Vec::new();
        for file in sources.iter().filter(|file| !Roots::is_built(file)) {
            written.push(self.path(file, Some(&dir))?);
        }
        if let Some(file) = sources.iter().find(|file| Roots::is_built(file) && !self.exists(file))
        {
            return Err(Error::invalid(format!("no target makes its source `{file}`")));
        }
        table.list("sources", written.iter().chain(&generated.sources));
        for list in flags.iter_mut().flatten() {
            list.retain(|flag| linkage == Linkage::Executable || flag[0] != "-fPIC");
            if is_tool {
                list.splice(..0, ["-O0", "-UNDEBUG"].map(|flag| vec![flag.to_owned()]));
            }
            for word in list.iter_mut().flatten() {
                // A macro that happens to spell the name of an output does not mean the file.
                let files = word.starts_with("-D").then_some(&[][..]);
                *word = self.word(word, Context { files, ..Context::default() })?;
            }
        }
        let mut uses = IndexSet::<String>::from_iter(generated.uses);
        uses.extend(linked.uses.drain(..));
        uses.extend(packages.iter().map(|&place| self.need(&Item::Package(place)).1));
        Ok(Compiled {
            is_library: linkage != Linkage::Executable,
            shared: Vec::new(),
            uses: uses.into_iter().collect(),
            folders: [generated.include, system],
            link: linked.flags,
            table,
            dir,
            is_tool,
            flags,
        })
    }

    /// Its flags without those of its packages, and apart from them its header folders.
    fn compile_flags(&self, id: TargetId, sources: &[String]) -> Result<Sorted> {
        let product = self.product(id);
        if product.assembler != Language::C && sources.iter().any(|it| Language::is_assembly(it)) {
            return Err(Error::invalid("its assembly goes through the C++ compiler"));
        }
        let packages = self.listed(id).1.iter().map(|&place| &self.project.frozen.packages[place]);
        let brought = Vec::from_iter(packages.flat_map(|package| flags::group(&package.compile)));
        let mut flags = Language::ALL.map(|language| {
            let mut flags = flags::group(&product.flags[language]);
            flags.retain(|flag| !brought.contains(flag));
            sources.iter().any(|file| Language::of(file) == Some(language)).then_some(flags)
        });
        let folders = Vec::from_iter(flags.iter_mut().flatten().map(flags::take_folders));
        if folders.iter().any(|other| *other != folders[0]) {
            return Err(Error::invalid("its C and its C++ search different folders for headers"));
        }
        Ok((flags, folders.into_iter().next().unwrap_or_default()))
    }

    pub(super) fn folders(&mut self, all: &[String], dir: Option<&str>) -> Result<Vec<String>> {
        let write = |folder: &String| match folder.starts_with("${") {
            true => Ok(folder.clone()),
            false => self.path(folder, dir),
        };
        all.iter().map(write).collect()
    }

    pub(super) fn complete(&mut self, compiled: Compiled) -> Result<Table> {
        let Compiled { mut table, dir, is_library, shared, uses, folders, flags, link, .. } =
            compiled;
        // Each target has its whole command line, so nothing may travel on to its users.
        table.list(if is_library { "private.uses" } else { "uses" }, [shared, uses].concat());
        for (key, folders) in ["include", "system_include"].iter().zip(&folders) {
            table.list(key, self.folders(folders, Some(&dir))?);
        }
        flags::write(&mut table, "", flags);
        table.list("flags.link", link);
        Ok(table)
    }

    pub(super) fn package(&self, place: usize, mut table: Table) -> Table {
        let name = &self.project.frozen.packages[place].name;
        let is_renamed = self.needed[&Item::Package(place)] != (Kind::Package, name.clone());
        table.set_some("name", is_renamed.then(|| escape(name)));
        table
    }
}

type Sorted = ([Option<Vec<Flag>>; 2], [Vec<String>; 2]);
