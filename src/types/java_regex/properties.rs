//! Java's named classes of characters, as members of a class in the syntax of `regex`.

/// Each with its ASCII meaning, which is Java's default, and its meaning under the flag `U`.
const POSIX: &[(&str, &str, &str)] = &[
    ("ASCII", r"\x00-\x7F", r"\x00-\x7F"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\p{Nd}"),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("Digit", "0-9", r"\p{Nd}"),
    ("Graph", r"\x21-\x7E", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Print", r"\x20-\x7E", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Space", r"\x20\t-\r", r"\p{White_Space}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("XDigit", "0-9a-fA-F", r"\p{Nd}\p{Hex_Digit}"),
];

const JAVA: &[(&str, &str)] = &[
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaDigit", r"\p{Nd}"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaLetter", r"\p{L}"),
    ("javaLetterOrDigit", r"\p{L}\p{Nd}"),
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaWhitespace", r"\t-\r\x1C-\x1F[\p{Z}&&[^\xA0\x{2007}\x{202F}]]"),
];

/// `regex` knows scripts and categories but no blocks, so these are the blocks that patterns commonly name.
const BLOCKS: &[(&str, u32, u32)] = &[
    ("arabic", 0x600, 0x6FF),
    ("basiclatin", 0, 0x7F),
    ("cjkcompatibilityforms", 0xFE30, 0xFE4F),
    ("cjkcompatibilityideographs", 0xF900, 0xFAFF),
    ("cjksymbolsandpunctuation", 0x3000, 0x303F),
    ("cjkunifiedideographs", 0x4E00, 0x9FFF),
    ("cjkunifiedideographsextensiona", 0x3400, 0x4DBF),
    ("cjkunifiedideographsextensionb", 0x20000, 0x2A6DF),
    ("combiningdiacriticalmarks", 0x300, 0x36F),
    ("cyrillic", 0x400, 0x4FF),
    ("emoticons", 0x1F600, 0x1F64F),
    ("generalpunctuation", 0x2000, 0x206F),
    ("greek", 0x370, 0x3FF),
    ("halfwidthandfullwidthforms", 0xFF00, 0xFFEF),
    ("hangulsyllables", 0xAC00, 0xD7AF),
    ("hebrew", 0x590, 0x5FF),
    ("hiragana", 0x3040, 0x309F),
    ("katakana", 0x30A0, 0x30FF),
    ("latin1supplement", 0x80, 0xFF),
    ("miscellaneoussymbolsandpictographs", 0x1F300, 0x1F5FF),
    ("thai", 0xE00, 0xE7F),
];

/// What `\d`, `\h`, `\s`, `\v` or `\w` stands for.
pub fn shorthand(letter: char, unicode: bool) -> Option<&'static str> {
    Some(match (letter, unicode) {
        ('d', false) => "0-9",
        ('d', true) => r"\d",
        ('h', _) => r"\t\x{180E}\p{Zs}",
        ('s', false) => r"\x20\t-\r",
        ('s', true) => r"\s",
        ('v', _) => r"\n-\r\x{85}\x{2028}\x{2029}",
        ('w', false) => "a-zA-Z0-9_",
        ('w', true) => r"\w",
        _ => return None,
    })
}

/// What `\p{name}` stands for. Scripts and categories are left for the engine to check.
pub fn property(name: &str, unicode: bool) -> Option<String> {
    if let Some(block) = ["In", "block=", "blk="].iter().find_map(|prefix| name.strip_prefix(prefix)) {
        let block = block.replace(['_', ' ', '-'], "").to_lowercase();
        let (_, low, high) = BLOCKS.iter().find(|(known, ..)| *known == block)?;
        return Some(format!(r"\x{{{low:x}}}-\x{{{high:x}}}"));
    }
    let (name, unicode) = name.strip_prefix("Is").map_or((name, unicode), |name| (name, true));
    let posix =
        POSIX.iter().find(|(known, ..)| *known == name).map(|(_, ascii, wide)| if unicode { wide } else { ascii });
    let known = posix.or_else(|| JAVA.iter().find(|(known, _)| *known == name).map(|(_, members)| members));
    Some(known.map_or_else(|| format!(r"\p{{{name}}}"), |members| members.to_string()))
}
