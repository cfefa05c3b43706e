//! `tepui embed`: one embed without a recipe.

use super::arguments::{self, Compression, Element, Format, Validation};
use crate::base::{Error, Result, path, text};
use crate::builtin;
use crate::model::{Array, Embed, Packing};
use crate::spirv::Expected;
use crate::sys::{fs, host};

/// Gives the paths of the object and the header.
pub fn run(arguments: &arguments::Embed, dry_run: bool) -> Result<[String; 2]> {
    let file = &arguments.file;
    let symbol =
        arguments.symbol.clone().unwrap_or_else(|| text::to_c_identifier(path::file_name(file)));
    Embed::check_symbol(&symbol)?;
    let rust = arguments.format == Format::Rust;
    let output = arguments
        .output
        .clone()
        .unwrap_or_else(|| format!("{symbol}.{}", if rust { "rs" } else { "o" }));
    let (header, data) = match (rust, &arguments.header) {
        (true, None) => (output.clone(), Embed::data_file(&output)),
        (true, Some(_)) => {
            return Err(Error::invalid("a Rust module has no header").hint("name it with `-o`"));
        }
        (false, header) => (
            header.clone().unwrap_or_else(|| format!("{}.h", output.trim_end_matches(".o"))),
            output,
        ),
    };
    let here = host::current_folder()?;
    let [input, object_file, header_file] = [file, &data, &header]
        .map(|name| fs::canonical(name).unwrap_or_else(|_| path::resolve(&here, name)));
    if input == object_file || input == header_file || object_file == header_file {
        return Err(Error::invalid(
            "the input, the object and the header must be three different files",
        )
        .hint("choose others with `-o` and `--header`"));
    }
    let expected = Expected {
        addressing: arguments.addressing.clone(),
        max_version: arguments.max_version,
        exports: arguments.exports.clone(),
    };
    let is_spirv = |validation| validation == Validation::Spirv;
    let spirv = expected != Expected::default()
        || arguments.validate.map_or(path::extension(file) == "spv", is_spirv);
    let zstd = Packing::zstd_level(arguments.compress == Compression::Zstd, arguments.level)?;
    let words = arguments.element == Element::Word;
    let embed = Embed {
        file: file.clone(),
        packing: Packing { spirv: spirv.then_some(expected), zstd },
        array: Array {
            symbol,
            header,
            rust,
            words,
            alignment: Embed::alignment(arguments.alignment, words)?,
        },
    };
    embed.check_words()?;
    let model = builtin::Model(arguments.like.as_deref().unwrap_or(host::OWN_PROGRAM));
    let contents = builtin::wrap(&embed.array, builtin::pack(&embed.packing, file)?, file, model)?;
    for (file, bytes) in
        [&header_file, &object_file].into_iter().zip(&contents).filter(|_| !dry_run)
    {
        fs::write_output(file, bytes)?;
    }
    Ok([object_file, header_file])
}
