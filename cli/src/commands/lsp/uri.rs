//! URIs that editors send and the protocol's types refuse, such as `file:///app/[id]/a.fsm`. Inside the server they go
//! by an encoded form, and the editor gets its own spelling back.

use lsp_server::Message;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

const SCHEME: &str = "fromset-verbatim:";
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A message from the editor, with a URI that parses.
pub fn accept(mut message: Message) -> Message {
    let params = match &mut message {
        Message::Request(request) => &mut request.params,
        Message::Notification(notification) => &mut notification.params,
        Message::Response(_) => return message,
    };
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri")
        && (uri.parse::<Uri>().is_err() || uri.starts_with(SCHEME))
    {
        *uri = format!("{SCHEME}{}", utf8_percent_encode(uri, ENCODED));
    }
    message
}

/// A result or a notification's parameters, with each URI as the editor wrote it.
pub fn restore(value: Value) -> Value {
    let original = |uri: String| match uri.strip_prefix(SCHEME) {
        Some(encoded) => percent_decode_str(encoded).decode_utf8_lossy().into_owned(),
        None => uri,
    };
    match value {
        Value::Array(items) => items.into_iter().map(restore).collect(),
        // An edit has its URIs as keys.
        Value::Object(members) => (members.into_iter())
            .map(|(key, value)| match value {
                Value::String(uri) if key == "uri" => (key, original(uri).into()),
                other => (original(key), restore(other)),
            })
            .collect(),
        other => other,
    }
}
