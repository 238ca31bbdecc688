//! The `test` command.

use indicatif::ProgressBar;

use super::args::AuditArgs;
use super::config::Config;
use super::exit::Exit;
use super::request_args::TestArgs;
use super::{audit, launch, output};
use crate::engine::Audit;
use crate::model::InputError;
use crate::render::{self, Format};
use crate::setup::cases::USUAL_FILE;
use crate::signals::Signals;

pub async fn run(given: TestArgs) -> Result<Exit, InputError> {
    let mut args: AuditArgs = given.connection.into();
    (args.target.cases, args.output.format, args.output.out) =
        (given.cases, given.format, given.out);
    let config = Config::load(&args.config)?;
    let settings = config.settings_under(&args)?;
    let target = launch::target(&args, &config)?.ok_or_else(launch::missing)?;
    if target.cases.is_none() && std::path::Path::new(USUAL_FILE).is_file() {
        // They may call any tool, so they are run only when they are named.
        return Err(InputError::new(format!(
            "no cases were named; add --cases {USUAL_FILE} before the target"
        )));
    }
    if target.cases.is_none() {
        return Err(InputError::new(
            "there are no cases; give --cases FILE, or name a file under cases in the config's \
             target",
        ));
    }
    let target = crate::auth::with_login(target, &settings).await;
    let signals = Signals::listen();
    let (report, signal) = audit::follow(
        Audit::of_cases(target, settings)?,
        signals,
        ProgressBar::hidden(),
    )
    .await?;

    let text = match args.output.format() {
        Format::Terminal => render::cases::terminal(&report),
        format => render::report(&report, format),
    };
    let out = args.output.out.as_deref();
    if let Err(error) = output::write_report(&text, out, signal.is_some()) {
        return output::write(&text, None).and(Err(error));
    }
    if out.is_some() {
        output::note(&render::verdicts::line(&report));
    }
    // A config that lowers the rule's severity is about audits. Here a failed case is the whole
    // point.
    let fails = report
        .messages
        .iter()
        .any(|finding| finding.rule == crate::rules::CASES);
    let exit = match () {
        () if fails => Exit::Failed,
        () if report.entries.assessment.complete => Exit::Passed,
        () => Exit::Incomplete,
    };
    Ok(signal.map_or(exit, Exit::Signalled))
}
