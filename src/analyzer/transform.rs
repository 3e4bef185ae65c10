//! `TRANSFORM`, `MAP` and `REDUCE`: the select list goes through a script, and its lines are the result.

use itertools::Itertools;

use super::scope::{Column, Relation};
use super::{Analyzer, build};
use crate::error::{Error, Result};
use crate::execution::transform::{Script, Transform};
use crate::formats::{LineFormat, Storage};
use crate::functions::Typed;
use crate::functions::intrinsics::{escaped, unescaped};
use crate::syntax::ast::{self, Arrangement, RowFormat};
use crate::types::{Field, Type};

impl Analyzer<'_> {
    /// `DISTRIBUTE BY` and `SORT BY` arrange what the script gives. What it gets is arranged by a subquery.
    pub(super) fn transform(
        &mut self,
        input: Relation,
        select: &ast::Select,
        transform: &ast::Transform,
        arrangement: &Arrangement,
    ) -> Result<Relation> {
        let sent =
            self.select_from(input, &ast::Select { transform: None, ..select.clone() }, &Arrangement::default())?;
        let output = self.through_script(sent, transform).map_err(|error| error.at(transform.span))?;
        let output = self.observed("TRANSFORM", output)?;
        self.arranged(output, arrangement, transform.span)
    }

    fn through_script(&mut self, sent: Relation, transform: &ast::Transform) -> Result<Relation> {
        let is_key_and_value = transform.columns.is_empty();
        let key_and_value = ["key", "value"].map(|name| Field::new(name, Type::String));
        let fields = if is_key_and_value { &key_and_value[..] } else { &transform.columns };
        if let Some(twice) = fields.iter().map(|field| &field.name).duplicates().next() {
            return Err(Error::semantic(format!("AS names the column `{twice}` twice")));
        }
        let escapes = self.env.settings.is_true("hive.transform.escape.input");
        let sent_fields = sent.columns.iter().map(|column| Field::new(&column.name, column.value.ty.clone())).collect();
        let script = Script {
            command: transform.command.clone(),
            input: LineFormat::new(&storage(transform.input.as_ref(), false), sent_fields, transform.input.is_none())?,
            output: LineFormat::new(&storage(transform.output.as_ref(), is_key_and_value), fields.to_vec(), false)?,
            resources: self.env.functions.host().added(),
            host: self.env.functions.host().clone(),
        };
        let values =
            sent.columns.into_iter().map(|column| if escapes { escaped(column.value) } else { column.value }.expr);
        let read = fields.iter().map(|field| self.new_column(&field.name, field.ty.clone())).collect_vec();
        let names = read.iter().map(build::name_of).collect();
        let mut plan = Transform::new(sent.plan, values.collect(), script.into(), names)?.into_plan();
        let mut columns = read.clone();
        if escapes {
            columns = fields.iter().map(|field| self.new_column(&field.name, field.ty.clone())).collect();
            let assign = |(column, value): (&Typed, Typed)| build::assign(column, unescaped(value).expr);
            plan = build::project(plan, columns.iter().zip(read).map(assign).collect())?;
        }
        Ok(Relation {
            plan,
            columns: fields.iter().zip(columns).map(|(field, value)| Column::new(&field.name, value)).collect(),
        })
    }
}

/// Tabs separate the fields, except after `ROW FORMAT DELIMITED`, which has a table's defaults.
fn storage(written: Option<&RowFormat>, last_takes_rest: bool) -> Storage {
    let mut storage = Storage::default();
    let mut set = |key: &str, value: &str| storage.serde_properties.insert(key.into(), value.into());
    if written.is_none_or(|format| format.serde.is_some()) {
        set("serialization.format", "\t");
    }
    if written.is_none() && last_takes_rest {
        set("serialization.last.column.takes.rest", "true");
    }
    if let Some(written) = written {
        storage.serde_properties.extend(written.properties.iter().cloned());
        storage.serde = written.serde.clone().unwrap_or(storage.serde);
    }
    storage
}
