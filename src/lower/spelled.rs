//! Actions for targets that their front end has spelled out.

use super::binary::Unit;
use super::{Content, Installing, Lowering, Placement};
use crate::base::{Result, Roots, path};
use crate::graph::{Action, ActionId, Command, Expectation, Style, Verb, Work};
use crate::model::{
    Body, Delivery, Goods, Language, Linkage, Precompile, Product, Protocol, Step, Target, TargetId,
};
use crate::toolchain::Compiler;

impl Lowering<'_> {
    /// The actions that make those of `files` that are generated.
    pub(super) fn makers<'f>(&self, files: impl IntoIterator<Item = &'f String>) -> Vec<ActionId> {
        let mut makers: Vec<_> =
            files.into_iter().filter_map(|file| self.graph.producer(file)).collect();
        makers.sort_unstable();
        makers.dedup();
        makers
    }

    fn reading(&self, files: &[String], action: Action) -> Action {
        let inputs = files.iter().map(|file| file.as_str().into()).collect();
        Action { inputs, after: self.makers(files), ..action }
    }

    pub(super) fn product(&mut self, id: TargetId, product: &Product) -> Result<Vec<ActionId>> {
        let target = &self.project[id];
        self.has_cpp[id.0] = product.linker == Language::Cpp;
        let ready = [self.gather(target, "headers", self.makers(&product.headers))?];
        let mut commands = [None, None];
        for (source, object) in &product.compiles {
            let language = Language::of(source).filter(|_| !Language::is_assembly(source));
            let language = language.unwrap_or(product.assembler);
            let shared = commands[language as usize].get_or_insert_with(|| {
                let flags = [self.compiler(language).path_flags(), product.flags[language].clone()];
                self.compile_command(target, flags.concat(), language, Precompile::Exact, &ready)
            });
            let unit = Unit { sources: &[source], object, undefine: &[], language };
            self.compile(target, &unit, shared, &ready)?;
        }
        let made = match product.linkage {
            Linkage::Static => {
                let lto = product.flags.0.iter().flatten().any(|flag| flag.starts_with("-flto"));
                let action = self.archive_action(target, &product.output, &product.objects, lto)?;
                self.reading(&product.objects, action)
            }
            _ => self.link_action(target, product, &product.output, &product.run_paths[0]),
        };
        let mut goals = vec![self.graph.add(made)?];
        for (link, name) in &product.aliases {
            let action = Action::making(Verb::Alias, link, &target.span, Work::Alias);
            goals.push(
                self.graph.add(self.reading(&[path::join(path::parent(link), name)], action))?,
            );
        }
        Ok(goals)
    }

    fn link_action(
        &self,
        target: &Target,
        product: &Product,
        output: &str,
        run_paths: &[String],
    ) -> Action {
        let [before, after] = &product.link_flags;
        let mut own = [&["-o".into(), output.into()], &before[..], &product.objects].concat();
        let import = product.import_library.as_ref().filter(|_| output == product.output);
        let options = import.map(|file| format!("--out-implib={file}")).into_iter();
        let options = options
            .chain(self.layout.windows.then(|| "--no-insert-timestamp".into()))
            .chain(run_paths.iter().map(|folder| format!("-rpath={folder}")));
        own.extend(options.flat_map(|option| Compiler::linker_option(&option)));
        own.extend(after.iter().cloned());
        let command = Command { own, ..self.compiler(product.linker).command([]) };
        let action = Action::making(Verb::Link, output, &target.span, command);
        let mut action = self.reading(&product.objects, action);
        action.after.extend(self.makers(&product.link_inputs));
        action.outputs.extend(import.map(|file| file.as_str().into()));
        action
    }

    pub(super) fn step(&mut self, target: &Target, step: &Step) -> Result<ActionId> {
        let invocation = &step.invocation;
        let (words, folder) =
            (invocation.command.iter().cloned().collect(), invocation.folder.clone());
        let action = match step.outputs.first() {
            Some(first) => {
                let environment = self.environment.for_scripts(&invocation.environment);
                let command = Command {
                    stdout: step.stdout.clone(),
                    ..Command::new(words, environment, Style::Script { folder, network: false })
                };
                let outputs = step.outputs.iter().map(|file| file.as_str().into()).collect();
                Action { outputs, ..Action::new(Verb::Generate, first, &target.span, command) }
            }
            // What makes no file is run as a test is: every time, and unconfined.
            None => {
                let style =
                    Style::Test { folder, expected: Expectation::passing(Protocol::ExitCode) };
                let environment = self.environment.for_tests(&invocation.environment);
                let command = Command::new(words, environment, style);
                let name = self.unique(format!("run:{}", target.name));
                Action {
                    subject: target.name.as_str().into(),
                    ..Action::new(Verb::Test, &name, &target.span, command)
                }
            }
        };
        let mut action = self.reading(&step.inputs, action);
        action.after.extend(self.makers(&step.after));
        if step.outputs.is_empty() {
            action.after.extend(self.used_goals(target));
        }
        self.graph.add(action)
    }

    pub(super) fn deliver(
        &mut self,
        delivery: &Delivery,
        installing: &Installing,
    ) -> Result<Vec<Placement>> {
        let mut placements = Vec::new();
        for parcel in &delivery.parcels {
            let content = match &parcel.goods {
                Goods::File(file) => Content::File(file.clone()),
                Goods::Product(id) => {
                    Content::File(self.fit_for_installing(&self.project[*id], installing)?)
                }
                Goods::Link(name) => Content::Link(name.clone()),
                Goods::Folder => Content::Folder,
                Goods::Tree { folder, except, follow_links } => Content::Tree {
                    folder: folder.clone(),
                    except: except.clone(),
                    follow_links: *follow_links,
                },
            };
            placements.push(self.placement(parcel.path.clone(), content, parcel.mode));
        }
        Ok(placements)
    }

    fn fit_for_installing(&mut self, target: &Target, installing: &Installing) -> Result<String> {
        let Body::Product(product) = &target.body else { unreachable!("only a product is linked") };
        self.layout = target.layout;
        if product.linkage == Linkage::Static {
            return self.strip(target, &product.output, "--strip-debug", installing);
        }
        let ([in_place, installed], mut file) = (&product.run_paths, product.output.clone());
        if in_place != installed {
            file = path::join(Roots::PRIVATE, &format!("relinked/{file}"));
            let link = self.link_action(target, product, &file, installed);
            let subject = format!("{} for installing", product.output).into();
            self.graph.add(Action { subject, ..link })?;
        }
        self.strip(target, &file, "--strip-unneeded", installing)
    }
}
