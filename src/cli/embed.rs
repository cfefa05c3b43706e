//! `tepui embed`: one embed without a recipe.

use super::arguments::{self, Compression, Validation};
use crate::base::{Error, Result, path, text};
use crate::builtin;
use crate::model::Embed;
use crate::sys::{fs, host};

/// Gives the paths of the object and the header.
pub fn run(arguments: &arguments::Embed, dry_run: bool) -> Result<[String; 2]> {
    let file = &arguments.file;
    let symbol =
        arguments.symbol.clone().unwrap_or_else(|| text::to_c_identifier(path::file_name(file)));
    Embed::check_symbol(&symbol)?;
    let output = arguments.output.clone().unwrap_or_else(|| format!("{symbol}.o"));
    let header =
        arguments.header.clone().unwrap_or_else(|| format!("{}.h", output.trim_end_matches(".o")));
    let here = host::current_folder()?;
    let [input, object_file, header_file] = [file, &output, &header]
        .map(|name| fs::canonical(name).unwrap_or_else(|_| path::resolve(&here, name)));
    if input == object_file || input == header_file || object_file == header_file {
        return Err(Error::invalid(
            "the input, the object and the header must be three different files",
        )
        .hint("choose others with `-o` and `--header`"));
    }
    let spirv = arguments
        .validate
        .map_or(path::extension(file) == "spv", |validation| validation == Validation::Spirv);
    let embed = Embed {
        file: file.clone(),
        symbol,
        header,
        spirv,
        zstd: arguments.compress == Compression::Zstd,
    };
    let embedded =
        builtin::embed(&embed, file, arguments.like.as_deref().unwrap_or(host::OWN_PROGRAM))?;
    for (file, bytes) in
        [(&object_file, &embedded.object[..]), (&header_file, embedded.header.as_bytes())]
            .into_iter()
            .filter(|_| !dry_run)
    {
        // A device such as `/dev/null` must be written to, and not replaced.
        match fs::exists(file) && !fs::is_file(file) {
            true => std::io::Write::write_all(&mut fs::create(file)?, bytes)
                .map_err(fs::cannot("write", file))?,
            false => fs::write(file, path::parent(file), bytes)?,
        }
    }
    Ok([object_file, header_file])
}
