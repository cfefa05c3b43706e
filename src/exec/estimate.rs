//! What an action will cost, for the order of work and the time that is left.

use super::Executor;
use super::scheduler::Cost;
use crate::base::Roots;
use crate::graph::{Action, Verb};
use crate::model::Language;

/// From the last run, or else from the kind of action and the size of its source.
pub fn estimate(executor: &Executor, action: &Action) -> Cost {
    if let Some(record) = executor.state.get(&action.name) {
        return Cost {
            millis: record.outcome.millis + 1,
            memory: Some(record.outcome.peak_memory / 4 * 5),
        };
    }
    let sources = action.inputs.iter().filter(|_| action.verb == Verb::Compile);
    let size: u64 = sources.map(|input| executor.disk.size(input)).sum();
    let first = action.inputs.first().map_or("", |input| input);
    let is_cpp = Language::of(first) == Some(Language::Cpp);
    // A batch of C++ needs far more than the compiles before it suggest.
    let is_large = action.verb == Verb::Compile && is_cpp && action.inputs.len() > 1;
    let memory = is_large.then(|| ((300 << 20) + size * 2000).min(3 << 30));
    let millis = match (action.verb, size) {
        (Verb::Gather, _) => 0,
        // Generated sources tend to be the largest, and nobody knows yet.
        (Verb::Compile, 0) if !first.is_empty() && Roots::is_built(first) => 5000,
        (Verb::Compile, _) if is_cpp => 1000 + size / 50,
        (Verb::Compile, _) => 100 + size / 100,
        (Verb::Generate | Verb::Precompile | Verb::Test, _) => 500,
        (Verb::Link, _) => 200,
        _ => 20,
    };
    Cost { millis, memory }
}
