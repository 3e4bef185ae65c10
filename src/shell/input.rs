//! Reads a script's bytes, and gives its statements as they arrive.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Decoder, UTF_8};

use super::interrupt::StandardInput;
use crate::catalog::FileSystem;
use crate::error::{Error, Result};
use crate::syntax::script::{Splitter, Statement};
use crate::syntax::tokens::{Kind, tokens};

const CHUNK: usize = 1 << 16;

pub struct Script {
    /// What errors call it. Text from `-e` or the prompt has no name.
    pub name: Option<String>,
    /// `None` once it has ended.
    source: Option<Box<dyn Read>>,
    /// Turns to UTF-16 if a byte order mark says so.
    decoder: Decoder,
    has_bad_bytes: bool,
    partial_line: String,
    splitter: Splitter,
}

impl Script {
    fn new(name: Option<String>, source: impl Read + 'static) -> Self {
        Self {
            name,
            source: Some(Box::new(source)),
            decoder: UTF_8.new_decoder(),
            has_bad_bytes: false,
            partial_line: String::new(),
            splitter: Splitter::default(),
        }
    }

    pub fn of_text(text: &str) -> Self {
        Self::new(None, io::Cursor::new(text.to_owned()))
    }

    pub fn of_standard_input() -> Self {
        Self::new(Some("<stdin>".into()), StandardInput::new(CHUNK))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        Ok(Self::new(Some(path.display().to_string()), file))
    }

    /// A local path, or an `hdfs://` one.
    pub fn named(name: &str, files: &FileSystem) -> Result<Self> {
        let path = files.resolve_own(name)?;
        let file = File::open(path).map_err(|cause| Error::io(name.as_ref(), cause))?;
        Ok(Self::new(Some(name.into()), file))
    }

    pub fn next_statement(&mut self) -> Result<Option<Statement>> {
        loop {
            if let Some(statement) = self.splitter.next() {
                return Ok(Some(statement));
            }
            let Some(source) = &mut self.source else { return Ok(None) };
            let mut chunk = vec![0; CHUNK];
            let length = source.read(&mut chunk).map_err(|cause| match cause.downcast::<Error>() {
                Ok(ours) => ours,
                Err(cause) => Error::io(Path::new(self.name.as_deref().unwrap_or_default()), cause),
            })?;
            self.take(&chunk[..length]);
        }
    }

    /// An empty `chunk` is the end.
    fn take(&mut self, chunk: &[u8]) {
        let known = self.partial_line.len();
        self.partial_line.reserve(self.decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        let (_, _, replaced) = self.decoder.decode_to_string(chunk, &mut self.partial_line, chunk.is_empty());
        self.has_bad_bytes |= replaced;
        if chunk.is_empty() {
            self.splitter.push(&self.partial_line);
            self.splitter.close();
            self.source = None;
        } else if let Some(newline) = self.partial_line[known..].rfind('\n') {
            self.splitter.push(self.partial_line.drain(..=known + newline).as_str());
        }
    }

    /// Refuses a statement that was saved in another encoding. In a comment such bytes do no harm.
    pub fn check_encoding(&self, statement: &Statement) -> Result<()> {
        let mut code = tokens(&statement.text, 0).filter(|token| token.kind != Kind::Comment);
        match self.has_bad_bytes.then(|| code.find(|token| token.text.contains(char::REPLACEMENT_CHARACTER))).flatten()
        {
            Some(token) => Err(Error::syntax("the script is not in UTF-8")
                .with_help("convert it, for instance with `iconv -f GBK -t UTF-8`")
                .at(token.span)
                .in_statement(&statement.text)),
            None => Ok(()),
        }
    }
}
