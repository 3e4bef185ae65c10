//! Changes to the types and the number of arguments that an adapted closure takes, and to the type that it returns.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::ColumnarValue;

use super::batch;
use crate::error::Result;
use crate::functions::{Call, Scalar};
use crate::types::Type;

impl Scalar {
    /// Has argument `index` cast to `ty`, which the parameter's Rust type must carry too: a decimal for an `i128`.
    pub fn taking(mut self, index: usize, ty: Type) -> Self {
        if let Scalar::Kernel { params, .. } = &mut self
            && let Some(param) = params.get_mut(index)
        {
            *param = ty;
        }
        self
    }

    /// Has argument `index` turned by the kernel of `convert` into what the parameter takes.
    fn converting(mut self, index: usize, convert: Scalar) -> Self {
        if let Scalar::Kernel { params, kernel, .. } = &mut self
            && let Scalar::Kernel { params: taken, kernel: convert, .. } = convert
            && let (Some(param), [ty]) = (params.get_mut(index), &taken[..])
        {
            let converted = kernel.clone();
            *param = ty.clone();
            *kernel = Arc::new(move |args, rows| {
                let mut args = args.to_vec();
                args[index] = match &args[index..=index] {
                    column @ [ColumnarValue::Array(array)] => ColumnarValue::Array(convert(column, array.len())?),
                    constant => ColumnarValue::Scalar(ScalarValue::try_from_array(&convert(constant, 1)?, 0)?),
                };
                converted(&args, rows)
            });
        }
        self
    }

    /// Lets each `&[u8]` parameter take any value that has a text, as that text's bytes.
    pub fn taking_text_as_bytes(self, call: &Call) -> Self {
        let as_bytes = || {
            Scalar::kernel(vec![Type::String], Type::Binary, |args, rows| {
                crate::types::cast(&args[0].to_array(rows)?, &Type::String, &Type::Binary)
            })
        };
        self.converting_each(call, |param, given| (*param == Type::Binary && *given != Type::Binary).then(as_bytes))
    }

    /// Converts each argument first, if `choose` has a kernel for its parameter's type and its own.
    pub fn converting_each(self, call: &Call, choose: impl Fn(&Type, &Type) -> Option<Scalar>) -> Self {
        let Scalar::Kernel { params, .. } = &self else { return self };
        let chosen: Vec<_> = params.iter().zip(call.args).map(|(param, arg)| choose(param, &arg.ty)).collect();
        let conversions = chosen.into_iter().enumerate().filter_map(|(index, convert)| Some((index, convert?)));
        conversions.fold(self, |scalar, (index, convert)| scalar.converting(index, convert))
    }

    /// Lets `call` have further arguments, which the binder has read. They stay in the plan, to tell such calls apart.
    pub fn ignoring_the_rest(mut self, call: &Call) -> Self {
        if let Scalar::Kernel { params, kernel, .. } = &mut self {
            let (inner, used) = (kernel.clone(), params.len());
            params.extend(call.types().into_iter().skip(used));
            *kernel = Arc::new(move |args, rows| inner(&args[..used], rows));
        }
        self
    }

    /// Lets `call` leave out the last argument, which is then `default`. Repeat it for the argument before that.
    pub fn optional(self, call: &Call, default: impl Into<ScalarValue>) -> Result<Self> {
        self.with_default(call.args.len(), default.into())
    }

    fn with_default(mut self, given: usize, default: ScalarValue) -> Result<Self> {
        if let Scalar::Kernel { params, kernel, .. } = &mut self
            && given < params.len()
            && let Some(param) = params.pop()
        {
            let (full, default) = (kernel.clone(), [ColumnarValue::Scalar(default.cast_to(&param.arrow())?)]);
            *kernel = Arc::new(move |args, rows| full(&[args, &default].concat(), rows));
        }
        Ok(self)
    }

    /// Gives the result the type `ty`, which the closure's Rust type must carry too: a decimal, a varchar, an interval.
    pub fn returning(self, ty: Type) -> Self {
        let Scalar::Kernel { params, kernel, volatile, .. } = self else { return self };
        let arrow = ty.arrow();
        let kernel = Arc::new(move |args: &[_], rows| Ok(batch::relabel(kernel(args, rows)?, &arrow)));
        Scalar::Kernel { params, returns: ty, kernel, volatile }
    }
}
