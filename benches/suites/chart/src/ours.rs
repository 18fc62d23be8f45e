//! The two machines, in fromset.

fromset::state_machine! {
    /// Three levels deep, with a count in every `enter` and `exit`.
    machine Phone {
        initial state Idle { enter { entries = entries.wrapping_add(1); } exit { exits = exits.wrapping_add(1); } }
        state OffHook {
            enter { entries = entries.wrapping_add(2); }
            exit { exits = exits.wrapping_add(2); }
            initial state Dialling { enter { entries = entries.wrapping_add(3); } exit { exits = exits.wrapping_add(3); } }
            state Connected {
                enter { entries = entries.wrapping_add(5); }
                exit { exits = exits.wrapping_add(5); }
                initial state Talking { enter { entries = entries.wrapping_add(7); } exit { exits = exits.wrapping_add(7); } }
                state Held { enter { entries = entries.wrapping_add(11); } exit { exits = exits.wrapping_add(11); } }
            }
        }
        event Lift, Answer, Hold, Redial, Digit, HangUp;
        data entries: u64;
        data exits: u64;
        data digits: u64;

        on Lift from Idle -> Dialling;
        on Digit from Dialling stay { digits = digits.wrapping_add(1); }
        on Answer from Dialling -> Talking if digits & 3 != 3;
        on Hold from Talking -> Held;
        on Hold from Held -> Talking;
        on Redial from Connected -> Dialling;
        on HangUp from OffHook -> Idle;
    }

    /// The machine of statig's own introduction, which runs no code.
    machine Blinky {
        initial state Blinking { initial state LedOn; state LedOff; }
        state NotBlinking;
        event TimerElapsed, ButtonPressed;

        on TimerElapsed from LedOn -> LedOff;
        on TimerElapsed from LedOff -> LedOn;
        on ButtonPressed from Blinking -> NotBlinking;
        on ButtonPressed from NotBlinking -> LedOn;
    }
}
