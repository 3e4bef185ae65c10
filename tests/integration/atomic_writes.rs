//! A write is all or nothing: under an error, Ctrl-C, a full disk, `kill -9` and other processes.

use std::fs;
use std::process::{Child, Stdio};
use std::thread;

use crate::support::{PROGRAM, Sandbox};

const PARTITIONS: usize = 40;
const STAGING: [&str; 2] = ["w/.hivelite-staging", "outside/.hivelite-staging"];

fn rows(version: usize) -> String {
    // Each version has one more partition than the last, so the catalog changes with the files.
    format!(
        "(select {version} as v, pos from (select posexplode(split(space({}), ' ')) as (pos, x)) e) r",
        PARTITIONS + version
    )
}

/// One statement that overwrites a managed and an external table.
fn overwrite(version: usize) -> String {
    format!("from {} insert overwrite table inside select * insert overwrite table outside select *", rows(version))
}

fn two_tables() -> Sandbox {
    let sandbox = Sandbox::new();
    let create = "create table inside (v int) partitioned by (p int); create external table outside like inside location 'outside'";
    sandbox.in_warehouse(&format!("{create}; {}", overwrite(0))).success();
    sandbox
}

const SUMMARY: &str = "select v, count(*) from (select v from inside union all select v from outside) t group by v";

fn summary_of(version: usize) -> String {
    format!("{version}\t{}\n", 2 * (PARTITIONS + version + 1))
}

fn start(sandbox: &Sandbox, sql: &str) -> Child {
    sandbox.command(PROGRAM).args(["-S", "--warehouse", "w", "-e", sql]).stderr(Stdio::null()).spawn().unwrap()
}

/// Returns once a path matches `pattern`, or `child` has ended.
fn wait_for(sandbox: &Sandbox, pattern: &str, child: &mut Child) {
    let pattern = sandbox.path(pattern).display().to_string();
    while glob::glob(&pattern).unwrap().flatten().next().is_none() && child.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
}

#[test]
fn a_killed_write_leaves_the_old_tables_or_the_new() {
    let sandbox = two_tables();
    let mut points =
        vec!["w".to_owned(), "w/.hivelite/unfinished.json".into(), "w/.hivelite/catalog.db-journal".into()];
    for staging in STAGING {
        let files = ["lock", "new0-*", "new20-*", "draft", "journal", "old0", "old20", "old40"];
        points.extend(files.map(|file| format!("{staging}/*/{file}")));
    }
    let (mut version, mut undone) = (0, 0);
    for point in points {
        let mut child = start(&sandbox, &overwrite(version + 1));
        wait_for(&sandbox, &point, &mut child);
        child.kill().unwrap();
        child.wait().unwrap();
        let found = sandbox.in_warehouse(SUMMARY).success();
        if found == summary_of(version) {
            undone += 1;
        } else {
            version += 1;
            assert_eq!(found, summary_of(version), "killed at {point}");
        }
        assert_eq!(sandbox.files("outside").len(), PARTITIONS + version + 1, "killed at {point}");
    }
    assert!(undone > 0);
    assert_eq!(
        sandbox.in_warehouse(&format!("{}; {SUMMARY}", overwrite(version + 1))).success(),
        summary_of(version + 1)
    );
}

#[test]
fn a_write_that_fails_changes_nothing() {
    let sandbox = two_tables();
    let before = sandbox.files("");
    let in_last_branch = format!("{} where assert_true(pos < 30) is null", overwrite(1));
    // A name too long for a folder fails only once other files have been swapped.
    let in_commit = format!(
        "from {} insert overwrite table outside select * insert into named select v, repeat('p', 300)",
        rows(1)
    );
    for sql in [in_last_branch, in_commit] {
        sandbox
            .in_warehouse(&format!("create table if not exists named (v int) partitioned by (p string); {sql}"))
            .failure();
        assert_eq!(sandbox.files(""), before);
        assert!(STAGING.iter().all(|staging| !sandbox.path(staging).exists()));
        assert_eq!(sandbox.in_warehouse(SUMMARY).success(), summary_of(0));
    }
}

#[test]
fn a_full_disk_changes_nothing() {
    let sandbox = two_tables();
    sandbox.write("large.txt", "1\n".repeat(100_000));
    let before = sandbox.files("");
    let large = "select 1000000 from (select explode(split(space(50000), ' '))) e";
    let writes = [
        format!("insert overwrite table inside partition (p=1) {large}"),
        "load data local inpath 'large.txt' overwrite into table outside partition (p=1)".into(),
        // Its files fit, and the catalog's do not.
        overwrite(1),
    ];
    for sql in writes {
        // Past this limit a write fails as it does on a full disk.
        let limited = ["-c", r#"trap "" XFSZ; ulimit -f 24; exec "$@""#, "sh", PROGRAM, "--warehouse", "w", "-e", &sql];
        assert_eq!(sandbox.command("sh").args(limited).output().unwrap().status.code(), Some(1), "{sql}");
        assert_eq!(sandbox.files(""), before, "{sql}");
        assert_eq!(sandbox.in_warehouse(SUMMARY).success(), summary_of(0));
    }
}

#[test]
fn an_interrupted_write_changes_nothing() {
    let sandbox = two_tables();
    let many = "(select explode(split(space(100000), ' ')))";
    let mut child =
        start(&sandbox, &format!("insert overwrite table inside partition (p=1) select 1 from {many} a, {many} b"));
    wait_for(&sandbox, "w/.hivelite-staging/*/new0-*", &mut child);
    assert!(sandbox.command("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert!(!child.wait().unwrap().success());
    assert!(!fs::exists(sandbox.path(STAGING[0])).unwrap());
    assert_eq!(sandbox.in_warehouse(SUMMARY).success(), summary_of(0));
}

#[test]
fn processes_that_share_a_warehouse_lose_no_write_and_see_no_half_of_one() {
    let sandbox = Sandbox::new();
    let step = "insert overwrite table t select n + 1, p from t; select min(n) = max(n) and count(*) = 3 from t;";
    let create = "create table if not exists t (n int) partitioned by (p int)";
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| sandbox.in_warehouse(create).success())));
    sandbox.in_warehouse("insert into t values (0, 1), (0, 2), (0, 3)").success();
    let work = || assert_eq!(sandbox.in_warehouse(&step.repeat(10)).success(), "true\n".repeat(10));
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(work)));
    assert_eq!(sandbox.in_warehouse("select n from t").success(), "30\n".repeat(3));
}
