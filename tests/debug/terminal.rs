//! The real binary on a real pseudo-terminal, which a private tmux server provides.

use std::process::Command;
use std::time::{Duration, Instant};

use libtest_mimic::{Failed, Trial};

use crate::support;

const TIMEOUT: Duration = Duration::from_secs(60);

pub fn trials() -> Vec<Trial> {
    vec![
        support::trial("terminal::a_session", &["tmux"], a_session),
        support::trial("terminal::a_signal_restores_it", &["tmux", "kill"], a_signal_restores_it),
        support::trial("terminal::a_game_is_played_live", &["tmux"], a_game_is_played_live),
    ]
}

struct Tmux(tempfile::TempDir);

impl Tmux {
    /// Runs rvkit with `words`, and then says whether the terminal's settings are as they were.
    fn start(words: &str) -> Result<Self, Failed> {
        const SESSION: &str = r#"was=$(stty -g); trap : INT
            sh -c 'echo $$ > "$3"; exec "$1" $2' sh "$@"
            [ "$(stty -g)" = "$was" ] && echo restored; read line"#;
        let tmux = Self(tempfile::tempdir()?);
        let pid = tmux.0.path().join("pid").display().to_string();
        let rvkit = env!("CARGO_BIN_EXE_rvkit");
        tmux.run(&[
            "new-session",
            "-d",
            "-x80",
            "-y24",
            "sh",
            "-c",
            SESSION,
            "sh",
            rvkit,
            words,
            &pid,
        ])?;
        Ok(tmux)
    }

    fn run(&self, arguments: &[&str]) -> Result<String, Failed> {
        support::stdout(
            Command::new("tmux")
                .args(["-u", "-f", "/dev/null", "-S"])
                .arg(self.0.path().join("socket"))
                .args(arguments),
        )
    }

    /// Presses keys, and waits until the screen shows `wanted`.
    fn press(&self, keys: &[&str], wanted: &str) -> Result<(), Failed> {
        keys.iter().try_for_each(|key| self.run(&["send-keys", key]).map(drop))?;
        let start = Instant::now();
        loop {
            match self.run(&["capture-pane", "-p"])? {
                screen if screen.contains(wanted) => return Ok(()),
                screen if start.elapsed() > TIMEOUT => {
                    return Err(format!("no `{wanted}` in\n{screen}").into());
                }
                _ => std::thread::sleep(Duration::from_millis(40)),
            }
        }
    }

    fn expect_restored(&self) -> Result<(), Failed> {
        self.press(&[], "restored")?;
        assert_eq!(
            self.run(&["display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"])?,
            "0 0 1\n"
        );
        Ok(())
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]).ok();
    }
}

fn a_session() -> Result<(), Failed> {
    let tmux = Tmux::start("debug tests/debug/programs/spin.s")?;
    tmux.press(&[], "s step")?;
    tmux.press(&["c"], "waiting for input")?;
    tmux.press(&["41", "Enter"], "running")?;
    // The program has printed an escape sequence, which must show as text.
    tmux.press(&[], "␛[2J42")?;
    tmux.press(&["Space"], "Interrupted.")?;
    tmux.press(&[":", "who s0", "Enter"], "▶        addi s0, a0, 1")?;
    tmux.run(&["resize-window", "-x", "50", "-y", "6"])?;
    tmux.press(&[], "needs 40x8")?;
    tmux.press(&["q"], "")?;
    tmux.expect_restored()
}

fn a_signal_restores_it() -> Result<(), Failed> {
    let tmux = Tmux::start("debug examples/squares.s")?;
    tmux.press(&[], "s step")?;
    let pid = std::fs::read_to_string(tmux.0.path().join("pid"))?;
    support::stdout(Command::new("kill").arg(pid.trim()))?;
    tmux.expect_restored()
}

fn a_game_is_played_live() -> Result<(), Failed> {
    let tmux = Tmux::start("run tests/debug/programs/live.s --display 80x2")?;
    tmux.press(&[], "▀")?;
    tmux.press(&["k"], "pressed k")?;
    assert_eq!(tmux.run(&["display", "-p", "#{alternate_on}"])?, "1\n");
    tmux.press(&["C-c"], "interrupted")?;
    tmux.press(&[], "pressed k")?;
    tmux.press(&[], "▀")?;
    tmux.expect_restored()
}
