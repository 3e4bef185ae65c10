//! What the rest of hivelite says to a cluster and hears from it, whether or not it is built in.

use std::net::SocketAddr;
use std::path::PathBuf;

use datafusion::logical_expr::Expr;

/// A cluster, as a shell or an executor finds it.
#[derive(Clone, Debug)]
pub struct ClusterOptions {
    /// `HOST:PORT`.
    pub scheduler: String,
    /// Has the secret that every member shares. Any address but loopback needs one.
    pub secret_file: Option<PathBuf>,
}

pub struct ExecutorOptions {
    pub cluster: ClusterOptions,
    pub listen: SocketAddr,
    pub threads: Option<usize>,
    pub memory_limit: Option<usize>,
    /// Whether tasks may run `TRANSFORM` and functions in Python and Java.
    pub allows_user_code: bool,
}

/// A part of a plan whose tasks run side by side. Stages are numbered from 0, each after those that it reads.
pub struct StageOutline {
    pub tasks: usize,
    /// The plan's nodes that it runs, counted in post-order.
    pub nodes: Vec<usize>,
    pub route: Route,
    /// The stage that reads its rows. None for the last.
    pub reader: Option<usize>,
}

/// Where a stage's rows go.
#[derive(Clone)]
pub enum Route {
    Shell,
    /// To every task.
    Broadcast,
    /// To one of so many tasks, by the hash of these values.
    Keys(Vec<Expr>, usize),
}
