//! Connects the evaluated tables: names become ids, and cycles become errors.

use super::fields::{Fields, Word};
use super::{Halt, Resolver, glob};
use crate::base::{Error, Map, Result, Span};
use crate::model::{Body, Language, Project, Reach, Settings, Target, TargetId, Use};
use crate::recipe::Kind;
use std::collections::BTreeMap;

/// The kinds that `uses` can name without saying which.
const USABLE: [Kind; 6] =
    [Kind::Library, Kind::Generate, Kind::Embed, Kind::Config, Kind::Package, Kind::Probe];
const BUILDABLE: [Kind; 5] =
    [Kind::Library, Kind::Executable, Kind::Generate, Kind::Embed, Kind::Config];

/// A target whose dependencies are still names.
pub struct Draft {
    pub kind: Kind,
    pub name: String,
    pub span: Span,
    pub body: Body,
    pub public: Settings,
    pub links: Vec<Link>,
    pub order: (usize, usize),
}

pub enum Link {
    Named(Word, Reach),
    /// An item of `inputs` that is no file, with the error in case it is no target either.
    Input(Word, Error),
    /// An expression read this target's path.
    Mentioned(Kind, String),
}

impl Draft {
    pub fn new(fields: &Fields, body: Body, public: Settings, links: Vec<Link>) -> Self {
        let (kind, span) = (fields.table.kind, fields.table.span.clone());
        Self { kind, name: fields.name.to_owned(), span, body, public, links, order: (0, 0) }
    }
}

/// Every declared name. One that is switched off or was not found has no id.
struct Names(BTreeMap<String, Vec<(Kind, Option<TargetId>)>>);

impl Names {
    fn find(&self, word: &Word, kinds: &[Kind]) -> Result<Vec<(Kind, Option<TargetId>)>> {
        let of = |name: &str, kinds: &[Kind]| -> Vec<_> {
            self.0
                .get(name)
                .into_iter()
                .flatten()
                .copied()
                .filter(|(kind, _)| kinds.contains(kind))
                .collect()
        };
        let qualified =
            word.text.split_once('.').and_then(|(kind, name)| Some((Kind::named(kind)?, name)));
        let (name, kinds) = match &qualified {
            Some((kind, name)) if !self.0.contains_key(&word.text) => {
                (*name, std::slice::from_ref(kind))
            }
            _ => (word.text.as_str(), kinds),
        };
        if glob::is_pattern(name) && !self.0.contains_key(name) {
            let matcher = glob::matcher(name, &word.span, false)?;
            let start = &name[..name.find(['*', '?', '[', '{', '\\']).unwrap_or(0)];
            let near =
                self.0.range(start.to_owned()..).take_while(|(name, _)| name.starts_with(start));
            let mut found: Vec<_> = near
                .filter(|(name, _)| matcher.is_match(name))
                .flat_map(|(name, _)| of(name, kinds))
                .collect();
            found.sort_by_key(|(_, id)| *id);
            return Ok(found);
        }
        match of(name, kinds) {
            found if found.is_empty() => {
                let known = self
                    .0
                    .iter()
                    .filter(|(_, all)| all.iter().any(|(kind, _)| kinds.contains(kind)));
                let error = word.span.error(format!("unknown target `{}`", word.text));
                Err(error
                    .hint("no table has this name")
                    .suggest(name, known.map(|(name, _)| name.as_str())))
            }
            found => Ok(found),
        }
    }

    fn follow(&self, link: &Link, user: Kind) -> Result<Vec<Use>> {
        let (found, reach) = match link {
            Link::Named(word, reach) => {
                let runs_something = matches!(user, Kind::Generate | Kind::Test);
                let programs =
                    (runs_something && glob::is_pattern(&word.text)).then_some(Kind::Executable);
                let found = self.find(word, &[&USABLE[..], programs.as_slice()].concat()).or_else(
                    |error| match self.find(word, &[Kind::Executable]) {
                        Ok(_) if !runs_something => Err(word
                            .span
                            .error(format!(
                                "`{}` is an executable, which cannot be linked to",
                                word.text
                            ))
                            .hint("move the shared code into a library")),
                        found => found.map_err(|_| error),
                    },
                )?;
                let present: Vec<_> = found.iter().filter(|(_, id)| id.is_some()).collect();
                if let ([(first, _), (second, _), ..], false) =
                    (&present[..], glob::is_pattern(&word.text))
                {
                    let (first, second) = (first.title(&word.text), second.title(&word.text));
                    let error = word.span.error(format!("`{}` is ambiguous", word.text));
                    return Err(error.hint(format!("write `{first}` or `{second}`")));
                }
                (found, *reach)
            }
            Link::Input(word, missing) => {
                (self.find(word, &BUILDABLE).map_err(|_| missing.clone())?, Reach::Order)
            }
            Link::Mentioned(wanted, name) => (
                self.0[name].iter().copied().filter(|(kind, _)| kind == wanted).collect(),
                Reach::Order,
            ),
        };
        Ok(found.into_iter().filter_map(|(_, id)| Some(Use { target: id?, reach })).collect())
    }
}

impl Resolver<'_> {
    pub(super) fn connect(&mut self) -> Result<Project> {
        let mut drafts = std::mem::take(&mut self.drafts);
        drafts.sort_by_key(|draft| draft.order);
        let ids: Map<(Kind, &str), TargetId> = drafts
            .iter()
            .enumerate()
            .map(|(index, draft)| ((draft.kind, draft.name.as_str()), TargetId(index)))
            .collect();
        let mut names = Names(BTreeMap::new());
        for (kind, name) in self.declared.keys() {
            let all = names.0.entry(name.clone()).or_default();
            all.push((*kind, ids.get(&(*kind, name.as_str())).copied()));
            all.sort_by_key(|(_, id)| *id);
        }

        let mut targets = Vec::with_capacity(drafts.len());
        let mut places = Vec::with_capacity(drafts.len());
        for (index, Draft { kind, name, span, body, public, links, .. }) in
            drafts.into_iter().enumerate()
        {
            let (mut uses, mut spans) = (Vec::new(), Vec::new());
            for link in &links {
                let written = if let Link::Named(word, _) | Link::Input(word, _) = link {
                    Some(word)
                } else {
                    None
                };
                // A pattern that happens to match its own target does not mean it.
                let is_pattern = written.is_some_and(|word| glob::is_pattern(&word.text));
                uses.extend(
                    names
                        .follow(link, kind)?
                        .into_iter()
                        .filter(|used| !is_pattern || used.target.0 != index),
                );
                spans.resize(uses.len(), written.map_or(&span, |word| &word.span).clone());
            }
            targets.push(Target { name, span, body, uses, public });
            places.push(spans);
        }
        let order = order(&targets, &places)?;

        let table = &self.recipe.tables[0];
        let settled = |halt| match halt {
            Halt::Error(error) => error,
            _ => table.span.error("`[project]` names something that the recipe does not declare"),
        };
        let fields = Fields::new(&self.scope, table, "", &Vec::new())
            .map_err(settled)?
            .expect("it has no `when`");
        let mut default = Vec::new();
        for word in fields.words("default").map_err(settled)? {
            default.extend(names.find(&word, &BUILDABLE)?.into_iter().filter_map(|(_, id)| id));
        }
        if !fields.has("default") {
            default.extend(
                (0..targets.len())
                    .filter(|&index| !matches!(targets[index].body, Body::Test(_)))
                    .map(TargetId),
            );
        }
        Ok(Project {
            targets,
            order,
            default,
            profile: self.profiles[self.choices.profile].clone(),
        })
    }
}

/// Every target, after all that it uses. `places` has the span of each use.
fn order(targets: &[Target], places: &[Vec<Span>]) -> Result<Vec<TargetId>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        OnPath,
        Done,
    }
    let mut marks = vec![Mark::New; targets.len()];
    let mut order = Vec::with_capacity(targets.len());
    for start in 0..targets.len() {
        let mut path = Vec::from_iter((marks[start] == Mark::New).then_some((start, 0)));
        while let Some((index, next)) = path.pop() {
            marks[index] = Mark::OnPath;
            let Some(&Use { target: TargetId(used), .. }) = targets[index].uses.get(next) else {
                marks[index] = Mark::Done;
                order.push(TargetId(index));
                continue;
            };
            path.push((index, next + 1));
            match marks[used] {
                Mark::New => path.push((used, 0)),
                Mark::Done => {}
                Mark::OnPath => {
                    let ring = path
                        .iter()
                        .map(|&(index, _)| index)
                        .skip_while(|&index| index != used)
                        .chain([used]);
                    let ring: Vec<_> =
                        ring.map(|index| format!("`{}`", targets[index].name)).collect();
                    let error = places[index][next]
                        .error(format!("targets use each other in a cycle: {}", ring.join(" -> ")));
                    return Err(error.hint("move what they share into a target of its own"));
                }
            }
        }
    }
    Ok(order)
}

/// The compilers that a project needs.
pub fn languages(project: &Project) -> Vec<Language> {
    let needs = |target: &Target, language| match &target.body {
        Body::Binary(binary) => {
            binary.sources.iter().any(|file| Language::of(file) == Some(language))
        }
        Body::Generate(generate) => {
            generate.outputs.iter().any(|file| Language::of(file) == Some(language))
        }
        _ => false,
    };
    // The C compiler also links where there is no C++, and shows an embed what an object is like.
    let uses_c = |target: &Target| matches!(target.body, Body::Binary(_) | Body::Embed(_));
    let is_needed = |&language: &Language| {
        project
            .targets
            .iter()
            .any(|target| needs(target, language) || language == Language::C && uses_c(target))
    };
    Language::ALL.into_iter().filter(is_needed).collect()
}
