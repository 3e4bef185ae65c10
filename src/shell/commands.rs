//! The commands that are the shell's own, and not the session's.

use std::io;
use std::process::{Command, Stdio};

use super::input::Script;
use super::runner::{Flow, Runner};
use crate::error::Error;
use crate::settings::{self, OutputFormat};
use crate::syntax::command::{COMMANDS, Entry, words};

const MAX_SOURCE_DEPTH: usize = 64;

const HELP_ON_SQL: &str = "\
HiveQL statements end with `;`. To look around:
  SHOW DATABASES;  SHOW TABLES;  DESCRIBE name;  SHOW FUNCTIONS;
  EXPLAIN SELECT ...;  shows the steps of a query
  TRACE SELECT ...;    shows the rows after each step";

const HELP_ON_KEYS: &str = "\
Tab completes, Up recalls a statement and Ctrl-R searches for one.
Ctrl-C cancels what runs or what you typed. Ctrl-D leaves.";

impl Runner<'_> {
    pub(super) fn source(&mut self, argument: &str) -> Flow {
        let path = match words(argument)[..] {
            [] => return Err(Error::syntax("SOURCE needs the name of a file").into()),
            [unquoted] => unquoted,
            _ => argument,
        };
        if self.depth == MAX_SOURCE_DEPTH {
            let error = Error::limit(format!("scripts run each other more than {MAX_SOURCE_DEPTH} deep"));
            return Err(error.with_help(format!("does {path} run itself?")).into());
        }
        let script = Script::named(path, self.session.catalog().files())?;
        self.depth += 1;
        let outcome = self.run_script(script);
        self.depth -= 1;
        outcome
    }

    pub(super) fn system(&mut self, line: &str) -> Flow {
        let failed = |cause: io::Error| Error::execution(format!("cannot run sh: {cause}"));
        let mut child = Command::new("sh")
            .args(["-c", line])
            // Anywhere but at the prompt, standard input may hold the rest of the script.
            .stdin(if self.mode.at_prompt { Stdio::inherit() } else { Stdio::null() })
            .stdout(if self.mode.out_is_terminal { Stdio::inherit() } else { Stdio::piped() })
            .spawn()
            .map_err(failed)?;
        let copied = child.stdout.take().map(|mut printed| io::copy(&mut printed, self.out));
        let status = child.wait().map_err(failed)?;
        copied.transpose()?;
        if status.success() { Ok(()) } else { Err(Error::execution(format!("`{line}` ended with {status}")).into()) }
    }

    pub(super) fn choose_format(&mut self, name: &str) -> Flow {
        if name.is_empty() {
            return Ok(writeln!(self.out, "{}", OutputFormat::of(self.session.settings()).name())?);
        }
        settings::check(OutputFormat::KEY, name)?;
        self.session.settings_mut().set(OutputFormat::KEY, name);
        Ok(())
    }

    pub(super) fn help(&mut self, topic: &str) -> Flow {
        let topic = topic.to_lowercase();
        let describe = |entry: &Entry| format!("  {:<34}{}\n", entry.usage, entry.help);
        if topic.is_empty() {
            let commands: String = COMMANDS.iter().map(describe).collect();
            writeln!(self.out, "{HELP_ON_SQL}\n\nCommands:\n{commands}\n{HELP_ON_KEYS}")?;
        } else if let Some(entry) = COMMANDS.iter().find(|entry| entry.names.contains(&&*topic)) {
            write!(self.out, "{}", describe(entry))?;
        } else {
            let function =
                self.session.functions().get(self.session.functions().resolve(&topic, self.session.database()))?;
            writeln!(self.out, "{}\n  {}", function.signature, function.help)?;
            if let Some((select, prints)) = function.example {
                writeln!(self.out, "\n  SELECT {select};\n  {}", prints.replace('\n', "\n  "))?;
            }
        }
        Ok(())
    }
}
