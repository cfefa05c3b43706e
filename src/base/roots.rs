//! Names for files that are the same in every checkout.
//!
//! A *portable* path is relative to the build folder, or absolute for a file of the system.
//! While a build runs, links in the build folder lead to the project and to each source, and
//! compilers reach files only through them. So neither a command nor its output depends on
//! where the checkout is.

use super::Digest;
use super::path::{self, replace_folder};

#[derive(Debug)]
pub struct Roots {
    build: String,
    project: String,
    /// Portable name and real folder, the deepest folder first.
    folders: Vec<(String, String)>,
}

impl Roots {
    /// tepui's own files in a build folder.
    pub const PRIVATE: &str = ".tepui";
    pub const PROJECT: &str = ".tepui/project";
    pub const SOURCES: &str = ".tepui/source";
    /// Sources that are put together from several trees. No link leads here.
    pub const WRAPS: &str = ".tepui/wraps";
    /// Held while a build runs. It also marks a folder as a build folder.
    pub const LOCK: &str = ".tepui/lock";
    /// Temporary files, on the same file system as the outputs.
    pub const SCRATCH: &str = ".tepui/tmp";
    /// Lists what steps are about to create without having declared it, with a zero after each.
    pub const UNDECLARED: &str = ".tepui/undeclared";
    pub const PRECOMPILED: &str = ".tepui/precompiled";
    /// Starts the name of a header while it is being precompiled.
    pub const PREFIX_HEADER: &str = ".tepui-prefix-";
    /// Stays empty, for probes to run in.
    pub const EMPTY: &str = ".tepui/empty";
    /// Stands for the build folder in text. No link has this name.
    const BUILD: &str = ".tepui/build";

    /// All folders are absolute and free of links.
    pub fn new(build: &str, project: &str, sources: &[(String, String)]) -> Self {
        let sources =
            sources.iter().map(|(name, real)| (path::join(Self::SOURCES, name), real.clone()));
        let project = (Self::PROJECT.into(), project.into());
        Self::with_links(build, [project].into_iter().chain(sources).collect())
    }

    /// The reverse of [`Self::links`].
    pub fn with_links(build: &str, links: Vec<(String, String)>) -> Self {
        let project = links.iter().find(|(link, _)| link == Self::PROJECT);
        let project = project.map_or(build, |(_, real)| real).to_owned();
        let mut folders = vec![(Self::BUILD.into(), build.into())];
        folders.extend(links);
        folders.sort_by_key(|(_, real): &(String, String)| usize::MAX - real.len());
        Self { build: build.into(), project, folders }
    }

    pub fn build(&self) -> &str {
        &self.build
    }

    /// Each link of the build folder, and where it leads.
    pub fn links(&self) -> impl Iterator<Item = &(String, String)> {
        self.folders.iter().filter(|(name, _)| name != Self::BUILD)
    }

    /// Changes when any root moves.
    pub fn location(&self) -> Digest {
        Digest::of_value(&self.folders)
    }

    pub fn real(&self, portable: &str) -> String {
        let linked =
            |(link, real): &(String, String)| Some(path::join(real, path::below(portable, link)?));
        self.links().find_map(linked).unwrap_or_else(|| path::join(&self.build, portable))
    }

    pub fn portable(&self, real: &str) -> String {
        let inside = |(name, folder): &(String, String)| {
            let rest = path::below(real, folder)?;
            Some(if name == Self::BUILD { rest.to_owned() } else { path::join(name, rest) })
        };
        self.folders.iter().find_map(inside).unwrap_or_else(|| real.to_owned())
    }

    /// Like [`Self::portable`], for a file that moves with the project even if it lies outside.
    pub fn beside_project(&self, real: &str) -> String {
        match self.portable(real) {
            outside if path::is_absolute(&outside) => {
                path::join(Self::PROJECT, &path::relative(real, &self.project))
            }
            inside => inside,
        }
    }

    /// The way to `real` from the project or source that holds `folder`, if the two have more in
    /// common than the top of the file system.
    pub fn climb(&self, folder: &str, real: &str) -> Option<String> {
        let (link, root) = self.links().find(|(_, root)| path::is_within(folder, root))?;
        let top = |path: &str| path.split('/').nth(1).map(str::to_owned);
        (top(root) == top(real)).then(|| path::join(link, &path::relative(real, root)))
    }

    /// Whether `portable` lies in the build folder itself, and not behind one of its links.
    pub fn is_built(portable: &str) -> bool {
        !path::is_absolute(portable)
            && !path::is_within(portable, Self::PROJECT)
            && !path::is_within(portable, Self::SOURCES)
            && !path::is_within(portable, Self::WRAPS)
    }

    /// As users know a file: a source is named from its project or source.
    pub fn shown(portable: &str) -> &str {
        let inside = |link| path::below(portable, link);
        inside(Self::PROJECT).or_else(|| inside(Self::SOURCES)).unwrap_or(portable)
    }

    /// Whether `real` is a root or a folder above one.
    pub fn leads_to_root(&self, real: &str) -> bool {
        self.folders.iter().any(|(_, folder)| path::is_within(folder, real))
    }

    /// Where the roots really are.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|(_, real)| real.as_str())
    }

    /// `text` with a portable name for each root that it spells out.
    pub fn portable_text(&self, text: &str) -> String {
        self.folders
            .iter()
            .fold(text.to_owned(), |text, (name, real)| replace_folder(text, real, name))
    }

    /// Like [`Self::portable_text`], but with paths that hold in the build folder.
    pub fn linked_text(&self, text: &str) -> String {
        replace_folder(self.portable_text(text), Self::BUILD, ".")
    }

    /// `text` with real paths, for a reader who is not in the build folder.
    pub fn real_text(&self, text: &str) -> String {
        let text = replace_folder(text.to_owned(), "./.tepui/", ".tepui/");
        let text = replace_folder(text, "gen/", &path::join(&self.build, "gen/"));
        self.folders.iter().fold(text, |text, (name, real)| replace_folder(text, name, real))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots() -> Roots {
        Roots::new("/p/build", "/p", &[("lib".into(), "/p/vendor".into())])
    }

    #[test]
    fn the_deepest_root_names_a_file() {
        for (real, portable) in [
            ("/p/a.c", ".tepui/project/a.c"),
            ("/p/build/gen/x.h", "gen/x.h"),
            ("/p/vendor/b.c", ".tepui/source/lib/b.c"),
            ("/p2/a.c", "/p2/a.c"),
        ] {
            assert_eq!(roots().portable(real), portable);
            assert_eq!(roots().real(portable), real);
        }
    }

    #[test]
    fn text_changes_only_at_whole_paths() {
        let text = "-I/p/inc --out=/p/build/gen /p2/x /usr/p/y";
        let portable = roots().portable_text(text);
        assert_eq!(portable, "-I.tepui/project/inc --out=.tepui/build/gen /p2/x /usr/p/y");
        assert_eq!(roots().real_text(&portable), text);
    }
}
