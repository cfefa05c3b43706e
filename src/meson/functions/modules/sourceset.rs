//! The `sourceset` module: sources and dependencies under conditions that are decided later.

use super::Module;
use crate::base::{Error, Result};
use crate::meson::functions::configure::values_of;
use crate::meson::functions::no_method;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::Object;
use crate::meson::{Arg, Call, Value};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// Names in the configuration, and dependencies that have to be found.
    when: Vec<Arg>,
    if_true: Vec<Value>,
    if_false: Vec<Value>,
    /// The rules of other sets, which count if this one holds.
    inner: Vec<Rc<Rule>>,
}

/// Whether a name is on. Without a configuration, each counts as both on and off.
type Switches<'a> = Option<&'a dyn Fn(&Arg) -> Result<bool>>;

fn collect(rule: &Rule, is_on: Switches, all: &mut Vec<Value>) -> Result<()> {
    let mut holds = true;
    for condition in &rule.when {
        holds &= match condition.object() {
            Some(Object::Dependency(dependency)) => dependency.is_found(),
            _ => is_on.map_or(Ok(true), |is_on| is_on(condition))?,
        };
    }
    let dependencies =
        rule.when.iter().map(|arg| &arg.value).filter(|value| matches!(value, Value::Object(_)));
    let if_true = rule.if_true.iter().chain(dependencies).filter(|_| holds);
    for value in if_true.chain(rule.if_false.iter().filter(|_| !holds || is_on.is_none())) {
        all.extend((!all.contains(value)).then(|| value.clone()));
    }
    rule.inner.iter().filter(|_| holds).try_for_each(|inner| collect(inner, is_on, all))
}

fn apply(rules: &[Rule], is_on: Switches) -> Result<[Value; 2]> {
    let mut all = Vec::new();
    rules.iter().try_for_each(|rule| collect(rule, is_on, &mut all))?;
    let (dependencies, sources): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| matches!(it, Value::Object(Object::Dependency(_))));
    Ok([sources.into(), dependencies.into()])
}

impl Interpreter<'_> {
    pub(super) fn set_method(&mut self, rules: &RefCell<Vec<Rule>>, call: &Call) -> Result<Value> {
        call.only(&["when", "if_true", "if_false", "strict"])?;
        let (when, if_true) = (call.list("when"), [call.rest(0), call.list("if_true")].concat());
        let located = |items: Vec<Arg>| {
            let locate = |arg: &Arg| {
                if arg.str().is_ok() {
                    Ok(Object::File(self.file(arg)?).into())
                } else {
                    Ok(arg.value.clone())
                }
            };
            items.iter().map(locate).collect::<Result<Vec<Value>>>()
        };
        let rule = match &*call.name {
            "add" => Rule {
                when,
                if_true: located(if_true)?,
                if_false: located(call.list("if_false"))?,
                inner: Vec::new(),
            },
            "add_all" => {
                let mut inner = Vec::new();
                for arg in if_true {
                    let Some(Object::Module(Module::Set(other))) = arg.object() else {
                        return Err(arg.expected("a source set"));
                    };
                    inner.extend(other.borrow().iter().cloned().map(Rc::new));
                }
                Rule { when, inner, ..Rule::default() }
            }
            "all_sources" => return Ok(apply(&rules.borrow(), None)?[0].clone()),
            "all_dependencies" => return Ok(apply(&rules.borrow(), None)?[1].clone()),
            "apply" => {
                let (values, is_strict) = (values_of(call.at(0)?)?, !call.is_off("strict")?);
                let is_on = |name: &Arg| match values.get(name.str()?) {
                    Some((value, _)) => Ok(crate::meson::functions::template::is_set(value)),
                    None if is_strict => {
                        Err(Error::invalid(format!("the configuration has no `{}`", name.str()?)))
                    }
                    None => Ok(false),
                };
                return Ok(Object::Module(Module::Applied(Rc::new(apply(
                    &rules.borrow(),
                    Some(&is_on),
                )?)))
                .into());
            }
            _ => return Err(no_method("source set", call)),
        };
        rules.borrow_mut().push(rule);
        Ok(Value::Void)
    }
}
