//! Takes URLs apart as `java.net.URL` does: by their punctuation, decoding and normalising nothing.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::adapters::{Batch, Column, range_of, value, write};
use super::{Dialect, Function};
use crate::error::{Error, Result};

/// Java refuses a URL whose protocol it has no handler for.
const PROTOCOLS: [&str; 7] = ["http", "https", "ftp", "file", "jar", "mailto", "netdoc"];
const ESCAPED_IN_FORMS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_').remove(b' ');

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "parse_url(url, part[, key])",
            "The 'PROTOCOL', 'AUTHORITY', 'USERINFO', 'HOST', 'FILE', 'PATH', 'QUERY' or 'REF', \
             or one parameter of the 'QUERY'.",
            |call| {
                Ok(match call.arity(2..=3)? {
                    2 => write(|out: &mut String, url: &str, part: &str| {
                        Url::new(url)?.part(part).map(|found| out.push_str(found))
                    }),
                    _ => value(|url: &str, part: &str, key: &str| {
                        Url::new(url).filter(|_| part == "QUERY")?.parameter(key).map(|found| range_of(url, found))
                    }),
                })
            },
        )
        .example("parse_url('https://example.org/a?k=1', 'QUERY', 'k')", "1"),
        Function::scalar("url_decode(s)", "The text that a URL's parameter stands for.", |_| Ok(write(decode)))
            .only_in(Dialect::Spark)
            .example("url_decode('a+%E7%9C%81')", "a 省"),
        Function::scalar("url_encode(s)", "The text as a URL's parameter.", |_| {
            Ok(write(|out: &mut String, s: &str| {
                let pieces = utf8_percent_encode(s, ESCAPED_IN_FORMS);
                out.extend(pieces.flat_map(str::chars).map(|c| if c == ' ' { '+' } else { c }));
            }))
        })
        .only_in(Dialect::Spark)
        .example("url_encode('a 省')", "a+%E7%9C%81"),
    ]
}

fn decode(out: &mut String, s: &str) -> Result<()> {
    let is_escape = |after: &str| after.get(..2).is_some_and(|code| code.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if !s.split('%').skip(1).all(is_escape) {
        return Err(Error::execution(format!("a % in `{s}` is not followed by two hexadecimal digits")));
    }
    out.push_str(&percent_decode_str(&s.replace('+', " ")).decode_utf8_lossy());
    Ok(())
}

/// The columns of `parse_url_tuple`.
pub fn parts(batch: &Batch) -> Result<Vec<ArrayRef>> {
    let (texts, names) = (batch.column::<Option<&str>>(0)?, batch.columns::<Option<&str>>(1)?);
    let urls: Vec<_> = (0..batch.rows()).map(|row| texts.get(row).and_then(Url::new)).collect();
    let column = |names: &Column<Option<&str>>| {
        let part = |(row, url): (usize, _)| {
            let (url, name): (&Url, _) = (Option::as_ref(url)?, names.get(row)?);
            name.strip_prefix("QUERY:").map_or_else(|| url.part(name), |key| url.parameter(key))
        };
        Arc::new(urls.iter().enumerate().map(part).collect::<StringViewArray>()) as ArrayRef
    };
    Ok(names.iter().map(column).collect())
}

struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: &'a str,
    /// The path and the query.
    file: &'a str,
    reference: Option<&'a str>,
}

impl<'a> Url<'a> {
    fn new(text: &'a str) -> Option<Self> {
        let (protocol, rest) = text.trim_matches(|c| c <= ' ').split_once(':')?;
        let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(protocol))?;
        let (rest, reference) = rest.split_once('#').map_or((rest, None), |(rest, reference)| (rest, Some(reference)));
        let Some(rest) = rest.strip_prefix("//") else {
            return Some(Self { protocol, authority: None, user: None, host: "", file: rest, reference });
        };
        let (authority, file) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (user, address) = match authority.split_once('@') {
            Some((_, address)) if address.contains('@') => (None, ""),
            Some((user, address)) => (Some(user), address),
            None => (None, authority),
        };
        let host_end =
            if address.starts_with('[') { address.find(']')? + 1 } else { address.find(':').unwrap_or(address.len()) };
        let (host, port) = address.split_at(host_end);
        let is_port = matches!(port, "" | ":") || port.strip_prefix(':')?.parse::<i32>().is_ok_and(|port| port >= -1);
        is_port.then_some(Self { protocol, authority: Some(authority), user, host, file, reference })
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "AUTHORITY" => self.authority,
            "FILE" => Some(self.file),
            "HOST" => Some(self.host),
            "PATH" => self.file.split('?').next(),
            "PROTOCOL" => Some(self.protocol),
            "QUERY" => self.file.split_once('?').map(|(_, query)| query),
            "REF" => self.reference,
            "USERINFO" => self.user,
            _ => None,
        }
    }

    fn parameter(&self, key: &str) -> Option<&'a str> {
        self.part("QUERY")?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}
