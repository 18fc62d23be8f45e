//! How this program's machines stand to those that the database last started with.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fromset::Pid;
use fromset::json::DecodeError;
use fromset::json::shape::{Change, FieldShape, Part, compare};

use crate::db::Conn;
use crate::db::statements::shapes;
use crate::machine::Hosted;
use crate::record::deployed::Deployed;
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Deployments {
    /// Rises with every start that changes a record.
    pub generation: i64,
    pub records: BTreeMap<String, Deployed>,
    /// For each hosted machine whose source is not the recorded one.
    behind: BTreeMap<String, Behind>,
}

/// What the recorded source has that this program's lacks.
pub(crate) struct Behind {
    /// The recorded source.
    pub source: String,
    pub lacks_timers: bool,
    pub lacks_events: bool,
    /// A change after which this program would damage the rows.
    fence: Option<Change>,
}

impl Deployments {
    pub async fn read(conn: &mut Conn<'_>, machines: &BTreeMap<String, Hosted>) -> Result<Self> {
        let mut deployments = Self::default();
        for row in conn.fetch(shapes::ALL, &[]).await? {
            let record: Deployed = row.json(1)?;
            deployments.generation = deployments.generation.max(row.int(0)?);
            deployments.records.insert(record.shape.name.clone(), record);
        }
        for (name, machine) in machines {
            if let Some(record) = deployments.record(name).filter(|record| record.source != machine.source) {
                deployments.behind.insert(name.clone(), Behind::new(machine, record));
            }
        }
        Ok(deployments)
    }

    /// Those of a database that has started with exactly these.
    pub fn of(records: BTreeMap<String, Deployed>) -> Self {
        Self { records, ..Self::default() }
    }

    /// The record of the machine that has this name, or had it.
    pub fn record(&self, machine: &str) -> Option<&Deployed> {
        let formerly = || self.records.values().find(|record| record.shape.was.iter().any(|it| it == machine));
        self.records.get(machine).or_else(formerly)
    }

    pub fn behind(&self, machine: &str) -> Option<&Behind> {
        self.behind.get(machine)
    }

    /// Refuses a machine whose rows this program must leave alone.
    pub fn check(&self, machine: &str) -> Result<()> {
        match self.behind(machine).and_then(|behind| behind.fence.clone()) {
            Some(change) => Err(Error::Outdated { machine: machine.to_owned(), change: Some(change.into()) }),
            None => Ok(()),
        }
    }

    /// What this program cannot read may be a newer one's, and is then for another server to try.
    pub fn excuse(&self, machine: &str, error: Error) -> Error {
        let may_be_newer = self.behind(machine).is_some_and(|behind| match &error {
            Error::Decode(DecodeError::UnknownEvent(_)) => behind.lacks_events,
            other => matches!(other, Error::Unreadable { .. }),
        });
        if may_be_newer { Error::Outdated { machine: machine.to_owned(), change: None } } else { error }
    }

    /// A machine's name, from one that was stored before it was renamed.
    pub fn name_today<'a>(&'a self, machine: &'a str) -> &'a str {
        self.record(machine).map_or(machine, |record| &record.shape.name)
    }

    pub fn pid_today(&self, pid: &Pid) -> Pid {
        Pid::new(self.name_today(pid.machine()), pid.key())
    }

    /// The pid under its machine's first name, so that what is derived from it outlasts a rename.
    pub fn first_pid<'a>(&self, pid: &'a Pid) -> Cow<'a, Pid> {
        match self.record(pid.machine()).filter(|record| record.first_name != pid.machine()) {
            Some(record) => Cow::Owned(Pid::new(&record.first_name, pid.key())),
            None => Cow::Borrowed(pid),
        }
    }
}

impl Behind {
    fn new(machine: &Hosted, record: &Deployed) -> Self {
        let changes = compare(&machine.shape, &record.shape);
        let own_events = &machine.shape.events;
        let mut events = record.shape.events.iter();
        Self {
            source: record.source.clone(),
            lacks_timers: changes.iter().any(|change| matches!(change, Change::TimerAdded { .. })),
            lacks_events: events
                .any(|event| own_events.iter().all(|own| (&own.name, &own.wire) != (&event.name, &event.wire))),
            fence: changes.into_iter().find(|change| !can_be_passed_on(change, machine, record)),
        }
    }
}

/// Whether a program from before the change can go on, if it leaves alone what it does not know.
fn can_be_passed_on(change: &Change, own: &Hosted, record: &Deployed) -> bool {
    let is_new = |field: &FieldShape| own.shape.fields.iter().all(|it| it.name != field.name);
    match change {
        // What it wrote there would go unread, after a rename that lacks its `was` or from a source that never started.
        Change::Removed { part: Part::Field, name } => {
            record.set_aside.iter().any(|field| field.name == *name)
                && (record.is_newer(&own.source, &record.source) || !record.shape.fields.iter().any(is_new))
        }
        Change::TimerAdded { state, .. } => !own.shape.states.iter().any(|it| it.name == *state && it.reentered),
        Change::Removed { part: Part::Event | Part::Effect, .. } | Change::Payload { .. } | Change::Counted { .. } => {
            true
        }
        _ => false,
    }
}
