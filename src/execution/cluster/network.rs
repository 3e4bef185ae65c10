//! Who may talk to whom: loopback or a shared secret, and one version.
//!
//! The secret is never sent. Each process derives the same key from it, and both ends of every connection prove in TLS
//! that they have that key.

use std::fs;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::extension::{EndpointOverrideFn, SessionConfigExt};
use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::job_status::Status as JobStatus;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use datafusion::prelude::SessionConfig;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use sha2::{Digest, Sha256};
use tonic::metadata::MetadataValue;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Server, ServerTlsConfig};
use tonic::{Request, Status};

use crate::error::{Error, ErrorKind, Result};
use crate::execution::ClusterOptions;

pub const MOST_MESSAGE_BYTES: usize = 1 << 30;
/// The scheduler says in every answer how many executors it has.
pub const EXECUTORS_HEADER: &str = "hivelite-executors";

const VERSION: &str = env!("CARGO_PKG_VERSION");
const VERSION_HEADER: &str = "hivelite-version";
const PATIENCE: Duration = Duration::from_secs(4);
const LEAST_SECRET_BYTES: usize = 16;
const CERTIFIED_NAME: &str = "hivelite";
/// What makes a PKCS #8 document of the 32 bytes of an Ed25519 key.
const ED25519_PREFIX: [u8; 16] = *b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

#[derive(Clone)]
pub struct Security(Option<(Certificate, Identity)>);

impl Security {
    pub fn new(secret_file: Option<&Path>) -> Result<Self> {
        let Some(path) = secret_file else { return Ok(Self(None)) };
        let secret = fs::read(path).map_err(|cause| Error::io(path, cause))?;
        if secret.trim_ascii().len() < LEAST_SECRET_BYTES {
            let error = Error::io(path, format!("a secret has at least {LEAST_SECRET_BYTES} characters"));
            return Err(error.with_help("make one with: openssl rand -hex 32"));
        }
        Ok(Self(Some(certify(secret.trim_ascii()).map_err(|cause| Error::io(path, cause))?)))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    fn allow(&self, address: SocketAddr) -> Result<()> {
        if self.is_on() || address.ip().is_loopback() {
            return Ok(());
        }
        let error = Error::semantic(format!("{address} is not on loopback, so it needs a shared secret"));
        Err(error.with_help("give the scheduler, every executor and the shell the same --secret-file"))
    }

    /// A server, what it is to serve, and the address that it got.
    pub fn listen(&self, address: SocketAddr) -> Result<(Server, TcpIncoming, SocketAddr)> {
        self.allow(address)?;
        let failed = |cause: &dyn std::error::Error| failure(format_args!("cannot listen on {address}"), cause);
        let server = match self.0.clone() {
            Some((root, own)) => {
                Server::builder().tls_config(ServerTlsConfig::new().identity(own).client_ca_root(root))
            }
            None => Ok(Server::builder()),
        };
        let incoming = TcpIncoming::bind(address).map_err(|cause| failed(&cause))?.with_nodelay(Some(true));
        let bound = incoming.local_addr().map_err(|cause| failed(&cause))?;
        Ok((server.map_err(|cause| failed(&cause))?, incoming, bound))
    }

    /// What every connection is made with.
    pub fn endpoints(&self) -> EndpointOverrideFn {
        let tls = self.0.clone();
        Arc::new(move |endpoint: Endpoint| {
            let endpoint = endpoint.connect_timeout(PATIENCE).tcp_nodelay(true);
            let endpoint = endpoint.http2_keep_alive_interval(2 * PATIENCE).keep_alive_timeout(5 * PATIENCE);
            let Some((root, own)) = tls.clone() else { return Ok(endpoint) };
            let tls = ClientTlsConfig::new().domain_name(CERTIFIED_NAME).ca_certificate(root).identity(own);
            Ok(endpoint.tls_config(tls.timeout(PATIENCE))?)
        })
    }

    /// Ballista's settings. Its rows are our packets, so its batches have very few.
    pub fn ballista_config(&self) -> SessionConfig {
        SessionConfig::new_with_ballista()
            .with_batch_size(4)
            .set_str("ballista.shuffle.sort_based.batch_size", "4")
            .set_str("ballista.shuffle.sort_based.memory_limit_per_task_bytes", &(128 << 20).to_string())
            .set_str("ballista.scheduler.max_partitions_per_task", "1")
            .with_ballista_grpc_client_max_message_size(MOST_MESSAGE_BYTES)
            // The adaptive planner cannot make a lost executor's output again.
            .with_ballista_adaptive_query_planner(false)
            .with_ballista_use_tls(self.is_on())
            .with_ballista_override_create_grpc_client_endpoint(self.endpoints())
    }
}

/// The cluster's authority, and a member's certificate from it.
fn certify(secret: &[u8]) -> Result<(Certificate, Identity), rcgen::Error> {
    let seed = Sha256::new().chain_update("hivelite cluster\0").chain_update(secret).finalize();
    let key = KeyPair::try_from([&ED25519_PREFIX[..], &seed[..]].concat())?;
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "hivelite cluster");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let root = authority.self_signed(&key)?;
    let member = CertificateParams::new([CERTIFIED_NAME.into()])?.signed_by(&key, &Issuer::new(authority, &key))?;
    Ok((Certificate::from_pem(root.pem()), Identity::from_pem(member.pem(), key.serialize_pem())))
}

type Interceptor = fn(Request<()>) -> Result<Request<()>, Status>;
pub type SchedulerClient = SchedulerGrpcClient<InterceptedService<Channel, Interceptor>>;

fn state_version(mut request: Request<()>) -> Result<Request<()>, Status> {
    request.metadata_mut().insert(VERSION_HEADER, MetadataValue::from_static(VERSION));
    ballista_core::version::insert_version_header(request.metadata_mut());
    Ok(request)
}

/// Shells and executors meet only through the scheduler, so its check keeps them to one version too.
pub fn check_version(request: Request<()>) -> Result<Request<()>, Status> {
    match request.metadata().get(VERSION_HEADER).and_then(|version| version.to_str().ok()) {
        Some(VERSION) => Ok(request),
        other => Err(Status::failed_precondition(format!(
            "it is hivelite {VERSION} and this is {}, but all of a cluster must have one version",
            other.unwrap_or("another program")
        ))),
    }
}

/// A connection to the scheduler, which is made again whenever it is needed.
#[derive(Clone)]
pub struct Scheduler {
    pub address: String,
    pub security: Security,
    client: SchedulerClient,
}

impl Scheduler {
    pub fn new(options: &ClusterOptions) -> Result<Self> {
        let (address, security) = (options.scheduler.clone(), Security::new(options.secret_file.as_deref())?);
        let invalid = |cause: &dyn std::error::Error| {
            failure(format_args!("cannot reach the scheduler at {address}"), cause).with_help("write it as HOST:PORT")
        };
        address.to_socket_addrs().map_err(|cause| invalid(&cause))?.try_for_each(|found| security.allow(found))?;
        let url = format!("{}://{address}", if security.is_on() { "https" } else { "http" });
        let endpoint = Endpoint::from_shared(url).map_err(|cause| invalid(&cause))?;
        let channel = security.endpoints()(endpoint).map_err(|cause| invalid(&*cause))?.connect_lazy();
        let client = SchedulerGrpcClient::with_interceptor(channel, state_version as Interceptor)
            .max_encoding_message_size(MOST_MESSAGE_BYTES)
            .max_decoding_message_size(MOST_MESSAGE_BYTES);
        Ok(Self { address, security, client })
    }

    pub fn client(&self) -> SchedulerClient {
        self.client.clone()
    }

    pub async fn executors(&self) -> Result<usize> {
        let mut client = self.client();
        let answer = tokio::time::timeout(PATIENCE, client.get_job_status(GetJobStatusParams::default())).await;
        let answer = answer.unwrap_or_else(|_| Err(Status::deadline_exceeded("it does not answer")));
        let answer = answer.map_err(|status| self.unreachable(&status))?;
        let count = answer.metadata().get(EXECUTORS_HEADER).and_then(|count| count.to_str().ok()?.parse().ok());
        count.ok_or_else(|| self.unreachable(&Status::failed_precondition("it is not hivelite's")))
    }

    pub async fn status(&self, job: &str) -> Result<Option<JobStatus>> {
        let answer = self.client().get_job_status(GetJobStatusParams { job_id: job.into() }).await;
        Ok(answer.map_err(|status| self.unreachable(&status))?.into_inner().status.and_then(|job| job.status))
    }

    pub fn unreachable(&self, status: &Status) -> Error {
        let what = format!("cannot use the scheduler at {}", self.address);
        match std::error::Error::source(status) {
            Some(cause) => failure(what, cause).with_help("is it running, and with the same --secret-file as this?"),
            None => Error::new(ErrorKind::Io, format!("{what}: {}", status.message())),
        }
    }
}

/// Names the innermost cause, since the outer ones say only which layer it passed through.
pub fn failure(what: impl std::fmt::Display, mut cause: &dyn std::error::Error) -> Error {
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    Error::new(ErrorKind::Io, format!("{what}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_version_is_let_in() {
        assert!(check_version(state_version(Request::new(())).unwrap()).is_ok());
        assert!(check_version(Request::new(())).is_err());
        let mut other = Request::new(());
        other.metadata_mut().insert(VERSION_HEADER, MetadataValue::from_static("0.0.1"));
        assert!(check_version(other).unwrap_err().message().contains(&format!("{VERSION} and this is 0.0.1")));
    }
}
