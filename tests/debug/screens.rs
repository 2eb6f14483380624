//! The screen, drawn without a terminal.

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use libtest_mimic::{Failed, Trial};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;
use rvkit::build;
use rvkit::compiler::opt::Level;
use rvkit::debug::debugger::{COMMANDS, Debugger, Launch};
use rvkit_tui::{App, Theme};

use crate::picture;

const SQUARES: &str = "examples/squares.s";
const SHAPES: &str = "tests/debug/programs/shapes.py";
const STANDARD: (u16, u16) = (80, 24);
const HAZARDS: &str = "examples/hazards.s";
const STRIDE: &str = "examples/stride.s";
const WIDE: &str = "tests/debug/programs/wide.s";
const BLINK: &str = "tests/debug/programs/blink.s";
const LOW: (u16, u16) = (120, 12);
const LARGE: (u16, u16) = (160, 48);

/// A name, a program, the keys pressed, and the screen's size.
const SNAPSHOTS: &[(&str, &str, &str, (u16, u16))] = &[
    ("problem", SQUARES, "c", STANDARD),
    ("instructions", SQUARES, "ssssssdD", STANDARD),
    ("binary", SQUARES, "cvvvv", STANDARD),
    ("wide", WIDE, "sssss", STANDARD),
    ("wide_fields", WIDE, "sssssVvD", STANDARD),
    ("pipeline", HAZARDS, ":checks off\n.....", STANDARD),
    ("pipeline_low", HAZARDS, ":checks off\n.....p", (80, 12)),
    ("trap", "examples/tasks.s", ":catch\nc", STANDARD),
    ("cache", STRIDE, "pP:step 27\n", STANDARD),
    ("cause", SQUARES, "cc\n", STANDARD),
    ("memory", SQUARES, "cms0\nx", STANDARD),
    ("help", SQUARES, "?", STANDARD),
    ("input", "tests/debug/programs/greet.s", "cAda\n", STANDARD),
    ("vectors", "tests/debug/programs/vectors.s", "ssssss", STANDARD),
];

pub fn trials() -> Vec<Trial> {
    let snapshot = |&(name, path, keys, size): &'static (&str, &str, &str, _)| {
        Trial::test(format!("screens::{name}"), move || {
            insta::assert_snapshot!(name, text(&after(path, &typed(keys), size, true)?), keys);
            Ok(())
        })
    };
    let mut trials: Vec<Trial> = SNAPSHOTS.iter().map(snapshot).collect();
    for (size, keys) in [(STANDARD, "c"), (LOW, "c"), (LARGE, "ccd")] {
        trials.extend([true, false].map(|color| {
            let name = format!("{}x{}_{}", size.0, size.1, if color { "color" } else { "plain" });
            Trial::test(format!("screens::{name}"), move || {
                let terminal = after(SQUARES, &typed(keys), size, color)?;
                insta::assert_snapshot!(
                    name,
                    text(&terminal) + &picture::styles(terminal.backend().buffer()),
                    keys
                );
                Ok(())
            })
        }));
    }
    trials.extend([
        Trial::test("screens::registers_keep_their_places", registers_keep_their_places),
        Trial::test("screens::the_picture_is_current", the_picture_is_current),
        Trial::test("screens::the_display_goes_back", the_display_goes_back_across_an_interrupt),
        Trial::test("screens::chocopy", shows_chocopy),
        Trial::test("screens::a_long_effect_shows", shows_a_long_effect),
        Trial::test("screens::mouse", obeys_the_mouse),
        Trial::test("screens::no_color", has_no_colour_on_request),
        Trial::test("screens::any_keys_at_any_size", takes_any_keys_at_any_size),
        Trial::test("screens::the_manual_is_current", the_manual_is_current),
    ]);
    trials
}

fn the_display_goes_back_across_an_interrupt() -> Result<(), Failed> {
    let lit = |keys: &str| -> Result<usize, Failed> {
        let screen = after(BLINK, &typed(&format!(":checks off\n:catch\n{keys}")), STANDARD, true)?;
        let cells = screen.backend().buffer().content.iter();
        Ok(cells.filter(|cell| cell.fg == Color::Rgb(255, 255, 0)).count())
    };
    assert_eq!([lit("c")?, lit("cccc")?, lit("ccccC")?, lit("ccccCc")?], [0, 3, 2, 3]);
    Ok(())
}

fn typed(keys: &str) -> Vec<Event> {
    let code = |key| match key {
        '\n' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '\x1b' => KeyCode::Esc,
        other => KeyCode::Char(other),
    };
    keys.chars().map(|key| Event::Key(code(key).into())).collect()
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
}

fn after(
    path: &str,
    events: &[Event],
    (width, height): (u16, u16),
    color: bool,
) -> Result<Terminal<TestBackend>, Failed> {
    let has_vectors = path.contains("vectors");
    let march = "rv32im_zve32x".parse().ok().filter(|_| has_vectors);
    let options = build::Options { march, ..crate::at_level(Level::None) };
    let mut rebuild = || crate::program(path, &options);
    let timing = [HAZARDS, STRIDE]
        .contains(&path)
        .then(|| if path == STRIDE { "textbook,dcache=64/2/8" } else { "textbook" });
    let mut launch = Launch { timing: timing.map(str::parse).transpose()?, ..Launch::default() };
    launch.options.display = (path == BLINK).then(|| "4x4".parse()).transpose()?;
    let mut app = App::new(Debugger::new(rebuild()?, launch)?, &mut rebuild, Theme::new(color));
    let mut terminal = Terminal::new(TestBackend::new(width, height))?;
    terminal.draw(|frame| app.draw(frame))?;
    for event in events {
        if let Event::Resize(width, height) = *event {
            terminal.backend_mut().resize(width, height);
        }
        app.handle(event, &mut ());
        terminal.draw(|frame| app.draw(frame))?;
    }
    Ok(terminal)
}

fn text(terminal: &Terminal<TestBackend>) -> String {
    let buffer = terminal.backend().buffer();
    let line = |row: &[ratatui::buffer::Cell]| {
        row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n"
    };
    buffer.content.chunks(buffer.area.width.into()).map(line).collect()
}

fn shows_chocopy() -> Result<(), Failed> {
    for size in [STANDARD, LARGE] {
        let screen = text(&after(SHAPES, &typed(":until 33\n"), size, true)?);
        for wanted in [
            "p = Point(x=1, y=2)",
            "numbers = [1, 2, 3]",
            "33 ▶print(total",
            "line 31 [1, 2, 3] ←numbers",
        ] {
            assert!(screen.contains(wanted), "no `{wanted}` in\n{screen}");
        }
    }
    Ok(())
}

fn shows_a_long_effect() -> Result<(), Failed> {
    let screen = text(&after(SQUARES, &typed("c"), (60, 20), true)?);
    assert!(screen.contains("next sw  [0x10040010] ← 16"), "{screen}");
    Ok(())
}

fn obeys_the_mouse() -> Result<(), Failed> {
    let click = |column, row| mouse(MouseEventKind::Down(MouseButton::Left), column, row);
    let screen = text(&after(SQUARES, &[vec![click(2, 10)], typed("c")].concat(), STANDARD, true)?);
    assert!(screen.contains(" 9●▶") && screen.contains("Breakpoint 1."), "{screen}");
    let screen = text(&after(SQUARES, &[mouse(MouseEventKind::ScrollDown, 9, 9)], STANDARD, true)?);
    assert!(screen.lines().nth(2).is_some_and(|line| line.starts_with("│ 4 ")), "{screen}");
    Ok(())
}

fn has_no_colour_on_request() -> Result<(), Failed> {
    for color in [true, false] {
        let terminal = after(SQUARES, &typed("c"), STANDARD, color)?;
        let cells = &terminal.backend().buffer().content;
        assert_eq!(cells.iter().any(|cell| cell.fg != Color::Reset), color);
        assert!(cells.iter().all(|cell| cell.bg == Color::Reset));
    }
    Ok(())
}

fn takes_any_keys_at_any_size() -> Result<(), Failed> {
    let keys = typed("sssSnNiIfFuUcCrbbwWe\n\n\t\tjjjkhl<>[]dDmxvVpP..,z23456789\x1b\x1b\x1b\x1b?");
    let kinds = [
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
        MouseEventKind::Down(MouseButton::Left),
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    for path in [SQUARES, SHAPES, STRIDE, WIDE, "tests/debug/programs/greet.s"] {
        let event = |_| match rng.u8(..20) {
            0 => Event::Resize(rng.u16(35..170), rng.u16(6..40)),
            1..=3 => mouse(kinds[rng.usize(..kinds.len())], rng.u16(..100), rng.u16(..30)),
            _ => keys[rng.usize(..keys.len())].clone(),
        };
        let screen = text(&after(path, &(0..250).map(event).collect::<Vec<_>>(), STANDARD, true)?);
        assert!(!screen.contains(|c: char| c.is_control() && c != '\n'));
    }
    Ok(())
}

fn registers_keep_their_places() -> Result<(), Failed> {
    let places = |keys: &str| -> Result<Vec<_>, Failed> {
        let screen = text(&after(SQUARES, &typed(keys), STANDARD, true)?);
        let pane: Vec<String> =
            screen.lines().map(|line| line.chars().skip(41).collect()).collect();
        let find = |name| {
            pane.iter()
                .enumerate()
                .find_map(|(y, it)| Some((y, it[..it.find(name)?].chars().count())))
        };
        Ok([" pc ", " ra ", " a0 ", " t0 ", " s1 "].map(find).into())
    };
    let first = places("")?;
    assert!(first.iter().all(Option::is_some));
    for keys in ["sss", "ssssssssss", "c", "cc"] {
        assert_eq!(places(keys)?, first, "{keys}");
    }
    Ok(())
}

/// `INSTA_UPDATE=always cargo test --test debug picture` draws it again.
fn the_picture_is_current() -> Result<(), Failed> {
    const PATH: &str = "docs/debugger.svg";
    let svg = picture::svg(after(SQUARES, &typed("c"), (100, 26), true)?.backend().buffer());
    if std::env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always") {
        std::fs::write(PATH, &svg)?;
    }
    assert!(std::fs::read_to_string(PATH)? == svg, "{PATH} is out of date");
    Ok(())
}

fn the_manual_is_current() -> Result<(), Failed> {
    let manual = std::fs::read_to_string("docs/debugger.md")?;
    let keys = rvkit_tui::key_help().map(|(keys, help)| format!("| `{keys}` | {help} |"));
    let screen = text(&after(SQUARES, &typed("c"), STANDARD, true)?);
    for wanted in keys.chain(COMMANDS.iter().map(|command| command.summary())).chain([screen]) {
        assert!(manual.contains(&wanted), "docs/debugger.md lacks\n{wanted}");
    }
    Ok(())
}
