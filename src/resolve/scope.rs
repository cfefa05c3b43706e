//! What expressions can see, and their evaluation.
//!
//! A name that has no value yet reads as undefined, and the scope notes it. The expression's
//! result is then thrown away, and its table is tried again once the name is defined.

use super::expression::{self, Piece};
use super::{Halt, Step, options};
use crate::base::{Error, Map, Set, Span, limits, text};
use crate::model::Language;
use crate::recipe::{Data, Kind, Node, Table};
use minijinja::value::{Object, ObjectRepr};
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};
use parking_lot::Mutex;
use std::sync::{Arc, LazyLock};

/// The variables of `each`, and `out`.
pub type Locals = Vec<(Arc<str>, Value)>;

/// Values that describe the build as a whole. They are filed under [`Kind::Project`].
const GLOBALS: [&str; 6] = ["project", "checkouts", "toolchain", "profile", "compiler", "target"];
/// Tables that expressions cannot name.
const HIDDEN: [Kind; 6] =
    [Kind::Install, Kind::Meson, Kind::Project, Kind::Profile, Kind::Require, Kind::Test];

static ENGINE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(limits::EXPRESSION_STEPS));
    engine.add_filter("identifier", |name: &str| text::to_c_identifier(name));
    engine.add_filter("c_string", |text: &str| text::c_string(text));
    engine.add_filter("version_matches", |version: &str, limits: &str| {
        expression::version_matches(version, limits)
            .map_err(|error| minijinja::Error::new(ErrorKind::InvalidOperation, error.to_string()))
    });
    engine
});

#[derive(Clone, Debug, Default)]
pub struct Scope(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    values: Map<(Kind, String), Value>,
    defined: Vec<(Kind, String)>,
    /// Targets whose paths were read, and which must therefore be built first.
    named_targets: Vec<(Kind, String)>,
    /// The first name without a value in the current expression.
    awaited: Option<(Kind, String)>,
    /// Why the current expression met an undefined value.
    undefined: Option<Error>,
    produced: usize,
    features: Set<String>,
    /// Whether the current expression read a feature.
    read_feature: bool,
}

/// Something that was not found or is switched off: false as a condition, an error as text.
#[derive(Debug)]
pub struct Absent(pub String);

impl Object for Absent {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        false
    }
}

pub fn absent(why: String) -> Value {
    Value::from_object(Absent(why))
}

/// A value with fixed fields, such as a package.
#[derive(Debug)]
pub struct Record {
    pub title: String,
    pub fields: Map<String, Value>,
    pub found: bool,
}

/// A [`Record`] while an expression looks at it.
#[derive(Debug)]
struct OpenRecord(Arc<Record>, Scope);

impl Object for Record {}

impl Object for OpenRecord {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (Self(record, scope), key) = (&**self, key.as_str()?);
        record.fields.get(key).cloned().or_else(|| {
            let error = match record.found {
                true => Error::invalid(format!("`{}` has no `{key}`", record.title))
                    .suggest(key, record.fields.keys().map(String::as_str)),
                false => Error::invalid(format!(
                    "`{}` was not found, so it has no `{key}`",
                    record.title
                ))
                .hint(format!("add `when = \"{}\"`", record.title)),
            };
            scope.0.lock().undefined = Some(error);
            None
        })
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.0.found
    }
}

/// A value as it is written, with no expression in it evaluated.
pub fn literal(node: &Node) -> Value {
    match &node.data {
        Data::Text(text) => Value::from(text),
        Data::Integer(number) => Value::from(*number),
        Data::Bool(value) => Value::from(*value),
        Data::List(items) => items.iter().map(literal).collect(),
        Data::Table(entries) => Value::from_pairs(
            entries.iter().map(|entry| (entry.key.as_str(), literal(&entry.value))),
        ),
    }
}

pub fn is_record(value: &Value) -> bool {
    value.downcast_object_ref::<OpenRecord>().is_some()
}

pub fn record<'a>(title: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    Value::from_object(Record { title: title.to_owned(), fields, found: true })
}

/// `option`, `probe` and the other kinds.
#[derive(Debug)]
struct Namespace(Kind, Scope);

impl Object for Namespace {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (Self(kind, scope), name) = (&**self, key.as_str()?);
        scope.look_up(
            *kind,
            if *kind == Kind::Option { options::canonical(name) } else { name.into() },
        )
    }
}

#[derive(Debug)]
struct Root(Locals, Scope);

impl Object for Root {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (Self(locals, scope), name) = (&**self, key.as_str()?);
        if let Some((_, value)) = locals.iter().rfind(|(local, _)| **local == *name) {
            return Some(value.clone());
        }
        if GLOBALS.contains(&name) {
            return scope.look_up(Kind::Project, name.into());
        }
        let kinds = Kind::ALL.into_iter().filter(|kind| !HIDDEN.contains(kind));
        if let Some(kind) = kinds.clone().find(|kind| kind.name() == name) {
            return Some(Value::from_object(Namespace(kind, scope.clone())));
        }
        if !ENGINE.globals().any(|(function, _)| function == name) {
            let known = locals
                .iter()
                .map(|(name, _)| &**name)
                .chain(GLOBALS)
                .chain(kinds.map(|kind| kind.name()));
            scope.0.lock().undefined =
                Some(Error::invalid(format!("unknown name `{name}`")).suggest(name, known));
        }
        None
    }
}

impl Scope {
    pub fn new(project: &Table) -> Self {
        let text = |key| {
            Value::from(project.body.get(key).and_then(|node| node.text().ok()).unwrap_or_default())
        };
        let scope = Self::default();
        let folder = ("dir", Value::from(project.body.folder()));
        scope.define_global(
            "project",
            ["name", "version"].map(|key| (key, text(key))).into_iter().chain([folder]),
        );
        scope
    }

    pub fn define(&self, kind: Kind, name: &str, value: Value) {
        let mut state = self.0.lock();
        state.values.insert((kind, name.to_owned()), value);
        state.defined.push((kind, name.to_owned()));
    }

    pub fn define_global<'a>(
        &self,
        name: &str,
        fields: impl IntoIterator<Item = (&'a str, Value)>,
    ) {
        self.define(Kind::Project, name, record(name, fields));
    }

    pub fn get(&self, kind: Kind, name: &str, span: &Span) -> Step<Value> {
        self.look_up(kind, name.to_owned())
            .ok_or_else(|| Halt::Name(kind, name.to_owned(), span.clone()))
    }

    /// What was defined since the last call.
    pub fn take_defined(&self) -> Vec<(Kind, String)> {
        std::mem::take(&mut self.0.lock().defined)
    }

    /// The targets whose paths were read since the last call.
    pub fn take_named_targets(&self) -> Vec<(Kind, String)> {
        std::mem::take(&mut self.0.lock().named_targets)
    }

    fn look_up(&self, kind: Kind, name: String) -> Option<Value> {
        let (mut state, key) = (self.0.lock(), (kind, name));
        let Some(value) = state.values.get(&key).cloned() else {
            state.awaited.get_or_insert(key);
            return None;
        };
        state.read_feature |= kind == Kind::Option && state.features.contains(&key.1);
        if matches!(
            kind,
            Kind::Config
                | Kind::Generate
                | Kind::External
                | Kind::Embed
                | Kind::Library
                | Kind::Executable
        ) {
            state.named_targets.push(key);
        }
        let open = |record| Value::from_object(OpenRecord(record, self.clone()));
        Some(value.downcast_object().map_or(value, open))
    }

    fn evaluate(&self, source: &str, span: &Span, locals: &Locals) -> Step<Value> {
        self.evaluate_as(source, false, span, locals)
    }

    pub fn mark_feature(&self, name: &str) {
        self.0.lock().features.insert(name.to_owned());
    }

    fn evaluate_as(
        &self,
        source: &str,
        is_condition: bool,
        span: &Span,
        locals: &Locals,
    ) -> Step<Value> {
        if source.len() > limits::EXPRESSION_BYTES {
            let message = format!("an expression has at most {} bytes", limits::EXPRESSION_BYTES);
            return Err(span.error(message).into());
        }
        self.0.lock().awaited = None;
        let root = Value::from_object(Root(locals.clone(), self.clone()));
        let result = ENGINE.compile_expression(source).and_then(|expression| expression.eval(root));
        let size =
            result.as_ref().map_or(Ok(0), expression::measure).map_err(|error| error.at(span))?;
        let mut state = self.0.lock();
        let undefined = state.undefined.take();
        let mistake =
            likely_mistake(source, is_condition, std::mem::take(&mut state.read_feature), locals);
        match state.awaited.take() {
            Some((Kind::Project, name)) if name != "profile" => {
                return Err(Halt::Compiler(Language::C));
            }
            Some((kind, name)) => return Err(Halt::Name(kind, name, span.clone())),
            None => state.produced += size,
        }
        let no_value = || {
            Error::invalid(format!("`{}` has no value", source.trim())).hint(
                if source.contains(" if ") {
                    "an `if` needs its `else`"
                } else {
                    "check the name, or add `| default(...)`"
                },
            )
        };
        let error = match result {
            Ok(_) if let Some(mistake) = mistake => mistake,
            _ if state.produced > limits::RECIPE_VALUE_SIZE => expression::too_large(limits::RECIPE_VALUE_SIZE),
            Ok(value) if !expression::has_undefined(&value) => return Ok(value),
            Ok(_) => undefined.unwrap_or_else(no_value),
            Err(error) if error.kind() == ErrorKind::OutOfFuel => {
                Error::invalid(format!("this takes more than the limit of {} steps", limits::EXPRESSION_STEPS))
            }
            Err(error) => undefined.unwrap_or_else(|| {
                let detail = error.detail().map_or(error.kind().to_string(), str::to_owned);
                Error::invalid(format!("cannot evaluate `{}`: {detail}", source.trim()))
                    .hint("expressions are Jinja's: `and`, `or`, `not`, `==`, `in`, `a if c else b`, `x | upper`")
            }),
        };
        Err(error.at(span).into())
    }

    /// A string that is one whole expression keeps that expression's type.
    fn interpolate(&self, text: &str, span: &Span, locals: &Locals) -> Step<Value> {
        if !text.contains("${") {
            return Ok(Value::from(text));
        }
        let pieces = expression::split(text).map_err(|error| error.at(span))?;
        if let [Piece::Expression(source)] = pieces[..] {
            return self.evaluate(source, span, locals);
        }
        let mut joined = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => joined += text,
                Piece::Expression(source) => {
                    let value = self.evaluate(source, span, locals)?;
                    joined += &expression::to_text(&value).map_err(|error| error.at(span))?;
                }
            }
        }
        Ok(Value::from(joined))
    }

    pub fn text(&self, text: &str, span: &Span, locals: &Locals) -> Step<String> {
        Ok(expression::to_text(&self.interpolate(text, span, locals)?)
            .map_err(|error| error.at(span))?)
    }

    pub fn value(&self, node: &Node, locals: &Locals) -> Step<Value> {
        Ok(match &node.data {
            Data::Text(text) => self.interpolate(text, &node.span, locals)?,
            Data::Integer(_) | Data::Bool(_) => literal(node),
            Data::List(items) => {
                items.iter().map(|item| self.value(item, locals)).collect::<Step<_>>()?
            }
            Data::Table(entries) => {
                let pairs = entries
                    .iter()
                    .map(|entry| Ok((entry.key.as_str(), self.value(&entry.value, locals)?)));
                Value::from_pairs(pairs.collect::<Step<Vec<_>>>()?)
            }
        })
    }

    /// The items of an array, with where each was written. An expression that gives a list
    /// stands for that list's items.
    pub fn items<'n>(&self, node: &'n Node, locals: &Locals) -> Step<Vec<(Value, &'n Span)>> {
        let written =
            if let Data::List(items) = &node.data { items } else { std::slice::from_ref(node) };
        let mut items = Vec::new();
        for item in written {
            let value = self.value(item, locals)?;
            match value.try_iter() {
                Ok(inner) if expression::is_list(&value) && matches!(item.data, Data::Text(_)) => {
                    items.extend(inner.map(|value| (value, &item.span)));
                }
                _ => items.push((value, &item.span)),
            }
        }
        Ok(items)
    }

    pub fn condition(&self, node: &Node, locals: &Locals) -> Step<bool> {
        let Data::Text(text) = &node.data else { return Ok(self.value(node, locals)?.is_true()) };
        let source = match expression::split(text.trim()).as_deref() {
            Ok([Piece::Expression(source)]) => source,
            Ok([Piece::Expression(_), ..]) => {
                return Err(node
                    .span
                    .error("a condition is one expression")
                    .hint("write it without `${}`")
                    .into());
            }
            _ => text.as_str(),
        };
        let value = self.evaluate_as(source, true, &node.span, locals)?;
        Ok(value.is_true())
    }
}

/// Expressions that Jinja evaluates without complaint, but never to what was meant.
fn likely_mistake(
    source: &str,
    is_condition: bool,
    read_feature: bool,
    locals: &Locals,
) -> Option<Error> {
    let mut words = text::words(source);
    let is_tested =
        is_condition || words.clone().any(|word| ["if", "and", "or", "not"].contains(&word));
    if read_feature && is_tested && !words.any(|word| options::FEATURE.contains(&word)) {
        let error = Error::invalid(
            "a feature is not a condition, because `auto` is neither true nor false",
        );
        return Some(error.hint("compare it, as in `option.name != 'disabled'`"));
    }
    let tokens: Vec<_> = source.split_whitespace().collect();
    let compared = |pair: &[&str]| {
        let fields = [("profile", "name"), ("compiler", "id"), ("target", "arch")];
        fields.into_iter().find(|(name, _)| {
            *name == pair[0].trim_start_matches('(') && ["==", "!=", "in"].contains(&pair[1])
        })
    };
    let (name, field) = tokens
        .windows(2)
        .find_map(compared)
        .filter(|(name, _)| locals.iter().all(|(local, _)| **local != **name))?;
    Some(
        Error::invalid(format!("`{name}` has fields, and equals no text"))
            .hint(format!("compare `{name}.{field}`")),
    )
}
