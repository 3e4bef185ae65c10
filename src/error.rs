//! The one error type, and the place in a statement that it points at.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in a statement's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not HiveQL.
    Syntax,
    /// The statement is well formed but means nothing: an unknown name, a wrong type.
    Semantic,
    /// A file does not hold what its table says it holds, or a value cannot be stored.
    Data,
    /// The operating system refused to read or write.
    Io,
    /// A function or an operator failed while the statement ran.
    Execution,
    /// The statement is past a documented limit, or past the memory that it may use.
    Limit,
    /// The user interrupted the statement.
    Cancelled,
    /// A fault in hivelite or one of its libraries.
    Internal,
}

/// Why a statement failed. Boxed, so that a `Result` stays small in kernels and deep recursion.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    span: Option<Span>,
    statement: Option<Arc<str>>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), help: None, span: None, statement: None }))
    }

    pub fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    pub fn semantic(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Semantic, message)
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub fn io(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
    }

    pub fn execution(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Execution, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the statement was cancelled")
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// What `catch_unwind` caught.
    pub fn from_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Self::internal(message.unwrap_or("a panic"))
    }

    /// Points the error at `span`, unless it already points somewhere more exact.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Points the error at `span` instead: for errors from other text, such as a view's.
    pub fn moved_to(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Points nowhere, so that the caller's place counts: for errors from a macro's text.
    pub fn unplaced(mut self) -> Self {
        self.0.span = None;
        self
    }

    /// Puts `context` in front of the message.
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds what the user can do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `typed`.
    pub fn suggesting<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        let typed = typed.to_lowercase();
        let most_edits = (typed.chars().count() / 3).clamp(1, 3);
        let closest = known
            .into_iter()
            .map(|name| (strsim::osa_distance(&typed, &name.as_ref().to_lowercase()), name))
            .filter(|(edits, _)| (1..=most_edits).contains(edits) && *edits < typed.chars().count())
            .min_by_key(|(edits, _)| *edits);
        match closest {
            Some((_, name)) => self.with_help(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    /// Keeps the text that the span refers to: the statement after its variables were replaced.
    pub fn in_statement(mut self, text: &str) -> Self {
        self.0.statement.get_or_insert_with(|| text.into());
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn statement(&self) -> Option<&str> {
        self.0.statement.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        DataFusionError::External(Box::new(error))
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        if let Some(ours) = causes.find_map(|cause| cause.downcast_ref::<Error>()) {
            return ours.clone();
        }
        let root = error.find_root();
        let kind = match root {
            DataFusionError::ResourcesExhausted(_) => ErrorKind::Limit,
            DataFusionError::IoError(_) => ErrorKind::Io,
            DataFusionError::Execution(_) | DataFusionError::ArrowError(..) => ErrorKind::Execution,
            _ => ErrorKind::Internal,
        };
        Error::new(kind, root.message())
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}
