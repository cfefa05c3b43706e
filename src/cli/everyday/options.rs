//! The plain-text answer of `tepui options`.

use crate::base::path;
use crate::model::OptionValue;
use crate::sys::host;

/// A paragraph for each, since a project such as Mesa has lists of choices too long for columns.
pub fn describe(options: &[OptionValue]) -> String {
    let here = host::current_folder().unwrap_or_default();
    let paragraph =
        |OptionValue { name, value, description, kind, choices, origin }: &OptionValue| {
            let origin = path::below(origin, &here).unwrap_or(origin);
            let takes = match choices.is_empty() {
                true => kind.to_string(),
                false => format!("{kind}: {}", choices.join(", ")),
            };
            let details = [description, &takes].into_iter().filter(|line| !line.is_empty());
            let lines = details.map(|line| format!("    {line}"));
            let lines = [format!("{name}={value}  ({origin})")].into_iter().chain(lines);
            lines.map(|line| line.replace(char::is_control, " ") + "\n").collect::<String>()
        };
    if options.is_empty() {
        return "This recipe has no options.\n".into();
    }
    options.iter().map(paragraph).collect()
}
