//! Who may call with a token.

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use fromset::webhook::VerifyError;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::app::Shared;
use super::problem::Problem;
use super::settings::{Server, ServerError};
use crate::Error;
use crate::record::account::DEFAULT_ACCOUNT;

/// The account that a request's token stands for.
#[derive(Clone)]
pub(super) struct Bearer(pub String);

#[derive(serde::Deserialize)]
pub(super) struct RowPath {
    machine: String,
    key: String,
}

/// Lets a request through if its token's account may use the row.
pub(super) async fn guard_row(
    State(app): Shared,
    Path(path): Path<RowPath>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (account, store) = (app.server.check_token(request.headers())?.to_owned(), app.store());
    // With one account there is nothing to keep apart.
    if store.shared.accounts.all.len() > 1 {
        match store.engine.instance(&app.pid(&path.machine, &path.key)?).await? {
            Some(instance) => store.shared.accounts.check_may_use(&account, instance.process.account())?,
            // A live log of a row that does not exist yet could turn out to be another's.
            None if request.method() == Method::GET => store
                .shared
                .accounts
                .check_may_use(&account, DEFAULT_ACCOUNT)
                .map_err(|_| Error::not_found("row", &path.key))?,
            None => {}
        }
    }
    request.extensions_mut().insert(Bearer(account));
    Ok(next.run(request).await)
}

impl Server {
    pub(super) fn check_secrets(&self) -> Result<(), ServerError> {
        if self.senders.is_empty() && self.tokens.is_empty() && !self.insecure {
            return Err(ServerError::NoSecret);
        }
        for sender in &self.senders {
            match sender.scheme {
                _ if sender.secrets.is_empty() => return Err(ServerError::NoSecret),
                scheme if scheme.signs_url() && self.public_url.is_none() => return Err(VerifyError::MissingUrl.into()),
                scheme => sender.secrets.iter().try_for_each(|secret| scheme.check_secret(secret))?,
            }
            if let Some(name) =
                sender.machines.iter().flatten().find(|it| !self.store.shared.machines.contains_key(*it))
            {
                return Err(ServerError::UnknownMachine(name.clone()));
            }
        }
        if self.tokens.iter().any(|(token, _)| token.trim().is_empty()) {
            Err(VerifyError::BadSecret.into())
        } else {
            Ok(())
        }
    }

    /// Gives the token's account.
    pub(super) fn check_token(&self, headers: &HeaderMap) -> Result<&str, Problem> {
        if self.tokens.is_empty() && self.insecure {
            return check_not_cross_site(headers).map(|()| DEFAULT_ACCOUNT);
        }
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // Hashes have one length, so that the comparison does not give the token's away.
        let given = given.map(|(_, token)| Sha256::digest(token.trim()));
        let is_given = |token: &str| given.is_some_and(|given| Sha256::digest(token)[..].ct_eq(&given[..]).into());
        let account = self.tokens.iter().find(|(token, _)| is_given(token)).map(|(_, account)| account.as_str());
        account.ok_or_else(|| {
            Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", "this route needs a valid bearer token")
        })
    }

    /// For what touches the rows of every account.
    pub(super) fn check_operator(&self, headers: &HeaderMap) -> Result<(), Problem> {
        Ok(self.store.shared.accounts.check_may_use(self.check_token(headers)?, DEFAULT_ACCOUNT)?)
    }

    /// For a webhook that no sender's signature covers.
    pub(super) fn check_unsigned(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.insecure { check_not_cross_site(headers) } else { self.check_operator(headers) }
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
