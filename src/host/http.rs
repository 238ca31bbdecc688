//! An HTTP listener on loopback that lives as long as its handle.

use std::convert::Infallible;
use std::io;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

const REQUEST_BYTES: usize = 2 * 1024 * 1024;

pub type Request = http::Request<Bytes>;
pub type Response = http::Response<UnsyncBoxBody<Bytes, Infallible>>;

pub struct Listener {
    pub origin: String,
    _stop: DropGuard,
}

pub fn response(status: u16, content_type: &str, body: impl Into<Bytes>) -> Response {
    http::Response::builder()
        .status(status)
        .header("content-type", content_type)
        .body(Full::new(body.into()).boxed_unsync())
        .unwrap_or_default()
}

pub fn json(status: u16, body: &serde_json::Value) -> Response {
    response(status, "application/json", body.to_string())
}

/// An event stream, which ends when its sender is dropped.
pub fn events(mut messages: tokio::sync::mpsc::Receiver<serde_json::Value>) -> Response {
    let event = |message| {
        Ok(hyper::body::Frame::data(
            format!("data: {message}\n\n").into(),
        ))
    };
    let frames = futures_util::stream::poll_fn(move |context| {
        messages.poll_recv(context).map(|next| next.map(event))
    });
    http::Response::builder()
        .header("content-type", "text/event-stream")
        .header("x-accel-buffering", "no")
        .body(StreamBody::new(frames).boxed_unsync())
        .unwrap_or_default()
}

/// Port 0 is any free one. The handler gets each request, and the listener's own origin.
pub async fn listen<F>(
    port: u16,
    handler: impl Fn(Request, String) -> F + Clone + Send + Sync + 'static,
) -> io::Result<Listener>
where
    F: Future<Output = Response> + Send + 'static,
{
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    let (origin, stop) = (
        format!("http://{}", listener.local_addr()?),
        CancellationToken::new(),
    );
    let own = origin.clone();
    tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (handler, own) = (handler.clone(), own.clone());
            let service = service_fn(move |request: http::Request<hyper::body::Incoming>| {
                let (handler, own, (head, body)) =
                    (handler.clone(), own.clone(), request.into_parts());
                async move {
                    let body = Limited::new(body, REQUEST_BYTES)
                        .collect()
                        .await
                        .map(|body| body.to_bytes())
                        .unwrap_or_default();
                    Ok::<_, Infallible>(handler(Request::from_parts(head, body), own).await)
                }
            });
            tokio::spawn(
                hyper::server::conn::http1::Builder::new()
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    }));
    Ok(Listener {
        origin,
        _stop: stop.drop_guard(),
    })
}
