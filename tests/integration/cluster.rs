//! A scheduler and executors as processes of their own, on loopback.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::random_queries::Workload;
use crate::support::{Finished, PROGRAM, Sandbox};

const SMALL_TASKS: [&str; 2] = ["--hiveconf", "hivelite.cluster.task.rows=10"];

struct Server {
    process: Child,
    log: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub struct Cluster<'a> {
    sandbox: &'a Sandbox,
    address: String,
    executors: Vec<Server>,
    _scheduler: Server,
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn serve(sandbox: &Sandbox, log: &str, arguments: &[&str]) -> Server {
    let mut command = sandbox.command(PROGRAM);
    // A server's own zone and folder must not matter.
    command.args(arguments).env("TZ", "America/Lima").env("TMPDIR", sandbox.path(""));
    let process = command.stderr(File::create(sandbox.path(log)).unwrap()).spawn().unwrap();
    eventually("a server listens", || sandbox.read(log).ends_with('\n'));
    assert!(sandbox.read(log).contains("listens on"), "{}", sandbox.read(log));
    Server { process, log: log.into() }
}

impl<'a> Cluster<'a> {
    pub fn start(sandbox: &'a Sandbox, executors: usize, executor_flags: &[&str]) -> Self {
        let secret = executor_flags.iter().skip_while(|flag| **flag != "--secret-file").take(2).copied();
        let arguments = ["scheduler", "--listen", "127.0.0.1:0"].into_iter().chain(secret).collect_vec();
        let scheduler = serve(sandbox, "scheduler.log", &arguments);
        let address = sandbox.read("scheduler.log").split_whitespace().last().unwrap().to_owned();
        let arguments = [&["executor", "--threads", "1", "--scheduler", &address], executor_flags].concat();
        let executors = (0..executors).map(|n| serve(sandbox, &format!("executor{n}.log"), &arguments)).collect();
        Self { sandbox, address, executors, _scheduler: scheduler }
    }

    fn flags(&self) -> Vec<&str> {
        [&["--cluster", &self.address][..], &SMALL_TASKS].concat()
    }

    pub fn run(&self, sql: &str) -> Finished {
        self.sandbox.run(&[&["-S", "--warehouse", "w", "-e", sql], &self.flags()[..]].concat())
    }

    fn spawn(&self, sql: &str) -> Child {
        let mut shell = self.sandbox.command(PROGRAM);
        shell.args(["-S", "--warehouse", "w", "-e", sql]).args(self.flags()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// How many lines of each executor's log have `text`.
    fn logged(&self, text: &str) -> Vec<usize> {
        self.executors.iter().map(|executor| self.sandbox.read(&executor.log).matches(text).count()).collect()
    }
}

fn numbers(count: usize) -> String {
    format!(
        "create table numbers as select n from (select 1) one lateral view posexplode(split(space({count} - 1), ' ')) x as n, b"
    )
}

#[test]
fn the_plan_of_every_sql_test_crosses_to_an_executor_and_gives_its_answer() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 2, &["--allow-user-code"]);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sql");
    sandbox.run(&["test", "--cluster", &cluster.address, "--hiveconf", "hivelite.text.exact=true", folder]).success();
}

#[test]
fn random_queries_give_the_same_answers_and_both_executors_work() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 2, &[]);
    let workload = Workload::new(&sandbox, 600, 60);
    workload.check(&sandbox, &workload.answers(&sandbox, &[]), &cluster.flags());
    assert!(cluster.logged("Finished task").iter().all(|tasks| *tasks > 60));
}

#[test]
fn rows_keep_their_order_across_tasks() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 2, &[]);
    sandbox.in_warehouse(&numbers(100_000)).success();
    for query in [
        "select n from numbers where n % 999 = 0",
        "select n from numbers limit 70000, 5",
        "select n % 3 k, hash(collect_list(n)) from numbers group by n % 3 order by k",
        "create table copy as select n from numbers; select hash(collect_list(n)) from copy; drop table copy",
    ] {
        assert_eq!(cluster.run(query).success(), sandbox.in_warehouse(query).success(), "{query}");
    }
}

#[test]
fn the_sample_warehouse_gives_the_same_report() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 2, &[]);
    let report = |warehouse: &str, flags: &[&str]| {
        let mut shell = sandbox.command(PROGRAM);
        shell.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-S", "-f", "sample_data/warehouse/run.sql"]).args(flags);
        let finished = shell.arg("--warehouse").arg(sandbox.path(warehouse)).output().unwrap();
        assert!(finished.status.success(), "{}", String::from_utf8_lossy(&finished.stderr));
        String::from_utf8(finished.stdout).unwrap()
    };
    assert_eq!(report("shared", &cluster.flags()), report("local", &[]));
}

#[test]
fn an_insert_outlives_a_killed_executor() {
    let sandbox = Sandbox::new();
    let mut cluster = Cluster::start(&sandbox, 2, &[]);
    let setup = "create table t (n int, total bigint) partitioned by (p int)";
    sandbox.in_warehouse(&format!("{}; {setup}", numbers(600_000))).success();
    let rows = "select n, sum(n) over (partition by n % 1000 order by n) total, n % 3 p from numbers";
    let shell = cluster.spawn(&format!("insert overwrite table t partition (p) {rows}"));
    // By then it has both rows that others need, and files in the staging folder.
    eventually("an executor has written", || cluster.logged("of stage 2")[0] > 0);
    cluster.executors.remove(0);
    let finished = shell.wait_with_output().unwrap();
    assert!(finished.status.success(), "{}", String::from_utf8_lossy(&finished.stderr));
    let digest = |table: &str| {
        sandbox.in_warehouse(&format!("select count(*), sum(hash(n, total, p)) from {table} x")).success()
    };
    assert_eq!(digest("t"), digest(&format!("({rows})")));
    assert!(!sandbox.path("w/.hivelite-staging").exists());
}

#[test]
fn an_interrupt_stops_the_tasks() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 1, &[]);
    sandbox.in_warehouse(&numbers(20_000)).success();
    let mut shell = cluster.spawn("select sum(a.n * b.n % 7 + c.n) from numbers a, numbers b, numbers c");
    eventually("the job runs", || cluster.logged("Finished")[0] > 0);
    // The copies of the two smaller sides are sent by now, or soon.
    thread::sleep(Duration::from_secs(3));
    sandbox.command("sh").args(["-c", &format!("kill -INT {}", shell.id())]).status().unwrap();
    assert_eq!(shell.wait().unwrap().code(), Some(130));
    assert_eq!(cluster.run("select count(*) from numbers").success(), "20000\n");
}

#[test]
fn settings_notices_and_errors_travel() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 1, &[]);
    sandbox.write("good/a", "n\n0\n").write("bad/a", "1\nten\n");
    cluster
        .run("create external table good (n int) location 'good'; create external table bad (n int) location 'bad'")
        .success();
    let zoned = "set hive.local.time.zone=Asia/Shanghai; set hive.test.currenttimestamp=2024-01-02 03:04:05;
        select from_unixtime(n), date_add(current_date, n) from good";
    assert_eq!(cluster.run(zoned).success(), "1970-01-01 08:00:00\t2024-01-02\n");
    sandbox.write("good/b", "n\n1\n");
    let remarks =
        sandbox.run(&["--warehouse", "w", "--cluster", &cluster.address, "-e", "select sum(n) from good"]).err;
    assert!(remarks.contains("good/b: skipped 1 header line"), "{remarks}");
    let refusal = cluster.run("select * from bad").failure();
    assert_eq!(refusal, sandbox.in_warehouse("select * from bad").failure());
    assert_eq!(cluster.run("set hivelite.text.exact=true; select * from bad").success(), "1\nNULL\n");
}

#[test]
fn user_code_runs_only_where_it_is_allowed() {
    let sandbox = Sandbox::new();
    let refusal = Cluster::start(&sandbox, 1, &[]).run("select transform(1) using 'touch ran' as a").failure();
    assert!(refusal.contains("--allow-user-code") && !sandbox.path("ran").exists(), "{refusal}");
}

#[test]
#[ignore = "needs python3"]
fn user_functions_run_on_executors() {
    let sandbox = Sandbox::new();
    sandbox.write("f.py", "def twice(n):\n    return 2 * n\n");
    let script =
        "create temporary function twice as 'f.twice' returns int using file 'f.py'; select sum(twice(n)) from numbers";
    sandbox.in_warehouse(&numbers(100)).success();
    assert!(Cluster::start(&sandbox, 1, &[]).run(script).failure().contains("--allow-user-code"));
    assert_eq!(Cluster::start(&sandbox, 2, &["--allow-user-code"]).run(script).success(), "9900\n");
}

#[test]
fn explain_shows_the_stages() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, 1, &[]);
    sandbox.in_warehouse(&numbers(1000)).success();
    let plan = cluster.run("explain select n % 5, count(*) c from numbers group by n % 5 order by c").success();
    let stages = "1\t4\t1, 2\tto stage 2, by n % 5\n2\t4\t2, 3\tto one task of stage 3\n3\t1\t4\tto the shell\n";
    assert!(plan.ends_with(stages), "{plan}");
}

#[test]
fn a_scheduler_that_is_absent_silent_or_alone_is_named() {
    let sandbox = Sandbox::new();
    let (silent, alone) = (TcpListener::bind("127.0.0.1:0").unwrap(), Cluster::start(&sandbox, 0, &[]));
    let absent = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (address, cause) in [
        (absent.to_string(), "refused"),
        (silent.local_addr().unwrap().to_string(), "does not answer"),
        (alone.address.clone(), "has no executors"),
    ] {
        let error = sandbox.run(&["--cluster", &address, "-e", "select 1"]).failure();
        assert!(error.contains(&address) && error.contains(cause), "{error}");
    }
}

#[test]
fn only_loopback_goes_without_a_secret() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["scheduler", "--listen", "0.0.0.0:0"]).failure().contains("needs a shared secret"));
    sandbox.write("short", "abc\n");
    assert!(sandbox.run(&["scheduler", "--secret-file", "short"]).failure().contains("at least 16"));
}

#[test]
fn every_port_asks_for_the_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("ours", "0123456789abcdef\n").write("theirs", "fedcba9876543210\n");
    let cluster = Cluster::start(&sandbox, 2, &["--secret-file", "ours"]);
    sandbox.in_warehouse(&numbers(100_000)).success();
    let query = ["-S", "--warehouse", "w", "-e", "select count(*) from (select n from numbers group by n) t"];
    let run = |address: &str, secret: &[&str]| {
        sandbox.run(&[&query[..], &SMALL_TASKS, &["--cluster", address], secret].concat())
    };
    assert_eq!(run(&cluster.address, &["--secret-file", "ours"]).success(), "100000\n");
    let log = sandbox.read("executor0.log");
    let executor = log.split([' ', ',']).find(|word| word.starts_with("127.")).unwrap();
    for address in [&cluster.address, executor] {
        for secret in [&[][..], &["--secret-file", "theirs"]] {
            // This help is for a connection that failed, and not for a request that was answered.
            assert!(run(address, secret).failure().contains("with the same --secret-file"), "{address} {secret:?}");
        }
    }
    sandbox.run(&["executor", "--scheduler", &cluster.address, "--secret-file", "theirs"]).failure();
}
