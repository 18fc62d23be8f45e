//! Where Stripe keeps each kind of object.

pub(super) const BASE_URL: &str = "https://api.stripe.com";

/// The URL of one object and that of their list, from how the names of their events begin.
pub(super) fn urls(base_url: &str, kind: &str) -> (String, String) {
    let resource = match kind {
        "customer.subscription" | "customer.tax_id" | "charge.dispute" | "charge.refund" => {
            kind.rsplit('.').next().unwrap_or(kind).to_owned()
        }
        _ => kind.replacen("issuing_", "issuing.", 1).replace('.', "/"),
    };
    let url = format!("{}/v1/{resource}s", base_url.trim_end_matches('/').trim_end_matches("/v1"));
    // Without it, the list leaves out those that were canceled.
    let all = if resource == "subscription" { "&status=all" } else { "" };
    (format!("{url}/{{key}}"), format!("{url}?limit=100{all}"))
}
