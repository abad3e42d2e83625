//! Results as JUnit XML, which CI services display.

use std::fmt::Write;

use serde::Serialize;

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
}

fn escape(text: &str) -> String {
    // XML 1.0 cannot hold these characters, even as references.
    let banned = |c: char| c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}');
    maud::html!((text.replace(banned, "\u{fffd}"))).into_string()
}

pub(crate) fn render(suite: &str, results: &[TestResult]) -> String {
    let count = |status| results.iter().filter(|result| result.status == status).count();
    let totals = format!(
        r#"name="{suite}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}""#,
        results.len(),
        count(Status::Failed),
        count(Status::Error),
        count(Status::Skipped),
        results.iter().map(|result| result.seconds).sum::<f64>()
    );
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite {totals}>\n");
    for TestResult { name, status, message, seconds } in results {
        let _ = write!(xml, r#"    <testcase classname="{suite}" name="{}" time="{seconds:.3}">"#, escape(name));
        let element = match status {
            Status::Passed => None,
            Status::Failed => Some("failure"),
            Status::Error => Some("error"),
            Status::Skipped => Some("skipped"),
        };
        if let Some(element) = element {
            let headline = escape(message.lines().next().unwrap_or(""));
            let _ = write!(xml, r#"<{element} message="{headline}">{}</{element}>"#, escape(message));
        }
        xml += "</testcase>\n";
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_messages_stay_text() {
        let result =
            TestResult { name: "<a>\"".into(), status: Status::Failed, message: "x & \x1b\ny".into(), seconds: 0.5 };
        let xml = render("check", &[result]);
        assert!(xml.contains(r#"tests="1" failures="1""#) && xml.contains(r#"name="&lt;a&gt;&quot;""#), "{xml}");
        assert!(xml.contains("<failure message=\"x &amp; \u{fffd}\">x &amp; \u{fffd}\ny</failure>"), "{xml}");
    }
}
