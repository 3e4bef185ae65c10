//! `UPDATE`, `DELETE` and `MERGE`. One query finds the partitions that change, and a second writes them anew.

use std::sync::Arc;

use itertools::Itertools;

use super::outlet::Outlet;
use super::partition_spec::{self, Value};
use super::sink::TableTarget;
use super::tree::Tree;
use super::{Scope, insert, query};
use crate::catalog::{DEFAULT_PARTITION, Table, Transaction};
use crate::error::{Error, Result};
use crate::syntax::ast::{
    Expr, ExprKind, Join, JoinCondition, JoinKind, Literal, Name, Query, Relation, Rewrite, RewriteClause, RowAction,
    TableName,
};

/// Names that no user's column has, since those are in lower case.
const MATCHED: &str = "Matched";
const CLAUSE: &str = "Clause";

struct Rewriter<'a> {
    scope: &'a Scope<'a>,
    statement: &'a Rewrite,
    table: Arc<Table>,
    /// What the statement calls the table.
    alias: &'a str,
    tree: Tree,
}

pub fn rewrite(scope: &Scope, statement: &Rewrite, transaction: &mut Transaction) -> Result<()> {
    let (table, span) = (scope.stored_table(&statement.table)?, statement.table.span());
    if !table.owns_files() {
        let error = Error::semantic(format!("{table} is external, and only a managed table's rows can be changed"));
        return Err(error.at(span).with_help("use INSERT OVERWRITE"));
    }
    let alias = &statement.alias.as_ref().unwrap_or(&statement.table.table).text;
    let rewriter = Rewriter { scope, statement, table: table.clone(), alias, tree: Tree(span) };
    let (inserts, changes): (Vec<_>, Vec<_>) =
        statement.clauses.iter().partition(|clause| matches!(clause.action, RowAction::Insert { .. }));
    let mut writes = Vec::new();
    let mut append = |columns: &[Name], query: Query| -> Result<()> {
        let target = TableTarget::new(table.clone(), Vec::new(), false);
        writes.push(insert::query_into(scope, target, columns, &rewriter.under_ctes(query))?);
        Ok(())
    };
    if !changes.is_empty() {
        let partitions = rewriter.changed_partitions(&changes)?;
        append(&[], rewriter.kept_rows(&changes, &partitions)?)?;
        for values in partitions {
            Outlet::open(scope, &table, values, true, transaction)?.renewed().close(&table, transaction);
        }
    }
    for (index, clause) in inserts.iter().enumerate() {
        if let RowAction::Insert { columns, values } = &clause.action {
            append(columns, rewriter.new_rows(&inserts[..=index], values))?;
        }
    }
    writes.into_iter().try_for_each(|write| write.run(scope, transaction))
}

impl Rewriter<'_> {
    fn under_ctes(&self, query: Query) -> Query {
        Query { with: self.statement.with.clone(), ..query }
    }

    fn target(&self) -> Relation {
        let alias = self.statement.alias.as_ref().map(|alias| self.tree.alias(&alias.text));
        // With its database, no CTE can be taken for it.
        let name = TableName { database: Some(self.tree.name(&self.table.database)), ..self.statement.table.clone() };
        Relation::Table { name, sample: None, alias }
    }

    fn column(&self, name: &str) -> Expr {
        self.tree.column_of(self.alias, name)
    }

    fn partition_texts(&self) -> Vec<Expr> {
        self.table.partition_columns.iter().map(|column| self.tree.partition_text(self.column(&column.name))).collect()
    }

    fn join(&self, left: Relation, kind: JoinKind, right: Relation, on: &Expr) -> Relation {
        Relation::Join(Box::new(Join { left, right, kind, condition: JoinCondition::On(on.clone()), span: on.span }))
    }

    fn changed_partitions(&self, changes: &[&RewriteClause]) -> Result<Vec<Vec<Value>>> {
        let counts = |from, filter| {
            let mut rows =
                query::texts(self.scope, &self.under_ctes(self.tree.counts(self.partition_texts(), from, filter)))?;
            rows.sort();
            Ok::<_, Error>(rows)
        };
        let rows = match &self.statement.source {
            None => counts(self.target(), changes.first().and_then(|clause| clause.condition.clone()))?,
            Some((source, on)) => {
                let matches = |kind| counts(self.join(self.target(), kind, source.clone(), on), None);
                let rows = matches(JoinKind::Semi)?;
                if rows != matches(JoinKind::Inner)? {
                    let error = Error::execution(format!("a row of {} matches more than one source row", self.table));
                    return Err(error.at(on.span).with_help("keep one source row for each key, with row_number() say"));
                }
                rows
            }
        };
        let values = |mut row: Vec<Value>| {
            row.pop().flatten().filter(|count| count != "0")?;
            let texts = row.iter().flatten().zip(&self.table.partition_columns);
            Some(texts.map(|(text, column)| partition_spec::canonical(text, &column.ty)).collect())
        };
        rows.into_iter().filter_map(values).collect()
    }

    /// Every row of `partitions` that is not deleted, with its new values. An inner query settles once which clause a
    /// row falls under, since a condition may be random.
    fn kept_rows(&self, changes: &[&RewriteClause], partitions: &[Vec<Value>]) -> Result<Query> {
        let tree = self.tree;
        let (from, matched) = self.rows_with_matches()?;
        let mut choice = Vec::new();
        for (number, clause) in changes.iter().enumerate() {
            let condition = tree.all(matched.iter().chain(&clause.condition).cloned());
            choice.extend([condition.unwrap_or(tree.literal(Literal::Boolean(true))), tree.number(number)]);
        }
        choice.push(tree.number(changes.len()));
        let mut inner = vec![tree.named(tree.call("when", choice), CLAUSE)];
        inner.extend(self.table.all_columns().map(|column| tree.named(self.column(&column.name), &column.name)));

        let mut outer: Vec<_> = self.table.all_columns().map(|column| tree.column(&column.name)).collect();
        let mut kept = Vec::new();
        for (number, clause) in changes.iter().enumerate() {
            let chosen = tree.call("=", [tree.column(CLAUSE), tree.number(number)]);
            let RowAction::Update(assignments) = &clause.action else {
                kept.push(chosen.negated());
                continue;
            };
            for (index, (name, value)) in assignments.iter().enumerate() {
                let position = self.table.position(&name.text).map_err(|error| error.at(name.span))?;
                if assignments[..index].iter().any(|(earlier, _)| earlier.text == name.text) {
                    return Err(Error::semantic(format!("`{}` is set twice", name.text)).at(name.span));
                }
                let new = format!("New{}", inner.len());
                inner.push(tree.named(tree.cast(value.clone(), &self.table.columns[position].ty), &new));
                outer[position] = tree.call("when", [chosen.clone(), tree.column(&new), outer[position].clone()]);
            }
        }
        let inner = tree.select(inner, from, Some(self.is_among(partitions)));
        Ok(tree.select(outer, tree.subquery(inner, tree.alias(self.alias)), tree.all(kept)))
    }

    /// The table beside the source row that each of its rows matches, and the test for whether one does.
    fn rows_with_matches(&self) -> Result<(Relation, Option<Expr>)> {
        let tree = self.tree;
        let Some((source, on)) = &self.statement.source else { return Ok((self.target(), None)) };
        let name = match source {
            Relation::Table { alias: Some(alias), .. } | Relation::Subquery { alias: Some(alias), .. } => &alias.name,
            Relation::Table { name, .. } => &name.table,
            _ => return Err(Error::semantic("the source of a MERGE is a table, or a query with an alias").at(on.span)),
        };
        let items = [Expr::new(ExprKind::Star(None), name.span).into(), tree.named(tree.number(1), MATCHED)];
        let marked = tree.subquery(tree.select(items, source.clone(), None), tree.alias(&name.text));
        let matched = tree.call("isnotnull", [tree.column_of(&name.text, MATCHED)]);
        Ok((self.join(self.target(), JoinKind::Left, marked, on), Some(matched)))
    }

    /// One `IN` over the values in hexadecimal, where none can be taken for a separator.
    fn is_among(&self, partitions: &[Vec<Value>]) -> Expr {
        let tree = self.tree;
        if partitions.is_empty() || !self.table.is_partitioned() {
            return tree.literal(Literal::Boolean(!partitions.is_empty()));
        }
        let parts = self.partition_texts().into_iter().map(|text| tree.call("hex", [text]));
        let key = tree.call("concat_ws", [tree.string("/")].into_iter().chain(parts).collect_vec());
        let part = |value: &Value| hex::encode_upper(value.as_deref().unwrap_or(DEFAULT_PARTITION));
        let keys = partitions.iter().map(|values| tree.string(&values.iter().map(part).join("/")));
        tree.call("in", [key].into_iter().chain(keys).collect_vec())
    }

    /// The rows that the last of `clauses` inserts: those that match nothing, and that no clause before it takes.
    fn new_rows(&self, clauses: &[&RewriteClause], values: &[Expr]) -> Query {
        let tree = self.tree;
        let conditions = clauses.iter().enumerate().map(|(index, clause)| {
            let holds = clause.condition.clone().unwrap_or(tree.literal(Literal::Boolean(true)));
            let holds = tree.call("when", [holds, tree.number(1), tree.number(0)]);
            tree.call("=", [holds, tree.number(usize::from(index + 1 == clauses.len()))])
        });
        let unmatched = |(source, on): &(Relation, Expr)| self.join(source.clone(), JoinKind::Anti, self.target(), on);
        let from = self.statement.source.as_ref().map_or_else(|| self.target(), unmatched);
        tree.select(values.iter().cloned(), from, tree.all(conditions))
    }
}
