//! `dfs` on the mapped file system.

use crate::support::{Finished, Sandbox};

fn run(sandbox: &Sandbox, script: &str) -> Finished {
    sandbox.run(&["-S", "--fs-root", "root", "-e", script])
}

#[test]
fn files_go_in_and_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "1\n").write("b c.txt", "中\n");
    let script = "dfs -mkdir -p /in/day=1; dfs -put a.txt 'b c.txt' hdfs://nn:8020/in/day=1; dfs -cp /in /copy;
        dfs -mv /copy/day=1/a.txt /copy; dfs -touchz /copy/_SUCCESS; dfs -test -z /copy/_SUCCESS;
        dfs -ls -R -C /copy; dfs -cat /in/*/*.txt; dfs -du -s /in; dfs -getmerge /in/day=1 all.txt; dfs -get /copy back;
        dfs -rm -r -f /in /absent; dfs -ls -C /;";
    let expected =
        "/copy/_SUCCESS\n/copy/a.txt\n/copy/day=1\n/copy/day=1/b c.txt\n1\n中\n6  6  /in\nDeleted /in\n/copy\n";
    assert_eq!(run(&sandbox, script).success(), expected);
    assert_eq!([sandbox.read("all.txt"), sandbox.read("back/a.txt")], ["1\n中\n", "1\n"]);
}

#[test]
fn a_listing_has_hadoops_fields() {
    let listing = run(Sandbox::new().write("root/d/a", "abc"), "dfs -ls /d").success();
    let fields: Vec<_> = listing.strip_prefix("Found 1 items\n").unwrap().split_whitespace().collect();
    assert_eq!((fields.len(), fields[4], fields[7]), (8, "3", "/d/a"));
}

#[test]
fn nothing_is_overwritten_or_removed_by_accident() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/a", "mine").write("root/d/a", "theirs");
    let cases = [
        ("dfs -put mine/a /d", "file exists"),
        ("dfs -get /d/a mine", "file exists"),
        ("dfs -cp -f /d /d/inner", "inside it"),
        ("dfs -rm /d", "is a directory"),
        ("dfs -rm -r /d /absent", "no such file"),
        ("dfs -rm -r /", "the root"),
        ("dfs -rm -r mine", "local path"),
        ("dfs -mv mine/a /b", "local path"),
        ("dfs -rm -r /../mine", "leads out"),
        ("dfs -rm -r /*/../../mine", "leads out"),
        ("dfs -rm -r /.*", "no such file"),
        ("dfs -lss /", "did you mean"),
    ];
    for (command, reason) in cases {
        let error = run(&sandbox, command).failure();
        assert!(error.contains(reason), "{command}: {error}");
    }
    let unmapped = format!("dfs -rm -r {}", sandbox.path("mine").display());
    assert!(sandbox.run(&["-e", &unmapped]).failure().contains("--fs-root"));
    assert_eq!([sandbox.read("mine/a"), sandbox.read("root/d/a")], ["mine", "theirs"]);
}
