//! The types that a script does not show, noted in attributes of our own so that `fromset import` finds them again.

use super::writer::Writer;
use crate::model::{EventId, Field, Type};

/// The type that holds a value after it has been through ECMAScript.
fn portable(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Int(_) => "i64".to_owned(),
        Type::Enum(_) | Type::Pid => "String".to_owned(),
        Type::Option(inner) if !matches!(**inner, Type::Option(_)) => format!("Option<{}>", portable(inner)?),
        Type::Option(_) | Type::Opaque(_) => return None,
        plain => plain.to_string(),
    })
}

impl Writer<'_> {
    /// It is empty where the field's first value tells.
    pub(super) fn type_note(&mut self, field: &Field) -> String {
        let note = portable(&field.ty).filter(|ty| !matches!(ty.as_str(), "bool" | "i64" | "String"));
        self.has_types |= note.is_some();
        note.unwrap_or_default()
    }

    pub(super) fn payload_note(&mut self, event: Option<EventId>) -> String {
        let payload = event.iter().flat_map(|&event| &self.machine[event].payload);
        let fields: Vec<_> = payload.filter_map(|it| Some(format!("{}:{}", it.name, portable(&it.ty)?))).collect();
        self.has_types |= !fields.is_empty();
        fields.join(" ")
    }
}
