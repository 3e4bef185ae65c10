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

use super::{Call, Lambda, LambdaUse, Recipe, Typed};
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
    pub lambda: Option<(Lambda, LambdaUse)>,
    pub state: Option<Arc<dyn Stateful>>,
    /// None for a lambda's and for the intrinsic ones.
    pub recipe: Option<Arc<Recipe>>,
    kernel: Kernel,
    signature: Signature,
}

/// A function on its way into an expression.
pub struct KernelCall {
    function: KernelFunction,
    args: Vec<Typed>,
}

impl KernelFunction {
    #[expect(clippy::new_ret_no_self, reason = "a kernel is only ever made to be called")]
    pub fn new(name: &str, args: Vec<Typed>, returns: Type, kernel: Kernel) -> KernelCall {
        let (name, params) = (name.into(), args.iter().map(|arg| arg.ty.clone()).collect());
        let signature = Signature::user_defined(Volatility::Immutable);
        let function = Self { name, params, returns, lambda: None, state: None, recipe: None, kernel, signature };
        KernelCall { function, args }
    }

    /// The function that `expr` calls and its arguments, if it is one of ours.
    pub fn of(expr: &Expr) -> Option<(&KernelFunction, &[Expr])> {
        let Expr::ScalarFunction(call) = expr else { return None };
        Some((call.func.inner().downcast_ref()?, &call.args))
    }

    fn identity(&self) -> (&str, &[Type], &Type, &Option<(Lambda, LambdaUse)>) {
        (&self.name, &self.params, &self.returns, &self.lambda)
    }
}

impl KernelCall {
    pub fn volatile(mut self, is_volatile: bool) -> Self {
        if is_volatile {
            self.function.signature.volatility = Volatility::Volatile;
        }
        self
    }

    pub fn bound_by(mut self, call: &Call) -> Self {
        self.function.recipe = Some(call.recipe.clone());
        self
    }

    pub fn with_lambda(mut self, lambda: Lambda, usage: LambdaUse) -> Self {
        let is_volatile = lambda.body.expr.is_volatile();
        self.function.lambda = Some((lambda, usage));
        self.volatile(is_volatile)
    }

    pub fn with_state(mut self, state: Arc<dyn Stateful>) -> Self {
        self.function.state = Some(state);
        self.volatile(true)
    }

    /// The expression, or its value if the arguments are all constants.
    pub fn call(self) -> Typed {
        let Self { function, args } = self;
        if function.signature.volatility != Volatility::Volatile
            && let Some(value) = fold(&function.kernel, &args)
        {
            return Typed::literal(value, function.returns);
        }
        let (args, returns) = (args.into_iter().map(|arg| arg.expr).collect(), function.returns.clone());
        Typed::new(Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(ScalarUDF::from(function)), args)), returns)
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
