//! What stands in `FROM`: tables, views, CTEs and subqueries.

use std::mem;

use itertools::Itertools;

use super::scope::{Column, Reach, Relation};
use super::{Analyzer, build};
use crate::catalog::{Table, View};
use crate::error::{Error, Result};
use crate::execution::scan;
use crate::syntax::{ast, parser};
use crate::types::{Field, Type};

/// Counted after CTEs and views are expanded, where a few lines can double it at every step.
const MAX_RELATIONS: usize = 50_000;

impl Analyzer<'_> {
    pub(super) fn read_or_one_row(&mut self, from: Option<&ast::Relation>) -> Result<Relation> {
        from.map_or_else(|| Ok(Relation { plan: build::one_row(), columns: Vec::new() }), |from| self.read(from))
    }

    #[recursive::recursive]
    pub(super) fn read(&mut self, from: &ast::Relation) -> Result<Relation> {
        match from {
            ast::Relation::Table { name, sample, alias } => {
                let (relation, bucket_columns) =
                    self.named_relation(name, alias.as_ref()).map_err(|e| e.at(name.span()))?;
                let relation = relation.aliased(alias.as_ref())?;
                let relation = self.observed(&format!("FROM {}", name.table.text), relation)?;
                let Some(sample) = sample else { return Ok(relation) };
                let sampled = self.sample(relation, sample, &bucket_columns, name.span())?;
                self.observed("TABLESAMPLE", sampled)
            }
            ast::Relation::Subquery { query, alias } => {
                let name = alias.as_ref().map_or("subquery".into(), |alias| format!("subquery {}", alias.name.text));
                let relation = self.within(|| name.clone(), |analyzer| analyzer.relation_of(query))?;
                self.observed(&format!("FROM {name}"), relation.named(None).aliased(alias.as_ref())?)
            }
            ast::Relation::Join(join) => self.join(join),
            ast::Relation::UniqueJoin(sides) => self.unique_join(sides),
            ast::Relation::LateralView(view) => self.lateral_view(view),
            ast::Relation::Pivot(pivot) => self.pivot(pivot),
        }
    }

    /// The relation, and the columns that it is bucketed by.
    fn named_relation(&mut self, name: &ast::TableName, alias: Option<&ast::Alias>) -> Result<(Relation, Vec<String>)> {
        self.relations_read += 1;
        if self.relations_read > MAX_RELATIONS {
            return Err(Error::limit(format!(
                "the query reads tables, views and CTEs more than {MAX_RELATIONS} times"
            )));
        }
        if name.database.is_none()
            && let Some(cte) = self.cte(&name.table.text)
        {
            return Ok((cte?, Vec::new()));
        }
        let database = name.database.as_ref().map_or(&self.database, |database| &database.text);
        let table = self.env.catalog.table(database, &name.table.text);
        let table = table.map_err(|error| error.suggesting(&name.table.text, self.cte_names()))?;
        let mut relation = match table.view() {
            Some(view) => {
                let in_view = |error: Error| error.within(format!("in the view {}", table.name)).moved_to(name.span());
                self.within(|| format!("view {}", table.name), |analyzer| analyzer.view(&table, view))
                    .map_err(in_view)?
            }
            None => self.scan(&table, alias.map_or(&table.name, |alias| &alias.name.text))?,
        };
        for column in &mut relation.columns {
            (column.database, column.table) = (Some(table.database.clone()), Some(table.name.clone()));
        }
        Ok((relation, table.buckets.as_ref().map(|buckets| buckets.columns.clone()).unwrap_or_default()))
    }

    fn scan(&mut self, table: &Table, called: &str) -> Result<Relation> {
        let file_name = Field::new("input__file__name", Type::String);
        let stored = table.all_columns().cloned().map(|field| (field, Reach::Any));
        let columns: Vec<_> = stored
            .chain([(file_name, Reach::ByName)])
            .map(|(Field { name, ty }, reach)| {
                let value = self.new_column(&format!("{called}.{name}"), ty);
                Column { reach, ..Column::new(name, value) }
            })
            .collect();
        let names = columns.iter().map(|column| build::name_of(&column.value)).collect();
        Ok(Relation { plan: scan::plan(self.env.catalog.snapshot(table, self.env.settings)?, names)?, columns })
    }

    fn view(&mut self, table: &Table, view: &View) -> Result<Relation> {
        let name = format!("{}.{}", table.database, table.name);
        if self.open_views.contains(&name) {
            return Err(Error::semantic("the view refers to itself"));
        }
        self.open_views.push(name);
        let database = mem::replace(&mut self.database, view.database.clone());
        let outside = (mem::take(&mut self.ctes), mem::take(&mut self.enclosing));
        let relation = parser::parse_query(&view.sql).and_then(|query| self.relation_of(&query));
        (self.database, (self.ctes, self.enclosing)) = (database, outside);
        self.open_views.pop();
        let mut relation = relation?;
        if !relation.columns.iter().map(|column| &column.name).eq(&view.selected) {
            let find = |name: &String| {
                let found = relation.columns.iter().filter(|column| column.name == *name).exactly_one().cloned();
                found.map_err(|_| Error::semantic(format!("its query no longer has exactly one column `{name}`")))
            };
            relation.columns = view.selected.iter().map(find).collect::<Result<_>>()?;
        }
        relation
            .columns
            .iter_mut()
            .zip(table.all_columns())
            .for_each(|(column, field)| column.name = field.name.clone());
        Ok(relation)
    }
}
