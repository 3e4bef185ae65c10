//! Order is part of the answer, on inputs that are too large for one bucket.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Database, assert_rows};

const ROWS: u64 = 104_000;

struct Event {
    id: u64,
    /// One user has a fifth of the rows, and most of the others have two.
    user: u64,
    /// Has many ties.
    time: u64,
}

/// Runs `check` on one thread, and on several with too little memory to hold the table.
fn on_every_engine(check: impl Fn(&mut Database, &[Event], &str)) {
    let event = |id| Event { id, user: if id % 5 == 0 { 0 } else { id * 7919 % 52_009 }, time: id * 104_729 % 1009 };
    let events = (0..ROWS).map(event).collect_vec();
    for (threads, memory_limit) in [(1, None), (3, Some(6 << 20))] {
        let mut database = Database::new(threads, memory_limit);
        let lines = events.iter().map(|event| format!("{},{},二〇二四年{:04}", event.id, event.user, event.time));
        database.load("events", "id int, u int, t string", lines);
        check(&mut database, &events, &format!("{threads} threads, limit {memory_limit:?}"));
    }
}

fn by_user<'a>(events: impl Iterator<Item = &'a Event>) -> BTreeMap<u64, Vec<&'a Event>> {
    events.into_group_map_by(|event| event.user).into_iter().collect()
}

fn lists<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<String> {
    let line =
        |(user, events): (_, Vec<&Event>)| format!("{user}\t[{}]", events.iter().map(|event| event.id).join(","));
    by_user(events).into_iter().map(line).sorted().collect()
}

fn latest_first(events: &[Event]) -> impl Iterator<Item = &Event> {
    events.iter().sorted_by_key(|event| Reverse(event.time))
}

#[test]
fn collect_list_sees_the_order_of_its_input() {
    on_every_engine(|database, events, engine| {
        let in_file_order = database.sorted_rows("select u, collect_list(id) from events group by u");
        assert_rows(&in_file_order, &lists(events.iter()), engine);
        let expected = lists(latest_first(events));
        for sql in [
            "select u, collect_list(id) from (select * from events distribute by u sort by t desc) s group by u",
            "select u, collect_list(id order by t desc) from events group by u",
            "select u, collect_set(id) from
                (select u, id, row_number() over (partition by u order by t desc) r from events) s where r > 0 group by u",
        ] {
            assert_rows(&database.sorted_rows(sql), &expected, &format!("{engine}: {sql}"));
        }
    });
}

#[test]
fn a_sort_is_stable_and_reaches_what_is_above_it() {
    on_every_engine(|database, events, engine| {
        let ids = latest_first(events).map(|event| event.id.to_string()).collect_vec();
        assert_rows(
            &database.rows("select id from (select * from events order by t desc) s where id >= 0"),
            &ids,
            engine,
        );
        assert_rows(&database.rows("select id from events order by t desc limit 200, 500"), &ids[200..700], engine);
    });
}

#[test]
fn filters_lateral_views_and_unions_keep_file_order() {
    on_every_engine(|database, _, engine| {
        let sql = "select id * 2 + i from events lateral view explode(array(0, 1)) x as i where id % 50 = 0
            union all select id from events where id % 70 = 0";
        let doubled = (0..ROWS).step_by(50).flat_map(|id| [id * 2, id * 2 + 1]);
        assert_rows(
            &database.rows(sql),
            &doubled.chain((0..ROWS).step_by(70)).map(|id| id.to_string()).collect_vec(),
            engine,
        );
        assert_eq!(database.rows("select id from events limit 90000, 2"), ["90000", "90001"], "{engine}");
    });
}

#[test]
fn stacked_windows_and_distinct_counts_see_whole_groups() {
    on_every_engine(|database, events, engine| {
        let sql = "select u, count(distinct t), max(total), count(*) from (
            select u, t, sum(r) over (partition by u order by t) total from (
            select u, t, row_number() over (partition by u order by t) r from events) a) b group by u";
        let line = |(user, events): (_, Vec<&Event>)| {
            let (times, rows) = (events.iter().unique_by(|event| event.time).count(), events.len());
            format!("{user}\t{times}\t{}\t{rows}", rows * (rows + 1) / 2)
        };
        assert_rows(
            &database.sorted_rows(sql),
            &by_user(events.iter()).into_iter().map(line).sorted().collect_vec(),
            engine,
        );
    });
}

#[test]
fn a_group_with_no_values_has_no_distinct_sum() {
    let mut database = Database::new(2, None);
    database.load("a", "k int, n int", ["1,4", "1,4"].map(String::from));
    database.load("b", "k int, n int", ["2,\\N"].map(String::from));
    let sql = "select k, count(*), sum(distinct n) from (select * from a union all select * from b) u group by k";
    assert_eq!(database.rows(sql), ["1\t2\t4", "2\t1\tNULL"]);
}

#[test]
fn a_small_grouping_comes_out_by_key() {
    let mut database = Database::new(4, None);
    database.load("t", "k string", ["pear", "苹果", "\\N", "fig", "pear"].map(String::from));
    assert_eq!(database.rows("select k, count(*) from t group by k"), ["NULL\t1", "fig\t1", "pear\t2", "苹果\t1"]);
}
