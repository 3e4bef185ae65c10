//! Lets `TRACE` see the rows after each clause, while the query is analyzed.

use datafusion::logical_expr::LogicalPlan;

use super::scope::{Column, Reach, Relation};
use super::{Analyzer, Legend};
use crate::error::Result;
use crate::functions::Typed;

pub trait Observer {
    /// A subquery, CTE or view starts.
    fn enter(&mut self, name: String);
    fn leave(&mut self);
    /// Gives the plan to go on with, which has the same columns and rows.
    fn step(&mut self, step: Step, legend: &Legend) -> Result<LogicalPlan>;
}

pub struct Step {
    /// The clause, as it is written: `WHERE`, `LEFT JOIN`.
    pub clause: String,
    pub plan: LogicalPlan,
    /// The columns to show, with their names where the user has one.
    pub columns: Vec<(Option<String>, Typed)>,
}

impl Analyzer<'_> {
    pub(super) fn within<T>(&mut self, name: impl FnOnce() -> String, analyze: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(observer) = &mut self.observer {
            observer.enter(name());
        }
        let analyzed = analyze(self);
        if let Some(observer) = &mut self.observer {
            observer.leave();
        }
        analyzed
    }

    /// `plan` after `clause`. It is shown with `named` columns, then `unnamed` ones.
    pub(super) fn observe(
        &mut self,
        clause: &str,
        plan: LogicalPlan,
        named: &[Column],
        unnamed: &[Typed],
    ) -> Result<LogicalPlan> {
        let Some(observer) = &mut self.observer else { return Ok(plan) };
        let shown = || named.iter().filter(|column| column.reach == Reach::Any);
        let heading = |column: &Column| {
            let is_ambiguous = shown().filter(|other| other.name == column.name).count() > 1;
            if is_ambiguous { column.to_string() } else { column.name.clone() }
        };
        let named = shown().map(|column| (Some(heading(column)), column.value.clone()));
        let columns = named.chain(unnamed.iter().map(|value| (None, value.clone()))).collect();
        observer.step(Step { clause: clause.into(), plan, columns }, &self.legend)
    }

    pub(super) fn observed(&mut self, clause: &str, relation: Relation) -> Result<Relation> {
        Ok(Relation { plan: self.observe(clause, relation.plan, &relation.columns, &[])?, ..relation })
    }
}
