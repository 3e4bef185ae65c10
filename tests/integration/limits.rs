//! Statements that are very large or very deep: each is answered or refused, and none takes the shell down.

use itertools::Itertools;

use crate::support::{Finished, Sandbox};

fn run(query: &str) -> Finished {
    Sandbox::new().run_with_input(&["-S"], &format!("create table t as select 1 a; {query};"))
}

fn nested(before: &str, inside: &str, after: &str, depth: usize) -> String {
    format!("{}{inside}{}", before.repeat(depth), after.repeat(depth))
}

#[test]
fn long_statements_are_answered() {
    let conditions = (0..5000).map(|n| format!("a = {n}")).join(" or ");
    assert_eq!(run(&format!("select a from t where {conditions}")).success(), "1\n");
    let branches = (0..1000).map(|n| format!("select {n} n")).join(" union all ");
    assert_eq!(run(&format!("select sum(n) from ({branches}) u")).success(), "499500\n");
    assert_eq!(run(&format!("select {} from t", nested("(", "a", ")", 2000))).success(), "1\n");
    let doubled = nested("select a + a a from (", "select 1L * a a from t", ") x", 40);
    assert_eq!(run(&format!("select a from ({doubled}) y where a > 0")).success(), "1099511627776\n");
}

#[test]
fn statements_past_a_limit_are_refused() {
    let aliases = (1..40).map(|n| format!("x{0} + x{0} x{n}", n - 1)).join(", ");
    let ctes = (1..30).map(|n| format!("c{n} as (select * from c{0} union all select * from c{0})", n - 1)).join(", ");
    for (query, limit) in [
        (format!("select {}", nested("(", "1", ")", 100_000)), "2500 levels"),
        (format!("select {}", nested("not ", "true", "", 100_000)), "2500 levels"),
        (format!("select cast(null as {})", nested("array<", "int", ">", 100)), "64 levels"),
        (format!("select a x0, {aliases} from t"), "10000 operations"),
        (format!("with c0 as (select 1), {ctes} select * from c29"), "50000 times"),
        (nested("select a from t where a = 0 or a in (", "select a from t", ")", 40), "20000 steps"),
    ] {
        let error = run(&query).failure();
        assert!(error.contains(limit), "{limit}: {}", error.lines().next().unwrap());
    }
}
