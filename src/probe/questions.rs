//! Collects probes, so that they can run together, and remembers their replies.

use super::{Reply, World};
use crate::base::{Digest, Map, Result, Roots, Span};
use crate::graph::{Action, Command, Style, Verb, Words};
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Questions {
    open: IndexMap<Digest, Action>,
    replies: Map<Digest, Reply>,
    /// Sets apart questions whose commands are the same, but whose surroundings are not.
    pub context: Option<Digest>,
    /// The files in the build folder that the next questions may see.
    pub visible: Vec<Arc<str>>,
}

impl Questions {
    /// The reply to `probe`, if an earlier round got it. Otherwise it is noted for the next.
    pub fn ask(&mut self, mut probe: Action) -> Option<Reply> {
        let command = probe.command().expect("a probe is a command");
        let digest = Digest::of_value(&(
            command.shared.digest(),
            &command.own,
            &command.stdin,
            self.context,
        ));
        if let Some(reply) = self.replies.get(&digest) {
            return Some(reply.clone());
        }
        probe.name = [Action::QUESTION, &digest.short()].concat().into();
        probe.inputs.clone_from(&self.visible);
        self.open.entry(digest).or_insert(probe);
        None
    }

    /// Asks all before any is waited for.
    pub fn ask_each(&mut self, probes: impl IntoIterator<Item = Action>) -> Option<Vec<Reply>> {
        Vec::from_iter(probes.into_iter().map(|probe| self.ask(probe))).into_iter().collect()
    }

    pub fn unanswered(&self) -> usize {
        self.open.len()
    }

    /// Takes back all but the first `count` unanswered questions.
    pub fn withdraw(&mut self, count: usize) {
        self.open.truncate(count);
    }

    /// Has every open question answered.
    pub fn settle(&mut self, world: &dyn World) -> Result<()> {
        let (digests, probes): (Vec<_>, _) = self.open.drain(..).unzip();
        self.replies.extend(digests.into_iter().zip(world.ask(probes)?));
        Ok(())
    }
}

/// A question for a program that is no compiler. It runs where there is nothing to pick up.
pub fn script_probe(
    subject: &str,
    span: &Span,
    words: Vec<String>,
    environment: Words,
    world: &dyn World,
) -> Action {
    let style = Style::Script { folder: world.roots().real(Roots::EMPTY), network: false };
    let command = Command::new(words.into_iter().collect(), environment, style);
    Action::new(Verb::Probe, subject, span, command)
}
