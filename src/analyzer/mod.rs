//! Turns a syntax tree into a DataFusion plan: resolves names, gives every expression its Hive type, and inserts
//! every cast. One file for each construct.
//!
//! Inside a plan every column has a name of its own, `label#id`, so no name is ever ambiguous there and a column of
//! an enclosing query needs no qualifier. What the user may call a column is kept beside the plan, in a `Relation`.

mod aggregate;
mod build;
mod decorrelate;
mod expr;
mod grouping;
mod join;
mod lambda;
mod lateral;
mod legend;
mod literal;
mod macros;
mod names;
mod observer;
mod output;
mod pivot;
mod query;
mod sample;
mod scope;
mod select;
mod set;
mod subquery;
mod table;
mod transform;
mod values;
mod window;

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use datafusion::logical_expr::LogicalPlan;

pub use self::legend::{Called, Legend, Meanings, label};
pub use self::macros::define_macro;
pub use self::observer::{Observer, Step};
use self::query::VisibleCte;
use self::scope::{Relation, Scope};
use crate::catalog::{Catalog, Table};
use crate::error::{Error, Result, Span};
use crate::execution::scan::{self, TableSnapshot};
use crate::functions::{Context, Registry, Typed};
use crate::settings::Settings;
use crate::syntax::ast;
use crate::types::{Field, Type};

/// What the names in a statement can refer to.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub catalog: &'a Catalog,
    pub functions: &'a Registry,
    pub settings: &'a Settings,
    pub context: &'a Context,
}

/// A query that is ready to run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub logical: LogicalPlan,
    pub columns: Vec<Field>,
    /// The names in Hive's own header line, where a column from `*` or `t.c` has its table in front.
    pub hive_header: Vec<String>,
    pub legend: Legend,
}

pub struct Analyzer<'a> {
    env: Environment<'a>,
    /// The database of unqualified table names. Inside a view it is the view's own.
    database: String,
    ctes: Vec<VisibleCte>,
    /// The queries around the subquery at hand, the innermost last.
    enclosing: Vec<Rc<Scope>>,
    /// The aggregates of those queries that the subquery's `WHERE` calls, by where they are written.
    enclosing_aggregates: HashMap<Span, Typed>,
    /// The views being expanded, to find one that refers to itself.
    open_views: Vec<String>,
    relations_read: usize,
    columns_made: usize,
    subqueries_made: usize,
    legend: Legend,
    meanings: Option<Meanings>,
    observer: Option<&'a mut dyn Observer>,
}

impl<'a> Analyzer<'a> {
    pub fn new(env: Environment<'a>) -> Self {
        Self {
            env,
            database: env.context.database.clone(),
            ctes: Vec::new(),
            enclosing: Vec::new(),
            enclosing_aggregates: HashMap::new(),
            open_views: Vec::new(),
            relations_read: 0,
            columns_made: 0,
            subqueries_made: 0,
            legend: Legend::default(),
            meanings: None,
            observer: None,
        }
    }

    pub fn observed_by(self, observer: &'a mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    pub fn query(&mut self, query: &ast::Query) -> Result<Plan> {
        let relation = self.relation_of(query)?;
        self.finish(relation)
    }

    pub fn query_with_meanings(&mut self, query: &ast::Query) -> Result<(Plan, Meanings)> {
        self.meanings = Some(Meanings::default());
        Ok((self.query(query)?, self.meanings.take().unwrap_or_default()))
    }

    /// A query whose rows are to be stored as `types`. Each value of a `VALUES` list goes straight to its column's
    /// type, whatever the values in other rows are; any other query keeps its own types.
    pub fn query_into(&mut self, query: &ast::Query, types: &[Type]) -> Result<Plan> {
        match &query.body {
            ast::Body::Values(rows) if query.limit.is_none() && query.arrangement.sort_by.is_empty() => {
                let relation = self.values(rows, types)?;
                self.finish(relation)
            }
            _ => self.query(query),
        }
    }

    /// The query that `view` is to have, which must not lead back to it.
    pub fn view_query(&mut self, view: &Table, query: &ast::Query) -> Result<Plan> {
        self.open_views.push(format!("{}.{}", view.database, view.name));
        self.query(query)
    }

    /// The value of an expression that reads no table.
    pub fn constant(&mut self, expr: &ast::Expr) -> Result<Typed> {
        let value = self.standalone(expr, "a constant")?;
        value
            .constant()
            .is_some()
            .then_some(value)
            .ok_or_else(|| Error::semantic("this is not a constant").at(expr.span))
    }

    /// A column that no other column of the plan is named like.
    fn new_column(&mut self, label: &str, ty: Type) -> Typed {
        self.columns_made += 1;
        let name = format!("{label}#{}", self.columns_made);
        self.legend.types.insert(name.clone(), ty.clone());
        Typed::new(build::column(name), ty)
    }

    /// Where to record what the text at hand means, if that is wanted. A view's text is not the statement's.
    fn meanings(&mut self) -> Option<&mut Meanings> {
        self.meanings.as_mut().filter(|_| self.open_views.is_empty())
    }

    fn only_spark(&mut self, span: Span, form: &'static str) {
        if let Some(meanings) = self.meanings() {
            meanings.only_spark.push((span, form));
        }
    }

    fn finish(&mut self, relation: Relation) -> Result<Plan> {
        let exprs = relation.columns.iter().map(|column| column.value.expr.clone());
        Ok(Plan {
            logical: build::project(relation.plan, exprs.collect())?,
            columns: relation.columns.iter().map(|column| Field::new(&column.name, column.value.ty.clone())).collect(),
            hive_header: relation.columns.iter().map(ToString::to_string).collect(),
            legend: mem::take(&mut self.legend),
        })
    }

    /// A call of a built-in function, for expressions that the analyzer writes itself.
    fn call(&self, function: &str, args: Vec<Typed>) -> Result<Typed> {
        Registry::built_in().scalar(function, args, self.env.context)
    }
}

impl Plan {
    /// All the rows of files that are no table's. The file's name follows their columns.
    pub fn of_snapshot(snapshot: TableSnapshot) -> Result<Self> {
        let columns = [&snapshot.columns[..], &[Field::new("input__file__name", Type::String)]].concat();
        let names = columns.iter().enumerate().map(|(at, column)| format!("{}#{at}", column.name)).collect();
        Ok(Self { logical: scan::plan(snapshot, names)?, columns, hive_header: Vec::new(), legend: Legend::default() })
    }

    /// Its columns, to build new ones from.
    pub fn exprs(&self) -> Vec<Typed> {
        let exprs = build::columns_of(&self.logical);
        exprs.into_iter().zip(&self.columns).map(|(expr, column)| Typed::new(expr, column.ty.clone())).collect()
    }

    pub fn project(self, columns: Vec<(String, Typed)>) -> Result<Plan> {
        // Negative ids cannot meet those that the analyzer gives.
        let aliased =
            columns.iter().enumerate().map(|(at, (name, value))| value.expr.clone().alias(format!("{name}#-{at}")));
        Ok(Self {
            logical: build::project(self.logical, aliased.collect())?,
            hive_header: columns.iter().map(|(name, _)| name.clone()).collect(),
            columns: columns.into_iter().map(|(name, value)| Field::new(name, value.ty)).collect(),
            legend: self.legend,
        })
    }
}
