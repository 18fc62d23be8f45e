//! The items of a machine: settings and declarations.

use fromset_core::Order;

use super::grammar::Rule;
use super::node::{Node, Read};
use super::read_event::{self, own_or_first, params};
use super::read_expr::{expr, targets};
use super::read_rule::{self, block};
use super::terms::{Docs, Merge};
use super::tree::{Body, Const, Entry, Enum, Field, Former, Machine, Setting, Signature, State, Text, Variant};
use crate::diagnostic::{Code, Diagnostic};

const MERGES: &[(Rule, Merge)] = &[
    (Rule::kw_latest, Merge::Latest),
    (Rule::kw_earliest, Merge::Earliest),
    (Rule::kw_max, Merge::Max),
    (Rule::kw_min, Merge::Min),
    (Rule::kw_sum, Merge::Sum),
];

const STAMPS: &[(Rule, Order)] =
    &[(Rule::kw_time, Order::ByTime), (Rule::kw_version, Order::ByVersion), (Rule::kw_sequence, Order::BySequence)];

pub(super) fn item<'a>(mut node: Node<'a>, machine: &mut Machine<'a>) -> Read<()> {
    match node.rule {
        Rule::rule_decl => machine.rules.push(read_rule::rule(node)?),
        Rule::state_decl | Rule::initial_decl => body_item(node, &mut machine.body)?,
        Rule::event_decl => machine.events.extend(read_event::events(node)?),
        Rule::snapshot_decl => machine.events.push(read_event::snapshot(node)?),
        Rule::const_decl => machine.consts.push(constant(node)?),
        Rule::data_decl => {
            let mut docs = node.docs();
            machine.fields.extend(node.each(Rule::field, |child| field(child, &mut docs))?);
        }
        Rule::enum_decl => machine.enums.push(enumeration(node)?),
        Rule::guard_decl | Rule::fn_decl => machine.guards.extend(signatures(node)?),
        Rule::effect_decl => machine.effects.extend(signatures(node)?),
        _ => machine.settings.push((node.tight_span(), setting(node)?)),
    }
    Ok(())
}

fn setting(mut node: Node<'_>) -> Read<Setting<'_>> {
    node.any();
    Ok(match node.rule {
        Rule::delivery => {
            node.eat(Rule::kw_ordered);
            let order = if node.eat(Rule::kw_unordered) { Order::Unordered } else { Order::Ordered };
            node.eat(Rule::kw_by);
            let order = node.choice(STAMPS).map_or(order, |(order, _)| order);
            node.eat(Rule::kw_from);
            Setting::Delivery(order, node.token(Rule::number))
        }
        Rule::replay => Setting::Replay(node.token(Rule::number)),
        Rule::early_skip => {
            node.eat(Rule::kw_skip);
            Setting::EarlySkip(node.names(Rule::comma))
        }
        Rule::envelope => {
            let preset = node.token(Rule::name);
            Setting::Envelope(preset, node.child(Rule::overrides).map_or(Ok(Vec::new()), read_event::overrides)?)
        }
        Rule::names => Setting::Names(match node.token(Rule::spelling) {
            Some(word) => Text { value: word.text.split_whitespace().collect(), span: word.span },
            None => node.string()?,
        }),
        Rule::derive => {
            let mut paths = Vec::new();
            while let Some(path) = node.token(Rule::path) {
                paths.push(path);
                node.eat(Rule::comma);
            }
            node.eat(Rule::kw_for);
            Setting::Derive(paths, node.names(Rule::comma))
        }
        Rule::for_types => Setting::For(node.names(Rule::comma)),
        Rule::clock => Setting::Clock(node.name()?, node.name()?),
        Rule::async_local => Setting::AsyncLocal,
        Rule::allow => Setting::Allow(node.each(Rule::allowance, |mut allowance| {
            let code = allowance.name()?;
            allowance.eat(Rule::open_paren);
            Ok((code, allowance.names(Rule::comma)))
        })?),
        Rule::object_decl => Setting::Object(Box::new(read_event::object(node)?)),
        Rule::index_decl => Setting::Index(node.names(Rule::comma)),
        Rule::pairs => Setting::Pairs(node.string()?),
        Rule::table => Setting::Table(
            node.string_or_name()?,
            node.each(Rule::column, |mut column| {
                let role = column.name()?;
                column.eat(Rule::equals);
                Ok((role, column.string_or_name()?))
            })?,
        ),
        _ => Setting::Typestate,
    })
}

fn body_item<'a>(mut node: Node<'a>, body: &mut Body<'a>) -> Read<()> {
    match node.rule {
        Rule::state_decl => body.states.extend(states(node)?),
        Rule::initial_decl => body.entries.push(entry(node.expect(Rule::default_entry)?)?),
        Rule::default_entry => body.entries.push(entry(node)?),
        Rule::enter => body.enter.extend(block(node.expect(Rule::block)?)?),
        Rule::exit => body.exit.extend(block(node.expect(Rule::block)?)?),
        _ => {}
    }
    Ok(())
}

fn entry(mut node: Node<'_>) -> Read<Entry<'_>> {
    node.eat(Rule::arrow);
    let (targets, values) = targets(&mut node)?;
    Ok(Entry {
        span: node.tight_span(),
        targets,
        values,
        block: node.child(Rule::block).map_or(Ok(Vec::new()), block)?,
    })
}

fn states(mut node: Node<'_>) -> Read<Vec<State<'_>>> {
    let mut shared_docs = node.docs();
    let modifiers: Vec<Rule> =
        std::iter::from_fn(|| node.any()).map(|it| it.rule).take_while(|&it| it != Rule::kw_state).collect();
    let has = |keyword| modifiers.contains(&keyword);
    let mut states = Vec::new();
    while let Some(mut child) = node.child(Rule::state_name) {
        let mut state = State {
            docs: own_or_first(&child, &mut shared_docs),
            name: child.name()?,
            is_initial: has(Rule::kw_initial),
            is_final: has(Rule::kw_final),
            is_parallel: has(Rule::kw_parallel),
            history: has(Rule::kw_history).then(|| has(Rule::kw_deep)),
            holds: Vec::new(),
            stored: None,
            was: Vec::new(),
            body: Body::default(),
        };
        child.was(&mut state.was)?;
        if let Some(mut holds) = child.child(Rule::holds) {
            state.holds = holds.each(Rule::field, |datum| field(datum, &mut Docs::new()))?;
        }
        state.stored = stored_name(&mut child, &mut state.was, "a state has one stored name")?;
        states.push(state);
        node.eat(Rule::comma);
    }
    while let Some(child) = node.any() {
        match (states.as_mut_slice(), child.rule) {
            (_, Rule::semicolon) => {}
            ([only], Rule::default_entry) if only.history.is_none() => {
                return refuse(
                    &child,
                    "only a history state has a default target; a move is `on Event from State -> Target;`",
                );
            }
            ([only], _) => body_item(child, &mut only.body)?,
            _ => return refuse(&child, "this belongs to one state, so declare that state on its own"),
        }
    }
    Ok(states)
}

/// Reads the `as` and `was` clauses that come next. `only_one` is the error for a second `as`.
fn stored_name(node: &mut Node<'_>, was: &mut Vec<Former>, only_one: &'static str) -> Read<Option<Text>> {
    let mut stored = None;
    node.was(was)?;
    while let Some(keyword) = node.child(Rule::kw_as) {
        if stored.replace(node.string()?).is_some() {
            return refuse(&keyword, only_one);
        }
        node.was(was)?;
    }
    Ok(stored)
}

pub(super) fn enumeration(mut node: Node<'_>) -> Read<Enum<'_>> {
    let docs = node.docs();
    let name = node.name()?;
    let variants = node.each(Rule::variant, |mut child| {
        let mut variant = Variant { docs: child.docs(), name: child.name()?, stored: None, was: Vec::new() };
        variant.stored = stored_name(&mut child, &mut variant.was, "a variant has one stored name")?;
        Ok(variant)
    })?;
    Ok(Enum { name, docs, variants })
}

fn refuse<T>(node: &Node<'_>, message: &'static str) -> Read<T> {
    Err(Box::new(Diagnostic::error(Code::Syntax, message).at(node.tight_span())))
}

fn field<'a>(mut node: Node<'a>, shared_docs: &mut Docs) -> Read<Field<'a>> {
    let docs = own_or_first(&node, shared_docs);
    let name = node.name()?;
    let mut was = Vec::new();
    node.was(&mut was)?;
    let ty = node.word(Rule::rust_type)?;
    node.was(&mut was)?;
    let merge = node.choice(MERGES);
    let default = node.eat(Rule::equals).then(|| expr(&mut node)).transpose()?;
    let merge = merge.or_else(|| node.choice(MERGES));
    node.was(&mut was)?;
    Ok(Field { name, was, docs, ty, default, merge })
}

pub(super) fn constant(mut node: Node<'_>) -> Read<Const<'_>> {
    Ok(Const { docs: node.docs(), name: node.name()?, ty: node.word(Rule::rust_type)?, value: expr(&mut node)? })
}

fn signatures(mut node: Node<'_>) -> Read<Vec<Signature<'_>>> {
    let mut shared_docs = node.docs();
    let is_pure = node.eat(Rule::kw_pure);
    let rule = if node.rule == Rule::fn_decl { Rule::function } else { Rule::signature };
    node.each(rule, |mut child| {
        let docs = own_or_first(&child, &mut shared_docs);
        let name = child.name()?;
        let mut was = Vec::new();
        child.was(&mut was)?;
        let params = params(&mut child)?;
        child.was(&mut was)?;
        let fails = child.eat(Rule::kw_fails).then(|| child.name()).transpose()?;
        child.was(&mut was)?;
        let returns = child.eat(Rule::arrow).then(|| child.word(Rule::rust_type)).transpose()?;
        Ok(Signature { name, was, docs, params, is_pure, returns, fails })
    })
}
