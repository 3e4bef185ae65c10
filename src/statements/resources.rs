//! `ADD`, `LIST` and `DELETE` of files, jars and archives.

use std::fs;
use std::path::PathBuf;

use crate::catalog::FileSystem;
use crate::error::{Error, Result};
use crate::functions::user::{self, ResourceKind};
use crate::output::{Output, Rows};
use crate::syntax::command::{Command, Verb, resource_kind, words};

/// What the session's scripts and user functions may use.
#[derive(Default)]
pub struct Resources(Vec<Resource>);

struct Resource {
    kind: &'static str,
    written: String,
    path: PathBuf,
}

impl Resources {
    pub fn run(&mut self, command: Command, files: &FileSystem) -> Result<Output> {
        let argument = command.argument();
        let usage = || Error::syntax(format!("expected {}", command.usage()));
        let (kind, rest) = resource_kind(&argument).ok_or_else(usage)?;
        let resource =
            |written: &str| Ok(Resource { kind, written: written.into(), path: files.resolve_own(written)? });
        let named = words(rest).into_iter().map(resource).collect::<Result<Vec<_>>>()?;
        let is_meant =
            |known: &Resource| known.kind == kind && (named.is_empty() || named.iter().any(|x| x.path == known.path));
        match command.verb {
            Verb::Add if named.is_empty() => Err(usage()),
            Verb::Add => self.add(named),
            Verb::Delete => {
                self.0.retain(|known| !is_meant(known));
                Ok(Output::default())
            }
            _ => {
                let listed = self.0.iter().filter(|known| is_meant(known)).map(|known| known.written.clone());
                Ok(Rows::of_lines([Ok(listed.collect())]).into())
            }
        }
    }

    pub fn for_functions(&self) -> Vec<user::Resource> {
        self.0
            .iter()
            .map(|added| user::Resource { kind: ResourceKind::named(added.kind), path: added.path.clone() })
            .collect()
    }

    fn add(&mut self, resources: Vec<Resource>) -> Result<Output> {
        let (mut notices, mut found) = (Vec::new(), Vec::new());
        for resource in resources {
            match fs::metadata(&resource.path) {
                Ok(_) => found.push(resource),
                // A cluster's jars mostly hold serdes, which are built in.
                Err(_) if resource.kind == "jar" && resource.written.starts_with("hdfs:") => {
                    notices.push(format!("Skipped {}, which does not exist here", resource.written));
                }
                Err(cause) => return Err(Error::io(resource.written.as_ref(), cause)),
            }
        }
        for resource in found {
            notices.push(format!("Added resources: [{}]", resource.written));
            self.0.retain(|known| (known.kind, &known.path) != (resource.kind, &resource.path));
            self.0.push(resource);
        }
        Ok(Output { notices, ..Output::default() })
    }
}
