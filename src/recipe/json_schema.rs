//! The tables of [`schema`](super::schema) as JSON Schema, for editors. It accepts what
//! [`check_table`](super::check_table) does.

use super::Kind;
use super::schema::{Key, Shape};
use serde_json::{Map, Value, json};

/// The schema of a recipe, and of the files that it includes.
pub fn of_recipe() -> Value {
    let of_kind = |kind: Kind| {
        let table = table(&kind.keys());
        let schema = match kind {
            Kind::Project | Kind::Meson => table,
            Kind::Require => json!({ "type": "array", "items": table }),
            _ => json!({ "type": "object", "additionalProperties": table }),
        };
        (kind.name().to_owned(), schema)
    };
    let kinds = Map::from_iter(Kind::ALL.map(of_kind));
    let schema = json!({ "type": "object", "properties": kinds, "additionalProperties": false });
    document("tepui recipe", schema)
}

/// The schema of a file that is one table.
pub fn of_file(title: &str, keys: &[Key]) -> Value {
    document(title, table(keys))
}

fn document(title: &str, mut schema: Value) -> Value {
    // The latest draft that every TOML editor knows.
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = title.into();
    schema
}

fn table(keys: &[Key]) -> Value {
    let property = |key: &Key| {
        let mut schema = value(key.shape, keys);
        schema["description"] = key.meaning.into();
        (key.name.to_owned(), schema)
    };
    json!({
        "type": "object",
        "properties": Map::from_iter(keys.iter().map(property)),
        "required": Vec::from_iter(keys.iter().filter(|key| key.required).map(|key| key.name)),
        "additionalProperties": false,
    })
}

fn value(shape: Shape, siblings: &[Key]) -> Value {
    // A pattern binds strings only.
    let or_computed = |kind: &str| json!({ "type": [kind, "string"], "pattern": r"\$\{" });
    match shape {
        Shape::Any => json!({}),
        Shape::Text => json!({ "type": "string" }),
        Shape::Condition => json!({ "type": ["string", "boolean"] }),
        Shape::Bool => or_computed("boolean"),
        Shape::Integer => or_computed("integer"),
        Shape::List => {
            let mut list = or_computed("array");
            list["items"] = json!({ "type": ["string", "integer", "boolean"] });
            list
        }
        Shape::Lists => json!({ "type": "array", "items": value(Shape::List, siblings) }),
        Shape::Map => json!({ "type": "object" }),
        Shape::Table(keys) => table(keys),
        Shape::Additions => json!({ "type": "array", "items": table(&Key::addable(siblings)) }),
    }
}
