//! Functions that tell of the session, the machine and the types of values.

use std::path::Path;
use std::sync::Arc;

use super::adapters::{value, write};
use super::{Call, Function, Scalar, Typed, reflect};
use crate::error::{Error, Result};

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("current_database()", "The database that `USE` chose.", |call| {
            text(call, &call.context.database)
        })
        .alias("current_schema")
        .example("current_database()", "default"),
        Function::scalar("current_user()", "The user in the environment variable `USER`, or else `hive`.", |call| {
            text(call, &std::env::var("USER").unwrap_or_else(|_| "hive".into()))
        })
        .alias("logged_in_user")
        .example("current_user() = logged_in_user()", "true"),
        Function::scalar("in_file(s, path)", "Whether the text is a whole line of a local file.", in_file)
            .example("in_file('[package]', 'Cargo.toml')", "true"),
        reflect::function(),
        Function::scalar("typeof(x)", "The type of the value, as `DESCRIBE` names it.", |call| {
            call.arity(1..=1)?;
            Ok(Scalar::Lowered(Typed::string(call.ty(0)?.to_string())))
        })
        .example("typeof(array(1.5))", "array<decimal(2,1)>"),
        Function::scalar("uuid()", "A random identifier, new for each row.", |_| Ok(write(uuid).volatile()))
            .example("length(uuid())", "36"),
        Function::scalar("version()", "The version of hivelite, and its name.", |call| {
            text(call, concat!(env!("CARGO_PKG_VERSION"), " hivelite"))
        })
        .example("split(version(), ' ')[1]", "hivelite"),
    ]
}

fn text(call: &Call, text: &str) -> Result<Scalar> {
    call.arity(0..=0).map(|_| Scalar::Lowered(Typed::string(text)))
}

fn in_file(call: &Call) -> Result<Scalar> {
    let path = call.constant_text(1)?;
    let bytes = std::fs::read(&path).map_err(|error| Error::io(Path::new(&path), error))?;
    let lines: Arc<hashbrown::HashSet<_>> =
        Arc::new(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect());
    Ok(value(move |text: &str, _: &str| lines.contains(text)))
}

/// Version 4 of RFC 9562.
fn uuid(out: &mut String) {
    let bits = rand::random::<u128>() & !(0xF << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62);
    let digits = format!("{bits:032x}");
    out.extend([&digits[..8], "-", &digits[8..12], "-", &digits[12..16], "-", &digits[16..20], "-", &digits[20..]]);
}
