//! All that is known of an action before it runs, in a form that holds no checkout's path.

use crate::base::{Digest, Roots, path};
use crate::graph::{Action, Command, Style, Words, Work};
use crate::sys::host;
use std::cell::RefCell;
use std::sync::LazyLock;

/// Changes whenever tepui starts to observe more, or a built-in action to write other bytes.
const RULES: &str = "rules 1";

static PROCESSOR: LazyLock<String> =
    LazyLock::new(|| Digest::of(host::processor().as_bytes()).short());

/// Shared arguments, own arguments, variables, and settings. The last two are `name=value`.
#[derive(Clone)]
pub struct Signature(pub(super) [Words; 4]);

impl Signature {
    /// `header` names the precompiled header, where that may change the object.
    pub fn of(action: &Action, header: Option<Digest>, roots: &Roots) -> Self {
        let mut settings = Vec::new();
        settings.extend(header.map(|digest| format!("precompiled header={digest}")));
        // These are all in the command of a compile or a link.
        let is_tool = matches!(action.command(), Some(Command { style: Style::Tool { .. }, .. }));
        if !is_tool || action.is_question() {
            settings.extend(action.inputs.iter().map(|input| format!("input={input}")));
        }
        if !is_tool {
            settings.extend(action.outputs.iter().map(|output| format!("output={output}")));
        }
        match &action.work {
            Work::Command(command) => return Self::of_command(command, settings, roots),
            Work::Nothing | Work::Archive | Work::Copy => {}
            Work::Alias => settings.push("alias".into()),
            Work::Pack(packing) => settings.extend(fields(packing)),
            Work::Embed(embed) => {
                settings.extend(fields(&embed.packing).chain(fields(&embed.array)))
            }
            Work::Config(config) => settings
                .extend(config.values.iter().map(|(name, value)| format!("{name}={value:?}"))),
        }
        settings.push(format!("tepui={}", env!("CARGO_PKG_VERSION")));
        let none = Words::from_iter([]);
        Self([none.clone(), none.clone(), none, under_rules(settings)])
    }

    fn of_command(command: &Command, mut settings: Vec<String>, roots: &Roots) -> Self {
        settings.extend(command.stdout.iter().map(|file| format!("stdout={file}")));
        settings.extend(
            (!command.stdin.is_empty())
                .then(|| format!("stdin={}", Digest::of(command.stdin.as_bytes()))),
        );
        settings.extend(
            Self::is_tuned_to_processor(command).then(|| format!("processor={}", *PROCESSOR)),
        );
        let (shared, variables) = match &command.style {
            Style::Tool { .. } => {
                (tool_words(&command.shared, roots), tool_variables(&command.environment))
            }
            Style::Script { folder, .. } | Style::Test { folder, .. } => {
                settings.push(format!("dir={}", roots.portable(folder)));
                settings.extend(
                    matches!(command.style, Style::Script { network: true, .. })
                        .then(|| "network=true".into()),
                );
                let portable = |word: &String| roots.portable_text(word);
                (
                    command.shared.iter().map(portable).collect(),
                    command
                        .environment
                        .iter()
                        .map(|variable| conceal(&portable(variable)))
                        .collect(),
                )
            }
        };
        Self([shared, command.own.iter().cloned().collect(), variables, under_rules(settings)])
    }

    /// Compilers ask the processor itself for `-march=native`, which no filter sees.
    pub fn is_tuned_to_processor(command: &Command) -> bool {
        command.words().any(|word| word.starts_with("-m") && word.contains("=native"))
    }

    pub fn digest(&self) -> Digest {
        Digest::of_value(&self.0.each_ref().map(Words::digest))
    }
}

/// Most actions have no settings of their own.
fn under_rules(settings: Vec<String>) -> Words {
    static ALONE: LazyLock<Words> = LazyLock::new(|| Words::from_iter([RULES.to_owned()]));
    if settings.is_empty() {
        ALONE.clone()
    } else {
        [RULES.into()].into_iter().chain(settings).collect()
    }
}

/// Each field of a structure, as `name=value`.
fn fields(value: &impl serde::Serialize) -> impl Iterator<Item = String> {
    let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(value) else {
        unreachable!("settings are structures")
    };
    fields.into_iter().map(|(name, value)| format!("{name}={value}"))
}

/// A value may be a secret, and signatures are written to disk.
fn conceal(variable: &str) -> String {
    let (name, value) = variable.split_once('=').unwrap_or_default();
    format!("{name}={}", Digest::of(value.as_bytes()))
}

/// A macro that names a header in the build folder is there for an `#include`, so its value counts
/// without that folder. An object that does keep the path is reused only in the same place.
fn tool_words(words: &Words, roots: &Roots) -> Words {
    let names_header = |word: &str| {
        let value =
            word.strip_suffix(".h\"").and_then(|word| word.strip_prefix("-D")?.split_once("=\""));
        value.is_some_and(|(_, file)| path::is_within(file, roots.build()))
    };
    if !words.iter().any(|word| names_header(word)) {
        return words.clone();
    }
    words
        .iter()
        .map(|word| if names_header(word) { roots.portable_text(word) } else { word.clone() })
        .collect()
}

/// Nearly all compiles have the same variables, so the last answer is kept.
fn tool_variables(environment: &Words) -> Words {
    thread_local!(static LAST: RefCell<Option<(Digest, Words)>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        last.take_if(|(known, _)| *known != environment.digest());
        let concealed = || {
            environment
                .iter()
                .filter(|variable| !variable.starts_with("PATH="))
                .map(|variable| conceal(variable))
                .collect()
        };
        last.get_or_insert_with(|| (environment.digest(), concealed())).1.clone()
    })
}
