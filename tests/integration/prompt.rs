//! The prompt, driven through a pseudo-terminal.

use std::os::unix::fs::PermissionsExt;

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::support::{PROGRAM, Sandbox};

/// The editor turns bracketed paste on when it starts to read, and off when it stops.
const READING: &str = "\x1b[?2004h";
const ACCEPTED: &str = "\x1b[?2004l";
const UP: &str = "\x1b[A";
const BACKSPACE: &str = "\x7f";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_E: &str = "\x05";
const CTRL_R: &str = "\x12";
/// Only keeps a broken test from hanging.
const PATIENCE_MS: u64 = 120_000;

struct Terminal(PtySession);

impl Terminal {
    /// 60 columns by 24 lines.
    fn open(sandbox: &Sandbox, no_color: &str) -> Self {
        let mut command = sandbox.command("sh");
        command
            .args(["-c", "stty cols 60 rows 24 && exec \"$0\"", PROGRAM])
            .env("TERM", "xterm")
            .env("NO_COLOR", no_color);
        let mut terminal = Self(spawn_command(command, Some(PATIENCE_MS)).unwrap());
        terminal.until(READING);
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// What appears before `text`.
    fn until(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap().replace('\r', "")
    }

    /// Types `keys` and Enter, and gives what is printed before the next prompt.
    fn run(&mut self, keys: &str) -> String {
        self.press(keys).press("\r").until(ACCEPTED);
        self.until(READING)
    }

    #[track_caller]
    fn prints(&mut self, keys: &str, expected: &str) {
        let printed = self.run(keys);
        assert!(printed.contains(expected), "{keys:?} printed {printed}");
    }

    fn leave(mut self) {
        self.press(CTRL_D).0.exp_eof().unwrap();
        std::assert_matches!(self.0.process().wait().unwrap(), WaitStatus::Exited(_, 0));
    }
}

#[test]
fn earlier_lines_of_a_statement_can_be_edited() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "1");
    terminal.press("select 40 +\r").until("    > ");
    terminal.prints(&format!("2 as n;{UP}{CTRL_E}{BACKSPACE}*"), "| 80 |");
    terminal.prints(&format!("select 1\r{BACKSPACE}2;"), "|  12 |");
    terminal.prints("select 1\r+ 2;\x01\x1b[D0\x1b[C* 3 ", "|  32 |");
    terminal.prints("select 'a\rb' s;", r"| a\nb |");
    terminal.leave();
}

#[test]
fn the_prompt_outlives_errors() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "1");
    terminal.prints("select 1；", "U+FF1B");
    let pasted = terminal.run("\x1b[200~slect 1; select 2 skipped;\nselect 3 n;\x1b[201~");
    assert!(pasted.contains("| 3 |") && !pasted.contains("| skipped |"), "{pasted}");
    terminal.prints("help", "SOURCE FILE");
    terminal.press("select 'never").press(CTRL_C).until(READING);
    terminal.run("create database shop; use shop; set hive.cli.print.current.db=true;");
    terminal.until("hive (shop)> ");
    terminal.leave();
}

#[test]
fn tab_completes_and_pasted_tabs_do_not() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(sandbox.write("visits.txt", "41\n"), "1");
    terminal.prints("\x1b[200~create table visits (\n\tuser_id\tint);\nselect\t7 n;\x1b[201~", "| 7 |");
    terminal.run("load data local inp\t 'vis\t into table vis\t;");
    terminal.prints("sel\t * fr\t vi\t v where v.us\t > 0;", "|      41 |");
    terminal.leave();
}

#[test]
fn statements_that_are_typed_ahead_all_run() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "1");
    terminal.press("select 1 + 1 n;\rselect\r\t2 + 2 n;\r").until("| 2 |");
    terminal.until("| 4 |");
}

#[test]
fn history_keeps_whole_statements_in_private() {
    let sandbox = Sandbox::new();
    let mut first = Terminal::open(&sandbox, "1");
    first.run("select 6\r* 7 as answer;");
    first.run("select 5 + 5 as n;");
    first.run("set fs.s3a.secret.key=hush;");
    first.leave();
    assert!(!sandbox.read(".hivelite_history").contains("hush"));
    assert_eq!(sandbox.path(".hivelite_history").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let mut second = Terminal::open(&sandbox, "1");
    second.prints(UP, "| 10 |");
    second.prints(&format!("{CTRL_R}answ"), "|     42 |");
    second.leave();
}

#[test]
fn ctrl_c_cancels_a_statement_and_keeps_the_tables() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "1");
    terminal.run("create table t as select posexplode(split(space(9999), ' ')) as (n, blank);");
    terminal.press("select max(a.n + b.n + c.n) from t a, t b, t c; drop table t;\r").until("Ctrl-C cancels");
    terminal.press(CTRL_C).until("FAILED: the statement was cancelled");
    terminal.until(READING);
    terminal.prints("select count(*) n from t;", "| 10000 |");
    terminal.leave();
}

#[test]
fn results_fit_the_terminal_and_cannot_drive_it() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "1");
    let query = "select n, repeat('x', 100) s from (select posexplode(split(space(99), ' ')) as (n, blank)) t;";
    let printed = terminal.run(query);
    assert!(printed.contains("Showing 15 of 100 rows") && printed.contains("Long text is cut"), "{printed}");
    assert!(printed.lines().filter(|line| line.starts_with('|')).all(|line| line.len() == 60), "{printed}");
    terminal.run("set hivelite.max.rows=0; set hivelite.max.width=0;");
    terminal.prints(query, &format!("| 99 | {} |", "x".repeat(100)));
    terminal.run("!outputformat csv2");
    terminal.prints(r"select '\033[2J';", r"\u001b[2J");
    terminal.leave();
}

#[test]
fn a_plan_wraps_and_is_never_cut() {
    let sandbox = Sandbox::new();
    let columns: Vec<_> = (0..30).map(|at| format!("rand() r{at}")).collect();
    let printed = Terminal::open(&sandbox, "1").run(&format!("explain select {};", columns.join(", ")));
    assert!(printed.contains("r29") && !printed.contains("..."), "{printed}");
    assert!(printed.lines().filter(|line| line.starts_with('|')).all(|line| line.len() <= 60), "{printed}");
}

#[test]
fn colours_respect_no_color() {
    let sandbox = Sandbox::new();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let echoed = Terminal::open(&sandbox, no_color).press("select 1;\r").until(ACCEPTED);
        assert_eq!(echoed.contains("\x1b[34m"), is_coloured, "{echoed:?}");
    }
}
