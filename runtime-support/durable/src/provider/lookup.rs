//! A sender's API as the provider of lookups.

use fromset::__private::wire::{Message, SenderObject};
use fromset::Stamp;
use fromset::json::{Object, Value};

use super::contract::Provider;
use super::error::ProviderError;
use super::run::Run;
use crate::Record;
use crate::api::Api;
use crate::machine::Hosted;

impl Provider for Api {
    async fn run(&self, run: &Run) -> Result<(), ProviderError> {
        let (engine, pid) = (&run.0.engine, run.pid());
        let machine = engine.shared.machine(pid.machine())?;
        let url = self.url_of(pid.key()).ok_or_else(|| ProviderError::fatal("the row's key cannot stand in a URL"))?;
        let (_, body) = self.get(&url, engine.shared.clock.now()).await.map_err(|error| match error.pause() {
            Some(pause) => ProviderError::retry(error).retry_after(pause),
            None => ProviderError::fatal(error),
        })?;
        let object = read(machine, &body)?;
        if object.key != pid.key() {
            return Err(ProviderError::fatal(format_args!(
                "the sender answered with another object, {:?}",
                object.key
            )));
        }
        let stands_in = engine.instance(pid).await?.map(|instance| instance.row.state);
        let state = machine.state_for(&object, stands_in.as_deref());
        // It is read just now, so its own time would only make it seem older than the events that it answers.
        run.resync(Record::new(state, object.data).stamp(Stamp { at: None, ..object.stamp }));
        Ok(())
    }
}

/// Some senders put the object inside another, as in `{"order":{…}}`.
fn read(machine: &Hosted, body: &[u8]) -> Result<SenderObject, ProviderError> {
    let unusable = |cause: &dyn std::fmt::Display| {
        ProviderError::fatal(format_args!("the sender's object cannot be read: {cause}"))
    };
    let text = String::from_utf8_lossy(body);
    let outer = Message::new(&[], text.trim_start_matches('\u{feff}')).map_err(|error| unusable(&error))?;
    let inner = || {
        let members = serde_json::from_str::<Object>(&text).ok()?;
        let mut objects = members.values().filter(|it| it.is_object()).map(Value::to_string);
        objects.find_map(|json| machine.objects.read(&Message::new(&[], &json).ok()?).ok())
    };
    machine.objects.read(&outer).or_else(|error| match machine.objects.key(&outer) {
        Some(_) => Err(unusable(&error)),
        None => inner().ok_or_else(|| unusable(&error)),
    })
}
