//! A query as a whole: its CTEs, its body, and its `LIMIT`.

use std::rc::Rc;

use super::scope::Relation;
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{self, Arrangement, Body, ExprKind};

/// As in Hive, a CTE sees all the others of its `WITH`, later ones too, but not itself.
pub struct VisibleCte {
    cte: Rc<ast::Cte>,
    /// How many CTEs and how many enclosing queries it can see.
    sees: (usize, usize),
    is_open: bool,
}

impl Analyzer<'_> {
    #[recursive::recursive]
    pub(super) fn relation_of(&mut self, query: &ast::Query) -> Result<Relation> {
        let outside = self.ctes.len();
        let sees = (outside + query.with.len(), self.enclosing.len());
        for cte in &query.with {
            if self.ctes[outside..].iter().any(|known| known.cte.name.text == cte.name.text) {
                return Err(Error::semantic(format!("WITH defines `{}` twice", cte.name.text)).at(cte.name.span));
            }
            self.ctes.push(VisibleCte { cte: Rc::new(cte.clone()), sees, is_open: false });
        }
        let relation = self.body(query);
        self.ctes.truncate(outside);
        let mut relation = relation?;
        if let Some(limit) = query.limit {
            relation.plan = build::limit(relation.plan, limit.skip, limit.count);
            relation = self.observed("LIMIT", relation)?;
        }
        if let Some(meanings) = self.meanings() {
            meanings.queries.insert(query.span, relation.plan.clone());
        }
        Ok(relation)
    }

    fn body(&mut self, query: &ast::Query) -> Result<Relation> {
        let relation = match &query.body {
            Body::Select(select) => return self.select(select, &query.arrangement),
            Body::Values(rows) => self.values(rows, &[]).and_then(|values| self.observed("VALUES", values))?,
            Body::Set(first, rest) => self.set_operations(first, rest)?,
        };
        self.arranged(relation, &query.arrangement, query.span)
    }

    /// `relation` in the order that `arrangement`, which sees only its columns, asks for.
    pub(super) fn arranged(&mut self, relation: Relation, arrangement: &Arrangement, span: Span) -> Result<Relation> {
        if *arrangement == Arrangement::default() {
            return Ok(relation);
        }
        let everything = ast::Expr::new(ExprKind::Star(None), span);
        let select = ast::Select { items: vec![everything.into()], ..ast::Select::default() };
        self.select_from(relation, &select, arrangement)
    }

    /// The CTE called `name`. It is analyzed anew for each use, as Hive runs it anew.
    pub(super) fn cte(&mut self, name: &str) -> Option<Result<Relation>> {
        let index = self.ctes.iter().rposition(|visible| !visible.is_open && visible.cte.name.text == name)?;
        let (cte, (ctes, enclosing)) = (self.ctes[index].cte.clone(), self.ctes[index].sees);
        let hidden = (self.ctes.split_off(ctes), self.enclosing.split_off(enclosing.min(self.enclosing.len())));
        self.ctes[index].is_open = true;
        let relation = self.within(|| format!("CTE {name}"), |analyzer| analyzer.relation_of(&cte.query));
        self.ctes[index].is_open = false;
        self.ctes.extend(hidden.0);
        self.enclosing.extend(hidden.1);
        Some(relation.and_then(|relation| relation.named(Some(name)).with_column_names(&cte.columns)))
    }

    pub(super) fn cte_names(&self) -> impl Iterator<Item = &str> {
        self.ctes.iter().map(|visible| visible.cte.name.text.as_str())
    }
}
