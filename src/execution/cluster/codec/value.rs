//! Arrow's values and types, which travel in its own format.

use std::sync::Arc;

use arrow::array::new_empty_array;
use arrow::datatypes::{DataType, Field, Metadata};
use datafusion::common::{self as fusion, DFSchema, DFSchemaRef, ScalarValue, TableReference};
use serde::{Deserialize, Serialize};

use crate::columns::Block;
use crate::error::Result;

#[derive(Serialize, Deserialize)]
pub struct Rows(Vec<u8>);

impl Rows {
    pub fn new(block: &Block) -> Result<Self> {
        block.to_bytes().map(Self)
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn open(self) -> Result<Block> {
        Block::from_bytes(self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Value(Rows);

impl Value {
    pub fn new(value: &ScalarValue) -> Result<Self> {
        Rows::new(&Block::new(vec![value.to_array()?], 1)).map(Self)
    }

    pub fn open(self) -> Result<ScalarValue> {
        Ok(ScalarValue::try_from_array(&self.0.open()?.columns[0], 0)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Types(Rows);

impl Types {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Result<Self> {
        Rows::new(&Block::new(types.into_iter().map(new_empty_array).collect(), 0)).map(Self)
    }

    pub fn open(self) -> Result<Vec<DataType>> {
        Ok(self.0.open()?.columns.iter().map(|column| column.data_type().clone()).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    table: Option<String>,
    name: String,
}

impl Column {
    pub fn new(table: Option<&TableReference>, name: &str) -> Self {
        Self { table: table.map(|table| table.table().into()), name: name.into() }
    }

    pub fn open(self) -> fusion::Column {
        fusion::Column::new(self.table.map(TableReference::bare), self.name)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Schema {
    columns: Vec<Column>,
    types: Types,
}

impl Schema {
    pub fn new(schema: &DFSchema) -> Result<Self> {
        let columns = schema.iter().map(|(table, field)| Column::new(table, field.name())).collect();
        Ok(Self { columns, types: Types::new(schema.fields().iter().map(|field| field.data_type()))? })
    }

    pub fn open(self) -> Result<DFSchemaRef> {
        let columns = self.columns.into_iter().map(Column::open).zip(self.types.open()?);
        let fields = columns.map(|(column, ty)| (column.relation, Arc::new(Field::new(column.name, ty, true))));
        Ok(Arc::new(DFSchema::new_with_metadata(fields.collect(), Metadata::new())?))
    }
}
