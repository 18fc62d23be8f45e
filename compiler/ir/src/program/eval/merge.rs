//! Writes fields under their merge rules.

use std::borrow::Cow;

use fromset_core::merge::{Claim, Contest, Link};
use fromset_core::{Order, Reason, Stamp};

use super::world::World;
use crate::model::{EventId, FieldId, Value};
use crate::program::forms::{Merging, Rivalry, Taking, Target};
use crate::program::row::{Data, Written};

pub(super) struct Writer<'s, 'a> {
    pub order: Order,
    /// The part of the step's stamp that counts.
    pub stamp: Stamp,
    pub as_of: Stamp,
    pub data: &'s mut Cow<'a, Data>,
    pub world: &'s mut dyn World,
}

impl Writer<'_, '_> {
    pub fn write(&mut self, target: &Target, value: Value, link: Option<Link>) -> Result<(), Reason> {
        let field = target.field;
        let Some(merging) = self.world.merging(target, &value) else { return Ok(()) };
        let wins = match (merging, self.data.written(field)) {
            (Merging::Always, _) => true,
            (Merging::ByValue(side), Some(_)) => value.compare(&self.data[field]) == Some(*side),
            (Merging::ByValue(_), None) => self.replace(field, Stamp::NONE, None),
            (Merging::Local { latest, .. }, Some(standing)) if standing.frozen || !latest => false,
            (Merging::Local { event, .. }, _) => self.replace(field, self.newest(field, self.as_of), *event),
            (Merging::Sent(rivalry), None) => self.replace(field, self.stamp, Some(rivalry.event)),
            (Merging::Sent(rivalry), Some(_)) => self.contest(field, rivalry, &value, link)?,
        };
        if wins && self.data[field] != value {
            self.data.to_mut().values[field.index()] = value;
        }
        Ok(())
    }

    /// Sets a field from the sender's record.
    pub fn take(&mut self, field: FieldId, taking: Taking, value: Value) {
        if value == Value::None && matches!(taking, Taking::Marked | Taking::Frozen) {
            return;
        }
        let stamp = if taking == Taking::Restamped { self.newest(field, Stamp::NONE) } else { Stamp::NONE };
        let data = self.data.to_mut();
        if taking != Taking::Plain {
            *data.written_mut(field) = Written { stamp, tied: Vec::new(), frozen: taking == Taking::Frozen };
        }
        data.values[field.index()] = value;
    }

    /// Makes a write the only one that stands, and so says that it wins.
    fn replace(&mut self, field: FieldId, stamp: Stamp, event: Option<EventId>) -> bool {
        let written = self.data.to_mut().written_mut(field);
        written.stamp = stamp;
        written.tied.clear();
        written.tied.extend(event);
        true
    }

    fn contest(
        &mut self,
        field: FieldId,
        rivalry: &Rivalry,
        value: &Value,
        link: Option<Link>,
    ) -> Result<bool, Reason> {
        let Rivalry { latest, event, ref beats, ref loses_to, loses_ties, null_wins_ties, .. } = *rivalry;
        let wins_ties = null_wins_ties && *value == Value::None;
        let against = |same_value| {
            let (stamp, against_own) = (self.stamp, std::cmp::Ordering::Equal);
            let claim = Claim { latest, event, stamp, beats, loses_to, same_value, loses_ties, wins_ties, against_own };
            let claim = link.map_or(claim, |link| claim.linked(link));
            self.data.written(field).map_or(Contest::Wins, |standing| {
                claim.against(
                    standing.stamp,
                    standing.frozen,
                    standing.tied.iter().map(|it| it.index()),
                    EventId::index,
                )
            })
        };
        let result = match against(false) {
            Contest::Undecided if self.world.same(field, value, &self.data[field]) => against(true),
            result => result,
        };
        match result {
            Contest::Undecided => Err(Reason::Tie),
            Contest::Loses => Ok(false),
            Contest::Wins => Ok(self.replace(field, self.stamp, Some(event))),
            Contest::WinsTie | Contest::LosesTie => {
                let tied = &mut self.data.to_mut().written_mut(field).tied;
                if let Err(index) = tied.binary_search(&event) {
                    tied.insert(index, event);
                }
                Ok(result == Contest::WinsTie)
            }
        }
    }

    /// The highest of the step's stamp, the field's, and one more.
    fn newest(&self, field: FieldId, other: Stamp) -> Stamp {
        let higher = |a, b| std::cmp::max_by(a, b, |a, b| self.order.compare(*a, *b));
        let standing = self.data.written(field).map_or(Stamp::NONE, |written| written.stamp);
        self.order.keep(higher(higher(self.stamp, other), standing))
    }
}
