//! What the language asks of the program around it.

use super::{Call, Value};
use crate::base::{Error, Map, Result};
use std::sync::Arc;

pub type Variables<O> = Map<Arc<str>, Value<O>>;

/// A value that only the host understands, such as a target.
pub trait Object: Clone + PartialEq {
    /// Objects of different types cannot be compared.
    fn type_name(&self) -> &'static str;
    /// `None` if it cannot be printed.
    fn display(&self) -> Option<String>;
}

/// An error that the host returns without a span gets that of the call.
pub trait Host {
    type Object: Object;

    /// Those of the current project.
    fn variables(&mut self) -> &mut Variables<Self::Object>;
    /// A name such as `meson`, which cannot be assigned to.
    fn builtin(&self, name: &str) -> Option<Value<Self::Object>>;
    fn function(&mut self, call: Call<Self::Object>) -> Result<Value<Self::Object>>;
    fn method(
        &mut self,
        object: &Self::Object,
        call: Call<Self::Object>,
    ) -> Result<Value<Self::Object>>;
    fn index(&mut self, object: &Self::Object, index: i64) -> Result<Value<Self::Object>>;
    /// What `foreach` visits.
    fn items(&mut self, object: &Self::Object) -> Option<Vec<Value<Self::Object>>>;
    /// Gets the error of the innermost statement. `Ok` goes on with the next one.
    fn recover(&mut self, error: Error) -> Result<()>;

    /// What `name = object` stores. Meson copies objects that can change, such as environments.
    fn assigned(&mut self, object: Self::Object) -> Self::Object {
        object
    }
}
