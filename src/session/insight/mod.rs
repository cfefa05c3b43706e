//! What the commands that look into a project ask of a session. None of this builds anything.

mod diagram;
mod report;
mod survey;
mod watched;

pub use super::journal::Step;
pub use super::request::KEYS as SETTINGS_KEYS;
pub use diagram::Diagram;
pub use report::{Report, Slot};
pub use watched::Watched;

use crate::facts::{Answer, Ask, Disk, Group};

/// The portable paths of the files whose content is among a group's facts.
fn files_read<'a>(group: &'a Group, disk: &'a Disk) -> impl Iterator<Item = String> + 'a {
    let files = group.facts().filter(|(_, answer)| matches!(answer, Answer::File { .. }));
    let queries = files.map(|(id, _)| disk.query(id));
    queries.filter(|query| query.ask == Ask::Content).map(|query| query.subject)
}
