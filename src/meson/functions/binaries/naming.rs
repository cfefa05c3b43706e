//! What the files of a library or an executable are called.

use super::Blueprint;
use crate::base::{Result, path};
use crate::meson::functions::output_in;
use crate::meson::objects::Names;
use crate::meson::{Call, Value};
use crate::model::Linkage;

/// An empty array leaves the choice to Meson.
fn part(call: &Call, key: &str) -> Result<Option<String>> {
    match call.get(key).map(|arg| &arg.value) {
        Some(Value::Array(items)) if items.is_empty() => Ok(None),
        _ => call.string(key),
    }
}

/// `folder` is in the build folder.
pub fn names(name: &str, folder: &str, blueprint: &Blueprint) -> Result<Names> {
    let (&Blueprint { call, linkage, is_module, os, .. }, windows) =
        (blueprint, blueprint.is_for_windows());
    let (prefix, suffix) = match linkage {
        Linkage::Executable => ("", if windows { "exe" } else { "" }),
        Linkage::Static => ("lib", "a"),
        _ => ("lib", if windows { "dll" } else { "so" }),
    };
    let own_prefix = part(call, "name_prefix")?;
    let suffix = part(call, "name_suffix")?.unwrap_or_else(|| suffix.into());
    let base = [own_prefix.as_deref().unwrap_or(prefix), name].concat();
    let plain = if suffix.is_empty() { base.clone() } else { format!("{base}.{suffix}") };
    let short = if own_prefix.as_deref() == Some("") {
        name.strip_prefix("lib").unwrap_or(name)
    } else {
        name
    };
    let place = |file: &str| path::join(folder, file);
    let mut names =
        Names { output: output_in(folder, &plain)?, short: short.into(), ..Names::default() };
    if windows && linkage == Linkage::Executable && blueprint.exports()? {
        let own = call.get("implib").and_then(|arg| arg.str().ok()).map(String::from);
        names.import_library =
            Some(place(&format!("lib{}.a", own.unwrap_or_else(|| format!("{name}.exe")))));
    }
    if linkage != Linkage::Shared {
        return Ok(names);
    }
    let is_versioned = os != "android" && !is_module;
    let version = call.string("version")?.filter(|_| is_versioned);
    let soversion = call.get("soversion").map(|arg| arg.value.display(false)).transpose()?;
    let soversion = soversion.or_else(|| Some(version.as_ref()?.split('.').next()?.to_owned()));
    let soversion = soversion.filter(|version| is_versioned && !version.is_empty());
    if windows {
        names.import_library = Some(place(&format!("{base}.dll.a")));
        names.output =
            place(&soversion.map_or(plain, |number| format!("{base}-{number}.{suffix}")));
        return Ok(names);
    }
    let versioned = |number: &String| format!("{plain}.{number}");
    let mut chain = Vec::from_iter(
        [Some(plain.clone()), soversion.as_ref().map(versioned), version.as_ref().map(versioned)]
            .into_iter()
            .flatten(),
    );
    chain.dedup();
    names.soname = (!is_module)
        .then(|| path::file_name(&soversion.as_ref().map_or(plain.clone(), versioned)).to_owned());
    names.output = place(&chain[chain.len() - 1]);
    if suffix == "so" {
        let link = |[name, next]: &[String; 2]| (place(name), path::file_name(next).to_owned());
        names.aliases = chain.array_windows().rev().map(link).collect();
    }
    Ok(names)
}
