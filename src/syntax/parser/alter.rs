//! `ALTER`, `MSCK` and `ANALYZE`.

use super::Parser;
use crate::error::Result;
use crate::syntax::ast::{
    Alter, ColumnChange, DatabaseChange, IfViewExists, LayoutChange, PartitionSpec, Place, StorageClauses, TableChange,
    Write,
};
use crate::syntax::tokens::Kind;

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Write> {
        if self.eat("database") || self.eat("schema") {
            return Ok(Write::AlterDatabase { name: self.name()?, change: self.database_change()? });
        }
        let is_view = self.eat_one_of(&[("table", false), ("view", true)]);
        let is_view = is_view.ok_or_else(|| self.expected("TABLE, VIEW or DATABASE"))?;
        let target = self.target()?;
        if is_view && (self.at("as") || self.at_query()) {
            return self.view(target.table, false, IfViewExists::Alter);
        }
        if self.eat("recover partitions") {
            return Ok(Write::Check { table: target.table, repair: true, add: true, drop: false });
        }
        let alter = if self.eat("set location") {
            Alter::Location(self.location()?)
        } else if let Some(change) = self.layout_change()? {
            Alter::Layout(change)
        } else if self.maintenance()? {
            Alter::Maintenance
        } else if !target.partition.parts.is_empty() {
            self.expect("rename to")?;
            Alter::RenamePartition(self.required_partition()?)
        } else if self.eat("rename to") {
            Alter::Rename(self.table_name()?)
        } else if let Some(change) = self.table_change()? {
            Alter::Table(change)
        } else {
            self.partition_change()?
        };
        Ok(Write::Alter(target, alter))
    }

    fn database_change(&mut self) -> Result<DatabaseChange> {
        self.expect("set")?;
        if self.eat("dbproperties") {
            self.properties().map(DatabaseChange::Properties)
        } else if self.eat("owner") {
            self.owner().map(DatabaseChange::Owner)
        } else if self.eat("location") || self.eat("managedlocation") {
            self.location().map(DatabaseChange::Location)
        } else {
            Err(self.expected("DBPROPERTIES, OWNER or LOCATION"))
        }
    }

    fn owner(&mut self) -> Result<String> {
        _ = self.eat("user") || self.eat("role") || self.eat("group");
        Ok(self.name()?.text)
    }

    fn layout_change(&mut self) -> Result<Option<LayoutChange>> {
        Ok(Some(if let Some(change) = self.column_change()? {
            LayoutChange::Columns { change, cascade: self.cascade() }
        } else if self.eat("set serdeproperties") {
            LayoutChange::Serde(None, self.properties()?)
        } else if self.eat("unset serdeproperties") {
            LayoutChange::UnsetSerdeProperties(self.parenthesized_list(Self::string)?)
        } else if let Some(serde) = self.after("set serde", Self::string)? {
            LayoutChange::Serde(Some(serde), self.after("with serdeproperties", Self::properties)?.unwrap_or_default())
        } else if self.eat("set fileformat") {
            let (start, mut row_format) = (self.peek().span, None);
            let stored_as = Some(self.stored_as(&mut row_format)?);
            LayoutChange::FileFormat(StorageClauses { row_format, stored_as, span: self.span_from(start) })
        } else {
            return Ok(None);
        }))
    }

    fn column_change(&mut self) -> Result<Option<ColumnChange>> {
        let definitions = |p: &mut Self| {
            if p.at("(") { p.parenthesized_list(Self::column_definition) } else { p.list(Self::column_definition) }
        };
        Ok(Some(if self.eat("add columns") || self.eat("add column") {
            ColumnChange::Add(definitions(self)?)
        } else if self.eat("replace columns") {
            ColumnChange::Replace(definitions(self)?)
        } else if self.eat("change column") || self.eat("change") {
            let (old, new) = (self.name()?, self.column_definition()?);
            let first = self.eat("first").then_some(Place::First);
            ColumnChange::Change { old, new, place: first.or(self.after("after", Self::name)?.map(Place::After)) }
        } else if let Some(old) = self.after("rename column", Self::name)? {
            self.expect("to")?;
            ColumnChange::Rename { old, new: self.name()? }
        } else {
            return Ok(None);
        }))
    }

    fn maintenance(&mut self) -> Result<bool> {
        if ["touch", "archive", "unarchive"].into_iter().any(|word| self.eat(word)) {
            self.partition_spec()?;
        } else if self.after("compact", Self::string)?.is_some() {
            self.eat("and wait");
            self.after("with overwrite tblproperties", Self::properties)?;
        } else if self.eat("update statistics") {
            self.after("for column", Self::name)?;
            self.expect("set")?;
            self.properties()?;
        } else {
            return Ok(self.eat("concatenate") || self.eat("not stored as directories"));
        }
        Ok(true)
    }

    fn table_change(&mut self) -> Result<Option<TableChange>> {
        Ok(Some(if self.eat("set tblproperties") {
            TableChange::SetProperties(self.properties()?)
        } else if self.eat("unset tblproperties") {
            let if_exists = self.eat("if exists");
            TableChange::UnsetProperties { if_exists, keys: self.parenthesized_list(Self::string)? }
        } else if self.eat("set owner") {
            TableChange::Owner(self.owner()?)
        } else if self.eat("clustered by") {
            TableChange::Buckets(Some(self.buckets()?))
        } else if self.eat("skewed by") {
            TableChange::Skew(Some(self.skew()?))
        } else if self.at("add constraint") && self.eat("add") {
            TableChange::AddConstraint(self.table_constraint()?)
        } else if self.eat("drop constraint") {
            TableChange::DropConstraint(self.name()?)
        } else if self.eat("partition column") {
            TableChange::PartitionColumn(self.parenthesized(Self::column_definition)?)
        } else {
            return Ok(self.eat_one_of(&[
                ("not clustered", TableChange::Buckets(None)),
                ("not sorted", TableChange::NotSorted),
                ("not skewed", TableChange::Skew(None)),
            ]));
        }))
    }

    fn partition_change(&mut self) -> Result<Alter> {
        if self.eat("add") {
            let (if_not_exists, mut partitions) = (self.eat("if not exists"), Vec::new());
            while partitions.is_empty() || self.eat(",") || self.at("partition") {
                partitions.push((self.required_partition()?, self.after("location", Self::location)?));
            }
            Ok(Alter::AddPartitions { if_not_exists, partitions })
        } else if self.eat("drop") {
            if self.at("column") || self.at("columns") {
                return Err(self
                    .expected("PARTITION")
                    .with_help("list the columns that stay in REPLACE COLUMNS (...)"));
            }
            let (if_exists, partitions) = (self.eat("if exists"), self.list(Self::required_partition)?);
            self.eat("ignore protection");
            self.eat("purge");
            Ok(Alter::DropPartitions { if_exists, partitions })
        } else if self.eat("exchange") {
            let partition = self.required_partition()?;
            self.expect("with table")?;
            Ok(Alter::ExchangePartition(partition, self.table_name()?))
        } else {
            Err(self.expected("ADD, CHANGE, DROP, RENAME, REPLACE or SET"))
        }
    }

    fn required_partition(&mut self) -> Result<PartitionSpec> {
        if self.at("partition (") { self.partition_spec() } else { Err(self.expected("PARTITION (...)")) }
    }

    pub(super) fn check(&mut self) -> Result<Write> {
        let repair = self.eat("repair");
        self.expect("table")?;
        let table = self.table_name()?;
        let choices =
            [("add partitions", (true, false)), ("drop partitions", (false, true)), ("sync partitions", (true, true))];
        let (add, drop) = self.eat_one_of(&choices).unwrap_or((true, false));
        Ok(Write::Check { table, repair, add, drop })
    }

    pub(super) fn analyze(&mut self) -> Result<Write> {
        self.expect("table")?;
        let target = self.target()?;
        self.expect("compute statistics")?;
        let has_columns = (self.eat("for columns") || self.eat("for all columns")) && self.peek().kind != Kind::Symbol;
        let columns = if has_columns { self.list(Self::name)? } else { Vec::new() };
        Ok(Write::Analyze { target, columns, scan: !self.eat("noscan") })
    }
}
