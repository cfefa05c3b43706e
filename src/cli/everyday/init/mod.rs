//! `tepui init`: writes a first recipe, and never replaces a file.

mod draft;
mod scan;

use crate::base::{Error, Result, path};
use crate::cli::report::Reporter;
use crate::recipe::{FILE_NAME, MESON_FILE};
use crate::session::Request;
use crate::sys::{fs, host};
use clap::ValueEnum;
use serde_json::json;

const HELLO: &str = "#include <stdio.h>\n\nint main(void)\n{\n    puts(\"Hello\");\n}\n";

#[derive(Clone, Copy, ValueEnum)]
pub enum Bundled {
    /// Mesa's NIR compiler library, with libclc embedded
    Nir,
    /// A library that hands out libclc's SPIR-V
    Libclc,
}

/// Each with its path from the recipe's folder.
type Files = Vec<(&'static str, String)>;

macro_rules! bundle {
    ($folder:literal: $($name:literal),*) => {
        vec![$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/", $folder, "/", $name)).into())),*]
    };
}

fn bundled(recipe: Bundled) -> Files {
    match recipe {
        Bundled::Nir => bundle!("nir":
            "libclc.toml", "platform.toml", "tests.toml", "tests/load_libclc.c", "util.toml", "tepui.toml"),
        Bundled::Libclc => {
            bundle!("libclc": "include/clc_spirv.h", "loader.c", "tests/load.c", "tepui.toml")
        }
    }
}

fn drafted(folder: &str) -> Result<Files> {
    let name = path::file_name(folder);
    if fs::is_file(&path::join(folder, MESON_FILE)) {
        return Ok(vec![(FILE_NAME, draft::around_meson(name))]);
    }
    let mut tree = scan::tree(folder)?;
    let mut files = Files::new();
    if tree.is_empty() {
        tree.push(scan::file("main.c", HELLO));
        files.push(("main.c", HELLO.into()));
    }
    files.push((FILE_NAME, draft::recipe(name, &tree)));
    Ok(files)
}

pub fn run(recipe: Option<Bundled>, request: &Request, reporter: &Reporter) -> Result<()> {
    let folder = path::join(&host::current_folder()?, request.start.as_deref().unwrap_or_default());
    let folder = fs::canonical(&folder).unwrap_or_else(|_| path::normalize(&folder));
    let files = recipe.map_or_else(|| drafted(&folder), |recipe| Ok(bundled(recipe)))?;
    let places = Vec::from_iter(files.iter().map(|(name, _)| path::join(&folder, name)));
    if let Some(file) = places.iter().rfind(|file| fs::exists(file)) {
        let error = Error::invalid(format!("`{file}` exists already"));
        return Err(
            error.hint("`init` replaces nothing: move it away, or name a new folder with `-C`")
        );
    }
    for (file, (_, text)) in places.iter().zip(&files).filter(|_| !request.dry_run) {
        fs::create_folder(path::parent(file))?;
        fs::write_output(file, text.as_bytes())?;
    }
    let verb = if request.dry_run { "would write" } else { "wrote" };
    reporter.answer("init", json!({ "files": places }), || {
        files.iter().map(|(name, _)| format!("{verb} {name}\n")).collect()
    });
    Ok(())
}
