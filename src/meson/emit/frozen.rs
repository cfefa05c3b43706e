//! Completes what evaluation has noted for `import`.

use super::What;
use crate::meson::Value;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Configuration, Dependency};
use crate::model::{ConfigValue, Filling, Frozen};
use std::rc::Rc;

pub fn of(it: &Interpreter) -> Frozen {
    let mut frozen = it.plan.frozen.clone();
    (frozen.name, frozen.version) = (it.project.name.clone(), it.project.version.clone());
    for file in it.configured.files.keys() {
        frozen.configured.entry(file.clone()).or_default();
    }
    for declared in &it.plan.targets {
        let What::Binary(binary) = &declared.what else { continue };
        // A partial dependency has other flags than its package.
        let place = |used: &Rc<Dependency>| {
            frozen.packages.iter().position(|it| {
                (&it.name, &it.compile, &it.link) == (&used.name, &used.compile, &used.link)
            })
        };
        let listed = (binary.headers.clone(), binary.external.iter().filter_map(place).collect());
        frozen.listed.insert(binary.names.output.clone(), listed);
    }
    frozen
}

pub fn filling(template: Option<&String>, values: &Configuration) -> Filling {
    let convert = |value: &Value| match value {
        Value::Bool(false) => ConfigValue::Switch(false),
        Value::Bool(true) => ConfigValue::Token(String::new()),
        other => ConfigValue::Token(other.display(false).unwrap_or_default()),
    };
    let values = values.iter().map(|(name, (value, _))| (name.clone(), convert(value))).collect();
    Filling { template: template.cloned(), values }
}
