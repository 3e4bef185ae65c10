//! Finds Java and Hive's classes, and compiles the worker against them the first time that they are used.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;
use tempfile::TempDir;

use super::Watch;
use super::process::Process;
use crate::error::{Error, Result};
use crate::types::Zone;

const SOURCES: [(&str, &str); 5] = [
    ("Aggregate.java", include_str!("java/Aggregate.java")),
    ("Bound.java", include_str!("java/Bound.java")),
    ("Reply.java", include_str!("java/Reply.java")),
    ("Request.java", include_str!("java/Request.java")),
    ("Worker.java", include_str!("java/Worker.java")),
];

/// Hive's classes reach into these by reflection, which Java 17 refuses unless they are opened.
const OPENED_PACKAGES: [&str; 6] = ["java.io", "java.lang", "java.net", "java.nio", "java.util", "sun.nio.ch"];

const WHERE_HIVE_IS: &str = "set HIVE_HOME (with HADOOP_HOME) or SPARK_HOME, or add Hive's and Hadoop's jars with ADD \
                             JAR. `pip install pyspark` installs a SPARK_HOME that has them all";

pub fn command(added: Vec<PathBuf>, zone: Zone, watch: &Watch) -> Result<Command> {
    let java = find_java().ok_or_else(|| cannot_start(io::ErrorKind::NotFound.into()))?;
    let installed = installed_jars();
    let all = [installed.clone(), added].concat();
    if all.is_empty() {
        return Err(no_hive());
    }
    // The added jars decide what the worker is compiled against only where Hive's own are among them.
    let has_hive = installed.iter().any(|jar| jar.to_string_lossy().contains("hive-exec"));
    let classes = worker_classes(&java, &all, if has_hive { &installed } else { &all }, watch)?;
    let zone = match zone {
        Zone::Region(region) => region.name().into(),
        Zone::Fixed(east) => format!("GMT{}", offset(east)),
    };
    let mut command = Command::new(java);
    command.args(["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"]);
    command.args(OPENED_PACKAGES.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")));
    command.arg(format!("-Duser.timezone={zone}"));
    command.env("CLASSPATH", class_path([classes].iter().chain(&all))?).arg("hivelite.Worker");
    Ok(command)
}

pub fn offset(seconds: i32) -> String {
    format!("{}{:02}:{:02}", if seconds < 0 { '-' } else { '+' }, seconds.abs() / 3600, seconds.abs() / 60 % 60)
}

pub fn cannot_start(cause: io::Error) -> Error {
    Error::execution(format!("cannot start `java`: {cause}"))
        .with_help("install a JDK, version 8 or later, and set JAVA_HOME or put `java` on the PATH")
}

fn no_hive() -> Error {
    Error::execution("a Java function needs Hive's and Hadoop's classes, which were not found").with_help(WHERE_HIVE_IS)
}

fn home(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
}

fn find_java() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = home("JAVA_HOME").map(|home| home.join("bin")).into_iter().chain(env::split_paths(&path));
    folders.into_iter().find_map(|folder| folder.join("java").canonicalize().ok())
}

fn installed_jars() -> Vec<PathBuf> {
    let hadoop = ["share/hadoop/common", "share/hadoop/common/lib", "share/hadoop/mapreduce", "share/hadoop/hdfs"];
    let homes = [("HIVE_HOME", &["lib", "jars"][..]), ("HADOOP_HOME", &hadoop), ("SPARK_HOME", &["jars"])];
    let folders =
        homes.into_iter().flat_map(|(variable, below)| below.iter().filter_map(move |x| Some(home(variable)?.join(x))));
    let files =
        folders.flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|x| x.path()).sorted());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "jar")).unique().collect()
}

fn class_path<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> Result<OsString> {
    env::join_paths(entries).map_err(|_| Error::execution("the path of a jar cannot have a colon in it"))
}

/// The folder of the worker's classes in the user's cache, which has one for each `java` and set of `hive_jars`.
fn worker_classes(java: &Path, jars: &[PathBuf], hive_jars: &[PathBuf], watch: &Watch) -> Result<PathBuf> {
    let cache =
        home("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_default().join("hivelite");
    let mut hasher = DefaultHasher::new();
    (SOURCES, java, hive_jars).hash(&mut hasher);
    let classes = cache.join(format!("java-{:016x}", hasher.finish()));
    if classes.is_dir() {
        return Ok(classes);
    }
    let unwritable = |cause| Error::io(&cache, cause).with_help("set XDG_CACHE_HOME to a folder that can be written");
    let staged = fs::create_dir_all(&cache).and_then(|()| TempDir::new_in(&cache)).map_err(unwritable)?;
    SOURCES.iter().try_for_each(|(name, text)| fs::write(staged.path().join(name), text)).map_err(unwritable)?;
    compile(java, jars, staged.path(), watch)?;
    // Another process may have been quicker.
    fs::rename(staged.path(), &classes)
        .or_else(|cause| if classes.is_dir() { Ok(()) } else { Err(unwritable(cause)) })?;
    Ok(classes)
}

/// Runs the compiler inside `java`, which has it even in most installations without `javac`.
fn compile(java: &Path, jars: &[PathBuf], folder: &Path, watch: &Watch) -> Result<()> {
    let java_8_compiler = java.ancestors().skip(2).take(2).map(|home| home.join("lib/tools.jar")).collect_vec();
    let mut log = tempfile::tempfile_in(folder).map_err(|cause| Error::io(folder, cause))?;
    let mut command = Command::new(java);
    command.args(["-XX:TieredStopAtLevel=1", "-Duser.language=en", "-cp"]).arg(class_path(&java_8_compiler)?);
    command.args(["com.sun.tools.javac.Main", "-nowarn", "-proc:none", "-implicit:none", "-d", ".", "-cp"]);
    command.arg(class_path(jars)?).args(SOURCES.map(|(name, _)| name)).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone().map_err(cannot_start)?);
    let mut compiler = Process::spawn(command).map_err(cannot_start)?;
    let status = loop {
        watch()?;
        match compiler.child.try_wait().map_err(cannot_start)? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    };
    let mut said = Vec::new();
    log.rewind().and_then(|()| log.read_to_end(&mut said)).map_err(|cause| Error::io(folder, cause))?;
    let said = String::from_utf8_lossy(&said);
    if status.success() {
        Ok(())
    } else if said.contains("main class com.sun.tools.javac.Main") {
        Err(cannot_start(io::Error::other(format!("{} has no compiler", java.display()))))
    } else if said.contains("error: package org.apache.hadoop") {
        Err(no_hive())
    } else {
        let message =
            format!("the Java worker does not compile against these jars:\n{}", said.lines().take(12).join("\n"));
        Err(Error::execution(message).with_help("use the jars of Hive 2.1 or later, and a JDK that can read them"))
    }
}
