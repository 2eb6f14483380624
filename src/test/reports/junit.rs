//! A suite's results as JUnit XML.

use std::io;
use std::time::Duration;

use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{CaseResult, Report, Verdict};

type Writer = quick_xml::Writer<Vec<u8>>;

impl Report {
    /// One `testsuite`, in which a program with no expectation counts as skipped.
    pub fn to_junit(&self) -> Vec<u8> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        write_report(&mut writer, self).expect("memory takes any bytes");
        [writer.into_inner(), b"\n".into()].concat()
    }
}

fn write_report(writer: &mut Writer, report: &Report) -> io::Result<()> {
    let totals = [
        ("name", "rvkit"),
        ("tests", &report.results.len().to_string()),
        ("failures", &report.failed().to_string()),
        ("errors", &report.ungraded().to_string()),
        ("skipped", &report.untested().to_string()),
        ("time", &seconds(report.elapsed)),
    ];
    let cases =
        |writer: &mut Writer| report.results.iter().try_for_each(|it| write_case(writer, it));
    let suite = |writer: &mut Writer| {
        writer.create_element("testsuite").with_attributes(totals).write_inner_content(cases)?;
        Ok(())
    };
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(totals).write_inner_content(suite)?;
    Ok(())
}

fn write_case(writer: &mut Writer, result: &CaseResult) -> io::Result<()> {
    let time = seconds(result.elapsed);
    let attributes = [("classname", "rvkit"), ("name", &result.name), ("time", &time)];
    let case = writer.create_element("testcase").with_attributes(attributes);
    match &result.verdict {
        Verdict::Passed | Verdict::Blessed => case.write_empty()?,
        Verdict::Untested => case.write_inner_content(|writer| {
            let skipped = writer.create_element("skipped");
            skipped.with_attribute(("message", "it has no expectation")).write_empty().map(drop)
        })?,
        Verdict::Failed(failure) | Verdict::Ungraded(failure) => {
            case.write_inner_content(|writer| {
                let text = format!("{}\n{}", failure.plain(), failure.commands());
                let tag = if result.is_ungraded() { "error" } else { "failure" };
                let element =
                    writer.create_element(tag).with_attribute(("message", &*failure.summary));
                element.write_text_content(BytesText::new(&text)).map(drop)
            })?
        }
    };
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}
