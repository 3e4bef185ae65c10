//! The operators against naive evaluations, on few and many threads, in memory and spilling.

mod joins;
mod limits;
mod order;
mod windows;

use std::fmt::Display;
use std::fs;

use hivelite::types::text::Formatter;
use hivelite::{Options, Result, Session};
use itertools::Itertools;

struct Database(Session);

impl Database {
    fn new(threads: usize, memory_limit: Option<usize>) -> Self {
        Self(Session::new(Options { threads: Some(threads), memory_limit, ..Options::default() }).unwrap())
    }

    /// Creates a table from lines of comma-separated fields.
    fn load(&mut self, name: &str, columns: &str, lines: impl IntoIterator<Item = String>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, lines.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
        self.rows(&format!("create table {name} ({columns}) row format delimited fields terminated by ','"));
        self.rows(&format!("load data local inpath '{}' into table {name}", path.display()));
    }

    /// Each row as `-S` prints it.
    fn try_rows(&mut self, sql: &str) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for rows in self.0.execute(sql)?.results {
            let fields = rows.columns().to_vec();
            for batch in rows {
                let batch = batch?;
                let columns = batch.columns().iter().zip(&fields);
                let formatters = columns.map(|(column, field)| Formatter::new(column, &field.ty)).collect_vec();
                for row in 0..batch.num_rows() {
                    let mut line = String::new();
                    for formatter in &formatters {
                        formatter.write(row, &mut line);
                        line.push('\t');
                    }
                    line.pop();
                    lines.push(line);
                }
            }
        }
        Ok(lines)
    }

    #[track_caller]
    fn rows(&mut self, sql: &str) -> Vec<String> {
        self.try_rows(sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    #[track_caller]
    fn sorted_rows(&mut self, sql: &str) -> Vec<String> {
        self.rows(sql).into_iter().sorted().collect()
    }
}

/// A value as a text file has it.
fn field(value: Option<impl Display>) -> String {
    value.map_or("\\N".into(), |value| value.to_string())
}

/// A value as a query prints it.
fn shown(value: Option<impl Display>) -> String {
    value.map_or("NULL".into(), |value| value.to_string())
}

/// Compares long results, and shows only the first difference.
#[track_caller]
fn assert_rows(actual: &[String], expected: &[String], context: &str) {
    if let Some((index, (actual, expected))) = actual.iter().zip(expected).find_position(|(a, b)| a != b) {
        panic!("{context}: row {index} is {actual:.200}, not {expected:.200}");
    }
    assert_eq!(actual.len(), expected.len(), "{context}");
}
