//! What a target gets from all that it uses.

use crate::base::Set;
use crate::model::{Body, Linkage, Project, Reach, Target, TargetId, Use};

/// The targets reached from `start` along the uses that `follow` accepts. Each comes before all
/// that it uses, and otherwise they keep the written order: the order that a linker needs.
fn reached(
    project: &Project,
    start: TargetId,
    follow: impl Fn(TargetId, &Use) -> bool,
) -> Vec<TargetId> {
    let mut seen = Set::from_iter([start]);
    let mut finished = Vec::new();
    let mut path = vec![(start, project[start].uses.iter().rev())];
    while let Some((id, uses)) = path.last_mut() {
        let id = *id;
        match uses
            .find(|used| used.reach != Reach::Order && follow(id, used) && seen.insert(used.target))
        {
            Some(used) => path.push((used.target, project[used.target].uses.iter().rev())),
            None => finished.extend(path.pop().map(|_| id).filter(|&id| id != start)),
        }
    }
    finished.reverse();
    finished
}

/// Whose headers and public settings `start` sees.
pub fn visible(project: &Project, start: TargetId) -> Vec<TargetId> {
    reached(project, start, |user, used| user == start || used.reach == Reach::Public)
}

/// Whose generated sources and objects become part of `start`: what it uses itself, or through
/// libraries of headers.
pub fn contributing(project: &Project, start: TargetId) -> Vec<TargetId> {
    reached(project, start, |user, _| {
        user == start || matches!(project[user].body, Body::Interface(_))
    })
}

/// What `start` links. A shared library has already linked what it uses privately.
pub fn linked(project: &Project, start: TargetId) -> Vec<TargetId> {
    reached(project, start, |user, used| match project[user].body {
        Body::Binary(_) | Body::Interface(_) => {
            user == start || used.reach == Reach::Public || !is_shared(&project[user])
        }
        _ => false,
    })
}

pub fn is_shared(target: &Target) -> bool {
    matches!(&target.body, Body::Binary(binary) if matches!(binary.linkage, Linkage::Shared | Linkage::Both))
}
