//! Adds a case to a file of the user's, and leaves every byte that was there.

use std::io::{ErrorKind, Write};
use std::path::Path;

use super::staged::Staged;
use crate::model::InputError;
use crate::model::input::{self, Limit};
use crate::setup::cases::{self, Case};

/// Returns all the file's cases. Nothing is written unless the file would still be read whole.
pub fn append(path: &Path, case: &str) -> Result<Vec<Case>, InputError> {
    let failed = |error: std::io::Error| {
        let cause = input::io_cause(&error);
        InputError::new(format!("cannot write {}: {cause}", path.display()))
    };
    let mut bytes = Vec::new();
    if path.exists() {
        // Only a file is within the limit and can be replaced. A pipe would be waited for.
        if !path.is_file() {
            return Err(InputError::new(format!("{} is not a file", path.display())));
        }
        input::read_text(path, Limit::SETTINGS)?;
        bytes = std::fs::read(path).map_err(failed)?;
    }
    bytes.extend(in_the_manner_of(&bytes, case));
    if bytes.len() > Limit::SETTINGS.bytes() {
        return Err(InputError::new("the file would pass its limit of 4 MB"));
    }
    let all = cases::parse(&input::decode(bytes.clone())?)
        .map_err(|error| error.within(path.display()))?;
    let write = || {
        let staged = Staged::beside(path)?.ok_or(ErrorKind::PermissionDenied)?;
        staged.file().write_all(&bytes)?;
        staged.replace()
    };
    write().map_err(failed)?;
    Ok(all)
}

/// After a blank line, and with the file's own line endings and encoding.
fn in_the_manner_of(file: &[u8], case: &str) -> Vec<u8> {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(file);
    let gap = match text.chars().next_back() {
        None => "",
        Some('\n' | '\r') => "\n",
        Some(_) => "\n\n",
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let added = format!("{gap}{case}").replace('\n', line_end);
    let units = added.encode_utf16();
    match encoding.name() {
        "UTF-16LE" => units.flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => units.flat_map(u16::to_be_bytes).collect(),
        _ => added.into_bytes(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASE: &str = "[[case]]\nname = \"Zürich\"\ntool = \"b\"\n";

    #[test]
    fn a_file_keeps_its_bytes_however_it_was_saved() {
        let text = "# Ours\r\n[[case]]\r\nname = 'one' # first\r\ntool = 'a'";
        let marked = format!("\u{feff}{text}");
        let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), marked.clone().into_bytes(), wide] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("cases.toml");
            std::fs::write(&path, &bytes).unwrap();
            append(&path, CASE).unwrap();

            let written = std::fs::read(&path).unwrap();
            assert!(written.starts_with(&bytes));
            assert!(encoding_rs::UTF_8.decode(&written).0.ends_with("\"b\"\r\n"));
            assert_eq!(cases::read(&path).unwrap()[1].name, "Zürich");
        }
    }

    #[test]
    fn nothing_is_added_to_a_file_that_would_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cases.toml");
        for (text, problem) in [
            (CASE, "a name of its own"),
            ("[package]\n", "unknown field"),
        ] {
            std::fs::write(&path, text).unwrap();
            assert!(append(&path, CASE).unwrap_err().message.contains(problem));
            assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
        }
    }
}
