//! Running out of memory, and being interrupted.

use hivelite::ErrorKind;

use super::Database;

fn numbers(count: u64) -> String {
    format!(
        "(select i from (select {count} - 1 n) one lateral view posexplode(split(space(n), ' ')) x as i, blank) numbers"
    )
}

#[test]
fn what_cannot_fit_fails_with_a_message_and_frees_its_memory() {
    let mut database = Database::new(2, Some(1 << 20));
    let error = database.try_rows(&format!("select size(collect_list(i)) from {}", numbers(300_000))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.message().ends_with("does not fit in the memory limit of 1.00 MiB"), "{error}");
    assert_eq!(database.rows(&format!("select size(collect_list(i)) from {}", numbers(30_000))), ["30000"]);
}

#[test]
fn a_window_over_everything_needs_less_memory_than_its_rows() {
    let mut database = Database::new(2, Some(2 << 20));
    let sql = format!(
        "select min(n), sum(r - i), max(length(s)) from (
            select i, s, count(*) over () n, row_number() over (order by i) r from (select i, lpad(i, 40, '.') s from {}) a) b",
        numbers(100_000)
    );
    assert_eq!(database.rows(&sql), ["100000\t100000\t40"]);
}

#[test]
fn an_interrupt_ends_an_endless_query_and_no_other() {
    let mut database = Database::new(2, None);
    let endless = format!(
        "select count(*) from {} lateral view posexplode(split(space(i + 1000000), ' ')) y as j, b",
        numbers(10_000_000)
    );
    let mut rows = database.0.execute(&endless).unwrap().results.remove(0);
    let interrupter = database.0.interrupter();
    let other_thread = std::thread::spawn(move || interrupter.interrupt());
    assert_eq!(rows.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(rows.next().is_none());
    other_thread.join().unwrap();
    assert_eq!(database.rows("select 1"), ["1"]);
}

#[test]
fn a_limit_stops_its_input() {
    let sql = format!(
        "select j from {} lateral view posexplode(split(space(i + 1000000), ' ')) y as j, b limit 2",
        numbers(10_000_000)
    );
    assert_eq!(Database::new(2, None).rows(&sql), ["0", "1"]);
}
