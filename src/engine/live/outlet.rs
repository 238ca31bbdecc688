//! The one way out of a live session.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::news::{IDS_PER_SESSION, News, first_id};
use crate::model::json::Loose;
use crate::model::{ExchangeRecord, InputError};
use crate::secrets::Masker;
use crate::setup::{Settings, Target};
use crate::wire::{Unattended, Wire};

#[derive(Clone)]
pub struct Outlet {
    first_id: u32,
    on_news: Arc<dyn Fn(News) + Send + Sync>,
}

impl Outlet {
    /// `number` sets this session's exchanges apart from those of the ones before it.
    pub fn new(number: u64, on_news: impl Fn(News) + Send + Sync + 'static) -> Self {
        Self {
            first_id: first_id(number),
            on_news: Arc::new(on_news),
        }
    }

    pub fn tell(&self, news: News) {
        (self.on_news)(news);
    }

    /// What an exchange is called outside.
    pub fn id_of(&self, exchange: u32) -> u32 {
        self.first_id + exchange % IDS_PER_SESSION
    }

    /// A wire whose every exchange comes out here.
    pub fn wire(&self, target: Target, mut settings: Settings) -> Result<Arc<Wire>, InputError> {
        settings.settle_timeouts();
        settings.is_attended = true;
        // The wire makes its own masker, and goes on teaching it.
        let masker: Arc<std::sync::OnceLock<Masker>> = Arc::default();
        let (outlet, known) = (self.clone(), masker.clone());
        let on_record = move |mut record: ExchangeRecord| {
            if let Some(masker) = known.get().filter(|_| !is_only_chatter(&record)) {
                masker.mask(&mut record);
                record.id = outlet.id_of(record.id);
                outlet.tell(News::Exchange(Box::new(record)));
            }
        };
        // A stopped wire sends nothing, not even a cancellation, so it does not stop with the
        // user's own token.
        let stop = CancellationToken::new();
        let wire = Wire::new(target, settings, stop, Arc::new(Unattended), on_record)?;
        masker.get_or_init(|| wire.masker.clone());
        Ok(wire)
    }
}

/// Logs and progress are shown elsewhere, and would crowd out the requests.
fn is_only_chatter(record: &ExchangeRecord) -> bool {
    let is_unasked = record.request.body.is_null() && record.request.url.is_none();
    let is_chatter =
        |method: &str| matches!(method, "notifications/message" | "notifications/progress");
    let mut messages = record.response.messages.iter();
    is_unasked
        && record.response.text.is_empty()
        && messages.all(|it| is_chatter(it["method"].text()))
}
