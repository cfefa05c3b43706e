//! The `batch` keys of a library or an executable.

use super::fields::{Fields, Word};
use super::{Step, World, glob};
use crate::base::{Result, Set, text};
use crate::model::{Batch, Language};
use crate::probe::Place;

pub fn batch(fields: &Fields, sources: &[String], place: &Place, world: &dyn World) -> Step<Batch> {
    if !fields.has("batch") {
        return Ok(Batch::default());
    }
    let size = match fields.integer("batch.size")? {
        Some(size @ 1..) => size as usize,
        None if fields.has("batch.groups") => 0,
        _ => {
            let error =
                fields.span("batch.size").error("a batch needs a size of at least 1, or groups");
            return Err(error.hint("write `batch.size = 16`").into());
        }
    };
    let mut unclaimed: Set<&String> = sources.iter().collect();
    // A file may be a source only under some options, but it has to exist.
    let mut claim = |word: &Word| -> Result<Vec<String>> {
        let mut files = glob::expand_existing(word, place, world)?;
        files.retain(|file| unclaimed.remove(file));
        Ok(files)
    };
    let alone =
        fields.words("batch.alone")?.iter().map(&mut claim).collect::<Result<Vec<_>>>()?.concat();

    let lists = fields
        .all("batch.groups")
        .flat_map(|(node, locals)| node.items().iter().map(move |list| (list, locals)));
    let lists =
        lists.map(|(list, locals)| fields.words_of(list, locals)).collect::<Step<Vec<_>>>()?;
    // A file that is named outright keeps its place, whatever pattern matches it too.
    let mut groups: Vec<Vec<Vec<String>>> =
        lists.iter().map(|words| vec![Vec::new(); words.len()]).collect();
    for patterns in [false, true] {
        let places = lists.iter().flatten().zip(groups.iter_mut().flatten());
        for (word, files) in places.filter(|(word, _)| glob::is_pattern(&word.text) == patterns) {
            *files = claim(word)?;
        }
    }
    let groups: Vec<Vec<String>> = groups.iter().map(|group| group.concat()).collect();
    for (group, words) in groups.iter().zip(&lists) {
        let has = |language| {
            group
                .iter()
                .any(|file| Language::of(file) == Some(language) && !Language::is_assembly(file))
        };
        if Language::ALL.into_iter().all(has) {
            let error = words[0].span.error("this group has both C and C++ files");
            return Err(error.hint("give each language groups of its own").into());
        }
    }

    let undefine = fields.words("batch.undefine")?;
    if let Some(word) = undefine.iter().find(|word| !text::is_c_identifier(&word.text)) {
        let error = word.span.error(format!("`{}` is no macro's name", word.text.escape_debug()));
        return Err(error.hint("use letters, digits and `_`").into());
    }
    let undefine = undefine.into_iter().map(|word| word.text).collect();
    let when = fields.all("batch.when").last();
    let when = when.map(|(node, _)| node.span.file.text[node.span.range.clone()].to_owned());
    let written = (fields.list("batch.alone")?, when);
    Ok(Batch { enabled: fields.condition("batch.when")?, size, groups, alone, written, undefine })
}
