//! `[embed]` tables.

use super::fields::Fields;
use super::targets::{input_file, output_name};
use super::{Step, World};
use crate::base::{Error, text};
use crate::model::{Array, Embed, Packing};
use crate::probe::Place;
use crate::spirv::{Expected, Version};

pub const FORMATS: [(&str, bool); 2] = [("c", false), ("rust", true)];
pub const ELEMENTS: [(&str, bool); 2] = [("byte", false), ("word", true)];
pub const COMPRESSIONS: [(&str, bool); 2] = [("none", false), ("zstd", true)];
pub const VALIDATIONS: [(&str, bool); 2] = [("none", false), ("spirv", true)];

pub fn embed(fields: &Fields, place: &Place, world: &dyn World) -> Step<Embed> {
    let at = |key: &'static str| move |error: Error| error.at(fields.span(key));
    let symbol = fields.text("symbol")?.unwrap_or_else(|| text::to_c_identifier(fields.name));
    Embed::check_symbol(&symbol).map_err(at("symbol"))?;
    let rust = fields.choice("format", &FORMATS)?;
    let words = fields.choice("element", &ELEMENTS)?;
    let header = format!("{}.{}", fields.name, if rust { "rs" } else { "h" });
    let compress = fields.choice("compress", &COMPRESSIONS)?;
    // A recipe may choose its compression by an option, and keep its level.
    let is_chosen = fields.table.body.get("compress").is_some_and(|node| node.is_computed());
    let level = fields.integer("level")?.filter(|_| compress || !is_chosen);
    let embed = Embed {
        file: input_file(fields, "file", place, world)?.expect("the schema requires it"),
        packing: Packing {
            spirv: expected(fields)?,
            zstd: Packing::zstd_level(compress, level).map_err(at("level"))?,
        },
        array: Array {
            symbol,
            header: output_name(fields, "header", &header)?,
            rust,
            words,
            alignment: Embed::alignment(fields.integer("alignment")?, words)
                .map_err(at("alignment"))?,
        },
    };
    embed.check_words().map_err(at("element"))?;
    Ok(embed)
}

fn expected(fields: &Fields) -> Step<Option<Expected>> {
    let validate = fields.choice("validate", &VALIDATIONS)?;
    if !validate && !fields.has("expect") {
        return Ok(None);
    }
    if !validate && fields.has("validate") {
        let error =
            fields.span("validate").error("`expect` is about SPIR-V, which is always validated");
        return Err(error.hint("remove one of the two").into());
    }
    let models = Expected::ADDRESSING.map(|model| (model, model));
    let addressing =
        fields.has("expect.addressing").then(|| fields.choice("expect.addressing", &models));
    let version = |text: String| {
        let error =
            || fields.span("expect.max_version").error(format!("`{text}` is no version of SPIR-V"));
        Version::parse(&text).ok_or_else(|| error().hint("write it as in `\"1.2\"`"))
    };
    Ok(Some(Expected {
        addressing: addressing.transpose()?.map(String::from),
        max_version: fields.text("expect.max_version")?.map(version).transpose()?,
        exports: fields.list("expect.exports")?,
    }))
}
