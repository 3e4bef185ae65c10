//! Writes `docs/functions.md` from the function table, and checks that the file is current.

use std::fmt::Write;

use itertools::Itertools;

use super::{Dialect, Function, families};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");

const INTRODUCTION: &str = "\
# Functions

<!-- Generated from the function table. To regenerate it: UPDATE_MANUAL=1 cargo test --lib manual -->

`SHOW FUNCTIONS` lists these, and `DESCRIBE FUNCTION name` explains one. Every example is run as a test; its columns are
shown with commas between them, and its rows with semicolons.

- A NULL argument gives NULL, unless the description says otherwise.
- Positions and lengths in text count characters, from 1. An emoji is one character.
- Regular expressions and date patterns are Java's. In a string literal a backslash is written twice: `'\\\\d+'`.
- Dates and timestamps may be given as text. They are on the clock of the session's time zone, which is
  `hive.local.time.zone`, or else `TZ`.
- One value holds at most 256 MB, and one array 67,108,864 elements. A function that would make more fails.
- *Spark* marks what Spark SQL has and no version of Hive does.
";

fn manual() -> String {
    let families = families();
    let link = |heading: &str| format!("[{heading}](#{})", heading.to_lowercase().replace(',', "").replace(' ', "-"));
    let mut text = format!("{INTRODUCTION}\n{}\n", families.iter().map(|(heading, _)| link(heading)).join(" ·\n"));
    for (heading, functions) in families {
        writeln!(text, "\n## {heading}\n\n| Function | Gives | Example |\n|---|---|---|").unwrap();
        text.extend(functions.iter().map(row));
    }
    text
}

fn row(function: &Function) -> String {
    let mut help = function.help.to_string();
    if let [_, aliases @ ..] = &function.names[..]
        && !aliases.is_empty()
    {
        write!(help, " Also {}.", aliases.iter().map(|alias| format!("`{alias}`")).join(", ")).unwrap();
    }
    help.push_str(match function.dialect {
        Dialect::Hive => "",
        Dialect::Spark => " *Spark.*",
        Dialect::Hivelite => " *Only in hivelite.*",
    });
    let example = function.example.map_or_else(String::new, |(select, prints)| {
        format!("`{select}` → `{}`", prints.replace('\t', ", ").replace('\n', "; "))
    });
    let cells = [format!("`{}`", function.signature), help, example];
    format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', r"\|")).join(" | "))
}

#[test]
fn the_file_is_current() {
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(PATH, manual()).unwrap();
    }
    let is_current = std::fs::read_to_string(PATH).unwrap() == manual();
    assert!(is_current, "docs/functions.md is out of date: run UPDATE_MANUAL=1 cargo test --lib manual");
}

#[test]
fn every_function_has_an_example_and_a_name_of_its_own() {
    let functions = families().into_iter().flat_map(|(_, family)| family).collect_vec();
    let mut without_example = functions.iter().filter(|function| function.example.is_none()).map(Function::name);
    assert_eq!(without_example.join(", "), "");
    assert_eq!(functions.iter().flat_map(|function| &function.names).duplicates().join(", "), "");
}
