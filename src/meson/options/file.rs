//! `meson.options` and `meson_options.txt`: the same language, with `option` as its one function.

use super::{Declared, Kind, Options, Successor, is_builtin};
use crate::base::{Error, Result};
use crate::meson::language::{self, Host, Variables};
use crate::meson::objects::Object;
use crate::meson::syntax::Block;
use crate::meson::{Call, Value};
use std::rc::Rc;

struct Reader<'a>(&'a mut Options, Variables<Object>);

impl Options {
    pub fn declare_all(&mut self, file: &Block) -> Result<()> {
        language::run(&mut Reader(self, Variables::default()), file)
    }
}

fn declared(call: &Call) -> Result<Declared> {
    call.only(&["type", "value", "choices", "description", "yield", "min", "max", "deprecated"])?;
    let choices = call.strings("choices")?;
    let bound = |key: &str, otherwise: i64| match call.get(key) {
        Some(arg) => arg.value.display(false)?.parse().map_err(|_| arg.expected("int")),
        None => Ok(otherwise),
    };
    let mut option = match call.string("type")?.as_deref() {
        Some("boolean") => Declared::new(Kind::Bool, Vec::new(), true.into()),
        Some("string") => Declared::new(Kind::Text, Vec::new(), "".into()),
        Some("integer") => Declared::new(
            Kind::Integer(bound("min", i64::MIN)?..=bound("max", i64::MAX)?),
            Vec::new(),
            0.into(),
        ),
        Some("combo") if !choices.is_empty() => {
            Declared::new(Kind::Choice, choices.clone(), choices[0].as_str().into())
        }
        Some("combo") => {
            return Err(Error::invalid("a combo has nothing to choose from").hint("add `choices`"));
        }
        Some("array") => Declared::new(
            Kind::List,
            choices.clone(),
            choices.into_iter().map(Value::from).collect(),
        ),
        Some("feature") => Declared::feature(),
        _ => {
            let hint = "choose from `boolean`, `string`, `integer`, `combo`, `array` and `feature`";
            return Err(Error::invalid("the option has no known `type`").hint(hint));
        }
    };
    if let Some(default) = call.get("value") {
        option.value = option.read(&default.value).map_err(|error| {
            default
                .span
                .error(format!("the default {error}"))
                .hint(error.advice().unwrap_or_default())
        })?;
    }
    option.description = call.string("description")?.unwrap_or_default();
    option.yields = call.is_on("yield")?;
    option.successor = match call.get("deprecated").map(|arg| &arg.value) {
        Some(Value::Str(other)) => {
            Successor { option: Some(other.to_string()), values: Vec::new() }
        }
        Some(Value::Dict(values)) => {
            let values = values.iter().map(|(old, new)| Ok((old.to_string(), new.display(false)?)));
            Successor { option: None, values: values.collect::<Result<_>>()? }
        }
        _ => Successor::default(),
    };
    Ok(option)
}

impl Host for Reader<'_> {
    type Object = Object;

    fn variables(&mut self) -> &mut Variables<Object> {
        &mut self.1
    }

    fn builtin(&self, _: &str) -> Option<Value> {
        None
    }

    fn function(&mut self, call: Call) -> Result<Value> {
        if &*call.name != "option" {
            return Err(Error::invalid("an options file can only call `option`"));
        }
        call.arity(1, 1)?;
        let name = call.at(0)?.str()?;
        if self.0.0.contains_key(name) && is_builtin(name) {
            return Err(Error::invalid(format!("`{name}` is one of Meson's own options"))
                .hint("choose another name"));
        }
        self.0.0.insert(name.to_owned(), Rc::new(declared(&call)?));
        Ok(Value::Void)
    }

    fn method(&mut self, _: &Object, _: Call) -> Result<Value> {
        unreachable!("an options file has no objects")
    }

    fn index(&mut self, _: &Object, _: i64) -> Result<Value> {
        unreachable!("an options file has no objects")
    }

    fn items(&mut self, _: &Object) -> Option<Vec<Value>> {
        None
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        Err(error)
    }
}
