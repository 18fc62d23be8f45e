//! `fromset_hook`.

pub const PUT: &str = "
    INSERT INTO fromset_hook (id, at, machine, headers, is_hex, body, taken)
    SELECT value->>0, CAST(value->>1 AS BIGINT), value->>2, value->>3, CAST(value->>4 AS BIGINT),
        SLICE{$2, CAST(value->>5 AS INTEGER), CAST(value->>6 AS INTEGER)}, value->>7 FROM ROWS($1) WHERE true
    ON CONFLICT DO NOTHING";
pub const PUT_LARGE: &str = "
    INSERT INTO fromset_hook (id, at, machine, headers, is_hex, body, taken)
    VALUES ($1, $2, NULLIF($3, ''), $4, $5, $6, NULLIF($7, ''))
    ON CONFLICT DO NOTHING";
/// Those of more than `$2` bytes are left out.
pub const THESE: &str = "
    SELECT id, at, machine, headers, is_hex, body FROM fromset_hook WHERE id IN {SELECT value FROM LIST($1)}
    AND octet_length(body) <= $2 ORDER BY id";

/// Those after the id `$1` and before `$2`, with their sizes.
pub const PAGE: &str = "
    SELECT id, machine, taken, CAST(octet_length(body) AS BIGINT) FROM fromset_hook
    WHERE id > $1 AND id < $2 ORDER BY id LIMIT 500";

pub const COUNT: &str = "SELECT COUNT(*) FROM fromset_hook";

pub const MARK: &str = "
    UPDATE fromset_hook SET taken = w.value->>1 FROM ROWS($1) AS w
    WHERE fromset_hook.id = w.value->>0 AND fromset_hook.id IN {SELECT value->>0 FROM ROWS($1)}";
/// Some of those between the ids `$1` and `$2` that are not parked.
pub const SWEEP: &str = "
    DELETE FROM fromset_hook WHERE id IN {
        SELECT id FROM fromset_hook AS h
        WHERE id > $1 AND id < $2 AND NOT EXISTS (SELECT 1 FROM fromset_parked WHERE hook = h.id)
        ORDER BY id LIMIT 500 FOR UPDATE SKIP LOCKED}
    RETURNING id";
