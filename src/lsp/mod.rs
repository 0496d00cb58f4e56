//! A language server for rule files: diagnostics, hover, completion, go to definition and formatting.

mod document;
mod features;
mod workspace;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{
    CompletionOptions, OneOf, PublishDiagnosticsParams, ServerCapabilities, TextDocumentPositionParams,
    TextDocumentSyncKind, Uri,
};
use miette::IntoDiagnostic;
use serde::Serialize;
use serde::de::DeserializeOwned;
use workspace::Workspace;

use crate::dsl::RuleFiles;

/// Serves one client over standard input and output. `base` holds the rules that every file is checked with.
pub fn serve(base: RuleFiles) -> miette::Result<()> {
    let mut workspace = Workspace::new(base)?;
    let (connection, threads) = Connection::stdio();
    connection.initialize(serde_json::to_value(capabilities()).into_diagnostic()?).into_diagnostic()?;
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) if connection.handle_shutdown(&request).into_diagnostic()? => break,
            Message::Request(request) => vec![answer(&workspace, request).into()],
            Message::Notification(notification) => take_note(&mut workspace, notification).unwrap_or_default(),
            Message::Response(_) => Vec::new(),
        };
        replies.into_iter().try_for_each(|reply| connection.sender.send(reply)).into_diagnostic()?;
    }
    drop(connection);
    threads.join().into_diagnostic()
}

fn capabilities() -> ServerCapabilities {
    let trigger_characters = Some(vec![".".to_owned(), "\"".to_owned()]);
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions { trigger_characters, ..CompletionOptions::default() }),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}

fn answer(workspace: &Workspace, request: Request) -> Response {
    let cursor = |at: TextDocumentPositionParams| Some(workspace.document(&at.text_document.uri)?.cursor(at.position));
    match request.method.as_str() {
        request::HoverRequest::METHOD => respond(request, |at| features::hover(&cursor(at)?)),
        request::Completion::METHOD => respond(request, |at| Some(features::completions(&cursor(at)?))),
        request::GotoDefinition::METHOD => respond(request, |at| features::definition(&cursor(at)?)),
        request::Formatting::METHOD => respond(request, |params: lsp_types::DocumentFormattingParams| {
            features::formatting(workspace.document(&params.text_document.uri)?)
        }),
        other => Response::new_err(request.id.clone(), ErrorCode::MethodNotFound as i32, format!("no method {other}")),
    }
}

fn respond<P: DeserializeOwned, R: Serialize>(request: Request, handle: impl FnOnce(P) -> Option<R>) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handle(params)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

/// Applies a change to the documents. A file can mend or break any other, so all their diagnostics go out again.
fn take_note(workspace: &mut Workspace, note: Notification) -> Option<Vec<Message>> {
    fn params<N: notification::Notification>(note: Notification) -> Option<N::Params> {
        serde_json::from_value(note.params).ok()
    }
    let mut closed: Option<Uri> = None;
    match note.method.as_str() {
        notification::DidOpenTextDocument::METHOD => {
            let opened = params::<notification::DidOpenTextDocument>(note)?.text_document;
            workspace.set(opened.uri, &opened.text);
        }
        notification::DidChangeTextDocument::METHOD => {
            let change = params::<notification::DidChangeTextDocument>(note)?;
            workspace.set(change.text_document.uri, &change.content_changes.last()?.text);
        }
        notification::DidCloseTextDocument::METHOD => {
            workspace.close(closed.insert(params::<notification::DidCloseTextDocument>(note)?.text_document.uri));
        }
        _ => return None,
    }
    let open = workspace.documents().map(|document| (document.uri.clone(), features::diagnostics(document)));
    let publish = |(uri, diagnostics)| {
        let params = PublishDiagnosticsParams { uri, diagnostics, version: None };
        Notification::new(notification::PublishDiagnostics::METHOD.to_owned(), params).into()
    };
    Some(open.chain(closed.map(|uri| (uri, Vec::new()))).map(publish).collect())
}
