//! What a target gets from all that it uses.

use crate::base::Set;
use crate::model::{Body, Linkage, Project, Reach, Target, TargetId, Use};

/// The targets reached from `start` along the uses that `follow` accepts, each after all that it
/// uses. Siblings come in the written order, or with `backwards` in the opposite one.
fn depth_first(
    project: &Project,
    start: TargetId,
    backwards: bool,
    follow: impl Fn(TargetId, &Use) -> bool,
) -> Vec<TargetId> {
    let mut seen = Set::from_iter([start]);
    let mut finished = Vec::new();
    let mut path = vec![(start, project[start].uses.iter())];
    while let Some((id, uses)) = path.last_mut() {
        let id = *id;
        let is_new = |used: &&Use| {
            used.reach != Reach::Order && follow(id, used) && seen.insert(used.target)
        };
        match if backwards { uses.rfind(is_new) } else { uses.find(is_new) } {
            Some(used) => path.push((used.target, project[used.target].uses.iter())),
            None => finished.extend(path.pop().map(|_| id).filter(|&id| id != start)),
        }
    }
    finished
}

/// Each before all that it uses, and otherwise in the written order: the order of a search.
fn reached(
    project: &Project,
    start: TargetId,
    follow: impl Fn(TargetId, &Use) -> bool,
) -> Vec<TargetId> {
    depth_first(project, start, true, follow).into_iter().rev().collect()
}

/// Whose headers and public settings `start` sees: in the order to search them, and in the order
/// to apply their flags.
pub fn visible(project: &Project, start: TargetId) -> (Vec<TargetId>, Vec<TargetId>) {
    // A generated header may include another, but a generator's tools are its own affair.
    let passes_on = |user: TargetId, used: &Use| {
        user == start
            || used.reach == Reach::Public
                && (!is_generated(&project[user]) || is_generated(&project[used.target]))
    };
    (reached(project, start, passes_on), depth_first(project, start, false, passes_on))
}

pub fn is_generated(target: &Target) -> bool {
    matches!(target.body, Body::Generate(_) | Body::Embed(_) | Body::Config(_))
}

/// Whose generated sources and objects become part of `start`: what it uses itself, or through
/// libraries of headers.
pub fn contributing(project: &Project, start: TargetId) -> Vec<TargetId> {
    reached(project, start, |user, _| {
        user == start || matches!(project[user].body, Body::Interface(_))
    })
}

/// Whether to link `user` is to link `used` too. A shared library has already linked what it uses
/// privately, so that counts only with `privately`.
fn brings(user: &Target, used: &Use, privately: bool) -> bool {
    match user.body {
        Body::Binary(_) | Body::Product(_) | Body::External(_) | Body::Interface(_) => {
            privately || used.reach == Reach::Public || !is_shared(user)
        }
        _ => false,
    }
}

/// What `start` links.
pub fn linked(project: &Project, start: TargetId) -> Vec<TargetId> {
    reached(project, start, |user, used| brings(&project[user], used, user == start))
}

/// `library` and what a program of another project has to link with it. With `statically`, also
/// what it needs if it takes the archives of libraries that come both ways.
pub fn linked_by_others(project: &Project, library: TargetId, statically: bool) -> Vec<TargetId> {
    let follow = |user: TargetId, used: &Use| {
        let user = &project[user];
        let is_both = matches!(&user.body, Body::Binary(binary) if binary.linkage == Linkage::Both);
        brings(user, used, is_both && statically)
    };
    [vec![library], reached(project, library, follow)].concat()
}

/// What passes its settings on to users of `library`, in the order to apply them.
pub fn seen_by_others(project: &Project, library: TargetId) -> Vec<TargetId> {
    let follow =
        |user: TargetId, used: &Use| used.reach == Reach::Public && !is_generated(&project[user]);
    [depth_first(project, library, false, follow), vec![library]].concat()
}

pub fn is_shared(target: &Target) -> bool {
    match &target.body {
        Body::Binary(binary) => matches!(binary.linkage, Linkage::Shared | Linkage::Both),
        Body::Product(product) => product.linkage == Linkage::Shared,
        Body::External(external) => external.shared_libraries().next().is_some(),
        _ => false,
    }
}
