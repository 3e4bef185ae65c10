//! Files as the shell's user meets them: notices, refusals, and the order of a scan.

use crate::support::Sandbox;

const COLUMNS: &str = "(id int, name string) row format delimited fields terminated by ','";

#[test]
fn a_load_and_an_external_table_each_say_once_what_they_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("in/people.csv", "\u{feff}ID,Name\r\n1,张三\r\n\r\n");
    let folder = sandbox.path("in");
    let loaded = format!("create table t {COLUMNS}; load data local inpath 'in' into table t");
    let external = format!("create external table t {COLUMNS} location '{}'", folder.display());
    for definition in [loaded, external] {
        let finished = sandbox.run(&["--outputformat", "tsv2", "-e", &format!("{definition}; select * from t")]);
        let notice = "people.csv: skipped 1 byte-order mark, 1 header line, 1 blank line\n";
        assert_eq!(finished.err.matches(notice).count(), 1, "{}", finished.err);
        assert!(finished.success().ends_with("name\n1\t张三\n"));
    }
}

#[test]
fn a_refused_load_changes_nothing_and_the_exact_reading_takes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("good.csv", "1,a\n").write("bad.csv", "2,b\nten,c\n");
    sandbox
        .in_warehouse(&format!("create table t {COLUMNS}; load data local inpath 'good.csv' into table t"))
        .success();
    let load = "load data local inpath 'bad.csv' overwrite into table t";
    let refusal = sandbox.in_warehouse(load).failure();
    assert!(refusal.contains("bad.csv: line 2, column 1 (id): 'ten'"), "{refusal}");
    assert_eq!(sandbox.in_warehouse("select * from t").success(), "1\ta\n");
    let exact = sandbox.in_warehouse(&format!("set hivelite.text.exact=true; {load}; select * from t"));
    assert_eq!(exact.err, "");
    assert_eq!(exact.success(), "2\tb\nNULL\tc\n");
}

#[test]
fn a_scan_on_several_cores_gives_the_rows_of_its_files_in_order() {
    let sandbox = Sandbox::new();
    let lines = |ids: std::ops::Range<u32>| ids.map(|id| format!("{id},a name of some length\n")).collect::<String>();
    sandbox.write("in/a", lines(0..90_000)).write("in/b", "").write("in/c", lines(90_000..160_000));
    let script = format!("create table t {COLUMNS}; load data local inpath 'in' into table t; select id from t");
    let ids = sandbox.run(&["-S", "--threads", "3", "-e", &script]).success();
    assert!(ids.lines().map(|id| id.parse::<u32>().unwrap()).eq(0..160_000));
}
