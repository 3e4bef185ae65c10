//! The report that CI servers read.

use super::{Check, Report};
use crate::shell::terminal::harmless;

pub fn document(reports: &[Report]) -> String {
    let tests: usize = reports.iter().map(|report| report.checks.len()).sum();
    let failures: usize = reports.iter().map(Report::failed).sum();
    let suites: String = reports.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"hivelite\" tests=\"{tests}\" failures=\"{failures}\">\n{suites}</testsuites>\n"
    )
}

fn suite(report: &Report) -> String {
    let file = escaped(&report.path.to_string_lossy());
    let cases: String = report.checks.iter().map(|check| case(&file, check)).collect();
    let (tests, failures, seconds) = (report.checks.len(), report.failed(), report.time.as_secs_f64());
    format!(
        "  <testsuite name=\"{file}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\">\n\
         {cases}  </testsuite>\n"
    )
}

fn case(file: &str, Check { line, sql, failure }: &Check) -> String {
    let failure = failure.as_ref().map(|text| {
        format!("<failure message=\"{}\">{}</failure>", escaped(text.lines().next().unwrap_or_default()), escaped(text))
    });
    format!(
        "    <testcase classname=\"{file}\" name=\"line {line}: {}\" file=\"{file}\" line=\"{line}\">{}</testcase>\n",
        escaped(sql),
        failure.unwrap_or_default()
    )
}

/// XML has no way at all to write most control characters, or U+FFFE and U+FFFF.
fn escaped(text: &str) -> String {
    let text = harmless(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
