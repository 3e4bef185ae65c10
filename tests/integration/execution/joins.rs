//! Every kind of join against nested loops, with either side built, in memory and spilling.

use itertools::Itertools;

use super::{Database, assert_rows, field, shown};

/// An id and a key.
type Row = (u32, Option<u32>);

type Matches = fn(&Row, &Row) -> bool;

fn expected(kind: &str, left: &[Row], right: &[Row], matches: Matches) -> Vec<String> {
    let partners = |row: &Row, others: &[Row]| others.iter().any(|other| matches(row, other));
    let mut rows: Vec<(Option<u32>, Option<u32>)> = Vec::new();
    if kind != "left semi" && kind != "left anti" {
        rows.extend(
            left.iter().cartesian_product(right).filter(|(a, b)| matches(a, b)).map(|(a, b)| (Some(a.0), Some(b.0))),
        );
    }
    if kind.starts_with("left") || kind == "full" {
        rows.extend(
            left.iter().filter(|row| partners(row, right) == (kind == "left semi")).map(|row| (Some(row.0), None)),
        );
    }
    if kind == "right" || kind == "full" {
        rows.extend(right.iter().filter(|row| !partners(row, left)).map(|row| (None, Some(row.0))));
    }
    rows.into_iter().map(|(a, b)| format!("{}\t{}", shown(a), shown(b))).sorted().collect()
}

fn check(left: &[Row], right: &[Row], threads: usize, memory_limit: Option<usize>) {
    let mut database = Database::new(threads, memory_limit);
    for (name, rows) in [("a", left), ("b", right)] {
        let line = |(id, key): &Row| format!("{id},{}", field(key.map(|key| format!("一个很长的键{key}"))));
        database.load(name, "id int, k string", rows.iter().map(line));
    }
    // Each is symmetric.
    let conditions: [(&str, Matches); 3] = [
        ("a.k = b.k", |a, b| a.1.is_some() && a.1 == b.1),
        ("a.k <=> b.k", |a, b| a.1 == b.1),
        ("a.k = b.k and (a.id + b.id) % 3 = 0", |a, b| a.1.is_some() && a.1 == b.1 && (a.0 + b.0) % 3 == 0),
    ];
    let kinds = ["inner", "left", "right", "full", "left semi", "left anti"];
    for (kind, (condition, matches)) in kinds.into_iter().cartesian_product(conditions) {
        let right_id = if kind.contains(' ') { "null" } else { "b.id" };
        let sql = format!("select a.id, {right_id} from a {kind} join b on {condition}");
        assert_rows(&database.sorted_rows(&sql), &expected(kind, left, right, matches), &sql);
    }
}

fn table(rows: u32, keys: u32, step: u32) -> Vec<Row> {
    (0..rows).map(|id| (id, (id % 97 != 3).then_some(id % keys * step))).collect()
}

#[test]
fn small_and_empty_sides() {
    check(&table(200, 7, 2), &table(300, 5, 3), 2, None);
    check(&table(20, 7, 2), &[], 1, None);
    check(&[], &table(20, 7, 2), 1, None);
}

#[test]
fn the_smaller_left_side_is_built() {
    check(&table(6, 3, 15_000), &table(34_000, 20_000, 1), 2, None);
}

#[test]
fn sides_that_do_not_fit_are_joined_in_buckets() {
    check(&table(100, 60, 70), &table(4000, 3000, 1), 2, Some(256 << 10));
}

#[test]
fn a_condition_on_a_key_may_call_functions() {
    let mut database = Database::new(1, None);
    database.load("t", "k string", ["5", "15", "25"].map(String::from));
    let sql = "select a.k, b.k from t a left join t b on a.k = b.k and b.k > 10 where a.k < 20";
    assert_eq!(database.rows(sql), ["5\tNULL", "15\t15"]);
}

#[test]
fn not_in_is_unknown_where_it_meets_null() {
    let mut database = Database::new(2, None);
    database.load("t", "n int", ["1", "2", "\\N"].map(String::from));
    let mut not_in =
        |condition| database.rows(&format!("select n from t where n not in (select n from t where {condition})"));
    assert_eq!(not_in("n = 1"), ["2"]);
    assert_eq!(not_in("n > 5"), ["1", "2", "NULL"]);
    assert_eq!(not_in("n = 1 or n is null"), [""; 0]);
}
