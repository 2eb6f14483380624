//! The files in `tests/released`, which an earlier release wrote, still run and link.

use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox};
use crate::support::{self, QEMU};

const DIALECTS: [&str; 6] = ["gnu", "rars", "ripes", "venus", "venus164", "riscemu"];

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::trials![executables_and_objects_run, a_case_file_passes];
    trials.push(support::trial("released::they_run_on_qemu", &[QEMU], they_run_on_qemu));
    trials
}

fn rvkit(words: &str, input: &str) -> Said {
    Said::by(support::rvkit(words.split(' ')).current_dir("tests/released"), input)
}

fn executables_and_objects_run() -> Result<(), Failed> {
    for dialect in DIALECTS {
        for kind in ["elf", "o"] {
            let said = rvkit(&format!("run {dialect}.{kind}"), "").expect(3, &[]);
            assert_eq!(said.stdout, format!("{dialect}\n"));
        }
    }
    assert_eq!(rvkit("run bare.elf", "").expect(3, &[]).stdout, "rars\n");
    assert_eq!(rvkit("run chocopy.elf", "").expect(0, &[]).stdout, "chocopy\n");
    assert_eq!(rvkit("run dlx.dlx", "21\n").expect(0, &[]).stdout.trim(), "42");
    Ok(())
}

fn a_case_file_passes() -> Result<(), Failed> {
    rvkit("test cases.toml", "").expect(0, &[]);
    Ok(())
}

fn they_run_on_qemu() -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    let linked = folder.path("linked");
    for dialect in DIALECTS {
        rvkit(&format!("crosscheck {dialect}.elf --against qemu"), "").expect(0, &[]);
        let object = format!("tests/released/{dialect}.o");
        support::stdout(support::rvkit(["build", &object, "-o"]).arg(&linked))?;
        let said = Said::by(Command::new(QEMU).arg(&linked), "").expect(3, &[]);
        assert_eq!(said.stdout, format!("{dialect}\n"));
    }
    Ok(())
}
