//! Functions on bytes: character sets, Base64, digests and ciphers.

mod charset;
mod cipher;
mod murmur;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{GeneralPurpose, general_purpose};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use self::charset::Charset;
use super::Function;
use super::adapters::{Compiled, value, write};

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "aes_decrypt(bytes, key)",
            "What `aes_encrypt` encrypted, or NULL if the key does not fit.",
            |call| Ok(write(cipher::decrypt).taking_text_as_bytes(call)),
        )
        .example("aes_decrypt(unbase64('y6Ss+zCYObpCbgfWfyNWTw=='), '1234567890123456')", "ABC"),
        Function::scalar(
            "aes_encrypt(s, key)",
            "AES in ECB mode with PKCS#5 padding. NULL unless the key has 16, 24 or 32 bytes.",
            |call| Ok(write(cipher::encrypt).taking_text_as_bytes(call)),
        )
        .example("base64(aes_encrypt('ABC', '1234567890123456'))", "y6Ss+zCYObpCbgfWfyNWTw=="),
        Function::scalar("base64(bytes)", "The bytes in Base64, on one line.", |call| {
            Ok(write(|out: &mut String, bytes: &[u8]| STANDARD.encode_string(bytes, out)).taking_text_as_bytes(call))
        })
        .example("base64(binary('hive'))", "aGl2ZQ=="),
        Function::scalar("crc32(s)", "The CRC-32 checksum of the text or bytes.", |call| {
            Ok(value(|bytes: &[u8]| i64::from(crc32fast::hash(bytes))).taking_text_as_bytes(call))
        })
        .example("crc32('ABC')", "2743272264"),
        Function::scalar(
            "decode(bytes, charset)",
            "The text that the bytes stand for. Fails if they stand for none.",
            |call| {
                let mut charset = Compiled::new(call, 1, Charset::named)?;
                Ok(write(move |out: &mut String, bytes: &[u8], name: &str| charset.get(name)?.decode(bytes, out)))
            },
        )
        .example("decode(unhex('BDAD'), 'GBK')", "江"),
        Function::scalar(
            "encode(s, charset)",
            "The text's bytes in a character set. Fails if it lacks a character.",
            |call| {
                let mut charset = Compiled::new(call, 1, Charset::named)?;
                Ok(write(move |out: &mut Vec<u8>, text: &str, name: &str| charset.get(name)?.encode(text, out)))
            },
        )
        .example("hex(encode('江', 'UTF-16BE'))", "6C5F"),
        Function::scalar("md5(s)", "The MD5 digest of the text or bytes, in hexadecimal.", |call| {
            Ok(write(write_md5).taking_text_as_bytes(call))
        })
        .example("md5('ABC')", "902fbdd2b1df0c4f70b4a5d23525e932"),
        Function::scalar("murmur_hash(a, ...)", "The hash by which Hive 3 and 4 put rows into buckets.", murmur::bind)
            .example("murmur_hash('abc') = murmur_hash(binary('abc'))", "true"),
        Function::scalar("sha1(s)", "The SHA-1 digest of the text or bytes, in hexadecimal.", |call| {
            Ok(write(|out: &mut String, bytes: &[u8]| write_hex(&Sha1::digest(bytes), out)).taking_text_as_bytes(call))
        })
        .alias("sha")
        .example("sha1('ABC')", "3c01bdbb26f358bab27f267924aa2c9a03fcfdb8"),
        Function::scalar(
            "sha2(s, bits)",
            "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal.",
            |call| Ok(write(write_sha2).taking_text_as_bytes(call)),
        )
        .example("sha2('ABC', 224)", "107c5072b799c4771f328304cfe1ebb375eb6ea7f35a3aa753836fad"),
        Function::scalar(
            "unbase64(s)",
            "The bytes of a text in Base64. Characters that are not of it are skipped.",
            |_| Ok(write(unbase64)),
        )
        .example("unbase64('aGl2ZQ==')", "hive"),
    ]
}

fn write_hex(bytes: &[u8], out: &mut String) {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}

pub fn write_md5(out: &mut String, bytes: &[u8]) {
    write_hex(&Md5::digest(bytes), out);
}

fn write_sha2(out: &mut String, bytes: &[u8], bits: i32) -> Option<()> {
    match bits {
        224 => write_hex(&Sha224::digest(bytes), out),
        0 | 256 => write_hex(&Sha256::digest(bytes), out),
        384 => write_hex(&Sha384::digest(bytes), out),
        512 => write_hex(&Sha512::digest(bytes), out),
        _ => return None,
    }
    Some(())
}

/// Takes the alphabet for URLs too, and stops at the first `=`.
fn unbase64(out: &mut Vec<u8>, text: &str) -> Option<()> {
    const LOOSE: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, general_purpose::NO_PAD.with_decode_allow_trailing_bits(true));
    let digit = |byte: u8| match byte {
        b'+' | b'-' => Some(b'+'),
        b'/' | b'_' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    };
    let mut digits: Vec<_> = text.bytes().take_while(|byte| *byte != b'=').filter_map(digit).collect();
    // One digit alone is less than a byte.
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LOOSE.decode_vec(digits, out).ok()
}
