//! What a bundled recipe with a `[meson]` table pins and chooses, for giving real Meson the same.

use std::path::Path;
use toml::{Table, Value};

pub struct MesonRecipe {
    pub file: String,
    pub sha256: String,
    /// As `-Dname=value`.
    pub options: Vec<String>,
}

impl MesonRecipe {
    /// `folder` starts from the checkout.
    pub fn read(folder: &str) -> Self {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("tepui.toml");
        let recipe: Table = std::fs::read_to_string(file).unwrap().parse().unwrap();
        let text = |value: &Value| match value {
            Value::Boolean(value) => value.to_string(),
            _ => value.as_str().unwrap().to_owned(),
        };
        let source = recipe["source"].as_table().unwrap().values().next().unwrap();
        let options = recipe["meson"]["options"].as_table().unwrap();
        Self {
            file: text(&source["file"]),
            sha256: text(&source["sha256"]),
            options: options.iter().map(|(name, to)| format!("-D{name}={}", text(to))).collect(),
        }
    }
}
