//! Seeded random queries, whose rows must not depend on how they are run.
//!
//! `HIVELITE_QUERIES` sets how many there are, and `HIVELITE_SEED` which.

use std::env;

use itertools::Itertools;
use rand::prelude::*;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::support::Sandbox;

pub struct Workload {
    pub queries: Vec<String>,
}

impl Workload {
    /// Makes the tables in the warehouse `w`. One key has a third of the rows, and some strings are long.
    pub fn new(sandbox: &Sandbox, rows: usize, queries: usize) -> Self {
        let number = |name, usual| env::var(name).map_or(usual, |text: String| text.parse().unwrap());
        let random = &mut StdRng::seed_from_u64(number("HIVELITE_SEED", 1) as u64);
        for (table, rows, keys) in [("large", rows, rows / 3), ("small", 40, 25)] {
            let line = |_| {
                let key = if table == "large" && random.random_ratio(1, 3) { 7 } else { random.random_range(0..keys) };
                let word = ["a", "b", "中", "一个相当长的字符串"].choose(random).unwrap().to_string()
                    + &(key % 11).to_string();
                let cells = [key.to_string(), word, random.random_range(-500..500).to_string()];
                cells.map(|cell| if random.random_ratio(1, 20) { "\\N".into() } else { cell }).join(",") + "\n"
            };
            sandbox.write(table, (0..rows).map(line).join(""));
            let create = format!(
                "create table {table} (k int, s string, v bigint) row format delimited fields terminated by ','"
            );
            sandbox.in_warehouse(&format!("{create}; load data local inpath '{table}' into table {table}")).success();
        }
        Self { queries: (0..number("HIVELITE_QUERIES", queries)).map(|_| relation(random, 3)).collect() }
    }

    /// A digest of each query's rows, in whatever order they come.
    pub fn answers(&self, sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
        let digest = "count(*), sum(crc32(concat(nvl(k, 'N'), '/', nvl(s, 'N'), '/', nvl(v, 'N'))))";
        let script = self.queries.iter().map(|query| format!("select {digest} from ({query}) q;\n")).join("");
        let printed = sandbox.run_with_input(&[&["-S", "--warehouse", "w"], flags].concat(), &script).success();
        printed.lines().map(String::from).collect()
    }

    #[track_caller]
    pub fn check(&self, sandbox: &Sandbox, expected: &[String], flags: &[&str]) {
        for ((query, expected), actual) in self.queries.iter().zip_eq(expected).zip_eq(self.answers(sandbox, flags)) {
            assert_eq!(&actual, expected, "with {flags:?}: {query}");
        }
    }
}

/// A query with the columns `k int, s string, v bigint`. Each `$` is another such query, and each `#` a choice.
fn relation(random: &mut StdRng, depth: usize) -> String {
    const SHAPES: [&str; 19] = [
        "select k, s, v from ($) t where #condition",
        "select #key k, s || '' s, v % 97 - k v from ($) t",
        "select k, #text s, #number v from ($) t group by k",
        "select min(k) k, s, #number v from ($) t group by s",
        "select k, s, #number v from ($) t group by k, s #sets",
        "select max(k) k, #text s, #number v from ($) t",
        "select distinct #key k, s, cast(1 as bigint) v from ($) t",
        "select k, s, cast(#window as bigint) v from ($) t",
        "select k, s, v from (select k, s, v, #rank over (#partition order by v desc, k, s) n from ($) t) r where n <= 3",
        "select a.k, b.s, a.v + coalesce(b.v, 0) v from ($) a #join (select k, max(s) s, min(v) v from ($) t group by k) b on a.k = b.k #also",
        "select coalesce(a.k, b.k) k, b.s, a.v from ($) a #join small b on a.k = b.k #also",
        "select a.k, a.s, a.v from ($) a left semi join ($) b on a.k = b.k and a.s = b.s",
        "select k, s, v from ($) a where #test",
        "select k, s, v from ($) a union all select k, s, v from ($) b",
        "select k, s, v from ($) a union select k, s, v from ($) b",
        "select k, s, e v from ($) t lateral view #outer explode(if(k % 3 = 0, null, array(v, v % 5))) x as e",
        "select k, s, v from ($) t order by v desc, s, k limit #count",
        "select k, md5(concat_ws('>', collect_list(s))) s, count(v) v from (select k, s, v from ($) t distribute by k sort by k, v desc, s) o group by k",
        "select k, s, v from ($) t where rand(1) < 2",
    ];
    if depth == 0 {
        return format!("select k, s, v from {}", if random.random_ratio(5, 6) { "large" } else { "small" });
    }
    let shape = SHAPES.choose(random).unwrap();
    expand(shape, random, depth)
}

fn expand(text: &str, random: &mut StdRng, depth: usize) -> String {
    let Some(at) = text.find(['$', '#']) else { return text.into() };
    let end = text[at + 1..].find(|c: char| !c.is_ascii_alphabetic()).map_or(text.len(), |length| at + 1 + length);
    let filled = match &text[at..end] {
        "$" => {
            let depth = random.random_range(0..depth);
            relation(random, depth)
        }
        choice => expand(choices(choice).choose(random).unwrap(), random, depth),
    };
    format!("{}{filled}{}", &text[..at], expand(&text[end..], random, depth))
}

fn choices(name: &str) -> &'static [&'static str] {
    match name {
        "#condition" => &[
            "v > 0",
            "k is not null",
            "s like '%1'",
            "k % 2 = 1 or v < -100",
            "k in (1, 7, 9)",
            "not (v between 3 and 400)",
        ],
        "#key" => &["k", "k % 10", "length(s)", "if(v > 0, k, null)"],
        "#text" => &["max(s)", "min(s)", "concat_ws(',', sort_array(collect_set(substr(s, 1, 2))))"],
        "#number" => &[
            "sum(v)",
            "count(*)",
            "count(distinct v)",
            "max(v) - min(v)",
            "sum(distinct v) + count(s)",
            "cast(size(collect_list(v)) as bigint)",
            "cast(percentile(v, 0.5) * 2 as bigint)",
            "bigint(avg(cast(v as decimal(18, 2))) * 100)",
        ],
        "#sets" => &["", "with rollup", "with cube", "grouping sets ((k), (s))"],
        "#window" => &[
            "#rank over (#partition order by v, k, s)",
            "#running over (#partition order by k, s, v #frame)",
            "#running over (#partition order by v range between 20 preceding and 5 following)",
            "#running over (#partition)",
            "lag(v, 2, 0) over (#partition order by k, s, v)",
        ],
        "#rank" => &["row_number()", "rank()", "dense_rank()"],
        "#running" => &["sum(v)", "count(s)", "max(v)", "min(k)"],
        "#partition" => &["partition by k", "partition by s", "partition by k % 5, s", ""],
        "#frame" => {
            &["", "rows between 3 preceding and 1 following", "rows between current row and unbounded following"]
        }
        "#join" => &["join", "left join", "right join", "full join"],
        "#also" => &["", "and a.v > b.v", "and b.s != 'a7'"],
        "#test" => &[
            "a.k in (select k from ($) b where v > 0)",
            "a.k not in (select k from ($) b where v > 450)",
            "not exists (select 1 from ($) b where b.k = a.k and b.v > 300)",
            "v > (select avg(v) from ($) b)",
        ],
        "#outer" => &["", "outer"],
        "#count" => &["1", "50", "40000"],
        _ => panic!("{name} has no choices"),
    }
}

#[test]
fn threads_memory_and_batches_change_no_answer() {
    let sandbox = Sandbox::new();
    let workload = Workload::new(&sandbox, 110_000, 12);
    let expected = workload.answers(&sandbox, &["--threads", "1"]);
    workload.check(&sandbox, &expected, &["--threads", "3"]);
    workload.check(&sandbox, &expected, &["--threads", "2", "--memory-limit", "48M"]);
    workload.check(&sandbox, &expected, &["--hiveconf", "hivelite.batch.rows=997"]);
    workload.check(&sandbox, &expected, &["--hiveconf", "hivelite.optimize=false"]);
}

#[test]
fn rewrites_and_tiny_batches_change_no_answer() {
    let sandbox = Sandbox::new();
    let workload = Workload::new(&sandbox, 300, 150);
    let expected = workload.answers(&sandbox, &["--hiveconf", "hivelite.optimize=false"]);
    workload.check(&sandbox, &expected, &[]);
    workload.check(&sandbox, &expected, &["--hiveconf", "hivelite.batch.rows=7"]);
}

/// SQLite shares no operator with hivelite, and means the same by those of the queries that it accepts.
#[test]
fn sqlite_gives_the_same_rows() {
    let (sandbox, sqlite) = (Sandbox::new(), Connection::open_in_memory().unwrap());
    let workload = Workload::new(&sandbox, 300, 400);
    for table in ["large", "small"] {
        sqlite.execute(&format!("create table {table} (k int, s text, v int)"), ()).unwrap();
        for line in sandbox.read(table).lines() {
            let cells = line.split(',').map(|cell| Some(cell).filter(|cell| *cell != "\\N"));
            sqlite
                .execute(&format!("insert into {table} values (?, ?, ?)"), rusqlite::params_from_iter(cells))
                .unwrap();
        }
    }
    let accepted = workload.queries.iter().filter(|query| sqlite.prepare(query).is_ok()).collect_vec();
    assert!(accepted.len() > workload.queries.len() / 4);
    let script = accepted.iter().map(|query| format!("{query}; set query=ends; set query;\n")).join("");
    let printed = sandbox.run_with_input(&["-S", "--warehouse", "w"], &script).success();
    let text = |value| match value {
        Value::Integer(number) => number.to_string(),
        Value::Text(text) => text,
        other => format!("{other:?}").to_uppercase(),
    };
    for (query, printed) in accepted.into_iter().zip_eq(printed.split_terminator("query=ends\n")) {
        let mut statement = sqlite.prepare(query).unwrap();
        let rows = statement.query_map((), |row| Ok((0..3).map(|at| text(row.get_unwrap(at))).join("\t"))).unwrap();
        assert_eq!(printed.lines().sorted().collect_vec(), rows.map(Result::unwrap).sorted().collect_vec(), "{query}");
    }
}
