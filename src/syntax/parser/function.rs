//! `CREATE` and `DROP` of functions and macros.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{CreateFunction, Name, Returns, Statement, Temporary, Write};
use crate::types::{Field, Type};

/// With whether each is temporary, and whether it replaces.
const CREATIONS: [(&str, (bool, bool)); 4] = [
    ("create function", (false, false)),
    ("create or replace function", (false, true)),
    ("create temporary function", (true, false)),
    ("create or replace temporary function", (true, true)),
];

impl Parser<'_> {
    pub(super) fn function_statement(&mut self) -> Result<Option<Statement>> {
        let temporary = if let Some((is_temporary, or_replace)) = self.eat_one_of(&CREATIONS) {
            let create = self.create_function(or_replace)?;
            match &create.name.database {
                _ if !is_temporary => return Ok(Some(Write::CreateFunction(create).into())),
                Some(database) => {
                    return Err(Error::semantic("a temporary function is in no database").at(database.span));
                }
                None => Temporary::CreateFunction(create),
            }
        } else if self.eat("create temporary macro") {
            let name = self.name()?;
            let params = if self.eat("( )") { Vec::new() } else { self.parenthesized_list(Self::typed_name)? };
            Temporary::CreateMacro { name, params, body: self.expr()? }
        } else if self.eat("drop temporary function") || self.eat("drop temporary macro") {
            Temporary::Drop { if_exists: self.eat("if exists"), name: self.name()? }
        } else if self.eat("drop function") {
            return Ok(Some(Write::DropFunction { if_exists: self.eat("if exists"), name: self.table_name()? }.into()));
        } else if self.eat("reload function") || self.eat("reload functions") {
            Temporary::Reload
        } else {
            return Ok(None);
        };
        Ok(Some(Statement::Temporary(Box::new(temporary))))
    }

    fn create_function(&mut self, or_replace: bool) -> Result<CreateFunction> {
        let (if_not_exists, name) = (self.eat("if not exists"), self.table_name()?);
        self.expect("as")?;
        let class = self.string()?.trim().to_owned();
        let returns = self.after("returns", |p| {
            if !p.eat("table") {
                return p.data_type().map(Returns::Value);
            }
            let columns = p.parenthesized_list(Self::typed_name)?;
            Ok(Returns::Table(columns.into_iter().map(|(name, ty)| Field::new(name.text, ty)).collect()))
        })?;
        let resources = self.after("using", |p| {
            p.list(|p| {
                let kind = ["file", "jar", "archive"].into_iter().find(|kind| p.eat(kind));
                Ok((kind.ok_or_else(|| p.expected("FILE, JAR or ARCHIVE"))?, p.location()?))
            })
        })?;
        Ok(CreateFunction { name, or_replace, if_not_exists, class, returns, resources: resources.unwrap_or_default() })
    }

    fn typed_name(&mut self) -> Result<(Name, Type)> {
        Ok((self.name()?, self.data_type()?))
    }
}
