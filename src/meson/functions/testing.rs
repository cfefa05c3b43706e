//! `test`, `benchmark` and `add_test_setup`.

use super::environment::changes;
use crate::base::{Error, Result, path, text};
use crate::meson::emit::{Declared, What, shared_libraries};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Change, Object, Side};
use crate::meson::{Arg, Call, Value};
use crate::model::{Invocation, Protocol, Test};
use indexmap::IndexSet;
use std::rc::Rc;
use std::time::Duration;

const KEYWORDS: [&str; 13] = [
    "args",
    "depends",
    "env",
    "is_parallel",
    "priority",
    "protocol",
    "should_fail",
    "expected_fail",
    "expected_exitcode",
    "suite",
    "timeout",
    "verbose",
    "workdir",
];
const SECONDS: i64 = 30;

impl Interpreter<'_> {
    pub(super) fn test(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(2, usize::MAX))?;
        let items = [call.rest(1), call.list("args")].concat();
        let mut command = self.bare_command(&items, true)?;
        let goals = Self::goals(&call.list("depends"))?;
        // `tepui test` runs what `meson test` does.
        if &*call.name == "benchmark" {
            return Ok(Value::Void);
        }
        if let Some(status) = call.int("expected_exitcode")?.filter(|&status| status != 0) {
            let runner = if std::mem::take(&mut command.on_target) {
                self.finder(Side::Host).runner()?
            } else {
                Vec::new()
            };
            // Any other status fails, but for the one that means "skipped".
            let script = r#""$@"; case $? in "$0") ;; 77) exit 77 ;; *) exit 1 ;; esac"#;
            let check = ["/bin/sh", "-c", script, &status.to_string()].map(String::from);
            command.words.splice(..0, check.into_iter().chain(runner));
        }
        let name = call.string("protocol")?.unwrap_or_else(|| Protocol::NAMES[0].0.into());
        let Some((_, protocol)) = Protocol::NAMES.into_iter().find(|(known, _)| *known == name)
        else {
            return Err(unsupported(&format!("the test protocol `{name}`")));
        };
        let project =
            if self.parents.is_empty() { &self.project.name } else { &self.project.subproject };
        let project = project.replace([' ', ':'], "_");
        let mut suites = call.strings("suite")?;
        suites.extend(suites.is_empty().then(String::new));
        let suites = suites.iter().map(|suite| {
            if suite.is_empty() { project.clone() } else { format!("{project}:{suite}") }
        });
        let seconds = u64::try_from(call.int("timeout")?.unwrap_or(SECONDS))
            .ok()
            .filter(|&seconds| seconds > 0);
        let folder = call.string("workdir")?.unwrap_or_else(|| self.real(""));
        if !path::is_absolute(&folder) {
            return Err(Error::invalid("`workdir` must be an absolute path"));
        }
        let environment = self.test_variables(&[items, call.list("depends")].concat(), call)?;
        let test = Test {
            invocation: Invocation {
                command: command.words,
                folder,
                environment,
                timeout: seconds.map(Duration::from_secs),
            },
            suites: suites.collect(),
            should_fail: call.flag("should_fail")?.or(call.flag("expected_fail")?) == Some(true),
            protocol,
            alone: call.is_off("is_parallel")?,
            on_target: command.on_target,
        };
        let declared = Declared::new(
            &call.at(0)?.str()?.replace(':', "_"),
            &call.span,
            What::Test(test),
            false,
        );
        self.declare(Declared { needs: command.needs, goals, ..declared });
        Ok(Value::Void)
    }

    /// A test finds the shared libraries of the targets among `items`, whatever their run paths.
    fn test_variables(&self, items: &[Arg], call: &Call) -> Result<Vec<(String, String)>> {
        let binaries = items.iter().filter_map(|item| match item.object()? {
            Object::Binary(binary) | Object::Both(binary, _) => Some(binary),
            _ => None,
        });
        let libraries = binaries.flat_map(shared_libraries);
        let folders =
            IndexSet::<String>::from_iter(libraries.map(|file| self.real(path::parent(&file))));
        let change = |method: &str, name: &str, value| Change {
            method: method.into(),
            name: name.into(),
            value,
            separator: ":".into(),
        };
        let mut all = vec![change("set", "MESON_TEST_ITERATION", "1".into())];
        let runner = self.finder(Side::Host).runner().ok().filter(|words| !words.is_empty());
        all.extend(runner.map(|words| change("set", "MESON_EXE_WRAPPER", text::shell(words))));
        all.extend(changes(call.get("env"), "set", ":")?);
        all.extend(
            (!folders.is_empty())
                .then(|| change("prepend", "LD_LIBRARY_PATH", Vec::from_iter(folders).join(":"))),
        );
        Ok(self.variables_after(&all))
    }

    /// Only the default set-up counts, since tepui has no flag to choose another.
    pub(super) fn add_test_setup(&mut self, call: &Call) -> Result<Value> {
        call.only(&[
            "env",
            "exe_wrapper",
            "exclude_suites",
            "gdb",
            "is_default",
            "timeout_multiplier",
        ])?;
        if call.is_on("is_default")? && self.parents.is_empty() {
            let wrapper = call.list("exe_wrapper");
            self.plan.test_setup = Some(Rc::new(Setup {
                wrapper: if wrapper.is_empty() {
                    Vec::new()
                } else {
                    self.command(&wrapper, true)?.words
                },
                environment: self.env(call)?,
                timeout_factor: call
                    .int("timeout_multiplier")?
                    .unwrap_or(1)
                    .try_into()
                    .unwrap_or(0),
                excluded: call.strings("exclude_suites")?,
            }));
        }
        Ok(Value::Void)
    }
}

pub struct Setup {
    wrapper: Vec<String>,
    environment: Vec<(String, String)>,
    timeout_factor: u32,
    excluded: Vec<String>,
}

impl Setup {
    /// `None` for a test that it leaves out.
    pub fn apply(&self, mut test: Test) -> Option<Test> {
        let invocation = &mut test.invocation;
        invocation.command.splice(..0, self.wrapper.iter().cloned());
        invocation.environment.splice(..0, self.environment.iter().cloned());
        invocation.timeout = invocation
            .timeout
            .and_then(|it| it.checked_mul(self.timeout_factor))
            .filter(|it| !it.is_zero());
        (!self.excluded.iter().any(|suite| test.is_in(suite))).then_some(test)
    }
}
