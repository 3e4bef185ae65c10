//! `reflect`, for the static Java methods that scripts commonly call. Each is a built-in function under another name.

use itertools::Itertools;

use super::{Call, Function, Registry, Scalar, Typed};
use crate::error::{Error, Result};
use crate::types::Type;

const DIGESTS: &str = "org.apache.commons.codec.digest.DigestUtils";

/// How a method's arguments become those of its function.
#[derive(Clone, Copy)]
enum Arguments {
    Same,
    TwoNumbers,
    /// The text, without the character set that may follow it.
    TextInUtf8,
    /// With the length of a digest after them.
    Bits(i32),
}

/// The class, the method, and the function that does the same.
const METHODS: [(&str, &str, &str, Arguments); 12] = [
    ("java.lang.Math", "max", "greatest", Arguments::TwoNumbers),
    ("java.lang.Math", "min", "least", Arguments::TwoNumbers),
    ("java.lang.Math", "abs", "abs", Arguments::Same),
    ("java.net.URLDecoder", "decode", "url_decode", Arguments::TextInUtf8),
    ("java.net.URLEncoder", "encode", "url_encode", Arguments::TextInUtf8),
    ("java.util.UUID", "randomUUID", "uuid", Arguments::Same),
    (DIGESTS, "md5Hex", "md5", Arguments::Same),
    (DIGESTS, "shaHex", "sha1", Arguments::Same),
    (DIGESTS, "sha1Hex", "sha1", Arguments::Same),
    (DIGESTS, "sha256Hex", "sha2", Arguments::Bits(256)),
    (DIGESTS, "sha384Hex", "sha2", Arguments::Bits(384)),
    (DIGESTS, "sha512Hex", "sha2", Arguments::Bits(512)),
];

pub fn function() -> Function {
    Function::scalar(
        "reflect(class, method, ...)",
        "A static Java method's result as text, with no JVM, and so only for `Math.max`, `min` and `abs`, \
         `URLDecoder.decode`, `URLEncoder.encode`, `UUID.randomUUID`, and the MD5 and SHA methods of `DigestUtils`.",
        bind,
    )
    .alias("java_method")
    .example(
        "reflect('java.net.URLDecoder', 'decode', '%E7%9C%81', 'UTF-8'), reflect('java.lang.Math', 'max', 2, 3)",
        "省\t3",
    )
}

fn bind(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    let (class, method) = (call.constant_text(0)?, call.constant_text(1)?);
    let found = METHODS.iter().find(|known| known.0 == class && known.1 == method);
    let (.., function, arguments) = found.ok_or_else(|| unknown(&class, &method))?;
    let mut args = call.args[2..].to_vec();
    match arguments {
        Arguments::TwoNumbers if args.len() != 2 || !args.iter().all(|arg| arg.ty.is_numeric()) => {
            return Err(call.mismatch());
        }
        Arguments::TextInUtf8 if args.len() == 2 => {
            if !["utf-8", "utf8"].contains(&call.constant_text(3)?.to_lowercase().as_str()) {
                return Err(Error::semantic(format!("{class}.{method} works only in UTF-8 here")));
            }
            args.pop();
        }
        Arguments::Bits(bits) => args.push(Typed::literal(*bits, Type::Int)),
        _ => {}
    }
    let result = Registry::built_in().scalar(function, args, call.context).map_err(|_| call.mismatch())?;
    result.cast(&Type::String).map(Scalar::Lowered)
}

fn unknown(class: &str, method: &str) -> Error {
    let known = METHODS.iter().map(|(class, method, ..)| format!("{class}.{method}")).join(", ");
    Error::semantic(format!("hivelite has no JVM to call {class}.{method} in"))
        .with_help(format!("wrap it in a function of your own with CREATE FUNCTION. Built in are {known}"))
}
