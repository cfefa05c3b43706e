//! The tree of one file.
//!
//! Chains of operators, methods and `elif` are lists. So only brackets and blocks make the tree
//! deep, and one limit on those keeps every walk over it within the stack.

use crate::base::{SourceFile, Span};
use std::sync::Arc;

#[derive(Debug)]
pub struct Block {
    pub file: Arc<SourceFile>,
    pub statements: Vec<Statement>,
}

/// A [`Span`] without its file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub fn to(self, last: Place) -> Place {
        Place { start: self.start, end: last.end }
    }

    pub fn span(self, file: &Arc<SourceFile>) -> Span {
        Span { file: file.clone(), range: self.start..self.end }
    }
}

#[derive(Debug)]
pub struct Name {
    pub text: Arc<str>,
    pub place: Place,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// Of a block, only its keyword.
    pub place: Place,
}

#[derive(Debug)]
pub enum StatementKind {
    Expr(Expr),
    Assign(Name, Expr),
    Append(Name, Expr),
    If { branches: Vec<(Expr, Vec<Statement>)>, otherwise: Vec<Statement> },
    Foreach { names: Vec<Name>, items: Expr, body: Vec<Statement> },
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub place: Place,
}

#[derive(Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(i64),
    Str(Arc<str>),
    /// `f'...'`
    Format(Vec<Piece>),
    Variable(Arc<str>),
    Array(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Call(Box<Invocation>),
    Suffixed(Box<Expr>, Vec<Suffix>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Operators of one precedence, applied from the left.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    /// The condition and both outcomes.
    Ternary(Box<[Expr; 3]>),
}

#[derive(Debug)]
pub enum Piece {
    Text(Box<str>),
    Variable(Box<str>),
}

#[derive(Debug)]
pub enum Suffix {
    Method(Invocation),
    Index(Expr),
}

#[derive(Debug)]
pub struct Invocation {
    pub name: Name,
    pub positional: Vec<Expr>,
    pub named: Vec<(Name, Expr)>,
    /// A positional argument after a keyword. Meson minds only if the call is reached.
    pub misplaced: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    pub const COMPARISON: u8 = 2;

    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 0,
            Self::And => 1,
            Self::Add | Self::Subtract => 3,
            Self::Multiply | Self::Divide | Self::Remainder => 4,
            _ => Self::COMPARISON,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "or",
            Self::And => "and",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }
}
