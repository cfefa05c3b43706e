//! Sorts a compiler's arguments into a table's keys, and takes out what all targets share.

use super::Importer;
use super::binary::Compiled;
use super::table::Table;
use crate::base::{Result, path, text};
use crate::model::Language;
use crate::recipe::Kind;
use indexmap::{IndexMap, IndexSet};

/// An option, with its value if that is the next word.
pub type Flag = Vec<String>;

const FOLDER_OPTIONS: [&str; 2] = ["-I", "-isystem"];
const WITH_VALUE: [&str; 13] = [
    "-include",
    "-imacros",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-x",
    "--param",
    "-target",
    "-mllvm",
    "-Xclang",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xlinker",
];

pub fn group(words: &[String]) -> Vec<Flag> {
    let (mut words, mut flags) = (words.iter().cloned(), Vec::new());
    while let Some(word) = words.next() {
        flags.push(match word.as_str() {
            "-I" | "-isystem" | "-D" | "-U" => vec![word + &words.next().unwrap_or_default()],
            option if WITH_VALUE.contains(&option) => {
                [word].into_iter().chain(words.next()).collect()
            }
            _ => vec![word],
        });
    }
    flags
}

/// Removes the header folders, and gives the ordinary ones and those of the system.
pub fn take_folders(flags: &mut Vec<Flag>) -> [Vec<String>; 2] {
    FOLDER_OPTIONS.map(|option| {
        let taken = flags.extract_if(.., |flag| flag[0].starts_with(option));
        taken.map(|flag| path::tidy(&flag[0][option.len()..])).collect()
    })
}

/// Flags with the same subject may override each other, so they have to stay in order.
fn subject(flag: &Flag) -> String {
    let name = flag[0].split(['=', '(']).next().unwrap_or_default();
    match name.split_at_checked(2) {
        Some(("-D" | "-U", name)) => format!("-D{name}"),
        Some((option @ ("-O" | "-g"), _)) => option.to_owned(),
        _ => name.replacen("no-", "", 1).to_lowercase().replace("-fpie", "-fpic"),
    }
}

/// Removes the flags that every list has, and can have before all its others.
fn take_shared(lists: &mut [&mut Vec<Flag>], is_wanted: impl Fn(&Flag) -> bool) -> Vec<Flag> {
    let mut shared = lists.first().map(|list| list.to_vec()).unwrap_or_default();
    shared.retain(|flag| {
        let about = subject(flag);
        let place = |list: &&mut Vec<Flag>| {
            list.iter().position(|it| subject(it) == about).filter(|&at| list[at] == *flag)
        };
        let places: Option<Vec<_>> = lists.iter().map(place).collect();
        let Some(places) = places.filter(|_| is_wanted(flag)) else { return false };
        lists.iter_mut().zip(places).for_each(|(list, at)| _ = list.remove(at));
        true
    });
    shared
}

/// Sets `defines` and `flags` for the languages that are compiled.
pub fn write(table: &mut Table, prefix: &str, mut flags: [Option<Vec<Flag>>; 2]) {
    let is_macro = |flag: &Flag| {
        let name = subject(flag);
        flag[0].starts_with("-D") && !flag[0].contains('\n') && text::is_c_identifier(&name[2..])
    };
    // `defines` come first, so a macro that is also undefined stays where it is.
    let all = flags.iter().flatten().flatten();
    let undefined = Vec::from_iter(all.filter(|flag| flag[0].starts_with("-U")).map(subject));
    let defines = take_shared(&mut Vec::from_iter(flags.iter_mut().flatten()), |flag| {
        is_macro(flag) && !undefined.contains(&subject(flag))
    });
    table.list(&format!("{prefix}defines"), defines.iter().map(|flag| &flag[0][2..]));
    for (language, flags) in Language::ALL.iter().zip(flags) {
        table
            .list(&format!("{prefix}flags.{}", language.key()), flags.unwrap_or_default().concat());
    }
}

/// Makes the default profile the project's build type, so that other profiles can replace it.
pub fn profile(all: &mut [&mut Compiled]) -> Table {
    let for_target = all.iter_mut().filter(|it| !it.is_tool);
    let mut lists = Vec::from_iter(for_target.flat_map(|it| it.flags.iter_mut().flatten()));
    let mut take = |flag: &str| !take_shared(&mut lists, |it| it[0] == flag).is_empty();
    let level =
        ["0", "1", "2", "3", "s", "g"].into_iter().find(|level| take(&format!("-O{level}")));
    let mut table = Table::new(Kind::Profile, "debug");
    table.set("optimization", level.unwrap_or("0"));
    table.set("debug", take("-g"));
    table.set("ndebug", take("-DNDEBUG"));
    table
}

/// The places of the targets that save the most by stating their flags once.
fn best_group(all: &[&mut Compiled]) -> Option<Vec<usize>> {
    /// Fewer read better where they are.
    const WORTH_A_TABLE: usize = 6;
    let mut users = IndexMap::<_, Vec<usize>>::new();
    for (place, target) in all.iter().enumerate() {
        for flag in IndexSet::<&Flag>::from_iter(target.flags.iter().flatten().flatten()) {
            users.entry(flag).or_default().push(place);
        }
    }
    let mut counts = IndexMap::<_, usize>::new();
    users.into_values().for_each(|group| *counts.entry(group).or_default() += 1);
    let worthy = counts.into_iter().filter(|(group, n)| group.len() > 1 && *n >= WORTH_A_TABLE);
    worthy.max_by_key(|(group, count)| (group.len() - 1) * count).map(|(group, _)| group)
}

impl Importer<'_> {
    /// Libraries of headers: one with what all targets share, and more with the flags of some.
    pub(super) fn common(&mut self, all: &mut [&mut Compiled]) -> Result<Vec<Table>> {
        let mut all = Vec::from_iter(all.iter_mut().map(|it| &mut **it).filter(|it| !it.is_tool));
        if all.len() < 2 {
            return Ok(Vec::new());
        }
        // The folders of what is used come last, so only the end of an include path can move.
        let mut include = Vec::new();
        while let Some(last) = all[0].folders[0].last().cloned()
            && all.iter().all(|it| it.folders[0].last() == Some(&last))
        {
            all.iter_mut().for_each(|it| _ = it.folders[0].pop());
            include.insert(0, last);
        }
        let mut tables =
            Vec::from_iter(self.share(all.iter_mut().map(|it| &mut **it), "common", &include)?);
        while let Some(group) = best_group(&all) {
            let members = all.iter_mut().enumerate().filter(|(place, _)| group.contains(place));
            let name = format!("flags_{}", tables.len());
            let Some(table) = self.share(members.map(|(_, it)| &mut **it), &name, &[])? else {
                break;
            };
            tables.push(table);
        }
        Ok(tables)
    }

    fn share<'c>(
        &mut self,
        members: impl Iterator<Item = &'c mut Compiled>,
        wish: &str,
        include: &[String],
    ) -> Result<Option<Table>> {
        let mut members = Vec::from_iter(members);
        let flags = [0, 1].map(|language| {
            let lists = members.iter_mut().flat_map(|it| &mut it.flags[language]);
            let mut lists = Vec::from_iter(lists);
            (!lists.is_empty()).then(|| take_shared(&mut lists, |_| true))
        });
        if include.is_empty() && flags.iter().flatten().all(Vec::is_empty) {
            return Ok(None);
        }
        let name = self.free_name(Kind::Library, wish);
        members.iter_mut().for_each(|it| it.shared.push(name.clone()));
        let mut table = Table::new(Kind::Library, &name);
        table.set("kind", "headers");
        table.list("public.include", self.folders(include, None)?);
        write(&mut table, "public.", flags);
        Ok(Some(table))
    }
}
