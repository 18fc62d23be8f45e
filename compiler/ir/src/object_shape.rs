//! A machine's mapping of objects, as the JSON that `fromset_core::json::shape::ObjectShape` reads.

use crate::json_text::{Members, condition, place, places, quoted};
use crate::model::{ExprKind, FieldId, Machine, MappedValue, Mapping, Preset};

/// It is empty for a machine that says nothing of objects.
pub fn json(machine: &Machine, mapping: &Mapping) -> String {
    let cases = mapping.cases.iter().map(|case| {
        let states: Vec<_> = case.states.iter().map(|&state| machine[state].stored.clone()).collect();
        let when = case.when.as_ref().map(|when| condition(when, &place)).unwrap_or_default();
        Members::default().texts("statuses", &case.statuses).raw("when", &when).texts("states", &states).object()
    });
    let fields = mapping.fields.iter().map(|(field, value)| {
        let named = Members::named(&machine[*field].name, &[]).flag("from_stamp", is_from_stamp(machine, *field));
        match value {
            MappedValue::At(all) => named.list("paths", &places(all)).object(),
            MappedValue::Holds(when) => named.raw("holds", &condition(when, &place)).object(),
        }
    });
    let columns = machine.table.iter().flat_map(|table| &table.columns);
    let columns = columns.map(|column| format!("[{},{}]", quoted(&column.role), quoted(&column.name)));
    let members = Members::default()
        .text("kind", stripe_kind(machine).unwrap_or_default())
        .raw("status", &mapping.status.as_ref().map(place).unwrap_or_default())
        .list("cases", &cases.collect::<Vec<_>>())
        .list("fields", &fields.collect::<Vec<_>>())
        .list("key", &places(&mapping.key))
        .list("at", &places(&mapping.at))
        .list("version", &places(&mapping.version))
        .list("since", &places(&mapping.since))
        .text("table", machine.table.as_ref().map_or("", |table| &table.name))
        .list("columns", &columns.collect::<Vec<_>>());
    if members.0.is_empty() { String::new() } else { members.object() }
}

fn is_from_stamp(machine: &Machine, field: FieldId) -> bool {
    let writes = machine.blocks().flatten().filter(|statement| statement.field() == Some(field));
    writes.flat_map(|statement| statement.exprs()).any(|value| value.find(|kind| *kind == ExprKind::At).is_some())
}

/// Stripe names an event after its object, as in `customer.subscription.updated`.
fn stripe_kind(machine: &Machine) -> Option<&str> {
    let envelope = machine.envelope.as_ref().filter(|it| it.preset == Some(Preset::Stripe) && it.parts.key.is_empty());
    let about_the_row = machine.events.iter().filter(|event| envelope.is_some() && event.envelope.key.is_empty());
    let mut kinds = about_the_row.flat_map(|event| &event.wire_names).filter_map(|name| name.pattern.rsplit_once('.'));
    kinds.find(|(kind, _)| !kind.contains('*')).map(|(kind, _)| kind)
}
