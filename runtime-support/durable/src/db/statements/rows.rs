//! `fromset_instance`.

pub const PUT: &str = "
    INSERT INTO fromset_instance (pid, born, state, version, ended_at, body)
    SELECT value->>0, CAST(value->>1 AS BIGINT), value->>2, CAST(value->>3 AS BIGINT), CAST(value->>4 AS BIGINT),
        value->>5 FROM ROWS($1) WHERE true
    ON CONFLICT (pid) DO UPDATE
    SET state = excluded.state, version = excluded.version, ended_at = excluded.ended_at, body = excluded.body";
/// All that a step needs of each row, and of a receipt. A body of more than `$2` bytes is left out.
pub const LOAD: &str = "
    SELECT w.value->>0, w.value->>1,
        (SELECT CASE WHEN octet_length(body) <= $2 THEN body END FROM fromset_instance WHERE pid = w.value->>0),
        (SELECT body FROM fromset_receipt WHERE pid = w.value->>0 AND id = w.value->>1
            AND born = (SELECT born FROM fromset_instance WHERE pid = w.value->>0)),
        (SELECT waiter FROM fromset_watch WHERE needed = w.value->>0 LIMIT 1),
        (SELECT born FROM fromset_instance WHERE pid = w.value->>0),
        (SELECT MAX(generation) FROM fromset_shape)
    FROM ROWS($1) AS w";
pub const ONE: &str = "SELECT body, born FROM fromset_instance WHERE pid = $1";
pub const VERSIONS: &str = "SELECT pid, version FROM fromset_instance WHERE pid IN {SELECT value FROM LIST($1)}";
pub const NEIGHBOURS: &str = "
    SELECT pid FROM (SELECT pid FROM fromset_instance WHERE pid < $1 ORDER BY pid DESC LIMIT 100) AS below
    UNION ALL SELECT pid FROM (SELECT pid FROM fromset_instance WHERE pid > $1 ORDER BY pid LIMIT 100) AS above";
/// The live rows after `$1`, or with `$2` all. A body of more than `$3` bytes is left out.
pub const PAGE: &str = "
    SELECT pid, CASE WHEN octet_length(body) <= $3 THEN body END FROM fromset_instance
    WHERE pid > $1 AND ($2 = 1 OR ended_at IS NULL) ORDER BY pid LIMIT 500";
/// The rows of the machine `$1` after the pid `$2` whose body is like `$3` or `$4`. A long body is left out.
pub const OF_MACHINE: &str = "
    SELECT pid, CASE WHEN octet_length(body) <= 65536 THEN body END, born FROM fromset_instance
    WHERE pid > $2 AND pid < $1 || '0' AND (body LIKE $3 OR body LIKE $4) ORDER BY pid LIMIT 200";
/// The same for those in the state `$5`.
pub const IN_STATE: &str = "
    SELECT pid, CASE WHEN octet_length(body) <= 65536 THEN body END, born FROM fromset_instance
    WHERE state = $5 AND pid > $2 AND pid < $1 || '0' AND (body LIKE $3 OR body LIKE $4) ORDER BY pid LIMIT 200";
/// The states that any rows are in, found by one step in their index for each.
pub const STATES: &str = "
    WITH RECURSIVE found (state) AS (
        SELECT MIN(state) FROM fromset_instance
        UNION ALL
        SELECT (SELECT MIN(i.state) FROM fromset_instance AS i WHERE i.state > found.state) FROM found WHERE state IS NOT NULL)
    SELECT state FROM found WHERE state IS NOT NULL";

pub const FIRST_FROM: &str = "SELECT pid, body FROM fromset_instance WHERE pid >= $1 ORDER BY pid LIMIT 1";
pub const PIDS_AFTER: &str =
    "SELECT pid FROM fromset_instance WHERE pid > $2 AND pid < $1 || '0' ORDER BY pid LIMIT 128";
pub const COUNT: &str = "SELECT COUNT(*) FROM fromset_instance WHERE pid >= $1 || '/' AND pid < $1 || '0'";
pub const ENDED: &str = "
    SELECT pid FROM fromset_instance AS i
    WHERE ended_at < $1 AND NOT EXISTS (SELECT 1 FROM fromset_outbox WHERE lane = i.pid)
        AND NOT EXISTS (SELECT 1 FROM fromset_parked WHERE pid = i.pid)
    ORDER BY ended_at LIMIT 100";
pub const PURGE: &str =
    "DELETE FROM fromset_instance WHERE pid IN {SELECT value FROM LIST($1)} AND ended_at < $2 RETURNING pid, born";
pub const PURGE_THE_REST: [&str; 4] = [
    "DELETE FROM fromset_child WHERE parent IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_question WHERE pid IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_log
    WHERE born IN {SELECT CAST(value->>1 AS BIGINT) FROM ROWS($1)} AND pid IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_receipt
    WHERE born IN {SELECT CAST(value->>1 AS BIGINT) FROM ROWS($1)} AND pid IN {SELECT value->>0 FROM ROWS($1)}",
];
