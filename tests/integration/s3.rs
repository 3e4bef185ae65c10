//! Tables in a real S3 server. The `AWS_*` variables name one on loopback that has the bucket `test`.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use crate::support::{PROGRAM, Sandbox};

const NUMBERS: &str = "select n from (select 1) one lateral view posexplode(split(space(${last}), ' ')) x as n, b";

/// A folder that no other test has.
fn folder() -> String {
    let endpoint = std::env::var("AWS_ENDPOINT_URL").unwrap();
    assert!(endpoint.starts_with("http://127.0.0.1:") && std::env::var("AWS_SECRET_ACCESS_KEY").is_ok());
    format!("s3a://test/{:08x}", rand::random::<u32>())
}

fn numbers(count: usize) -> String {
    NUMBERS.replace("${last}", &(count - 1).to_string())
}

#[test]
#[ignore = "needs an S3 server"]
fn every_format_is_written_and_read() {
    let sandbox = Sandbox::new();
    for format in ["textfile", "orc", "parquet"] {
        let script = format!(
            "create table {format}_t (n int, s string) stored as {format} location '{}';
            insert into {format}_t select n, sha2(string(n), 256) from ({}) t; insert into {format}_t values (-1, '中');
            select count(*), sum(n), max(s) from {format}_t;
            insert overwrite table {format}_t select n, s from {format}_t where n < 1; select count(*) from {format}_t",
            folder(),
            numbers(if format == "textfile" { 260_000 } else { 10 }),
        );
        let first = if format == "textfile" { "260001\t33799869999\t中" } else { "11\t44\t中" };
        assert_eq!(sandbox.in_warehouse(&script).success(), format!("{first}\n2\n"));
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn a_listing_may_have_several_pages() {
    let (sandbox, folder) = (Sandbox::new(), folder());
    let table = |kind: &str, name: &str| {
        format!("create {kind} table {name} (n int) partitioned by (p int) location '{folder}'")
    };
    let script = format!(
        "{}; insert into t partition (p) select n, n from ({}) x; {}; msck repair table found",
        table("", "t"),
        numbers(1100),
        table("external", "found")
    );
    sandbox.in_warehouse(&script).success();
    let totals = "select count(*), sum(n), sum(p) from found";
    assert_eq!(sandbox.in_warehouse(totals).success(), "1100\t604450\t604450\n");
    assert_eq!(sandbox.in_warehouse(&format!("drop table t; {totals}")).success(), "0\tNULL\tNULL\n");
}

#[test]
#[ignore = "needs an S3 server"]
fn files_are_loaded_from_it_and_into_it() {
    let (sandbox, folder) = (Sandbox::new(), folder());
    sandbox.write("good.txt", "n\n5\n").write("bad.txt", "6\nten\n");
    let script = format!(
        "insert overwrite directory '{folder}/in/a' select 9; insert overwrite directory '{folder}/in/a' select 1;
        insert overwrite directory '{folder}/in/b' select 2; create table t (n int) location '{folder}/t';
        load data inpath '{folder}/in/{{a,b}}' into table t; load data local inpath 'good.txt' into table t;
        create temporary table held (n int); load data inpath '{folder}/in/*/0*' into table held; select sum(n) from held"
    );
    assert_eq!(sandbox.in_warehouse(&script).success(), "3\n");
    for (statement, cause) in [
        ("load data local inpath 'bad.txt' overwrite into table t".into(), "ten"),
        (format!("load data inpath '{folder}/in' into table t"), "a folder inside the folder"),
        (format!("load data inpath '{folder}/absent' into table t"), "no such object"),
        (format!("insert overwrite directory '{folder}/in' select 1"), "never deletes a file of your own"),
    ] {
        assert!(sandbox.in_warehouse(&statement).failure().contains(cause), "{statement}");
    }
    assert_eq!(sandbox.in_warehouse("select n from t").success(), "1\n2\n5\n");
}

#[test]
#[ignore = "needs an S3 server"]
fn a_killed_write_leaves_the_old_table_or_the_new() {
    let sandbox = Sandbox::new();
    sandbox.in_warehouse(&format!("create table t (v int) partitioned by (p int) location '{}'", folder())).success();
    let overwrite =
        |version| format!("insert overwrite table t partition (p) select {version}, n from ({}) x", numbers(20));
    let started = Instant::now();
    sandbox.in_warehouse(&overwrite(0)).success();
    let (whole, mut last) = (started.elapsed() + Duration::from_millis(50), 0);
    for version in 1..=20 {
        let mut shell = sandbox.command(PROGRAM);
        let mut shell =
            shell.args(["--warehouse", "w", "-e", &overwrite(version)]).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(whole * version / 16);
        shell.kill().unwrap();
        shell.wait().unwrap();
        let found = sandbox.in_warehouse("select v, count(*) from t group by v").success();
        last = if found == format!("{version}\t20\n") { version } else { last };
        assert_eq!(found, format!("{last}\t20\n"));
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn refused_credentials_are_not_shown() {
    let sandbox = Sandbox::new();
    let script = format!("create external table t (n int) location '{}'; select * from t", folder());
    let mut shell = sandbox.command(PROGRAM);
    let shell =
        shell.args(["-e", &script]).env("AWS_ACCESS_KEY_ID", "unknown-id").env("AWS_SECRET_ACCESS_KEY", "unknown-key");
    let error = String::from_utf8(shell.output().unwrap().stderr).unwrap();
    assert!(error.contains("S3 says InvalidAccessKeyId") && !error.contains("unknown-"), "{error}");
}

#[test]
fn credentials_in_a_script_are_not_shown_or_kept() {
    let sandbox = Sandbox::new();
    let script = "set fs.s3a.secret.key=hush; set fs.s3a.secret.key; set;
        create external table a (n int) location 's3a://id:hush/x@bucket/a';
        create table b (n int) tblproperties ('fs.s3a.secret.key' = 'hush'); show tables";
    let finished = sandbox.run(&["-v", "--force", "--warehouse", "w", "-e", script]);
    let printed = finished.out + &finished.err;
    assert!(!printed.contains("hush") && printed.matches("FAILED").count() == 2, "{printed}");
}

#[cfg(feature = "cluster")]
#[test]
#[ignore = "needs an S3 server"]
fn executors_read_and_write_it() {
    let sandbox = Sandbox::new();
    let cluster = crate::cluster::Cluster::start(&sandbox, 2, &[]);
    let script = format!(
        "create database d location '{}'; create table d.a as {}; create table d.b (n int) partitioned by (p int) stored as orc;
        insert overwrite table d.b partition (p) select n, n % 3 from d.a; select count(*), sum(n), sum(p) from d.b",
        folder(),
        numbers(90_000)
    );
    assert_eq!(cluster.run(&script).success(), "90000\t4049955000\t90000\n");
}
