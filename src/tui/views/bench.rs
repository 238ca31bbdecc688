//! An item that is being tried: its form above its result, beside a narrow list.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::{form, frames, marks};
use crate::engine::live::{Ending, Outcome};
use crate::evidence::List;
use crate::model::Report;
use crate::model::text::{clip, duration, plural, size};
use crate::session::Request;
use crate::tui::result::{MOST_MATCHES, Viewer};
use crate::tui::state::{App, Item, Place, Row, SessionState, Try};
use crate::tui::text::{
    self, ACCENT, BAD, GOOD, PLAIN, QUIET, column, paragraphs, plain, quiet, styled,
};

/// Below this width the list gives way.
const BESIDE: u16 = 76;

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    let Some(item) = app.workbench.bench.as_ref().map(|bench| bench.item.clone()) else {
        return;
    };
    let is_in_the_form = app.place == Place::Form;
    let is_zoomed = app.workbench.is_zoomed && !is_in_the_form;
    let list_width = if is_zoomed || area.width < BESIDE {
        0
    } else {
        (area.width * 3 / 10).min(44)
    };
    let [list, rest] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(area);
    draw_list(frame, list, app, report);

    let width = rest.width.saturating_sub(4);
    let mut intro = description(&item, width.into());
    intro.truncate(if is_in_the_form {
        usize::from(rest.height / 8)
    } else {
        0
    });
    let has_a_try = app.workbench.shown().is_some();
    let wanted = app
        .workbench
        .bench
        .as_ref()
        .map_or(0, |bench| form::height(&bench.form, width, is_in_the_form));
    let most = match is_in_the_form {
        _ if is_zoomed || item.list == List::Resources => 0,
        true if has_a_try => rest.height * 2 / 3,
        true => rest.height.saturating_sub(3),
        false => rest.height * 2 / 5,
    };
    let form_height = u16::try_from(wanted + intro.len() + 2)
        .unwrap_or(u16::MAX)
        .min(most);
    let [above, below] =
        Layout::vertical([Constraint::Length(form_height), Constraint::Fill(1)]).areas(rest);

    let inner = frames::boxed(
        frame,
        above,
        &item.name,
        traits(report, &item),
        is_in_the_form,
    )
    .inner(Margin::new(1, 0));
    let [said, rows] =
        Layout::vertical([Constraint::Length(intro.len() as u16), Constraint::Fill(1)])
            .areas(inner);
    frames::scrolled(frame, said, intro, &mut 0);
    if let Some(bench) = &mut app.workbench.bench {
        app.workbench.form_area = form::draw(frame, rows, &mut bench.form, is_in_the_form);
    }
    draw_result(frame, below, app, form_height == 0);
}

fn description(item: &Item, width: usize) -> Vec<Line<'static>> {
    let text = clip(
        item.definition["description"].as_str().unwrap_or_default(),
        1_000,
    );
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    let lines = paragraphs(&words).flat_map(|line| text::wrap(line, width));
    lines.map(|line| line.style(QUIET)).collect()
}

/// For the form's corner: what a tool does to the world, and what it costs.
fn traits(report: &Report, item: &Item) -> Line<'static> {
    let (word, style) = marks::kind(item.list, &item.definition);
    let price = marks::price(report, &item.name).filter(|_| item.list == List::Tools);
    let price = price.map(|price| styled(&format!("{price} "), ACCENT));
    [styled(&format!(" {word} "), style)]
        .into_iter()
        .chain(price)
        .collect()
}

fn draw_list(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    app.tools.rows(report);
    let (rows, pane) = (
        app.tools.rows.as_deref().unwrap_or_default(),
        &mut app.tools.pane,
    );
    let inner = frames::boxed(
        frame,
        area,
        "Tools",
        quiet(&format!(" {} ", rows.len())).into(),
        false,
    );
    let (width, workbench, ticks) = (usize::from(inner.width), &app.workbench, app.ticks);
    let located = marks::Located::in_report(report);
    pane.list_area = Rect::ZERO;
    frames::rows(frame, inner, pane, rows.len(), "", |index| {
        let row = rows[index];
        let name = row.value(report)["name"]
            .as_str()
            .unwrap_or(row.name(report));
        let Row::Item { list, .. } = row else {
            return quiet(&format!("  {name}")).into();
        };
        let last = workbench.last_of(list, row.name(report));
        let note = marks::of_try(last).filter(|note| name.len() + note.width() + 3 <= width);
        let room = width.saturating_sub(2 + note.as_ref().map_or(0, Span::width));
        let mark = marks::state(report, &located, row, last, ticks);
        [mark, column(name, room, PLAIN)]
            .into_iter()
            .chain(note)
            .collect()
    });
}

fn draw_result(frame: &mut Frame<'_>, area: Rect, app: &mut App, is_alone: bool) {
    let (has_the_keys, has_colour) = (app.place == Place::Result, app.has_colour);
    let waiting = waiting_for(app);
    let (now, ticks, workbench) = (app.now, app.ticks, &mut app.workbench);
    let search = workbench.pane.filter.value().to_owned();
    let followed = match workbench.shown().map(|it| it.request.clone()) {
        Some(Request::Read { uri }) => workbench
            .subscriptions
            .get(&uri)
            .map(|(_, changes)| *changes),
        _ => None,
    };
    let Some(shown) = workbench.shown() else {
        let inner = frames::boxed(frame, area, "Result", Line::default(), has_the_keys);
        workbench.pane.detail_area = inner;
        return frames::note(frame, inner, "Nothing was sent yet.");
    };
    let name = match &shown.request {
        Request::Read { uri } => format!(" of {uri}"),
        _ if is_alone => format!(" of {}", shown.item.name),
        _ => String::new(),
    };
    let inner = match &mut shown.done {
        Some((outcome, viewer)) => {
            let (title, mut corner) = (ending(outcome), figures(outcome, area.width));
            if let Some(changes) = followed {
                corner = styled(
                    &format!(" followed, {} ", plural(changes, "update")),
                    ACCENT,
                )
                .into();
            }
            let inner = frames::boxed(frame, area, &format!("{title}{name}"), corner, has_the_keys);
            draw_viewer(frame, area, viewer, &search, (has_the_keys, has_colour));
            inner
        }
        None => {
            let elapsed = shown
                .sent
                .map_or(0, |sent| now.duration_since(sent).as_millis().max(0) as u64);
            let corner = format!(
                " {} {:.1} s ",
                text::spinner(ticks),
                elapsed as f64 / 1000.0
            );
            let inner = frames::boxed(
                frame,
                area,
                "Running",
                styled(&corner, ACCENT).into(),
                has_the_keys,
            );
            draw_running(frame, inner.inner(Margin::new(1, 0)), shown, waiting);
            inner
        }
    };
    workbench.pane.detail_area = inner;
}

/// What keeps the shown try from running, if anything does.
fn waiting_for(app: &mut App) -> Option<&'static str> {
    let is_sent = app.workbench.shown()?.sent.is_some();
    Some(match () {
        () if is_sent && app.workbench.state == SessionState::Opening => "Opening the session…",
        () if is_sent
            && app
                .dialog
                .as_ref()
                .is_some_and(|it| it.question().is_some()) =>
        {
            "Waiting for your answer…"
        }
        () if is_sent => return None,
        () if app.is_running() => "Waiting for the audit to end…",
        () if app.cases.running.is_some() => "Waiting for the cases to end…",
        () => "Waiting for the try before it…",
    })
}

fn ending(outcome: &Outcome) -> &'static str {
    match outcome.ending {
        Ending::Answered => "Result",
        Ending::Error(_) => "Error",
        Ending::Unanswered(_) => "No answer",
        Ending::Price(_) => "Price",
        Ending::Cancelled => "Cancelled",
    }
}

fn figures(outcome: &Outcome, width: u16) -> Line<'static> {
    let mut parts = vec![duration(outcome.elapsed_ms)];
    if matches!(outcome.ending, Ending::Answered | Ending::Error(_)) {
        parts.push(size(outcome.bytes));
        parts.extend((outcome.tokens > 0).then(|| plural(outcome.tokens, "token")));
    }
    let mut line = Line::from(quiet(&format!(" {} ", parts.join(" · "))));
    let about_the_schema = if width >= 70 {
        "fits its schema"
    } else {
        "schema"
    };
    line.extend(outcome.fits_its_schema.map(|fits| match fits {
        true => styled(&format!("{about_the_schema} ✔ "), GOOD),
        false => styled("schema ✖ ", BAD),
    }));
    line
}

fn draw_viewer(
    frame: &mut Frame<'_>,
    area: Rect,
    viewer: &mut Viewer,
    search: &str,
    (has_the_keys, has_colour): (bool, bool),
) {
    let inner = area.inner(Margin::new(2, 1));
    let (lines, cursor, has_more) =
        viewer.window(inner.width.into(), inner.height.into(), has_colour);
    for (index, (line, place)) in lines.into_iter().zip(inner.rows()).enumerate() {
        frame.render_widget(line, place);
        if index == cursor && has_the_keys {
            frame.render_widget(
                styled("▎", ACCENT),
                Rect {
                    x: place.x - 1,
                    width: 1,
                    ..place
                },
            );
        }
    }
    let found = match viewer.matches.len() {
        _ if search.is_empty() => String::new(),
        0 => format!(" /{} no match ", clip(search, 16)),
        count => {
            let more = if count == MOST_MATCHES { "+" } else { "" };
            format!(
                " /{} {} of {count}{more} ",
                clip(search, 16),
                viewer.at_match + 1
            )
        }
    };
    frames::more_below(
        frame,
        area,
        &format!("{found}{}", if has_more { " ↓ more " } else { "" }),
    );
}

fn draw_running(frame: &mut Frame<'_>, area: Rect, running: &Try, waiting: Option<&str>) {
    let mut lines = Vec::from_iter(waiting.map(|waiting| Line::from(quiet(waiting))));
    if let Some(progress) = &running.progress {
        let counted = match progress.total.filter(|total| *total > 0.0) {
            Some(total) => {
                let bar = text::bar(
                    ((progress.done / total).clamp(0.0, 1.0) * 1000.0) as usize,
                    1000,
                    16,
                );
                format!("{bar} {}/{total}", progress.done)
            }
            None => format!("progress {}", progress.done),
        };
        lines.push(Line::from_iter([
            styled(&clip(&counted, 60), ACCENT),
            plain(&format!("  {}", progress.message)),
        ]));
    }
    if let Some((status, message)) = &running.task {
        let status = styled(&format!("task: {}", status.replace('_', " ")), ACCENT);
        lines.push(Line::from_iter([status, plain(&format!("  {message}"))]));
    }
    if lines.is_empty() {
        lines.push(quiet("Waiting for the answer. x cancels.").into());
    }
    let room = usize::from(area.height).saturating_sub(lines.len());
    let last = running
        .log
        .0
        .iter()
        .skip(running.log.0.len().saturating_sub(room));
    lines.extend(last.map(|(level, said)| {
        let style = text::severity_of_level(level).map_or(QUIET, text::of_severity);
        Line::from_iter([styled(&format!("{level}  "), style), plain(said)])
    }));
    for (line, place) in lines.into_iter().zip(area.rows()) {
        frame.render_widget(text::cut(line, area.width.into()), place);
    }
}
