//! The Agent tab, and the conversation.

use crate::engine::live::Talk;
use crate::model::Report;
use crate::model::json::Loose;
use crate::protocol::a2a::message::Dialect;
use crate::tui::keys::Action;
use crate::tui::state::{AgentRow, App, Chat, Effect, Errand, Place, Turn, agent_rows};

/// `None` if the action is not about the agent.
pub fn perform(app: &mut App, action: Action, report: &Report) -> Option<Vec<Effect>> {
    let row = agent_rows(report).get(app.agent.pane.selected).copied();
    match action {
        Action::Open if row != Some(AgentRow::Conversation) => app.agent.pane.is_in_detail = true,
        Action::Open | Action::Talk => begin(app, report, row),
        Action::Send => return Some(send(app, report)),
        Action::Cancel if app.agent.chat.waiting_since.is_some() => {
            return Some(vec![Effect::Live(Errand::StopTalking)]);
        }
        Action::NewConversation => {
            app.agent.chat = Chat::default();
            return Some(vec![Effect::Live(Errand::StopTalking)]);
        }
        _ => return None,
    }
    Some(Vec::new())
}

fn begin(app: &mut App, report: &Report, row: Option<AgentRow>) {
    let Some(card) = report.card() else {
        return app.say(if app.is_running() {
            "the audit is still running"
        } else {
            "there is no A2A card"
        });
    };
    if Dialect::of(card).is_none() {
        return app.say("the card names no interface over JSON-RPC or HTTP+JSON");
    }
    let input = &mut app.agent.chat.input;
    if let Some(AgentRow::Skill(index)) = row.filter(|_| input.value().is_empty()) {
        *input = tui_input::Input::new(card["skills"][index]["examples"][0].text().to_owned());
    }
    app.place = Place::Conversation;
}

fn send(app: &mut App, report: &Report) -> Vec<Effect> {
    let text = app.agent.chat.input.value().trim().to_owned();
    let (card, target) = match (report.card(), app.target()) {
        _ if text.is_empty() => return Vec::new(),
        _ if app.agent.chat.waiting_since.is_some() => {
            app.say("the agent is still at work; ctrl-x cancels");
            return Vec::new();
        }
        (Some(card), Some(target)) => (card.clone(), target.clone()),
        _ => {
            app.say("the audit is still running");
            return Vec::new();
        }
    };
    let number = app.next_number();
    let chat = &mut app.agent.chat;
    (chat.number, chat.waiting_since, chat.pane.detail_scroll) = (number, Some(app.now), 0);
    chat.input.reset();
    chat.turns.push(Turn::Ours(text.clone()));
    let thread = chat.thread.clone();
    vec![Effect::Live(Errand::Talk(
        number,
        target,
        Talk { card, thread, text },
    ))]
}
