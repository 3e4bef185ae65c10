//! The operators that only pass rows on.

use std::sync::Arc;

use async_trait::async_trait;

use super::operator::Operator;
use super::run::{BLOCK_ROWS, Blocks, Run, lazily};
use crate::columns::Block;
use crate::error::Result;

/// The partitions of all inputs. It is `UNION ALL`, and above a scan it is where that is timed and can be stopped.
#[derive(Debug)]
pub struct Relay;

#[async_trait]
impl Operator for Relay {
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
