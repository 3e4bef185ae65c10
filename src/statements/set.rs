//! `SET` and `RESET`.

use std::env;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::output::{Output, Rows};
use crate::secrets;
use crate::settings::{self, Settings};
use crate::syntax::script::starts_statement;
use crate::syntax::variables::lookup;

pub fn set(argument: &str, settings: &mut Settings) -> Result<Output> {
    let lines = match argument.split_once('=') {
        Some((key, value)) => {
            refuse_swallowed_statement(value)?;
            assign(key.trim(), value.trim(), settings)?;
            let is_for_s3 = ["fs.s3a.access.key", "fs.s3a.endpoint"].contains(&key.trim());
            let notice = || format!("{} changes nothing: S3 is set up by the AWS_* environment variables", key.trim());
            return Ok(Output { notices: is_for_s3.then(notice).into_iter().collect(), ..Output::default() });
        }
        None if argument.is_empty() || argument == "-v" => everything(settings, argument == "-v"),
        None => vec![show(argument, settings)?],
    };
    Ok(Rows::of_lines([Ok(lines.iter().map(|line| secrets::hide(line).into()).collect())]).into())
}

pub fn reset(argument: &str, settings: &mut Settings) -> Output {
    if argument.is_empty() {
        settings.reset_all();
    }
    argument.split_whitespace().for_each(|key| settings.reset(key.strip_prefix("hiveconf:").unwrap_or(key)));
    Output::default()
}

/// A value runs to the `;`, so without one the next statement would become a part of it, and never run.
fn refuse_swallowed_statement(value: &str) -> Result<()> {
    let mut lines = value.lines().map(|line| line.split("--").next().unwrap_or_default().trim());
    let is_whole = |first: &str| !first.is_empty() && !first.contains([' ', '(']);
    if lines.next().is_some_and(is_whole)
        && let Some(word) = lines.flat_map(str::split_whitespace).next().filter(|word| starts_statement(word))
    {
        let error = Error::syntax(format!("this value goes on into the line that starts with `{word}`"));
        return Err(error.with_help("end the SET with a `;`"));
    }
    Ok(())
}

fn assign(name: &str, value: &str, settings: &mut Settings) -> Result<()> {
    let key = match name.split_once(':') {
        Some(("env", _)) => return Err(Error::semantic("environment variables cannot be set")),
        Some(("hivevar" | "system", _)) => {
            settings.define(name, value);
            return Ok(());
        }
        Some(("hiveconf", key)) => key,
        _ => name,
    };
    if key.is_empty() {
        return Err(Error::syntax("there is no key before the `=`").with_help("write SET KEY=VALUE"));
    }
    settings::check(key, value)?;
    settings.set(key, value);
    Ok(())
}

fn show(name: &str, settings: &Settings) -> Result<String> {
    if name.contains(char::is_whitespace) {
        return Err(Error::syntax(format!("`{name}` is not a key")).with_help("write SET KEY=VALUE"));
    }
    match settings.get(name).map(String::from).or_else(|| lookup(name, settings)) {
        Some(value) => Ok(format!("{name}={value}")),
        None if name.contains(':') => Err(Error::semantic(format!("{name} is undefined"))),
        None => Ok(format!("{name} is undefined")),
    }
}

/// What was set, and with `-v` the defaults and the environment too.
fn everything(settings: &Settings, verbose: bool) -> Vec<String> {
    let keys = settings.keys().filter(|key| verbose || settings.is_set(key));
    let configuration = keys.map(|key| format!("{key}={}", settings.get(key).unwrap_or_default()));
    let variables = settings.variables().iter().map(|(name, value)| format!("{name}={value}"));
    let environment = env::vars_os().filter(|_| verbose);
    let environment = environment.map(|(name, value)| format!("env:{}={}", name.display(), value.display()));
    configuration.chain(variables).chain(environment.sorted()).collect()
}
