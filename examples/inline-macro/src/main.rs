//! A turnstile, stepped as a value and then with its state in its type.

use fromset::Verdict;

fromset::state_machine! {
    machine Turnstile {
        typestate;

        initial state Locked;
        state Unlocked;
        event Coin, Push;

        on Coin from Locked -> Unlocked;
        on Push from Unlocked -> Locked;
        on Coin from Unlocked ignore;
    }
}

use turnstile::{Event, State, Turnstile, Typed, state};

fn main() {
    let mut turnstile = Turnstile::new();
    assert_eq!(turnstile.step(Event::Push).verdict(), Verdict::Reject);
    assert_eq!(turnstile.step(Event::Coin).to(), State::Unlocked);

    for event in [Event::Coin, Event::Push] {
        println!("{event:?}: {}", turnstile.step(event));
    }

    let unlocked: Typed<state::Unlocked> = Typed::new().on_coin();
    let locked = unlocked.on_push(); // A second `.on_push()` would not compile.
    assert_eq!(Turnstile::from(locked).state(), State::Locked);
}

#[test]
fn it_runs() {
    main();
}
