use std::sync::Arc;

use base64::Engine;
use serde_json::{Value, json};

use super::{Document, Viewer};
use crate::engine::live::Outcome;

fn viewer(content: Value) -> Viewer {
    let outcome = Outcome {
        reply: Arc::new(json!({"content": content})),
        ..Outcome::default()
    };
    Viewer::new(Box::new(Document::of(&outcome)))
}

fn text(said: impl ToString) -> Value {
    json!([{"type": "text", "text": said.to_string()}])
}

/// The lines in view, and the one that has the cursor.
fn view(viewer: &mut Viewer) -> (Vec<String>, String) {
    let (lines, cursor, _) = viewer.window(40, 6, false);
    let lines = Vec::from_iter(
        lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned()),
    );
    (lines.clone(), lines[cursor].clone())
}

#[test]
fn long_json_starts_folded_and_a_search_unfolds_its_match() {
    let rows =
        Vec::from_iter((0..500).map(|number| json!({"port": {"name": format!("Port {number}")}})));
    let mut viewer = viewer(text(json!(rows)));
    assert_eq!(
        view(&mut viewer).0[..2],
        ["▾ [", r#"  ▸ { "port": { "name": "Port 0" } },"#]
    );

    viewer.search("PORT 321");
    assert_eq!(
        (view(&mut viewer).1.trim(), viewer.matches.len()),
        (r#""name": "Port 321""#, 1)
    );
    viewer.fold(Some(true));
    viewer.fold(Some(true));
    assert!(
        view(&mut viewer)
            .1
            .starts_with(r#"  ▸ { "port": { "name": "Port 321"#)
    );
    viewer.step(-1);
    assert!(view(&mut viewer).1.contains("Port 320"));
    viewer.step(isize::MAX);
    assert_eq!(view(&mut viewer).1, "▸ The reply as JSON");
}

#[test]
fn one_long_line_can_be_read_to_its_end_and_is_saved_as_it_came() {
    let words = Vec::from_iter((0..3_000).map(|number| format!("é{number}"))).join(" ");
    let mut viewer = viewer(text(&words));
    let mut read = Vec::new();
    while view(&mut viewer).1 != "▸ The reply as JSON" {
        read.push(view(&mut viewer).1);
        viewer.step(1);
    }
    assert_eq!(read.join(" "), words);

    viewer.search("É2345");
    assert!(view(&mut viewer).1.contains("é2345"));
    assert_eq!(
        viewer.content().bytes(&viewer.document.reply).unwrap(),
        words.as_bytes()
    );
}

#[test]
fn an_image_is_drawn_and_one_that_claims_to_be_huge_is_not() {
    let png = |width: u32, height: u32| {
        let picture = image::RgbImage::from_fn(width, height, |x, _| {
            image::Rgb([if x < 2 { 255 } else { 0 }; 3])
        });
        let mut bytes = std::io::Cursor::new(Vec::new());
        picture
            .write_to(&mut bytes, image::ImageFormat::Png)
            .unwrap();
        let data = base64::engine::general_purpose::STANDARD.encode(bytes.get_ref());
        (
            json!([{"type": "image", "mimeType": "image/png", "data": data}]),
            bytes.into_inner(),
        )
    };
    let (content, bytes) = png(4, 4);
    let mut small = viewer(content);
    let lines = view(&mut small).0;
    assert!(
        lines[0].starts_with("image/png, 4x4") && lines[1..3] == ["██", "██"],
        "{lines:?}"
    );
    assert_eq!(small.content().bytes(&small.document.reply).unwrap(), bytes);
    assert_eq!(
        view(&mut viewer(png(9_000, 1).0)).0[1],
        "▸ The reply as JSON"
    );
}
