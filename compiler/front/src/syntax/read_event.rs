//! Events, and where they are found in a webhook.

use super::grammar::Rule;
use super::node::{Node, Read};
use super::read_expr::primary;
use super::read_rule::statement;
use super::terms::{self, BinaryOp, Conversion, Docs, Segment, UnaryOp};
use super::tree::{Condition, EnvelopePart, Event, Expr, ExprKind, Object, ObjectLine, Param, Place, Text, WireGroup};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::CONVERSIONS;

pub(super) fn events(mut node: Node<'_>) -> Read<Vec<Event<'_>>> {
    let mut shared_docs = node.docs();
    let is_command = node.eat(Rule::kw_command);
    node.eat(Rule::kw_event);
    let mut events = Vec::new();
    while let Some(mut child) = node.child(Rule::event) {
        let docs = own_or_first(&child, &mut shared_docs);
        events.push(Event { is_command, ..head(&mut child, docs)? });
        node.eat(Rule::comma);
    }
    if let (Some(last), Some(block)) = (events.last_mut(), node.child(Rule::overrides)) {
        last.overrides = overrides(block)?;
    }
    Ok(events)
}

/// The docs of one name in a list. Those before the list's keyword go to its first name.
pub(super) fn own_or_first(child: &Node<'_>, before_keyword: &mut Docs) -> Docs {
    let mut docs = std::mem::take(before_keyword);
    docs.extend(child.docs());
    docs
}

pub(super) fn snapshot(mut node: Node<'_>) -> Read<Event<'_>> {
    let docs = node.docs();
    let mut event = head(&mut node, docs)?;
    event.by = Some(place(node.expect(Rule::place)?)?);
    if node.eat(Rule::kw_from) {
        event.from = Some(place(node.expect(Rule::place)?)?);
    }
    if let Some(mut list) = node.child(Rule::statuses) {
        event.statuses = list.each(Rule::status, |mut status| Ok((strings(&mut status)?, status.name()?)))?;
    }
    while let Some(child) = node.any() {
        match child.rule {
            Rule::envelope_part => event.overrides.push(envelope_part(child)?),
            _ => event.block.extend(statement(child)?),
        }
    }
    Ok(event)
}

pub(super) fn object(mut node: Node<'_>) -> Read<Object<'_>> {
    let by = place(node.expect(Rule::place)?)?;
    let mut cases = Vec::new();
    if let Some(mut list) = node.child(Rule::object_cases) {
        cases = list.each(Rule::object_case, |mut case| {
            let statuses = wire_group(case.expect(Rule::wire_group)?)?;
            case.eat(Rule::fat_arrow);
            Ok((statuses, case.names(Rule::bar)))
        })?;
    }
    let lines = node.each(Rule::object_line, |mut line| {
        let name = line.name()?;
        line.eat(Rule::equals);
        let holds = line.child(Rule::any_of).map(any_of).transpose()?;
        Ok(ObjectLine { name, holds, places: line.each(Rule::place, place)? })
    })?;
    Ok(Object { by, cases, lines })
}

fn head<'a>(node: &mut Node<'a>, docs: Docs) -> Read<Event<'a>> {
    let name = node.name()?;
    let mut was = Vec::new();
    node.was(&mut was)?;
    let payload = params(node)?;
    node.was(&mut was)?;
    let wire_groups =
        node.child(Rule::wire_names).map_or(Ok(Vec::new()), |mut it| it.each(Rule::wire_group, wire_group))?;
    node.was(&mut was)?;
    Ok(Event {
        name,
        was,
        docs,
        is_command: false,
        payload,
        wire_groups,
        overrides: node.child(Rule::overrides).map_or(Ok(Vec::new()), overrides)?,
        by: None,
        from: None,
        statuses: Vec::new(),
        block: Vec::new(),
    })
}

/// Reads the parameter list that comes next, if one does.
pub(super) fn params<'a>(parent: &mut Node<'a>) -> Read<Vec<Param<'a>>> {
    let Some(mut list) = parent.child(Rule::params) else { return Ok(Vec::new()) };
    list.each(Rule::param, |mut node| {
        let docs = node.docs();
        let moved = node.token(Rule::kw_move).map(|word| word.span);
        let name = node.name()?;
        let ty = node.word(Rule::rust_type)?;
        Ok(Param { name, moved, docs, ty, place: node.each(Rule::place, place)?.pop() })
    })
}

fn strings(node: &mut Node<'_>) -> Read<Vec<Text>> {
    let mut names = vec![node.string()?];
    while node.eat(Rule::bar) {
        names.push(node.string()?);
    }
    node.eat(Rule::fat_arrow);
    Ok(names)
}

fn wire_group(mut node: Node<'_>) -> Read<WireGroup<'_>> {
    Ok(WireGroup { names: strings(&mut node)?, when: node.each(Rule::any_of, any_of)?.pop() })
}

fn any_of(mut node: Node<'_>) -> Read<Condition<'_>> {
    let alternatives =
        node.each(Rule::all_of, |mut all| Ok(one_or(all.each(Rule::condition, condition)?, Condition::All)))?;
    Ok(one_or(alternatives, Condition::Any))
}

fn one_or<'a>(conditions: Vec<Condition<'a>>, several: fn(Vec<Condition<'a>>) -> Condition<'a>) -> Condition<'a> {
    <[Condition; 1]>::try_from(conditions).map_or_else(several, |[only]| only)
}

fn condition(mut node: Node<'_>) -> Read<Condition<'_>> {
    let mut negated = false;
    while node.eat(Rule::not) {
        negated = !negated;
    }
    let inner = if let Some(left) = node.child(Rule::place) {
        match node.token(Rule::comparison).and_then(|word| BinaryOp::spelt(word.text)) {
            Some(op) => Condition::Compare(place(left)?, op, signed(&mut node)?),
            None => Condition::Place(place(left)?),
        }
    } else {
        any_of(node.expect(Rule::any_of)?)?
    };
    Ok(if negated { Condition::Not(Box::new(inner)) } else { inner })
}

fn signed<'a>(node: &mut Node<'a>) -> Read<Expr<'a>> {
    let Some(minus) = node.token(Rule::minus) else { return primary(node) };
    let value = primary(node)?;
    let span = minus.span.to(value.span);
    Expr::new(ExprKind::Unary(UnaryOp::Negate, Box::new(value)), span)
}

pub(super) fn overrides(mut node: Node<'_>) -> Read<Vec<EnvelopePart<'_>>> {
    node.each(Rule::envelope_part, envelope_part)
}

fn envelope_part(mut node: Node<'_>) -> Read<EnvelopePart<'_>> {
    let mut part = EnvelopePart { name: node.name()?, places: Vec::new() };
    while let Some(mut child) = node.any() {
        match child.rule {
            Rule::place => part.places.push(starred_place(child)?),
            Rule::joined => {
                let span = child.tight_span();
                let parts = child.each(Rule::place, place)?.into_iter().map(|it| it.place).collect();
                part.places.push(Place { place: terms::Place::Joined(parts), span });
            }
            _ => {}
        }
    }
    if part.name.text != "each" {
        part.places.iter().try_for_each(refuse_star)?;
    }
    Ok(part)
}

fn refuse_star(Place { place, span }: &Place) -> Read<()> {
    let error = Diagnostic::error(Code::Syntax, "only `each` has `[*]`").at(*span);
    let help = "write `each = items[*];` in the envelope, and start the other places at the element";
    if place.path().contains(&Segment::Each) { Err(error.help(help).into()) } else { Ok(()) }
}

fn place(node: Node<'_>) -> Read<Place> {
    starred_place(node).and_then(|place| refuse_star(&place).map(|()| place))
}

fn starred_place(mut node: Node<'_>) -> Read<Place> {
    let span = node.tight_span();
    let mut place = if node.eat(Rule::kw_header) {
        node.eat(Rule::open_paren);
        terms::Place::Header(node.string()?.value, Vec::new())
    } else {
        let first = node.string_or_name()?;
        match node.child(Rule::converted) {
            Some(call) => converted(&first, call)?,
            None => terms::Place::Data(vec![Segment::Key(first.value)]),
        }
    };
    while let Some(next) = node.peek() {
        let step = match next {
            Rule::name | Rule::string => Segment::Key(node.string_or_name()?.value),
            Rule::number => {
                let index = node.word(Rule::number)?;
                let invalid = || Diagnostic::error(Code::Syntax, "an index is a whole number, from 0").at(index.span);
                Segment::Index(index.text.parse().map_err(|_| invalid())?)
            }
            other if node.eat(other) && other == Rule::star => Segment::Each,
            _ => continue,
        };
        place = place.and(&[step]);
    }
    Ok(Place { place, span })
}

fn converted(name: &Text, mut call: Node<'_>) -> Read<terms::Place> {
    let error = |code, message: &str| Diagnostic::error(code, message).at(name.span);
    call.eat(Rule::open_paren);
    let inner = starred_place(call.expect(Rule::place)?)?.place;
    call.eat(Rule::comma);
    let places = call.token(Rule::number).map(|it| it.text.parse::<u8>().ok().filter(|places| *places <= 38));
    let step = match (name.value.as_str(), Conversion::spelt(&name.value), places) {
        ("decimal", _, Some(Some(places))) => Segment::Decimal(places),
        ("decimal", ..) => {
            return Err(error(Code::Syntax, "`decimal` takes a place, and from 0 to 38 digits")
                .help("write `decimal(amount, 2)`")
                .into());
        }
        (_, Some(conversion), None) => Segment::Convert(conversion),
        (_, Some(_), _) => return Err(error(Code::Syntax, "this conversion takes only a place").into()),
        (other, None, _) => {
            let help = "the conversions are `millis`, `hex`, `decimal`, `json`, `jws` and `first`";
            return Err(error(Code::UnknownName, &format!("there is no conversion `{other}`")).help(help).into());
        }
    };
    if inner.path().iter().filter(|it| matches!(it, Segment::Convert(_) | Segment::Decimal(_))).count() >= CONVERSIONS {
        return Err(error(Code::Limit, &format!("conversions nest deeper than the limit of {CONVERSIONS}")).into());
    }
    Ok(inner.and(&[step]))
}
