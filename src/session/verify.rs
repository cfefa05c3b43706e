//! Builds without the cache, and compares the result with a second build or with a statement.

use super::build::timed;
use super::folder::BuildFolder;
use super::load::Loaded;
use super::mirror::mirror;
use super::site::folders_of;
use super::{Goal, Request, Session, Settings, Variant, provenance};
use crate::audit::{Artifact, Statement, describe_difference};
use crate::base::{Error, Result, Roots, limits, path, text};
use crate::events::Summary;
use crate::graph::ActionId;
use crate::sys::{fs, host};
use crate::toolchain::{self, Environment};
use serde::Serialize;
use std::time::{Duration, Instant, SystemTime};

/// Keeps both versions of the first output that differed.
const DIFFERENCE: &str = ".tepui/difference";
/// Changes each field of a date and of a time.
const CLOCK_SHIFT: u64 = ((398 * 24 + 7) * 60 + 11) * 60 + 13;
/// Actions get none of these, unless a recipe passes them on.
const VARIED: [(&str, &str); 6] = [
    ("LANG", "fr_CH.UTF-8"),
    ("LC_ALL", "fr_CH.UTF-8"),
    ("TZ", "Etc/GMT-14"),
    ("USER", "other"),
    ("LOGNAME", "other"),
    ("HOSTNAME", "other"),
];

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    /// How many outputs were compared.
    pub outputs: usize,
    /// One for each variant that is not reproducible.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub variant: String,
    /// The first action whose output differs, and that output.
    pub action: String,
    pub output: String,
    pub how: String,
    /// How many outputs differ in all.
    pub count: usize,
}

/// How one build of a verification is set apart.
pub struct Trial {
    pub name: String,
    /// Where each source is instead.
    pub sources: Vec<(String, String)>,
    pub varied: bool,
}

impl Trial {
    pub fn variable(&self, name: &str) -> Option<String> {
        VARIED
            .iter()
            .find(|(varied, _)| self.varied && *varied == name)
            .map(|(_, value)| (*value).into())
    }
}

/// A finished build.
struct Built {
    statement: Statement,
    folder: String,
    sources: Vec<(String, String)>,
}

impl Session<'_> {
    /// Builds `targets` twice under varied conditions, or once if there is a provenance statement
    /// to check `against`. The verification is `None` if a build fails.
    pub fn verify(
        &self,
        targets: &[String],
        against: Option<&str>,
    ) -> Result<(Summary, Option<Verification>)> {
        if self.request.dry_run {
            return Err(
                Error::invalid("`verify` has no dry run").hint("it leaves the usual outputs alone")
            );
        }
        let (started, recipe) = (Instant::now(), self.settings.find_recipe()?);
        if against.is_some_and(|file| {
            self.request
                .provenance
                .iter()
                .any(|other| fs::canonical(other).ok() == fs::canonical(file).ok())
        }) {
            return Err(Error::invalid(
                "`--provenance` would overwrite the statement to check against",
            )
            .hint("give it another file"));
        }
        self.withdraw_provenance()?;
        let mut statements = against.map(read_statements).transpose()?;
        let (mut summaries, mut verification, mut lines) =
            (Vec::new(), Verification::default(), String::new());
        for variant in &self.settings.variants {
            let expected =
                statements.as_mut().map(|all| take_statement(all, variant)).transpose()?;
            // The builds are temporary files of the usual folder, which so removes them whatever happens.
            let home = BuildFolder::open(
                &self.build_folder(variant)?,
                path::parent(&recipe),
                self.listener,
            )?;
            fs::remove_tree(&home.file(DIFFERENCE))?;
            let named = expected.as_ref().and_then(|statement| {
                serde_json::from_value(statement.parameters["targets"].clone()).ok()
            });
            let goal = Goal::Build(
                named.filter(|_| targets.is_empty()).unwrap_or_else(|| targets.to_vec()),
            );
            let Some(first) =
                self.trial(variant, &home, "first").build_trial(&goal, &mut summaries)?
            else {
                return Ok((timed(summaries.into_iter().sum(), started), None));
            };
            let difference = match expected {
                Some(expected) => compare(variant, &first.statement, &expected, |_| {
                    Ok(explain(&first.statement, &expected))
                }),
                None => {
                    let second =
                        self.second_trial(variant, &home, &first, path::parent(&recipe))?;
                    let Some(second) =
                        host::with_other_umask(|| second.build_trial(&goal, &mut summaries))?
                    else {
                        return Ok((timed(summaries.into_iter().sum(), started), None));
                    };
                    compare(variant, &first.statement, &second.statement, |output| {
                        show(output, [&first, &second], &home)
                    })
                }
            };
            verification.outputs += first.statement.outputs.len();
            verification.differences.extend(difference?);
            lines += &first.statement.to_line();
        }
        self.request
            .provenance
            .iter()
            .try_for_each(|file| fs::write_output(file, lines.as_bytes()))?;
        Ok((timed(summaries.into_iter().sum(), started), Some(verification)))
    }

    fn trial(&self, variant: &Variant, home: &BuildFolder, name: &str) -> Session<'_> {
        let folder = home.file(&path::join(Roots::SCRATCH, name));
        let name = if self.settings.is_matrix() {
            format!("{} {name}", variant.name)
        } else {
            name.to_owned()
        };
        Session {
            survey: None,
            round: None,
            request: Request { no_cache: true, provenance: None, ..self.request.clone() },
            settings: Settings {
                variants: vec![variant.clone()],
                build_folder: Some(folder),
                ..self.settings.clone()
            },
            environment: Environment::capture(&self.settings.here, host::variable),
            listener: self.listener,
            trial: Some(Trial { name, sources: Vec::new(), varied: false }),
        }
    }

    fn second_trial(
        &self,
        variant: &Variant,
        home: &BuildFolder,
        first: &Built,
        project: &str,
    ) -> Result<Session<'_>> {
        let ended = Instant::now();
        let roots: Vec<&str> =
            first.sources.iter().map(|(_, folder)| folder.as_str()).chain([project]).collect();
        let moved = mirror(&roots, &home.file(&path::join(Roots::SCRATCH, "sources")))?;
        let mut second = self.trial(variant, home, "second");
        second.settings.build_folder =
            Some(home.file(&path::join(Roots::SCRATCH, "deeper/second-build")));
        // Whatever names a place in the checkout moves with it. The deepest root decides.
        let mut moves: Vec<_> = roots.iter().zip(&moved).collect();
        moves.sort_by_key(|(root, _)| usize::MAX - root.len());
        let relocate = |text: &str| {
            let marked =
                moves.iter().enumerate().fold(text.to_owned(), |text, (index, (root, _))| {
                    path::replace_folder(text, root, &format!("\0{index}\0"))
                });
            moves.iter().enumerate().fold(marked, |text, (index, (_, place))| {
                text.replace(&format!("\0{index}\0"), place)
            })
        };
        let Settings { here, start, build_toolchain, variants, options, .. } = &mut second.settings;
        let texts = [here, start, build_toolchain, &mut variants[0].toolchain].into_iter();
        texts
            .chain(options.iter_mut().map(|given| &mut given.value))
            .for_each(|text| *text = relocate(text));
        second.environment = Environment::capture(&second.settings.here, |name| {
            Some(relocate(&host::variable(name)?))
        });
        second.settings.jobs = Some(self.policy(false).jobs + 1);
        second.environment.clock =
            SystemTime::UNIX_EPOCH.elapsed().ok().map(|now| now.as_secs() + CLOCK_SHIFT);
        let sources = first.sources.iter().map(|(name, _)| name.clone()).zip(moved).collect();
        second.trial = second.trial.map(|trial| Trial { sources, varied: true, ..trial });
        // Generators read the real clock, which so has to show another second.
        std::thread::sleep(Duration::from_secs(1).saturating_sub(ended.elapsed()));
        Ok(second)
    }

    fn build_trial(&self, goal: &Goal, summaries: &mut Vec<Summary>) -> Result<Option<Built>> {
        let describe = |loaded: &Loaded, wanted: &[ActionId]| {
            Ok(Built {
                statement: provenance::statement(loaded, wanted, goal, self.request.plain)?,
                folder: loaded.site.disk.roots.build().to_owned(),
                sources: folders_of(&loaded.site.sources),
            })
        };
        let (summary, mut built) =
            self.bring_up_to_date(&[&self.settings.variants[0]], goal, describe)?;
        summaries.push(summary);
        Ok(built.pop())
    }
}

fn read_statements(file: &str) -> Result<Vec<Statement>> {
    let text = String::from_utf8(fs::read_input(file, limits::CAPTURED_BYTES)?)
        .map_err(|error| error.to_string());
    text.and_then(|text| Statement::read_all(&text)).map_err(|why| {
        Error::invalid(format!("`{file}` is no provenance statement: {why}"))
            .hint("`tepui build --provenance FILE` writes one")
    })
}

fn take_statement(all: &mut Vec<Statement>, variant: &Variant) -> Result<Statement> {
    let name = |Statement { parameters, .. }: &Statement| {
        ["toolchain", "profile"].map(|key| parameters[key].as_str().unwrap_or_default()).join("-")
    };
    let names: Vec<String> = all.iter().map(name).collect();
    let index = names.iter().position(|name| *name == variant.name).ok_or_else(|| {
        let (toolchain, profile) = (toolchain::name(&variant.toolchain), &variant.profile);
        let error = Error::invalid(format!(
            "no statement is about toolchain `{toolchain}` in profile `{profile}`"
        ));
        error.hint(format!(
            "the file describes {}",
            if names.is_empty() { "nothing".into() } else { text::list(&names) }
        ))
    })?;
    Ok(all.remove(index))
}

fn compare(
    variant: &Variant,
    ours: &Statement,
    theirs: &Statement,
    how: impl FnOnce(&str) -> Result<String>,
) -> Result<Option<Difference>> {
    let differing = Artifact::differing(&ours.outputs, &theirs.outputs);
    let Some(first) = differing.first() else { return Ok(None) };
    let digest_in = |statement: &Statement| {
        Some(statement.outputs.iter().find(|output| output.name == first.name)?.digest.clone())
    };
    Ok(Some(Difference {
        variant: variant.name.clone(),
        action: first.annotations.get("action").cloned().unwrap_or_default(),
        output: first.name.clone(),
        how: match (digest_in(ours), digest_in(theirs)) {
            (Some(one), Some(other)) if one == other => {
                "it is executable in only one of the builds".into()
            }
            (Some(_), Some(_)) => how(&first.name)?,
            _ => "only one of the builds makes it".into(),
        },
        count: differing.len(),
    }))
}

fn show(output: &str, builds: [&Built; 2], home: &BuildFolder) -> Result<String> {
    let [first, second] = builds.map(|built| fs::read(&path::join(&built.folder, output)));
    let (first, second) = (first?, second?);
    for (name, bytes) in [("first", &first), ("second", &second)] {
        home.write(&format!("{DIFFERENCE}/{name}/{}", path::file_name(output)), bytes)?;
    }
    Ok(format!(
        "{}\nboth versions are in `{}`",
        describe_difference(&first, &second),
        home.file(DIFFERENCE)
    ))
}

/// What else differs between two statements, as the likely cause.
fn explain(ours: &Statement, theirs: &Statement) -> String {
    let inputs = Artifact::differing(&ours.inputs, &theirs.inputs);
    let of_kind = |kind: &str| {
        let names = inputs
            .iter()
            .filter(|input| input.annotations.get("kind").is_some_and(|own| own == kind));
        let names: Vec<_> = names.map(|input| &input.name).collect();
        (!names.is_empty()).then(|| format!("{kind} files that differ: {}", text::list(&names)))
    };
    let parameters = (ours.parameters != theirs.parameters).then(|| {
        format!("this build is {}\nthe statement's is {}", ours.parameters, theirs.parameters)
    });
    let causes: Vec<String> = parameters
        .into_iter()
        .chain(["source", "tool", "system"].into_iter().filter_map(of_kind))
        .collect();
    if causes.is_empty() {
        return "sources, tools and options are the same; compare the flags, or run `tepui verify` without `--against`".into();
    }
    causes.join("\n")
}
