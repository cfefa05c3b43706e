//! The runs of a test.

use super::Lowering;
use crate::base::{Result, text};
use crate::graph::{Action, ActionId, Command, Expectation, Style, Verb};
use crate::model::{Target, Test};

/// How tests are run, whichever are chosen.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Testing {
    pub repeat: usize,
    /// A program and its arguments, to put before each test's command.
    pub wrapper: Vec<String>,
    /// 0 switches timeouts off.
    pub timeout_factor: f64,
}

impl Default for Testing {
    fn default() -> Self {
        Self { repeat: 1, wrapper: Vec::new(), timeout_factor: 1.0 }
    }
}

impl Lowering<'_> {
    pub(super) fn test(&mut self, target: &Target, test: &Test) -> Result<Vec<ActionId>> {
        let Some(testing) = self.manner.testing else { return Ok(Vec::new()) };
        let (invocation, tools) = (&test.invocation, self.tools());
        // A missing runner is reported if this test is chosen.
        let runner = tools.runner.iter().filter(|_| test.on_target).flatten();
        let mut variables = invocation.environment.clone();
        variables.extend(
            tools
                .runner
                .iter()
                .filter(|words| !words.is_empty())
                .map(|words| ("TEPUI_RUNNER".into(), text::shell(words))),
        );
        let names_it = |pattern: &str| text::matcher(pattern)(&target.name);
        let cases = tools
            .xfail
            .iter()
            .filter_map(|pattern| pattern.split_once("::"))
            .filter(|(test, _)| names_it(test));
        let expected = Expectation {
            protocol: test.protocol,
            should_fail: test.should_fail,
            alone: test.alone,
            xfail: tools.xfail.iter().any(|pattern| names_it(pattern)),
            xfail_cases: cases.map(|(_, case)| case.to_owned()).collect(),
        };
        let command = Command {
            timeout: invocation.timeout.and_then(|timeout| {
                std::time::Duration::try_from_secs_f64(
                    timeout.as_secs_f64() * testing.timeout_factor,
                )
                .ok()
                .filter(|timeout| !timeout.is_zero())
            }),
            ..Command::new(
                testing.wrapper.iter().chain(runner).chain(&invocation.command).cloned().collect(),
                self.environment.for_tests(&variables),
                Style::Test { folder: invocation.folder.clone(), expected },
            )
        };
        let after = self.used_goals(target);
        let run = |round: usize| {
            let name = if testing.repeat == 1 {
                target.name.clone()
            } else {
                format!("{} #{round}", target.name)
            };
            let id = self.unique(format!("test:{name}"));
            let action = Action::new(Verb::Test, &id, &target.span, command.clone());
            self.graph.add(Action { subject: name.into(), after: after.clone(), ..action })
        };
        (1..=testing.repeat).map(run).collect()
    }
}
