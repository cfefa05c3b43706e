//! Evaluates expressions from left to right, and carries disablers through them.

use super::{
    Arg, Call, Host, Object, Value, functions, methods, operators, size,
    statements::{Evaluator, Flow, Stop},
    value::Dict,
};
use crate::{
    base::{Error, Result},
    meson::syntax::ast::{Expr, ExprKind, Invocation, Operator, Piece, Place, Suffix},
};
use indexmap::IndexMap;
use std::rc::Rc;

type Outcome<H> = Flow<Value<<H as Host>::Object>>;

impl<H: Host> Evaluator<'_, H> {
    /// The result may be void.
    pub fn evaluate(&mut self, expr: &Expr) -> Outcome<H> {
        match &expr.kind {
            ExprKind::Bool(flag) => Ok(Value::Bool(*flag)),
            ExprKind::Int(number) => Ok(Value::Int(*number)),
            ExprKind::Str(text) => Ok(Value::Str(text.clone())),
            ExprKind::Format(pieces) => self.format(pieces, expr.place),
            ExprKind::Variable(name) => self.variable(name, expr.place),
            ExprKind::Array(items) => self.array(items, expr.place),
            ExprKind::Dict(entries) => self.dict(entries, expr.place),
            ExprKind::Call(invocation) => self.function(invocation),
            ExprKind::Suffixed(subject, suffixes) => self.suffixed(subject, suffixes),
            ExprKind::Not(inner) => {
                self.condition(inner).map(|flag| flag.map_or(Value::Disabler, |f| Value::Bool(!f)))
            }
            ExprKind::Negate(inner) => self.negate(inner),
            ExprKind::Chain(first, rest) => match rest.first() {
                Some((Operator::And, _)) => self.logic(first, rest, false),
                Some((Operator::Or, _)) => self.logic(first, rest, true),
                _ => self.chain(first, rest),
            },
            ExprKind::Ternary(parts) => match self.condition(&parts[0])? {
                Some(flag) => self.evaluate(&parts[if flag { 1 } else { 2 }]),
                None => Ok(Value::Disabler),
            },
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Outcome<H> {
        match self.evaluate(expr) {
            Ok(Value::Void) => Err(self.fail(expr.place, Error::invalid("this returns no value"))),
            other => other,
        }
    }

    /// `None` for a disabler.
    pub fn condition(&mut self, expr: &Expr) -> Flow<Option<bool>> {
        match self.evaluate(expr)? {
            Value::Bool(flag) => Ok(Some(flag)),
            Value::Disabler => Ok(None),
            other => Err(self.fail(expr.place, other.expected("bool"))),
        }
    }

    pub fn variable(&mut self, name: &str, place: Place) -> Outcome<H> {
        let found = self.host.variables().get(name).cloned().or_else(|| self.host.builtin(name));
        let result = found.ok_or_else(|| functions::unknown_variable(self.host, name));
        self.locate(place, result)
    }

    /// Holds `value` to the limits, and counts the work of one walk over it.
    fn weigh(&mut self, place: Place, value: &Value<H::Object>) -> Flow<()> {
        if let Value::Str(text) = value {
            self.locate(place, size::check_text(text.len()))?;
        }
        self.charge(place, self.locate(place, size::weigh(value))?)
    }

    fn made(&mut self, place: Place, result: Result<Value<H::Object>>) -> Outcome<H> {
        let value = self.locate(place, result)?;
        self.weigh(place, &value).map(|()| value)
    }

    fn format(&mut self, pieces: &[Piece], place: Place) -> Outcome<H> {
        let mut out = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Variable(name) => {
                    let printed = self.variable(name, place)?.print(&mut out, false);
                    self.locate(place, printed)?;
                }
            }
        }
        self.made(place, Ok(out.into()))
    }

    fn array(&mut self, items: &[Expr], place: Place) -> Outcome<H> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.value(item)?);
        }
        self.made(place, Ok(values.into()))
    }

    fn dict(&mut self, entries: &[(Expr, Expr)], place: Place) -> Outcome<H> {
        let mut dict = Dict::with_capacity(entries.len());
        for (key, item) in entries {
            let text = match self.evaluate(key)? {
                Value::Str(text) => text,
                other => return Err(self.fail(key.place, other.expected("str"))),
            };
            if dict.insert(text.clone(), self.value(item)?).is_some() {
                let message = format!("the dict already has a key `{text}`");
                return Err(self.fail(key.place, Error::invalid(message)));
            }
        }
        self.made(place, Ok(Value::Dict(Rc::new(dict))))
    }

    fn negate(&mut self, inner: &Expr) -> Outcome<H> {
        let result = match self.evaluate(inner)? {
            Value::Int(n) => n.checked_neg().map(Value::Int).ok_or_else(operators::overflow),
            Value::Disabler => Ok(Value::Disabler),
            other => Err(other.expected("int")),
        };
        self.locate(inner.place, result)
    }

    /// Stops at the first operand that is `decisive`.
    fn logic(&mut self, first: &Expr, rest: &[(Operator, Expr)], decisive: bool) -> Outcome<H> {
        for operand in std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand)) {
            match self.condition(operand)? {
                None => return Ok(Value::Disabler),
                Some(flag) if flag == decisive => return Ok(Value::Bool(decisive)),
                Some(_) => {}
            }
        }
        Ok(Value::Bool(!decisive))
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Outcome<H> {
        let mut left = self.value(first)?;
        for (operator, operand) in rest {
            if matches!(left, Value::Disabler) {
                break;
            }
            let right = self.value(operand)?;
            left = self.operate(left, *operator, right, first.place.to(operand.place))?;
        }
        Ok(left)
    }

    fn operate(
        &mut self,
        mut left: Value<H::Object>,
        operator: Operator,
        right: Value<H::Object>,
        place: Place,
    ) -> Outcome<H> {
        match (operator, &right) {
            (_, Value::Disabler) => return Ok(right),
            (Operator::Add, _) => {
                let work = self.locate(place, operators::add(&mut left, &right))?;
                return self.charge(place, work).map(|()| left);
            }
            (Operator::In | Operator::NotIn, Value::Dict(_)) => {}
            _ => self.weigh(place, &right)?,
        }
        self.made(place, operators::apply(operator, &left, &right))
    }

    fn suffixed(&mut self, subject: &Expr, suffixes: &[Suffix]) -> Outcome<H> {
        let mut value = self.value(subject)?;
        for suffix in suffixes {
            value = match suffix {
                Suffix::Method(invocation) => self.method(&value, invocation),
                Suffix::Index(index) => self.index(&value, index),
            }?;
        }
        Ok(value)
    }

    fn index(&mut self, subject: &Value<H::Object>, index: &Expr) -> Outcome<H> {
        match subject {
            Value::Disabler => return Ok(Value::Disabler),
            Value::Str(_) => self.weigh(index.place, subject)?,
            _ => {}
        }
        let result = match (subject, self.value(index)?) {
            (Value::Object(object), Value::Int(number)) => self.host.index(object, number),
            (_, key) => operators::index(subject, &key),
        };
        self.locate(index.place, result)
    }

    fn method(&mut self, subject: &Value<H::Object>, invocation: &Invocation) -> Outcome<H> {
        let (mut call, place) = (self.arguments(invocation)?, invocation.name.place);
        if call.is_disabled() {
            return Ok(Value::Disabler);
        }
        if let Value::Object(object) = subject {
            let result = self.host.method(object, without_trailing_defaults(call));
            return self.locate(place, result);
        }
        if !matches!(&*call.name, "get" | "has_key" | "length") {
            self.weigh(place, subject)?;
        }
        self.made(place, methods::call(subject, &mut call))
    }

    fn function(&mut self, invocation: &Invocation) -> Outcome<H> {
        let mut call = self.arguments(invocation)?;
        if !functions::takes_disablers(&call.name) {
            if call.is_disabled() {
                return Ok(Value::Disabler);
            }
            call = without_trailing_defaults(call);
        }
        if &*call.name == "subdir_done" {
            call.plain(0, 0)?;
            return Err(Stop::Done);
        }
        let result = functions::call(self.host, call);
        self.locate(invocation.name.place, result)
    }

    fn argument(&mut self, expr: &Expr) -> Flow<Arg<H::Object>> {
        let value = self.value(expr)?;
        if let Value::Array(_) = value {
            self.weigh(expr.place, &value)?;
        }
        Ok(Arg { value, span: self.span(expr.place) })
    }

    fn arguments(&mut self, invocation: &Invocation) -> Flow<Call<H::Object>> {
        if let Some(place) = invocation.misplaced {
            let error = Error::invalid("positional arguments must come before keywords");
            return Err(self.fail(place, error));
        }
        let mut call = Call {
            name: invocation.name.text.clone(),
            span: self.span(invocation.name.place),
            positional: Vec::with_capacity(invocation.positional.len()),
            named: IndexMap::with_capacity(invocation.named.len()),
        };
        for expr in &invocation.positional {
            call.positional.push(self.argument(expr)?);
        }
        // Of a keyword that is given twice, the last counts.
        for (name, expr) in &invocation.named {
            call.named.insert(name.text.clone(), self.argument(expr)?);
        }
        if !call.named.is_empty() {
            expand_keywords(&mut call)?;
        }
        Ok(call)
    }
}

/// Spreads `kwargs:`, and drops the keywords that are `default()`.
fn expand_keywords<O: Object>(call: &mut Call<O>) -> Result<()> {
    let is_given = |arg: &Arg<O>| !matches!(arg.value, Value::Default);
    if let Some(more) = call.named.shift_remove("kwargs").filter(is_given) {
        for (key, value) in more.dict()? {
            if &**key == "kwargs" {
                return Err(more.span.error("`kwargs` cannot hold another `kwargs`"));
            }
            if let Some(first) = call.named.insert(key.clone(), more.with(value.clone())) {
                return Err(first.span.error(format!("`{key}` is also given in `kwargs`")));
            }
        }
    }
    if !call.named.values().all(is_given) {
        call.named.retain(|_, arg| is_given(arg));
    }
    Ok(())
}

fn without_trailing_defaults<O>(mut call: Call<O>) -> Call<O> {
    while call.positional.pop_if(|arg| matches!(arg.value, Value::Default)).is_some() {}
    call
}
