//! Feeds libFuzzer's inputs to the parser that `FUZZ_TARGET` names. A panic or an internal error is a finding.

#![no_main]
#![allow(clippy::unwrap_used, clippy::panic)]

use std::cell::RefCell;
use std::{env, fs};

use hivelite::{ErrorKind, Options, Session};
use tempfile::TempDir;

const COLUMNS: &str = "(n int, s string, d date, a array<double>, m map<string,decimal(5,2)>, ts timestamp)";
const TEXT_FORMATS: [&str; 6] = [
    "delimited fields terminated by ',' collection items terminated by '|' map keys terminated by ':'",
    r"delimited fields terminated by ',' escaped by '\\' tblproperties ('skip.header.line.count' = '1')",
    "delimited fields terminated by ',' tblproperties ('serialization.encoding' = 'GBK', 'skip.footer.line.count' = '1')",
    "serde 'MultiDelimitSerDe' with serdeproperties ('field.delim' = ',,')",
    "serde 'OpenCSVSerde'",
    "serde 'JsonSerDe'",
];

struct Target {
    name: String,
    session: Session,
    folder: TempDir,
}

thread_local!(static TARGET: RefCell<Target> = RefCell::new(Target::new()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET.with_borrow_mut(|target| target.feed(input)));

impl Target {
    fn new() -> Self {
        let options = Options { threads: Some(1), memory_limit: Some(1 << 30), ..Options::default() };
        let (name, folder) = (env::var("FUZZ_TARGET").unwrap(), TempDir::new().unwrap());
        let mut session = Session::new(options).unwrap();
        let row = "1, '中', date '2024-02-29', array(0.5d), map('k', 1.5), timestamp '9999-12-31 00:00:00'";
        let text_tables = TEXT_FORMATS.iter().enumerate().map(|(at, format)| {
            let (format, properties) = format.split_at(format.find("tblproperties").unwrap_or(format.len()));
            let folder = folder.path().display();
            format!("create external table text{at} {COLUMNS} row format {format} location '{folder}' {properties}")
        });
        for statement in text_tables.chain([format!("create table t {COLUMNS}"), format!("insert into t select {row}")])
        {
            session.execute(&statement).unwrap();
        }
        Self { name, session, folder }
    }

    fn feed(&mut self, input: &[u8]) {
        let text = String::from_utf8_lossy(input);
        let (first, second) = text.split_once('\n').unwrap_or((&text, ""));
        let [a, b] = [first, second].map(|text| format!("cast(unhex('{}') as string)", hex::encode(text)));
        let statements = match (&*self.name, input) {
            // No input may start a program or write a file, so only plain queries are run.
            ("sql", _) if text.starts_with("select ") && !text.to_lowercase().contains("using") => {
                vec![format!("explain {text}"), text.to_string()]
            }
            ("sql", _) => vec![format!("explain extended {text}")],
            ("text", []) => vec![],
            ("text", [choice, contents @ ..]) => {
                // A new file each time, since one that keeps its size and time is taken for the same.
                let file = tempfile::Builder::new().prefix("f").tempfile_in(&self.folder).unwrap();
                fs::write(&file, contents).unwrap();
                self.run(&format!("set hivelite.text.exact={}", choice % 2 == 1));
                return self.run(&format!("select * from text{}", usize::from(choice / 2) % TEXT_FORMATS.len()));
            }
            ("dates", _) => vec![
                format!("select date_format({b}, {a}), from_unixtime(hash({b}), {a})"),
                format!("select unix_timestamp({b}, {a}), cast({b} as timestamp), cast({b} as date)"),
            ],
            ("regex", _) => vec![
                format!("select {b} like {a}"),
                format!(
                    "select {b} rlike {a}, split({b}, {a}), regexp_extract({b}, {a}, 0), regexp_replace({b}, {a}, {b})"
                ),
            ],
            ("json", _) => vec![format!(
                "select get_json_object({b}, {a}), x, from_json({b}, 'a array<int>, b map<string,string>')
                from t lateral view json_tuple({b}, {a}) j as x"
            )],
            (other, _) => panic!("there is no target `{other}`"),
        };
        statements.iter().for_each(|statement| self.run(statement));
    }

    fn run(&mut self, statement: &str) {
        let output = self.session.execute(statement);
        let outcome =
            output.and_then(|output| output.results.into_iter().flatten().try_for_each(|rows| rows.map(drop)));
        self.session.take_notices();
        if let Err(error) = outcome {
            assert_ne!(error.kind(), ErrorKind::Internal, "{statement}: {error}");
        }
    }
}
