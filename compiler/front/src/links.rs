//! Gives a machine what it takes to order snapshots by the statuses that they came from.
//!
//! It comes after the proof, to which such ties are lookups. `fromset_ir::program` says why its answers are a lookup's.

use fromset_core::OWN_FIELD;

use crate::diagnostic::{Code, Report};
use crate::limits::LINKED_STATUSES;
use crate::model::{
    BinaryOp, Expr, ExprKind, Field, FieldId, IntType, Links, Machine, Method, Param, Segment, StateId, Statement,
    Type, Value,
};

/// The payload field that holds the stored name of the status before.
pub(crate) const PREVIOUS: &str = "previous";
const BITS: Type = Type::Int(IntType::I64);

/// The proof's example of a lookup may be a tie that the statuses settle.
pub(crate) fn qualify(machine: &Machine, findings: &mut Report) {
    let is_linked = machine.events.iter().any(|event| event.snapshot.as_ref().is_some_and(|it| it.from.is_some()));
    for finding in findings.iter_mut().filter(|it| is_linked && it.code == Code::NeedsLookup) {
        let note = "the statuses that snapshots came from settle a tie, unless a status is left and entered again \
                    at that time, or two that change no status write different values";
        finding.notes.push(("note", note.to_owned()));
    }
}

/// Whether there was anything to add.
pub(crate) fn add(machine: &mut Machine) -> bool {
    let snapshots = || machine.events.iter().filter_map(|event| event.snapshot.as_ref()).filter(|it| it.from.is_some());
    let bits = bits(machine, snapshots().map(|it| it.target));
    if bits.is_empty() {
        return false;
    }
    let mut names = Vec::new();
    for snapshot in snapshots() {
        names.extend(snapshot.statuses.iter().map(|name| (name.clone(), machine[snapshot.target].stored.clone())));
    }
    // `replay` keeps the snapshots themselves.
    let links = machine.replay().is_none().then(|| {
        let about = "The statuses that the snapshots of the newest time have left, a bit for each.";
        Links { left: field(machine, "", BITS, about), left_at: field(machine, "_at", Type::Time, "That time."), bits }
    });

    for index in 0..machine.events.len() {
        let event = &mut machine.events[index];
        let Some(from) = event.snapshot.as_ref().and_then(|it| it.from.clone()) else { continue };
        event.payload.push(Param {
            name: PREVIOUS.to_owned(),
            span: event.span,
            docs: vec![" The stored name of the status before, or `None` if it did not change.".to_owned()],
            ty: Type::option(Type::String),
            place: Some(from.and(&[Segment::Status(names.clone())])),
            is_moved: false,
        });
        let Some(links) = &links else { continue };
        let (id, notes) = (event.id, notes(machine, links, index));
        for rule in machine.rules.iter_mut().filter(|rule| rule.event() == Some(id) && rule.applies()) {
            rule.block.extend_from_slice(&notes);
        }
    }
    machine.links = links;
    true
}

/// By a hash of the stored name, so that what rows remember outlasts most edits.
fn bits(machine: &Machine, states: impl Iterator<Item = StateId>) -> Vec<(StateId, i64)> {
    let mut bits: Vec<(StateId, i64)> = Vec::new();
    for state in states {
        let hash = machine[state].stored.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 65_521);
        let mut free = (0..LINKED_STATUSES).map(|step| 1 << ((hash + step) % LINKED_STATUSES));
        let bit = free.find(|bit| bits.iter().all(|it| it.1 != *bit)).filter(|_| bits.iter().all(|it| it.0 != state));
        bits.extend(bit.map(|bit| (state, bit)));
    }
    bits
}

fn field(machine: &mut Machine, suffix: &str, ty: Type, about: &str) -> FieldId {
    let id = FieldId::new(machine.fields.len());
    let (name, docs) = (format!("{OWN_FIELD}{suffix}"), vec![format!(" {about}")]);
    machine.fields.push(Field {
        id,
        name,
        was: Vec::new(),
        span: machine.span,
        docs,
        ty,
        default: None,
        made_by: None,
        merge: None,
    });
    id
}

/// The assignments that keep both fields, to which the order of delivery cannot matter.
fn notes(machine: &Machine, links: &Links, event: usize) -> [Statement; 2] {
    let (span, payload) = (machine.events[event].span, &machine.events[event].payload);
    let expr = |kind, ty| Expr { kind, ty, span, text: String::new() };
    let binary = |op, left: Expr, right: Expr, ty| expr(ExprKind::Binary(op, left.into(), right.into()), ty);
    let (at, left_at) = (expr(ExprKind::At, Type::Time), expr(ExprKind::Field(links.left_at), Type::Time));
    // A mask of all ones or none, by arithmetic that cannot fail.
    let only_if = |op, left: &Expr, right: Expr, bits: Expr| {
        let one = expr(ExprKind::Cast(binary(op, left.clone(), right, Type::Bool).into()), BITS);
        let zero = expr(ExprKind::Value(Value::Int(0)), BITS);
        binary(BinaryOp::BitAnd, expr(ExprKind::Method(Method::SaturatingSub, vec![zero, one]), BITS), bits, BITS)
    };
    let previous = expr(ExprKind::Payload(payload.len() - 1), Type::option(Type::String));
    let own = machine.events[event].snapshot.as_ref().map(|it| it.target);
    let each = links.bits.iter().filter(|it| Some(it.0) != own).map(|&(state, bit)| {
        let name = Value::Some(Value::String(machine[state].stored.as_str().into()).into());
        only_if(
            BinaryOp::Eq,
            &previous,
            expr(ExprKind::Value(name), previous.ty.clone()),
            expr(ExprKind::Value(Value::Int(bit.into())), BITS),
        )
    });
    let [none, unchanged] = [(Value::None, previous.ty.clone()), (Value::Int(Links::UNCHANGED.into()), BITS)]
        .map(|(value, ty)| expr(ExprKind::Value(value), ty));
    let added = each
        .chain([only_if(BinaryOp::Eq, &previous, none, unchanged)])
        .reduce(|all, one| binary(BinaryOp::BitOr, all, one, BITS))
        .map(|bit| only_if(BinaryOp::Ge, &at, left_at.clone(), bit));
    let kept = only_if(BinaryOp::Le, &at, left_at.clone(), expr(ExprKind::Field(links.left), BITS));
    let left = added.into_iter().fold(kept, |kept, added| binary(BinaryOp::BitOr, kept, added, BITS));
    let newest = expr(ExprKind::Method(Method::Max, vec![left_at, at]), Type::Time);
    [(links.left, left), (links.left_at, newest)].map(|(field, value)| Statement::Assign {
        field,
        op: None,
        value,
        span,
    })
}
