//! How a worker is started.

use std::fs;
use std::io;
use std::process::Command;
use std::time::SystemTime;

use itertools::Itertools;

use super::{Folder, Language, Resource, ResourceKind, Watch, java};
use crate::error::{Error, Result};
use crate::types::Zone;

/// Runs the worker without the current folder on the path, where a `struct.py` would stand in for Python's own.
const PYTHON_START: &str = "import os, sys; sys.path[:] = filter(None, sys.path); \
                            exec(compile(os.environ.pop('HIVELITE_WORKER'), '<hivelite>', 'exec'))";

/// All that a worker starts from. Any worker of an equal launch will do for a call.
#[derive(PartialEq, Eq, Hash)]
pub struct Launch {
    language: Language,
    /// With the time and size of each, so that a file that is edited is loaded anew.
    resources: Vec<(Resource, Option<(SystemTime, u64)>)>,
    zone: Zone,
}

impl Launch {
    pub fn new(language: Language, resources: Vec<Resource>, zone: Zone) -> Self {
        let version =
            |resource: &Resource| fs::metadata(&resource.path).and_then(|file| Ok((file.modified()?, file.len())));
        let used = |resource: &Resource| language == Language::Java || resource.kind != ResourceKind::Jar;
        let latest_first = resources.into_iter().rev().filter(used).unique().collect_vec();
        let resources = latest_first.iter().rev().map(|resource| (resource.clone(), version(resource).ok()));
        Self { language, resources: resources.collect(), zone }
    }

    /// The command, and the folder that it runs in.
    pub fn command(&self, watch: &Watch) -> Result<(Command, Folder)> {
        let resources = || self.resources.iter().map(|(resource, _)| resource);
        let is_python = |resource: &&Resource| resource.has_extension(&["py"]);
        let folder = Folder::with(resources().filter(|resource| !is_python(resource)))?;
        let mut command = match self.language {
            Language::Python => {
                let mut command = Command::new("python3");
                command
                    .args(["-B", "-X", "utf8", "-c", PYTHON_START])
                    .env("HIVELITE_WORKER", include_str!("worker.py"));
                command.args(resources().map(|resource| &resource.path));
                command.env("TZ", posix_name(self.zone));
                command
            }
            Language::Java => {
                let jars = resources().filter(|resource| resource.kind == ResourceKind::Jar);
                java::command(jars.map(|jar| jar.path.clone()).collect(), self.zone, watch)?
            }
        };
        command.current_dir(folder.path());
        Ok((command, folder))
    }

    pub fn cannot_start(&self, cause: io::Error) -> Error {
        match self.language {
            Language::Python => Error::execution(format!("cannot start `python3`: {cause}"))
                .with_help("install Python 3.8 or later, so that `python3` is on the PATH"),
            Language::Java => java::cannot_start(cause),
        }
    }
}

/// POSIX counts hours to the west.
fn posix_name(zone: Zone) -> String {
    match zone {
        Zone::Region(region) => region.name().into(),
        Zone::Fixed(east) => format!("UTC{}", java::offset(-east)),
    }
}
