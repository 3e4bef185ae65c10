//! An aggregate function as plain Rust, and how DataFusion sees it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{ScalarValue, not_impl_err};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature, Volatility};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::accumulator::Groups;
use super::{Input, Results, Row};
use crate::error::Result;
use crate::functions::{Aggregate, Call, Recipe, Typed};
use crate::types::Type;

/// Folds the rows of a group into a state, and the state into a value. Rows with a NULL argument are skipped.
///
/// ```
/// use hivelite::functions::Function;
/// use hivelite::functions::aggregates::Aggregator;
///
/// struct Product;
///
/// impl Aggregator for Product {
///     type Input = (f64,);
///     type State = Option<f64>;
///     type Output = f64;
///
///     fn update(&self, product: &mut Option<f64>, (x,): (f64,)) {
///         *product = Some(product.unwrap_or(1.0) * x);
///     }
///
///     fn merge(&self, product: &mut Option<f64>, later: Option<f64>) {
///         later.into_iter().for_each(|x| self.update(product, (x,)));
///     }
///
///     fn finish(&self, product: &mut Option<f64>) -> Option<f64> {
///         *product
///     }
/// }
///
/// Function::aggregate("product(x)", "The product of the values.", |call| Product.bind(call));
/// ```
pub trait Aggregator: Sized + Send + Sync + 'static {
    /// A tuple of the arguments' Rust types, as for a scalar function's closure, or [`Encoded`](super::Encoded).
    type Input: Input;
    /// Starts as its default. It is serialized to pass between threads and to spill.
    type State: Default + Serialize + DeserializeOwned + Send + Sync;
    type Output: Results;

    fn update(&self, state: &mut Self::State, row: Row<'_, Self>);

    /// Adds the state of rows that come after those of `state`.
    fn merge(&self, state: &mut Self::State, later: Self::State);

    /// The value so far, or `None` for NULL. It may rearrange the state, but over a window more rows will follow.
    fn finish(&self, state: &mut Self::State) -> Option<Self::Output>;

    /// The bytes that a state holds outside itself, for the memory limit. It is asked after every row.
    fn heap_size(_state: &Self::State) -> usize {
        0
    }

    /// Binds a call that has just the arguments of [`Self::Input`].
    fn bind(self, call: &Call) -> Result<Aggregate> {
        let params = Self::Input::types(call);
        call.arity(params.len()..=params.len())?;
        let cast = |(arg, param): (&Typed, _)| arg.clone().cast(param).map_err(|_| call.mismatch());
        Ok(self.over(call, call.args.iter().zip(&params).map(cast).collect::<Result<_>>()?, Self::Output::ty()))
    }

    /// Binds a call whose arguments have been checked and cast, and whose result [`Self::Output`] can carry.
    fn over(self, call: &Call, args: Vec<Typed>, returns: Type) -> Aggregate {
        let (aggregator, ty) = (Arc::new(self), returns.clone());
        bound_aggregate(call, args, returns, move || Box::new(Groups::new(aggregator.clone(), ty.clone())))
    }
}

/// The states of one group or of many. They pass between accumulators as one column of large binaries.
pub(crate) trait Accumulators: Accumulator + GroupsAccumulator {}

impl Accumulators for Groups {}

pub(crate) fn bound_aggregate(
    call: &Call,
    args: Vec<Typed>,
    returns: Type,
    start: impl Fn() -> Box<dyn Accumulators> + Send + Sync + 'static,
) -> Aggregate {
    let function = Bound {
        identity: Identity {
            name: call.name.into(),
            arguments: call.args.iter().map(|arg| (arg.ty.clone(), arg.constant().cloned())).collect(),
            returns: returns.clone(),
        },
        signature: Signature::user_defined(Volatility::Immutable),
        start: Box::new(start),
        recipe: call.recipe.clone(),
    };
    Aggregate { args, returns, function: Arc::new(AggregateUDF::from(function)) }
}

/// Includes the constants, which a binder may have used up: two percentiles of one column are two functions.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Identity {
    name: String,
    arguments: Vec<(Type, Option<ScalarValue>)>,
    returns: Type,
}

struct Bound {
    identity: Identity,
    signature: Signature,
    start: Box<dyn Fn() -> Box<dyn Accumulators> + Send + Sync>,
    recipe: Arc<Recipe>,
}

/// None for the aggregates that are DataFusion's, and for those that collect.
pub fn recipe_of(function: &AggregateUDF) -> Option<&Recipe> {
    function.inner().downcast_ref::<Bound>().map(|bound| &*bound.recipe)
}

impl Bound {
    fn start(&self, args: &AccumulatorArgs) -> DataFusionResult<Box<dyn Accumulators>> {
        if args.is_distinct || !args.order_bys.is_empty() {
            return not_impl_err!("DISTINCT and ORDER BY must be applied before rows reach {}", self.name());
        }
        Ok((self.start)())
    }
}

impl AggregateUDFImpl for Bound {
    fn name(&self) -> &str {
        &self.identity.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.identity.returns.arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> DataFusionResult<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(format!("{}[state]", args.name), DataType::LargeBinary, true))])
    }

    /// The value for no rows, which a decorrelated subquery needs.
    fn default_value(&self, _: &DataType) -> DataFusionResult<ScalarValue> {
        Accumulator::evaluate(&mut *(self.start)())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> DataFusionResult<Box<dyn Accumulator>> {
        Ok(self.start(&args)?)
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> DataFusionResult<Box<dyn GroupsAccumulator>> {
        Ok(self.start(&args)?)
    }
}

impl fmt::Debug for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity.fmt(f)
    }
}

impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for Bound {}

impl Hash for Bound {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}
