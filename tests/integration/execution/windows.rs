//! Every window function and frame against its definition, on seeded random tables.

use std::cmp::Ordering;

use itertools::Itertools;
use rand::prelude::*;

use super::{Database, field, shown};

struct Row {
    id: i64,
    part: Option<i64>,
    key: Option<i64>,
    value: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Unbounded,
    /// Negative for preceding.
    Offset(i64),
}

struct Window {
    partitioned: bool,
    /// An expression that orders as `key` does, and in which offsets mean the same.
    order_by: Option<&'static str>,
    descending: bool,
    nulls_first: bool,
}

struct Frame {
    range: bool,
    start: Bound,
    end: Bound,
}

const TEXT_KEY: &str = "concat('很长的共同前缀', lpad(k + 100, 3, '0'))";
const KEYS: [&str; 5] =
    ["k", "cast(k as double)", "cast(k as decimal(9,2))", "date_add(date '2024-02-28', k)", TEXT_KEY];

/// Calls on `v`, which is given one of `VALUES`' types.
const CALLS: [&str; 29] = [
    "row_number()",
    "rank()",
    "dense_rank()",
    "percent_rank()",
    "cume_dist()",
    "ntile(3)",
    "lag(v)",
    "lag(v, 2, id)",
    "lead(v, 3)",
    "lead(v, 0)",
    "lag(v, 2) ignore nulls",
    "lead(v) ignore nulls",
    "first_value(v)",
    "first_value(v, true)",
    "last_value(v)",
    "last_value(v) ignore nulls",
    "nth_value(v, 2)",
    "count(*)",
    "count(v)",
    "count(distinct v)",
    "sum(v)",
    "sum(distinct v)",
    "sum(v) filter (where id % 3 = 0)",
    "avg(v)",
    "min(v)",
    "max(v)",
    "var_pop(v)",
    "collect_list(id)",
    "collect_set(k)",
];
const VALUES: [&str; 4] = ["bigint", "double", "decimal(12,1)", "string"];

impl Window {
    fn compare(&self, a: &Row, b: &Row) -> Ordering {
        match (a.key, b.key) {
            _ if self.order_by.is_none() => Ordering::Equal,
            (Some(a), Some(b)) => (a * self.direction()).cmp(&(b * self.direction())),
            (a, b) if self.nulls_first => a.is_some().cmp(&b.is_some()),
            (a, b) => a.is_none().cmp(&b.is_none()),
        }
    }

    fn direction(&self) -> i64 {
        if self.descending { -1 } else { 1 }
    }

    fn sql(&self, frame: &Frame) -> String {
        let (direction, nulls) =
            (if self.descending { "desc" } else { "asc" }, if self.nulls_first { "first" } else { "last" });
        let order_by = self.order_by.map(|key| format!("order by {key} {direction} nulls {nulls}")).unwrap_or_default();
        let bound = |bound, unbounded| match bound {
            Bound::Unbounded => format!("unbounded {unbounded}"),
            Bound::Offset(0) => "current row".into(),
            Bound::Offset(n) => format!("{} {}", n.abs(), if n < 0 { "preceding" } else { "following" }),
        };
        let (start, end) = (bound(frame.start, "preceding"), bound(frame.end, "following"));
        let (partition_by, units) =
            (if self.partitioned { "partition by p" } else { "" }, if frame.range { "range" } else { "rows" });
        format!("over ({partition_by} {order_by} {units} between {start} and {end})")
    }

    fn frame<'a>(&self, frame: &Frame, rows: &[&'a Row], at: usize) -> Vec<&'a Row> {
        let against = |index: usize, bound| match bound {
            Bound::Unbounded => Ordering::Equal,
            Bound::Offset(n) if frame.range => {
                self.compare(rows[index], &Row { key: rows[at].key.map(|key| key + n * self.direction()), ..*rows[at] })
            }
            Bound::Offset(n) => (index as i64).cmp(&(at as i64 + n)),
        };
        (0..rows.len())
            .filter(|&i| against(i, frame.start).is_ge() && against(i, frame.end).is_le())
            .map(|i| rows[i])
            .collect()
    }

    /// The value of `call` for row `at` of a sorted partition.
    fn expected(&self, call: &str, frame: &Frame, rows: &[&Row], at: usize) -> String {
        let count =
            |wanted: fn(Ordering) -> bool| rows.iter().filter(|row| wanted(self.compare(row, rows[at]))).count();
        let frame = self.frame(frame, rows, at);
        let values = frame.iter().filter_map(|row| row.value).collect_vec();
        let mean =
            |numbers: Vec<f64>| (!numbers.is_empty()).then(|| numbers.iter().sum::<f64>() / numbers.len() as f64);
        let average = mean(values.iter().map(|&value| value as f64).collect());
        let (earlier, later) =
            (rows[..at].iter().rev().map(|row| row.value), rows[at + 1..].iter().map(|row| row.value));
        match call {
            "row_number()" => (at + 1).to_string(),
            "rank()" => (count(Ordering::is_lt) + 1).to_string(),
            "dense_rank()" => rows[..=at].iter().dedup_by(|a, b| self.compare(a, b).is_eq()).count().to_string(),
            "percent_rank()" => (count(Ordering::is_lt) as f64 / (rows.len() - 1).max(1) as f64).to_string(),
            "cume_dist()" => (count(Ordering::is_le) as f64 / rows.len() as f64).to_string(),
            "ntile(3)" => shown((0..rows.len()).map(|row| row % 3 + 1).sorted().nth(at)),
            "lag(v)" => shown({ earlier }.next().flatten()),
            "lag(v, 2, id)" => shown({ earlier }.nth(1).unwrap_or(Some(rows[at].id))),
            "lead(v, 3)" => shown({ later }.nth(2).flatten()),
            "lead(v, 0)" => shown(rows[at].value),
            "lag(v, 2) ignore nulls" => shown(earlier.flatten().nth(1)),
            "lead(v) ignore nulls" => shown(later.flatten().next()),
            "first_value(v)" => shown(frame.first().and_then(|row| row.value)),
            "first_value(v, true)" => shown(values.first()),
            "last_value(v)" => shown(frame.last().and_then(|row| row.value)),
            "last_value(v) ignore nulls" => shown(values.last()),
            "nth_value(v, 2)" => shown(frame.get(1).and_then(|row| row.value)),
            "count(*)" => frame.len().to_string(),
            "count(v)" => values.len().to_string(),
            "count(distinct v)" => values.iter().unique().count().to_string(),
            "sum(v)" => shown(values.into_iter().sum1::<i64>()),
            "sum(v) filter (where id % 3 = 0)" => {
                shown(frame.iter().filter(|row| row.id % 3 == 0).filter_map(|row| row.value).sum1::<i64>())
            }
            "sum(distinct v)" => shown(values.into_iter().unique().sum1::<i64>()),
            "avg(v)" => shown(average),
            "min(v)" => shown(values.iter().min()),
            "max(v)" => shown(values.iter().max()),
            "var_pop(v)" => {
                shown(mean(values.iter().map(|&value| (value as f64 - average.unwrap()).powi(2)).collect()))
            }
            "collect_list(id)" => format!("[{}]", frame.iter().map(|row| row.id).join(",")),
            "collect_set(k)" => format!("[{}]", frame.iter().filter_map(|row| row.key).unique().join(",")),
            _ => panic!("{call} has no definition"),
        }
    }
}

fn random_frame(random: &mut StdRng, window: &Window) -> Frame {
    let range = random.random();
    let reach =
        if range && window.order_by.is_none_or(|key| key == TEXT_KEY) { 0 } else { *[4, 60].choose(random).unwrap() };
    let (a, b): (i64, i64) = (random.random_range(-reach..=reach), random.random_range(-reach..=reach));
    let mut bound = |offset| if random.random_bool(0.3) { Bound::Unbounded } else { Bound::Offset(offset) };
    Frame { range, start: bound(a.min(b)), end: bound(a.max(b)) }
}

fn agree(actual: &str, expected: &str) -> bool {
    actual == expected
        || actual.parse::<f64>().is_ok_and(|a| expected.parse::<f64>().is_ok_and(|b| (a - b).abs() < 1e-4))
}

fn check(seed: u64, threads: usize, memory_limit: Option<usize>) {
    let random = &mut StdRng::seed_from_u64(seed);
    let (size, parts) = ([0, 1, 25, 90, 160][seed as usize % 5], random.random_range(1..6));
    let mut maybe = |values| random.random_bool(0.85).then_some(random.random_range(values));
    let rows =
        (0..size).map(|id| Row { id, part: maybe(0..parts), key: maybe(-6..12), value: maybe(10..30) }).collect_vec();
    let mut database = Database::new(threads, memory_limit);
    let line = |row: &Row| [Some(row.id), row.part, row.key, row.value].map(field).join(",");
    database.load("t", "id int, p int, k int, v int", rows.iter().map(line));

    for round in 0..6 {
        let order_by = (round > 0).then(|| *KEYS.choose(random).unwrap());
        let window = Window {
            partitioned: random.random_bool(0.6),
            order_by,
            descending: random.random(),
            nulls_first: random.random(),
        };
        let calls = CALLS.map(|call| (call, random_frame(random, &window)));
        let ty = VALUES.choose(random).unwrap();
        let part = |third| format!("select id, p, k, cast(v as {ty}) v from t where id div 40 = {third}");
        let select = calls.iter().map(|(call, frame)| format!("{call} {}", window.sql(frame))).collect_vec();
        let sql = format!("select id, {} from ({}) u", select.join(", "), (0..4).map(part).join(" union all "));
        let actual = database.rows(&sql);
        assert_eq!(actual.len(), rows.len(), "seed {seed}: {sql}");
        let actual = actual.iter().map(|line| line.split('\t').collect_vec()).collect_vec();
        for mut partition in rows.iter().into_group_map_by(|row| row.part.filter(|_| window.partitioned)).into_values()
        {
            partition.sort_by(|a, b| window.compare(a, b));
            let first = actual.iter().position(|cells| cells[0] == partition[0].id.to_string()).unwrap();
            for (at, cells) in actual[first..first + partition.len()].iter().enumerate() {
                assert_eq!(cells[0], partition[at].id.to_string(), "seed {seed}: out of order: {}", select[0]);
                for (((call, frame), text), actual) in calls.iter().zip(&select).zip(&cells[1..]) {
                    let expected = window.expected(call, frame, &partition, at);
                    assert!(
                        agree(actual, &expected),
                        "seed {seed}, id {}, {ty}: {text} is {actual}, not {expected}",
                        cells[0]
                    );
                }
            }
        }
    }
}

#[test]
fn windows_agree_with_their_definitions() {
    (0..10).for_each(|seed| check(seed, 1 + seed as usize % 3, None));
}

/// With so many threads to share so little memory, even these tables are sorted and evaluated in many stretches.
#[test]
fn windows_agree_with_their_definitions_in_little_memory() {
    (10..20).for_each(|seed| check(seed, 32, Some(512 << 10)));
}

#[test]
fn a_filter_on_a_rank_keeps_exactly_the_leading_rows() {
    for (threads, memory_limit) in [(2, None), (32, Some(512 << 10))] {
        let mut database = Database::new(threads, memory_limit);
        database.load("t", "id int, p int, k int", (0..3000).map(|id| format!("{id},{},{}", id % 3, id * 7 % 11)));
        for (rank, over) in ["row_number", "rank", "dense_rank"].into_iter().cartesian_product(["", "partition by p"]) {
            let ranked = format!("select id, r from (select id, {rank}() over ({over} order by k desc) r from t) u");
            for condition in ["= 1", "< 3", "<= 100"] {
                // Arithmetic hides the condition from the planner.
                let expected = database.sorted_rows(&format!("{ranked} where r + 0 {condition}"));
                assert!(!expected.is_empty());
                assert_eq!(database.sorted_rows(&format!("{ranked} where r {condition}")), expected, "{ranked}");
            }
        }
    }
}

#[test]
fn totals_over_everything_leave_out_what_they_should() {
    let mut database = Database::new(2, None);
    database.load("t", "n int", ["2", "\\N", "5"].map(String::from));
    let sql = "select n, count(n) over (), sum(n) filter (where n > 5) over (), collect_list(n) over () from t";
    assert_eq!(database.rows(sql), ["2\t2\tNULL\t[2,5]", "NULL\t2\tNULL\t[2,5]", "5\t2\tNULL\t[2,5]"]);
}

#[test]
fn a_sliding_sum_of_doubles_forgets_what_has_left_its_frame() {
    let mut database = Database::new(1, None);
    database.load("t", "id int, x double", ["1,1e18", "2,NaN", "3,0.25", "4,0.5", "5,1"].map(String::from));
    let sums = database.rows("select sum(x) over (order by id rows between 1 preceding and current row) from t");
    assert_eq!(sums, ["1.0E18", "NaN", "NaN", "0.75", "1.5"]);
}

#[test]
fn ranges_measure_fractions_and_intervals() {
    let mut database = Database::new(1, None);
    let lines = ["1,2024-01-30 23:00:00", "2,2024-01-31 01:00:00", "3,2024-02-29 12:00:00", "5,2024-03-01 00:00:00"];
    database.load("t", "n int, ts timestamp", lines.map(String::from));
    let mut counts = |window| database.rows(&format!("select count(*) over (order by {window}) from t")).join(" ");
    assert_eq!(counts("n range between 1.5 preceding and 0.5 preceding"), "0 1 1 0");
    assert_eq!(counts("n range between 0.5 following and 2.5 following"), "2 1 1 0");
    assert_eq!(counts("ts range between interval 12 hours preceding and current row"), "1 2 1 2");
    assert_eq!(counts("ts range between current row and interval 1 month following"), "3 1 2 1");
    assert_eq!(counts("cast(ts as date) range between interval 1 month preceding and current row"), "1 2 3 2");
}
