//! The one entry that each function has, and what its binder returns.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::logical_expr::{AggregateUDF, ColumnarValue};

use super::{Call, Kernel, LambdaCall, Provider, Typed, Windowed};
use crate::error::Result;
use crate::types::{Field, Type};

/// Feeds the analyzer, `SHOW FUNCTIONS`, `DESCRIBE FUNCTION`, completion and the manual.
#[derive(Clone)]
pub struct Function {
    /// How it is called, such as `substr(s, start[, length])`. Its name is the text before the parenthesis.
    pub signature: Cow<'static, str>,
    pub names: Vec<Cow<'static, str>>,
    pub help: Cow<'static, str>,
    /// What follows `SELECT`, and the rows that it prints. Examples run as tests.
    pub example: Option<(&'static str, &'static str)>,
    pub binder: Binder,
    pub dialect: Dialect,
    pub provider: Provider,
    /// For a macro, the number of operations that a call of it becomes.
    pub expands_to: usize,
}

/// Where else a function or a form of syntax runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// In some version of Hive.
    Hive,
    /// In Spark SQL, and in no Hive.
    Spark,
    Hivelite,
}

type Bind<T> = Arc<dyn Fn(&Call) -> Result<T> + Send + Sync>;

#[derive(Clone)]
pub enum Binder {
    Scalar(Bind<Scalar>),
    Aggregate(Bind<Aggregate>),
    Window(Bind<Windowed>),
    Table(Bind<Generator>),
    HigherOrder(fn(&mut dyn LambdaCall) -> Result<Typed>),
}

/// One row in, one value out.
pub enum Scalar {
    /// A kernel of our own, which gets its arguments cast to `params`.
    Kernel { params: Vec<Type>, returns: Type, kernel: Kernel, volatile: bool },
    /// Another expression that means the same: a constant, or one of DataFusion's, which its optimizer sees through.
    Lowered(Typed),
}

/// Many rows in, one value out.
pub struct Aggregate {
    /// The arguments, cast, and without those that the binder has used up.
    pub args: Vec<Typed>,
    pub returns: Type,
    pub function: Arc<AggregateUDF>,
}

/// One row in, many rows out: an array of the rows, which the generate operator unrolls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Generator {
    pub rows: Typed,
    /// The columns under their default names, the position first if there is one.
    pub columns: Vec<Field>,
    /// Each row starts with its position in the array, from 0.
    pub position: bool,
    /// The elements are structs, and each field is a column. Otherwise the element is the column.
    pub spread: bool,
    /// An empty or NULL array gives one row of NULLs.
    pub outer: bool,
}

type Text = Cow<'static, str>;

impl Function {
    pub fn new(signature: impl Into<Text>, help: impl Into<Text>, binder: Binder) -> Self {
        let signature = signature.into();
        let name = signature.split('(').next().unwrap_or_default().to_lowercase();
        Self {
            signature,
            names: vec![name.into()],
            help: help.into(),
            example: None,
            binder,
            dialect: Dialect::Hive,
            provider: Provider::Program,
            expands_to: 0,
        }
    }

    pub fn scalar(
        signature: impl Into<Text>,
        help: impl Into<Text>,
        bind: impl Fn(&Call) -> Result<Scalar> + Send + Sync + 'static,
    ) -> Self {
        Self::new(signature, help, Binder::Scalar(Arc::new(bind)))
    }

    pub fn aggregate(
        signature: impl Into<Text>,
        help: impl Into<Text>,
        bind: impl Fn(&Call) -> Result<Aggregate> + Send + Sync + 'static,
    ) -> Self {
        Self::new(signature, help, Binder::Aggregate(Arc::new(bind)))
    }

    pub fn window(
        signature: impl Into<Text>,
        help: impl Into<Text>,
        bind: impl Fn(&Call) -> Result<Windowed> + Send + Sync + 'static,
    ) -> Self {
        Self::new(signature, help, Binder::Window(Arc::new(bind)))
    }

    pub fn table(
        signature: impl Into<Text>,
        help: impl Into<Text>,
        bind: impl Fn(&Call) -> Result<Generator> + Send + Sync + 'static,
    ) -> Self {
        Self::new(signature, help, Binder::Table(Arc::new(bind)))
    }

    pub fn higher_order(
        signature: &'static str,
        help: &'static str,
        bind: fn(&mut dyn LambdaCall) -> Result<Typed>,
    ) -> Self {
        Self::new(signature, help, Binder::HigherOrder(bind)).only_in(Dialect::Spark)
    }

    /// Replaces the name taken from the signature: for an operator, whose signature reads `a + b`.
    pub fn named(mut self, name: &'static str) -> Self {
        self.names[0] = name.into();
        self
    }

    pub fn alias(mut self, name: &'static str) -> Self {
        self.names.push(name.into());
        self
    }

    pub fn only_in(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    pub fn example(mut self, select: &'static str, prints: &'static str) -> Self {
        self.example = Some((select, prints));
        self
    }

    pub fn name(&self) -> &str {
        &self.names[0]
    }
}

impl Scalar {
    /// `kernel` gets the arguments, constants among them as scalars, and the number of rows to return.
    pub fn kernel(
        params: Vec<Type>,
        returns: Type,
        kernel: impl Fn(&[ColumnarValue], usize) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Scalar::Kernel { params, returns, kernel: Arc::new(kernel), volatile: false }
    }

    /// Marks a kernel whose value differs from call to call, so that it is never folded, shared or moved.
    pub fn volatile(mut self) -> Self {
        if let Scalar::Kernel { volatile, .. } = &mut self {
            *volatile = true;
        }
        self
    }
}
