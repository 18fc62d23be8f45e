//! Why a run stops.

use std::io;

use fromset_core::json::DecodeError;
use fromset_tools::interpret::StepError;

use fromset_records::csv::TITLE_LINES;
use fromset_records::{Flaw, Halt};

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("cannot read {name}: {source}")]
    Read { name: String, source: io::Error },
    #[error("{name}, line {line}: {problem}")]
    Line { name: String, line: usize, problem: Problem },
    #[error("{0}")]
    Write(#[from] io::Error),
    /// A machine that got no event cannot start.
    #[error(transparent)]
    Start(#[from] Problem),
}

/// What is wrong at one place of the events.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("broken JSON at column {column}: {cause}")]
    Json { column: usize, cause: String },
    #[error("expected an event as a JSON object, found {0:?}")]
    NotAnObject(String),
    #[error(transparent)]
    File(Flaw),
    #[error("the event is over the limit of {0} bytes; raise it with --max-line")]
    TooLong(usize),
    #[error("this is neither JSON nor a CSV header with a column for the event's name, such as `event`, nor is one in the next {} lines", TITLE_LINES - 1)]
    NoHeader,

    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("`{machine}` asks the host guard `{guard}`; answer it with --guard {guard}=true or --guard {guard}=false")]
    Guard { machine: String, guard: String },
    #[error("`{machine}` cannot step: {error}")]
    Step { machine: String, error: StepError },
    #[error("the row {key:?} is at its limit of {limit} waiting events; raise it with --max-waiting")]
    Overflow { key: String, limit: usize },
    #[error("the record fits several machines; add \"machine\" to say which")]
    WhichMachine,
    #[error("there is no machine {0:?}")]
    UnknownMachine(String),
    /// Not the events' fault.
    #[error(transparent)]
    Write(#[from] io::Error),
}

impl Problem {
    pub fn step(machine: &str, error: StepError) -> Self {
        let machine = machine.to_owned();
        match error {
            StepError::UnansweredGuard(guard) => Self::Guard { machine, guard },
            error => Self::Step { machine, error },
        }
    }

    pub fn at(self, line: usize) -> Stop {
        Stop::At(line, self)
    }
}

/// Why reading stopped, before the file's name is added.
#[derive(Debug)]
pub enum Stop {
    Read(io::Error),
    At(usize, Problem),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Read(error)
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Read(error) => Self::Read(error),
            Halt::At(line, Flaw::TooLong(limit)) => Problem::TooLong(limit).at(line),
            Halt::At(line, Flaw::NoHeader) => Problem::NoHeader.at(line),
            Halt::At(line, flaw) => Problem::File(flaw).at(line),
        }
    }
}

impl Stop {
    /// A fault in the JSON text that starts on `line`.
    pub fn json(line: usize, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).replace("EOF", "it ends");
        Problem::Json { column: error.column(), cause }.at(line + error.line().saturating_sub(1))
    }

    pub fn in_file(self, name: String) -> ReplayError {
        match self {
            Self::Read(source) => ReplayError::Read { name, source },
            Self::At(_, Problem::Write(error)) => error.into(),
            Self::At(line, problem) => ReplayError::Line { name, line, problem },
        }
    }
}
