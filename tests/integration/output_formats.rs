//! Each output format, through a pipe.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::Sandbox;

const QUERY: &str = r#"select '北京' city, 7 n, 'a,"b"|c' note union all select 'x\ty\n\033[m', -1250, null"#;
const MANY_ROWS: &str = "select n from (select 1) t lateral view posexplode(split(space(39999), ' ')) e as n, blank";

fn printed(format: &str, script: &str) -> String {
    Sandbox::new().run(&["--outputformat", format, "-e", script]).success()
}

#[test]
fn tables_are_aligned() {
    assert_snapshot!(printed("table", QUERY), @r#"
    +----------------+-------+---------+
    | city           | n     | note    |
    +----------------+-------+---------+
    | 北京           |     7 | a,"b"|c |
    | x\ty\n\u001b[m | -1250 | NULL    |
    +----------------+-------+---------+
    "#);
    assert_snapshot!(printed("markdown", QUERY), @r#"
    | city             | n     | note     |
    |------------------|------:|----------|
    | 北京             |     7 | a,"b"\|c |
    | x\ty<br>\u001b[m | -1250 | NULL     |
    "#);
    assert_snapshot!(printed("vertical", QUERY), @r#"
    city  北京
    n     7
    note  a,"b"|c

    city  x\ty\n\u001b[m
    n     -1250
    note  NULL
    "#);
    assert_eq!(printed("table", "select 1 a where false"), "+---+\n| a |\n+---+\n");
}

#[test]
fn separated_values_are_quoted_where_they_must_be() {
    assert_eq!(printed("csv2", QUERY), "city,n,note\n北京,7,\"a,\"\"b\"\"|c\"\n\"x\ty\n\x1b[m\",-1250,NULL\n");
    assert_eq!(printed("tsv2", QUERY), "city\tn\tnote\n北京\t7\ta,\"b\"|c\n\"x\ty\n\x1b[m\"\t-1250\tNULL\n");
    assert_eq!(printed("hive", QUERY), "北京\t7\ta,\"b\"|c\nx\ty\n\x1b[m\t-1250\tNULL\n");
}

#[test]
fn the_header_and_the_format_can_be_set() {
    let script =
        "set hive.cli.print.header=false; select 1 a; !outputformat hive; set hive.cli.print.header=true; select 2 b";
    assert_eq!(printed("tsv2", script), "1\nb\n2\n");
}

#[test]
fn only_hives_own_header_names_the_table() {
    let script = "set hive.cli.print.header=true; select *, 2 b from (select 1 a) t";
    assert_eq!([printed("hive", script), printed("csv2", script)], ["t.a\tb\n1\t2\n", "a,b\n1,2\n"]);
}

#[test]
fn json_has_real_values() {
    let query = "select 1 k, 2.50 k, 1e10 d, double('NaN') nan, array('中\\n', null) a, map(1, date '2024-02-29') m, \
        named_struct('ok', true, 'b', binary('x')) s, null z";
    let expected = json!([{
        "k": 1, "k_1": 2.5, "d": 1e10, "nan": "NaN", "a": ["中\n", null], "m": {"1": "2024-02-29"},
        "s": {"ok": true, "b": "x"}, "z": null,
    }]);
    assert_eq!(serde_json::from_str::<Value>(&printed("json", query)).unwrap(), expected);
    assert_eq!(printed("json", "select 1 where false"), "[]\n");
}

#[test]
fn a_long_result_is_whole_and_in_order() {
    let lines: String = (0..40_000).map(|n| format!("| {n:>5} |\n")).collect();
    assert!(printed("table", MANY_ROWS) == format!("+-------+\n| n     |\n+-------+\n{lines}+-------+\n"));
    let objects: Value = (0..40_000).map(|n| json!({"n": n})).collect();
    assert!(serde_json::from_str::<Value>(&printed("json", MANY_ROWS)).unwrap() == objects);
}

#[test]
fn an_error_in_the_middle_of_a_result_fails_the_statement() {
    for format in ["table", "hive", "json"] {
        let script = format!("select assert_true(n < 39000) from ({MANY_ROWS}) t");
        let error = Sandbox::new().run(&["--outputformat", format, "-e", &script]).failure();
        assert!(error.starts_with("FAILED: ") && !error.contains("Time taken"), "{error}");
    }
}
