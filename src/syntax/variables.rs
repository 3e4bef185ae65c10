//! `${name}` in a statement, which is replaced as text before anything is parsed.

use std::borrow::Cow;
use std::env;
use std::ops::Range;

use crate::error::{Error, ErrorKind, Result, Span};
use crate::settings::Settings;

/// How often a variable's value may lead to another variable. Hive's own limit.
const MAX_DEPTH: usize = 40;
/// How many bytes variables may add to a statement.
const MAX_GROWTH: usize = 16 << 20;

/// The value of `${name}`. A name with no namespace is a `hivevar`.
pub fn lookup(name: &str, settings: &Settings) -> Option<String> {
    let defined = |name: &str| settings.variables().get(name).cloned();
    match name.split_once(':') {
        Some(("hivevar", _)) => defined(name),
        Some(("hiveconf", key)) => settings.get(key).map(String::from),
        Some(("env", key)) => env::var(key).ok(),
        Some(("system", key)) => defined(name).or_else(|| system_property(key)),
        _ => defined(&format!("hivevar:{name}")),
    }
}

/// The properties of the JVM that scripts ask for.
fn system_property(key: &str) -> Option<String> {
    let path = match key {
        "user.name" => return env::var("USER").or_else(|_| env::var("LOGNAME")).ok(),
        "file.encoding" => return Some("UTF-8".into()),
        "file.separator" => return Some(std::path::MAIN_SEPARATOR.into()),
        "user.home" => env::home_dir()?,
        "user.dir" => env::current_dir().ok()?,
        "java.io.tmpdir" => env::temp_dir(),
        _ => return None,
    };
    Some(path.display().to_string())
}

/// `text` with its variables replaced, inside strings too. As in Hive, one that has no value stays as it is.
pub fn replace<'a>(text: &'a str, settings: &Settings) -> Result<Cow<'a, str>> {
    let mut current = Cow::Borrowed(text);
    if !settings.is_true("hive.variable.substitute") {
        return Ok(current);
    }
    for depth in 0.. {
        let (mut next, mut copied) = (String::new(), 0);
        for (place, name) in references(&current) {
            let Some(value) = lookup(name, settings) else { continue };
            let refusal = |what: String| {
                Error::limit(format!("the variable `{name}` {what}")).with_help("does it refer to itself?")
            };
            if depth == MAX_DEPTH {
                return Err(refusal(format!("leads through more than {MAX_DEPTH} others")));
            }
            next.extend([&current[copied..place.start], &value]);
            copied = place.end;
            if next.len() > text.len() + MAX_GROWTH {
                return Err(refusal(format!("makes the statement grow by more than {} MB", MAX_GROWTH >> 20)));
            }
        }
        if copied == 0 {
            break;
        }
        current = Cow::Owned(next + &current[copied..]);
    }
    Ok(current)
}

/// Where the parser stumbled on a variable that has no value, an error that says so. Otherwise `error` itself.
pub fn blame(error: Error, settings: &Settings) -> Error {
    let (ErrorKind::Syntax, Some(text), Some(span)) = (error.kind(), error.statement(), error.span()) else {
        return error;
    };
    let unset = |(place, name): &(Range<usize>, &str)| place.contains(&span.start) && lookup(name, settings).is_none();
    let Some((place, name)) = references(text).find(unset) else { return error };
    let help = match name.split_once(':') {
        None if settings.get(name).is_some() => format!("the setting of that name is ${{hiveconf:{name}}}"),
        Some(("env", key)) => format!("export {key} before you start hivelite"),
        Some(_) => format!("SET {name}=VALUE gives it one"),
        None => format!("SET hivevar:{name}=VALUE or --hivevar {name}=VALUE gives it one"),
    };
    let error = Error::syntax(format!("the variable `{name}` has no value")).with_help(help);
    error.at(Span::new(place.start, place.end)).in_statement(text)
}

/// Each innermost `${name}`, and its name.
fn references(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('$').filter_map(|(start, _)| {
        let rest = text[start..].strip_prefix("${")?;
        let length = rest.find(['}', '$', ' ']).filter(|at| *at > 0 && rest[*at..].starts_with('}'))?;
        Some((start..start + length + "${}".len(), &rest[..length]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(variables: &[(&str, &str)]) -> Settings {
        let mut settings = Settings::default();
        settings.set("step", "2");
        variables.iter().for_each(|(name, value)| settings.define(format!("hivevar:{name}"), *value));
        settings
    }

    #[test]
    fn each_namespace_is_its_own() {
        let text = "${a} ${hivevar:a} ${hiveconf:step} ${step} ${ a} ${} $a ${system:file.encoding} ${env:}";
        assert_eq!(replace(text, &settings(&[("a", "1")])).unwrap(), "1 1 2 ${step} ${ a} ${} $a UTF-8 ${env:}");
    }

    #[test]
    fn names_and_values_may_hold_variables() {
        let settings = settings(&[("key", "step"), ("later", "${hiveconf:${key}}")]);
        assert_eq!(replace("'${later}'", &settings).unwrap(), "'2'");
    }

    #[test]
    fn a_variable_that_refers_to_itself_is_refused() {
        for value in ["${a}".into(), "${a}".repeat(2) + &"x".repeat(1000)] {
            assert_eq!(replace("${a}", &settings(&[("a", &value)])).unwrap_err().kind(), ErrorKind::Limit);
        }
    }

    #[test]
    fn a_syntax_error_at_a_variable_names_it() {
        let error = Error::syntax("expected a value").at(Span::new(7, 8)).in_statement("select ${step}");
        let blamed = blame(error, &settings(&[]));
        assert_eq!(blamed.message(), "the variable `step` has no value");
        assert_eq!(blamed.help(), Some("the setting of that name is ${hiveconf:step}"));
    }
}
