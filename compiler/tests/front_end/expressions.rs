//! Constant expressions have the value that rustc gives the same tokens.

use crate::{compile, rendered};

fn value(ty: &str, expr: &str) -> String {
    compile(&format!("machine M {{ initial final state S; const X: {ty} = {expr}; }}")).machine.consts[0]
        .value
        .to_string()
}

macro_rules! as_in_rust {
    ($($ty:ty: $expr:expr;)*) => {$({
        let expected: $ty = $expr;
        assert_eq!(value(stringify!($ty), stringify!($expr)), format!("{expected:?}"), stringify!($expr));
    })*};
}

#[test]
#[rustfmt::skip]
#[allow(clippy::all, reason = "odd expressions are the point")]
fn operators_and_methods_are_rusts() {
    as_in_rust! {
        i64: 1 + 2 * 3 - 4 / 2 % 3;
        i64: 10 - 3 - 2;
        i64: -7 / 2 + -7 % 2;
        u8: 1 | 6 ^ 3 & 2 << 1 + 1;
        u8: !0x0f >> 2;
        i8: -128;
        i8: i8::MIN >> 1;
        u128: u128::MAX - 0b1_0;
        i128: i128::MIN + 0o17;
        bool: true || false && false;
        bool: 1 + 1 == 2 && !(2 <= 1) ^ false;
        bool: Some(1) > None && "a" < "b";
        f64: 1.5e3 / 4.0 - -0.25 % 0.2;
        u8: 250u8.wrapping_add(10).wrapping_mul(100).wrapping_neg();
        i8: (-100i8).saturating_sub(100).saturating_div(-1);
        u16: 3u16.wrapping_pow(20).wrapping_shl(17).saturating_pow(2);
        u32: 7u32.min(3).max(5);
        u8: -1i32 as u8 - 300.7 as u8 / 255;
        i64: -2.9 as i64 + true as i64;
        f64: u64::MAX as f64;
        Option<u8>: Some(Some(4u8).unwrap_or(1));
    }
}

#[test]
fn durations_and_times_add_up() {
    assert_eq!(value("Duration", "1h30m + 2 * 1.5s - 500ms"), "5402.5s");
    assert_eq!(value("Time", r#""2028-02-28T23:00:00-01:00" + 1d"#), "\"2028-03-01T00:00:00Z\"");
}

#[test]
fn overflow_and_division_by_zero_are_found() {
    for (ty, expr, cause) in [
        ("u8", "0 - 1", "overflowed"),
        ("i8", "-i8::MIN", "overflowed"),
        ("i32", "i32::MIN / -1", "overflowed"),
        ("u32", "1 << 32", "overflowed"),
        ("f64", "f64::MAX * 2.0", "overflowed"),
        ("Duration", "1s - 2s", "overflowed"),
        ("u32", "1 % 0", "by zero"),
        ("f64", "1.0 / -0.0", "by zero"),
        ("u32", "1u32.wrapping_div(0)", "by zero"),
    ] {
        let shown = rendered("x.fsm", &format!("machine M {{ initial final state S; const X: {ty} = {expr}; }}"));
        assert!(shown.contains(cause), "{expr}: {shown}");
    }
}
