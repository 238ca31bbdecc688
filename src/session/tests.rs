//! Sessions with servers on the official SDKs, which `tests/servers/install` puts under
//! `target/servers`.

#![allow(clippy::unwrap_used, clippy::panic)]

use std::process::Stdio;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::process::{Child, Command};

use super::*;
use crate::model::Revision;
use crate::setup::{Settings, Target};
use crate::wire::{Handler, Wire};

const SERVERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/servers/node");
const EVERYTHING: &str = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";
const PATIENCE: Duration = Duration::from_secs(60);
const ERAS: [Revision; 2] = [Revision::Nov2025, Revision::Jul2026];

/// Has an answer to every question.
struct Obliging;

impl Handler for Obliging {
    fn capabilities(&self) -> Value {
        json!({"elicitation": {"form": {}}, "sampling": {}, "roots": {}})
    }

    fn answer<'a>(&'a self, method: &'a str, _: &'a Value) -> BoxFuture<'a, Option<Value>> {
        let answer = match method {
            "elicitation/create" => json!({"action": "accept", "content": {"name": "elicited"}}),
            "sampling/createMessage" => {
                json!({
                    "role": "assistant",
                    "model": "m",
                    "content": {"type": "text", "text": "sampled"},
                })
            }
            _ => json!({"roots": [{"uri": "file:///rooted"}]}),
        };
        Box::pin(std::future::ready(Some(answer)))
    }
}

/// Starts Node on a free port, which is `PORT` in the arguments and in the environment. Returns its
/// origin.
async fn listening(arguments: &[&str]) -> (Child, String) {
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string();
    let mut node = Command::new("node");
    node.args(["-r", "./loopback.cjs"])
        .args(arguments.iter().map(|word| word.replace("PORT", &port)));
    node.current_dir(SERVERS)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("PORT", &port);
    let mut child = node
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    while tokio::net::TcpStream::connect(format!("127.0.0.1:{port}"))
        .await
        .is_err()
    {
        assert_eq!(child.try_wait().unwrap(), None, "{arguments:?} ended");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    (child, format!("http://127.0.0.1:{port}"))
}

fn over_stdio() -> Target {
    Target::command(["node", "asking.mjs", "stdio"])
        .unwrap()
        .cwd(SERVERS)
}

async fn open(target: Target, transport: Transport, revision: Revision) -> Session {
    let wire = Wire::new(
        target,
        Settings::default(),
        CancellationToken::new(),
        Arc::new(Obliging),
        |_| (),
    )
    .unwrap();
    let connection = connect(&wire, transport, revision)
        .await
        .map_err(|failed| failed.cause)
        .unwrap();
    let session = Session::open(connection, revision, |outgoing| Outgoing {
        timeout: Some(PATIENCE),
        ..outgoing
    })
    .await;
    assert!(session.is_open(), "{}", session.opening.outcome());
    session.begin().await;
    session
}

fn call(tool: &str, arguments: Value) -> Request {
    Request::Call {
        tool: json!({"name": tool}),
        arguments,
    }
}

async fn result_of(session: &Session, tool: &str, arguments: Value) -> String {
    session
        .ask(&call(tool, arguments), PATIENCE, &CancellationToken::new())
        .await
        .unwrap()["content"]
        .to_string()
}

async fn assert_interviewed(session: &Session) {
    let result = result_of(session, "interview", json!({})).await;
    assert!(
        result.contains("elicited sampled file:///rooted"),
        "{result}"
    );
}

/// Cancels a call once it has reported progress, and waits until the server has noticed.
async fn assert_cancels(session: &Session) {
    let (mut notifications, cancel) = (session.notifications(), CancellationToken::new());
    let on_progress = async {
        assert_eq!(
            notifications.recv().await.unwrap()["method"],
            "notifications/progress"
        );
        cancel.cancel();
    };
    let request = call("wait", json!({}));
    let (answer, ()) = tokio::join!(session.ask(&request, PATIENCE, &cancel), on_progress);
    assert_eq!(answer, Err("it was cancelled".into()));
    let noticed = async {
        while !result_of(session, "count_cancelled", json!({}))
            .await
            .contains("\"1\"")
        {}
    };
    tokio::time::timeout(PATIENCE, noticed).await.unwrap();
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn on_stdio_questions_are_answered_and_calls_cancelled_in_both_eras() {
    for revision in ERAS {
        let session = open(over_stdio(), Transport::Stdio, revision).await;
        assert_interviewed(&session).await;
        assert_cancels(&session).await;
        session.end().await;
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn on_modern_http_questions_are_answered_and_calls_cancelled() {
    let (_server, origin) = listening(&["asking.mjs", "PORT"]).await;
    let session = open(
        Target::url(&origin).unwrap(),
        Transport::Http,
        Revision::Jul2026,
    )
    .await;
    assert_interviewed(&session).await;
    assert_cancels(&session).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn on_the_older_http_transports_questions_are_answered_and_notifications_arrive() {
    for (mode, path, transport) in [
        ("streamableHttp", "/mcp", Transport::Http),
        ("sse", "/sse", Transport::Sse),
    ] {
        let (_server, origin) = listening(&[EVERYTHING, mode]).await;
        let session = open(
            Target::url(&(origin + path)).unwrap(),
            transport,
            Revision::Nov2025,
        )
        .await;
        let mut notifications = session.notifications();
        for (tool, arguments, answer) in [
            ("trigger-elicitation-request", json!({}), "elicited"),
            (
                "trigger-sampling-request",
                json!({"prompt": "A haiku"}),
                "sampled",
            ),
            // These two use the stream that belongs to no request.
            ("get-roots-list", json!({}), "file:///rooted"),
            ("toggle-simulated-logging", json!({}), "Started"),
        ] {
            let result = result_of(&session, tool, arguments).await;
            assert!(result.contains(answer), "{mode}: {result}");
        }
        let logged = async {
            while notifications.recv().await.unwrap()["method"] != "notifications/message" {}
        };
        tokio::time::timeout(PATIENCE, logged).await.unwrap();
        session.end().await;
    }
}

impl Session {
    /// The result of a request, or why there is none.
    async fn ask(
        &self,
        request: &Request,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> Result<Value, String> {
        let mut asking = self.asking(self.connection.inbox.handler());
        asking.timeout = Some(timeout);
        let answer = asking.unless_cancelled(request, cancel).await;
        let answer = answer.ok_or("it was cancelled")?;
        answer.result().cloned().ok_or_else(|| answer.failure())
    }
}
