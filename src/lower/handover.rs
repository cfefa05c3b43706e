//! What a library hands to whoever links it, in this build or outside.

use super::generated::generated_file;
use super::{Lowered, usage};
use crate::model::{Body, Linkage, Project, Target, TargetId};

/// What one target adds to a link.
#[derive(Default)]
pub struct Share {
    /// Archives, and shared libraries that know their own name.
    pub files: Vec<String>,
    /// Shared libraries of other build systems.
    pub foreign: Vec<String>,
    pub flags: Vec<String>,
}

pub fn share(target: &Target) -> Share {
    let mut share = Share::default();
    match &target.body {
        Body::Binary(library) => {
            let import =
                target.layout.import_library(&target.name).filter(|_| usage::is_shared(target));
            share.files.extend(import.or_else(|| target.binary_file()));
            // An archive has no link of its own, so its flags go to whoever links it.
            if library.linkage == Linkage::Static {
                share.flags.clone_from(&library.private.flags.link);
            }
        }
        Body::Product(library) => {
            share.files.push(library.import_library.as_ref().unwrap_or(&library.output).clone());
        }
        Body::External(external) => {
            let file = |name: &String| generated_file(target, name);
            share.files.extend(external.archives().map(file));
            share.foreign.extend(external.shared_libraries().map(file));
        }
        _ => {}
    }
    share.flags.extend(target.public.flags.link.iter().cloned());
    share
}

/// All that a program outside the build needs of a library. Paths are portable.
#[derive(Default)]
pub struct Handover {
    /// Each before those that it calls.
    pub libraries: Vec<String>,
    pub flags: Vec<String>,
    pub needs_cpp: bool,
    pub include: Vec<String>,
}

impl Lowered {
    pub fn hand_over(&self, project: &Project, library: TargetId) -> Handover {
        let mut all = Handover::default();
        for id in usage::linked_by_others(project, library, false) {
            let Share { files, foreign, flags } = share(&project[id]);
            all.libraries.extend(files.into_iter().chain(foreign));
            all.flags.extend(flags);
            all.needs_cpp |= self.has_cpp[id.0] && !usage::is_shared(&project[id]);
        }
        for id in usage::seen_by_others(project, library).into_iter().rev() {
            let (target, public) = (&project[id], &project[id].public);
            all.include.extend(usage::is_generated(target).then(|| target.folder()));
            all.include.extend(public.include.iter().chain(&public.system_include).cloned());
        }
        all
    }
}
