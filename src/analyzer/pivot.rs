//! Spark's `PIVOT`: a filtered aggregate for each value, grouped by every column that it does not mention.

use super::Analyzer;
use super::scope::{Reach, Relation};
use crate::error::{Error, Result};
use crate::syntax::ast::{self, Arrangement, ExprKind, Grouping, Literal, SelectItem};
use crate::types::Type;

impl Analyzer<'_> {
    pub(super) fn pivot(&mut self, pivot: &ast::Pivot) -> Result<Relation> {
        let input = self.read(&pivot.input)?;
        let at = pivot.span;
        let is_mentioned = |name: &str| {
            let names_it =
                |expr: &ast::Expr| matches!(&expr.kind, ExprKind::Name(n) | ExprKind::Field(_, n) if n.text == name);
            pivot.keys.iter().any(|key| key.text == name)
                || pivot.aggregates.iter().any(|item| item.expr.any(&names_it))
        };
        let others = input.columns.iter().filter(|column| column.reach == Reach::Any && !is_mentioned(&column.name));
        let others: Vec<_> = others.map(|column| ast::Expr::name(ast::Name::new(&column.name, at))).collect();
        let mut keys: Vec<_> = pivot.keys.iter().cloned().map(ast::Expr::name).collect();
        let key = if keys.len() == 1 { keys.remove(0) } else { ast::Expr::call("struct", keys, at) };
        let mut items: Vec<SelectItem> = others.iter().cloned().map(SelectItem::from).collect();
        for value in &pivot.values {
            let matches = ast::Expr::call("<=>", vec![key.clone(), value.expr.clone()], value.expr.span);
            let heading = self.heading(value)?;
            for (position, aggregate) in pivot.aggregates.iter().enumerate() {
                let name = match aggregate.aliases.first() {
                    _ if pivot.aggregates.len() == 1 => heading.clone(),
                    Some(alias) => format!("{heading}_{}", alias.text),
                    None => format!("{heading}_c{position}"),
                };
                if !self.has_aggregate(&aggregate.expr) {
                    return Err(Error::semantic("PIVOT needs an aggregate here").at(aggregate.expr.span));
                }
                // A cell that no row falls in is NULL, even for a count.
                let rows = self.filtered(ast::Expr::call("count", Vec::new(), at), &matches);
                let any_row = ast::Expr::call(">", vec![rows, ast::Expr::literal(Literal::Number("0".into()), at)], at);
                let expr = ast::Expr::call("when", vec![any_row, self.filtered(aggregate.expr.clone(), &matches)], at);
                items.push(SelectItem { expr, aliases: vec![ast::Name::new(name, at)] });
            }
        }
        let elements = others.into_iter().map(Grouping::Key).collect();
        let group_by = Some(ast::GroupBy { elements, declared: Vec::new(), span: at });
        let select = ast::Select { items, group_by, ..ast::Select::default() };
        self.select_from(input, &select, &Arrangement::default())?.aliased(pivot.alias.as_ref())
    }

    fn heading(&mut self, value: &SelectItem) -> Result<String> {
        if let Some(alias) = value.aliases.first() {
            return Ok(alias.text.clone());
        }
        let unnamed = |error: Error| error.at(value.expr.span).with_help("give the value an alias");
        let text = self.constant(&value.expr)?.cast(&Type::String).map_err(unnamed)?;
        Ok(text.constant().map(ToString::to_string).unwrap_or_default().to_lowercase())
    }

    /// `expr` with its aggregates limited to the rows that meet `condition`.
    fn filtered(&self, mut expr: ast::Expr, condition: &ast::Expr) -> ast::Expr {
        expr.kind = match expr.kind {
            ExprKind::Call(mut call) if self.is_aggregate(&call) => {
                let both = |own| ast::Expr::call("and", vec![own, condition.clone()], condition.span);
                call.filter = Some(call.filter.map_or_else(|| condition.clone(), both));
                ExprKind::Call(call)
            }
            ExprKind::Call(mut call) => {
                call.args = call.args.into_iter().map(|arg| self.filtered(arg, condition)).collect();
                ExprKind::Call(call)
            }
            ExprKind::Cast(value, ty) => ExprKind::Cast(Box::new(self.filtered(*value, condition)), ty),
            ExprKind::Field(value, name) => ExprKind::Field(Box::new(self.filtered(*value, condition)), name),
            other => other,
        };
        expr
    }
}
