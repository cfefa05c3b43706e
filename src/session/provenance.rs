//! Describes a finished build by the digests of all that it read and made.

use super::Goal;
use super::load::Loaded;
use crate::audit::{Artifact, Statement};
use crate::base::{Digest, Error, Result, Roots, Set, path};
use crate::facts::{Answer, Ask};
use crate::graph::ActionId;
use crate::model::Origin;
use crate::sys::hash;
use crate::toolchain;
use std::collections::BTreeMap;

pub fn statement(
    loaded: &Loaded,
    wanted: &[ActionId],
    goal: &Goal,
    plain: bool,
) -> Result<Statement> {
    let (site, graph) = (loaded.site, &loaded.lowered.graph);
    let (disk, roots) = (&site.disk, &site.disk.roots);
    let sha256 = |file: &str, seen: Digest| match hash::sha256(&roots.real(file))? {
        (sha256, now) if now == seen => Ok(sha256),
        _ => Err(Error::failed(format!(
            "`{}` changed during the build, which so cannot be described",
            roots.real(file)
        ))),
    };
    let actions = wanted.iter().map(|&id| &graph[id].name);
    let mut outputs = Vec::new();
    for (name, record) in actions.clone().filter_map(|name| Some((name, site.state.get(name)?))) {
        for output in record
            .outcome
            .outputs
            .iter()
            .filter(|output| !path::is_within(&output.path, Roots::PRIVATE) && output.is_file())
        {
            outputs.push(
                Artifact::new(
                    &output.path,
                    "sha256",
                    &sha256(&output.path, output.digest)?,
                    ("action", name),
                )
                .with_mode(output.executable),
            );
        }
    }

    // A pinned source stands for all its files.
    let (mut inputs, mut pinned) = (Vec::new(), Vec::new());
    for (source, _) in &site.sources {
        let (algorithm, digest) = match &source.origin {
            Origin::Archive { sha256, .. } => ("sha256", sha256),
            Origin::Git { revision, .. } => ("gitCommit", revision),
            Origin::Folder(_) => continue,
        };
        inputs.push(Artifact::new(
            &format!("source/{}", source.name),
            algorithm,
            digest,
            ("kind", "source"),
        ));
        pinned.push(path::join(Roots::SOURCES, &source.name));
    }
    let (mut read, mut met) = (BTreeMap::new(), Set::default());
    for table in &site.inputs.recipe.tables {
        let file = &table.span.file;
        read.entry(roots.beside_project(&file.path))
            .or_insert_with(|| (Digest::of(file.text.as_bytes()), false));
    }
    for record in actions.chain(&loaded.probes).filter_map(|name| site.state.get(name)) {
        for (id, answer) in record
            .groups
            .iter()
            .filter(|group| !group.built && met.insert(group.digest))
            .flat_map(|group| group.facts())
        {
            if let (Answer::File { digest, executable }, query) = (answer, disk.query(id))
                && query.ask == Ask::Content
                && !pinned.iter().any(|folder| path::is_within(&query.subject, folder))
            {
                read.insert(query.subject, (digest, executable));
            }
        }
    }
    for (file, (digest, executable)) in read {
        let (name, kind) = match path::below(&file, Roots::PRIVATE) {
            Some(name) => (name, "source"),
            None => {
                (file.as_str(), if executable || file.contains(".so") { "tool" } else { "system" })
            }
        };
        inputs.push(Artifact::new(name, "sha256", &sha256(&file, digest)?, ("kind", kind)));
    }

    let options: BTreeMap<_, _> =
        loaded.options.iter().map(|option| (&option.name, &option.value)).collect();
    let parameters = serde_json::json!({
        "targets": if let Goal::Build(names) = goal { &names[..] } else { &[] },
        "toolchain": toolchain::name(&site.variant.toolchain),
        "profile": site.variant.profile,
        "options": options,
        "plain": plain,
    });
    Ok(Statement { outputs, inputs, parameters })
}
