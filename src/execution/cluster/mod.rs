//! Runs plans on Apache Ballista, which schedules the tasks, moves their output and retries what is lost.
//!
//! The shell cuts an optimized plan into [`stages`] wherever rows have to meet, and each stage into tasks. The
//! [`codec`] makes bytes of a task's plan. To Ballista a stage is one opaque operator, a [`fragment`], whose rows are
//! [`packets`] of ours. An executor decodes the task and runs it on an ordinary engine, with all its cores.

mod client;
mod codec;
mod executor;
mod fragment;
mod job;
mod network;
mod packets;
mod scheduler;
mod stages;
mod task;

pub use client::Cluster;
pub use executor::serve_executor;
pub use scheduler::serve_scheduler;
