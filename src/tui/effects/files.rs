//! Files that the user asks for. None is ever overwritten.

use std::io::Write;
use std::path::Path;

use crate::model::{InputError, Report, input};
use crate::render::{self, Format};
use crate::store::staged::Staged;
use crate::tui::state::Input;

pub fn export(report: &Report, path: &Path) -> Result<Input, InputError> {
    let format = Format::of_file(path).ok_or_else(|| {
        InputError::new("end the name in .json, .sarif, .xml, .md, .html or .txt")
    })?;
    let text = anstream::adapter::strip_str(&render::report(report, format)).to_string();
    create(path, text.as_bytes())
}

pub fn create(path: &Path, bytes: &[u8]) -> Result<Input, InputError> {
    let write = || {
        let staged = Staged::beside(path)?.ok_or(std::io::ErrorKind::PermissionDenied)?;
        staged.file().write_all(bytes)?;
        staged.create_new()
    };
    write().map_err(|error| {
        InputError::new(format!(
            "cannot write {}: {}",
            path.display(),
            input::io_cause(&error)
        ))
    })?;
    Ok(Input::Notice(format!("wrote {}", path.display())))
}
