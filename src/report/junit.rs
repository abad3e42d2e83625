//! Results as JUnit XML, which CI services display.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use crate::sys::{About, Result};

/// How one test, or the check of one shader, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Passed,
    Failed,
    /// It could not be run.
    Error,
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TestResult {
    pub name: String,
    pub status: Status,
    /// One line on why it did not pass, and any detail below that.
    pub message: String,
    pub seconds: f64,
    #[serde(skip)]
    pub properties: Vec<(&'static str, f64)>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl TestResult {
    pub fn new(name: String, status: Status, seconds: f64) -> Self {
        Self { name, status, message: String::new(), seconds, properties: Vec::new(), warnings: Vec::new() }
    }
}

/// XML 1.0 cannot hold these characters, even as references.
fn fit_for_xml(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

fn test_case(suite: &str, result: &TestResult) -> TestCase {
    let mut status = match result.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Skipped => TestCaseStatus::skipped(),
    };
    let message = fit_for_xml(&result.message);
    status.set_message(message.lines().next().unwrap_or("")).set_description(&message);
    let mut case = TestCase::new(fit_for_xml(&result.name), status);
    case.set_classname(suite).set_time(Duration::from_secs_f64(result.seconds));
    for (name, value) in &result.properties {
        case.add_property(Property::new(*name, value.to_string()));
    }
    // A test that passes has no message of its own.
    if result.status == Status::Passed && !message.is_empty() {
        case.set_system_out(&message);
    }
    if !result.warnings.is_empty() {
        case.set_system_err(fit_for_xml(&result.warnings.join("\n")));
    }
    case
}

pub(crate) fn render(name: &str, results: &[TestResult]) -> Result<String> {
    let mut suite = TestSuite::new(name);
    suite.add_test_cases(results.iter().map(|result| test_case(name, result)));
    suite.set_time(Duration::from_secs_f64(results.iter().map(|result| result.seconds).sum()));
    Report::new(name).add_test_suite(suite).to_string().about("cannot write JUnit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_messages_stay_text() {
        let result =
            TestResult { message: "x & \x1b\ny".into(), ..TestResult::new("<a>\"".into(), Status::Failed, 0.5) };
        let xml = render("check", &[result]).unwrap();
        assert!(xml.contains(r#"failures="1""#) && xml.contains(r#"name="&lt;a&gt;&quot;""#), "{xml}");
        assert!(xml.contains("<failure message=\"x &amp; \u{fffd}\">x &amp; \u{fffd}\ny</failure>"), "{xml}");
    }
}
