//! Actions for generators, embeds and config headers. Each owns one folder under `gen/`.

use super::Lowering;
use crate::base::{Result, Roots, path};
use crate::graph::{Action, ActionId, Command, Style, Verb, Work};
use crate::model::{Config, Embed, Generate, Language, Target};
use std::sync::Arc;

pub fn embedded_object(target: &Target) -> String {
    target.layout.path(&format!("obj/embed/{}.o", target.name))
}

pub fn generated_file(target: &Target, name: &str) -> String {
    path::join(&target.folder(), name)
}

impl Lowering<'_> {
    pub(super) fn in_own_folder(
        &self,
        verb: Verb,
        target: &Target,
        outputs: &[String],
        work: impl Into<Work>,
    ) -> Action {
        let folder = target.folder();
        let action = Action::new(verb, &folder, &target.span, work);
        Action {
            subject: target.label().into(),
            outputs: outputs.iter().map(|name| generated_file(target, name).into()).collect(),
            folder: Some(folder),
            after: self.used_goals(target),
            ..action
        }
    }

    pub(super) fn generate(&mut self, target: &Target, generate: &Generate) -> Result<ActionId> {
        let invocation = &generate.invocation;
        let style = Style::Script { folder: invocation.folder.clone(), network: generate.network };
        let environment = self.environment.for_scripts(&invocation.environment);
        let command = Command {
            stdout: generate.stdout.as_ref().map(|name| generated_file(target, name)),
            timeout: invocation.timeout,
            ..Command::new(invocation.command.iter().cloned().collect(), environment, style)
        };
        let action = self.in_own_folder(Verb::Generate, target, &generate.outputs, command);
        self.graph.add(Action {
            inputs: generate.inputs.iter().map(|input| input.as_str().into()).collect(),
            ..action
        })
    }

    pub(super) fn config(&mut self, target: &Target, config: &Config) -> Result<ActionId> {
        let work = Work::Config(Box::new(config.clone()));
        let action =
            self.in_own_folder(Verb::Configure, target, std::slice::from_ref(&config.header), work);
        self.graph.add(Action {
            inputs: config.template.iter().map(|file| file.as_str().into()).collect(),
            ..action
        })
    }

    pub(super) fn embed(&mut self, target: &Target, embed: &Embed) -> Result<ActionId> {
        let mut embed = embed.clone();
        let mut after = self.used_goals(target);
        // Compressing is an action of its own, so that builds for several machines share it.
        if embed.packing.zstd.is_some() {
            let packed = path::join(Roots::PRIVATE, &format!("packed/{}", target.label()));
            let work = Work::Pack(Box::new(std::mem::take(&mut embed.packing)));
            let action = Action::making(Verb::Compress, &packed, &target.span, work);
            let inputs = vec![std::mem::replace(&mut embed.file, packed).into()];
            let subject = target.label().into();
            after = vec![self.graph.add(Action { subject, inputs, after, ..action })?];
        }
        let model = self.model_object(target)?;
        after.push(model);
        let header = embed.array.header.clone();
        let data = match embed.array.rust {
            true => generated_file(target, &Embed::data_file(&header)),
            false => embedded_object(target),
        };
        let inputs = vec![Arc::from(embed.file.as_str()), self.graph[model].name.clone()];
        let mut action =
            self.in_own_folder(Verb::Embed, target, &[header], Work::Embed(Box::new(embed)));
        action.outputs.push(data.into());
        self.graph.add(Action { inputs, after, ..action })
    }

    /// An empty object from the real compiler. It shows which machine and ABI an embed must claim.
    fn model_object(&mut self, target: &Target) -> Result<ActionId> {
        let machine = self.layout.machine as usize;
        if let Some(id) = self.model_objects[machine] {
            return Ok(id);
        }
        let compiler = self.compiler(Language::C);
        let output = path::join(Roots::PRIVATE, &self.layout.label("empty-object"));
        let flags =
            [&self.tools().profile.settings.flags.compile[Language::C][..], &compiler.flags]
                .concat();
        let mut command = compiler
            .command(flags)
            .with(&["-w", "-g0", "-fno-lto", "-x", "c", "-c", "-", "-o", &output]);
        command.stdin = "\n".into();
        let action = Action::making(Verb::Compile, &output, &target.span, command);
        let id = self.graph.add(Action { subject: "an empty object".into(), ..action })?;
        Ok(*self.model_objects[machine].insert(id))
    }
}
