//! One `CASE` that names the step to take, and each column's new value under that name.

use std::collections::{BTreeSet, HashMap, HashSet};

use fromset_core::Verdict;

use super::dialect::Dialect;
use super::layout::ColumnId;
use super::params::Params;
use super::row::Row;
use super::text::{Sql, any, atom, case, infix, line, prune};

/// The name of the step, once the `CASE` has picked it. The space keeps it apart from any field.
const STEP: &str = "\"the step\"";
/// Past this many, repeating their conditions is slower than naming them, and in time too deep for SQLite.
const INLINED_STEPS: usize = 8;

/// A verdict, and the columns that change with it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Action {
    verdict: Verdict,
    writes: Vec<(ColumnId, Sql)>,
    /// As they follow the verdict in its column.
    effects: Option<Sql>,
}

impl Action {
    pub fn between(verdict: Verdict, before: &Row, after: &Row, effects: Option<Sql>) -> Self {
        let changed = (0..before.len()).filter(|&column| before[column].stored != after[column].stored);
        Self { verdict, writes: changed.map(|column| (column, after[column].stored.clone())).collect(), effects }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Tree {
    Do(Action),
    Case(Vec<(Sql, Tree)>, Box<Tree>),
}

impl Tree {
    pub fn refuse(verdict: Verdict) -> Self {
        Self::Do(Action { verdict, writes: Vec::new(), effects: None })
    }

    pub fn case(arms: impl IntoIterator<Item = (Sql, Self)>, otherwise: Self) -> Self {
        match prune(arms, otherwise) {
            (arms, otherwise) if arms.is_empty() => otherwise,
            (mut arms, Self::Case(more, otherwise)) => {
                arms.extend(more);
                Self::Case(arms, otherwise)
            }
            (arms, otherwise) => Self::Case(arms, Box::new(otherwise)),
        }
    }

    /// The same tree, in which every final verdict writes this too.
    pub fn taking(self, write: &(ColumnId, Sql)) -> Self {
        self.changing(&|action| action.writes.extend(action.verdict.is_final().then(|| write.clone())))
    }

    /// The same tree, in which each verdict that `wanted` accepts has these effects, unless it has any.
    pub fn emitting(self, effects: Option<&Sql>, wanted: fn(Verdict) -> bool) -> Self {
        self.changing(&|action| {
            action.effects = action.effects.take().or(effects.filter(|_| wanted(action.verdict)).cloned())
        })
    }

    fn changing(self, change: &impl Fn(&mut Action)) -> Self {
        match self {
            Self::Do(mut action) => {
                change(&mut action);
                Self::Do(action)
            }
            Self::Case(arms, otherwise) => {
                let arms = arms.into_iter().map(|(when, then)| (when, then.changing(change)));
                Self::Case(arms.collect(), Box::new(otherwise.changing(change)))
            }
        }
    }

    pub fn looks_up(&self) -> bool {
        let mut looks_up = false;
        self.each_action(&mut |action| looks_up |= action.verdict == Verdict::Lookup);
        looks_up
    }

    /// Puts a tree in the place of each action, given its verdict and its writes.
    pub fn replacing(self, new: &impl Fn(Verdict, &[(ColumnId, Sql)]) -> Self) -> Self {
        match self {
            Self::Do(action) => new(action.verdict, &action.writes),
            Self::Case(arms, otherwise) => {
                Self::case(arms.into_iter().map(|(when, then)| (when, then.replacing(new))), otherwise.replacing(new))
            }
        }
    }

    fn each_action<'a>(&'a self, visit: &mut impl FnMut(&'a Action)) {
        match self {
            Self::Do(action) => visit(action),
            Self::Case(arms, otherwise) => {
                arms.iter().for_each(|(_, then)| then.each_action(visit));
                otherwise.each_action(visit);
            }
        }
    }
}

pub struct Plan<'a> {
    dialect: Dialect,
    tree: Tree,
    /// The distinct actions with their names, as the tree first meets them.
    steps: Vec<(String, Action)>,
    /// Whether each value repeats the conditions that it needs, so that no step is named.
    is_inlined: bool,
    pub before: Row,
    pub params: Params<'a>,
}

impl<'a> Plan<'a> {
    pub fn new(dialect: Dialect, tree: Tree, before: Row, params: Params<'a>) -> Self {
        let mut steps = Vec::new();
        let mut seen = HashSet::new();
        let mut counts = HashMap::new();
        tree.each_action(&mut |action| {
            if !seen.insert(action) {
                return;
            }
            let records = action.verdict == Verdict::Ignore && !action.writes.is_empty();
            let name = if records { "late" } else { action.verdict.name() };
            let count: &mut u32 = counts.entry(name).or_default();
            *count += 1;
            steps.push((if *count == 1 { name.to_owned() } else { format!("{name} {count}") }, action.clone()));
        });
        Self { dialect, tree, steps, is_inlined: false, before, params }
    }

    /// Does without a subquery if the state alone decides. The arms at the top of the tree must exclude each other.
    pub fn inlined(self) -> Self {
        let is_flat = matches!(&self.tree, Tree::Case(arms, _) if arms.iter().all(|arm| matches!(arm.1, Tree::Do(_))));
        Self { is_inlined: is_flat && self.steps.len() <= INLINED_STEPS, ..self }
    }

    /// The `CASE` as an item of a select list, unless there is only one step.
    pub fn choice(&self, depth: usize) -> Option<String> {
        let names: HashMap<_, _> = self.steps.iter().map(|(name, action)| (action, name.as_str())).collect();
        let is_needed = self.steps.len() > 1 && !self.is_inlined;
        is_needed.then(|| format!("{} AS {STEP}", render(&self.tree, &|action| names[action], depth)))
    }

    /// The columns that some step writes.
    pub fn written(&self) -> BTreeSet<ColumnId> {
        self.steps.iter().flat_map(|(_, action)| &action.writes).map(|(column, _)| *column).collect()
    }

    pub fn value(&self, column: ColumnId) -> Sql {
        let written = |action: &Action| Some(action.writes.iter().find(|write| write.0 == column)?.1.clone());
        self.by_step(|_, action| written(action), self.before[column].stored.clone())
    }

    pub fn emits(&self) -> bool {
        self.steps.iter().any(|(_, action)| action.effects.is_some())
    }

    /// With the effects behind it.
    pub fn verdict(&self, depth: usize) -> Sql {
        let effects = self.by_step(|_, action| action.effects.clone(), self.dialect.string(""));
        if self.emits() { infix!("{} || {effects}", self.bare_verdict(depth)) } else { self.bare_verdict(depth) }
    }

    fn bare_verdict(&self, depth: usize) -> Sql {
        if self.steps.len() == 1 || self.is_inlined {
            return Sql::atom(render(&self.tree, &|action| action.verdict.name(), depth));
        }
        let renamed = |name: &str, action: &Action| {
            (name != action.verdict.name()).then(|| self.dialect.string(action.verdict.name()))
        };
        self.by_step(renamed, atom!("{STEP}"))
    }

    /// Whether the step writes anything.
    pub fn writes(&self) -> Sql {
        self.takes(|action| !action.writes.is_empty())
    }

    pub fn rejects(&self) -> Sql {
        self.takes(|action| action.verdict == Verdict::Reject)
    }

    fn takes(&self, wanted: impl Fn(&Action) -> bool) -> Sql {
        let steps = self.steps.iter().filter(|(_, action)| wanted(action));
        self.is_among(&steps.map(|(name, _)| name.as_str()).collect::<Vec<_>>())
    }

    fn is_among(&self, names: &[&str]) -> Sql {
        match &self.tree {
            _ if names.len() == self.steps.len() => Sql::bool(true),
            // Its arms are distinct, so the steps are in their order.
            Tree::Case(arms, _) if self.is_inlined => {
                let named = arms.iter().zip(&self.steps).filter(|(_, (name, _))| names.contains(&name.as_str()));
                any(named.map(|((when, _), _)| when.clone()))
            }
            _ => self.dialect.one_of(&atom!("{STEP}"), names),
        }
    }

    fn by_step(&self, value: impl Fn(&str, &Action) -> Option<Sql>, otherwise: Sql) -> Sql {
        let mut arms = Vec::<(Vec<&str>, Sql)>::new();
        let mut arm_of = HashMap::new();
        for (name, value) in self.steps.iter().filter_map(|(name, action)| Some((name, value(name, action)?))) {
            let arm = *arm_of.entry(value).or_insert_with_key(|value| {
                arms.push((Vec::new(), value.clone()));
                arms.len() - 1
            });
            arms[arm].0.push(name);
        }
        case(arms.into_iter().map(|(names, value)| (self.is_among(&names), value)), otherwise)
    }
}

fn render<'n>(tree: &Tree, name: &impl Fn(&Action) -> &'n str, depth: usize) -> String {
    match tree {
        Tree::Do(action) => format!("'{}'", name(action)),
        Tree::Case(arms, otherwise) => {
            let inner = line(depth + 1);
            let render = |tree| render(tree, name, depth + 1);
            let arms: String =
                arms.iter().map(|(when, then)| format!("{inner}WHEN {} THEN {}", when.bare(), render(then))).collect();
            format!("CASE{arms}{inner}ELSE {}{}END", render(otherwise), line(depth))
        }
    }
}
