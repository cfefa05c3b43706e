//! Confines a generator with Landlock, as far as the kernel supports it.

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

/// Restricts the calling thread, and all that it starts, to writing below `folders`.
pub fn confine(folders: &[String], network: bool) -> Result<(), RulesetError> {
    const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/shm"];
    let writes = AccessFs::from_write(ABI::V4);
    let mut ruleset = Ruleset::default().handle_access(writes)?;
    if !network {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
    }
    let writable = folders.iter().map(String::as_str).chain(DEVICES);
    ruleset.create()?.add_rules(path_beneath_rules(writable, writes))?.restrict_self().map(drop)
}
