//! The command that the text after `USING` stands for.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::error::{Error, Result};

/// As in Hive, no shell reads the text. Only a pipeline, which Spark runs and Hive cannot, goes to one.
pub fn command(text: &str, folder: &Path) -> Result<Command> {
    let is_on_path = |program: &str| {
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|path| path.join(program).is_file())
    };
    // In `cut -d | -f 2` the bar is only an argument.
    let starts_another = |[(word, is_quoted), (next, _)]: &[(String, bool); 2]| {
        !is_quoted && ["|", "&&", "||"].contains(&word.as_str()) && (is_on_path(next) || folder.join(next).is_file())
    };
    let words = words(text);
    let words: Vec<_> = match words.array_windows().any(starts_another) {
        true => vec!["bash", "-o", "pipefail", "-c", text],
        false => words.iter().map(|(word, _)| word.as_str()).collect(),
    };
    let (program, args) = words.split_first().ok_or_else(|| Error::semantic("the command after USING is empty"))?;
    let file = folder.join(program);
    let is_added = file.is_file() && (program.contains('/') || !is_on_path(program));
    let mut command = if is_added { running(&file) } else { Command::new(program) };
    // Python follows the link to a script, and would then miss the other added files.
    let imports =
        env::var_os("PYTHONPATH").map(|paths| env::split_paths(&paths).collect::<Vec<_>>()).unwrap_or_default();
    command.envs(env::join_paths(imports.into_iter().chain([folder.into()])).map(|paths| ("PYTHONPATH", paths)));
    command.args(args).current_dir(folder);
    Ok(command)
}

/// Hive makes its copy of an added file executable. The user's own file is left as it is, and read for its `#!`.
fn running(file: &Path) -> Command {
    let mut first_line = String::new();
    _ = File::open(file).and_then(|file| BufReader::new(file.take(1024)).read_line(&mut first_line));
    let is_executable = file.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0);
    let interpreter = match first_line.strip_prefix("#!") {
        Some(interpreter) => interpreter,
        None if file.extension().is_some_and(|extension| extension == "py") => "python3",
        None if is_executable => "",
        None => "sh",
    };
    let mut words = interpreter.split_whitespace().map(Path::new).chain([file]);
    let mut command = Command::new(words.next().unwrap_or(file));
    command.args(words);
    command
}

/// The words between spaces, and whether each had quotes. Quotes of either kind hold spaces, and nothing escapes.
fn words(text: &str) -> Vec<(String, bool)> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<(String, bool)>, None);
    for symbol in text.chars() {
        match (quote, symbol) {
            (Some(open), _) if open == symbol => quote = None,
            (None, '\'' | '"') => (quote, word.get_or_insert_default().1) = (Some(symbol), true),
            (None, ' ' | '\n') => words.extend(word.take()),
            _ => word.get_or_insert_default().0.push(symbol),
        }
    }
    words.into_iter().chain(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(text: &str) -> Vec<String> {
        let command = command(text, Path::new("/nowhere")).unwrap();
        [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.display().to_string()).collect()
    }

    #[test]
    fn only_a_pipeline_goes_to_a_shell() {
        assert_eq!(
            argv(r#" awk  -F'|' '{print $1, "x"}' "" \d '|'"#),
            ["awk", "-F|", r#"{print $1, "x"}"#, "", r"\d", "|"]
        );
        assert_eq!(argv("sort | uniq"), ["bash", "-o", "pipefail", "-c", "sort | uniq"]);
        assert_eq!(argv("cut -d | -f 2"), ["cut", "-d", "|", "-f", "2"]);
        assert!(command(" ", Path::new("/")).is_err());
    }
}
