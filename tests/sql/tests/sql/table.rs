//! A machine's SQL, beside the interpreter that it must agree with.

use fromset_compiler::interpret::Effect;
use fromset_core::Verdict;
use fromset_core::json::{JsonMachine, Value as Json};
use std::sync::Arc;

use fromset_compiler::emit::sql::{Options, Script, Statement, generate};
use fromset_compiler::interpret::{Alone, Event, Interpreter, Row};
use fromset_compiler::model::{Type, Value};
use fromset_compiler::source::Source;
use fromset_compiler::{Analysis, Compiled, analyse_without_proof};
use fromset_core::{Machine, Stamp};

use crate::database::{Bound, Database, show};

pub struct Table {
    pub interpreter: Interpreter,
    pub script: Script,
    source: String,
}

pub fn analyse(text: &str) -> Analysis {
    analyse_without_proof(&Source::read("test.fsm".into(), text.as_bytes()).unwrap())
}

pub fn compile(text: &str) -> Arc<Compiled> {
    let analysis = analyse(text);
    assert!(!analysis.has_errors(), "{:#?}\n{text}", analysis.diagnostics);
    analysis.machines[0].clone()
}

impl Table {
    /// Creates the machine's own table, or alters the one that it names.
    pub async fn set_up(database: &mut Database, source: &str) -> Self {
        let alter = compile(source).machine.table.is_some();
        Self::with(database, source, Options { alter, ..Options::new(database.dialect) }).await
    }

    pub async fn with(database: &mut Database, source: &str, options: Options) -> Self {
        let compiled = compile(source);
        let script = generate(&compiled, &options).unwrap_or_else(|report| panic!("{report:#?}\n{source}"));
        database.script(&script.schema).await;
        Self { interpreter: Interpreter::new(compiled), script, source: source.to_owned() }
    }

    pub fn statement(&self, event: &str) -> &Statement {
        &self.script.statements[self.interpreter.model().event_named(event).unwrap().id.index()]
    }

    /// Runs an event's statement on these values, in order. It gives `verdict|state|state_before|unknown_state`.
    pub async fn run(&self, database: &mut Database, event: &str, values: &[Bound]) -> sqlx::Result<String> {
        database.forget_statements().await;
        assert_eq!(self.statement(event).params.len(), values.len(), "{:?}", self.statement(event).params);
        Ok(show(&database.query(&self.statement(event).sql, values).await?))
    }

    /// Runs the statement that answers a `lookup`. It gives the state, or nothing.
    pub async fn settle(&self, database: &mut Database, values: &[Bound]) -> String {
        database.forget_statements().await;
        let sql = &self.script.settle.sql;
        show(&database.query(sql, values).await.unwrap_or_else(|error| panic!("{error}\n{sql}")))
    }

    /// Runs an event's statement, with each value bound by its name.
    pub async fn deliver(&self, database: &mut Database, key: &str, event: &Event, stamp: Stamp) -> String {
        self.deliver_in_full(database, key, event, stamp).await.0
    }

    /// With the effects, and those that are owed.
    pub async fn deliver_in_full(
        &self,
        database: &mut Database,
        key: &str,
        event: &Event,
        stamp: Stamp,
    ) -> (String, Vec<Json>) {
        let Statement { sql, params, .. } = &self.script.statements[event.kind.index()];
        let payload = &self.interpreter.model()[event.kind].payload;
        let value = |name: &String| match name.as_str() {
            "key" => Some(key.to_owned()),
            "at" => stamp.at.map(|at| at.to_string()),
            "version" => stamp.version.map(|version| version.to_string()),
            _ => text(&event.payload[payload.iter().position(|param| param.name == *name).unwrap()]),
        };
        let values: Vec<Bound> = params.iter().map(|name| value(name).map_or(Bound::Null, Bound::Text)).collect();
        let rows = database.query(sql, &values).await;
        let mut rows = rows.unwrap_or_else(|error| panic!("{error}\n{}\n{sql}\n{values:?}", self.source));
        let effects = rows[0].split_off(4).into_iter().map(|json| json.unwrap().parse().unwrap()).collect();
        (show(&rows), effects)
    }

    fn spelt(&self, effects: &[Effect]) -> Json {
        let stored = effects.iter().map(|effect| self.interpreter.write_effect(effect).unwrap());
        stored.map(|it| Json::from_iter([("effect", Json::from(it.name)), ("args", it.args.into())])).collect()
    }

    /// Delivers an event to both, and checks that they say and keep the same. It gives the verdict.
    pub async fn step_both(
        &self,
        database: &mut Database,
        key: &str,
        row: &mut Row,
        event: Event,
        stamp: Stamp,
    ) -> String {
        let machine = &self.interpreter;
        let before = row.clone();
        let [mut now, mut owed] = [Alone::default(), Alone::default()];
        let exists = format!("SELECT key FROM {} WHERE key = $1", machine.model().snake_name());
        if database.query(&exists, &[key.into()]).await.unwrap().is_empty() {
            machine.start(&mut now).unwrap();
        }
        let (answer, effects) = self.deliver_in_full(database, key, &event, stamp).await;
        let verdict = machine.step(row, event.clone(), stamp, &mut now).unwrap().verdict();
        if verdict == Verdict::Lookup {
            let _ = machine.settle(&mut row.clone(), event.clone(), stamp, &mut owed).unwrap();
        }
        let expected = format!("{verdict}|{}|{}|0", machine.state_name(&row.state), machine.state_name(&before.state));
        let sql = &self.script.statements[event.kind.index()].sql;
        let context = || format!("{}\n{sql}\n{event:?} at {stamp:?}\non {before:?}", self.source);
        assert_eq!(answer, expected, "{}", context());
        if !machine.model().effects.is_empty() {
            assert_eq!(effects, [self.spelt(&now.effects), self.spelt(&owed.effects)], "{}", context());
        }
        if let Some(difference) = self.difference(database, key, row).await {
            panic!("{difference}\n{}", context());
        }
        verdict.to_string()
    }

    /// How the stored row differs from the interpreter's.
    pub async fn difference(&self, database: &mut Database, key: &str, row: &Row) -> Option<String> {
        let machine = self.interpreter.model();
        let fields = machine.fields.iter().map(|it| (it.name.as_str(), it.ty.clone(), row.data[it.id].clone()));
        let state = Value::String(self.interpreter.state_name(&row.state).into());
        let mut expected = vec![("coalesce(state, 'S0')", Type::String, state)];
        expected.extend(fields);
        expected.extend(row.as_of.at.map(|at| ("as_of", Type::Time, Value::Time(at))));
        expected.extend(row.as_of.version.map(|it| ("as_of", Type::String, Value::UInt(it.into()))));
        let read = expected.iter().map(|(name, ty, _)| match ty.innermost() {
            _ if !database.is_postgres() => (*name).to_owned(),
            Type::Time => format!("extract(epoch FROM {name})::text"),
            Type::Bool => format!("{name}::integer::text"),
            _ => format!("{name}::text"),
        });
        let sql =
            format!("SELECT {} FROM {} WHERE key = $1", read.collect::<Vec<_>>().join(", "), machine.snake_name());
        let stored = database.query(&sql, &[key.into()]).await.unwrap().remove(0);
        let mut pairs = expected.iter().zip(stored);
        let ((name, _, value), stored) = pairs.find(|((_, _, value), stored)| !is_same(value, stored.as_deref()))?;
        Some(format!("{name} is {stored:?}, and should be {value}"))
    }
}

fn is_same(value: &Value, stored: Option<&str>) -> bool {
    let number = stored.and_then(|it| it.parse::<f64>().ok());
    let is_near = |seconds: f64| number.is_some_and(|it| (it - seconds).abs() <= 1e-6_f64.max(seconds.abs() * 1e-15));
    match value {
        Value::Some(inner) => is_same(inner, stored),
        Value::Bool(value) => number == Some(f64::from(u8::from(*value))),
        Value::Float(value) => number == Some(*value),
        Value::Time(time) => is_near(time.unix_nanos() as f64 / 1e9),
        Value::Duration(duration) => is_near(duration.as_secs_f64()),
        _ => text(value).as_deref() == stored,
    }
}

fn text(value: &Value) -> Option<String> {
    Some(match value {
        Value::None => return None,
        Value::Some(inner) => return text(inner),
        Value::String(text) | Value::Opaque(text) => text.to_string(),
        Value::Time(time) => time.to_string(),
        Value::Variant(declared, index) => declared.variants[*index].stored.clone(),
        Value::Duration(duration) => duration.as_secs_f64().to_string(),
        _ => value.to_string(),
    })
}
