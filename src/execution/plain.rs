//! The operators that only pass rows on.

use std::sync::Arc;

use async_trait::async_trait;

use super::operator::Operator;
use super::run::{BLOCK_ROWS, Blocks, Run, lazily};
use crate::columns::Block;
use crate::error::Result;

/// `UNION ALL`: the partitions of all inputs.
#[derive(Debug)]
pub struct Union;

#[async_trait]
impl Operator for Union {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, _: Run) -> Result<Vec<Blocks>> {
        Ok(partitions)
    }
}

/// Rows that are known when the statement is planned.
pub struct Constant(pub Block);

#[async_trait]
impl Operator for Constant {
    async fn start(self: Arc<Self>, _: Vec<Blocks>, _: Run) -> Result<Vec<Blocks>> {
        Ok(vec![lazily(self.0.clone().chunks(BLOCK_ROWS).map(Ok))])
    }
}

impl std::fmt::Debug for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Constant {{ rows: {} }}", self.0.rows)
    }
}
