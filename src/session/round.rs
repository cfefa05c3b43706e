//! What the builds in one round of `watch` share.

use super::journal::Journal;
use super::site::Site;
use crate::base::Roots;
use crate::facts::Ask;
use parking_lot::Mutex;

pub struct Round {
    pub journal: Journal,
    /// What they asked about which real path, whether or not they succeeded.
    pub looks: Mutex<Vec<(Ask, String)>>,
}

impl Round {
    pub fn note(&self, Site { inputs, disk, .. }: &Site) {
        let mut looks = self.looks.lock();
        looks.extend(inputs.seal.files().into_iter().map(|file| (Ask::Content, file)));
        for (query, _) in disk.checked() {
            if matches!(query.ask, Ask::Content | Ask::Kind | Ask::Entries)
                && !Roots::is_built(&query.subject)
            {
                looks.push((query.ask, disk.roots.real(&query.subject)));
            }
        }
    }
}
