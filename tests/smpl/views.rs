//! The graphs in Graphviz and the page in Chromium, with source text that looks like their markup.

use std::fs;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::commands::run;
use crate::support::{output, stdout, trial};

const AWKWARD: &str = r#"def twice(n: int) -> int:
    return n + n if n < 9 else twice(n - 1)
print("</script><b id=bold>&amp; \"\\N {x|y}")  # <!--<script>
print(twice(len(input())))
"#;

/// Clicks a value and then a line, and leaves in the title where each lights up.
const CLICKS: &str = r#"<script>
const columnsWith = lit => new Set([...document.querySelectorAll(lit)].map(it => it.closest("section")));
const names = lit => [...columnsWith(lit)].map(it => it.firstChild.textContent);
chooser.value = "twice";
chooser.onchange();
document.querySelector(".folded > button").click();
document.querySelector('[data-name="v0"]').click();
const value = names("span.lit").length > 1;
document.querySelector('[data-line="2"]').click();
const line = names("div.lit");
document.title = [value, line[0], line[1], line.at(-1), document.getElementById("bold")].join();
</script>"#;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("views::graphs_render", &["dot"], graphs),
        trial("views::page_works", &["chromium"], page),
    ]
}

fn graphs() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("a.py"), AWKWARD)?;
    fs::write(folder.path().join("a.smpl"), include_str!("../../examples/queens.smpl"))?;
    for (arguments, text) in [
        ("a.py --emit ast-dot", r"&lt;b id=bold&gt;&amp;amp; \&quot;\\N {x|y}"),
        ("a.py --emit call-dot", "&lt;module&gt;"),
        ("a.py --emit ir-dot", ">dom<"),
        ("a.smpl --emit ast-dot", "Variable risingTaken : int[31]"),
        ("a.smpl --emit call-dot", "OutputNewLine"),
        ("a.smpl --emit ir-dot", ">place<"),
    ] {
        let graph = run(folder.path(), &format!("build {arguments}"))?.1;
        let drawn = output(Command::new("dot").arg("-Tsvg"), graph.as_bytes())?;
        assert_eq!(String::from_utf8(drawn.stderr)?, "", "{arguments}");
        assert!(String::from_utf8(drawn.stdout)?.contains(text), "{arguments}");
    }
    Ok(())
}

fn page() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("a.py"), AWKWARD)?;
    let page = run(folder.path(), "build a.py --emit html")?.1;
    assert!(page.contains(r#""assembly":[["_start:""#), "the top level has its assembly");
    let page = run(folder.path(), "build a.py -O0 --emit html")?.1;
    fs::write(folder.path().join("a.html"), page + CLICKS)?;

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    // Chromium refuses to start as root with its sandbox on.
    if stdout(Command::new("id").arg("-u"))?.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    chromium.args(["--disable-sync", "--user-data-dir=profile", "--dump-dom"]);
    let shown = stdout(chromium.arg(folder.path().join("a.html")).current_dir(&folder))?;
    assert!(shown.contains("<title>true,source,to IR,assembly,</title>"), "{shown}");
    assert!(shown.contains("# &lt;!--&lt;script&gt;"));
    Ok(())
}
