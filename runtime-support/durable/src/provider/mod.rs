//! Providers carry out effects, outside any transaction.

mod command;
mod control;
mod http;
mod policy;
mod progress;
mod protocol;
mod run;
mod settle;
mod supervise;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use self::command::CommandProvider;
pub(crate) use self::command::{Group, tail};
pub use self::http::HttpProvider;
pub use self::policy::Policy;
pub(crate) use self::progress::Progress;
use self::progress::{Ending, Phase};
pub use self::run::Run;
use crate::RunStatus;

/// Carries out an effect, or answers a lookup.
///
/// Only [`Provider::run`] is needed. However an attempt ends, `close`, `dispose` and `release` follow, in that order,
/// each even if the one before failed. One that fails is tried again on its own, perhaps in another process, so they
/// should find what to clean up by [`Run::key`] or [`Run::handle`].
pub trait Provider: Send + Sync + 'static {
    /// Does the work. The future is dropped if the run is interrupted or times out.
    fn run(&self, run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send;

    /// Asks the work to stop, before the future of `run` is dropped. The run is fenced off already.
    fn interrupt(&self, _run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send {
        async { Ok(()) }
    }

    /// Closes the run.
    fn close(&self, _run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send {
        async { Ok(()) }
    }

    /// Disposes of the provider's handle.
    fn dispose(&self, _run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send {
        async { Ok(()) }
    }

    /// Releases what the run leased, such as a folder or a lock.
    fn release(&self, _run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send {
        async { Ok(()) }
    }
}

/// A provider that is one async function, with nothing to clean up.
pub fn provider_fn<F, R>(work: F) -> impl Provider
where
    F: Fn(Run) -> R + Send + Sync + 'static,
    R: Future<Output = Result<(), ProviderError>> + Send,
{
    struct Function<F>(F);

    impl<F, R> Provider for Function<F>
    where
        F: Fn(Run) -> R + Send + Sync + 'static,
        R: Future<Output = Result<(), ProviderError>> + Send,
    {
        fn run(&self, run: &Run) -> impl Future<Output = Result<(), ProviderError>> + Send {
            self.0(run.clone())
        }
    }

    Function(work)
}

/// Why an attempt failed. With `?`, any error becomes one that is worth another attempt.
///
/// Its message is stored and logged, so keep secrets out of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderError(Ending);

impl ProviderError {
    /// The attempt failed, and another may succeed.
    pub fn retry(message: impl fmt::Display) -> Self {
        Self::new(RunStatus::Retrying, message)
    }

    /// The attempt failed, and so would any other.
    pub fn fatal(message: impl fmt::Display) -> Self {
        Self::new(RunStatus::Failed, message)
    }

    /// The work may or may not have happened. It is tried again, unless it is to run at most once.
    pub fn unknown(message: impl fmt::Display) -> Self {
        Self::new(RunStatus::Unknown, message)
    }

    fn violation(message: impl fmt::Display) -> Self {
        Self::new(RunStatus::ProviderContractViolation, message)
    }

    fn new(status: RunStatus, message: impl fmt::Display) -> Self {
        Self(Ending { status, detail: Some(message.to_string().chars().take(4096).collect()) })
    }
}

impl<E: std::error::Error> From<E> for ProviderError {
    fn from(error: E) -> Self {
        Self::retry(error)
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.detail.as_deref().unwrap_or(self.0.status.name()))
    }
}

/// One of a provider's methods.
#[derive(Clone, Copy)]
enum Call {
    Run,
    Interrupt,
    Clean(Phase),
}

type Methods = dyn Fn(Call, Run) -> BoxFuture<'static, Result<(), ProviderError>> + Send + Sync;

/// A provider with its type erased.
#[derive(Clone)]
pub(crate) struct Registered {
    call: Arc<Methods>,
    pub policy: Policy,
}

impl Registered {
    pub fn new(provider: impl Provider, policy: Policy) -> Self {
        let provider = Arc::new(provider);
        let call = move |call, run: Run| -> BoxFuture<'static, _> {
            let provider = provider.clone();
            Box::pin(async move {
                match call {
                    Call::Run => provider.run(&run).await,
                    Call::Interrupt => provider.interrupt(&run).await,
                    Call::Clean(Phase::Close) => provider.close(&run).await,
                    Call::Clean(Phase::Dispose) => provider.dispose(&run).await,
                    Call::Clean(Phase::Release) => provider.release(&run).await,
                }
            })
        };
        Self { call: Arc::new(call), policy }
    }
}
