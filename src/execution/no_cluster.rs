//! Stands in for `cluster` in a build without it.

use std::net::SocketAddr;
use std::path::Path;

use datafusion::logical_expr::LogicalPlan;

use super::writing::{SharedWrite, WrittenFile};
use super::{Batches, ClusterOptions, Engine, ExecutorOptions, StageOutline};
use crate::error::{Error, Result};
use crate::settings::Settings;

pub enum Cluster {}

impl Cluster {
    pub(super) fn connect(_: &Engine, _: &ClusterOptions) -> Result<Self> {
        Err(not_built())
    }

    pub(super) fn run(&self, _: &Engine, _: LogicalPlan) -> Result<Batches> {
        match *self {}
    }

    pub fn configure(&self, _: &Settings) {}

    pub fn write(&self, _: &Engine, _: LogicalPlan, _: &SharedWrite) -> Result<Vec<WrittenFile>> {
        match *self {}
    }

    pub fn outline(&self, _: &Engine, _: &LogicalPlan) -> Result<Vec<StageOutline>> {
        match *self {}
    }

    pub fn take_notices(&self) -> Vec<String> {
        match *self {}
    }
}

pub fn serve_scheduler(_: SocketAddr, _: Option<&Path>) -> Result<()> {
    Err(not_built())
}

pub fn serve_executor(_: &ExecutorOptions) -> Result<()> {
    Err(not_built())
}

fn not_built() -> Error {
    Error::semantic("this hivelite was built without the cluster")
        .with_help("in its source folder, run: cargo install --locked --path . --features cluster")
}
