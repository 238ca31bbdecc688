//! The demo's tools that are for trying in the explorer: they ask, take their time, and remember.

use std::io::Cursor;
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tokio::sync::broadcast;
use tokio::sync::mpsc::Sender;

use crate::host::{structured_result, text_result};
use crate::model::json::Loose;
use crate::model::plumbing::lock;
use crate::protocol::mcp::{TASKS_EXTENSION, meta};

pub const STATIONS: [&str; 3] = ["Brest", "Cuxhaven", "Dover"];
pub const BOOKINGS: &str = "tides://bookings";
const HOURS: u32 = 12;
const HOUR: Duration = Duration::from_millis(500);
/// A task is at work for so many polls before it asks, and again before it ends.
const POLLS: usize = 2;

pub struct Marina {
    bookings: Mutex<Vec<Value>>,
    /// For each task, how often it has been polled, and the weather once it has been told that.
    passages: Mutex<Vec<(usize, Option<String>)>>,
    /// Notifications for whoever listens.
    pub announcements: broadcast::Sender<Value>,
}

impl Default for Marina {
    fn default() -> Self {
        Self {
            bookings: Mutex::default(),
            passages: Mutex::default(),
            announcements: broadcast::Sender::new(16),
        }
    }
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn asking(key: &str, method: &str, params: Value) -> Value {
    json!({"resultType": "input_required", "inputRequests": {key: {"method": method, "params": params}}})
}

impl Marina {
    pub fn tools(&self) -> Vec<Value> {
        let station = json!({"enum": STATIONS, "type": "string", "description": "Where the tide is measured."});
        let tool = |name: &str, description: &str, properties: Value, is_read_only: bool| {
            let required = Value::from_iter(properties.members().map(|(name, _)| name.as_str()));
            json!({
                "name": name,
                "description": description,
                "inputSchema": {"type": "object", "properties": properties, "required": required},
                "annotations": {"readOnlyHint": is_read_only, "destructiveHint": false},
            })
        };
        let mut tools = vec![
            tool(
                "draw_chart",
                "Draws today's tide at a station.",
                json!({"station": station}),
                true,
            ),
            tool(
                "watch_tide",
                "Follows the tide for twelve hours, very fast.",
                json!({"station": station}),
                true,
            ),
            tool(
                "plan_passage",
                "Plans a passage, as a task that asks a model about the weather.",
                json!({"from": station, "to": station}),
                false,
            ),
            tool(
                "sign_waiver",
                "Has you sign the marina's waiver, on its own page.",
                json!({}),
                false,
            ),
        ];
        // The list changes with the first booking.
        if !lock(&self.bookings).is_empty() {
            tools.push(tool(
                "cancel_bookings",
                "Gives up every berth.",
                json!({}),
                false,
            ));
        }
        tools
    }

    pub fn bookings(&self) -> Value {
        lock(&self.bookings).clone().into()
    }

    /// `None` for a tool that is not one of these.
    pub fn call(&self, params: &Value, origin: &str) -> Option<Value> {
        let (arguments, offers) = (&params["arguments"], &params["_meta"][meta::CAPABILITIES]);
        let answer = &params["inputResponses"]["answer"];
        Some(match params["name"].text() {
            "book_berth" if answer.is_null() && offers.has("elicitation") => {
                let form = json!({
                    "type": "object",
                    "properties": {
                        "boat": {"type": "string", "minLength": 1, "description": "Her name."},
                        "length": {"type": "number", "minimum": 3, "maximum": 30, "description": "In metres."},
                    },
                    "required": ["boat"],
                });
                let message = format!("Which boat is coming to {}?", arguments["station"].text());
                asking(
                    "answer",
                    "elicitation/create",
                    json!({"message": message, "requestedSchema": form}),
                )
            }
            "sign_waiver" if answer.is_null() && offers["elicitation"].has("url") => {
                let (message, url) = (
                    "The waiver is signed on the marina's own page.",
                    format!("{origin}/waiver"),
                );
                asking(
                    "answer",
                    "elicitation/create",
                    json!({"mode": "url", "message": message, "url": url}),
                )
            }
            "book_berth" | "sign_waiver" if !answer.is_null() && answer["action"] != "accept" => {
                text_result("Very well. Nothing was done.", false)
            }
            "book_berth" => self.book(arguments, &answer["content"]),
            "sign_waiver" => text_result("Thank you. This is a demo, so nothing binds you.", false),
            "cancel_bookings" => {
                lock(&self.bookings).clear();
                self.announce();
                text_result("Every berth is free again.", false)
            }
            "draw_chart" => {
                json!({"content": [{"type": "image", "mimeType": "image/png", "data": chart(arguments["station"].text())}]})
            }
            "plan_passage"
                if offers["extensions"].has(TASKS_EXTENSION) && offers.has("sampling") =>
            {
                let mut passages = lock(&self.passages);
                passages.push((0, None));
                let mut task = task(passages.len() - 1, "working", "reading the charts");
                task["resultType"] = "task".into();
                task
            }
            "plan_passage" => text_result("Leave at high water.", false),
            _ => return None,
        })
    }

    fn book(&self, arguments: &Value, boat: &Value) -> Value {
        let mut bookings = lock(&self.bookings);
        let mut booking = json!({"berth": format!("C{}", bookings.len() + 4)});
        for (key, value) in arguments.members().chain(boat.members()) {
            booking[key] = value.clone();
        }
        bookings.push(booking.clone());
        self.announce();
        structured_result(booking, false)
    }

    fn announce(&self) {
        _ = self.announcements.send(notification(
            "notifications/resources/updated",
            json!({"uri": BOOKINGS}),
        ));
        _ = self
            .announcements
            .send(notification("notifications/tools/list_changed", json!({})));
    }

    /// `None` for a task that does not exist.
    pub fn about_a_task(&self, method: &str, params: &Value) -> Option<Value> {
        let number: usize = params["taskId"]
            .text()
            .strip_prefix("passage-")?
            .parse()
            .ok()?;
        let mut passages = lock(&self.passages);
        let (polls, weather) = passages.get_mut(number)?;
        *polls += 1;
        Some(match (method, &weather) {
            ("tasks/update", _) => {
                let said = params["inputResponses"]["weather"]["content"]["text"].text();
                (*polls, *weather) = (0, Some(said.to_owned()));
                json!({})
            }
            ("tasks/cancel", _) => json!({}),
            (_, None) if *polls <= POLLS => task(number, "working", "reading the charts"),
            (_, None) => {
                let question = json!({"type": "text", "text": "What will the weather be in the Channel tomorrow?"});
                let request =
                    json!({"messages": [{"role": "user", "content": question}], "maxTokens": 50});
                let mut task = task(number, "input_required", "asking about the weather");
                task["inputRequests"] =
                    json!({"weather": {"method": "sampling/createMessage", "params": request}});
                task
            }
            (_, Some(_)) if *polls <= POLLS => task(number, "working", "laying the course"),
            (_, Some(weather)) => {
                let mut task = task(number, "completed", "done");
                task["result"] = text_result(
                    format!("Leave at high water. The model expects: {weather}"),
                    false,
                );
                task
            }
        })
    }
}

fn task(number: usize, status: &str, message: &str) -> Value {
    let now = jiff::Timestamp::now().to_string();
    json!({
        "taskId": format!("passage-{number}"),
        "status": status,
        "statusMessage": message,
        "createdAt": now,
        "lastUpdatedAt": now,
        "ttlMs": null,
        "pollIntervalMs": 500,
    })
}

/// From 0 to 1, over the day.
fn level(station: &str, hour: f64) -> f64 {
    (1.0 + ((hour + station.len() as f64) / 12.4 * std::f64::consts::TAU).sin()) / 2.0
}

/// Reports each hour. `None` if the client hangs up, which is how it cancels.
pub async fn watch_tide(params: &Value, events: &Sender<Value>) -> Option<Value> {
    let (station, wishes) = (params["arguments"]["station"].text(), &params["_meta"]);
    for hour in 1..=HOURS {
        tokio::time::sleep(HOUR).await;
        if let Some(token) = wishes.get("progressToken") {
            let progress = json!({"progressToken": token, "progress": hour, "total": HOURS, "message": format!("hour {hour}")});
            events
                .send(notification("notifications/progress", progress))
                .await
                .ok()?;
        }
        if matches!(wishes[meta::LOG_LEVEL].text(), "debug" | "info") {
            let said = format!(
                "{station} stands at {:.1} m",
                6.4 * level(station, hour.into())
            );
            events
                .send(notification(
                    "notifications/message",
                    json!({"level": "info", "data": said}),
                ))
                .await
                .ok()?;
        }
    }
    Some(text_result(
        format!("The tide at {station} rose and fell once."),
        false,
    ))
}

/// A PNG, in base64.
fn chart(station: &str) -> String {
    const SIZE: (u32, u32) = (96, 32);
    let picture = image::RgbImage::from_fn(SIZE.0, SIZE.1, |x, y| {
        let surface = f64::from(SIZE.1) * (0.85 - 0.7 * level(station, f64::from(x) / 4.0));
        image::Rgb(match f64::from(y) - surface {
            ..0.0 => [24, 32, 56],
            depth => [40, (190.0 - 5.0 * depth) as u8, 220],
        })
    });
    let mut png = Cursor::new(Vec::new());
    _ = picture.write_with_encoder(image::codecs::png::PngEncoder::new(&mut png));
    STANDARD.encode(png.into_inner())
}
