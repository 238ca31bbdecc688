//! Secrets among the arguments that a person types.

use serde_json::Value;

use super::Masker;
use super::leaked::keys_in;
use super::shape::ends_in;
use crate::model::json::{Loose, segments, walk};
use crate::model::text::words;

/// A shorter "token" is a currency's symbol.
const SHORTEST_TOKEN: usize = 8;

/// Stricter than for a variable: a `key`, a `session` or a `pageToken` is what a tool works on.
pub fn is_secret(name: &str, value: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "password",
        "passwd",
        "passphrase",
        "secret",
        "apikey",
        "credential",
        "credentials",
        "authorization",
        "cookie",
        "mnemonic",
    ];
    let words = words(name);
    let has = |known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
    let is_a_key = ends_in(name, &["key"]) && has(&["api", "access", "private", "secret"]);
    let is_a_token = ends_in(name, &["token"])
        && value.len() >= SHORTEST_TOKEN
        && !has(&["page", "next", "continuation", "cursor", "sync"]);
    !value.is_empty() && (ends_in(name, ENDINGS) || is_a_key || is_a_token)
}

/// Where the secrets are in an argument's value.
pub fn secrets_in(name: &str, value: &str) -> Vec<std::ops::Range<usize>> {
    match is_secret(name, value) {
        true => std::iter::once(0..value.len()).collect(),
        false => keys_in(value),
    }
}

/// So that a secret that the person typed is hidden wherever it comes back.
pub fn learn_secrets(masker: &Masker, typed: &Value) {
    walk(typed, &mut |pointer, value| {
        let (key, text) = (segments(pointer).last().unwrap_or_default(), value.text());
        masker.learn_in(text, &secrets_in(&key, text));
        true
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_tool_works_on_is_no_secret() {
        for name in ["password", "apiKey", "access_token", "clientSecret"] {
            assert!(is_secret(name, "correct horse"), "{name}");
        }
        for name in ["key", "sessionId", "pageToken", "secret_name", "max_tokens"] {
            assert!(!is_secret(name, "correct horse"), "{name}");
        }
        assert!(!is_secret("token", "USDC"));
    }
}
