//! A program as a provider. Event data reaches it on stdin alone, never through a shell or its arguments.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::sync::mpsc;

use super::protocol::{self, MAX_MESSAGE};
use super::{Phase, Provider, ProviderError, Run};

/// `EX_DATAERR`: the input is wrong, so no other attempt is made.
const FATAL_STATUS: i32 = 65;
/// How much of the end of stderr goes into a failure's message.
const STDERR_TAIL: usize = 2048;

/// Runs a program for each attempt, with the run as one line of JSON on stdin, and reads JSON lines from its stdout.
///
/// Exit status 0 is success, 65 is a failure for good, and any other is worth another attempt.
#[derive(Clone)]
#[must_use]
pub struct CommandProvider {
    command: Vec<OsString>,
    cleanup: [Vec<OsString>; 3],
    folder: Option<PathBuf>,
    asks: bool,
    environment: Vec<(String, OsString)>,
}

// By hand, as the environment may hold a password.
impl std::fmt::Debug for CommandProvider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CommandProvider").field("command", &self.command).finish_non_exhaustive()
    }
}

fn words(command: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
    command.into_iter().map(Into::into).collect()
}

impl CommandProvider {
    /// The program and its arguments.
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            command: words(command),
            cleanup: Default::default(),
            folder: None,
            asks: false,
            environment: Vec::new(),
        }
    }

    /// Sets the folder in which the programs run.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Sets an environment variable for the programs.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Keeps stdin open after the first line, so that the program can ask questions and read the answers.
    pub fn asks(self) -> Self {
        Self { asks: true, ..self }
    }

    /// Sets the program for [`Provider::close`]. It gets the same line on stdin.
    pub fn on_close(self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.on(Phase::Close, words(command))
    }

    /// Sets the program for [`Provider::dispose`].
    pub fn on_dispose(self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.on(Phase::Dispose, words(command))
    }

    /// Sets the program for [`Provider::release`].
    pub fn on_release(self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.on(Phase::Release, words(command))
    }

    fn on(mut self, phase: Phase, command: Vec<OsString>) -> Self {
        self.cleanup[phase as usize] = command;
        self
    }

    async fn clean(&self, phase: Phase, run: &Run) -> Result<(), ProviderError> {
        let command = &self.cleanup[phase as usize];
        if command.is_empty() { Ok(()) } else { self.execute(command, run, Stdio::null()).await }
    }

    async fn execute(&self, words: &[OsString], run: &Run, stdout: Stdio) -> Result<(), ProviderError> {
        let (program, arguments) = words.split_first().ok_or_else(|| ProviderError::fatal("the command is empty"))?;
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped());
        command.envs(self.environment.iter().map(|(name, value)| (name, value))).env("FROMSET_RUN", run.key());
        let (route, pid) = (run.route(), Some(run.pid().as_str()).filter(|_| !run.is_destination()));
        let (destination, conversation) = (route.destination.as_deref(), route.conversation.as_deref());
        for (name, value) in
            [("FROMSET_PID", pid), ("FROMSET_REPLY_TO", destination), ("FROMSET_CONVERSATION", conversation)]
        {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env_remove("FROMSET_HOOK_SECRET").env_remove("FROMSET_TOKEN");
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let mut group = Group::spawn(&mut command)
            .map_err(|error| ProviderError::retry(format_args!("cannot start {}: {error}", program.display())))?;
        let (stdin, stdout, stderr) = (group.child.stdin.take(), group.child.stdout.take(), group.child.stderr.take());

        let (lines, unwritten) = mpsc::unbounded_channel();
        let _ = lines.send(protocol::request(run));
        let answers = Some(lines).filter(|_| self.asks && stdout.is_some());
        let (.., stderr) =
            tokio::try_join!(feed(stdin, unwritten), listen(stdout, run, answers), async { Ok(tail(stderr).await) })?;
        // Last, so that the group can still be killed while something that the child started holds its output open.
        let status = group.wait().await?;
        let message = format!("{} ended with {status}: {stderr}", program.display());
        let message = message.trim_end_matches([':', ' ']);
        match status.code() {
            Some(0) => Ok(()),
            Some(FATAL_STATUS) => Err(ProviderError::fatal(message)),
            Some(_) => Err(ProviderError::retry(message)),
            None => Err(ProviderError::unknown(message)),
        }
    }
}

impl Provider for CommandProvider {
    async fn run(&self, run: &Run) -> Result<(), ProviderError> {
        self.execute(&self.command, run, if run.is_destination() { Stdio::null() } else { Stdio::piped() }).await
    }

    async fn close(&self, run: &Run) -> Result<(), ProviderError> {
        self.clean(Phase::Close, run).await
    }

    async fn dispose(&self, run: &Run) -> Result<(), ProviderError> {
        self.clean(Phase::Dispose, run).await
    }

    async fn release(&self, run: &Run) -> Result<(), ProviderError> {
        self.clean(Phase::Release, run).await
    }
}

/// A program need not read its input.
async fn feed(stdin: Option<ChildStdin>, mut lines: mpsc::UnboundedReceiver<String>) -> Result<(), ProviderError> {
    let Some(mut stdin) = stdin else { return Ok(()) };
    while let Some(line) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
    Ok(())
}

async fn listen(
    stdout: Option<ChildStdout>,
    run: &Run,
    answers: Option<mpsc::UnboundedSender<String>>,
) -> Result<(), ProviderError> {
    let Some(mut stdout) = stdout.map(BufReader::new) else { return Ok(()) };
    let mut line = Vec::new();
    while (&mut stdout).take(MAX_MESSAGE as u64 + 1).read_until(b'\n', &mut line).await? > 0 {
        let message = protocol::parse(&line)?;
        line.clear();
        match (message.get("ask").and_then(Value::as_str), &answers) {
            (Some(name), Some(answers)) => {
                let answer = run.ask(name, message["prompt"].clone()).await?;
                let _ = answers.send(format!("{}\n", json!({ "answer": answer })));
            }
            (Some(_), None) => return Err(ProviderError::violation("a program that asks needs `asks = true`")),
            (None, _) => protocol::obey(run, message).await?,
        }
    }
    Ok(())
}

/// Reads a stream to its end, and gives the last of it.
pub(crate) async fn tail(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut tail = Vec::new();
    if let Some(mut stream) = stream {
        tail.reserve(4 * STDERR_TAIL);
        while stream.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
            tail.drain(..tail.len().saturating_sub(STDERR_TAIL));
        }
    }
    String::from_utf8_lossy(&tail).trim().to_owned()
}

/// A child and all that it starts. They are killed if it is dropped before the child has ended.
pub(crate) struct Group {
    pub child: Child,
}

impl Group {
    pub fn spawn(command: &mut tokio::process::Command) -> std::io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        Ok(Self { child: command.kill_on_drop(true).spawn()? })
    }

    pub async fn wait(&mut self) -> std::io::Result<std::process::ExitStatus> {
        self.child.wait().await
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        // The child has an id only until it is reaped, so the group cannot be another's.
        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
