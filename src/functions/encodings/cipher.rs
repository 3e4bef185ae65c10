//! AES as Java's `Cipher.getInstance("AES")` sets it up.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256};
use ecb::{Decryptor, Encryptor};

pub fn encrypt(out: &mut Vec<u8>, plain: &[u8], key: &[u8]) -> Option<()> {
    *out = match key.len() {
        16 => Encryptor::<Aes128>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(plain),
        24 => Encryptor::<Aes192>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(plain),
        _ => Encryptor::<Aes256>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(plain),
    };
    Some(())
}

pub fn decrypt(out: &mut Vec<u8>, secret: &[u8], key: &[u8]) -> Option<()> {
    *out = match key.len() {
        16 => Decryptor::<Aes128>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(secret).ok()?,
        24 => Decryptor::<Aes192>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(secret).ok()?,
        _ => Decryptor::<Aes256>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(secret).ok()?,
    };
    Some(())
}
