//! The tables of [`schema`](super::schema) as JSON Schema, for editors. It accepts what
//! [`check_table`](super::check_table) does, but holds each choice to its words.

use super::Kind;
use super::schema::{Key, Shape};
use serde_json::{Map, Value, json};

/// The schema of a key's value beyond its shape. A key of an inner table is written with dots.
type Limit<'a> = &'a dyn Fn(&str) -> Option<Value>;

const COMPUTED: &str = r"\$\{";

/// The schema of a recipe, and of the files that it includes.
pub fn of_recipe(words: fn(Kind, &str) -> Option<Vec<&'static str>>) -> Value {
    let of_kind = |kind: Kind| {
        let table = table(&kind.keys(), &|key| {
            let words = words(kind, key)?;
            // Numbers, true and false need no quotes.
            let bare = words.iter().filter_map(|word| word.parse::<Value>().ok());
            let all = Vec::from_iter(words.iter().map(|word| json!(word)).chain(bare));
            Some(json!({ "anyOf": [{ "enum": all }, { "type": "string", "pattern": COMPUTED }] }))
        });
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

/// The schema of a file that is one table. `choices` has keys, each with all that it can be.
pub fn of_file(title: &str, keys: &[Key], choices: &[(&str, &[&str])]) -> Value {
    let limit = |key: &str| Some(json!({ "enum": choices.iter().find(|it| it.0 == key)?.1 }));
    document(title, table(keys, &limit))
}

fn document(title: &str, mut schema: Value) -> Value {
    // The latest draft that every TOML editor knows.
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = title.into();
    schema
}

fn table(keys: &[Key], limit: Limit) -> Value {
    let property = |key: &Key| {
        let mut schema = limit(key.name).unwrap_or_else(|| value(key, keys, limit));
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

fn value(key: &Key, siblings: &[Key], limit: Limit) -> Value {
    // A pattern binds strings only.
    let or_computed = |kind: &str| json!({ "type": [kind, "string"], "pattern": COMPUTED });
    match key.shape {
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
        Shape::Lists => {
            let list = value(&Key { shape: Shape::List, ..*key }, siblings, limit);
            json!({ "type": "array", "items": list })
        }
        Shape::Map => json!({ "type": "object" }),
        Shape::Table(keys) => table(keys, &|inner| limit(&format!("{}.{inner}", key.name))),
        Shape::Additions => {
            json!({ "type": "array", "items": table(&Key::addable(siblings), limit) })
        }
    }
}
