//! Connects the evaluated tables: names become ids, and cycles become errors.

use super::fields::{Fields, Word};
use super::{Halt, glob};
use crate::base::{Error, Result, Span};
use crate::model::{
    Body, Delivery, Frozen, Interface, Language, Layout, Machine, Project, Reach, Settings, Target,
    TargetId, Use,
};
use crate::recipe::Kind;
use std::collections::BTreeMap;

/// The kinds that `uses` can name without saying which.
const USABLE: [Kind; 7] = [
    Kind::Library,
    Kind::External,
    Kind::Generate,
    Kind::Embed,
    Kind::Config,
    Kind::Package,
    Kind::Probe,
];
const BUILDABLE: [Kind; 6] =
    [Kind::Library, Kind::External, Kind::Executable, Kind::Generate, Kind::Embed, Kind::Config];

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

#[derive(Debug)]
pub enum Link {
    Named(Word, Reach),
    /// An item of `inputs` that is no file, with the error in case it is no target either.
    Input(Word, Error),
    /// An expression read this target's path.
    Mentioned(Kind, String),
    /// A generator runs this executable, which is therefore built for the build machine.
    Tool(String),
    Installed(Word),
}

/// The targets of another front end. Their ids are their places here, before all others.
#[derive(Default)]
pub struct Foreign {
    pub targets: Vec<Target>,
    /// What the recipe calls them.
    pub names: Vec<((Kind, String), TargetId)>,
    pub named: Vec<TargetId>,
    pub default: Vec<TargetId>,
    pub delivery: Option<Delivery>,
    pub frozen: Frozen,
    /// What its files say, and whether each is a warning.
    pub remarks: Vec<(String, bool)>,
}

impl Draft {
    pub fn new(fields: &Fields, body: Body, public: Settings, links: Vec<Link>) -> Self {
        let (kind, span) = (fields.table.kind, fields.table.span.clone());
        Self { kind, name: fields.name.to_owned(), span, body, public, links, order: (0, 0) }
    }
}

/// Every declared name. One that is switched off or was not found has no id.
#[derive(Default)]
pub struct Names(BTreeMap<String, Vec<(Kind, Option<TargetId>)>>);

impl Names {
    pub fn new<'a>(declared: impl Iterator<Item = (&'a (Kind, String), Option<TargetId>)>) -> Self {
        let mut names = Self::default();
        for ((kind, name), id) in declared {
            let all = names.0.entry(name.clone()).or_default();
            all.push((*kind, id));
            all.sort_by_key(|(_, id)| *id);
        }
        names
    }

    /// All that `link` may mean, however wrong it may turn out to be.
    pub fn candidates(&self, link: &Link) -> Vec<TargetId> {
        let found = match link {
            Link::Named(word, _) => self
                .find(word, &USABLE)
                .or_else(|_| self.find(word, &BUILDABLE))
                .unwrap_or_default(),
            Link::Input(word, _) | Link::Installed(word) => {
                self.find(word, &BUILDABLE).unwrap_or_default()
            }
            Link::Mentioned(kind, name) => self.called(name, &[*kind]),
            Link::Tool(name) => self.called(name, &[Kind::Executable]),
        };
        found.into_iter().filter_map(|(_, id)| id).collect()
    }

    fn called(&self, name: &str, kinds: &[Kind]) -> Vec<(Kind, Option<TargetId>)> {
        let all = self.0.get(name).into_iter().flatten();
        all.copied().filter(|(kind, _)| kinds.contains(kind)).collect()
    }

    fn find(&self, word: &Word, kinds: &[Kind]) -> Result<Vec<(Kind, Option<TargetId>)>> {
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
                .flat_map(|(name, _)| self.called(name, kinds))
                .collect();
            found.sort_by_key(|(_, id)| *id);
            return Ok(found);
        }
        match self.called(name, kinds) {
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
                let runs_something = matches!(user, Kind::Generate | Kind::External | Kind::Test);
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
            Link::Mentioned(kind, name) => (self.called(name, &[*kind]), Reach::Order),
            Link::Tool(name) => (self.called(name, &[Kind::Executable]), Reach::Order),
            Link::Installed(word) => (self.find(word, &BUILDABLE)?, Reach::Private),
        };
        Ok(found.into_iter().filter_map(|(_, id)| Some(Use { target: id?, reach })).collect())
    }
}

/// `names` are by machine, and their ids count the foreign targets and then `drafts`.
pub fn connect(
    foreign: Foreign,
    drafts: Vec<(Draft, Layout)>,
    names: &[Names; 2],
    project: &Fields,
) -> Result<Project> {
    let mut targets = foreign.targets;
    let first = targets.len();
    let mut places =
        Vec::from_iter(targets.iter().map(|target| vec![target.span.clone(); target.uses.len()]));
    for (index, (Draft { kind, name, span, body, public, links, .. }, layout)) in
        (first..).zip(drafts)
    {
        let (mut uses, mut spans) = (Vec::new(), Vec::new());
        for link in &links {
            let (written, machine) = match link {
                Link::Named(word, _) | Link::Input(word, _) | Link::Installed(word) => {
                    (Some(word), layout.machine)
                }
                Link::Mentioned(..) => (None, layout.machine),
                Link::Tool(_) => (None, Machine::Build),
            };
            // A pattern that happens to match its own target does not mean it.
            let is_pattern = written.is_some_and(|word| glob::is_pattern(&word.text));
            let found = names[machine as usize].follow(link, kind)?;
            uses.extend(found.into_iter().filter(|used| !is_pattern || used.target.0 != index));
            spans.resize(uses.len(), written.map_or(&span, |word| &word.span).clone());
        }
        targets.push(Target { name, span, body, layout, uses, public });
        places.push(spans);
    }
    check_machines(&targets, &places)?;
    let order = order(&targets, &places)?;

    let settled = |halt| match halt {
        Halt::Error(error) => error,
        _ => {
            project.table.span.error("`[project]` names something that the recipe does not declare")
        }
    };
    let names = &names[Machine::Target as usize];
    let mut default = Vec::new();
    for word in project.words("default").map_err(settled)? {
        default.extend(names.find(&word, &BUILDABLE)?.into_iter().filter_map(|(_, id)| id));
    }
    let mut named: Vec<TargetId> = names.0.values().flatten().filter_map(|(_, id)| *id).collect();
    named.retain(|id| id.0 >= first);
    named.sort_unstable();
    if !project.has("default") {
        default.extend(foreign.default);
        default.extend(
            named
                .iter()
                .filter(|id| !matches!(targets[id.0].body, Body::Test(_) | Body::Install(_))),
        );
    }
    named.splice(..0, foreign.named);
    Ok(Project {
        targets,
        order,
        named,
        default,
        delivery: foreign.delivery,
        frozen: foreign.frozen,
        behind_modules: Vec::new(),
    })
}

/// Code for the target cannot link what is built for the build machine.
fn check_machines(targets: &[Target], places: &[Vec<Span>]) -> Result<()> {
    let links = |target: &Target| {
        matches!(target.body, Body::Binary(_) | Body::External(_) | Body::Interface(_))
    };
    for (user, spans) in targets.iter().zip(places).filter(|(user, _)| links(user)) {
        for (used, span) in
            user.uses.iter().zip(spans).filter(|(used, _)| used.reach != Reach::Order)
        {
            let used = &targets[used.target.0];
            if links(used) && used.layout.machine != user.layout.machine {
                let error = span.error(format!(
                    "`{}` is for the build machine only, and `{}` is for the target",
                    used.name, user.name
                ));
                return Err(error.hint(
                    "remove its `machine`: a library is built for each machine that needs it",
                ));
            }
        }
    }
    Ok(())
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

/// The compilers that a project needs for one machine.
pub fn languages(project: &Project, machine: Machine) -> Vec<Language> {
    let needs = |target: &Target, language| match &target.body {
        Body::Binary(binary) => {
            binary.sources.iter().any(|file| Language::of(file) == Some(language))
        }
        Body::Product(product) => product.linker == language || !product.flags[language].is_empty(),
        Body::Generate(generate) => {
            generate.outputs.iter().any(|file| Language::of(file) == Some(language))
        }
        Body::Interface(Interface::Bundle { sources, .. }) => {
            sources.iter().any(|file| Language::of(file) == Some(language))
        }
        Body::Config(config) => Language::of(&config.header) == Some(language),
        _ => false,
    };
    // The C compiler also links where there is no C++, and shows an embed what an object is like.
    let uses_c = |target: &Target| matches!(target.body, Body::Binary(_) | Body::Embed(_));
    let own = || project.targets.iter().filter(|target| target.layout.machine == machine);
    // A generator that serves both machines is the target's.
    let shared = || {
        own().flat_map(|target| &target.uses).map(|used| &project[used.target]).filter(|used| {
            matches!(used.body, Body::Generate(_) | Body::Interface(Interface::Bundle { .. }))
        })
    };
    let is_needed = |&language: &Language| {
        own().chain(shared()).any(|target| needs(target, language))
            || language == Language::C && own().any(uses_c)
    };
    Language::ALL.into_iter().filter(is_needed).collect()
}
