//! Layer 2: finds the agent's card, the keys that signed it, and whether its interface answers.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::Value;
use url::Url;

use super::Context;
use super::oauth::well_known;
use crate::evidence::Milestone;
use crate::evidence::card::{Agent, is_card_url};
use crate::model::{CardSignature, Layer, Stage, StageState};
use crate::protocol::a2a::message::{Dialect, Wish};
use crate::protocol::a2a::{self, signature};
use crate::setup::{Address, CardSource, is_loopback};
use crate::wire::{Fetch, Wire};

pub async fn run(context: Arc<Context>) {
    let wire = &context.wire;
    let mut agent = Agent {
        is_named: wire.target.card.is_some(),
        ..Agent::default()
    };
    let places = match (&wire.target.card, wire.target.endpoint()) {
        (Some(CardSource::Url(url)), _) => vec![url.clone()],
        (None, Some(url)) => Some(url.clone())
            .filter(is_card_url)
            .into_iter()
            .chain(["agent-card.json", "agent.json"].map(|name| well_known(url, name, "")))
            .collect(),
        _ => Vec::new(),
    };
    if let Some(CardSource::Saved(card)) = &wire.target.card {
        agent.card = Some(card.clone());
    }
    context.stage(Layer::A2a, StageState::Running, "looking for a card");
    for place in places {
        let get = Fetch {
            configured: agent.is_named,
            ..Fetch::get("the agent card", place)
        }
        .header("a2a-version", "1.0");
        let mut exchange = wire.fetch_in(Layer::A2a, get.clone()).await;
        if exchange.is_challenge() && wire.target.has_credentials() {
            exchange = wire
                .fetch_in(
                    Layer::A2a,
                    Fetch {
                        credentials: true,
                        ..get
                    },
                )
                .await;
        }
        // What the user named is taken for a card, however little it looks like one.
        agent.card = exchange
            .document()
            .filter(|document| a2a::is_card(document) || agent.is_named && document.is_object())
            .cloned();
        let is_down = exchange.status.is_none();
        agent.lookups.push(exchange);
        if agent.card.is_some() || is_down {
            break;
        }
    }
    _ = context.card_hints_payment.set(
        agent
            .card
            .as_ref()
            .is_some_and(|card| a2a::has_extension(card, "x402")),
    );
    if let Some(card) = &agent.card {
        let is_online = !matches!(wire.target.address, Address::Saved { .. });
        context.stage(Layer::A2a, StageState::Running, "checking the card");
        let interface = async {
            Some(
                wire.fetch_in(
                    Layer::A2a,
                    harmless_request(card)
                        .filter(|_| is_online && context.wants(Milestone::Interface))?,
                )
                .await,
            )
        };
        (agent.signature, agent.interface) = tokio::join!(verify(wire, card, is_online), interface);
    }
    let (state, note) = match agent.lookups.last() {
        _ if agent.card.is_some() => (StageState::Done, String::new()),
        None => (StageState::Skipped, "no card: name one with --card".into()),
        Some(last) if last.status.is_none() || agent.is_named => (
            StageState::Failed,
            format!("the card got {}", last.outcome()),
        ),
        Some(_) => (StageState::Skipped, Stage::NO_CARD.into()),
    };
    context.settle(Milestone::Card, |evidence| evidence.agent = agent);
    context.settle(Milestone::Interface, |_| ());
    context.stage(Layer::A2a, state, note);
}

async fn verify(wire: &Arc<Wire>, card: &Value, is_online: bool) -> CardSignature {
    let fetches = signature::key_urls(card)
        .into_iter()
        .map(|named| async move {
            let fetched = match Url::parse(&named)
                .ok()
                .filter(|url| url.scheme() == "https" || is_loopback(url))
            {
                _ if !is_online => Err("no key is fetched for a saved file".to_owned()),
                Some(url) => Ok(wire
                    .fetch_in(Layer::A2a, Fetch::get("the card's signing keys", url))
                    .await),
                None => Err("its jku is not an https URL".to_owned()),
            };
            (named, fetched)
        });
    let key_sets = join_all(fetches).await;
    signature::verify(card, |url| {
        let fetched = key_sets
            .iter()
            .find(|(named, _)| named == url)
            .ok_or("its key set was not fetched")?
            .1
            .as_ref()?;
        fetched
            .document()
            .ok_or_else(|| format!("its key set got {}", fetched.outcome()))
    })
}

fn harmless_request(card: &Value) -> Option<Fetch> {
    let request = Dialect::of(card)?.request(&Wish::Get("mcp-assay-no-such-task"))?;
    Some(Fetch {
        purpose: "an unknown A2A task".into(),
        ..request.into()
    })
}
