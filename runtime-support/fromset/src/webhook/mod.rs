//! Verifies the signatures of webhooks.
