//! A sender's raw webhook, read through the envelopes of one machine or of all.

use std::collections::BTreeMap;
use std::sync::Arc;

use fromset::json::{DecodeError, Decoded};
use fromset::{Delivery, Pid, Reason};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::limits::check_text_depth;
use crate::machine::{Event, Hosted};
use crate::tx::{Tx, Wants};
use crate::{Command, DeadLetter, Early, Error, Origin, Receipt, Result};

/// What one machine made of a webhook.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Hooked {
    /// It was one of the machine's events. If it was rejected, it is also a dead letter.
    #[non_exhaustive]
    Stepped {
        /// The row.
        pid: Pid,
        /// The outcome.
        #[serde(flatten)]
        receipt: Receipt,
    },
    /// The machine has no event of this type.
    #[non_exhaustive]
    Unknown {
        /// The machine's name.
        machine: String,
        /// The event's wire name.
        #[serde(rename = "unknown")]
        name: String,
    },
    /// It could not be decoded or decided, or its id came before with another payload. It is a dead letter.
    #[non_exhaustive]
    Dead {
        /// The machine's name.
        machine: String,
        /// The dead letter's id.
        #[serde(rename = "dead")]
        id: String,
        /// The kind of fault, as in [`DeadLetter::code`].
        #[serde(rename = "error")]
        code: String,
        /// The cause, as a sentence.
        message: String,
    },
}

/// A webhook as a dead letter keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RawHook {
    pub headers: BTreeMap<String, String>,
    pub body: Arc<str>,
}

impl RawHook {
    /// Leaves out every header that may hold a credential.
    fn new(headers: &[(&str, &str)], body: &[u8]) -> Self {
        let is_secret = |name: &str| {
            ["auth", "cookie", "signature", "secret", "token", "key", "jwt"].iter().any(|word| name.contains(word))
                && !name.contains("idempotency")
        };
        let headers = headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), (*value).to_owned()));
        Self {
            headers: headers.filter(|(name, _)| !is_secret(name)).collect(),
            body: String::from_utf8_lossy(body).into(),
        }
    }
}

/// A webhook that one machine has read.
pub(crate) enum Read {
    Event(Box<Command>, Event),
    Unknown { machine: String, name: String },
    Faulty { machine: String, key: Option<String>, code: &'static str, reason: String, hook: RawHook },
}

impl Read {
    fn new(machine: &dyn Hosted, headers: &[(&str, &str)], body: &[u8], early: Early) -> Result<Self, DecodeError> {
        let name = machine.name();
        Ok(match machine.decode(headers, body)? {
            Decoded::Event(Delivery { key, id, stamp, event }) => {
                let command = Command::new(Pid::new(name, &key), &event.name).origin(Origin::Hook);
                Self::Event(Box::new(Command { id, stamp, early, ..command }), event)
            }
            Decoded::UnknownStatus { delivery, status } => Self::Faulty {
                machine: name.to_owned(),
                key: Some(delivery.key),
                code: "rejected",
                reason: format!("{}: {status:?}", Reason::UnknownStatus),
                hook: RawHook::new(headers, body),
            },
            Decoded::NotOurs { name: unknown } => Self::Unknown { machine: name.to_owned(), name: unknown },
        })
    }

    /// Reads a webhook with each of the machines. One whose envelope does not fit it at all is passed over, unless
    /// none fits.
    pub fn all(machines: &[&dyn Hosted], headers: &[(&str, &str)], body: &[u8], early: Early) -> Result<Vec<Self>> {
        check_text_depth(body)?;
        let faulty = |machine: &dyn Hosted, error: DecodeError| Self::Faulty {
            machine: machine.name().to_owned(),
            key: None,
            code: "undecodable",
            reason: error.to_string(),
            hook: RawHook::new(headers, body),
        };
        let (mut reads, mut misfits) = (Vec::new(), Vec::new());
        for &machine in machines {
            match Self::new(machine, headers, body, early) {
                Ok(read) => reads.push(read),
                Err(error) if is_misfit(machine, &error) => misfits.push((machine, error)),
                Err(error) => reads.push(faulty(machine, error)),
            }
        }
        match misfits.into_iter().next().filter(|_| reads.is_empty()) {
            Some((_, error @ DecodeError::Malformed { .. })) => Err(error.into()),
            Some(_)
                if !body.trim_ascii_start().starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(body).is_ok() =>
            {
                Err(DecodeError::Malformed { cause: "expected a JSON object".to_owned() }.into())
            }
            Some((machine, error)) => Ok(vec![faulty(machine, error)]),
            None => Ok(reads),
        }
    }

    pub fn wants(reads: &[Self]) -> Wants {
        reads.iter().fold(Wants::default(), |wants, read| match read {
            Self::Event(command, event) => wants.event(command, event),
            _ => wants,
        })
    }

    /// The answer, if it takes no transaction.
    pub fn as_unknown(&self) -> Option<Hooked> {
        let Self::Unknown { machine, name } = self else { return None };
        Some(Hooked::Unknown { machine: machine.clone(), name: name.clone() })
    }
}

/// Whether the machine got no further with a body than it would with an empty one.
fn is_misfit(machine: &dyn Hosted, error: &DecodeError) -> bool {
    matches!(error, DecodeError::Malformed { .. }) || machine.decode(&[], b"{}").err().as_ref() == Some(error)
}

impl Wants {
    pub fn event(self, command: &Command, event: &Event) -> Self {
        event.needs.iter().fold(self.receipt(&command.pid, command.id.as_deref()), Self::row)
    }
}

impl Tx<'_> {
    pub async fn hook(&mut self, reads: &[Read]) -> Result<Vec<Hooked>> {
        let mut hooked = Vec::with_capacity(reads.len());
        for read in reads {
            let letter = match read {
                Read::Unknown { .. } => {
                    hooked.extend(read.as_unknown());
                    continue;
                }
                Read::Faulty { machine, key, code, reason, hook } => {
                    DeadLetter::hook(machine, key.clone(), hook, code, reason.clone(), self.now)
                }
                Read::Event(command, event) => match self.deliver_read(command, event).await {
                    Ok(receipt) => {
                        hooked.push(Hooked::Stepped { pid: command.pid.clone(), receipt });
                        continue;
                    }
                    Err(error) if error.blames_event() || matches!(error, Error::CommandIdConflict(_)) => {
                        DeadLetter::event(
                            &command.clone().data(event.data.clone()),
                            error.code(),
                            error.to_string(),
                            self.now,
                        )
                    }
                    Err(error) => return Err(error),
                },
            };
            let DeadLetter { machine, id, code, reason: message, .. } = letter.clone();
            hooked.push(Hooked::Dead { machine, id, code, message });
            self.bury(letter);
        }
        Ok(hooked)
    }

    /// Takes a dead webhook again, under today's source.
    pub async fn rehook(&mut self, machine: &str, hook: &RawHook) -> Result<()> {
        let headers: Vec<_> = hook.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        match Read::all(&[self.shared.machine(machine)?], &headers, hook.body.as_bytes(), Early::Park).as_deref() {
            Ok([Read::Event(command, event)]) => {
                drop(self.deliver_or_bury(&command.clone().data(event.data.clone())).await?)
            }
            Ok(reads) => drop(self.hook(reads).await?),
            Err(error) => self.bury(DeadLetter::hook(machine, None, hook, error.code(), error.to_string(), self.now)),
        }
        Ok(())
    }
}
