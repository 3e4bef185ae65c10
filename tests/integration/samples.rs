//! The scripts in `sample_data`, and the examples in the manual.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::support::{PROGRAM, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn run_from_root(arguments: &[&str]) -> String {
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(PROGRAM).args(arguments).current_dir(ROOT).env("HOME", home.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Apart from the tour's `EXPLAIN`, Hive 2.3 gives the same rows.
#[test]
fn sample_scripts() {
    for name in ["tour", "running_totals", "ranking", "sessions", "fill_dates", "ordered_lists"] {
        insta::assert_snapshot!(name, run_from_root(&["-f", &format!("sample_data/{name}.sql")]));
    }
}

/// The `sql` blocks of a page, each with the `text` block that follows it, if one does.
pub fn examples_of(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).chain([("", "")]);
    let examples = blocks.tuple_windows().filter(|((language, _), _)| *language == "sql");
    let shown = |language, block| if language == "text" { String::from(block) } else { String::new() };
    let examples = examples.map(|((_, sql), (language, block))| (sql.into(), shown(language, block))).collect_vec();
    assert!(!examples.is_empty(), "{page}");
    examples
}

#[test]
fn the_manuals_test_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("daily_spend.sql", include_str!("../../sample_data/testing/daily_spend.sql"));
    sandbox.write("example.sql", &examples_of("docs/testing.md")[0].0).run(&["test", "example.sql"]).success();
}

/// The examples of a page run in order, and print what it shows.
#[test]
fn examples_in_the_manual() {
    for page in ["README.md", "docs/explain.md"] {
        let examples = examples_of(page);
        let script = examples.iter().map(|(sql, _)| format!("{sql}set example=ends; set example;\n")).join("");
        let printed = run_from_root(&["-e", &script]);
        for ((sql, shown), printed) in examples.into_iter().zip(printed.split("example=ends\n")) {
            assert_eq!(printed, shown, "{page}: {sql}");
        }
    }
}
