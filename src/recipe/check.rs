//! Holds a table against its schema, whether or not its `when` will hold.

use super::schema::{Key, Shape};
use super::{Data, Entry, Node};
use crate::base::{Result, Span};

/// `title` names the table in messages, and `span` is where a missing key is reported.
pub fn check_table(table: &Node, keys: &[Key], title: &str, span: &Span) -> Result<()> {
    for Entry { key: name, span, value } in table.entries() {
        let Some(key) = keys.iter().find(|key| key.name == name) else {
            let error = span.error(format!("unknown key `{name}` in `{title}`"));
            return Err(error.suggest(name, keys.iter().map(|key| key.name)));
        };
        check_value(value, key, keys, title)?;
    }
    match keys.iter().find(|key| key.required && table.get(key.name).is_none()) {
        Some(key) => {
            let error = span.error(format!("`{title}` has no `{}`", key.name));
            Err(error.hint(format!("add `{}`: {}", key.name, key.meaning)))
        }
        None => Ok(()),
    }
}

fn check_value(value: &Node, key: &Key, siblings: &[Key], title: &str) -> Result<()> {
    let wanted = match (key.shape, &value.data) {
        (Shape::Any, _)
        | (Shape::Text, Data::Text(_))
        | (Shape::Condition, Data::Text(_) | Data::Bool(_))
        | (Shape::Bool, Data::Bool(_))
        | (Shape::Integer, Data::Integer(_))
        | (Shape::Map, Data::Table(_)) => return Ok(()),
        (Shape::List, Data::List(items)) => {
            let nested =
                items.iter().find(|item| matches!(item.data, Data::List(_) | Data::Table(_)));
            return nested.map_or(Ok(()), |item| Err(item.expected("a string")));
        }
        (Shape::Lists, Data::List(lists)) => {
            let key = Key { shape: Shape::List, ..*key };
            return lists.iter().try_for_each(|list| check_value(list, &key, siblings, title));
        }
        (Shape::Bool | Shape::Integer | Shape::List, _) if value.is_computed() => return Ok(()),
        (Shape::Table(keys), Data::Table(_)) => {
            return check_table(value, keys, title, &value.span);
        }
        (Shape::Additions, Data::List(additions)) => {
            let keys = Key::addable(siblings);
            let title = format!("[{}.add]]", title.trim_end_matches(']'));
            return additions.iter().try_for_each(|addition| match addition.data {
                Data::Table(_) => check_table(addition, &keys, &title, &addition.span),
                _ => Err(addition.expected("a table")),
            });
        }
        (Shape::Text, _) => "a string",
        (Shape::Condition, _) => "a condition in quotes",
        (Shape::Bool, _) => "true or false",
        (Shape::Integer, _) => "a number",
        (Shape::List, _) => "an array",
        (Shape::Lists, _) => "an array of arrays",
        (Shape::Map | Shape::Table(_), _) => "a table",
        (Shape::Additions, _) => "tables in double brackets",
    };
    let hint = match key.shape {
        Shape::Table(keys) => format!("write `{}.{} = ...`", key.name, keys[0].name),
        Shape::List => format!("write `{} = [...]`: {}", key.name, key.meaning),
        _ => format!("`{}` is {}", key.name, key.meaning),
    };
    Err(value.expected(wanted).hint(hint))
}
