//! The same two machines, in statig.

pub mod phone {
    use statig::prelude::*;

    use crate::ours::phone::Event;

    #[derive(Default)]
    pub struct Phone {
        pub entries: u64,
        pub exits: u64,
        pub digits: u64,
    }

    #[state_machine(initial = "State::idle()", state(derive(Debug)))]
    impl Phone {
        #[state(entry_action = "enter_idle", exit_action = "exit_idle")]
        fn idle(event: &Event) -> Outcome<State> {
            match event {
                Event::Lift => Transition(State::dialling()),
                _ => Super,
            }
        }

        #[superstate(entry_action = "enter_off_hook", exit_action = "exit_off_hook")]
        fn off_hook(event: &Event) -> Outcome<State> {
            match event {
                Event::HangUp => Transition(State::idle()),
                _ => Super,
            }
        }

        #[state(superstate = "off_hook", entry_action = "enter_dialling", exit_action = "exit_dialling")]
        fn dialling(&mut self, event: &Event) -> Outcome<State> {
            match event {
                Event::Digit => {
                    self.digits = self.digits.wrapping_add(1);
                    Handled
                }
                Event::Answer if self.digits & 3 != 3 => Transition(State::talking()),
                _ => Super,
            }
        }

        #[superstate(superstate = "off_hook", entry_action = "enter_connected", exit_action = "exit_connected")]
        fn connected(event: &Event) -> Outcome<State> {
            match event {
                Event::Redial => Transition(State::dialling()),
                _ => Super,
            }
        }

        #[state(superstate = "connected", entry_action = "enter_talking", exit_action = "exit_talking")]
        fn talking(event: &Event) -> Outcome<State> {
            match event {
                Event::Hold => Transition(State::held()),
                _ => Super,
            }
        }

        #[state(superstate = "connected", entry_action = "enter_held", exit_action = "exit_held")]
        fn held(event: &Event) -> Outcome<State> {
            match event {
                Event::Hold => Transition(State::talking()),
                _ => Super,
            }
        }

        #[action]
        fn enter_idle(&mut self) {
            self.entries = self.entries.wrapping_add(1);
        }

        #[action]
        fn exit_idle(&mut self) {
            self.exits = self.exits.wrapping_add(1);
        }

        #[action]
        fn enter_off_hook(&mut self) {
            self.entries = self.entries.wrapping_add(2);
        }

        #[action]
        fn exit_off_hook(&mut self) {
            self.exits = self.exits.wrapping_add(2);
        }

        #[action]
        fn enter_dialling(&mut self) {
            self.entries = self.entries.wrapping_add(3);
        }

        #[action]
        fn exit_dialling(&mut self) {
            self.exits = self.exits.wrapping_add(3);
        }

        #[action]
        fn enter_connected(&mut self) {
            self.entries = self.entries.wrapping_add(5);
        }

        #[action]
        fn exit_connected(&mut self) {
            self.exits = self.exits.wrapping_add(5);
        }

        #[action]
        fn enter_talking(&mut self) {
            self.entries = self.entries.wrapping_add(7);
        }

        #[action]
        fn exit_talking(&mut self) {
            self.exits = self.exits.wrapping_add(7);
        }

        #[action]
        fn enter_held(&mut self) {
            self.entries = self.entries.wrapping_add(11);
        }

        #[action]
        fn exit_held(&mut self) {
            self.exits = self.exits.wrapping_add(11);
        }
    }
}

pub mod blinky {
    use statig::prelude::*;

    use crate::ours::blinky::Event;

    pub struct Blinky;

    #[state_machine(initial = "State::led_on()", state(derive(Debug)))]
    impl Blinky {
        #[state(superstate = "blinking")]
        fn led_on(event: &Event) -> Outcome<State> {
            match event {
                Event::TimerElapsed => Transition(State::led_off()),
                Event::ButtonPressed => Super,
            }
        }

        #[state(superstate = "blinking")]
        fn led_off(event: &Event) -> Outcome<State> {
            match event {
                Event::TimerElapsed => Transition(State::led_on()),
                Event::ButtonPressed => Super,
            }
        }

        #[superstate]
        fn blinking(event: &Event) -> Outcome<State> {
            match event {
                Event::ButtonPressed => Transition(State::not_blinking()),
                Event::TimerElapsed => Super,
            }
        }

        #[state]
        fn not_blinking(event: &Event) -> Outcome<State> {
            match event {
                Event::ButtonPressed => Transition(State::led_on()),
                Event::TimerElapsed => Super,
            }
        }
    }
}
