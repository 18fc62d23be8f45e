//! The routes, and what is done for every request.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::app::{App, Shared};
use super::problem::{self, Problem};
use super::settings::{Server, ServerError};
use super::{auth, handshakes, hooks, listing, rows, stream};
use crate::Error;

impl Server {
    /// The routes, to mount in an axum app.
    ///
    /// # Errors
    /// If a secret is missing or unusable, or Twilio's scheme has no public URL.
    pub fn router<S: Clone + Send + Sync + 'static>(self) -> Result<Router<S>, ServerError> {
        self.check_secrets()?;
        Ok(routes(App::new(self)))
    }
}

pub(super) fn routes<S: Clone + Send + Sync + 'static>(app: Arc<App>) -> Router<S> {
    Router::new()
        .route("/machines/{machine}/{key}", get(rows::read).post(rows::command))
        .route("/machines/{machine}/{key}/log", get(stream::log))
        .route("/machines/{machine}/{key}/questions/{question}", post(rows::answer))
        .route("/machines/{machine}/{key}/runs/{run}/interrupt", post(rows::interrupt))
        .route_layer(middleware::from_fn_with_state(app.clone(), auth::guard_row))
        .route("/machines/{machine}", get(listing::rows))
        .route("/metrics", get(metrics))
        .route("/hooks", post(hooks::all).get(handshakes::subscribe).options(handshakes::consent))
        .route("/hooks/{machine}", post(hooks::one).get(handshakes::subscribe).options(handshakes::consent))
        .route("/healthz", get(health))
        .route_layer(middleware::from_fn_with_state(app.clone(), admit))
        .with_state(app)
}

/// Sheds load, and logs each request without its query, headers or body.
async fn admit(State(app): Shared, request: Request, next: Next) -> Response {
    let (began, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let response = match app.requests.try_acquire() {
        Ok(_place) => next.run(request).await,
        Err(_) => Problem::from(Error::Overloaded).into_response(),
    };
    let (status, path, ms) = (response.status().as_u16(), uri.path(), began.elapsed().as_millis() as u64);
    app.store().shared.signals.metrics.count_request(response.status().as_str());
    match response.extensions().get::<Problem>() {
        Some(problem) => tracing::warn!(%method, path, status, ms, error = problem.error, "a request was refused"),
        None => tracing::debug!(%method, path, status, ms, "a request was answered"),
    }
    response
}

async fn health(State(app): Shared) -> Result<Response, Problem> {
    let shared = &app.store().shared;
    let deployments = shared.read_deployments().await?;
    shared.machines.keys().try_for_each(|machine| deployments.check(machine))?;
    Ok(problem::json(StatusCode::OK, &serde_json::json!({ "status": "ok" })))
}

async fn metrics(State(app): Shared, headers: HeaderMap) -> Result<impl IntoResponse, Problem> {
    app.server.check_operator(&headers)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.store().metrics().await))
}
