//! A small MCP server of both eras, which `demo` and `serve` share.

pub mod http;

use serde_json::{Value, json};

use crate::model::Revision;
use crate::model::json::Loose;
use crate::protocol::mcp::meta;
use crate::protocol::schema;

/// What a server offers. Running a tool is its owner's job.
pub struct Offer {
    pub info: Value,
    pub instructions: String,
    pub capabilities: Value,
    pub tools: Vec<Value>,
    /// The methods that its owner answers, beside `tools/call`.
    pub other_methods: Vec<&'static str>,
    /// What starts the message about a bad argument at a pointer.
    pub code_of: fn(&str, &Value) -> &'static str,
}

/// What to do with a message.
pub enum Step {
    Ignore,
    /// Send this, over HTTP with this status.
    Reply(u16, Value),
    /// Answer one of the other methods.
    Other,
    /// Run a tool whose arguments fit its schema, and hand the result to [`Offer::finish`].
    Call {
        tool: String,
        arguments: Value,
    },
}

pub fn error(request: &Value, status: u16, code: i64, message: &str) -> Step {
    let id = Some(&request["id"]).filter(|id| id.is_string() || id.is_number());
    Step::Reply(
        status,
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    )
}

pub fn text_result(text: impl Into<String>, is_error: bool) -> Value {
    json!({"content": [{"type": "text", "text": text.into()}], "isError": is_error})
}

pub fn structured_result(value: Value, is_error: bool) -> Value {
    json!({
        "content": [{"type": "text", "text": value.to_string()}],
        "structuredContent": value,
        "isError": is_error,
    })
}

pub fn is_modern(request: &Value) -> bool {
    let meta = &request["params"]["_meta"];
    meta.has(meta::VERSION) || meta.has(meta::CAPABILITIES)
}

impl Offer {
    /// `is_initialized` is whether a legacy handshake has been made on this connection.
    pub fn step(&self, request: &Value, is_initialized: bool) -> Step {
        let (params, is_modern) = (&request["params"], is_modern(request));
        let Some(method) = request["method"]
            .as_str()
            .filter(|_| request["jsonrpc"] == "2.0")
        else {
            return if crate::protocol::mcp::is_response(request) {
                Step::Ignore
            } else {
                error(request, 400, -32600, "Invalid Request")
            };
        };
        let version = &params["_meta"][meta::VERSION];
        let reply = |result: Value| Step::Reply(200, self.finish(request, result));
        match method {
            _ if !request.has("id") => Step::Ignore,
            _ if is_modern
                && (!version.is_string() || !params["_meta"][meta::CAPABILITIES].is_object()) =>
            {
                error(
                    request,
                    400,
                    -32602,
                    "_meta needs protocolVersion and clientCapabilities",
                )
            }
            _ if is_modern && version != Revision::NEWEST.as_str() => {
                let data = json!({"supported": [Revision::NEWEST.as_str()], "requested": version});
                Step::Reply(
                    400,
                    json!({
                        "jsonrpc": "2.0",
                        "id": request["id"],
                        "error": {
                            "code": -32022,
                            "message": "Unsupported protocol version",
                            "data": data,
                        },
                    }),
                )
            }
            "server/discover" if is_modern => reply(json!({
                "supportedVersions": [Revision::NEWEST.as_str()],
                "capabilities": self.capabilities,
                "instructions": self.instructions,
            })),
            "initialize" if !is_modern && is_initialized => {
                error(request, 400, -32600, "Already initialized")
            }
            "initialize" if !is_modern => {
                // 2025-03-26 would oblige us to take batches.
                let revision = Revision::parse(params["protocolVersion"].text())
                    .filter(|asked| !asked.is_modern() && *asked != Revision::Mar2025)
                    .unwrap_or(Revision::NEWEST_LEGACY);
                reply(json!({
                    "protocolVersion": revision.as_str(),
                    "capabilities": self.capabilities,
                    "serverInfo": self.info,
                    "instructions": self.instructions,
                }))
            }
            "ping" if !is_modern => reply(json!({})),
            "tools/list" if !params["cursor"].is_null() => {
                error(request, 200, -32602, "Unknown cursor")
            }
            "tools/list" => reply(json!({"tools": self.tools})),
            "tools/call" => {
                let Some(tool) = self
                    .tools
                    .iter()
                    .find(|tool| tool["name"] == params["name"])
                else {
                    return error(request, 200, -32602, "Unknown tool");
                };
                let arguments = params
                    .get("arguments")
                    .cloned()
                    .unwrap_or_else(|| json!({}));
                match schema::violations(&tool["inputSchema"], &arguments)
                    .unwrap_or_default()
                    .first()
                {
                    Some((pointer, problem)) => reply(text_result(
                        format!(
                            "{}Invalid arguments{pointer}: {problem}",
                            (self.code_of)(pointer, &arguments)
                        ),
                        true,
                    )),
                    None => Step::Call {
                        tool: tool["name"].text().to_owned(),
                        arguments,
                    },
                }
            }
            _ if self.other_methods.contains(&method) => Step::Other,
            _ => error(
                request,
                if is_modern { 404 } else { 200 },
                -32601,
                "Method not found",
            ),
        }
    }

    /// Wraps a result in its response, with what the request's era adds to it.
    pub fn finish(&self, request: &Value, mut result: Value) -> Value {
        if is_modern(request) {
            result["_meta"] = json!({meta::SERVER: self.info});
            if !result.has("resultType") {
                result["resultType"] = "complete".into();
            }
            let method = request["method"].text();
            if method.ends_with("/list") || ["server/discover", "resources/read"].contains(&method)
            {
                (result["ttlMs"], result["cacheScope"]) = (0.into(), "public".into());
            }
        }
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    }
}
