//! Cuts text into tokens, one at a time. LF, CRLF and a lone CR each end a line.

use super::ast::{Operator, Place};
use crate::base::{Error, Result, SourceFile};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Name,
    Bool(bool),
    Int(i64),
    Str {
        format: bool,
        multiline: bool,
    },
    Operator(Operator),
    /// One of `()[]{},.:?=`.
    Mark(u8),
    PlusAssign,
    Not,
    If,
    Elif,
    Else,
    Endif,
    Foreach,
    Endforeach,
    Break,
    Continue,
    Newline,
    End,
}

pub struct Lexer<'a> {
    file: &'a Arc<SourceFile>,
    start: usize,
    offset: usize,
    /// Lines do not end inside brackets.
    brackets: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(file: &'a Arc<SourceFile>) -> Self {
        Self { file, start: 0, offset: 0, brackets: 0 }
    }

    pub fn next(&mut self) -> Result<(Token, Place)> {
        self.skip_blanks()?;
        self.start = self.offset;
        Ok((self.token()?, self.place()))
    }

    fn place(&self) -> Place {
        Place { start: self.start, end: self.offset }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        self.place().span(self.file).error(message)
    }

    fn rest(&self) -> &'a [u8] {
        &self.file.text.as_bytes()[self.offset..]
    }

    fn eat(&mut self, text: &[u8]) -> bool {
        let found = self.rest().starts_with(text);
        self.offset += if found { text.len() } else { 0 };
        found
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.offset += self.rest().iter().take_while(|byte| wanted(**byte)).count();
    }

    fn skip_to_line_end(&mut self) {
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        if self.eat(b"#") {
            self.offset += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
        }
    }

    fn eat_newline(&mut self) -> bool {
        self.eat(b"\r") | self.eat(b"\n")
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.skip_to_line_end();
            self.start = self.offset;
            if self.eat(b"\\") {
                self.skip_to_line_end();
                if !self.eat_newline() {
                    return Err(self.error("`\\` must be the last thing on its line"));
                }
            } else if self.brackets == 0 || !self.eat_newline() {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Token> {
        let Some(&first) = self.rest().first() else { return Ok(Token::End) };
        self.offset += 1;
        Ok(Token::Operator(match first {
            b'\'' => return self.string(false),
            b'f' if self.eat(b"'") => return self.string(true),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => return Ok(self.word()),
            b'0'..=b'9' => return self.number(first),
            b'\n' | b'\r' => return Ok(Token::Newline),
            b'+' if self.eat(b"=") => return Ok(Token::PlusAssign),
            b'=' if self.eat(b"=") => Operator::Equal,
            b'!' if self.eat(b"=") => Operator::NotEqual,
            b'<' if self.eat(b"=") => Operator::LessOrEqual,
            b'>' if self.eat(b"=") => Operator::GreaterOrEqual,
            b'<' => Operator::Less,
            b'>' => Operator::Greater,
            b'+' => Operator::Add,
            b'-' => Operator::Subtract,
            b'*' => Operator::Multiply,
            b'/' => Operator::Divide,
            b'%' => Operator::Remainder,
            b'(' | b'[' | b'{' => {
                self.brackets += 1;
                return Ok(Token::Mark(first));
            }
            b')' | b']' | b'}' => {
                self.brackets = self.brackets.saturating_sub(1);
                return Ok(Token::Mark(first));
            }
            b',' | b'.' | b':' | b'?' | b'=' => return Ok(Token::Mark(first)),
            _ => return Err(self.stray()),
        }))
    }

    fn stray(&mut self) -> Error {
        let found = self.file.text[self.start..].chars().next().unwrap_or_default();
        self.offset = self.start + found.len_utf8();
        let shown = if found == '"' { found.to_string() } else { found.escape_debug().to_string() };
        let error = self.error(format!("unexpected character `{shown}`"));
        match found {
            '"' => error.hint("write strings in single quotes"),
            '!' | '&' | '|' => error.hint("the logical operators are `not`, `and` and `or`"),
            ';' => error.hint("put each statement on a line of its own"),
            _ => error,
        }
    }

    fn word(&mut self) -> Token {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match &self.file.text[self.start..self.offset] {
            "true" => Token::Bool(true),
            "false" => Token::Bool(false),
            "and" => Token::Operator(Operator::And),
            "or" => Token::Operator(Operator::Or),
            "in" => Token::Operator(Operator::In),
            "not" => Token::Not,
            "if" => Token::If,
            "elif" => Token::Elif,
            "else" => Token::Else,
            "endif" => Token::Endif,
            "foreach" => Token::Foreach,
            "endforeach" => Token::Endforeach,
            "break" => Token::Break,
            "continue" => Token::Continue,
            _ => Token::Name,
        }
    }

    fn number(&mut self, first: u8) -> Result<Token> {
        let radix = match (first, self.rest().first()) {
            (b'0', Some(b'x' | b'X')) => 16,
            (b'0', Some(b'o' | b'O')) => 8,
            (b'0', Some(b'b' | b'B')) => 2,
            _ => 10,
        };
        self.offset = self.start + if radix == 10 { 0 } else { 2 };
        let from = self.offset;
        self.skip_while(|byte| char::from(byte).is_digit(radix));
        let digits = &self.file.text[from..self.offset];
        if digits.is_empty() {
            return Err(self.error("this number has no digits"));
        }
        if radix == 10 && first == b'0' && digits.len() > 1 {
            return Err(self.error("a number cannot start with 0").hint("octal starts with `0o`"));
        }
        let number = i64::from_str_radix(digits, radix);
        number.map(Token::Int).map_err(|_| self.error("this number does not fit in 64 bits"))
    }

    fn string(&mut self, format: bool) -> Result<Token> {
        let multiline = self.eat(b"''");
        let rest = self.rest();
        let length = match multiline {
            true => memchr::memmem::find(rest, b"'''").map(|end| end + 3),
            false => past_closing_quote(rest),
        };
        self.offset += length.ok_or_else(|| {
            self.error("this string is never closed")
                .hint("write a backslash as `\\\\`, and text of several lines between `'''`")
        })?;
        Ok(Token::Str { format, multiline })
    }
}

fn past_closing_quote(text: &[u8]) -> Option<usize> {
    let mut offset = 0;
    loop {
        offset += memchr::memchr2(b'\'', b'\\', &text[offset..])?;
        match text[offset..] {
            [b'\'', ..] => return Some(offset + 1),
            [_] | [_, b'\n' | b'\r', ..] => return None,
            _ => offset += 2,
        }
    }
}
