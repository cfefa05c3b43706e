//! Builds the tree by recursive descent, and stops at the first error.

use super::{
    ast::*,
    lexer::{Lexer, Token},
    strings,
};
use crate::base::{Error, Map, Result, SourceFile, limits};
use std::sync::Arc;

pub fn parse(file: &Arc<SourceFile>) -> Result<Block> {
    let mut lexer = Lexer::new(file);
    let (token, place) = lexer.next()?;
    let names = Map::default();
    let mut parser =
        Parser { file, lexer, token, place, previous: place, depth: 0, in_ternary: false, names };
    let statements = parser.statements()?;
    if parser.token != Token::End {
        return Err(parser.error(parser.place, format!("{} belongs to no block", parser.found())));
    }
    Ok(Block { file: file.clone(), statements })
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    lexer: Lexer<'a>,
    token: Token,
    place: Place,
    previous: Place,
    depth: usize,
    in_ternary: bool,
    /// Most names occur many times, and share one allocation.
    names: Map<&'a str, Arc<str>>,
}

impl<'a> Parser<'a> {
    fn text(&self, place: Place) -> &'a str {
        &self.file.text[place.start..place.end]
    }

    fn error(&self, place: Place, message: impl Into<String>) -> Error {
        place.span(self.file).error(message)
    }

    fn found(&self) -> String {
        match self.token {
            Token::End => "the end of the file".into(),
            Token::Newline => "the end of the line".into(),
            Token::Str { .. } => "a string".into(),
            _ => format!("`{}`", self.text(self.place)),
        }
    }

    fn expected(&self, what: &str) -> Error {
        self.error(self.place, format!("expected {what}, found {}", self.found()))
    }

    fn advance(&mut self) -> Result<()> {
        self.previous = self.place;
        (self.token, self.place) = self.lexer.next()?;
        Ok(())
    }

    fn eat(&mut self, token: Token) -> Result<bool> {
        if self.token != token {
            return Ok(false);
        }
        self.advance().map(|()| true)
    }

    fn expect(&mut self, token: Token, what: &str) -> Result<()> {
        if self.eat(token)? { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Steps over the token that opens a bracket or block, and returns its place.
    fn open(&mut self) -> Result<Place> {
        self.depth += 1;
        if self.depth > limits::MESON_NESTING {
            let message = format!("this is nested more than {} deep", limits::MESON_NESTING);
            return Err(self.error(self.place, message).hint("move a part into a variable"));
        }
        self.advance().map(|()| self.previous)
    }

    fn close(&mut self, opening: Place, token: Token, text: &str) -> Result<()> {
        self.depth -= 1;
        if self.eat(token)? {
            return Ok(());
        }
        let (opener, line) = (self.text(opening), opening.span(self.file).line());
        let error = self.expected(&format!("`{text}`"));
        Err(match self.token {
            Token::End => self
                .error(opening, format!("this `{opener}` is never closed"))
                .hint(format!("add `{text}`")),
            Token::Mark(b'=') => error.hint("write `name: value` to pass a keyword argument"),
            Token::Name | Token::Str { .. } => {
                error.hint(format!("add a comma, or close the `{opener}` of line {line}"))
            }
            _ => error.hint(format!("the `{opener}` of line {line} is still open")),
        })
    }

    fn name(&mut self) -> Result<Name> {
        self.expect(Token::Name, "a name")?;
        let text = self.text(self.previous);
        let text = self.names.entry(text).or_insert_with(|| text.into()).clone();
        Ok(Name { text, place: self.previous })
    }

    fn as_name(&self, expr: Expr, role: &str) -> Result<Name> {
        match expr.kind {
            ExprKind::Variable(text) => Ok(Name { text, place: expr.place }),
            _ => Err(self.error(expr.place, format!("{role} must be a plain name"))),
        }
    }

    fn at_block_end(&self) -> bool {
        use Token::{Elif, Else, End, Endforeach, Endif};
        matches!(self.token, End | Elif | Else | Endif | Endforeach)
    }

    fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            while self.eat(Token::Newline)? {}
            if self.at_block_end() {
                return Ok(statements);
            }
            statements.push(self.statement()?);
            if !self.at_block_end() {
                self.expect(Token::Newline, "the end of the line")?;
            }
        }
    }

    fn statement(&mut self) -> Result<Statement> {
        let place = self.place;
        let kind = match self.token {
            Token::If => self.conditional(),
            Token::Foreach => self.foreach(),
            Token::Break => self.advance().map(|()| StatementKind::Break),
            Token::Continue => self.advance().map(|()| StatementKind::Continue),
            _ => return self.simple_statement(),
        }?;
        Ok(Statement { kind, place })
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        let start = self.place;
        let left = self.expr()?;
        let make = match self.token {
            Token::Mark(b'=') => StatementKind::Assign,
            Token::PlusAssign => StatementKind::Append,
            _ => return Ok(Statement { place: left.place, kind: StatementKind::Expr(left) }),
        };
        let name = self.as_name(left, "the target of an assignment")?;
        self.advance()?;
        Ok(Statement { kind: make(name, self.expr()?), place: start.to(self.previous) })
    }

    fn conditional(&mut self) -> Result<StatementKind> {
        let opening = self.open()?;
        let (mut branches, mut otherwise) = (Vec::new(), Vec::new());
        while branches.is_empty() || self.eat(Token::Elif)? {
            let condition = self.expr()?;
            self.expect(Token::Newline, "the end of the line")?;
            branches.push((condition, self.statements()?));
        }
        if self.eat(Token::Else)? {
            if self.token == Token::If {
                return Err(self.expected("the end of the line").hint("write `elif`"));
            }
            self.expect(Token::Newline, "the end of the line")?;
            otherwise = self.statements()?;
        }
        self.close(opening, Token::Endif, "endif")?;
        Ok(StatementKind::If { branches, otherwise })
    }

    fn foreach(&mut self) -> Result<StatementKind> {
        let opening = self.open()?;
        let mut names = vec![self.name()?];
        if self.eat(Token::Mark(b','))? {
            names.push(self.name()?);
        }
        self.expect(Token::Mark(b':'), "`:`")?;
        let (items, body) = (self.expr()?, self.statements()?);
        self.close(opening, Token::Endforeach, "endforeach")?;
        Ok(StatementKind::Foreach { names, items, body })
    }

    fn finish(&self, start: Place, kind: ExprKind) -> Expr {
        Expr { kind, place: start.to(self.previous) }
    }

    fn expr(&mut self) -> Result<Expr> {
        let first = self.chain(0)?;
        if self.token == Token::Mark(b'?') { self.ternary(first) } else { Ok(first) }
    }

    fn ternary(&mut self, condition: Expr) -> Result<Expr> {
        if std::mem::replace(&mut self.in_ternary, true) {
            let error = self.error(self.place, "one `?` cannot be inside another");
            return Err(error.hint("use `if` and `elif`"));
        }
        self.advance()?;
        let then = self.expr()?;
        self.expect(Token::Mark(b':'), "`:`")?;
        let (start, parts) = (condition.place, [condition, then, self.expr()?]);
        self.in_ternary = false;
        Ok(self.finish(start, ExprKind::Ternary(Box::new(parts))))
    }

    fn operator(&self) -> Option<Operator> {
        match self.token {
            Token::Operator(operator) => Some(operator),
            Token::Not => Some(Operator::NotIn),
            _ => None,
        }
    }

    /// Operands joined by operators of precedence `lowest` or above.
    fn chain(&mut self, lowest: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        while let Some(level) = self.operator().map(Operator::precedence).filter(|l| *l >= lowest) {
            let mut rest = Vec::new();
            while let Some(operator) = self.operator().filter(|o| o.precedence() == level) {
                if level == Operator::COMPARISON && !rest.is_empty() {
                    let error = self.error(self.place, "comparisons cannot be chained");
                    return Err(error.hint("join them with `and`"));
                }
                self.advance()?;
                if operator == Operator::NotIn {
                    self.expect(Token::Operator(Operator::In), "`in`")?;
                }
                rest.push((operator, self.chain(level + 1)?));
            }
            left = self.finish(left.place, ExprKind::Chain(Box::new(left), rest));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.place;
        let make = match self.token {
            Token::Not => ExprKind::Not,
            Token::Operator(Operator::Subtract) => ExprKind::Negate,
            _ => return self.suffixed(),
        };
        self.advance()?;
        let kind = make(Box::new(self.suffixed()?));
        Ok(self.finish(start, kind))
    }

    fn suffixed(&mut self) -> Result<Expr> {
        let start = self.place;
        let kind = self.primary()?;
        let subject = self.finish(start, kind);
        let mut suffixes = Vec::new();
        while matches!(self.token, Token::Mark(b'.' | b'[')) {
            suffixes.push(self.suffix()?);
        }
        if suffixes.is_empty() {
            return Ok(subject);
        }
        Ok(self.finish(start, ExprKind::Suffixed(Box::new(subject), suffixes)))
    }

    fn suffix(&mut self) -> Result<Suffix> {
        if !self.eat(Token::Mark(b'.'))? {
            return self.enclosed(b']', "]").map(Suffix::Index);
        }
        if let Token::Int(_) = self.token {
            return Err(self.expected("a method").hint("all numbers are whole"));
        }
        let name = self.name()?;
        if self.token != Token::Mark(b'(') {
            return Err(self.expected("`(`"));
        }
        self.invocation(name).map(Suffix::Method)
    }

    fn enclosed(&mut self, closer: u8, text: &str) -> Result<Expr> {
        let opening = self.open()?;
        let inner = self.expr()?;
        self.close(opening, Token::Mark(closer), text).map(|()| inner)
    }

    fn primary(&mut self) -> Result<ExprKind> {
        match self.token {
            Token::Bool(value) => self.advance().map(|()| ExprKind::Bool(value)),
            Token::Int(value) => self.advance().map(|()| ExprKind::Int(value)),
            Token::Str { format, multiline } => self.string(format, multiline),
            Token::Name => self.variable_or_call(),
            Token::Mark(b'(') => self.enclosed(b')', ")").map(|inner| inner.kind),
            Token::Mark(b'[') => self.list(b']', "]", Self::expr).map(ExprKind::Array),
            Token::Mark(b'{') => self.list(b'}', "}", Self::entry).map(ExprKind::Dict),
            _ => Err(self.expected("a value")),
        }
    }

    fn variable_or_call(&mut self) -> Result<ExprKind> {
        let name = self.name()?;
        if self.token != Token::Mark(b'(') {
            return Ok(ExprKind::Variable(name.text));
        }
        self.invocation(name).map(|call| ExprKind::Call(Box::new(call)))
    }

    fn string(&mut self, format: bool, multiline: bool) -> Result<ExprKind> {
        let (quoted, quotes) = (self.text(self.place), if multiline { 3 } else { 1 });
        let raw = &quoted[usize::from(format) + quotes..quoted.len() - quotes];
        let text = strings::decode(raw, !multiline);
        let text = text.map_err(|error| error.at(&self.place.span(self.file)))?;
        self.advance()?;
        Ok(match format {
            true => ExprKind::Format(strings::pieces(&text)),
            false => ExprKind::Str(text.into()),
        })
    }

    fn list<T>(
        &mut self,
        closer: u8,
        text: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let opening = self.open()?;
        let mut items = Vec::new();
        while self.token != Token::Mark(closer) && self.token != Token::End {
            items.push(item(self)?);
            if !self.eat(Token::Mark(b','))? {
                break;
            }
        }
        self.close(opening, Token::Mark(closer), text).map(|()| items)
    }

    fn entry(&mut self) -> Result<(Expr, Expr)> {
        let key = self.expr()?;
        self.expect(Token::Mark(b':'), "`:`")?;
        Ok((key, self.expr()?))
    }

    fn invocation(&mut self, name: Name) -> Result<Invocation> {
        let mut call =
            Invocation { name, positional: Vec::new(), named: Vec::new(), misplaced: None };
        self.list(b')', ")", |parser| {
            let first = parser.expr()?;
            if parser.eat(Token::Mark(b':'))? {
                call.named.push((parser.as_name(first, "a keyword")?, parser.expr()?));
            } else if call.named.is_empty() {
                call.positional.push(first);
            } else {
                call.misplaced.get_or_insert(first.place);
            }
            Ok(())
        })?;
        Ok(call)
    }
}
