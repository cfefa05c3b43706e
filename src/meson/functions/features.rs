//! Feature options, and the keyword `required` that takes them.

use super::no_method;
use crate::base::{Error, Result};
use crate::meson::objects::{Feature, Object};
use crate::meson::{Call, Value};

/// Whether the build goes on without something.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    /// It is not even looked for.
    Unwanted,
}

impl Need {
    pub fn of(call: &Call, otherwise: Self) -> Result<Self> {
        let Some(arg) = call.get("required") else { return Ok(otherwise) };
        Ok(match &arg.value {
            Value::Bool(true)
            | Value::Object(Object::Feature(Feature { enabled: Some(true), .. })) => Self::Required,
            Value::Bool(false) | Value::Object(Object::Feature(Feature { enabled: None, .. })) => {
                Self::Optional
            }
            Value::Object(Object::Feature(_)) => Self::Unwanted,
            _ => return Err(arg.expected("bool or feature")),
        })
    }

    /// What `call` gives for something that is missing.
    pub fn without(self, call: &Call, error: Error, absent: Value) -> Result<Value> {
        match self {
            Self::Required => Err(error),
            _ if call.is_on("disabler")? => Ok(Value::Disabler),
            _ => Ok(absent),
        }
    }
}

pub fn method(feature: &Feature, call: &Call) -> Result<Value> {
    call.only(&["error_message"])?;
    let condition = || call.at(0)?.bool();
    let with = |enabled| Ok(Object::Feature(Feature { enabled, ..feature.clone() }).into());
    let force = |applies: bool, enabled: bool| match feature.enabled {
        _ if !applies => with(feature.enabled),
        Some(state) if state != enabled => {
            let state = if state { "enabled" } else { "disabled" };
            let reason =
                call.string("error_message")?.map_or(String::new(), |reason| format!(": {reason}"));
            Err(Error::invalid(format!("the feature `{}` cannot be {state}{reason}", feature.name)))
        }
        _ => with(Some(enabled)),
    };
    match &*call.name {
        "enabled" => Ok((feature.enabled == Some(true)).into()),
        "disabled" => Ok((feature.enabled == Some(false)).into()),
        "allowed" => Ok((feature.enabled != Some(false)).into()),
        "auto" => Ok(feature.enabled.is_none().into()),
        "require" => force(!condition()?, false),
        "disable_if" => force(condition()?, false),
        "enable_if" => force(condition()?, true),
        "disable_auto_if" => with(feature.enabled.or(condition()?.then_some(false))),
        "enable_auto_if" => with(feature.enabled.or(condition()?.then_some(true))),
        _ => Err(no_method("feature", call)),
    }
}
