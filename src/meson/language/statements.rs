//! Runs the statements of one file.

use super::{Host, Value, functions, operators};
use crate::{
    base::{Error, Result, SourceFile, Span, limits::MESON_STEPS, text},
    meson::syntax::ast::{Block, Expr, ExprKind, Name, Place, Statement, StatementKind},
};
use std::sync::Arc;

/// Touching this many items counts as a statement. That also bounds the memory that a file takes.
const WORK_PER_STEP: usize = 16;

/// The host may call this again from inside, for `subdir()`, and must limit how deep that goes.
pub fn run<H: Host>(host: &mut H, block: &Block) -> Result<()> {
    run_within(host, block, MESON_STEPS)
}

pub(super) fn run_within<H: Host>(host: &mut H, block: &Block, steps: usize) -> Result<()> {
    let mut evaluator = Evaluator { host, file: &block.file, steps, work: 0, loops: 0 };
    match evaluator.block(&block.statements) {
        Err(Stop::Error(error) | Stop::Fatal(error)) => Err(error),
        _ => Ok(()),
    }
}

/// The function that the first statement calls.
pub fn first_call(block: &Block) -> Option<&str> {
    match &block.statements.first()?.kind {
        StatementKind::Expr(Expr { kind: ExprKind::Call(call), .. }) => Some(&call.name.text),
        _ => None,
    }
}

/// Why evaluation does not simply go on.
pub enum Stop {
    /// The host has not seen this yet.
    Error(Error),
    /// The host gave up on this, or may not recover from it.
    Fatal(Error),
    Break,
    Continue,
    /// `subdir_done()`
    Done,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub type Flow<T> = Result<T, Stop>;

pub struct Evaluator<'a, H> {
    pub host: &'a mut H,
    file: &'a Arc<SourceFile>,
    steps: usize,
    /// Items touched so far.
    work: usize,
    /// Those around the current statement.
    loops: usize,
}

impl<H: Host> Evaluator<'_, H> {
    pub fn span(&self, place: Place) -> Span {
        place.span(self.file)
    }

    pub fn fail(&self, place: Place, error: Error) -> Stop {
        Stop::Error(error.at(&self.span(place)))
    }

    pub fn locate<T>(&self, place: Place, result: Result<T>) -> Flow<T> {
        result.map_err(|error| self.fail(place, error))
    }

    pub fn charge(&mut self, place: Place, work: usize) -> Flow<()> {
        self.work += work;
        if self.work / WORK_PER_STEP <= self.steps {
            return Ok(());
        }
        let message = format!("this file takes more than {} steps", self.steps);
        Err(Stop::Fatal(self.span(place).error(message).hint("make its loops shorter")))
    }

    fn block(&mut self, statements: &[Statement]) -> Flow<()> {
        for statement in statements {
            self.charge(statement.place, WORK_PER_STEP)?;
            match self.statement(statement) {
                Err(Stop::Error(error)) => self.host.recover(error).map_err(Stop::Fatal)?,
                other => other?,
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match &statement.kind {
            StatementKind::Expr(expr) => self.evaluate(expr).map(drop),
            StatementKind::Assign(name, expr) => self.assignment(name, expr),
            StatementKind::Append(name, expr) => self.append(name, expr, statement.place),
            StatementKind::If { branches, otherwise } => {
                for (condition, body) in branches {
                    match self.condition(condition)? {
                        Some(true) => return self.block(body),
                        Some(false) => {}
                        None => return Ok(()),
                    }
                }
                self.block(otherwise)
            }
            StatementKind::Foreach { names, items, body } => self.foreach(names, items, body),
            StatementKind::Break if self.loops > 0 => Err(Stop::Break),
            StatementKind::Continue if self.loops > 0 => Err(Stop::Continue),
            _ => Err(self.fail(statement.place, Error::invalid("this is not inside a loop"))),
        }
    }

    fn assign(&mut self, name: &Name, value: Value<H::Object>) -> Flow<()> {
        let result = functions::assign(self.host, &name.text, value);
        self.locate(name.place, result)
    }

    fn assignment(&mut self, name: &Name, expr: &Expr) -> Flow<()> {
        let value = match self.value(expr)? {
            Value::Object(object) => Value::Object(self.host.assigned(object)),
            other => other,
        };
        self.assign(name, value)
    }

    fn append(&mut self, name: &Name, expr: &Expr, place: Place) -> Flow<()> {
        let addition = self.value(expr)?;
        let result = match self.host.variables().get_mut(&name.text) {
            Some(value) => operators::add(value, &addition),
            // Either step fails: the name is unknown, or it is built in.
            None => {
                return self.variable(&name.text, name.place).and_then(|v| self.assign(name, v));
            }
        };
        self.charge(place, self.locate(place, result)?)
    }

    fn foreach(&mut self, names: &[Name], expr: &Expr, body: &[Statement]) -> Flow<()> {
        let subject = self.value(expr)?;
        let refusal = || subject.expected("an array, dict or range");
        let width = if matches!(subject, Value::Dict(_)) { 2 } else { 1 };
        // One value for each name, turn after turn.
        let mut values: Box<dyn Iterator<Item = Value<H::Object>>> = match &subject {
            Value::Array(items) => Box::new(items.iter().cloned()),
            Value::Range(range) => Box::new(range.numbers().map(Value::Int)),
            Value::Dict(entries) => Box::new(
                entries.iter().flat_map(|(key, item)| [Value::Str(key.clone()), item.clone()]),
            ),
            Value::Object(object) => {
                let items = self.host.items(object).ok_or_else(refusal);
                Box::new(self.locate(expr.place, items)?.into_iter())
            }
            _ => return Err(self.fail(expr.place, refusal())),
        };
        if names.len() != width {
            let wanted = text::count(width, "variable");
            let message = format!("a loop over this {} takes {wanted}", subject.type_name());
            return Err(self.fail(expr.place, Error::invalid(message)));
        }
        while let Some(first) = values.next() {
            self.charge(expr.place, WORK_PER_STEP)?;
            for (name, value) in names.iter().zip(std::iter::once(first).chain(&mut values)) {
                self.assign(name, value)?;
            }
            self.loops += 1;
            let outcome = self.block(body);
            self.loops -= 1;
            match outcome {
                Err(Stop::Break) => break,
                Err(Stop::Continue) => {}
                other => other?,
            }
        }
        Ok(())
    }
}
