//! An option as it came out, for showing to users.

use crate::base::Span;

#[derive(Clone, Debug, serde::Serialize)]
pub struct OptionValue {
    pub name: String,
    /// As `-D` would spell it.
    pub value: String,
    pub description: String,
    /// As a recipe spells it, such as `bool` or `array`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// Empty if any value of its type will do.
    pub choices: Vec<String>,
    /// `default`, `command line`, `profile`, `toolchain`, or the file and line that set it.
    pub origin: String,
}

impl OptionValue {
    pub(crate) const DEFAULT: &str = "default";

    /// The origin of a value that was given, in a file or else as a flag.
    pub(crate) fn given_at(span: Option<&Span>) -> String {
        span.map_or("command line".into(), |span| format!("{span:?}"))
    }
}
