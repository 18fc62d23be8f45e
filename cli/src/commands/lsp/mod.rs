//! `fromset lsp`.

mod completion;
mod diagnostics;
mod document;
mod hover;
mod navigation;
mod uri;
mod workspace;

use fromset_compiler::limits::with_room;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{CompletionOptions, OneOf, PublishDiagnosticsParams, ServerCapabilities, TextDocumentSyncKind};
use serde_json::Value;

use crate::{Error, Exit};
use document::Document;
use workspace::Workspace;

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
    // If the editor has gone, reading ends too.
    let workspace = Workspace::new(|params| {
        let params = uri::restore(serde_json::json!(params));
        _ = connection
            .sender
            .send(Notification::new(notification::PublishDiagnostics::METHOD.to_owned(), params).into());
    });
    std::thread::scope(|scope| {
        scope.spawn(|| with_room(|| workspace.keep_proving()));
        let served = serve(&connection, &workspace);
        workspace.end();
        served
    })?;
    drop(connection);
    threads.join()?;
    Ok(Exit::Success)
}

fn serve(connection: &Connection, workspace: &Workspace<impl Fn(PublishDiagnosticsParams)>) -> Result<(), Error> {
    for message in &connection.receiver {
        match uri::accept(message) {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => {
                let uri = request.params["textDocument"]["uri"].as_str().unwrap_or_default();
                connection.sender.send(workspace.read(uri, |document| respond(&request, document)).into())?;
            }
            // A notification has no answer, so a malformed one can only be passed over.
            Message::Notification(notification) => _ = notice(notification, workspace),
            Message::Response(_) => {}
        }
    }
    Ok(())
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

fn notice(
    notification: Notification,
    workspace: &Workspace<impl Fn(PublishDiagnosticsParams)>,
) -> serde_json::Result<()> {
    use lsp_types::{DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams};
    let Notification { method, params } = notification;
    match method.as_str() {
        notification::DidOpenTextDocument::METHOD => {
            let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params)?.text_document;
            workspace.update(opened.uri, opened.version, opened.text);
        }
        notification::DidChangeTextDocument::METHOD => {
            let DidChangeTextDocumentParams { text_document, mut content_changes } = serde_json::from_value(params)?;
            if let Some(change) = content_changes.pop() {
                workspace.update(text_document.uri, text_document.version, change.text);
            }
        }
        notification::DidCloseTextDocument::METHOD => {
            workspace.close(serde_json::from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri);
        }
        _ => {}
    }
    Ok(())
}

fn respond(request: &Request, document: Option<&Document>) -> Response {
    match answer(&request.method, &request.params, document) {
        Ok(result) => Response::new_ok(request.id.clone(), uri::restore(result)),
        Err(refusal) => {
            let code = match refusal {
                Refusal::UnknownMethod(_) => ErrorCode::MethodNotFound,
                Refusal::Malformed(_) => ErrorCode::InvalidParams,
                Refusal::NotOpen | Refusal::Rename(_) => ErrorCode::RequestFailed,
            };
            Response::new_err(request.id.clone(), code as i32, refusal.to_string())
        }
    }
}

fn answer(method: &str, params: &Value, document: Option<&Document>) -> Result<Value, Refusal> {
    use serde_json::{from_value, to_value};
    let document = || document.ok_or(Refusal::NotOpen);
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
