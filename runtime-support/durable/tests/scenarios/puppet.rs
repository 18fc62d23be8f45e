//! A provider that a test steers.

use std::sync::{Arc, Mutex};

use fromset_durable::{Provider, ProviderError, Run};
use tokio::sync::{mpsc, oneshot};

/// It notes every call. The methods that are `held` wait for the test, and those that are `failing` fail.
#[derive(Clone)]
pub struct Puppet(Arc<Strings>);

struct Strings {
    held: &'static [&'static str],
    failing: Mutex<Vec<&'static str>>,
    calls: Mutex<Vec<(&'static str, String)>>,
    waiting: mpsc::UnboundedSender<Call>,
    next: tokio::sync::Mutex<mpsc::UnboundedReceiver<Call>>,
}

/// A method that waits for the test.
pub struct Call {
    pub run: Run,
    result: oneshot::Sender<Result<(), ProviderError>>,
}

impl Call {
    pub fn succeed(self) {
        let _ = self.result.send(Ok(()));
    }

    pub fn fail(self, error: ProviderError) {
        let _ = self.result.send(Err(error));
    }
}

impl Puppet {
    pub fn holding(held: &'static [&'static str]) -> Self {
        let (waiting, next) = mpsc::unbounded_channel();
        Self(Arc::new(Strings { held, failing: Mutex::default(), calls: Mutex::default(), waiting, next: next.into() }))
    }

    pub fn free() -> Self {
        Self::holding(&[])
    }

    pub fn set_failing(&self, methods: &[&'static str]) {
        *self.0.failing.lock().unwrap() = methods.to_vec();
    }

    pub async fn next(&self) -> Call {
        self.0.next.lock().await.recv().await.unwrap()
    }

    /// The methods called since the last time that this was asked.
    pub fn take_calls(&self) -> Vec<&'static str> {
        self.0.calls.lock().unwrap().drain(..).map(|(method, _)| method).collect()
    }

    /// The idempotency key of each attempt.
    pub fn runs(&self) -> Vec<String> {
        let calls = self.0.calls.lock().unwrap();
        calls.iter().filter(|(method, _)| *method == "run").map(|(_, key)| key.clone()).collect()
    }

    async fn act(&self, method: &'static str, run: &Run) -> Result<(), ProviderError> {
        self.0.calls.lock().unwrap().push((method, run.key().to_owned()));
        if self.0.failing.lock().unwrap().contains(&method) {
            return Err(ProviderError::retry("it broke"));
        }
        if !self.0.held.contains(&method) {
            return Ok(());
        }
        let (result, decided) = oneshot::channel();
        let _ = self.0.waiting.send(Call { run: run.clone(), result });
        decided.await?
    }
}

impl Provider for Puppet {
    async fn run(&self, run: &Run) -> Result<(), ProviderError> {
        self.act("run", run).await
    }

    async fn interrupt(&self, run: &Run) -> Result<(), ProviderError> {
        self.act("interrupt", run).await
    }

    async fn close(&self, run: &Run) -> Result<(), ProviderError> {
        self.act("close", run).await
    }

    async fn dispose(&self, run: &Run) -> Result<(), ProviderError> {
        self.act("dispose", run).await
    }

    async fn release(&self, run: &Run) -> Result<(), ProviderError> {
        self.act("release", run).await
    }
}
