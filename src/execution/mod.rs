//! Runs logical plans.
//!
//! The [`Engine`] rewrites a plan with a few of DataFusion's rules, and turns it into operators. Scans, filters,
//! projections and limits are DataFusion's. Windows, lateral views, aggregates, joins and sorts are our own, because
//! they have to keep order, stay within the memory limit, and be fast. They share `buckets` for cutting an input
//! down to the size of the cache and spilling it, and `columns` for the work inside a bucket.
//!
//! **Order.** The rows of any plan are its partitions, one after another. Scans, filters, projections, lateral views
//! and unions keep that order. Sorts are stable. A group or a window partition meets its rows in that order. None of
//! this depends on the size of the input, the number of threads or the memory limit. On small inputs, groups and
//! window partitions also come out by key, and a join keeps the order of its left side.

pub mod generate;
pub mod scan;
pub mod transform;
pub mod window;
pub mod writing;

mod aggregate;
mod appended;
mod buckets;
#[cfg_attr(not(feature = "cluster"), path = "no_cluster.rs")]
mod cluster;
mod cost;
mod engine;
mod estimate;
mod interrupt;
mod join;
mod join_order;
mod memory;
mod operator;
mod optimizer;
mod plain;
mod planner;
mod received;
mod remote;
mod run;
mod sequence;
mod sort;

pub use cluster::{Cluster, serve_executor, serve_scheduler};
pub use cost::StepCost;
pub use engine::{Batches, Engine};
pub use interrupt::{Cancellation, Interrupter};
pub use remote::{ClusterOptions, ExecutorOptions, Route, StageOutline};
