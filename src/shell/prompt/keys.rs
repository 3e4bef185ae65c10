//! The keys that do more than the line editor's own.

use rustyline::history::FileHistory;
use rustyline::{
    At, CharSearch, Cmd, ConditionalEventHandler, Editor, Event, EventContext, EventHandler, KeyCode, KeyEvent,
    Modifiers, Movement, RepeatCount, Word,
};

use super::margin::{Margin, PAD};
use super::{Helper, is_ready};

/// Where the cursor is.
struct Cursor<'a> {
    text: &'a str,
    /// What comes before it on its line.
    before: &'a str,
    after: &'a str,
    margin: &'a Margin,
}

impl Cursor<'_> {
    /// The way to the end of the line above, if only the margin lies between.
    fn across_margin(&self) -> Option<Movement> {
        let is_margin = !self.before.is_empty() && self.before.chars().all(|c| c == PAD);
        is_margin.then_some(Movement::ViCharSearch(1, CharSearch::Backward('\n')))
    }
}

/// `None` leaves the key its usual meaning.
type Meaning = fn(&Cursor) -> Option<Cmd>;

pub fn bind(editor: &mut Editor<Helper, FileHistory>, margin: &Margin) {
    let plain = |code| KeyEvent(code, Modifiers::NONE);
    let meanings: [(&[KeyEvent], Meaning); 7] = [
        (&[plain(KeyCode::Enter), KeyEvent::ctrl('J')], enter),
        (&[KeyEvent(KeyCode::Enter, Modifiers::ALT)], |cursor| Some(Cmd::Insert(1, cursor.margin.new_line()))),
        (&[plain(KeyCode::Tab)], indent),
        (&[plain(KeyCode::Backspace), KeyEvent::ctrl('H')], |cursor| cursor.across_margin().map(Cmd::Kill)),
        (&[plain(KeyCode::Left), KeyEvent::ctrl('B')], |cursor| cursor.across_margin().map(Cmd::Move)),
        (&[plain(KeyCode::Right), KeyEvent::ctrl('F')], |cursor| {
            let is_before_margin = cursor.after.strip_prefix('\n').is_some_and(|next| next.starts_with(PAD));
            is_before_margin.then_some(Cmd::Move(Movement::ForwardWord(1, At::Start, Word::Big)))
        }),
        (&[plain(KeyCode::Home), KeyEvent::ctrl('A')], |cursor| {
            cursor.before.starts_with(PAD).then_some(Cmd::Move(Movement::ViFirstPrint))
        }),
    ];
    for (keys, meaning) in meanings {
        for key in keys {
            editor.bind_sequence(*key, EventHandler::Conditional(Box::new(Key { meaning, margin: margin.clone() })));
        }
    }
}

fn enter(cursor: &Cursor) -> Option<Cmd> {
    Some(if is_ready(cursor.text) { Cmd::AcceptLine } else { Cmd::Insert(1, cursor.margin.new_line()) })
}

/// At the start of a line a tab indents, also in text that the terminal pastes as if it were typed.
fn indent(cursor: &Cursor) -> Option<Cmd> {
    cursor.before.trim().is_empty().then(|| Cmd::Insert(1, "  ".into()))
}

struct Key {
    meaning: Meaning,
    margin: Margin,
}

impl ConditionalEventHandler for Key {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (before, after) = context.line().split_at(context.pos());
        let before = before.rsplit('\n').next().unwrap_or_default();
        (self.meaning)(&Cursor { text: context.line(), before, after, margin: &self.margin })
    }
}
