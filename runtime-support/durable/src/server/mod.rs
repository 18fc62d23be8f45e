//! A store behind HTTP.

mod auth;
mod body;
mod hooks;
mod listen;
mod problem;
mod rows;
mod stream;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use fromset::webhook::{Scheme, VerifyError};
use tokio::sync::{Semaphore, watch};

use self::problem::Problem;
use crate::{Early, Error, Store};

/// Past this many requests under way, and apart from them this many live logs, the answer is 503.
const IN_FLIGHT: usize = 2048;

/// The HTTP routes of a store: webhooks, commands, rows, logs, health and metrics.
///
/// It does no background work, so run a [`Worker`](crate::Worker) beside it.
#[derive(Clone)]
#[must_use]
pub struct Server {
    store: Store,
    verify: Option<(Scheme, Vec<String>)>,
    /// Each with the account that it stands for.
    tokens: Vec<(String, String)>,
    public_url: Option<String>,
    insecure: bool,
    early: Early,
    max_body: usize,
    timeout: Duration,
}

/// Why a server will not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// It has neither a secret for webhooks nor a token, and is not marked insecure.
    #[error("there is no secret for webhooks and no token")]
    NoSecret,
    /// A secret or a token cannot be used.
    #[error(transparent)]
    Verify(#[from] VerifyError),
    /// It is marked insecure, and would listen beyond this host.
    #[error("an insecure server listens on loopback only")]
    NotLoopback,
    /// The socket failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

struct App {
    server: Server,
    requests: Semaphore,
    streams: Arc<Semaphore>,
    /// The bytes of all bodies that are in memory.
    body_bytes: Arc<Semaphore>,
    stopping: watch::Sender<bool>,
}

type Shared = State<Arc<App>>;

impl Server {
    /// A server that refuses to start until it has a secret or a token, or is marked insecure.
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            verify: None,
            tokens: Vec::new(),
            public_url: None,
            insecure: false,
            early: Early::Park,
            max_body: 32 << 20,
            timeout: Duration::from_secs(10),
        }
    }

    /// Takes only webhooks that one of the secrets has signed. Without this, webhooks need a token.
    pub fn verify(self, scheme: Scheme, secrets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { verify: Some((scheme, secrets.into_iter().map(Into::into).collect())), ..self }
    }

    /// Adds a bearer token for the account `default`. Without any, only webhooks and `/healthz` are served.
    pub fn token(self, token: impl Into<String>) -> Self {
        self.account_token(crate::process::DEFAULT_ACCOUNT, token)
    }

    /// Adds a bearer token that stands for an account. It reaches only the rows that the account may use, owns those
    /// that it makes, and opens neither webhooks nor metrics.
    pub fn account_token(mut self, account: impl Into<String>, token: impl Into<String>) -> Self {
        self.tokens.push((token.into(), account.into()));
        self
    }

    /// Sets the URL under which senders reach the server, such as `https://example.com`. Twilio signs it.
    pub fn public_url(self, url: impl Into<String>) -> Self {
        Self { public_url: Some(url.into()), ..self }
    }

    /// Opens the routes that have no secret or token of their own: for trying things out, or behind your own checks.
    pub fn insecure(self) -> Self {
        Self { insecure: true, ..self }
    }

    /// Sets what happens to early events.
    pub fn early(self, early: Early) -> Self {
        Self { early, ..self }
    }

    /// Sets the largest body, in bytes. The default is 32 MiB.
    pub fn max_body(self, bytes: usize) -> Self {
        Self { max_body: bytes.min(1 << 30), ..self }
    }

    /// Sets how long a client may take over its headers, and over a small body. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The routes, to mount in an axum app.
    ///
    /// # Errors
    /// If a secret is missing or unusable, or Twilio's scheme has no public URL.
    pub fn router<S: Clone + Send + Sync + 'static>(self) -> Result<Router<S>, ServerError> {
        self.app().map(routes)
    }

    fn app(self) -> Result<Arc<App>, ServerError> {
        self.check_secrets()?;
        Ok(Arc::new(App {
            requests: Semaphore::new(IN_FLIGHT),
            streams: Arc::new(Semaphore::new(IN_FLIGHT)),
            body_bytes: Arc::new(Semaphore::new(self.max_body.saturating_add(16 << 20).min(Semaphore::MAX_PERMITS))),
            stopping: watch::Sender::new(false),
            server: self,
        }))
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("store", &self.store).finish_non_exhaustive()
    }
}

impl App {
    fn store(&self) -> &Store {
        &self.server.store
    }

    /// A machine's declared name, from that or its snake case.
    fn machine(&self, name: &str) -> Result<&str, Error> {
        let machines = &self.store().shared.machines;
        let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
        let found = machines.get_key_value(name).or_else(|| machines.iter().find(|(it, _)| plain(it) == plain(name)));
        found.map(|(declared, _)| declared.as_str()).ok_or_else(|| Error::not_found("machine", name))
    }
}

fn routes<S: Clone + Send + Sync + 'static>(app: Arc<App>) -> Router<S> {
    Router::new()
        .route("/machines/{machine}/{key}", get(rows::read).post(rows::command))
        .route("/machines/{machine}/{key}/log", get(stream::log))
        .route("/machines/{machine}/{key}/questions/{question}", post(rows::answer))
        .route("/machines/{machine}/{key}/runs/{run}/interrupt", post(rows::interrupt))
        .route_layer(middleware::from_fn_with_state(app.clone(), auth::guard_row))
        .route("/metrics", get(metrics))
        .route("/hooks", post(hooks::all))
        .route("/hooks/{machine}", post(hooks::one))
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
    app.store().shared.metrics.count_request(response.status().as_str());
    match response.extensions().get::<Problem>() {
        Some(problem) => tracing::warn!(%method, path, status, ms, error = problem.error, "a request was refused"),
        None => tracing::debug!(%method, path, status, ms, "a request was answered"),
    }
    response
}

async fn health(State(app): Shared) -> Result<Response, Problem> {
    app.store().shared.database.read("SELECT version FROM fromset_schema", &[]).await?;
    Ok(problem::json(StatusCode::OK, &serde_json::json!({ "status": "ok" })))
}

async fn metrics(State(app): Shared, headers: HeaderMap) -> Result<impl IntoResponse, Problem> {
    app.server.check_operator(&headers)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.store().metrics().await))
}
