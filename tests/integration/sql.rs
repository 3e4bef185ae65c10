//! The scripts in `tests/sql`, and the example of a user's test.

use crate::support::Sandbox;

#[test]
fn every_script_gives_its_recorded_answers() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sql");
    Sandbox::new().run(&["test", "--hiveconf", "hivelite.text.exact=true", folder]).success();
}

#[test]
fn the_sample_test_passes() {
    let report = Sandbox::new().run(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/sample_data/testing")]).success();
    assert!(report.ends_with("2 passed, 0 failed, in 1 file(s)\n"), "{report}");
}
