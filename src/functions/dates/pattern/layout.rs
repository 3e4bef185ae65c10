//! A pattern in which every field is two digits at a fixed place, as most are: writing it is filling in a form.

use super::Item;

#[derive(Clone)]
pub struct Layout {
    form: String,
    /// Each pair of digits in the form, and which of the time's pairs goes there.
    places: Vec<(usize, usize)>,
}

impl Layout {
    pub(super) fn new(items: &[Item]) -> Option<Self> {
        let mut layout = Self { form: String::new(), places: Vec::new() };
        for item in items {
            let pairs = match *item {
                Item::Literal(c) => {
                    layout.form.push(c);
                    continue;
                }
                Item::Field(b'y', 4) => 0..=1,
                Item::Field(letter, 2) => {
                    b"yMdHms".iter().position(|known| *known == letter).map(|at| at + 1..=at + 1)?
                }
                Item::Field(..) => return None,
            };
            for pair in pairs {
                layout.places.push((layout.form.len(), pair));
                layout.form.push_str("00");
            }
        }
        Some(layout)
    }

    /// `pairs` are the century, the year in it, the month, the day, the hour, the minute and the second.
    #[inline]
    pub fn write(&self, pairs: [u8; 7], out: &mut String) {
        let start = out.len();
        out.push_str(&self.form);
        // SAFETY: only the form's ASCII zeros are overwritten, and with ASCII.
        let form = unsafe { &mut out.as_bytes_mut()[start..] };
        for &(place, pair) in &self.places {
            form[place..place + 2].copy_from_slice(&[b'0' + pairs[pair] / 10, b'0' + pairs[pair] % 10]);
        }
    }
}
