//! `hivelite scheduler`: Ballista's, behind our checks.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_core::serde::protobuf::{ExecutorHeartbeat, executor_status};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion::execution::SessionStateBuilder;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tonic::codegen::http::Response;
use tonic::service::interceptor::InterceptedService;
use tower::util::MapResponseLayer;

use super::fragment::Codec;
use super::network::{EXECUTORS_HEADER, MOST_MESSAGE_BYTES, Security, check_version, failure};
use crate::error::Result;
use crate::execution::engine::Threads;

/// A busy executor is heard from every five seconds.
const SECONDS_UNTIL_LOST: u64 = 15;
const SECONDS_UNTIL_UNCOUNTED: u64 = 7;

pub fn serve_scheduler(listen: SocketAddr, secret_file: Option<&Path>) -> Result<()> {
    let security = Security::new(secret_file)?;
    Threads::new(2, true)?.handle.block_on(async {
        let (server, incoming, address) = security.listen(listen)?;
        let config = SchedulerConfig {
            external_host: address.ip().to_string(),
            bind_port: address.port(),
            // Executors then need no port for their work, and so none that we could not guard.
            scheduling_policy: TaskSchedulingPolicy::PullStaged,
            executor_timeout_seconds: SECONDS_UNTIL_LOST,
            expire_dead_executor_interval_seconds: 1,
            no_executors_grace_period_seconds: SECONDS_UNTIL_LOST,
            finished_job_state_clean_up_interval_seconds: 120,
            // For a shell that ended without saying that it has read its rows.
            finished_job_data_clean_up_interval_seconds: 6 * 3600,
            override_physical_codec: Some(Arc::new(Codec::default())),
            ..SchedulerConfig::default()
        };
        let new_session = Arc::new(|config| Ok(SessionStateBuilder::new().with_config(config).build()));
        let session_config = security.ballista_config();
        let cluster =
            BallistaCluster::new_memory(address.to_string(), new_session, Arc::new(move || session_config.clone()));
        let members = cluster.cluster_state();
        let scheduler = create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await;
        let service =
            SchedulerGrpcServer::new(scheduler.map_err(|cause| failure("cannot start the scheduler", &cause))?)
                .max_encoding_message_size(MOST_MESSAGE_BYTES)
                .max_decoding_message_size(MOST_MESSAGE_BYTES);
        let count_executors = move |mut response: Response<tonic::body::Body>| {
            let executors = members.executor_heartbeats().values().filter(|heartbeat| is_alive(heartbeat)).count();
            response.headers_mut().insert(EXECUTORS_HEADER, executors.into());
            response
        };
        eprintln!("The scheduler listens on {address}");
        let mut server = server.layer(MapResponseLayer::new(count_executors));
        let served =
            server.add_service(InterceptedService::new(service, check_version)).serve_with_incoming(incoming).await;
        served.map_err(|cause| failure("the scheduler stopped", &cause))
    })
}

fn is_alive(heartbeat: &ExecutorHeartbeat) -> bool {
    let status = heartbeat.status.as_ref().and_then(|status| status.status.as_ref());
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    // An executor that asks for work states no status.
    matches!(status, None | Some(executor_status::Status::Active(_)))
        && now <= heartbeat.timestamp + SECONDS_UNTIL_UNCOUNTED
}
