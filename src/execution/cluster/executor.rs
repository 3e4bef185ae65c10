//! `hivelite executor`: Ballista's loop that asks for tasks, and its service that hands their output on.

use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::serde::{BallistaCodec, BallistaLogicalExtensionCodec};
use ballista_executor::execution_loop::poll_loop;
use ballista_executor::executor::Executor;
use ballista_executor::executor_process::{ExecutorProcessConfig, structure_executor_metadata};
use ballista_executor::flight_service::BallistaFlightService;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::sync::Notify;

use super::fragment::Codec;
use super::network::{MOST_MESSAGE_BYTES, Scheduler, failure};
use super::task::Worker;
use crate::error::{Error, Result};
use crate::execution::engine::Threads;
use crate::execution::{Engine, ExecutorOptions};
use crate::temporary::TemporaryFolder;

/// How often an idle executor asks for work. Every stage of a query waits for that.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub fn serve_executor(options: &ExecutorOptions) -> Result<()> {
    if options.listen.ip().is_unspecified() {
        return Err(Error::semantic("--listen has to be the address at which the other machines reach this one"));
    }
    let (engine, folder) = (Engine::new(options.threads, options.memory_limit, None)?, TemporaryFolder::new()?);
    let folder = folder.path().to_string_lossy().into_owned();
    Threads::new(2, true)?.handle.block_on(async {
        let scheduler = Scheduler::new(&options.cluster)?;
        let (mut server, incoming, address) = scheduler.security.listen(options.listen)?;
        scheduler.executors().await?;

        let host = options.allows_user_code.then(|| Arc::new(engine.new_host()));
        let worker = Worker { engine, host, scheduler: scheduler.clone(), turn: Arc::default() };
        let config = scheduler.security.ballista_config().with_extension(Arc::new(worker));
        let runtime = RuntimeEnvBuilder::new().with_temp_file_path(&folder).build_arc()?;
        // An IPv6 address keeps its brackets.
        let external_host = address.to_string().rsplit_once(':').map(|(host, _)| host.into());
        let process = ExecutorProcessConfig { external_host, port: address.port(), grpc_port: 0, ..Default::default() };
        // One task at a time, which has all the cores and all the memory.
        let registration = structure_executor_metadata(&Arc::new(process), 1);
        let (runtime, config) = (Arc::new(move |_: &_| Ok(runtime.clone())), Arc::new(move || config.clone()));
        let executor = Arc::new(Executor::new_basic(registration, &folder, runtime, config, 1));

        let codec: BallistaCodec<LogicalPlanNode, PhysicalPlanNode> =
            BallistaCodec::new(Arc::new(BallistaLogicalExtensionCodec::default()), Arc::new(Codec::default()));
        let alarm = Arc::new(Notify::new());
        let work = poll_loop(scheduler.client(), executor, codec, Some(alarm.clone()), None, Default::default());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                alarm.notify_one();
            }
        });
        let output = FlightServiceServer::new(BallistaFlightService::new(folder.clone()))
            .max_encoding_message_size(MOST_MESSAGE_BYTES)
            .max_decoding_message_size(MOST_MESSAGE_BYTES);
        eprintln!("The executor listens on {address}, and works for {}", scheduler.address);
        tokio::select! {
            ended = work => ended.map_err(|cause| failure("the executor stopped", &cause)),
            ended = server.add_service(output).serve_with_incoming(incoming) => {
                ended.map_err(|cause| failure("the executor stopped", &cause))
            }
        }
    })
}
