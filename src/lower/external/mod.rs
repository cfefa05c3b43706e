//! The one action of an external project: a shell script that drives its own build system.
//!
//! It is observed and confined like a generator. The script is `start.sh`, then a function `build`
//! that holds the system's own part and `finish.sh`, then a call of that. Whatever holds a real path
//! reaches it as an argument or a variable, since keys make those portable.

use super::{Lowering, usage};
use crate::base::{Result, text};
use crate::graph::{Action, ActionId, Command, Style, Verb};
use crate::model::{Body, External, System, TargetId};

const SHELL: [&str; 3] = ["/bin/sh", "-eus", "--"];

fn script(external: &External) -> String {
    let own = match external.system {
        System::Maven => include_str!("maven.sh"),
        System::CMake => include_str!("cmake.sh"),
        System::Autotools => include_str!("autotools.sh"),
        System::Make => include_str!("make.sh"),
        System::Cargo => include_str!("cargo.sh"),
    };
    let tools = if external.system == System::Maven { "" } else { include_str!("tools.sh") };
    let copy = external.copied.iter().map(|files| format!("copy {}\n", text::shell(files)));
    let copy: String = copy.collect();
    let (start, finish) = (include_str!("start.sh"), include_str!("finish.sh"));
    let (makefiles, call) = match external.system {
        System::Autotools | System::Make => (include_str!("makefiles.sh"), "by_plain_paths build"),
        _ => ("", "build"),
    };
    let build = format!("build() {{\n{copy}{tools}{own}{finish}}}\n");
    // The shell reads a group whole before it runs it, so no child can eat the script.
    format!("{{\n{start}{makefiles}{build}{call} \"$@\"\n}} </dev/null\n")
}

impl Lowering<'_> {
    pub(super) fn external(&mut self, id: TargetId, external: &External) -> Result<ActionId> {
        let (project, invocation) = (self.project, &external.invocation);
        let is_maven = |external: &External| external.system == System::Maven;
        let earlier = usage::linked(project, id).into_iter().filter_map(|used| {
            let Body::External(other) = &project[used].body else { return None };
            (is_maven(other) == is_maven(external)).then_some(other.prefix.as_str())
        });
        let mut variables = invocation.environment.clone();
        variables.push(("TEPUI_PREFIX".into(), external.prefix.clone()));
        variables.push(("TEPUI_EARLIER".into(), Vec::from_iter(earlier).join("\n")));
        let taken = external.taken.iter().map(|(file, name)| text::shell(["take", file, name]));
        variables.push(("TEPUI_TAKE".into(), Vec::from_iter(taken).join("\n")));
        // Only a word of the command makes a key cover the processor.
        let mut given = invocation.command.iter().chain(variables.iter().map(|(_, value)| value));
        let tuning = if given.any(|text| text.contains("=native")) { "-march=native" } else { "-" };
        let words = SHELL.into_iter().chain([tuning]).map(String::from);
        let words = words.chain(invocation.command.iter().cloned());
        let style = Style::Script { folder: invocation.folder.clone(), network: external.network };
        let command = Command {
            stdin: script(external),
            timeout: invocation.timeout,
            ..Command::new(words.collect(), self.environment.for_scripts(&variables), style)
        };
        let action = self.in_own_folder(Verb::Generate, &project[id], &external.outputs, command);
        // The script has them too, but only as inputs can `why` name them.
        let inputs = external.inputs.iter().map(|file| file.as_str().into()).collect();
        self.graph.add(Action { inputs, ..action })
    }
}
