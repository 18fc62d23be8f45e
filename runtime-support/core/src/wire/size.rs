//! A bound on JSON that is to become a tree, which takes up to a hundred times the memory of its text.

/// The most values, nested ones included, in one payload field or one command.
pub const MAX_VALUES: usize = 65_536;

/// Whether JSON text has more than [`MAX_VALUES`]. An empty array or object counts twice.
#[must_use]
pub fn has_too_many_values(json: &[u8]) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let (mut values, mut in_string, mut bytes) = (1, false, json.iter());
    while let Some(byte) = bytes.next().filter(|_| values <= MAX_VALUES) {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[' | b',', false) => values += 1,
            _ => {}
        }
    }
    values > MAX_VALUES
}
