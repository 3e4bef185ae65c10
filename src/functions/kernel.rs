//! A bound kernel as DataFusion sees it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

use super::{Lambda, Typed};
use crate::error::Result;
use crate::types::Type;

pub type Kernel = Arc<dyn Fn(&[ColumnarValue], usize) -> Result<ArrayRef> + Send + Sync>;

/// A function that remembers the rows that it has seen. A plan gives it all of them in order, on one thread.
pub trait Stateful: Send + Sync {
    /// Whether it is a table function, and not a scalar that returns arrays.
    fn makes_rows(&self) -> bool;

    /// For a table function whose input has ended: one more array of rows.
    fn last_rows(&self) -> Result<ArrayRef>;
}

/// Two are equal when their names and types are: with the same arguments, they then give the same values.
pub struct KernelFunction {
    pub name: String,
    pub params: Vec<Type>,
    pub returns: Type,
    /// What it takes from the row are the last arguments.
    pub lambda: Option<Lambda>,
    pub state: Option<Arc<dyn Stateful>>,
    kernel: Kernel,
    signature: Signature,
}

impl KernelFunction {
    /// The call of `kernel` on `args`, or its value if they are all constants.
    pub fn apply(name: &str, args: Vec<Typed>, returns: Type, kernel: Kernel, volatile: bool) -> Typed {
        Self::new(name, &args, returns, kernel, volatile).call(args)
    }

    pub fn apply_with_lambda(name: &str, args: Vec<Typed>, lambda: Lambda, returns: Type, kernel: Kernel) -> Typed {
        let function = Self::new(name, &args, returns, kernel, lambda.body.expr.is_volatile());
        Self { lambda: Some(lambda), ..function }.call(args)
    }

    pub fn apply_stateful(
        name: &str,
        args: Vec<Typed>,
        returns: Type,
        kernel: Kernel,
        state: Arc<dyn Stateful>,
    ) -> Typed {
        Self { state: Some(state), ..Self::new(name, &args, returns, kernel, true) }.call(args)
    }

    fn new(name: &str, args: &[Typed], returns: Type, kernel: Kernel, volatile: bool) -> Self {
        let params = args.iter().map(|arg| arg.ty.clone()).collect();
        let signature = Signature::user_defined(if volatile { Volatility::Volatile } else { Volatility::Immutable });
        Self { name: name.into(), params, returns, lambda: None, state: None, kernel, signature }
    }

    fn call(self, args: Vec<Typed>) -> Typed {
        if self.signature.volatility != Volatility::Volatile
            && let Some(value) = fold(&self.kernel, &args)
        {
            return Typed::literal(value, self.returns);
        }
        let (args, returns) = (args.into_iter().map(|arg| arg.expr).collect(), self.returns.clone());
        Typed::new(Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(ScalarUDF::from(self)), args)), returns)
    }

    /// The function that `expr` calls and its arguments, if it is one of ours.
    pub fn of(expr: &Expr) -> Option<(&KernelFunction, &[Expr])> {
        let Expr::ScalarFunction(call) = expr else { return None };
        Some((call.func.inner().downcast_ref()?, &call.args))
    }

    fn identity(&self) -> (&str, &[Type], &Type, &Option<Lambda>) {
        (&self.name, &self.params, &self.returns, &self.lambda)
    }
}

/// A call that fails is left for later: it may sit in a branch that no row takes.
fn fold(kernel: &Kernel, args: &[Typed]) -> Option<ScalarValue> {
    let constants: Option<Vec<_>> = args.iter().map(|arg| arg.constant().cloned().map(ColumnarValue::Scalar)).collect();
    ScalarValue::try_from_array(&kernel(&constants?, 1).ok()?, 0).ok()
}

impl ScalarUDFImpl for KernelFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> datafusion::error::Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(self.returns.arrow())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        // To learn whether a condition drops NULLs, DataFusion's optimizer tries it on a column that has no type.
        for (arg, param) in call.args.iter_mut().zip(&self.params) {
            if *param != Type::Void && arg.data_type().is_null() {
                *arg = ColumnarValue::Scalar(ScalarValue::try_new_null(&param.arrow())?);
            }
        }
        Ok(ColumnarValue::Array((self.kernel)(&call.args, call.number_rows)?))
    }
}

impl fmt::Debug for KernelFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}

impl PartialEq for KernelFunction {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for KernelFunction {}

impl Hash for KernelFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
