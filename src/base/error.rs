//! One error type: what went wrong, where in the user's text, and what to try.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::{fmt, ops::Range, sync::Arc};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that the user wrote.
#[derive(Debug)]
pub struct SourceFile {
    /// Absolute.
    pub path: String,
    pub text: String,
}

#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Span {
    /// Counted from 1.
    pub fn line(&self) -> usize {
        let before = self.file.text.as_bytes().get(..self.range.start).unwrap_or_default();
        memchr::memchr_iter(b'\n', before).count() + 1
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.path, self.line())
    }
}

/// Decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An action, or the system, failed.
    Failed,
    /// The request, the recipe or one of its inputs is wrong.
    Invalid,
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    hint: Option<String>,
    missing: Option<super::Missing>,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, span: None, hint: None, missing: None }))
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message.into())
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into())
    }

    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted".into())
    }

    /// Points at `span`, unless the error already points somewhere more exact.
    pub fn at(mut self, span: &Span) -> Self {
        self.0.span.get_or_insert_with(|| span.clone());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Notes what has to be installed.
    pub(crate) fn for_want_of(mut self, missing: impl Into<Option<super::Missing>>) -> Self {
        self.0.missing = missing.into();
        self
    }

    pub(crate) fn missing(&self) -> Option<&super::Missing> {
        self.0.missing.as_ref()
    }

    /// Adds a line that says which part of the work this happened in.
    pub fn within(mut self, part: &str) -> Self {
        if self.kind() != ErrorKind::Interrupted {
            self.0.message += &format!("\n{part}");
        }
        self
    }

    /// Hints at the name that was probably meant, or else at all that are known.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match super::text::suggestion(wrong, known) {
            Some(hint) => self.hint(hint),
            None => self,
        }
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    pub fn advice(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The error with its source line, in colour. A path below `here` is shown relative to it.
    pub fn render(&self, here: &str) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.0.message));
        if let Some(Span { file, range }) = self.span() {
            let clamp = |offset| file.text.floor_char_boundary(offset);
            let snippet = Snippet::source(&file.text)
                .path(super::path::below(&file.path, here).unwrap_or(&file.path))
                .annotation(AnnotationKind::Primary.span(clamp(range.start)..clamp(range.end)));
            group = group.element(snippet);
        }
        if let Some(hint) = self.advice() {
            group = group.element(Level::HELP.with_name("hint").message(hint));
        }
        Renderer::styled().render(&[group])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
