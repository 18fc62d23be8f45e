//! Random machines and random deliveries: after each one, the SQL has said and kept what the interpreter has.

use std::collections::BTreeMap;

use fromset_compiler::emit::sql::{Options, generate};
use fromset_compiler::interpret::{Alone, Event};
use fromset_compiler::model::{Type, Value};
use fromset_core::{Machine, Stamp, Time};
use test_support::random::{self, Delivery};
use test_support::random_chart::{self, Action, Chart};

use crate::database::Database;
use crate::table::{Table, analyse};

on_both!(
    in_the_machines_own_table,
    in_an_existing_table,
    by_sequence,
    where_events_tie_on_a_field,
    with_enums_and_branches,
    where_snapshots_name_the_status_before,
    in_a_statechart,
    in_random_statecharts,
    in_a_long_ring
);

/// Set `FROMSET_SEEDS` for a longer search.
fn seeds(usually: u64) -> u64 {
    std::env::var("FROMSET_SEEDS").map_or(usually, |seeds| seeds.parse().unwrap())
}

fn random_source(seed: u64) -> String {
    let delivery = Delivery::ALL[seed as usize % 4];
    let options =
        if seed.is_multiple_of(3) { random::Options::all(delivery) } else { random::Options::mixed(delivery, seed) };
    random::Machine::new(seed, &options).to_string()
}

async fn in_the_machines_own_table(mut database: Database) {
    let mut verdicts = Verdicts::new();
    for seed in 0..seeds(60) {
        let options = Options { unique_ids: true, ..Options::new(database.dialect) };
        let table = Table::with(&mut database, &random_source(seed), options).await;
        deliver_at_random(&mut database, &table, (3, false), seed, &mut verdicts).await;
    }
    assert_eq!(verdicts.len(), 5, "{verdicts:?}");
}

async fn in_an_existing_table(mut database: Database) {
    let mut verdicts = Verdicts::new();
    for seed in 10_000..10_000 + seeds(40) {
        let name = format!("m{seed}");
        let rows = format!("INSERT INTO {name} VALUES ('0', 'S0'), ('1', NULL), ('2', 'S0')");
        database.script(&format!("CREATE TABLE {name} (key text PRIMARY KEY, state text); {rows}")).await;
        let options = Options { table: Some(name), alter: true, unique_ids: true, ..Options::new(database.dialect) };
        let table = Table::with(&mut database, &random_source(seed), options).await;
        deliver_at_random(&mut database, &table, (3, true), seed, &mut verdicts).await;
    }
    assert_eq!(verdicts.len(), 5, "{verdicts:?}");
}

async fn by_sequence(mut database: Database) {
    let mut verdicts = Verdicts::new();
    for seed in 0..seeds(30) {
        let machine = random::Machine::new(seed, &random::Options::all(Delivery::Ordered));
        let source = machine.reordered(&format!("unordered by sequence from {};", seed % 2));
        let table = Table::set_up(&mut database, &source).await;
        deliver_at_random(&mut database, &table, (4, false), seed, &mut verdicts).await;
    }
    assert!(["apply", "ignore", "retry", "reject"].iter().all(|it| verdicts[*it] > 20), "{verdicts:?}");
}

/// `Left` and `Right` come in either order, after `First` and before `Last`, so a tie can go every way.
async fn where_events_tie_on_a_field(mut database: Database) {
    let mut verdicts = Verdicts::new();
    let merges = ["i32 latest", "i32 earliest", "i32 = 1 max", "i32 = 1 min"];
    let cases = ["", "by time", "by version"].into_iter().flat_map(|order| merges.map(|merge| (order, merge)));
    for (seed, (order, merge)) in (0..).zip(cases) {
        let source = format!(
            "machine M{seed} {{
                delivery unordered {order};
                initial state S0; state S1; final state S2;
                event First(n: i32), Left(n: i32), Right(n: i32), Last(n: i32);
                command Edit(n: i32);
                data f: {merge};
                on First from S0 -> S1 {{ f = event.n; }}
                on Left from S1 stay {{ f = event.n; }}
                on Right from S1 stay {{ f = event.n; }}
                on Edit from S1 stay {{ f = event.n; }}
                on Last from S1 -> S2 {{ f = event.n; }}
            }}"
        );
        let table = Table::set_up(&mut database, &source).await;
        deliver_at_random(&mut database, &table, (6, false), seed, &mut verdicts).await;
    }
    assert!(verdicts["lookup"] > 20, "{verdicts:?}");
}

async fn where_snapshots_name_the_status_before(mut database: Database) {
    let source = "machine M0 {
        delivery unordered by time; early skip;
        initial state S0; state A as \"a\", B as \"B\", C as \"é\";
        snapshot Saw by status from before;
        on Saw from S0 -> A; on Saw from A -> B | C; on Saw from B -> A | C; on Saw from C -> A;
    }";
    let (table, mut verdicts) = (Table::set_up(&mut database, source).await, Verdicts::new());
    deliver_at_random(&mut database, &table, (20, false), 1, &mut verdicts).await;
    assert_eq!(Vec::from_iter(verdicts.keys()), ["apply", "ignore", "lookup", "retry"]);
}

async fn with_enums_and_branches(mut database: Database) {
    let ordered = "machine M0 {
        enum Size { Small as \"z\", Medium as \"it's\", Large as \"a\" }
        initial state S0; state S1;
        event Put(size: Size, n: i32), Flip(size: Size);
        data size: Size, last: Option<Size>, total: i32, odd: i32;
        on Put from * stay if event.size >= size else reject Smaller {
            let mut step = event.n;
            if event.size == Size::Large { step = step * 2; odd = 1; } else if step > 1 { step -= odd; } else { odd = 0; }
            total += step;
            if size > event.size { last = Some(size); } else { last = Some(event.size); }
        }
        on Flip from S0 -> S1 { size = event.size; }
        on Flip from S1 -> S0 { if last < Some(event.size) { total = 0; } }
    }";
    let unordered = "machine M1 {
        delivery unordered by version;
        enum Size { Small as \"z\", Medium, Large as \"a\" }
        initial state S0; state S1;
        event Put(size: Size, n: i32), Flip(size: Size);
        data most: Size max, least: Option<Size> min, sign: i32 latest;
        on Put from * stay { most = event.size; if event.n < 0 { sign = -1; } else { sign = 1; } }
        on Flip from S0 -> S1 { least = Some(event.size); }
    }";
    for source in [ordered, unordered] {
        let (table, mut verdicts) = (Table::set_up(&mut database, source).await, Verdicts::new());
        deliver_at_random(&mut database, &table, (12, false), 1, &mut verdicts).await;
        assert!(verdicts["apply"] > 40 && verdicts.len() > 1, "{verdicts:?}");
    }
}

async fn in_a_statechart(mut database: Database) {
    let source = "machine Player {
        initial state Stopped;
        state Active { enter { emit Lamp(true); } initial state Playing; state Paused; }
        parallel state Setup {
            state Audio { initial state Probing; final state AudioReady; }
            state Video { initial state Scanning; final state VideoReady; }
        }
        event Play(n: i32), Pause, Stop, Configure, Heard(n: i32), Seen;
        data plays: i32;
        data volume: i32;
        effect Lamp(on: bool);
        on Play from Stopped -> Active if event.n > 0 { plays += event.n; }
        on Pause from Playing -> Paused;
        on Play from Paused -> Playing;
        on Stop from Active -> Stopped if in(Paused);
        on Configure from Stopped -> Setup;
        on Heard from Probing -> AudioReady { volume = event.n; }
        on Seen from Scanning -> VideoReady;
        done from Setup -> Stopped;
        on Play from Setup retry;
    }";
    let table = Table::set_up(&mut database, source).await;
    let mut verdicts = Verdicts::new();
    deliver_at_random(&mut database, &table, (30, false), 1, &mut verdicts).await;
    assert!(verdicts["apply"] > 60 && verdicts["retry"] > 10, "{verdicts:?}");
    assert_ne!(database.show("SELECT count(*) FROM player WHERE state = 'AudioReady+Scanning'").await, "0");
}

/// SQL refuses many of these, and must be right about each one that it takes.
async fn in_random_statecharts(mut database: Database) {
    let mut verdicts = Verdicts::new();
    let mut taken = 0;
    for seed in 0..seeds(60) * 5 {
        let [regions, follow_ups, unordered] = [1, 2, 4].map(|bit| seed & bit != 0);
        let mut chart =
            Chart::new(seed, random_chart::Options { regions, follow_ups, unordered, ..Default::default() });
        let of_states = chart.states.iter_mut().flat_map(|it| [&mut it.enter, &mut it.exit, &mut it.initial.block]);
        for block in of_states.chain([&mut chart.initial.block]) {
            block.retain(|action| !matches!(action, Action::Count));
        }
        let source = chart.to_string();
        let analysis = analyse(&source);
        // A jump leaves a history that no path of the matrix does.
        let jumps_with_history = source.contains("early skip") && source.contains("history");
        if !analysis.has_errors()
            && !jumps_with_history
            && generate(&analysis.machines[0], &Options::new(database.dialect)).is_ok()
        {
            let table = Table::set_up(&mut database, &source).await;
            deliver_at_random(&mut database, &table, (2, false), seed, &mut verdicts).await;
            taken += 1;
        }
    }
    assert!(taken >= 20 && verdicts["apply"] > 100, "{taken} charts, {verdicts:?}");
}

/// One event with more targets than SQLite allows an expression levels.
async fn in_a_long_ring(mut database: Database) {
    let rules = (0..1200).map(|at| format!("state S{at}; on Next from S{at} -> S{} {{ n = 1; }}", (at + 1) % 1200));
    let source = format!("machine Ring {{ event Next; data n: u8; initial {} }}", rules.collect::<String>());
    let table = Table::set_up(&mut database, &source).await;
    let mut verdicts = Verdicts::new();
    deliver_at_random(&mut database, &table, (1, false), 0, &mut verdicts).await;
    assert_eq!(database.show("SELECT state FROM ring").await, "S16");
}

/// How often each was given.
type Verdicts = BTreeMap<String, usize>;

async fn deliver_at_random(
    database: &mut Database,
    table: &Table,
    (rows, exist): (u32, bool),
    seed: u64,
    verdicts: &mut Verdicts,
) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let interpreter = &table.interpreter;
    let initial = interpreter.compiled().matrix.as_ref().unwrap().initial();
    for key in 0..rows {
        let mut row =
            if exist { interpreter.row_in(initial) } else { interpreter.start(&mut Alone::default()).unwrap() };
        for step in 0..16 {
            let event = rng.choice(&interpreter.model().events).unwrap();
            let payload = event.payload.iter().map(|param| match &param.ty {
                Type::Enum(declared) => Value::Variant(declared.clone(), rng.usize(..declared.variants.len())),
                Type::String => Value::String(rng.choice(["a", "B", "é", ""]).unwrap().into()),
                Type::Option(_) => match rng.choice(["a", "B", "é", ""]).unwrap() {
                    "" => Value::None,
                    status => Value::Some(Value::String(status.into()).into()),
                },
                _ => Value::Int(rng.choice([0, 0, 1, 1, 2, 2, 3, -1, i32::MAX, i32::MIN]).unwrap().into()),
            });
            let payload = payload.collect();
            // Stamps rise slowly, so that many are equal and some are older.
            let tick = step / 4 + rng.u64(0..3);
            let at = Time::from_unix_nanos(1_700_000_000_000_000_000 + i128::from(tick) * 500_001_000);
            let event = Event { kind: event.id, payload };
            let stamp = Stamp { at, version: Some(tick) };
            let verdict = table.step_both(database, &key.to_string(), &mut row, event, stamp).await;
            *verdicts.entry(verdict).or_default() += 1;
        }
    }
}
