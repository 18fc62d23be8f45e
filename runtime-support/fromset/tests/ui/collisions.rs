fromset::state_machine! {
    machine Event {
        initial state Self;
        state Self_, ALL;
        event PayOut, Pay_out;
        const PAY_OUT_FROM: u8 = 1;

        on PayOut from Self -> Self_;
        on Pay_out from Self_ -> ALL;
        on PayOut from ALL -> Self;
    }
}

fn main() {}
