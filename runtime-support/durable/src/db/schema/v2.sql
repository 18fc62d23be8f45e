-- Every webhook that was acknowledged, as it came.
CREATE TABLE fromset_hook (
    id      NAME_TEXT PRIMARY KEY,   -- it begins with `at` in hex, so the oldest come first
    at      BIGINT NOT NULL,
    machine NAME_TEXT,               -- the one that it was addressed to, unless it was for all
    headers TEXT NOT NULL,           -- a JSON object, without credentials
    taken   TEXT,                    -- JSON: each machine that knew its type, with the elements of a batch that it did not
    is_hex  BIGINT NOT NULL,         -- 1 if the body is not text, and so is given in hex
    body    TEXT NOT NULL
);

-- What each machine last started with. The highest generation rises whenever any of them changes.
CREATE TABLE fromset_shape (
    machine    NAME_TEXT PRIMARY KEY,
    generation BIGINT NOT NULL,
    body       TEXT NOT NULL
);

CREATE INDEX fromset_instance_state ON fromset_instance (state, pid);

-- Where an entry holds only what changed, the last entry before it that holds the whole row.
ALTER TABLE fromset_log ADD COLUMN base BIGINT;

ALTER TABLE fromset_parked ADD COLUMN hook NAME_TEXT;
CREATE INDEX fromset_parked_hook ON fromset_parked (hook) WHERE hook IS NOT NULL;

-- The order in which they died: microseconds, raised where needed to tell two apart.
ALTER TABLE fromset_dead ADD COLUMN seq BIGINT NOT NULL DEFAULT 0;
UPDATE fromset_dead SET seq = at * 1000;
DROP INDEX fromset_dead_at;
CREATE INDEX fromset_dead_seq ON fromset_dead (seq, id);

-- An entry with this `due` sleeps until one before it in its lane is removed.
DROP INDEX fromset_outbox_lane;
CREATE INDEX fromset_outbox_lane ON fromset_outbox (lane, topic, place);
CREATE INDEX fromset_outbox_asleep ON fromset_outbox (lane, place) WHERE due = 9000000000000000000;
