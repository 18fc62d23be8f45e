//! Lookups and lists, against a mock on loopback that answers as Stripe's API does.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use fromset_durable::{Export, Lookup};
use serde_json::{Value, json};

use crate::backfill::{SUBSCRIPTION, ago, brief, hook, reconcile, subscription};
use crate::world::*;

const KEY: &str = "rk_test_1";

/// Newest first, and every fifth canceled.
fn all() -> Vec<Value> {
    (0..250)
        .rev()
        .map(|n| subscription(&format!("sub/{n}"), if n % 5 == 0 { "canceled" } else { "active" }, "pro"))
        .collect()
}

fn answer(headers: &HeaderMap, found: Option<Value>) -> Response {
    let error = |status: StatusCode| {
        (status, json!({ "error": { "type": "invalid_request_error" } }).to_string()).into_response()
    };
    match found {
        _ if headers["authorization"] != format!("Bearer {KEY}") => error(StatusCode::UNAUTHORIZED),
        Some(found) => found.to_string().into_response(),
        None => error(StatusCode::NOT_FOUND),
    }
}

async fn list(State(requests): State<Arc<AtomicUsize>>, RawQuery(query): RawQuery, headers: HeaderMap) -> Response {
    if requests.fetch_add(1, Ordering::Relaxed) == 1 {
        return StatusCode::TOO_MANY_REQUESTS.into_response();
    }
    let query: HashMap<_, _> = form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect();
    let mut objects = all();
    objects.retain(|it| it["status"] != "canceled" || query.get("status").is_some_and(|status| status == "all"));
    let start =
        query.get("starting_after").map_or(0, |last| objects.iter().position(|it| it["id"] == **last).unwrap() + 1);
    let end = objects.len().min(start + query.get("limit").map_or(10, |limit| limit.parse().unwrap()));
    let page = json!({ "object": "list", "data": objects[start..end], "has_more": end < objects.len(), "url": "/v1/subscriptions" });
    answer(&headers, Some(page))
}

/// A sender that pages by `Link`, as far as the page's name says.
async fn linked(Path(page): Path<String>) -> Response {
    let next = match page.as_str() {
        "first" => "</linked/last>; rel=\"next\"",
        "round" => "</linked/round>; rel=\"next\"",
        "away" => "<http://127.0.0.1:1/linked/last>; rel=\"next\"",
        _ => "</linked/first>; rel=\"prev\"",
    };
    ([("link", next)], json!([subscription(&page, "active", "pro")]).to_string()).into_response()
}

async fn mock() -> String {
    let one = async |Path(id): Path<String>, headers: HeaderMap| {
        answer(&headers, all().into_iter().find(|it| it["id"] == id))
    };
    let wrapped = async |Path(id): Path<String>| json!({ "data": subscription(&id, "paused", "max") }).to_string();
    let routes = Router::new().route("/v1/subscriptions", get(list)).route("/v1/subscriptions/{id}", get(one));
    let routes =
        routes.route("/linked/{page}", get(linked)).route("/wrapped/{id}", get(wrapped)).with_state(Arc::default());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async { axum::serve(listener, routes).await });
    format!("http://{address}")
}

/// The mock's `Date` is the real one.
fn at_present(world: World) -> World {
    World { clock: fromset_durable::Clock::system(), ..world }
}

on_both! {
    async fn stripe_needs_only_its_key_to_settle_a_tie(world) {
        let store = world.builder(SUBSCRIPTION).lookup("stripe", Lookup::stripe(KEY).base_url(mock().await)).open(&world.url).await.unwrap();
        for key in ["sub/1", "gone"] {
            for (status, before) in [("past_due", "active"), ("active", "past_due")] {
                let data = json!({ "object": subscription(key, status, "old"), "previous_attributes": { "status": before } });
                post(&store, &[], json!({ "id": status, "type": "customer.subscription.updated", "created": ago(1), "data": data })).await;
            }
        }
        work(&store).await;
        assert_eq!((brief(&store, "Subscription/sub/1").await, row(&store, "Subscription/sub/1").await.waiting), ("active pro GrantAccess".into(), 0));
        assert_eq!(dead_reason(&store).await, "the sender answered 404");
    }

    async fn backfill_and_reconcile_page_through_stripes_list(world) {
        let (world, url) = (at_present(world), mock().await);
        let open = async |key| world.builder(SUBSCRIPTION).lookup("stripe", Lookup::stripe(key).base_url(&url)).open(&world.url).await.unwrap();
        let store = open(KEY).await;
        for key in ["sub/1", "stray"] {
            hook(&store, "customer.subscription.updated", store.now().unix() - 5, subscription(key, "past_due", "pro")).await;
        }
        assert_eq!(reconcile(&store, "Subscription", Export::sender(), false).await.len(), 251);
        let done = store.backfill("Subscription", Export::sender(), drop).await.unwrap();
        assert_eq!((done.loaded, done.updated), (249, 1));
        assert_eq!(reconcile(&store, "Subscription", Export::sender(), false).await, ["stray extra"]);
        let stale = subscription("sub/2", "past_due", "old");
        assert_eq!(hook(&store, "customer.subscription.updated", store.now().unix() - 60, stale).await, "ignore");
        let refused = open("rk_wrong").await.backfill("Subscription", Export::sender(), drop).await.unwrap_err().to_string();
        assert!(refused.starts_with("the sender answered 401") && !refused.contains("rk_"), "{refused}");
    }

    async fn any_sender_needs_a_url_and_its_token_goes_nowhere_else(world) {
        let url = mock().await;
        let open = async |lookup| world.builder(SUBSCRIPTION).lookup("Subscription", lookup).open(&world.url).await;
        let listing = async |page| open(Lookup::new(format!("{url}/wrapped/{{key}}")).list(format!("{url}/linked/{page}"))).await.unwrap();
        let store = listing("first").await;
        assert_eq!(store.backfill("Subscription", Export::sender(), drop).await.unwrap().loaded, 2);
        store.look_up(&pid("Subscription/last")).await.unwrap();
        work(&store).await;
        assert_eq!(brief(&store, "Subscription/last").await, "paused max RevokeAccess");
        for (page, expected) in [("round", "leads back"), ("away", "another host")] {
            let error = listing(page).await.backfill("Subscription", Export::sender(), drop).await.unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
        for wrong in [format!("{url}/wrapped"), "http://{key}.localhost/".to_owned()] {
            assert!(open(Lookup::new(wrong)).await.unwrap_err().to_string().contains("needs `{key}`"));
        }
    }
}
