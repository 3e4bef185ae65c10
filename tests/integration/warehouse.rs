//! `--warehouse` and `--fs-root`: what lasts between runs, and where.

use std::fs;

use hivelite::{Options, Session};

use crate::support::{PROGRAM, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn tables_last_between_runs_in_hives_layout() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.txt", "1\n");
    sandbox
        .in_warehouse(
            "create database shop; create table shop.t (n int) partitioned by (p string);
             load data local inpath 'rows.txt' into table shop.t partition (p='a:b');
             create table plain as select 2; create temporary table passing as select 3",
        )
        .success();
    fs::remove_file(sandbox.path("rows.txt")).unwrap();
    let folders: Vec<_> = sandbox.files("w").iter().map(|file| file.rsplit_once('/').unwrap().0.to_owned()).collect();
    assert_eq!(folders, ["plain", "shop.db/t/p=a%3Ab"]);
    assert_eq!(sandbox.in_warehouse("select * from shop.t; show tables").success(), "1\ta:b\nplain\n");

    sandbox.in_warehouse("alter table shop.t rename to moved; drop database shop; drop table plain").success();
    assert!(!sandbox.path("w/shop.db").exists() && !sandbox.path("w/plain").exists());
    fs::rename(sandbox.path("w"), sandbox.path("elsewhere")).unwrap();
    assert_eq!(sandbox.run(&["-S", "--warehouse", "elsewhere", "-e", "select * from moved"]).success(), "1\ta:b\n");
}

#[test]
fn statements_mean_the_same_in_a_warehouse_as_in_memory() {
    for script in ["changing_rows", "partitions", "tables"] {
        let script = format!("{ROOT}/tests/sql/{script}.sql");
        let [in_memory, on_disk] = [&[][..], &["--warehouse", "w"]].map(|more| {
            let sandbox = Sandbox::new();
            let scratch = format!("scratch={}", sandbox.path("scratch").display());
            let finished = sandbox.run(&[&["-S", "--hivevar", &scratch, "--force", "-f", &script], more].concat());
            (finished.out, finished.err.matches("FAILED").count())
        });
        assert_eq!(in_memory, on_disk, "{script}");
    }
}

#[test]
fn without_a_warehouse_nothing_is_left_behind() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let sql = "create table a as select 1 n; create external table b (n int); insert into b select * from a;
               insert overwrite directory 'hdfs://cluster/c' select * from b; select * from b; select nope";
    let output = sandbox.command(PROGRAM).env("TMPDIR", sandbox.path("tmp")).args(["-S", "-e", sql]).output().unwrap();
    assert_eq!(output.stdout, b"1\n");
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn one_script_finds_what_another_wrote_on_the_mapped_file_system() {
    let sandbox = Sandbox::new();
    let run = |sql| sandbox.run(&["-S", "--fs-root", "fs", "-e", sql]).success();
    run(
        "create external table t (n int) partitioned by (p int) location 'hdfs://one:8020/dw/t'; insert into t values (1, 2)",
    );
    assert!(sandbox.path("fs/dw/t/p=2").is_dir());
    let found = run(
        "create external table u (n int) partitioned by (p int) location '/dw/t'; msck repair table u; select * from u",
    );
    assert_eq!(found, "Partitions not in metastore:\tu:p=2\nRepair: Added partition to metastore u:p=2\n1\t2\n");

    sandbox.in_warehouse("insert overwrite directory 'hdfs://one/out' select 3").success();
    assert_eq!(sandbox.read("w/hdfs.root/out/000000_0"), "3\n");
}

#[test]
fn msck_drops_partitions_whose_folder_is_gone_and_reports_what_it_skips() {
    let sandbox = Sandbox::new();
    sandbox
        .in_warehouse("create table t (n int) partitioned by (p int); insert into t values (1, 1), (2, 2)")
        .success();
    fs::remove_dir_all(sandbox.path("w/t/p=1")).unwrap();
    sandbox.write("w/t/p=03/mine.txt", "3\n").write("w/t/p=four/mine.txt", "4\n");
    let notices = sandbox.run(&["--warehouse", "w", "-e", "msck repair table t sync partitions"]).err;
    assert!(notices.contains("p=four: the partition value 'four' is no int"), "{notices}");
    assert_eq!(sandbox.in_warehouse("show partitions t; select * from t").success(), "p=2\np=3\n2\t2\n3\t3\n");
}

#[test]
fn a_partition_that_a_filter_rules_out_is_never_opened() {
    let sandbox = Sandbox::new();
    sandbox
        .in_warehouse("create table t (n int) partitioned by (p int); insert into t values (1, 1), (2, 2)")
        .success();
    std::os::unix::fs::symlink("nowhere", sandbox.path("w/t/p=2/broken")).unwrap();
    assert_eq!(sandbox.in_warehouse("update t set n = 5 where p = 1; select n from t where p < 2").success(), "5\n");
    assert!(sandbox.in_warehouse("select n from t").failure().contains("p=2/broken"));
}

#[test]
fn subfolders_are_read_unless_they_are_hives_transactions() {
    let (sandbox, sql) = (Sandbox::new(), "create external table t (n int) location 'data'; select * from t");
    sandbox.write("data/a", "1\n").write("data/base_2024/b", "2\n").write("data/_hidden/c", "3\n");
    assert_eq!(sandbox.run(&["-S", "-e", sql]).success(), "1\n2\n");
    sandbox.write("data/delta_0000001_0000001_0000/000000_0", "4\n");
    assert!(sandbox.run(&["-S", "-e", sql]).failure().contains("transactional table"));
}

#[test]
fn a_new_column_shows_in_an_old_partition_unless_hive_is_asked_for() {
    let sql =
        "create table t (a int) partitioned by (p int); insert into t values (1, 1); alter table t add columns (b int);
               insert overwrite table t values (2, 3, 1); select b from t; update t set b = 4; select b from t";
    assert_eq!(Sandbox::new().in_warehouse(sql).success(), "3\n4\n");
    assert_eq!(Sandbox::new().in_warehouse(&format!("set hivelite.text.exact=true; {sql}")).success(), "NULL\n4\n");
}

#[test]
fn renaming_a_parquet_column_says_how_to_keep_its_values() {
    let sql = "create table t (a int) stored as parquet; insert into t values (1); alter table t change a b int;
               select b from t; alter table t set tblproperties ('parquet.column.index.access' = 'true');
               alter table t change b c int; select c from t";
    let finished = Sandbox::new().run(&["--outputformat", "hive", "-e", sql]);
    assert!(finished.err.contains("`b` is NULL in files that call it `a`") && !finished.err.contains("`c`"));
    assert_eq!(finished.success(), "NULL\n1\n");
}

#[test]
fn many_partitions_need_few_open_files() {
    let sandbox = Sandbox::new();
    let sql = "create table t (n int) partitioned by (p int);
               insert into t select pos, pos % 300 from (select posexplode(split(space(899), ' ')) as (pos, x)) e;
               update t set n = n + 1; select count(distinct p), count(if((n - 1) % 300 = p, 1, null)) from t; drop table t";
    let limited = ["-c", r#"ulimit -n 64; exec "$@""#, "sh", PROGRAM, "-S", "--threads=2", "--warehouse=w", "-e", sql];
    assert_eq!(sandbox.command("sh").args(limited).output().unwrap().stdout, b"300\t900\n");
    assert!(!sandbox.path("w/t").exists());
}

#[test]
fn a_warehouse_of_format_version_1_opens() {
    let sandbox = Sandbox::new();
    let copy = sandbox.command("cp").args(["-R", &format!("{ROOT}/tests/data/warehouse_v1"), "w"]).status();
    assert!(copy.unwrap().success());
    let rows = |sql| sandbox.in_warehouse(sql).success();
    assert_eq!(
        rows("select * from shop.orders"),
        "1\t1.50\t[\"a\"]\t2024-01-01\t杭州\n2\t20.00\t[\"b\",\"c\"]\tNULL\ta/b\n"
    );
    assert_eq!(rows("select * from notes"), "1\t{\"k\":{\"x\":\"y\"}}\tNULL\t1\n2\tNULL\tnew\t2\n");
    assert_eq!(rows("select * from shop.large, exported, loaded"), "2\t7\t7\n");
    let definition = rows("show create table shop.orders");
    for part in ["`id` int not null COMMENT 'key'", "CONSTRAINT `pk`", "id DESC", "SKEWED BY", "'orc.compress'='zlib'"]
    {
        assert!(definition.contains(part), "{definition}");
    }
    rows("truncate table loaded; drop table notes; drop database shop cascade");
    assert_eq!(sandbox.files("w"), ["hdfs.root/export/000000_0"]);
}

#[test]
fn a_newer_format_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.in_warehouse("create table t (n int)").success();
    let catalog = rusqlite::Connection::open(sandbox.path("w/.hivelite/catalog.db")).unwrap();
    catalog.pragma_update(None, "user_version", 2).unwrap();
    let refusal = sandbox.in_warehouse("drop table t").failure();
    assert!(refusal.contains("format version 2") && refusal.contains("upgrade"), "{refusal}");
    assert!(sandbox.path("w/t").is_dir());
}

#[test]
fn what_show_create_table_prints_creates_the_same_table() {
    let definitions = [
        r"create table t (`a b` int not null comment 'it\'s; 中文\n', s struct<`select`:int,`x-y`:map<string,char(2)>>,
           d decimal(9,2) default 1.5, constraint pk primary key (d) disable novalidate rely)
          comment '$\u007bx}' partitioned by (`from` date comment 'day') clustered by (`a b`) sorted by (d desc) into 3 buckets
          skewed by (d) on (1, 2) stored as directories
          row format delimited fields terminated by '\001' escaped by '\\' collection items terminated by '\t' null defined as ''
          tblproperties ('skip.header.line.count'='1')",
        "create external table t (a int) stored as orc location 'hdfs://cluster/t' tblproperties ('orc.compress'='zlib')",
        r#"create table t (a string) row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
           with serdeproperties ('quoteChar'='"')"#,
        "create view t (a comment 'first', b) comment 'v' partitioned on (b) tblproperties ('k'='v') as select 1, -- one\n 2",
    ];
    let describe = |create: &str| {
        let sql = format!(
            "set hive.test.currenttimestamp=2024-01-01 00:00:00; {create}; describe formatted t; show create table t"
        );
        Sandbox::new().run(&["-S", "-e", &sql]).success()
    };
    for definition in definitions {
        let first = describe(definition);
        assert_eq!(describe(&first[first.find("CREATE ").unwrap()..]), first);
    }
}

#[test]
fn rows_left_unread_hold_up_nothing() {
    let sandbox = Sandbox::new();
    let open = || Session::new(Options { warehouse: Some(sandbox.path("w")), ..Options::default() }).unwrap();
    let (mut first, mut second) = (open(), open());
    first.execute("create table t as select 1 as n").unwrap();
    let _unread = first.execute("select * from t").unwrap();
    second.execute("insert into t values (2)").unwrap();
    first.execute("insert overwrite table t select sum(n) from t").unwrap();
    assert_eq!(sandbox.in_warehouse("select * from t").success(), "3\n");
}

#[test]
fn the_sample_warehouse_gives_hives_report_every_time() {
    let (sandbox, report) = (Sandbox::new(), include_str!("../../sample_data/warehouse/report.txt"));
    std::os::unix::fs::symlink(format!("{ROOT}/sample_data"), sandbox.path("sample_data")).unwrap();
    for more in [&[][..], &["--warehouse", "w"], &["--warehouse", "w"]] {
        assert_eq!(sandbox.run(&[&["-S", "-f", "sample_data/warehouse/run.sql"], more].concat()).success(), report);
    }
}
