//! What goes where in an installation, and the actions that make files fit for their place.

use super::link::{RUN_PATH, loaded_name};
use super::{Lowering, pkg_config, usage};
use crate::base::{Digest, Error, Map, Result, Roots, Span, path};
use crate::graph::{Action, ActionId, Verb};
use crate::model::{Binary, Body, Goods, Install, Linkage, Machine, Reach, Target, TargetId};

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Installing {
    /// By default Meson's, or else `/usr/local`.
    pub prefix: Option<String>,
    /// What stands for `lib`.
    pub libdir: Option<String>,
    pub strip: bool,
}

pub struct Placement {
    /// Absolute.
    pub path: String,
    pub content: Content,
    pub mode: Option<u32>,
    /// The action that has to succeed first.
    pub after: Option<ActionId>,
}

#[derive(PartialEq)]
pub enum Content {
    /// A portable path.
    File(String),
    Link(String),
    Text(String),
    Folder,
    /// All below a portable folder, but for these paths inside it.
    Tree {
        folder: String,
        except: Vec<String>,
        follow_links: bool,
    },
}

impl Installing {
    pub fn prefix(&self) -> &str {
        self.prefix.as_deref().unwrap_or("/usr/local")
    }

    /// The absolute folder that a recipe means by `to`.
    pub(super) fn folder(&self, to: &str) -> String {
        let libdir = self.libdir.as_deref().unwrap_or("lib");
        let to = path::below(to, "lib").map_or(to.to_owned(), |inside| path::join(libdir, inside));
        path::resolve(self.prefix(), &to)
    }
}

/// What `installer` lists under `targets`.
fn listed(installer: &Target) -> impl Iterator<Item = TargetId> {
    installer.uses.iter().filter(|used| used.reach != Reach::Order).map(|used| used.target)
}

impl Lowering<'_> {
    pub(super) fn install(&mut self, installing: &Installing) -> Result<Vec<Placement>> {
        let project = self.project;
        let delivery = project.delivery.as_ref();
        let installing = &delivery.map_or(installing.clone(), |delivery| Installing {
            prefix: Some(delivery.prefix.clone()),
            libdir: Some(delivery.libdir.clone()),
            strip: installing.strip || delivery.strip,
        });
        let installers = project.named().filter_map(|(_, target)| match &target.body {
            Body::Install(install) => Some((target, install)),
            _ => None,
        });
        let libraries = installers.clone().flat_map(|(installer, install)| {
            let folder = installing.folder(install.to.as_deref().unwrap_or("lib"));
            listed(installer).map(move |id| (id, folder.clone()))
        });
        let delivered =
            delivery.iter().flat_map(|delivery| &delivery.parcels).filter_map(|parcel| {
                let Goods::Product(id) = parcel.goods else { return None };
                Some((id, path::parent(&parcel.path).to_owned()))
            });
        let libraries = delivered.chain(libraries);
        // Of a library that is installed twice, the first place counts.
        let folders: Map<TargetId, String> = Vec::from_iter(libraries).into_iter().rev().collect();

        let mut placed = indexmap::IndexMap::<String, (Content, &Span)>::new();
        for (installer, install) in installers {
            let mut all = Vec::new();
            for id in listed(installer) {
                all.extend(self.target_files(id, installer, install, installing, &folders)?);
            }
            let folder = installing.folder(install.to.as_deref().unwrap_or_default());
            all.extend(
                install
                    .files
                    .iter()
                    .map(|(file, name)| (path::join(&folder, name), Content::File(file.clone()))),
            );
            if let Some(description) = &install.pkg_config {
                let file = installing.folder(&format!("lib/pkgconfig/{}.pc", description.name));
                let text = pkg_config::render(
                    project,
                    description,
                    &Vec::from_iter(listed(installer)),
                    &folders,
                    installing,
                );
                all.push((file, Content::Text(text.map_err(|error| error.at(&installer.span))?)));
            }
            for (file, content) in all {
                if let Some((_, other)) = placed.get(&file).filter(|(known, _)| *known != content) {
                    let error = installer
                        .span
                        .error(format!("two different files would be installed as `{file}`"));
                    return Err(error.hint(format!("the other comes from {other:?}")));
                }
                placed.insert(file, (content, &installer.span));
            }
        }
        let delivered = delivery.map(|delivery| self.deliver(delivery, installing)).transpose()?;
        let own =
            placed.into_iter().map(|(path, (content, _))| self.placement(path, content, None));
        Ok(delivered.into_iter().flatten().chain(own).collect())
    }

    pub(super) fn placement(&self, path: String, content: Content, mode: Option<u32>) -> Placement {
        let after =
            if let Content::File(file) = &content { self.graph.producer(file) } else { None };
        Placement { path, content, mode, after }
    }

    fn target_files(
        &mut self,
        id: TargetId,
        installer: &Target,
        install: &Install,
        installing: &Installing,
        folders: &Map<TargetId, String>,
    ) -> Result<Vec<(String, Content)>> {
        let target = &self.project[id];
        self.layout = target.layout;
        let refuse = |why: &str, hint: &str| {
            Err(installer.span.error(format!("`{}` {why}", target.name)).hint(hint))
        };
        let folder = |usual: &str| installing.folder(install.to.as_deref().unwrap_or(usual));
        let binary = match &target.body {
            _ if self.layout.machine == Machine::Build => {
                return refuse("is for the build machine only", "remove its `machine`");
            }
            Body::Binary(binary) => binary,
            Body::Interface(_) => return Ok(Vec::new()),
            Body::Product(_) | Body::Step(_) => {
                return refuse(
                    "comes from Meson",
                    "its `meson.build` says whether it is installed",
                );
            }
            Body::External(_) if install.to.is_some() => {
                return refuse("has folders of its own", "list it in a table without `to`");
            }
            Body::External(external) => {
                let place = |name: &String| {
                    (installing.folder(name), Content::File(path::join(&target.folder(), name)))
                };
                return Ok(external.outputs.iter().map(place).collect());
            }
            _ if install.to.is_none() => {
                return refuse("has no usual folder to go to", "add `to`, such as `\"include\"`");
            }
            _ => {
                let outputs = self.graph[self.goals[id.0][0]].outputs.iter();
                let named =
                    outputs.filter_map(|file| Some((path::below(file, &target.folder())?, file)));
                return Ok(named
                    .map(|(name, file)| {
                        (path::join(&folder(""), name), Content::File(file.to_string()))
                    })
                    .collect());
            }
        };
        let in_folder = |folder: &str, file: &str| path::join(folder, path::file_name(file));
        let mut files = Vec::new();
        if matches!(binary.linkage, Linkage::Static | Linkage::Both) {
            let archive = self.layout.binary(Linkage::Static, &target.name);
            let stripped = self.strip(target, &archive, "--strip-debug", installing)?;
            files.push((in_folder(&folder("lib"), &archive), Content::File(stripped)));
        }
        if binary.linkage == Linkage::Static {
            return Ok(files);
        }
        let built = self.layout.binary(binary.linkage, &target.name);
        let home = folder(path::parent(&built));
        let linked = self
            .link_for(id, binary, &built, &home, folders)
            .map_err(|error| error.at(&installer.span))?;
        let content = Content::File(self.strip(target, &linked, "--strip-unneeded", installing)?);
        let mut names = vec![path::file_name(&built).to_owned()];
        match (self.layout.import_library(&target.name), &binary.version) {
            _ if binary.linkage == Linkage::Executable => {}
            (Some(import), _) => {
                files.push((in_folder(&folder("lib"), &import), Content::File(import)))
            }
            (None, Some(version)) => names
                .extend([loaded_name(target, binary), format!("{}.{}", names[0], version.full)]),
            (None, None) => {}
        }
        names.dedup();
        // The file comes before the links to it.
        files.push((path::join(&home, &names[names.len() - 1]), content));
        files.extend(
            names
                .array_windows()
                .rev()
                .map(|[name, next]| (path::join(&home, name), Content::Link(next.clone()))),
        );
        Ok(files)
    }

    /// `built`, or a new link of it if it would not find its libraries from the folder `home`.
    fn link_for(
        &mut self,
        id: TargetId,
        binary: &Binary,
        built: &str,
        home: &str,
        folders: &Map<TargetId, String>,
    ) -> Result<String> {
        let project = self.project;
        let mut needed = indexmap::IndexSet::new();
        // Otherwise the built file has a run path into the build folder.
        let mut are_in_lib = true;
        for used in
            usage::linked(project, id).into_iter().filter(|&used| usage::is_shared(&project[used]))
        {
            are_in_lib &= matches!(project[used].body, Body::Binary(_));
            needed.insert(
                folders
                    .get(&used)
                    .ok_or_else(|| pkg_config::not_installed(&project[id].name, &project[used]))?,
            );
        }
        if self.layout.windows
            || are_in_lib && needed.iter().all(|folder| **folder == path::resolve(home, RUN_PATH))
        {
            return Ok(built.to_owned());
        }
        let run_paths: Vec<String> =
            needed.iter().map(|folder| path::relative(folder, home)).collect();
        if let Some(folder) = run_paths.iter().find(|folder| folder.contains([':', '$'])) {
            return Err(Error::invalid(format!("`{folder}` cannot be a run path"))
                .hint("choose a folder without `:` and `$`"));
        }
        let output = path::join(
            Roots::PRIVATE,
            &format!("relinked/{}/{built}", Digest::of_value(&run_paths).short()),
        );
        if self.graph.producer(&output).is_none() {
            let link = self.link(id, binary, &output, &run_paths)?;
            self.graph.actions[link.0].subject = format!("{built} for installing").into();
        }
        Ok(output)
    }

    pub(super) fn strip(
        &mut self,
        target: &Target,
        file: &str,
        what: &str,
        installing: &Installing,
    ) -> Result<String> {
        let output =
            path::join(Roots::PRIVATE, &format!("stripped/{}", file.trim_start_matches(".tepui/")));
        if installing.strip && self.graph.producer(&output).is_none() {
            // Without `-p`, a Windows program gets the present time.
            let command = self.object_tool(
                &self.tools().strip,
                target,
                &["-D", "-p", what, "-o", &output, file],
            )?;
            self.graph.add(Action {
                subject: path::file_name(file).into(),
                inputs: vec![file.into()],
                after: Vec::from_iter(self.graph.producer(file)),
                ..Action::making(Verb::Strip, &output, &target.span, command)
            })?;
        }
        Ok(if installing.strip { output } else { file.to_owned() })
    }
}
