//! The connection to each bucket, and the threads that wait for the network.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path as Name;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

use super::SCHEME;
use crate::error::{Error, Result};
use crate::secrets;

const HELP: &str = "S3 is set up by AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL";

static BUCKETS: Mutex<BTreeMap<String, Arc<dyn ObjectStore>>> = Mutex::new(BTreeMap::new());

/// Apart from the engine's threads, which block while they wait for these.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());

#[derive(Clone)]
pub struct Key {
    pub store: Arc<dyn ObjectStore>,
    pub name: Name,
    bucket: String,
}

impl Key {
    pub fn of(path: &Path) -> Result<Self> {
        let text = path.to_string_lossy();
        let rest = text.strip_prefix(SCHEME).unwrap_or(&text);
        let (bucket, name) = rest.split_once('/').unwrap_or((rest, ""));
        let name = Name::parse(name).map_err(|cause| Error::io(path, cause))?;
        let mut buckets = BUCKETS.lock();
        let store = match buckets.get(bucket) {
            Some(store) => store.clone(),
            None => connect(bucket).map_err(|cause| failure(path, &cause))?,
        };
        buckets.insert(bucket.into(), store.clone());
        Ok(Self { store, name, bucket: bucket.into() })
    }

    /// The path of `name` in the same bucket.
    pub fn beside(&self, name: &Name) -> PathBuf {
        format!("{SCHEME}{}/{name}", self.bucket).into()
    }
}

fn connect(bucket: &str) -> object_store::Result<Arc<dyn ObjectStore>> {
    let client = AmazonS3ConfigKey::Client;
    let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(20), ..RetryConfig::default() };
    let builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_retry(retry)
        // Only an endpoint that the user has written with `http://` goes without TLS.
        .with_allow_http(true)
        // Copying a large object is one request.
        .with_config(client(ClientConfigKey::Timeout), "10m");
    Ok(Arc::new(builder.build()?))
}

/// Starts `request`, and gives what waits for its outcome.
pub fn start<T, F>(key: Key, request: impl FnOnce(Key) -> F) -> impl FnOnce() -> Result<T> + Send + 'static
where
    T: Send + 'static,
    F: Future<Output = object_store::Result<T>> + Send + 'static,
{
    let (path, (sender, outcome)) = (key.beside(&key.name), mpsc::channel());
    let request = request(key);
    let started = RUNTIME.as_ref().map(|runtime| runtime.spawn(async move { _ = sender.send(request.await) }));
    move || {
        started.map_err(|cause| Error::io(&path, cause))?;
        outcome.recv().map_err(|cause| Error::io(&path, cause))?.map_err(|cause| failure(&path, &cause))
    }
}

pub fn wait<T, F>(key: Key, request: impl FnOnce(Key) -> F) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = object_store::Result<T>> + Send + 'static,
{
    start(key, request)()
}

/// Of the server's answer only the code is kept, since the rest can quote the access key and the session token.
fn failure(path: &Path, cause: &object_store::Error) -> Error {
    if let object_store::Error::Precondition { .. } = cause {
        return Error::io(path, "the object changed while it was being read").with_help("run the statement again");
    }
    let text = cause.to_string();
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let summary =
        code.map_or_else(|| text.split('<').next().unwrap_or_default().into(), |code| format!("S3 says {code}"));
    Error::io(path, secrets::hide(summary.trim())).with_help(HELP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_nothing_of_the_credentials_that_a_server_quotes() {
        let body = "403: <Error><Code>SignatureDoesNotMatch</Code><AWSAccessKeyId>AKIA1</AWSAccessKeyId></Error>";
        let error = failure("s3://b/k".as_ref(), &object_store::Error::Generic { store: "S3", source: body.into() });
        assert_eq!(error.message(), "s3://b/k: S3 says SignatureDoesNotMatch");
    }
}
