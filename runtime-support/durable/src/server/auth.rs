//! Who may call: tokens, and the signatures of webhooks.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::Response;
use fromset::webhook::{self, Scheme, VerifyError};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Problem, Server, ServerError, Shared};

pub(super) async fn require_token(State(app): Shared, request: Request, next: Next) -> Result<Response, Problem> {
    app.server.check_token(request.headers())?;
    Ok(next.run(request).await)
}

impl Server {
    pub(super) fn check_secrets(&self) -> Result<(), ServerError> {
        match &self.verify {
            Some((_, secrets)) if secrets.is_empty() => return Err(ServerError::NoSecret),
            Some((Scheme::Twilio, _)) if self.public_url.is_none() => return Err(VerifyError::MissingUrl.into()),
            Some((scheme, secrets)) => secrets.iter().try_for_each(|secret| scheme.check_secret(secret))?,
            None if self.tokens.is_empty() && !self.insecure => return Err(ServerError::NoSecret),
            None => {}
        }
        if self.tokens.iter().any(|token| token.trim().is_empty()) {
            Err(VerifyError::BadSecret.into())
        } else {
            Ok(())
        }
    }

    fn check_token(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.tokens.is_empty() && self.insecure {
            return check_not_cross_site(headers);
        }
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // Hashes have one length, so that the comparison does not give the token's away.
        let given = given.map(|(_, token)| Sha256::digest(token.trim()));
        match given {
            Some(given) if self.tokens.iter().any(|token| Sha256::digest(token)[..].ct_eq(&given[..]).into()) => Ok(()),
            _ => Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", "this route needs a valid bearer token")),
        }
    }

    pub(super) fn check_hook(
        &self,
        uri: &Uri,
        map: &HeaderMap,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<(), Problem> {
        let Some((scheme, secrets)) = &self.verify else {
            return if self.insecure { check_not_cross_site(map) } else { self.check_token(map) };
        };
        let url = self.public_url.as_deref().map(|public| called_url(public, uri)).unwrap_or_default();
        let request = webhook::Request::new(headers, body).url(&url).now(self.store.now());
        webhook::verify(*scheme, secrets, &request).map_err(|error| {
            let code = if error == VerifyError::Expired { "expired_signature" } else { "bad_signature" };
            Problem::new(StatusCode::UNAUTHORIZED, code, error)
        })
    }
}

/// Any web page can make a browser post to loopback, so an open route takes nothing from another site.
fn check_not_cross_site(headers: &HeaderMap) -> Result<(), Problem> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match text(header::ORIGIN) {
        Some(origin) if origin.split_once("://").map(|(_, host)| host) != text(header::HOST) => {
            Err(Problem::new(StatusCode::FORBIDDEN, "cross_site", "an open route takes no request from another site"))
        }
        _ => Ok(()),
    }
}

/// What the sender called. The public URL may be the server's root, or the hook's own.
fn called_url(public: &str, uri: &Uri) -> String {
    let public = public.split('?').next().unwrap_or(public).trim_end_matches('/');
    let (root, query) = (public.strip_suffix(uri.path()).unwrap_or(public), uri.query());
    format!("{root}{}{}{}", uri.path(), query.map_or("", |_| "?"), query.unwrap_or_default())
}
