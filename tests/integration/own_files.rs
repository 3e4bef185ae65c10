//! No statement deletes a file of the user's own, reaches outside its folder, or bends a value.

use std::fs;

use crate::support::Sandbox;

const SPARK_FILE: &str = "part-00000-0b1f2c3d-1111-2222-3333-0123456789ab-c000.csv";

#[test]
fn an_overwrite_that_would_delete_a_users_file_is_refused() {
    let overwrites = [
        "insert overwrite local directory 'data' select 1",
        "insert overwrite local directory '.' select 1",
        "insert overwrite directory 'data/mine.txt' select 1",
        "create table t location 'data' as select 1",
        "create external table t (n int) location 'data'; insert overwrite table t values (1)",
        "create table t (n int) location 'data'; load data local inpath 'data/mine.txt' overwrite into table t",
        "create table t (n int) location 'data'; truncate table t",
        "create table t (n int) location 'data'; delete from t where n = 5",
        "create table t (n int) partitioned by (p int); alter table t add partition (p=1) location '${dir}';
         insert overwrite table t values (1, 2), (1, 1)",
    ];
    for sql in overwrites {
        let sandbox = Sandbox::new();
        sandbox.write("data/000000_0", "4\n").write("data/mine.txt", "5\n");
        let refusal = sandbox.run(&["-d", &format!("dir={}", sandbox.path("data").display()), "-e", sql]).failure();
        assert!(refusal.contains("never deletes a file of your own"), "{sql}: {refusal}");
        assert_eq!(sandbox.read("data/000000_0") + &sandbox.read("data/mine.txt"), "4\n5\n", "{sql}");
        assert_eq!(fs::read_dir(sandbox.path("data")).unwrap().count(), 2, "{sql}");
    }
}

#[test]
fn an_overwrite_replaces_query_output_and_nothing_hidden_but_its_own() {
    let sandbox = Sandbox::new();
    for name in ["000000_0", ".000000_0.crc", "000001_0_copy_1", "HIVE_UNION_SUBDIR_1/000000_0", SPARK_FILE, "_SUCCESS"]
    {
        sandbox.write(&format!("out/{name}"), "old\n");
    }
    sandbox.write("out/.notes", "mine").write("out/_drafts/000000_0", "mine");
    sandbox.run(&["-e", "insert overwrite local directory 'out' select 'first'"]).success();
    sandbox.run(&["-e", "insert overwrite local directory 'out' select 'new'"]).success();
    assert_eq!(sandbox.files("out"), ["000000_0", "_drafts/000000_0"]);
    assert_eq!(sandbox.read("out/000000_0") + &sandbox.read("out/.notes"), "new\nmine");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 4, "those three and the mark on the export");
}

#[test]
fn a_link_or_a_subfolder_is_the_users_whatever_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("nested/other_table/000000_0", "1\n").write("target.txt", "2\n").write("linked/.keep", "");
    std::os::unix::fs::symlink("../target.txt", sandbox.path("linked/000000_0")).unwrap();
    for folder in ["nested", "linked"] {
        sandbox.run(&["-e", &format!("insert overwrite local directory '{folder}' select 3")]).failure();
    }
    assert_eq!(sandbox.read("nested/other_table/000000_0") + &sandbox.read("linked/000000_0"), "1\n2\n");
}

#[test]
fn a_drop_takes_only_our_files() {
    for drop in ["drop table d.t purge", "alter table d.t drop partition (p=1)", "drop database d cascade"] {
        let sandbox = Sandbox::new();
        sandbox.write("source.txt", "1\n").write("w/d.db/t/p=1/mine.txt", "2\n");
        let fill = "create database d; create table d.t (n int) partitioned by (p int); insert into d.t values (3, 1);
                    load data inpath 'source.txt' into table d.t partition (p=1); select sum(n) from d.t";
        assert_eq!(sandbox.in_warehouse(fill).success(), "6\n");
        assert!(sandbox.run(&["--warehouse", "w", "-e", drop]).err.contains("Kept 1 file(s) of your own"), "{drop}");
        assert_eq!(sandbox.files(""), ["source.txt", "w/d.db/t/p=1/mine.txt"], "{drop}");
    }
}

#[test]
fn an_external_table_leaves_its_files() {
    let sandbox = Sandbox::new();
    let create = "create external table t (n int) partitioned by (p int)";
    let sql =
        format!("{create}; insert into t values (1, 1), (2, 2); alter table t drop partition (p=1); drop table t");
    sandbox.in_warehouse(&sql).success();
    let rows = sandbox.in_warehouse(&format!("{create}; msck repair table t; select * from t")).success();
    assert!(rows.ends_with("\n1\t1\n2\t2\n"), "{rows}");
}

#[test]
fn a_rename_never_lands_on_other_files() {
    let sandbox = Sandbox::new();
    sandbox.write("w/taken/mine.txt", "1\n");
    let refusal = sandbox.in_warehouse("create table t as select 2; alter table t rename to taken").failure();
    assert!(refusal.contains("already exists"), "{refusal}");
    let sql = "create external table e (n int) partitioned by (p int); insert into e values (3, 1);
               alter table e partition (p=1) rename to partition (p=2); insert overwrite table e values (4, 1)";
    assert!(sandbox.in_warehouse(sql).failure().contains("has the files of the partition p=2"));
    assert_eq!(sandbox.in_warehouse("select * from t, e").success(), "2\t3\t2\n");
}

#[test]
fn loading_a_file_that_the_table_already_has_does_not_double_it() {
    let sandbox = Sandbox::new();
    sandbox.write("data/rows.txt", "1\n");
    let sql = "create external table t (n int) location 'data'; load data inpath 'data' into table t; select * from t";
    assert_eq!(sandbox.run(&["-S", "-e", sql]).success(), "1\n");
}

#[test]
fn no_name_or_value_reaches_outside_its_folder() {
    let sandbox = Sandbox::new();
    for name in ["`../x`", "default.`..`", "default.`../../x`", "`a\u{1}`"] {
        sandbox.in_warehouse(&format!("create table {name} as select 1")).failure();
    }
    sandbox.in_warehouse("create database `..`").failure();
    let sql = r"create database `/d`; create table `/d`.`/tmp/t` (n int) partitioned by (`p/..` string); use `/d`;
                insert into `/tmp/t` partition (`p/..`='../../..') values (1);
                insert into `/tmp/t` values (2, '/etc'), (3, '..'), (4, 'a\0\\b');
                select n, hex(`p/..`) from `/tmp/t` order by n";
    assert_eq!(sandbox.in_warehouse(sql).success(), "1\t2E2E2F2E2E2F2E2E\n2\t2F657463\n3\t2E2E\n4\t61005C62\n");
    sandbox.in_warehouse("alter table `/d`.`/tmp/t` add partition (`p/..`='x') location '../../..'").failure();
    sandbox.in_warehouse("insert overwrite directory 'hdfs://cluster/../../x' select 1").failure();
    let files = sandbox.files("");
    assert!(files.len() == 4 && files.iter().all(|file| file.starts_with("w/%2Fd.db/%2Ftmp%2Ft/p%2F..=")), "{files:?}");
}

#[test]
fn a_separator_in_a_value_is_stored_faithfully_or_refused() {
    let sandbox = Sandbox::new();
    let table = "(a string, b string) row format delimited fields terminated by ','";
    let (values, select) = (r"values ('x,y', 'one\ntwo')", r"select a = 'x,y' and b = 'one\ntwo' from");
    let refusal = sandbox.in_warehouse(&format!("create table plain {table}; insert into plain {values}")).failure();
    assert!(refusal.contains("ESCAPED BY"), "{refusal}");
    assert_eq!(sandbox.files("w"), [""; 0]);
    let in_orc = format!("create table o (a string, b string) stored as orc; insert into o {values}; {select} o");
    assert_eq!(sandbox.in_warehouse(&in_orc).success(), "true\n");
    let in_memory = format!("create table m {table}; insert into m {values}; {select} m");
    assert_eq!(sandbox.run(&["-S", "-e", &in_memory]).success(), "true\n");
}

#[test]
fn rows_that_look_like_a_header_or_blanks_read_back_as_written() {
    let sandbox = Sandbox::new();
    let format = "row format delimited fields terminated by ','";
    let rows = r#"values ('a', 'b'), ('', ''), ('"q"', ' NULL ')"#;
    let write = format!(
        "create table t (a string, b string) {format}; insert into t {rows};
         insert overwrite local directory 'out' {format} select * from t;
         create external table e (a string, b string) {format} location 'out'"
    );
    sandbox.in_warehouse(&write).success();
    assert_eq!(
        sandbox.in_warehouse("select * from t; select * from e").success(),
        "a\tb\n\t\n\"q\"\t NULL \n".repeat(2)
    );
}
