//! `fromset_log`.

/// Its key also stops a caller whose snapshot is stale, under REPEATABLE READ, from undoing a step.
pub const APPEND: &str = "
    INSERT INTO fromset_log (born, pid, seq, effects, base, body)
    SELECT CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT), value->>3, CAST(value->>4 AS BIGINT),
        value->>5 FROM ROWS($1)";
/// Keeps the entries from `$3` on, with those that they build on.
pub const TRIM: &str = "
    DELETE FROM fromset_log WHERE born = $1 AND pid = $2
        AND seq < (SELECT coalesce(base, seq) FROM fromset_log WHERE born = $1 AND pid = $2 AND seq = $3)";
/// The sizes of up to `$3` entries after `$2`, and of those that they build on.
pub const SIZES: &str = "
    WITH start AS MATERIALIZED (
        SELECT born, seq, coalesce(base, seq) AS base FROM fromset_log
        WHERE born = (SELECT born FROM fromset_instance WHERE pid = $1) AND pid = $1 AND seq > $2 ORDER BY seq LIMIT 1)
    SELECT born, seq, CAST(octet_length(body) AS BIGINT) FROM fromset_log
    WHERE born = (SELECT born FROM start) AND pid = $1
        AND seq >= (SELECT base FROM start) AND seq < (SELECT seq FROM start) + $3
    ORDER BY seq";
pub const BETWEEN: &str =
    "SELECT base, body FROM fromset_log WHERE born = $1 AND pid = $2 AND seq >= $3 AND seq <= $4 ORDER BY seq";
/// From the last entry that holds the whole row.
pub const TAIL: &str = "
    SELECT base, body FROM fromset_log WHERE born = $1 AND pid = $2
        AND seq >= (SELECT coalesce(base, seq) FROM fromset_log WHERE born = $1 AND pid = $2 ORDER BY seq DESC LIMIT 1)
    ORDER BY seq";
pub const EFFECTS: &str =
    "SELECT effects FROM fromset_log WHERE born = $1 AND pid = $2 AND seq <= $3 AND effects IS NOT NULL ORDER BY seq";
pub const BORN: &str = "
    SELECT coalesce((SELECT born FROM fromset_instance WHERE pid = $1), (SELECT MAX(born) FROM fromset_log WHERE pid = $1))";

/// The rows of the machine `$1` after the pid `$2`, each with the first entry that it still has, unless that is long.
pub const FIRSTS: &str = "
    SELECT pid, (SELECT CASE WHEN octet_length(l.body) <= 65536 THEN l.body END FROM fromset_log AS l
                 WHERE l.born = i.born AND l.pid = i.pid ORDER BY l.seq LIMIT 1)
    FROM fromset_instance AS i WHERE pid > $2 AND pid < $1 || '0' ORDER BY pid LIMIT 200";

/// The whole logs of those rows `$1` that have at most `$2` entries. An entry of more than `$3` bytes has no body.
pub const SHORT: &str = "
    SELECT l.base, CASE WHEN octet_length(l.body) <= $3 THEN l.body END, l.pid
    FROM fromset_instance AS i CROSS JOIN fromset_log AS l
    WHERE i.pid IN {SELECT value FROM LIST($1)} AND i.version <= $2 AND l.born = i.born AND l.pid = i.pid
    ORDER BY l.pid, l.seq";
