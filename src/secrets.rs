//! Credentials that a script holds, which are never shown or kept.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What comes before a credential, and the credential: in `s3a://KEY:SECRET@bucket`, or as the value of one of Hadoop's
/// keys or AWS's variables.
static CREDENTIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r"fs\.[\w.-]*(?:secret|password|token|access\.?key)[\w.]*|aws_\w*(?:secret|token|key_id)\w*";
    Regex::new(&format!(r#"(?i)(s3[an]?://)([^/\s'"]+:[^\s'"]*)@|\b((?:{name})['"]?\s*=\s*['"]?)([^\s;'"]+)"#)).ok()
});

/// `text` with an asterisk for each byte of a credential, so that places in it stay as they were.
pub fn hide(text: &str) -> Cow<'_, str> {
    let starred = |found: &Captures| {
        let (whole, [before, secret]) = found.extract();
        format!("{before}{}{}", "*".repeat(secret.len()), &whole[before.len() + secret.len()..])
    };
    CREDENTIAL.as_ref().map_or(text.into(), |pattern| pattern.replace_all(text, starred))
}

pub fn are_in(text: &str) -> bool {
    CREDENTIAL.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_hidden() {
        assert_eq!(hide("location 's3a://AK:s/3+@b/t'"), "location 's3a://*******@b/t'");
        assert_eq!(hide("set fs.s3a.secret.key = abc;"), "set fs.s3a.secret.key = ***;");
        assert_eq!(hide("env:AWS_SESSION_TOKEN=ab"), "env:AWS_SESSION_TOKEN=**");
        for plain in ["where token = 'abc'", "s3://b/t=12:00/a@b", "set fs.s3a.endpoint=x", "set fs.s3a.secret.key;"] {
            assert!(!are_in(plain), "{plain}");
        }
    }
}
