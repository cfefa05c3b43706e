//! Evaluates Meson's language: values, operators, statements and the methods of plain values.
//!
//! All that concerns building is left to a [`Host`]. Unlike Meson's, integers have 64 bits, and
//! values and loops have limits.

mod call;
mod expressions;
mod functions;
mod host;
mod methods;
mod operators;
mod sequence;
mod size;
mod statements;
mod strings;
#[cfg(test)]
mod tests;
mod value;
mod version;

pub use call::{Arg, Call};
pub use host::{Host, Object, Variables};
pub use statements::{first_call, run};
pub use strings::join_paths;
pub use value::Value;
pub use version::version_matches;
