//! Schedules and crontabs, by a clock that the test moves.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fromset::Time;
use fromset_durable::schedule::{Action, Missed, NewSchedule, Schedule, ScheduleError, Schedules, Status, When};
use fromset_durable::{Account, Builder, Caller, Clock, Happened, Policy, Run, Store, provider_fn};
use serde_json::json;

use crate::world::{HOUR, START, World, command, object, pid, row, spawn_worker, work};

const MINUTE: Duration = Duration::from_secs(60);
const PLANT: &str = "machine Plant {
    initial state Seed;
    state Growing;
    final state Gone;
    event Sow, Water, Pull, Message(text: String, reply_to: Option<String>, conversation: Option<String>);
    data waterings: u32;
    data heard: Option<String>;
    effect Pour;
    on Sow from Seed -> Growing;
    on Water from Growing stay { waterings += 1; emit Pour; }
    on Message from Growing stay { heard = Some(event.text); }
    on Pull from Growing -> Gone;
}";

fn time(text: &str) -> Time {
    text.parse().unwrap()
}

fn garden(world: &World) -> Builder {
    let mut ours = Account::default();
    (ours.timezone, ours.destinations) = (Some("Europe/Amsterdam".into()), vec!["chat".into()]);
    let builder = world.builder(PLANT).account("default", ours).account("theirs", Account::default());
    builder.crontab_shell(world.folder.path(), [])
}

/// A store with the process `Plant/fern`, and the schedules of its account.
async fn open(world: &World) -> (Store, Schedules) {
    let quiet = provider_fn(|_| async { Ok(()) });
    sow(garden(world).destination("chat", quiet, Policy::default()).open(&world.url).await.unwrap()).await
}

async fn sow(store: Store) -> (Store, Schedules) {
    store.send(command("Plant/fern", "Sow")).await.unwrap();
    let schedules = store.schedules("default").unwrap();
    (store, schedules)
}

fn water(when: When) -> NewSchedule {
    NewSchedule::here("water", when, pid("Plant/fern"), "Water")
}

fn cron(text: &str) -> When {
    When::Cron(text.to_owned())
}

/// The times of the waterings in the fern's log, in minutes from the start.
async fn waterings(store: &Store) -> Vec<i64> {
    let log = store.log(&pid("Plant/fern"), 0, 10_000).await.unwrap();
    let minutes = |happened| match happened {
        Happened::Event { event, stamp, .. } if event == "Water" => Some((stamp.at?.unix() - START.unix()) / 60),
        _ => None,
    };
    log.into_iter().filter_map(|entry| minutes(entry.happened)).collect()
}

fn upcoming(schedule: &Schedule, count: usize) -> Vec<String> {
    schedule.upcoming().take(count).map(|time| schedule.local(time)).collect()
}

fn refusal<T: std::fmt::Debug>(result: Result<T, ScheduleError>) -> String {
    result.unwrap_err().to_string()
}

on_both! {
    async fn s1_a_time_expression_must_have_a_future(world) {
        let (_store, schedules) = open(&world).await;
        for (when, cause) in [
            (When::At(START.to_string()), "in the past"),
            (When::At("next week".into()), "is not a time"),
            (When::Every(Duration::ZERO), "at least a millisecond"),
            (When::After(Duration::MAX), "the year 10000"),
            (cron("* * * *"), "found 4"),
            (cron("0 24 * * *"), "field 2, the hour"),
            (cron("*/0 * * * *"), "field 1, the minute"),
            (cron("0 0 * * funday"), "field 5, the day of the week"),
            (cron("0 0 30 2 *"), "never has"),
            (cron("@reboot"), "choose @hourly"),
        ] {
            let said = refusal(schedules.add(water(when)).await);
            assert!(said.contains(cause), "{said}");
        }
        assert_eq!(schedules.list(true).await.unwrap(), []);
    }

    async fn unknown_names_get_a_suggestion(world) {
        let (store, schedules) = open(&world).await;
        let soon = || When::After(HOUR);
        for (new, meant) in [
            (water(soon()).timezone("Europe/Amsterdan"), "Europe/Amsterdam"),
            (water(soon()).timezone("new york"), "America/New_York"),
            (NewSchedule::to("note", soon(), "caht", "hello"), "chat"),
            (NewSchedule::here("water", soon(), pid("Plant/fren"), "Water"), "Plant/fern"),
            (NewSchedule::here("water", soon(), pid("Plnt/fern"), "Water"), "Plant"),
        ] {
            let said = refusal(schedules.add(new).await);
            assert!(said.split_once("did you mean").is_some_and(|(_, rest)| rest.contains(meant)), "{said}");
        }
        assert!(store.schedules("defualt").unwrap_err().to_string().contains("default"));
    }

    async fn s2_a_time_is_read_with_the_offset_of_its_own_date(world) {
        let (_store, schedules) = open(&world).await;
        for (text, zone, meant) in [
            ("2027-10-26T10:00", None, "2027-10-26T08:00:00Z"),
            ("2027-11-02 10:00", None, "2027-11-02T09:00:00Z"),
            ("2027-11-02T10:00", Some("America/New_York"), "2027-11-02T14:00:00Z"),
            ("2027-10-26T10:00Z", Some("America/New_York"), "2027-10-26T10:00:00Z"),
            ("2027-10-26T10:00:00+05:30", None, "2027-10-26T04:30:00Z"),
        ] {
            let new = zone.into_iter().fold(water(When::At(text.into())), NewSchedule::timezone);
            assert_eq!(schedules.add(new).await.unwrap().next, Some(time(meant)), "{text}");
        }
        for unclear in ["2027-03-28T02:30", "2027-10-31T02:30"] {
            assert!(refusal(schedules.add(water(When::At(unclear.into()))).await).contains("clock change"));
        }
    }

    async fn s3_a_time_that_a_clock_change_skips_or_repeats_fires_once(world) {
        let world = World { clock: Clock::manual(time("2027-03-01T00:00:00Z")), ..world };
        let (store, schedules) = open(&world).await;
        for (from, zone, expression, expected) in [
            ("2027-03-13T12:00:00Z", "America/New_York", "30 2 * * *", ["03-14T03:00:00-04:00", "03-15T02:30:00-04:00"]),
            ("2027-03-27T12:00:00Z", "Europe/Amsterdam", "0,30 2 * * *", ["03-28T03:00:00+02:00", "03-29T02:00:00+02:00"]),
            ("2027-04-03T02:00:00Z", "Australia/Lord_Howe", "45 1 * * *", ["04-04T01:45:00+11:00", "04-05T01:45:00+10:30"]),
            ("2027-10-02T02:00:00Z", "Australia/Lord_Howe", "15 2 * * *", ["10-03T02:30:00+11:00", "10-04T02:15:00+11:00"]),
            ("2027-10-30T12:00:00Z", "Europe/Amsterdam", "30 2 * * *", ["10-31T02:30:00+02:00", "11-01T02:30:00+01:00"]),
            ("2027-11-06T12:00:00Z", "America/New_York", "30 1 * * *", ["11-07T01:30:00-04:00", "11-08T01:30:00-05:00"]),
        ] {
            world.clock.advance(time(from).checked_since(store.now()).unwrap());
            let added = schedules.add(water(cron(expression)).timezone(zone)).await.unwrap();
            assert_eq!(upcoming(&added, 2), expected.map(|it| format!("2027-{it}")));
            for _ in 0..24 * 2 {
                world.pass(30 * MINUTE, &store).await;
            }
            let firings = schedules.remove(&added.id).await.unwrap().firings;
            assert_eq!(firings.iter().map(|it| it.nominal).collect::<Vec<_>>(), [added.next.unwrap()], "{zone} {from}");
        }
    }

    async fn cron_keeps_its_own_rules_for_days(world) {
        let (_store, schedules) = open(&world).await;
        for (expression, expected) in [
            ("0 0 29 2 *", ["2028-02-29", "2032-02-29", "2036-02-29"]),
            ("0 0 20 * FRI", ["2027-01-20", "2027-01-22", "2027-01-29"]),
            ("0 0 */10 * 7", ["2027-01-31", "2027-02-21", "2027-03-21"]),
            ("@Monthly", ["2027-02-01", "2027-03-01", "2027-04-01"]),
        ] {
            let added = schedules.add(water(cron(expression)).timezone("UTC")).await.unwrap();
            assert_eq!(upcoming(&added, 3), expected.map(|day| format!("{day}T00:00:00Z")), "{expression}");
        }
    }

    async fn s3_every_does_not_drift(world) {
        let (store, schedules) = open(&world).await;
        schedules.add(water(When::Every(10 * MINUTE))).await.unwrap();
        for _ in 0..4 {
            world.pass(12 * MINUTE, &store).await;
        }
        assert_eq!(waterings(&store).await, [10, 20, 30, 40]);
    }

    async fn s4_many_workers_fire_each_time_once(world) {
        let (store, schedules) = open(&world).await;
        for _ in 0..20 {
            schedules.add(water(When::Every(HOUR))).await.unwrap();
        }
        let other = garden(&world).destination("chat", provider_fn(|_| async { Ok(()) }), Policy::default());
        let other = other.open(&world.url).await.unwrap();
        for _ in 0..3 {
            world.clock.advance(HOUR);
            for worker in [&store, &other, &store, &other].map(spawn_worker) {
                worker.await.unwrap();
            }
        }
        assert_eq!(waterings(&store).await, [[60; 20], [120; 20], [180; 20]].concat());
    }

    async fn s4_missed_firings_fire_once_in_all_unless_told_otherwise(world) {
        let (store, schedules) = open(&world).await;
        let mut ids = Vec::new();
        for missed in [Missed::Once, Missed::All, Missed::Skip] {
            ids.push(schedules.add(water(When::Every(HOUR)).missed(missed)).await.unwrap().id);
        }
        world.pass(3 * HOUR + 5 * MINUTE, &store).await;
        for (id, expected) in ids.iter().zip([&[Status::Ok][..], &[Status::Ok; 3], &[Status::Skipped]]) {
            let schedule = schedules.get(id).await.unwrap();
            assert_eq!(schedule.firings.iter().map(|it| it.status).collect::<Vec<_>>(), expected);
            assert_eq!(schedule.next, START.checked_add(4 * HOUR));
        }
        assert_eq!(row(&store, "Plant/fern").await.data["waterings"], 4);
    }

    async fn s5_ok_means_admitted_and_not_completed(world) {
        let (store, schedules) = open(&world).await;
        schedules.add(water(When::After(HOUR))).await.unwrap();
        schedules.add(NewSchedule::here("sow", When::After(HOUR), pid("Plant/fern"), "Sow")).await.unwrap();
        world.pass(HOUR, &store).await;
        assert_eq!(schedules.get("water").await.unwrap().firings[0].status, Status::Ok);
        assert!(store.metrics().await.contains("effect:Plant.Pour"), "nothing has poured yet");
        let refused = schedules.get("sow").await.unwrap().firings.remove(0);
        assert!(refused.status == Status::Failed && refused.detail.unwrap().starts_with("rejected in Growing"));
    }

    async fn s6_lists_and_runs_keep_to_their_bounds(world) {
        let (store, schedules) = open(&world).await;
        let id = schedules.add(water(When::Every(HOUR))).await.unwrap().id;
        assert!(matches!(schedules.run(&id, false).await, Err(ScheduleError::NotDue(_))));
        assert_eq!(schedules.run(&id, true).await.unwrap().next, START.checked_add(HOUR));
        world.clock.advance(HOUR);
        schedules.run(&id, false).await.unwrap();
        work(&store).await;
        assert_eq!(waterings(&store).await, [0, 60]);

        schedules.disable(&id).await.unwrap();
        assert_eq!((schedules.list(false).await.unwrap().len(), schedules.list(true).await.unwrap().len()), (0, 1));
        world.pass(2 * HOUR, &store).await;
        assert!(matches!(schedules.run(&id, false).await, Err(ScheduleError::Disabled)));
        schedules.run(&id, true).await.unwrap();
        schedules.enable(&id).await.unwrap();
        world.pass(HOUR, &store).await;
        assert_eq!(waterings(&store).await, [0, 60, 180, 240]);

        let theirs = store.schedules("theirs").unwrap();
        assert_eq!(theirs.list(true).await.unwrap(), []);
        assert!(theirs.remove(&id).await.is_err() && theirs.add(water(When::After(HOUR))).await.is_err());
        assert!(theirs.add(NewSchedule::to("note", When::After(HOUR), "chat", "hello")).await.is_err());
    }

    async fn s7_a_schedule_is_disabled_when_its_process_ends(world) {
        let (store, schedules) = open(&world).await;
        schedules.add(water(When::Every(HOUR))).await.unwrap();
        schedules.add(NewSchedule::here("pull", When::Every(90 * MINUTE), pid("Plant/fern"), "Pull")).await.unwrap();
        for _ in 0..4 {
            world.pass(HOUR / 2, &store).await;
        }
        let all = schedules.list(true).await.unwrap();
        assert!(all.len() == 2 && all.iter().all(|it| it.disabled.as_ref().unwrap().contains("ended")), "{all:?}");
        assert_eq!(waterings(&store).await, [60]);
        assert!(matches!(schedules.enable("water").await, Err(ScheduleError::Ended(_))));
        assert!(matches!(schedules.add(water(When::After(HOUR))).await, Err(ScheduleError::Ended(_))));
    }

    async fn s7_a_schedule_is_disabled_when_its_process_is_killed(world) {
        let (store, schedules) = open(&world).await;
        schedules.add(water(When::Every(HOUR))).await.unwrap();
        store.kill(&Caller::default(), &pid("Plant/fern")).await.unwrap();
        assert!(schedules.get("water").await.unwrap().disabled.unwrap().contains("killed"));
    }

    async fn a_message_stays_text_and_keeps_its_conversation(world) {
        const TEXT: &str = "'; $(exit 1) \"\u{1b}[2J";
        let handed = Arc::new(Mutex::new(Vec::new()));
        let seen = handed.clone();
        let chat = provider_fn(move |run: Run| {
            seen.lock().unwrap().push(run.args().clone());
            async { Ok(()) }
        });
        let store = garden(&world).destination("chat", chat, Policy::default()).open(&world.url).await.unwrap();
        let (store, schedules) = sow(store).await;
        let here = NewSchedule::here("ask", When::After(HOUR), pid("Plant/fern"), TEXT).reply_to("chat").conversation("c1");
        let Action::Here { data, .. } = schedules.add(here).await.unwrap().action else { panic!("it goes to a process") };
        assert_eq!(data, object(json!({"text": TEXT, "reply_to": "chat", "conversation": "c1"})));
        schedules.add(NewSchedule::to("tell", When::After(HOUR), "chat", TEXT).conversation("c2")).await.unwrap();
        world.pass(HOUR, &store).await;
        assert_eq!(row(&store, "Plant/fern").await.data["heard"], TEXT);
        let handed = handed.lock().unwrap().clone();
        assert_eq!((handed.len(), &handed[0]["message"], &handed[0]["conversation"]), (1, &json!(TEXT), &json!("c2")));
    }

    async fn s8_a_crontab_is_desired_state(world) {
        let (store, schedules) = open(&world).await;
        let ran = || std::fs::read_to_string(world.folder.path().join("ran")).unwrap_or_default();
        let first = "# mine\nWORD = \"a b\"\n0 * * * * echo \"$WORD\" >> ran\n30 * * * * echo gone >> ran\n";
        schedules.install_crontab(first).await.unwrap();
        let said = refusal(schedules.install_crontab("@daily true\n\n5 4 32 * * true").await);
        assert!(said.starts_with("line 3:") && said.contains("field 3"), "{said}");
        assert!(refusal(schedules.install_crontab("5 4 * * *").await).contains("the command"));
        assert_eq!(schedules.crontab().await.unwrap().as_deref(), Some(first));

        // It is due and has not fired when the table is replaced, and has fired when it is replaced again.
        let second = "\u{feff}@yearly true\r\n\r\nWORD='a b'\r\n0\t*  * * *  echo \"$WORD\" >> ran\r\n";
        world.clock.advance(HOUR);
        for _ in 0..2 {
            schedules.install_crontab(second).await.unwrap();
            work(&store).await;
            assert_eq!(ran(), "a b\n");
        }
        assert!(matches!(schedules.remove("crontab:4").await, Err(ScheduleError::InCrontab)));
        assert_eq!(store.schedules("theirs").unwrap().crontab().await.unwrap(), None);
        schedules.install_crontab("").await.unwrap();
        assert_eq!(schedules.list(true).await.unwrap(), []);
    }

    async fn a_command_keeps_its_exit_status_and_the_end_of_its_output(world) {
        let (store, schedules) = open(&world).await;
        let table = "@hourly seq 100000; echo \"100% $FROMSET_ACCOUNT\" >&2; exit 3\n@hourly if then";
        schedules.install_crontab(table).await.unwrap();
        world.pass(HOUR, &store).await;
        let firing = schedules.get("crontab:1").await.unwrap().firings.remove(0);
        let output = firing.output.unwrap();
        assert_eq!((firing.status, firing.exit_status), (Status::Failed, Some(3)));
        assert!(output.ends_with("100000\n100% default") && output.len() < 4096, "{output}");
        assert!(schedules.get("crontab:2").await.unwrap().firings[0].output.as_ref().unwrap().contains("then"));
    }

    async fn a_command_is_killed_at_its_timeout(world) {
        let (store, schedules) = open(&world).await;
        let pipe = world.folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        schedules.install_crontab("FROMSET_TIMEOUT=2s\n@hourly echo begun; sleep 600 > pipe").await.unwrap();
        world.clock.advance(HOUR);
        let worker = spawn_worker(&store);
        // Opening the pipe waits for the command to start, and reading it for all its processes to end.
        let mut held = tokio::fs::File::open(pipe).await.unwrap();
        world.clock.advance(Duration::from_secs(2));
        tokio::io::copy(&mut held, &mut tokio::io::sink()).await.unwrap();
        worker.await.unwrap();
        let firing = schedules.get("crontab:2").await.unwrap().firings.remove(0);
        assert_eq!((firing.status, firing.output.as_deref()), (Status::TimedOut, Some("begun")));
    }
}
