//! The JSON that command and HTTP providers are given, and that they answer with.

use serde_json::{Value, json};

use super::{ProviderError, Run};
use crate::Record;
use crate::command::Posted;
use crate::limits::check_text_depth;

/// The longest message.
pub(super) const MAX_MESSAGE: usize = 1 << 20;

/// One line that describes the run.
pub(super) fn request(run: &Run) -> String {
    let pid = run.pid();
    let request = json!({
        "run": run.key(), "attempt": run.attempt(), "effect": run.name(), "args": run.args(),
        "pid": pid, "machine": pid.machine(), "key": pid.key(), "handle": run.handle(),
        "reply_to": run.route().destination, "conversation": run.route().conversation,
    });
    format!("{request}\n")
}

/// A blank line is null.
pub(super) fn parse(text: &[u8]) -> Result<Value, ProviderError> {
    if text.len() > MAX_MESSAGE {
        return Err(ProviderError::violation(format_args!("a message has more than {MAX_MESSAGE} bytes")));
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    check_text_depth(text).map_err(ProviderError::violation)?;
    if text.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(text)
        .map_err(|error| ProviderError::violation(format_args!("a message is not JSON: {error}")))
}

/// Acts on a message that needs no reply.
pub(super) async fn obey(run: &Run, mut message: Value) -> Result<(), ProviderError> {
    if message.is_null() {
        return Ok(());
    }
    if let Some(handle) = message.get_mut("started") {
        return run.started(handle.take()).await;
    }
    let posted: Posted = serde_json::from_value(message).map_err(ProviderError::violation)?;
    let (stamp, data) = (posted.stamp(), posted.data.unwrap_or_default());
    match (posted.event, posted.resync) {
        _ if posted.key.is_some_and(|key| key != run.pid().key()) => {
            Err(ProviderError::violation("a provider speaks only to the row that emitted its effect"))
        }
        (Some(event), None) => run.emit_stamped(&event, data, stamp).await,
        (None, Some(state)) => {
            run.resync(Record::new(state, data).stamp(stamp));
            Ok(())
        }
        _ => Err(ProviderError::violation("a message needs one of `event`, `resync`, `started` and `ask`")),
    }
}
