//! `fromset lsp`.

mod completion;
mod diagnostics;
mod document;
mod hover;
mod navigation;

use std::collections::HashMap;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{CompletionOptions, OneOf, PublishDiagnosticsParams, ServerCapabilities, TextDocumentSyncKind, Uri};
use serde_json::Value;

use crate::{Error, Exit};
use document::Document;

/// Serve an editor over the Language Server Protocol, on stdin and stdout
#[derive(clap::Args)]
pub struct Args {
    /// Accepted because editors pass it; stdio is the only transport
    #[arg(long)]
    stdio: bool,
}

/// Why a request was not carried out. The editor shows it.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("there is no method {0}")]
    UnknownMethod(String),
    #[error("malformed parameters: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the document is not open")]
    NotOpen,
    #[error(transparent)]
    Rename(#[from] navigation::RenameError),
}

pub fn run(_: Args) -> Result<Exit, Error> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(serde_json::to_value(capabilities())?)?;
    let mut server = Server::default();
    for message in &connection.receiver {
        let reply =
            match message {
                Message::Request(request) if connection.handle_shutdown(&request)? => break,
                Message::Request(request) => Some(server.respond(request).into()),
                // A notification has no answer, so a malformed one can only be passed over.
                Message::Notification(notification) => server.notice(notification).ok().flatten().map(|params| {
                    Notification::new(notification::PublishDiagnostics::METHOD.to_owned(), params).into()
                }),
                Message::Response(_) => None,
            };
        reply.map(|reply| connection.sender.send(reply)).transpose()?;
    }
    drop(connection);
    threads.join()?;
    Ok(Exit::Success)
}

fn capabilities() -> ServerCapabilities {
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        ..Default::default()
    }
}

#[derive(Default)]
struct Server {
    /// By URI.
    documents: HashMap<String, Document>,
}

impl Server {
    /// Takes in a change, and returns the diagnostics to publish.
    fn notice(&mut self, notification: Notification) -> serde_json::Result<Option<PublishDiagnosticsParams>> {
        use lsp_types::{DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams};
        let Notification { method, params } = notification;
        Ok(match method.as_str() {
            notification::DidOpenTextDocument::METHOD => {
                let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                Some(self.update(opened.uri, opened.version, opened.text))
            }
            notification::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } =
                    serde_json::from_value(params)?;
                content_changes.pop().map(|change| self.update(text_document.uri, text_document.version, change.text))
            }
            notification::DidCloseTextDocument::METHOD => {
                let uri = serde_json::from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.remove(uri.as_str());
                Some(PublishDiagnosticsParams::new(uri, Vec::new(), None))
            }
            _ => None,
        })
    }

    fn update(&mut self, uri: Uri, version: i32, text: String) -> PublishDiagnosticsParams {
        let document = Document::new(uri.clone(), text);
        let published = diagnostics::all(&document);
        self.documents.insert(uri.as_str().to_owned(), document);
        PublishDiagnosticsParams::new(uri, published, Some(version))
    }

    fn respond(&self, request: Request) -> Response {
        match self.answer(&request.method, request.params) {
            Ok(result) => Response::new_ok(request.id, result),
            Err(refusal) => {
                let code = match refusal {
                    Refusal::UnknownMethod(_) => ErrorCode::MethodNotFound,
                    Refusal::Malformed(_) => ErrorCode::InvalidParams,
                    Refusal::NotOpen | Refusal::Rename(_) => ErrorCode::RequestFailed,
                };
                Response::new_err(request.id, code as i32, refusal.to_string())
            }
        }
    }

    fn answer(&self, method: &str, params: Value) -> Result<Value, Refusal> {
        use serde_json::{from_value, to_value};
        let document =
            || params["textDocument"]["uri"].as_str().and_then(|uri| self.documents.get(uri)).ok_or(Refusal::NotOpen);
        let cursor = || Ok::<_, Refusal>(document()?.offset(from_value(params["position"].clone())?));
        Ok(match method {
            request::Completion::METHOD => to_value(completion::at(document()?, cursor()?)),
            request::HoverRequest::METHOD => to_value(hover::at(document()?, cursor()?)),
            request::GotoDefinition::METHOD => {
                to_value(navigation::locations(document()?, cursor()?, |it| it.is_declaration))
            }
            request::References::METHOD => {
                let with_declaration = params["context"]["includeDeclaration"] == true;
                to_value(navigation::locations(document()?, cursor()?, |it| with_declaration || !it.is_declaration))
            }
            request::Rename::METHOD => {
                to_value(navigation::rename(document()?, cursor()?, &from_value::<String>(params["newName"].clone())?)?)
            }
            request::DocumentSymbolRequest::METHOD => to_value(navigation::outline(document()?)),
            request::Formatting::METHOD => to_value(document()?.formatting()),
            request::CodeActionRequest::METHOD => {
                to_value(diagnostics::fixes(document()?, from_value(params["range"].clone())?))
            }
            _ => return Err(Refusal::UnknownMethod(method.to_owned())),
        }?)
    }
}
