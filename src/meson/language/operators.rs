//! Operators on values that are already evaluated.

use super::{Object, Value, join_paths, methods, sequence, size};
use crate::{
    base::{Error, Result},
    meson::syntax::ast::Operator,
};
use std::{cmp::Ordering, rc::Rc};

/// Adding up to this weight does not weigh the sum, so that a loop of `+=` takes linear time.
const LIGHT: usize = 16;

/// Any operator but `+`, `and` and `or`.
pub fn apply<O: Object>(operator: Operator, left: &Value<O>, right: &Value<O>) -> Result<Value<O>> {
    use Operator::{Divide, Equal, In, NotEqual, NotIn};
    let found = |found: bool| Some(Value::Bool(found == matches!(operator, In | Equal)));
    let result = match (left, operator, right) {
        (_, In | NotIn, Value::Array(items)) => found(items.contains(left)),
        (Value::Str(key), In | NotIn, Value::Dict(entries)) => found(entries.contains_key(key)),
        (Value::Str(part), In | NotIn, Value::Str(text)) => found(text.contains(&**part)),
        (Value::Str(a), Divide, Value::Str(b)) => Some(join_paths(&[a, b]).into()),
        (Value::Str(a), _, Value::Str(b)) => compare(operator, a.cmp(b)),
        (Value::Int(a), _, Value::Int(b)) => integers(operator, *a, *b)?,
        // Meson deprecates this, but accepts it.
        (Value::Int(a), _, Value::Bool(b)) => integers(operator, *a, i64::from(*b))?,
        (_, Equal | NotEqual, _) if left.type_name() == right.type_name() => found(left == right),
        _ => None,
    };
    result.ok_or_else(|| {
        let (symbol, a, b) = (operator.symbol(), left.type_name(), right.type_name());
        let error = Error::invalid(format!("cannot apply `{symbol}` to {a} and {b}"));
        match (a, b) {
            ("str", "int") | ("int", "str") => error.hint("use `.to_string()` or `.to_int()`"),
            _ => error,
        }
    })
}

fn compare<O>(operator: Operator, order: Ordering) -> Option<Value<O>> {
    Some(Value::Bool(match operator {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        Operator::GreaterOrEqual => order.is_ge(),
        _ => return None,
    }))
}

fn integers<O>(operator: Operator, a: i64, b: i64) -> Result<Option<Value<O>>> {
    let (a, b) = (i128::from(a), i128::from(b));
    // Division rounds down, so a remainder has the sign of the divisor.
    let quotient = || match b {
        0 => Err(Error::invalid("division by zero")),
        _ => Ok((a * b.signum()).div_euclid(b.abs())),
    };
    let exact = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => quotient()?,
        Operator::Remainder => a - quotient()? * b,
        _ => return Ok(compare(operator, a.cmp(&b))),
    };
    let number = i64::try_from(exact).map_err(|_| overflow())?;
    Ok(Some(Value::Int(number)))
}

pub fn overflow() -> Error {
    Error::invalid("the result does not fit in 64 bits")
}

/// `+`, in place unless `left` is shared. An error leaves `left` as it was. Returns the work done.
pub fn add<O: Object>(left: &mut Value<O>, right: &Value<O>) -> Result<usize> {
    let (added, length, shared) = match (&*left, right) {
        (Value::Str(a), Value::Str(b)) => {
            size::check_text(a.len() + b.len())?;
            *left = [&**a, &**b].concat().into();
            return size::weigh(left);
        }
        (Value::Array(a), Value::Array(_)) => (size::weigh(right)?, a.len(), Rc::strong_count(a)),
        // The item ends up one level deeper than it is now.
        (Value::Array(a), Value::Dict(_)) => {
            (size::weigh(&vec![right.clone()].into())?, a.len(), Rc::strong_count(a))
        }
        (Value::Array(a), _) => (size::weigh(right)?, a.len(), Rc::strong_count(a)),
        (Value::Dict(a), Value::Dict(_)) => (size::weigh(right)?, a.len(), Rc::strong_count(a)),
        _ => {
            *left = apply(Operator::Add, left, right)?;
            return Ok(0);
        }
    };
    let weighed = added > LIGHT || shared > 1;
    let present = if weighed { size::weigh(left)? } else { length };
    size::check_items(present + added)?;
    match (left, right) {
        (Value::Array(a), Value::Array(b)) => Rc::make_mut(a).extend_from_slice(b),
        (Value::Array(a), item) => Rc::make_mut(a).push(item.clone()),
        (Value::Dict(a), Value::Dict(b)) => {
            Rc::make_mut(a).extend(b.iter().map(|(key, item)| (key.clone(), item.clone())));
        }
        _ => {}
    }
    Ok(added + if weighed { present } else { 0 })
}

pub fn index<O: Object>(subject: &Value<O>, index: &Value<O>) -> Result<Value<O>> {
    match (subject, index) {
        (Value::Dict(entries), Value::Str(key)) => methods::entry(entries, key),
        (Value::Dict(_), _) => Err(index.expected("str")),
        (Value::Array(items), Value::Int(index)) => {
            Ok(items[sequence::position(*index, items.len())?].clone())
        }
        (Value::Str(text), Value::Int(index)) => {
            let skipped = sequence::position(*index, text.chars().count())?;
            Ok(text.chars().skip(skipped).take(1).collect::<String>().into())
        }
        (Value::Range(range), Value::Int(index)) => range.get(*index).map(Value::Int),
        (Value::Array(_) | Value::Str(_) | Value::Range(_) | Value::Object(_), _) => {
            Err(index.expected("int"))
        }
        _ => Err(Error::invalid(format!("{} cannot be indexed", subject.type_name()))),
    }
}
