//! A description as `.fsm` text.

use std::fmt::{self, Display, Formatter};

use super::{Delivery, Ending, Expr, Kind, Machine, Merge, Rule, Statement, Type};

impl Display for Machine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "machine {} {{", self.name)?;
        match self.delivery {
            Delivery::Ordered => {}
            Delivery::Unordered => writeln!(f, "    delivery unordered;")?,
            Delivery::ByTime => writeln!(f, "    delivery unordered by time;")?,
            Delivery::ByVersion => writeln!(f, "    delivery unordered by version;")?,
        }
        let skipping = joined((0..self.events.len()).filter(|&event| self.events[event].skips), 'E', ", ");
        if !skipping.is_empty() {
            writeln!(f, "    early skip {skipping};")?;
        }
        writeln!(f, "    allow dead_end, trap, unused;")?;
        (0..self.states.len()).try_for_each(|state| self.write_state(f, state))?;
        (0..self.events.len()).try_for_each(|event| self.write_event(f, event))?;
        for (index, field) in self.fields.iter().enumerate() {
            let ty = match field.ty {
                Type::Int => "i32",
                Type::Text => "Option<String>",
                Type::Time => "Option<Time>",
            };
            match field.merge {
                Merge::OneWriter => writeln!(f, "    data f{index}: {ty};")?,
                merge => writeln!(f, "    data f{index}: {ty} {};", format!("{merge:?}").to_lowercase())?,
            }
        }
        (0..self.effects).try_for_each(|effect| writeln!(f, "    effect Fx{effect}(n: i32);"))?;
        self.rules.iter().try_for_each(|rule| self.write_rule(f, rule))?;
        writeln!(f, "}}")
    }
}

impl Machine {
    /// The settings with which an ordered machine takes its events in any order.
    pub const REORDERINGS: [&'static str; 3] =
        ["unordered by sequence;", "unordered by time; replay;", "unordered by version; replay;"];

    /// An ordered machine's text, with one of [`Self::REORDERINGS`].
    pub fn reordered(&self, delivery: &str) -> String {
        self.to_string().replacen('{', &format!("{{\n    delivery {delivery}"), 1)
    }

    fn write_state(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let state = &self.states[index];
        let initial = if index == 0 { "initial " } else { "" };
        write!(f, "    {initial}{}state S{index}", if state.is_final { "final " } else { "" })?;
        let blocks = [("enter", &state.enter), ("exit", &state.exit)];
        let written = blocks.iter().filter(|(_, block)| !block.is_empty());
        let body: Vec<_> = written.map(|(keyword, block)| format!("{keyword}{}", closing(block))).collect();
        writeln!(f, "{}", closing(&body))
    }

    fn write_event(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let event = &self.events[index];
        let keyword = format!("{:?}", event.kind).to_lowercase();
        write!(f, "    {keyword} E{index}{}", if event.has_payload { "(n: i32, s: String)" } else { "" })?;
        if event.has_two_names {
            write!(f, " as \"e{index}\" | \"e{index}.again\"")?;
        }
        match self.rules.iter().find(|rule| rule.event == Some(index)) {
            Some(rule) if event.kind == Kind::Snapshot => {
                writeln!(f, " as \"e{index}\" by status{}", closing(&rule.block))
            }
            _ => writeln!(f, ";"),
        }
    }

    fn write_rule(&self, f: &mut Formatter<'_>, rule: &Rule) -> fmt::Result {
        write!(f, "    on {} from ", rule.event.map_or("*".to_owned(), |event| format!("E{event}")))?;
        if rule.is_wildcard {
            let rest =
                (0..self.states.len()).filter(|state| !self.states[*state].is_final && !rule.from.contains(state));
            let rest = joined(rest, 'S', " | ");
            write!(f, "*{}{rest}", if rest.is_empty() { "" } else { " except " })?;
        } else {
            f.write_str(&joined(rule.from.iter().copied(), 'S', " | "))?;
        }
        match rule.ending {
            Ending::Move(to) => write!(f, " -> S{to}")?,
            Ending::Stay => write!(f, " stay")?,
            Ending::Verdict(verdict) => write!(f, " {verdict}")?,
        }
        if let Some(guard) = &rule.guard {
            write!(f, " if {} {} {}", guard.left, guard.op, guard.right)?;
        }
        if let Some(verdict) = rule.otherwise {
            write!(f, " else {verdict}")?;
        }
        let is_snapshot = rule.event.is_some_and(|event| self.events[event].kind == Kind::Snapshot);
        writeln!(f, "{}", closing(if is_snapshot { &[] } else { rule.block.as_slice() }))
    }
}

fn joined(indices: impl Iterator<Item = usize>, prefix: char, separator: &str) -> String {
    indices.map(|index| format!("{prefix}{index}")).collect::<Vec<_>>().join(separator)
}

/// A block, or `;` in place of an empty one.
fn closing(items: &[impl Display]) -> String {
    if items.is_empty() {
        return ";".to_owned();
    }
    format!(" {{ {} }}", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(field, value) => write!(f, "f{field} = {value};"),
            Self::Add(field, value) => write!(f, "f{field} += {value};"),
            Self::Emit(effect, value) => write!(f, "emit Fx{effect}({value});"),
            Self::AlwaysEmit(effect, value) => write!(f, "always emit Fx{effect}({value});"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::N => f.write_str("event.n"),
            Self::Text => f.write_str("Some(event.s)"),
            Self::At => f.write_str("Some(event.at)"),
            Self::Field(field) => write!(f, "f{field}"),
            Self::Binary(left, op, right) => write!(f, "({left} {op} {right})"),
        }
    }
}
