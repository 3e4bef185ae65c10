//! A pattern, path or format that is compiled once if it is constant, and otherwise whenever it changes.

use crate::error::{Error, Result};
use crate::functions::Call;
use crate::types::Type;

#[derive(Clone)]
pub struct Compiled<T> {
    compile: fn(&str) -> Result<T>,
    last: Option<T>,
    last_text: String,
    constant: bool,
}

impl<T> Compiled<T> {
    /// For argument `index` of `call`. A constant that does not compile fails before any row is read.
    pub fn new(call: &Call, index: usize, compile: fn(&str) -> Result<T>) -> Result<Self> {
        let constant = call.constant(index, &Type::String);
        let last = constant.as_ref().and_then(|value| value.try_as_str().flatten()).map(compile).transpose()?;
        Ok(Self { compile, constant: last.is_some(), last, last_text: String::new() })
    }

    pub fn constant(&self) -> Option<&T> {
        self.last.as_ref().filter(|_| self.constant)
    }

    /// What `text`, this row's value of the argument, compiles to.
    #[inline(always)]
    pub fn get(&mut self, text: &str) -> Result<&mut T> {
        if !self.constant {
            self.follow(text)?;
        }
        self.last.as_mut().ok_or_else(|| Error::internal("nothing was compiled"))
    }

    #[inline(never)]
    fn follow(&mut self, text: &str) -> Result<()> {
        if self.last.is_none() || self.last_text != text {
            self.last = Some((self.compile)(text)?);
            text.clone_into(&mut self.last_text);
        }
        Ok(())
    }
}
